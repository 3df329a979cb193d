import array
import math
import struct
import typing
from collections.abc import Iterable

import flatbuffers
import pytest
from flatbuffers.builder import IsNestedError, IsNotNestedError
from helpers.tools import need_module

from generated.monster import (
    Color,
    Equipment,
    Monster,
    MonsterBuilder,
    ShieldBuilder,
    ShieldT,
    Vec3Builder,
    Vec3T,
    Weapon,
    WeaponBuilder,
    WeaponT,
)


@pytest.fixture
def b():
    return flatbuffers.Builder(0)


def finished(b, offset):
    return Monster.verify(MonsterBuilder.finish(b, offset))


def test_steps_give_the_bytes_of_the_runtime(b):
    name = b.CreateString("Orc")
    inventory = MonsterBuilder.create_inventory_vector(b, [1, 2, 3])
    MonsterBuilder.start(b)
    MonsterBuilder.add_hp(b, 7)
    MonsterBuilder.add_name(b, name)
    MonsterBuilder.add_pos(b, Vec3Builder.create(b, 1.0, 2.0, 3.0))
    MonsterBuilder.add_color(b, Color.Blue)
    MonsterBuilder.add_level(b, 0)
    MonsterBuilder.add_inventory(b, inventory)
    ours = MonsterBuilder.finish(b, MonsterBuilder.end(b), size_prefixed=True)

    r = flatbuffers.Builder()
    name, inventory = r.CreateString("Orc"), r.CreateByteVector(b"\1\2\3")
    r.StartObject(11)
    r.PrependInt16Slot(1, 7, 100)
    r.PrependUOffsetTRelativeSlot(2, name, 0)
    r.Prep(4, 12)
    for number in (3.0, 2.0, 1.0):
        r.PrependFloat32(number)
    r.PrependStructSlot(0, r.Offset(), 0)
    r.PrependInt32Slot(10, 0, None)
    r.PrependUOffsetTRelativeSlot(3, inventory, 0)
    r.FinishSizePrefixed(r.EndObject(), b"MONS")
    assert type(ours) is bytes
    assert ours == r.Output() == b.Output()


def test_helpers_mix_with_the_runtime(b):
    b.StartObject(1)
    ShieldBuilder.add_armor(b, 1)
    first = b.EndObject()
    ShieldBuilder.start(b)
    b.PrependInt32Slot(0, 2, 0)
    second = ShieldBuilder.end(b)
    MonsterBuilder.start_inventory_vector(b, 2)
    b.PrependUint8(8)
    b.PrependUint8(9)
    inventory = b.EndVector()
    for shield, armor in ((first, 1), (second, 2)):
        arguments = {"equipped": shield, "equipped_type": Equipment.Shield}
        b.Finish(MonsterBuilder.create(b, name="", inventory=inventory, **arguments))
        monster = Monster.verify(bytes(b.Output()), check_identifier=False)
        assert (monster.equipped.armor, bytes(monster.inventory)) == (
            armor,
            b"\x09\x08",
        )


def test_vtables_are_shared(b):
    for armor in (1, 2, 3):
        ShieldBuilder.create(b, armor=armor)
    before = b.Offset()
    assert ShieldBuilder.create(b, armor=2) == b.Offset() == before + 8


def test_force_defaults(b):
    b.ForceDefaults(True)
    monster = finished(b, MonsterBuilder.create(b, name="x"))
    assert monster.has_field("hp") and monster.has_field("color")
    assert not monster.has_field("level")


@pytest.mark.parametrize(
    ("field", "value", "error"),
    [
        ("hp", 32768, ValueError),
        ("hp", -(10**5000), ValueError),
        ("hp", 100.0, TypeError),
        ("hp", "1", TypeError),
        ("hp", None, TypeError),
        ("color", 256, ValueError),
        ("color", "Red", TypeError),
        ("level", 2**31, ValueError),
        ("name", None, ValueError),
        ("name", b"bytes", TypeError),
        ("name", True, TypeError),
        ("name", Color.Green, TypeError),
        ("name", "\ud800", ValueError),
        ("name", 0, ValueError),
        ("name", -4, ValueError),
        ("tags", 4, ValueError),
        ("tags", "text", TypeError),
        ("tags", b"text", TypeError),
        ("tags", [None], TypeError),
        ("tags", [400], ValueError),
        ("inventory", [256], ValueError),
        ("inventory", [1.0], TypeError),
        ("inventory", "", TypeError),
        ("inventory", 1.5, TypeError),
        ("pos", (1, 2, 3), TypeError),
        ("pos", Vec3T(1e39, 0, 0), ValueError),
        ("pos", Vec3T("1", 0, 0), TypeError),
        ("path", [ShieldT()], TypeError),
        ("weapons", [ShieldT()], TypeError),
        ("equipped", Vec3T(), TypeError),
        ("equipped", 4, ValueError),
    ],
    ids=lambda value: type(value).__name__ if not isinstance(value, str) else None,
)
def test_bad_value_names_its_field_and_leaves_the_builder_usable(
    b, field, value, error
):
    with pytest.raises(error, match=rf"Monster\.{field}"):
        MonsterBuilder.create(b, **{"name": "a long enough name", field: value})
    assert finished(b, MonsterBuilder.create(b, name="next")).name == "next"


@pytest.mark.parametrize(
    ("field", "value", "error"),
    [
        ("hp", 1 << 15, ValueError),
        ("hp", 100.0, TypeError),
        ("name", "text", TypeError),
        ("name", 9999, ValueError),
        ("pos", 9999, ValueError),
        ("pos", [1, 2, 3], TypeError),
    ],
)
def test_bad_value_in_a_step(b, field, value, error):
    MonsterBuilder.start(b)
    with pytest.raises(error, match=rf"Monster\.{field}"):
        getattr(MonsterBuilder, f"add_{field}")(b, value)


def test_order_of_calls_is_checked(b):
    with pytest.raises(IsNotNestedError):
        MonsterBuilder.add_hp(b, 1)
    name = b.CreateString("late")
    MonsterBuilder.start(b)
    for nested in (MonsterBuilder.start, WeaponBuilder.create, ShieldT().pack):
        with pytest.raises(IsNestedError):
            nested(b)
    with pytest.raises(ValueError, match=r"Monster\.name: the required field"):
        MonsterBuilder.end(b)
    MonsterBuilder.add_name(b, name)
    assert finished(b, MonsterBuilder.end(b)).name == "late"


def test_union_tag_must_agree_with_the_value(b):
    shield = ShieldBuilder.create(b)
    for value, tag in [(shield, None), (shield, 0), (ShieldT(), 1), (None, 2)]:
        with pytest.raises(ValueError, match=r"Monster\.equipped"):
            MonsterBuilder.create(b, name="", equipped=value, equipped_type=tag)


def test_vectors_take_any_iterable_even_one_that_writes(b):
    weapons = (WeaponBuilder.create(b, name=name) for name in "cab")
    offset = MonsterBuilder.create(
        b,
        name="",
        weapons=weapons,
        tags=iter("xy"),
        inventory=range(3),
        path={0: Vec3T()}.values(),
    )
    monster = finished(b, offset)
    assert [weapon.name for weapon in monster.weapons] == ["a", "b", "c"]
    assert (monster.tags, list(monster.inventory)) == (["x", "y"], [0, 1, 2])


def test_sorting_is_stable_and_can_be_turned_off(b):
    given = [
        WeaponT(name="b", damage=1),
        WeaponT(name="a"),
        WeaponT(name="b", damage=2),
    ]
    for sort, order in ((True, [1, 0, 2]), (False, [0, 1, 2])):
        weapons = MonsterBuilder.create_weapons_vector(b, given, sort=sort)
        monster = finished(b, MonsterBuilder.create(b, name="", weapons=weapons))
        assert monster.unpack().weapons == [given[index] for index in order]


NUMBERS = """
table N { f:float = 0.1; z:double; g:float; on:bool; top:float = 3.4028235e38;
  bytes_:[byte]; shorts:[short]; floats:[float]; flags:[bool]; longs:[long]; }
"""


def stored(module, step_by_step, **values):
    b = flatbuffers.Builder()
    if step_by_step:
        module.NBuilder.start(b)
        for name, value in values.items():
            getattr(module.NBuilder, f"add_{name}")(b, value)
    offset = (
        module.NBuilder.end(b) if step_by_step else module.NBuilder.create(b, **values)
    )
    return module.N.verify(module.NBuilder.finish(b, offset))


@pytest.mark.parametrize("step_by_step", [False, True])
def test_floats_compare_with_their_default_as_stored(load, step_by_step):
    module = load(NUMBERS)
    rounded = struct.unpack("f", struct.pack("f", 0.1))[0]
    for name, value, is_stored in [
        ("f", 0.1, False),
        ("f", rounded, False),
        ("f", 0.10000001, True),
        ("f", math.nan, True),
        ("g", 1e-60, False),
        ("g", 1e-45, True),
        ("g", -0.0, True),
        ("z", 0, False),
        ("z", 5e-324, True),
        ("z", -0.0, True),
        ("top", 3.4028235e38, False),
        ("top", math.inf, True),
    ]:
        reader = stored(module, step_by_step, **{name: value})
        assert reader.has_field(name) == is_stored, (name, value)
        assert math.copysign(1, getattr(reader, name)) == math.copysign(1, value)
    assert stored(module, step_by_step).f == rounded
    for name, value, error in [
        ("f", 1e39, ValueError),
        ("top", 3.4028236e38, ValueError),
        ("z", 10**400, ValueError),
        ("on", 2, ValueError),
        ("on", "no", TypeError),
    ]:
        with pytest.raises(error, match=rf"N\.{name}"):
            stored(module, step_by_step, **{name: value})


def test_buffers_are_copied_or_converted_by_value(load):
    module = load(NUMBERS)
    reader = stored(
        module,
        False,
        bytes_=b"\xff\x01",
        shorts=array.array("h", [1, -2]),
        floats=array.array("d", [0.5]),
        flags=b"\1\0",
        longs=array.array("B", [200]),
    )
    expected = module.NT(
        bytes_=[-1, 1], shorts=[1, -2], floats=[0.5], flags=[True, False], longs=[200]
    )
    assert reader.unpack() == expected
    for name, value, error in [
        ("shorts", b"ab", TypeError),
        ("shorts", memoryview(b"ab"), TypeError),
        ("shorts", array.array("i", [70000]), ValueError),
        ("floats", [1.0] * 100 + [1e39], ValueError),
        ("flags", b"\2", ValueError),
        ("flags", ["no"], TypeError),
    ]:
        with pytest.raises(error, match=rf"N\.{name}"):
            stored(module, False, **{name: value})


def test_numpy_values(load):
    np, module = need_module("numpy"), load(NUMBERS)
    reader = stored(
        module,
        False,
        f=np.float32(2),
        on=np.True_,
        shorts=np.arange(6, dtype="i2")[::2],
        floats=np.array([1.5], ">f4"),
        longs=np.array([7], "u1"),
        flags=np.zeros(0, bool),
    )
    expected = module.NT(
        f=2, on=True, shorts=[0, 2, 4], floats=[1.5], longs=[7], flags=[]
    )
    assert reader.unpack() == expected
    for name, value, error in [
        ("bytes_", np.array([200], "u1"), ValueError),
        ("shorts", np.array([1.5]), TypeError),
        ("shorts", np.zeros((2, 2), "i2"), ValueError),
        ("shorts", np.int16(4), TypeError),
        ("bytes_", np.float64(4), TypeError),
        ("shorts", np.ma.array([1, 2], "i2", mask=[0, 1]), TypeError),
        ("floats", np.array([1e39]), ValueError),
        ("floats", np.array([1j]), TypeError),
        ("f", np.complex64(1j), TypeError),
    ]:
        with pytest.raises(error, match=rf"N\.{name}"):
            stored(module, False, **{name: value})


def test_shared_string_is_written_once(load):
    module = load("table A { s:string (shared); } table B { items:[A]; }")
    data = module.BT(items=[module.AT(s="répété") for _ in range(3)]).to_bytes()
    assert data.count("répété".encode()) == 1


def test_vector64_from_the_runtime_calls(load, b):
    module = load("table Big { a:[short] (vector64); b:[ubyte] (vector64); }")
    helpers = module.BigBuilder
    helpers.start_a_vector(b, 1)
    b.PrependInt16(-5)
    shorts, plain = b.EndVector(), b.CreateByteVector(b"abc")
    helpers.start(b)
    helpers.add_a(b, shorts)
    with pytest.raises(ValueError, match="create_b_vector"):
        helpers.add_b(b, plain)
    assert list(module.Big.verify(helpers.finish(b, helpers.end(b))).a) == [-5]
    both = module.Big.verify(helpers.finish(b, helpers.create(b, a=shorts, b=plain)))
    assert both.unpack() == module.BigT(a=[-5], b=b"abc")


def test_union_with_a_wide_tag_and_gaps(load):
    m = load("table A {} union U : int { A = 70000 } table R { one:U; many:[U]; }")
    root = m.R.verify(m.RT(one=m.AT(), many=[None, m.AT()]).to_bytes())
    assert (root.one_type, root.many_type) == (70000, [0, 70000])
    assert root.many[0] is None and isinstance(root.many[1:][0], m.A)
    assert m.RT.from_json(root.to_json()) == root.unpack()


def test_aliases_in_signatures_resolve_to_their_types():
    hints = typing.get_type_hints(MonsterBuilder.create_weapons_vector)
    assert hints["values"] == Iterable[WeaponT | Weapon | int]
