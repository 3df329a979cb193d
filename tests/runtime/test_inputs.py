"""Input is stored as it was meant, or refused with an error that says where."""

import array
import math
from decimal import Decimal

import flatbuffers
import pytest
from helpers.packages import Generated
from helpers.tools import need_module

SCHEMA = """
struct V { x:float; pair:[int:2]; }
struct Path { ends:[V:2]; }
struct At { x:double (key); }
struct Pair { xs:[float:2] (key); }
table Part { n:int; }
union Any { Part, V, Text:string }
table Row { id:int; name:string; note:string; d:double = null; n:long = null; f:float;
  on:bool = null; v:V; path:Path; part:Part; parts:[Part]; any:Any; anys:[Any];
  ints:[int]; floats:[double]; names:[string]; vs:[V];
  inner:[ubyte] (nested_flatbuffer: "Part"); flex:[ubyte] (flexbuffer); }
table Need { a:int; b:int; c:int; d:int; e:int; f:string (required); }
table ByFloat { k:float (key); }
table ByNan { k:double = nan (key); }
table ByStruct { k:At (key); }
table Root { rows:[Row]; wide:[V] (force_align: 64); parts:[Part] (force_align: 32);
  floats:[ByFloat]; nans:[ByNan]; structs:[ByStruct]; ats:[At]; pairs:[Pair]; }
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder).main


@pytest.fixture
def np():
    return need_module("numpy")


@pytest.fixture
def pd():
    return need_module("pandas")


@pytest.fixture
def b():
    builder = flatbuffers.Builder(0)
    builder.CreateString("so that small numbers are offsets")
    return builder


def root(m, b, **fields):
    return m.Root.verify(m.RootBuilder.finish(b, m.RootBuilder.create(b, **fields)))


def rows(m, b, columns):
    return root(m, b, rows=m.RowBuilder.create_vector_from_columns(b, columns)).rows


@pytest.mark.parametrize(
    "columns",
    [
        {"name": ["axe", "bow"], "note": ["x", 8]},
        {"ints": [4, 8]},
        {"names": [["x", 8]]},
        {"id": {0: 10, 1: 20}},
        {"id": {10, 20}},
        {"name": b"\4"},
        {0: [1]},
        [[1, 2]],
    ],
    ids=str,
)
def test_columns_that_would_be_misread_are_refused(m, np, b, columns):
    with pytest.raises(TypeError, match="^Row"):
        rows(m, b, columns)


def test_column_takes_offsets_of_tables_written_before_the_call(m, np, b):
    part = m.PartBuilder.create(b, n=3)
    assert rows(m, flatbuffers.Builder(), {"part": [None]})[0].part is None
    with pytest.raises(ValueError, match=r"Row\.part: an int here is an offset"):
        rows(m, b, {"name": ["axe"], "part": [b.Offset() + 8]})
    assert rows(m, b, {"part": [part]})[0].part.n == 3


def test_vectors_that_would_be_misread_are_refused(m, np, pd, b):
    structs = np.zeros(1, [("x", "f4"), ("pair", "i4", 2)])
    for name, value in [
        ("ints", {1: 10}),
        ("names", {"a": "b"}),
        ("names", pd.DataFrame({"a": ["b"]})),
        ("names", memoryview(b"\4")),
        ("floats", np.array([1], "M8[ns]")),
        ("floats", [np.ma.masked]),
        ("floats", [np.complex128(1j)]),
        ("floats", [Decimal("1e400")] * 300),
        ("f", np.ma.masked),
        ("id", np.ma.array(4, mask=True)),
        ("flex", np.datetime64(4, "ns")),
        ("v", m.VT(np.complex64(1j))),
        ("v", m.VT(0, {2, 1})),
        ("vs", np.ma.array(structs, mask=True)),
    ]:
        with pytest.raises((TypeError, ValueError), match=rf"^Row\.{name}"):
            m.RowBuilder.create(b, **{name: value})
    with pytest.raises(TypeError, match=r"Row\.floats\[0\]"):
        m.RowBuilder.create_floats_vector(b, [np.ma.masked])
    with pytest.raises(ValueError, match="masked in part"):
        rows(m, b, {"ints": np.ma.array([[1, 2]], mask=[[0, 1]])})


def test_sets_and_arrays_of_offsets_still_fill_a_vector(m, b):
    parts = array.array("I", [m.PartBuilder.create(b, n=1)])
    row = m.RowBuilder.create(b, names={"a", "b"}, parts=parts)
    row = root(m, b, rows=[row]).rows[0]
    assert (sorted(row.names), row.parts[0].n) == (["a", "b"], 1)


@pytest.mark.parametrize(
    ("library", "frame"), [("polars", "DataFrame"), ("pyarrow", "table")]
)
def test_null_is_absent_and_nan_is_a_value(m, b, library, frame):
    columns = {"d": [1.0, None, math.nan], "n": [2**63 - 1, None, 0]}
    frame = getattr(need_module(library), frame)(columns)
    expected = [m.RowT(d=d, n=n) for d, n in zip(*columns.values())]
    for given in (frame, {name: frame[name] for name in columns}):
        assert [row.unpack() for row in rows(m, b, given)] == expected
        b.Clear()


def test_data_frame_after_dropna(m, pd, b):
    data = m.RootT(rows=[m.RowT(n=1), m.RowT(), m.RowT(n=-3)]).to_bytes()
    frame = pd.DataFrame({"n": m.Root.from_bytes(data).rows.column("n")}).dropna()
    assert frame["n"].dtype == float
    for columns in (frame, frame.to_dict("list"), {"n": frame["n"].to_numpy()}):
        assert [row.n for row in rows(m, b, columns)] == [1, -3]
        b.Clear()
    for inexact in (frame + 0.5, frame + 2**53, (frame + 2**24).astype("f4")):
        with pytest.raises(TypeError, match=r"Row\.n"):
            rows(m, b, inexact)


def test_what_pandas_marks_as_missing_is_absent_in_every_field(m, np, pd, b):
    row = m.RowT(id=1, name="a", d=0.5, on=True, v=m.VT(), part=m.PartT(), any="x")
    row.anys, row.ints, row.names, row.vs, row.inner = ["y"], [1], ["z"], [], None
    names = ["id", "name", "d", "on", "v", "part", "any", "anys", "ints", "names", "vs"]
    gaps = [None, np.nan, pd.NA, pd.NaT]
    columns = {n: pd.Series([getattr(row, n), *gaps], dtype=object) for n in names}
    columns["any_type"] = pd.Series([m.Any.Text, *[np.nan] * 4])
    with pytest.raises(ValueError, match=r"Row\.id: a value is null"):
        rows(m, b, columns)
    columns["id"] = columns["id"].fillna(0)
    assert [r.unpack() for r in rows(m, b, columns)] == [row, *[m.RowT()] * 4]


def test_nan_keys_sort_last(m, np, b):
    keys = [3, math.nan, math.inf, 1, 2]
    columns = m.ByFloatBuilder.create_vector_from_columns(b, {"k": keys})
    from_columns = root(m, b, floats=columns).floats
    r = root(
        m,
        flatbuffers.Builder(),
        floats=[m.ByFloatT(k=k) for k in keys],
        nans=[m.ByNanT(k=k) for k in keys],
        structs=[m.ByStructT(k=m.AtT(k)) for k in keys],
        ats=[m.AtT(k) for k in keys],
        pairs=[m.PairT([0, k]) for k in keys],
    )
    for vector, key_of in [
        *((vector, float) for vector in (from_columns, r.floats, r.nans, r.ats)),
        (r.structs, m.AtT),
        (r.pairs, lambda k: [0, k]),
    ]:
        found = [vector.find(key_of(k)).unpack() for k in (1, 2, 3, math.inf, math.nan)]
        assert found == [element.unpack() for element in vector]
        assert vector.find(key_of(2.5)) is None


def test_force_align_holds_for_a_vector_given_as_an_offset(m, np, b):
    marked = m.VT(0, [0x41414141, 0x41414141])
    columns = {"x": [0], "pair": [marked.pair]}
    wide = m.VBuilder.create_vector_from_columns(b, columns)
    parts = m.PartBuilder.create_vector_from_columns(b, {"n": [1, 2, 3]})
    m.RootBuilder.start(b)
    with pytest.raises(
        ValueError, match=r"Root\.wide: the vector is not aligned to 64"
    ):
        m.RootBuilder.add_wide(b, wide)
    m.RootBuilder.end(b)
    data = m.RootBuilder.finish(b, m.RootBuilder.create(b, wide=wide, parts=parts))
    assert (data.index(b"A" * 8) - 4) % 64 == 0
    table = flatbuffers.Table(data, int.from_bytes(data[:4], "little"))
    assert table.Vector(table.Offset(8)) % 32 == 0
    expected = m.RootT(wide=[marked], parts=[m.PartT(n=n) for n in (1, 2, 3)])
    assert m.Root.verify(data).unpack() == expected


@pytest.mark.parametrize("name", ["", "1234"])
def test_flexbuffer_is_aligned_to_eight(m, name):
    flex = b"\x05\x04\x01"
    for make in (
        lambda b: flex,
        lambda b: b.CreateByteVector(flex),
        lambda b: m.RowBuilder.create_flex_vector(b, flex),
    ):
        b = flatbuffers.Builder()
        row = m.RowBuilder.create(b, name=b.CreateString(name), flex=make(b))
        assert m.RowBuilder.finish(b, row).index(flex) % 8 == 0


def test_required_field_past_the_runtimes_slots(m, b):
    b.StartObject(5)
    with pytest.raises(ValueError, match=r"Need\.f: the required"):
        m.NeedBuilder.end(b)


def test_absent_union_is_not_forced(m, np, b):
    b.ForceDefaults(True)
    tables = [m.RowBuilder.create(b), m.RowBuilder.create(b, any_type=m.Any.NONE)]
    slot = m.Row._descriptor.field("any_type").slot
    for add in (m.RowBuilder.add_any_type, lambda b, n: b.PrependUint8Slot(slot, n, 0)):
        m.RowBuilder.start(b)
        add(b, m.Any.NONE)
        tables.append(m.RowBuilder.end(b))
    stored = list(root(m, b, rows=[*tables, m.RowT()]).rows)
    b.Clear()
    b.ForceDefaults(True)
    stored.append(rows(m, b, {"any": [None, "x"], "any_type": [0, None]})[0])
    assert [row.has_field("any_type") for row in stored] == [False] * 6
    assert stored[0].has_field("id") and stored[-1].has_field("id")


@pytest.mark.parametrize("half", ["any", "any_type", "anys", "anys_type"])
def test_half_a_union_is_refused(m, np, b, half):
    if half.endswith("type"):
        with pytest.raises(ValueError, match=r"^Row\.any"):
            rows(m, b, {half: [1 if half == "any_type" else [1]]})
    value = m.Any.Text if half == "any_type" else b.CreateByteVector(b"")
    m.RowBuilder.start(b)
    getattr(m.RowBuilder, f"add_{half}")(b, value)
    with pytest.raises(ValueError, match=r"^Row\.anys?: the union has a \w+, but no"):
        m.RowBuilder.end(b)


@pytest.mark.parametrize(("tags", "values"), [(1, 2), (2, 1), (0, 1), (1, 0)])
def test_halves_of_a_union_vector_are_equally_long(m, b, tags, values):
    tags_offset = m.RowBuilder.create_anys_type_vector(b, [m.Any.Text] * tags)
    values_offset = m.RowBuilder.create_anys_vector(b, ["a"] * values)
    m.RowBuilder.start(b)
    m.RowBuilder.add_anys_type(b, tags_offset)
    m.RowBuilder.add_anys(b, values_offset)
    with pytest.raises(ValueError, match=f"^Row.anys: {values} values have {tags} "):
        m.RowBuilder.end(b)


def test_error_gives_the_whole_path(m, b):
    bad, v = m.PartT(n="x"), m.VT(0, [1, "x"])
    for fields, error, start, path in [
        ({"id": "x"}, TypeError, "Row.id", "id"),
        ({"id": 2**40}, ValueError, "Row.id", "id"),
        ({"part": bad}, TypeError, "Part.n", "part.n"),
        ({"part": "x"}, TypeError, "Row.part", "part"),
        ({"parts": [m.PartT(), bad]}, TypeError, "Part.n", "parts[1].n"),
        ({"parts": [m.PartT(), None]}, TypeError, "Row.parts", "parts[1]"),
        ({"names": ["a", "\ud800"]}, ValueError, "Row.names", "names[1]"),
        ({"ints": [1, "x"]}, TypeError, "Row.ints[1]", "ints[1]"),
        ({"any": bad}, TypeError, "Part.n", "any.n"),
        ({"anys": ["a", v]}, TypeError, "Row.anys", "anys[1].pair[1]"),
        ({"anys": [None, bad]}, TypeError, "Part.n", "anys[1].n"),
        ({"v": m.VT("x")}, TypeError, "Row.v", "v.x"),
        ({"v": 1.5}, TypeError, "Row.v", "v"),
        ({"path": m.PathT([m.VT(), v])}, TypeError, "Row.path", "path.ends[1].pair[1]"),
        ({"inner": bad}, TypeError, "Part.n", "inner.n"),
    ]:
        given = [m.RowT(), m.RowT(), m.RowT(**fields)]
        for write in (
            lambda given: m.RootT(rows=given).to_bytes(),
            lambda given: m.RootBuilder.create(b, rows=given),
            lambda given: m.RootBuilder.create_rows_vector(b, iter(given)),
        ):
            with pytest.raises(error) as caught:
                write(given)
            assert str(caught.value).startswith(f"{start}: ")
            assert str(caught.value).endswith(f" (at rows[2].{path})")


def test_error_from_the_callers_own_code_is_left_alone(m):
    names = (text.decode() for text in [b"\xff"])
    with pytest.raises(UnicodeDecodeError, match="invalid start byte$"):
        m.RootT(rows=[m.RowT(names=names)]).to_bytes()
