"""What each release generated and stored, under today's fbsgen."""

import shutil
import sys

import pytest
from helpers.packages import tree
from helpers.release import FIRST_RELEASE, RELEASES, SECOND_RELEASE, Release
from helpers.stored_data import (
    DUMP,
    ERRORS,
    GENERATED,
    LOAD,
    LOADED,
    OBJECTS,
    READERS,
    SCHEMAS,
)
from helpers.tools import check

import fbsgen

pytestmark = pytest.mark.slow

VALUES = {FIRST_RELEASE: OBJECTS + ERRORS, SECOND_RELEASE: OBJECTS + ERRORS + READERS}


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    return Release(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def released(release, tmp_path_factory):
    """A project as a release left it, with its bytecode and its stored data."""
    folder = tmp_path_factory.mktemp("project")
    for name, text in SCHEMAS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    release("generate", folder / "schemas", "-o", folder / "wire")
    release.python("-c", GENERATED + VALUES[release.commit] + DUMP, cwd=folder)
    return folder


@pytest.fixture(params=[None, "lender"], ids=["own support", "borrowed support"])
def support(request, released, tmp_path, monkeypatch):
    """Upgrades a copy of that project in the working folder."""
    shutil.copytree(released, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    if request.param:
        fbsgen.generate("schemas/parts", request.param)
    fbsgen.generate("schemas", "wire", support=request.param)
    return request.param


def import_error(module):
    code = f"try: import {module}\nexcept ImportError as error: print(error)"
    return check(sys.executable, "-c", code)


def test_one_run_leaves_what_a_fresh_one_does(support, released):
    fbsgen.generate("schemas", "fresh", support=support)
    assert tree("wire") == tree("fresh") != tree(released / "wire")


@pytest.mark.usefixtures("support")
def test_pickles_buffers_and_json_still_open(release):
    check(sys.executable, "-c", GENERATED + VALUES[release.commit] + LOAD)


def test_pickles_of_loaded_types_still_open(write, tmp_path):
    write(SCHEMAS)
    program = LOADED + VALUES[SECOND_RELEASE]
    release = Release(SECOND_RELEASE, tmp_path / "release")
    release.python("-c", program + DUMP, cwd=tmp_path)
    check(sys.executable, "-c", program + LOAD)


def test_pickles_of_today_open_after_a_switch_to_a_borrowed_support(write):
    write(SCHEMAS)
    program = GENERATED + OBJECTS + ERRORS + READERS
    fbsgen.generate("schemas", "wire")
    check(sys.executable, "-c", program + DUMP)
    fbsgen.generate("schemas/parts", "lender")
    fbsgen.generate("schemas", "wire", support="lender")
    check(sys.executable, "-c", program + LOAD)


@pytest.mark.usefixtures("support")
@pytest.mark.parametrize("module", ["hero", "hero_grpc"])
def test_released_module_cannot_import_the_support_of_today(module, released):
    shutil.copy(released / "wire" / f"{module}.py", "wire")
    assert "wire.fbs_support" in import_error(f"wire.{module}")


def test_module_of_today_cannot_import_a_released_support(released, write, monkeypatch):
    # Today's native engine, if it were forced, would refuse that support first.
    monkeypatch.delenv("FBSGEN_ENGINE", raising=False)
    write(SCHEMAS)
    fbsgen.generate("schemas", "wire")
    shutil.rmtree("wire/fbs_support")
    shutil.copytree(released / "wire" / "fbs_support", "wire/fbs_support")
    assert "wire.fbs_support" in import_error("wire.hero")


def test_borrowing_from_a_release_names_both_packages(released, write):
    write({"own/main.fbs": 'include "hero.fbs"; table Team { lead:Hero; }'})
    shutil.copytree(released / "wire", "wire")
    fbsgen.generate("own", "teams", extern={released / "schemas": "wire"})
    message = import_error("teams.main")
    assert message.startswith("teams.fbs_support cannot use the support of wire ")
    assert "regenerate both" in message
