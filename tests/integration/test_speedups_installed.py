"""The native engine as users install it. Builds are slow, so each covers a way to
install it and a Python at once, and then serves the engine's own tests there."""

import os
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from helpers import threads
from helpers.environments import exerciser, make_environment, other_python
from helpers.git import copy_of_speedups
from helpers.tools import REPOSITORY, check, need_module, need_program

REPORT = """
from importlib.util import find_spec
from generated import fbs_support
print(fbs_support.ENGINE, find_spec("fbsgen"), find_spec("numpy"))
"""


@pytest.fixture(scope="module", autouse=True)
def quick_builds():
    need_program("g++")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXXFLAGS", "-O0")
        patch.setenv("PYTHONPATH", "")
        yield


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def assert_native(project):
    """Asserts that a Python picks the engine up, and gets what pure Python does."""
    exercise = exerciser(project)
    expected = exercise(sys.executable, env=os.environ | {"FBSGEN_ENGINE": "python"})

    def check_python(python):
        assert check(python, "-c", REPORT, cwd=project) == "native None None\n"
        # The last result is a column, which needs NumPy.
        assert exercise(python)[:-1] == expected[:-1]

    return check_python


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    need_module("build")
    source = copy_of_speedups(tmp_path_factory.mktemp("checkout")) / "speedups"
    check(sys.executable, "-m", "build", "--sdist", source)
    (path,) = source.glob("dist/*.tar.gz")
    return path


@pytest.fixture(scope="module")
def wheel(sdist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip = other_python("oldest"), "-m", "pip"
    check(*pip, "wheel", "--no-deps", "--no-cache-dir", "-w", folder, sdist)
    (path,) = folder.glob("*.whl")
    return path


def run_the_engines_tests(python):
    """Runs `tests/native`, but for the tests that need the corpus or a library of data
    frames. Those libraries are large, and come late to a new Python."""
    pip = python, "-m", "pip", "install", "--quiet"
    check(*pip, "pytest", "numpy", "jinja2", "lark")
    # More random schemas would find faults in the engine's logic, which is the same on
    # every Python, and is tested at length on the tool's own.
    settings = {"FBSGEN_TOOL_PYTHON": sys.executable, "FBSGEN_SEEDS": "2"}
    command = python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/native"
    chosen = "-k", "not real_ and not corpus", "-m", "not frames"
    check(*command, *chosen, cwd=REPOSITORY, env=os.environ | settings)


@pytest.mark.xdist_group("wheel")
def test_distributions_hold_nothing_that_cython_wrote(sdist, wheel):
    with tarfile.open(sdist) as archive:
        assert not [
            name for name in archive.getnames() if name.endswith((".c", ".cpp"))
        ]
    with zipfile.ZipFile(wheel) as archive:
        files = [Path(name) for name in archive.namelist() if ".dist-info/" not in name]
    assert {file.suffix for file in files} == {".py", ".pyi", ".so", ".typed"}


@pytest.mark.xdist_group("wheel")
def test_wheel_on_the_oldest_python_and_runtime(wheel, assert_native, tmp_path):
    oldest = other_python("oldest")
    python = make_environment(oldest, tmp_path, wheel, "flatbuffers==23.5.26")
    assert_native(python)
    check(python, "-m", "pip", "install", "--quiet", "--upgrade", "flatbuffers")
    assert_native(python)
    run_the_engines_tests(python)


def test_git_url_on_the_newest_python(assert_native, tmp_path):
    checkout = copy_of_speedups(tmp_path / "checkout")
    url = f"git+{checkout.as_uri()}#subdirectory=speedups"
    python = make_environment(other_python("newest"), tmp_path / "environment", url)
    shutil.rmtree(checkout)
    assert_native(python)
    run_the_engines_tests(python)


def test_threads_without_the_gil(sdist, assert_native, project, tmp_path):
    python = make_environment(other_python("free-threaded"), tmp_path, sdist)
    assert_native(python)
    shutil.copy(REPOSITORY / "tests" / "helpers" / "threads.py", project)
    data = threads.orc().to_bytes()
    check(python, "-W", "error", "threads.py", data.hex(), cwd=project)
    run_the_engines_tests(python)
