"""`make lint` holds the layers. These tests cover what import-linter cannot see."""

import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest
from helpers.tools import REPOSITORY

# A call that imports anything but another project's module, named in a plain string.
DYNAMIC_IMPORT = re.compile(
    r"""\b(import_module|__import__|resolve_name|run_module)
        (\ as\ |\((?!\s*"(?!fbsgen|\.)))""",
    re.VERBOSE,
)


def test_no_import_cycle_passes_through_an_init_file():
    """import-linter compares a package's children, but not the package with them."""
    graph = grimp.build_graph("fbsgen", cache_dir=None)
    imports = {m: graph.find_modules_directly_imported_by(m) for m in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("fbsgen.cli.main") < order.index("fbsgen.cli")


def test_only_load_imports_by_a_computed_name():
    found = [
        path.relative_to(REPOSITORY).as_posix()
        for path in (REPOSITORY / "fbsgen").rglob("*.py")
        if DYNAMIC_IMPORT.search(path.read_text(encoding="utf-8"))
    ]
    assert found == ["fbsgen/project/loading.py"]


@pytest.mark.slow
def test_the_linter_refuses_imports_that_are_hidden_in_functions(tmp_path):
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "fbsgen", tmp_path / "fbsgen", ignore=unwanted)
    for module, imported in {
        "output/one": "output.two",
        "output/two": "output.one",
        "support/wire/upward": "support.engine",
    }.items():
        text = f"def late():\n    import fbsgen.{imported}\n"
        (tmp_path / "fbsgen" / f"{module}.py").write_text(text)
    linter = Path(sys.executable).with_name("lint-imports")
    done = subprocess.run(
        [linter, "--config", REPOSITORY / ".importlinter"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert "There is no import cycle BROKEN" in done.stdout
    assert "The layers of the support BROKEN" in done.stdout
