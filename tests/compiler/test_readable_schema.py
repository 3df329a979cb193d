"""A schema written back as one `.fbs` file means what it meant."""

import random
from dataclasses import replace

import pytest
from helpers.corpus import SCHEMAS, each
from helpers.tools import REPOSITORY

from fbsgen import ir
from fbsgen.codegen.bfbs import binary_schema
from fbsgen.codegen.fbs.generator import readable_schema
from fbsgen.diagnostics import SchemaError
from fbsgen.formatting import format_schema
from fbsgen.frontend.compiler import compile_files
from fbsgen.ir.facts import schema_facts
from fbsgen.reflection import reflection

VALID = sorted((REPOSITORY / "tests" / "data" / "conformance" / "valid").iterdir())
conformance = pytest.mark.parametrize("case", VALID, ids=lambda folder: folder.name)
DEPENDS_ON_ORDER = [
    "table A { B: int; } table B {} table C { b: B; }",
    "namespace a; table T {} table U { t: T; } namespace a.a; table T { u: U; }",
    "table T {} namespace a; table U { t: T; } table T { u: U; }",
    "table U { t: T; } table T {} namespace a; table T {}",
    "table T {} namespace a; table U { t: T; } enum T : int { X }",
    "struct S { n: int; } struct O { s: [S:2]; } table T { s: S (key); }",
]


@pytest.fixture
def compiled(tmp_path):
    def compile_text(text):
        path = tmp_path / "text.fbs"
        path.write_bytes(text.encode())
        return entered(path)

    return compile_text


def entered(path, include=()):
    schema = compile_files([path], include)
    return schema, schema.files[path]


def with_types(schema, entry, types):
    """All in one file, as in a binary schema."""
    services = tuple(s for file in schema.files.values() for s in file.services)
    entry = replace(entry, includes=(), types=tuple(types), services=services)
    return ir.Schema({entry.path: entry}), entry


def assert_any_order_works(schema, entry, compiled, rounds):
    types, facts = list(schema.types()), schema_facts(schema, entry)
    for seed in range(rounds):
        random.Random(seed).shuffle(types)
        text = readable_schema(*with_types(schema, entry, types))
        assert schema_facts(*compiled(text)) == facts, text


def as_flatc_sees(flatc, path, include=()):
    """flatc's binary schema as JSON, without the names of files."""
    found = reflection.SchemaT.from_bytes(flatc.binary_schema(path, include))
    found.files = None
    for item in (*found.compounds, *found.enums, *(found.services or ())):
        item.file = None
    for service in found.services or ():
        for call in service.calls:
            call.request.file = call.response.file = None
    if found.root:
        found.root.file = None
    return found.to_json()


def assert_same_to_flatc(flatc, folder, path, include=()):
    schema, entry = entered(path, include)
    exported = folder / "exported.fbs"
    text = readable_schema(schema, entry)
    assert format_schema(text, exported) == text
    exported.write_bytes(text.encode())
    assert schema_facts(*entered(exported)) == schema_facts(schema, entry)
    assert as_flatc_sees(flatc, exported) == as_flatc_sees(flatc, path, include)


@conformance
def test_conformance_schema_keeps_its_facts_in_any_order(case, compiled):
    assert_any_order_works(*entered(case / "main.fbs"), compiled, rounds=2)


@pytest.mark.parametrize("text", DEPENDS_ON_ORDER)
def test_names_that_depend_on_the_order(text, compiled):
    assert_any_order_works(*compiled(text), compiled, rounds=12)


@conformance
@pytest.mark.slow
def test_conformance_schema_is_the_same_to_flatc(case, flatc, tmp_path):
    assert_same_to_flatc(flatc, tmp_path, case / "main.fbs")


@each("item", (item for item in SCHEMAS if item.accepted))
def test_corpus_schema_is_the_same_to_flatc(item, flatc, tmp_path):
    assert_same_to_flatc(flatc, tmp_path, item.path, item.include)


def test_a_tidy_schema_is_written_as_it_stands(compiled):
    text = """\
attribute "unit";

namespace a.b;

/// Two lines
/// of comment.
enum Mode : ubyte (bit_flags) {
  Read = 0,
  Write = 3,
}

union Any {
  Leaf,
  Text: string = 5,
}

table Leaf {
  mode: Mode = Write;
  size: float = -0.0 (unit: "m");
  any: Any (required);
}

root_type a.b.Leaf;
file_identifier "LEAF";
"""
    assert readable_schema(*compiled(text)) == text


def test_attributes_are_made_again_from_their_effect(compiled, tmp_path):
    text = """\
enum E : ubyte (bit_flags) {
  A = 1,
}

struct S (force_align: 16) {
  n: int (key);
}

table T {
  a: [int] (required, vector64);
  b: string (deprecated, offset64);
  c: E = 0;
}
"""
    path = tmp_path / "main.bfbs"
    path.write_bytes(binary_schema(*compiled(text), builtins=False))
    assert readable_schema(*entered(path)) == text


@pytest.mark.parametrize("gap", ["\n", "\r", "\r\n", "\0", '"); ', '\\"', "\u2028"])
def test_comments_and_strings_stay_text(gap, compiled, flatc, tmp_path):
    schema, entry = compiled("table T { s: string; }")
    text, [table] = f"a{gap}table Extra {{}}", entry.types
    field = replace(table.fields[0], default=text, attributes={text: text})
    table = replace(table, doc=(text,), fields=(field,))
    [found] = compiled(readable_schema(*with_types(schema, entry, [table])))[1].types
    assert found.fields == (field,)
    assert flatc.binary_schema(tmp_path / "text.fbs")


def test_what_no_text_can_say_is_refused(compiled):
    schema, entry = compiled("table T { n: int; }")
    [table] = entry.types
    table = replace(table, fields=(replace(table.fields[0], name="T"),))
    with pytest.raises(SchemaError, match="cannot be written as one .fbs file"):
        readable_schema(*with_types(schema, entry, [table]))


@conformance
@pytest.mark.slow
def test_a_binary_schema_becomes_the_same_text_schema(case, flatc, tmp_path, compiled):
    path = tmp_path / "main.bfbs"
    path.write_bytes(flatc.binary_schema(case / "main.fbs"))
    schema, entry = entered(path)
    text = readable_schema(schema, entry)
    assert schema_facts(*compiled(text)) == schema_facts(schema, entry)
