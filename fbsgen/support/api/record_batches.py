"""Turns records into vectors of tables, a batch at a time, for the column code.

A batch is one buffer. It has 8 zeros, an offset to each record's root, and a copy of the
records. Each is verified within its own bytes, so no column can reach into a neighbour.
The zeros keep any table in it from passing for the root of the whole buffer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from ..descriptors import VECTOR, Field, TableType
from ..engine import engine
from ..errors import VerificationError
from ..pure.numpy_arrays import np
from .record_sources import Opener, Rows, Source, fitting, is_adjacent, message_at
from .vectors import TableVector

Result = TypeVar("Result")

# The notes on a record, which `TableCodec.check_records` explains.
MAY_HOLD_UNKNOWN, MAY_HAVE_TAIL = 1, 2
# Batches of this size spread the cost of the calls to NumPy. Larger ones gain nothing.
_MAX_ROWS, _MAX_BYTES = 35_000, 2**22
_ZEROS = 8
# Reading past this many unwanted bytes is quicker than a second call to the system.
_MAX_SKIP = 4096
_ANY_DEPTH = 2**30


class Receipt(NamedTuple):
    """What spares a batch a second verifying, if its bytes are still the same."""

    checksums: tuple[int, int]
    # As in the batch, but in the smallest type that fits, which is usually one byte.
    roots: Any


class Batch(NamedTuple):
    rows: Rows
    vector: TableVector[Any]
    # Where each record starts in the vector's buffer, and where the last one ends.
    bounds: Any
    # Where each record has its root, counted from the record's start.
    roots: Any
    # These are all 0 for a batch that matched its receipt.
    notes: Any

    def receipt(self) -> Receipt:
        roots = self.roots.astype(np.min_scalar_type(self.roots.max(initial=0)))
        return Receipt(_checksums(self.vector._buf, self.bounds), roots)

    def message(self, index: int) -> bytes:
        return bytes(self.vector._buf[self.bounds[index] : self.bounds[index + 1]])


def batches(
    opener: Opener, rows: Rows, done: int = 0, receipts: Mapping[int, Receipt] = {}
) -> Iterator[Batch]:
    """Verified batches of `rows[done:]`. No rows give one empty batch.

    The key of a receipt is the index in `rows` at which its batch starts.
    """
    while True:
        batch = _batch(opener, rows[done : done + _MAX_ROWS], receipts.get(done))
        done += len(batch.rows)
        yield batch
        if done == len(rows):
            return


def converted(
    opener: Opener, batch: Batch, convert: Callable[[TableVector[Any]], Result]
) -> Result:
    """Convert a batch. If that fails, halve it until the record at fault is found."""
    vector, first, stop = batch.vector, 0, len(batch.rows)
    try:
        return convert(vector)
    except (VerificationError, UnicodeDecodeError) as error:
        if not stop:
            raise
        failure = error
    while stop - first > 1:
        middle = (first + stop) // 2
        try:
            convert(vector[first:middle])
        except (VerificationError, UnicodeDecodeError):
            stop = middle
        else:
            first = middle
    try:
        convert(vector[first:stop])
    except (VerificationError, UnicodeDecodeError) as error:
        failure = error
    if isinstance(failure, VerificationError):
        failure.offset = None
        raise opener.placed(failure, batch.rows[first])
    failure.reason += f", in record {opener.number(batch.rows[first])}"
    raise failure


def _batch(opener: Opener, rows: Rows, receipt: Receipt | None) -> Batch:
    """A batch of as many of these rows as fit."""
    data, bounds = _load(opener, rows, _ZEROS + 8 * -(-len(rows) // 2))
    rows = rows[: len(bounds) - 1]
    buf = memoryview(data).toreadonly()
    if receipt and receipt.checksums == _checksums(buf, bounds):
        roots, notes = receipt.roots, np.zeros(len(rows), "u1")
    else:
        roots, notes = _check(opener, rows, buf, bounds)
    positions = range(_ZEROS, _ZEROS + 4 * len(rows), 4)
    offsets = np.frombuffer(data, "<u4", len(rows), _ZEROS)
    offsets[:] = bounds[:-1] + roots - np.arange(positions.start, positions.stop, 4)
    vector: TableVector[Any] = TableVector(buf, positions, _vector_field(opener.table))
    return Batch(rows, vector, bounds, roots, notes)


def _checksums(buf: memoryview, bounds: Any) -> tuple[int, int]:
    return engine.checksum(buf[bounds[0] :]), engine.checksum(bounds)


@cache
def _vector_field(table: TableType) -> Field:
    return Field(element=table, shape=VECTOR, label=table.label)


def _load(opener: Opener, rows: Rows, gap: int) -> tuple[Any, Any]:
    """The first records behind `gap` zeros, and their bounds there."""
    source = opener.source
    if not rows:
        return bytearray(gap), np.array([gap], "i8")
    if isinstance(source, list):
        if is_adjacent(rows):
            messages = source, rows.start, rows.stop
        else:
            messages = [source[row] for row in rows], 0, len(rows)
        try:
            data, joined = engine.join_messages(*messages, gap, _MAX_BYTES)
        except (TypeError, BufferError):
            # One of them is no buffer, and opening it says which.
            for row in rows:
                opener.open(row, message_at(source, row))
            raise
        return data, np.frombuffer(joined, "i8")
    if not is_adjacent(rows):
        return _load_scattered(source, rows, gap)
    rows = fitting(source.bounds, rows, _MAX_BYTES)
    bounds = np.asarray(source.bounds)[rows.start : rows.stop + 1]
    data = np.empty(gap + bounds[-1] - bounds[0], "u1")
    data[:gap] = 0
    source.read_into(memoryview(data)[gap:], int(bounds[0]))
    return data, bounds + (gap - bounds[0])


def _load_scattered(source: Source, rows: Rows, gap: int) -> tuple[Any, Any]:
    """Read the records in the order of the file, and those that lie close in one call."""
    assert not isinstance(source, list)
    known, wanted = np.asarray(source.bounds), np.asarray(rows)
    starts, ends = known[wanted], known[wanted + 1]
    bounds = np.cumsum(np.concatenate([[gap], ends - starts]))
    count = max(1, int(np.searchsorted(bounds, gap + _MAX_BYTES, "right")) - 1)
    bounds, order = bounds[: count + 1], np.argsort(starts[:count], kind="stable")
    places, starts, ends = bounds[order], starts[order], ends[order]
    is_far = starts[1:] - ends[:-1] > _MAX_SKIP
    is_far |= np.diff(starts // _MAX_BYTES) != 0
    cuts = [0, *(np.flatnonzero(is_far) + 1).tolist(), count]
    data, sizes = bytearray(int(bounds[-1])), ends - starts
    for first, stop in pairwise(cuts):
        base, near = int(starts[first]), slice(first, stop)
        block = source.read(base, int(ends[stop - 1]))
        engine.copy_runs(data, places[near], block, starts[near] - base, sizes[near])
    return data, bounds


def _check(opener: Opener, rows: Rows, buf: memoryview, bounds: Any) -> tuple[Any, Any]:
    """Verify the records, and return the positions of their roots, and their notes."""
    roots = np.empty(len(rows), "i8")
    notes = np.full(len(rows), MAY_HOLD_UNKNOWN | MAY_HAVE_TAIL, "u1")
    check_many, checks = opener.cls._codec.check_records, _checks(opener)
    trusted, index = not opener.verify, 0
    while True:
        index = check_many(buf, bounds, index, checks, trusted, roots, notes)
        if index == len(rows):
            return roots, notes
        reader = opener.open(rows[index], buf[bounds[index] : bounds[index + 1]])
        if trusted:
            _check_confined(opener, rows[index], reader)
        roots[index] = reader._pos
        index += 1


def _checks(opener: Opener) -> tuple[Any, ...]:
    options = opener.options
    kind = options["size_prefixed"], options["check_identifier"]
    if not opener.verify:
        return *kind, False, _ANY_DEPTH, None, False
    names = "check_alignment", "max_depth", "max_tables", "check_utf8"
    return *kind, *(options[name] for name in names)


def _check_confined(opener: Opener, row: int, reader: Any) -> None:
    from ..pure.verify import check_reachable

    try:
        check_reachable(opener.table, reader._buf, reader._pos, _ANY_DEPTH, None)
    except VerificationError as error:
        raise opener.placed(error, row) from None
