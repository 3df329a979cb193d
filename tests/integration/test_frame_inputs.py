"""Nulls, indexes and other types of number in a frame are stored as meant, or refused."""

import sys
from decimal import Decimal
from fractions import Fraction

import flatbuffers
import pytest
from helpers.packages import Generated
from helpers.tools import need_module

np, pa, pd, pl = map(need_module, ["numpy", "pyarrow", "pandas", "polars"])

SCHEMA = """
enum Kind : byte { Rock, Tree }
struct Spot { x:float; n:int; }
table Empty {}
table Part { n:int = 7; on:bool; }
table Code { n:int = 5 (key); hp:short; }
union Any { Part, Empty }
table Row { id:long; big:ulong; f:float; on:bool; kind:Kind; level:int = null; name:string;
  spot:Spot; reals:[float]; longs:[long]; part:Part; parts:[Part]; codes:[Code]; any:Any;
  empty:Empty; empties:[Empty]; inner:[ubyte] (nested_flatbuffer: "Part"); }
table Root { rows:[Row]; spots:[Spot]; codes:[Code]; empties:[Empty]; }
"""
BUILDERS = {"rows": "Row", "spots": "Spot", "codes": "Code", "empties": "Empty"}
ADVICE = "fill_null.*= null"


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frame_inputs")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder).main


def written(m, columns, field="rows"):
    b, helpers = flatbuffers.Builder(), getattr(m, BUILDERS[field] + "Builder")
    vector = helpers.create_vector_from_columns(b, columns)
    root = m.RootBuilder.create(b, **{field: vector})
    return getattr(m.Root.verify(m.RootBuilder.finish(b, root)), field)


def stored(m, columns, *names):
    return [[getattr(row, name) for row in written(m, columns)] for name in names]


def masked(columns):
    return {
        name: np.ma.array([v or values[0] for v in values], mask=[0, 1])
        for name, values in columns.items()
    }


FRAMES = {
    "lists": dict,
    "masked": masked,
    "pyarrow": pa.table,
    "polars": pl.DataFrame,
    "pandas-nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas-objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas-arrow": lambda c: pa.table(c).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("frame", FRAMES)
def test_a_null_is_refused_unless_the_scalar_is_optional(m, frame):
    for name, value in {"id": 1, "f": 1.5, "on": True, "kind": 1}.items():
        with pytest.raises(ValueError, match=rf"^Row\.{name}: .*{ADVICE}"):
            written(m, FRAMES[frame]({name: [value, None]}))
    assert stored(m, FRAMES[frame]({"level": [1, None]}), "level") == [[1, None]]
    with pytest.raises(ValueError, match=rf"^Spot\.n: .*{ADVICE}"):
        written(m, {"spot.x": [1, 2], "spot.n": FRAMES[frame]({"n": [1, None]})["n"]})
    with pytest.raises(ValueError, match=rf"^Spot\.x: .*{ADVICE}"):
        written(m, FRAMES[frame]({"x": [1.5, None], "n": [1, None]}), "spots")


def test_other_forms_of_null_are_refused(m):
    for columns in (
        pd.DataFrame({"id": [1, None]}),
        pa.table({"id": pa.nulls(2)}),
        pd.DataFrame({"kind": pd.Categorical(["Tree", None])}),
    ):
        with pytest.raises(ValueError, match=ADVICE):
            written(m, columns)


@pytest.mark.parametrize("frame", ["pyarrow", "polars", "pandas-objects"])
@pytest.mark.parametrize(
    ("name", "cell", "label"),
    [
        ("part", lambda n: {"n": n}, r"Part\.n"),
        ("parts", lambda n: [{"n": n}], r"Part\.n"),
        ("any", lambda n: {"Part": {"n": n}}, r"Part\.n"),
        ("spot", lambda n: {"x": 1.0, "n": n}, r"Spot\.n"),
    ],
)
def test_a_null_is_refused_at_any_depth(m, frame, name, cell, label):
    with pytest.raises(ValueError, match=f"^{label}: .*{ADVICE}"):
        written(m, FRAMES[frame]({name: [cell(1), cell(None)]}))
    # The members of an absent table or struct are not nulls of their own.
    rows = written(m, FRAMES[frame]({name: [cell(1), None]}))
    assert [row.has_field(name) for row in rows] == [True, False]


def test_a_scalar_that_a_dict_leaves_out_has_its_default(m):
    rows = written(m, pd.DataFrame({"part": [{"n": 1}, {"on": True}, {}]}))
    assert [row.part.n for row in rows] == [1, 7, 7]
    assert written(m, pd.DataFrame({"part": [{}, None]}))[0].part.n == 7


def test_a_numeric_key_is_stored_at_its_default(m):
    for columns in ({"n": [9, 5]}, {"hp": [0]}, pa.table({"n": [5]})):
        code = written(m, columns, "codes")[0]
        assert (code.n, code.has_field("n"), code.has_field("hp")) == (5, True, False)
    assert written(m, pa.table({"codes": [[{"n": 5}]]}))[0].codes[0].has_field("n")


@pytest.fixture
def frame():
    return pd.DataFrame({"id": [4, 1, 9], "name": list("abc"), "level": [7, 8, 0]})


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.table, dict])
@pytest.mark.parametrize("drop", [True, False])
@pytest.mark.parametrize("index", ["id", "name", ["name", "id"]])
def test_a_named_index_is_a_column(m, frame, convert, drop, index):
    columns = convert(frame.set_index(index, drop=drop))
    assert stored(m, columns, *frame) == list(frame.to_dict("list").values())


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.table])
def test_an_index_with_no_name_is_passed_over(m, frame, convert):
    picked = frame.iloc[[2, 0, 1]]
    assert stored(m, convert(picked), "id") == [[9, 4, 1]]
    assert stored(m, convert(picked.set_index("id", append=True)), "id") == [[9, 4, 1]]
    assert stored(m, pl.from_arrow(pa.table(picked)), "id") == [[9, 4, 1]]


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.table])
def test_an_index_that_cannot_be_honoured_is_refused(m, frame, convert):
    indexed = frame.set_index("id")
    with pytest.raises(ValueError, match="^Row.*'ID'"):
        written(m, convert(indexed.rename_axis("ID")))
    with pytest.raises(ValueError, match="^Row: the index 'id' differs"):
        written(m, convert(indexed.assign(id=0)))


def test_an_index_that_arrow_only_describes_is_refused(m, frame):
    numbered = frame[["name"]].set_axis(pd.RangeIndex(5, 8, name="id"))
    assert stored(m, numbered, "id") == [[5, 6, 7]]
    with pytest.raises(ValueError, match="^Row: .*'id'.*reset_index"):
        written(m, pa.table(numbered))


def test_series_whose_labels_are_in_other_orders_are_refused(m, frame):
    with pytest.raises(ValueError, match="^Row: the series 'id' and 'level'"):
        written(m, {"id": frame["id"], "level": frame["level"].sort_values()})


def test_any_whole_number_that_fits_converts(m):
    query = "select sum(n) id, sum(n) * 2 + 1 big, [sum(n)] longs from numbers"
    numbers = pa.table({"n": [2**62, 2**62 - 1]})
    table = pa.table(need_module("duckdb").connect().sql(query))
    types = {"id": pl.Int128, "big": pl.Int128, "longs": pl.List(pl.Int128)}
    frame = pl.from_arrow(table)
    for columns in (table, table.to_pandas(), frame, frame.cast(types)):
        (row,) = written(m, columns)
        assert (row.id, row.big, list(row.longs)) == (2**63 - 1, 2**64 - 1, [row.id])
    numbers = [Decimal("-3.00"), Fraction(4, 2), np.float32(5), 6.0, 7]
    assert stored(m, {"id": numbers}, "id") == [[-3, 2, 5, 6, 7]]
    assert stored(m, pa.table({"id": numbers[:1]}), "id") == [[-3]]


def test_other_decimals_are_refused(m):
    given = [{"big": [Decimal(n)]} for n in ("1.5", -1, 2**64, "NaN", "1e999999999")]
    for columns in [*given, *map(pa.table, given[:3])]:
        with pytest.raises((TypeError, ValueError), match=r"^Row\.big"):
            written(m, columns)


def test_a_vector_that_a_pandas_row_lacks_is_absent(m):
    rows = written(m, pd.DataFrame([{"reals": [1.0]}, {}]))
    assert [row.unpack().reals for row in rows] == [[1.0], None]
    assert not written(m, pd.DataFrame({"reals": [np.nan]}))[0].has_field("reals")


@pytest.mark.parametrize("convert", [dict, pa.table, pd.DataFrame])
@pytest.mark.parametrize("as_cell", [bytes, list])
def test_an_empty_nested_buffer_is_absent(m, convert, as_cell):
    cells = [as_cell(b""), as_cell(m.PartT().to_bytes()), None]
    rows = written(m, convert({"inner": cells}))
    assert [row.has_field("inner") for row in rows] == [False, True, False]


@pytest.mark.parametrize("count", [0, 1, 3])
def test_tables_with_no_fields_survive_a_trip(m, count):
    empty = m.EmptyT()
    row = m.RowT(empty=empty, empties=[empty] * count, any=empty)
    root = m.RootT(rows=[row] * count, empties=[empty] * count)
    for field in ("rows", "empties"):
        vector = getattr(m.Root.verify(root.to_bytes()), field)
        for frame in (pa.table(vector).to_pandas(), pl.DataFrame(vector)):
            assert written(m, frame, field) == vector


def test_polars_gives_an_empty_vector_its_columns(load):
    # A new package has yet to register with polars, and must work at the first call.
    m = load(SCHEMA)
    root = m.Root.verify(m.RootT(rows=[], spots=[], codes=[m.CodeT()]).to_bytes())
    assert pl.DataFrame(root.spots).columns == ["x", "n"]
    assert pl.DataFrame(root.codes[:0]).schema == pl.DataFrame(root.codes).schema
    assert not root.rows and root.codes
    assert pl.DataFrame([None]).shape == (1, 1)


def test_the_constructor_of_pandas_is_refused_with_the_way(m):
    root = m.Root.verify(m.RootT(rows=[m.RowT()], spots=[m.SpotT()]).to_bytes())
    for vector in (root.rows, root.spots):
        with pytest.raises(TypeError, match=r"pyarrow\.table\(vector\)\.to_pandas"):
            pd.DataFrame(vector)
        assert not hasattr(vector, "ndim")


def test_an_old_pyarrow_is_refused_when_it_is_imported(load, monkeypatch):
    m = load(SCHEMA)
    monkeypatch.setattr(sys.modules["pyarrow"], "__version__", "17.0.0")
    with pytest.raises(ImportError, match="pyarrow 18 or later, but this is 17.0.0"):
        m.Root.verify(m.RootT(rows=[]).to_bytes()).rows.__arrow_c_stream__()
