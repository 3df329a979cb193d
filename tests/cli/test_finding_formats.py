"""`--format`, on `lint` and on `breaking`."""

import json
from pathlib import Path

import pytest
from helpers.git import commit_all

pytestmark = pytest.mark.any_engine

COMMANDS = ["lint", "breaking --against old.fbs"]


@pytest.fixture(autouse=True)
def outside_a_workflow(monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)


def test_one_finding_in_each_format(write, run):
    write({"a.fbs": "table t {}"})
    headline = "a.fbs:1:7: error: 't' is not PascalCase [type-case]"
    text = f"{headline}\n    1 | table t {{}}\n      |       ^\n      = hint: call it 'T'\n"
    assert run("lint", "a.fbs") == (1, text, "")
    properties = "file=a.fbs,line=1,col=7,title=fbsgen (type-case)"
    annotation = f"::error {properties}::{headline}%0Ahint: call it 'T'\n"
    assert run("lint", "a.fbs", "--format", "github") == (1, annotation, "")
    assert json.loads(run("lint", "a.fbs", "--format", "json")[1]) == [
        {
            "rule": "type-case",
            "kind": "lint",
            "severity": "error",
            "file": "a.fbs",
            "line": 1,
            "column": 7,
            "message": "'t' is not PascalCase",
            "effect": "most generators use a type's name as that of a class",
            "hint": "call it 'T'",
        }
    ]


def test_json_of_breaking_has_exactly_the_documented_keys(write, run):
    write({"a.fbs": "table T {}", "old.fbs": "table T { a: int; }"})
    out = run("breaking", "a.fbs", "--against", "old.fbs", "--format", "json")[1]
    (finding,) = json.loads(out)
    assert " ".join(finding) == "rule kind severity file line column message effect"


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("name", "out"), [("text", ""), ("json", "[]\n"), ("github", "")]
)
def test_nothing_found(write, run, command, name, out):
    write({"a.fbs": "table T {}", "old.fbs": "table T {}"})
    assert run(*command.split(), "a.fbs", "--format", name) == (0, out, "")


@pytest.mark.parametrize("command", COMMANDS)
def test_faults_come_in_the_chosen_format(write, run, command):
    write({"a.fbs": "table T { a: Nope; }", "old.fbs": "table T {}"})
    status, out, err = run(*command.split(), "a.fbs", "--format", "json")
    assert status == 1 and "unknown type 'Nope'" in err
    assert [(f["rule"], f["line"], f["column"]) for f in json.loads(out)] == [
        (None, 1, 14)
    ]
    status, out, err = run(*command.split(), "a.fbs", "--format", "github")
    assert (status, err) == (1, "")
    assert out.startswith("::error file=a.fbs,line=1,col=14,title=fbsgen::")
    out = run(*command.split(), "absent.fbs", "--format", "github")[1]
    assert out.startswith("::error title=fbsgen::absent.fbs: error: cannot read")


def test_users_text_stays_inside_its_annotation(write, run):
    name = "a,line=9::50%0A\n.fbs"
    write({name: 'include "100%25\\n::notice::hello";'})
    (line,) = run("lint", name, "--format", "github")[1].splitlines()
    _, command, message = line.split("::", 2)
    assert (
        command == "error file=a%2Cline=9%3A%3A50%250A%0A.fbs,line=1,col=9,title=fbsgen"
    )
    assert "'100%2525\ufffd::notice::hello'" in message


def test_paths_count_from_the_workspace(write, run, tmp_path, monkeypatch):
    write({"app/s/a.fbs": "table t {}", "app/tools/empty": ""})
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    for folder, path in [("app", "s"), ("app/tools", "../s")]:
        monkeypatch.chdir(tmp_path / folder)
        out = run("lint", path, "--format", "github")[1]
        assert out.startswith("::error file=app/s/a.fbs,line=1,")


def test_annotations_of_breaking(write, run):
    write({"a.fbs": "table T { minX: int; }\ntable Gone {}"})
    commit_all()
    Path("a.fbs").write_text("table T { min_x: int; }")
    status, out, _ = run("breaking", "a.fbs", "--against", "HEAD", "--format", "github")
    removed, respelt = out.splitlines()
    assert status == 1
    assert removed.startswith("::error title=fbsgen (table-removed)::HEAD:a.fbs:2:7:")
    assert respelt.startswith("::warning file=a.fbs,line=1,col=11,")
