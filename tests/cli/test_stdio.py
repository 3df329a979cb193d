"""Whatever the standard streams are connected to, there is no traceback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.tools import unavailable

pytestmark = pytest.mark.slow

PRINTING = [
    "--version",
    "generate --help",
    "generate a.fbs --diff",
    "ir a.fbs",
    "encode a.fbs a.json -o -",
    "decode a.fbs a.bin",
    "verify a.fbs a.bin",
    "breaking a.fbs --against old.fbs",
]


@pytest.fixture(autouse=True)
def files(write, run):
    write(
        {
            "a.fbs": "/// a → b\ntable A { s:string; } /* → */ root_type A;",
            "old.fbs": "table A { s:int; } root_type A;",
            "a.json": '{"s": "→"}',
        }
    )
    assert run("encode", "a.fbs", "a.json", "-o", "a.bin")[0] == 0


def shell(line, stdout=subprocess.PIPE, before="", **variables):
    done = subprocess.run(
        ["sh", "-c", f'{before}exec "$0" -m fbsgen {line}', sys.executable],
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=os.environ | variables,
        check=False,
    )
    return done.returncode, (done.stdout or b"").decode(), done.stderr.decode()


@pytest.fixture
def full_disk():
    if not os.path.exists("/dev/full"):
        unavailable("needs /dev/full")
    return "/dev/full"


@pytest.mark.parametrize("line", [PRINTING[2], PRINTING[-1]])
def test_results_are_whole_in_a_pipe_of_windows(line):
    status, out, err = shell(line, PYTHONIOENCODING="cp1252")
    assert (status, err) == (1, "") and "→" in out


def test_decoded_json_does_not_depend_on_the_encoding():
    _, out, _ = shell("decode a.fbs a.bin", PYTHONIOENCODING="cp1252")
    assert json.loads(out) == {"s": "→"}


@pytest.mark.parametrize("line", PRINTING)
def test_a_full_disk_is_an_error(line, full_disk):
    message = "<stdout>: error: cannot write: no space left on device\n"
    assert shell(f"{line} >{full_disk}") == (1, "", message)


@pytest.mark.parametrize("line", ["--help", "ir a.fbs", "encode a.fbs a.json -o -"])
def test_a_closed_stdout_is_an_error_and_a_closed_pipe_is_quiet(line):
    message = "<stdout>: error: cannot write: it is closed\n"
    assert shell(f"{line} >&-") == (1, "", message)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert shell(line, stdout=pipe) == (1, "", "")


def test_a_run_that_prints_nothing_needs_no_streams():
    assert shell("generate a.fbs <&- >&- 2>&-")[0] == 0
    assert Path("generated/a.py").exists()


def test_errors_never_go_to_stdout_and_keep_their_status(full_disk):
    assert shell("ir none.fbs 2>&-") == (1, "", "")
    assert shell(f"ir none.fbs 2>{full_disk}") == (1, "", "")
    assert shell(f"ir 2>{full_disk}") == (2, "", "")


def test_a_closed_stdin_is_an_error():
    message = "<stdin>: error: cannot read the file: it is closed\n"
    assert shell("verify a.fbs - <&-") == (1, "", message)


def test_a_buffer_that_is_written_in_part_is_an_error(write):
    write({"a.json": json.dumps({"s": "x" * 100_000})})
    status, _, err = shell(
        "encode a.fbs a.json -o - >cut.bin",
        before="ulimit -f 8; ",
        PYTHONUNBUFFERED="1",
        PYTHONDONTWRITEBYTECODE="1",
    )
    assert (status, err) == (1, "<stdout>: error: cannot write: file too large\n")


def test_a_removed_working_folder_is_an_error():
    before = "mkdir gone; cd gone; rmdir ../gone; "
    status, _, err = shell("generate", before=before)
    assert status == 1 and "no such file" in err and "Traceback" not in err
