"""Turns the rows of a frame, objects and readers into records."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING, Any

from ..bad_values import wrong_type
from ..descriptors import TableType
from ..wire.reading import is_root, prefix_size_of
from .roots import raw_bytes

if TYPE_CHECKING:
    from .builders import Columns
    from .readers import Table

# No struct can ask for more alignment than this.
_MAX_ALIGNMENT = 32


def to_records(
    cls: type[Table[Any]], frame: Columns, /, *, size_prefixed: bool = False
) -> list[bytes]:
    """A buffer for each row of a frame, with that row's table as its root.

    This takes the frames and columns that `create_vector_from_columns` takes.
    """
    # The code for columns is slow to import, and most programs never need it.
    from ..columns.to_buffers import append_buffers

    records: list[bytes] = []
    append_buffers(table_of("to_records", cls), frame, size_prefixed, records)
    return records


def table_of(function: str, cls: Any) -> TableType:
    if not isinstance(cls, type) or not hasattr(cls, "has_identifier"):
        got = cls.__name__ if isinstance(cls, type) else f"a {type(cls).__name__}"
        raise TypeError(f"{function}: expected the reader class of a table, got {got}")
    table: TableType = cls._descriptor  # type: ignore[attr-defined]
    return table


def write_records(table: TableType, frame: Any, file: IO[bytes]) -> None:
    """Write each row with a size prefix. Only one batch is in memory at a time."""
    from ..columns.to_buffers import append_buffers

    records = bytearray()

    def drain() -> None:
        file.write(records)
        records.clear()

    append_buffers(table, frame, True, records, drain)


def record_of(table: TableType, value: Any) -> bytes:
    """An object or a reader, size-prefixed. A root's reader keeps all of its bytes."""
    if not isinstance(value, table.object_class):
        if not isinstance(value, table.reader_class):
            raise wrong_type("write", f"an object or a reader of {table.label}", value)
        if is_root(value._buf, value._pos):
            return _prefixed(table, raw_bytes(value), value._pos)
    record: bytes = value.to_bytes(size_prefixed=True)
    return record


def _prefixed(table: TableType, data: bytes, root: int) -> bytes:
    """A root's bytes as they are if they make a record, or else behind a new header.

    Alignment counts from the start of the prefix, so a bare prefix would misalign every
    double. The header is as long as the widest alignment instead, because the buffer
    may have fields that the schema lacks.
    """
    width, found = table.prefix_size, prefix_size_of(data)
    has_prefix = (
        int.from_bytes(data[:found], "little") == len(data) - found
        and int.from_bytes(data[found : found + 4], "little") == root - found
    )
    start = found + 4 if has_prefix else 4
    identifier = data[start : start + 4]
    if has_prefix and found == width and table.identifier in (None, identifier):
        return data
    size = _MAX_ALIGNMENT - width + len(data)
    if size >> 8 * width - 1:
        raise ValueError(f"write: {size} bytes are too many for this table's prefix")
    header = size.to_bytes(width, "little")
    header += (_MAX_ALIGNMENT - width + root).to_bytes(4, "little")
    header += table.identifier or identifier
    return header.ljust(_MAX_ALIGNMENT, b"\0") + data
