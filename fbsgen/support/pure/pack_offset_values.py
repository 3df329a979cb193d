"""Writes what a table holds by offset: strings, vectors and tables.

A writer takes `(builder, value, written)` and returns an offset. An `int` value is
itself an offset, which must lie within the first `written` bytes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..descriptors import Field, Kind, TableType
from ..errors import at_index, inside, relabelled
from ..wire import builder as wire
from ..wire.builder import Builder
from ..wire.inputs import NO_OFFSETS, as_list, as_object, can_pack, checked_offset
from . import long_vectors
from .keys import sort_structs, sort_tables
from .pack_scalars import collect, encode_list, encode_scalars
from .pack_structs import encode_structs

Writer = Callable[[Builder, Any, int], int]
# Gives the function that packs a table's objects, which in turn calls the writers.
Packers = Callable[[TableType], Callable[[Builder, Any], int]]

_SHORT_LIST = 256
_CHUNK = 2**14
# From this size on, `to_bytes` and `dump` copy a vector only to its last place.
LARGE_VECTOR = 2**14


def writer_for(field: Field, packers: Packers, sort: bool = True) -> Writer:
    match field.kind:
        case Kind.STRING:
            return partial(_write_shared if field.shared else write_string, field)
        case Kind.TABLE:
            return partial(_write_table, field, packers)
        case Kind.BYTES | Kind.SCALAR_VECTOR | Kind.UNION_TAG_VECTOR:
            return partial(_write_scalars, field)
        case Kind.STRUCT_VECTOR:
            return partial(_write_structs, field, sort)
        case Kind.STRING_VECTOR:
            return partial(_write_strings, field)
        case Kind.TABLE_VECTOR:
            return partial(_write_tables, field, packers, sort)
        case Kind.UNION | Kind.UNION_TAG | Kind.UNION_VECTOR:
            raise TypeError(f"{field.label} is written with its other half")
        case Kind.SCALAR | Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
            raise TypeError(f"{field.label} is stored inline")


def listed(field: Field, b: Builder, values: Any, written: int) -> tuple[Any, int]:
    """The values as a list, and `written` anew: an iterator may itself have written."""
    if type(values) in (list, tuple):
        return values, written
    before = wire.size_of(b)
    values = as_list(field, values, ordered=field.tag_field is not None)
    after = wire.size_of(b)
    return values, written if written == NO_OFFSETS or after == before else after


class RawString(str):
    """Bytes that are not UTF-8, as surrogate escapes, to be stored as they were."""

    __slots__ = ()

    def encode(self, encoding: str = "utf-8", errors: str = "strict") -> bytes:
        return str.encode(self, encoding, "surrogateescape")


def write_string(field: Field, builder: Builder, value: Any, written: int) -> int:
    if not isinstance(value, str):
        return checked_offset(value, written, field.label, "a str")
    try:
        data = value.encode() if type(value) is RawString else str.encode(value)
    except UnicodeEncodeError as error:
        raise relabelled(field.label, error) from None
    return wire.write_vector(builder, data + b"\0", len(data), 4)


def _write_shared(field: Field, builder: Builder, value: Any, written: int) -> int:
    if not isinstance(value, str):
        return write_string(field, builder, value, written)
    pool = wire.shared_strings(builder)
    if value not in pool:
        pool[value] = write_string(field, builder, value, written)
    return pool[value]


def _write_table(
    field: Field, packers: Packers, builder: Builder, value: Any, written: int
) -> int:
    cls = field.table.object_class
    value = as_object(field.table, value)
    if isinstance(value, cls):
        try:
            return packers(field.table)(builder, value)
        except (TypeError, ValueError) as error:
            raise inside(field.label, error) from None
    return checked_offset(value, written, field.label, cls.__name__)


def _write_scalars(field: Field, builder: Builder, values: Any, written: int) -> int:
    scalar: Any = field.element
    is_short = type(values) is list and len(values) <= _SHORT_LIST
    if is_short and field.length_size == 4 and can_pack(scalar, values):
        code, alignment = scalar.code, field.vector_alignment
        if offset := wire.write_numbers(builder, values, code, scalar.size, alignment):
            return offset
    if type(values) is int:
        return _given_vector(field, builder, values, written)
    if type(values) is list and len(values) > _CHUNK:
        return _write_long_list(field, builder, values)
    return _write_encoded(field, builder, encode_scalars(field, values))


def _write_long_list(field: Field, builder: Builder, values: list[Any]) -> int:
    """In chunks, as one packing call would hold several times the vector's size."""
    size, count = field.element_size, len(values)
    offset = _write_encoded(field, builder, range(count * size))
    for index in range(0, count, _CHUNK):
        chunk = values[index : min(index + _CHUNK, count)]
        data = encode_list(field.scalar, chunk, field.label, index)
        buf = wire.bytes_of(builder)
        start = len(buf) - offset + field.length_size + index * size
        buf[start : start + len(data)] = data
    return offset


def _write_structs(
    field: Field, sort: bool, builder: Builder, values: Any, written: int
) -> int:
    if type(values) is int:
        return _given_vector(field, builder, values, written)
    data = encode_structs(field, values)
    if sort and field.struct.key:
        data = sort_structs(field.struct, data)
    return _write_encoded(field, builder, data)


def _write_encoded(
    field: Field, builder: Builder, data: bytes | memoryview | range
) -> int:
    count, alignment = len(data) // field.element_size, field.vector_alignment
    is_large = len(data) >= LARGE_VECTOR and type(data) is not range
    is_hole = is_large and type(builder) is wire.SparseBuilder
    stored = range(len(data)) if is_hole else data
    offset = wire.write_vector(builder, stored, count, alignment, field.length_size)
    if is_hole:
        builder.leave_hole(offset - field.length_size, data)
    if field.length_size == 8:
        long_vectors.note_written(builder, offset)
    return offset


def _given_vector(field: Field, builder: Builder, offset: int, written: int) -> int:
    checked_offset(offset, written, field.label, "an iterable")
    if field.length_size == 8:
        return long_vectors.widened(builder, offset, field)
    if field.vector_alignment == 4:
        return offset
    return long_vectors.realigned(builder, offset, field)


def _write_strings(field: Field, builder: Builder, values: Any, written: int) -> int:
    if type(values) is int:
        return _given_vector(field, builder, values, written)
    values, written = listed(field, builder, values, written)
    offsets = collect(write_string(field, builder, value, written) for value in values)
    return wire.write_offsets(builder, offsets, field.vector_alignment)


def _write_tables(
    field: Field, packers: Packers, sort: bool, b: Builder, values: Any, written: int
) -> int:
    if type(values) is not list:
        if type(values) is int:
            return _given_vector(field, b, values, written)
        values, written = listed(field, b, values, written)
    table: Any = field.element
    cls, offsets = table.object_class, []
    try:
        for value in values:
            if type(value) is cls:
                offsets.append(packers(table)(b, value))
            elif type(value) is int and 0 < value <= written:
                offsets.append(value)
            else:
                offsets.append(_write_table(field, packers, b, value, written))
    except (TypeError, ValueError) as error:
        located = inside(field.label, error) if type(value) is cls else error
        raise at_index(len(offsets), located) from None
    if sort and table.key:
        offsets = sort_tables(table, wire.bytes_of(b), offsets)
    return wire.write_offsets(b, offsets, field.vector_alignment)
