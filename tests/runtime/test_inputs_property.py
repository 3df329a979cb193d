"""Any input to any kind of field is refused, or reads back as what was given.

Each input is made together with its meaning, so the product's rules judge nothing.
"""

import array
import collections
import datetime
import math
import random
from decimal import Decimal
from fractions import Fraction

import flatbuffers
import pytest
from helpers.packages import Generated
from helpers.tools import need_module

SCHEMA = """
enum E : short { A, B }
struct V { n:int; }
struct Fixed { ints:[int:2]; x:double; }
table Part { n:int; }
union Any { Part, V, Text:string }
table Row { int_:int = null; long_:ulong = null; e:E = null; on:bool = null;
  real:double = null; single:float = null; text:string; v:V; part:Part; any:Any;
  octets:[ubyte]; ints:[int]; es:[E]; ons:[bool]; reals:[double]; singles:[float];
  texts:[string]; vs:[V]; parts:[Part]; anys:[Any]; long64:[long] (vector64);
  fixed:Fixed; }
table Root { rows:[Row]; }
"""
SINGLE = ["int_", "long_", "e", "on", "real", "single", "text", "v", "part", "any"]
VECTORS = ["octets", "ints", "es", "ons", "reals", "singles", "long64"]
VECTORS += ["texts", "vs", "parts", "anys"]
# The meaning of what no field can hold.
NONSENSE = object()


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    folder = tmp_path_factory.mktemp("property")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder).main


class Inputs:
    """Pairs of an input and its meaning."""

    def __init__(self, m, seed):
        self.rng = random.Random(seed)
        np, pd, pl, pa = map(need_module, ["numpy", "pandas", "polars", "pyarrow"])
        self.np, self.pd, self.pl, self.pa = np, pd, pl, pa
        integers = [0, 1, 4, 8, -1, 300, 2**40, True]
        numbers = [(value, value) for value in (*integers, 0.5, 4.0, math.inf)]
        numbers += [(np.int8(4), 4), (np.float32(0.5), 0.5), (np.True_, 1)]
        numbers += [(np.array(8), 8), (Decimal("0.5"), 0.5), (Fraction(1, 4), 0.25)]
        numbers += [(pa.scalar(4), 4), (Decimal("1e400"), 10**400), (10**400, 10**400)]
        objects = ["", "é", "4", m.VT(4), m.PartT(n=8)]
        gaps = [None, pd.NA, pd.NaT, np.ma.masked, pa.scalar(None, pa.float64())]
        nonsense = [
            1j,
            np.complex64(1j),
            np.datetime64(4, "ns"),
            np.timedelta64(4, "ns"),
        ]
        nonsense += [datetime.date(2000, 1, 1), object(), {4: 8}]
        self.families = [
            [(value, value) for value in (0, 1)],
            [(value, value) for value in integers],
            numbers,
            *([(value, value)] for value in objects),
            [(value, None) for value in gaps],
            [(value, NONSENSE) for value in nonsense],
        ]

    def element(self):
        return self.rng.choice(self.rng.choice(self.families))

    def container(self):
        rng = self.rng
        return rng.choice([self._of_objects, self._of_numbers])(
            rng.choice([1, 2, 2, 20])
        )

    def _of_objects(self, count):
        np, pd, rng = self.np, self.pd, self.rng
        family = rng.choice(self.families)
        pairs = [rng.choice(family) for _ in range(count)]
        if rng.random() < 0.4:
            pairs[-1] = self.element()
        values, meant = map(list, zip(*pairs))
        boxed = np.fromiter(values, object, count)
        index = range(count, 0, -1)
        return rng.choice(
            [
                lambda: (values, meant),
                lambda: (tuple(values), meant),
                lambda: (iter(values), meant),
                lambda: (collections.deque(values), meant),
                lambda: (dict(enumerate(values)), meant),
                lambda: (dict(enumerate(values)).values(), meant),
                lambda: (boxed, meant),
                lambda: (pd.Series(boxed, index, dtype=object), meant),
                lambda: (pd.DataFrame({"name": index}), NONSENSE),
                lambda: ({"b", "a"} - {"b"}, ["a"]),
            ]
        )()

    def _of_numbers(self, count):
        np, pd, pl, pa, rng = self.np, self.pd, self.pl, self.pa, self.rng
        meant = [rng.choice([0, 1, 1, 4, 8]) for _ in range(count)]
        dtype = rng.choice(["u1", "i1", "<i4", "<i8", "<u8", "<f4", "<f8"])
        plain, index = np.array(meant, dtype), range(count, 0, -1)
        holed = [*meant[:-1], None]
        mask = np.array([value is None for value in holed])
        arrow = pa.array(plain, mask=mask)
        return rng.choice(
            [
                lambda: (plain, meant),
                lambda: (plain.astype(plain.dtype.newbyteorder()), meant),
                lambda: (plain.repeat(2)[::2], meant),
                lambda: (plain.astype(rng.choice(["f2", "g"])), meant),
                lambda: (plain.reshape(-1, 1), [[value] for value in meant]),
                lambda: (plain.astype(rng.choice(["M8[ns]", "m8[ns]"])), NONSENSE),
                lambda: (plain + 1j, NONSENSE),
                lambda: (plain.astype("U3"), [str(value) for value in plain]),
                lambda: (np.ma.array(plain, mask=mask), holed),
                lambda: (array.array(plain.dtype.char, meant), meant),
                lambda: (memoryview(plain), meant),
                lambda: (memoryview(plain.astype(">i4")), meant),
                lambda: (bytes(meant), meant),
                lambda: (bytearray(meant), meant),
                lambda: (pd.Series(plain, index), meant),
                lambda: (
                    pd.Series(holed, index, rng.choice(["Int64", "Float64"])),
                    holed,
                ),
                lambda: (pd.Series(holed, index, "category"), holed),
                lambda: (pd.Series(pd.arrays.ArrowExtensionArray(arrow)), holed),
                lambda: (pl.Series(plain), meant),
                lambda: (pl.Series(arrow), holed),
                lambda: (pl.Series(meant).cast(pl.Date), NONSENSE),
                lambda: (arrow, holed),
                lambda: (pa.chunked_array([plain, plain]), meant * 2),
                lambda: (pa.array(meant, pa.timestamp("ns")), NONSENSE),
            ]
        )()


def through_object(m, b, name, value):
    return [m.RowT(**{name: value}).pack(b)]


def through_create(m, b, name, value):
    return [m.RowBuilder.create(b, **{name: value})]


def through_helper(m, b, name, value):
    vector = getattr(m.RowBuilder, f"create_{name}_vector")(b, value)
    return through_create(m, b, name, vector)


def through_cell(m, b, name, value):
    return through_column(m, b, name, [value])


def through_column(m, b, name, value):
    return m.RowBuilder.create_vector_from_columns(b, {name: value})


def read_back(m, write, name, value):
    """The field in each row, or None if the input was refused."""
    # Nothing is written yet, so no int is a valid offset.
    b = flatbuffers.Builder()
    try:
        rows = write(m, b, name, value)
    except (TypeError, ValueError) as error:
        assert str(error).startswith("Row."), (name, value)
        return None
    data = m.RootBuilder.finish(b, m.RootBuilder.create(b, rows=rows))
    stored = [getattr(row, name) for row in m.Root.verify(data).unpack().rows]
    return [list(value) if isinstance(value, bytes) else value for value in stored]


def cases(m, inputs):
    """The way of writing, the field, the input, and its meaning for each row."""
    rng = inputs.rng
    for name in SINGLE + VECTORS:
        make = inputs.element if name in SINGLE else inputs.container
        for write in (through_object, through_create, through_cell):
            value, meant = (make if rng.random() < 0.9 else inputs.element)()
            yield write, name, value, [meant]
        yield through_column, name, *inputs.container()
    for name in VECTORS:
        # A vector of unions needs its tags as well.
        if name != "anys":
            value, meant = inputs.container()
            yield through_helper, name, value, [meant]
    for write in (through_object, through_create, through_cell):
        value, meant = inputs.container()
        yield write, "fixed", m.FixedT(value, 0), [m.FixedT(meant, 0)]
        value, meant = inputs.element()
        yield write, "fixed", m.FixedT([0, 0], value), [m.FixedT([0, 0], meant)]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(2))
def test_input_is_refused_or_reads_back(m, seed):
    inputs, accepted, refused = Inputs(m, seed), set(), set()
    for _ in range(100):
        for write, name, value, meant in cases(m, inputs):
            stored = read_back(m, write, name, value)
            assert stored is None or stored == meant, (write.__name__, name, value)
            (refused if stored is None else accepted).update([name, write])
    assert accepted == refused and accepted > {*SINGLE, *VECTORS, "fixed"}
