"""The pass over a log's prefixes."""

import itertools

import pytest

from generated.fbs_support import VerificationError
from generated.fbs_support.api.log_index import index_log


def record(size, width=4):
    return size.to_bytes(width, "little") + b"\x08" * size


def index(data, max_size=2**28):
    return index_log(lambda at, count: data[at : at + count], len(data), max_size)


def test_bounds_of_small_and_large_records_with_both_prefixes():
    records = [record(8), record(16, 8), record(600_000), *[record(21)] * 30_000]
    bounds, torn = index(b"".join(records))
    assert list(bounds) == [0, *itertools.accumulate(map(len, records))]
    assert torn is None
    assert list(index(b"").bounds) == [0]


@pytest.mark.parametrize("kept", range(1, 24))
def test_a_torn_tail(kept):
    bounds, torn = index(record(8) + record(20)[:kept])
    assert list(bounds) == [0, 12]
    assert torn.offset == 12
    assert f"ends after {kept} " in str(torn) and "in record 2" in str(torn)


@pytest.mark.parametrize(
    ("tail", "problem"), [(bytes(40), "too few"), (record(101), "more than max_size")]
)
def test_a_bad_prefix(tail, problem):
    with pytest.raises(VerificationError, match=f"{problem}.*in record 2"):
        index(record(100) + tail, max_size=100)
