"""Puts bytes straight into a `flatbuffers.Builder`, as its own methods would.

A builder fills `Bytes` from the end down to `head`, and an offset is a distance
from the end. `Clear()` leaves old bytes behind, so padding is always written.
"""

import struct
from collections.abc import Callable
from typing import Any

from flatbuffers.builder import (  # type: ignore[import-untyped, unused-ignore]
    Builder,
    BuilderSizeError,
)

from .cache import Cache
from .errors import wrong_type

__all__ = ["Builder"]

PackInto = Callable[..., None]

# Passed as `written` where values must be plain, never offsets.
NO_OFFSETS = -1
_SMALL = 4096

# Each of these pads its bytes with zeros to the size given.
PADDED: Cache[int, PackInto] = Cache(lambda size: struct.Struct(f"{size}s").pack_into)
COUNTED: Cache[int, PackInto] = Cache(
    lambda size: struct.Struct(f"<I{size - 4}s").pack_into
)
_VTABLES: Cache[int, PackInto] = Cache(
    lambda size: struct.Struct(f"<{size}si").pack_into
)
_write_int32 = struct.Struct("<i").pack_into


def size_of(builder: Builder) -> int:
    """How many bytes have been written, which is the offset of the last thing."""
    size: int = len(builder.Bytes) - builder.head
    return size


def grow(builder: Builder, needed: int) -> int:
    """Make room for `needed` more bytes, and return the new head."""
    old, used = builder.Bytes, size_of(builder)
    if used + needed >= Builder.MAX_BUFFER_SIZE:
        raise BuilderSizeError("a buffer cannot grow past 2 GiB")
    size = min(max(2 * len(old), used + needed + 1024), Builder.MAX_BUFFER_SIZE)
    head: int = size - used
    builder.Bytes = bytearray(size)
    memoryview(builder.Bytes)[head:] = memoryview(old)[builder.head :]
    builder.head = head
    return head


def write_inline(builder: Builder, data: bytes, alignment: int) -> int:
    """Write bytes so that they start aligned, and return their offset."""
    head: int = builder.head
    start = len(builder.Bytes) - head
    end = (start + len(data) + alignment - 1) & -alignment
    size = end - start
    if head < size:
        head = grow(builder, size)
    builder.head = head = head - size
    PADDED[size](builder.Bytes, head, data)
    builder.minalign = max(builder.minalign, alignment)
    return end


def write_vector(
    builder: Builder,
    data: bytes | memoryview,
    count: int,
    alignment: int,
    length_size: int = 4,
) -> int:
    """Write a length and then `data`, which starts aligned."""
    head: int = builder.head
    start = len(builder.Bytes) - head
    end = ((start + len(data) + alignment - 1) & -alignment) + length_size
    size = end - start
    if head < size:
        head = grow(builder, size)
    builder.head = head = head - size
    builder.minalign = max(builder.minalign, alignment)
    if size < _SMALL and length_size == 4 and type(data) is bytes:
        COUNTED[size](builder.Bytes, head, count, data)
        return end
    # Assigning to a slice of the bytearray itself would copy the data twice.
    with memoryview(builder.Bytes) as view:
        first = head + length_size
        view[head:first] = count.to_bytes(length_size, "little")
        view[first : first + len(data)] = data
        view[first + len(data) : head + size] = bytes(size - length_size - len(data))
    return end


def _runtime_keys_hold_size() -> bool:
    builder = Builder(16)
    builder.StartObject(0)
    builder.EndObject()
    return (4,) in builder.vtables


# Older runtimes leave the table's size out of their keys, so sharing is unsafe.
_SHARE_WITH_RUNTIME = _runtime_keys_hold_size()


def runtime_key(vtable: bytes) -> tuple[int, ...] | None:
    """The key under which the runtime's own EndObject looks for this vtable."""
    return tuple(memoryview(vtable).cast("H")[:0:-1]) if _SHARE_WITH_RUNTIME else None


def add_vtable(builder: Builder, vtable: bytes, key: tuple[int, ...] | None) -> None:
    """Point the table just written at a vtable that we have not used here before."""
    vtables, head = builder.vtables, builder.head
    table = len(builder.Bytes) - head
    if key in vtables:
        vtables[vtable] = vtables[key]
        _write_int32(builder.Bytes, head, vtables[key] - table)
        return
    size = len(vtable)
    if head < size:
        head = grow(builder, size)
    builder.head = head = head - size
    _VTABLES[size](builder.Bytes, head, vtable, size)
    vtables[vtable] = table + size
    if key:
        vtables[key] = table + size


def checked_offset(value: Any, written: int, label: str, expected: str) -> int:
    """`value` as the offset of something among the first `written` bytes."""
    if type(value) is not int or written == NO_OFFSETS:
        raise wrong_type(label, expected, value)
    if not 0 < value <= written:
        raise ValueError(
            f"{label}: an int here is an offset, and {value} is outside the"
            f" {written} bytes written so far"
        )
    return value


def refreshed(builder: Builder, written: int) -> int:
    """`written` after running a caller's iterator, which may itself have written."""
    return written if written == NO_OFFSETS else size_of(builder)


def missing(label: str) -> ValueError:
    return ValueError(f"{label}: the required field is missing")
