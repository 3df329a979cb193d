"""Which engine a package takes, by what is installed and by FBSGEN_ENGINE."""

import re
import shutil
import sys

import pytest
from helpers.engines import need_native
from helpers.packages import import_package
from helpers.tools import REPOSITORY


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(REPOSITORY / "generated", tmp_path / "generated")


@pytest.fixture
def engine(folder, monkeypatch):
    """Imports the package afresh, uses it, and names its engine."""

    def chosen(wanted):
        if wanted is not None:
            monkeypatch.setenv("FBSGEN_ENGINE", wanted)
        module = import_package(folder)
        monster = module("monster")
        data = monster.MonsterT(name="Orc", hp=7).to_bytes()
        assert monster.Monster.verify(data).hp == 7
        return module("fbs_support").ENGINE

    return chosen


@pytest.mark.parametrize("wanted", [None, "", "native", "python"])
def test_native_unless_python_is_forced(wanted, engine):
    need_native()
    assert engine(wanted) == (wanted or "native")


@pytest.mark.parametrize("module", ["fbsgen_speedups", "fbsgen_speedups._native"])
def test_missing_engine_is_an_error_only_if_forced(module, engine, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert engine(None) == "python"
    with pytest.raises(ImportError, match="fbsgen-speedups cannot be used"):
        engine("native")


def test_an_engine_that_lacks_a_method_falls_back(engine, folder):
    need_native()
    path = folder / "fbs_support" / "engine.py"
    added = "    def added_later(self): ...\n    def use_vectors("
    text = path.read_text(encoding="utf-8").replace("    def use_vectors(", added)
    path.write_text(text, encoding="utf-8")
    assert engine(None) == "python"
    with pytest.raises(ImportError, match="it lacks added_later"):
        engine("native")


def test_another_descriptor_format_falls_back(engine, folder):
    need_native()
    for path in folder.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        text = re.sub(r"(?m)(\bformat|^FORMAT\b.*= )\d+", r"\g<1>99", text)
        path.write_text(text, encoding="utf-8")
    (entry,) = folder.glob("fbs_support/format[0-9]*.py")
    entry.rename(entry.with_stem("format99"))
    assert engine(None) == "python"
    with pytest.raises(ImportError, match="does not know descriptors of format 99"):
        engine("native")


def test_unknown_engine_is_refused(engine):
    with pytest.raises(ImportError, match="'Native', not 'native' or 'python'"):
        engine("Native")
