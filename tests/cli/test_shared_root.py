"""A file and its include make the same table their root."""

from pathlib import Path

import pytest
from helpers.packages import import_package

import fbsgen

BASE = "table M { n:int; } root_type M;"
OTHER = 'include "base.fbs"; root_type M; file_identifier "BBBB";'
AAAA = 'file_identifier "AAAA";'


@pytest.mark.parametrize("identifier", [AAAA, ""])
def test_the_given_file_decides(write, run, identifier):
    write({"base.fbs": BASE + identifier, "other.fbs": OTHER, "m.json": '{"n": 1}'})
    assert run("encode", "other.fbs", "m.json", "-o", "m.bin")[0] == 0
    assert Path("m.bin").read_bytes()[4:8] == b"BBBB"
    for command in ("verify", "decode", "inspect"):
        assert run(command, "other.fbs", "m.bin")[0] == 0
    assert run("verify", "base.fbs", "m.bin")[0] == bool(identifier)
    assert fbsgen.load("other.fbs").MT().to_bytes()[4:8] == b"BBBB"


def test_a_generated_class_has_one_identifier(write, run):
    write({"base.fbs": BASE + AAAA, "other.fbs": OTHER})
    status, _, err = run("generate", "other.fbs", "-o", "out")
    assert status == 1 and "another file identifier at base.fbs" in err
    write({"base.fbs": BASE})
    fbsgen.generate("other.fbs", "out")
    assert import_package("out")("base").MT().to_bytes()[4:8] == b"BBBB"


@pytest.mark.parametrize("second", ["third.fbs", "base.fbs"])
def test_two_runs_cannot_give_a_class_two_identifiers(write, run, second):
    write({"base.fbs": BASE, "other.fbs": OTHER, "alike.fbs": OTHER})
    write({"third.fbs": OTHER.replace("BBBB", "CCCC")})
    assert run("generate", "other.fbs") == run("generate", "alike.fbs") == (0, "", "")
    status, _, err = run("generate", second)
    assert status == 1 and "another file identifier" in err
