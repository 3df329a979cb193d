import copy
import dataclasses
import inspect
import math
import mmap
import pickle

import flatbuffers
import pytest

from generated.monster import Color, Monster, MonsterT, ShieldT, Vec3T, WeaponT


def orc():
    weapons = [WeaponT(name="axe", damage=5)]
    return MonsterT(
        name="Orc",
        hp=80,
        color=Color.Red,
        pos=Vec3T(0.1, 2, 3),
        inventory=b"\1\2",
        weapons=weapons,
        path=[Vec3T()],
        equipped=ShieldT(armor=2),
    )


def test_objects_are_dataclasses_with_slots(load):
    m = load("struct P { x:int; a:[int:2]; } table R { p:P; n:int = 4; }")
    assert list(inspect.signature(m.RT).parameters) == ["p", "n"]
    assert dataclasses.asdict(m.RT(p=m.PT(1))) == {"p": {"x": 1, "a": [0, 0]}, "n": 4}
    assert m.PT().a is not m.PT().a and m.PT.__match_args__ == ("x", "a")
    assert repr(m.RT(n=1)) == "RT(p=None, n=1)"
    with pytest.raises(TypeError):
        m.RT(None)
    with pytest.raises(AttributeError):
        m.RT().typo = 1
    with pytest.raises(TypeError):
        hash(m.RT())


def test_round_trips():
    data = orc().to_bytes()
    assert MonsterT.from_bytes(data) == orc() == pickle.loads(pickle.dumps(orc()))
    assert MonsterT.from_json(orc().to_json()) == copy.deepcopy(orc())
    changed = MonsterT.from_bytes(dataclasses.replace(orc(), hp=1).to_bytes())
    assert changed.hp == 1 and changed != orc()


def test_objects_own_their_data():
    data = bytearray(orc().to_bytes())
    plain = MonsterT.from_bytes(data)
    data.clear()
    assert (
        plain == orc() and type(plain.inventory) is bytes and plain.color is Color.Red
    )


def test_absent_and_empty_stay_apart():
    empty = MonsterT(name="", tags=[], inventory=b"")
    assert MonsterT.from_bytes(empty.to_bytes()) == empty != MonsterT(name="")


def test_equality_is_by_stored_value(load):
    m = load("table R { f:float; d:double; fs:[float]; b:[ubyte]; s:[string]; }")
    left = m.RT(f=0.1, d=math.nan, fs=[0.1, math.nan], b=[1], s=("a",))
    assert left == m.RT.from_bytes(left.to_bytes())
    for change in (
        {"f": 0.1000001},
        {"d": 0.0},
        {"fs": [0.1]},
        {"b": b"\2"},
        {"s": None},
    ):
        assert left != dataclasses.replace(left, **change)
    assert m.RT(d=0.1) != m.RT(d=0.10000000001) and left != "text"
    assert m.RT(f="bad", fs=["bad"]) != left


@pytest.mark.parametrize("field", ["name", "tags", "weapons", "equipped", "inventory"])
def test_pack_takes_no_offset(field):
    builder = flatbuffers.Builder()
    offset = builder.CreateString("text")
    for value in [offset] + [[offset]] * (field in ("tags", "weapons")):
        with pytest.raises(TypeError, match=rf"Monster\.{field}"):
            dataclasses.replace(orc(), **{field: value}).pack(builder)


def test_subclass_is_packed_as_its_base():
    class Tower(ShieldT):
        pass

    data = MonsterT(name="", equipped=Tower(armor=9)).to_bytes()
    assert Monster.from_bytes(data).equipped.armor == 9


def test_union_members_that_share_a_class(load):
    m = load(
        "table A {} table B {} union U { One:A, Two:A, B } table R { u:U; us:[U]; }"
    )
    implied = m.RT(u=m.AT(), us=[m.AT(), m.BT()])
    assert implied == m.RT.from_bytes(implied.to_bytes())
    assert m.RT.from_bytes(implied.to_bytes()).us_type == [m.U.One, m.U.B]
    second = m.RT(
        u=m.AT(), u_type=m.U.Two, us=[m.AT(), m.AT()], us_type=[m.U.Two, None]
    )
    assert (
        m.RT.from_bytes(second.to_bytes()) == second == m.RT.from_json(second.to_json())
    )
    assert dataclasses.replace(second, u_type=None) != second
    for change in ({"u_type": m.U.B}, {"us_type": [m.U.Two]}, {"u": m.BT()}):
        with pytest.raises(ValueError, match=r"R\.u"):
            dataclasses.replace(second, **change).to_bytes()
    cleared = m.R.from_bytes(dataclasses.replace(second, u=None, us=None).to_bytes())
    assert (cleared.u_type, cleared.u, len(cleared.us)) == (m.U.NONE, None, 0)


def test_deep_or_circular_objects_give_a_clear_error(load):
    m = load("table Node { next:Node; }")
    builder = flatbuffers.Builder()
    offset = None
    for _ in range(5000):
        offset = m.NodeBuilder.create(builder, next=offset)
    deep = m.Node.from_bytes(m.NodeBuilder.finish(builder, offset))
    circle = m.NodeT()
    circle.next = circle
    for job in (
        deep.unpack,
        deep.to_json,
        circle.to_bytes,
        lambda: circle == copy.deepcopy(circle),
        lambda: m.NodeBuilder.create(builder, next=circle),
        lambda: m.NodeT.from_json('{"next":' * 50_000),
        # One of these is the first that is too deep, for the parser or for what follows.
        lambda: [
            m.NodeT.from_json('{"next":' * depth + "{}" + "}" * depth)
            for depth in range(100, 5000, 50)
        ],
    ):
        with pytest.raises(ValueError, match="too deeply"):
            job()
    assert repr(circle) == "NodeT(next=...)" and len(repr(deep)) < 100


@pytest.mark.parametrize("mapped", [False, True])
def test_assignment_touches_only_those_bytes(mapped):
    before = orc().to_bytes()
    data = mmap.mmap(-1, len(before)) if mapped else bytearray(len(before))
    data[:] = before
    m = Monster.from_bytes(data)
    m.hp, m.color, m.inventory[1], m.equipped.armor = 81, Color.Green, 9, 3
    m.path[0].y = 2
    assert sum(old != new for old, new in zip(before, data[:], strict=True)) == 5
    changes = {"hp": 81, "color": 1, "inventory": b"\1\t", "path": [Vec3T(0, 2, 0)]}
    assert m.unpack() == dataclasses.replace(
        orc(), equipped=ShieldT(armor=3), **changes
    )


def test_assignment_that_cannot_work_changes_nothing():
    data = bytearray(orc().to_bytes())
    m = Monster.from_bytes(data)
    for target, name, value, error, message in [
        (Monster.from_bytes(bytes(data)), "hp", 1, TypeError, "read-only"),
        (m, "level", 1, ValueError, "not stored.*unpack"),
        (m, "hp", 2**15, ValueError, r"Monster\.hp"),
        (m, "hp", 1.5, TypeError, r"Monster\.hp"),
        (m.pos, "x", 1e39, ValueError, r"Vec3\.x"),
        (m, "equipped_type", 1, AttributeError, "equipped_type"),
        (m, "name", "Elf", AttributeError, "name"),
    ]:
        with pytest.raises(error, match=message):
            setattr(target, name, value)
    assert data == orc().to_bytes()


KEYS = """
enum E : short { A, B }
struct Pair { a:byte; b:float; }
struct Cell { tag:ubyte; at:Pair (key); }
struct Code { digits:[ubyte:2] (key); }
table ByStruct { at:Pair (key); }
table ByFloat { n:float = 1 (key); }
union U { ByFloat }
table R { cells:[Cell]; codes:[Code]; tables:[ByStruct]; floats:[ByFloat];
  pairs:[Pair]; es:[E]; us:[U]; }
"""


def test_keys_of_every_kind(load):
    m = load(KEYS)
    pairs = [m.PairT(1, 0), m.PairT(-1, 0.3), m.PairT(-1, 0.1)]
    plain = m.RT(
        cells=[m.CellT(tag, pair) for tag, pair in enumerate(pairs)],
        codes=[m.CodeT([2, 0]), m.CodeT([1, 9])],
        tables=[m.ByStructT(at=pair) for pair in [*pairs, None]],
        floats=[m.ByFloatT(n=n) for n in (2, 1, 0.1, -5)],
    )
    untouched = copy.deepcopy(plain)
    r = m.R.verify(plain.to_bytes())
    assert plain == untouched
    assert [cell.tag for cell in r.cells] == [2, 1, 0]
    assert [r.cells.find(pair).tag for pair in pairs] == [0, 1, 2]
    assert [table.at for table in r.unpack().tables] == [None, *reversed(pairs)]
    assert r.tables.find(r.cells[0].at).at == r.cells[0].at
    assert r.codes.find([2, 0]) == r.codes[1] and r.codes.find([1]) is None
    assert [r.floats.find(n) for n in (-5, 0.1, 1, 2)] == r.floats
    with pytest.raises(TypeError, match="no key"):
        r.pairs.find(1)
    with pytest.raises(TypeError, match=r"ByFloat\.n"):
        r.floats.find("1")


def test_keys_and_tags_cannot_be_assigned(load):
    m = load(KEYS)
    plain = m.RT(
        cells=[m.CellT()],
        codes=[m.CodeT()],
        tables=[m.ByStructT(at=m.PairT())],
        es=[m.E.A],
        us=[m.ByFloatT(n=2)],
    )
    r = m.R.from_bytes(bytearray(plain.to_bytes()))
    for target, name in [(r.us[0], "n"), (r.cells[0].at, "a"), (r.tables[0].at, "a")]:
        with pytest.raises((AttributeError, TypeError)):
            setattr(target, name, 1)
    for vector in (r.codes[0].digits, r.us_type):
        with pytest.raises(TypeError):
            vector[0] = 0
    r.es[0] = m.E.B
    assert r.unpack() == dataclasses.replace(plain, es=[m.E.B])


@pytest.mark.parametrize("damage", [b"\3\0\0\0\xffrc", b"\3\0\0\1Orc"])
def test_damaged_mmap_can_be_closed(damage):
    data = orc().to_bytes().replace(b"\3\0\0\0Orc", damage)
    with pytest.raises(ValueError), mmap.mmap(-1, len(data)) as mapped:
        mapped.write(data)
        MonsterT.from_bytes(mapped)
