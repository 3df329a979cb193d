"""Makes a column or an Arrow stream of records, from their batches."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from ..columns.arrow import pa
from ..columns.frame_marks import FrameMark, marked_schema
from ..columns.to_arrow import record_batch
from ..columns.to_numpy import read_column
from ..errors import DataLossError
from ..pure.numpy_arrays import np
from .record_batches import (
    MAY_HAVE_TAIL,
    MAY_HOLD_UNKNOWN,
    Batch,
    Receipt,
    batches,
    converted,
)
from .record_sources import Opener, Rows
from .roots import trailing_bytes

# The survey keeps this many bytes of converted rows, so that they are not read again.
_KEPT_BYTES = 2**25
_CHANGED = (
    "The record has changed since the frame's schema was found, so the frame cannot be"
    " marked. Open the records again."
)
# The first mark for each column and its column of tags. Both are "" for whole rows.
_Marks: TypeAlias = dict[tuple[str, str], FrameMark]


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
    marks: _Marks
    receipts: dict[int, Receipt]


def survey(opener: Opener, rows: Rows) -> tuple[Survey, list[Any]]:
    """Verify all the records, and find the frame's schema with its marks.

    A stream gives its schema ahead of its rows, so the marks need a pass of their own.
    That also lets a fault be a VerificationError, which Arrow's interface cannot carry.
    The first batches are converted and returned too. Each later one leaves a receipt,
    so that no record is verified twice.
    """
    marks: _Marks = {}
    receipts: dict[int, Receipt] = {}
    kept: list[Any] = []
    done = size = 0
    for batch in batches(opener, rows):
        if size < _KEPT_BYTES:
            kept.append(_to_arrow(opener, batch, done, marks))
            size += kept[-1].get_total_buffer_size()
        else:
            receipts[done] = batch.receipt()
            if (batch.notes & MAY_HOLD_UNKNOWN).any():
                _to_arrow(opener, batch, done, marks)
            else:
                _mark_tail(opener, batch, done, marks)
        done += len(batch.rows)
    schema = (
        marked_schema(kept[0].schema, [*marks.values()]) if marks else kept[0].schema
    )
    return Survey(schema, marks, receipts), kept


def _to_arrow(opener: Opener, batch: Batch, first_row: int, marks: _Marks) -> Any:
    """Convert a batch, and add its marks to those of the earlier rows."""
    arrow, found = converted(opener, batch, partial(record_batch, first_row=first_row))
    for mark in found:
        marks.setdefault((mark.column, mark.tag_column), mark)
    _mark_tail(opener, batch, first_row, marks)
    return arrow


def _mark_tail(opener: Opener, batch: Batch, first_row: int, marks: _Marks) -> None:
    """Mark the first record that has bytes after its data, as no column has those."""
    if ("", "") in marks:
        return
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
            path = table.label, first_row + index
            marks["", ""] = FrameMark(path, problem, table.name)
            return


def stream(opener: Opener, rows: Rows, found: Survey, kept: list[Any]) -> Any:
    """A pyarrow reader, which converts each batch when it is asked for.

    It takes the `kept` batches out of their list as it goes, to free their memory.
    """

    def arrow_batches() -> Iterator[Any]:
        done, marks = 0, dict(found.marks)
        while kept:
            done += len(kept[0])
            yield kept.pop(0)
        if done == len(rows):
            return
        for batch in batches(opener, rows, done, found.receipts):
            arrow = _to_arrow(opener, batch, done, marks)
            if len(marks) > len(found.marks):
                late = [*marks.values()][-1]
                raise DataLossError(late.problem, late.path, _CHANGED)
            done += len(arrow)
            yield arrow

    # Only a batch with gigabytes in one column has other types than the first.
    schema = found.schema
    alike = (b if b.schema == schema else b.cast(schema) for b in arrow_batches())
    return pa.RecordBatchReader.from_batches(schema, alike)
