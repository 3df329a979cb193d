"""The cache's folder: where it is, what it holds, and that its faults only cost time."""

import errno
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers.caching import CONFIG, as_without_cache, cache_folder, edit
from helpers.packages import tree
from helpers.tools import REPOSITORY

import fbsgen
from fbsgen import ir
from fbsgen.codegen.python.generator import Recipe, module_recipes
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.placement import Roots
from fbsgen.frontend.compiler import compile_files
from fbsgen.project.cache import encoding, store, toolchain

pytestmark = pytest.mark.any_engine


@pytest.fixture(autouse=True)
def project(write):
    write(
        {
            "pyproject.toml": CONFIG,
            "s/a.fbs": "enum E: byte { X, Y } table A { n: int; }",
            "s/b.fbs": 'include "a.fbs"; table B { a: A; e: E = Y; }',
        }
    )


@pytest.fixture
def rendered(monkeypatch):
    """The schemas whose modules have been rendered, rather than found in the cache."""
    names, text = [], Recipe.text
    monkeypatch.setattr(Recipe, "text", lambda r: names.append(r.file.path) or text(r))
    return names


def entries():
    return sorted(cache_folder().iterdir())


def flip_a_bit(path, _):
    data = bytearray(path.read_bytes())
    data[len(data) * 3 // 4] ^= 1
    path.write_bytes(data)


DAMAGE = {
    "emptied": lambda path, _: path.write_bytes(b""),
    "cut short": lambda path, _: path.write_bytes(path.read_bytes()[:-1]),
    "a flipped bit": flip_a_bit,
    "swapped": lambda path, another: path.write_bytes(another),
    "gone": lambda path, _: path.unlink(),
    "a folder": lambda path, _: (path.unlink(), path.mkdir()),
    "a named pipe": lambda path, _: (path.unlink(), os.mkfifo(path)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache(run, damage):
    expected = as_without_cache(run)
    contents = [path.read_bytes() for path in entries()]
    for index, path in enumerate(entries()):
        DAMAGE[damage](path, contents[index - 1])
    assert as_without_cache(run) == expected


def test_any_one_entry_may_be_missing(run):
    assert run("generate")[0] == 0
    for number, path in enumerate(entries()):
        path.unlink()
        assert run("generate", "--check") == (0, "", "")
        path.unlink(missing_ok=True)
        edit("s/b.fbs", "table", f"/* {number} */ table")
        assert run("generate", "--check") == (0, "", "")


def test_a_folder_that_cannot_be_made(run, monkeypatch):
    monkeypatch.setenv("FBSGEN_CACHE_DIR", "pyproject.toml/cache")
    assert as_without_cache(run)[:3] == (0, "", "")


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_refuses(run, monkeypatch, code):
    replace = os.replace

    def refuse(source, target):
        if Path(target).parent == cache_folder():
            raise OSError(code, os.strerror(code))
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)
    assert as_without_cache(run)[:3] == (0, "", "")
    assert entries() == []


def test_the_default_folder_and_a_user_without_a_home(run, monkeypatch, tmp_path):
    def no_such_user(_):
        raise KeyError

    for name in ("FBSGEN_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", no_such_user)
    assert run("generate") == (0, "", "")
    assert sorted(os.listdir()) == ["out", "pyproject.toml", "s"]
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert run("generate") == (0, "", "")
    assert {path.parent.name for path in Path("home").rglob("*.fbsgen")} == {"fbsgen"}


@pytest.mark.parametrize(
    "value, folder", [("", "xdg/fbsgen"), ("a/b", "a/b"), ("~/mine", "home/mine")]
)
def test_the_folder_that_is_named(run, monkeypatch, tmp_path, value, folder):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(
        "platformdirs.user_cache_path", lambda name, **_: tmp_path / "xdg" / name
    )
    monkeypatch.setenv("FBSGEN_CACHE_DIR", value)
    assert run("generate") == (0, "", "")
    assert {path.parent for path in Path().rglob("*.fbsgen")} == {Path(folder)}


def test_pruning_removes_only_its_own_files(write, run, monkeypatch):
    name = "0" * 64
    others = [name, "a.fbsgen", f"{name}.fbsgen.bak", f"below/{name}.fbsgen"]
    write({f"mixed/{other}": "mine" for other in others})
    before = tree("mixed")
    monkeypatch.setenv("FBSGEN_CACHE_DIR", "mixed")
    assert run("generate", "--check")[0] == 1 and len(tree("mixed")) > len(before)
    monkeypatch.setattr(store, "MAX_FILES", 0)
    edit("s/a.fbs", "n: int", "m: int")
    assert run("generate")[0] == 0 and tree("mixed") == before


def test_it_is_private_and_trusts_nobody_else(run, rendered, monkeypatch):
    run("generate")
    assert stat.S_IMODE(cache_folder().stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in entries()} == {0o600}
    for path in entries():
        path.chmod(0o666)
    assert run("generate")[0] == 0 and len(rendered) == 4
    assert run("generate")[0] == 0 and len(rendered) == 4
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert run("generate")[0] == 0 and len(rendered) == 6


def test_only_the_command_uses_it(run, rendered):
    run("generate", "--no-cache")
    fbsgen.generate("s", "other", support="fbsgen_runtime")
    assert not cache_folder().exists()
    run("generate")
    rendered.clear()
    assert run("generate", "--no-cache")[0] == 0 and len(rendered) == 2


@pytest.mark.parametrize("limit, value", [("MAX_FILES", 3), ("MAX_BYTES", 3500)])
def test_the_least_used_entries_go(monkeypatch, limit, value):
    monkeypatch.setattr(store, limit, value)
    first, second = store.user_store(), store.user_store()
    keys = [first.key(number) for number in range(4)]
    for key in keys[:3]:
        first.put(key, os.urandom(1000))
    first.save()
    (cache_folder() / "notes.txt").write_text("not ours")
    for path in entries():
        os.utime(path, (1, 1))
    assert second.get(keys[0]) and second.get(keys[2])
    second.put(keys[3], os.urandom(1000))
    second.save()
    kept = [bool(store.user_store().get(key)) for key in keys]
    assert kept == [True, False, True, True] and "notes.txt" in tree(cache_folder())


def test_parallel_runs_only_see_whole_entries():
    key, values = "0" * 64, [bytes([n]) * 100_000 for n in range(4)]

    def write_and_read(value):
        writer = store.user_store()
        writer.put(key, value)
        writer.save()
        return store.user_store().get(key)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, values * 10)) <= set(values)
    assert len(entries()) == 1


def test_the_toolchain_covers_the_source_of_fbsgen_and_its_libraries():
    paths = [Path(path).as_posix() for path in toolchain.toolchain().times]
    for name in (
        "fbsgen/_version.py",
        "fbsgen/frontend/grammar.lark",
        "templates/python/reader.jinja",
        "black/linegen.py",
        "lark/lark.py",
        "jinja2/compiler.py",
    ):
        assert any(path.endswith(name) for path in paths)


@pytest.fixture
def library(write, monkeypatch):
    """Makes a small package stand for the toolchain, which is read anew in each run."""
    write({"lib/tool/__init__.py": "", "lib/tool/a.jinja": "one"})
    monkeypatch.syspath_prepend(Path("lib").absolute())
    monkeypatch.setattr(toolchain, "_PACKAGES", ["tool"])
    monkeypatch.setattr(store, "toolchain", toolchain.toolchain.__wrapped__)


def test_other_code_or_another_python_starts_afresh(
    run, rendered, library, monkeypatch
):
    assert run("generate") == run("generate") and len(rendered) == 2
    edit("lib/tool/a.jinja", "one", "two")
    assert run("generate")[0] == 0 and len(rendered) == 4
    monkeypatch.setattr("sys.version", "4.0")
    assert run("generate")[0] == 0 and len(rendered) == 6


def test_nothing_is_kept_if_the_code_changes_during_a_run(library):
    running = store.user_store()
    running.put(running.key(), b"made by either version")
    os.utime("lib/tool/a.jinja", (1, 1))
    running.save()
    assert not cache_folder().exists()


def test_the_ir_survives_encoding(write):
    write({"odd.fbs": b"/// \xff\ntable T { a: float = nan; b: double = -0.0; }"})
    kinds = (REPOSITORY / "tests/data/every-kind").glob("*.fbs")
    files = compile_files([Path("odd.fbs").absolute(), *kinds]).files
    assert len(files) > 1
    for file in files.values():
        data = encoding.encode(file)
        assert encoding.decode(data) == file
        assert encoding.encode(encoding.decode(data)) == data


def test_no_module_depends_on_what_the_encoding_leaves_out():
    """A view that read a position, say, would give other text for a file from the cache."""
    folder = REPOSITORY / "tests/data/every-kind"
    schema = compile_files(sorted(folder.glob("*.fbs")))
    decoded = ir.Schema(encoding.decode(encoding.encode(dict(schema.files))))
    first, second = (
        module_recipes(Package(one, Roots([folder])), sys.maxsize).values()
        for one in (schema, decoded)
    )
    assert [recipe.text() for recipe in first] == [recipe.text() for recipe in second]


def test_decoding_makes_only_known_types():
    with pytest.raises(KeyError):
        encoding.decode(b'{"": "replace"}')
