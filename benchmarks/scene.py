"""The scene, written and read in each contender's own way."""

import random
from typing import Any

from flatbuffers import Builder  # type: ignore[import-untyped]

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
        vector = m.SceneBuilder.create_items_vector(b, items)
        m.SceneBuilder.start(b)
        m.SceneBuilder.add_items(b, vector)
        return m.SceneBuilder.finish(b, m.SceneBuilder.end(b))

    def read(self, data: bytes) -> list[Row]:
        return attribute_rows(self.m.Scene.from_bytes(data).items)

    def objects(self, rows: list[Row]) -> Any:
        return self.m.SceneT.from_bytes(self.create(rows))


class Flatc:
    def __init__(self, modules: Any) -> None:
        self.m = modules

    def create(self, rows: list[Row]) -> Any:
        m, b, items = self.m, Builder(), []
        item = m.Item
        for id, name, kind, hp, score, active, (x, y, z), tags in rows:
            text = b.CreateString(name)
            item.ItemStartTagsVector(b, len(tags))
            for tag in reversed(tags):
                b.PrependInt32(tag)
            numbers = b.EndVector()
            item.ItemStart(b)
            item.ItemAddScore(b, score)
            item.ItemAddId(b, id)
            item.ItemAddTags(b, numbers)
            item.ItemAddPos(b, m.Vec3.CreateVec3(b, x, y, z))
            item.ItemAddName(b, text)
            item.ItemAddHp(b, hp)
            item.ItemAddActive(b, active)
            item.ItemAddKind(b, kind)
            items.append(item.ItemEnd(b))
        m.Scene.SceneStartItemsVector(b, len(items))
        for offset in reversed(items):
            b.PrependUOffsetTRelative(offset)
        vector = b.EndVector()
        m.Scene.SceneStart(b)
        m.Scene.SceneAddItems(b, vector)
        b.Finish(m.Scene.SceneEnd(b))
        return b.Output()

    def read(self, data: bytes) -> list[Row]:
        scene, rows = self.m.Scene.Scene.GetRootAs(data), []
        for index in range(scene.ItemsLength()):
            i = scene.Items(index)
            pos = i.Pos()
            rows.append(
                (
                    i.Id(),
                    i.Name().decode(),
                    i.Kind(),
                    i.Hp(),
                    i.Score(),
                    i.Active(),
                    (pos.X(), pos.Y(), pos.Z()),
                    [i.Tags(j) for j in range(i.TagsLength())],
                )
            )
        return rows

    def unpack(self, data: bytes) -> Any:
        return self.m.Scene.SceneT.InitFromPackedBuf(data)

    def objects(self, rows: list[Row]) -> Any:
        scene = self.unpack(self.create(rows))
        for item in scene.items:
            item.name, item.tags = item.name.decode(), item.tags.tolist()
        return scene


def flatc_pack(plain: Any) -> Any:
    builder = Builder()
    builder.Finish(plain.Pack(builder))
    return builder.Output()


class Protobuf:
    def __init__(self, messages: Any) -> None:
        self.m = messages

    def objects(self, rows: list[Row]) -> Any:
        scene = self.m.Scene()
        add = scene.items.add
        for id, name, kind, hp, score, active, (x, y, z), tags in rows:
            pos = add(
                id=id,
                name=name,
                kind=kind,
                hp=hp,
                score=score,
                active=active,
                tags=tags,
            ).pos
            pos.x, pos.y, pos.z = x, y, z
        return scene

    def create(self, rows: list[Row]) -> Any:
        return self.objects(rows).SerializeToString()

    def read(self, data: bytes) -> list[Row]:
        return attribute_rows(self.m.Scene.FromString(data).items)


def attribute_rows(items: Any) -> list[Row]:
    rows = []
    for i in items:
        pos = i.pos
        position = pos.x, pos.y, pos.z
        rows.append(
            (i.id, i.name, i.kind, i.hp, i.score, i.active, position, list(i.tags))
        )
    return rows
