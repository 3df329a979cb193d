"""Writes each row of a frame as a buffer of its own, a batch of rows at a time.

A batch is written into one builder, as the tables of a vector are. The engine then
copies each table out, with all that it holds.
"""

from collections.abc import Iterator
from typing import Any

from ..bad_values import counted_from
from ..descriptors import TableType
from ..pure.numpy_arrays import import_numpy
from ..wire.builder import Builder, BuilderSizeError, bytes_of, size_of, write_inline
from ..wire.inputs import NO_OFFSETS
from .frames import BATCH_BYTES, arrange_parts, rows_of
from .from_numpy import Members
from .writing import write_tables

# The first batch is small, as it is there to show how large the rows are.
_FIRST_ROWS = 64
_MAX_ROWS = 2**15


def buffer_batches(
    table: TableType, frame: Any, size_prefixed: bool
) -> Iterator[list[bytes]]:
    """The buffers of all rows, in order. Only one batch is in memory at a time."""
    import_numpy()
    builder, done, wanted = Builder(0), 0, _FIRST_ROWS
    for columns, count in arrange_parts(table, frame):
        start = 0
        while start < count:
            rows = min(wanted, count - start)
            try:
                given = rows_of(columns, slice(start, start + rows))
                buffers, size = _write_batch(table, builder, given, rows, size_prefixed)
            except BuilderSizeError:
                if rows == 1:
                    raise
                wanted = rows // 2
                continue
            except (TypeError, ValueError) as error:
                raise counted_from(done, error) from None
            start, done = start + rows, done + rows
            wanted = min(max(rows * BATCH_BYTES // size, 1), _MAX_ROWS)
            yield buffers


def _write_batch(
    table: TableType, builder: Builder, given: Members, count: int, size_prefixed: bool
) -> tuple[list[bytes], int]:
    """The rows' buffers, and about how many bytes they have together."""
    builder.Clear()
    # The native engine reads scalars as whole words, also those at the very end.
    write_inline(builder, bytes(8), 8)
    offsets = write_tables(table, builder, given, count, NO_OFFSETS, None)
    data, codec = bytes_of(builder), table.reader_class._codec
    return codec.to_buffers(data, len(data) - offsets, size_prefixed), size_of(builder)
