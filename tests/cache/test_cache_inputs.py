"""Whatever changes between two runs, the cache gives what `--no-cache` gives."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.caching import CONFIG, as_without_cache, edit
from helpers.packages import tree

from fbsgen.codegen.python.generator import Recipe
from fbsgen.frontend import parser
from fbsgen.frontend.context import Context
from fbsgen.frontend.scope import Scope

pytestmark = pytest.mark.any_engine

PROJECT = {
    "pyproject.toml": f"""{CONFIG}
include = ["first", "second"]
extern = {{ "theirs" = "other.wire" }}
[tool.black]
line-length = 88
""",
    "s/base.fbs": """
attribute "unit";
namespace game;
enum Color: byte { Red = 1, Tan = 2, Sky = 3 }
struct Point {
  x: short; }
struct Size { w: int; pad: [byte:00001]; }
table  Thing { n: int; f: float = nan; data: [ubyte]           ; }
table Other { n: int; }
union Either { Thing, Other }
""",
    "s/user.fbs": """
include "base.fbs"; include "found.fbs"; include "shared.fbs"; include "linked.fbs";
namespace game.play;
struct Line { a: Point; b: Point; }
table User {
  color: Color = Tan (unit: "hue"); number: int = "Color.Red"; thing: Thing;
  either: Either; shared: Shared; shade: Color = 3; size: Size; tint: Color = null;
  found: Found;
}
rpc_service Play { Join(User): Thing; }
""",
    "s/top.fbs": 'include "user.fbs"; root_type game.Thing; file_identifier "AAAA";',
    "second/found.fbs": "table  Found { a: int; }",
    "first/unused.fbs": "table Unused {}",
    "theirs/shared.fbs": "table Shared { a: int; deep: Deep; } table Deep { b: int; }",
    "elsewhere/one.fbs": "table Linked { a: int; }",
    "elsewhere/two.fbs": "table Linked { b: int; }",
}

# Each keeps the file's size and time.
EDITS = {
    "a field": ("s/base.fbs", "n: int", "m: int"),
    "the number of another file's default": ("s/base.fbs", "Red = 1", "Red = 0"),
    "the name of another file's default": ("s/base.fbs", "Sky", "Sea"),
    "a default that another file loses": ("s/base.fbs", "Tan", "Ten"),
    "an enum's type": ("s/base.fbs", "Color: byte", "Color: long"),
    "the size of another file's struct": ("s/base.fbs", "x: short", "x: ulong"),
    "a struct too large for another file's table": ("s/base.fbs", "00001", "65535"),
    "a number that another file loses": ("s/base.fbs", "Sky = 3", "Sky = 4"),
    "a member that makes a default ambiguous": ("s/base.fbs", "Sky = 3", "null= 3"),
    "a struct that becomes a table": ("s/base.fbs", "struct Point", "table  Point"),
    "a table that becomes a struct": ("second/found.fbs", "table  F", "struct F"),
    "a union's members": ("s/base.fbs", "Thing, Other }", "Thing        }"),
    "an attribute that another file needs": ("s/base.fbs", '"unit"', '"unix"'),
    "an include's 64-bit field": ("s/base.fbs", "]           ;", "] (offset64);"),
    "an identifier from an includer": ("s/top.fbs", "AAAA", "BBBB"),
    "a syntax error": ("s/base.fbs", "table Other {", "table Other ["),
    "an include's name": ("s/user.fbs", "found.fbs", "fount.fbs"),
    "a file in an include folder": ("second/found.fbs", "a: int", "b: int"),
    "an extern type that is not named": ("theirs/shared.fbs", "b: int", "c: int"),
    "a linked file": ("elsewhere/one.fbs", "a: int", "c: int"),
    "the line length": ("pyproject.toml", "= 88", "= 50"),
    "the extern package": ("pyproject.toml", "other.wire", "their.wire"),
    "the support": ("pyproject.toml", "fbsgen_runtime", "common_runtime"),
    "the include folders": ("pyproject.toml", '"second"', '"secant"'),
}

# Each of these is appended to a file, which it creates if need be.
ADDITIONS = {
    "a file that shadows an include": ("first/found.fbs", "table Found { z: int; }"),
    "a new file in a folder": ("s/sub/new.fbs", "table New {}"),
    "a file that takes a module's name": ("s/user_grpc.fbs", "table New {}"),
    "a nearer type": ("second/found.fbs", "namespace game.play; table Thing {}"),
    "a clash with a later file": ("s/base.fbs", "namespace game.play; table User {}"),
    "a table named as a later field": ("s/base.fbs", "table number {}"),
    "a class that takes an alias's name": ("s/base.fbs", "table EitherT {}"),
    "a root that renames a class": ("s/base.fbs", "table OtherT {} root_type OtherT;"),
    "an import cycle": ("s/base.fbs", "table Back { user: game.play.User; }"),
    "a rival identifier": ("s/base.fbs", 'root_type Thing; file_identifier "ZZZZ";'),
    "an edited output": ("out/wire/base.py", "# Mine.\n"),
}


@pytest.fixture
def first_outcome(write, run):
    write(PROJECT)
    os.symlink("../elsewhere/one.fbs", "second/linked.fbs")
    assert run("generate", "--depfile", "out/deps.d") == (0, "", "")
    return 0, "", "", tree("out")


def test_no_change(run, first_outcome):
    assert as_without_cache(run) == first_outcome


@pytest.mark.parametrize("change", EDITS)
def test_an_edit_that_keeps_size_and_time(run, first_outcome, change):
    name, old, new = EDITS[change]
    assert len(old) == len(new)
    edit(name, old, new)
    assert as_without_cache(run) != first_outcome


@pytest.mark.parametrize("change", ADDITIONS)
def test_an_addition(run, first_outcome, change):
    name, text = ADDITIONS[change]
    Path(name).parent.mkdir(exist_ok=True)
    with open(name, "a") as file:
        file.write(text)
    assert as_without_cache(run) != first_outcome


@pytest.mark.parametrize("name", ["s/top.fbs", "second/found.fbs", "out/wire/top.py"])
def test_a_file_that_is_gone(run, first_outcome, name):
    os.remove(name)
    assert as_without_cache(run, "--check")[0] == 1
    as_without_cache(run)


def test_a_type_that_moves_to_another_file_and_back(run, first_outcome):
    found, base = "second/found.fbs", "s/base.fbs"
    edit(found, "Found", "Gone")
    edit(base, "namespace", "table Found { a: int; } namespace")
    assert as_without_cache(run)[:3] == (0, "", "")
    edit(found, "Gone", "Found")
    edit(base, "table Found { a: int; } ", "")
    assert as_without_cache(run) == first_outcome


def test_a_link_that_leads_elsewhere(run, first_outcome):
    shutil.copy("elsewhere/one.fbs", "theirs/linked.fbs")
    # The second has the same bytes as at first, but lies below an extern folder.
    for target in ("../elsewhere/two.fbs", "../theirs/linked.fbs"):
        os.remove("second/linked.fbs")
        os.symlink(target, "second/linked.fbs")
        assert as_without_cache(run) != first_outcome


def test_other_flags(run, first_outcome):
    for flags in (
        ["--exclude", "top.fbs"],
        ["--support", "lender"],
        ["--extern", "second=third.wire"],
        ["s/user.fbs", "-o", "out/few", "-I", "theirs", "--support", "lender"],
    ):
        assert as_without_cache(run, *flags) != first_outcome


def test_another_working_folder(run, first_outcome, monkeypatch):
    edit("s/base.fbs", "Tan", "Ten")
    assert "s/user.fbs:" in as_without_cache(run)[2]
    monkeypatch.chdir("s")
    cached = run("generate")
    assert cached == run("generate", "--no-cache")
    assert cached[2].startswith("user.fbs:")


def test_a_file_with_a_nan_that_is_resolved_twice(write, run):
    write(
        {
            "pyproject.toml": CONFIG,
            "s/nan.fbs": "table N { f: float = nan; }",
            "s/plain.fbs": "table P {}",
            "s/a.fbs": 'include "nan.fbs";',
            "s/b.fbs": 'include "plain.fbs"; include "nan.fbs";',
        }
    )
    assert as_without_cache(run)[:3] == (0, "", "")


def test_a_binary_schema(write, run):
    write({"pyproject.toml": CONFIG.replace('"s"', '"a.bfbs"')})
    for field in ("first", "other", "first"):
        write({"a.fbs": f"table A {{ {field}: int; }}"})
        assert run("export", "a.fbs", "--to", "bfbs", "-o", "a.bfbs")[0] == 0
        assert field in as_without_cache(run)[3]["wire/a.py"].decode()


def test_a_resolver_cannot_read_what_the_cache_does_not_keep(write, run, monkeypatch):
    """Such a resolver would get stale results, so even the first run must fail."""
    element = Context.element

    def prying_element(context, name):
        assert context.symbols.targets[name].node.fields == ()
        return element(context, name)

    monkeypatch.setattr(Context, "element", prying_element)
    write({"s/a.fbs": "table A {}", "s/b.fbs": 'include "a.fbs"; table B { a: A; }'})
    write({"pyproject.toml": CONFIG})
    assert run("generate", "--no-cache")[0] == 0
    with pytest.raises(AttributeError, match="fields"):
        run("generate")


def test_a_resolver_cannot_fill_a_table_that_the_cache_does_not(
    write, run, monkeypatch
):
    start, element = Scope.__init__, Context.element
    monkeypatch.setattr(Scope, "__init__", lambda s: start(s) or setattr(s, "new", {}))
    monkeypatch.setattr(
        Context, "element", lambda c, n: c.scope.new.setdefault("a", element(c, n))
    )
    write({"pyproject.toml": CONFIG, "s/a.fbs": "table A { a: int; }"})
    assert run("generate", "--no-cache")[0] == 0
    with pytest.raises(AssertionError, match="must fill every table"):
        run("generate")


def test_a_change_costs_only_the_files_that_it_concerns(
    run, first_outcome, monkeypatch
):
    parsed, rendered, parse, text = [], [], parser.parse, Recipe.text
    monkeypatch.setattr(
        parser, "parse", lambda s, r: parsed.append(Path(s.name).stem) or parse(s, r)
    )
    monkeypatch.setattr(
        Recipe, "text", lambda r: rendered.append(r.file.path.stem) or text(r)
    )

    def work_after(old, new):
        del parsed[:], rendered[:]
        edit("s/base.fbs", old, new)
        assert run("generate")[0] == 0
        return parsed, rendered

    assert work_after("n: int", "n: int") == ([], [])
    assert work_after("namespace", "/* A comment. */ namespace") == (["base"], [])
    assert work_after("n: int", "n: int; m: int") == (["base"], ["base"])
    assert work_after("union", "table New {} union") == (["base"], ["base"])
    assert work_after("Sky = 3", "Sky = 3, New") == (["base"], ["base"])
    assert work_after("Tan = 2", "Tan = 0") == (
        ["base", "user"],
        ["base", "user", "user"],
    )
    assert work_after("x: short", "/// Across.\n x: short") == (["base"], ["base"])
    assert work_after("Size { w: int", "Size { w: long") == (["base"], ["base"])
    assert work_after("x: short", "x: int") == (
        ["base", "user"],
        ["base", "user", "user"],
    )


@pytest.mark.parametrize("paths", [[], ["s", "-I", "theirs", "-o", "out/few"]])
def test_an_unchanged_run_imports_no_large_library(run, first_outcome, paths):
    assert run("generate", *paths)[0] == 0
    program = "import sys, fbsgen.cli; print(fbsgen.cli.main(), *sys.modules)"
    command = [sys.executable, "-c", program, "generate", "--check", *paths]
    status, *loaded = subprocess.check_output(command, text=True).split()
    assert status == "0" and not {"lark", "jinja2", "black"} & set(loaded)
