"""Finds the records in a block of a log, and joins messages into one block."""

import struct
from array import array
from typing import Any

_read_head = struct.Struct("<II").unpack_from


def record_ends(block: bytes, start: int, max_size: int) -> bytes:
    ends, pos, last = array("q"), 0, len(block) - 8
    while pos <= last:
        size, following = _read_head(block, pos)
        width = 4
        # This is the rule of `prefix_size_of`, repeated to save a call for each record.
        if following < 4:
            size, width = size + (following << 32), 8
        if not 8 <= size <= max_size:
            break
        pos += width + size
        ends.append(start + pos)
    return ends.tobytes()


def join_messages(
    messages: list[Any], first: int, stop: int, gap: int, limit: int
) -> tuple[bytearray, bytes]:
    data, bounds = bytearray(gap), array("q", [gap])
    for message in messages[first:stop]:
        data += memoryview(message)
        bounds.append(len(data))
        if len(data) - gap >= limit:
            break
    return data, bounds.tobytes()
