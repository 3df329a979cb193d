import json
import math
import random
import struct

import pytest
from helpers.packages import Generated
from helpers.tools import parse_json

from fbsgen.support.pure.json import syntax as json_syntax
from generated.fbs_support import JsonError
from generated.monster import MonsterT

SCHEMA = """
namespace n;
enum Color : byte { Red, Green }
enum Access : ubyte (bit_flags) { Read, Write }
struct P { x:int; y:float; }
table A { camelCase:int; }
union U { A, P, S:string }
table R {
  i:int; f:float; d:double; on:bool; s:string; c:Color; a:Access; p:P; u:U; us:[U];
  h16:short (hash: "fnv1a_16"); h32:[uint] (hash: "fnv1_32"); h64:long (hash: "fnv1a_64");
  inner:[ubyte] (nested_flatbuffer: "A"); flex:[ubyte] (flexbuffer); t:A; o:int = null;
  cs:[Color]; fs:[float]; old:int (deprecated);
}
root_type R;
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("json")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder)


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "/* a */ { i: 1, // b\n 'f': 2, fs: [1, 2.5,], }",
        '{ i: -0x1F, f: .5, d: 0x1.8p1, on: "true", o: "007" }',
        "{ f: nan, d: -inf, fs: [+inf, infinity], on: 1 }",
        "{ d: rad(180), f: cos(0) }",
        '{ c: Green, a: "Read Write", cs: [Red, "Green", 7] }',
        "{ a: 5, o: 0, s: null }",
        "{ u: { camelCase: 1 }, u_type: A }",
        '{ u_type: 2, u: { x: 1, y: 2 }, us_type: [S, A], us: ["a", {}] }',
        '{ h32: ["a", b, 3], h64: "é" }',
        "{ inner: { camelCase: 4 }, p: [1, 2], t: [5], '$schema': 'x' }",
        '{ flex: { b: [1, -2, 2.5, "é", null, true], a: {}, "ü": [] } }',
        "{ flex: 7, fs: [] }",
        r'{ s: "\n\t\"\\\/\u00e9\uD83D\uDE00\x41\u007f é" }',
    ],
)
def test_dialect_reads_and_writes_as_in_flatc(text, package, flatc):
    plain = package.main.RT.from_json(text)
    wanted = flatc.decode_text(package.path, flatc.encode(package.path, text))
    assert flatc.decode_text(package.path, plain.to_bytes()) == wanted
    assert plain.to_json() == wanted


@pytest.mark.parametrize(
    ("text", "line", "column", "path", "problem"),
    [
        (
            '{\n  "t": {"camelcase": 1}}',
            2,
            9,
            "R.t.camelcase",
            "did you mean 'camelCase'",
        ),
        ('{"i": 2147483648}', 1, 2, "R.i", "does not fit int"),
        ('{"i": 1.5}', 1, 2, "R.i", "expected an integer"),
        ('{"i": true}', 1, 2, "R.i", "expected an integer"),
        ('{"i": 1' + "0" * 5000 + "}", 1, 2, "R.i", "expected an integer"),
        ('{"fs": [1.0,\n 1e39]}', 2, 2, "R.fs[1]", "does not fit float"),
        ('{"d": 1e999}', 1, 2, "R.d", "does not fit double"),
        ('{"s": 1}', 1, 2, "R.s", "expected a string"),
        ('{"s": "\\ud800"}', 1, 7, "", "not valid Unicode"),
        ("{cs: [Red, Gren]}", 1, 12, "R.cs[1]", "did you mean 'Green'"),
        ("{p: {x: 1}}", 1, 2, "R.p", "'y' is missing"),
        ("{p: [1, []]}", 1, 9, "R.p[1]", "expected a number"),
        ("{u: {}}", 1, 2, "R.u", "needs its tag"),
        ("{u: {}, u_type: Z}", 1, 9, "R.u_type", "no value 'Z'"),
        ("{u: {}, u_type: 9}", 1, 2, "R.u", "names no member"),
        ("{us: [{}], us_type: []}", 1, 2, "R.us", "1 values have 0 tags"),
        ("{inner: {x: 1}}", 1, 10, "R.inner.x", "unknown field"),
        ('{"i": 1, "i": 2}', 1, 10, "", "given twice"),
        ("{i: 1 f: 2}", 1, 7, "", "expected ',' or '}'"),
        ("{} {}", 1, 4, "", "the end of the text"),
        ("", 1, 1, "", "expected a value"),
        ("3", 1, 1, "R", "expected an object"),
        (b'{"s": "\xff"}', 1, 8, "", "not UTF-8"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_fault_has_its_place_and_path(text, line, column, path, problem, package):
    with pytest.raises(package.support.JsonError, match=problem) as caught:
        package.main.RT.from_json(text)
    assert (caught.value.line, caught.value.column, caught.value.path) == (
        line,
        column,
        path,
    )


def test_forms_that_flatc_documents_but_cannot_read_here(package):
    text = '{ i: "Color.Green", u: null, t: null, f: null, h16: "a" }'
    # FNV-1a of "a" is 0xe40c292c; 16 bits are its halves, folded.
    assert package.main.RT.from_json(text) == package.main.RT(i=1, h16=0xCD20 - 2**16)


def test_required_field_must_be_given():
    with pytest.raises(JsonError, match=r"Monster\.weapons\[0\]: .*'name' is missing"):
        MonsterT.from_json("{name: 'x', weapons: [{}]}")


def test_deprecated_field_is_dropped_only_on_request(package):
    cls = package.main.RT
    with pytest.raises(ValueError, match=r"R\.old: .*deprecated.*ignore_unknown"):
        cls.from_json("{old: 1}")
    assert cls.from_json("{old: 1}", ignore_unknown=True) == cls()
    assert cls.from_json("{old: null}") == cls()


def test_no_float_digit_is_lost(package):
    rng = random.Random(0)
    floats = [
        f for f in struct.unpack("2000f", rng.randbytes(8000)) if not math.isnan(f)
    ]
    plain = package.main.RT(fs=[*floats, 1e-45, 3.4028235e38], d=1 / 3, f=0.1)
    text = plain.to_json()
    assert package.main.RT.from_json(text).to_bytes() == plain.to_bytes()
    assert (parse_json(text)["f"], parse_json(text)["d"]) == (0.1, 1 / 3)


def test_strict_json_takes_the_standard_parser(monkeypatch):
    monkeypatch.setattr(json_syntax, "_Parser", None)
    assert json_syntax.parse('{"a": [1]}') == {"a": [1]}


@pytest.mark.parametrize("indent", [None, "\t", 8])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff", "// заметка\n"])
def test_file_as_people_save_it(indent, ending, start):
    text = json.dumps({"name": "世界", "hp": 1}, indent=indent, ensure_ascii=not indent)
    saved = (start + text).replace("\n", ending)
    wanted = MonsterT(name="世界", hp=1)
    assert MonsterT.from_json(saved) == MonsterT.from_json(saved.encode()) == wanted


def test_damaged_text_raises_only_json_errors(package):
    rng, refused = random.Random(2), 0
    clean = (
        '{i: 1, f: rad(3), s: "a\\u00e9", cs: [Red], p: {x: 1, y: 2}, u_type: A, u: {},'
        ' us_type: [S], us: ["x"], flex: {a: [1, "b"]}, inner: {}, h32: ["a"]}'
    )
    pieces = [*"{}[]:,\"'\\-.0(", "null", "true", "nan", "1e400", "9" * 30, "\ud800"]
    for _ in range(3000):
        at = rng.randrange(len(clean))
        try:
            text = clean[:at] + rng.choice(pieces) + clean[at + rng.randrange(4) :]
            assert package.main.R.verify(package.main.RT.from_json(text).to_bytes())
        except package.support.JsonError:
            refused += 1
    assert 2000 < refused < 3000
