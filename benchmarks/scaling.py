"""What ten times the items costs, in time and in memory."""

import gc
import tracemalloc
from collections.abc import Iterator
from functools import partial

from benchmarks.contenders import MSGSPEC, NATIVE, Workshop
from benchmarks.peers.structs import struct_peers
from benchmarks.scene import SCHEMA, Ours, make_rows
from benchmarks.timing import Cost, Job, Trial, time_ratio, trial

_FEW, _MANY = 2000, 20_000


def costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    sides = {engine: Ours(m) for engine, m in workshop.ours(SCHEMA).items()}
    few, many = (
        {engine: _jobs(side, count) for engine, side in sides.items()}
        for count in (_FEW, _MANY)
    )
    for name in next(iter(few.values())):
        pairs = {engine: (many[engine][name], few[engine][name]) for engine in sides}
        times = {e: time_ratio(*pair, rounds) for e, pair in pairs.items()}
        yield f"{name}, {_MANY:,} items / {_FEW:,}: time", times
        peaks = {e: _peak(large) / _peak(small) for e, (large, small) in pairs.items()}
        yield f"{name}, {_MANY:,} items / {_FEW:,}: peak memory", peaks
    yield from _peer_costs(workshop, rounds)


def trials(workshop: Workshop) -> Iterator[Trial]:
    jobs = {e: _jobs(Ours(m), _MANY) for e, m in workshop.ours(SCHEMA).items()}
    for name in next(iter(jobs.values())):
        yield trial(f"{name}, {_MANY:,} items", {e: jobs[e][name] for e in jobs})


def _peer_costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    """Shows how much of the growth comes from making that many Python objects."""
    peer = struct_peers(workshop)[MSGSPEC]
    many, few = (peer.create(make_rows(count)) for count in (_MANY, _FEW))
    for name, job in {"read": peer.read, "from_bytes": peer.decode}.items():
        ratio = time_ratio(partial(job, many), partial(job, few), rounds)
        yield f"msgspec's {name}, {_MANY:,} items / {_FEW:,}: time", {NATIVE: ratio}


def _jobs(side: Ours, count: int) -> dict[str, Job]:
    rows = make_rows(count)
    data = side.create(rows)
    reader = side.m.Scene.from_bytes(data)
    return {
        "create": partial(side.create, rows),
        "read": partial(side.read, data),
        "verify": partial(side.m.Scene.verify, data),
        "to_bytes": reader.unpack().to_bytes,
        "from_bytes": partial(side.m.SceneT.from_bytes, data),
        "to_json": reader.to_json,
        "from_json": partial(side.m.SceneT.from_json, reader.to_json()),
    }


def _peak(job: Job) -> int:
    """Of what comes from Python's allocators."""
    # This empties Python's free lists, which would hide much of the smaller run.
    gc.collect()
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
