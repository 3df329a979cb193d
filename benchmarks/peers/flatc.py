"""The code of `flatc --python`."""

from typing import Any

from flatbuffers import Builder  # type: ignore[import-untyped]

from benchmarks.scene import Row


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
        return self._finish(b, items)

    def bare_steps(self, rows: list[Row]) -> Any:
        m, b, items = self.m, Builder(), []
        item = m.Item
        text = b.CreateString("item")
        item.ItemStartTagsVector(b, 0)
        numbers = b.EndVector()
        for id, _, kind, hp, score, active, (x, y, z), _ in rows:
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
        return self._finish(b, items)

    def _finish(self, b: Any, items: list[int]) -> Any:
        m = self.m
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
