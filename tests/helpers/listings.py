"""Reads what `fbsgen inspect` prints, and builds buffers that strain it."""

import re
import struct

import flatbuffers

_RANGE = re.compile(r"^ *(\d+) +(\d+)  [0-9a-f …]{24}  (\S+(?: read\))?) *(.*)$")


def ranges(listing):
    """The start, size, field and value of each line."""
    found = filter(None, map(_RANGE.match, listing.splitlines()))
    return [(int(m[1]), int(m[2]), m[3], m[4]) for m in found]


def check_tiling(listing, size):
    end = 0
    for start, length, *_ in ranges(listing):
        assert start == end and length > 0
        end += length
    assert end == size


def faults(listing):
    return [line for line in listing.splitlines() if line.startswith("!!")]


def tower(levels, width, n=0):
    """Each table has the one below it as all of its kids. The lowest has `n`."""
    builder, below = flatbuffers.Builder(0), None
    for _ in range(levels):
        builder.StartVector(4, width, 4)
        for _ in range(width if below else 0):
            builder.PrependUOffsetTRelative(below)
        builder.vectorNumElems = width if below else 0
        kids = builder.EndVector()
        builder.StartObject(3)
        builder.PrependInt32Slot(0, 0 if below else n, 0)
        builder.PrependUOffsetTRelativeSlot(2, kids, 0)
        below = builder.EndObject()
    builder.Finish(below)
    return bytes(builder.Output())


def crowd(value, count=2000, slot_count=3000):
    """A root with many kids, whose one vtable puts many unknown fields in one place."""
    kid_vtable = [4 + 2 * slot_count, 8, 0, 0, 0, *[4] * (slot_count - 3)]
    data = struct.pack(f"<{len(kid_vtable)}H6H", *kid_vtable, 10, 8, 0, 0, 4, 0)
    root = 4 + len(data)
    data = struct.pack("<I", root) + data + struct.pack("<iII", 12, 4, count)
    data += struct.pack(f"<{count}I", *(4 * (count + n) for n in range(count)))
    kids = (struct.pack("<ii", len(data) + 8 * n - 4, value) for n in range(count))
    return data + b"".join(kids)
