"""The recipes in docs/guides/build-steps.md, and the hooks under the real pre-commit."""

import os
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from helpers.git import IDENTITY, commit_all, copy_of_fbsgen, git
from helpers.tools import REPOSITORY, check, need_module, need_program

PROJECT = {
    "pyproject.toml": '[tool.fbsgen]\nschemas = ["schemas"]\noutput = "app/wire"\n'
    'include = ["third party"]\n',
    "schemas/monster.fbs": 'include "base.inc"; table Monster { hp:int; base:Base; }',
    "schemas/other.fbs": "enum Other : byte { A }",
    "third party/base.inc": "table Base { a:int; }",
}


@pytest.fixture(autouse=True)
def project(write, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    write(PROJECT)


def recipe(page, language):
    text = (REPOSITORY / "docs/guides" / page).read_text()
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


@pytest.mark.parametrize(
    ("program", "file"), [("make", "Makefile"), ("ninja", "build.ninja")]
)
def test_build_tool_runs_only_when_it_must(write, program, file):
    write({file: recipe("build-steps.md", program)})

    def generates():
        return "fbsgen generate" in check(need_program(program))

    assert generates() and not generates()
    for change in (
        lambda: write({"third party/base.inc": "table Base { a:int; added:int; }"}),
        lambda: write({"schemas/new.fbs": "table New {}"}),
        lambda: Path("schemas/other.fbs").unlink(),
        lambda: write({"pyproject.toml": PROJECT["pyproject.toml"] + "\n"}),
    ):
        # File times are coarser than this test is quick.
        time.sleep(0.05)
        change()
        assert generates() and not generates()
        check("fbsgen", "generate", "--check")


def test_wheel_is_built_with_generated_modules(write):
    need_module("hatchling")
    about = '[project]\nname = "app"\nversion = "1"\n'
    config = about + recipe("build-steps.md", "toml") + 'include = ["third party"]'
    write({"pyproject.toml": config, "app/__init__.py": "", ".gitignore": "app/wire\n"})
    check(sys.executable, "-m", "hatchling", "build", "-t", "wheel")
    names = zipfile.ZipFile(next(Path("dist").glob("*.whl"))).namelist()
    assert {"app/wire/monster.py", "app/wire/fbs_support/__init__.py"} < set(names)


def test_ci_job(write):
    commands = re.findall(r"run: (fbsgen .*)", recipe("build-steps.md", "yaml"))

    def statuses():
        return [subprocess.run(c.split(), check=False).returncode for c in commands]

    check("fbsgen", "generate")
    commit_all()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert statuses() == [0, 0]
    write({"third party/base.inc": "table Base { a:int; b:int; }"})
    assert statuses() == [1, 0]
    write({"third party/base.inc": "table Base { a:long; }"})
    assert statuses() == [1, 1]


def test_pre_commit(write, tmp_path_factory, monkeypatch):
    need_module("pre_commit")
    hooks = copy_of_fbsgen(tmp_path_factory.mktemp("hooks"))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("cache")))
    config = re.sub(r"repo: .*", f"repo: {hooks}", recipe("pre-commit.md", "yaml"))
    config = re.sub(
        r"rev: .*", f"rev: {git('rev-parse', 'HEAD', cwd=hooks).strip()}", config
    )
    write({".pre-commit-config.yaml": config + "      - id: fbsgen-check\n"})
    git("init", "--quiet")
    check("pre-commit", "install")

    def commit(add=True):
        """The hooks that refuse the commit, and what they print."""
        if add:
            git("add", "--all")
        command = ["git", *IDENTITY, "commit", "--message", "Change"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        refusing = re.findall(r"- hook id: (\S+)", done.stderr)
        assert bool(refusing) == bool(done.returncode), done.stdout + done.stderr
        return refusing, done.stderr

    refusing, output = commit()
    assert "fbsgen" in refusing and "created: app/wire/monster.py" in output
    assert "fbsgen-fmt" in refusing and "formatted: schemas/monster.fbs" in output
    git("add", "schemas")
    refusing, output = commit(add=False)
    assert refusing == ["fbsgen", "fbsgen-check"] and "not added to git" in output
    assert commit()[0] == []

    write({"third party/base.inc": "table Base { a:int; added:int; }"})
    refusing, output = commit()
    assert refusing == ["fbsgen"] and "updated: app/wire/base.py" in output
    assert commit()[0] == []

    Path("schemas/other.fbs").unlink()
    refusing, output = commit()
    assert refusing == ["fbsgen"] and "removed: app/wire/other.py" in output
    assert commit()[0] == []

    write(
        {
            "pyproject.toml": PROJECT["pyproject.toml"]
            + "[tool.black]\nline-length = 60\n"
        }
    )
    assert commit()[0] == ["fbsgen"] and commit()[0] == []

    # The vendored file is not among the config's schemas, so both hooks pass over it.
    untidy = "table lower{}"
    write({"schemas/new.fbs": untidy, "third party/vendored.fbs": untidy})
    refusing, output = commit()
    assert refusing[:2] == ["fbsgen-fmt", "fbsgen-lint"] and "[type-case]" in output
    assert Path("schemas/new.fbs").read_text() == "table lower {}\n"
    assert Path("third party/vendored.fbs").read_text() == untidy
    assert "vendored" not in output
    git("add", "--all")
    git("reset", "--hard")

    write({"third party/base.inc": "table Base { a:itn; }"})
    refusing, output = commit()
    assert len(refusing) == 4 and "base.inc:1:16: error: unknown type 'itn'" in output
    assert not git("diff")

    write({"third party/base.inc": "table Base { added:int; a:int; }"})
    commit()
    refusing, output = commit()
    assert refusing == ["fbsgen-breaking"] and "[field-moved]" in output
    assert git("rev-list", "--count", "HEAD") == "4\n"
