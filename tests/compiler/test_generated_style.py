"""Generated code passes black, ruff and mypy as it stands, with no configuration."""

import ast
import random
import re
import shutil
import sys
from pathlib import Path

import black
import pytest
from helpers.corpus import SCHEMAS
from helpers.formatting import assert_black_layout, unprotected
from helpers.packages import import_package
from helpers.random_schemas import RandomSchema
from helpers.tools import REPOSITORY, check, need_module

import fbsgen

TESTS = Path(__file__).parents[1] / "data"

AWKWARD = (
    r"""
include "cycle.fbs";
include "10.fbs";
include "9.fbs";
include "a1/09.fbs";
namespace awkward;
/// "Quoted" at both ends, with a \backslash, a tab	and ''' \"\"\" """
    + '"""'
    + r""" "
enum tone : ubyte (bit_flags) {
  /// Ends in a backslash \
  warm,
  ///     Indented first.
  /// Less so.
  ///
  ///	Tabbed, with trailing space.   
  cool,
  /// """
    + "\u202e\u200b\x0c\x1b\u2028 世界"
    + r"""
  neutral
}
enum at : int { value, self = 3, alias = 3 }
struct point { at:at; float:float; list:[int:2]; }
table fbs {} table builtins {} table start {} table cycle {} table annotations {}
table Holder {
  tone:tone = "warm cool"; unnamed:tone = 200; property:int; staticmethod:bool;
  memoryview:[float]; Point:point (required); Start:start; Value:value (required);
  quote:string = "\"\"\" ' \\ \n \u00e9 \u4e16\u4e16"; other:Other; Cycle:cycle;
  ten:Ten; nine:Nine; padded:Padded; far:string (offset64, required); Fbs:fbs;
  huge:float = 1e39; tiny:double = 1e-300; big:double = 1e300; zero:float = -0.0;
  many:Many (required); all:[Many]; none:Empty;
}
table value {} table str {} table int {} table bytes { text:string; data:[ubyte]; }
"""
)


def assert_clean(folder, packages):
    for tool in ("ruff", "mypy"):
        need_module(tool)
    for package in packages[1:]:
        # One copy of the support code is enough, as it takes most of the time.
        for file in (folder / package / "fbs_support").rglob("*.py"):
            file.unlink()
        link = f"from {packages[0]}.fbs_support import module_api as module_api\n"
        (folder / package / "fbs_support" / "__init__.py").write_text(link)
    options = {"cwd": folder}
    ruff = "-m", "ruff", "check", "--isolated", "--exclude", "__init__.py"
    check(sys.executable, *ruff, ".", **options)
    assert_black_layout(folder.rglob("*.py"))
    check(sys.executable, "-m", "mypy", "--strict", "--config-file=", ".", **options)


def generate_all(folder, schemas):
    names = [f"p{number}" for number in range(len(schemas))]
    for name, (path, include) in zip(names, schemas, strict=True):
        fbsgen.generate([path], folder / name, include=include)
    return names


@pytest.mark.slow
def test_small_and_awkward_schemas(tmp_path, write):
    write(
        {
            "in/main.fbs": AWKWARD,
            "in/cycle.fbs": 'include "main.fbs"; enum Side : byte { Left }'
            " table A {} table B {} union Many { A, B, awkward.Holder, Other, S:string }"
            " union Empty {} table Other { holder:awkward.Holder; side:Side; m:Many; }",
            "in/10.fbs": "table Ten {}",
            "in/9.fbs": "table Nine {}",
            "in/a1/09.fbs": "table Padded {}",
        }
    )
    cases = [
        *TESTS.glob("pitfalls/*/main.fbs"),
        *TESTS.glob("conformance/valid/*/main.fbs"),
    ]
    schemas = [(path, ()) for path in (tmp_path / "in/main.fbs", *sorted(cases))]
    packages = generate_all(tmp_path / "out", schemas)
    for first in ("main", "cycle"):
        assert import_package(tmp_path / "out" / "p0")(first).__doc__
    assert_clean(tmp_path / "out", packages)


def test_corpus(corpus, tmp_path):
    folders = [path for path in sorted(corpus.iterdir()) if path.is_dir()]
    schemas = [(path, ()) for path in folders if path.name != "flatbuffers"]
    schemas += [
        (item.path, item.include)
        for item in SCHEMAS
        if item.accepted and str(item).startswith("flatbuffers/")
    ]
    assert_clean(tmp_path, generate_all(tmp_path, schemas))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_long_names_break_as_black_breaks_them(seed, tmp_path):
    schema = tmp_path / "long.fbs"
    schema.write_text(RandomSchema(random.Random(seed), "n", long_names=True).text)
    fbsgen.generate([schema], tmp_path / "out")
    text = unprotected((tmp_path / "out" / "long.py").read_text())
    assert black.format_str(text, mode=black.Mode()) == text
    # Without its trailing commas to go by, black still arrives at the same layout.
    # Only for a default after an annotation in parentheses do its two modes disagree.
    other = black.format_str(text, mode=black.Mode(magic_trailing_comma=False))
    default = re.compile(r"\) = \(\s*(_fbs\.\S+)\s*\)$", re.MULTILINE)
    assert default.sub(r"\1", other) == default.sub(r"\1", text)


def test_tflite_takes_fewer_lines_than_with_flatc(corpus, flatc, tmp_path):
    schema = corpus / "tflite" / "schema.fbs"
    fbsgen.generate([schema], tmp_path / "ours")
    flags = "--python", "--gen-object-api", "--python-typing"
    flatc.run(*flags, "-o", tmp_path / "theirs", schema)
    ours, theirs = (
        sum(path.read_text().count("\n") for path in (tmp_path / name).rglob("*.py*"))
        for name in ("ours", "theirs")
    )
    assert ours < theirs


def test_imports_only_the_standard_library_and_the_runtime():
    imported = set()
    for path in (REPOSITORY / "generated").rglob("*.py"):
        # These two are loaded only when pydantic calls them.
        is_for_pydantic = path.name in ("openapi.py", "pydantic_hook.py")
        excused = {"pydantic_core"} if is_for_pydantic else set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names} - excused
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    packages = {name.partition(".")[0] for name in imported}
    # Only type checkers import this one, and they bring their own.
    packages.discard("typing_extensions")
    assert packages - sys.stdlib_module_names == {"flatbuffers", "fbsgen_speedups"}


@pytest.mark.slow
def test_types_catch_misuse(tmp_path):
    need_module("mypy")
    shutil.copytree(REPOSITORY / "generated", tmp_path / "generated")
    (tmp_path / "use.py").write_text("""
import dataclasses
from typing import assert_type
from generated.monster import *

orc = dataclasses.replace(MonsterT(name="Orc", pos=Vec3T(1, 2, 3)), hp=1)
m = Monster.from_bytes(orc.to_bytes())
assert_type(m.unpack(), MonsterT)
assert_type(m.name, str)
assert_type(m.level, int | None)
assert_type(m.weapons[1:].find("axe"), Weapon | None)
assert_type(m.equipped, Weapon | Shield | None)
MonsterT(name="", weapons=[m.weapons[0]], path=m.path, equipped=m.equipped, tags=m.tags)
MonsterT(name="", weapons=m.path)  # type: ignore[arg-type]
MonsterT(name="", hp="many")  # type: ignore[arg-type]
MonsterT(None)  # type: ignore[call-arg, arg-type, misc, unused-ignore]
m.name = "Elf"  # type: ignore[misc]
""")
    check(sys.executable, "-m", "mypy", "--strict", "use.py", cwd=tmp_path)
