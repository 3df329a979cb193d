"""The command `export`."""

import json
from pathlib import Path

import pytest

from fbsgen.reflection import reflection

FILES = {
    "main.fbs": 'include "part.fbs"; table Top { part: Part; } root_type Top;',
    "other/part.fbs": "table Part { n: int; }",
}


@pytest.fixture
def export(write, run):
    write(FILES)
    return lambda *arguments: run("export", "-I", "other", *arguments)


def test_fbs_stands_alone(export, run):
    assert export("main.fbs", "--to", "fbs", "-o", "one.fbs") == (0, "", "")
    assert run("ir", "one.fbs") == run("ir", "-I", "other", "main.fbs")
    assert export("main.fbs", "--to", "fbs") == (0, Path("one.fbs").read_text(), "")


def test_bfbs_holds_the_includes(export):
    assert export("main.fbs", "--to", "bfbs", "-o", "one.bfbs") == (0, "", "")
    schema = reflection.Schema.verify(Path("one.bfbs").read_bytes())
    assert [item.name for item in schema.compounds] == ["Part", "Top"]


def test_json_schema_starts_at_the_root_type(export):
    status, out, err = export("main.fbs", "--to", "jsonschema")
    assert (status, json.loads(out)["$ref"], err) == (0, "#/$defs/Top", "")


def test_json_schema_without_a_root_type_warns(export):
    status, out, err = export("other/part.fbs", "--to", "jsonschema")
    assert status == 0 and "no root_type" in err
    assert "Part" in json.loads(out)["$defs"]


@pytest.mark.parametrize("name", FILES)
def test_an_input_is_never_overwritten(name, export):
    status, _, err = export("main.fbs", "--to", "fbs", "-o", name)
    assert status == 1 and "error" in err
    assert Path(name).read_text() == FILES[name]


def test_a_faulty_schema_writes_nothing(export, write):
    write({"other/part.fbs": "table Part { n: Missing; }"})
    status, _, err = export("main.fbs", "--to", "fbs", "-o", "one.fbs")
    assert status == 1 and "unknown type 'Missing'" in err
    assert not Path("one.fbs").exists()


def test_a_file_in_the_way_of_a_folder_is_named(run, write):
    write({"t.fbs": "table T {}", "Out": "kept"})
    status, _, err = run("export", "t.fbs", "--to", "fbs", "-o", "Out/sub/t.fbs")
    assert status == 1 and "'Out' is not a folder" in err
    assert Path("Out").read_text() == "kept"
