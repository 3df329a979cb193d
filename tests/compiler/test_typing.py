"""What mypy, pyright and a running program learn from generated annotations."""

import ast
import dataclasses
import json
import re
import shutil
import subprocess
import sys
import typing
from pathlib import Path

import pytest
from helpers.packages import import_package
from helpers.tools import REPOSITORY, check, need_module

import fbsgen

PROGRAMS = REPOSITORY / "tests" / "data" / "typing"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The programs, beside the package that they use."""
    folder = tmp_path_factory.mktemp("typing")
    shutil.copytree(PROGRAMS, folder, dirs_exist_ok=True)
    fbsgen.generate([PROGRAMS / "kinds.fbs"], folder / "wire")
    return folder


@pytest.fixture(scope="module")
def kinds(project):
    return import_package(project / "wire")("kinds")


def output_of(folder, *arguments):
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout


def mypy_errors(folder):
    text = output_of(folder, "mypy", "--strict", "--config-file=", ".")
    found = re.findall(r"^(.+?):(\d+): error: (.*)", text, re.MULTILINE)
    return {(Path(file).name, int(line)): message for file, line, message in found}


def pyright_errors(folder):
    text = output_of(folder, "pyright", "--outputjson", "--pythonpath", sys.executable)
    return {
        (Path(item["file"]).name, item["range"]["start"]["line"] + 1): item["message"]
        for item in json.loads(text)["generalDiagnostics"]
        if item["severity"] == "error"
    }


@pytest.mark.slow
@pytest.mark.any_engine
@pytest.mark.parametrize(
    ("checker", "errors_in"), [("mypy", mypy_errors), ("pyright", pyright_errors)]
)
def test_only_the_wrong_lines_are_errors(project, checker, errors_in):
    """The checker reads the generated package too, with its support."""
    for module in (checker, "numpy"):
        need_module(module)
    lines = enumerate((PROGRAMS / "refused.py").read_text().splitlines(), 1)
    wrong = {("refused.py", n) for n, line in lines if line.endswith("# wrong")}
    errors = errors_in(project)
    assert {at: text for at, text in errors.items() if at not in wrong} == {}
    assert set(errors) == wrong


def test_the_accepted_program_runs(project):
    need_module("numpy")
    check(sys.executable, "accepted.py", cwd=project)


def test_a_required_field_may_be_set_later(kinds):
    named = kinds.NamedT()
    assert named.name is None
    with pytest.raises(ValueError, match="Named.name"):
        named.to_bytes()
    named.name = "a"
    assert kinds.NamedT.from_bytes(named.to_bytes()).name == "a"
    assert (kinds.NumberedT().id, kinds.PlacedT().at) == (7, None)
    assert (kinds.NeedyT().ints, kinds.AllT().ints) == (None, None)
    late = kinds.LateT()
    assert late.tone is kinds.Tone.Warm and late.at == kinds.PointT(0, 0)
    assert late.at is not kinds.LateT().at


def test_annotations_give_what_a_field_holds(kinds):
    for holder in (kinds.AllT, kinds.AllT.__init__):
        hints = typing.get_type_hints(holder)
        assert hints["named"] == list[kinds.NamedT] | None
        assert hints["item"] == kinds.NamedT | kinds.PlainT | str | None
    assert typing.get_type_hints(kinds.NeedyT)["at"] is kinds.PointT
    types = {field.name: field.type for field in dataclasses.fields(kinds.AllT)}
    assert (types["at"], types["ints"]) == ("PointT | None", "list[int] | None")
    assert typing.get_type_hints(kinds.AllBuilder.create)["tones"]


def test_field_metadata(kinds):
    attributes = {"unit": '"points"\n', "ui: hidden": "0"}
    assert [field.metadata for field in dataclasses.fields(kinds.PlainT)] == [
        {"name": "n", "id": 1, "attributes": {}},
        {"name": "maxHp", "id": 2, "attributes": attributes},
    ]
    key, _, sides = dataclasses.fields(kinds.CellT)
    assert key.metadata == {"name": "id", "id": 0, "attributes": {}}
    assert sides.metadata == {"name": "sides", "id": 2, "attributes": {"unit": "mm"}}
    ids = {f.name: f.metadata["id"] for f in dataclasses.fields(kinds.AllT)}
    assert (ids["item"], ids["twice_type"], ids["twice"]) == (15, 20, 21)


def test_a_doc_comment_follows_its_field(project):
    module = ast.parse((project / "wire" / "kinds.py").read_text())
    [named] = (node for node in module.body if getattr(node, "name", "") == "NamedT")
    _, field, doc = named.body
    assert field.target.id == "name"
    assert doc.value.value == 'What it is called, with """ and a backslash \\'


def test_union_aliases(kinds):
    assert kinds.ItemT == kinds.NamedT | kinds.PlainT | str
    assert isinstance(kinds.PointT(), kinds.WideT)
    assert kinds.TwiceT is kinds.PlainT
    assert issubclass(kinds.TakenT, kinds.Named.__base__)
    assert not hasattr(kinds, "NothingT")


@pytest.mark.parametrize("first", ["kinds", "cycle"])
def test_an_alias_in_a_cycle_is_complete_whichever_comes_first(project, first):
    program = f"""
import typing, wire.{first}
from wire.cycle import FarT, LoneT, NearT
from wire.kinds import PlainT
def use(far: FarT): ...
assert typing.get_type_hints(use)["far"] == NearT | PlainT
assert isinstance(PlainT(), FarT) and LoneT is PlainT
"""
    check(sys.executable, "-c", program, cwd=project)


def test_an_alias_gives_way_to_an_included_type(write):
    write({"a.fbs": "table UT {}", "b.fbs": 'include "a.fbs"; union U { UT }'})
    assert fbsgen.load("b.fbs").UT.__name__ == "UT"


def test_an_alias_hides_no_type_of_another_include(write):
    write({"a.fbs": "table A {} union U { A }", "b.fbs": "table UT {}"})
    write({"main.fbs": 'include "a.fbs"; include "b.fbs"; table M { u:U; t:UT; }'})
    assert fbsgen.load("main.fbs").UT.__name__ == "UT"
