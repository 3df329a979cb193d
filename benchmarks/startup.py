"""What generating and importing cost, each in a process of its own."""

import itertools
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import large_project
from benchmarks.contenders import CORPUS, ENGINES, NATIVE, PYTHON, Workshop
from benchmarks.scene import SCHEMA
from benchmarks.timing import Cost, Trial, time_ratio, trial, turn

TFLITE = CORPUS / "tflite" / "schema.fbs"
_TIMED_IMPORT = """
import importlib, sys, time, flatbuffers
start = time.process_time()
for name in sys.argv[1:]:
    importlib.import_module(name)
print(time.process_time() - start)
"""


def import_costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    for name, schema in _imported_schemas().items():
        ours = [workshop.ours(schema)[PYTHON]]
        if NATIVE in ENGINES:
            ratio = _import_ratio(ours, ours, rounds, NATIVE)
            yield f"{name} / the same without the native engine", {NATIVE: ratio}
        if schema != SCHEMA:
            theirs = _modules(workshop.theirs(schema))
            ratios = {e: _import_ratio(ours, theirs, rounds, e) for e in ENGINES}
            yield f"{name} / flatc's modules", ratios
            ratio = _import_ratio(_modules(workshop.flatc_mode(schema)), theirs, rounds)
            yield f"{name} in flatc mode / flatc's modules", {PYTHON: ratio}


def import_trials(workshop: Workshop) -> Iterator[Trial]:
    for name, schema in _imported_schemas().items():
        ours = [workshop.ours(schema)[PYTHON]]
        yield name, {e: partial(_import_seconds, ours, e) for e in ENGINES}
        modules = _modules(workshop.flatc_mode(schema))
        yield f"{name} in flatc mode", {
            PYTHON: partial(_import_seconds, modules, PYTHON)
        }


def _imported_schemas() -> dict[str, Path]:
    return {"the scene": SCHEMA} | ({"TFLite": TFLITE} if CORPUS.exists() else {})


def generating_trials(workshop: Workshop) -> Iterator[Trial]:
    folder, chain = workshop.folder, _chain(workshop.folder, 150)
    schemas = {"2,000 tables": _tables(folder, 2000), "150 chained files": chain}
    for name, schema in (_imported_schemas() | schemas).items():
        yield trial(name, {PYTHON: partial(generate_cold, folder, schema)})
    flatc_mode = partial(_generate_as_flatc, folder, sorted(chain.iterdir()))
    yield trial("150 chained files in flatc mode", {PYTHON: flatc_mode})


def generating_costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    folder = workshop.folder
    if CORPUS.exists():
        libraries = partial(_python, folder, "-c", "import lark, jinja2, black")
        generate = partial(generate_cold, folder, TFLITE)
        ratio = time_ratio(generate, libraries, rounds)
        yield "TFLite / import lark, jinja2, black", {PYTHON: ratio}
    large, small = (
        partial(generate_cold, folder, _tables(folder, n)) for n in (2000, 200)
    )
    yield "2,000 tables / 200", {PYTHON: time_ratio(large, small, rounds)}
    chain = _chain(folder, 150)
    flatc_mode = partial(_generate_as_flatc, folder, sorted(chain.iterdir()))
    ratio = time_ratio(flatc_mode, partial(generate_cold, folder, chain), rounds)
    yield "150 chained files: fbsgen flatc / generate", {PYTHON: ratio}


def rerun_costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    """Each run on the large project, as a share of a cold one in the same round."""
    folder, project = workshop.folder, workshop.folder / "large_project"
    schemas, numbers = large_project.write_project(project), itertools.count()

    def add_a_table(schema: Path) -> None:
        with open(project / schema, "a") as file:
            file.write(f"table Added{next(numbers)} {{ id: long; }}\n")
        _generate_again(folder, project)

    jobs = {
        "unchanged": partial(_generate_again, folder, project),
        "unchanged, --check": partial(_generate_again, folder, project, "--check"),
        "a changed leaf": partial(add_a_table, large_project.LEAF),
        "a changed file that all include": partial(add_a_table, large_project.COMMON),
        "fbsgen flatc": partial(_generate_as_flatc, folder, ["-I", project, *schemas]),
    }
    shares: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(min(rounds, 3)):
        cold = turn(partial(generate_cold, folder, project))
        for name, job in jobs.items():
            shares[name].append(turn(job) / cold)
    for name, found in shares.items():
        yield f"60 files: {name} / a cold generate", {PYTHON: statistics.median(found)}


def _python(folder: Path, *arguments: Any, engine: str = PYTHON) -> str:
    """Run Python with its bytecode cache on, as it is for an installed program."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "FBSGEN_ENGINE": engine}
    environment["FBSGEN_CACHE_DIR"] = str(folder / "cache")
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def generate_cold(folder: Path, schema: Path) -> None:
    """A cold run: it starts with no output, and with an empty cache that it fills."""
    shutil.rmtree(folder / "timed", ignore_errors=True)
    shutil.rmtree(folder / "cache", ignore_errors=True)
    _generate_again(folder, schema)


def _generate_again(folder: Path, schema: Path, *flags: str) -> None:
    _python(folder, "-m", "fbsgen", "generate", schema, "-o", "timed", *flags)


def _generate_as_flatc(folder: Path, arguments: list[Any]) -> None:
    shutil.rmtree(folder / "timed", ignore_errors=True)
    flags = "--python", "--gen-object-api", "-o", "timed"
    _python(folder, "-m", "fbsgen", "flatc", *flags, *arguments)


def _chain(folder: Path, count: int) -> Path:
    """A folder of schemas, each of which includes the one before."""
    chain = folder / "chain"
    chain.mkdir(exist_ok=True)
    for n in range(count):
        include = f'include "part{n - 1}.fbs";' if n else ""
        table = f"table T{n} {{ id:long; name:string; before:T{max(n - 1, 0)}; }}"
        (chain / f"part{n}.fbs").write_text(f"{include}\nnamespace chain;\n{table}\n")
    return chain


def _tables(folder: Path, count: int) -> Path:
    path = folder / f"tables{count}.fbs"
    fields = "id:long; name:string; weights:[float]; flag:bool = true; next:T0;"
    path.write_text("".join(f"table T{n} {{ {fields} }}\n" for n in range(count)))
    return path


def _modules(holder: Any) -> list[Any]:
    return [module for module in vars(holder).values() if hasattr(module, "__file__")]


def _import_ratio(
    ours: list[Any], theirs: list[Any], rounds: int, engine: str = PYTHON
) -> float:
    """The time to import `ours` on this engine, over that for `theirs` in pure Python."""
    # The first round writes the bytecode.
    turns = [
        _import_seconds(ours, engine) / _import_seconds(theirs, PYTHON)
        for _ in range(rounds + 1)
    ]
    return statistics.median(turns[1:])


def _import_seconds(modules: list[Any], engine: str) -> float:
    folder = Path(modules[0].__file__).parents[modules[0].__name__.count(".")]
    names = (module.__name__ for module in modules)
    return float(_python(folder, "-c", _TIMED_IMPORT, *names, engine=engine))
