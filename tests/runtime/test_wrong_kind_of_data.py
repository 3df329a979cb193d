"""A size prefix or a file identifier that the caller did not expect is refused."""

import asyncio
import importlib
import io
import random
import struct

import flatbuffers
import pytest
from helpers.corpus import BUFFERS, each
from helpers.drawing import random_object
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema

PLAIN = "table A { hp:int; n:string; big:long; } root_type A;"
MARKED = PLAIN + 'file_identifier "AAAA";'
NESTED = MARKED + 'table Box { a:[ubyte] (nested_flatbuffer: "A"); }'
ROWS = "table Row {} table Rows { rows:[Row]; } root_type Rows;"


def support_of(module):
    return importlib.import_module(f"{module.__package__}.fbs_support")


def with_long_prefix(data):
    return struct.pack("<Q", len(data)) + data


def with_identifier(data, identifier, start=0):
    return data[: start + 4] + identifier + data[start + 8 :]


def check_prefix_is_told_apart(support, reader, obj, plain, prefixed):
    """Each form opens as what it is, and is refused as the other."""
    for open_ in (reader.verify, reader.from_bytes, obj.from_bytes):
        for data in (plain, plain + bytes(64), plain * 2):
            open_(data)
            with pytest.raises(support.VerificationError, match="has no prefix"):
                open_(data, size_prefixed=True)
        for data in (prefixed, prefixed + bytes(64), bytearray(prefixed)):
            open_(data, size_prefixed=True)
            with pytest.raises(support.VerificationError, match="size_prefixed=True"):
                open_(data)
        with pytest.raises(support.VerificationError, match="use read_stream"):
            open_(prefixed * 2)
    for verify in (True, False):
        for source in (plain, io.BytesIO(plain)):
            with pytest.raises(support.VerificationError, match="has no prefix"):
                next(support.read_stream(reader, source, verify=verify))


@pytest.mark.parametrize("schema", [PLAIN, MARKED])
def test_small_tables_with_and_without_a_prefix(schema, load):
    m = load(schema)
    values = [m.AT(), m.AT(hp=80, n="abcd"), m.AT(n=""), m.AT(big=1)]
    # As a table's last bytes, one of these numbers leads to its real vtable.
    values += [m.AT(hp=hp) for hp in range(-8, 24)]
    for value in values:
        plain = value.to_bytes()
        for prefixed in (value.to_bytes(size_prefixed=True), with_long_prefix(plain)):
            check_prefix_is_told_apart(support_of(m), m.A, m.AT, plain, prefixed)


def test_an_empty_table_whose_offset_looks_like_a_size_passes(load):
    m = load(PLAIN)
    data = m.AT().to_bytes()
    assert int.from_bytes(data[:4], "little") == len(data) - 4
    assert m.A.verify(data).unpack() == m.AT.from_bytes(data) == m.AT()


def test_unused_data_ahead_of_the_root_is_no_prefix(load):
    m = load(PLAIN)
    for length in range(40):
        builder = flatbuffers.Builder()
        root = m.ABuilder.create(builder, hp=80)
        builder.CreateByteVector(bytes(length))
        data = m.ABuilder.finish(builder, root)
        assert m.A.verify(data).hp == m.A.from_bytes(data).hp == 80


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_random_buffers_with_and_without_a_prefix(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "main.fbs"
    path.write_text(RandomSchema(rng, f"seed{seed}", offset64=seed % 2 == 1).text)
    package = Generated(path, tmp_path)
    root, support = package.root, support_of(package.main)
    for _ in range(10):
        value = random_object(rng, package)
        plain, classes = value.to_bytes(), (package.cls(root), type(value))
        check_prefix_is_told_apart(
            support, *classes, plain, value.to_bytes(size_prefixed=True)
        )
        assert package.cls(root).verify(
            with_long_prefix(plain), size_prefixed=True, check_alignment=False
        )
        with pytest.raises(support.VerificationError, match="size_prefixed=True"):
            package.cls(root).from_bytes(with_long_prefix(plain))


@each("item", [item for item in BUFFERS if item.flatc_decodes])
def test_real_buffers_open_only_as_what_they_are(item):
    item.cls().from_bytes(item.data, size_prefixed=item.size_prefixed)
    with pytest.raises(ValueError, match="size prefix"):
        item.cls().from_bytes(item.data, size_prefixed=not item.size_prefixed)


@pytest.mark.parametrize("command", ["decode", "verify", "inspect", "diff"])
def test_commands_name_the_flag(command, load, write, run):
    value = load(PLAIN).AT(hp=80, n="abcd")
    record = value.to_bytes(size_prefixed=True)
    write({"a.fbs": PLAIN, "plain": value.to_bytes(), "one": record, "two": record * 2})
    has_streams = command in ("decode", "verify")
    cases = [
        ("one", [], "add --size-prefixed"),
        ("two", [], "add --stream" if has_streams else "add --size-prefixed"),
        ("plain", ["--size-prefixed"], "drop --size-prefixed"),
    ]
    cases += [("plain", ["--stream"], "drop --stream")] * has_streams
    for name, flags, advice in cases:
        files = [name] * (2 if command == "diff" else 1)
        status, _, err = run(command, "a.fbs", *files, *flags)
        assert status != 0 and advice in err


@pytest.mark.parametrize("prefixed", [False, True])
def test_from_bytes_refuses_another_identifier(prefixed, load):
    m = load(MARKED)
    data = m.AT(hp=80).to_bytes(size_prefixed=prefixed)
    start, options = 4 * prefixed, {"size_prefixed": True} if prefixed else {}
    other = with_identifier(data, b"B b~", start)
    for cls in (m.A, m.AT):
        with pytest.raises(support_of(m).VerificationError, match="B b~") as caught:
            cls.from_bytes(other, **options)
        assert caught.value.offset == start + 4
        assert cls.from_bytes(other, check_identifier=False, **options).hp == 80
        for unclear in (bytes(4), b"BBB\x7f", b"\x1fBBB"):
            assert cls.from_bytes(with_identifier(data, unclear, start), **options).hp


def test_from_bytes_passes_if_either_side_has_no_identifier(load):
    plain, marked = load(PLAIN), load(MARKED)
    assert marked.A.from_bytes(plain.AT(hp=80).to_bytes()).hp == 80
    assert plain.A.from_bytes(marked.AT(hp=80).to_bytes()).hp == 80


def test_a_vtable_that_reads_as_text_is_no_identifier(load):
    vtable = (b"$ $ " + struct.pack("<H", 4)).ljust(0x2024, b"\0")
    table = struct.pack("<ii", len(vtable), 80).ljust(0x2024, b"\0")
    data = struct.pack("<I", 4 + len(vtable)) + vtable + table
    assert load(MARKED).A.from_bytes(data).hp == 80


def test_nested_buffers(load):
    m = load(NESTED)
    inner = m.AT(hp=80, n="abcd")
    box = m.Box.verify(m.BoxT(a=with_identifier(inner.to_bytes(), b"BBBB")).to_bytes())
    with pytest.raises(ValueError, match="file identifier"):
        m.A.from_bytes(box.a)
    assert box.a_nested_root.hp == 80
    data = m.BoxT(a=inner.to_bytes(size_prefixed=True)).to_bytes()
    with pytest.raises(ValueError, match="Box.a: .* size prefix"):
        m.Box.verify(data)
    with pytest.raises(ValueError, match="size prefix"):
        _ = m.Box.from_bytes(data).a_nested_root


def read_all(support, cls, data, **options):
    return list(support.read_stream(cls, data, **options))


def read_all_async(support, cls, data, **options):
    async def read():
        source = asyncio.StreamReader()
        source.feed_data(data)
        source.feed_eof()
        return [r async for r in support.read_stream_async(cls, source, **options)]

    return asyncio.run(read())


@pytest.mark.parametrize("read", [read_all, read_all_async])
def test_streams_take_the_options_of_verify(read, load):
    m = load(MARKED)
    data = m.AT(n="abcd", big=1).to_bytes(size_prefixed=True)
    other = with_identifier(data, b"BBBB", 4)
    misaligned = struct.pack("<I", len(data)) + m.AT(big=1).to_bytes().ljust(len(data))
    for record, refusing, passing, cause in [
        (other, {}, {"check_identifier": False}, "identifier"),
        (other, {"verify": False}, {"check_identifier": False}, "identifier"),
        (data.replace(b"abcd", b"\xffbcd"), {}, {"check_utf8": False}, "UTF-8"),
        (misaligned, {}, {"check_alignment": False}, "aligned"),
        (data, {"max_depth": 0}, {"max_depth": 1}, "max_depth"),
        (data, {"max_tables": 0}, {"max_tables": 1}, "max_tables"),
    ]:
        with pytest.raises(support_of(m).VerificationError, match=cause):
            read(support_of(m), m.A, record, **refusing)
        assert read(support_of(m), m.A, record, **refusing | passing)[0].big == 1


def empty_rows(count, shared):
    """A `Rows` whose elements each have a table of their own, or all share one."""
    head = struct.pack("<IHHHHHxxiII", 16, 4, 4, 6, 8, 4, 8, 4, count)
    first = len(head) + 4 * count
    offsets = range(4 * count, 0, -4) if shared else [4 * count] * count
    tables = range(first - 4, first - 4 + 4 * (1 if shared else count), 4)
    return head + struct.pack(f"<{count}I{len(tables)}i", *offsets, *tables)


def test_the_default_limit_on_tables_grows_with_the_buffer(load):
    m = load(ROWS)
    data = empty_rows(1_200_000, shared=False)
    assert len(m.Rows.verify(data).rows) == 1_200_000
    with pytest.raises(ValueError, match="max_tables, 1000000"):
        m.Rows.verify(data, max_tables=1_000_000)
    with pytest.raises(ValueError, match="max_tables, 1000000"):
        m.Rows.verify(empty_rows(1_200_000, shared=True))
