"""`find` and `in`, on vectors in any order and on buffers that change."""

import gc
import math
import mmap
import random
import struct
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import flatbuffers
import pytest
from helpers.packages import Generated

from generated.monster import Monster, MonsterT, ShieldT, Vec3T, WeaponT

KINDS = {
    "Text": ("string", lambda m, n: f"{'aé😀'[n % 3]}{n}"),
    "Int": ("int", lambda m, n: n - 20),
    "Huge": ("ulong", lambda m, n: n << 57),
    "Real": ("float", lambda m, n: {2: math.nan, 4: math.inf}.get(n, n / 10 - 2)),
    "Member": ("E", lambda m, n: m.E(n)),
    "Paired": ("Pair", lambda m, n: m.PairT(n % 3 - 1, n)),
    "Listed": ("[short:2]", lambda m, n: [n % 3, -n]),
}
TYPES = [(f"{kind}Table", kind) for kind in KINDS if kind != "Listed"]
TYPES += [(f"{kind}Struct", kind) for kind in KINDS if kind != "Text"]
SCHEMA = "enum E : short { A, B } struct Pair { a:byte; b:float; }"
for name, kind in TYPES:
    word = "table" if name.endswith("Table") else "struct"
    SCHEMA += f"{word} {name} {{ n:int; id:{KINDS[kind][0]} (key); }}"
    SCHEMA += f"table {name}s {{ items:[{name}]; blob:[ubyte]; }}"


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    folder = tmp_path_factory.mktemp("find")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder).main


def written(m, numbers, name="IntStruct", kind="Int", blob=0):
    """A buffer whose elements stay in the order given, as flatc's Python leaves them."""
    builder, steps = flatbuffers.Builder(), getattr(m, f"{name}sBuilder")
    cls, key_of = getattr(m, f"{name}T"), KINDS[kind][1]
    objects = [cls(n=n, id=key_of(m, n)) for n in numbers]
    padding = builder.CreateByteVector(bytes(blob))
    items = steps.create_items_vector(builder, objects, sort=False)
    builder.Finish(steps.create(builder, items=items, blob=padding))
    return bytes(builder.Output())


def shuffled(numbers):
    return random.Random(0).sample(numbers, len(numbers))


@pytest.mark.parametrize(("name", "kind"), TYPES)
@pytest.mark.parametrize("count", [0, 1, 5, 40])
@pytest.mark.parametrize("container", [bytes, bytearray])
def test_every_kind_of_key_in_any_order(m, name, kind, count, container):
    cls, numbers = getattr(m, f"{name}s"), shuffled(range(0, 2 * count, 2))
    unsorted = cls.from_bytes(container(written(m, numbers, name, kind)))
    assert [element.n for element in unsorted.items] == numbers
    ordered = cls.from_bytes(container(unsorted.unpack().to_bytes()))
    for root in (unsorted, ordered):
        for part in (slice(None), slice(None, None, -1), slice(1, None, 2)):
            present = {element.n for element in root.items[part]}
            for n in range(2 * count + 1):
                key = KINDS[kind][1](m, n)
                found = root.items[part].find(key)
                assert (found and found.n) == (n if n in present else None)
                assert (key in root.items[part]) == (n in present)


def test_assume_sorted_is_only_a_binary_search(m):
    items = m.IntStructs.from_bytes(written(m, range(40))).items
    assert items.find(-20, assume_sorted=True).n == 0
    assert items[::-1].find(-20, assume_sorted=True) is None


def test_the_first_of_equal_keys_in_a_sorted_vector():
    weapons = [WeaponT(name="ab"[n // 20], damage=n) for n in range(40)]
    reader = Monster.from_bytes(MonsterT(name="", weapons=weapons).to_bytes())
    assert [reader.weapons.find(name).damage for name in "ab"] == [0, 20]


@pytest.mark.parametrize("blob", [0, 20_000])
@pytest.mark.parametrize("name", ["IntStruct", "IntTable"])
@pytest.mark.parametrize("view", [memoryview, lambda b: memoryview(b).toreadonly()])
@pytest.mark.parametrize("memory", [bytearray, lambda size: mmap.mmap(-1, size)])
def test_a_buffer_that_is_refilled_under_its_reader(m, memory, view, name, blob):
    numbers = range(21, 61)
    orders = numbers, shuffled(numbers), numbers[::-1], numbers
    fillings = [written(m, order, name, blob=blob) for order in orders]
    data = memory(len(fillings[0]))
    data[:] = fillings[0]
    items = getattr(m, f"{name}s").from_bytes(view(data)).items
    for filling in fillings:
        data[:] = filling
        assert items.find(1000) is None
        assert [items.find(n - 20).n for n in numbers] == list(numbers)


def test_a_key_that_is_overwritten_in_place(m):
    data = bytearray(written(m, range(40)))
    root = m.IntStructs.from_bytes(data)
    assert 1000 not in root.items
    struct.pack_into("<i", data, data.index(struct.pack("<ii", 3, -17)) + 4, 1000)
    assert root.items.find(1000).n == 3 and -17 not in root.items


def test_a_read_only_map_is_not_copied_and_can_be_closed(m, tmp_path):
    (tmp_path / "data").write_bytes(written(m, range(4000), blob=500_000))
    with open(tmp_path / "data", "rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    root = opened(m, mapped)
    assert held_after(lambda: -99 in root.items) < 200_000
    root = None
    mapped.close()


def opened(m, data):
    """A reader, with all that searching needs loaded already."""
    assert m.IntStructs.from_bytes(data).items.find(-99) is None
    return m.IntStructs.from_bytes(data)


def held_after(job):
    """How many bytes a job leaves allocated."""
    tracemalloc.start()
    try:
        job()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_the_order_is_kept_with_the_reader_and_goes_with_it(m):
    data = written(m, shuffled(range(4000)))
    root = opened(m, data)
    assert held_after(lambda: root.items.find(-99)) >= 8 * 4000
    assert held_after(lambda: root.items.find(-98)) < 4000
    assert held_after(lambda: [opened(m, data).items.find(-99) for _ in "ab"]) < 4000


def test_many_slices_take_bounded_memory(m):
    root = opened(m, written(m, shuffled(range(300))))
    held = held_after(lambda: [root.items[n:].find(-99) for n in range(100)])
    assert held < 50_000


def test_the_buffer_is_not_kept_alive(m):
    class Data(bytearray):
        pass

    data = Data(written(m, shuffled(range(40))))
    assert m.IntStructs.from_bytes(data).items.find(1000) is None
    data.clear()
    reference = weakref.ref(data)
    del data
    assert reference() is None


@pytest.mark.parametrize("container", [bytes, bytearray])
def test_threads_share_a_reader(m, container):
    root = m.IntStructs.from_bytes(container(written(m, shuffled(range(200)))))

    def search(start):
        present = {element.n for element in root.items[start:]}
        return {n for n in range(220) if n - 20 in root.items[start:]} == present

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(search, range(16)))


def test_in_compares_what_is_not_a_key():
    axe = WeaponT(name="axe", damage=5)
    data = MonsterT(name="", weapons=[axe], path=[Vec3T()]).to_bytes()
    reader, other = Monster.from_bytes(data), Monster.from_bytes(data)
    assert other.weapons[0] in reader.weapons and other.path[0] in reader.path
    assert (axe in reader.weapons) == (axe in list(reader.weapons))
    assert mock.ANY in reader.weapons
    for value in (None, 5, b"axe", "\ud800", ShieldT(), WeaponT(name="axe"), other):
        assert value not in reader.weapons and value not in reader.path
