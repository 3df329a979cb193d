"""A package that ships its schemas as `.bfbs` files alone."""

from importlib import resources

from helpers.tools import need_module

import fbsgen


def test_every_binary_schema_loads_and_round_trips():
    folder = resources.files(need_module("foxglove_schemas_flatbuffer"))
    files = [file for file in folder.iterdir() if file.name.endswith(".bfbs")]
    assert len(files) > 30
    for file in files:
        module, name = fbsgen.load(file.read_bytes()), file.name.removesuffix(".bfbs")
        if cls := getattr(module, f"{name}T", None):
            assert cls.from_json(cls().to_json()) == cls(), name
        else:
            assert hasattr(module, name), name
