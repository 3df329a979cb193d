"""In a large input, the Python engine takes over midway from the native one."""

import json
from importlib import import_module

import pytest

import fbsgen

SCHEMA = """
struct Point { x:int; y:int; }
table Row { id:int; name:string; }
union Any { Row }
table Sheet {
  rows:[Row]; ids:[int]; data:[ubyte]; any:[Any]; child:Sheet; at:Point; more:[Row];
  old:int (deprecated);
}
"""
COUNT = 600


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "sheet.fbs"
    path.write_text(SCHEMA)
    return fbsgen.load(path)


def from_dict(m, fields):
    return import_module(".fbs_support", m.__package__).from_dict(m.SheetT, fields)


def sheet(**more):
    rows = [{"id": n, "name": "é😀"} for n in range(COUNT)]
    numbers = {"ids": list(range(COUNT)), "data": [7] * COUNT}
    unions = {"any_type": ["Row"] * COUNT, "any": rows.copy()}
    return {"rows": rows, **numbers, **unions, **more}


@pytest.mark.parametrize("index", [0, COUNT // 2, COUNT - 1])
@pytest.mark.parametrize("name", ["rows", "ids", "data", "any"])
def test_a_bad_value_is_placed(m, name, index):
    fields = sheet(child=sheet())
    fields["child"][name][index] = "bad"
    text = json.dumps(fields, ensure_ascii=False, indent=1)
    for read in (lambda: m.SheetT.from_json(text), lambda: from_dict(m, fields)):
        with pytest.raises(ValueError, match="expected") as caught:
            read()
        assert caught.value.path == f"Sheet.child.{name}[{index}]"
    with pytest.raises(ValueError) as caught:
        m.SheetT.from_json(("\ufeff" + text).encode())
    assert caught.value.offset == text.index('"bad"')


def test_a_syntax_error_is_placed(m):
    text = json.dumps(sheet(child=sheet()), ensure_ascii=False)[:-3] + "?"
    with pytest.raises(ValueError, match=f"column {len(text)}: expected ',' or ']'"):
        m.SheetT.from_json(text)


def test_a_rare_form_late_in_the_text_changes_nothing(m):
    usual, rare = (
        m.SheetT.from_json(json.dumps(sheet(child=sheet(), at=at, more=[{"id": 1}])))
        for at in ({"x": 1, "y": 2}, [1, 2])
    )
    assert rare == usual and rare.to_bytes() == usual.to_bytes()


def test_a_list_that_is_given_twice_shares_no_objects(m):
    class Text(str):
        __slots__ = ()

    fields = sheet()
    obj = from_dict(m, fields | {"child": {"ids": [Text("1")]}, "more": fields["rows"]})
    assert obj.rows == obj.more and obj.rows[0] is not obj.more[0]


def test_a_deprecated_field_in_a_dict(m):
    with pytest.raises(ValueError, match=r"Sheet\.old: .*deprecated.*ignore_unknown"):
        from_dict(m, {"old": 0})


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-8"])
def test_bytes_with_a_bom(m, encoding):
    data = '\ufeff{"name": "é😀"}'.encode(encoding)
    assert m.RowT.from_json(data).name == "é😀"
    with pytest.raises(ValueError, match=f"not {encoding[:6].upper()} text"):
        m.RowT.from_json(data + b"\xff")
