"""Writes what a table holds by offset: strings, vectors and tables.

Each function returns an offset. Where one takes `written`, an `int` among the values
is itself an offset, which must lie within the first `written` bytes.
"""

from collections.abc import Callable
from typing import Any

from ..descriptors import UINT8, Scalar, StructType, TableType
from ..errors import relabelled, wrong_type
from ..wire import builder as wire
from ..wire.builder import Builder
from . import long_vectors
from .elements import as_list, encode_scalars
from .keys import sort_structs, sort_tables
from .structs import encode_structs

# Gives the function that packs a table's objects. It is passed in, since that
# function in turn calls the ones here.
Packers = Callable[[TableType], Callable[[Builder, Any], int]]

# Passed as `written` where values are never offsets.
NO_OFFSETS = -1
_SHORT_LIST = 256


def checked_offset(value: Any, written: int, label: str, expected: str) -> int:
    """`value` as the offset of something among the first `written` bytes."""
    if type(value) is not int or written == NO_OFFSETS:
        raise wrong_type(label, expected, value)
    if not 0 < value <= written:
        raise ValueError(
            f"{label}: an int here is an offset, and {value} is outside the"
            f" {written} bytes written so far"
        )
    return value


def refreshed(builder: Builder, written: int) -> int:
    """`written` after running a caller's iterator, which may itself have written."""
    return written if written == NO_OFFSETS else wire.size_of(builder)


def write_string(builder: Builder, value: Any, written: int, label: str) -> int:
    if not isinstance(value, str):
        return checked_offset(value, written, label, "a str")
    try:
        return wire.write_text(builder, str.encode(value))
    except UnicodeEncodeError as error:
        raise relabelled(label, error) from None


def write_shared_string(builder: Builder, value: Any, written: int, label: str) -> int:
    if not isinstance(value, str):
        return checked_offset(value, written, label, "a str")
    pool = wire.shared_strings(builder)
    if value not in pool:
        pool[value] = write_string(builder, value, written, label)
    return pool[value]


def write_table(
    builder: Builder,
    value: Any,
    written: int,
    label: str,
    table: TableType,
    packers: Packers,
) -> int:
    if isinstance(value, table.object_class):
        return packers(table)(builder, value)
    return checked_offset(value, written, label, table.object_class.__name__)


def write_scalars(
    builder: Builder,
    values: Any,
    label: str,
    scalar: Scalar[Any],
    alignment: int,
    length_size: int = 4,
) -> int:
    size = scalar.size
    if length_size == 4:
        if type(values) is list and len(values) <= _SHORT_LIST and not scalar.is_bool:
            offset = wire.write_numbers(builder, values, scalar.code, size, alignment)
            if offset:
                return offset
        elif type(values) is bytes and scalar is UINT8:
            return wire.write_vector(builder, values, len(values), alignment)
    data = encode_scalars(scalar, values, label)
    return _write_encoded(builder, data, size, alignment, length_size)


def nested_bytes(root: TableType | None, values: Any) -> Any:
    """A nested buffer may be given as an object of its root."""
    is_object = root and isinstance(values, root.object_class)
    return values.to_bytes() if is_object else values


def write_structs(
    builder: Builder,
    values: Any,
    label: str,
    record: StructType,
    alignment: int,
    length_size: int,
    sort: bool = True,
) -> int:
    data = encode_structs(record, values, label)
    if sort and record.key:
        data = sort_structs(record, data)
    return _write_encoded(builder, data, record.size, alignment, length_size)


def _write_encoded(
    builder: Builder,
    data: bytes | memoryview,
    size: int,
    alignment: int,
    length_size: int,
) -> int:
    offset = wire.write_vector(builder, data, len(data) // size, alignment, length_size)
    if length_size == 8:
        long_vectors.note_written(builder, offset)
    return offset


def write_strings(
    builder: Builder, values: Any, written: int, label: str, alignment: int
) -> int:
    values = as_list(values, label, "string")
    written = refreshed(builder, written)
    offsets = [write_string(builder, value, written, label) for value in values]
    return wire.write_offsets(builder, offsets, alignment)


def write_tables(
    builder: Builder,
    values: Any,
    written: int,
    label: str,
    table: TableType,
    packers: Packers,
    alignment: int,
    sort: bool = True,
) -> int:
    if type(values) is not list:
        values = as_list(values, label, table.name)
        written = refreshed(builder, written)
    cls, offsets = table.object_class, []
    for value in values:
        if type(value) is cls:
            offsets.append(packers(table)(builder, value))
        elif type(value) is int and 0 < value <= written:
            offsets.append(value)
        else:
            offsets.append(write_table(builder, value, written, label, table, packers))
    if sort and table.key:
        offsets = sort_tables(table, wire.bytes_of(builder), offsets)
    return wire.write_offsets(builder, offsets, alignment)
