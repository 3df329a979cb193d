"""The JSON Schema of a schema, as the `jsonschema` package applies it."""

import json
import math
from dataclasses import replace

import pytest
from helpers.corpus import BUFFERS, each
from helpers.packages import Generated
from helpers.tools import REPOSITORY, need_module, parse_json

from fbsgen import ir
from fbsgen.codegen.json_schema import json_schema
from fbsgen.frontend.compiler import compile_files

SCHEMA = """
namespace n;
enum Color : byte { Red, Green }
enum Mode : ubyte (bit_flags) { Read, Write }
struct Pair { a: [short:2]; }
table Leaf { n: int; }
union Any { Leaf, Pair, Text: string }
/// The root.
table Root {
  name: string (required); small: byte; large: ulong; single: float; wide: double;
  flag: bool; maybe: int = null; color: Color; mode: Mode; pair: Pair;
  any: Any; many: [Any]; leaves: [Leaf]; id: uint (hash: "fnv1_32");
  nested: [ubyte] (nested_flatbuffer: "Leaf"); flex: [ubyte] (flexbuffer);
  old: int (deprecated);
}
root_type Root;
"""
ACCEPTED = [
    {"small": -128, "large": 2**64 - 1, "flag": True, "maybe": None},
    {"single": 3.4028235e38, "wide": 1e308},
    {"single": "-inf", "wide": "nan"},
    {"single": math.inf, "wide": math.nan},
    {"color": "Green", "mode": "Read Write"},
    {"color": 100, "mode": 0},
    {"any_type": "Text", "any": "a"},
    {"any_type": 2, "any": {"a": [1, 2]}},
    {"any_type": "NONE"},
    {"many_type": ["Leaf", "NONE"], "many": [{"n": 1}, None]},
    {"id": "text", "nested": {"n": 1}, "flex": {"a": [None]}, "$schema": "x"},
]
REFUSED = [
    {"name": 1},
    {"nme": "a"},
    {"small": 128},
    {"small": 1.5},
    {"small": True},
    {"large": -1},
    {"large": 2**64},
    {"single": 3.5e38},
    {"single": -1e300},
    {"wide": "many"},
    {"flag": "yes"},
    {"maybe": 2**31},
    {"color": "Blue"},
    {"color": 128},
    {"mode": "Read Run"},
    {"pair": {}},
    {"pair": {"a": [1]}},
    {"pair": {"a": [1, 2**15]}},
    {"any": {"n": 1}},
    {"any_type": "Leaf"},
    {"any_type": 9},
    {"any_type": "Pair", "any": {"n": 1}},
    {"any_type": "NONE", "any": {"n": 1}},
    {"many": [{"n": 1}]},
    {"many_type": ["Leaf"], "many": [1]},
    {"leaves": {}},
    {"leaves": [{"n": "x"}]},
    {"id": -1},
    {"nested": {"m": 1}},
    {"nested": [256]},
]


def validator_of(path, include=(), root_type=None):
    schema = compile_files([path], include)
    entry = schema.files[path]
    if root_type:
        [root] = [t for t in schema.types() if root_type in (t.full_name, t.name)]
        entry = replace(entry, root_type=ir.TableRef(root.file, root.full_name))
    document = json.loads(json.dumps(json_schema(schema, entry), allow_nan=False))
    cls = need_module("jsonschema").validators.validator_for(document)
    return cls(document)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("schema") / "main.fbs"
    path.write_text(SCHEMA)
    return path


@pytest.fixture(scope="module")
def validator(path):
    return validator_of(path)


@pytest.fixture(scope="module")
def root(path):
    return Generated(path, path.parent).main.RootT


def test_it_is_a_valid_json_schema(validator):
    validator.check_schema(validator.schema)
    assert validator.schema["$defs"]["n.Root"]["description"] == "The root."
    assert not validator.is_valid({})


@pytest.mark.parametrize("fields", ACCEPTED, ids=str)
def test_it_accepts_what_we_read_and_write(fields, validator, root):
    value = {"name": "a"} | fields
    validator.validate(value)
    text = json.dumps(value).replace("Infinity", "inf").replace("NaN", "nan")
    written = root.from_json(text).to_json(defaults=True, quote_nan=True)
    validator.validate(json.loads(written))


@pytest.mark.parametrize("fields", REFUSED, ids=str)
def test_it_refuses_wrong_types_and_ranges(fields, validator):
    assert not validator.is_valid({"name": "a"} | fields)


def test_it_leaves_out_unrelated_files(path):
    other = REPOSITORY / "schemas" / "monster.fbs"
    schema = compile_files([path, other])
    names = json_schema(schema, schema.files[other])["$defs"]
    assert "tutorial.Monster" in names and "n.Root" not in names


def shortened(value):
    """The validator takes minutes over a model's weights."""
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    return list(map(shortened, value[:32])) if isinstance(value, list) else value


@each("item", BUFFERS)
def test_it_accepts_the_json_of_the_corpus(item):
    validator = validator_of(item.schema.path, item.schema.include, item.root_type)
    reader = item.cls().from_bytes(item.data, size_prefixed=item.size_prefixed)
    value = shortened(parse_json(reader.to_json()))
    validator.validate(value)
    assert not validator.is_valid(value | {"no such field": 1})
