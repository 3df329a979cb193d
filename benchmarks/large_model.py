"""What it costs to rename a tensor in a mapped TFLite model of 1 GB."""

import mmap
import random
import re
import shutil
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.contenders import CORPUS, Workshop
from benchmarks.timing import Cost, Job, Trial, time_ratio, trial

_WEIGHTS, _WEIGHT_SIZE = 500, 2 * 10**6
_PROCESS = Path("/proc/self")


def costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    if not CORPUS.exists():
        return
    modules, source, target = _prepare(workshop)

    def each(measure: Callable[[Any], float]) -> dict[str, float]:
        return {engine: measure(module) for engine, module in modules.items()}

    def rename(m: Any) -> Job:
        return partial(_rename, m, source, target)

    copy = partial(_copy, source, target)
    yield "rename and dump / copy the file: time", each(
        lambda m: time_ratio(rename(m), copy, rounds)
    )
    yield "rename and dump: peak heap, MB", each(lambda m: _heap(rename(m)) / 1e6)
    if _PROCESS.exists():
        size = source.stat().st_size
        yield "to_bytes: peak resident memory / its result", each(
            lambda m: _resident(_model(m).to_bytes) / size
        )


def trials(workshop: Workshop) -> Iterator[Trial]:
    if CORPUS.exists():
        modules, source, target = _prepare(workshop)
        jobs = {e: partial(_rename, m, source, target) for e, m in modules.items()}
        yield trial("rename and dump", jobs)


def _prepare(workshop: Workshop) -> tuple[dict[str, Any], Path, Path]:
    """Write the model. Return each engine's module, the file, and one for the result."""
    modules = workshop.ours(CORPUS / "tflite" / "schema.fbs")
    source, target = workshop.folder / "large.tflite", workshop.folder / "edited.tflite"
    first = next(iter(modules.values()))
    _dump(first, _model(first), source)
    return modules, source, target


def _model(m: Any) -> Any:
    weights = random.Random(0).randbytes(_WEIGHT_SIZE)
    tensors = [
        m.TensorT(name=f"weights{n}", shape=[_WEIGHT_SIZE // 4], buffer=n)
        for n in range(_WEIGHTS)
    ]
    buffers = [m.BufferT(data=weights) for _ in tensors]
    return m.ModelT(subgraphs=[m.SubGraphT(tensors=tensors)], buffers=buffers)


def _dump(m: Any, model: Any, path: Path) -> None:
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        import_module(".fbs_support", m.__package__).dump(model, file)


def _rename(m: Any, source: Path, target: Path) -> None:
    with source.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    model = m.ModelT.from_bytes(mapped, copy=False)
    model.subgraphs[0].tensors[0].name = "renamed"
    _dump(m, model, target)


def _copy(source: Path, target: Path) -> None:
    target.unlink(missing_ok=True)
    shutil.copyfile(source, target)


def _heap(job: Job) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _resident(job: Job) -> int:
    """How far Linux sees the process grow, which counts mapped memory too."""

    def peak() -> int:
        (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", (_PROCESS / "status").read_text())
        return 1024 * int(kilobytes)

    (_PROCESS / "clear_refs").write_text("5")
    before = peak()
    job()
    return peak() - before
