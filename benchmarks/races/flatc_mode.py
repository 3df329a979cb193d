"""The very same programs, on the modules of `fbsgen flatc` and of flatc."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.contenders import CORPUS, PYTHON, THEIRS, Workshop
from benchmarks.peers.flatc import Flatc, flatc_pack
from benchmarks.races.vectors import NUMBERS
from benchmarks.scene import SCHEMA, make_rows
from benchmarks.timing import Race


def races(workshop: Workshop) -> Iterator[Race]:
    mode = Flatc(workshop.flatc_mode(SCHEMA))
    sides: dict[str, Any] = {PYTHON: mode, THEIRS: Flatc(workshop.theirs(SCHEMA))}
    rows, one = make_rows(2000), make_rows(1)
    data = mode.create(rows)

    def race(
        name: str, job_for: Any, meaning: Any = lambda who, result: result
    ) -> Race:
        jobs = {who: job_for(side) for who, side in sides.items()}
        return Race(name, jobs, meaning)

    def repacked(who: str, plain: Any) -> Any:
        return [flatc_pack(item) for item in plain]

    yield race("build the scene", lambda side: partial(side.create, rows))
    yield race("read the scene", lambda side: partial(side.read, data))
    yield race("pack the scene", lambda side: partial(flatc_pack, side.objects(rows)))
    yield race("unpack the scene", lambda side: lambda: [side.unpack(data)], repacked)
    yield race(
        "small message",
        lambda side: lambda: side.read(side.create(one)),
    )
    large = workshop.schema("large", NUMBERS)
    sides = {
        PYTHON: workshop.flatc_mode(large),
        THEIRS: workshop.theirs(large),
    }
    array = np.arange(10**6, dtype="f4")
    yield race(
        "pack a large array",
        lambda side: partial(flatc_pack, side.Numbers.NumbersT(array)),
    )
    if CORPUS.exists():
        schema = CORPUS / "tflite" / "schema.fbs"
        files = [path.read_bytes() for path in sorted(schema.parent.glob("data/*"))]
        sides = {
            PYTHON: workshop.flatc_mode(schema),
            THEIRS: workshop.theirs(schema),
        }

        def unpack(side: Any) -> Any:
            return [side.Model.ModelT.InitFromPackedBuf(data) for data in files]

        yield race("unpack tflite models", lambda side: partial(unpack, side), repacked)
        yield race(
            "pack tflite models", lambda side: partial(repacked, "", unpack(side))
        )
