"""Orders tables and structs by their key, as C++ does.

Strings compare by their UTF-8 bytes, and structs and arrays member by member.
NaN comes after every number.
"""

import struct
from collections.abc import Callable, Iterable
from functools import cache
from math import inf, isnan
from typing import Any

from ..bad_values import bad_value, wrong_type
from ..descriptors import (
    SINGLE,
    Bytes,
    CompoundType,
    Field,
    Scalar,
    StructType,
    TableType,
)
from ..wire.reading import bytes_at, follow_field, read_int32, read_uint16
from .pack_structs import encode_inline

# Takes a buffer and a position in it.
KeyReader = Callable[[Bytes, int], Any]
# A float's key is the tuple `(value,)`, so this one sorts after even infinity's.
_NAN_KEY = (inf, 0)


@cache
def key_reader(compound: CompoundType) -> KeyReader:
    """Reads the value that orders a table or a struct."""
    field = _key_field(compound)
    read = _stored_key(field)
    if isinstance(compound, StructType):
        return lambda buf, pos: read(buf, pos + field.offset)
    entry = 4 + 2 * field.slot
    absent: Any = () if field.is_inline else b""
    if isinstance(field.element, Scalar):
        absent = read(field.scalar.pack(field.default or field.scalar.zero), 0)

    def key_at(buf: Bytes, pos: int) -> Any:
        vtable = pos - read_int32(buf, pos)[0]
        if vtable < 0 or read_uint16(buf, vtable)[0] < entry + 2:
            return absent
        offset = read_uint16(buf, vtable + entry)[0]
        return read(buf, pos + offset) if offset else absent

    return key_at


def comparable_key(compound: CompoundType, key: Any) -> Any:
    """A caller's key in the form that `key_reader` gives, or None if it does not fit."""
    field = _key_field(compound)
    if not (field.is_inline or isinstance(key, str)):
        raise wrong_type(field.label, "a str", key)
    try:
        stored = encode_inline(field, key) if field.is_inline else key.encode()
    except ValueError:
        return None
    return _stored_key(field)(stored, 0) if field.is_inline else stored


def key_order(
    compound: CompoundType, buf: Bytes, positions: Iterable[int]
) -> list[int]:
    """The indexes that sort the tables or structs at these positions."""
    key_at = key_reader(compound)
    try:
        keys = [key_at(buf, pos) for pos in positions]
    except struct.error:
        problem = "an offset among the elements is not that of a table"
        raise bad_value("bad_offset", compound.label, problem) from None
    return sorted(range(len(keys)), key=keys.__getitem__)


def sort_tables(table: TableType, buf: bytearray, offsets: list[int]) -> list[int]:
    """The offsets of tables in a builder's bytes, in order of key."""
    end = len(buf)
    return [offsets[n] for n in key_order(table, buf, [end - at for at in offsets])]


def sort_structs(compound: StructType, data: Bytes) -> bytes:
    size = compound.size
    order = key_order(compound, data, range(0, len(data), size))
    return b"".join([data[n * size : n * size + size] for n in order])


def _key_field(compound: CompoundType) -> Field:
    if compound.key is None:
        raise TypeError(f"{compound.label} has no key field to search by")
    return compound.key


def _number_key(scalar: Scalar[Any]) -> KeyReader:
    read = scalar.read
    if not scalar.is_float:
        return lambda buf, pos: read(buf, pos)[0]
    return lambda buf, pos: _NAN_KEY if isnan((key := read(buf, pos))[0]) else key


@cache
def _stored_key(field: Field) -> KeyReader:
    """Reads a field's value in a form that compares in key order."""
    if not field.is_inline:
        return lambda buf, pos: bytes_at(buf, follow_field(buf, pos, field))
    if isinstance(field.element, StructType):
        element = [(_stored_key(m), m.offset) for m in field.element.fields]
    elif field.shape is SINGLE:
        return _number_key(field.scalar)
    else:
        element = [(_number_key(field.scalar), 0)]
    starts = range(0, field.size, field.element_size)
    parts = [(read, start + offset) for start in starts for read, offset in element]
    return lambda buf, pos: tuple(part(buf, pos + offset) for part, offset in parts)
