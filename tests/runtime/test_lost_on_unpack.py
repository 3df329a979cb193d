"""What `lost_on_unpack` lists, and the strings that only `raw_string` can read."""

import functools
import mmap
import struct
import tracemalloc

import flatbuffers
import pytest

import fbsgen
from generated import fbs_support
from generated.fbs_support import VerificationError, lost_on_unpack, raw_string
from generated.monster import Monster, MonsterT, Vec3T, WeaponT

OLD = """
struct P { x:int; }
table A { n:int; }
union U { A, P, S:string }
table T {
  gone:int (deprecated); a:A; kids:[A]; u:U; us:[U];
  inner:[ubyte] (nested_flatbuffer: "A"); s:string; many:[string];
}
"""
NEW = OLD.replace("n:int;", "n:int; extra:int; text:string;")
NEW = NEW.replace("S:string", "S:string, T").replace("(deprecated)", "")
ORC = MonsterT(name="Orc", pos=Vec3T(1, 2, 3), weapons=[WeaponT(name="axe")])


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """These modules also offer their `fbs_support`."""

    @functools.cache
    def load_text(text):
        path = tmp_path_factory.mktemp("schema") / "main.fbs"
        path.write_text(text)
        return fbsgen.load(path)

    return load_text


def test_each_loss_has_a_line_with_its_path(load):
    old, new = load(OLD), load(NEW)
    newer = new.AT(extra=1)
    value = new.TT(gone=1, a=newer, kids=[new.AT(), newer], u=new.TT(), s="last")
    value.us = [None, newer, new.TT(), "text", new.PT(1)]
    lines = old.fbs_support.lost_on_unpack(old.T.verify(value.to_bytes()))
    assert sorted(line for line in lines if "root reaches" not in line) == [
        "T.a: field 1 is not in the schema",
        "T.kids[1]: field 1 is not in the schema",
        "T.u: member 4 of U is not in the schema",
        "T.us[1]: field 1 is not in the schema",
        "T.us[2]: member 4 of U is not in the schema",
        "T: field 0 (gone) is deprecated",
    ]
    assert new.fbs_support.lost_on_unpack(new.T.verify(value.to_bytes())) == []


def test_an_object_keeps_all_of_a_nested_buffer(load):
    old, new = load(OLD), load(NEW)
    data = new.TT(inner=new.AT(extra=1).to_bytes()).to_bytes()
    reader, lost = old.T.verify(data), old.fbs_support.lost_on_unpack
    assert lost(reader) == [] and reader.unpack().to_bytes() == data
    assert lost(reader.inner_nested_root) == ["A: field 1 is not in the schema"]


@pytest.mark.parametrize(
    ("tag", "has_value", "problem"),
    [
        (1, False, "a tag, but no value"),
        (2, False, "a tag, but no value"),
        (0, True, "a value, but no tag"),
    ],
)
def test_half_a_union_is_lost(tag, has_value, problem, load):
    m, builder = load(OLD), flatbuffers.Builder()
    value = builder.CreateString("x") if has_value else 0
    builder.StartObject(5)
    builder.PrependUint8Slot(3, tag, 0)
    builder.PrependUOffsetTRelativeSlot(4, value, 0)
    builder.Finish(builder.EndObject())
    lines = m.fbs_support.lost_on_unpack(m.T.from_bytes(builder.Output()))
    assert lines[0] == f"T.u: the union has {problem}"


@pytest.mark.parametrize("tail", [b"\1", b"weights!", bytes(5000)], ids=len)
def test_bytes_after_the_buffer_are_lost(tail):
    data = ORC.to_bytes()
    reader = Monster.verify(data + tail)
    (line,) = lost_on_unpack(reader)
    assert line.startswith("Monster: ") and f"from byte {len(data)}" in line
    assert line.split()[1] == str(len(tail))
    assert lost_on_unpack(reader.weapons[0]) == lost_on_unpack(reader.pos) == []


@pytest.mark.parametrize("alignment", [1, 16, 64, 4096])
def test_padding_is_no_loss(alignment):
    data = ORC.to_bytes()
    assert lost_on_unpack(Monster.verify(data + bytes(-len(data) % alignment))) == []


def test_a_size_prefix_ends_the_buffer():
    data = ORC.to_bytes(size_prefixed=True)
    assert lost_on_unpack(Monster.verify(data * 2, size_prefixed=True)) == []
    longer = struct.pack("<I", len(data)) + data[4:] + b"more"
    assert "4 bytes" in lost_on_unpack(Monster.verify(longer, size_prefixed=True))[0]


def test_large_vectors_are_not_copied():
    reader = Monster.verify(MonsterT(name="Orc", inventory=bytes(2**24)).to_bytes())
    lost_on_unpack(reader)
    tracemalloc.start()
    try:
        assert lost_on_unpack(reader) == []
        assert tracemalloc.get_traced_memory()[1] < 2**16
    finally:
        tracemalloc.stop()


def shared_tables(levels, fan_out, slot_count):
    """Each level lists the one below many times. The lowest fills every slot."""
    builder = flatbuffers.Builder()
    builder.StartObject(slot_count)
    for slot in range(1, slot_count):
        builder.PrependInt8Slot(slot, 1, 0)
    table = builder.EndObject()
    for _ in range(levels):
        builder.StartVector(4, fan_out, 4)
        for _ in range(fan_out):
            builder.PrependUOffsetTRelative(table)
        kids = builder.EndVector()
        builder.StartObject(1)
        builder.PrependUOffsetTRelativeSlot(0, kids, 0)
        table = builder.EndObject()
    builder.Finish(table)
    return builder.Output()


@pytest.mark.parametrize(
    ("shape", "problem"),
    [((9, 10, 1), "max_tables"), ((70, 1, 1), "max_depth"), ((2, 90, 3000), "expand")],
)
def test_the_work_is_bounded(shape, problem, load):
    m = load("table T { kids:[T]; }")
    reader = m.T.from_bytes(shared_tables(*shape))
    with pytest.raises(ValueError, match=problem):
        m.fbs_support.lost_on_unpack(reader, max_tables=10_000)


def test_damage_raises_and_lets_an_mmap_close():
    damaged = ORC.to_bytes().replace(b"\3\0\0\0axe", b"\3\3\0\0axe")
    error = pytest.raises(VerificationError, match=r"Monster\.weapons\[0\]\.name")
    with error, mmap.mmap(-1, len(damaged)) as data:
        data[:] = damaged
        lost_on_unpack(Monster.from_bytes(data))


def test_only_a_reader_is_taken():
    with pytest.raises(TypeError, match="a reader of this package, got MonsterT"):
        fbs_support.lost_on_unpack(ORC)


def test_text_in_another_encoding_can_be_read(load):
    m = load(OLD)
    value = m.TT(s="caf?", many=["a", "caf?"], u="caf?", us=[m.AT(), "caf?"])
    data = value.to_bytes().replace(b"caf?", b"caf\xe9")
    with pytest.raises(ValueError, match="not UTF-8"):
        m.T.verify(data)
    reader, raw = m.T.verify(data, check_utf8=False), m.fbs_support.raw_string
    assert raw(reader, "s") == raw(reader, "u") == b"caf\xe9"
    assert raw(reader, "many", index=-1) == raw(reader, "us", index=1) == b"caf\xe9"
    assert raw(reader, "us", index=0) is None
    assert raw(m.T.verify(m.TT().to_bytes()), "s") is None
    with pytest.raises(ValueError, match="zero byte"):
        m.T.verify(data.replace(b"\xe9\0", b"\xe9!"), check_utf8=False)


@pytest.mark.parametrize(
    ("name", "index", "error", "message"),
    [
        ("nome", None, ValueError, "has no field"),
        ("hp", None, TypeError, "does not hold a string"),
        ("tags", None, TypeError, "needs an index"),
        ("name", 0, TypeError, "takes no index"),
        ("tags", 0, IndexError, "out of range"),
    ],
)
def test_raw_string_refuses_what_is_no_string(name, index, error, message):
    with pytest.raises(error, match=message):
        raw_string(Monster.verify(ORC.to_bytes()), name, index=index)
