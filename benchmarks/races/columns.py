"""Whole fields of 20,000 items as arrays, and 100,000 items as an Arrow table."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped, import-not-found, unused-ignore]
from flatbuffers import Builder  # type: ignore[import-untyped]

from benchmarks.contenders import ENGINES, PROTOBUF, PYTHON, THEIRS, Workshop
from benchmarks.peers.protobuf import Protobuf
from benchmarks.scene import SCHEMA, Ours, make_rows
from benchmarks.timing import Job, Race

DICTS = "a list of dicts"


def races(workshop: Workshop) -> Iterator[Race]:
    modules, theirs = workshop.ours(SCHEMA), workshop.theirs(SCHEMA)
    ours, protobuf, rows = Ours(modules[PYTHON]), Protobuf(), make_rows(20_000)
    data, message = ours.create(rows), protobuf.create(rows)

    def column(name: str, m: Any) -> Any:
        return m.Scene.from_bytes(data).items.column(name)

    def flatc_column() -> Any:
        root = theirs.Scene.Scene.GetRootAs(data)
        return [root.Items(index).Hp() for index in range(root.ItemsLength())]

    jobs: dict[str, Job] = {e: partial(column, "hp", m) for e, m in modules.items()}
    jobs[THEIRS] = flatc_column
    jobs[PROTOBUF] = lambda: [i.hp for i in protobuf.m.Scene.FromString(message).items]
    yield Race("read one", jobs, lambda who, values: np.asarray(values).tolist())

    names = "id", "kind", "hp", "score", "active", "pos.x", "pos.y", "pos.z"
    columns = {name: column(name, ours.m) for name in names}
    lists = [values.tolist() for values in columns.values()]

    def write(m: Any) -> Any:
        b = Builder()
        items = m.ItemBuilder.create_vector_from_columns(b, columns)
        return m.SceneBuilder.finish(b, m.SceneBuilder.create(b, items=items))

    def write_protobuf() -> Any:
        root = protobuf.m.Scene()
        add = root.items.add
        for id, kind, hp, score, active, x, y, z in zip(*lists, strict=True):
            pos = add(id=id, kind=kind, hp=hp, score=score, active=active).pos
            pos.x, pos.y, pos.z = x, y, z
        return root.SerializeToString()

    def written(who: str, built: bytes) -> Any:
        read = protobuf.read if who == PROTOBUF else ours.read
        return [(row[0], *row[2:7]) for row in read(built)]

    jobs = {engine: partial(write, m) for engine, m in modules.items()}
    yield Race("write scalars and a struct", jobs | {PROTOBUF: write_protobuf}, written)
    yield _arrow_race(modules)


def _arrow_race(modules: dict[str, Any]) -> Race:
    """The dicts are made on the fastest engine, and pyarrow is told their types."""
    fastest = modules[ENGINES[0]]
    data = Ours(fastest).create(make_rows(100_000))

    def directly(m: Any) -> Any:
        return pa.table(m.Scene.from_bytes(data).items)

    schema, kinds = directly(fastest).schema, [kind.name for kind in fastest.Kind]

    def through_dicts() -> Any:
        rows = [
            {
                "id": item.id,
                "name": item.name,
                "kind": kinds[item.kind],
                "hp": item.hp,
                "score": item.score,
                "active": item.active,
                "pos": {"x": item.pos.x, "y": item.pos.y, "z": item.pos.z},
                "tags": item.tags,
            }
            for item in fastest.SceneT.from_bytes(data).items
        ]
        return pa.Table.from_pylist(rows, schema)

    jobs: dict[str, Job] = {e: partial(directly, m) for e, m in modules.items()}
    jobs[DICTS] = through_dicts
    return Race("to an Arrow table", jobs, lambda who, table: table.to_pydict())
