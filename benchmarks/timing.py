"""Times contenders in turns, so that a busy machine slows all of them alike."""

import gc
import resource
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from operator import truediv
from typing import Any

Job = Callable[[], Any]

# The name of a cost, and by engine its ratio to another.
Cost = tuple[str, dict[str, float]]

# Does a job, and returns the seconds that one run of it took.
Timer = Callable[[], float]

# The name of a job, and its timer on each engine, for comparing two revisions.
Trial = tuple[str, dict[str, Timer]]

# A quick job is repeated, so that every turn meets about as much noise as a slow one.
_SHORTEST_TURN = 0.04
# A contender that has used this many seconds sits out the remaining rounds.
ALLOWANCE = 1.5


@dataclass(frozen=True)
class Race:
    """One job, done by each contender. `meaning` must make their results equal."""

    name: str
    jobs: dict[str, Job]
    meaning: Callable[[str, Any], Any] = lambda contender, result: result


def run(race: Race, rounds: int) -> dict[str, float]:
    """Seconds: the first's median, and the others' by their median ratio to it."""
    first, *others = (race.meaning(name, job()) for name, job in race.jobs.items())
    if any(other != first for other in others):
        raise SystemExit(f"{race.name}: the contenders do not give the same values")
    del first, others
    # Otherwise the collector walks all that is loaded, at some contender's expense.
    gc.collect()
    gc.freeze()
    turns: dict[str, list[float]] = {name: [] for name in race.jobs}
    for _ in range(rounds):
        for name, job in race.jobs.items():
            if sum(turns[name]) < ALLOWANCE:
                turns[name].append(turn(job))
    gc.unfreeze()
    own = next(iter(turns.values()))
    typical = statistics.median(own)
    return {
        name: typical * statistics.median(map(truediv, times, own))
        for name, times in turns.items()
    }


def time_ratio(job: Job, peer: Job, rounds: int) -> float:
    """For two jobs whose results differ."""
    times = run(Race("", {"job": job, "peer": peer}, lambda who, result: None), rounds)
    return times["job"] / times["peer"]


def trial(name: str, jobs: Mapping[str, Job]) -> Trial:
    return name, {engine: partial(turn, job) for engine, job in jobs.items()}


def _cpu_time() -> float:
    """Of this process and its children. The wall clock would count other programs."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def turn(job: Job) -> float:
    """The mean time of one run."""
    gc.collect()
    runs, start = 0, _cpu_time()
    while (elapsed := _cpu_time() - start) < _SHORTEST_TURN:
        # In batches, as the quickest jobs take no longer than reading the clock.
        batch = runs // 4 + 1
        for _ in range(batch):
            job()
        runs += batch
    return elapsed / runs
