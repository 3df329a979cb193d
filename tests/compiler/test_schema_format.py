"""The layout that `fbsgen fmt` gives, and that it changes nothing but white space."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from helpers.corpus import SCHEMAS, each
from helpers.tools import CORPUS, REPOSITORY

from fbsgen.diagnostics import SchemaError, saved_text
from fbsgen.formatting import format_file, format_schema, formatter

pytestmark = pytest.mark.any_engine

PATH = Path("a.fbs")
SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "30")))
VALID = sorted((REPOSITORY / "tests/data/conformance/valid").iterdir())
# A lexer of the tests' own, so that they do not trust the one that the formatter uses.
PIECE = re.compile(
    r"""//[^\r\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
    r"|[-+]?\.?\d(?:[eEpP][-+]|[\w.])*|[-+]?\w+|\S",
    re.DOTALL,
)

EVERY_CONSTRUCT = """\
native_include "a.h";
namespace a.b;
attribute "unit";
attribute tag;

enum Color : ubyte (bit_flags) {
  Red,
  Blue = 3 (tag),
}

struct Box (force_align: 8) {
  size: [float:3];
}

table Empty {}

union Any {
  Empty,
  Other: a.b.Empty = 4
}

table Thing {
  color: Color = Red (id: 0, deprecated);
  angle: double = rad(-90.0) (id: 1, unit: 'rad');
  far: float = -inf (id: 2);
  list: [int] = [] (id: 3);
  parts: [a.b.Thing] (id: 4);
  name: string = "a // b" (id: 5);
}

rpc_service Store (tag) {
  Put(Thing): a.b.Empty (streaming: "none");
}

root_type Thing;
file_identifier "THNG";
namespace;
{ far: 1.5, list: [1, 2], parts: [{}, { "name": "x" }] }
"""

# Each is a text, and what it becomes.
LAYOUTS = {
    "a line for each item": (
        "enum E:byte{A,B=2}table T{a:int=1(id:0);}",
        "enum E : byte {\n  A,\n  B = 2\n}\ntable T {\n  a: int = 1 (id: 0);\n}\n",
    ),
    "blank lines": (
        "\n\ntable A\n\n{\n\n\ta:int;\n \n\n\tb\n\n:int;\n\n}\n\n\ntable B {\n\n}\n\n",
        "table A {\n\n  a: int;\n\n  b: int;\n\n}\n\ntable B {}\n",
    ),
    "trailing comments": (
        "table A{//1 \t\na:int;//2\nbb:int;      /* 3 */\n}//4",
        "table A {  //1\n  a: int;  //2\n  bb: int;  /* 3 */\n}  //4\n",
    ),
    "comments that were lined up": (
        "enum E:int{\nA,    // 1\nBB,   // 2\nLONGER, // 3\n\nC,    // 4\n}",
        (
            "enum E : int {\n  A,       // 1\n  BB,      // 2\n  LONGER,  // 3\n\n"
            "  C,  // 4\n}\n"
        ),
    ),
    "comments that met by chance": (
        "table A{\na: int; // 1\nbb:int; // 2\n}",
        "table A {\n  a: int;  // 1\n  bb: int;  // 2\n}\n",
    ),
    "a long line does not push the others out": (
        f"enum E:int{{\nA,    // 1\nBB,   // 2\n{'C' * 80} // 3\n}}",
        f"enum E : int {{\n  A,   // 1\n  BB,  // 2\n  {'C' * 80}  // 3\n}}\n",
    ),
    "a trailing comment of several lines": (
        "table A{\na:int; // 1\n       // 2\n// 3\nb:int; // 4\n       /// 5\nc:int;}",
        (
            "table A {\n  a: int;  // 1\n           // 2\n  // 3\n  b: int;  // 4\n"
            "  /// 5\n  c: int;\n}\n"
        ),
    ),
    "comments before a closing brace": (
        "table A{a:int;\n\n// 1\n\n}\ntable B{\n// 2\n}\ntable C{/* 3 */}",
        "table A {\n  a: int;\n\n  // 1\n\n}\ntable B {\n  // 2\n}\ntable C { /* 3 */ }\n",
    ),
    "doc comments": (
        "/* 1 */ /// 2 \t\n\n    ///3\ntable A{\n///\na:int;}",
        "/* 1 */\n/// 2 \t\n\n///3\ntable A {\n  ///\n  a: int;\n}\n",
    ),
    "a block comment moves as a whole": (
        "table A{\n\t/* 1\n\t * 2 \n\n\t */\n\ta:int; /* 3\n              4 */\n}",
        (
            "table A {\n  /* 1\n   * 2\n\n   */\n  a: int;  /* 3\n              4 */\n}\n"
        ),
    ),
    "unless it has lines further left": (
        "table A{\n    /*\nb:int;\n    */\n}",
        "table A {\n  /*\nb:int;\n    */\n}\n",
    ),
    "nothing continues the comment after it": (
        "table A(x/*\n*/ // 1\n// 2\n:1){}",
        "table A (\n  x /*\n*/  // 1\n    // 2\n    : 1\n) {}\n",
    ),
    "block comments within a line": (
        "table A{\n/*1*/a/*2*/:[/*3*/int/*4*/]/*5*/\n(/*6*/id:0);}",
        "table A {\n  /*1*/ a /*2*/: [/*3*/ int /*4*/] /*5*/ (/*6*/ id: 0);\n}\n",
    ),
    "a comment that cuts a line": (
        "table A // 1\n{a:int // 2\n=\n\n// 3\n\n1;}",
        "table A  // 1\n{\n  a: int  // 2\n    =\n    // 3\n    1;\n}\n",
    ),
    "short attributes are joined": (
        "table A{a:int(id:0,\nkey);}",
        "table A {\n  a: int (id: 0, key);\n}\n",
    ),
    "long attributes stay on one line": (
        f"table A(x:1,{'y' * 99}){{}}",
        f"table A (x: 1, {'y' * 99}) {{}}\n",
    ),
    "long attributes are joined too": (
        f"table A{{a:int(x:1,z,\n{'y' * 60});}}",
        f"table A {{\n  a: int (x: 1, z, {'y' * 60});\n}}\n",
    ),
    "attributes with comments": (
        "table A(x, // 1\ny){}",
        "table A (\n  x,  // 1\n  y\n) {}\n",
    ),
    "data": (
        "{a:1,b:{c:[]},m:[1,0,\n0,1],e:{\n}}",
        "{\n  a: 1,\n  b: { c: [] },\n  m: [\n    1, 0,\n    0, 1\n  ],\n  e: {}\n}\n",
    ),
    "faults of meaning": (
        'include "gone.fbs";table A{a:Gone;a:[[int]]=x;}',
        'include "gone.fbs";\ntable A {\n  a: Gone;\n  a: [[int]] = x;\n}\n',
    ),
    "only comments": ("\n  // 1\n\n\n/* 2 */", "// 1\n\n/* 2 */\n"),
    "nothing": (" \n\n", ""),
    "mixed line endings": (
        "table A{\r\n/* 1\n*/\r\n}\r\n",
        "table A {\r\n  /* 1\r\n  */\r\n}\r\n",
    ),
}


def content(text):
    """The tokens and comments. Only a doc comment's white space has to stay."""
    pieces = PIECE.findall(text.removeprefix("\ufeff"))
    return [
        (
            [line.strip() for line in piece.splitlines()]
            if re.match(r"//(?!/)|/\*", piece)
            else piece
        )
        for piece in pieces
    ]


def formatted_faithfully(data):
    result = format_file(data, PATH)
    assert content(saved_text(result)) == content(saved_text(data))
    assert format_file(result, PATH) == result
    return result


def assert_same_to_flatc(flatc, path, include=()):
    """Formats the file where it is."""
    before = flatc.binary_schema(path, include)
    path.write_bytes(formatted_faithfully(path.read_bytes()))
    assert flatc.binary_schema(path, include) == before


@pytest.mark.parametrize(("text", "wanted"), LAYOUTS.values(), ids=LAYOUTS)
def test_layout(text, wanted):
    assert format_schema(text, PATH) == wanted
    assert format_schema(wanted, PATH) == wanted


def test_the_example_of_the_guide():
    page = (REPOSITORY / "docs/guides/formatting.md").read_text()
    before, after = re.findall(r"```fbs\n(.*?)```", page, re.DOTALL)
    assert format_schema(before, PATH) == after


@pytest.mark.parametrize("space", [" ", " \t  "])
def test_spacing_of_every_construct(space):
    text = space.join(PIECE.findall(EVERY_CONSTRUCT)).replace(f"rad{space}(", "rad(")
    assert format_schema(text, PATH) == EVERY_CONSTRUCT.replace("\n\n", "\n")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
)
def test_the_form_of_the_file_is_kept(encoding, line_end):
    def saved(text):
        return ("\ufeff" + text.replace("\n", line_end)).encode(encoding)

    result = format_file(saved("/* é\n😀 */\ntable A{a:int;}"), PATH)
    assert result == saved("/* é\n😀 */\ntable A {\n  a: int;\n}\n")


def test_comments_may_hold_any_bytes():
    comments = b"/// caf\xe9\xa0\n// \xff\x0c\xc2\x85\xe2\x80\xa8\xc2\xa0\n"
    assert format_file(comments + b"table A{}", PATH) == comments + b"table A {}\n"


def test_a_doc_comment_stays_off_the_line_of_the_byte_order_mark(flatc, tmp_path):
    (tmp_path / "a.fbs").write_bytes("\ufeff\n\n/// Doc.\ntable A{}".encode())
    assert_same_to_flatc(flatc, tmp_path / "a.fbs")


def test_one_long_line_does_not_make_the_others_long():
    name = "\n.".join(["a" * 9] * 100)
    text = f"table A {{\na:\n{name}; // 1\n" + f"{' ' * 12}// 2\n" * 100 + "}"
    assert len(format_schema(text, PATH)) < 20_000


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace("// note", ""),
        lambda text: text.replace("/// doc ", "/// doc"),
        lambda text: text.replace("int", "long"),
        lambda text: text.replace(";", ""),
        lambda text: text.replace("/* x\ny", "/* x\n y").replace(" y", "  y"),
    ],
)
def test_a_wrong_result_is_refused(damage, monkeypatch):
    text_of = formatter.text_of
    monkeypatch.setattr(formatter, "text_of", lambda lines: damage(text_of(lines)))
    with pytest.raises(SchemaError, match="failed fbsgen's own check"):
        format_schema("/* x\ny */\n/// doc \ntable A{a:int;} // note", PATH)


@pytest.mark.parametrize("case", VALID, ids=lambda folder: folder.name)
def test_conformance_schema(case, flatc, tmp_path):
    shutil.copytree(case, tmp_path / "case")
    assert_same_to_flatc(flatc, tmp_path / "case/main.fbs")


@pytest.fixture(scope="module")
def corpus_copy(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for path in corpus.rglob("*.fbs"):
        copy = folder / path.relative_to(corpus)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return folder


@each("item", (item for item in SCHEMAS if item.accepted))
def test_corpus_schema(item, flatc, corpus_copy):
    path, *include = (
        corpus_copy / path.relative_to(CORPUS) for path in (item.path, *item.include)
    )
    try:
        assert_same_to_flatc(flatc, path, include)
    finally:
        shutil.copyfile(item.path, path)


def random_gap(rng):
    """White space and comments that flatc accepts between any two tokens."""

    def space():
        return rng.choice(["", " ", "  ", "\t", " " * rng.randrange(30)])

    def comment():
        text = f"{space()}{rng.randrange(1000)}{rng.choice(['', ' é;}', ' //'])}"
        return rng.choice(
            [
                f"//{text}{space()}\n",
                f"//{text}\n{' ' * 40}//{text}\n",
                f"\n{space()}///{text}{space()}\n",
                f"\n/*{text}*/ ///{text}\n",
                f"/*{text}*/",
                f"/*{text}\n{space()}{text}{space()}\n\n{space()}*/",
            ]
        )

    def blank():
        return space() + "\n" * rng.choice([0, 0, 1, 1, 2, 3]) + space()

    return "".join(blank() + comment() for _ in range(rng.randrange(4))) + blank()


@pytest.mark.parametrize("seed", SEEDS)
def test_comments_and_blank_lines_between_any_two_tokens(seed, flatc, tmp_path):
    rng = random.Random(seed)
    share = rng.choice([0.05, 0.3, 1])
    text = random_gap(rng)
    for token in PIECE.findall(EVERY_CONSTRUCT):
        text += token
        # Only a name that touches its bracket is a function.
        if token != "rad":
            text += " " + (random_gap(rng) if rng.random() < share else "")
    text = text.replace("\n", rng.choice(["\n", "\r\n"]))
    (tmp_path / "a.fbs").write_bytes(text.encode())
    assert_same_to_flatc(flatc, tmp_path / "a.fbs")
