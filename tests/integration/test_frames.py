"""Vectors go to pyarrow, polars, pandas and DuckDB, and come back unchanged."""

import random
import sys

import flatbuffers
import pytest
from helpers import random_values
from helpers.engines import Engines
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema
from helpers.tools import need_module

SCHEMA = """
enum Kind : byte { Dark = -1, Rock, Tree }
enum Bits : ulong (bit_flags) { Low, High = 63 }
struct Point { x:short (key); y:double; kind:Kind; }
struct Grid (force_align: 16) { cells:[int:2]; corners:[Point:2]; kinds:[Kind:2]; on:bool; }
table Part { name:string (key); big:ulong; level:int = null; tags:[string]; }
table Empty {}
table Node { n:int (key); next:Node; }
union Any { Part, Point, Text:string, Alias:Part, Empty, Node }
table Row {
  id:long; hp:short = 100; on:bool; level:int = null; kind:Kind = Tree; maybe:Kind = null;
  bits:Bits; name:string; label:string (shared); grid:Grid; raw:[ubyte];
  reals:[double] (force_align: 16); flags:[bool]; kinds:[Kind]; texts:[string];
  points:[Point]; part:Part; parts:[Part]; empty:Empty; node:Node; nodes:[Node];
  any:Any; anys:[Any];
}
table Root { rows:[Row]; grids:[Grid]; parts:[Part]; empties:[Empty]; }
"""


@pytest.fixture(scope="module")
def pa():
    need_module("numpy")
    return need_module("pyarrow")


@pytest.fixture(scope="module")
def package(pa, tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder)


@pytest.fixture(scope="module")
def m(package):
    return package.main


def sample(m):
    point, part = m.PointT(1, 2.5, m.Kind.Dark), m.PartT(
        name="é", big=2**64 - 1, tags=["", "t"]
    )
    grid = m.GridT([1, 2], [point, point], [m.Kind.Tree, m.Kind(9)], True)
    node = m.NodeT(n=1, next=m.NodeT(n=2))
    full = m.RowT(
        id=2**63 - 1,
        hp=0,
        on=True,
        level=0,
        kind=m.Kind(7),
        maybe=m.Kind.Rock,
        bits=m.Bits.Low | m.Bits.High,
        name="a name that is long ☃",
        label="same",
        grid=grid,
        raw=b"\0\xff",
        reals=[1.5, -0.0],
        flags=[True, False],
        kinds=[m.Kind.Dark, m.Kind(5)],
        texts=["a", ""],
        points=[point, m.PointT(2, 0, m.Kind.Rock)],
        part=part,
        parts=[m.PartT(name="a", big=1, level=3), part],
        empty=m.EmptyT(),
        node=node,
        nodes=[m.NodeT(n=0), node],
        any=part,
        any_type=m.Any.Alias,
        anys=[point, "text", None, part, m.EmptyT(), node],
    )
    hollow = m.RowT(
        name="", label="same", raw=b"", reals=[], texts=[], parts=[], anys=[]
    )
    rows = [full, m.RowT(), hollow, m.RowT(any="text"), m.RowT(any=point), full]
    parts = [m.PartT(name="a", big=1, level=3), part]
    return m.RootT(rows=rows, grids=[grid, m.GridT()], parts=parts).to_bytes()


def written(m, columns, field="rows", builder="RowBuilder"):
    b = flatbuffers.Builder()
    vector = getattr(m, builder).create_vector_from_columns(b, columns)
    return m.RootBuilder.finish(b, m.RootBuilder.create(b, **{field: vector}))


def rows_from(m, columns):
    return m.Root.verify(written(m, columns)).unpack().rows


def through_duckdb(pa, vector):
    return need_module("duckdb").connect().sql("select * from vector")


def in_chunks(pa, vector):
    table = pa.table(vector)
    return pa.concat_tables([table.slice(0, 1), table.slice(1, 0), table.slice(1)])


TRIPS = {
    "itself": lambda pa, v: v,
    "pyarrow": lambda pa, v: pa.table(v),
    "chunks": in_chunks,
    "arrays": lambda pa, v: dict(zip(pa.table(v).column_names, pa.table(v).columns)),
    "polars": lambda pa, v: need_module("polars").DataFrame(v),
    "pandas": lambda pa, v: need_module("pandas") and pa.table(v).to_pandas(),
    "pandas-arrow": lambda pa, v: pa.table(v).to_pandas(
        types_mapper=need_module("pandas").ArrowDtype
    ),
    "duckdb": through_duckdb,
}


@pytest.mark.parametrize("trip", TRIPS)
@pytest.mark.parametrize(
    ("field", "builder"),
    [("rows", "RowBuilder"), ("grids", "GridBuilder"), ("parts", "PartBuilder")],
)
def test_a_vector_survives_a_trip(pa, m, trip, field, builder):
    whole = getattr(m.Root.verify(sample(m)), field)
    for vector in (whole, whole[1:2], whole[1:], whole[:0]):
        data = written(m, TRIPS[trip](pa, vector), field, builder)
        assert getattr(m.Root.verify(data).unpack(), field) == [
            r.unpack() for r in vector
        ]


@pytest.mark.parametrize("trip", ["polars", "duckdb"])
def test_more_rows_than_duckdb_reads_at_once(pa, m, trip):
    rows = random.Random(0).choices(m.RootT.from_bytes(sample(m)).rows, k=2500)
    vector = m.Root.from_bytes(m.RootT(rows=rows).to_bytes()).rows
    assert m.RootT.from_bytes(written(m, TRIPS[trip](pa, vector))).rows == rows


def test_how_values_appear(pa, m):
    table = pa.table(m.Root.verify(sample(m)).rows[::-1])
    table.validate(full=True)
    *_, blank, full = table.to_pylist()
    shown = {
        "id": 0,
        "hp": 100,
        "on": False,
        "kind": "Tree",
        "bits": 0,
        "any_type": "NONE",
    }
    assert blank == dict.fromkeys(table.column_names) | shown
    assert (full["kind"], full["kinds"], full["bits"]) == (
        "7",
        ["Dark", "5"],
        2**63 + 1,
    )
    assert full["points"][0] == {"x": 1, "y": 2.5, "kind": "Dark"}
    assert (full["raw"], full["empty"], full["any_type"]) == (b"\0\xff", True, "Alias")
    assert {k: v for k, v in full["any"].items() if v} == {"Alias": full["part"]}
    assert m.Node.verify(full["node"]).next.n == 2
    assert table["hp"].type == pa.int16()


def test_duckdb_queries_a_vector(m):
    rows = m.Root.verify(sample(m)).rows  # noqa: F841 (DuckDB finds it by name)
    query = "select kind, count(part.big), sum(hp) from rows group by 1 order by 1"
    assert need_module("duckdb").connect().sql(query).fetchall() == [
        ("7", 2, 0),
        ("Tree", 0, 400),
    ]


def test_polars_still_takes_a_list_of_readers(m):
    pl, parts = need_module("polars"), m.Root.verify(sample(m)).parts
    assert pl.DataFrame(parts)["name"].to_list() == ["a", "é"]
    assert pl.DataFrame(list(parts)).dtypes == [pl.Object]


def test_tables_with_no_fields_keep_their_number(pa, m):
    vector = m.Root.verify(m.RootT(empties=[m.EmptyT()] * 3).to_bytes()).empties
    data = written(m, pa.table(vector), "empties", "EmptyBuilder")
    assert len(m.Root.verify(data).empties) == 3


def test_a_frame_does_not_borrow_the_buffer(pa, m):
    data = bytearray(sample(m))
    table = pa.table(m.Root.from_bytes(data).grids[:1])
    before = table.to_pylist()
    data[:] = bytes(len(data) + 1)
    assert table.to_pylist() == before


def test_every_layout_of_strings_and_lists(pa, m):
    texts, reals = ["x", None, "more than twelve bytes", ""], [[9], [1, 2], None, []]
    names = [pa.array(texts, t) for t in (pa.large_string(), pa.string_view())]
    names += [
        pa.array(texts).dictionary_encode(),
        pa.compute.run_end_encode(pa.array(texts)),
    ]
    kinds = pa.list_, pa.large_list, pa.list_view, pa.large_list_view
    for name, kind in zip(names, kinds):
        rows = rows_from(
            m, {"name": name[1:], "reals": pa.array(reals, kind(pa.int8()))[1:]}
        )
        assert [(row.name, row.reals) for row in rows] == list(zip(texts, reals))[1:]


def test_pandas_can_lack_a_struct_that_is_given_by_member(pa, load):
    pd = need_module("pandas")
    m = load("""enum Kind : byte { Rock, Tree } struct Spot { x:float; kind:Kind; }
        table Row { spot:Spot; } table Root { rows:[Row]; }""")
    kinds = pd.Categorical(["Tree", None])
    rows = rows_from(m, pd.DataFrame({"spot.x": [1.0, None], "spot.kind": kinds}))
    assert [row.spot for row in rows] == [m.SpotT(1, m.Kind.Tree), None]


@pytest.mark.any_engine
def test_the_native_engine_runs_no_more_lines_for_more_rows(pa, package):
    m = Engines(package).native.main
    rows = m.RootT.from_bytes(sample(m)).rows
    for row in rows:
        row.node = row.nodes = row.anys = row.anys_type = row.points = None

    def lines_run(copies):
        vector = m.Root.from_bytes(m.RootT(rows=rows * copies).to_bytes()).rows
        events, previous = [], sys.gettrace()

        def trace(frame, event, argument):
            events.append(event)
            return trace if "fbs_support" in frame.f_code.co_filename else None

        sys.settrace(trace)
        try:
            written(m, in_chunks(pa, vector))
        finally:
            sys.settrace(previous)
        return events.count("line")

    lines_run(1)  # Fills the caches.
    few = lines_run(2)
    assert 0 < lines_run(200) < few + 500


def test_vectors_with_a_key_are_sorted(pa, m):
    columns = {
        "parts": [[{"name": "é"}, {"name": "z"}], [{"name": "b"}, {"name": "a"}]],
        "points": [
            [{"x": x, "y": 0, "kind": 0} for x in xs] for xs in ([3, 2], [1, -1])
        ],
    }
    rows = rows_from(m, pa.table(columns))
    assert [part.name for row in rows for part in row.parts] == list("zéab")
    assert [point.x for row in rows for point in row.points] == [2, 3, -1, 1]
    data = written(m, pa.table({"name": list("éza")}), "parts", "PartBuilder")
    assert [part.name for part in m.Root.verify(data).parts] == list("azé")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"hp": [70000]}, "Row.hp.*does not fit"),
        ({"hp": [1.5]}, "Row.hp"),
        ({"kind": ["Bush"]}, "Row.kind.*no member 'Bush'"),
        ({"kind": ["300"]}, "Row.kind.*does not fit"),
        ({"name": [b"x"]}, "Row.name.*expected a str"),
        ({"reals": [[1.0, None]]}, "Row.reals.*null"),
        ({"texts": [["a", None]]}, "Row.texts.*null"),
        ({"parts": [[{"name": "a"}, None]]}, "Row.parts.*null"),
        ({"points": [[{"x": 1}]]}, "Point.*every member"),
        ({"part": [{"name": "a", "size": 1}]}, "no field 'size'"),
        ({"part": [{"big": 1}]}, "Part.name.*required"),
        ({"empty": [False]}, "Row.empty"),
        ({"node": [b"junk"]}, "Row.node"),
        ({"any": [{"Text": "a", "Empty": True}]}, "more than one member"),
        ({"any": [{"Other": "a"}]}, "no member 'Other'"),
        ({"any": [{"Text": 1}]}, "Row.any.Text"),
        ({"any": [{"Text": "a"}], "any_type": ["Part"]}, "contradicts"),
        ({"anys": [[{"Text": "a"}]], "anys_type": [["Part"]]}, "contradicts"),
    ],
)
def test_what_does_not_fit_is_refused(pa, m, columns, message):
    with pytest.raises((TypeError, ValueError), match=message):
        written(m, pa.table(columns))


def test_a_newer_member_shows_its_tag_and_is_not_written_back(pa, m, load):
    older = load(SCHEMA.replace(", Text:string, Alias:Part, Empty, Node }", " }"))
    table = pa.table(older.Root.from_bytes(sample(m)).rows[3:4])
    assert table.select(["any_type", "any"]).to_pylist() == [
        {"any_type": "3", "any": None}
    ]
    with pytest.raises(ValueError, match="Row.any: member 3 of Any is not in the"):
        written(older, table)


def test_damaged_bytes_raise_or_give_valid_arrays(pa, package, m):
    rng, data, refused = random.Random(0), sample(m), 0
    for _ in range(200):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.choice([0, 1, 0x80, 0xFF])
        try:
            table = pa.table(
                m.Root.from_bytes(damaged).rows or m.Root.from_bytes(data).rows
            )
        except ValueError as error:
            assert not isinstance(error, pa.ArrowException)
            refused += 1
        else:
            table.validate(full=True)
    assert refused > 20
    with pytest.raises(UnicodeDecodeError, match="Row.name"):
        pa.table(m.Root.from_bytes(data.replace(b"a name", b"a n\xffme")).rows)


def test_data_that_rows_share_cannot_expand_without_limit(pa, package, m):
    b = flatbuffers.Builder()
    row = m.RowBuilder.create(b, raw=bytes(1 << 20))
    data = m.RootBuilder.finish(b, m.RootBuilder.create(b, rows=[row] * 5000))
    with pytest.raises(package.support.VerificationError, match="Row.raw.*limit"):
        pa.table(m.Root.from_bytes(data).rows)


def test_without_pyarrow_the_error_says_what_to_install(load, monkeypatch):
    m = load("table A { n:int; } table Root { all:[A]; }")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="pip install pyarrow"):
        m.Root.from_bytes(m.RootT(all=[]).to_bytes()).all.__arrow_c_stream__()


@pytest.mark.any_engine
def test_the_engines_give_the_same_frame_and_bytes(pa, package):
    def trip(package):
        table = pa.table(package.main.Root.verify(sample(package.main)).rows)
        return table.to_pylist(), written(package.main, table)

    Engines(package).agree_natively(trip)


@pytest.mark.parametrize("seed", range(6))
def test_random_schemas_survive_a_trip(pa, seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "main.fbs"
    path.write_text(RandomSchema(rng, "space", offset64=seed % 6 == 5).text)
    root = Generated(path, tmp_path).root.name
    holder = f"\nnamespace holding;\ntable Holder {{ rows:[{root}]; }}\n"
    path.write_text(path.read_text() + holder)
    package = Generated(path, tmp_path)
    m, builder = package.main, package.cls(package.root, "Builder")
    records = [
        random_values.random_record(rng, package, package.root) for _ in range(4)
    ]
    rows = [random_values.to_object(package, package.root, data) for data in records]
    before = m.Holder.verify(m.HolderT(rows=rows).to_bytes())
    for trip in ("pyarrow", "polars", "pandas-arrow", "duckdb"):
        b = flatbuffers.Builder()
        vector = builder.create_vector_from_columns(b, TRIPS[trip](pa, before.rows))
        data = m.HolderBuilder.finish(b, m.HolderBuilder.create(b, rows=vector))
        assert m.Holder.verify(data).unpack() == before.unpack(), trip
