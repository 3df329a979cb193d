import copy
import mmap
import pickle
import struct
import sys
import tracemalloc
from collections.abc import Sequence

import pytest
from helpers.tools import REPOSITORY, check

from generated.fbs_support import VerificationError
from generated.monster import (
    Color,
    Equipment,
    Monster,
    MonsterT,
    Shield,
    ShieldT,
    Vec3T,
    WeaponT,
)

ORC = MonsterT(
    name="Orc",
    hp=80,
    pos=Vec3T(1, 2, 3),
    inventory=b"\xa1\xa2\xa3",
    weapons=[WeaponT(name=name, damage=n) for n, name in enumerate("abcd", 1)],
    equipped=ShieldT(armor=2),
    path=[Vec3T(4, 5, 6)],
    tags=["green"],
)


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory.write(data)
    return memory


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, mapped])
@pytest.mark.parametrize("offset", [0, 1, 6])
@pytest.mark.parametrize("prefixed", [False, True])
def test_any_buffer_at_any_offset(kind, offset, prefixed):
    data = kind(b"?" * offset + ORC.to_bytes(size_prefixed=prefixed) + b"rest")
    for read in (Monster.from_bytes, Monster.verify):
        m = read(data, offset, size_prefixed=prefixed)
        assert (m.name, m.hp, m.color, m.level, m.pos.z) == (
            "Orc",
            80,
            Color.Blue,
            None,
            3,
        )
        assert m.color is Color.Blue and m.equipped_type is Equipment.Shield
        assert isinstance(m.equipped, Shield) and m.unpack() == ORC
    assert Monster.has_identifier(data, offset, size_prefixed=prefixed)
    assert not Monster.has_identifier(data, offset, size_prefixed=not prefixed)


def test_vectors_are_sequences():
    weapons = Monster.from_bytes(ORC.to_bytes()).weapons
    assert isinstance(weapons, Sequence) and len(weapons) == 4
    assert [weapons[0].name, weapons[-1].name] == ["a", "d"]
    for part in (slice(1, 3), slice(None, None, -1), slice(3, 1), slice(None, None, 2)):
        assert [weapon.name for weapon in weapons[part]] == list("abcd"[part])
    assert weapons.index(weapons[2]) == 2 and next(reversed(weapons)).name == "d"
    for index in (4, -5):
        with pytest.raises(IndexError, match=r"Monster\.weapons"):
            weapons[index]


def test_absent_fields():
    m = Monster.from_bytes(MonsterT(name="", tags=[]).to_bytes())
    assert (m.pos, m.equipped, m.equipped_type) == (None, None, Equipment.NONE)
    assert (len(m.inventory), m.weapons, m.path, m.tags) == (0, [], [], [])
    assert m.has_field("tags") and not m.has_field("weapons")
    assert m.weapons.find("axe") is None
    with pytest.raises(ValueError, match="no field 'tag'"):
        m.has_field("tag")


def test_string_default(load):
    module = load('table Lamp { label:string = "desk"; }')
    data = module.LampT().to_bytes()
    assert module.Lamp.from_bytes(data).label == "desk"
    assert module.LampT.from_bytes(data).label is None


@pytest.mark.parametrize("length", [1000, 2**32 - 1])
@pytest.mark.parametrize(
    ("field", "content"),
    [("name", b"Orc"), ("inventory", b"\xa1"), ("path", struct.pack("<f", 4))],
)
def test_length_past_the_end_raises(field, content, length):
    data = bytearray(ORC.to_bytes())
    struct.pack_into("<I", data, data.index(content) - 4, length)
    m = Monster.from_bytes(data)
    for read in (lambda: getattr(m, field), m.unpack, m.to_json):
        with pytest.raises(VerificationError, match="past the end"):
            read()
    assert f"{field}=<damaged>" in repr(m)


def test_bad_start_raises():
    data = ORC.to_bytes(size_prefixed=True)
    for arguments in [
        (b"",),
        (b"\xff" * 8,),
        (data, -1),
        (data, 9999),
        (b"\4\0\0\0" + b"\x7f" * 4,),
    ]:
        with pytest.raises(ValueError):
            Monster.from_bytes(*arguments)
    with pytest.raises(ValueError, match="size prefix"):
        Monster.from_bytes(data[:-1], size_prefixed=True)


def test_readers_borrow_the_buffer():
    data = bytearray(ORC.to_bytes())
    inventory = Monster.from_bytes(data).inventory
    data[data.index(b"\xa1")] = 7
    assert inventory[0] == 7
    with pytest.raises(BufferError):
        data.append(0)
    del inventory
    data.append(0)


def test_opening_a_huge_file_copies_nothing(tmp_path):
    path = tmp_path / "huge"
    with path.open("wb") as file:
        file.write(ORC.to_bytes())
        file.truncate(2**30)
    with (
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        assert Monster.from_bytes(data).name == "Orc"
        tracemalloc.start()
        name = Monster.from_bytes(data).name
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert name == "Orc" and peak < 4096


def test_data_from_a_newer_schema(load):
    old = load(
        "enum E:byte {A} enum F:byte (bit_flags) {X,Y} table P {} union U {P} table R {e:E; f:F; u:U;}"
    )
    new = load(
        "table P {} table Q {} union U {P,Q} table R {e:byte; f:byte; u:U; more:int;}"
    )
    r = old.R.verify(new.RT(e=-7, f=-127, u=new.QT(), more=1).to_bytes())
    assert (r.e, r.f, r.u, r.u_type) == (-7, -127, None, 2)
    assert isinstance(r.e, old.E) and r.e.name is None and repr(r.e) == "E(-7)"
    assert old.F.X in r.f and old.F.Y not in r.f
    assert [pickle.loads(pickle.dumps(v)) for v in (r.e, r.f)] == [-7, -127]
    assert new.R.from_bytes(copy.deepcopy(old.RT(e=r.e, f=r.f)).to_bytes()).f == -127
    assert r.unpack().u is None and '"u' not in r.to_json()


def test_repr_shows_fields_and_stays_short():
    m = Monster.from_bytes(
        MonsterT(name="Orc", hp=1, pos=Vec3T(), color=Color.Red).to_bytes()
    )
    assert (
        repr(m)
        == "Monster(pos=Vec3(x=0.0, y=0.0, z=0.0), hp=1, name='Orc', color=Color.Red)"
    )
    big = MonsterT(name="x" * 9999, inventory=bytes(9999), weapons=ORC.weapons * 999)
    text = repr(Monster.from_bytes(big.to_bytes()))
    assert len(text) < 450 and "[0, 0, 0, 0, ... 9999 in all]" in text


def test_big_endian_machine_is_refused_at_import():
    program = """
import sys
sys.byteorder = "big"
try:
    import generated.monster
except ImportError as error:
    print(error)
"""
    assert "little-endian" in check(sys.executable, "-c", program, cwd=REPOSITORY)
