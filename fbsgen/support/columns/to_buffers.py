"""Writes each row of a frame as a buffer of its own, a batch of rows at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..bad_values import at_index, counted_from, fault_of
from ..descriptors import TableType
from ..protocols import TableCodec
from ..pure.numpy_arrays import import_numpy
from ..wire.builder import Builder, BuilderSizeError, bytes_of
from ..wire.inputs import NO_OFFSETS
from .bulk_writing import write_all
from .converted import Tables
from .converting import convert_tables
from .frames import BATCH_BYTES, arrange_parts, rows_of
from .from_numpy import Members

# The first batch is small, as it is there to show how large the rows are.
_FIRST_ROWS = 64
# A row counts as at least this many bytes, in case the rows that follow are larger.
_LEAST_ROW_BYTES = 64
# Each batch has a fixed cost, so a batch is larger where its output stays in any case.
_KEPT_BATCH_BYTES = 2**24


class _Batch(NamedTuple):
    """Converted rows, as the `RowBatch` protocol of the engines describes them."""

    tables: Tables
    builder: Builder

    def written_so_far(self) -> bytearray:
        return bytes_of(self.builder)

    def write_all(self) -> tuple[bytearray, list[int]]:
        offsets = write_all(self.builder, self.tables)
        data = bytes_of(self.builder)
        return data, (len(data) - offsets).tolist()


def append_buffers(
    table: TableType,
    frame: Any,
    size_prefixed: bool,
    output: list[bytes] | bytearray,
    after_batch: Callable[[], None] | None = None,
) -> None:
    """Add the buffer of each row to `output`, which `after_batch` may empty."""
    import_numpy()
    codec: TableCodec = table.reader_class._codec
    batch_bytes = BATCH_BYTES if after_batch else _KEPT_BATCH_BYTES
    builder, done, wanted = Builder(0), 0, _FIRST_ROWS
    for columns, count in arrange_parts(table, frame):
        start, most = 0, count
        while start < count:
            rows = min(wanted, count - start)
            try:
                given = rows_of(columns, slice(start, start + rows))
                batch = _converted(table, builder, given, rows)
                size = codec.to_buffers(batch, size_prefixed, output)
            except BuilderSizeError:
                if rows == 1:
                    raise
                wanted = rows // 2
                continue
            except (TypeError, ValueError) as error:
                if not _lacks_row(error):
                    raise counted_from(done, error) from None
                if rows == 1:
                    raise at_index("", done, error) from None
                # Arrays are checked whole, so smaller batches must find the row.
                wanted = most = rows // 2
                continue
            # The next batch can then use the memory of this one.
            del given, batch
            start, done = start + rows, done + rows
            wanted = max(batch_bytes // max(size // rows, _LEAST_ROW_BYTES), 1)
            wanted = min(wanted, most)
            if after_batch:
                after_batch()


def _lacks_row(error: Exception) -> bool:
    """Whether one row has a bad value, and the error does not say which."""
    code, _, _, path = fault_of(error)
    names_row = len(path) > 1 and isinstance(path[1], int)
    return code in ("out_of_range", "missing") and bool(path) and not names_row


def _converted(table: TableType, builder: Builder, given: Members, rows: int) -> _Batch:
    builder.Clear()
    return _Batch(convert_tables(table, builder, given, rows, NO_OFFSETS), builder)
