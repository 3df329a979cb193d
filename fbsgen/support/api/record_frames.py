"""Makes a column or an Arrow stream of records, from their batches."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ..columns.arrow import pa
from ..columns.frame_marks import FrameMark, marked_schema
from ..columns.to_arrow import record_batch
from ..columns.to_numpy import read_column
from ..pure.numpy_arrays import np
from .record_batches import MAY_HAVE_TAIL, MAY_HOLD_UNKNOWN, Batch, batches, converted
from .record_sources import Opener, Rows
from .roots import trailing_bytes

# The survey keeps this many bytes of converted rows, so that they are not read again.
_KEPT_BYTES = 2**25


def column(opener: Opener, rows: Rows, name: str) -> Any:
    read = partial(read_column, name=name)
    parts = [converted(opener, batch, read) for batch in batches(opener, rows)]
    # Left to itself, NumPy would drop a struct's padding, and a mask that hides nothing.
    values = np.zeros((len(rows), *parts[0].shape[1:]), parts[0].dtype)
    np.concatenate([np.asarray(part) for part in parts], out=values)
    if not any(hasattr(part, "mask") for part in parts):
        return values
    mask = np.concatenate([np.ma.getmaskarray(part) for part in parts])
    return np.ma.MaskedArray(values, mask)


class Survey(NamedTuple):
    schema: Any
    # The first batches, as Arrow's. The stream takes each out as it goes.
    kept: deque[Any]


def survey(opener: Opener, rows: Rows) -> Survey:
    """Verify all the records, and find the frame's schema with its marks.

    A stream gives its schema ahead of its rows, so the marks need a pass of their own.
    That also lets a fault be a VerificationError, which Arrow's interface cannot carry.
    """
    marks: dict[tuple[str, str], FrameMark] = {}
    kept: deque[Any] = deque()
    done = size = 0
    for batch in batches(opener, rows):
        if size < _KEPT_BYTES or (batch.notes & MAY_HOLD_UNKNOWN).any():
            convert = partial(record_batch, first_row=done)
            arrow, found = converted(opener, batch, convert)
            for mark in found:
                marks.setdefault((mark.column, mark.tag_column), mark)
            if size < _KEPT_BYTES:
                kept.append(arrow)
                size += arrow.get_total_buffer_size()
        if ("", "") not in marks and (tail := _tail_mark(opener, batch, done)):
            marks["", ""] = tail
        done += len(batch.rows)
    schema = kept[0].schema
    return Survey(marked_schema(schema, [*marks.values()]) if marks else schema, kept)


def _tail_mark(opener: Opener, batch: Batch, first_row: int) -> FrameMark | None:
    """The mark for the first record that has bytes after its data, which no column has."""
    table = opener.table
    for index in np.flatnonzero(batch.notes & MAY_HAVE_TAIL).tolist():
        reader = opener.cls.from_bytes(
            batch.message(index),
            size_prefixed=opener.options["size_prefixed"],
            check_identifier=False,
        )
        # Unpacking notices a tail many times faster than `trailing_bytes` finds it.
        is_marked = getattr(reader.unpack(copy=False), "_lost", None)
        if is_marked and any(tail := trailing_bytes(reader)):
            problem = f"{len(tail)} bytes follow the record's data"
            return FrameMark((table.label, first_row + index), problem, table.name)
    return None


def stream(opener: Opener, rows: Rows, found: Survey) -> Any:
    """A pyarrow reader, which converts each batch when it is asked for."""

    def arrow_batches() -> Iterator[Any]:
        done = 0
        while found.kept:
            done += len(found.kept[0])
            yield found.kept.popleft()
        if done < len(rows):
            for batch in batches(opener, rows[done:]):
                yield converted(opener, batch, record_batch)[0]

    # Only a batch with gigabytes in one column has other types than the first.
    schema = found.schema
    alike = (b if b.schema == schema else b.cast(schema) for b in arrow_batches())
    return pa.RecordBatchReader.from_batches(schema, alike)
