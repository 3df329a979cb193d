"""Frames become records, and a log keeps its whole records whatever goes wrong."""

import errno
import os
import random
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers.tools import check, need_module, need_program

import fbsgen
from fbsgen.support import (
    VerificationError,
    log_writer,
    open_log,
    raw_bytes,
    read_stream,
    to_records,
    trailing_bytes,
)

SCHEMA = """
struct Wide (force_align: 32) { x:double; }
table Entry { n:long; name:string; wide:Wide; inner:Entry; %s }
table Other { n:long; }
root_type Entry;
file_identifier "ENTR";
"""
# A test's child process runs this, and then its own part.
CHILD = """
import itertools, os, resource, signal, sys
import fbsgen
from fbsgen.support import log_writer
m, path = fbsgen.load(sys.argv[1]), sys.argv[2]
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and rlimits")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    added = {"entry": "", "newer": "more:double;", "wide": "data:[ubyte] (vector64);"}
    for name, field in added.items():
        (folder / f"{name}.fbs").write_text(SCHEMA % field)
    return folder


@pytest.fixture(scope="module")
def m(folder):
    return fbsgen.load(folder / "entry.fbs")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "entries.log"


def numbers(m, path):
    return [entry.n for entry in read_stream(m.Entry, path.read_bytes())]


def append(m, path, values, **options):
    with log_writer(m.Entry, path, **options) as out:
        out.write_many(m.EntryT(n=n) for n in values)


def run_child(folder, path, code):
    check(sys.executable, "-c", CHILD + code, folder / "entry.fbs", path, timeout=60)


@pytest.mark.parametrize("prefixed", [False, True])
def test_rows_have_the_bytes_of_their_objects(m, prefixed):
    need_module("numpy")
    columns = {
        "n": range(200),
        "name": [None if n % 3 else "é" * n * 20 for n in range(200)],
        "wide": [m.WideT(n) if n % 2 else None for n in range(200)],
        "inner": [m.EntryT(name="in") if n % 5 else None for n in range(200)],
    }
    objects = [m.EntryT(**dict(zip(columns, row))) for row in zip(*columns.values())]
    expected = [obj.to_bytes(size_prefixed=prefixed) for obj in objects]
    assert to_records(m.Entry, columns, size_prefixed=prefixed) == expected


@pytest.mark.parametrize("library", ["pyarrow", "pandas", "polars"])
def test_each_kind_of_frame_gives_the_same_records(m, library):
    module = need_module(library)
    columns = {"n": list(range(99)), "name": ["a", None, "b"] * 33}
    frame = (module.table if library == "pyarrow" else module.DataFrame)(columns)
    assert to_records(m.Entry, frame) == to_records(m.Entry, columns)
    assert to_records(m.Entry, frame[:0]) == []


def test_only_the_used_names_of_a_dictionary_must_be_members(tmp_path):
    pa, schema = need_module("pyarrow"), tmp_path / "kinds.fbs"
    schema.write_text("enum Kind:byte { A, B = 5 } table Row { kind:Kind; }")
    row = fbsgen.load(schema).Row
    for names in (["B", "A"], ["B", "A", "unused"], ["B", "A", None]):
        kinds = pa.DictionaryArray.from_arrays([1, 0, 0], names)
        assert [row.verify(r).kind for r in to_records(row, {"kind": kinds})] == [
            0,
            5,
            5,
        ]
    with pytest.raises(ValueError, match="no member 'C'"):
        to_records(row, {"kind": pa.DictionaryArray.from_arrays([1], ["A", "C"])})


def test_a_faulty_frame_names_its_row_and_adds_nothing(m, path):
    need_module("numpy")
    with log_writer(m.Entry, path) as out:
        out.write(m.EntryT(n=7))
        with pytest.raises(TypeError, match=r"name\[150\]"):
            out.write_many({"name": ["a"] * 150 + [1.5]})
        with pytest.raises(TypeError, match="an object or a reader of Entry"):
            out.write_many([m.EntryT(n=8), m.OtherT()])
    assert numbers(m, path) == [7, 8]
    with pytest.raises(ValueError, match="is closed"):
        out.write(m.EntryT())


@pytest.mark.parametrize("row", [0, 63, 64, 4321, 4999])
@pytest.mark.parametrize("bad", [2**63, None])
def test_a_bad_value_in_an_array_names_its_row(m, row, bad):
    pa, values = need_module("pyarrow"), list(range(5000))
    values[row] = bad
    with pytest.raises(ValueError, match=rf"^Entry.n: .* \(at n\[{row}\]\)$"):
        to_records(m.Entry, {"n": pa.array(values, pa.uint64())})


def test_no_row_reaches_the_log_before_the_whole_frame_is_converted(m, path):
    pa, sizes = need_module("pyarrow"), []
    batch = pa.record_batch({"name": ["x" * 20_000] * 50})

    def batches():
        for _ in range(12):
            yield batch
            sizes.append(path.stat().st_size)
        out.write(m.EntryT(n=7))
        out.flush()
        raise ValueError("the source broke")

    with log_writer(m.Entry, path) as out, pytest.raises(ValueError, match="broke"):
        out.write_many(pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert sizes == [0] * 12 and numbers(m, path) == [7]
    assert list(path.parent.iterdir()) == [path]


def test_memory_follows_the_batch(m, path):
    pa = need_module("pyarrow")
    batch = pa.record_batch({"name": ["x" * 20_000] * 50})
    source = pa.RecordBatchReader.from_batches(batch.schema, [batch] * 60)
    to_records(m.Entry, batch)
    tracemalloc.start()
    try:
        with log_writer(m.Entry, path) as out:
            out.write_many(source)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20e6 and path.stat().st_size > 60e6


@pytest.mark.parametrize("schema", ["entry", "wide"])
@pytest.mark.parametrize("prefixed", [False, True])
def test_a_root_keeps_its_bytes_and_its_alignment(folder, path, schema, prefixed):
    old, new = (fbsgen.load(folder / f"{name}.fbs") for name in (schema, "newer"))
    obj = new.EntryT(n=1, wide=new.WideT(2.5), more=0 if schema == "wide" else 3.5)
    data = obj.to_bytes(size_prefixed=prefixed)
    with log_writer(old.Entry, path) as out:
        out.write(old.Entry.verify(data, size_prefixed=prefixed))
    (record,) = read_stream(new.Entry, path.read_bytes())
    assert record.unpack() == obj
    header = 0 if prefixed and schema == "entry" else 32
    assert raw_bytes(record)[header:] == data


def test_trailing_bytes_stay_and_an_inner_table_is_copied(m, path):
    root = m.Entry.verify(m.EntryT(n=1, inner=m.EntryT(n=2)).to_bytes() + b"tail!")
    with log_writer(m.Entry, path) as out:
        out.write_many([root, root.inner])
    first, second = read_stream(m.Entry, path.read_bytes())
    assert (trailing_bytes(first), second.n) == (b"tail!", 2)


def test_an_open_log_is_copied_with_the_fields_that_the_schema_lacks(m, folder, path):
    new, copy = fbsgen.load(folder / "newer.fbs"), path.with_name("copy.log")
    path.write_bytes(new.EntryT(n=1, more=2.5).to_bytes(size_prefixed=True) * 3)
    with log_writer(m.Entry, copy) as out:
        out.write_many(open_log(m.Entry, path))
    assert copy.read_bytes() == path.read_bytes()


def test_every_torn_tail_is_refused_or_moved(m, path):
    record = m.EntryT(n=9).to_bytes(size_prefixed=True)
    cuts = 1, 4, 7, 8, len(record) - 1
    for number, cut in enumerate(cuts):
        with path.open("ab") as file:
            file.write(record[:cut])
        before = path.read_bytes()
        with pytest.raises(
            VerificationError, match=f"record {number + 1}.*repair=True"
        ):
            log_writer(m.Entry, path)
        assert path.read_bytes() == before
        append(m, path, [number], repair=True)
    assert numbers(m, path) == [0, 1, 2, 3, 4]
    moved = [file.read_bytes() for file in sorted(path.parent.glob("*.log.torn*"))]
    assert moved == [record[:cut] for cut in cuts]


def test_a_file_that_is_no_such_log_is_left_alone(m, path):
    other = m.OtherT(n=1).to_bytes(size_prefixed=True)
    for data in (b"Dear diary, today", m.EntryT(n=1).to_bytes(), other, bytes(40)):
        path.write_bytes(data)
        with pytest.raises(VerificationError):
            log_writer(m.Entry, path, repair=True)
        assert path.read_bytes() == data


def test_a_second_writer_is_refused_and_threads_share_one(m, path):
    with log_writer(m.Entry, path) as out, ThreadPoolExecutor(4) as pool:
        with pytest.raises(BlockingIOError, match="another writer"):
            log_writer(m.Entry, path, repair=True)
        list(pool.map(out.write, [m.EntryT(n=n, name="x" * 999) for n in range(300)]))
        out.flush(sync=True)
        assert sorted(numbers(m, path)) == list(range(300))


KILLED = """
turn = os.read(0, 1)
while turn:
    if not (child := os.fork()):
        with log_writer(m.Entry, path, repair=True) as out:
            for n in itertools.count(turn[0] * 10**6):
                out.write(m.EntryT(n=n, name="x" * (n % 5 * 20_000)))
                if n % 3 == 0:
                    out.flush()
                    os.write(1, b"%d\\n" % n)
    os.read(0, 1)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    os.write(1, b"killed\\n")
    turn = os.read(0, 1)
"""


@posix_only
def test_a_killed_writer_loses_no_flushed_record(m, folder, path):
    command = sys.executable, "-c", CHILD + KILLED, folder / "entry.fbs", path
    rng, flushed, pipe = random.Random(0), set(), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as parent:
        for turn in range(1, 9):
            parent.stdin.write(bytes([turn]))
            last = int(parent.stdout.readline())
            time.sleep(rng.random() / 200)
            parent.stdin.write(b"k")
            while (line := parent.stdout.readline()) != b"killed\n":
                last = int(line)
            flushed.update(range(turn * 10**6, last + 1))
    append(m, path, [], repair=True)
    found = numbers(m, path)
    assert flushed <= set(found) and found == sorted(set(found))


FULL_DISK = f"""
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
with log_writer(m.Entry, path) as out:
    out.write(m.EntryT(n=1))
    out.flush()
    size = os.path.getsize(path)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size + 10, limits[1]))
    large = m.EntryT(n=-1, name="x" * 100_000)
    for job in lambda: out.write(large), lambda: out.write(m.EntryT(n=2)) or out.flush():
        try:
            job()
            sys.exit("the disk was not full")
        except OSError as error:
            assert error.errno == {errno.EFBIG} and os.path.getsize(path) == size
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    out.write(m.EntryT(n=3))
"""


@posix_only
def test_a_full_disk_leaves_whole_records_and_writing_goes_on(m, folder, path):
    run_child(folder, path, FULL_DISK)
    assert numbers(m, path) == [1, 2, 3]


RACE = """
with log_writer(m.Entry, path) as out:
    out.write(m.EntryT(n=-1))
    if not (child := os.fork()):
        try:
            out.write(m.EntryT(n=-2))
        except BlockingIOError:
            out.close()
            os._exit(0)
        os._exit(1)
    assert not os.waitpid(child, 0)[1]
child = os.fork()
for n in range(0 if child else 1, 200, 2):
    while True:
        try:
            with log_writer(m.Entry, path) as out:
                out.write(m.EntryT(n=n, name="x" * 5000))
            break
        except BlockingIOError:
            os.sched_yield()
assert not child or not os.waitpid(child, 0)[1]
"""


@posix_only
def test_racing_and_forked_writers_neither_lose_nor_repeat_a_record(m, folder, path):
    run_child(folder, path, RACE)
    assert sorted(numbers(m, path)) == list(range(-1, 200))


CPP = """
#include <cstdio>
#include <vector>
#include "entry_generated.h"

// Verifies each record of a stream, and writes one with twice its number.
int main() {
  for (uint32_t size; fread(&size, 4, 1, stdin);) {
    std::vector<uint8_t> data(4 + size);
    memcpy(data.data(), &size, 4);
    if (fread(data.data() + 4, 1, size, stdin) != size) return 1;
    flatbuffers::Verifier verifier(data.data(), data.size());
    if (!VerifySizePrefixedEntryBuffer(verifier)) return 2;
    flatbuffers::FlatBufferBuilder b;
    auto doubled = CreateEntry(b, 2 * GetSizePrefixedEntry(data.data())->n());
    FinishSizePrefixedEntryBuffer(b, doubled);
    fwrite(b.GetBufferPointer(), 1, b.GetSize(), stdout);
  }
}
"""


@pytest.mark.slow
def test_cpp_reads_our_log_and_we_append_to_its_stream(m, folder, path, flatc):
    need_module("numpy")
    flatc.run("--cpp", "-o", folder, folder / "entry.fbs")
    source, program = folder / "double.cpp", folder / "double"
    source.write_text(CPP)
    check(need_program("g++"), "-std=c++17", "-I", flatc.headers, source, "-o", program)
    with log_writer(m.Entry, path) as out:
        out.write(m.EntryT(n=1))
        out.write(m.Entry.verify(m.EntryT(n=2, wide=m.WideT(1)).to_bytes()))
        out.write_many({"n": [3, 4], "wide.x": [1.5, None]})
    path.write_bytes(subprocess.check_output([program], input=path.read_bytes()))
    assert [entry.n for entry in open_log(m.Entry, path)] == [2, 4, 6, 8]
    append(m, path, [10])
    assert numbers(m, path) == [2, 4, 6, 8, 10]
