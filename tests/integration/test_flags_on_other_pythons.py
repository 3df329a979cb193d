"""Flags behave alike on the oldest and newest Python, whose `enum` modules differ."""

import os
import shutil
from pathlib import Path

import flatbuffers
import pytest
from helpers import flag_checks
from helpers.environments import other_python
from helpers.tools import check

import fbsgen


@pytest.mark.parametrize("age", ["oldest", "newest"])
def test_unlisted_bits_survive_every_operator(age, tmp_path):
    (tmp_path / "main.fbs").write_text(flag_checks.SCHEMA)
    fbsgen.generate([tmp_path / "main.fbs"], tmp_path / "wire")
    shutil.copytree(Path(flatbuffers.__file__).parent, tmp_path / "flatbuffers")
    script = shutil.copy(flag_checks.__file__, tmp_path)
    environment = os.environ | {"FBSGEN_ENGINE": "python"}
    check(other_python(age), "-W", "error", script, "wire.main", env=environment)
