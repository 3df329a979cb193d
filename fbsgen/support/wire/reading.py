"""Finds things in a buffer: the root, vtables, strings and vectors."""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ..descriptors import INT32, UINT16, UINT32, UINT64, Bytes, Field
from ..errors import VerificationError, not_utf8, past_end

read_int32, read_uint16, read_uint32 = INT32.read, UINT16.read, UINT32.read
# By width: reads an offset or a length.
READ_UNSIGNED = {4: read_uint32, 8: UINT64.read}
# How many decoded vtables one pass over a vector keeps.
MAX_VTABLES = 4096


@lru_cache(1024)
def byte_run(length: int) -> Callable[[Bytes, int], tuple[bytes]]:
    """Reads that many bytes, and checks their bounds, where a slice would not."""
    return struct.Struct(f"{length}s").unpack_from


def byte_view(data: Any, offset: int = 0) -> memoryview:
    view = memoryview(data)
    if view.format != "B" or view.ndim != 1 or not view.contiguous:
        view = view.cast("B")
    if not 0 <= offset <= len(view):
        raise VerificationError(f"offset {offset} is outside the buffer")
    return view[offset:] if offset else view


def prefix_size_of(view: Bytes) -> int:
    """Whether a size prefix has 4 bytes or 8.

    After 4 comes the root's offset, which is at least 4. The upper half of 8 is
    less, up to 16 GiB; past that, the size must be that of the data.
    """
    size = int.from_bytes(view[:8], "little")
    return 8 if len(view) >= 8 and (size >> 32 < 4 or size == len(view) - 8) else 4


def find_root(data: Any, offset: int, prefixed: bool) -> tuple[memoryview, int, int]:
    """A view of one buffer within `data`, its root's position, and its prefix's size."""
    is_whole = type(data) is bytes and not offset
    view = memoryview(data) if is_whole else byte_view(data, offset)
    start = prefix_size_of(view) if prefixed else 0
    if prefixed and len(view) >= 4:
        size, rest = READ_UNSIGNED[start](view, 0)[0], len(view) - start
        if size > rest:
            problem = f"the size prefix says {size} bytes, but {rest} follow"
            raise VerificationError(problem, offset=0)
        view = view[: start + size]
    if len(view) < start + 8:
        raise VerificationError(f"{len(view)} bytes are too few for a buffer", offset=0)
    return view, start + read_uint32(view, start)[0], start


@lru_cache(1024)
def _vtable_layout(size: int, slot_count: int) -> tuple[Any, tuple[int, ...]]:
    """What reads the stored entries of a vtable, and zeros for the other slots."""
    stored = min(max(size // 2 - 2, 0), slot_count)
    layout = struct.Struct(f"<4x{stored}H" if stored else "")
    return layout.unpack_from, (0,) * (slot_count - stored)


def read_vtable(buf: Bytes, pos: int, slot_count: int) -> tuple[int, ...]:
    """One offset for each slot, which is 0 for an absent field."""
    # `struct` would count a negative position from the end.
    if pos < 0:
        raise VerificationError("the vtable starts before the buffer")
    try:
        read, absent = _vtable_layout(read_uint16(buf, pos)[0], slot_count)
        stored: tuple[int, ...] = read(buf, pos)
    except struct.error:
        raise past_end("vtable") from None
    return stored + absent


def follow(buf: Bytes, pos: int, offset_size: int = 4) -> int:
    """The position that the offset at `pos` points to."""
    try:
        return pos + READ_UNSIGNED[offset_size](buf, pos)[0]
    except struct.error:
        raise past_end("offset", pos) from None


def overrun(what: str, buf: Bytes, source: int, width: int = 4) -> VerificationError:
    """For a string or vector that does not fit. Its offset is at `source`.

    Its length is at fault or, if that is itself outside the buffer, the offset.
    """
    target = source + int.from_bytes(buf[source : source + width], "little")
    return past_end(what, target if target + 4 <= len(buf) else source)


def bytes_at(buf: Bytes, pos: int) -> bytes:
    """The bytes of the string at a position."""
    try:
        return byte_run(read_uint32(buf, pos)[0])(buf, pos + 4)[0]
    except (struct.error, OverflowError):
        raise past_end("string", pos if pos + 4 <= len(buf) else None) from None


def text_at(field: Field, buf: Bytes, pos: int) -> str:
    """The string whose offset is at `pos`."""
    try:
        return bytes_at(buf, follow(buf, pos, field.offset_size)).decode()
    except UnicodeDecodeError as error:
        raise not_utf8(field.label, error) from None
    except VerificationError as error:
        raise error.at(pos).within(field.label) from None


def elements(buf: Bytes, pos: int, field: Field) -> range:
    """The positions of the elements of the vector whose offset is at `pos`."""
    source = pos
    try:
        pos += READ_UNSIGNED[field.offset_size](buf, pos)[0]
        count = READ_UNSIGNED[field.length_size](buf, pos)[0]
    except (struct.error, OverflowError):
        count = len(buf)
    first, size = pos + field.length_size, field.element_size
    if first + count * size > len(buf):
        raise overrun("vector", buf, source, field.offset_size).within(field.label)
    return range(first, first + count * size, size)


def array_elements(buf: Bytes, pos: int, field: Field) -> range:
    """The positions of the elements of the fixed array at `pos`."""
    if pos + field.size > len(buf):
        raise past_end("array", pos)
    return range(pos, pos + field.size, field.element_size)


def check_tag_count(field: Field, values: range, tags: range) -> None:
    if len(tags) != len(values):
        problem = f"{len(values)} values have {len(tags)} tags"
        raise VerificationError(problem, field.label, (values or tags).start - 4)
