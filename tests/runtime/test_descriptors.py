"""Descriptors are plain data, and all that the runtime needs to know of a type."""

import json
import re
import shutil
import subprocess
import sys

import grimp
import pytest
from helpers.packages import Generated
from helpers.tools import REPOSITORY

SCHEMA = """
enum Color : byte { Red }
struct Point { x:int; }
union Any { Root }
table Root { color:Color; point:Point; any:Any; name:string; count:int; }
"""


@pytest.fixture
def descriptors(load):
    """One or more of each sort."""
    table = load(SCHEMA).Root._descriptor
    return [table, *table.fields, *(field.element for field in table.fields)]


def test_they_cannot_be_changed(descriptors):
    for descriptor in descriptors:
        for name in ("name", "something_new"):
            with pytest.raises(AttributeError, match="cannot be changed"):
                setattr(descriptor, name, "other")


def test_they_import_no_operation():
    imports = grimp.build_graph(
        "fbsgen", cache_dir=None
    ).find_modules_directly_imported_by
    assert "fbsgen.support.descriptors" in imports("fbsgen.support.engine")
    assert imports("fbsgen.support.descriptors") == {"fbsgen.support.first_use"}


def test_json_finds_an_imported_enum_without_sys_modules(write, tmp_path, monkeypatch):
    main = 'include "color.fbs"; table Root { color:paint.Color; number:int; }'
    color = "namespace paint; enum Color : byte { Red, Blue = 7 }"
    write({"main.fbs": main, "color.fbs": color})
    package = Generated(tmp_path / "main.fbs", tmp_path)
    package.main.RootT()  # On first use, `dataclasses` itself looks the module up.
    for name in ("main", "color"):
        monkeypatch.delitem(sys.modules, package.module(name).__name__)
    root = package.main.RootT.from_json('{color: "Blue", number: "paint.Color.Blue"}')
    assert json.loads(root.to_json()) == {"color": "Blue", "number": 7}


# The jobs that branch on a field's element with an exhaustive `match`.
CHECKED_BY_MYPY = {
    "reading an element": "pure/readers.py",
    "unpacking": "pure/unpack.py",
    "verifying": "pure/verify_walk.py",
    "packing what lies behind an offset": "pure/pack_offset_values.py",
    "Arrow": "columns/to_arrow.py",
}


@pytest.mark.slow
def test_mypy_names_the_jobs_that_lack_a_new_element(tmp_path):
    support = shutil.copytree(REPOSITORY / "fbsgen" / "support", tmp_path / "support")
    path = support / "descriptors.py"
    alias = "Element: TypeAlias ="
    added = f"class NewType(Descriptor): ...\n{alias} NewType |"
    path.write_text(path.read_text("utf-8").replace(alias, added), "utf-8")
    config = f"--config-file={REPOSITORY / 'pyproject.toml'}"
    command = [sys.executable, "-m", "mypy", "--strict", config, "support"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=False
    )
    named = re.findall(r"(?m)^support/(\S+):\d+: error: Match .*NewType", done.stdout)
    missed = {job for job, file in CHECKED_BY_MYPY.items() if file not in named}
    assert not missed, done.stdout + done.stderr
