"""`make` builds the native engine where it can, and carries on where it cannot."""

import os
import shutil

import pytest
from helpers.tools import REPOSITORY, check, need_program

# Stands in for pip, so that no test here waits for a compiler.
PIP = """#!/bin/sh
echo $1 >> calls
[ $1 = uninstall ] || [ ! -e broken ]
"""
SOURCE = "speedups/src/fbsgen_speedups/pack.pyx"


@pytest.fixture
def make(write, tmp_path):
    write({"pyproject.toml": "", SOURCE: "", ".venv/bin/pip": PIP})
    write({".venv/installed-test": ""})
    (tmp_path / ".venv" / "bin" / "pip").chmod(0o755)
    shutil.copy(REPOSITORY / "Makefile", tmp_path)

    def make_native(compiler="sh"):
        """What make said, and the commands that pip got."""
        write({"calls": ""})
        command = need_program("make"), "native", f"CXX={compiler}"
        said = check(*command, env={"PATH": os.environ["PATH"]})
        return said, (tmp_path / "calls").read_text().split()

    return make_native


def test_builds_again_only_when_a_source_changes(make):
    assert make()[1] == ["uninstall", "install"]
    assert make()[1] == []
    os.utime(".venv/installed-speedups", (0, 0))
    assert make()[1] == ["uninstall", "install"]


def test_says_so_and_carries_on_without_a_compiler(make):
    said, calls = make("no-such-compiler")
    assert "No C++ compiler" in said and "install" not in calls


def test_a_failed_build_leaves_no_older_one_and_is_tried_again(make, write):
    write({"broken": ""})
    for _ in range(2):
        said, calls = make()
        assert "The build failed" in said and calls == ["uninstall", "install"]
