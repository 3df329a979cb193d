"""`--stream` in `decode`, `encode` and `verify`."""

import json
import select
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


def test_a_round_trip(run):
    status, out, error = run("decode", "--stream", "log.fbs", "log.bin")
    assert (status, parsed(out), error) == (0, parsed(LINES), "")
    verified = run("verify", "--stream", "log.fbs", "log.bin")
    assert verified == (0, "log.bin: ok, 3 records\n", "")


def test_an_empty_stream_has_no_records(run, write):
    write({"in.jsonl": ""})
    assert run(*ENCODE, "in.jsonl", "-o", "log.bin")[0] == 0
    assert run("decode", "--stream", "log.fbs", "log.bin") == (0, "", "")
    assert "0 records" in run("verify", "--stream", "log.fbs", "log.bin")[1]


def test_a_cut_stream_fails_after_its_whole_records(run, write, log):
    write({"log.bin": log[:-1]})
    status, out, error = run("decode", "--stream", "log.fbs", "log.bin")
    assert (status, parsed(out)) == (1, parsed(LINES)[:2]) and "record 3" in error
    assert run("verify", "--stream", "log.fbs", "log.bin") == (1, "", error)


@pytest.mark.parametrize("command", ["decode", "verify"])
def test_an_error_names_the_flag_that_helps(run, write, log, command):
    write({"other.bin": log.replace(b"ENTR", b"ELSE")})
    write({"latin.bin": log.replace(b"b\nc", b"b\xe9c")})
    for name, flag in (("other", "--ignore-identifier"), ("latin", "--allow-non-utf8")):
        arguments = command, "--stream", "log.fbs", f"{name}.bin"
        status, _, error = run(*arguments)
        assert status == 1 and flag in error and run(*arguments, flag)[0] == 0
    status, _, error = run(command, "--stream", "log.fbs", "log.bin", "--max-size", 8)
    assert status == 1 and "raise --max-size" in error


@pytest.mark.parametrize("command", ["decode", "verify"])
def test_a_field_that_the_schema_lacks_is_noted_once(run, write, command):
    write({"old.fbs": SCHEMA.replace("name:string (required);", "")})
    status, _, notes = run(command, "--stream", "old.fbs", "log.bin")
    assert status == 0 and notes.count("not in the schema") == 1 and "record 1" in notes


@pytest.mark.slow
def test_a_line_passes_through_live_pipes_before_the_next_is_written():
    fbsgen, pipe = [sys.executable, "-m", "fbsgen"], subprocess.PIPE
    encode = [*fbsgen, *ENCODE, "-", "-o", "-"]
    decode = [*fbsgen, "decode", "--stream", "log.fbs", "-"]
    with (
        subprocess.Popen(encode, stdin=pipe, stdout=pipe, bufsize=0) as first,
        subprocess.Popen(decode, stdin=first.stdout, stdout=pipe) as second,
        first.stdin,
    ):
        for line in LINES.splitlines(keepends=True):
            first.stdin.write(line.encode())
            assert select.select([second.stdout], [], [], 120)[0]
            assert json.loads(second.stdout.readline()) == json.loads(line)
    assert first.returncode == second.returncode == 0
