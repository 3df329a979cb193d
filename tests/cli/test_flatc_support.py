"""What the modules of `fbsgen flatc` import: each other, and their support code."""

import re
import sys
from pathlib import Path

import flatbuffers
import pytest
from helpers.flatc_layout import imported
from helpers.release import first_release
from helpers.tools import REPOSITORY, check, need_module

from fbsgen.cli.main import main

MONSTER = REPOSITORY / "schemas" / "monster.fbs"
PITFALLS = REPOSITORY / "tests" / "data" / "pitfalls"
OBJECTS = "--gen-object-api"


def generate(folder, *arguments):
    assert main(["flatc", "--python", "-o", str(folder), *map(str, arguments)]) == 0


def round_trip(value):
    builder = flatbuffers.Builder(0)
    builder.Finish(value.Pack(builder))
    return type(value).InitFromPackedBuf(builder.Output())


@pytest.fixture(params=["", "app.out."], ids=["on-path", "in-package"])
def modules(request, write, tmp_path):
    """Imports from the folder app/out."""
    (tmp_path / "app" / "out").mkdir(parents=True)
    with imported(tmp_path if request.param else tmp_path / "app" / "out") as module:
        yield lambda name: module(request.param + name)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("A", "B"),
        ("A", "n.B"),
        ("n.A", "n.B"),
        ("n.A", "m.A"),
        ("n.x.A", "n.y.z.B"),
        ("n.A", "in.B"),
        ("in.A", "in.B"),
        ("n.A", "n.while"),
    ],
)
def test_modules_in_a_cycle(one, other, modules, write):
    def table(name, refers_to):
        namespace, _, last = name.rpartition(".")
        return f"namespace {namespace}; table {last} {{ n:int; next:{refers_to}; }}"

    def object_class(name):
        last = name.rpartition(".")[2]
        return getattr(modules(name), "while_T" if last == "while" else f"{last}T")

    write({"a.fbs": table(one, other) + table(other, one)})
    generate("app/out", OBJECTS, "a.fbs")
    first, second = object_class(one), object_class(other)
    again = round_trip(first(1, second(2, first(3))))
    assert (type(again.next), type(again.next.next)) == (second, first)
    assert again.next.next.n == 3


def test_one_file_whose_name_has_a_dash(modules, write):
    write(
        {
            "top.fbs": 'include "my-part.fbs"; table Top { part:Part; }',
            "my-part.fbs": "table Part { n:int; }",
        }
    )
    generate("app/out", OBJECTS, "--gen-onefile", "top.fbs")
    top, part = modules("top_generated").TopT, modules("my-part_generated").PartT
    assert round_trip(top(part(5))).part.n == 5


def test_package_that_exports_a_class_under_its_modules_name(modules, write):
    write(
        {
            "a.fbs": "namespace n; table A { b:B; } table B { n:int; }",
            "app/out/n/__init__.py": "from .A import *\nfrom .B import *\n",
        }
    )
    generate("app/out", OBJECTS, "a.fbs")
    package = modules("n")
    assert round_trip(package.AT(package.BT(5))).b.n == 5


def test_module_of_another_format_says_to_regenerate(modules):
    generate("app/out", MONSTER)
    path = Path("app/out/tutorial/Monster.py")
    # The check comes before the import of a helper that this support lacks.
    text = path.read_text().replace("_follow,", "_of_another_format,")
    path.write_text(re.sub(r"\(__name__, \d+\)", "(__name__, 99)", text))
    message = r"Monster was generated for format 99, but .* has format \d+: regenerate"
    with pytest.raises(ImportError, match=message):
        modules("tutorial.Monster")


@pytest.mark.slow
def test_every_writing_module_of_the_first_release_is_refused(modules, write, tmp_path):
    structs = "struct P { x:int; } struct Q { a:[int:2]; p:[P:2]; }"
    write({"old.fbs": f"namespace n; {structs} table F {{ s:[string]; }}"})
    write({"new.fbs": "namespace n; table G {}"})
    folder, schema = Path("app/out").absolute(), Path("old.fbs").absolute()
    release = first_release(tmp_path / "release")
    release("flatc", "--python", OBJECTS, "-o", folder, schema)
    generate(folder, "new.fbs")
    for name in "PQF":
        with pytest.raises(ImportError, match="_fbsgen_support"):
            modules(f"n.{name}")


@pytest.mark.parametrize("flags", [(), ("--gen-onefile",)], ids=len)
def test_runtime_with_other_insides_is_refused(flags, tmp_path, monkeypatch):
    generate(tmp_path, *flags, MONSTER)
    start_object = flatbuffers.Builder.StartObject

    def start_with_a_spare_slot(builder, count):
        start_object(builder, count + 1)

    monkeypatch.setattr(flatbuffers.Builder, "StartObject", start_with_a_spare_slot)
    with imported(tmp_path) as module, pytest.raises(ImportError, match="not know"):
        module("monster_generated" if flags else "tutorial.Monster")


def test_support_in_one_file_takes_no_public_name(write, tmp_path):
    write({"a.fbs": "enum E:int { A }"})
    generate(tmp_path, "--gen-onefile", "a.fbs")
    with imported(tmp_path) as module:
        names = {name for name in vars(module("a_generated")) if name[0] != "_"}
    assert names == {"flatbuffers", "E"}


@pytest.mark.slow
def test_modules_import_just_the_helpers_that_they_use(write, tmp_path):
    need_module("ruff")
    write(
        {
            "few.fbs": "table Empty {} union Nothing {} struct S { a:[int:2]; }"
            "rpc_service Calls { Get(Empty):Empty; }"
        }
    )
    cases = (p for p in PITFALLS.glob("*/main.fbs") if p.parent.name != "union-vector")
    variants = (
        "--grpc --no-python-gen-numpy",
        "--grpc --grpc-python-typed-handlers --gen-object-api --gen-compare",
    )
    for schema in (Path("few.fbs"), MONSTER, *cases):
        for index, flags in enumerate(variants):
            generate(f"{schema.parent.name}{index}", *flags.split(), schema)
    # As in flatc's code, these two are there for `import *`.
    allowed = "lint.pyflakes.allowed-unused-imports = ['flatbuffers']"
    rules = "--select", "F401,F821", "--config", allowed
    check(sys.executable, "-m", "ruff", "check", "--isolated", *rules, tmp_path)


def test_faults_are_the_runtimes_own(tmp_path):
    generate(tmp_path, MONSTER)
    with imported(tmp_path) as module:
        monster, builder = module("tutorial.Monster"), flatbuffers.Builder(0)
        with pytest.raises(flatbuffers.builder.IsNotNestedError):
            monster.End(builder)
        monster.Start(builder)
        with pytest.raises(TypeError, match="bad number"):
            monster.AddHp(builder, 1 << 20)
        with pytest.raises(flatbuffers.builder.IsNestedError):
            monster.CreateInventoryVector(builder, [1])
        monster.AddHp(builder, 1)
        builder.Prep(1, 1 << 16)
        builder.Pad(1 << 16)
        with pytest.raises(TypeError, match="bad number"):
            monster.End(builder)
