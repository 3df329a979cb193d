"""Start-up and scaling: what generating and importing cost, and how work grows."""

import gc
import os
import shutil
import statistics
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
        yield "generate TFLite / import lark, jinja2, black", time_ratio(
            generate, libraries, rounds
        )
        theirs = _modules(workshop.theirs(tflite))
        for name, modules in (
            ("import TFLite", [workshop.ours(tflite)]),
            ("flatc mode: import TFLite", _modules(workshop.flatc_mode(tflite))),
        ):
            yield f"{name} / import flatc's modules", import_ratio(
                modules, theirs, rounds
            )
    large, small = (partial(_generate, folder, _tables(folder, n)) for n in (2000, 200))
    yield "generate 2,000 tables / 200", time_ratio(large, small, min(rounds, 3))

    def whole_cycle(rows: list[scene.Row]) -> Any:
        data = ours.create(rows)
        return ours.read(data), ours.m.Scene.verify(data).unpack()

    # Otherwise the collector walks all that earlier jobs loaded, in the larger run only.
    gc.collect()
    gc.freeze()
    many, few = (partial(whole_cycle, scene.make_rows(n)) for n in (20_000, 2000))
    yield "20,000 items / 2,000: time", time_ratio(many, few, rounds)
    yield "20,000 items / 2,000: peak memory", _peak(many) / _peak(few)


def time_ratio(job: Job, peer: Job, rounds: int) -> float:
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


def _modules(holder: Any) -> list[Any]:
    return [module for module in vars(holder).values() if hasattr(module, "__file__")]


def import_ratio(ours: list[Any], theirs: list[Any], rounds: int) -> float:
    def seconds(modules: list[Any]) -> float:
        folder = Path(modules[0].__file__).parents[modules[0].__name__.count(".")]
        return float(
            _python(folder, "-c", _TIMED_IMPORT, *(m.__name__ for m in modules))
        )

    # The first round writes the bytecode.
    turns = [seconds(ours) / seconds(theirs) for _ in range(rounds + 1)]
    return statistics.median(turns[1:])
