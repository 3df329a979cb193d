"""Times contenders in turns, so that a busy machine slows all of them alike."""

import gc
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from operator import truediv
from typing import Any

Job = Callable[[], Any]

# A quick job is repeated, so that every turn meets about as much noise as a slow one.
_SHORTEST_TURN = 0.1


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
    turns: dict[str, list[float]] = {name: [] for name in race.jobs}
    for _ in range(rounds):
        for name, job in race.jobs.items():
            turns[name].append(_turn(job))
    own = next(iter(turns.values()))
    typical = statistics.median(own)
    return {
        name: typical * statistics.median(map(truediv, times, own))
        for name, times in turns.items()
    }


def _turn(job: Job) -> float:
    """The mean time of one run."""
    gc.collect()
    runs, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < _SHORTEST_TURN:
        job()
        runs += 1
    return elapsed / runs
