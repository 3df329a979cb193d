"""100,000 items as separate records: made from an Arrow table, and read from a file."""

import importlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped, import-not-found, unused-ignore]

from benchmarks.contenders import ENGINES, TUNED_MSGSPEC, Workshop
from benchmarks.peers.ptars import PTARS, Ptars
from benchmarks.peers.structs import struct_peers
from benchmarks.scene import SCHEMA, Ours, Row, attribute_rows, make_rows
from benchmarks.timing import Job, Race

# ptars gives one Arrow array. This goes on to a list of bytes, which is what we give.
PTARS_LIST = "ptars, to a list"


def races(workshop: Workshop) -> Iterator[Race]:
    modules, rows = workshop.ours(SCHEMA), make_rows(100_000)
    fastest = modules[ENGINES[0]]
    table = pa.table(fastest.Scene.from_bytes(Ours(fastest).create(rows)).items)
    yield _to_messages_race(modules, rows, table)
    yield _counting_race(workshop, modules, rows, table)


def _support_of(m: Any) -> Any:
    return importlib.import_module(f"{m.__package__}.fbs_support")


def _to_messages_race(modules: dict[str, Any], rows: list[Row], table: Any) -> Race:
    ptars, fastest = Ptars(), modules[ENGINES[0]]
    jobs: dict[str, Job] = {
        engine: partial(_support_of(m).to_records, m.Item, table)
        for engine, m in modules.items()
    }
    jobs[PTARS] = partial(ptars.from_arrow, ptars.to_arrow(ptars.messages(rows)))
    jobs[PTARS_LIST] = lambda: jobs[PTARS]().to_pylist()

    def meaning(who: str, messages: Any) -> Any:
        if who in (PTARS, PTARS_LIST):
            items = ptars.items(pa.array(messages))
        else:
            items = [fastest.Item.verify(message) for message in messages]
        return [(*row[:-1], list(row[-1])) for row in attribute_rows(items)]

    return Race("an Arrow table to messages", jobs, meaning)


def _counting_race(
    workshop: Workshop, modules: dict[str, Any], rows: list[Row], table: Any
) -> Race:
    """msgspec's file has the same prefixes as ours, and one decoder reads it all."""
    ours, theirs = workshop.folder / "counted.log", workshop.folder / "counted.msgpack"
    fastest, peer = modules[ENGINES[0]], struct_peers(workshop)[TUNED_MSGSPEC]
    records = _support_of(fastest).to_records(fastest.Item, table, size_prefixed=True)
    ours.write_bytes(b"".join(records))
    messages = map(peer.encode, peer.objects(rows).items)
    theirs.write_bytes(b"".join(len(m).to_bytes(4, "little") + m for m in messages))
    decode = importlib.import_module("msgspec.msgpack").Decoder(peer.m.Item).decode

    def count(read_stream: Any, cls: Any) -> int:
        found = 0
        with ours.open("rb") as file:
            for item in read_stream(cls, file):
                if item.hp > 60:
                    found += 1
        return found

    def count_with_msgspec() -> int:
        found, number = 0, int.from_bytes
        with theirs.open("rb") as file:
            read = file.read
            while prefix := read(4):
                if decode(read(number(prefix, "little"))).hp > 60:
                    found += 1
        return found

    jobs: dict[str, Job] = {
        engine: partial(count, _support_of(m).read_stream, m.Item)
        for engine, m in modules.items()
    }
    jobs[TUNED_MSGSPEC] = count_with_msgspec
    return Race("count a file's records by one field", jobs)
