"""Finds things in a buffer: the root, vtables, strings and vectors.

Most offsets and lengths have 4 bytes, but a field can ask for 8. Callers pass the
field to a function here, and so need not know which.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ..descriptors import INT32, UINT16, UINT32, UINT64, Bytes, Field, Read, Scalar
from ..errors import VerificationError, not_utf8, past_end
from ..paths import Path

read_int32, read_uint16, read_uint32 = INT32.read, UINT16.read, UINT32.read
# The function that reads an offset or a length, by its size in bytes.
READ_UNSIGNED = {4: read_uint32, 8: UINT64.read}
# A pass over a vector keeps the vtables that it has decoded, up to this many.
MAX_VTABLES = 4096
NO_PREFIX = "; if the buffer has no prefix, open it as a plain one"

_read_uint64 = UINT64.read
_read_two_words = struct.Struct("<II").unpack_from
_read_three_words = struct.Struct("<III").unpack_from
_read_vtable_head = struct.Struct("<HH").unpack_from


def value_at(scalar: Scalar[Any], buf: Bytes, pos: int) -> Any:
    """The number at a position or, for an enum, its member."""
    number = scalar.read(buf, pos)[0]
    return number if scalar.members is None else scalar.members[number]


def path_of(field: Field) -> Path:
    """The path for an error in a lazy read, which knows only the field's own table."""
    return field.owner.__name__, field.name


@lru_cache(1024)
def byte_run(length: int) -> Callable[[Bytes, int], tuple[bytes]]:
    """A function that reads so many bytes. Unlike a slice, it fails past the end."""
    return struct.Struct(f"{length}s").unpack_from


def byte_view(data: Any, offset: int = 0) -> memoryview:
    """A flat view of the bytes of any buffer, from `offset` on."""
    view = memoryview(data)
    if view.format != "B" or view.ndim != 1 or not view.contiguous:
        view = view.cast("B")
    if not 0 <= offset <= len(view):
        raise VerificationError(f"offset {offset} is outside the buffer")
    return view[offset:] if offset else view


def prefix_size_of(view: Bytes) -> int:
    """Whether a size prefix has 4 bytes or 8.

    Bytes 4 to 8 tell them apart: they hold the root's offset (4 or more) or the size's
    upper half (under 4, up to 16 GiB). A larger size must be exactly that of the data.
    """
    if len(view) < 8:
        return 4
    size = _read_uint64(view, 0)[0]
    return 8 if size >> 32 < 4 or size == len(view) - 8 else 4


def find_root(
    data: Any, offset: int, prefixed: bool, identifier: int = 0
) -> tuple[memoryview, int, int]:
    """A view of one buffer within `data`, its root's position, and its prefix's size.

    This refuses data that has a size prefix though `prefixed` is false, or the reverse.
    Given a file identifier as a number, it also refuses one that is clearly another.
    """
    is_whole = type(data) is bytes and not offset
    view = memoryview(data) if is_whole else byte_view(data, offset)
    if prefixed:
        view, start = _cut_to_size(view)
        root, second = _read_two_words(view, start)
        if not 0 < root <= len(view) - start - 4:
            problem = f"the root lies outside the {len(view) - start} bytes"
            problem += f" that the size prefix gives{NO_PREFIX}"
            raise VerificationError(problem, (), start, "prefix")
    else:
        start = 0
        try:
            root, second, third = _read_three_words(view)
        except struct.error:
            if len(view) < 8:
                raise _too_few(view) from None
            (root, second), third = _read_two_words(view), 0
        # This only saves a call. After a prefix, the root's offset is under the size.
        if 0 < (second or third) < root and (end := prefixed_length(view)):
            problem = "the buffer starts with a size prefix: pass size_prefixed=True"
            if prefixed_length(view[end:]):
                problem += " for its first record, or use read_stream for them all"
            raise VerificationError(problem, (), 0, "prefix")
    # The last test only saves a call: text is at least four spaces, as a number.
    if identifier and second != identifier and second >= 0x20202020:
        _refuse_other_identifier(view, start, identifier.to_bytes(4, "little"))
    return view, start + root, start


def _cut_to_size(view: memoryview) -> tuple[memoryview, int]:
    """The size-prefixed buffer that the view starts with, and its prefix's size."""
    length = len(view)
    if length < 4:
        raise _too_few(view)
    start = prefix_size_of(view)
    size, rest = READ_UNSIGNED[start](view, 0)[0], length - start
    if size > rest:
        problem = f"the size prefix says {size} bytes, but {rest} follow"
        raise VerificationError(problem, offset=0)
    if size < 8:
        raise too_small_size(size)
    return view[: start + size], start


def _too_few(view: memoryview) -> VerificationError:
    return VerificationError(f"{len(view)} bytes are too few for a buffer", offset=0)


def too_small_size(size: int) -> VerificationError:
    problem = f"the size prefix says {size} bytes, which is too few{NO_PREFIX}"
    return VerificationError(problem, (), 0, "prefix")


def prefixed_length(view: Bytes) -> int:
    """The length of the size-prefixed buffer that the data clearly starts with, or 0.

    If a size is read as the root's offset, it leads to the buffer's last bytes, which
    often pass for an empty table. The size alone proves nothing, as a table that really
    is empty lies there too. But offsets point forward, so a plain buffer has no table
    ahead of its root. One that is there, just where the next offset leads, is proof.
    """
    if len(view) < 16:
        return 0
    start = prefix_size_of(view)
    end = start + READ_UNSIGNED[start](view, 0)[0]
    root = start + read_uint32(view, start)[0]
    if end > len(view) or root % 4 or not start + 4 <= root <= end - 4:
        return 0
    vtable = root - read_int32(view, root)[0]
    if vtable % 2 or not start + 4 <= vtable <= end - 4:
        return 0
    vtable_size, table_size = _read_vtable_head(view, vtable)
    fits = 4 <= vtable_size <= end - vtable and 4 <= table_size <= end - root
    return end if fits and vtable_size % 2 == 0 else 0


def _refuse_other_identifier(view: memoryview, start: int, wanted: bytes) -> None:
    """Raise if the identifier's place has printable text, ahead of all the data.

    In a buffer with no identifier, that place has padding, the root or its vtable.
    """
    found = view[start + 4 : start + 8].tobytes()
    if min(found) < 0x20 or max(found) > 0x7E:
        return
    root = start + read_uint32(view, start)[0]
    if start + 8 <= root <= len(view) - 4:
        vtable = root - read_int32(view, root)[0]
        if vtable >= start + 8:
            raise wrong_identifier(found, wanted, start)


def wrong_identifier(found: bytes, wanted: bytes, start: int) -> VerificationError:
    problem = f"the file identifier is {found!r}, not {wanted!r}"
    return VerificationError(problem, (), start + 4, "identifier")


def is_root(buf: Bytes, pos: int) -> bool:
    """Whether the buffer's header, with or without a size prefix, leads to `pos`.

    The offset of an empty root can look like a size prefix, and a size prefix like the
    offset of an empty child. But only a real prefix is followed by an offset that fits.
    """
    start = prefix_size_of(buf)
    size = int.from_bytes(buf[:start], "little")
    offset = int.from_bytes(buf[start : start + 4], "little")
    if size == len(buf) - start and 4 <= offset <= size - 4:
        return pos == start + offset
    return pos == int.from_bytes(buf[:4], "little")


@lru_cache(1024)
def _vtable_layout(size: int, slot_count: int) -> tuple[Any, tuple[int, ...]]:
    """A function that reads a vtable's entries, and zeros for the slots it lacks."""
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


def follow_field(buf: Bytes, pos: int, field: Field) -> int:
    """The position that a field's offset, which lies at `pos`, points to."""
    return follow(buf, pos, field.width.offset)


def child_layout(field: Field) -> tuple[Read[int], Read[int], int]:
    """What compiled code needs to reach a field's string, vector or table.

    That is the function that reads its offset, the one that reads its length, and the
    distance from the length to the first element.
    """
    offset, length = field.width
    return READ_UNSIGNED[offset], READ_UNSIGNED[length], length


def overrun(what: str, buf: Bytes, source: int, field: Field) -> VerificationError:
    """The error for a string or vector that does not fit. Its offset is at `source`.

    It blames the length or, if that is itself outside the buffer, the offset.
    """
    stored = buf[source : source + field.width.offset]
    target = source + int.from_bytes(stored, "little")
    blamed = target if target + 4 <= len(buf) else source
    return past_end(what, blamed).within(*path_of(field))


def bytes_at(buf: Bytes, pos: int) -> bytes:
    """The bytes of the string at a position."""
    try:
        return byte_run(read_uint32(buf, pos)[0])(buf, pos + 4)[0]
    except (struct.error, OverflowError):
        raise past_end("string", pos if pos + 4 <= len(buf) else None) from None


def text_at(field: Field, buf: Bytes, pos: int) -> str:
    """The string whose offset is at `pos`."""
    try:
        return bytes_at(buf, follow(buf, pos, field.width.offset)).decode()
    except UnicodeDecodeError as error:
        raise not_utf8(field.label, error) from None
    except VerificationError as error:
        raise error.at(pos).within(*path_of(field)) from None


def elements(buf: Bytes, pos: int, field: Field) -> range:
    """The positions of the elements of the vector whose offset is at `pos`."""
    source, (offset_size, length_size) = pos, field.width
    try:
        pos += READ_UNSIGNED[offset_size](buf, pos)[0]
        count = READ_UNSIGNED[length_size](buf, pos)[0]
    except (struct.error, OverflowError):
        raise overrun("vector", buf, source, field) from None
    first, size = pos + length_size, field.element_size
    if first + count * size > len(buf):
        raise overrun("vector", buf, source, field)
    return range(first, first + count * size, size)


def array_elements(buf: Bytes, pos: int, field: Field) -> range:
    """The positions of the elements of the fixed array at `pos`."""
    if pos + field.size > len(buf):
        raise past_end("array", pos)
    return range(pos, pos + field.size, field.element_size)


def numbers(buf: memoryview, positions: range, field: Field) -> memoryview[Any]:
    """A typed view of the scalars at these positions."""
    data = buf[positions.start : positions.stop]
    view: memoryview[Any] = data.cast(field.scalar.code)
    return view


def check_tag_count(field: Field, values: range, tags: range) -> None:
    """Refuse a vector of unions that does not have one tag for each value."""
    if len(tags) != len(values):
        problem = f"{len(values)} values have {len(tags)} tags"
        raise VerificationError(problem, path_of(field), (values or tags).start - 4)
