"""`export --to markdown`, as real renderers show it."""

import json
import os
import random
import re
import textwrap
from pathlib import Path

import pytest
from helpers import corpus as real
from helpers.rendered_pages import github, mkdocs, text_of

from fbsgen import ir
from fbsgen.codegen.markdown.comments import paragraphs
from fbsgen.codegen.markdown.generator import reference_page
from fbsgen.frontend.compiler import compile_files

pytestmark = pytest.mark.any_engine
each_renderer = pytest.mark.parametrize("render", [github, mkdocs])
SEEDS = int(os.environ.get("FBSGEN_SEEDS", "4"))

GAME = r"""
namespace game;
attribute "unit";
enum Access : ubyte (bit_flags) { Read, Write, Run = 7 }
enum Color : short { Red = -1, Green, /** Not a doc comment. */ Blue (deprecated) }
struct Spot (force_align: 16) { level: byte; xy: [double:2]; }
table Old (deprecated) {}
union Thing { Old, Place: Spot = 5, Note: string }
/// The top.
table Top {
  /// Its name.
  name: string (id: 0, key);
  access: Access = "Read Run" (id: 1);
  color: Color = Blue (id: 2);
  things: [Thing] (id: 4);
  /// Gone.
  speed: float = -inf (id: 5, deprecated, unit: "m/s");
  inner: [ubyte] (id: 6, nested_flatbuffer: "Old");
  /// First.
  ///
  /// Second.
  motto: string = "olé\n" (id: 7);
  rank: int = null (id: 8);
  spots: [Spot] = [] (id: 9);
  on: bool (id: 10);
}
rpc_service Desk { Watch(Old): Top (streaming: "server"); }
root_type Top;
file_identifier "GAME";
file_extension "gm";
"""
GAME_SECTIONS = {
    "Contents": [
        "Tables: Old, Top",
        "Structs: Spot",
        "Enums: Access, Color",
        "Unions: Thing",
        "Services: Desk",
    ],
    "Table Old": [
        "Deprecated.",
        "It has no fields.",
        "Used by Top.inner, Thing, Desk.Watch.",
    ],
    "Table Top": [
        "The top.",
        'A root type, with the file identifier "GAME"',
        ["Id", "Field", "Type", "Default", "Attributes", "Description"],
        ["0", "name", "string", "", "required, key", "Its name."],
        ["1", "access", "Access", '"Read Run"', "", ""],
        ["2", "color", "Color", "Blue", "", ""],
        ["3", "things_type", "tags of Thing", "", "", ""],
        ["4", "things", "[Thing]", "", "", ""],
        ["5", "speed", "float", "-inf", 'unit: "m/s"', "Deprecated. Gone."],
        ["6", "inner", "[ubyte] holding Old", "", "", ""],
        ["7", "motto", "string", r'"olé\n"', "", "First. More below."],
        ["8", "rank", "int", "null", "", ""],
        ["9", "spots", "[Spot]", "[]", "", ""],
        ["10", "on", "bool", "false", "", ""],
        "Used by Desk.Watch.",
    ],
    "Field Top.motto": ["First.", "Second."],
    "Struct Spot": [
        "Size: 32 bytes",
        "Alignment: 16 bytes",
        "Attributes: force_align: 16",
        ["Offset", "Size", "Field", "Type"],
        ["0", "1", "level", "byte"],
        ["8", "16", "xy", "[double:2]"],
        "Used by Top.spots, Thing.",
    ],
    "Enum Access": [
        "Stored as: ubyte",
        "Bit flags: a value is any combination of the members",
        ["Bit", "Value", "Member"],
        ["0", "1", "Read"],
        ["1", "2", "Write"],
        ["7", "128", "Run"],
        "Used by Top.access.",
    ],
    "Enum Color": [
        "Stored as: short",
        ["Value", "Member", "Description"],
        ["-1", "Red", ""],
        ["0", "Green", ""],
        ["1", "Blue", "Deprecated."],
        "Used by Top.color.",
    ],
    "Union Thing": [
        "Tag stored as: ubyte",
        ["Tag", "Member", "Type"],
        ["0", "NONE", ""],
        ["1", "Old", "Old"],
        ["5", "Place", "Spot"],
        ["6", "Note", "string"],
        "Used by Top.things.",
    ],
    "Service Desk": [
        ["Call", "Request", "Response", "Attributes"],
        ["Watch", "Old", "stream of Top", 'streaming: "server"'],
    ],
}


@pytest.fixture
def export(write, run):
    def page_of(files, *arguments):
        write(files)
        name = f"./{next(iter(files))}"
        status, out, err = run("export", name, "--to", "markdown", *arguments)
        assert (status, err) == (0, "")
        return out

    return page_of


@each_renderer
def test_the_page_tells_all_about_each_kind(export, render):
    page = render(export({"game.fbs": GAME}))
    assert page.section("Schema game.fbs") == [
        "Root type: Top",
        'File identifier: "GAME"',
        'File extension: "gm"',
    ]
    assert {title: page.section(title) for title in GAME_SECTIONS} == GAME_SECTIONS
    assert ("More below.", "Field Top.motto") in page.links()


def test_a_binary_schema_gives_the_same_page(export, run):
    page = export({"game.fbs": GAME})
    assert run("export", "game.fbs", "--to", "bfbs", "-o", "game.bfbs")[0] == 0
    from_binary = export({"game.bfbs": Path("game.bfbs").read_bytes()})
    assert from_binary == page.replace("game.fbs", "game.bfbs")


def test_included_files_are_there_without_the_machines_folders(export, tmp_path):
    files = {
        "own/main.fbs": 'include "sub/a.fbs"; include "b.fbs"; table M { a: A; b: B; }',
        "own/sub/a.fbs": 'table A {} root_type A; file_identifier "AAAA";',
        "elsewhere/b.fbs": "table B {}",
    }
    text = export(files, "-I", tmp_path / "elsewhere")
    assert "elsewhere" not in text and tmp_path.name not in text
    page = github(text)
    assert page.section("Schema main.fbs") == ["Includes: b.fbs, sub/a.fbs"]
    assert page.section("Table A")[:2] == [
        'A root type, with the file identifier "AAAA"',
        "Declared in: sub/a.fbs",
    ]


def test_an_attribute_of_zero_differs_from_one_without_a_value(export, run):
    schema = """attribute a; attribute b;
        enum E : int (a: 0, b) { X (a: 0, b) }
        union U (a: 0x0, b) { T (a: 0, b) }
        table T (a: "0", b) { f: int (a: 0, b, a, b: 0); }
        rpc_service S (a: 0, b) { Call(T): T (a: 0, b); }"""
    assert export({"a.fbs": schema}).count("`a: 0`, `b`") == 8
    assert run("export", "a.fbs", "--to", "fbs")[1].count("(a: 0, b)") == 8


def test_an_empty_schema_says_so(export):
    page = export({"a.fbs": "namespace a;"})
    assert page == "# Schema a.fbs\n\nThis schema declares nothing.\n"


@each_renderer
def test_names_that_look_alike_link_to_their_own_sections(export, render):
    names = ["a.Hp", "a.HP", "A.Hp", "a.b.Hp", "ab.Hp", "aHp", "_x_", "__x__", "x_1"]
    names += ["www.x", "Contents", "a_._b"]
    parts = [name.rpartition(".") for name in names]
    schema = "".join(
        f"namespace {space}; table {name} {{}}" for space, _, name in parts
    )
    fields = "".join(f"f{number}: {name};" for number, name in enumerate(names))
    page = render(export({"a.fbs": f"{schema} namespace; table Top {{ {fields} }}"}))
    for number, name in enumerate(names):
        label = page.section("Table Top")[number + 1][2]
        assert label in (name, name.rpartition(".")[2])
        (title,) = {t for text, t in page.links() if text == label and "Table" in t}
        assert page.section(title)[-1] == f"Used by Top.f{number}."


@pytest.mark.parametrize(
    "prose",
    [
        'A snake_case name (or two), 2 * 3 <= 7 & more; see x[0], it\'s "fine"!',
        "About ~5 items at $3 each: 100% of C:\\temp, -1 if a > b.",
        "0.1.0 came out at 12:30:45 in C# and für Größe.",
    ],
)
def test_ordinary_prose_is_not_escaped(prose):
    assert paragraphs([f" {prose}"]) == [[prose]]


def test_wrapped_prose_is_joined_and_other_lines_are_kept():
    wrapped = "This line is long enough to have been wrapped by its author, and it"
    doc = [wrapped, "goes on:", f"- {wrapped}", "  ends.", "- Two", "", "", "x", "  y"]
    assert paragraphs([f" {line}" for line in doc]) == [
        [wrapped, "goes on:<br>", f"\\- {wrapped}", "ends.<br>", "\\- Two"],
        ["x<br>", "\u2007\u2007y"],
    ]


def test_control_codes_do_not_reach_the_page(export):
    page = export({"a.fbs": '/// a\x1b[2Jb\u202ec\ntable T { s: string = "\\u009b"; }'})
    assert "a\ufffd[2Jb\ufffdc" in page and r'"\u009b"' in page


MARKUP = r"""
    <b> </b> <script> <!-- --> <?x <http://a.b> <a@b.c> <= [a](b) ![a](b) [a]: [a][b]
    [^1] [^1]: [x] [TOC] [!NOTE] # ## #1 * ** *** _ __ ___ ~ ~~ ~~~ ` `` ``` | \| |-|
    --- === - + 1. 2) > : :-: !!! &amp; &#35; &#x41 &copy & http://a.b https:// www.
    www.a.b a@b.co mailto: @me @ $ $$ $x$ :smile: {#id} {:.x} {{ {% } \ \\ \( ( ) [ ] < ! . "
    ' a b word é 1 `a` `<b>` `*a* `a|b` `{{` `\` `&#1` `&amp;`
"""
PIECES = MARKUP.split()


def hostile_line(rng):
    gaps = ["", "", "", " ", " ", "    ", "\t"]
    count = rng.choice([1, 2, 3, 6, 20])
    line = "".join(rng.choice(gaps) + rng.choice(PIECES) for _ in range(count))
    # Two fences would make an example, which has a test of its own.
    return f"{line} ." if line.strip().startswith(("```", "~~~")) else line


def table_with(name, doc, string):
    comment = "".join(f"///{line}\n" for line in doc)
    value = json.dumps(string)
    field = f"s: string = {value} (note: {value}, other: {value});"
    longer = f"{comment}///\n/// End.\nn: int;"
    return f"{comment}table {name} {{\n{comment}{field}\n{longer} }}\n"


@each_renderer
@pytest.mark.parametrize("seed", range(SEEDS))
def test_hostile_text_stays_text(export, render, seed):
    rng = random.Random(seed)
    cases = {
        f"T{number}": (
            [hostile_line(rng) for _ in range(rng.randint(1, 4))],
            f"x{hostile_line(rng)}",
        )
        for number in range(20)
    }
    file_name = f"x{hostile_line(rng)[:60]}".replace("/", "").replace("\t", "")
    head = 'attribute "note"; attribute "other";\n'
    hostile = "".join(table_with(name, *case) for name, case in cases.items())
    page = render(export({file_name: head + hostile}))

    assert text_of(page.find("h1")[0]).split() == ["Schema", *file_name.split()]
    for name, (doc, string) in cases.items():
        words = " ".join(" ".join(doc).split())
        value = " ".join(json.dumps(string, ensure_ascii=False).split())
        assert page.section(f"Table {name}") == [
            words,
            ["Id", "Field", "Type", "Default", "Attributes", "Description"],
            ["0", "s", "string", value, f"note: {value}, other: {value}", words],
            ["1", "n", "int", "0", "", f"{words} More below."],
        ]
    harmless = "".join(table_with(name, ["x"], "x") for name in cases)
    assert page.structure() == render(export({"a.fbs": head + harmless})).structure()
    # GitHub finds math, mentions and emoji in the HTML that its renderer made.
    for text in page.text_outside_code():
        assert not re.search(r"\$.*\$|@\w|(?<!\S):smile:(?!\S)", text, re.DOTALL)


def shown_as_code(page):
    return [element.text.strip("\n") for element in page.find("code")]


def documented(doc):
    return "".join(f"/// {line}\n" for line in doc.split("\n"))


@each_renderer
@pytest.mark.parametrize(
    ("doc", "code"),
    [
        ("A `List<int>`, or (`a * b`/`_c_`).", ["`List<int>`", "`a * b`", "`_c_`"]),
        ("`a`@b `c`s", ["`a`@b", "`c`"]),
        ("Use ` or `, or `this' and `that'.", []),
        ("Not `a|b`, `{{c}}` or `&#x1`.", []),
        ("```\nnever closed", []),
        ("```\n{% raw %}\n```", []),
        ("One of:\n\n    - a\n    - b", []),
    ],
)
def test_backticks_show_as_code_and_lose_nothing(export, render, doc, code):
    page = render(export({"a.fbs": documented(doc) + "table T {}"}))
    assert shown_as_code(page) == code
    assert " ".join(page.section("Table T")[:-1]).split() == doc.split()


@each_renderer
@pytest.mark.parametrize("is_fenced", [True, False])
def test_an_example_is_a_code_block(export, render, is_fenced):
    example = "if a:\n\n  <b>*c* | &amp; &#1\n```\n# d\n~~~\n[e]: f"
    if is_fenced:
        written = example = f"````mermaid\n{example}\n````"
    else:
        written = f"\n{textwrap.indent(example, '    ')}\n"
    doc = documented(f"As in:\n{written}\nEnd.")
    page = render(export({"a.fbs": f"{doc}table T {{\n{doc}s: string; }}"}))
    assert shown_as_code(page) == [example, "s", example]
    assert page.section("Table T")[-1][-1] == "As in: More below."
    assert page.section("Field T.s") == ["As in:", " ".join(example.split()), "End."]


def test_a_code_block_stays_out_of_a_cell(export):
    block = "```json\n[1]\n```"
    text = export({"a.fbs": f"table T {{\n{documented(block)}s: string; }}"})
    assert "| string | [See below.](#field-ts) |\n" in text
    assert text.endswith(f"#### Field T.s\n\n````\n{block}\n````\n")


@real.each("schema", [schema for schema in real.SCHEMAS if schema.accepted])
def test_real_schemas_keep_their_comments_and_links(schema):
    compiled = compile_files([schema.path], schema.include)
    markdown = reference_page(compiled, compiled.files[schema.path])
    assert str(schema.path.parent) not in markdown
    page = github(markdown)
    for label, title in page.links():
        if title.split()[0] in ("Table", "Struct", "Enum", "Union", "Service"):
            assert f"{label}.".startswith(f"{title.split()[1]}.")
    shown = text_of(page.body)
    for item in compiled.types():
        parts = item.members if isinstance(item, ir.Enum) else item.fields
        for node in (item, *parts):
            assert node.name in shown
            assert " ".join(" ".join(node.doc).split()) in shown
