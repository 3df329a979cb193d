import dataclasses
import importlib
import random

import flatbuffers
import pytest
from helpers.packages import Generated
from helpers.tools import need_module

SCHEMA = """
enum Kind : ubyte { Rock, Tree }
struct Inner { tag:byte; at:double; }
struct Spot { x:float; inner:Inner; gains:[short:2]; }
struct Keyed { n:int (key); }
table Part { n:int; }
union Any { Part, Text:string }
table Row { id:long; hp:short = 100; kind:Kind; on:bool; f:float = 0.1; level:int = null;
  name:string; spot:Spot; tags:[int]; part:Part; any:Any; z:double; }
table Word { text:string (key); n:int; }
table Code { n:int = 5 (key); }
table Root { rows:[Row]; spots:[Spot]; words:[Word]; codes:[Code]; keyed:[Keyed]; }
"""
INLINE = ["id", "hp", "kind", "on", "f", "level", "name", "spot", "z"]


@pytest.fixture(scope="module")
def np():
    return need_module("numpy")


@pytest.fixture(scope="module")
def m(np, tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder).main


def random_rows(m, count):
    rng = random.Random(count)
    spot = m.SpotT(1.5, m.InnerT(-1, 2.5), [3, 4])
    choices = {
        "id": [0, 2**63 - 1],
        "hp": [100, -3],
        "kind": [m.Kind.Rock, m.Kind.Tree],
        "on": [False, True],
        "f": [0.1, 2.0],
        "level": [None, 0, 7],
        "name": [None, "", "é"],
        "spot": [None, spot],
        "z": [0.0, -0.0],
    }
    return [
        m.RowT(**{k: rng.choice(v) for k, v in choices.items()}) for _ in range(count)
    ]


def written(m, field, helpers, columns, **options):
    builder = flatbuffers.Builder(0)
    builder.CreateString("misaligns")
    vector = helpers.create_vector_from_columns(builder, columns, **options)
    data = m.RootBuilder.finish(
        builder, m.RootBuilder.create(builder, **{field: vector})
    )
    return getattr(m.Root.verify(data), field)


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("count", [0, 1, 200])
def test_column_equals_the_accessors(m, count, offset):
    data = bytes(offset) + m.RootT(rows=random_rows(m, count)).to_bytes()
    whole = m.Root.from_bytes(data, offset).rows
    for rows in (whole, whole[::-3]):
        for name in ("id", "hp", "kind", "on", "f", "level", "name", "any_type"):
            assert rows.column(name).tolist() == [getattr(row, name) for row in rows]
        at = [row.spot and row.spot.inner.at for row in rows]
        assert rows.column("spot.inner.at").tolist() == at
    assert (whole.column("hp").dtype, whole.column("on").dtype) == ("i2", "?")


@pytest.mark.parametrize("count", [0, 1, 200])
@pytest.mark.parametrize("as_lists", [False, True])
def test_columns_write_what_objects_write(m, count, as_lists):
    plain = random_rows(m, count)
    rows = m.Root.from_bytes(m.RootT(rows=plain).to_bytes()).rows
    columns = {
        name: [getattr(row, name) for row in plain] if as_lists else rows.column(name)
        for name in INLINE
    }
    result = written(m, "rows", m.RowBuilder, columns)
    assert [row.to_json() for row in result] == [row.to_json() for row in rows]


def test_struct_member_by_member_and_fields_held_by_offset(m, np):
    columns = {
        "spot.x": np.array([1, 2]),
        "spot.inner.tag": [3, 4],
        "spot.inner.at": (0.5, 1.5),
        "spot.gains": np.array([[1, 2], [3, 4]]),
        "tags": [[1], None],
        "part": [None, m.PartT(n=1)],
        "any": ["text", m.PartT()],
    }
    rows = written(m, "rows", m.RowBuilder, columns)
    assert [row.unpack() for row in rows] == [
        m.RowT(spot=m.SpotT(1, m.InnerT(3, 0.5), [1, 2]), tags=[1], any="text"),
        m.RowT(
            spot=m.SpotT(2, m.InnerT(4, 1.5), [3, 4]), part=m.PartT(n=1), any=m.PartT()
        ),
    ]
    assert rows.column("spot.gains").tolist() == [[1, 2], [3, 4]]
    assert [list(tags) for tags in rows.column("tags")] == [[1], []]


def test_vector_of_structs_is_a_structured_array(m, np):
    spots = [m.SpotT(n, m.InnerT(n, n / 2), [n, -n]) for n in range(4)]
    data = bytearray(m.RootT(spots=spots).to_bytes())
    vector = m.Root.from_bytes(data).spots
    array = np.asarray(vector)
    assert (
        array["inner"]["at"].tolist()
        == vector.column("inner.at").tolist()
        == [0, 0.5, 1, 1.5]
    )
    assert np.asarray(vector[::-2])["x"].tolist() == [3, 1] and not len(
        np.asarray(vector[:0])
    )
    assert m.RootT(spots=array).to_bytes() == data
    assert (
        written(m, "spots", m.SpotBuilder, {n: array[n] for n in array.dtype.names})
        == vector
    )
    array["x"][0] = 9
    assert vector[0].x == 9 and not np.shares_memory(array, np.array(vector))


def test_keyed_columns_are_sorted(m):
    words = written(m, "words", m.WordBuilder, {"text": ["é", "z", "A"], "n": range(3)})
    assert words.column("n").tolist() == [2, 1, 0]
    for helpers, field in ((m.CodeBuilder, "codes"), (m.KeyedBuilder, "keyed")):
        assert written(m, field, helpers, {"n": [9, 5, -1]}).column("n").tolist() == [
            -1,
            5,
            9,
        ]
        assert written(m, field, helpers, {"n": [9, 5]}, sort=False)[0].n == 9


def test_bad_columns(m, np):
    for columns, error, message in [
        ({"hp": np.array([70000])}, ValueError, r"Row\.hp"),
        ({"hp": [70000]}, ValueError, r"Row\.hp"),
        ({"hp": np.array([1.5])}, TypeError, r"Row\.hp"),
        ({"hp": np.zeros((1, 1), int)}, ValueError, r"Row\.hp"),
        ({"hp": np.int16(1)}, TypeError, r"Row\.hp"),
        ({"f": np.array([1e39])}, ValueError, r"Row\.f"),
        ({"on": np.array([2])}, ValueError, r"Row\.on"),
        ({"name": "abc"}, TypeError, r"Row\.name"),
        ({"name": np.array([4])}, TypeError, r"Row\.name"),
        ({"hp": [1], "id": [1, 2]}, ValueError, "2 rows"),
        ({"hq": [1]}, ValueError, "no field 'hq'"),
        ({"spot.x": [1]}, ValueError, "every member"),
        ({"spot": [None], "spot.x": [1]}, ValueError, "twice"),
    ]:
        with pytest.raises(error, match=message):
            written(m, "rows", m.RowBuilder, columns)
    for columns in ({"n": [1]}, {"text": ["a", None]}):
        with pytest.raises(ValueError, match=r"Word\.text: the required"):
            written(m, "words", m.WordBuilder, columns)


def test_damaged_buffer_raises(m):
    data = bytearray(m.RootT(codes=[m.CodeT(n=0x11223344)]).to_bytes())
    table = data.index(b"\x44\x33\x22\x11") - 4
    for distance in (2**20, -(2**20)):
        data[table : table + 4] = distance.to_bytes(4, "little", signed=True)
        with pytest.raises(ValueError, match="outside the buffer"):
            m.Root.from_bytes(data).codes.column("n")


@pytest.mark.slow
def test_wide_table_with_many_patterns(load, np):
    fields = " ".join(f"f{n}:short;" for n in range(100))
    m = load(f"table Row {{ {fields} }} table Root {{ rows:[Row]; }}")
    cells = np.random.default_rng(0).integers(0, 2, (3000, 100))
    rows = written(m, "rows", m.RowBuilder, {f"f{n}": cells[:, n] for n in range(100)})
    again = m.RootT.from_bytes(m.RootT(rows=[row.unpack() for row in rows]).to_bytes())
    assert [list(dataclasses.astuple(row)) for row in again.rows] == cells.tolist()
    assert rows[7].has_field("f9") == bool(cells[7, 9])
    pack = importlib.import_module(f"{m.__package__}.fbs_support.pure.pack_tables")
    # The Python engine keeps a layout for each pattern, up to a limit.
    pack.packer(m.Root._descriptor)(flatbuffers.Builder(), again)
    assert 0 < pack.layouts(m.Row._descriptor).cache_info().currsize < 3000


def test_data_frame_round_trip(m):
    pd = need_module("pandas")
    plain = [dataclasses.replace(row, spot=None) for row in random_rows(m, 50)]
    rows = m.Root.from_bytes(m.RootT(rows=plain).to_bytes()).rows
    frame = pd.DataFrame({name: rows.column(name) for name in INLINE if name != "spot"})
    for columns in (frame, frame.convert_dtypes()):
        assert written(m, "rows", m.RowBuilder, columns) == rows


def test_absent_struct_survives_a_data_frame(load, np):
    pd = need_module("pandas")
    m = load(
        "struct P { x:float; n:int; } table Row { p:P; } table Root { rows:[Row]; }"
    )
    plain = m.RootT(rows=[m.RowT(p=m.PT(np.nan, 1)), m.RowT()])
    rows = m.Root.from_bytes(plain.to_bytes()).rows
    frame = pd.DataFrame({name: rows.column(name) for name in ("p.x", "p.n")})
    assert written(m, "rows", m.RowBuilder, frame) == rows


def test_defaults_of_strings_and_forced_ones(load, np):
    m = load(
        'table Row { a:int; b:int = 3; s:string = "x"; } table Root { rows:[Row]; }'
    )
    builder = flatbuffers.Builder()
    builder.ForceDefaults(True)
    vector = m.RowBuilder.create_vector_from_columns(builder, {"a": [0]})
    root = m.RootBuilder.create(builder, rows=vector)
    rows = m.Root.verify(m.RootBuilder.finish(builder, root)).rows
    assert rows[0].has_field("a") and rows[0].has_field("b") and rows[0].b == 3
    assert rows.column("s").tolist() == ["x"]
