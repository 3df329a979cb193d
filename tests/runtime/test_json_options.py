"""The options of `to_json`, with flatc's flags as the oracle."""

import json
import math
import random

import pytest
from helpers import random_values, tools
from helpers.corpus import BUFFERS, each
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema

SCHEMA = """
enum Color : byte { Red = 1, Green }
table Leaf { x:int = 3; }
union Any { Leaf, Text:string }
table Root {
  n:int = 5; maybe:int = null; color:Color = Green; f:float = inf; ds:[double];
  old:int (deprecated); one:Any; many:[Any]; text:string; texts:[string];
  letter:[ubyte] (nested_flatbuffer: "Leaf"); flex:[ubyte] (flexbuffer);
}
root_type Root;
"""
TEXT = r"""{
  ds: [nan, -inf], text: "é\u007f😀\n\"", texts: [], letter: {},
  flex: {"a b": ["é", 1.5], b: {}}
}"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder)


def privately(package, data, **chosen):
    options = package.module("fbs_support.pure.json.options").JsonOptions(**chosen)
    reader = package.main.Root.from_bytes(data)
    return reader._codec.to_json(reader, options)


def assert_alike(ours, theirs):
    """flatc rounds floats, and prints deprecated fields that are stored."""
    if isinstance(ours, dict):
        assert list(ours) == list(theirs)
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(ours, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif isinstance(ours, float):
        assert ours == pytest.approx(theirs, rel=1e-6, abs=1e-6, nan_ok=True)
    else:
        assert ours == theirs


def outside_ascii(text):
    return [char for char in text if char > "~"]


def check_against_flatc(reader, text):
    ours = reader.to_json(defaults=True, ascii=False)
    assert outside_ascii(ours) == outside_ascii(text)
    raw_controls = {code: f"\\u{code:04x}" for code in range(32) if code != 10}
    assert_alike(tools.parse_json(ours), tools.parse_json(text.translate(raw_controls)))


@pytest.mark.parametrize(
    ("options", "flag"),
    [({"defaults": True}, "--defaults-json"), ({"ascii": False}, "--natural-utf8")],
)
def test_same_text_as_flatc(options, flag, package, flatc):
    obj = package.main.RootT.from_json(TEXT)
    assert obj.to_json(**options) == flatc.decode_text(
        package.path, obj.to_bytes(), flag
    )


@pytest.mark.slow
@each("buffer", [buffer for buffer in BUFFERS if buffer.flatc_decodes])
def test_corpus_as_in_flatc(buffer, flatc):
    flags = ["--defaults-json", "--natural-utf8", "--root-type", buffer.root_type]
    flags += ["--size-prefixed"] * buffer.size_prefixed
    schema, data = buffer.schema, buffer.data
    text = flatc.decode_text(schema.path, data, *flags, include=schema.include)
    reader = buffer.cls().from_bytes(data, size_prefixed=buffer.size_prefixed)
    check_against_flatc(reader, text)


@pytest.mark.parametrize("seed", range(3))
def test_random_schemas_as_in_flatc(seed, tmp_path, flatc):
    rng = random.Random(seed)
    (tmp_path / "main.fbs").write_text(RandomSchema(rng, f"options{seed}").text)
    package = Generated(tmp_path / "main.fbs", tmp_path)
    for _ in range(4):
        value = random_values.random_record(rng, package, package.root)
        data = random_values.to_object(package, package.root, value).to_bytes()
        flags = "--defaults-json", "--natural-utf8"
        text = flatc.decode_text(package.path, data, *flags)
        check_against_flatc(package.cls(package.root).verify(data), text)


def test_control_characters_are_always_escaped(package):
    text = package.main.RootT(text="\0\x1fé").to_json(ascii=False, indent=None)
    assert text == r'{"text":"\u0000\u001Fé"}'


@pytest.mark.parametrize("indent", [None, 0, 1, 20])
def test_indent(indent, package):
    obj = package.main.RootT(n=1, ds=[0.5, 1.0], one=package.main.LeafT(x=1))
    separators = (",", ":") if indent is None else None
    wanted = json.dumps(json.loads(obj.to_json()), indent=indent, separators=separators)
    assert obj.to_json(indent=indent) == wanted + ("" if indent is None else "\n")


def test_one_line_has_no_spaces(package):
    obj = package.main.RootT.from_json("{texts: [], letter: {}, flex: {a: [1, 2]}}")
    assert obj.to_json(indent=None) == '{"texts":[],"letter":{},"flex":{"a":[1,2]}}'


@pytest.mark.parametrize(("indent", "error"), [(-1, ValueError), ("\t", TypeError)])
def test_wrong_indent(indent, error, package):
    with pytest.raises(error, match="indent"):
        package.main.RootT().to_json(indent=indent)


def test_quoted_nan_suits_strict_parsers_and_flatc(package, flatc):
    obj = package.main.RootT(f=-math.inf, ds=[-math.nan, math.inf, 1.0])
    text = obj.to_json(quote_nan=True)
    assert json.loads(text) == {"f": "-inf", "ds": ["nan", "inf", 1.0]}
    assert package.main.RootT.from_json(text) == obj
    assert package.main.RootT.from_bytes(flatc.encode(package.path, text)) == obj
    flexible = package.main.RootT.from_json("{flex: [inf]}")
    assert json.loads(flexible.to_json(quote_nan=True)) == {"flex": ["inf"]}


def test_unknown_field_is_still_parsed(package):
    for text in "{new: 1, new: 2}", "{new: [1 2]}", "{color: Blue}":
        with pytest.raises(package.support.JsonError):
            package.main.RootT.from_json(text, ignore_unknown=True)


def test_bare_keys(package):
    data = package.main.RootT.from_json('{n: 1, flex: {"a b": 1, b: 2}}').to_bytes()
    text = privately(package, data, bare_keys=True)
    assert text == '{\n  n: 1,\n  flex: { "a b": 1, b: 2 }\n}\n'


def test_bytes_that_are_not_utf8(package, flatc):
    bad = r'"é\xE9a\xED\xA0\x80"'
    obj = package.main.RootT(text="abcdefg", texts=["abcdefg"], one="abcdefg")
    obj.many = ["abcdefg"]
    data = obj.to_bytes().replace(b"abcdefg", b"\xc3\xa9\xe9a\xed\xa0\x80")
    text = privately(package, data, allow_non_utf8=True, ascii=False)
    assert text.count(bad) == 4
    flags = "--allow-non-utf8", "--natural-utf8"
    assert text == flatc.decode_text(package.path, data, *flags)


def test_unknown_members_count_as_none(package, load):
    newer = load(SCHEMA.replace("Text:string", "Text:string, Root"))
    data = newer.RootT(n=1, one=newer.RootT(), many=[newer.RootT(), "a"]).to_bytes()
    with pytest.raises(ValueError, match="the schema does not list member"):
        privately(package, data, skip_unknown_members=False)
    text = privately(package, data)
    wanted = {"n": 1, "many_type": ["NONE", "Text"], "many": [None, "a"]}
    assert json.loads(text) == wanted
