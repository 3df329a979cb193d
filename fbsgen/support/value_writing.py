"""Writes what a table holds by offset: strings, vectors and tables.

A writer takes `(builder, value, written)` and returns an offset. An `int` value is
itself an offset, which must lie within the first `written` bytes.
"""

import struct
from collections.abc import Callable
from typing import Any

from . import long_vectors
from .buffer import (
    COUNTED,
    Builder,
    PackInto,
    checked_offset,
    grow,
    refreshed,
    write_vector,
)
from .cache import Cache
from .elements import as_list, encode_elements
from .errors import relabelled
from .keys import sort_structs, sort_tables
from .model import Field, StringType, StructType, TableType
from .scalars import PACK_ERRORS, Scalar

Writer = Callable[[Builder, Any, int], int]

_SHORT_LIST = 256


def writer_for(field: Field, sort: bool = True) -> Writer:
    """The writer of any field that is held by offset, unions aside."""
    element = field.element
    if not field.is_vector:
        if isinstance(element, TableType):
            return _table_writer(element, field.label)
        write = string_writer(field.label)
        return _sharing(write) if field.shared else write
    if isinstance(element, TableType | StringType):
        return _offsets_writer(field, sort)
    write = _inline_writer(field, sort)
    if field.is_bytes and field.length_size == 4:
        return _bytes_writer(field, _short_list_writer(field, write))
    plain = isinstance(element, Scalar) and not element.is_bool
    return (
        _short_list_writer(field, write) if plain and field.length_size == 4 else write
    )


def string_writer(label: str) -> Writer:
    def write(builder: Builder, value: Any, written: int) -> int:
        try:
            data = str.encode(value)
        except TypeError:
            data = None
        except UnicodeEncodeError as error:
            raise relabelled(label, error) from None
        if data is None:
            return checked_offset(value, written, label, "a str")
        head: int = builder.head
        start = len(builder.Bytes) - head
        # The length, the text, at least one zero, and padding.
        end = (start + len(data) + 8) & -4
        size = end - start
        if head < size:
            head = grow(builder, size)
        builder.head = head = head - size
        COUNTED[size](builder.Bytes, head, len(data), data)
        return end

    return write


def _sharing(write_new: Writer) -> Writer:
    def write(builder: Builder, value: Any, written: int) -> int:
        if not isinstance(value, str):
            return write_new(builder, value, written)
        pool: dict[str, int] = builder.sharedStrings or {}
        builder.sharedStrings = pool
        if value not in pool:
            pool[value] = write_new(builder, value, written)
        return pool[value]

    return write


def _table_writer(table: TableType, label: str) -> Writer:
    cls = table.plain

    def write(builder: Builder, value: Any, written: int) -> int:
        if isinstance(value, cls):
            return table.pack(builder, value)
        return checked_offset(value, written, label, cls.__name__)

    return write


def _inline_writer(field: Field, sort: bool) -> Writer:
    element, size = field.element, field.element_size
    alignment, length_size = field.vector_alignment, field.length_size
    keyed = (
        element if sort and isinstance(element, StructType) and element.key else None
    )

    def write(builder: Builder, values: Any, written: int) -> int:
        if type(values) is int:
            offset = checked_offset(values, written, field.label, "an iterable")
            if length_size == 8:
                return long_vectors.resolve(builder, offset, field)
            return offset
        data = encode_elements(field, values)
        if keyed:
            data = sort_structs(keyed, data)
        offset = write_vector(builder, data, len(data) // size, alignment, length_size)
        if length_size == 8:
            long_vectors.note_written(builder, offset)
        return offset

    return write


def _bytes_writer(field: Field, write_any: Writer) -> Writer:
    alignment = field.vector_alignment

    def write(builder: Builder, values: Any, written: int) -> int:
        if type(values) is bytes:
            return write_vector(builder, values, len(values), alignment)
        return write_any(builder, values, written)

    return write


def _packers(code: str, alignment: int) -> Cache[int, PackInto]:
    """By `count * alignment + padding`: packs a length, numbers and padding."""

    def packer(key: int) -> PackInto:
        count, padding = divmod(key, alignment)
        return struct.Struct(f"<I{count}{code}{padding}x").pack_into

    return Cache(packer, 512)


def _short_list_writer(field: Field, write_any: Writer) -> Writer:
    """Packs a short list of numbers, with its length and padding, in one call."""
    scalar: Any = field.element
    item_size, alignment = scalar.size, field.vector_alignment
    packers = _packers(scalar.code, alignment)

    def write(builder: Builder, values: Any, written: int) -> int:
        if type(values) is not list or (count := len(values)) > _SHORT_LIST:
            return write_any(builder, values, written)
        head: int = builder.head
        start = len(builder.Bytes) - head
        padding = -(start + count * item_size) % alignment
        size: int = count * item_size + padding + 4
        if head < size:
            head = grow(builder, size)
        head -= size
        try:
            packers[count * alignment + padding](builder.Bytes, head, count, *values)
        except PACK_ERRORS:
            pass
        else:
            builder.head = head
            builder.minalign = max(builder.minalign, alignment)
            return start + size
        return write_any(builder, values, written)

    return write


def _offsets_writer(field: Field, sort: bool) -> Writer:
    table = field.element if isinstance(field.element, TableType) else None
    label, write_offsets = field.label, offsets_writer(field)
    write_one = _table_writer(table, label) if table else string_writer(label)
    cls = table.plain if table else None
    keyed = table if sort and table and table.key else None

    def write(builder: Builder, values: Any, written: int) -> int:
        if type(values) is not list:
            if type(values) is int:
                return checked_offset(values, written, label, "an iterable")
            values = as_list(field, values)
            written = refreshed(builder, written)
        offsets = []
        for value in values:
            if type(value) is cls and table:
                offsets.append(table.pack(builder, value))
            elif type(value) is int and 0 < value <= written:
                offsets.append(value)
            else:
                offsets.append(write_one(builder, value, written))
        if keyed:
            offsets = sort_tables(keyed, builder.Bytes, offsets)
        return write_offsets(builder, offsets)

    return write


def offsets_writer(field: Field) -> Callable[[Builder, list[int]], int]:
    """Writes a vector of offsets. An offset of 0, a union's NONE, is stored as 0."""
    alignment = field.vector_alignment
    packers = _packers("I", alignment)

    def write(builder: Builder, offsets: list[int]) -> int:
        head: int = builder.head
        start = len(builder.Bytes) - head
        count = len(offsets)
        padding = -(start + 4 * count) % alignment
        size = 4 * count + padding + 4
        if head < size:
            head = grow(builder, size)
        place, numbers = start + size, [count]
        for offset in offsets:
            place -= 4
            numbers.append(offset and place - offset)
        builder.head = head = head - size
        packers[count * alignment + padding](builder.Bytes, head, *numbers)
        builder.minalign = max(builder.minalign, alignment)
        return start + size

    return write
