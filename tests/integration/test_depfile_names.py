"""Awkward names in a depfile are read rightly by Make and Ninja, or refused."""

import os
import time
from pathlib import Path

import pytest
from helpers.tools import check, need_program

RULES = {
    "Makefile": "out:\n\techo RAN; cp deps out.d; touch out\n-include out.d\n",
    "build.ninja": "rule r\n command = echo RAN; cp deps out.d; touch out\n"
    " depfile = out.d\n deps = gcc\nbuild out: r\n",
}
READ = [
    "a b",
    "a#$b",
    "a%b",
    "a:b",
    "a:",
    "a ",
    "a(b",
    "a (copy)",
    "a[b]",
    "~",
    "é,+@!{}",
]


def assert_tracked(program, schema):
    """The rule for `out` runs when the schema changes or goes, and only then."""
    deps = Path("deps")
    deps.write_bytes(b"out " + deps.read_bytes())

    def runs():
        return "RAN" in check(need_program(program))

    assert runs() and not runs()
    os.utime(schema, (time.time() + 5,) * 2)
    assert runs()
    schema.unlink()
    assert runs()


@pytest.mark.parametrize("program", ["make", "ninja"])
@pytest.mark.parametrize("name", READ)
def test_awkward_folder_is_tracked(write, run, program, name):
    write(RULES | {f"{name}/a.fbs": "table A {}"})
    assert run("generate", name, "-o", f"o{name}", "--depfile", "deps")[0] == 0
    assert_tracked(program, Path(name, "a.fbs"))


@pytest.mark.parametrize("program", ["make", "ninja"])
def test_awkward_folder_above_the_project_does_no_harm(
    write, run, monkeypatch, program
):
    write({f"R&D=x/build/{name}": text for name, text in RULES.items()})
    write({"R&D=x/schemas/a.fbs": "table A {}"})
    monkeypatch.chdir("R&D=x/build")
    assert run("generate", "../schemas", "--depfile", "deps")[0] == 0
    assert_tracked(program, Path("../schemas/a.fbs"))


@pytest.mark.parametrize("mark", "=;'&\"*?<>^`|\\\t\n")
def test_what_either_would_misread_is_refused(write, run, mark):
    write({f"a{mark}b/a.fbs": "table A {}", "b.fbs": "table B {}"})
    for arguments in ([f"a{mark}b"], ["b.fbs", "-o", f"a{mark}b"]):
        status, _, err = run("generate", *arguments, "--depfile", "deps")
        assert status == 1 and f"would misread its {mark!r}" in err
    assert not Path("generated").exists() and not Path("deps").exists()


def test_a_name_that_matches_another_as_a_wildcard_is_refused(write, run):
    write({"v[12]/a.fbs": "table A {}", "v1/a.fbs": "table A {}"})
    assert "misread its '['" in run("generate", "v[12]", "--depfile", "deps")[2]


def test_the_config_that_sets_the_line_length_is_an_input(write, run):
    write({"a.fbs": "table A {}", "pyproject.toml": "[tool.black]\nline-length = 70"})
    assert run("generate", "a.fbs", "--depfile", "deps")[0] == 0
    assert "\npyproject.toml:\n" in Path("deps").read_text()
