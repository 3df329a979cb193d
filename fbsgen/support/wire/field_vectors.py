"""Writes a vector as its field needs it: aligned, and behind a length of its width.

The `flatbuffers` runtime only writes lengths of 32 bits, so a vector64 that it wrote has
to be copied behind a length of 64. Nothing in a vector's bytes shows which kind it is.
So the builder keeps a note of each 64-bit vector, under the offset that the caller has.
"""

from collections.abc import Callable, Iterable
from typing import Any

from ..bad_values import bad_value
from ..descriptors import (
    NARROW,
    SINGLE,
    STRING,
    VECTOR64,
    Field,
    Scalar,
    StructType,
    TableType,
)
from . import builder as wire
from .builder import Builder, tables
from .builder.finishing import SparseBuilder
from .inputs import checked_offset
from .offsets import check_field, field_test, vector_length
from .reading import read_uint32

# From this size on, `to_bytes` and `dump` copy a vector only once, to its final place.
LARGE_VECTOR = 2**14
# The topics of the builder's notes: the 64-bit form of each vector that has one, and
# the field of each vector64 that the caller has started by hand.
_WIDENED, _STARTED = "vector64", "started vector64"


def is_ordinary(field: Field) -> bool:
    """Whether the vector's length has 32 bits, which is all that fast paths write."""
    return field.width.length == 4


def write_elements(
    builder: Builder, field: Field, data: bytes | memoryview | range
) -> int:
    """Write a vector of scalars or structs from their bytes. A `range` leaves room."""
    count, length_size = len(data) // field.element_size, field.width.length
    is_large = len(data) >= LARGE_VECTOR and type(data) is not range
    is_hole = is_large and type(builder) is SparseBuilder
    stored, alignment = range(len(data)) if is_hole else data, field.vector_alignment
    offset = wire.write_vector(builder, stored, count, alignment, length_size)
    if is_hole:
        builder.leave_hole(offset - length_size, data)
    if length_size == 8:
        wire.notes(builder, _WIDENED)[offset] = offset
    return offset


def write_chunks(
    builder: Builder, field: Field, count: int, chunks: Iterable[bytes]
) -> int:
    """Write a vector of `count` elements, whose bytes come a piece at a time."""
    offset = write_elements(builder, field, range(count * field.element_size))
    rest = offset - field.width.length
    for chunk in chunks:
        buf = wire.bytes_of(builder)
        start, rest = len(buf) - rest, rest - len(chunk)
        buf[start : start + len(chunk)] = chunk
    return offset


def given_vector(builder: Builder, field: Field, offset: int, written: int) -> int:
    """The offset of a vector that the caller wrote, or of a copy that suits `field`.

    It is 0 for an empty nested buffer or flexbuffer, which stands for an absent one.
    """
    checked_offset(offset, written, field.label, "an iterable")
    check_field(builder, field, offset, written)
    if _is_absent(builder, field, offset):
        return 0
    if field.width == VECTOR64:
        return _widened(builder, offset, field)
    alignment = field.vector_alignment
    if alignment == 4 or _keep_aligned(builder, offset, alignment):
        return offset
    return _copy(builder, offset, field)


def _is_absent(builder: Builder, field: Field, offset: int) -> bool:
    return field.holds_buffer and not vector_length(wire.bytes_of(builder), offset)


def open_vector(builder: Builder, field: Field, count: int) -> int:
    """Start a vector that the runtime's `Prepend...` and `EndVector` complete."""
    size = field.element_size
    offset = wire.open_vector(builder, count, size, field.vector_alignment)
    if field.width == VECTOR64:
        # This is the offset that `EndVector` will return.
        wire.notes(builder, _STARTED)[offset + count * size + 4] = field
    return offset


def table_starter(table: TableType) -> Callable[[Builder], None]:
    """Opens a table, after widening the vectors from `open_vector` that it may need.

    That cannot wait for `add_<field>`, as no vector can be written inside a table.
    """
    open_table = tables.table_opener(table.slot_count)
    if not any(field.width == VECTOR64 for field in table.fields):
        return open_table

    def start(builder: Builder) -> None:
        written, started = wire.idle_size(builder), wire.notes(builder, _STARTED)
        for offset in [offset for offset in started if offset <= written]:
            _widened(builder, offset, started.pop(offset))
        open_table(builder)

    return start


def offset_adder(table: TableType, refuse: tables.AddOffset) -> Callable[..., None]:
    """Adds the offset of any field to the open table. `refuse` raises for a bad one."""
    add_narrow, add_wide = tables.offset_adder("I", refuse), tables.offset_adder(
        "Q", refuse
    )
    fields = [field for field in table.fields if not field.is_inline]
    tests = {field.slot: field_test(field) for field in fields}
    special = {
        f.slot: f
        for f in fields
        if f.width != NARROW or f.force_align > 4 or f.holds_buffer
    }

    def add(builder: Builder, slot: int, offset: Any) -> None:
        field, buf = special.get(slot), wire.bytes_of(builder)
        written = wire.size_of(builder)
        is_offset = type(offset) is int and 0 < offset <= written
        if field or not (is_offset and tests[slot](builder, buf, offset, written)):
            refuse(builder, slot, offset, "")
        if field is None or offset is None:
            return add_narrow(builder, slot, offset, "")
        if _is_absent(builder, field, offset):
            return None
        if field.width == VECTOR64:
            offset = _known_offset(builder, offset, field)
        elif field.force_align > 4:
            _check_aligned(builder, offset, field)
        (add_narrow if field.width == NARROW else add_wide)(builder, slot, offset, "")

    runs: list[int | None] = [None] * table.slot_count
    for field in (field for field in fields if field.slot not in special):
        if isinstance(field.element, Scalar | StructType):
            runs[field.slot] = field.element_size
        elif field.element is STRING and field.shape is SINGLE:
            runs[field.slot] = 0
    return tables.run_adder(runs, add)


def _widened(builder: Builder, offset: int, field: Field) -> int:
    """The offset of the 64-bit form of the vector at `offset`."""
    known = wire.notes(builder, _WIDENED)
    if offset not in known and (copy := _copy(builder, offset, field)):
        known[offset] = copy
    return _known_offset(builder, offset, field)


def _copy(builder: Builder, offset: int, field: Field) -> int:
    """Write an ordinary vector again to suit `field`. Return 0 if there is none."""
    buf, alignment = wire.bytes_of(builder), field.vector_alignment
    first = len(buf) - offset + 4
    count = read_uint32(buf, first - 4)[0] if offset >= 4 else 0
    if (last := first + count * field.element_size) > len(buf):
        return 0
    if isinstance(field.element, Scalar | StructType):
        data = bytes(buf[first:last])
        return wire.write_vector(builder, data, count, alignment, field.width.length)
    distances = ((at, read_uint32(buf, at)[0]) for at in range(first, last, 4))
    offsets = [distance and len(buf) - at - distance for at, distance in distances]
    return wire.write_offsets(builder, offsets, alignment)


def _check_aligned(builder: Builder, offset: int, field: Field) -> None:
    """Refuse a misaligned vector, which cannot be copied once a table is open."""
    if not _keep_aligned(builder, offset, field.force_align):
        remedy = f"use create_{field.name}_vector, or give it to create"
        problem = f"the vector is not aligned to {field.force_align}: {remedy}"
        raise bad_value("bad_offset", field.label, problem)


def _keep_aligned(builder: Builder, offset: int, alignment: int) -> bool:
    """Whether a vector is aligned or empty. If aligned, it stays so once finished."""
    if (offset - 4) % alignment:
        return wire.bytes_of(builder)[-offset : 4 - offset] == bytes(4)
    wire.raise_alignment(builder, alignment)
    return True


def _known_offset(builder: Builder, offset: int, field: Field) -> int:
    known: dict[int, int] = wire.notes(builder, _WIDENED)
    if offset not in known:
        helpers = f"create_{field.name}_vector or start_{field.name}_vector"
        problem = f"a vector64 must come from {helpers}"
        raise bad_value("bad_offset", field.label, problem)
    return known[offset]
