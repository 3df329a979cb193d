"""Columns are the same arrays on both engines."""

import os
import random

import pytest
from helpers import random_values, tools
from helpers.engines import Engines
from helpers.random_schemas import RandomSchema

SCHEMA = """
enum Color : short { Red = -1, Blue = 7 }
struct Pair { a:byte; b:double; }
struct Box { flag:bool; pair:Pair; sizes:[short:3]; pairs:[Pair:2]; four:[byte:4]; }
table Leaf {}
union Any { Leaf }
table Row {
  on:bool = true;
  small:byte = -3;
  color:Color = Blue;
  ratio:float = nan;
  big:ulong = 18446744073709551615;
  maybe:int = null;
  box:Box;
  name:string;
  label:string = "none";
  any:Any;
}
table Sheet { rows:[Row]; }
root_type Sheet;
"""
NAMES = ["on", "small", "color", "ratio", "big", "maybe", "name", "label", "any_type"]
NAMES += ["box", "box.flag", "box.pair", "box.pair.b", "box.sizes", "box.pairs"]
NAMES += ["box.four"]
WHOLE = slice(None)
SLICES = [WHOLE, slice(None, None, -1), slice(1, None, 3), slice(2, 3), slice(0)]


@pytest.fixture(scope="module", autouse=True)
def _numpy():
    tools.need_module("numpy")


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    return Engines.of_text(SCHEMA, tmp_path_factory.mktemp("columns"))


def cells(array):
    """The bits of every number, without the padding of structs."""
    if array.dtype.names:
        return [cells(array[name]) for name in array.dtype.names]
    return array.tolist() if array.dtype == object else array.tobytes()


def column(package, data, name, part=WHOLE):
    array = package.main.Sheet.from_bytes(data).rows[part].column(name)
    facts = [type(array), array.dtype, array.shape, array.flags.writeable]
    if hasattr(array, "mask"):
        return *facts, cells(array.data), cells(array.mask)
    return *facts, array.flags.c_contiguous, cells(array)


def sheet(m, share_stored):
    rng, rows = random.Random(0), []
    for n in range(20):
        pair = m.PairT(n, n / 3)
        box = m.BoxT(n % 2 == 0, pair, [n, 1, -2], [pair, pair], [n, 2, 3, 4])
        row = {"on": False, "small": n, "color": m.Color.Red, "ratio": n / 4, "big": n}
        row |= {"maybe": -n, "box": box, "name": "é" * n, "label": "", "any": m.LeafT()}
        stored = {name: row[name] for name in row if rng.random() < share_stored}
        rows.append(m.RowT(**stored))
    return m.SheetT(rows=rows).to_bytes()


@pytest.mark.parametrize("share_stored", [0, 0.5, 1])
def test_every_kind_of_column(engines, share_stored):
    data = sheet(engines.python.main, share_stored)
    for name in NAMES:
        for part in SLICES:
            engines.agree_natively(column, data, name, part)


def test_numpy_does_none_of_the_gathering(engines, monkeypatch):
    data = sheet(engines.python.main, 0.5)
    reading = engines.native.module("fbs_support.columns.to_numpy")
    monkeypatch.delattr(reading, "_field_positions")
    for name in NAMES:
        engines.agree_natively(column, data, name)


def test_rows_at_the_very_end(engines):
    data, kinds = sheet(engines.python.main, 0.5), set()
    for cut in range(1, 160):
        for name in ("on", "color", "big", "box.pair.b", "box.four"):
            kinds.add(engines.agree(column, data[:-cut], name)[0])
    assert kinds == {"returned", "VerificationError"}


@pytest.mark.slow
def test_corruptions(engines):
    rng, data, kinds = random.Random(1), sheet(engines.python.main, 0.5), set()
    for _ in range(int(os.environ.get("FBSGEN_CORRUPTIONS", "4000")) // 2):
        damaged = bytearray(data)
        for _ in range(4):
            damaged[rng.randrange(len(data))] = rng.choice([0, 5, rng.randrange(256)])
        kinds.add(engines.agree(column, damaged, rng.choice(NAMES))[0])
    assert kinds == {"returned", "VerificationError", "UnicodeDecodeError"}


def column_names(compound):
    for field in compound.fields:
        single = field.shape.name == "SINGLE" and type(field.element).__name__
        if field.is_inline or single == "StringType":
            yield field.name
        if single == "StructType":
            yield from (f"{field.name}.{name}" for name in column_names(field.element))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("FBSGEN_SEEDS", "8"))))
def test_random_schemas(seed, tmp_path):
    rng = random.Random(seed)
    text = RandomSchema(rng, f"seed{seed}").text
    declarations, _, rest = text.rpartition("root_type ")
    row_type = rest.partition(";")[0]
    text = f"{declarations} table Sheet {{ rows:[{row_type}]; }} root_type {rest}"
    engines = Engines.of_text(text, tmp_path)
    package, root = engines.python, engines.python.root
    records = [random_values.random_record(rng, package, root) for _ in range(6)]
    rows = [random_values.to_object(package, root, record) for record in records]
    data = package.main.SheetT(rows=rows).to_bytes()
    for name in column_names(package.cls(root)._descriptor):
        engines.agree_natively(column, data, name)
