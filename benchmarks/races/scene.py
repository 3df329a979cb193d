"""Many small tables, and a message of just one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.contenders import ENGINES, PROTOBUF, THEIRS, Workshop
from benchmarks.peers.flatc import Flatc, flatc_pack
from benchmarks.peers.protobuf import Protobuf
from benchmarks.peers.structs import struct_peers
from benchmarks.scene import SCHEMA, Ours, Row, attribute_rows, make_rows
from benchmarks.timing import Job, Race


class _Contenders:
    def __init__(self, workshop: Workshop) -> None:
        self.ours = {engine: Ours(m) for engine, m in workshop.ours(SCHEMA).items()}
        self.flatc, self.protobuf = Flatc(workshop.theirs(SCHEMA)), Protobuf()
        self.structs = struct_peers(workshop)
        self.all: dict[str, Any] = {
            **self.ours,
            THEIRS: self.flatc,
            PROTOBUF: self.protobuf,
            **self.structs,
        }

    def each(self, job_for: Callable[[Any], Job]) -> dict[str, Job]:
        return {who: job_for(side) for who, side in self.all.items()}

    def on_engines(self, job_for: Callable[[Ours], Job]) -> dict[str, Job]:
        return {engine: job_for(side) for engine, side in self.ours.items()}

    def rows_in(self, who: str, data: bytes) -> Any:
        """What fbsgen wrote is read by flatc's code."""
        return self.all[THEIRS if who in ENGINES else who].read(data)

    def rows_of(self, who: str, plain: Any) -> Any:
        if who == THEIRS:
            return self.flatc.read(flatc_pack(plain))
        return attribute_rows(plain.items)

    def object_races(self, rows: list[Row]) -> Iterator[Race]:
        pack, unpack = {}, {}
        for who, side in self.all.items():
            pack[who], unpack[who] = _object_jobs(side, rows)
        yield Race("to_bytes", pack, self.rows_in)
        yield Race("from_bytes of objects", unpack, self.rows_of)


def _object_jobs(side: Any, rows: list[Row]) -> tuple[Job, Job]:
    """Packing and unpacking, each called from Python code as a program would."""
    plain, data = side.objects(rows), side.create(rows)
    match side:
        case Ours():
            cls = side.m.SceneT
            return lambda: plain.to_bytes(), lambda: cls.from_bytes(data)
        case Flatc():
            return lambda: flatc_pack(plain), lambda: side.unpack(data)
        case Protobuf():
            cls = side.m.Scene
            return lambda: plain.SerializeToString(), lambda: cls.FromString(data)
        case _:
            encode, decode = side.encode, side.decode
            return lambda: encode(plain), lambda: decode(data)


def races(workshop: Workshop) -> Iterator[Race]:
    sides, rows = _Contenders(workshop), make_rows(2000)
    flatc, protobuf = sides.flatc, sides.protobuf
    yield Race(
        "build with create",
        sides.each(lambda side: partial(side.create, rows)),
        sides.rows_in,
    )
    yield Race(
        "build step by step",
        sides.on_engines(lambda side: partial(side.steps, rows))
        | {
            THEIRS: partial(flatc.create, rows),
            PROTOBUF: partial(protobuf.create, rows),
        },
        sides.rows_in,
    )
    yield Race(
        "step by step, without the runtime's own calls",
        sides.on_engines(lambda side: partial(side.bare_steps, rows))
        | {THEIRS: partial(flatc.bare_steps, rows)},
        sides.rows_in,
    )
    yield Race(
        "read every field",
        sides.each(lambda side: partial(side.read, side.create(rows))),
    )
    yield from sides.object_races(rows)
    yield Race(
        "verify",
        sides.on_engines(lambda side: partial(side.m.Scene.verify, side.create(rows)))
        | {PROTOBUF: partial(protobuf.m.Scene.FromString, protobuf.create(rows))},
        sides.rows_of,
    )


def one_item_races(workshop: Workshop) -> Iterator[Race]:
    sides, rows = _Contenders(workshop), make_rows(1)
    yield from sides.object_races(rows)
    yield Race(
        "build and read", sides.each(lambda side: lambda: side.read(side.create(rows)))
    )
