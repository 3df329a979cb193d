"""Fits a vector that is given as an offset to its field's length and alignment.

The runtime's lengths have 32 bits. The builder keeps a note of which offsets are
64-bit vectors already, and any other vector is copied behind a 64-bit length.
"""

from typing import Any

from ..descriptors import Field, Scalar, StructType
from . import builder as wire
from .reading import read_uint32

_WIDENED, _STARTED = "vector64", "started vector64"


def note_written(builder: wire.Builder, offset: int) -> None:
    wire.notes(builder, _WIDENED)[offset] = offset


def note_started(builder: wire.Builder, offset: int, field: Field) -> None:
    """Remember a vector that the runtime's `EndVector` will end at `offset`."""
    wire.notes(builder, _STARTED)[offset] = field


def widen_started(builder: wire.Builder) -> None:
    """Copy the started vectors now, as nothing can be once a table is open."""
    written, started = wire.idle_size(builder), wire.notes(builder, _STARTED)
    for offset in [offset for offset in started if offset <= written]:
        widened(builder, offset, started.pop(offset))


def widened(builder: wire.Builder, offset: int, field: Field) -> int:
    """The offset of the 64-bit form of the vector at `offset`."""
    known, buf = wire.notes(builder, _WIDENED), wire.bytes_of(builder)
    first = len(buf) - offset + 4
    count = read_uint32(buf, first - 4)[0]
    if offset not in known and (size := count * field.element_size) <= offset - 4:
        data, alignment = bytes(buf[first : first + size]), field.vector_alignment
        known[offset] = wire.write_vector(builder, data, count, alignment, 8)
    return known_offset(builder, offset, field.label)


def realigned(builder: wire.Builder, offset: int, field: Field) -> int:
    """The offset of the vector at `offset`, or of a copy if that one is misaligned."""
    alignment, buf = field.vector_alignment, wire.bytes_of(builder)
    if _keep_aligned(builder, offset, alignment):
        return offset
    first = len(buf) - offset + 4
    count = read_uint32(buf, first - 4)[0] if offset >= 4 else 0
    if (last := first + count * field.element_size) > len(buf):
        raise ValueError(f"{field.label}: there is no vector at the offset {offset}")
    if isinstance(field.element, Scalar | StructType):
        return wire.write_vector(builder, bytes(buf[first:last]), count, alignment)
    distances = ((at, read_uint32(buf, at)[0]) for at in range(first, last, 4))
    offsets = [distance and len(buf) - at - distance for at, distance in distances]
    return wire.write_offsets(builder, offsets, alignment)


def aligned(builder: wire.Builder, offset: Any, alignment: int, label: str) -> Any:
    """Refuse a misaligned vector, which cannot be copied once a table is open."""
    is_offset = type(offset) is int and 4 <= offset <= wire.size_of(builder)
    if is_offset and not _keep_aligned(builder, offset, alignment):
        remedy = f"use create_{label.split('.')[1]}_vector, or give it to create"
        raise ValueError(f"{label}: the vector is not aligned to {alignment}: {remedy}")
    return offset


def _keep_aligned(builder: wire.Builder, offset: int, alignment: int) -> bool:
    """Whether a vector is aligned or empty. If aligned, it stays so once finished."""
    if (offset - 4) % alignment:
        return wire.bytes_of(builder)[-offset : 4 - offset] == bytes(4)
    wire.raise_alignment(builder, alignment)
    return True


def known_offset(builder: wire.Builder, offset: int, label: str) -> int:
    known: dict[int, int] = wire.notes(builder, _WIDENED)
    if offset not in known:
        helpers = "create_{0}_vector or start_{0}_vector".format(label.split(".")[1])
        raise ValueError(f"{label}: a vector64 must come from {helpers}")
    return known[offset]
