"""Packing one large vector."""

import random
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.contenders import PROTOBUF, PYTHON, THEIRS, Workshop
from benchmarks.peers.flatc import flatc_pack
from benchmarks.peers.protobuf import Protobuf
from benchmarks.timing import Job, Race

NUMBERS = "table Numbers { floats:[float]; blob:[ubyte]; }"


def races(workshop: Workshop) -> Iterator[Race]:
    schema = workshop.schema("large", NUMBERS)
    ours, theirs = workshop.ours(schema), workshop.theirs(schema)
    message = Protobuf().m.Numbers

    def content(who: str, data: bytes) -> Any:
        parse = (
            message.FromString if who == PROTOBUF else ours[PYTHON].Numbers.from_bytes
        )
        numbers = parse(data)
        return list(numbers.floats), bytes(numbers.blob)

    def race(name: str, **values: Any) -> Race:
        def pack(m: Any) -> Any:
            return m.NumbersT(**values).to_bytes()

        jobs: dict[str, Job] = {engine: partial(pack, m) for engine, m in ours.items()}
        jobs[THEIRS] = lambda: flatc_pack(theirs.Numbers.NumbersT(**values))
        jobs[PROTOBUF] = lambda: message(**values).SerializeToString()
        return Race(name, jobs, content)

    yield race("pack 1 MiB of bytes", blob=random.Random(0).randbytes(2**20))
    yield race("pack a list of a million floats", floats=[n / 4 for n in range(10**6)])
