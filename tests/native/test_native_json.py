"""Both engines write the same JSON, and read the same objects or errors from it."""

import dataclasses
import json
import os
import random
import re

import pytest
from helpers import random_values
from helpers.corpus import BUFFERS, JSON_FILES, each
from helpers.engines import Engines
from helpers.random_schemas import RandomSchema

SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "8")))
SCHEMA = """
namespace game;
enum Color : byte { Dark = -1, Red, Green }
enum Access : ulong (bit_flags) { Read, Write, Top = 63 }
struct Point { x:float; colors:[Color:2]; }
table Leaf { id:short = 7 (key); }
union Any { Root, Leaf, Point, Text:string, Other:Leaf }
table Root {
  n:int; big:ulong; on:bool; real:double; small:float; maybe:short = null;
  color:Color; access:Access; text:string; texts:[string]; data:[ubyte];
  short_id:ushort (hash: "fnv1_16"); id:int (hash: "fnv1a_32");
  ids:[ulong] (hash: "fnv1_64");
  point:Point; leaves:[Leaf]; one:Any; many:[Any]; old:int (deprecated);
  letter:[ubyte] (nested_flatbuffer: "Root"); flex:[ubyte] (flexbuffer);
}
root_type Root;
"""
DIALECT = [
    "\ufeff{}",
    "/* a */ { // b\r\n\tn /**/ : -0x1F, 'text': 'it\\'s', texts: [ 'a', ], } // c",
    r'{"\u0074ext": "\"\\\/\b\f\n\r\t\u0000\u007f\u00e9\u20AC\ud83d\ude00\xC3\xA9é😀"}',
    '{n: "12", big: 18446744073709551615, on: 200, real: "-0", small: +.5e1}',
    '{n: " 010 ", on: "true", real: -Infinity, small: "nan", maybe: 0, text: null}',
    '{n: "Color.Green", real: 0x10, small: "0x1.8p1", data: [0, 255, "1"]}',
    '{color: Dark, access: "Top Read", point: {colors: [Red, 9], x: 1}}',
    "{color: -128, access: 12, leaves: [{}, {id: 1}], texts: [], data: []}",
    '{short_id: "a", id: name, ids: ["é", "12", 12, "a\\u0000b", ""]}',
    "{one: {one: 'x', one_type: Text}, n: 1, one_type: Root}",
    "{one_type: Other, n: 1, one: {id: 2}}",
    "{one_type: NONE, one: null, many_type: [NONE, 0]}",
    "{many: [{}, null, 'x', {x: 1, colors: [0, 1]}], many_type: [5, NONE, Text, 3]}",
    "{many_type: [], many: []}",
    '{"$schema": "x", old: {a: [1.5, 0xF, b, "c"], b: {}}, n: 1}',
    "{letter: {n: 1, letter: {text: 'x'}}}",
    "{flex: {a: [1, -0, 2.5, nan, null, true], 'é': '\\xFF'} /* c */, n: 1}",
    "{flex: 'x', letter: {flex: -1.5}}",
]
PIECES = [
    *"{}[],:\"'\\/*-+.0189ex \n\0é\ud800",
    *[
        "null",
        "true",
        "NONE",
        "nan",
        "1e999",
        "256",
        "-129",
        "4294967296",
        "18446744073709551616",
    ],
    *[
        r"\u",
        r"\ud800",
        r"\udc00",
        r"\xFF",
        r"/*",
        r"//",
        r"rad(90)",
        r"0x1p1",
        r"{}",
        r"[]",
        r"n:1,",
        r"old:1,",
    ],
]


def spelled(value):
    """An object as plain values that tell every class, and every float, apart."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return type(value).__name__, [spelled(getattr(value, name)) for name in names]
    if type(value) is list:
        return [spelled(item) for item in value]
    return type(value).__name__, repr(value)


def root_of(package, name):
    return package.table(name) if name else package.root


def read(package, text, root=None):
    return spelled(package.cls(root_of(package, root), "T").from_json(text))


def to_bytes(package, text):
    return package.cls(package.root, "T").from_json(text).to_bytes()


def write(package, data, root=None, prefixed=False):
    cls = package.cls(root_of(package, root))
    return cls.from_bytes(data, size_prefixed=prefixed).to_json()


def mutated(rng, text):
    tokens = re.findall(r"\w+|\s+|.", text)
    start = rng.randrange(len(tokens))
    piece = rng.choice([[], [rng.choice(PIECES)], [rng.choice(tokens)]])
    tokens[start : start + rng.choice([0, 1, 1, 4])] = piece
    return "".join(tokens)


def damaged(rng, data):
    result = bytearray(data)
    result[rng.randrange(len(data))] = rng.choice([0, 1, 4, 255, rng.randrange(256)])
    return bytes(result)


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return list(map(reversed_keys, value)) if isinstance(value, list) else value


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    return Engines.of_text(SCHEMA, tmp_path_factory.mktemp("json"))


@pytest.mark.parametrize("text", DIALECT)
def test_the_dialect_stays_native(engines, text):
    for given in (text, text.encode(), memoryview(bytearray(text.encode()))):
        engines.agree_natively(read, given)
    written = engines.agree_natively(write, engines.agree_natively(to_bytes, text))
    engines.agree_natively(read, written)


@pytest.mark.parametrize("text", DIALECT)
def test_faults_in_the_dialect(engines, text):
    rng, data = random.Random(text), to_bytes(engines.python, text)
    for _ in range(10 * len(SEEDS)):
        engines.agree(read, mutated(rng, text))
        engines.agree(read, damaged(rng, text.encode()))
        engines.agree(write, damaged(rng, data))
    for size in range(len(text)):
        engines.agree(read, text[:size])


@pytest.mark.parametrize(
    "stored",
    [
        "c080",
        "c2",
        "e08080",
        "eda080",
        "ed9fbf",
        "efbfbf",
        "f08fbfbf",
        "f48fbfbf",
        "f4908080",
        "f880",
        "e228a1",
    ],
)
def test_the_edges_of_utf8(engines, stored):
    data = to_bytes(engines.python, "{text: 'abcd'}")
    engines.agree(write, data.replace(b"abcd", bytes.fromhex(stored).rjust(4)))


def test_a_nested_buffer_as_bytes_must_verify(engines):
    text = "{letter: [8, 0, 0, 0, 4, 0, 4, 0, %d, 0, 0, 0]}"
    assert engines.agree(read, text % 4)[0] == "returned"
    assert engines.agree(read, text % 40)[0] == "JsonError"


def test_unions_with_their_tags_last_nest(engines):
    text = json.dumps({"texts": ["]}"] * 100})
    for _ in range(50):
        text = f"{{many: [{{one: {text}, one_type: Root}}], many_type: [Root]}}"
    engines.agree_natively(read, text)


@pytest.mark.parametrize("start", ["{one_type: Root, one:", "{one:", "{old:", "{flex:"])
def test_endless_nesting_is_an_error(engines, start):
    assert engines.agree(read, start * 20_000)[0] == "JsonError"


def test_a_subclass_writes_its_own_properties(engines):
    def write_subclass(package):
        class Doubled(package.main.Root):
            n = property(lambda self: 2 * super().n)

        return Doubled.from_bytes(package.main.RootT(n=2).to_bytes()).to_json()

    assert engines.agree(write_subclass) == ("returned", '{\n  "n": 4\n}\n')


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_random_schemas(seed, tmp_path):
    rng = random.Random(seed)
    schema = RandomSchema(rng, f"json{seed}", offset64=seed % 3 == 2)
    engines = Engines.of_text(schema.text, tmp_path)
    for _ in range(4):
        value = random_values.random_record(rng, engines.python, engines.python.root)
        data = to_bytes(engines.python, json.dumps(value))
        text = engines.agree_natively(write, data)
        for given in (text, json.dumps(reversed_keys(value), ensure_ascii=False)):
            engines.agree_natively(read, given)
            for _ in range(10):
                engines.agree(read, mutated(rng, given))
                engines.agree(write, damaged(rng, data))


def is_small(item):
    """The Python engine takes seconds for the weights of a model."""
    return item.path.stat().st_size < 20_000


def is_whole(item):
    """This file has a union without its tag."""
    return item.path.name != "evolution_v1.json"


@pytest.mark.slow
@each("item", [item for item in BUFFERS if item.flatc_decodes and is_small(item)])
def test_real_buffers(item):
    engines = Engines(item.schema.generated())
    text = engines.agree_natively(write, item.data, item.root_type, item.size_prefixed)
    engines.agree_natively(read, text, item.root_type)


@pytest.mark.slow
@each("item", [item for item in JSON_FILES if item.flatc_decodes and is_whole(item)])
def test_real_json_files(item):
    Engines(item.schema.generated()).agree_natively(read, item.data, item.root_type)
