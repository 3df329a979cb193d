"""Lets `vector64` fields take vectors from the runtime, whose lengths have 32 bits.

The builder's `vtables`, which `Clear()` empties, keeps a note of which offsets are
64-bit vectors already. Any other vector is copied behind a 64-bit length.
"""

from .buffer import Builder, size_of, write_vector
from .model import Field
from .scalars import read_uint32


def _widened(builder: Builder) -> dict[int, int]:
    offsets: dict[int, int] = builder.vtables.setdefault("vector64", {})
    return offsets


def note_written(builder: Builder, offset: int) -> None:
    _widened(builder)[offset] = offset


def note_started(builder: Builder, offset: int, field: Field) -> None:
    """Remember a vector that the runtime's `EndVector` will end at `offset`."""
    builder.vtables.setdefault("started vector64", []).append((offset, field))


def widen_started(builder: Builder) -> None:
    """Copy the started vectors now, as nothing can be once a table is open."""
    for offset, field in builder.vtables.pop("started vector64", ()):
        if offset <= size_of(builder):
            resolve(builder, offset, field)


def resolve(builder: Builder, offset: int, field: Field) -> int:
    """The offset of the 64-bit form of the vector at `offset`."""
    widened = _widened(builder)
    if offset not in widened:
        first = len(builder.Bytes) - offset + 4
        count = read_uint32(builder.Bytes, first - 4)[0]
        size = count * field.element_size
        if builder.nested or size > offset - 4:
            raise ValueError(
                f"{field.label}: a vector64 must come from create_{field.name}_vector"
                f" or start_{field.name}_vector"
            )
        data = bytes(builder.Bytes[first : first + size])
        widened[offset] = write_vector(builder, data, count, field.vector_alignment, 8)
    return widened[offset]
