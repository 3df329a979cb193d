"""Both engines write the same bytes, and refuse the same input in the same words."""

import array
import collections
import decimal
import enum
import math
import os
import random

import flatbuffers
import pytest
from helpers import random_values
from helpers.engine_cases import builder_state, every_kind, full_root, random_schema
from helpers.engines import outcome
from helpers.observations import plain
from helpers.random_values import dirty_builder, random_record
from helpers.tools import need_module

SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "12")))


def pack(package, ref, data, builder):
    return random_values.to_object(package, ref, data).pack(builder)


def create(package, ref, data, builder):
    given = random_values.arguments(package, ref, data)
    return package.cls(ref, "Builder").create(builder, **given)


def create_from_offsets(package, ref, data, builder):
    given = random_values.arguments(package, ref, data)
    given = random_values.write_children(package, ref, given, builder)
    return package.cls(ref, "Builder").create(builder, **given)


def steps(package, ref, data, builder):
    given = random_values.arguments(package, ref, data)
    given = random_values.write_children(package, ref, given, builder)
    return random_values.write_in_steps(package, ref, given, builder)


def use_the_runtime(rng, builder):
    builder.CreateSharedString(rng.choice(["a", "abc", "other"]))
    builder.StartObject(2)
    builder.PrependInt32Slot(rng.randrange(2), 7, 0)
    builder.EndObject()
    builder.PrependByte(1)


def share_a_builder(package, seed):
    rng, ref, states = random.Random(seed), package.root, []
    builder = dirty_builder(rng)
    for _ in range(3):
        builder.ForceDefaults(rng.random() < 0.4)
        for write in rng.choices([pack, create, create_from_offsets, steps], k=4):
            if rng.random() < 0.5:
                use_the_runtime(rng, builder)
            root = write(package, ref, random_record(rng, package, ref), builder)
            states.append((write.__name__, root, builder_state(builder)))
        finish = package.cls(ref, "Builder").finish
        states.append(finish(builder, root, size_prefixed=rng.random() < 0.5))
        states.append(builder_state(builder))
        builder.Clear()
    return states


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_to_bytes(seed):
    def write(package, data, size_prefixed):
        obj = random_values.to_object(package, package.root, data)
        return obj.to_bytes(size_prefixed=size_prefixed)

    engines, rng = random_schema(seed), random.Random(seed)
    for number in range(10):
        data = random_record(rng, engines.python, engines.python.root)
        engines.agree_natively(write, data, number % 3 == 0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_every_way_of_writing_on_one_builder(seed):
    for number in range(2):
        random_schema(seed).agree_natively(share_a_builder, 100 * seed + number)


def test_vectors_are_sorted_alike():
    def write(package, seed):
        rng, main = random.Random(seed), package.main
        ranks = rng.choices([math.nan, math.inf, -0.0, 0.0, -1, 2.5], k=60)
        names = rng.choices(["", "a", "a\0", "ab", "é", "\uffff", "😀"], k=60)
        points = [main.PointT(rng.randint(-2, 2), rank) for rank in ranks]
        return main.RootT(
            named=[main.NamedT(name=name, weight=n) for n, name in enumerate(names)],
            ranked=[main.RankedT(rank=rank) for rank in ranks],
            placed=[main.PlacedT(at=point) for point in points],
            points=points,
        ).to_bytes()

    for seed in range(5):
        every_kind().agree_natively(write, seed)


class Index:
    def __index__(self):
        return 1


class Text(str):
    __slots__ = ()


class Level(enum.IntEnum):
    HIGH = 2


def odd_values(main):
    """Makers of what is right for a few fields, if any, and wrong for the others."""
    numpy = need_module("numpy")
    singles = [
        *(None, True, False, 0, 1, 2, 4, 8, -1, 128, 256, 2**31, 2**63, 2**64, 10**400),
        *(0.0, -0.0, 1.5, 1e39, 3.4028235677973366e38, math.nan, -math.inf, 1j),
        *("", "a", "\ud800", Text("b"), b"", b"\x01\x02\x03", bytearray(b"\x01" * 8)),
        *(Index(), Level.HIGH, decimal.Decimal(1), object, {}, {1}, range(3)),
        *(numpy.int8(1), numpy.float32(0.1), numpy.bool_(True), numpy.str_("c")),
        *(numpy.datetime64(1, "s"), numpy.ma.masked, numpy.array(1)),
        *(main.Color.Dark, main.Item.Named, main.Item.Alias, main.Item.NONE),
        *(main.PointT(), main.GridT(), main.NodeT(), main.NamedT(), main.NamedT),
        main.NamedT(name="d"),
    ]
    root = main.RootT(points=[main.PointT(1)], numbers=[1, 2, 3], node=main.NodeT())
    reader = main.Root.from_bytes(root.to_bytes())
    singles += [reader.points, reader.points[0], reader.numbers, reader.node]
    singles += [array.array(code, [1, 0, 1]) for code in "BiIqd"]
    singles += [numpy.array([1, 0, 1], t) for t in ("?", "u1", "i4", ">i4", "f8", "O")]
    singles += [numpy.arange(6, dtype="i4")[::2], numpy.ones((3, 1), "i4")]
    singles += [memoryview(b"\x01\x02\x03")[::-1], collections.deque([1, 0, 1])]
    makers = [lambda value=value: value for value in singles]
    for wrap in (list, tuple, iter):
        makers += [lambda v=value, wrap=wrap: wrap([v, v, v]) for value in singles]
    return makers


def used_builder(main):
    """Small numbers are offsets in it."""
    builder = flatbuffers.Builder(0)
    builder.CreateString("")
    main.NamedT(name="first").pack(builder)
    return builder


def each_odd_value(package, write):
    main, outcomes = package.main, []
    for make in odd_values(main):
        builder = used_builder(main)
        result = outcome(write, main, builder, make())
        outcomes.append((result, builder_state(builder)))
    return outcomes


def agree_on_odd_values(write):
    engines = every_kind()
    expected = each_odd_value(engines.python, write)
    found = each_odd_value(engines.native, write)
    makers = odd_values(engines.python.main)
    for make, python, native in zip(makers, expected, found, strict=True):
        assert native == python, make()


VECTORS = "items_type items raw numbers reals flags colors texts points named flex"
FIELDS = "small large real maybe flag color bits text grid node item_type item"


@pytest.mark.parametrize("name", [*FIELDS.split(), *VECTORS.split()])
def test_odd_values_in_a_table(name):
    def pack_it(main, builder, value):
        return main.RootT(**{name: value}).pack(builder)

    def create_it(main, builder, value):
        return main.RootBuilder.create(builder, **{name: value})

    def add_it(main, builder, value):
        main.RootBuilder.start(builder)
        getattr(main.RootBuilder, f"add_{name}")(builder, value)
        return main.RootBuilder.end(builder)

    for write in (pack_it, create_it, add_it):
        agree_on_odd_values(write)


@pytest.mark.parametrize("name", VECTORS.split())
def test_odd_values_as_a_vector(name):
    def write(main, builder, value):
        return getattr(main.RootBuilder, f"create_{name}_vector")(builder, value)

    agree_on_odd_values(write)


@pytest.mark.parametrize("name", ["cells", "corners", "colors", "on"])
def test_odd_values_in_a_struct(name):
    def write(main, builder, value):
        grid = main.GridT()
        setattr(grid, name, value)
        return grid.pack(builder)

    agree_on_odd_values(write)


@pytest.mark.parametrize("tag", [0, 1, 3, 4, 5, 9])
def test_odd_values_beside_a_tag(tag):
    def one(main, builder, value):
        return main.RootBuilder.create(builder, item_type=tag, item=value)

    def many(main, builder, value):
        return main.RootBuilder.create(builder, items_type=[tag] * 3, items=value)

    agree_on_odd_values(one)
    agree_on_odd_values(many)


def call_in_any_order(package, seed):
    rng, main, builder = random.Random(seed), package.main, flatbuffers.Builder(0)
    root, offsets = main.RootBuilder, [builder.CreateString("a")]
    calls = [
        *[lambda: root.start(builder), lambda: root.end(builder)] * 2,
        lambda: main.NamedBuilder.start(builder),
        lambda: main.NamedBuilder.end(builder),
        lambda: main.NamedBuilder.add_name(builder, offsets[0]),
        lambda: root.add_small(builder, rng.choice([3, 4])),
        lambda: root.add_item_type(builder, rng.choice([0, 4])),
        lambda: root.add_item(builder, offsets[0]),
        lambda: root.add_grid(builder, rng.choice([main.GridT(), offsets[-1]])),
        lambda: main.GridT().pack(builder),
        lambda: main.PointBuilder.create(builder, 1, 2, 0),
        lambda: root.create(builder, text="a"),
        lambda: root.create_numbers_vector(builder, [1]),
        lambda: root.start_points_vector(builder, 1),
        lambda: root.finish(builder, rng.choice(offsets)),
        lambda: builder.ForceDefaults(rng.random() < 0.5),
        lambda: builder.PrependInt16Slot(0, 5, 0),
        builder.EndObject,
    ]
    seen = []
    for call in rng.choices(calls, k=12):
        kind, result = outcome(call)
        offsets += [result] * (type(result) is int and result > 0)
        seen.append((calls.index(call), kind, result, repr(builder_state(builder))))
    return seen


def test_steps_in_any_order():
    for seed in range(400):
        assert every_kind().agree(call_in_any_order, seed)[0] == "returned"


def test_the_runtime_and_the_engine_share_vtables():
    def write(package, runtime_first):
        builder = flatbuffers.Builder(0)

        def by_runtime():
            builder.StartObject(1)
            builder.PrependFloat32Slot(0, 2, 0)
            builder.EndObject()

        writers = [lambda: package.main.RankedT(rank=1).pack(builder), by_runtime]
        for writer in writers[:: -1 if runtime_first else 1] * 2:
            writer()
        return builder_state(builder)

    for runtime_first in (False, True):
        every_kind().agree_natively(write, runtime_first)


def test_numpy_arrays_and_buffers_stay_native():
    numpy = need_module("numpy")

    def write(package):
        root = full_root(package)
        root.raw, root.numbers = bytearray(b"ab"), array.array("i", [1, 2])
        root.reals, root.flags = numpy.arange(3), numpy.array([True])
        root.real, root.texts = numpy.float32(2), ("a", "b")
        with every_kind().staying_native():
            return plain(package.main.RootT.from_bytes(root.to_bytes()))

    assert every_kind().agree(write)[0] == "returned"
