"""Buffers that share: what they cost, and that remembering changes no verdict."""

import random
import sys
from contextlib import nullcontext

import pytest
from flatbuffers import flexbuffers
from helpers.packages import Generated
from helpers.tools import check

from benchmarks import sharing

# Far more than any walk could visit.
UNLIMITED = {"max_tables": 2**80}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharing")
    (folder / "sharing.fbs").write_text(sharing.SCHEMA)
    return Generated(folder / "sharing.fbs", folder)


def test_tables_are_counted_without_visiting_them(package):
    verify = package.main.Node.verify
    for data in sharing.doubling_tables(60), sharing.doubling_unions(60):
        assert verify(data, max_depth=60, **UNLIMITED)
        with pytest.raises(ValueError, match="max_depth"):
            verify(data, max_depth=59, **UNLIMITED)
    assert verify(sharing.doubling_tables(60), max_tables=2**60 - 1)
    with pytest.raises(ValueError, match="more tables"):
        verify(sharing.doubling_tables(60), max_tables=2**60 - 2)
    assert verify(sharing.overlapping_buffers(50, 50), **UNLIMITED)
    assert verify(sharing.shared_flexbuffer(13, 12_000, *[9] * 12), **UNLIMITED)


def test_benchmark_s_buffers_are_small_and_fail_only_by_a_limit(package):
    refused = []
    for name, data in sharing.small_buffers().items():
        assert len(data) < 16_000, name
        try:
            package.main.Node.verify(data)
        except ValueError as error:
            assert "max_tables" in str(error), name
            refused.append(name)
    assert refused == ["tables, past the limit", "a vector of bytes", "nested buffers"]


def test_nested_buffer_within_a_nested_buffer_is_paid_for(package):
    verify = package.main.Node.verify
    with pytest.raises(ValueError, match=r"Node\.inner\.kids.*would expand"):
        verify(sharing.nested_copies(100_000, 200, 200))
    assert verify(sharing.nested_copies(100_000, 20, 20))


def test_cost_is_as_documented(package):
    def passes(size):
        data = sharing.shared_numbers(size, 1000)
        cost = 16 + 8 * 4 * 1000 + 1000 * (16 + 8 * size)
        try:
            package.main.Node.verify(data, max_tables=1001)
        except ValueError:
            assert cost > 32 * len(data) + 64 * 1001 + 2**20
            return False
        assert cost <= 32 * len(data) + 64 * 1001 + 2**20
        return True

    assert {passes(size) for size in range(140, 160)} == {True, False}


def totals(package, walk, data, settings):
    """What is left of the limits after a walk, or None if it refuses the buffer."""
    module, buf = package.module("fbs_support.pure.verify_walk"), memoryview(data)
    limits = module.Limits(buf, *settings)
    limits.allowance = float("inf")
    try:
        getattr(module, walk)(limits, package.main.Node._descriptor, buf).root()
    except ValueError:
        return None
    return limits.left, limits.budget


@pytest.mark.slow
def test_remembering_changes_no_verdict(package, monkeypatch):
    flex = bytes(flexbuffers.Dumps([{"a": "é", "b": [1.5, b"x"]}] * 10))
    node = package.main.NodeT
    samples = [
        sharing.doubling_tables(5),
        sharing.doubling_unions(5),
        sharing.nested_copies(8, 3, 10),
        sharing.shared_flexbuffer(4, 9, 3),
        sharing.shared_strings(20, 3),
        sharing.overlapping_vectors(4, 20),
        sharing.overlapping_buffers(8, 3),
        sharing.distinct_vtables(12),
        node(flex=flex, unions=[node(text="a"), node(numbers=b"b")] * 6).to_bytes(),
    ]
    memo, rng, passed = (
        package.module("fbs_support.pure.bounds").Memo,
        random.Random(1),
        0,
    )
    for _ in range(3000):
        data = bytearray(rng.choice(samples))
        for _ in range(rng.randrange(3)):
            at = rng.randrange(len(data)) & rng.choice([~0, ~3])
            data[at] = rng.choice([0, data[at] + 4, data[at] - 4, data[at] ^ 1]) % 256
        settings = rng.random() < 0.7, rng.choice([4, 5, 64]), rng.choice([31, 999])
        remembered = totals(package, "MemoWalk", data, settings)
        with monkeypatch.context() as patch:
            patch.setattr(memo, "enter", lambda *_: True)
            patch.setattr(memo, "leave", lambda *_: None)
            assert totals(package, "Walk", data, settings) == remembered, data.hex()
        passed += remembered is not None
    assert 500 < passed < 2500


def test_overlapping_text_is_judged_as_each_string_would_be(package):
    rng = random.Random(2)
    pieces = [b"\0", b"a", "é".encode(), "😀".encode()] * 200 + [
        b"\xc3",
        b"\xed\xa0\x80",
    ]
    data = b"".join(rng.choices(pieces, k=3000))
    texts = package.module("fbs_support.pure.utf8").Texts(memoryview(data))
    ends, verdicts = [at for at, byte in enumerate(data) if not byte], set()
    for end in rng.choices(ends, k=5000):
        start = max(0, end - rng.randrange(900))
        is_utf8 = "\ufffd" not in data[start:end].decode(errors="replace")
        with nullcontext() if is_utf8 else pytest.raises(ValueError, match="not text"):
            texts.check(start, end, "not text")
        verdicts.add(is_utf8)
    assert verdicts == {True, False} and "_faults" in vars(texts)


COPY_OUT = """
import resource, sys
from {package}.sharing import Node

resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28))
for path in sys.argv[1:]:
    node = Node.verify(open(path, "rb").read(), max_tables={max_tables})
    while node is not None:
        node.unpack(), node.to_json()
        node = node.inner_nested_root
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's RLIMIT_AS")
def test_what_passes_unpacks_under_a_memory_cap(package, tmp_path):
    """Each buffer shares as much as may pass, of the 2 MB or so that the limit gives."""
    max_tables, paths = 10_000, []
    for index, make in enumerate(
        [
            lambda n: sharing.nested_copies(100_000, n, n),
            lambda n: sharing.shared_text(10_000, n, n),
            lambda n: sharing.shared_numbers(1000, n, n),
            lambda n: sharing.shared_flexbuffer(10, 1000, n),
            lambda n: sharing.shared_strings(1000, n),
            sharing.doubling_tables,
            sharing.doubling_unions,
        ]
    ):
        paths.append(tmp_path / f"{index}.bin")
        with pytest.raises(ValueError, match="max_tables"):
            for n in range(1, 99):
                package.main.Node.verify(data := make(n), max_tables=max_tables)
                paths[-1].write_bytes(data)
    program = COPY_OUT.format(package=package.folder.name, max_tables=max_tables)
    check(sys.executable, "-c", program, *paths, cwd=package.folder.parent)
