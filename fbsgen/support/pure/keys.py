"""Orders tables and structs by their key, as C++ does.

Strings compare by their UTF-8 bytes, and structs and arrays member by member.
NaN comes after every number.
"""

import struct
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from math import inf, isnan
from typing import Any

from ..descriptors import (
    Bytes,
    CompoundType,
    Field,
    Kind,
    Scalar,
    StructType,
    TableType,
)
from ..errors import wrong_type
from ..wire.reading import bytes_at, follow, read_int32, read_uint16
from .pack_structs import encode_inline

# Takes a buffer and a position in it.
KeyReader = Callable[[Bytes, int], Any]
# A float's key is a tuple of one, so this follows even infinity.
_NAN_KEY = (inf, 0)


@cache
def key_reader(record: CompoundType) -> KeyReader:
    """Reads the value that orders a table or a struct."""
    field = _key_field(record)
    read = _stored_key(field)
    if isinstance(record, StructType):
        return lambda buf, pos: read(buf, pos + field.offset)
    entry = 4 + 2 * field.slot
    absent: Any = () if field.is_inline else b""
    if field.kind is Kind.SCALAR:
        absent = read(field.scalar.pack(field.default or field.scalar.zero), 0)

    def key_at(buf: Bytes, pos: int) -> Any:
        vtable = pos - read_int32(buf, pos)[0]
        if vtable < 0 or read_uint16(buf, vtable)[0] < entry + 2:
            return absent
        offset = read_uint16(buf, vtable + entry)[0]
        return read(buf, pos + offset) if offset else absent

    return key_at


def find(record: Any, buf: Bytes, positions: range, key: Any) -> int | None:
    """The index of the element with a caller's key, by binary search."""
    field, read_key = _key_field(record), key_reader(record)
    if not (field.is_inline or isinstance(key, str)):
        raise wrong_type(field.label, "a str", key)
    try:
        stored = encode_inline(field, key) if field.is_inline else key.encode()
    except ValueError:
        return None
    wanted = _stored_key(field)(stored, 0) if field.is_inline else stored
    is_table = isinstance(record, TableType)

    def key_at(pos: int) -> Any:
        return read_key(buf, follow(buf, pos) if is_table else pos)

    index = bisect_left(positions, wanted, key=key_at)
    is_found = index < len(positions) and key_at(positions[index]) == wanted
    return index if is_found else None


def sort_tables(table: TableType, buf: bytearray, offsets: list[int]) -> list[int]:
    """The offsets of tables in a builder's bytes, in order of key."""
    key_at, end = key_reader(table), len(buf)
    try:
        return sorted(offsets, key=lambda offset: key_at(buf, end - offset))
    except struct.error:
        problem = "an offset among the elements is not that of a table"
        raise ValueError(f"{table.label}: {problem}") from None


def sort_structs(record: StructType, data: Bytes) -> bytes:
    key_at, size = key_reader(record), record.size
    order = sorted(range(0, len(data), size), key=lambda pos: key_at(data, pos))
    return b"".join([data[pos : pos + size] for pos in order])


def _key_field(record: CompoundType) -> Field:
    if record.key is None:
        raise TypeError(f"{record.label} has no key field to search by")
    return record.key


def _number_key(scalar: Scalar[Any]) -> KeyReader:
    read = scalar.read
    if not scalar.is_float:
        return lambda buf, pos: read(buf, pos)[0]
    return lambda buf, pos: _NAN_KEY if isnan((key := read(buf, pos))[0]) else key


@cache
def _stored_key(field: Field) -> KeyReader:
    starts = range(0, field.size, field.element_size)
    parts: list[tuple[KeyReader, int]]
    match field.inline_kind:
        case Kind.SCALAR:
            return _number_key(field.scalar)
        case Kind.SCALAR_ARRAY:
            parts = [(_number_key(field.scalar), start) for start in starts]
        case Kind.STRUCT | Kind.STRUCT_ARRAY:
            members = field.struct.fields
            parts = [(_stored_key(m), at + m.offset) for at in starts for m in members]
        case None:
            return lambda buf, pos: bytes_at(buf, follow(buf, pos, field.offset_size))
    return lambda buf, pos: tuple(part(buf, pos + offset) for part, offset in parts)
