"""Definition, references and rename."""

import re

import pytest
from helpers.editor import Editor, types

from fbsgen.lsp import navigation
from fbsgen.lsp.rename import Refusal

# `@Name` marks each mention of a symbol. The same words without it mean other things.
PROJECT = {
    "base.fbs": """\
namespace game.parts;
attribute "@unit";
/// An Item has a Color.
enum @Color: ubyte (bit_flags) { @Red, Green (@unit) }
struct @Point (@unit: "m") { x: int; }
table @Item { @weight: int (@unit: "Item"); next: @Item; early: @Late; }
table @Late {}
""",
    "sub/user.fbs": """\
include "../base.fbs";
namespace game;
attribute @unit;
struct Line { ends: [parts.@Point:2]; }
union Any { parts.@Item, @Alias: game . parts . @Item, parts.@Point }
table Bag {
  items: [game.parts.@Item] ("@unit");
  color: parts.@Color = @Red;
  colors: parts.@Color = "Green @Red";
  packed: [ubyte] (nested_flatbuffer: "parts.@Item");
  tag: int = "Any.parts_@Item Any.@Alias";
  name: string = "Red";
}
rpc_service @Shop { @Buy(parts.@Item): game.parts.@Item; }
namespace game.parts;
table Paint { number: int = "@Color.@Red @Color.Green"; }
enum Wide: @Color { One }
root_type @Item;
""",
    "other.fbs": """\
namespace other;
attribute "unit";
enum Color: byte { Red }
table Item { color: Color = Red (unit); weight: int; }
""",
}
WORDS = sorted(set(re.findall(r"@(\w+)", "".join(PROJECT.values()))))


@pytest.fixture
def editor(tmp_path):
    return Editor(tmp_path)


@pytest.fixture
def project(write, editor):
    write({name: text.replace("@", "") for name, text in PROJECT.items()})
    return editor


def marks(word):
    """The file, the line and a cursor for each mention."""
    for name, text in PROJECT.items():
        for mark in re.finditer(rf"@{word}\b", text):
            cursor = f"{text[: mark.start()]}|".replace("@", "")
            yield name, cursor.count("\n") + 1, cursor


@pytest.mark.parametrize("word", WORDS)
def test_each_mention_leads_to_all_the_others(project, word):
    places = [(name, line, word) for name, line, _ in marks(word)]
    expected = {
        name: re.sub(rf"@{word}\b", "Fresh", text).replace("@", "")
        for name, text in PROJECT.items()
        if f"@{word}" in text
    }
    declaration = places[-1] if word == "Late" else places[0]
    for name, _, cursor in marks(word):
        assert not [p for p in project.open(name).diagnostics[name] if not p.code]
        assert project.definition(name, cursor) == declaration
        assert project.references(name, cursor) == places
        assert project.renamed(name, cursor, "Fresh") == expected
        project.close(name)


def test_references_can_leave_out_the_declaration(project):
    found = project.open("base.fbs").references("base.fbs", "table |Late", False)
    assert found == [("base.fbs", 6, "Late")]


def test_a_file_need_not_be_open_to_be_asked_about(write, editor):
    write({"a.fbs": "\ufefftable A {}", "b.fbs": 'include "a.fbs"; root_type A;'})
    assert editor.definition("b.fbs", "root_type |A") == ("a.fbs", 1, "A")
    assert editor.renamed("a.fbs", "|A", "B") == {
        "a.fbs": "table B {}",
        "b.fbs": 'include "a.fbs"; root_type B;',
    }
    assert editor.outline("lost.fbs") == []


def test_an_include_leads_to_its_file(project):
    name = "sub/user.fbs"
    assert project.open(name).definition(name, "../b|ase") == ("base.fbs", 1, "")


@pytest.mark.parametrize("cursor", ["name|space", "x: i|nt", "An I|tem", "bit_|flags"])
def test_other_words_lead_nowhere(project, cursor):
    assert project.open("base.fbs").definition("base.fbs", cursor) is None
    assert project.references("base.fbs", cursor) == []
    with pytest.raises(Refusal, match="this is no type"):
        project.renamed("base.fbs", cursor, "Fresh")


def test_only_the_last_part_of_a_dotted_name_is_renamed(project):
    name = "sub/user.fbs"
    project.open(name)
    last, first = (
        project.session.prepare_rename(
            types.PrepareRenameParams(**project.at(name, at))
        )
        for at in ("[parts.Po|int", "[pa|rts.Point")
    )
    assert (project.covered(name, last), first) == ("Point", None)


def test_an_attribute_is_one_wherever_two_declarations_meet(write, editor):
    one = 'attribute "unit"; table {} (unit) {{}}'.format
    write({"a.fbs": one("A"), "b.fbs": one("B"), "c.fbs": one("C")})
    write({"ab.fbs": 'include "a.fbs"; include "b.fbs";'})
    assert set(editor.open("b.fbs").renamed("b.fbs", "(|unit", "scale")) == {
        "a.fbs",
        "b.fbs",
    }


def test_uses_are_found_through_links_includers_and_other_folders(write, tmp_path):
    write({"one/item.fbs": "table Item {}", "one/bag.fbs": "table Bag { i: Item; }"})
    write(
        {
            "two/all.fbs": 'include "alias.fbs"; include "../one/bag.fbs"; root_type Item;'
        }
    )
    (tmp_path / "two/alias.fbs").symlink_to("../one/item.fbs")
    editor = Editor(tmp_path, ["one", "two"]).open("one/item.fbs")
    editor.open("one/new.fbs", 'include "item.fbs"; root_type Item;')
    changed = editor.renamed("one/item.fbs", "|Item", "Thing")
    assert set(changed) == {"one/item.fbs", "one/bag.fbs", "one/new.fbs", "two/all.fbs"}


A = "table A {}"
USER = 'include "a.fbs"; '


@pytest.mark.parametrize(
    ("text", "other", "new", "reason"),
    [
        *(
            ("table |A {}", "", new, "not a valid name")
            for new in ("", "1a", "a.B", "É", "B ")
        ),
        ("table A { |x: int; }", USER + "root_type A; { x: 1 }", "y", "JSON object"),
        ("table |A {}", "", "int", "'int' is built in"),
        ('attribute "|a"; table A { x: int (a); }', "", "deprecated", "is built in"),
        ("table |A {} table B {}", "", "B", "'B' is already declared at"),
        ("table |A {}", "enum B: byte { X }", "B", "already declared at .*b.fbs:1:6"),
        ("table A { |x: int; y: int; }", "", "y", "the name 'y' is used twice"),
        (
            "table B {} union U { B } table A { u: U; |x: int; }",
            "",
            "u_type",
            "used twice",
        ),
        ("table |A {}", USER + "table B { c: int; }", "c", "has the name of a table"),
        ("table |A {} table B {} union U { A, C: B }", "", "C", "used twice"),
        ("enum E: byte { |X, Y }", "", "Y", "used twice"),
        ("enum E: byte { |X } table A { e: E = X; }", "", "null", "ambiguous"),
        ('attribute "a"; attribute "|b";', "", "a", "change what the name"),
        # The new name captures another's use, and then is captured itself.
        (
            "table B {} namespace n; table |A {} table C { b: B; }",
            "",
            "B",
            "a.fbs:1:49 means",
        ),
        ("table |A {}", USER + "namespace n; table B { a: A; }", "B", "change what"),
        ("table |A {} table C { b: B; }", "", "B", "change what"),
        (
            "table |A {}",
            USER + "table B { a A; }",
            "C",
            "may use 'A' does not parse: .*b.fbs",
        ),
        ("table |A {}", USER + "tabel C {}", "C", "may use 'C' does not parse"),
        ("table |A {}", 'inclde "a.fbs";\ntable B { a: A; }', "C", "does not parse"),
        (
            "table |A {}",
            'include "lost/a.fbs"; table B { a: A; }',
            "C",
            "a fault hides",
        ),
        (
            "enum E: byte { |X }",
            USER + "table B { e: E = X (shared); }",
            "Y",
            "a fault hides",
        ),
        (
            "table |A {}",
            USER + 'table B { b: [ubyte] (nested_flatbuffer: "\\x41"); }',
            "C",
            "escapes",
        ),
        ("table |A {}", b'include "a.fbs"; /* \xe9 */ root_type A;', "C", "not UTF-8"),
    ],
)
def test_an_unsafe_rename_is_refused(write, editor, text, other, new, reason):
    write({"a.fbs": text.replace("|", ""), "b.fbs": other})
    with pytest.raises(Refusal, match=reason):
        editor.open("a.fbs").renamed("a.fbs", text, new)


@pytest.mark.parametrize(
    "other",
    [
        USER + "table B { oops }  // A",
        USER + "table B { x: Nope; }",
        "namespace n; table A { oops }",
        "namespace n; table C {}",
        USER + "rpc_service C { Do(B): B; } table B {}",
    ],
)
def test_what_cannot_affect_a_rename_does_not_stop_it(write, editor, other):
    write({"a.fbs": A, "b.fbs": other})
    assert editor.open("a.fbs").renamed("a.fbs", "|A", "C") == {"a.fbs": "table C {}"}


def test_a_file_that_cannot_see_the_name_is_not_analyzed(write, editor, monkeypatch):
    write({"a.fbs": A, "b.fbs": USER, "c.fbs": "namespace n; table A {}"})
    entries, analyze = set(), navigation.analyze_unit
    monkeypatch.setattr(
        navigation,
        "analyze_unit",
        lambda unit, resolver: entries.add(unit.entry.name) or analyze(unit, resolver),
    )
    assert editor.references("a.fbs", "|A") == [("a.fbs", 1, "A")]
    assert editor.renamed("a.fbs", "|A", "C") == {"a.fbs": "table C {}"}
    assert entries == {"b.fbs"}


def test_a_faulty_config_stops_a_rename(write, editor):
    write({"a.fbs": A, "pyproject.toml": "[tool"})
    with pytest.raises(
        Refusal, match="not all of the project is known: .*invalid TOML"
    ):
        editor.open("a.fbs").renamed("a.fbs", "|A", "B")


def test_a_schema_that_cannot_be_read_stops_a_rename(write, editor):
    write({"a.fbs": A, "b.fbs": " " * (2**23 + 1)})
    with pytest.raises(Refusal, match="b.fbs: the file is past the size limit"):
        editor.open("a.fbs").renamed("a.fbs", "|A", "B")


def test_no_file_outside_the_workspace_is_changed(write, tmp_path):
    config = (
        '[tool.fbsgen]\nschemas = [".", "../far"]\noutput = "o"\ninclude = ["../lib"]'
    )
    main = 'include "a.fbs"; include "l.fbs"; table Main { a: A; l: L; } table Own {}'
    write({"in/main.fbs": main, "in/pyproject.toml": config, "lib/a.fbs": A})
    write(
        {"far/user.fbs": 'include "main.fbs"; root_type Main;', "l.fbs": "table L {}"}
    )
    (tmp_path / "in/l.fbs").symlink_to("../l.fbs")
    editor = Editor(tmp_path, ["in"]).open("in/main.fbs").open("lib/a.fbs")
    for cursor, outside in ("|A;", "a.fbs"), ("|L;", "l.fbs"), ("|Main", "user.fbs"):
        with pytest.raises(Refusal, match=f"{outside}, which is outside the workspace"):
            editor.renamed("in/main.fbs", cursor, "Fresh")
    assert list(editor.renamed("in/main.fbs", "|Own", "Fresh")) == ["in/main.fbs"]


def test_without_a_folder_only_open_files_are_changed(write, tmp_path):
    write({"a.fbs": A, "b.fbs": USER + "root_type A;"})
    editor = Editor(tmp_path, []).open("a.fbs")
    assert editor.references("a.fbs", "|A") == [("a.fbs", 1, "A"), ("b.fbs", 1, "A")]
    with pytest.raises(Refusal, match="b.fbs, which is outside the workspace"):
        editor.renamed("a.fbs", "|A", "B")
    assert set(editor.open("b.fbs").renamed("a.fbs", "|A", "B")) == {"a.fbs", "b.fbs"}


def test_a_file_that_is_open_twice_must_have_one_text(write, editor, tmp_path):
    write({"a.fbs": A})
    (tmp_path / "link.fbs").symlink_to("a.fbs")
    editor.open("a.fbs").open("link.fbs")
    assert set(editor.renamed("a.fbs", "|A", "B")) == {"a.fbs", "link.fbs"}
    editor.change("link.fbs", "\n" + A)
    with pytest.raises(Refusal, match="open twice"):
        editor.renamed("a.fbs", "|A", "B")
