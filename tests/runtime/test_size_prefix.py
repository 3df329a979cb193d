"""A size prefix has 8 bytes where C++'s generated code gives it 8."""

import subprocess

import pytest
from helpers.packages import Generated, import_package
from helpers.release import first_release
from helpers.tools import check, need_program

DUMP = """
table Dump { id:int; payload:[ubyte] (vector64); }
root_type Dump; file_identifier "DUMP";
"""
FROM_CPP = bytes.fromhex(
    "3000000000000000 10000000 44554d50 08001000 04000800 08000000 07000000"
    "0800000000000000 0300000000000000 0102030000000000"
)
ROUND_TRIP = """
#include <cstdio>
#include <vector>
#include "main_generated.h"

int main() {
  std::vector<uint8_t> data(4096);
  flatbuffers::Verifier verifier(data.data(), fread(data.data(), 1, 4096, stdin));
  if (!VerifySizePrefixedDumpBuffer(verifier)) return 1;
  const Dump* dump = GetSizePrefixedDump(data.data());
  std::vector<uint8_t> payload(dump->payload()->begin(), dump->payload()->end());
  flatbuffers::FlatBufferBuilder64 b;
  FinishSizePrefixedDumpBuffer(b, CreateDumpDirect(b, dump->id() + 1, &payload));
  fwrite(b.GetBufferPointer(), 1, b.GetSize(), stdout);
}
"""


def prefix_size(data):
    return len(data) - int.from_bytes(data[:4], "little")


def test_reads_what_cpp_wrote(load):
    m = load(DUMP)
    wanted = m.DumpT(id=7, payload=b"\1\2\3")
    stream = b"x" + FROM_CPP * 2
    assert m.Dump.has_identifier(stream, 1, size_prefixed=True)
    assert m.Dump.verify(stream, 1, size_prefixed=True).unpack() == wanted
    assert m.DumpT.from_bytes(stream, 1, size_prefixed=True) == wanted
    with pytest.raises(ValueError, match="says 48 bytes, but 47 follow"):
        m.Dump.from_bytes(FROM_CPP[:-1], size_prefixed=True)


def test_an_older_schema_reads_the_long_prefix_too(load):
    older = load("table Dump { id:int; }")
    assert older.Dump.verify(FROM_CPP, size_prefixed=True).id == 7


@pytest.mark.parametrize(
    ("main", "size"),
    [
        ("table R { n:int; }", 4),
        ("table R { s:string (offset64); }", 8),
        ("table R { n:int; } table Unused { v:[int] (vector64); }", 8),
        ('include "middle.fbs"; table R { n:int; }', 8),
    ],
)
def test_any_64_bit_field_in_the_file_or_its_includes_counts(
    main, size, write, tmp_path
):
    write({"main.fbs": main, "middle.fbs": 'include "dump.fbs";', "dump.fbs": DUMP})
    m = Generated(tmp_path / "main.fbs", tmp_path).main
    data = m.RT().to_bytes(size_prefixed=True)
    assert prefix_size(data) == size and len(data) % size == 0
    assert m.R.verify(data, size_prefixed=True).unpack() == m.RT()


@pytest.mark.slow
def test_cpp_accepts_ours_and_we_read_its_own(flatc, load, write, tmp_path):
    write({"main.fbs": DUMP, "main.cpp": ROUND_TRIP})
    flatc.run("--cpp", "main.fbs")
    check(need_program("g++"), "-std=c++17", "-I", flatc.headers, "main.cpp")
    m = load(DUMP)
    for length in range(1, 10):
        payload = bytes(range(length))
        ours = m.DumpT(id=7, payload=payload).to_bytes(size_prefixed=True)
        theirs = subprocess.check_output([tmp_path / "a.out"], input=ours)
        read = m.Dump.verify(theirs, size_prefixed=True)
        assert (read.id, bytes(read.payload)) == (8, payload)


@pytest.mark.slow
def test_reads_the_short_prefix_of_the_first_release(load, write, tmp_path):
    write({"main.fbs": DUMP})
    release = first_release(tmp_path / "release")
    release("generate", tmp_path / "main.fbs", "-o", tmp_path / "old")
    old = import_package(tmp_path / "old")("main")
    data = old.DumpT(id=7, payload=b"abc").to_bytes(size_prefixed=True)
    assert prefix_size(data) == 4
    m = load(DUMP)
    read = m.Dump.verify(data, size_prefixed=True)
    assert read.unpack() == m.DumpT(id=7, payload=b"abc")


def test_commands_take_the_long_prefix(write, run):
    write({"main.fbs": DUMP, "dump.bin": FROM_CPP})
    status, _, err = run("verify", "main.fbs", "dump.bin")
    assert status == 1 and "add --size-prefixed" in err
    status, out, _ = run("decode", "main.fbs", "dump.bin", "--size-prefixed")
    assert status == 0 and '"id": 7' in out


def test_a_record_without_its_prefix_gets_advice(load):
    m = load("table R { n:long; }")
    record = m.RT(n=1).to_bytes(size_prefixed=True)
    with pytest.raises(ValueError, match="not aligned.*size prefix, keep it"):
        m.R.verify(record[4:])
