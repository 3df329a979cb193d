"""Start-up and scaling: what generating and importing cost, and how work grows."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import scene
from benchmarks.contenders import CORPUS, Workshop
from benchmarks.timing import Job, Race, run

Ratio = tuple[str, float]

_TIMED_IMPORT = """
import importlib, sys, time, flatbuffers
start = time.perf_counter()
for name in sys.argv[1:]:
    importlib.import_module(name)
print(time.perf_counter() - start)
"""


def ratios(workshop: Workshop, ours: scene.Ours, rounds: int) -> Iterator[Ratio]:
    folder = workshop.folder
    if CORPUS.exists():
        tflite = CORPUS / "tflite" / "schema.fbs"
        libraries = partial(_python, folder, "-c", "import lark, jinja2, black")
        generate = partial(_generate, folder, tflite)
        yield "generate TFLite / import lark, jinja2, black", _ratio(
            generate, libraries, rounds
        )
        yield "import TFLite / import flatc's modules", _imports(
            workshop, tflite, rounds
        )
    large, small = (partial(_generate, folder, _tables(folder, n)) for n in (2000, 200))
    yield "generate 2,000 tables / 200", _ratio(large, small, min(rounds, 3))

    def whole_cycle(rows: list[scene.Row]) -> Any:
        data = ours.create(rows)
        return ours.read(data), ours.m.Scene.verify(data).unpack()

    many, few = (partial(whole_cycle, scene.make_rows(n)) for n in (20_000, 2000))
    yield "20,000 items / 2,000: time", _ratio(many, few, rounds)
    yield "20,000 items / 2,000: peak memory", _peak(many) / _peak(few)


def _ratio(job: Job, peer: Job, rounds: int) -> float:
    times = run(Race("", {"job": job, "peer": peer}, lambda who, result: None), rounds)
    return times["job"] / times["peer"]


def _peak(job: Job) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _python(folder: Path, *arguments: Any) -> str:
    """Run Python with its bytecode cache on, as it is for an installed program."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def _generate(folder: Path, schema: Path) -> None:
    shutil.rmtree(folder / "timed", ignore_errors=True)
    _python(folder, "-m", "fbsgen", "generate", schema, "-o", "timed")


def _tables(folder: Path, count: int) -> Path:
    path = folder / f"tables{count}.fbs"
    fields = "id:long; name:string; weights:[float]; flag:bool = true; next:T0;"
    path.write_text("".join(f"table T{n} {{ {fields} }}\n" for n in range(count)))
    return path


def _imports(workshop: Workshop, schema: Path, rounds: int) -> float:
    ours = workshop.ours(schema).__name__
    modules = [
        m for m in vars(workshop.theirs(schema)).values() if hasattr(m, "__file__")
    ]
    theirs_folder = Path(modules[0].__file__).parents[1]
    times = [
        (
            float(_python(workshop.folder, "-c", _TIMED_IMPORT, ours)),
            float(
                _python(
                    theirs_folder, "-c", _TIMED_IMPORT, *(m.__name__ for m in modules)
                )
            ),
        )
        for _ in range(rounds + 1)
    ]
    return min(pair[0] for pair in times) / min(pair[1] for pair in times)
