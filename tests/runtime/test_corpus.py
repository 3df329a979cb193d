"""Other projects' real schemas and files, judged by flatc."""

import json

import pytest
from helpers import values
from helpers.corpus import BUFFERS, JSON_FILES, SCHEMAS, each, schema
from helpers.packages import import_package
from helpers.tools import parse_json

import fbsgen
from fbsgen.ir.facts import schema_facts

ACCEPTED = [item for item in SCHEMAS if item.accepted]
DECODABLE = [item for item in BUFFERS if item.flatc_decodes]


@each("item", ACCEPTED)
@pytest.mark.any_engine
def test_schema_imports_and_has_the_layout_of_flatc(item, flatc):
    package = item.generated()
    facts = schema_facts(package.schema, package.schema.files[item.path])
    reflection = schema("flatbuffers/reflection/reflection.fbs").generated().main
    theirs = reflection.Schema.verify(flatc.binary_schema(item.path, item.include))
    assert facts["objects"].keys() == {record.name for record in theirs.objects}
    for record in theirs.objects:
        ours = facts["objects"][record.name]
        assert (ours["bytesize"], ours["minalign"]) == (
            record.bytesize,
            record.minalign,
        )
        assert {
            n: (f["id"], f["required"], f["key"]) for n, f in ours["fields"].items()
        } == {f.name: (f.id, f.required, f.key) for f in record.fields}
        for field in record.fields:
            default = ours["fields"][field.name].get("default")
            if isinstance(default, float):
                assert default == field.default_real
            elif isinstance(default, int):
                assert default % 2**64 == field.default_integer % 2**64
    assert {
        name: {key: value["value"] % 2**64 for key, value in enum["values"].items()}
        for name, enum in facts["enums"].items()
    } == {e.name: {v.name: v.value % 2**64 for v in e.values} for e in theirs.enums}


@each("item", [item for item in SCHEMAS if not item.accepted])
def test_schema_that_flatc_refuses_is_refused(item):
    with pytest.raises(fbsgen.SchemaError):
        fbsgen.load(item.path, include=item.include)


@pytest.mark.parametrize(
    "project",
    ["arrow", "flatgeobuf", "mindspore-lite", "nd4j", "nd4j-2018", "onnxruntime"],
)
@pytest.mark.any_engine
def test_project_folder_works_as_a_path(project, corpus, tmp_path):
    fbsgen.generate([corpus / project], tmp_path)
    modules = [path.stem for path in tmp_path.glob("[a-z]*.py")]
    plain = [name for name in modules if not name.endswith("_grpc")]
    assert len(plain) == len(list((corpus / project).glob("*.fbs")))
    for name in modules:
        assert import_package(tmp_path)(name).__doc__


def seen_by_flatc(item, flatc, data, sort=False):
    package = item.schema.generated()
    decoded = item.as_flatc_sees(flatc, data, "--defaults-json")
    return values.without_deprecated(
        package, package.table(item.root_type), decoded, sort
    )


@each("item", DECODABLE)
def test_buffer_reads_field_by_field(item, flatc):
    package = item.schema.generated()
    whole_file = item.path.read_bytes()
    reader = item.cls().from_bytes(
        whole_file, item.start, size_prefixed=item.size_prefixed
    )
    ours = values.read(package, package.table(item.root_type), reader)
    values.assert_same(ours, seen_by_flatc(item, flatc, item.data))
    assert len(repr(reader)) < 600


@each("item", DECODABLE)
def test_buffer_survives_objects_and_json(item, flatc):
    prefixed = {"size_prefixed": item.size_prefixed}
    reader = item.cls().from_bytes(item.data, **prefixed)
    wanted = seen_by_flatc(item, flatc, item.data, sort=True)
    # Two files hold structs that their root never reaches, which objects would lose.
    plain = reader.unpack(ignore_unknown=item.path.name.startswith("alignment_test"))
    values.assert_same(seen_by_flatc(item, flatc, plain.to_bytes(**prefixed)), wanted)
    parsed = item.cls("T").from_json(reader.to_json())
    values.assert_same(seen_by_flatc(item, flatc, parsed.to_bytes(**prefixed)), wanted)


@each("item", DECODABLE)
def test_json_is_what_flatc_writes(item, flatc):
    package = item.schema.generated()
    root, theirs = package.table(item.root_type), item.as_flatc_sees(flatc, item.data)
    text = item.cls().from_bytes(item.data, size_prefixed=item.size_prefixed).to_json()
    values.assert_same(
        parse_json(text), values.without_deprecated(package, root, theirs)
    )


# flatc cannot print the buffers that it makes from these two.
UNPRINTABLE = ("test_64bit.json", "evolution_v1.json")


@each(
    "item",
    [i for i in JSON_FILES if i.flatc_decodes and i.path.name not in UNPRINTABLE],
)
def test_json_file_reads_as_in_flatc(item, flatc):
    flags = item.schema.path, item.data.decode(), "--root-type", item.root_type
    theirs = flatc.encode(*flags, include=item.schema.include)
    ours = item.cls("T").from_json(item.data).to_bytes()
    wanted = seen_by_flatc(item, flatc, theirs, sort=True)
    values.assert_same(seen_by_flatc(item, flatc, ours), wanted)


@each("item", [item for item in BUFFERS if not item.flatc_decodes])
def test_buffer_with_64_bit_offsets(item):
    package = item.schema.generated()
    text = item.path.with_suffix(".json").read_text()
    plain = item.cls("T").from_bytes(item.data)
    assert plain == item.cls("T").from_json(text)
    for data in (item.data, plain.to_bytes()):
        reader = item.cls().verify(data)
        assert values.read(package, package.root, reader) == json.loads(text)
        assert json.loads(reader.to_json()) == json.loads(text)


@each("item", BUFFERS)
def test_unpacking_a_real_buffer_loses_nothing(item):
    reader = item.cls().from_bytes(item.data, size_prefixed=item.size_prefixed)
    lines = item.schema.generated().support.lost_on_unpack(reader)
    # These two hold small structs, which the root that they are read as never reaches.
    assert len(lines) == item.path.name.startswith("alignment_test")
