"""Holds the layout that docs/internals.md describes."""

from graphlib import CycleError, TopologicalSorter

import pytest
from helpers.imports import ImportGraph
from helpers.tools import REPOSITORY

# The parts of each package, from the top. A part imports only from later lines,
# so parts on one line do not import each other.
LAYERS = {
    "fbsgen": [
        "__init__ __main__",
        "cli",
        "project",
        "output",
        "breaking inspection",
        "codegen",
        "frontend",
        "ir reflection",
        "_loaded _version diagnostics support",
    ],
    "fbsgen.codegen": ["__init__", "bfbs fbs flatc json_schema python", "common"],
    "fbsgen.support": [
        "__init__",
        "format2",
        "api",
        "columns",
        "engine",
        "pure",
        "wire",
        "descriptors",
        "enums",
        "deferred errors",
        "paths",
    ],
}


@pytest.fixture(scope="module")
def graph():
    return ImportGraph(REPOSITORY / "fbsgen")


def is_within(module, package):
    return f"{module}.".startswith(f"{package}.")


def part_of(module, package):
    return module.removeprefix(package)[1:].partition(".")[0] or "__init__"


def imports_from(graph, package):
    return [
        (module, imported)
        for module, all_imported in graph.imports.items()
        for imported in sorted(all_imported)
        if is_within(module, package)
    ]


def upward_imports(graph, package, layers):
    depths = {part: n for n, line in enumerate(layers) for part in line.split()}
    parts = {part_of(m, package) for m in graph.imports if is_within(m, package)}
    assert parts == depths.keys(), "every part needs its place in LAYERS"
    found = []
    for module, imported in imports_from(graph, package):
        if is_within(imported, package):
            source, target = part_of(module, package), part_of(imported, package)
            if source != target and depths[target] <= depths[source]:
                found.append((module, imported))
    return found


def find_cycle(graph):
    try:
        TopologicalSorter(graph.imports).prepare()
    except CycleError as error:
        return error.args[1]
    return []


@pytest.mark.parametrize("package", LAYERS)
def test_each_part_imports_only_from_those_below_it(graph, package):
    assert upward_imports(graph, package, LAYERS[package]) == []


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("fbsgen.support", ()),
        ("fbsgen.ir", ("fbsgen.diagnostics",)),
        ("fbsgen.reflection", ("fbsgen.support",)),
        (
            "fbsgen.frontend",
            ("fbsgen.diagnostics", "fbsgen.ir", "fbsgen.reflection", "fbsgen.support"),
        ),
    ],
)
def test_the_lowest_layers_stand_alone(graph, package, allowed):
    assert [
        (module, imported)
        for module, imported in imports_from(graph, package)
        if not any(is_within(imported, other) for other in (package, *allowed))
    ] == []


def test_there_is_no_import_cycle(graph):
    assert find_cycle(graph) == []


def test_only_load_imports_by_a_computed_name(graph):
    assert graph.computed == {"fbsgen.project.loading"}


@pytest.mark.parametrize(
    "text",
    [
        "import app.top",
        "from app import top",
        "from ..top import name",
        "def late():\n    from .. import top",
        "if TYPE_CHECKING:\n    from app.top import Name",
        "importlib.import_module('app.top')",
    ],
)
def test_the_checks_see_every_way_to_import(text, write, tmp_path):
    write({"app/top.py": "from app import low", "app/low/__init__.py": text})
    graph = ImportGraph(tmp_path / "app")
    assert upward_imports(graph, "app", ["top", "low"]) == [("app.low", "app.top")]
    assert set(find_cycle(graph)) == {"app.low", "app.top"}
    assert not graph.computed


@pytest.mark.parametrize(
    "text",
    [
        "importlib.import_module(f'app.{name}')",
        "from importlib import import_module as get\nget(name)",
        "__import__(name)",
    ],
)
def test_the_checks_see_a_computed_name(text, write, tmp_path):
    write({"app/one.py": text})
    assert ImportGraph(tmp_path / "app").computed == {"app.one"}
