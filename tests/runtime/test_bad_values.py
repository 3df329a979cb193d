"""An error for a bad value holds its cause and its path as data."""

import pickle

import flatbuffers
import pytest
from helpers.packages import Generated
from helpers.tools import need_module

SCHEMA = """
struct V { x:float; pair:[int:2]; }
table Part { n:short; }
table Need { name:string (required); }
union Any { Part, V }
table Row { v:V; parts:[Part]; need:Need; ints:[int]; names:[string]; any:Any; }
table Long { data:[ubyte] (vector64); }
table Root { rows:[Row]; }
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bad_values")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder)


def error_of(m, **fields):
    with pytest.raises((TypeError, ValueError)) as caught:
        m.RootT(rows=[m.RowT(), m.RowT(**fields)]).to_bytes()
    return caught.value


def test_an_error_has_a_code_and_steps(package):
    m, fault_of = package.main, package.module("fbs_support.bad_values").fault_of
    for fields, cls, code, steps in [
        ({"ints": [0, 1, "x"]}, TypeError, "wrong_type", ("ints", 2)),
        ({"parts": [m.PartT(n=2**20)]}, ValueError, "out_of_range", ("parts", 0, "n")),
        ({"v": m.VT(pair=[1])}, ValueError, "wrong_length", ("v", "pair")),
        ({"need": m.NeedT()}, ValueError, "missing", ("need", "name")),
        ({"names": ["a", "\udc80"]}, ValueError, "bad_text", ("names", 1)),
        ({"any": m.VT(x="x")}, TypeError, "wrong_type", ("any", "x")),
    ]:
        error = error_of(m, **fields)
        fault = fault_of(error)
        assert (type(error), fault.code, fault.path) == (cls, code, ("rows", 1, *steps))


def test_an_error_keeps_its_message_through_pickling(package):
    error = error_of(package.main, v=package.main.VT(x="x"))
    message = "Row.v: V.x: expected a float, got str (at rows[1].v.x)"
    assert error.args == pickle.loads(pickle.dumps(error)).args == (message,)


def test_a_callers_message_is_not_taken_for_a_label(package):
    def names():
        yield "a"
        raise ValueError("config.yaml: no more names")

    error = error_of(package.main, names=names())
    assert str(error) == "config.yaml: no more names (at rows[1])"


def test_a_columns_row_comes_before_the_element_within_it(package):
    need_module("numpy")
    write = package.main.RowBuilder.create_vector_from_columns
    with pytest.raises(TypeError, match=r"\(at ints\[2\]\[0\]\)$"):
        write(flatbuffers.Builder(), {"ints": [[1], [2], ["x"]]})


@pytest.mark.parametrize("offset", [1, 3])
def test_an_offset_too_small_for_a_vector64_is_refused(package, offset):
    builder = flatbuffers.Builder()
    builder.CreateString("some bytes")
    with pytest.raises(ValueError, match="Long.data: .* there is no vector"):
        package.main.LongBuilder.create(builder, data=offset)


def test_an_arrow_struct_without_a_member_names_it(package):
    pa, _ = need_module("pyarrow"), need_module("numpy")
    write = package.main.RowBuilder.create_vector_from_columns
    with pytest.raises(ValueError, match="V.pair: a struct needs a column for every"):
        write(flatbuffers.Builder(), pa.table({"v": [{"x": 1.0}]}))
