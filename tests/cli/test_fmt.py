"""The command `fmt`: which files it takes, how it writes them, and what it prints."""

import errno
import io
import os
import stat
import sys
from pathlib import Path

import pytest
from helpers.git import git

from fbsgen.cli import main
from fbsgen.formatting import formatter
from fbsgen.formatting.patch import unified_diff

pytestmark = pytest.mark.any_engine

UNTIDY, TIDY = "table A{a:int;}", "table A {\n  a: int;\n}\n"
CONFIG = """\
[tool.fbsgen]
schemas = ["s", "old.bfbs"]
output = "out"
include = ["vendor"]
exclude = ["s/drafts"]
"""
NAMES = ["s/a.fbs", "s/drafts/b.fbs", "s/.hidden/c.fbs", "vendor/d.fbs", "old.bfbs"]


def tidy_files():
    return [name for name in NAMES if Path(name).read_text() == TIDY]


@pytest.fixture
def stdin(monkeypatch):
    def give(data):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))

    return give


def test_check_then_format(write, run):
    write({"a.fbs": UNTIDY, "b.fbs": TIDY})
    os.utime("b.fbs", (1, 1))
    assert run("fmt", "--check", ".") == (1, "not formatted: a.fbs\n", "")
    assert Path("a.fbs").read_text() == UNTIDY
    assert run("fmt", ".") == (0, "formatted: a.fbs\n", "")
    assert Path("a.fbs").read_text() == TIDY and os.stat("b.fbs").st_mtime == 1
    assert run("fmt", "--check", ".") == run("fmt", "--diff", ".") == (0, "", "")
    assert sorted(os.listdir()) == ["a.fbs", "b.fbs"]


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ([], ["s/a.fbs"]),
        (["s"], ["s/a.fbs", "s/drafts/b.fbs"]),
        (["s", "--exclude", "a.fbs"], ["s/drafts/b.fbs"]),
        (["vendor/d.fbs", "old.bfbs"], ["vendor/d.fbs"]),
        (["--hook", *NAMES], ["s/a.fbs"]),
        (["--hook", "vendor/d.fbs"], []),
    ],
)
def test_choice_of_files(arguments, wanted, write, run):
    write(dict.fromkeys(NAMES, UNTIDY) | {"pyproject.toml": CONFIG})
    assert run("fmt", *arguments)[0] == 0
    assert tidy_files() == wanted


def test_hook_without_a_config_takes_every_path(write, run):
    write(dict.fromkeys(NAMES, UNTIDY) | {"pyproject.toml": ""})
    assert run("fmt", "--hook", *NAMES)[0] == 0
    assert tidy_files() == NAMES[:-1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"table A{a int;}", "a.fbs:1:11: error"),
        (b"table A{a:int; /// doc\n}", "a doc comment must be on a line of its own"),
        (b"/* never closed", "a.fbs:1:1: error"),
        (UNTIDY.encode("utf-16-le"), "a.fbs:1:"),
        (UNTIDY.encode("utf-16")[:-1], "a.fbs:1:1: error"),
    ],
)
def test_a_syntax_error_stops_only_its_own_file(data, message, write, run):
    write({"a.fbs": data, "b.fbs": UNTIDY})
    status, output, errors = run("fmt", "a.fbs", "absent.fbs", "b.fbs")
    assert (status, output) == (1, "formatted: b.fbs\n")
    assert message in errors and "absent.fbs: error: cannot read" in errors
    assert Path("a.fbs").read_bytes() == data


def test_a_file_is_not_made_too_large_to_read(write, run, monkeypatch):
    monkeypatch.setattr(formatter, "MAX_FILE_BYTES", len(UNTIDY))
    write({"a.fbs": UNTIDY})
    assert "would take the file past the size limit" in run("fmt", "a.fbs")[2]
    assert Path("a.fbs").read_text() == UNTIDY


def test_links_and_modes_are_kept(write, run):
    write({"real/a.fbs": UNTIDY})
    os.chmod("real/a.fbs", 0o750)
    os.symlink("real/a.fbs", "link.fbs")
    assert run("fmt", "--diff", "link.fbs")[1].startswith("--- a/real/a.fbs\n")
    assert run("fmt", "--check", ".")[1] == "not formatted: link.fbs\n"
    with open("real/a.fbs") as opened_before:
        assert run("fmt", "link.fbs")[0] == 0
        assert opened_before.read() == UNTIDY
    assert Path("link.fbs").is_symlink() and Path("real/a.fbs").read_text() == TIDY
    assert stat.S_IMODE(os.stat("real/a.fbs").st_mode) == 0o750


def test_a_read_only_file_is_refused(write, run, monkeypatch):
    write({"a.fbs": UNTIDY})
    # No mode stops root, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda *_: False)
    status, _, errors = run("fmt", "a.fbs")
    assert status == 1 and "a.fbs: error: cannot write the file: permission" in errors
    assert Path("a.fbs").read_text() == UNTIDY


def test_the_owner_is_kept(write, run, monkeypatch):
    write({"a.fbs": UNTIDY})
    old, asked = os.stat("a.fbs"), set()
    # Only root may really give a file away, as when a container formats a checkout.
    monkeypatch.setattr(os, "chown", lambda _, *ids: asked.add(ids))
    assert run("fmt", "a.fbs")[0] == 0
    assert asked == {(old.st_uid, -1), (-1, old.st_gid)}


def test_a_disk_that_fails_late_loses_nothing(write, run, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write({"a.fbs": UNTIDY})
    monkeypatch.setattr(os, "fsync", fail)
    status, output, errors = run("fmt", "a.fbs")
    assert (status, output) == (1, "") and "no space left" in errors
    assert os.listdir() == ["a.fbs"] and Path("a.fbs").read_text() == UNTIDY


def test_a_name_may_be_as_long_as_the_disk_allows(write, run):
    name = "a" * 251 + ".fbs"
    write({name: UNTIDY})
    assert run("fmt", name)[0] == 0
    assert Path(name).read_text() == TIDY


def test_stdin(write, run, stdin):
    for text, flags, wanted in [
        (UNTIDY, [], (0, TIDY)),
        (TIDY, [], (0, TIDY)),
        (UNTIDY, ["--check"], (1, "not formatted: <stdin>\n")),
        (TIDY, ["--diff"], (0, "")),
        (TIDY, ["a.fbs"], (2, "")),
    ]:
        stdin(text.encode())
        assert run("fmt", "-", *flags)[:2] == wanted
    stdin(b"table {")
    status, output, errors = run("fmt", "-")
    assert (status, output) == (1, "") and errors.startswith("<stdin>:1:7: error")


def test_a_pipe_gets_the_exact_bytes(stdin, capsysbinary):
    stdin(b"// \x1b\xe9\r\ntable A{}")
    assert main(["fmt", "-"]) == 0
    assert capsysbinary.readouterr().out == b"// \x1b\xe9\r\ntable A {}\r\n"


@pytest.mark.parametrize("arguments", [["-"], ["--diff", "."]])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_terminal_gets_no_escape_code(
    arguments, encoding, write, run, stdin, monkeypatch
):
    data = "// \x1b[2J\x9b\r\ntable A{}".encode(encoding)
    write({"\x1b.fbs": data})
    stdin(data)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output = run("fmt", *arguments)[1]
    assert "// \\u001B[2J\\u009B\n" in output and "table A {}\n" in output
    assert output.replace("\n", "").isprintable()


def test_the_diff_applies(write, capsysbinary):
    files = {
        "s/no final newline.fbs": UNTIDY,
        's/"é\t\\.fbs': "\ufeff" + UNTIDY,
        "s/crlf.fbs": b"// \x1b\xe9\x0c\r\ntable A{\r\n\r\n\r\na:int;}\r\n",
        "s/cr.fbs": "table A{\ra:int;}\r",
        "s/wide.fbs": "table A{\na:int;}\n".encode("utf-16"),
        "s/blank.fbs": "\n\n",
        "s/hunks.fbs": f"\n{TIDY * 5}{UNTIDY}\n{TIDY * 5}\n\n",
    }
    write(files | {f"wanted/{name}": data for name, data in files.items()})
    assert main(["fmt", "--diff", "s"]) == 1
    write({"fmt.patch": capsysbinary.readouterr().out})
    git("init", "--quiet")
    git("apply", "fmt.patch")
    assert main(["fmt", "wanted"]) == 0
    for name in files:
        assert Path(name).read_bytes() == Path("wanted", name).read_bytes()


def test_the_diff_shows_only_the_lines_that_change():
    old = f"{TIDY * 2}\n\ntable B {{\n  a:int;\n\n  b: int;\n}}\n{TIDY}"
    new = formatter.format_schema(old, Path("a.fbs"))
    assert unified_diff(old.encode(), new.encode(), "a.fbs").decode() == (
        "--- a/a.fbs\n+++ b/a.fbs\n@@ -5,9 +5,8 @@\n   a: int;\n }\n \n-\n"
        " table B {\n-  a:int;\n+  a: int;\n \n   b: int;\n }\n"
    )
