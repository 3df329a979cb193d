"""Writes what a table holds by offset: strings, tables and vectors.

A writer takes `(builder, value, written)` and returns an offset. An `int` value is
itself an offset, which must lie within the first `written` bytes. The writer of a
nested buffer or a flexbuffer returns 0 for an empty one, as that is how a reader gives
one that is absent.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..bad_values import at_index, bad_value, inside
from ..descriptors import (
    SINGLE,
    STRING,
    Field,
    Member,
    Scalar,
    StringType,
    StructType,
    TableType,
    UnionType,
)
from ..wire import builder as wire
from ..wire.builder import Builder
from ..wire.field_vectors import given_vector, is_ordinary, write_chunks, write_elements
from ..wire.inputs import NO_OFFSETS, as_list, as_object, can_pack
from ..wire.offsets import given_member, is_table, nothing_at
from ..wire.reading import read_int32
from .keys import sort_structs, sort_tables
from .marks import refuse_member
from .pack_scalars import encode_list, encode_scalars
from .pack_structs import encode_struct, encode_structs

Writer = Callable[[Builder, Any, int], int]
# Gives the function that packs a table's objects. That function calls the writers, so
# it is passed in: importing it would make a cycle.
Packers = Callable[[TableType], Callable[[Builder, Any], int]]

# A list of numbers up to this length is packed straight into the builder.
_SHORT_LIST = 256
# A longer list than this is packed in chunks, as one call would take several times
# the vector's size in memory.
_CHUNK = 2**14


class RawString(str):
    """Bytes that are not UTF-8, as surrogate escapes, to be stored as they were."""

    __slots__ = ()


def writer_for(field: Field, packers: Packers, sort: bool = True) -> Writer:
    """The writer of a field that is not stored inline. `sort` sorts it by key."""
    match element := field.element:
        case Scalar():
            return partial(_write_scalars, field, is_ordinary(field))
        case StructType():
            return partial(_write_structs, field, sort)
        case StringType() if field.shared:
            return partial(_write_shared, field.label)
        case StringType() | TableType():
            write = element_writer(element, field.label, packers)
            if field.shape is SINGLE:
                return write
            return offset_vector_writer(field, write, packers, sort)
        case UnionType():
            raise AssertionError("a union needs a UnionWriter, which gives its tag too")


def element_writer(element: Member, label: str, packers: Packers) -> Writer:
    """The writer of a string, a table, or a struct that is a union's member."""
    match element:
        case StringType():
            return partial(_write_string, label)
        case TableType():
            return partial(_write_table, element, label, packers)
        case StructType():
            return lambda builder, value, _: wire.write_inline(
                builder, encode_struct(element, value, label), element.alignment
            )


def offset_vector_writer(
    field: Field, write_element: Writer, packers: Packers, sort: bool = False
) -> Writer:
    """The writer of a vector of strings, tables or unions, made from that of one."""
    table: Any = field.element
    cls = table.object_class if isinstance(table, TableType) else None
    sort = sort and cls is not None and table.key is not None

    def write(builder: Builder, values: Any, written: int) -> int:
        if type(values) is not list:
            if type(values) is int:
                return given_vector(builder, field, values, written)
            values, written = listed(field, builder, values, written)
        offsets, buf = [], wire.bytes_of(builder)
        vtables: set[int] = set()
        try:
            # The first two cases only save time, for objects and for tables' offsets.
            for value in values:
                if type(value) is cls:
                    offsets.append(packers(table)(builder, value))
                elif type(value) is int and cls and 4 <= value <= written:
                    # Tables share few vtables, so each of those is looked at only once.
                    vtable = value + read_int32(buf, -value)[0]
                    if vtable >= value or vtable not in vtables or value & 3:
                        if not is_table(builder, buf, value, written):
                            raise nothing_at(value, table.name, field.label)
                        vtables.add(vtable)
                    offsets.append(value)
                else:
                    offsets.append(write_element(builder, value, written))
        except (TypeError, ValueError) as error:
            located = inside(field.label, error) if type(value) is cls else error
            raise at_index(field.label, len(offsets), located) from None
        if sort:
            offsets = sort_tables(table, wire.bytes_of(builder), offsets)
        return wire.write_offsets(builder, offsets, field.vector_alignment)

    return write


def own_tags(values: Any) -> list[int] | None:
    """The stored tags, if `values` is a reader's vector of unions.

    The values alone do not tell them where two members have the same type.
    """
    if not getattr(values, "_tags", None):
        return None
    return [values._field.union.tags.read(values._buf, at)[0] for at in values._tags]


def listed(field: Field, b: Builder, values: Any, written: int) -> tuple[Any, int]:
    """The values as a list, and the new bound on their offsets.

    The bound moves if `values` is a generator that writes what it yields offsets of.
    A reader's vector is refused if it would list an unknown union member as None.
    """
    if type(values) in (list, tuple):
        return values, written
    for index, tag in enumerate(own_tags(values) or ()):
        if tag and tag not in values._field.union.members:
            refuse_member(field, tag, index)
    before = wire.size_of(b)
    values = as_list(field, values, ordered=field.tag_field is not None)
    after = wire.size_of(b)
    return values, written if written == NO_OFFSETS or after == before else after


def _write_string(label: str, builder: Builder, value: Any, written: int) -> int:
    if not isinstance(value, str):
        return given_member(builder, STRING, value, written, label)
    try:
        data = str.encode(value)
    except UnicodeEncodeError as error:
        if type(value) is not RawString:
            raise bad_value("bad_text", label, str(error)) from None
        data = value.encode(errors="surrogateescape")
    return wire.write_vector(builder, data + b"\0", len(data), 4)


def _write_shared(label: str, builder: Builder, value: Any, written: int) -> int:
    if not isinstance(value, str):
        return _write_string(label, builder, value, written)
    pool = wire.shared_strings(builder)
    if value not in pool:
        pool[value] = _write_string(label, builder, value, written)
    return pool[value]


def _write_table(
    table: TableType, label: str, packers: Packers, b: Builder, value: Any, written: int
) -> int:
    value = as_object(table, value)
    if not isinstance(value, table.object_class):
        return given_member(b, table, value, written, label)
    try:
        return packers(table)(b, value)
    except (TypeError, ValueError) as error:
        raise inside(label, error) from None


def _write_scalars(
    field: Field, ordinary: bool, builder: Builder, values: Any, written: int
) -> int:
    scalar: Any = field.element
    count = len(values) if type(values) is list else 0
    if 0 < count <= _SHORT_LIST and ordinary and can_pack(scalar, values):
        code, alignment = scalar.code, field.vector_alignment
        if offset := wire.write_numbers(builder, values, code, scalar.size, alignment):
            return offset
    if type(values) is int:
        return given_vector(builder, field, values, written)
    if count > _CHUNK:
        chunks = (
            encode_list(scalar, values[at : min(at + _CHUNK, count)], field.label, at)
            for at in range(0, count, _CHUNK)
        )
        return write_chunks(builder, field, count, chunks)
    data = encode_scalars(field, values)
    return write_elements(builder, field, data) if data or not field.holds_buffer else 0


def _write_structs(
    field: Field, sort: bool, builder: Builder, values: Any, written: int
) -> int:
    if type(values) is int:
        return given_vector(builder, field, values, written)
    data = encode_structs(field, values)
    if sort and field.struct.key:
        data = sort_structs(field.struct, data)
    return write_elements(builder, field, data)
