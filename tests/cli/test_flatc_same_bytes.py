"""Whatever a program gives to flatc's code, ours writes the same bytes for it."""

import array
import collections
import decimal
import enum
import math
import random
import warnings
from types import SimpleNamespace

import flatbuffers
import pytest
from helpers.flatc_layout import imported
from helpers.tools import need_module

from fbsgen.cli.main import main

pytestmark = pytest.mark.any_engine

DTYPES = {
    "bool": "?",
    "byte": "i1",
    "ubyte": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "float": "f4",
    "double": "f8",
}
SCHEMA = f"""
struct Point {{ x: byte; on: bool; y: double; }}
struct Twin {{ y: float; x: long; on: bool; }}
struct Line {{ n: short; start: Point; }}
struct Grid {{ cells: [ubyte:2]; flags: [bool:2]; points: [Point:2]; }}
table Leaf {{ n: int; }}
union Any {{ Leaf }}
table Root {{
  {" ".join(f"one{word}: {word} = 1; many{word}: [{word}];" for word in DTYPES)}
  maybe: int = null; text: string; texts: [string]; leaf: Leaf; leaves: [Leaf];
  line: Line; grid: Grid; points: [Point]; any: Any;
  nested: [ubyte] (nested_flatbuffer: "Leaf");
}}
"""
Level = enum.IntEnum("Level", "LOW HIGH")


class Recording(flatbuffers.Builder):
    """Notes every call of a public method."""

    def __init__(self, size):
        self.calls = []
        super().__init__(size)

    def __getattribute__(self, name):
        if name[0].isupper() and name != "Bytes":
            self.calls.append(name)
        return super().__getattribute__(name)


class Aligning(flatbuffers.Builder):
    def StartVector(self, size, count, alignment):
        return super().StartVector(size, count, 64)

    def CreateString(self, text, *options):
        return super().CreateString(text.upper(), *options)

    def PrependInt32Slot(self, slot, value, default):
        super().PrependInt32Slot(slot, value, None)


@pytest.fixture(scope="module")
def np():
    return need_module("numpy")


@pytest.fixture(scope="module")
def modules(flatc, tmp_path_factory):
    """Ours, then flatc's."""
    folder = tmp_path_factory.mktemp("same_bytes")
    (folder / "s.fbs").write_text(SCHEMA)
    flags = ["--python", "--gen-object-api", "--gen-onefile", str(folder / "s.fbs")]
    assert main(["flatc", "-o", str(folder / "ours"), *flags]) == 0
    flatc.run("-o", folder / "theirs", *flags)
    found = []
    for name in ("ours", "theirs"):
        with imported(folder / name) as module:
            found.append(module("s_generated"))
    return found


def outcome(program, module, cls=flatbuffers.Builder):
    """The bytes and any recorded calls, or None if the program raises."""
    builder = cls(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            builder.Finish(program(module, builder))
    except Exception:  # noqa: BLE001
        return None
    return bytes(builder.Output()), getattr(builder, "calls", None)


def packing(**fields):
    return lambda module, builder: module.RootT(**fields).Pack(builder)


def random_number(rng, np):
    usual = [0, 1, 1, 2, True, False, 100, Level.HIGH, np.uint8(1), np.int64(7)]
    edges = [-1, 127, 200, 256, -(2**15), 2**31, 2**63, 2**64, -0.0, 0.5, 1.0, 0.1]
    odd = [1e39, math.inf, math.nan, None, "1", np.float32(0.1), np.bool_(False)]
    return rng.choice(
        rng.choices([usual, edges, [*odd, decimal.Decimal(1)]], [8, 2, 1])[0]
    )


def random_container(rng, items):
    shapes = (list, list, tuple, collections.deque, collections.UserList)
    by_index = dict(reversed(list(enumerate(items))))
    return rng.choice([*(shape(items) for shape in shapes), by_index])


def random_numbers(rng, np, word):
    count = rng.randrange(4)
    small = [rng.randrange(128) for _ in range(count)]
    small = rng.choice([small, [value % 2 for value in small]])
    items = [random_number(rng, np) for _ in range(count)]
    if word == "byte":
        # flatc's code refuses what a [byte] is for.
        items = [200 if item == -1 else item for item in items]
    own = np.array(small, rng.choice("<>") + DTYPES[word])
    others = [bytes(small), bytearray(small), memoryview(bytes(small)), range(count)]
    others += [array.array("h", small), own, own[::-1], np.ma.array(small, "i8")]
    return rng.choice([random_container(rng, items), rng.choice(others)])


def random_root(rng, np, module):
    def number():
        return random_number(rng, np)

    def point():
        cls = rng.choice([module.PointT, module.TwinT, SimpleNamespace])
        return cls(x=number(), on=rng.choice([True, 0, number()]), y=number())

    def text():
        return rng.choice(["", "é", b"\xff", bytearray(b"a"), np.str_("s"), 4, None])

    def leaf():
        return rng.choice([*[module.LeafT(number())] * 6, "text", 4, None])

    def several(make):
        return random_container(rng, [make() for _ in range(rng.randrange(3))])

    def grid():
        cells, flags = (
            random_container(rng, [1, number(), 1][: rng.randint(1, 3)]) for _ in "ab"
        )
        return module.GridT(cells, flags, module.PointT([1, 2], [0, 1], [3, number()]))

    word = rng.choice(list(DTYPES))
    makers = {
        f"one{word}": number,
        f"many{word}": lambda: random_numbers(rng, np, word),
        "maybe": number,
        "text": text,
        "texts": lambda: several(text),
        "leaf": leaf,
        "leaves": lambda: several(leaf),
        "any": leaf,
        "line": lambda: module.LineT(number(), point()),
        "grid": grid,
        "points": lambda: several(lambda: module.PointT(**vars(point()))),
    }
    names = [f"many{word}"] * rng.randrange(2) + rng.sample(list(makers), 2)
    return module.RootT(**{name: makers[name]() for name in names})


def random_program(seed, np):
    def program(module, builder):
        rng = random.Random(seed)
        builder.ForceDefaults(seed % 5 == 0)
        if seed % 4:
            return random_root(rng, np, module).Pack(builder)
        data = rng.choice(
            [b"ab", bytearray(3), [1, 200], array.array("b", [-1]), [256]]
        )
        nested = module.RootMakeNestedVectorFromBytes(builder, data)
        module.RootStart(builder)
        module.RootAddNested(builder, rng.choice([int, np.int64, float])(nested))
        module.RootAddOneint(builder, random_number(rng, np))
        numbers = [random_number(rng, np) for _ in range(4)]
        module.RootAddLine(builder, module.CreateLine(builder, *numbers))
        return module.RootEnd(builder)

    return program


@pytest.mark.parametrize("cls", [flatbuffers.Builder, Aligning, Recording])
def test_random_programs_give_flatcs_bytes_or_raise_with_it(cls, modules, np):
    written = 0
    for seed in range(600):
        ours, theirs = (outcome(random_program(seed, np), m, cls) for m in modules)
        assert ours == theirs, seed
        written += theirs is not None
    assert 120 < written < 480


@pytest.mark.parametrize("word", DTYPES)
def test_an_array_gives_flatcs_bytes_unless_they_are_other_numbers(word, modules, np):
    own = np.dtype(DTYPES[word])
    for dtype in map(np.dtype, [*DTYPES.values(), "f2", ">i2", ">f8"]):
        for values in ([], [1], 1, [0, 0], [1, 0, 1], [-1, 100], [[1], [1]]):
            given = np.array(values).astype(dtype)
            program = packing(**{f"many{word}": given})
            ours, theirs = (outcome(program, module) for module in modules)
            is_bits = dtype.itemsize == own.itemsize and own.kind != "f"
            if theirs is None or is_bits or not given.size:
                assert ours == theirs, (dtype, values)
            elif ours is None:
                assert dtype.kind == "f" or given.astype(own).tolist() != given.tolist()
            else:
                wanted = given.reshape(-1).tolist()
                if own.kind == "f":
                    wanted = given.reshape(-1).astype(own).tolist()
                assert read(modules[0], ours, word) == wanted, (dtype, values)
                if dtype.itemsize >= own.itemsize:
                    is_right = read(modules[0], theirs, word) == wanted
                    assert ours == theirs or not is_right, (dtype, values)


def read(module, written, word):
    return getattr(module.RootT.InitFromPackedBuf(written[0]), f"many{word}").tolist()


def test_a_byte_vector_takes_both_signs(modules):
    for cls in (flatbuffers.Builder, Aligning):
        written = outcome(packing(manybyte=[200, -1, 5]), modules[0], cls)
        assert read(modules[0], written, "byte") == [-56, -1, 5]


def test_an_array_of_struct_objects_is_the_same_on_a_subclass(modules):
    ours = modules[0]
    grid = ours.GridT([1, 2], [True, False], [ours.PointT(1, True, 2), ours.PointT(3)])
    plain, recorded = (
        outcome(packing(grid=grid), ours, cls)
        for cls in (flatbuffers.Builder, Recording)
    )
    assert plain[0] == recorded[0]
    grid.points.pop()
    assert outcome(packing(grid=grid), ours) is None
