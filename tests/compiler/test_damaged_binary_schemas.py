"""A `.bfbs` that is damaged, or made to do harm, gets a diagnostic or stays text."""

import ast
import functools
import random
from pathlib import Path

import flatbuffers
import pytest
from helpers.binary_schemas import compiled, written

import fbsgen
from fbsgen.reflection import reflection
from fbsgen.reflection.reflection import Storage

SCHEMA = """
namespace n;
attribute "mine";
/// Colours.
enum E : ubyte (bit_flags) { A, B }
struct Inner { a: byte; b: [int:2]; }
struct Outer (force_align: 16) { inner: Inner; e: E; }
union U { T, text: string, Outer }
/// A table.
table T (mine: "x") {
  /// A name.
  name: string (key);
  u: U;
  us: [U];
  e: E = B;
  f: float = 0.5;
  o: int = null;
  s: Outer;
  nested: [ubyte] (nested_flatbuffer: "T");
}
rpc_service S { Get(T): T (streaming: "server"); }
root_type T;
file_identifier "TEST";
"""
CODE = '"\'\'\'"""\nraise Marker\r\\\n\x00#\u2028{marker}\\'


@pytest.fixture
def data(write):
    write({"main.fbs": SCHEMA})
    return written("main.fbs")


def part(schema, path):
    """Each word is an attribute, or the name of an item in a list."""

    def step(item, word):
        if isinstance(item, list):
            return next(x for x in item if x.name.rpartition(".")[2] == word)
        return getattr(item, word)

    return functools.reduce(step, path.split(), schema)


def edited(data, path, **changes):
    schema = reflection.SchemaT.from_bytes(data)
    for name, value in changes.items():
        setattr(part(schema, path), name, value)
    return schema.to_bytes()


@pytest.mark.parametrize(
    ("path", "changes", "message"),
    [
        (
            "compounds Inner fields b",
            {"offset": 6},
            "'n.Inner.b': its offset is stored",
        ),
        ("compounds Inner", {"size": 16}, "size is stored as 16, but works out as 12"),
        ("compounds Inner", {"alignment": 3}, "must be a power of two"),
        ("compounds Inner", {"fields": []}, "needs at least one field"),
        ("compounds Inner", {"name": "n.Outer"}, "declared twice"),
        ("compounds Inner", {"name": "n..Inner"}, "'' is not a valid name"),
        ("compounds Inner", {"name": "x" * 1025}, "past the limit of 1024"),
        ("compounds Inner", {"name": "n." * 65 + "x"}, "past the limit of 64"),
        ("compounds Outer fields inner type", {"index": 1}, "contains itself"),
        ("compounds Outer fields inner type", {"index": 2}, "a struct can only hold"),
        ("compounds T fields f", {"id": 40}, "'n.T.o': its id is stored as 7"),
        ("compounds T fields nested", {"id": 40}, "its id is stored as 40"),
        ("compounds T fields f", {"name": "e"}, "used twice"),
        ("compounds T fields f", {"required": True}, "'required' only applies"),
        ("compounds T fields name", {"key": False}, "its 'key' is stored as False"),
        ("compounds T fields e", {"integer_default": 256}, "does not fit"),
        ("compounds T fields e type", {"storage": Storage.INT32}, "not stored as its"),
        ("compounds T fields s type", {"index": -1}, "no type with the index -1"),
        ("compounds T fields s type", {"storage": 99}, "type number 99"),
        ("compounds T fields u_type", {"name": "x"}, "another field is stored"),
        ("compounds T fields u_type type", {"index": 0}, "its tag's union"),
        (
            "compounds T fields us_type type",
            {"storage": Storage.ARRAY},
            "its container",
        ),
        (
            "compounds T fields nested attributes nested_flatbuffer",
            {"value": "X"},
            "'X'",
        ),
        ("enums E members B", {"value": 3}, "a flag must be one bit"),
        ("enums E underlying", {"storage": Storage.STRING}, "not stored as its"),
        ("enums U members text", {"type": None}, "has no type"),
        ("services S", {"calls": []}, "at least one call"),
        ("root", {"name": "Other"}, "not among the tables"),
        ("root", {"name": "n.Inner"}, "the root type must be a table"),
        ("", {"identifier": "LONGER"}, "exactly 4 bytes"),
        ("", {"features": 1 << 20}, "features that fbsgen does not know"),
    ],
)
def test_a_contradiction_is_named(data, path, changes, message):
    with pytest.raises(fbsgen.SchemaError) as caught:
        compiled(edited(data, path, **changes))
    assert str(caught.value).startswith("main.bfbs: error: ")
    assert message in str(caught.value)


NAMED = ["compounds T", "compounds T fields f", "enums E", "enums E members A"]
NAMED += ["enums U members text", "services S", "services S calls Get"]


@pytest.mark.parametrize("path", NAMED)
@pytest.mark.parametrize("name", [CODE, "a\n", "é", "../a", "", "1a"])
def test_a_name_must_be_one_that_a_schema_could_declare(data, path, name):
    with pytest.raises(fbsgen.SchemaError, match="is not a valid name"):
        compiled(edited(data, path, name=name))


def test_comments_and_attributes_stay_text(data, run, write):
    attributes = [reflection.AttributeT(name=CODE, value=CODE)]
    for path in NAMED:
        data = edited(data, path, doc=[CODE, CODE[::-1]], attributes=attributes)
    write({"main.bfbs": edited(data, "", identifier='"\n\\)', extension=CODE)})
    assert run("generate", "main.bfbs", "-o", "out")[0] == 0
    texts = [Path("out", name).read_text() for name in ("main.py", "main_grpc.py")]
    for text in texts:
        assert "raise Marker" in text
        names = {n.id for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Name)}
        assert not names & {"Marker", "marker"}


@pytest.mark.parametrize("text", [b"", b"table T {}", b"\xff\xff\xff\x7fBFBS"])
def test_other_bytes_are_refused(text, run, write):
    write({"main.bfbs": text})
    status, out, err = run("ir", "main.bfbs")
    assert (status, out) == (1, "")
    assert err.startswith("main.bfbs: error: ") and "binary schema" in err


def test_a_small_file_cannot_stand_for_a_huge_schema():
    builder = flatbuffers.Builder()
    doc = reflection.CompoundBuilder.create_doc_vector(builder, ["x" * 1000] * 10)
    compounds = [
        reflection.CompoundBuilder.create(builder, name=f"T{n}", fields=[], doc=doc)
        for n in range(100)
    ]
    root = reflection.SchemaBuilder.create(builder, compounds=compounds, enums=[])
    with pytest.raises(fbsgen.SchemaError, match="shared too often"):
        compiled(reflection.SchemaBuilder.finish(builder, root))


def corruptions(data, count, seed=0):
    chance = random.Random(seed)
    for _ in range(count):
        damaged = bytearray(data)
        for _ in range(chance.choice((1, 1, 2, 4))):
            at = chance.randrange(len(data))
            near = (damaged[at] + chance.choice((-4, -1, 1, 4))) % 256
            damaged[at] = chance.choice((near, near, 0, 255, chance.randrange(256)))
        yield bytes(damaged)


@pytest.mark.slow
def test_a_corrupted_file_gets_a_diagnostic_or_a_working_module(data):
    loaded = refused = 0
    for damaged in corruptions(data, 400):
        try:
            fbsgen.load(damaged)
            loaded += 1
        except fbsgen.SchemaError as error:
            assert str(error).startswith("<bytes>: error: ")
            refused += 1
    assert loaded > 10 and refused > 200
