"""The plugin explains a failed `==`, and costs other test runs nothing."""

import os
import subprocess
import sys
from importlib.metadata import entry_points
from unittest import mock

import pytest
from helpers.tools import REPOSITORY

from fbsgen.testing.pytest_plugin import pytest_assertrepr_compare
from generated.monster import Monster, MonsterT

TESTS = """
import sys

def test_other_comparisons():
    assert [1, 2] == [1, 3]

def test_little_is_loaded():
    loaded = {name for name in sys.modules if name.startswith("fbsgen")}
    assert loaded == {
        "fbsgen", "fbsgen._version", "fbsgen.diagnostics",
        "fbsgen.testing", "fbsgen.testing.kinds", "fbsgen.testing.pytest_plugin",
    }
    assert not {"flatbuffers", "hypothesis", "jinja2", "lark", "numpy"} & {*sys.modules}

def test_objects():
    from generated.monster import MonsterT
    assert MonsterT(hp=3) == MonsterT(hp=5)
"""


@pytest.mark.slow
@pytest.mark.any_engine
def test_a_run_of_pytest(tmp_path):
    (tmp_path / "test_user.py").write_text(TESTS)
    # A program may import fbsgen first, and pytest must not warn of that.
    # Other plugins are turned off, as their warnings would be errors too.
    others = {entry.name for entry in entry_points(group="pytest11")} - {"fbsgen"}
    flags = ["-Werror", *(f"-pno:{name}" for name in sorted(others))]
    program = f"import fbsgen, pytest; pytest.main({flags})"
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(REPOSITORY)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert "2 failed, 1 passed" in done.stdout, done.stdout + done.stderr
    assert "At index 1 diff: 2 != 3" in done.stdout
    assert "assert MonsterT(...) == MonsterT(...)" in done.stdout
    assert "Monster.hp: 3 != 5" in done.stdout


def test_all_else_is_left_to_pytest():
    data = MonsterT(name="Orc").to_bytes()
    damaged = Monster.from_bytes(data.replace(b"Orc", b"\xffrc"))
    for op, left, right in [
        ("!=", MonsterT(), MonsterT(hp=1)),
        ("==", MonsterT(), MonsterT()),
        ("==", MonsterT(), None),
        ("==", mock.Mock(), mock.Mock()),
        ("==", MonsterT, Monster),
        ("==", damaged, MonsterT()),
    ]:
        assert pytest_assertrepr_compare(op, left, right) is None
