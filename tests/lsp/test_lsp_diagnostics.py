"""Diagnostics and quick fixes, and the workspace that they rest on."""

import pytest
from helpers.editor import Editor, position_of, types

from fbsgen.frontend import parser

MAIN = 'include "item.fbs";\ntable Main { item: Item; }\n'
ITEM = "table Item {}\n"
CONFIG = '[tool.fbsgen]\nschemas = ["schemas"]\noutput = "out"\n'
NOT_FOUND = [('"item.fbs"', "cannot find the included file 'item.fbs'")]
UNKNOWN = ("Item", "unknown type 'Item'")


@pytest.fixture
def editor(tmp_path):
    return Editor(tmp_path)


def test_unsaved_text_is_checked_until_it_is_mended_or_closed(write, editor):
    write({"a.fbs": ITEM})
    editor.open("a.fbs", "table A { x: Nope; }")
    assert editor.problems("a.fbs") == [("Nope", "unknown type 'Nope'")]
    assert editor.diagnostics["a.fbs"][0].severity == types.DiagnosticSeverity.Error
    editor.change("a.fbs", ITEM)
    assert editor.problems("a.fbs") == []
    editor.change("a.fbs", "table")
    assert editor.problems("a.fbs")
    editor.close("a.fbs")
    assert editor.problems("a.fbs") == []


def test_an_includer_follows_the_unsaved_text_of_its_include(write, editor):
    write({"main.fbs": MAIN, "item.fbs": ITEM, "top.fbs": 'include "main.fbs";'})
    editor.open("top.fbs").open("main.fbs").open("item.fbs")
    editor.change("item.fbs", "table Thing {}")
    assert editor.problems("main.fbs") == [UNKNOWN]
    [(marked, message)] = editor.problems("top.fbs")
    assert marked == '"main.fbs"' and message.endswith("main.fbs:2:20: " + UNKNOWN[1])
    editor.close("item.fbs")
    assert editor.problems("main.fbs") == editor.problems("top.fbs") == []


def test_a_file_that_is_not_on_disk_can_be_included(write, editor):
    write({"main.fbs": MAIN})
    assert editor.open("main.fbs").problems("main.fbs") == NOT_FOUND
    assert editor.open("item.fbs", ITEM).problems("main.fbs") == []
    editor.close("item.fbs")
    assert editor.problems("main.fbs") == NOT_FOUND


def test_changes_on_disk_count_when_noticed_and_at_a_save(write, editor, tmp_path):
    write({"main.fbs": MAIN})
    editor.open("main.fbs")
    write({"item.fbs": ITEM})
    editor.notice("item.fbs", types.FileChangeType.Created)
    assert editor.problems("main.fbs") == []
    write({"item.fbs": "table Iten {}\n"})
    editor.save("main.fbs")
    assert editor.problems("main.fbs") == [UNKNOWN]
    (tmp_path / "item.fbs").unlink()
    editor.notice("item.fbs", types.FileChangeType.Deleted)
    assert editor.problems("main.fbs") == NOT_FOUND


def test_a_file_that_relies_on_its_includer_is_judged_there(write, editor):
    both = 'include "../item.fbs";\ninclude "../a/bag.fbs";\n'
    write(
        {"a/bag.fbs": "table Bag { item: Item; }", "item.fbs": ITEM, "b/all.fbs": both}
    )
    assert editor.open("a/bag.fbs").problems("a/bag.fbs") == [
        ("Item", "missing-include")
    ]
    assert editor.definition("a/bag.fbs", "|Item") == ("item.fbs", 1, "Item")
    editor.open("b/all.fbs", 'include "../item.fbs";')
    assert editor.problems("a/bag.fbs") == [UNKNOWN]


def test_an_unused_include_is_reported(write, editor):
    write({"mid.fbs": 'include "item.fbs";\ntable Mid {}', "item.fbs": ITEM})
    assert editor.open("mid.fbs").problems("mid.fbs") == [
        ('"item.fbs"', "unused-include")
    ]


def test_findings_are_warnings_and_obey_the_config_and_waivers(write, editor):
    text = "table a {}\ntable b {}  // fbsgen: ignore[type-case]\n"
    write({"schemas/a.fbs": text, "pyproject.toml": CONFIG})
    assert editor.open("schemas/a.fbs").problems("schemas/a.fbs") == [
        ("a", "type-case")
    ]
    [finding] = editor.diagnostics["schemas/a.fbs"]
    assert finding.severity == types.DiagnosticSeverity.Warning
    write({"pyproject.toml": CONFIG + '[tool.fbsgen.lint]\nignore = ["type-case"]'})
    editor.notice("pyproject.toml")
    assert editor.problems("schemas/a.fbs") == []


def test_the_config_gives_include_folders_unless_it_is_faulty(write, editor):
    name = "schemas/main.fbs"
    write(
        {
            name: MAIN,
            "lib/item.fbs": ITEM,
            "pyproject.toml": CONFIG + 'inclde = ["lib"]',
        }
    )
    warning, *others = editor.open(name).problems(name)
    assert "the config is not used" in warning[1] and others == NOT_FOUND
    assert editor.problems("pyproject.toml") == [("inclde", "unknown key 'inclde'")]
    write({"pyproject.toml": CONFIG + 'include = ["lib"]'})
    editor.notice("pyproject.toml")
    assert editor.problems(name) == editor.problems("pyproject.toml") == []


def test_each_folder_has_its_own_config(write, tmp_path):
    for folder, item in ("one", ITEM), ("two", "table Thing {}"):
        write({f"{folder}/schemas/main.fbs": MAIN, f"{folder}/lib/item.fbs": item})
        write({f"{folder}/pyproject.toml": CONFIG + 'include = ["lib"]'})
    editor = Editor(tmp_path, ["one", "two"])
    editor.open("one/schemas/main.fbs").open("two/schemas/main.fbs")
    assert editor.problems("one/schemas/main.fbs") == []
    assert editor.problems("two/schemas/main.fbs") == [UNKNOWN]


def test_a_folder_that_is_added_may_bring_the_config(write, tmp_path):
    config = CONFIG.replace('"schemas"', '"../schemas"') + 'include = ["../lib"]'
    write({"schemas/main.fbs": MAIN, "lib/item.fbs": ITEM, "py/pyproject.toml": config})
    editor = Editor(tmp_path, []).open("schemas/main.fbs")
    folder = [editor.folder("py")]
    for added, removed, expected in (folder, [], []), ([], folder, NOT_FOUND):
        event = types.WorkspaceFoldersChangeEvent(added, removed)
        editor.session.did_change_folders(types.DidChangeWorkspaceFoldersParams(event))
        editor.settle()
        assert editor.problems("schemas/main.fbs") == expected


def test_include_folders_can_come_from_the_command_line(write, tmp_path):
    write({"main.fbs": MAIN, "lib/item.fbs": ITEM})
    assert (
        Editor(tmp_path, [], include=["lib"]).open("main.fbs").problems("main.fbs")
        == []
    )


@pytest.mark.parametrize("uri", ["untitled:Untitled-1", "file://"])
def test_a_document_need_not_be_a_file(editor, uri):
    editor.open(uri, "table A { a: A; b: Nope; }")
    assert editor.problems(uri) == [("Nope", "unknown type 'Nope'")]
    assert editor.renamed(uri, "|A", "B") == {uri: "table B { a: B; b: Nope; }"}


def test_a_new_buffer_can_include_the_workspaces_schemas(write, editor):
    write({"item.fbs": ITEM})
    assert editor.open("untitled:1", MAIN).problems("untitled:1") == []
    assert editor.definition("untitled:1", "|Item") == ("item.fbs", 1, "Item")


def test_a_save_finds_an_includer_that_was_created_unnoticed(write, editor):
    write({"sub/bag.fbs": "table Bag { item: Item; }", "item.fbs": ITEM})
    assert editor.open("sub/bag.fbs").problems("sub/bag.fbs") == [UNKNOWN]
    write({"all.fbs": 'include "item.fbs"; include "sub/bag.fbs";'})
    editor.save("sub/bag.fbs")
    assert editor.problems("sub/bag.fbs") == [("Item", "missing-include")]


def test_odd_names_and_links_lead_to_the_open_file(write, tmp_path):
    folder = "my schémas #1 100%"
    write({f"{folder}/main.fbs": MAIN, f"{folder}/item.fbs": "table Old {}"})
    (tmp_path / "link").symlink_to(folder)
    editor = Editor(tmp_path, ["link"]).open(f"{folder}/main.fbs")
    editor.open("link/item.fbs", "\n" + ITEM)
    assert editor.problems(f"{folder}/main.fbs") == []
    assert editor.definition(f"{folder}/main.fbs", "|Item") == (
        "link/item.fbs",
        2,
        "Item",
    )


@pytest.mark.parametrize(
    "text",
    ['include "a\\x00b";', 'include "' + "a" * 999 + '";', 'include "";', "\0", ""],
)
def test_odd_text_gets_a_diagnostic(editor, text):
    assert editor.open("a.fbs", text).problems("a.fbs")


def test_a_message_is_valid_text_whatever_a_file_holds(write, editor):
    write({"main.fbs": MAIN, "item.fbs": b'table "\xe9\x1b" {}'})
    [(_, message)] = editor.open("main.fbs").problems("main.fbs")
    assert message.endswith("found '\"\ufffd\ufffd\"'")


def test_a_file_past_the_size_limit_says_so(editor):
    editor.open("a.fbs", "table A {}" + " " * 2**23)
    assert editor.problems("a.fbs") == [
        ("", "the file is past the size limit of 8 MiB")
    ]
    assert editor.hover("a.fbs", "|A") is None


def test_an_edit_parses_only_the_changed_file(write, editor, monkeypatch):
    write({"main.fbs": MAIN, "item.fbs": ITEM, "other.fbs": ITEM})
    editor.open("main.fbs").open("other.fbs")
    del editor.diagnostics["other.fbs"]
    parsed, parse = [], parser.parse
    monkeypatch.setattr(
        parser, "parse", lambda s, r: parsed.append(s.text) or parse(s, r)
    )
    editor.change("main.fbs", MAIN + "table New { x: Nope; }")
    assert parsed == [editor.text("main.fbs")]
    assert "other.fbs" not in editor.diagnostics


@pytest.mark.parametrize(
    ("text", "wrong", "right"),
    [
        ("table Item {} table A { x: [@]; }", "Itme", "Item"),
        ("table A { x: @; }", "strng", "string"),
        ("namespace a; table Item {} namespace b; table A { x: @; }", "Item", "a.Item"),
        ("namespace a; table Item {} namespace b; table A { x: @; }", "Itme", "a.Item"),
        ("namespace a; table Item {} namespace b; root_type @;", "Itme", "a.Item"),
        (
            "namespace a.parts; table Item {} table A { x: @; }",
            "parts.Itme",
            "parts.Item",
        ),
        ("namespace a; table Item {} table A { x: @; }", "a . Itme", "a.Item"),
        ("table Item {} root_type @;", "Itme", "Item"),
        (
            'table Item {} table A { x: [ubyte] (nested_flatbuffer: "@"); }',
            "Itme",
            "Item",
        ),
        ("table A { x: int (@); }", "depracated", "deprecated"),
        ("enum E: byte { Red, Green } table A { x: E = @; }", "Gren", "Green"),
        (
            'enum E: ubyte (bit_flags) { Red, Green } table A { x: E = "Red @"; }',
            "Gren",
            "Green",
        ),
        ('enum Gren: byte { Green } table A { x: int = "Gren.@"; }', "Gren", "Green"),
        ('include "@"; table A { x: Item; }', "itme.fbs", "item.fbs"),
        ("@ A {}", "tabel", "table"),
        ("table A { x: float = @(1); }", "radd", "rad"),
        ("table A {}  // fbsgen: ignore[@]", "type-cas", "type-case"),
    ],
)
def test_each_suggestion_is_a_quick_fix(write, editor, text, wrong, right):
    write({"item.fbs": ITEM})
    editor.open("a.fbs", text.replace("@", wrong))
    assert editor.fixed("a.fbs") == [text.replace("@", right)]
    editor.change("a.fbs", text.replace("@", right))
    assert editor.problems("a.fbs") == editor.fixed("a.fbs") == []


def test_the_fixes_at_a_problem_are_its_own_and_elsewhere_the_lines(editor):
    text = "table A { x: strng; y: flaot; z: Qqq; }\ntable B { x: dubble; }"
    string, float_ = text.replace("strng", "string"), text.replace("flaot", "float")
    editor.open("a.fbs", text)
    assert editor.fixed("a.fbs", "fla|ot") == [float_]
    assert editor.fixed("a.fbs", "|Qqq") == []
    assert editor.fixed("a.fbs", "|table A") == [string, float_]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_an_editor_may_send_ranges(tmp_path, encoding, line_end):
    text = f"\ufeff// \f\u2028{line_end}table A {{ /* é😀 */ x: int; }}{line_end}"
    start = text.index("int")
    int_ = [position_of(text, at, encoding) for at in (start, start + 3)]
    past_line, past_text = types.Position(0, 99), types.Position(9, 9)
    editor = Editor(tmp_path, encoding=encoding).open("a.fbs", text)
    editor.change_ranges(
        "a.fbs",
        types.TextEdit(types.Range(*int_), "Nope"),
        types.TextEdit(types.Range(past_line, past_line), f"{line_end}table B {{}}"),
        types.TextEdit(types.Range(past_text, past_text), "root_type B;"),
    )
    editor.texts["a.fbs"] = (
        text.replace("int", "Nope").replace("\u2028", f"\u2028{line_end}table B {{}}")
        + "root_type B;"
    )
    assert editor.problems("a.fbs") == [("Nope", "unknown type 'Nope'")]
    assert editor.definition("a.fbs", "root_type |B") == ("a.fbs", 2, "B")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    ("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")]
)
def test_positions_are_counted_as_the_editor_does(
    write, tmp_path, encoding, mark, line_end
):
    odd = "/* é€😀 \f\v\x1c\x85\u2028 */"
    text = (
        f"{mark}{odd} table Item {{ {odd} x:Itme; }}\n{odd} table A {{ b:Item; }} {odd}"
    )
    text = text.replace("\n", line_end)
    user = f'include "a.fbs"; {odd} table @ {{ x: Item; }}\r\n'
    write({"b.fbs": user.replace("@", "B").encode("utf-8-sig")})
    write({"c.fbs": user.replace("@", "C").encode("utf-16")})
    editor = Editor(tmp_path, encoding=encoding).open("a.fbs", text)
    assert editor.problems("a.fbs") == [("Itme", "unknown type 'Itme'")]
    assert editor.fixed("a.fbs") == [text.replace("Itme", "Item")]
    for cursor in ("|Item {", "Item| {", "b:|Item", "b:Item|"):
        assert editor.renamed("a.fbs", cursor, "Thing") == {
            name: editor.text(name).replace("Item", "Thing")
            for name in ("a.fbs", "b.fbs", "c.fbs")
        }
    assert editor.definition("a.fbs", "| Item {") is None
