"""Streams of size-prefixed records, from buffers, files, pipes and sockets."""

import asyncio
import io
import mmap
import os
import socket
import sys
import tracemalloc
from collections import deque
from functools import partial

import pytest
from helpers import corpus as real
from helpers.tools import REPOSITORY, check

import fbsgen
from fbsgen.support import (
    VerificationError,
    file_identifier,
    read_stream,
    read_stream_async,
)

SCHEMA = """
struct Point { x:int; }
table Entry { name:string; size:int; }
table Other { %s }
root_type Entry;
file_identifier "ENTR";
"""
NAMES = ["a", "b" * 30, "cd"]


@pytest.fixture(scope="module")
def by_width(tmp_path_factory):
    """A schema with a 64-bit field writes prefixes of 8 bytes."""
    folder = tmp_path_factory.mktemp("stream")
    (folder / "usual.fbs").write_text(SCHEMA % "")
    (folder / "wide.fbs").write_text(SCHEMA % "data:[ubyte] (vector64);")
    return {4: fbsgen.load(folder / "usual.fbs"), 8: fbsgen.load(folder / "wide.fbs")}


@pytest.fixture
def m(by_width):
    return by_width[4]


def records(cls, names=NAMES):
    return [cls(name=name, size=1).to_bytes(size_prefixed=True) for name in names]


class Trickle(io.BytesIO):
    def read(self, size):
        return super().read(min(size, 3))


def from_asyncio(cls, data, **options):
    loop = asyncio.new_event_loop()
    source = asyncio.StreamReader(loop=loop)
    source.feed_data(data)
    source.feed_eof()
    stream = read_stream_async(cls, source, **options)
    try:
        while reader := loop.run_until_complete(anext(stream, None)):
            yield reader
    finally:
        loop.close()


def from_source(make, cls, data, **options):
    return read_stream(cls, make(data), **options)


@pytest.fixture(params=[bytes, bytearray, io.BytesIO, Trickle, None])
def read(request):
    return partial(from_source, request.param) if request.param else from_asyncio


@pytest.mark.parametrize("verify", [True, False])
@pytest.mark.parametrize("width", [4, 8])
def test_a_cut_gives_the_whole_records_and_then_the_error(
    by_width, read, width, verify
):
    m = by_width[width]
    parts = records(m.EntryT)
    assert int.from_bytes(parts[0][:width], "little") == len(parts[0]) - width
    data = b"".join(parts)
    ends = [len(b"".join(parts[:count])) for count in (1, 2, 3)]
    for cut in range(len(data) + 1):
        whole, seen = sum(end <= cut for end in ends), []
        stream = read(m.Entry, data[:cut], verify=verify)
        if cut in (0, *ends):
            seen.extend(stream)
        else:
            with pytest.raises(VerificationError, match=f"ends.*record {whole + 1}"):
                seen.extend(stream)
        assert [reader.name for reader in seen] == NAMES[:whole]


def test_a_faulty_record_is_named(m, read):
    data = b"".join(records(m.EntryT)).replace(b"bbbb", b"\xffbbb")
    with pytest.raises(VerificationError, match="record 2") as caught:
        list(read(m.Entry, data))
    assert caught.value.path == "Entry.name"
    assert data.index(b"\xffbbb") - caught.value.offset in (0, 4)
    assert len(list(read(m.Entry, data, verify=False))) == 3
    with pytest.raises(VerificationError, match="0 bytes.*record 2"):
        list(read(m.Entry, records(m.EntryT)[0] + bytes(16), verify=False))


def test_max_size_is_the_largest_size_that_passes(m, read):
    parts = records(m.EntryT)
    data, size = b"".join(parts), len(parts[1]) - 4
    assert len(list(read(m.Entry, data, max_size=size))) == 3
    with pytest.raises(VerificationError, match="max_size.*record 2"):
        list(read(m.Entry, data, max_size=size - 1))


def test_memory_is_flat_and_a_lying_prefix_allocates_little(m, tmp_path):
    (record,) = records(m.EntryT, ["x" * 50_000])
    path = tmp_path / "log"
    path.write_bytes(record * 200 + (200 << 20).to_bytes(4, "little") + record[4:])
    m.Entry.verify(record, size_prefixed=True)
    tracemalloc.start()
    try:
        with path.open("rb") as file, pytest.raises(ValueError, match="record 201"):
            for _ in read_stream(m.Entry, file):
                pass
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


def test_a_record_may_take_many_reads(m):
    names = ["x" * 2_500_000, "y"]
    file = io.BytesIO(b"".join(records(m.EntryT, names)))
    assert [reader.name for reader in read_stream(m.Entry, file)] == names


def test_a_buffer_is_read_in_place(m):
    data = bytearray(b"".join(records(m.EntryT)))
    list(read_stream(m.Entry, data))[1].size = 9
    assert [reader.size for reader in read_stream(m.Entry, data)] == [1, 9, 1]


@pytest.mark.parametrize("verify", [True, False])
def test_an_mmap_closes_while_the_error_is_held(m, verify):
    good = records(m.EntryT)[0]
    for bad in (good[:3], good[:-1], b"\xff" * 12, good[:4] + b"\x7f" * len(good)):
        with mmap.mmap(-1, len(good + bad)) as mapped:
            mapped.write(good + bad)
            with pytest.raises(VerificationError) as caught:
                sum(map(bool, read_stream(m.Entry, mapped, verify=verify)))
        assert "record 2" in str(caught.value)


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_live_socket_gives_each_record_as_it_arrives(m, buffering):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname(), timeout=10) as client,
        server.accept()[0] as peer,
        client.makefile("rb", buffering) as file,
    ):
        stream = read_stream(m.Entry, file)
        for name, record in zip(NAMES, records(m.EntryT)):
            peer.sendall(record)
            assert next(stream).name == name
        peer.sendall(record + b"rest")
        peer.shutdown(socket.SHUT_WR)
        assert next(stream).name == name and file.read() == b"rest"
        assert list(stream) == []
        with pytest.raises(TypeError, match="makefile"):
            read_stream(m.Entry, client)


def test_asyncio_reads_a_live_socket_and_survives_a_timeout(m):
    async def talk(client, peer):
        source, writer = await asyncio.open_connection(sock=client)
        with pytest.raises(TypeError, match="use read_stream_async"):
            read_stream(m.Entry, source)
        stream = read_stream_async(m.Entry, source)
        for name, record in zip(NAMES, records(m.EntryT)):
            peer.sendall(record[:11])
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(anext(stream), 0.01)
            peer.sendall(record[11:])
            assert (await asyncio.wait_for(anext(stream), 10)).name == name
        peer.sendall(record)
        peer.shutdown(socket.SHUT_WR)
        assert [reader.name async for reader in stream] == [name]
        writer.close()
        await writer.wait_closed()

    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as client,
        server.accept()[0] as peer,
    ):
        asyncio.run(talk(client, peer))


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_non_blocking_pipe_is_not_taken_for_an_ended_one(m, buffering):
    out, into = os.pipe()
    os.set_blocking(out, False)
    with open(out, "rb", buffering) as file, open(into, "wb", 0) as writer:
        writer.write(records(m.EntryT)[0][:11])
        with pytest.raises(BlockingIOError, match="non-blocking"):
            list(read_stream(m.Entry, file))


def test_wrong_arguments_are_refused_at_the_call(m):
    with open(__file__) as text, pytest.raises(TypeError, match="text mode"):
        read_stream(m.Entry, text)
    with pytest.raises(TypeError, match="binary file, got a str"):
        read_stream(m.Entry, "log.bin")
    with pytest.raises(TypeError, match="use read_stream$"):
        read_stream_async(m.Entry, io.BytesIO())
    for cls in (m.EntryT, m.Point):
        with pytest.raises(TypeError, match=f"of a table, got {cls.__name__}"):
            read_stream(cls, b"")


def test_file_identifier(m):
    assert file_identifier(m.Entry) == file_identifier(m.EntryT) == b"ENTR"
    assert file_identifier(m.Other) is None
    with pytest.raises(TypeError, match="got Point"):
        file_identifier(m.Point)


def test_the_support_does_not_import_asyncio():
    code = "import sys, fbsgen.support; print('asyncio' in sys.modules)"
    assert check(sys.executable, "-c", code, cwd=REPOSITORY) == "False\n"


def index_size(header):
    """FlatGeobuf's packed R-tree, which lies between the header and the features."""
    if not header.index_node_size or not header.features_count:
        return 0
    nodes = level = header.features_count
    while True:
        level = -(-level // header.index_node_size)
        nodes += level
        if level == 1:
            return nodes * 40


def test_the_features_of_flatgeobuf_files(corpus):
    folder = corpus / "flatgeobuf"
    schema = fbsgen.load(folder / "feature.fbs")
    paths = sorted(folder.glob("data/*.fgb"))
    assert paths
    for path in paths:
        with path.open("rb") as file:
            file.seek(8)
            header = next(read_stream(schema.Header, file))
            start = file.seek(index_size(header), os.SEEK_CUR)
            stream = read_stream(schema.Feature, file)
            features = {file.tell(): feature for feature in stream}
        assert len(features) == (header.features_count or len(features)) > 0
        in_place = read_stream(schema.Feature, path.read_bytes()[start:])
        assert list(in_place) == list(features.values())
        known = [b for b in real.BUFFERS if b.path == path and b.start >= start]
        assert known
        for item in known:
            assert features[item.end] == schema.Feature.verify(
                item.data, size_prefixed=True
            )


class Faltering(io.RawIOBase):
    """Gives a byte at a time, and fails once, or has nothing ready, at one position."""

    def __init__(self, data, position, error):
        self.data, self.position, self.error = io.BytesIO(data), position, error

    def readable(self):
        return True

    def readinto(self, buffer):
        if self.data.tell() != self.position:
            return self.data.readinto(memoryview(buffer)[:1])
        self.position = None
        if self.error:
            raise self.error
        return None


@pytest.mark.parametrize("position", [0, 3, 11])
@pytest.mark.parametrize("error", [None, BlockingIOError, TimeoutError])
def test_a_stream_goes_on_after_a_wait(m, position, error):
    file = Faltering(b"".join(records(m.EntryT)), position, error)
    stream = read_stream(m.Entry, file)
    with pytest.raises(error or BlockingIOError):
        next(stream)
    assert [entry.name for entry in stream] == NAMES


@pytest.mark.parametrize("error", [TimeoutError, ConnectionResetError])
def test_a_stream_that_may_have_lost_bytes_keeps_raising(m, error):
    file = io.BufferedReader(Faltering(b"".join(records(m.EntryT)), 11, error))
    stream = read_stream(m.Entry, file)
    with pytest.raises(error):
        next(stream)
    with pytest.raises(OSError, match=f"after {error.__name__} in record 1"):
        next(stream)


@pytest.mark.parametrize("wrap", [bytes, io.BytesIO])
def test_a_faulty_record_is_raised_again(m, wrap):
    stream = read_stream(m.Entry, wrap(records(m.EntryT)[0][:-1]))
    for _ in range(2):
        with pytest.raises(VerificationError, match="ends after .* in record 1"):
            next(stream)


def test_an_async_source_with_nothing_ready_or_cut_short(m):
    file = Faltering(b"".join(records(m.EntryT))[:-1], 11, None)

    class Source:
        async def read(self, size):
            return file.read(size)

    async def session():
        stream = read_stream_async(m.Entry, Source())
        with pytest.raises(BlockingIOError):
            await anext(stream)
        assert [(await anext(stream)).name for _ in range(2)] == NAMES[:2]
        for _ in range(2):
            with pytest.raises(VerificationError, match="in record 3"):
                await anext(stream)

    asyncio.run(session())


@pytest.mark.parametrize("fields", [{}, {"name": "a"}, {"name": "abc", "size": 9}])
def test_a_buffer_with_no_prefix_gets_a_hint(m, fields):
    for cls in (m.Entry, m.Other):
        with pytest.raises(VerificationError, match="no prefix"):
            list(read_stream(cls, m.EntryT(**fields).to_bytes()))


def test_a_file_may_be_read_and_moved_between_records(m, tmp_path):
    short, long, other = records(m.EntryT)
    path = tmp_path / "mixed"
    path.write_bytes(short + long + other + b"note" + long)
    with path.open("rb") as file:
        stream = read_stream(m.Entry, file)
        assert (next(stream).name, file.tell()) == ("a", len(short))
        assert file.read(len(long)) == long
        assert (next(stream).name, file.read(4)) == ("cd", b"note")
        assert next(stream).name == NAMES[1]
        file.seek(0)
        assert (next(stream).name, file.tell()) == ("a", len(short))


def test_a_record_is_not_trusted_for_lying_where_a_sound_one_did(m):
    sound = m.EntryT(size=1).to_bytes(size_prefixed=True)
    root = 4 + int.from_bytes(sound[4:8], "little")
    vtable = root - int.from_bytes(sound[root : root + 4], "little", signed=True)
    # The vtable's entry for `size` now points far past the end of the record.
    damaged = sound[: vtable + 6] + b"\x00\x70" + sound[vtable + 8 :]
    for count in range(1, 9):
        stream = read_stream(m.Entry, io.BytesIO(sound * count + damaged))
        with pytest.raises(VerificationError, match=f"record {count + 1}"):
            # No reader is kept, so a record can take the memory of the one before.
            deque(stream, maxlen=0)
