"""Times contenders in turns, so that a busy machine slows all of them alike."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Job = Callable[[], Any]

# A quick job is repeated, or it would only ever meet the caches that others left cold.
_SHORTEST_TURN = 0.03


@dataclass(frozen=True)
class Race:
    """One job, done by each contender. `meaning` must make their results equal."""

    name: str
    jobs: dict[str, Job]
    meaning: Callable[[str, Any], Any] = lambda contender, result: result


def run(race: Race, rounds: int) -> dict[str, float]:
    """Each contender's best time in seconds."""
    first, *others = (race.meaning(name, job()) for name, job in race.jobs.items())
    if any(other != first for other in others):
        raise SystemExit(f"{race.name}: the contenders do not give the same values")
    del first, others
    best = dict.fromkeys(race.jobs, float("inf"))
    for _ in range(rounds):
        for name, job in race.jobs.items():
            gc.collect()
            turn_ends = time.perf_counter() + _SHORTEST_TURN
            while (start := time.perf_counter()) < turn_ends:
                result = job()
                best[name] = min(best[name], time.perf_counter() - start)
                del result
    return best
