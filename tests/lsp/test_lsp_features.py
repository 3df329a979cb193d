"""Hover, completion, the outline and formatting."""

from pathlib import Path

import pytest
from helpers.editor import Editor, edited
from helpers.tools import need_module

from fbsgen.formatting import format_schema

SCHEMA = """\
namespace game;
attribute "unit";
enum Color: ubyte { Red = 1, name }
enum Flags: ubyte (bit_flags) { A, B, C }
/// A place.
struct Spot { tag: byte; at: [int:2]; end: short; }
union Any { Spot, Text: string }
table Monster {
  any: Any;
  /// Hit points,
  /// at most.
  hitPoints: short = 0x10 (unit);
  color: Color = name;
  alive: bool = true;
  maybe: int = null;
  class: string = "a\\nb" (required);
}
table Faulty { good: int; bad: Nope; }
rpc_service Shop { Buy(Monster): Monster (streaming: "server"); }
"""


@pytest.fixture
def editor(tmp_path):
    return Editor(tmp_path)


@pytest.mark.parametrize(
    ("cursor", "expected"),
    [
        ("|hitPoints", "game.Monster.hitPoints: short|Hit points,|at most.|id: 2|default: 16|Python name: hit_points"),
        ("|any:", "game.Monster.any: Any|id: 1|id of its tag: 0|Python name: any"),
        ("|color:", "game.Monster.color: Color|id: 3|default: name (2)|Python name: color"),
        ("|alive", "game.Monster.alive: bool|id: 4|default: true|Python name: alive"),
        ("|maybe", "game.Monster.maybe: int|id: 5|default: null|Python name: maybe"),
        ("|class", 'game.Monster.class: string|id: 6|default: "a\\nb"|status: required|Python name: class_'),
        ("struct |Spot", "struct game.Spot|A place.|size: 16 bytes|alignment: 4|padding: 5 bytes|Python name: Spot"),
        ("|tag:", "game.Spot.tag: byte|offset: 0|size: 1 byte|padding after it: 3 bytes|Python name: tag"),
        ("|at:", "game.Spot.at: [int:2]|offset: 4|size: 8 bytes|Python name: at"),
        ("= |name", "game.Color.name|number: 2|Python name: name_"),
        ("B, |C", "game.Flags.C|number: 4|bit: 2|Python name: C"),
        ("|Text", "game.Any.Text: string|number: 2|Python name: Text"),
        ("color: |Color", "enum game.Color|stored as: ubyte|Python name: Color"),
        ("|good", "game.Faulty.good: int|id: 0|default: 0|Python name: good"),
        ("|bad", "game.Faulty.bad: Nope"),
        ("|Buy", "game.Shop.Buy(Monster): Monster|streaming: server"),
        ("(|unit", "attribute unit"),
    ],
)  # fmt: skip
def test_hover(tmp_path, cursor, expected):
    text = Editor(tmp_path, markdown=False).open("a.fbs", SCHEMA).hover("a.fbs", cursor)
    assert "|".join(filter(None, text.split("\n"))) == expected


@pytest.mark.parametrize("faulty", ["x: Nope;", "x: ;", "x: int = y;"])
def test_only_the_fields_before_a_faulty_one_show_an_id(editor, faulty):
    fields = f"u: U; before: int; {faulty} after: int;"
    editor.open("a.fbs", f"table A {{}} union U {{ A }} table B {{ {fields} }}")
    assert "- id: `2`" in editor.hover("a.fbs", "|before")
    assert "- id:" not in editor.hover("a.fbs", "|after")


def test_hover_on_a_union_member_shows_its_number_and_its_type(editor):
    text = editor.open("a.fbs", SCHEMA).hover("a.fbs", "{ |Spot")
    assert text.startswith("`game.Any.Spot`\n\n- number: `1`")
    assert "`struct game.Spot`\n\nA place.\n\n- size: `16 bytes`" in text


def test_a_name_that_two_kinds_of_type_share_does_not_stop_a_hover(write, editor):
    write({"pyproject.toml": '[tool.fbsgen.lint]\nselect = ["struct-padding"]'})
    twice = "enum E: byte { X } table E {} struct S { x: int; } table S {} "
    editor.open("a.fbs", twice + "table A { e: E; } struct B { s: S; }")
    assert "default: `X (0)`" in editor.hover("a.fbs", "|e: E")
    assert "size: `4 bytes`" in editor.hover("a.fbs", "|s: S")


def test_a_users_text_stays_text_in_a_hover(editor):
    html = need_module("cmarkgfm").markdown_to_html
    doc = ["# <b>x</b> *y*", "===", "[a](b) ![c](d) `e`", "```", "", "    - f", "> g"]
    field = "".join(f"/// {line}\n" for line in doc) + '_x_: string = "`*h*` <i>";'
    text = editor.open("a.fbs", f"table A {{\n{field} }}").hover("a.fbs", "|_x_")
    page = html(text)
    tags = {tag.partition(">")[0].strip("/ ") for tag in page.split("<")[1:]}
    assert tags == {"p", "br", "code", "ul", "li"} and page.count("<ul>") == 1
    assert "# &lt;b&gt;x&lt;/b&gt; *y*" in page and "`*h*` &lt;i&gt;" in page


ABOVE = """\
namespace lib;
attribute "unit";
enum Color: byte { Red, Green }
struct Spot { x: int; }
table Item {}
namespace game;
table Item {}
union Any { Item }
"""
TABLES = {"Item", "lib.Item", "Below"}


@pytest.mark.parametrize("below", ["\ntable Below {}\n", "\n}\ntable Below\n{\n}"])
@pytest.mark.parametrize(
    ("typed", "offered", "left_out"),
    [
        ("ta", {"table", "root_type"}, {"int"}),
        ("table T {\n x: ", {*TABLES, "Any", "lib.Color", "int", "string"}, {"Color", "table"}),
        ("table T {\n x: [Be", TABLES, {"table"}),
        ("table T {\n y: int\n table:lib.", {"lib.Item", "lib.Spot"}, {"Item", "int"}),
        ("table T { x: game.I", {"game.Item"}, {"lib.Item"}),
        ("struct S { x: ", {"lib.Spot", "lib.Color", "int"}, {"string", "Item", "Any"}),
        ("union U { Item, ", {*TABLES, "lib.Spot"}, {"string", "Any", "int"}),
        ("union U { Text: s", {"string", "Item"}, {"int"}),
        ("enum E: ", {"ubyte"}, {"float", "Item"}),
        ("root_type ", TABLES, {"lib.Spot"}),
        ("rpc_service S { Do(", TABLES, {"lib.Spot", "unit"}),
        ("rpc_service S { Do(Item): ", TABLES, {"int"}),
        ("rpc_service S { Do(Item): Item (", {"streaming"}, TABLES),
        ("table T { x: lib.Color = ", {"Red", "Green", "null"}, {"true", "Item"}),
        ('table T { x: lib.Color = "Red G', {"Green"}, {"null"}),
        ('table T { x: int = "', {"Any.Item"}, {"Red"}),
        ("table T { x: bool = ", {"true", "false"}, {"Red"}),
        ("table T { x: int (id: 0, ", {"deprecated", "unit"}, {"int"}),
        ("enum E: byte (bit", {"bit_flags"}, {"int"}),
        ('table T { x: [ubyte] (nested_flatbuffer: "', TABLES, {"lib.Spot"}),
    ],
)  # fmt: skip
def test_completion_in_the_middle_of_typing(editor, typed, offered, left_out, below):
    editor.open("a.fbs", ABOVE + typed + below)
    labels = set(editor.completions("a.fbs", ABOVE + typed + "|"))
    assert offered <= labels and not left_out & labels


@pytest.mark.parametrize(
    "typed",
    [
        "table T { x: // ", "table T { x: /* a", "/// x: ", "table ", "table T { na",
        "struct S { x: [int:", "enum E: byte { A = ", 'table T { x: string = "a: ',
        "table T { x: int (id: ", "namespace ", "table T { x: int; ",
    ],
)  # fmt: skip
def test_nothing_is_offered_where_nothing_fits(editor, typed):
    assert (
        editor.open("a.fbs", ABOVE + typed).completions("a.fbs", ABOVE + typed + "|")
        == {}
    )


@pytest.mark.parametrize(
    ("text", "labels", "result"),
    [
        ('include "|', ["b.fbs", "lib/", "sub/", "c-d.fbs"], 'include "c-d.fbs'),
        ('include "c-|x.fbs";', ["b.fbs", "lib/", "sub/", "c-d.fbs"], 'include "c-d.fbs";'),
        ('include "sub/|"', ["sub/e.fbs"], 'include "sub/e.fbs"'),
        (ABOVE + "table T { x: lib.S|pt; }", ["lib.Color", "lib.Spot", "lib.Item"], ABOVE + "table T { x: lib.Item; }"),
    ],
)  # fmt: skip
def test_a_completion_replaces_what_was_typed(write, tmp_path, text, labels, result):
    write(
        dict.fromkeys(
            ["a.fbs", "b.fbs", "x.txt", ".h.fbs", "lib/c-d.fbs", "sub/e.fbs"], ""
        )
    )
    editor = Editor(tmp_path, include=["lib"]).open("a.fbs", text.replace("|", ""))
    items = editor.completions("a.fbs", text)
    assert list(items) == labels
    assert edited(editor.text("a.fbs"), [items[labels[-1]].text_edit]) == result


def names(symbols):
    return {s.name: [child.name for child in s.children or ()] for s in symbols}


def test_the_outline(editor):
    symbols = editor.open("a.fbs", SCHEMA).outline("a.fbs")
    kinds = ["Enum", "Enum", "Struct", "Enum", "Class", "Class", "Interface"]
    assert [symbol.kind.name for symbol in symbols] == kinds
    spot = symbols[2]
    assert editor.covered("a.fbs", spot.range) == SCHEMA.split("\n")[5]
    assert editor.covered("a.fbs", spot.selection_range) == "Spot"
    assert [field.detail for field in spot.children] == ["byte", "[int:2]", "short"]


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        ("table New", []),
        ("table New { a: int;", ["a"]),
        ("table New { a: int; b:", ["a"]),
        ("table New { a: [; b: int; }", ["b"]),
        ("enum New: byte { A,", []),
        ("rpc_service New { Do(", []),
    ],
)
def test_the_outline_in_the_middle_of_typing(editor, typed, parts):
    editor.open("a.fbs", f"table A {{ x: int; }}\n{typed}\ntable B {{ y: int; }}")
    assert names(editor.outline("a.fbs")) == {"A": ["x"], "New": parts, "B": ["y"]}


@pytest.mark.parametrize(
    "text",
    [
        "table A{x:Unknown;}",
        "table A {}\n\n\n\ntable B {}\n",
        "// é😀\u2028\f\ntable A {}\ntable B{}  // 😀",
        "\ufefftable A{x:int;}\r\n\r\ntable B {}\r\n",
        "table A {}\n\n\n",
        "table A {}\rtable B{x:int;}\r",
        "table A{}  // \ud83d",
    ],
)
def test_formatting_gives_what_fmt_does(editor, text):
    assert (
        editor.open("a.fbs", text).formatted("a.fbs")
        == format_schema(text, Path("a"))
        != text
    )


def test_a_file_with_a_syntax_error_is_not_formatted(editor):
    assert editor.open("a.fbs", "table A{x").formatted("a.fbs") == "table A{x"
