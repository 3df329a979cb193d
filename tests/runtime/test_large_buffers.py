"""Views instead of copies, readers as values, and `dump`."""

import array
import copy
import io
import mmap
import pickle
import random
import tracemalloc

import flatbuffers
import pytest
from helpers import corpus as real

from generated import fbs_support
from generated.monster import Monster, MonsterBuilder, MonsterT, Vec3T, WeaponT

MODEL = """
enum E : short { A, B }
struct P { x:float; pair:[int:2]; }
table Leaf { key:string (key); data:[ubyte] (force_align: 16); }
union U { Leaf, Again:Leaf, P, S:string }
table M {
  name:string; data:[ubyte]; floats:[float]; flags:[bool]; enums:[E]; points:[P];
  names:[string]; leaves:[Leaf]; one:Leaf; p:P; u:U; us:[U]; long:[long] (vector64);
  inner:[ubyte] (nested_flatbuffer: "Leaf"); n:int = 3;
}
"""
MIB = 2**20


@pytest.fixture
def m(load):
    return load(MODEL)


def model(m, size=3):
    """`size` is that of each vector of numbers."""
    rng = random.Random(size)

    def leaf(key):
        return m.LeafT(key=key, data=rng.randbytes(size))

    return m.MT(
        name="m",
        data=rng.randbytes(size),
        floats=[n / 4 for n in range(size)],
        flags=[True, False],
        enums=[m.E.B],
        points=[m.PT(1, [2, 3])],
        names=["a"],
        leaves=[leaf(key) for key in "abc"],
        one=leaf("one"),
        p=m.PT(4, [5, 6]),
        u=leaf("u"),
        us_type=[m.U.Again, m.U.NONE, m.U.P, m.U.S],
        us=[leaf("x"), None, m.PT(), "s"],
        long=list(range(size)),
        inner=leaf("inner"),
    )


def dumped(m, value, **options):
    file = io.BytesIO()
    support = __import__(f"{m.__package__}.fbs_support", fromlist=["dump"])
    support.dump(value, file, **options)
    return file.getvalue()


def peak_of(job):
    tracemalloc.start()
    try:
        result = job()
        return result, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_without_copy_numbers_are_views_of_the_buffer(m):
    data = bytearray(model(m).to_bytes())
    reader = m.M.from_bytes(data)
    for obj in (m.MT.from_bytes(data, copy=False), reader.unpack(copy=False)):
        views = obj.data, obj.floats, obj.flags, obj.long, obj.u.data, obj.us[0].data
        assert [view.format for view in views] == list("Bf?qBB")
        assert (obj.enums, obj.p.pair, obj.names) == ([m.E.B], [5, 6], ["a"])
        assert obj == model(m) and obj.to_bytes() == data
        assert "floats=[0.0, 0.25, 0.5]" in repr(obj)
    obj.floats[0] = 9
    assert reader.floats[0] == 9
    assert m.MT.from_bytes(m.MT().to_bytes(), copy=False).data is None


def test_an_object_with_views_pickles_and_copies_as_one_without(m):
    obj = m.MT.from_bytes(model(m).to_bytes(), copy=False)
    for twin in (pickle.loads(pickle.dumps(obj)), copy.deepcopy(obj)):
        assert twin == obj and type(twin.data) is bytes and type(twin.floats) is list
    assert type(obj.data) is memoryview


def test_a_reader_is_taken_wherever_its_object_is(m):
    data = model(m).to_bytes()
    reader = m.M.from_bytes(data)
    fields = {name: getattr(reader, name) for name in m.MT.__slots__}
    fields["inner"] = reader.inner_nested_root
    # The vector itself knows which of two members of one class each value is.
    del fields["us_type"]
    assert m.MT(**fields).to_bytes() == reader.to_bytes() == data
    b = flatbuffers.Builder()
    assert m.MBuilder.finish(b, m.MBuilder.create(b, **fields)) == data
    assert m.MT(**fields, us_type=reader.us_type) == model(m)
    assert m.LeafT.from_bytes(reader.leaves[1].to_bytes()) == model(m).leaves[1]


def test_vector_helpers_take_a_readers_vectors(m):
    reader, b = m.M.from_bytes(model(m).to_bytes()), flatbuffers.Builder()
    names = "floats", "enums", "points", "names", "leaves", "us"
    offsets = {
        name: getattr(m.MBuilder, f"create_{name}_vector")(b, getattr(reader, name))
        for name in names
    }
    offsets["us_type"] = m.MBuilder.create_us_type_vector(b, reader.us)
    built = m.MT.from_bytes(m.MBuilder.finish(b, m.MBuilder.create(b, **offsets)))
    for name in offsets:
        assert getattr(built, name) == getattr(model(m), name)


def test_readers_of_other_types_and_newer_members_are_refused(m, load):
    reader = m.M.from_bytes(model(m).to_bytes())
    with pytest.raises(TypeError, match="M.one: expected LeafT, got M"):
        m.MT(one=reader).to_bytes()
    older = load(MODEL.replace(", S:string", ""))
    unknown = older.M.from_bytes(model(m).to_bytes()).us
    with pytest.raises(ValueError, match=r"M\.us\[3\]: member 4 of U is not in"):
        older.MT(us=unknown).to_bytes()


@pytest.mark.parametrize("size", [3, 2**14 - 1, 2**14 + 1, 70_001])
@pytest.mark.parametrize("size_prefixed", [False, True])
def test_dump_and_to_bytes_give_the_bytes_of_a_builder(m, size, size_prefixed):
    obj, b = model(m, size), flatbuffers.Builder()
    obj.leaves.reverse()
    data = m.MBuilder.finish(b, obj.pack(b), size_prefixed=size_prefixed)
    options = {"size_prefixed": size_prefixed}
    reader = m.M.verify(data, **options)
    assert reader.unpack() == model(m, size)
    assert obj.to_bytes(**options) == dumped(m, obj, **options) == data
    again = reader.unpack().to_bytes(**options)
    assert reader.to_bytes(**options) == dumped(m, reader, **options) == again


def test_a_misfit_in_a_long_list_names_its_index(m):
    with pytest.raises(TypeError, match=r"M\.floats\[40000\]: expected a float"):
        m.MT(floats=[0.0] * 40_000 + ["x"]).to_bytes()


def test_dump_writes_nothing_of_a_faulty_value_and_all_through_a_raw_file():
    class Trickle(io.RawIOBase):
        taken = b""

        def write(self, data):
            self.taken += bytes(data[:7])
            return min(len(data), 7)

    file = Trickle()
    with pytest.raises(ValueError, match="Monster.hp"):
        fbs_support.dump(MonsterT(name="Orc", hp=70000), file)
    with pytest.raises(TypeError, match="got Vec3T"):
        fbs_support.dump(Vec3T(), file)
    orc = MonsterT(name="Orc", weapons=[WeaponT(name="axe")])
    fbs_support.dump(orc, file)
    assert file.taken == orc.to_bytes()


def test_force_defaults_stores_them_as_a_builder_would():
    orc, b = MonsterT(name="Orc"), flatbuffers.Builder()
    b.ForceDefaults(True)
    data = orc.to_bytes(force_defaults=True)
    assert data == MonsterBuilder.finish(b, orc.pack(b))
    assert Monster.from_bytes(data).has_field("hp")


@pytest.mark.slow
def test_editing_a_mapped_model_takes_little_heap(m, tmp_path):
    leaves = [m.LeafT(key=f"{n:03}", data=bytes([n]) * MIB) for n in range(40)]
    (tmp_path / "in").write_bytes(m.MT(leaves=leaves).to_bytes())
    support = __import__(f"{m.__package__}.fbs_support", fromlist=["dump"])

    def edit(mapped):
        obj = m.MT.from_bytes(mapped, copy=False)
        obj.name = "new"
        with open(tmp_path / "out", "wb") as file:
            support.dump(obj, file)

    with (
        open(tmp_path / "in", "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped,
    ):
        assert peak_of(lambda: edit(mapped))[1] < 6 * MIB
    wanted = m.MT(name="new", leaves=leaves)
    assert (tmp_path / "out").read_bytes() == wanted.to_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("form", ["bytes", "array", "list"])
def test_to_bytes_holds_little_more_than_its_result(m, form):
    obj = {
        "bytes": lambda: m.MT(leaves=[m.LeafT(key="k", data=bytes(MIB))] * 24),
        "array": lambda: m.MT(floats=array.array("f", bytes(24 * MIB))),
        "list": lambda: m.MT(floats=[0.5] * (6 * MIB)),
    }[form]()
    data, peak = peak_of(obj.to_bytes)
    assert 24 * MIB < len(data) and peak < 1.3 * len(data)
    assert m.M.verify(data).unpack(copy=False) == obj


@real.each("item", [item for item in real.BUFFERS if "tflite" in str(item)])
def test_real_models_come_out_the_same_without_copies(item):
    cls = item.cls("T")
    file = io.BytesIO()
    item.schema.generated().support.dump(cls.from_bytes(item.data, copy=False), file)
    assert file.getvalue() == cls.from_bytes(item.data).to_bytes()


def test_dump_gives_the_bytes_of_a_subclass_with_its_own_to_bytes(m):
    class Renamed(m.LeafT):
        def to_bytes(self, **options):
            return m.LeafT(key="new").to_bytes(**options)

    expected = m.LeafT(key="new").to_bytes(size_prefixed=True)
    assert dumped(m, Renamed(key="old"), size_prefixed=True) == expected
