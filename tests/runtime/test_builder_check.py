"""A `flatbuffers` whose Builder has other insides is refused at import."""

import shutil
import sys
from pathlib import Path

import flatbuffers
import pytest
from helpers.tools import REPOSITORY, check

pytestmark = pytest.mark.slow

IMPORT = """
try:
    import generated.monster
except ImportError as error:
    print(error)
"""


@pytest.fixture
def import_error(tmp_path):
    """Imports a package beside a copy of the runtime with one edit in its Builder."""

    def import_with(old, new):
        shutil.copytree(REPOSITORY / "generated", tmp_path / "generated")
        shutil.copytree(Path(flatbuffers.__file__).parent, tmp_path / "flatbuffers")
        path = tmp_path / "flatbuffers" / "builder.py"
        source = path.read_text("utf-8")
        assert old in source
        path.write_text(source.replace(old, new), "utf-8")
        return check(sys.executable, "-c", IMPORT, cwd=tmp_path)

    return import_with


@pytest.mark.parametrize(
    "name",
    ["Bytes", "head", "minalign", "current_vtable", "objectEnd", "vtables", "nested"]
    + ["forceDefaults", "sharedStrings", "vectorNumElems", "finished"],
)
def test_renamed_attribute_is_refused(name, import_error):
    assert "would write wrong bytes" in import_error(name, f"{name}2")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tuple(vtKey)", "tuple(reversed(vtKey))"),
        ("bytearray(initialSize)", "memoryview(bytearray(initialSize))"),
    ],
)
def test_attribute_with_another_meaning_is_refused(old, new, import_error):
    assert "would write wrong bytes" in import_error(old, new)


def test_harmless_change_is_accepted(import_error):
    assert import_error("vtKey", "vtable_key") == ""
