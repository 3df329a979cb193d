"""Newer data reads into a frame, and is refused when that frame is written back."""

import io
import random
from importlib import import_module

import flatbuffers
import pytest
from helpers import random_values
from helpers.evolution import with_field, with_member
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema
from helpers.tools import need_module

np, pa, pd, pl = map(need_module, ["numpy", "pyarrow", "pandas", "polars"])
parquet = import_module("pyarrow.parquet")

SCHEMA = """
table Part {{ n:int; {field} }}
table Empty {{ {field} }}
table Node {{ next:Node; {field} }}
union Any {{ Part {member} }}
table Box {{ any:Any; }}
table Row {{ id:int; retired:int {retired}; part:Part; parts:[Part]; empty:Empty; node:Node;
  any:Any; anys:[Any]; box:Box; {field} }}
table Total {{ id:int; }}
table Root {{ rows:[Row]; parts:[Part]; empties:[Empty]; totals:[Total]; }}
"""


def generated(factory, **parts):
    folder = factory.mktemp("frame_losses")
    (folder / "main.fbs").write_text(SCHEMA.format(**parts))
    return Generated(folder / "main.fbs", folder).main


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return generated(tmp_path_factory, field="", member="", retired="(deprecated)")


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    parts = {"field": "extra:int;", "member": ", Text:string", "retired": ""}
    return generated(tmp_path_factory, **parts)


@pytest.fixture(scope="module")
def refusal(old):
    return import_module(f"{old.__package__}.fbs_support").DataLossError


def read(old, new, **fields):
    """As the older schema sees them: a plain row, and then one with these fields."""
    plain = new.RowT(id=1, retired=3, parts=[new.PartT()], anys=[new.PartT()])
    return old.Root.verify(new.RootT(rows=[plain, new.RowT(**fields)]).to_bytes()).rows


def written(m, columns, field="rows", builder="RowBuilder"):
    b = flatbuffers.Builder()
    vector = getattr(m, builder).create_vector_from_columns(b, columns)
    root = m.RootBuilder.create(b, **{field: vector})
    return getattr(m.Root.verify(m.RootBuilder.finish(b, root)), field)


def as_parquet(write):
    file = io.BytesIO()
    write(file)
    return io.BytesIO(file.getvalue())


def arrow_file(vector):
    return as_parquet(lambda file: parquet.write_table(pa.table(vector), file))


def to_pandas(vector):
    return pa.table(vector).to_pandas()


# The routes that keep a frame's mark.
MARKED = {
    "itself": lambda v: v,
    "pyarrow": pa.table,
    "sorted": lambda v: pa.table(v).take([1, 0]),
    "renamed": lambda v: pa.table(v).rename_columns(pa.table(v).column_names),
    "structs": lambda v: pa.chunked_array(v),
    "parquet": lambda v: parquet.read_table(arrow_file(v)),
    "pandas": lambda v: to_pandas(v).assign(id=5).iloc[::-1],
    "pandas-arrow": lambda v: pa.table(v).to_pandas(types_mapper=pd.ArrowDtype),
    "series": lambda v: dict(to_pandas(v)),
    "pandas-pyarrow": lambda v: pa.table(to_pandas(v)),
    "parquet-pandas": lambda v: pd.read_parquet(arrow_file(v)),
    "pandas-parquet": lambda v: pd.read_parquet(as_parquet(to_pandas(v).to_parquet)),
}
UNMARKED = {
    "polars": pl.DataFrame,
    "duckdb": lambda v: need_module("duckdb").connect().from_arrow(pa.table(v)),
}
# By the path to an unknown field: what a row needs in order to have one there.
FIELDS = {
    "": lambda m: {"extra": 1},
    ".part": lambda m: {"part": m.PartT(extra=1)},
    ".parts[1]": lambda m: {"parts": [m.PartT(), m.PartT(extra=1)]},
    ".empty": lambda m: {"empty": m.EmptyT(extra=1)},
    ".node.next": lambda m: {"node": m.NodeT(next=m.NodeT(extra=1))},
    ".any": lambda m: {"any": m.PartT(extra=1)},
    ".anys[2]": lambda m: {"anys": [None, m.PartT(), m.PartT(extra=1)]},
    ".box.any": lambda m: {"box": m.BoxT(any=m.PartT(extra=1))},
}


@pytest.mark.parametrize("path", FIELDS)
def test_an_unknown_field_is_read_past_and_not_written_back(old, new, refusal, path):
    rows = read(old, new, **FIELDS[path](new))
    known = old.RootT(rows=[row.unpack(ignore_unknown=True) for row in rows])
    assert pa.table(rows).equals(pa.table(old.Root.verify(known.to_bytes()).rows))
    for route in MARKED.values():
        with pytest.raises(refusal, match="not in the schema.*ignore_unknown") as error:
            written(old, route(rows))
        assert error.value.path == f"Root.rows[1]{path}"
    assert written(old, pa.table(rows[:1])) == rows[:1]


@pytest.mark.parametrize("route", MARKED | UNMARKED)
def test_an_unknown_member_is_refused_by_every_route(old, new, refusal, route):
    for fields in ({"any": "a"}, {"anys": [None, "a"]}, {"box": new.BoxT(any="a")}):
        frame = (MARKED | UNMARKED)[route](read(old, new, **fields))
        with pytest.raises(refusal, match=r"any.*: member 2 of Any is not in"):
            written(old, frame)


@pytest.mark.parametrize("route", MARKED | UNMARKED)
def test_nothing_is_refused_when_nothing_unknown_is_stored(old, new, route):
    rows = read(old, new, part=new.PartT(n=2), node=new.NodeT(), empty=new.EmptyT())
    assert pa.table(rows).schema.metadata is None
    assert len(written(old, (MARKED | UNMARKED)[route](rows))) == 2


def test_a_long_vtable_with_nothing_in_it_is_no_loss(old, new):
    data = bytearray(new.RootT(parts=[new.PartT(n=1, extra=2)]).to_bytes())
    part = old.Root.verify(data).parts[0]
    vtable = flatbuffers.Table(data, part._pos)
    entry = (
        part._pos - vtable.Get(flatbuffers.number_types.SOffsetTFlags, part._pos) + 6
    )
    data[entry : entry + 2] = bytes(2)
    assert written(old, old.Root.verify(data).parts, "parts", "PartBuilder")[0].n == 1


def test_rows_with_no_known_field_are_marked_too(old, new, refusal):
    empties = old.Root.verify(
        new.RootT(empties=[new.EmptyT(extra=1)]).to_bytes()
    ).empties
    for frame in (empties, pa.table(empties), to_pandas(empties)):
        assert len(frame) == 1
        with pytest.raises(refusal, match=r"^Root\.empties\[0\]: field 0"):
            written(old, frame, "empties", "EmptyBuilder")


def test_cells_that_lack_data_are_refused(old, new, refusal):
    parts = old.Root.verify(new.RootT(parts=[new.PartT(extra=1)]).to_bytes()).parts
    for part in (parts[0], parts[0].unpack()):
        for columns in ({"part": [part]}, {"parts": [[part]]}, {"any": [part]}):
            for frame in (columns, pd.DataFrame(columns)):
                with pytest.raises(refusal, match=r"^Row\..*: field 1 is not in"):
                    written(old, frame)
    for columns in (
        {"part": parts},
        {"parts": [parts]},
        {"part": pa.chunked_array(parts)},
    ):
        with pytest.raises(refusal, match="field 1 is not in"):
            written(old, columns)


def test_leaving_out_what_lacks_data_clears_the_way(old, new, refusal):
    table = pa.table(read(old, new, part=new.PartT(extra=1), any="a"))
    index = table.column_names.index("part")
    replaced = table.set_column(index, "part", pa.array([{"n": 4}] * 2))
    assert written(old, replaced[:1])[0].part.n == 4
    with pytest.raises(refusal, match=r"^Root\.rows\[1\]\.any: member 2"):
        written(old, replaced.drop_columns("any_type"))
    for frame in (table.select(["id"]), table.to_pandas()[["id"]]):
        assert len(written(old, frame)) == 2


def test_the_ways_that_the_message_names_go_on(old, new):
    table = pa.table(read(old, new, id=2, extra=1))
    frame = table.to_pandas()
    frame.attrs.clear()
    for cleared in (frame, pa.table(table.columns, table.column_names)):
        assert written(old, cleared).column("id").tolist() == [1, 2]


def test_a_table_of_another_type_or_with_no_rows_loses_nothing(old, new):
    table = pa.table(read(old, new, extra=1))
    assert len(written(old, table.select(["id"]), "totals", "TotalBuilder")) == 2
    assert len(written(old, table[:0])) == 0


def evolved(rng, schema):
    """The schema's text with a member appended to unions, and a field to some tables."""
    text = schema.text
    for union in schema.unions:
        text = with_member(text, union, "string")
    for table in [schema.tables[0], rng.choice(schema.tables[1:])]:
        text = with_field(text, table, rng.choice(["int = null", "string", "[double]"]))
    return text


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_random_newer_rows_are_written_back_whole_or_refused(seed, tmp_path):
    rng = random.Random(seed)
    schema = RandomSchema(rng, "space")
    holder = f"table Root {{ rows:[{schema.tables[0]}]; }}"
    (tmp_path / "old.fbs").write_text(schema.text + holder)
    (tmp_path / "new.fbs").write_text(evolved(rng, schema) + holder)
    older, newer = (Generated(tmp_path / f"{n}.fbs", tmp_path) for n in ("old", "new"))
    old, new, outcomes = older.main, newer.main, set()

    def rewritten(columns):
        b, helpers = flatbuffers.Builder(), older.cls(older.root, "Builder")
        vector = helpers.create_vector_from_columns(b, columns)
        return old.RootBuilder.finish(b, old.RootBuilder.create(b, rows=vector))

    # Rows from the older schema have nothing unknown, whichever schema writes them.
    for package in [older] * 2 + [newer] * 6:
        values = [random_values.random_record(rng, package, package.root) for _ in "ab"]
        rows = [random_values.to_object(newer, newer.root, value) for value in values]
        data = new.RootT(rows=rows).to_bytes()
        known = old.RootT.from_bytes(data, ignore_unknown=True).to_bytes()
        is_whole = new.RootT.from_bytes(known) == new.RootT.from_bytes(data)
        outcomes.add(is_whole)
        for route in ("itself", "pyarrow", "parquet", "pandas-arrow"):
            frame = MARKED[route](old.Root.verify(data).rows)
            if is_whole:
                result = new.Root.verify(rewritten(frame))
                assert result.unpack() == new.RootT.from_bytes(data), route
            else:
                with pytest.raises(older.support.DataLossError):
                    rewritten(frame)
    assert outcomes == {True, False}
