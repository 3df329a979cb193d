"""Lets `vector64` fields take vectors from the runtime, whose lengths have 32 bits.

The builder keeps a note of which offsets are 64-bit vectors already. Any other
vector is copied behind a 64-bit length.
"""

from ..wire import builder as wire
from ..wire.builder import Builder
from ..wire.reading import read_uint32

_WIDENED = "vector64"
_STARTED = "started vector64"


def note_written(builder: Builder, offset: int) -> None:
    wire.notes(builder, _WIDENED)[offset] = offset


def note_started(
    builder: Builder, offset: int, size: int, alignment: int, label: str
) -> None:
    """Remember a vector that the runtime's `EndVector` will end at `offset`."""
    wire.notes(builder, _STARTED)[offset] = size, alignment, label


def widen_started(builder: Builder) -> None:
    """Copy the started vectors now, as nothing can be once a table is open."""
    written, started = wire.idle_size(builder), wire.notes(builder, _STARTED)
    for offset in list(started):
        layout = started.pop(offset)
        if offset <= written:
            widened(builder, offset, *layout)


def widened(
    builder: Builder, offset: int, size: int, alignment: int, label: str
) -> int:
    """The offset of the 64-bit form of a vector whose elements have this size."""
    known: dict[int, int] = wire.notes(builder, _WIDENED)
    if offset not in known:
        buf = wire.bytes_of(builder)
        first = len(buf) - offset + 4
        if wire.is_nested(builder) or (
            (count := read_uint32(buf, first - 4)[0]) * size > offset - 4
        ):
            name = label.partition(".")[2]
            helpers = f"create_{name}_vector or start_{name}_vector"
            raise ValueError(f"{label}: a vector64 must come from {helpers}")
        data = bytes(buf[first : first + count * size])
        known[offset] = wire.write_vector(builder, data, count, alignment, 8)
    return known[offset]
