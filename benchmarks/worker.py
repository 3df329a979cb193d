"""One side of a comparison of revisions: a process that times the jobs it is told to.

`revision.py` starts it with the import path that leads to one revision's fbsgen.
"""

import gc
import importlib
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.contenders import ENGINES, Workshop
from benchmarks.timing import Trial, trial
from benchmarks.workloads import COST_TRIALS, RACES


def serve(parent: Connection) -> None:
    """Announce each trial, then time it on the engines asked for until None comes."""
    workloads, packages = parent.recv()
    for name, folder in packages.items():
        file = importlib.import_module(name).__file__
        if not Path(file or "").is_relative_to(folder):
            sys.exit(f"{name} should come from {folder}, but comes from {file}")
    workshop = Workshop(Path.cwd())
    for workload in workloads:
        for name, timers in _trials(workload, workshop):
            # Otherwise the collector would walk all that is loaded during each turn.
            gc.collect()
            gc.freeze()
            parent.send((workload, name, list(timers)))
            while engine := parent.recv():
                parent.send(timers[engine]())
            gc.unfreeze()
    parent.send(None)


def _trials(workload: str, workshop: Workshop) -> Iterator[Trial]:
    if workload in RACES:
        for race in RACES[workload](workshop):
            yield trial(race.name, {e: race.jobs[e] for e in ENGINES if e in race.jobs})
    if workload in COST_TRIALS:
        yield from COST_TRIALS[workload](workshop)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
