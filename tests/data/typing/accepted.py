"""A program that both checkers accept, and that runs."""

import array
import dataclasses
from collections.abc import Iterable
from typing import assert_type

import flatbuffers  # type: ignore[import-untyped, unused-ignore]
import numpy as np
from wire import fbs_support
from wire.cycle import FarT, NearT
from wire.kinds import *


def reading(obj: AllT, needy: NeedyT) -> None:
    assert_type(obj.at, PointT | None)
    assert_type(obj.data, bytes | None)
    assert_type(obj.ints, list[int] | None)
    assert_type(obj.named, list[NamedT] | None)
    assert_type(obj.item, NamedT | PlainT | str | None)
    assert_type(obj.items, list[ItemT | None] | None)
    assert_type(obj.far, NearT | PlainT | None)
    assert_type(needy.text, str)
    assert_type(needy.at, PointT)
    assert_type(needy.ints, list[int])
    assert_type(needy.item, ItemT)
    assert_type(NamedT(name="a").name, str)
    assert_type(CellT(1).sides, list[int])
    if obj.at is not None:
        obj.at.x += 1
    needy.ints += [1]
    match obj:
        case AllT(at=PointT() as at):
            assert_type(at, PointT)
        case _:
            pass


def searching(reader: All, named: fbs_support.TableVector[Named]) -> None:
    assert_type(named.find("a"), Named | None)
    assert_type(reader.named[1:].find("a", assume_sorted=True), Named | None)
    assert_type(reader.numbered.find(7), Numbered | None)
    assert_type(reader.cells.find(1), Cell | None)
    assert_type(reader.placed.find(PointT()), Placed | None)
    assert "a" in named and 7 in reader.numbered and named[0] in named


def wear(item: ItemT, far: FarT, words: Iterable[str]) -> AllT:
    return AllT(item=item, far=far, words=words)


@dataclasses.dataclass(kw_only=True)
class Noted(AllT):
    note: str = ""


full = AllT(
    at=PointT(1, 2),
    child=PlainT(),
    data=bytearray(2),
    ints=np.arange(3, dtype=np.int32),
    floats=np.zeros(3, np.float32),
    flags=np.zeros(3, np.bool_),
    tones=np.zeros(3, np.uint8),
    words=("a", "b"),
    points=np.zeros(2, [("x", "f4"), ("y", "f4")]),
    cells=[CellT(1, sides=(2, 3))],
    named=(NamedT(name=name) for name in "ab"),
    numbered={7: NumberedT(id=7)}.values(),
    items=["text", PlainT(), None],
    inner=PlainT(),
)
reader = All.from_bytes(full.to_bytes())
searching(reader, reader.named)
reading(reader.unpack(), NeedyT(text="", at=PointT(), ints=[], item="", pairs=()))

copy = Noted(note="", at=reader.at, floats=reader.floats, named=reader.named)
copy.child = reader.child
copy.data = reader.data
copy.ints = array.array("i", [1])
copy.ints = range(3)
copy.floats = np.ones(2)
copy.floats = [1, 2.5]
copy.flags = reader.flags
copy.flags = [True]
copy.tones = reader.tones
copy.tones = array.array("B", [1])
copy.words = reader.words
copy.points = reader.points
copy.named = [reader.named[0], NamedT(name="c")]
copy.item = reader.child
copy.items = reader.items
copy.wide = reader.at
copy.twice, copy.twice_type = PlainT(), Twice.Second
copy.inner = reader.inner_nested_root
copy.cells = None
dataclasses.replace(copy, ints=(1, 2), at=reader.at).to_bytes()
wear("text", NearT(), {"a"}).to_bytes()
AllBuilder.create(flatbuffers.Builder(), ints=np.arange(3, dtype=np.int32))
