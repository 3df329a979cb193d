"""A frame's rows become the same buffers on both engines, and those of their objects."""

import dataclasses
import os
import random
import tracemalloc

import pytest
from helpers import random_values
from helpers.engine_cases import every_kind, random_schema
from helpers.engines import Engines
from helpers.tools import need_module

SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "4")))
SCHEMA = """
struct Id { n:int (key); tiny:byte; }
struct Wide (force_align: 32) { x:double; }
table ByName { name:string (key, shared); n:int; }
table ByNumber { n:short = 2 (key); name:string (shared); }
table ById { id:Id (key); name:string; }
union Any { ByName, Wide, Text:string }
table Row {
  name:string (shared);
  names:[ByName];
  numbers:[ByNumber];
  ids:[ById];
  structs:[Id];
  wide:Wide;
  aligned:[byte] (force_align: 16);
  texts:[string];
  one:Any;
  many:[Any];
}
table Needy { name:string (required); n:byte; }
table Sparse { %s }
root_type Row;
file_identifier "ROWS";
"""
SPARSE = {f"f{n}": ("byte", "double", "string")[n % 3] for n in range(70)}


@pytest.fixture(scope="module")
def pa():
    need_module("numpy")
    return need_module("pyarrow")


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    fields = " ".join(f"{name}:{type_};" for name, type_ in SPARSE.items())
    return Engines.of_text(SCHEMA % fields, tmp_path_factory.mktemp("records"))


def records(package, name, frame, prefixed=False):
    cls = getattr(package.main, name)
    return package.support.to_records(cls, frame, size_prefixed=prefixed)


def columns_of(objects):
    names = [field.name for field in dataclasses.fields(objects[0])]
    return {name: [getattr(obj, name) for obj in objects] for name in names}


@pytest.mark.frames
@pytest.mark.parametrize("seed", SEEDS)
def test_random_rows(pa, seed):
    rng, engines, prefixed = random.Random(seed), random_schema(seed), seed % 2 == 1
    native, root = engines.native, engines.native.root
    drawn = [random_values.random_record(rng, native, root) for _ in range(10)]
    messages = [random_values.to_object(native, root, row).to_bytes() for row in drawn]
    objects = [native.cls(root, "T").from_bytes(message) for message in messages]
    expected = [obj.to_bytes(size_prefixed=prefixed) for obj in objects]
    table = pa.table(native.support.records(native.cls(root), messages))
    for frame, wanted in [
        (table, expected),
        (table[3:9], expected[3:9]),
        (pa.concat_tables([table[5:], table[:3]]), expected[5:] + expected[:3]),
    ]:
        assert engines.agree_natively(records, "Table0", frame, prefixed) == wanted

    def from_objects(package):
        rows = [package.cls(root, "T").from_bytes(message) for message in messages]
        return records(package, "Table0", columns_of(rows), prefixed)

    assert engines.agree_natively(from_objects) == expected


def random_row(rng):
    """Plain values, with keys out of order. A union's value is under its member's name."""

    def some(make):
        return rng.choice([None, [make() for _ in range(rng.choice([0, 1, 3, 60]))]])

    def name():
        return rng.choice(["", "a", "é" * 9, "long" * 200])

    def id_():
        return {"n": rng.randrange(4), "tiny": rng.randrange(9)}

    def member():
        members = {"ByName": {"name": name()}, "Wide": {"x": 1.5}, "Text": name()}
        return rng.choice([None, *({k: v} for k, v in members.items())])

    return {
        "name": rng.choice([None, name()]),
        "names": some(lambda: {"name": name(), "n": rng.randrange(3)}),
        "numbers": some(lambda: {"n": rng.randrange(4), "name": name()}),
        "ids": some(lambda: {"id": id_(), "name": name()}),
        "structs": some(id_),
        "wide": rng.choice([None, {"x": 2.5}]),
        "aligned": some(lambda: rng.randrange(9)),
        "texts": some(name),
        "one": member(),
        "many": some(member),
    }


def object_of(m, row):
    def each(name, make):
        return row[name] and [make(value) for value in row[name]]

    def member(value):
        for name, own in (value or {}).items():
            return own if name == "Text" else getattr(m, f"{name}T")(**own)
        return None

    made = {
        "names": each("names", lambda own: m.ByNameT(**own)),
        "numbers": each("numbers", lambda own: m.ByNumberT(**own)),
        "ids": each("ids", lambda own: m.ByIdT(**own | {"id": m.IdT(**own["id"])})),
        "structs": each("structs", lambda own: m.IdT(**own)),
        "wide": row["wide"] and m.WideT(**row["wide"]),
        "one": member(row["one"]),
        "many": each("many", member),
    }
    return m.RowT(**row | made)


@pytest.mark.frames
@pytest.mark.parametrize("prefixed", [False, True])
def test_vectors_are_sorted_and_strings_shared_within_each_row(pa, engines, prefixed):
    rng, m = random.Random(0), engines.native.main
    rows = [random_row(rng) for _ in range(80)]
    in_order = [m.RowT.from_bytes(object_of(m, row).to_bytes()) for row in rows]
    expected = [obj.to_bytes(size_prefixed=prefixed) for obj in in_order]
    table = pa.Table.from_pylist(rows)
    assert engines.agree_natively(records, "Row", table, prefixed) == expected
    mixed = dict(zip(table.column_names, table.columns, strict=True))
    mixed |= {name: [row[name] for row in rows] for name in ("name", "texts")}
    assert engines.agree_natively(records, "Row", mixed, prefixed) == expected


@pytest.mark.frames
@pytest.mark.parametrize("width", [12, 48, 70])
def test_more_patterns_of_presence_than_are_remembered(pa, engines, width):
    rng, values = random.Random(width), {"byte": 1, "double": 2.5, "string": "abcde"}
    fields = list(SPARSE.items())[:width]
    rows = [
        {name: values[type_] for name, type_ in fields if rng.random() < 0.5}
        for _ in range(300)
    ]
    # These differ from the rows before them only in a column at one end.
    rows += [
        row | {name: values[t]} for row in rows[:20] for name, t in fields[:: width - 1]
    ]
    columns = {
        name: pa.array([row.get(name, None if t == "string" else 0) for row in rows])
        for name, t in fields
    }
    expected = [engines.native.main.SparseT(**row).to_bytes() for row in rows]
    assert engines.agree_natively(records, "Sparse", columns) == expected


@pytest.mark.parametrize("count", [3, 8, 9, 40, 700])
def test_each_shared_string_is_written_once_in_each_buffer(engines, count):
    """The names are of each kind that `write_shared` tells apart."""
    need_module("numpy")
    names = [("<%d>", "<é%d>", "<%050d>")[n % 3] % n for n in range(count)]

    def buffers(package):
        m = package.main
        items = [m.ByNumberT(name=name) for name in [*names, "", "<", *names, ""]]
        written = records(package, "Row", {"numbers": [items, items]})
        return [m.RowT(numbers=items).to_bytes(), *written]

    whole, *rows = engines.agree_natively(buffers)
    assert rows == [whole, whole]
    assert [whole.count(name.encode()) for name in names] == [1] * count
    found = [item.name for item in engines.native.main.Row.verify(whole).numbers]
    assert found == [*names, "", "<", *names, ""]


@pytest.mark.frames
def test_a_shared_string_takes_no_python_object(pa, engines):
    """A `str` for the name would be a third copy, beside the writer's and the result."""
    size = 2**20

    def peak(table, column):
        frame = {column: pa.array(["x" * size])}
        records(engines.native, table, frame)
        tracemalloc.start()
        try:
            records(engines.native, table, frame)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak("Row", "name") < peak("Needy", "name") + size // 2


def test_arrays_with_strides(engines):
    numbers = need_module("numpy").arange(20, dtype="f8")[::-2]
    expected = [engines.native.main.SparseT(f1=n).to_bytes() for n in numbers]
    assert engines.agree_natively(records, "Sparse", {"f1": numbers}) == expected


@pytest.mark.frames
def test_a_log_gets_the_same_records(pa, engines, tmp_path):
    rng = random.Random(1)
    table = pa.Table.from_pylist([random_row(rng) for _ in range(70)])
    with (
        engines.native.support.log_writer(
            engines.native.main.Row, tmp_path / "rows.log"
        ) as out,
        engines.staying_native(),
    ):
        out.write_many(table)
    expected = b"".join(records(engines.native, "Row", table, True))
    assert (tmp_path / "rows.log").read_bytes() == expected


def test_rows_before_one_that_is_too_deep_for_the_engine_are_there_once():
    engines = every_kind()

    def deep_rows(package):
        m, node = package.main, None
        for _ in range(130):
            node = m.NodeT(next=node)
        return records(package, "Root", {"node": [m.NodeT(n=1), node, None]})

    need_module("numpy")
    before = engines.fallbacks
    kind, result = engines.agree(deep_rows)
    assert kind == "returned" and len(result) == 3 and engines.fallbacks > before


@pytest.mark.frames
def test_faulty_columns_raise_alike(pa, engines):
    for columns, problem in [
        ({"name": pa.array(["a", None])}, "required"),
        ({"name": ["a"], "n": pa.array([300])}, "Needy.n"),
        ({"name": [5], "n": [300]}, "Needy.name"),
    ]:
        kind, message = engines.agree(records, "Needy", columns)
        assert kind != "returned" and problem in message
