"""`fbsgen diff`, on small examples."""

from pathlib import Path

import flatbuffers
import pytest
from helpers.listings import crowd, tower

from fbsgen.inspection import equality

SCHEMA = """
enum E : byte { A, B }
struct P { a:byte; b:[float:2]; }
struct K { id:int (key); x:int; }
table W { name:string (key); n:int; }
table L { n:int; %s }
union U { W, L, Text:string }
table T {
  n:int = 5; f:float; o:int = null; e:E; s:string; p:P; v:[float]; ps:[P]; ks:[K];
  ws:[W]; ls:[L]; ss:[string]; u:U; us:[U]; inner:[ubyte] (nested_flatbuffer: "L");
}
root_type T;
"""
LONG = list(range(20))


@pytest.fixture
def diff(write, run):
    def diff_texts(old, new, *flags, newer="", edit=lambda data: data):
        write({"t.fbs": SCHEMA % "", "w.fbs": SCHEMA % newer, "0": old, "1": new})
        assert run("encode", "w.fbs", "0", "-o", "old")[0] == 0
        assert run("encode", "w.fbs", "1", "-o", "new", *flags)[0] == 0
        Path("new").write_bytes(edit(Path("new").read_bytes()))
        status, printed, error = run("diff", "t.fbs", "old", "new")
        return status, printed.splitlines(), error

    return diff_texts


def test_every_kind_of_value(diff):
    old = """{
      f: 0.1, s: "a", p: {a: 1, b: [1, 2]}, ks: [{id: 1, x: 1}, {id: 2, x: 2}],
      ws: [{name: "a"}, {name: "b", n: 1}], ls: [{n: 1}, {n: 2}], ss: [],
      u_type: L, u: {n: 1}, us_type: [Text, L], us: ["x", {}], inner: {n: 1}}"""
    new = r"""{
      n: 6, f: 0.2, o: 0, e: B, s: "\u001b", p: {a: 1, b: [1, 3]}, v: [1],
      ks: [{id: 2, x: 3}], ws: [{name: "b", n: 2}, {name: "c"}],
      ls: [{n: 9}, {n: 1}, {n: 2}], u_type: Text, u: "t",
      us_type: [Text, L], us: ["y", {}], inner: {n: 2}}"""
    assert diff(old, new) == (
        1,
        [
            "~ n: 5 → 6",
            "~ f: 0.1 → 0.2",
            "~ o: null → 0",
            "~ e: A → B",
            r'~ s: "a" → "\u001b"',
            "~ p.b: [1.0, 2.0] → [1.0, 3.0]",
            "+ v: 1 × float [1.0]",
            "- ks[id=1]: {id: 1, x: 1}",
            "~ ks[id=2].x: 2 → 3",
            '- ws[name="a"]: {name: "a"}',
            '~ ws[name="b"].n: 1 → 2',
            '+ ws[name="c"]: {name: "c"}',
            "~ ls: 2 → 3 elements",
            "+ ls[0]: {n: 9}",
            "- ss: 0 × string []",
            '~ u: L {n: 1} → Text "t"',
            '~ us[0]: "x" → "y"',
            "~ inner.n: 1 → 2",
        ],
        "",
    )


def test_layout_and_stored_defaults_do_not_count(diff):
    text = "{f: nan, v: [0, nan]}"
    assert diff(text, text, "--force-defaults") == (0, [], "")


@pytest.mark.parametrize(
    ("new", "line"),
    [
        ([0, 1, 7, 7, *LONG[4:]], "2 of 20 × float differ, first at [2]: 2.0 → 7.0"),
        ([*LONG, 1], "20 → 21 × float; the first 20 are the same"),
        ([5], "20 → 1 × float; 1 of the first 1 differs, at [0]: 0.0 → 5.0"),
    ],
)
def test_a_long_vector_takes_a_line(diff, new, line):
    assert diff(f"{{v: {LONG}}}", f"{{v: {new}}}")[1] == [f"~ v: {line}"]


def test_a_count_that_was_cut_short_says_so(diff, monkeypatch):
    monkeypatch.setattr(equality, "_CHUNK", 16)
    monkeypatch.setattr(equality, "_COUNTED_BYTES", 0)
    lines = diff(f"{{v: {LONG}}}", f"{{v: {LONG[:8] + [0] * 12}}}")[1]
    assert lines == ["~ v: at least 4 of 20 × float differ, first at [8]: 8.0 → 0.0"]


def test_a_long_string_is_shown_where_it_differs(diff):
    old, new = (f'{{s: "{"x" * 200}{end}"}}' for end in "ab")
    shown = "x" * 16
    assert diff(old, new)[1] == [f'~ s: from byte 184, "{shown}a" → "{shown}b"']


def test_the_order_of_keys_counts(diff):
    def swap(data):
        return data.translate(bytes.maketrans(b"yz", b"zy"))

    text = '{ws: [{name: "y"}, {name: "z"}]}'
    assert diff(text, text, edit=swap)[1] == ["~ ws: the order of the keys differs"]


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("x: 1", "x: 2", "? ls[].#1: not in the schema; its bytes differ"),
        ("", "x: 2", "? ls[].#1: not in the schema; only the new buffer stores it"),
        (
            't: "a"',
            't: "b"',
            "? (unreached): 8 bytes, which differ; they may belong to unknown fields",
        ),
    ],
)
def test_what_the_schema_lacks_is_never_passed_over(diff, old, new, line):
    texts = (f"{{ls: [{{{fields}}}]}}" for fields in (old, new))
    assert diff(*texts, newer="x:int; t:string;") == (1, [line], "")


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("ls: [{x: 1}, {}]", "ls: [{}, {x: 1}]", "? ls[].#1: not in the schema; %s"),
        (
            "us_type: [L, L], us: [{x: 1}, {}]",
            "us_type: [L, L], us: [{}, {x: 1}]",
            "? us[].#1: not in the schema; %s",
        ),
    ],
)
def test_an_unknown_field_that_moves_is_a_difference(diff, old, new, line):
    result = diff(f"{{{old}}}", f"{{{new}}}", newer="x:int;")
    assert result == (1, [line % "it is not stored in the same places"], "")


def shared_kids(picks):
    """Each kid is one of two tables, which differ only in a slot that TOWER lacks."""
    builder, tables = flatbuffers.Builder(0), []
    for value in (1, 2):
        builder.StartObject(4)
        builder.PrependInt32Slot(3, value, 0)
        tables.append(builder.EndObject())
    builder.StartVector(4, len(picks), 4)
    for pick in reversed(picks):
        builder.PrependUOffsetTRelative(tables[pick])
    kids = builder.EndVector()
    builder.StartObject(3)
    builder.PrependUOffsetTRelativeSlot(2, kids, 0)
    builder.Finish(builder.EndObject())
    return bytes(builder.Output())


def test_an_unknown_field_of_a_shared_table_is_compared_at_each_place(write, run):
    old, new = shared_kids([0, 1, 0]), shared_kids([0, 1, 1])
    write({"t.fbs": TOWER, "old": old, "new": new})
    line = "? kids[].#3: not in the schema; its bytes differ\n"
    assert run("diff", "t.fbs", "old", "new") == (1, line, "")


def test_an_added_element_shows_its_unknown_fields(diff):
    lines = diff("{ls: []}", "{ls: [{n: 1, x: 2}]}", newer="x:int;")[1]
    assert lines == ["~ ls: 0 → 1 element", "+ ls[0]: {n: 1, #1: ?}"]


def test_equal_unknown_fields_get_a_note(diff):
    old, new = (f"{{ls: [{{x: 1}}], f: {nan}}}" for nan in ("nan", "-nan"))
    status, lines, note = diff(old, new, "--force-defaults", newer="x:int;")
    assert (status, lines) == (0, []) and "compared as bytes: ls[].#1" in note


def test_bytes_after_the_buffer(diff):
    result = diff("{n: 1}", "{n: 1}", edit=lambda data: data + b"more")
    assert result == (1, ["? (after the buffer): 0 → 4 bytes"], "")


def test_bytes_after_the_buffer_are_told_beside_a_change(diff):
    lines = diff("{n: 1}", "{n: 2}", edit=lambda data: data + b"more")[1]
    assert lines == ["~ n: 1 → 2", "? (after the buffer): 0 → 4 bytes"]


def test_other_unreached_bytes_get_a_note(write, run):
    old = tower(1, 1)
    new = (int.from_bytes(old[:4], "little") + 4).to_bytes(4, "little")
    write({"t.fbs": TOWER, "old": old, "new": new + b"\1\2\3\4" + old[4:]})
    status, out, note = run("diff", "t.fbs", "old", "new")
    assert (status, out) == (0, "") and "not what nothing reaches" in note


def test_many_tables_with_many_unknown_fields_are_bounded(write, run):
    write({"t.fbs": TOWER, "old": crowd(1), "new": crowd(2)})
    status, out, _ = run("diff", "t.fbs", "old", "new")
    assert status == 1 and out.splitlines()[-1].startswith("? (not read): too many")


def test_a_damaged_file_is_named(diff):
    status, lines, error = diff("{}", '{s: "abcdef"}', edit=lambda data: data[:-4])
    assert (status, lines) == (1, []) and error.startswith("new: error: T.s")


TOWER = "table T { n:int; s:string; kids:[T]; } root_type T;"


def test_a_change_in_a_shared_table_is_told_once(write, run):
    write({"t.fbs": TOWER, "old": tower(18, 2, 1), "new": tower(18, 2, 2)})
    lines = run("diff", "t.fbs", "old", "new")[1].splitlines()
    assert lines[0] == f"~ {'kids[0].' * 17}n: 1 → 2"
    assert lines[-1] == "~ kids[1]: as kids[0], which it shares"
    assert len(lines) == 18


def test_too_much_depth_is_an_error(write, run):
    write({"t.fbs": TOWER, "old": tower(400, 1, 1), "new": tower(400, 1, 2)})
    status, _, error = run("diff", "t.fbs", "old", "new", "--max-depth", 400)
    assert status == 1 and "nest too deeply" in error
