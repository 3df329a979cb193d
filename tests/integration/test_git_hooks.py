"""fbsgen inside git's hooks, and the hooks of its manifest under pre-commit."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.git import IDENTITY, commit_all, git
from helpers.tools import REPOSITORY, check, need_module

CONFIG = '[tool.fbsgen]\nschemas = ["s"]\noutput = "out"\n'
OLD, NEW = "table A { x:int; y:int; }", "table A { x:int; }"


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("cache")))


def attempt(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def commit(*options):
    return attempt(
        "git", *IDENTITY, "commit", "--allow-empty", "-m", "Change", *options
    )


@pytest.mark.parametrize("worktree", ["main", "linked"])
def test_hook_that_enters_a_subfolder(write, worktree):
    files = {"pyproject.toml": CONFIG, "s/a.fbs": OLD, "s/b.fbs": "table B {}"}
    write({f"main/app/{name}": text for name, text in files.items()})
    check("fbsgen", "generate", cwd="main/app")
    commit_all("main")
    git("worktree", "add", "../linked", cwd="main")
    script = "cd app && fbsgen breaking --against HEAD && fbsgen generate --hook"
    write({"main/.git/hooks/pre-commit": f"#!/bin/sh\n{script}\n"})
    Path("main/.git/hooks/pre-commit").chmod(0o755)
    os.chdir(worktree)
    assert commit()[0] == 0

    # A commit of some paths has an index of its own, without the other new files.
    write({f"{worktree}/app/s/c.fbs": "table C {}"})
    check("fbsgen", "generate", cwd="app")
    git("add", "--all")
    status, output = commit("app/s/c.fbs")
    assert status == 1 and "not added to git: out/c.py" in output
    assert commit()[0] == 0

    git("rm", "app/s/b.fbs")
    status, output = commit()
    assert status == 1 and "[table-removed]" in output


def test_repository_that_only_the_environment_names(write, run, monkeypatch):
    write({"tree/s/a.fbs": OLD})
    commit_all("tree")
    Path("tree/.git").rename("store")
    write({"tree/s/a.fbs": NEW})
    monkeypatch.setenv("GIT_DIR", "../../store")
    monkeypatch.setenv("GIT_WORK_TREE", "..")
    os.chdir("tree/s")
    assert "[field-removed]" in run("breaking", ".", "--against", "HEAD")[1]


def manifest_as_config(**overrides):
    """The manifest's hooks, run from this environment instead of being installed."""
    need_module("pre_commit")
    yaml = need_module("yaml")
    hooks = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    hooks = [h | {"language": "system"} | overrides.get(h["id"], {}) for h in hooks]
    return yaml.safe_dump({"repos": [{"repo": "local", "hooks": hooks}]})


@pytest.fixture
def project(write):
    files = {"pyproject.toml": CONFIG, "s/a.fbs": OLD}
    write(files | {".pre-commit-config.yaml": manifest_as_config()})
    check("fbsgen", "generate")
    commit_all()
    git("branch", "--move", "main")


def commit_a_break(write):
    write({"s/a.fbs": NEW})
    check("fbsgen", "generate")
    commit_all()


def test_checkout_runs_no_hook(project, write):
    git("switch", "--create", "stale")
    write({"s/a.fbs": NEW})
    commit_all()
    git("switch", "main")
    check("pre-commit", "install", "--hook-type", "post-checkout")
    status, output = attempt("git", "switch", "stale")
    assert status == 0 and "fbsgen" not in output and not git("status", "--short")


@pytest.mark.parametrize("checked_out", ["broken", "main"])
def test_range_of_commits(project, write, checked_out):
    git("switch", "--create", "broken")
    commit_a_break(write)
    git("switch", checked_out)
    hook = "pre-commit", "run", "fbsgen-breaking"
    assert attempt(*hook)[0] == 0
    status, output = attempt(*hook, "--from-ref", "main", "--to-ref", "broken")
    assert status == 1 and "[field-removed]" in output
    assert attempt(*hook, "--from-ref", "broken", "--to-ref", "main")[0] == 0


def test_push(project, write, tmp_path_factory):
    remote = tmp_path_factory.mktemp("remote")
    git("init", "--bare", remote)
    git("push", remote, "main")
    commit_a_break(write)
    check("pre-commit", "install", "--hook-type", "pre-push")
    status, output = attempt("git", "push", remote, "main")
    assert status == 1 and "[field-removed]" in output
    assert re.findall(r"(?m)^(fbsgen[ a-z-]*)\.\.", output) == [
        "fbsgen --check",
        "fbsgen breaking",
        "fbsgen lint",
    ]


def test_config_in_a_subfolder(write):
    page = (REPOSITORY / "docs/guides/pre-commit.md").read_text()
    recipe = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)[1]
    overrides = {hook["id"]: hook for hook in need_module("yaml").safe_load(recipe)}
    overrides["fbsgen-check"] = {"args": overrides["fbsgen"]["args"]}
    write({".pre-commit-config.yaml": manifest_as_config(**overrides)})
    write({"backend/pyproject.toml": CONFIG, "backend/s/a.fbs": OLD})
    commit_all()
    status, output = attempt("pre-commit", "run")
    assert status == 1 and "created: backend/out/a.py" in output
    commit_all()
    assert attempt("pre-commit", "run")[0] == 0
    write({"backend/s/a.fbs": NEW})
    git("add", "--all")
    assert "[field-removed]" in attempt("pre-commit", "run", "fbsgen-breaking")[1]
