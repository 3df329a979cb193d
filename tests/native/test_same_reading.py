"""Both engines read the same values, and fail in the same words on the same bytes."""

import array
import math
import os
import random

import pytest
from helpers import corpus as real
from helpers.engine_cases import every_kind, full_buffer, full_root, random_schema
from helpers.engines import Engines, outcome
from helpers.observations import Walk, corrupted, plain
from helpers.random_values import random_record, to_object

SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "12")))


def read(package, data):
    return Walk().see(package.cls(package.root).from_bytes(data))


def unpack(package, data):
    return plain(package.cls(package.root, "T").from_bytes(data))


def unpack_reader(package, data):
    return plain(package.cls(package.root).from_bytes(data).unpack())


def random_buffers(rng, package, count):
    for _ in range(count):
        data = random_record(rng, package, package.root)
        yield to_object(package, package.root, data).to_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_valid_buffers(seed):
    engines = random_schema(seed)
    for data in random_buffers(random.Random(seed), engines.python, 6):
        for job in (read, unpack, unpack_reader):
            engines.agree_natively(job, data)
        engines.agree_natively(read, bytearray(data))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_corrupt_buffers(seed):
    engines, rng, kinds = random_schema(seed), random.Random(seed), set()
    for data in random_buffers(rng, engines.python, 4):
        for _ in range(15):
            changed = corrupted(rng, data)
            kinds |= {engines.agree(job, changed)[0] for job in (read, unpack)}
    assert {"returned", "VerificationError"} <= kinds


@pytest.mark.slow
def test_each_byte_changed():
    engines = every_kind()
    data = full_buffer()
    for at, byte in enumerate(data):
        changed = data[:at] + bytes([byte ^ (1, 0x84)[at // 4 % 2]]) + data[at + 1 :]
        engines.agree(read, changed)
        engines.agree(unpack, changed)


def test_a_tag_past_the_end_without_a_value():
    def read_item(package):
        # A Node whose vtable lists the tag alone, 200 bytes into the table.
        data = array.array("H", [16, 0, 10, 4, 0, 0, 200, 0, 12, 0]).tobytes()
        return package.main.Node.from_bytes(data).item

    assert every_kind().agree(read_item)[0] != "returned"


def test_find_ignores_half_an_entry_of_a_vtable():
    def find(package):
        main = package.main
        data = main.RootT(ranked=[main.RankedT(rank=2)]).to_bytes()
        data = data.replace(b"\x06\0\x08\0\x04\0", b"\x05\0\x08\0\x04\0")
        ranked = main.Root.from_bytes(data).ranked
        return ranked[0].rank, ranked.find(2), ranked.find(0).rank

    assert every_kind().agree_natively(find) == (0, None, 0)


@pytest.mark.parametrize("size_prefixed", [False, True])
def test_containers_and_offsets(size_prefixed):
    def read_from(package, data, offset):
        main, options = package.main, {"size_prefixed": size_prefixed}
        reader = outcome(lambda: main.Root.from_bytes(data, offset, **options).raw)
        return plain(reader), plain(main.RootT.from_bytes(data, offset, **options))

    data = full_root(every_kind().python).to_bytes(size_prefixed=size_prefixed)
    for before in (b"", b"12345678"):
        whole = before + data + b"trailing"
        words = memoryview(whole).cast("I", (2, len(whole) // 8))
        for container in (whole, bytearray(whole), array.array("b", whole), words):
            every_kind().agree_natively(read_from, container, len(before))
    for container in (data, b"", data[:7], memoryview(data)[::2], "text", None, [0]):
        for offset in (0, 1, -1, len(data), 2**70, True, 0.0, None):
            every_kind().agree(read_from, container, offset)


@pytest.mark.parametrize("name", ["colors", "texts", "points", "named", "items"])
def test_indexes_and_slices(name):
    class Fraction:
        def __index__(self):
            return 0.5  # noqa: PLE0305

    bounds = [None, 0, 1, -1, 9, -(2**70)]
    indexes = [0, -1, 4, -5, 2**70, True, 1.0, "1", None, Fraction(), slice("a")]
    indexes += [slice(a, b, c) for a in bounds for b in bounds for c in bounds]

    def look(package):
        root = package.main.Root.from_bytes(full_buffer())
        vector = getattr(root, name)
        seen = [outcome(lambda i: Walk().see(vector[i]), index) for index in indexes]
        # Python 3.15 words a bad bound in two ways: one for a list, and one for a range.
        return repr(seen).replace("integers or None or", "integers or")

    assert every_kind().agree(look)[0] == "returned"


@pytest.mark.parametrize("name", ["points", "named", "ranked", "placed"])
def test_find_with_any_key(name):
    def search(package):
        main = package.main
        vector = getattr(main.Root.from_bytes(full_buffer()), name)
        keys = [None, -3, 400, 2**40, True, -0.0, -1.5, math.nan, 1e39, b"a", "a", "é"]
        keys += ["", "\ud800", main.PointT(1, 2), main.PointT(2**40), main.GridT()]
        return [
            outcome(lambda part, key: Walk().see(part.find(key)), part, key)
            for part in (vector, vector[1:], vector[::-1], vector[:0])
            for key in keys
        ]

    assert every_kind().agree(search)[0] == "returned"


def test_assignment_in_place():
    def edit(package, container):
        data = container(full_buffer())
        root = package.main.Root.from_bytes(data)
        edits = [
            (setattr, root, "small", 5),
            (setattr, root, "small", 500),
            (setattr, root, "text", "a"),
            (delattr, root, "small"),
            (setattr, root.points[0], "y", 8),
            (setattr, root.points[0], "x", 8),
            (setattr, root.placed[0].at, "y", 8),
            (root.colors.__setitem__, -1, 0),
            (root.grid.cells.__setitem__, 0, 9),
            (root.numbers.__setitem__, 1, 9),
        ]
        return [outcome(*each) for each in edits], bytes(data), Walk().see(root)

    for container in (bytes, bytearray):
        assert every_kind().agree(edit, container)[0] == "returned"


@real.each("schema", dict.fromkeys(buffer.schema for buffer in real.BUFFERS))
def test_the_corpus(schema):
    def read_and_write(package, buffer, data):
        cls = package.cls(package.table(buffer.root_type))
        reader, walk = cls.from_bytes(data, size_prefixed=buffer.size_prefixed), Walk()
        seen = walk.see(reader)
        written = outcome(lambda: reader.unpack().to_bytes())
        return bool(walk.errors) or written[0] != "returned", seen, written

    engines, rng = Engines(schema.generated()), random.Random(0)
    for buffer in real.BUFFERS:
        if buffer.schema == schema:
            data, before = buffer.data, engines.fallbacks
            kind, result = engines.agree(read_and_write, buffer, data)
            is_faulty = kind != "returned" or result[0]
            assert is_faulty or engines.fallbacks == before, buffer
            if 8 < len(data) < 20_000:
                engines.agree(read_and_write, buffer, corrupted(rng, data))
