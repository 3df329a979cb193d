"""100,000 separate items as an Arrow table, from messages and from a log."""

import importlib
import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped, import-not-found, unused-ignore]

from benchmarks.contenders import ENGINES, NATIVE, PYTHON, Workshop
from benchmarks.peers.ptars import PTARS, Ptars
from benchmarks.scene import SCHEMA, Ours, Row, make_rows
from benchmarks.timing import Cost, Job, Race, Trial, time_ratio, trial

JSON_LINES = "pyarrow, JSON Lines"
_COUNT = 100_000
_NAMES = "id", "name", "kind", "hp", "score", "active", "pos", "tags"
_KINDS = "Rock", "Tree", "Water"


def races(workshop: Workshop) -> Iterator[Race]:
    modules, rows, ptars = workshop.ours(SCHEMA), make_rows(_COUNT), Ptars()
    items = Ours(modules[ENGINES[0]]).objects(rows).items
    messages = [item.to_bytes() for item in items]

    def from_messages(m: Any) -> Any:
        return pa.table(_support(m).records(m.Item, messages))

    jobs: dict[str, Job] = {e: partial(from_messages, m) for e, m in modules.items()}
    jobs[PTARS] = partial(ptars.to_arrow, ptars.messages(rows))
    yield Race("messages to an Arrow table", jobs, _values)

    log = _write_log(workshop.folder / "items.log", items)
    jobs = {e: partial(_from_log, m, log) for e, m in modules.items()}
    jobs[JSON_LINES] = _json_reader(workshop.folder / "items.jsonl", rows)
    yield Race("a log to an Arrow table", jobs, _values)


def costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    modules = workshop.ours(SCHEMA)
    items = Ours(modules[ENGINES[0]]).objects(make_rows(_COUNT)).items
    growth, threads = {}, {}
    for engine, m in modules.items():
        some = _share_of(engine, items)
        small = _write_log(workshop.folder / "small.log", some)
        large = _write_log(workshop.folder / "large.log", some, times=10)
        jobs = partial(_from_log, m, large), partial(_from_log, m, small)
        growth[engine] = time_ratio(*jobs, rounds)
        if engine == NATIVE:
            log = _support(m).open_log(m.Item, large)
            turns = [(_elapsed(log, 2), _elapsed(log, 1)) for _ in range(rounds)]
            two, one = map(min, zip(*turns, strict=True))
            threads[engine] = two / one
    yield "a log of ten times the records, to an Arrow table", growth
    yield "two parts on two threads against one, by the wall clock", threads


def trials(workshop: Workshop) -> Iterator[Trial]:
    """The long log of `costs`. The short one is a race, which is compared anyway."""
    modules = workshop.ours(SCHEMA)
    items = Ours(modules[ENGINES[0]]).objects(make_rows(_COUNT)).items
    jobs = {}
    for engine, m in modules.items():
        path = workshop.folder / f"{engine}.log"
        log = _write_log(path, _share_of(engine, items), times=10)
        jobs[engine] = partial(_from_log, m, log)
    yield trial("a long log to an Arrow table", jobs)


def _share_of(engine: str, items: list[Any]) -> list[Any]:
    """The Python engine would take too long over all the items."""
    return items[: _COUNT // 20] if engine == PYTHON else items


def _support(m: Any) -> Any:
    return importlib.import_module(f"{m.__package__}.fbs_support")


def _write_log(path: Path, items: list[Any], times: int = 1) -> Path:
    path.write_bytes(b"".join(i.to_bytes(size_prefixed=True) for i in items) * times)
    return path


def _from_log(m: Any, path: Path) -> Any:
    return pa.table(_support(m).open_log(m.Item, path))


def _elapsed(log: Any, threads: int) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(pa.table, log.split(2)))
    return time.perf_counter() - start


def _json_reader(path: Path, rows: list[Row]) -> Job:
    with path.open("w") as file:
        for row in rows:
            item: dict[str, Any] = dict(zip(_NAMES, row, strict=True))
            item["pos"] = dict(zip("xyz", item["pos"], strict=True))
            print(json.dumps(item, separators=(",", ":")), file=file)
    reader = importlib.import_module("pyarrow.json")
    return partial(reader.read_json, path, reader.ReadOptions(use_threads=False))


def _values(contender: str, table: Any) -> Any:
    columns = table.to_pydict()
    if contender in ENGINES:
        columns["kind"] = [_KINDS.index(name) for name in columns["kind"]]
    return columns
