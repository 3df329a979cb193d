"""Reads what `fbsgen inspect` prints, and builds buffers that strain it."""

import re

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
