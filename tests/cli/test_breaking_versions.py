"""`breaking` reads the old version from the old place, or says that it cannot."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from helpers.git import commit_all, git
from helpers.tools import check

OLD, NEW = "table C { x:int; y:int; }", "table C { x:int; }"
MAIN = 'include "c.fbs"; table A { c:C; }'
CONFIG = '[tool.fbsgen]\nschemas = ["s"]\noutput = "out"\n'
REMOVED = ["field-removed"]


@pytest.fixture(autouse=True)
def folder(write):
    """One level down, which leaves room for files outside the repository."""
    Path("repo").mkdir()
    os.chdir("repo")


@pytest.fixture
def put(write):
    """Writes files relative to the working folder."""
    return lambda files: write({Path.cwd() / name: t for name, t in files.items()})


@pytest.fixture
def rules(run):
    def found(*arguments, against="HEAD"):
        command = "breaking", "--format", "json", "--against", against
        status, out, err = run(*command, *arguments)
        assert not err
        findings = json.loads(out)
        assert status == any(finding["severity"] == "error" for finding in findings)
        return [finding["rule"] for finding in findings]

    return found


@pytest.fixture
def refusal(run):
    def message(*arguments, against="HEAD"):
        status, out, err = run("breaking", "--against", against, *arguments)
        assert (status, out) == (1, "")
        return err

    return message


@pytest.fixture
def no_links(monkeypatch):
    def refuse(*_, **__):
        raise OSError(1314, "A required privilege is not held by the client")

    return lambda: monkeypatch.setattr(os, "symlink", refuse)


def submodule(*arguments, cwd="."):
    git("-c", "protocol.file.allow=always", "submodule", *arguments, cwd=cwd)


@pytest.fixture
def add_submodule(put):
    def add(path, files, parent="."):
        origin = Path.cwd().parent / f"origin of {Path(path).name}"
        put({origin / name: text for name, text in files.items()})
        commit_all(origin)
        git("init", "--quiet", cwd=parent)
        submodule("add", origin, path, cwd=parent)
        commit_all(parent)

    return add


@pytest.mark.parametrize(
    ("setting", "flags"),
    [
        ("", ["-I", "third"]),
        ("", ["--extern", "third=other"]),
        ("", ["s", "-I", "third"]),
        ('include = ["third"]', []),
        ("include = ['{top}/third']", []),
        ('extern = {{ third = "other" }}', []),
    ],
)
def test_includes_come_from_the_revision(put, rules, setting, flags):
    config = CONFIG + setting.format(top=Path.cwd())
    put({"pyproject.toml": config, "s/a.fbs": MAIN, "third/c.fbs": OLD})
    commit_all()
    assert rules(*flags) == []
    put({"third/c.fbs": NEW})
    assert rules(*flags) == REMOVED


@pytest.mark.parametrize(
    "way", ["outside", "extern", "ignored", "clone", "link", "relative", "absolute"]
)
def test_include_that_git_does_not_hold(put, rules, way):
    place = "third" if way in ("ignored", "clone") else "../third"
    put({"pyproject.toml": CONFIG, "s/a.fbs": MAIN, f"{place}/c.fbs": OLD})
    flags = ["--extern", f"{place}=other"] if way == "extern" else ["-I", place]
    if way == "ignored":
        put({".gitignore": "third"})
    elif way == "link":
        Path("s/c.fbs").symlink_to("../../third/c.fbs")
    elif way in ("relative", "absolute"):
        folder = "../../third" if way == "relative" else Path(place).resolve()
        put({"s/a.fbs": MAIN.replace("c.fbs", f"{folder}/c.fbs")})
    git("init", "--quiet")
    git("add", "s", "pyproject.toml")
    git("commit", "--message", "Change")
    if way == "clone":
        commit_all("third")
    put({f"{place}/c.fbs": NEW})
    assert rules(*flags) == ["not-compared"]
    put(
        {"pyproject.toml": CONFIG + '[tool.fbsgen.breaking]\nignore = ["not-compared"]'}
    )
    assert rules(*flags) == []
    put({"s/a.fbs": Path("s/a.fbs").read_text().replace("c:C;", "")})
    assert rules(*flags) == REMOVED


def test_schemas_behind_a_link_that_leaves_the_repository(put, rules, refusal):
    put({"pyproject.toml": CONFIG, "../v1/c.fbs": OLD, "../v2/c.fbs": NEW})
    Path("s").symlink_to("../v1")
    commit_all()
    assert rules() == ["not-compared"]
    Path("s").unlink()
    Path("s").symlink_to("../v2")
    assert "HEAD:s: error: this is outside the repository" in refusal()


@pytest.mark.parametrize("target", ["../lib/c.txt", "{top}/lib/c.txt"])
def test_link_within_the_repository(put, rules, target):
    put({"s/a.fbs": MAIN, "lib/c.txt": OLD})
    Path("s/c.fbs").symlink_to(target.format(top=Path.cwd()))
    commit_all()
    put({"lib/c.txt": NEW})
    assert rules("s") == REMOVED


def test_repository_that_is_reached_through_a_link(put, rules):
    put({"deep/s/c.fbs": OLD})
    commit_all()
    put({"deep/s/c.fbs": NEW})
    Path("../link").symlink_to("repo/deep/s")
    assert rules("../link") == rules("../link/c.fbs") == REMOVED


def test_unrelated_links_need_not_be_made(put, rules, no_links):
    put({"s/c.fbs": OLD, "README": ""})
    for link in ("link", "s/README", "elsewhere.fbs"):
        Path(link).symlink_to(Path("README").resolve())
    commit_all()
    no_links()
    assert rules("s") == []
    put({"s/c.fbs": NEW})
    assert rules("s") == REMOVED


@pytest.mark.parametrize(
    ("link", "target", "arguments"),
    [
        ("s/c.fbs", "../lib/c.fbs", ["s", "-I", "other"]),
        ("linked", "lib", ["linked"]),
        ("linked", "lib", ["s", "-I", "linked", "-I", "other"]),
    ],
)
def test_links_are_followed_without_being_made(
    put, rules, no_links, link, target, arguments
):
    put({"s/a.fbs": MAIN, "lib/c.fbs": OLD, "other/c.fbs": NEW})
    Path(link).symlink_to(target)
    commit_all()
    no_links()
    assert rules(*arguments) == []
    put({"lib/c.fbs": NEW})
    assert rules(*arguments) == REMOVED


def test_link_leads_where_it_led_in_the_revision(put, rules):
    put({"s/a.fbs": MAIN, "v1/c.fbs": OLD, "v2/c.fbs": NEW})
    Path("current").symlink_to("v1")
    commit_all()
    Path("current").unlink()
    Path("current").symlink_to("v2")
    assert rules("s", "-I", "current") == REMOVED


def test_schema_that_has_become_a_link_to_an_extern_one(put, rules):
    put({"s/a.fbs": "table A {}", "s/c.fbs": OLD, "third/c.fbs": OLD})
    commit_all()
    Path("s/c.fbs").unlink()
    Path("s/c.fbs").symlink_to("../third/c.fbs")
    assert rules("s", "--extern", "third=other") == ["table-removed"]


def test_loop_of_links_in_the_revision(put, refusal):
    put({"s/a.fbs": "table A {}"})
    Path("s/loop.fbs").symlink_to("loop.fbs")
    commit_all()
    Path("s/loop.fbs").unlink()
    assert "HEAD:s/loop.fbs: error: cannot read the file" in refusal("s")


@pytest.mark.parametrize("name", ["{top}/lib/c.fbs", "../lib/\\x63.fbs"])
def test_include_is_found_however_it_is_spelt(put, rules, name):
    put({"s/a.fbs": MAIN.replace("c.fbs", name.format(top=Path.cwd()))})
    put({"lib/c.fbs": OLD})
    commit_all()
    put({"lib/c.fbs": NEW})
    assert rules("s") == REMOVED


def test_revision_is_read_without_a_scratch_folder(put, rules, monkeypatch):
    put({"pyproject.toml": CONFIG, "s/c.fbs": OLD})
    commit_all()
    put({"s/c.fbs": NEW})
    monkeypatch.setattr(tempfile, "tempdir", "no such folder")
    assert rules() == REMOVED


def test_object_that_git_has_lost(put, refusal):
    put({"s/c.fbs": OLD})
    commit_all()
    name = check("git", "rev-parse", "HEAD:s/c.fbs").strip()
    Path(".git/objects", name[:2], name[2:]).unlink()
    assert f"git does not have the object {name}" in refusal("s")


def test_include_in_a_missing_submodule_gives_way_to_no_other(
    put, refusal, add_submodule
):
    put({"s/a.fbs": MAIN, "other/c.fbs": NEW})
    add_submodule("third", {"c.fbs": OLD})
    submodule("deinit", "--all")
    shutil.rmtree(".git/modules")
    assert "HEAD:third: error: the commit" in refusal("s", "-I", "third", "-I", "other")


@pytest.mark.parametrize("path", ["s", "s/vendor"])
@pytest.mark.parametrize("arguments", [[], ["s"]])
def test_schemas_in_a_submodule(put, rules, add_submodule, path, arguments):
    put({"pyproject.toml": CONFIG})
    add_submodule(path, {"c.fbs": OLD})
    assert rules(*arguments) == []
    put({f"{path}/c.fbs": NEW, f"{path}/new.fbs": "table New {}"})
    assert rules(*arguments) == REMOVED
    commit_all(path)
    assert rules(*arguments) == REMOVED
    commit_all()
    assert (rules(*arguments), rules(*arguments, against="HEAD~")) == ([], REMOVED)


def test_revision_that_only_the_submodule_has(put, rules, add_submodule):
    add_submodule("s", {"c.fbs": OLD})
    git("tag", "v1", cwd="s")
    put({"s/c.fbs": NEW})
    assert rules("s", against="v1") == REMOVED


def test_include_in_a_nested_submodule(put, rules, add_submodule):
    put({"s/a.fbs": MAIN})
    add_submodule("third", {"README": ""})
    add_submodule("inner", {"c.fbs": OLD}, parent="third")
    commit_all()
    put({"third/inner/c.fbs": NEW})
    assert rules("s", "-I", "third/inner") == REMOVED


def test_submodule_that_has_been_removed(put, rules, add_submodule):
    put({"s/a.fbs": MAIN})
    add_submodule("s/vendor", {"c.fbs": OLD})
    git("rm", "s/vendor")
    put({"s/vendor/c.fbs": NEW})
    assert rules("s", "-I", "s/vendor") == REMOVED


def test_submodule_that_is_not_checked_out(put, rules, refusal, add_submodule):
    put({"s/a.fbs": "table A {}", "t/b.fbs": "table B {}"})
    add_submodule("s/vendor", {"c.fbs": OLD})
    submodule("deinit", "--all")
    assert "s/vendor: error: this is not checked out" in refusal("s")
    shutil.rmtree(".git/modules")
    assert "HEAD:s/vendor: error: the commit" in refusal("s")
    assert rules("t") == rules("s", "--exclude", "s/vendor/*") == []


def test_shallow_clone(put, rules, refusal):
    for text in (OLD, NEW):
        put({"s/c.fbs": text})
        commit_all()
    git("clone", "--depth=1", Path.cwd().as_uri(), "../shallow")
    os.chdir("../shallow")
    assert rules("s") == []
    assert "this clone is shallow" in refusal("s", against="HEAD~")


def test_sparse_checkout(put, rules, refusal):
    put({"s/here/a.fbs": "table A {}", "s/away/c.fbs": OLD})
    commit_all()
    git("sparse-checkout", "set", "s/here")
    assert "s/away/c.fbs: error: this is not checked out" in refusal("s")
    put({"s/here/c.fbs": NEW})
    assert rules("s/here") == []


def test_file_that_is_lost_when_its_folder_moves(put, rules):
    put({"s/a.fbs": "table A {}", "s/c.fbs": OLD})
    commit_all()
    git("mv", "s", "t")
    assert rules("t") == []
    Path("t/c.fbs").unlink()
    assert rules("t") == ["table-removed"]


@pytest.mark.parametrize("before", ["", 'exclude = ["s/drafts/*"]'])
def test_excluded_today(put, rules, before):
    put({"pyproject.toml": CONFIG + before, "s/c.fbs": OLD, "s/drafts/d.fbs": "tab"})
    commit_all()
    put({"pyproject.toml": CONFIG + 'exclude = ["s/drafts/*"]', "s/c.fbs": NEW})
    assert rules() == rules("s", "--exclude", "s/drafts/*") == REMOVED


@pytest.mark.parametrize("finished", ["s/d.fbs", "s/drafts/d.fbs"])
def test_excluded_in_the_revision(put, rules, finished):
    config = CONFIG + 'exclude = ["s/drafts/*"]'
    put({"pyproject.toml": config, "s/c.fbs": OLD, "s/drafts/d.fbs": "table D { a"})
    commit_all()
    Path("s/drafts/d.fbs").unlink()
    put({"pyproject.toml": CONFIG, finished: "table D { a:int; }"})
    assert rules() == []


def test_config_with_another_name_in_another_folder(put, rules, refusal):
    put({"p/wire.toml": "[tool.fbsgen", "p/s/a.fbs": "table A {}", "p/t/c.fbs": OLD})
    commit_all()
    put({"p/wire.toml": CONFIG.replace('"s"', '"s", "t"')})
    assert refusal("--config", "p/wire.toml").startswith("HEAD:p/wire.toml:1:")
    commit_all()
    put({"p/wire.toml": CONFIG})
    assert rules("--config", "p/wire.toml") == ["table-removed"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["s", "-I", "third", "--against", "../v1/s"],
        ["s", "--extern", "third=other", "--against", "../v1/s"],
        ["s/a.fbs", "-I", "third", "--against", "../v1/s/a.fbs"],
        [".", "-I", "third", "--against", "../v1"],
        ["-I", "third", "--against", "../v1"],
    ],
)
def test_includes_come_from_the_old_folder(put, rules, arguments):
    put({"pyproject.toml": CONFIG, "s/a.fbs": MAIN, "third/c.fbs": OLD})
    shutil.copytree(".", "../v1")
    assert rules(*arguments) == []
    put({"third/c.fbs": NEW})
    assert rules(*arguments) == REMOVED


def test_include_folder_within_the_old_folder(put, rules):
    put({"s/a.fbs": MAIN, "third/c.fbs": NEW, "v1/a.fbs": MAIN, "v1/third/c.fbs": OLD})
    assert rules("s", "-I", "third", against="v1") == REMOVED


def test_include_that_the_old_folder_lacks(put, rules):
    put({"old/a.fbs": MAIN, "s/a.fbs": MAIN, "s/inc/c.fbs": OLD, "third/c.fbs": OLD})
    assert rules("s", "-I", "s/inc", against="old") == ["not-compared"]
    assert rules("s", "-I", "third", against="old") == ["not-compared"]
    Path("old/third").mkdir()
    assert rules("s", "-I", "third", against="old") == ["not-compared"]
    assert rules("s", "--extern", "third=other", against="old") == ["not-compared"]


def test_nothing_is_compared_with_itself(put, rules):
    put({"s/c.fbs": OLD})
    Path("link").symlink_to("s")
    Path("old").mkdir()
    Path("old/c.fbs").symlink_to("../s/c.fbs")
    for old in ("s", "s/c.fbs", "link", "old", "."):
        assert rules("s", against=old) == ["not-compared"]


def test_linked_folder_in_the_revision(put, rules):
    put({"s/a.fbs": "table A {}", "lib/c.fbs": OLD})
    for link, target in {"s/x": "../lib", "s/y": "x", "lib/back": "../s"}.items():
        Path(link).symlink_to(target)
    commit_all()
    assert rules("s") == []
    put({"lib/c.fbs": NEW})
    assert rules("s") == REMOVED


def test_linked_folder_outside_the_repository(put, rules):
    put({"s/a.fbs": "table A {}", "../lib/c.fbs": OLD})
    Path("s/x").symlink_to("../../lib")
    commit_all()
    assert rules("s") == ["not-compared"]


@pytest.mark.parametrize("loser", "ab")
@pytest.mark.parametrize(
    ("lost", "rule"),
    [
        ("Put(M):M;", "rpc-removed"),
        ("rpc_service S { Get(M):M; Put(M):M; }", "rpc-removed"),
        ("root_type M;", "root-type-changed"),
        ("n:int;", "field-removed"),
    ],
)
def test_one_name_in_two_files(put, rules, loser, lost, rule):
    text = "table M { n:int; } rpc_service S { Get(M):M; Put(M):M; } root_type M;"
    put({f"s/{name}/p/q/s.fbs": f"{text} // {name}" for name in "ab"})
    shutil.copytree("s", "../old")
    commit_all()
    put({f"s/{loser}/p/q/s.fbs": text.replace(lost, "")})
    for paths in (["s"], ["s/a", "s/b"], ["s/a/p/q", "s/b/p/q"]):
        assert rules(*paths) == rules(*paths, against="../old") == [rule]
