"""`fbsgen inspect`, on small buffers whose every byte is known."""

import struct
import sys
from pathlib import Path

import pytest
from helpers.listings import check_tiling, crowd, faults, ranges, tower

SCHEMA = """
struct P { a:byte; b:short; }
table T { n:int; s:string; kids:[T]; p:P; v:[ushort]; }
root_type T;
"""
# `{n: 7, s: "hi"}`
SMALL = bytes.fromhex("0c000000 08000c00 04000800 08000000 07000000 04000000")
SMALL += b"\2\0\0\0hi\0\0"


@pytest.fixture
def inspect(write, run):
    def inspect_bytes(data, *flags, schema=SCHEMA):
        write({"t.fbs": schema, "t.bin": bytes(data)})
        result = run("inspect", "t.fbs", "t.bin", *flags)
        if "--sizes" not in flags and "\x1b[" not in result[1]:
            check_tiling(result[1], len(data))
        return result

    return inspect_bytes


@pytest.fixture
def encode(write, run):
    def encode_text(text, *flags, schema=SCHEMA):
        write({"w.fbs": schema, "w.json": text})
        assert run("encode", "w.fbs", "w.json", "-o", "w.bin", *flags)[0] == 0
        return Path("w.bin").read_bytes()

    return encode_text


def values(listing):
    return [(name, value) for _, _, name, value in ranges(listing)]


def test_the_whole_listing(inspect):
    assert inspect(SMALL) == (
        0,
        """\
start  size  bytes                     field      value
    0     4  0c 00 00 00               (T)        root → 12
    4     8  08 00 0c 00 04 00 08 00   (T)        vtable of T: n +4, s +8
   12     4  08 00 00 00               (T)        table T, vtable 4
   16     4  07 00 00 00               n          7
   20     4  04 00 00 00               s          → 24
   24     7  02 00 00 00 68 69 00      s          "hi"
   31     1  00                        (padding)

32 bytes, 8 in vtables, 1 of padding
""",
        "",
    )


def test_sizes(inspect):
    assert inspect(SMALL, "--sizes")[1].splitlines()[1:6] == [
        "   11   34.4%  ████████████████████████  s",
        "    8   25.0%  █████████████████▌        (T)",
        "    8   25.0%  █████████████████▌        (vtables)",
        "    4   12.5%  ████████▊                 n",
        "    1    3.1%  ██▏                       (padding)",
    ]


def test_sizes_take_elements_together(inspect, encode):
    listing = inspect(encode("{kids: [{n: 1}, {n: 2}, {n: 3}]}"), "--sizes")[1]
    sizes = {row.split()[-1]: row.split()[0] for row in listing.splitlines() if row}
    assert (sizes["kids[].n"], sizes["kids"]) == ("12", "32")


def test_structs_after_the_eighth_share_a_line(inspect, encode):
    schema = SCHEMA.replace("p:P", "p:[P]")
    data = encode("{p: [%s]}" % ("{a: 1, b: 2}," * 11), schema=schema)
    rows = ranges(inspect(data, schema=schema)[1])
    assert [row[1:3] for row in rows[-2:]] == [(4, "p[7]"), (12, "p[8:11]")]
    largest = inspect(data, "--sizes", schema=schema)[1].splitlines()[1].split()
    assert (largest[0], largest[-1]) == ("52", "p")


def test_bytes_that_nothing_reaches(inspect):
    status, listing, _ = inspect(SMALL + b"PK\3\4")
    assert (status, ranges(listing)[-1]) == (0, (31, 5, "(unreached)", '".PK.."'))


def test_a_size_prefix(inspect, encode):
    data = encode("{n: 1}", "--size-prefixed")
    listing = inspect(data, "--size-prefixed")[1]
    assert values(listing)[0] == ("(T)", f"size prefix: {len(data) - 4}")
    status, _, error = inspect(data)
    assert status == 1 and "add --size-prefixed" in error


def test_the_fields_of_a_newer_writer(inspect):
    older = "table T { n:int (deprecated); } root_type T;"
    status, listing, _ = inspect(SMALL, schema=older)
    assert status == 0
    assert ranges(listing)[3:] == [
        (16, 4, "n", "deprecated"),
        (20, 4, "#1", "not in the schema"),
        (24, 8, "(unreached)", "perhaps reached from #1"),
    ]


def test_an_unlisted_member(inspect, encode):
    schema = "table A {} table B {} union U { %s } table T { u:U; } root_type T;"
    data = encode("{u_type: B, u: {}}", schema=schema % "A, B")
    listing = inspect(data, schema=schema % "A")[1]
    assert ("u", "member 2 is not in the schema") in values(listing)


def test_a_cut_file_shows_what_is_left(inspect):
    status, listing, error = inspect(SMALL[:29])
    assert status == 1 and "the string runs past the end" in error
    assert faults(listing) == [
        "!! byte 24, s: the string runs past the end of the buffer"
    ]
    assert {("n", "7"), ("s", '"h"')} <= set(values(listing))


@pytest.mark.parametrize("length", [9, 2**31])
def test_a_wrong_length_hides_nothing(inspect, encode, length):
    data = bytearray(encode('{kids: [{s: "one"}, {s: "two", v: [1]}]}'))
    rows = ranges(inspect(data)[1])
    start = next(row[0] for row in rows if row[3] == "2 × T")
    struct.pack_into("<I", data, start, length)
    status, listing, _ = inspect(data)
    assert status == 1 and 0 < len(faults(listing)) < 4
    assert {("kids[0].s", '"one"'), ("kids[1].s", '"two"')} <= set(values(listing))


def test_each_fault_is_marked_once(inspect, encode):
    data = encode('{s: "a?", kids: [{s: "b?"}, {s: "c!"}]}')
    data = data.replace(b"?", b"\xff").replace(b"!\0", b"!!")
    stricter = SCHEMA.replace(
        "p:P; v:[ushort]", "p:P (required); v:[ushort] (required)"
    )
    listing = inspect(data, schema=stricter)[1]
    missing = (f"{at}{name}" for at in ("", "kids[0].", "kids[1].") for name in "pv")
    assert sorted(line.partition(", ")[2] for line in faults(listing)) == sorted(
        [
            "s: the string is not UTF-8",
            "kids[0].s: the string is not UTF-8",
            "kids[1].s: the string does not end in a zero byte",
            *(f"{path}: the required field is missing" for path in missing),
        ]
    )


def test_too_many_ranges_stop_the_walk(inspect):
    schema = "table T { n:int; s:string; kids:[T]; } root_type T;"
    status, listing, error = inspect(crowd(1), "--sizes", schema=schema)
    assert status == 1 and "(not read)" in listing and "too many ranges" in error


@pytest.mark.parametrize("size", [0, 1, 7, 11])
def test_too_few_bytes(inspect, size):
    status, listing, _ = inspect(SMALL[:size])
    assert status == 1 and "too few" in faults(listing)[0]
    assert inspect(SMALL[:size], "--sizes")[0] == 1


def test_control_characters_are_escaped(inspect, encode):
    data = encode(r'{s: "\u001b[2J\u009b\u202e\n\u007fé?"}').replace(b"?", b"\xff")
    status, listing, _ = inspect(data, "--allow-non-utf8")
    assert status == 0
    assert ("s", r'"\u001b[2J\u009b\u202e\n\u007fé\xff"') in values(listing)
    assert "not UTF-8" in faults(inspect(data)[1])[0]


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(inspect, monkeypatch, no_color, is_coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    assert ("\x1b[" in inspect(SMALL)[1]) is is_coloured


def test_what_is_shared_is_listed_once(inspect):
    status, listing, _ = inspect(tower(40, 4))
    assert listing.count("table T,") == 40
    assert status == 1 and "max_tables" in faults(listing)[0]


def test_depth_needs_neither_stack_nor_long_lines(inspect):
    status, listing, _ = inspect(tower(1500, 1))
    assert listing.count("table T,") == 1500
    assert max(map(len, listing.splitlines())) < 700
    assert status == 1 and "max_depth" in faults(listing)[0]


def test_max_tables_stops_the_walk(inspect):
    status, listing, error = inspect(tower(9, 1), "--max-tables", 3)
    assert listing.count("table T,") == 3 and "(not read)" in listing
    assert status == 1 and "raise --max-tables" in error
