"""Which engine a package takes, by what is installed and by FBSGEN_ENGINE."""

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


@pytest.mark.parametrize("step", [-1, 1])
def test_an_engine_of_another_format_is_not_used(step, engine, monkeypatch):
    need_native()
    import fbsgen_speedups

    ours = fbsgen_speedups.FORMAT
    monkeypatch.setattr(fbsgen_speedups, "FORMAT", ours + step)
    assert engine(None) == "python"
    with pytest.raises(ImportError, match=f"not know descriptors of format {ours}"):
        engine("native")


def test_the_support_of_version_0_2_gets_no_engine():
    need_native()
    import fbsgen_speedups

    with pytest.raises(ImportError, match="does not know descriptors of format 2"):
        fbsgen_speedups.engine_for(2, object())


def test_unknown_engine_is_refused(engine):
    with pytest.raises(ImportError, match="'Native', not 'native' or 'python'"):
        engine("Native")
