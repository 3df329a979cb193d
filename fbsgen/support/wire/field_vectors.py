"""Writes a vector as its field needs it: aligned, and behind a length of its width."""

from collections.abc import Iterable

from ..descriptors import Field
from . import builder as wire
from . import long_vectors
from .builder import Builder
from .inputs import checked_offset

# From this size on, `to_bytes` and `dump` copy a vector only once, to its final place.
LARGE_VECTOR = 2**14


def is_ordinary(field: Field) -> bool:
    """Whether the vector's length has 32 bits, which is all that fast paths write."""
    return field.width.length == 4


def write_elements(
    builder: Builder, field: Field, data: bytes | memoryview | range
) -> int:
    """Write a vector of scalars or structs from their bytes. A `range` leaves room."""
    count, length_size = len(data) // field.element_size, field.width.length
    is_large = len(data) >= LARGE_VECTOR and type(data) is not range
    is_hole = is_large and type(builder) is wire.SparseBuilder
    stored, alignment = range(len(data)) if is_hole else data, field.vector_alignment
    offset = wire.write_vector(builder, stored, count, alignment, length_size)
    if is_hole:
        builder.leave_hole(offset - length_size, data)
    if length_size == 8:
        long_vectors.note_written(builder, offset)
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
    """The offset of a vector that the caller wrote, or of a copy that suits `field`."""
    checked_offset(offset, written, field.label, "an iterable")
    if field.width.length == 8:
        return long_vectors.widened(builder, offset, field)
    if field.vector_alignment == 4:
        return offset
    return long_vectors.realigned(builder, offset, field)
