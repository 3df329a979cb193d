"""The only code that knows the insides of `flatbuffers.Builder`.

This module checks those insides, and writes strings, vectors and structs. `tables`
writes tables, and `finishing` completes a buffer.

A builder fills `Bytes` from the end down to `head`, and an offset is a distance
from the end. `Clear()` leaves old bytes behind, so padding is always written.
The support of `fbsgen flatc` is made from this package too, so it imports nothing
else of the support.
"""

# A comparison is much faster than a call of `max`.
# ruff: noqa: PLR1730

import contextlib
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

from flatbuffers.builder import (  # type: ignore[import-untyped, unused-ignore]
    Builder,
    BuilderSizeError,
)

__all__ = ["Builder", "BuilderSizeError"]

# Takes the builder, its storage, an offset and the number of bytes written.
OffsetTest = Callable[[Builder, bytearray, int, int], bool]

# What `struct` raises for a value that does not fit its format.
PACK_ERRORS = (struct.error, OverflowError, TypeError, ValueError)
# Past this many bytes, compiling a format costs more than it saves.
SHORT_RUN = 4096
# Past this many bytes, a buffer is worth the system calls that keep it off the heap.
LARGE_BUFFER = 2**22

# Compiled functions keep the builder's state in the locals `buf`, its length `top`
# and the bytes `used`. These are the statements with which they reach the builder.
CHECK_NOT_NESTED = "if builder.nested: builder.assertNotNested()"
LOAD_FORCE = "force = builder.forceDefaults"
LOAD_STATE = "buf = builder.Bytes; top = len(buf); used = top - builder.head"
STORE_STATE = "builder.head = top - used"
FIND_VTABLE = "shared = builder.vtables.get(vtable, 0)"
RAISE_ALIGNMENT = "if builder.minalign < {0}: builder.minalign = {0}"


def check_runtime() -> bool:
    """Refuse a `flatbuffers` whose Builder works differently inside.

    Return whether the keys under which it finds vtables include the table's size.
    """
    with contextlib.suppress(AttributeError, TypeError, ValueError):
        b = Builder(64)
        b.ForceDefaults(True)
        b.CreateSharedString("a")
        b.StartVector(1, 3, 1)
        b.Pad(3)
        seen = [b.vectorNumElems, b.EndVector(), b.forceDefaults, b.sharedStrings]
        b.StartObject(2)
        b.PrependInt64Slot(0, 7, 0)
        seen += [b.objectEnd, b.nested, *b.current_vtable, b.minalign]
        b.Finish(b.EndObject())
        seen += [b.finished, b.nested, b.current_vtable, type(b.Bytes), b.Bytes[b.head]]
        known = [3, 16, 1, {"a": 8}, 16, 1, 24, 0, 8, 1, 0, None, bytearray, 12]
        if seen == known and b.vtables in ({(4, 12): 34}, {(4,): 34}):
            return (4, 12) in b.vtables
    raise ImportError(
        "fbsgen does not know the Builder of this version of `flatbuffers`, and would"
        " write wrong bytes: install an earlier one, or regenerate with a later fbsgen"
    )


# Older runtimes leave the table's size out of their keys. A vtable of theirs may then
# have another size than ours needs, so we share none with them.
SHARES_VTABLES = check_runtime()


@functools.lru_cache(maxsize=2048)
def bytes_packer(size: int, rest: str = "") -> Callable[..., None]:
    """A function that packs bytes, zeros up to `size`, and then the format `rest`."""
    return struct.Struct(f"<{size}s{rest}").pack_into


@functools.lru_cache(maxsize=2048)
def list_packer(code: str, count: int, padding: int) -> Callable[..., None]:
    """A function that packs a vector's length, its numbers and padding."""
    return struct.Struct(f"<I{count}{code}{padding}x").pack_into


def placements(code: str, alignment: int = 0) -> list[tuple[int, Callable[..., None]]]:
    """How to write a value of the format `code`, aligned by default to its own size.

    The index is the number of bytes written so far, modulo the alignment. Each item has
    the bytes that the value takes with its padding, and a function that packs both.
    """
    size = struct.calcsize(f"<{code}")
    alignment = alignment or size
    paddings = [-(written + size) % alignment for written in range(alignment)]
    return [(size + n, struct.Struct(f"<{code}{n}x").pack_into) for n in paddings]


def size_of(builder: Builder) -> int:
    """How many bytes have been written, which is the offset of the last thing."""
    size: int = len(builder.Bytes) - builder.head
    return size


def bytes_of(builder: Builder) -> bytearray:
    """The storage, for reading. It is replaced when the builder grows."""
    storage: bytearray = builder.Bytes
    return storage


def forces_defaults(builder: Builder) -> bool:
    return bool(builder.forceDefaults)


def raise_alignment(builder: Builder, alignment: int) -> None:
    builder.minalign = max(builder.minalign, alignment)


def shared_strings(builder: Builder) -> dict[str, int]:
    pool: dict[str, int] = builder.sharedStrings or {}
    builder.sharedStrings = pool
    return pool


def notes(builder: Builder, topic: str) -> dict[int, Any]:
    """A dict for facts about offsets. It lies in `vtables`, so `Clear()` drops it."""
    found: dict[int, Any] = builder.vtables.setdefault(topic, {})
    return found


def has_vtable_at(builder: Builder, offset: int) -> bool:
    return offset in builder.vtables.values()


def grow(builder: Builder, needed: int) -> int:
    """Make room for `needed` more bytes, and return the new head."""
    old, used = builder.Bytes, size_of(builder)
    if used + needed >= Builder.MAX_BUFFER_SIZE:
        raise BuilderSizeError("a buffer cannot grow past 2 GiB")
    size = min(max(2 * len(old), used + needed + 1024), Builder.MAX_BUFFER_SIZE)
    head: int = size - used
    if size > LARGE_BUFFER and hasattr(builder, "_move_sparsely"):
        builder._move_sparsely(size)
    else:
        builder.Bytes = bytearray(size)
        memoryview(builder.Bytes)[head:] = memoryview(old)[builder.head :]
    builder.head = head
    return head


def write_inline(builder: Builder, data: bytes, alignment: int) -> int:
    """Write bytes so that they start aligned, and return their offset."""
    head = builder.head
    start: int = len(builder.Bytes) - head
    size = len(data) + -(start + len(data)) % alignment
    builder.head = head = (head if head >= size else grow(builder, size)) - size
    bytes_packer(size)(builder.Bytes, head, data)
    if builder.minalign < alignment:
        builder.minalign = alignment
    return start + size


def write_vector(
    builder: Builder, data: Any, count: int, alignment: int, length_size: int = 4
) -> int:
    """Write a length and then the bytes `data`, which start aligned.

    For a `range`, that many bytes are left as they are, for the caller to fill.
    """
    head, length = builder.head, count.to_bytes(length_size, "little")
    start: int = len(builder.Bytes) - head
    size = length_size + len(data) + -(start + len(data)) % alignment
    builder.head = head = (head if head >= size else grow(builder, size)) - size
    if builder.minalign < alignment:
        builder.minalign = alignment
    if size < SHORT_RUN and type(data) is not range:
        bytes_packer(size)(builder.Bytes, head, length + data)
        return start + size
    # Assigning to a slice of the bytearray itself would copy the data twice.
    with memoryview(builder.Bytes)[head : head + size] as view:
        last = length_size + len(data)
        view[:length_size], view[last:] = length, bytes(size - last)
        if type(data) is not range:
            view[length_size:last] = data
    return start + size


def write_numbers(
    builder: Builder, values: Sequence[Any], code: str, size: int, alignment: int
) -> int:
    """Write a vector in one packing call. Return 0 if a value does not fit."""
    head, count = builder.head, len(values)
    start: int = len(builder.Bytes) - head
    padding = -(start + count * size) % alignment
    taken = 4 + count * size + padding
    head = (head if head >= taken else grow(builder, taken)) - taken
    try:
        list_packer(code, count, padding)(builder.Bytes, head, count, *values)
    except PACK_ERRORS:
        return 0
    builder.head = head
    if builder.minalign < alignment:
        builder.minalign = alignment
    return start + taken


def write_offsets(builder: Builder, offsets: Sequence[int], alignment: int) -> int:
    """Write a vector of offsets. An offset of 0, a union's NONE, is stored as 0."""
    end = len(builder.Bytes) - builder.head + 4 * len(offsets)
    element, distances = end + -end % alignment, []
    for offset in offsets:
        distances.append(offset and element - offset)
        element -= 4
    return write_numbers(builder, distances, "I", 4, alignment)


def idle_size(builder: Builder) -> int:
    """Check that no table or vector is open, and return the bytes written so far."""
    if builder.nested:
        builder.assertNotNested()
    size: int = len(builder.Bytes) - builder.head
    return size


def open_vector(builder: Builder, count: int, size: int, alignment: int) -> int:
    """Start a vector that the runtime's `Prepend...` and `EndVector` complete."""
    start = idle_size(builder)
    # `EndVector` writes the length without looking for room.
    needed = count * size + alignment + 8
    if builder.head < needed:
        grow(builder, needed)
    padding = -(start + count * size) % alignment
    builder.Pad(padding)
    builder.minalign = max(builder.minalign, alignment)
    builder.nested, builder.vectorNumElems = True, count
    return start + padding
