"""Lets `vector64` fields take vectors from the runtime, whose lengths have 32 bits.

The builder keeps a note of which offsets are 64-bit vectors already. Any other
vector is copied behind a 64-bit length.
"""

from ..descriptors import Field
from ..wire import builder as wire
from ..wire.reading import read_uint32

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


def known_offset(builder: wire.Builder, offset: int, label: str) -> int:
    known: dict[int, int] = wire.notes(builder, _WIDENED)
    if offset not in known:
        helpers = "create_{0}_vector or start_{0}_vector".format(label.split(".")[1])
        raise ValueError(f"{label}: a vector64 must come from {helpers}")
    return known[offset]
