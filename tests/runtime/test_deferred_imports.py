"""Importing a package leaves most of its support until it is needed."""

import subprocess
import sys

import pytest
from helpers.tools import REPOSITORY

PROGRAM = """
import sys
from generated import fbs_support, monster, network

def loaded(*names):
    return [f"generated.fbs_support.{name}" in sys.modules for name in names]

assert not any(loaded("api.dicts", "api.streams", "api.rpc", "pure.verify"))
assert not any(loaded("pure.json"))
assert fbs_support.ENGINE == "python" or not any(loaded("bad_values"))
assert set(fbs_support.__all__) <= set(dir(fbs_support))
assert not hasattr(fbs_support, "to_dicts")

from generated.fbs_support import *

assert all(loaded("api.dicts", "api.streams"))
assert set(fbs_support.__all__) <= set(globals())
print(to_dict(monster.MonsterT(name="Orc"))["name"])
"""


@pytest.mark.slow
def test_functions_load_when_asked_for_and_are_listed_before():
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=False)
    assert (done.stderr, done.stdout.strip()) == (b"", b"Orc")


def test_the_generator_loads_no_engine():
    program = "import sys, fbsgen.project.pipeline; print(*sys.modules)"
    command = [sys.executable, "-c", program]
    loaded = set(subprocess.check_output(command, cwd=REPOSITORY, text=True).split())
    assert "fbsgen.codegen.python.generator" in loaded
    assert not loaded & {"fbsgen.support.engine", "flatbuffers", "numpy"}
