"""Orders tables and structs by their key, as C++ does.

Strings compare by their UTF-8 bytes, and structs and arrays member by member.
"""

from collections.abc import Callable
from typing import Any

from .elements import encode_elements, encode_struct
from .errors import wrong_type
from .model import Field, RecordType, StructType, TableType
from .scalars import Bytes, Scalar, read_int32, read_uint16
from .wire import bytes_at, follow


def key_reader(record: RecordType) -> Callable[[Bytes, int], Any]:
    field = _key_field(record)
    if isinstance(record, StructType):
        return lambda buf, pos: _stored(field, buf, pos + field.place)
    entry = 4 + 2 * field.place
    absent = field.default if field.scalar else () if field.struct else b""

    def key_at(buf: Bytes, pos: int) -> Any:
        vtable = pos - read_int32(buf, pos)[0]
        if vtable < 0 or read_uint16(buf, vtable)[0] <= entry:
            return absent
        at = read_uint16(buf, vtable + entry)[0]
        return _stored(field, buf, pos + at) if at else absent

    return key_at


def key_of_value(record: RecordType, value: Any) -> Any:
    """A caller's key in the form that `key_reader` gives; None if none can match."""
    field = _key_field(record)
    data: Bytes
    try:
        if field.scalar:
            data = field.scalar.pack(field.scalar.check(value, field.label))
        elif field.struct:
            data = encode_struct(field, value)
        elif field.length:
            data = encode_elements(field, value)
        elif isinstance(value, str):
            return value.encode()
        else:
            raise wrong_type(field.label, "a str", value)
    except ValueError:
        return None
    return _stored(field, data, 0) if len(data) == field.size else None


def sort_tables(table: TableType, buf: bytearray, offsets: list[int]) -> list[int]:
    """The offsets of tables in a builder's bytes, in order of key."""
    key_at, end = table.key_at, len(buf)
    return sorted(offsets, key=lambda offset: key_at(buf, end - offset))


def sort_structs(record: StructType, data: Bytes) -> bytes:
    key_at, size = record.key_at, record.size
    order = sorted(range(0, len(data), size), key=lambda pos: key_at(data, pos))
    return b"".join([data[pos : pos + size] for pos in order])


def _key_field(record: RecordType) -> Field:
    if record.key is None:
        raise TypeError(f"{record.label} has no key field to search by")
    return record.key


def _stored(field: Field, buf: Bytes, pos: int) -> Any:
    if field.scalar:
        return field.scalar.read(buf, pos)[0]
    if field.is_offset:
        return bytes_at(buf, follow(buf, pos, field.offset_size))
    element: Any = field.element
    positions = range(pos, pos + field.size, element.size)
    if isinstance(element, Scalar):
        return tuple(element.read(buf, at)[0] for at in positions)
    members = element.fields
    return tuple(_stored(f, buf, at + f.place) for at in positions for f in members)
