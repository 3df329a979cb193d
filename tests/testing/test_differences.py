"""`differences` agrees with `==`, names each place, and stays short."""

import array
import copy
import dataclasses
import math
import random

import pytest
from helpers.drawing import random_object
from helpers.engine_cases import EVERY_KIND
from helpers.packages import Generated
from helpers.tools import REPOSITORY, need_module

import fbsgen
from fbsgen.testing import differences
from generated.monster import Monster, MonsterT, ShieldT, Vec3T, WeaponT


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return Generated(EVERY_KIND / "main.fbs", tmp_path_factory.mktemp("kinds"))


@pytest.fixture
def m(package):
    return package.main


def read(obj):
    return obj._descriptor.reader_class.from_bytes(obj.to_bytes())


def armed(damage):
    weapons = [WeaponT(name="axe"), WeaponT(name="bow", damage=damage)]
    return MonsterT(name="Orc", weapons=weapons)


def test_objects_and_readers():
    lines = ["Monster.weapons[1].damage: 3 != 5"]
    assert differences(armed(3), armed(5)) == lines
    assert differences(read(armed(3)), read(armed(5))) == lines
    assert differences(armed(3), armed(3)) == []
    assert differences(read(armed(3)), read(armed(3))) == []
    mixed = "Monster: a reader != an object"
    assert differences(read(armed(3)), armed(3)) == [mixed]
    assert differences(read(armed(3)), armed(5)) == [mixed, *lines]


@pytest.mark.parametrize(
    ("name", "left", "right", "lines"),
    [
        ("name", "a", "b\n", [r"name: 'a' != 'b\n'"]),
        ("level", None, 0, ["level: None != 0"]),
        ("color", 0, 7, ["color: Color.Red != Color(7)"]),
        ("tags", None, [], ["tags: None != []"]),
        ("pos", Vec3T(0.1), Vec3T(0.10000000149011612), []),
        ("pos", Vec3T(math.nan, 0.1), Vec3T(math.nan, 0.2), ["pos.y: 0.1 != 0.2"]),
        ("pos", None, Vec3T(1.0), ["pos: None != Vec3T(x=1.0, y=0.0, z=0.0)"]),
        ("inventory", b"\1\2", [1, 2], []),
        ("inventory", b"\1\2", (1, 3), ["inventory[1]: 2 != 3"]),
        ("inventory", [1], ["x"], ["inventory[0]: 1 != 'x'"]),
        ("inventory", [1], 5, ["inventory: [1] != 5"]),
        ("tags", ["a"], ["a", "b"], ["tags: length 1 != 2", "tags[1]: nothing != 'b'"]),
        (
            "equipped",
            ShieldT(armor=1),
            WeaponT(name="axe"),
            ["equipped: ShieldT(armor=1) != WeaponT(name='axe', damage=0)"],
        ),
    ],
)
def test_wording(name, left, right, lines):
    one, other = MonsterT(**{name: left}), MonsterT(**{name: right})
    assert differences(one, other) == [f"Monster.{line}" for line in lines]


def test_values_in_other_forms():
    np = need_module("numpy")
    weapons = read(armed(5)).weapons
    one = MonsterT(hp=1, inventory=np.arange(3), weapons=weapons, tags=iter("ab"))
    other = MonsterT(inventory=b"\0\1\3", weapons=armed(3).weapons, tags=iter("ac"))
    assert differences(one, other) == [
        "Monster.hp: 1 != 100",
        "Monster.inventory[2]: 2 != 3",
        "Monster.weapons[1].damage: 5 != 3",
        "Monster.tags[1]: 'b' != 'c'",
    ]
    assert one.tags == ["a", "b"]


def test_union_tags(m):
    implied = m.NodeT(item=m.NamedT(name="a"), n=1)
    first = dataclasses.replace(implied, item_type=m.Item.Named, n=2)
    alias = dataclasses.replace(first, item_type=m.Item.Alias)
    assert differences(implied, first) == ["Node.n: 1 != 2"]
    assert differences(first, alias) == ["Node.item_type: Item.Named != Item.Alias"]


def test_nested_buffers(m):
    one, other = (m.NodeT(nested=m.NodeT(n=n).to_bytes()) for n in (1, 2))
    assert differences(one, other) == ["Node.nested.n: 1 != 2"]
    padded = m.NodeT(nested=one.nested + bytes(4))
    assert differences(one, padded)[0].startswith("Node.nested: length ")
    damaged = m.NodeT(nested=b"\xff" + one.nested[1:])
    assert differences(damaged, one) == [f"Node.nested[0]: 255 != {one.nested[0]}"]


def test_members_that_the_schema_lacks(load):
    schema = "table A {{}} union U {{ A {} }} table In {{ u:[U]; }} table R {{ i:In; }}"
    old, new = load(schema.format("")), load(schema.format(", B:A, C:A"))
    one, other = (
        old.R.from_bytes(new.RT(i=new.InT(u=[new.AT()], u_type=[tag])).to_bytes())
        for tag in (2, 3)
    )
    assert differences(one, other) == ["R.i.u[0]: unknown member 2 != unknown member 3"]
    assert differences(one.unpack(), other.unpack()) == []


def test_other_classes():
    @dataclasses.dataclass
    class Boss(MonsterT):
        title: str = ""

    assert differences(MonsterT(), WeaponT()) == ["Monster: MonsterT != WeaponT"]
    twin = fbsgen.load(REPOSITORY / "schemas" / "monster.fbs").MonsterT
    names = f"generated.monster.MonsterT != {twin.__module__}.MonsterT"
    assert differences(MonsterT(), twin()) == [f"Monster: {names}"]
    (line,) = differences(Boss(title="a"), Boss(title="b"))
    assert line.endswith("though the schema's fields are equal")
    with pytest.raises(TypeError, match="takes objects or readers, got type"):
        differences(MonsterT(), Monster)


def test_huge_values_give_few_short_lines(m):
    count = 1_000_000
    zeros, ones = (array.array("i", [n]) * count for n in (0, 1))
    lines = differences(read(m.RootT(numbers=zeros)), read(m.RootT(numbers=ones)))
    assert lines[9:] == [
        "Root.numbers[9]: 0 != 1",
        "Root.numbers: more elements differ",
    ]
    one, other = (m.RootT(raw=bytes(count) + end) for end in (b"\1", b"\2"))
    assert differences(one, other) == [f"Root.raw[{count}]: 1 != 2"]
    one, other = (m.RootT(text="x" * count + end) for end in "ab")
    texts = f"'{'x' * 16}a' != '{'x' * 16}b'"
    assert differences(one, other) == [f"Root.text: from character 999984, {texts}"]
    full = m.RootT(numbers=list(zeros), raw=bytes(count), texts=["x" * count] * 99)
    assert max(map(len, differences(full, m.RootT()))) < 500
    one, other = (
        m.NodeT(children=[m.NodeT(children=[m.NodeT(n=n)] * 9)] * 9) for n in (1, 2)
    )
    assert differences(one, other)[50:] == ["... and more"]


def test_an_object_that_contains_itself(m):
    one, other = m.NodeT(), m.NodeT()
    one.next, other.next = one, other
    with pytest.raises(ValueError, match="Node"):
        differences(one, other)


def test_exactly_the_fields_that_differ_are_named(package):
    rng = random.Random(0)
    for _ in range(5):
        one, donor = (random_object(rng, package) for _ in range(2))
        assert differences(one, copy.deepcopy(one)) == []
        for field in one._descriptor.fields:
            if field.is_tag:
                continue
            names = [f.name for f in (field, field.tag_field) if f]
            other = dataclasses.replace(one, **{n: getattr(donor, n) for n in names})
            lines = differences(one, other)
            assert bool(lines) == (one != other)
            places = (f"Root.{field.name}", "... and more")
            assert all(line.startswith(places) for line in lines)
        assert bool(differences(read(one), read(donor))) == (read(one) != read(donor))
