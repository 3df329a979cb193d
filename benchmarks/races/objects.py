"""Unpacking and packing other schemas than the scene: wide tables and real models."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.contenders import CORPUS, PYTHON, THEIRS, Workshop
from benchmarks.peers.flatc import flatc_pack
from benchmarks.timing import Race


def wide_table_races(workshop: Workshop) -> Iterator[Race]:
    """Sixty fields, each absent half of the time: no two rows share a vtable."""
    kinds = ["int", "short", "double", "long", "ubyte", "float"] * 10
    fields = " ".join(f"f{n}:{kind};" for n, kind in enumerate(kinds))
    schema = workshop.schema(
        "wide", f"table Row {{ {fields} }} table Rows {{ rows:[Row]; }}"
    )
    m, rng = workshop.ours(schema)[PYTHON], random.Random(0)
    cells = [{f"f{n}": rng.randrange(2) for n in range(60)} for _ in range(5000)]
    data = m.RowsT(rows=[m.RowT(**row) for row in cells]).to_bytes()
    return _races(workshop, schema, "Rows", [data])


def model_races(
    name: str, root: str, pattern: str, workshop: Workshop
) -> Iterator[Race]:
    if CORPUS.exists():
        schema = CORPUS / name
        paths = sorted(schema.parent.glob(f"data/{pattern}"))
        yield from _races(workshop, schema, root, [path.read_bytes() for path in paths])


def each(function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    return [function(item) for item in items]


def _races(
    workshop: Workshop, schema: Path, root: str, files: list[bytes]
) -> Iterator[Race]:
    ours = {e: getattr(m, f"{root}T") for e, m in workshop.ours(schema).items()}
    theirs = getattr(getattr(workshop.theirs(schema), root), f"{root}T")
    unpack = {e: cls.from_bytes for e, cls in ours.items()}
    pack = {e: cls.to_bytes for e, cls in ours.items()}
    unpack[THEIRS], pack[THEIRS] = theirs.InitFromPackedBuf, flatc_pack

    def values(who: str, buffers: list[bytes]) -> Any:
        return each(unpack[PYTHON], buffers)

    yield Race(
        "unpack",
        {who: partial(each, unpack[who], files) for who in unpack},
        lambda who, objects: values(who, each(pack[who], objects)),
    )
    yield Race(
        "pack",
        {who: partial(each, pack[who], each(unpack[who], files)) for who in pack},
        values,
    )
