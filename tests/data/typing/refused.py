"""Both checkers must refuse each line that ends in `# wrong`, and no other."""

import dataclasses

from wire.kinds import *


def arguments(reader: All) -> None:
    NamedT()  # wrong
    NamedT(name=None)  # wrong
    NumberedT()  # wrong
    PlacedT()  # wrong
    CellT()  # wrong
    NeedyT(text="", ints=[], item="", pairs=[])  # wrong
    NeedyT(text="", at=PointT(), ints=None, item="", pairs=[])  # wrong
    NeedyT(text="", at=PointT(), ints=[], item=None, pairs=[])  # wrong
    PlainT(1)  # wrong
    PlainT(n="many")  # wrong
    PlainT(old=1)  # wrong
    AllT(at=(1, 2))  # wrong
    AllT(child=4)  # wrong
    AllT(data="text")  # wrong
    AllT(ints=[1.5])  # wrong
    AllT(ints=reader.floats)  # wrong
    AllT(floats=["1"])  # wrong
    AllT(flags=[0.5])  # wrong
    AllT(tones=[Other.One])  # wrong
    AllT(words=[b"a"])  # wrong
    AllT(points=reader.cells)  # wrong
    AllT(named=reader.plain)  # wrong
    AllT(named=NamedT(name="a"))  # wrong
    AllT(item=PointT())  # wrong


def assignments(obj: AllT, needy: NeedyT, reader: All) -> None:
    obj.at = reader.child  # wrong
    obj.ints = 4  # wrong
    obj.named = [PlainT()]  # wrong
    obj.items = [PointT()]  # wrong
    dataclasses.fields(reader)  # wrong
    needy.text = None  # wrong
    needy.at = None  # wrong
    reader.named[0].name = "a"  # wrong


def reading(obj: AllT, needy: NeedyT, reader: All) -> ItemT:
    print(obj.at.x)  # wrong
    needy.ints.append("1")  # wrong
    return reader.named[0]  # wrong


def searching(reader: All) -> None:
    reader.named.find(1)  # wrong
    reader.numbered.find("a")  # wrong
    reader.cells.find("a")  # wrong
    reader.placed.find(1)  # wrong
    reader.plain.find(1)  # wrong
    print(reader.named.find("a").name)  # wrong
