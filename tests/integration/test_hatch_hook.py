"""The build hook under the real hatchling and `python -m build`."""

import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from helpers.packages import tree
from helpers.tools import check, need_module

SCHEMA = "table A { x:int; }"
WHEEL = "[tool.hatch.build.targets.wheel]\n"
SDIST = "[tool.hatch.build.targets.sdist]\n"


@pytest.fixture
def project(write):
    need_module("hatchling")

    def write_project(schemas="schemas", output="app/wire", more="", package="app"):
        config = (
            '[build-system]\nrequires = []\nbuild-backend = "hatchling.build"\n'
            '[project]\nname = "app"\nversion = "1"\n[tool.hatch.build.hooks.fbsgen]\n'
            f'[tool.fbsgen]\nschemas = ["{schemas}"]\noutput = "{output}"\n{more}'
        )
        write({"p/pyproject.toml": config, f"p/{package}/__init__.py": ""})
        write({f"p/{schemas}/a.fbs": SCHEMA, "p/.gitignore": "wire\n"})

    return write_project


def hatchling(target, folder="p"):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False
    )


def wheel(folder="p"):
    with zipfile.ZipFile(next(Path(folder, "dist").glob("*.whl"))) as archive:
        names = archive.namelist()
        assert len(names) == len(set(names))
        return {name: archive.read(name).decode() for name in names}


def unpacked_sdist():
    assert hatchling("sdist").returncode == 0
    with tarfile.open("p/dist/app-1.tar.gz") as archive:
        archive.extractall("unpacked", filter="data")
    return "unpacked/app-1"


@pytest.mark.parametrize(
    ("schemas", "more"),
    [("../schemas", ""), ("schemas", SDIST + 'only-include = ["app/__init__.py"]')],
)
def test_wheel_from_an_sdist_without_schemas_has_its_modules(project, schemas, more):
    need_module("build")
    project(schemas, more=more)
    check(sys.executable, "-m", "build", "--no-isolation", "p")
    assert {"app/wire/a.py", "app/wire/fbs_support/__init__.py"} < wheel().keys()


def test_overwritten_edit_is_reported(project):
    project()
    assert hatchling("wheel").returncode == 0
    module = Path("p/app/wire/a.py")
    module.write_text(module.read_text() + "mine = 1\n")
    done = hatchling("wheel")
    assert done.returncode == 0 and "a.py: warning: its edits" in done.stderr


@pytest.mark.parametrize("more", ["", WHEEL + 'force-include = { "app/wire" = "w" }'])
def test_backups_are_not_packed(project, write, more):
    project(more=more)
    write({"p/.gitignore": "", "p/app/notes.orig": ""})
    assert hatchling("wheel").returncode == 0
    module = Path("p/app/wire/a.py")
    module.write_text(module.read_text() + "mine = 1\n")
    assert hatchling("wheel").returncode == 0
    assert Path("p/app/wire/a.py.orig").read_text().endswith("mine = 1\n")
    assert [name for name in wheel() if ".orig" in name] == ["app/notes.orig"]
    assert [name for name in tree(unpacked_sdist()) if ".orig" in name] == [
        "app/notes.orig"
    ]


def test_schemas_that_lie_beside_an_unpacked_sdist_are_not_its_own(project, write):
    project("../schemas")
    folder = unpacked_sdist()
    write({"unpacked/schemas/a.fbs": "table Stranger {}"})
    assert hatchling("wheel", folder).returncode == 0
    assert "class A(" in wheel(folder)["app/wire/a.py"]


def test_sdist_with_some_of_the_schemas_keeps_all_modules(project, write):
    project(more=SDIST + 'exclude = ["b.fbs"]')
    write({"p/schemas/b.fbs": "table B {}"})
    folder = unpacked_sdist()
    assert hatchling("wheel", folder).returncode == 0
    assert "app/wire/b.py" in wheel(folder)


def test_a_patch_to_a_schema_in_an_sdist_counts(project, write):
    project()
    folder = unpacked_sdist()
    write({f"{folder}/schemas/a.fbs": "table Patched {}"})
    assert hatchling("wheel", folder).returncode == 0
    assert "class Patched(" in wheel(folder)["app/wire/a.py"]


@pytest.mark.parametrize(
    ("package", "output", "more", "packed"),
    [
        ("app", "wire", "", ["wire/a.py"]),
        ("src/app", "src/wire", "", ["wire/a.py"]),
        ("src/app", "src/app/wire", "", ["app/wire/a.py"]),
        ("app", "wire", WHEEL + 'packages = ["app"]', ["wire/a.py"]),
        ("app", "wire", WHEEL + 'force-include = { wire = "app/w" }', ["app/w/a.py"]),
        ("app", "../w", WHEEL + 'force-include = { "../w" = "app/w" }', ["app/w/a.py"]),
        ("app", "tests/wire", WHEEL + 'exclude = ["tests"]', []),
    ],
)
def test_output_is_packed_once_wherever_it_is(project, package, output, more, packed):
    project(output=output, more=more, package=package)
    assert hatchling("wheel").returncode == 0
    names = wheel().keys()
    assert [name for name in names if name.endswith("/a.py")] == packed
    inits = [name.replace("a.py", "__init__.py") for name in packed]
    assert {"app/__init__.py", *inits} < names


def test_output_outside_the_project_is_an_error(project):
    project(output="../wire")
    done = hatchling("wheel")
    assert done.returncode == 1 and "outside the project" in done.stderr


def test_editable_wheel_holds_no_copy_that_would_go_stale(project):
    project(output="wire", more=WHEEL + 'dev-mode-dirs = ["."]')
    assert hatchling("wheel:editable").returncode == 0
    assert Path("p/wire/a.py").exists() and "wire/a.py" not in wheel()
