"""What programs do with objects, against Structs that get the very same calls."""

import copy
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.contenders import TUNED_MSGSPEC, Workshop
from benchmarks.peers.structs import struct_peers
from benchmarks.scene import SCHEMA, Row, attribute_rows, make_rows
from benchmarks.timing import Job, Race


class _Side:
    """The three classes of a contender, and how it writes and reads a scene."""

    def __init__(self, types: Any, suffix: str, encode: Any, decode: Any) -> None:
        names = "Scene", "Item", "Vec3"
        self._classes = [getattr(types, name + suffix) for name in names]
        self._encode, self.decode = encode, decode

    def make(self, rows: list[Row]) -> Any:
        scene, item, vec3 = self._classes
        items = [
            item(
                id=id,
                name=name,
                kind=kind,
                hp=hp,
                score=score,
                active=active,
                pos=vec3(x=x, y=y, z=z),
                tags=tags,
            )
            for id, name, kind, hp, score, active, (x, y, z), tags in rows
        ]
        return scene(items=items)

    def write(self, rows: list[Row]) -> Any:
        scene = self.make(rows)
        return self._encode(scene) if self._encode else scene.to_bytes()

    def loaded(self, rows: list[Row]) -> Any:
        """A scene that shares no value with another, unless Python caches it."""
        return self.decode(self.write(rows))


def _equal(one: Any, other: Any) -> Any:
    return one == other


def _replaced(scene: Any) -> list[Any]:
    return [item.__replace__(hp=1) for item in scene.items]


def _through_pickle(scene: Any) -> Any:
    return pickle.loads(pickle.dumps(scene, pickle.HIGHEST_PROTOCOL))


def races(workshop: Workshop) -> Iterator[Race]:
    sides = {
        engine: _Side(m, "T", None, m.SceneT.from_bytes)
        for engine, m in workshop.ours(SCHEMA).items()
    }
    peer = struct_peers(workshop)[TUNED_MSGSPEC]
    sides[TUNED_MSGSPEC] = _Side(peer.m, "", peer.encode, peer.decode)
    rows = make_rows(2000)

    def each(job: Callable[[_Side, list[Row]], Any], rows: list[Row]) -> dict[str, Job]:
        return {who: partial(job, side, rows) for who, side in sides.items()}

    def on_scenes(job: Callable[..., Any], count: int = 1) -> dict[str, Job]:
        return {
            who: partial(job, *(side.loaded(rows) for _ in range(count)))
            for who, side in sides.items()
        }

    def rows_of(who: str, scene: Any) -> list[Row]:
        return attribute_rows(scene.items)

    def rows_in(who: str, data: bytes) -> list[Row]:
        return rows_of(who, sides[who].decode(data))

    yield Race("make by keyword", each(_Side.make, rows), rows_of)
    yield Race("make, and to_bytes", each(_Side.write, rows), rows_in)
    yield Race("make one item, and to_bytes", each(_Side.write, rows[:1]), rows_in)
    yield Race("==", on_scenes(_equal, 2))
    yield Race(
        "__replace__", on_scenes(_replaced), lambda who, items: attribute_rows(items)
    )
    yield Race("pickle and unpickle", on_scenes(_through_pickle), rows_of)
    yield Race("deepcopy", on_scenes(copy.deepcopy), rows_of)
