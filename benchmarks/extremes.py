"""What very long names and very many fields cost."""

import gc
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import flatbuffers  # type: ignore[import-untyped]

from benchmarks.contenders import ENGINES, PYTHON, Workshop
from benchmarks.timing import Cost, Trial, time_ratio, trial

_TABLES = 1000
_FEW, _MANY = 1000, 10_000
_SAMPLES = [("int", 1), ("string", "a"), ("float", 0.5), ("[int]", [1])]


def long_name_costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    long, short = (
        partial(_generate, workshop.schema(f"names{most}", _tables(least, most)))
        for least, most in ((60, 126), (6, 12))
    )
    ratio = time_ratio(long, short, rounds)
    yield "generate, type names of 60 to 126 characters / 6 to 12", {PYTHON: ratio}


def long_name_trials(workshop: Workshop) -> Iterator[Trial]:
    job = partial(_generate, workshop.schema("long_names", _tables(60, 126)))
    yield trial("generate, type names of 60 to 126 characters", {PYTHON: job})


def _tables(shortest: int, longest: int) -> str:
    lengths = random.Random(0)
    names = [
        f"T{number}".ljust(lengths.randint(shortest, longest), "x")
        for number in range(_TABLES)
    ]
    return "".join(
        f"table {name} {{ id:long; name:string; one:{other}; many:[{other}]; }}\n"
        for name, other in zip(names, reversed(names), strict=True)
    )


def _generate(schema: Path) -> None:
    """In a process of its own, so that no layout is known from an earlier round."""
    with tempfile.TemporaryDirectory() as output:
        command = sys.executable, "-m", "fbsgen", "generate", str(schema), "-o", output
        environment = os.environ | {"FBSGEN_CACHE_DIR": os.path.join(output, ".cache")}
        subprocess.run(command, check=True, capture_output=True, env=environment)


def first_use_costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    """A type is first used only once, so each round has schemas of its own."""
    ratios: dict[str, list[float]] = {engine: [] for engine in ENGINES}
    for turn in range(min(rounds, 3)):
        for engine in ENGINES:
            few, many = (_first_use(workshop, n, turn, engine) for n in (_FEW, _MANY))
            ratios[engine].append(many / few)
    medians = {engine: statistics.median(found) for engine, found in ratios.items()}
    yield f"every job once, {_MANY:,} fields / {_FEW:,}", medians


def first_use_trials(workshop: Workshop) -> Iterator[Trial]:
    """The narrower table will do here, as the wider takes long to generate each turn."""
    turns = {engine: itertools.count() for engine in ENGINES}

    def seconds(engine: str) -> float:
        return _first_use(workshop, _FEW, next(turns[engine]), engine)

    yield f"every job once, {_FEW:,} fields", {e: partial(seconds, e) for e in ENGINES}


def _first_use(workshop: Workshop, count: int, turn: int, engine: str) -> float:
    samples = {f"f{n}": _SAMPLES[n % len(_SAMPLES)] for n in range(count)}
    fields = "".join(f"{name}:{kind};" for name, (kind, _) in samples.items())
    schema = workshop.schema(f"wide{count}_{turn}", f"table Wide {{ {fields} }}")
    values = {name: value for name, (_, value) in samples.items()}
    module = workshop.ours(schema)[engine]
    gc.collect()
    start = time.process_time()
    _use(module, values)
    return time.process_time() - start


def _use(module: Any, values: dict[str, Any]) -> None:
    obj = module.WideT(**values)
    data = obj.to_bytes()
    # Keywords that are written in source are interned.
    keywords = {name: values[name] for name in map(sys.intern, values)}
    module.WideBuilder.create(flatbuffers.Builder(), **keywords)
    module.Wide.verify(data)
    reader = module.Wide.from_bytes(data)
    for name in values:
        getattr(reader, name)
    if not obj == reader.unpack() == module.WideT.from_json(reader.to_json()):
        raise AssertionError("the table changed on its way")
