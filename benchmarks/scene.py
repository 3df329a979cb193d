"""The scene, and how fbsgen's code writes and reads it."""

import random
from pathlib import Path
from typing import Any

from flatbuffers import Builder  # type: ignore[import-untyped]

SCHEMA = Path(__file__).with_name("scene.fbs")

# id, name, kind, hp, score, active, (x, y, z), tags
Row = tuple[int, str, int, int, float, bool, tuple[float, float, float], list[int]]


def make_rows(count: int) -> list[Row]:
    """Short names, four tags, and a third or so of the small fields at their default."""
    rng = random.Random(0)
    return [
        (
            index + 1,
            f"item{index}",
            rng.randrange(3),
            rng.choice([100, 50, 75]),
            rng.random(),
            rng.random() < 0.5,
            (index / 4, rng.randrange(100) / 2, 1.0),
            [rng.randrange(1000) for _ in range(4)],
        )
        for index in range(count)
    ]


class Ours:
    def __init__(self, module: Any) -> None:
        self.m = module

    def create(self, rows: list[Row]) -> Any:
        m, b = self.m, Builder()
        items = [
            m.ItemBuilder.create(
                b,
                id=id,
                name=name,
                kind=kind,
                hp=hp,
                score=score,
                active=active,
                pos=m.Vec3T(x, y, z),
                tags=tags,
            )
            for id, name, kind, hp, score, active, (x, y, z), tags in rows
        ]
        return m.SceneBuilder.finish(b, m.SceneBuilder.create(b, items=items))

    def steps(self, rows: list[Row]) -> Any:
        m, b, items = self.m, Builder(), []
        item = m.ItemBuilder
        for id, name, kind, hp, score, active, (x, y, z), tags in rows:
            text = b.CreateString(name)
            numbers = item.create_tags_vector(b, tags)
            item.start(b)
            item.add_score(b, score)
            item.add_id(b, id)
            item.add_tags(b, numbers)
            item.add_pos(b, m.Vec3Builder.create(b, x, y, z))
            item.add_name(b, text)
            item.add_hp(b, hp)
            item.add_active(b, active)
            item.add_kind(b, kind)
            items.append(item.end(b))
        return self._finish(b, items)

    def bare_steps(self, rows: list[Row]) -> Any:
        """All items share one name and one vector, so only generated helpers loop."""
        m, b, items = self.m, Builder(), []
        item = m.ItemBuilder
        text, numbers = b.CreateString("item"), item.create_tags_vector(b, [])
        for id, _, kind, hp, score, active, (x, y, z), _ in rows:
            item.start(b)
            item.add_score(b, score)
            item.add_id(b, id)
            item.add_tags(b, numbers)
            item.add_pos(b, m.Vec3Builder.create(b, x, y, z))
            item.add_name(b, text)
            item.add_hp(b, hp)
            item.add_active(b, active)
            item.add_kind(b, kind)
            items.append(item.end(b))
        return self._finish(b, items)

    def _finish(self, b: Any, items: list[int]) -> Any:
        scene = self.m.SceneBuilder
        vector = scene.create_items_vector(b, items)
        scene.start(b)
        scene.add_items(b, vector)
        return scene.finish(b, scene.end(b))

    def read(self, data: bytes) -> list[Row]:
        return attribute_rows(self.m.Scene.from_bytes(data).items)

    def objects(self, rows: list[Row]) -> Any:
        return self.m.SceneT.from_bytes(self.create(rows))


def attribute_rows(items: Any) -> list[Row]:
    rows = []
    for i in items:
        pos = i.pos
        position = pos.x, pos.y, pos.z
        rows.append(
            (i.id, i.name, i.kind, i.hp, i.score, i.active, position, list(i.tags))
        )
    return rows
