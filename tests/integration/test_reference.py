"""The reference has every public name. The names come from the program itself."""

import argparse
import dataclasses
import inspect
import re
from collections.abc import Sequence

import pytest
import tomllib
from helpers.packages import import_package
from helpers.tools import REPOSITORY, need_module

import fbsgen.testing
from fbsgen.cli.main import _parser
from fbsgen.project import config

# Every field is called `f` and a number, so that its derived names can be told.
SCHEMA = """
enum E : byte { A }
struct S { f1:int (key); f2:[E:2]; }
table K { f1:string (key); }
union U { K, Twin:K }
table X {
  f1:int; f2:string; f3:S; f4:K; f5:U; f6:[int]; f7:[E]; f8:[S]; f9:[K]; f10:[U];
  f11:[string]; f12:[ubyte] (nested_flatbuffer: "K"); f13:[ubyte] (flexbuffer);
}
"""
SERVICE = "table T {} rpc_service X { Call(T):T; }"
FIELD = re.compile(r"f\d+")
# Fields of `Diagnostic` that only its own text uses.
INTERNAL = {"excerpt", "rule", "severity", "span"}


def page(name):
    (path,) = REPOSITORY.glob(f"docs/*/{name}.md")
    return path.read_text(encoding="utf-8")


def section(name, heading):
    return page(name).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def quoted(text):
    """What stands in backticks, with no class before it and no `_` in its numbers."""
    spans = re.findall(r"`(?:XT?\.)?([^`\n]+)`", text)
    return {re.sub(r"(?<=\d)_(?=\d)", "", span) for span in spans}


def spelling(name, value):
    """A name as the reference gives it: a function's has its parameters."""
    name = FIELD.sub("<field>", name)
    return name + parameters(value) if inspect.isroutine(value) else name


def parameters(function):
    every = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in every if p.name != "self"]
    kept = [p for p in bare if not FIELD.match(p.name)]
    text = str(inspect.Signature(kept))
    return text if kept == bare else f"{text[:-1]}, ...)"


def members(cls):
    names = [name for name in dir(cls) if re.match("[^_]|__arrow", name)]
    return {spelling(name, getattr(cls, name)) for name in names}


def exported(module):
    return {spelling(name, getattr(module, name)) for name in module.__all__}


def flags(parser):
    """Hidden flags are left out: they are flatc's, and are ignored or refused."""
    shown = [action for action in parser._actions if action.help != argparse.SUPPRESS]
    return {flag for action in shown for flag in action.option_strings}


def commands():
    (choice,) = (action for action in _parser()._actions if action.dest == "command")
    return choice.choices


def documented_flags(command):
    rows = re.findall(r"^\| (`-.*?) \| (.*?) \|", page("commands"), re.MULTILINE)
    cells = [cell for cell, users in rows if users == "all" or command in quoted(users)]
    return [span.split()[0] for cell in cells for span in quoted(cell)]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    (folder / "records.fbs").write_text(SCHEMA)
    (folder / "service.fbs").write_text(SERVICE)
    fbsgen.generate(folder, folder / "out")
    return import_package(folder / "out")


def test_commands_and_executables():
    listed = re.findall(r"^fbsgen (\w+)", page("commands"), re.MULTILINE)
    assert sorted(listed) == sorted(commands())
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))
    assert set(project["project"]["scripts"]) <= quoted(page("commands"))
    assert flags(_parser()) <= set(documented_flags("fbsgen"))


@pytest.mark.parametrize("command", sorted(commands().keys() - {"flatc"}))
def test_each_flag_stands_once(command):
    assert sorted(documented_flags(command)) == sorted(flags(commands()[command]))


def test_flags_of_flatc():
    words = {word for span in quoted(page("flatc-flags")) for word in span.split()}
    wanted = flags(commands()["flatc"]) - set(documented_flags("flatc"))
    # The other spellings of a toggle go with the toggle.
    assert {re.sub("=.*", "", flag) for flag in wanted} - words == set()


def test_config_keys():
    keys = {*config._TOP_KEYS, *(f"breaking.{key}" for key in config._BREAKING_KEYS)}
    keys |= {f"lint.{key}" for key in config._LINT_KEYS}
    listed = re.findall(
        r"^\| `([\w.]+)` \|", section("configuration", "Keys"), re.MULTILINE
    )
    assert sorted(listed) == sorted(keys - {"breaking", "lint"})


def test_names_of_fbsgen():
    fields = {field.name for field in dataclasses.fields(fbsgen.Diagnostic)} - INTERNAL
    wanted = exported(fbsgen) | fields | set(vars(fbsgen.SchemaError([])))
    assert wanted - quoted(section("functions", "fbsgen")) == set()


def test_names_of_fbsgen_testing():
    assert exported(fbsgen.testing) <= quoted(section("functions", "fbsgen.testing"))


def test_names_of_fbs_support(package):
    support = package("fbs_support")
    errors = support.VerificationError(""), support.JsonError("", 0, 0)
    wanted = exported(support).union(*map(vars, errors)) - {"code", "steps"}
    text = section("functions", "fbs_support") + section("generated-code", "Vectors")
    assert wanted - quoted(text) == set()


@pytest.mark.parametrize(
    ("suffix", "headings"),
    [("", ["Readers"]), ("T", ["Objects", "Readers"]), ("Builder", ["Builders"])],
)
def test_members_of_generated_classes(package, suffix, headings):
    table, struct = (getattr(package("records"), name + suffix) for name in "XS")
    text = "".join(section("generated-code", heading) for heading in headings)
    assert (members(table) | members(struct)) - quoted(text) == set()


def test_members_of_vectors(package):
    support = package("fbs_support")
    classes = [getattr(support, name) for name in support.__all__ if "Vector" in name]
    wanted = set().union(*map(members, classes)) - members(Sequence)
    assert wanted and wanted - quoted(section("generated-code", "Vectors")) == set()


def test_names_of_generated_modules(package):
    derived = {name for name in vars(package("records")) if "X" in name}
    wanted = {name for name in derived if not name.startswith("_")}
    assert wanted and wanted - quoted(page("generated-code")) == set()


def test_names_of_services(package):
    need_module("grpc")
    wanted = {
        name + parameters(value) if name.endswith("Stub") else spelling(name, value)
        for name, value in vars(package("service_grpc")).items()
        if "X" in name and not name.startswith("_")
    }
    assert wanted and wanted - quoted(section("generated-code", "Services")) == set()
