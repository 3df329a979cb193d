"""A run keeps what a person wrote into a generated file."""

import os
import shutil
import stat
from pathlib import Path

import pytest
from helpers.git import commit_all
from helpers.packages import tree

OK = 0, "", ""


@pytest.fixture
def generate(write, run):
    def generate(*flags):
        return run("generate", "s", "-o", "gen", *flags)

    write({"s/a.fbs": "table A {}", "s/sub/b.fbs": "table B {}"})
    assert generate() == OK
    return generate


def edit(name, added=b"mine = 1\n"):
    path = Path("gen", name)
    path.write_bytes(path.read_bytes() + added)
    return path.read_bytes()


def backups():
    return {name: data for name, data in tree("gen").items() if ".orig" in name}


@pytest.mark.parametrize(
    "name", ["sub/b.py", "fbs_support/__init__.py", "fbs_support/.gitattributes"]
)
def test_each_edit_is_kept_byte_for_byte(generate, name):
    expected = tree("gen")
    for suffix, added in {".orig": b"# caf\xe9\r\n", ".orig.2": b"x = 2"}.items():
        expected[name + suffix] = edit(name, added)
        assert generate("--check") == (1, f"changed: gen/{name}\n", "")
        said = (
            f"gen/{name}: warning: its edits by hand are kept in gen/{name}{suffix}\n"
        )
        assert generate() == (0, "", said)
        assert generate("--check") == generate() == OK and tree("gen") == expected


def test_same_text_is_kept_once(generate):
    for _ in range(2):
        edited = edit("a.py")
        assert generate()[2].endswith("gen/a.py.orig\n")
    assert backups() == {"a.py.orig": edited}


def test_lines_above_the_header_are_an_edit(generate, write):
    edited = b"# Our licence.\n" + Path("gen/a.py").read_bytes()
    write({"gen/a.py": edited})
    assert generate()[0] == 0 and backups() == {"a.py.orig": edited}


def test_private_file_has_a_private_backup(generate):
    edit("a.py")
    os.chmod("gen/a.py", 0o600)
    generate()
    assert stat.S_IMODE(os.stat("gen/a.py.orig").st_mode) == 0o600


def test_line_endings_are_no_edit(generate, write):
    write({f"gen/{n}": b.replace(b"\n", b"\r\n") for n, b in tree("gen").items()})
    write({"s/a.fbs": "table A { n:int; }"})
    assert generate() == OK and not backups()


def test_edited_init_stays_as_it_is(generate):
    edited = {name: edit(name) for name in ("__init__.py", "sub/__init__.py")}
    shutil.rmtree("s/sub")
    assert generate() == (0, "removed: gen/sub/b.py\n", "")
    assert edited.items() <= tree("gen").items() and not backups()


def test_edit_is_kept_without_a_record(generate):
    edited = edit("a.py")
    shutil.rmtree("gen/fbs_support/records")
    assert "no record shows" in generate()[2] and backups() == {"a.py.orig": edited}


def test_copy_in_the_support_is_kept(generate):
    shutil.copy("gen/fbs_support/errors.py", "gen/fbs_support/mine.py")
    edited = edit("fbs_support/mine.py")
    assert generate()[0] == 0 and backups() == {"fbs_support/mine.py.orig": edited}


def test_backup_outlives_its_schema(generate):
    edited = edit("sub/b.py")
    generate()
    shutil.rmtree("s/sub")
    generate()
    assert generate("--check") == OK and tree("gen/sub") == {"b.py.orig": edited}


def test_hook_does_not_ask_for_a_backup_to_be_added(generate):
    commit_all()
    edit("a.py")
    assert generate("--hook")[:2] == (1, "updated: gen/a.py\n")
    assert generate("--hook") == OK and list(backups()) == ["a.py.orig"]


def test_failure_before_any_file_is_replaced_changes_nothing(generate):
    edit("a.py")
    before = tree("gen")
    assert generate("--depfile", "s/a.fbs/deps")[0] == 1 and tree("gen") == before


@pytest.mark.parametrize("failing", ["a.py.orig", "a.py"])
def test_failure_halfway_loses_nothing(generate, monkeypatch, failing):
    edited, replace = edit("a.py"), Path.replace

    def fail(self, target):
        if target.name == failing:
            raise PermissionError(13, "Permission denied")
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fail)
        assert generate()[0] == 1 and tree("gen")["a.py"] == edited
    assert generate()[0] == 0 and backups() == {"a.py.orig": edited}
