"""Finds the records of a log, in one pass over their size prefixes."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from typing import NamedTuple

from ..engine import engine
from ..errors import VerificationError
from ..wire.reading import prefix_size_of, too_small_size

# This many bytes show whether a prefix has 4 bytes or 8, and no record is shorter.
_HEAD_SIZE = 8
_BLOCK_SIZE = 2**18


class LogIndex(NamedTuple):
    # Where each whole record starts, and then where the last one ends.
    bounds: array[int]
    # The error for a last record that is cut short, or None if there is no such record.
    torn: VerificationError | None


def index_log(
    read: Callable[[int, int], bytes], size: int, max_size: int, start: int = 0
) -> LogIndex:
    """Index a log from byte `start` to byte `size`. `read` takes a position and a count.

    A prefix that is too small, or above `max_size`, raises VerificationError.
    """
    bounds, limit = array("q", [start]), max(0, min(max_size, 2**62))
    while (start := bounds[-1]) < size:
        block = read(start, min(_BLOCK_SIZE, size - start))
        if len(block) < _HEAD_SIZE:
            return LogIndex(bounds, cut_short(len(bounds), start, len(block)))
        ends = engine.record_ends(block, start, limit)
        if not ends:
            raise in_record(_bad_prefix(block, max_size), len(bounds), start)
        bounds.frombytes(ends)
    if len(bounds) == 1 or bounds[-1] == size:
        return LogIndex(bounds, None)
    end = bounds.pop()
    start = bounds[-1]
    return LogIndex(bounds, cut_short(len(bounds), start, size - start, end - start))


def in_record(error: VerificationError, number: int, start: int) -> VerificationError:
    """A copy of an error that names its record. Numbers count from 1, as in a stream."""
    return error.at(0).relocated(start, f", in record {number}")


def cut_short(
    number: int, start: int, found: int, length: int | None = None
) -> VerificationError:
    total = f"of {length} bytes" if length else "bytes" if found != 1 else "byte"
    error = VerificationError(f"the log ends after {found} {total}")
    return in_record(error, number, start)


def _bad_prefix(block: bytes, max_size: int) -> VerificationError:
    head = block[:_HEAD_SIZE]
    size = int.from_bytes(head[: prefix_size_of(head)], "little")
    if size < _HEAD_SIZE:
        return too_small_size(size)
    limit = f"more than max_size, which is {max_size}"
    problem = f"the size prefix says {size} bytes, {limit}"
    return VerificationError(problem, code="max_size")
