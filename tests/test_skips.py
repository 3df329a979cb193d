"""The lines about skipped tests that end a run."""

import os
import sys

import pytest
from helpers.tools import REPOSITORY, check, need_module

pytestmark = [pytest.mark.slow, pytest.mark.any_engine]

HINT = "To list them: make test TEST_FLAGS=-rs"
LACKING = """
import sys
import pytest
from helpers.tools import need_module

@pytest.mark.parametrize("name", ["one", "two", "three", "fbsgen_speedups._native"])
def test_module(name):
    sys.modules[name] = None
    need_module(name)

@pytest.mark.skipif(True, reason="needs fork")
@pytest.mark.parametrize("number", range(2))
def test_marked(number): ...

@pytest.mark.xfail
def test_expected_failure():
    assert False
"""


@pytest.fixture
def summary(write):
    """Runs pytest on files, and gives the lines between its progress and its totals."""

    def run_pytest(files, *flags):
        write(files)
        environment = os.environ | {
            "FBSGEN_REQUIRE_ALL": "",
            "PYTEST_ADDOPTS": "",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTHONPATH": str(REPOSITORY / "tests"),
        }
        command = [sys.executable, "-m", "pytest", "-q", "-p", "helpers.skips", *flags]
        output = check(*command, env=environment)
        return output.partition("[100%]\n")[2].splitlines()[:-1]

    return run_pytest


@pytest.mark.parametrize("flags", [(), ("-p", "xdist.plugin", "-n", "2")])
def test_skips_are_grouped_by_their_remedy(summary, flags):
    if flags:
        need_module("xdist")
    whole_file = "import pytest\npytest.skip('needs luck', allow_module_level=True)"
    files = {"test_lacking.py": LACKING, "test_whole.py": whole_file}
    groups = [
        "needs optional packages: run `make test EXTRAS=test,integration` (3)",
        "needs fork (2)",
        "needs luck (1)",
        "needs the native engine: run `make native` (1)",
    ]
    assert summary(files, *flags) == [f"Skipped 7: {'; '.join(groups)}.", HINT]


def test_rare_reasons_are_only_counted(summary):
    tests = "".join(f"def test_{x}(): pytest.skip('{x}')\n" for x in "abcdefg")
    assert summary({"test_many.py": f"import pytest\n{tests}"}) == [
        "Skipped 7: a (1); b (1); c (1); d (1); e (1); other reasons (2).",
        HINT,
    ]


def test_nothing_is_said_without_a_skip(summary):
    assert summary({"test_fine.py": "def test_fine(): ..."}) == []
