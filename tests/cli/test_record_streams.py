"""`--stream` in `decode`, `encode` and `verify`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCHEMA = (
    'table Entry { name:string (required); } root_type Entry; file_identifier "ENTR";'
)
LINES = '{"name": "a"}\n{"name": "b\\nc"}\n{"name": "d"}\n'
ENCODE = "encode", "--stream", "log.fbs"


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture(autouse=True)
def log(write, run):
    write({"log.fbs": SCHEMA, "in.jsonl": LINES})
    assert run(*ENCODE, "in.jsonl", "-o", "log.bin") == (0, "", "")
    return Path("log.bin").read_bytes()


def test_lines_as_people_save_them_give_the_same_stream(run, write, log):
    write({"saved.jsonl": "\ufeff" + LINES.replace("\n", "\r\n \r\n").rstrip()})
    assert run(*ENCODE, "saved.jsonl", "-o", "saved.bin")[0] == 0
    assert Path("saved.bin").read_bytes() == log


@pytest.mark.parametrize("line", [b'{"name": 1}', b'{"name":', b"{}", b"{name:'\xff'}"])
@pytest.mark.parametrize("output", ["log.bin", "new/log.bin"])
def test_a_bad_line_is_named_and_nothing_is_written(run, write, log, line, output):
    write({"in.jsonl": LINES.encode() + b"\n" + line + b"\n" + LINES.encode()})
    before = sorted(Path().iterdir())
    status, _, error = run(*ENCODE, "in.jsonl", "-o", output)
    assert status == 1 and error.startswith("in.jsonl:5:") and "    5 | " in error
    assert sorted(Path().iterdir()) == before and Path("log.bin").read_bytes() == log


def test_encode_spares_its_input_and_names_a_missing_one(run, log):
    assert "is an input" in run(*ENCODE, "in.jsonl", "-o", "in.jsonl")[2]
    assert "none: error: cannot read" in run(*ENCODE, "none", "-o", "log.bin")[2]
    assert Path("log.bin").read_bytes() == log
