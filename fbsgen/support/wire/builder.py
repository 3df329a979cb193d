"""The only code that knows the insides of `flatbuffers.Builder`.

A builder fills `Bytes` from the end down to `head`, and an offset is a distance
from the end. `Clear()` leaves old bytes behind, so padding is always written.
The support of `fbsgen flatc` is made from this file too, so it imports no sibling.
"""

import contextlib
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

from flatbuffers.builder import (  # type: ignore[import-untyped, unused-ignore]
    Builder,
    BuilderSizeError,
)

__all__ = ["Builder"]

# Takes the builder, a slot, a value, the field's default and the field's label.
AddNumber = Callable[[Builder, int, Any, Any, str], None]
# Takes the builder, a slot, an offset and the field's label.
AddOffset = Callable[[Builder, int, Any, str], None]

# What `struct` raises for a value that does not fit its format.
PACK_ERRORS = (struct.error, OverflowError, TypeError, ValueError)
# Past this many bytes, compiling a format costs more than it saves.
SHORT_RUN = 4096

# Compiled functions keep the builder's state in the locals `buf`, its length `top`
# and the bytes `used`. These are the statements with which they reach the builder.
CHECK_NOT_NESTED = "if builder.nested: builder.assertNotNested()"
LOAD_FORCE = "force = builder.forceDefaults"
LOAD_STATE = "buf = builder.Bytes; top = len(buf); used = top - builder.head"
STORE_STATE = "builder.head = top - used"
FIND_VTABLE = "shared = builder.vtables.get(vtable, 0)"
RAISE_ALIGNMENT = "if builder.minalign < {0}: builder.minalign = {0}"


def check_runtime() -> bool:
    """Refuse a runtime with other insides. Say if its vtable keys hold a size."""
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


# Older runtimes leave the table's size out of their keys, so sharing is unsafe.
SHARES_VTABLES = check_runtime()


@functools.lru_cache(maxsize=1024)
def padded_packer(size: int) -> Callable[..., None]:
    """Packs bytes, and zeros up to `size`."""
    return struct.Struct(f"{size}s").pack_into


@functools.lru_cache(maxsize=1024)
def counted_packer(size: int) -> Callable[..., None]:
    """Packs a length, bytes, and zeros up to `size`."""
    return struct.Struct(f"<I{size - 4}s").pack_into


@functools.lru_cache(maxsize=2048)
def list_packer(code: str, count: int, padding: int) -> Callable[..., None]:
    """Packs a length, numbers and padding."""
    return struct.Struct(f"<I{count}{code}{padding}x").pack_into


def number_packers(code: str) -> list[Callable[..., None]]:
    """By padding: packs one number, and that many zeros."""
    paddings = range(struct.calcsize(f"<{code}"))
    return [struct.Struct(f"<{code}{padding}x").pack_into for padding in paddings]


SOFFSET_PACKERS = number_packers("i")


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


def shared_strings(builder: Builder) -> dict[str, int]:
    pool: dict[str, int] = builder.sharedStrings or {}
    builder.sharedStrings = pool
    return pool


def notes(builder: Builder, topic: str) -> dict[int, Any]:
    """Facts about offsets, kept among the vtables so that `Clear()` drops them."""
    found: dict[int, Any] = builder.vtables.setdefault(topic, {})
    return found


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


def reserve(b: Builder, size: int, alignment: int, prefix: int) -> tuple[int, int]:
    """Take room for a prefix and aligned data: its offset, and the bytes taken."""
    head: int = b.head
    start = len(b.Bytes) - head
    end = ((start + size + alignment - 1) & -alignment) + prefix
    taken = end - start
    b.head = (head if head >= taken else grow(b, taken)) - taken
    if b.minalign < alignment:  # noqa: PLR1730
        b.minalign = alignment
    return end, taken


def write_inline(builder: Builder, data: bytes, alignment: int) -> int:
    """Write bytes so that they start aligned, and return their offset."""
    end, size = reserve(builder, len(data), alignment, 0)
    padded_packer(size)(builder.Bytes, builder.head, data)
    return end


def write_vector(
    builder: Builder, data: Any, count: int, alignment: int, length_size: int = 4
) -> int:
    """Write a length and then the bytes `data`, which start aligned."""
    end, size = reserve(builder, len(data), alignment, length_size)
    head = builder.head
    if size < SHORT_RUN and length_size == 4 and type(data) is bytes:
        counted_packer(size)(builder.Bytes, head, count, data)
        return end
    # Assigning to a slice of the bytearray itself would copy the data twice.
    with memoryview(builder.Bytes) as view:
        first = head + length_size
        view[head:first] = count.to_bytes(length_size, "little")
        view[first : first + len(data)] = data
        view[first + len(data) : head + size] = bytes(size - length_size - len(data))
    return end


def write_text(builder: Builder, data: bytes) -> int:
    """Write a length, the text, at least one zero, and padding."""
    end, size = reserve(builder, len(data) + 1, 4, 4)
    counted_packer(size)(builder.Bytes, -end, len(data), data)
    return end


def write_numbers(
    builder: Builder, values: Sequence[Any], code: str, size: int, alignment: int
) -> int:
    """Write a vector in one packing call; 0 if a value does not fit."""
    count = len(values)
    end, taken = reserve(builder, count * size, alignment, 4)
    try:
        pack_into = list_packer(code, count, taken - 4 - count * size)
        pack_into(builder.Bytes, -end, count, *values)
    except PACK_ERRORS:
        builder.head += taken
        return 0
    return end


def write_offsets(builder: Builder, offsets: Sequence[int], alignment: int) -> int:
    """Write a vector of offsets. An offset of 0, a union's NONE, is stored as 0."""
    start = len(builder.Bytes) - builder.head
    element = ((start + 4 * len(offsets) + alignment - 1) & -alignment) + 4
    distances = []
    for offset in offsets:
        element -= 4
        distances.append(offset and element - offset)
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
    builder.nested = True
    builder.vectorNumElems = count
    return start + padding


def start_table(builder: Builder, slot_count: int) -> None:
    if builder.nested:
        builder.assertNotNested()
    builder.current_vtable = [0] * slot_count
    builder.objectEnd = len(builder.Bytes) - builder.head
    builder.nested = True


def open_slots(builder: Builder, label: str) -> list[int]:
    """The offset of each field that the open table has so far, or 0."""
    slots: list[int] | None = builder.current_vtable
    if slots is None:
        builder.assertNested()
        raise ValueError(f"{label}: call start() first")
    return slots


def number_adder(
    code: str, usual: type, otherwise: AddNumber, rounds: bool = False
) -> AddNumber:
    """Adds a number of the usual type that fits. All else goes to `otherwise`.

    If it `rounds`, so does a float that may be stored as its default.
    """
    size, packers = struct.calcsize(f"<{code}"), number_packers(code)

    def add(
        builder: Builder, slot: int, value: Any, default: Any, label: str = ""
    ) -> None:
        slots = builder.current_vtable
        if slots is not None and isinstance(value, usual):
            if rounds and default is not None:
                if not abs(value - default) > abs(default) * 1e-6 + 1e-44:
                    return otherwise(builder, slot, value, default, label)
            elif value == default and not builder.forceDefaults:
                return
            head = builder.head
            start = len(builder.Bytes) - head
            if head < 16:
                head = grow(builder, 16)
            padding = -start % size
            try:
                packers[padding](builder.Bytes, head - padding - size, value)
            except PACK_ERRORS:
                pass
            else:
                slots[slot] = start + padding + size
                builder.head = head - padding - size
                if builder.minalign < size:  # noqa: PLR1730
                    builder.minalign = size
                return
        otherwise(builder, slot, value, default, label)

    return add


def offset_adder(code: str, otherwise: AddOffset) -> AddOffset:
    """Adds the offset of something written before. All else goes to `otherwise`."""
    size, packers = struct.calcsize(f"<{code}"), number_packers(code)

    def add(builder: Builder, slot: int, offset: Any, label: str = "") -> None:
        slots, head = builder.current_vtable, builder.head
        start = len(builder.Bytes) - head
        if slots is None or type(offset) is not int or not 0 < offset <= start:
            otherwise(builder, slot, offset, label)
            return
        if head < 16:
            head = grow(builder, 16)
        padding = -start % size
        slots[slot] = end = start + padding + size
        builder.head = head = head - padding - size
        packers[padding](builder.Bytes, head, end - offset)
        if builder.minalign < size:  # noqa: PLR1730
            builder.minalign = size

    return add


def add_last_struct(builder: Builder, slot: int, offset: Any, size: int) -> bool:
    """Add the struct at `offset`, if it is the last thing in the open table."""
    slots = builder.current_vtable
    is_last = type(offset) is int and offset == len(builder.Bytes) - builder.head
    if slots is None or not is_last or offset - size < builder.objectEnd:
        return False
    slots[slot] = offset
    return True


@functools.lru_cache(maxsize=512)
def vtable_for(size: int, *entries: int) -> tuple[bytes, tuple[int, ...] | None]:
    """A vtable, and the key under which the runtime's EndObject looks for it."""
    count = len(entries)
    while count and not entries[count - 1]:
        count -= 1
    vtable = struct.pack(f"<{count + 2}H", 2 * count + 4, size, *entries[:count])
    return vtable, (*entries[:count][::-1], size) if SHARES_VTABLES else None


def too_large(label: str, size: int) -> ValueError:
    return ValueError(f"{label}: the table takes {size} bytes, past the 64 KiB limit")


def add_vtable(builder: Builder, vtable: bytes, key: tuple[int, ...] | None) -> None:
    """Point the table just written at a vtable that we have not used here before."""
    vtables, head = builder.vtables, builder.head
    table = len(builder.Bytes) - head
    if key in vtables:
        vtables[vtable] = vtables[key]
        SOFFSET_PACKERS[0](builder.Bytes, head, vtables[key] - table)
        return
    SOFFSET_PACKERS[0](builder.Bytes, head, len(vtable))
    vtables[vtable] = vtables[key or vtable] = write_inline(builder, vtable, 2)


def end_table(builder: Builder, label: str) -> int:
    slots = builder.current_vtable or open_slots(builder, label)
    end, taken = reserve(builder, 4, 4, 0)
    size = end - builder.objectEnd
    if size > 0xFFFF:
        raise too_large(label, size)
    vtable, key = vtable_for(size, *[offset and end - offset for offset in slots])
    shared = builder.vtables.get(vtable, 0)
    SOFFSET_PACKERS[taken - 4](builder.Bytes, -end, shared - end)
    if not shared:
        add_vtable(builder, vtable, key)
    builder.current_vtable, builder.nested = None, False
    return end


def finish(builder: Builder, root: int, identifier: bytes, prefix_size: int) -> bytes:
    """Write the header, with a size prefix of that many bytes, and copy all out."""
    alignment = max(builder.minalign, 4)
    start = len(builder.Bytes) - builder.head
    end = (start + prefix_size + 4 + len(identifier) + alignment - 1) & -alignment
    size = end - prefix_size
    header = (size - root).to_bytes(4, "little") + identifier
    if prefix_size:
        header = size.to_bytes(prefix_size, "little") + header
    write_inline(builder, header, alignment)
    builder.finished = True
    return memoryview(builder.Bytes)[builder.head :].tobytes()
