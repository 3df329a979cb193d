"""Writes a table one field at a time, and gives any table its vtable."""

# A comparison is much faster than a call of `max`.
# ruff: noqa: PLR1730

import functools
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import PACK_ERRORS, SHARES_VTABLES, Builder, bytes_packer, grow, placements

# Takes the builder, a slot, a value, the field's default and the field's label.
AddNumber = Callable[[Builder, int, Any, Any, str], None]
# Takes the builder, a slot, an offset and the field's label.
AddOffset = Callable[[Builder, int, Any, str], None]

SOFFSET_PLACEMENTS = placements("i")


def start_table(builder: Builder, slot_count: int) -> None:
    """Open a table as flatc's code does: a subclass gets its `StartObject` called."""
    if builder.nested or type(builder) is not Builder:
        builder.StartObject(slot_count)
        return
    builder.current_vtable = [0] * slot_count
    builder.objectEnd = len(builder.Bytes) - builder.head
    builder.nested = True


def table_opener(slot_count: int) -> Callable[[Builder], None]:
    """Make a function that opens a table with that many slots."""

    def start(builder: Builder) -> None:
        if builder.nested:
            builder.assertNotNested()
        builder.current_vtable = [0] * slot_count
        builder.objectEnd = len(builder.Bytes) - builder.head
        builder.nested = True

    return start


def open_slots(builder: Builder, label: str) -> list[int]:
    """The offset of each field that the open table has so far, or 0."""
    slots: list[int] | None = builder.current_vtable
    if slots is None:
        builder.assertNested()
        raise ValueError(f"{label}: call start() first")
    return slots


def number_adder(
    code: str,
    usual: type,
    otherwise: AddNumber,
    rounds: bool = False,
    subclasses: bool = True,
) -> AddNumber:
    """Make a function that adds a number of the `usual` type to the open table.

    It calls `otherwise` for any other value, and for one that does not fit. With
    `rounds` it also does so for a float so near the default that both may be stored
    alike. Without `subclasses` it does so whenever the builder is of a subclass.
    """
    any_type = usual is object
    size, ways = struct.calcsize(f"<{code}"), placements(code)

    def add(b: Builder, slot: int, value: Any, default: Any, label: str = "") -> None:
        slots = b.current_vtable
        if (
            slots is not None
            and (subclasses or type(b) is Builder)
            and (type(value) is usual or any_type or isinstance(value, usual))
        ):
            if rounds and default is not None:
                gap = value - default
                if not gap * gap > default * default * 1e-12 + 1e-88:
                    return otherwise(b, slot, value, default, label)
            elif value == default and not b.forceDefaults:
                return
            head, buf = b.head, b.Bytes
            if head < 16:
                head, buf = grow(b, 16), b.Bytes
            start = len(buf) - head
            taken, pack = ways[start % size]
            head -= taken
            try:
                pack(buf, head, value)
            except PACK_ERRORS:
                pass
            else:
                slots[slot] = start + taken
                b.head = head
                if b.minalign < size:
                    b.minalign = size
                return
        otherwise(b, slot, value, default, label)

    # With a code object of its own, Python specializes the function for its one type.
    add.__code__ = add.__code__.replace()
    return add


def offset_adder(code: str, otherwise: AddOffset, subclasses: bool = True) -> AddOffset:
    """Make a function that adds a valid offset, and otherwise calls `otherwise`."""
    size, ways = struct.calcsize(f"<{code}"), placements(code)

    def add(builder: Builder, slot: int, offset: Any, label: str = "") -> None:
        if not subclasses and type(builder) is not Builder:
            otherwise(builder, slot, offset, label)
            return
        slots, head, buf = builder.current_vtable, builder.head, builder.Bytes
        start = len(buf) - head
        if slots is None or type(offset) is not int or not 0 < offset <= start:
            otherwise(builder, slot, offset, label)
            return
        if head < 16:
            head, buf = grow(builder, 16), builder.Bytes
        taken, pack = ways[start % size]
        slots[slot] = end = start + taken
        builder.head = head = head - taken
        pack(buf, head, end - offset)
        if builder.minalign < size:
            builder.minalign = size

    return add


def run_adder(
    runs: Sequence[int | None], otherwise: Callable[[Builder, int, Any], None]
) -> Callable[[Builder, int, Any], None]:
    """Make a function that adds the offset of what is plainly a string or a vector.

    `runs` has, by slot, the size of a vector's element, 0 for a string, or None. This is
    the usual case of the test in offsets.py, spelled out because a call is slow.
    Every other slot, and every doubt, is left to `otherwise`.
    """
    read, ways = struct.Struct("<I").unpack_from, placements("I")

    def add(builder: Builder, slot: int, offset: Any) -> None:
        slots, head, buf = builder.current_vtable, builder.head, builder.Bytes
        start = len(buf) - head
        size = runs[slot]
        if size is None or not slots or head < 8 or type(offset) is not int:
            return otherwise(builder, slot, offset)
        if offset <= 0 or offset > start or offset % 4:
            return otherwise(builder, slot, offset)
        (count,) = read(buf, -offset)
        room = offset - 4
        # A vector must fit. So must a string, which also ends in a zero.
        if (count * size > room) if size else (count >= room or buf[count - room]):
            return otherwise(builder, slot, offset)
        # This may be a table, whose first bytes give the size of the vtable in front.
        if count and (front := offset + count) <= start and buf[-front] == count % 256:
            return otherwise(builder, slot, offset)
        taken, pack = ways[start % 4]
        slots[slot] = end = start + taken
        builder.head = head = head - taken
        pack(buf, head, end - offset)

    return add


def struct_adder(
    sizes: Mapping[int, int], otherwise: Callable[[Builder, int, Any], None]
) -> Callable[[Builder, int, Any], None]:
    """Make a function that adds a struct which is the last thing in the open table.

    `sizes` has the size of the struct in each slot. All else is left to `otherwise`.
    """

    def add(builder: Builder, slot: int, offset: Any) -> None:
        slots = builder.current_vtable
        if not slots or type(offset) is not int:
            return otherwise(builder, slot, offset)
        written = len(builder.Bytes) - builder.head
        if offset != written or offset - sizes[slot] < builder.objectEnd:
            return otherwise(builder, slot, offset)
        slots[slot] = offset

    return add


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
    """Give the table just written a vtable that we have not yet used in this builder.

    `vtables` finds each by its bytes, for us, and by its `key`, for the runtime. So if
    the runtime has written the same one, that is shared.
    """
    vtables, head = builder.vtables, builder.head
    table = len(builder.Bytes) - head
    if key in vtables:
        vtables[vtable] = vtables[key]
        struct.pack_into("<i", builder.Bytes, head, vtables[key] - table)
        return
    size = len(vtable)
    builder.head = head = (head if head >= size else grow(builder, size)) - size
    bytes_packer(size, "i")(builder.Bytes, head, vtable, size)
    vtables[vtable] = vtables[key or vtable] = table + size


def table_ender(label: str) -> Callable[[Builder], int]:
    """Make a function that ends the open table, and returns its offset."""

    def end_table(builder: Builder) -> int:
        slots = builder.current_vtable or open_slots(builder, label)
        head = builder.head
        start: int = len(builder.Bytes) - head
        taken, pack = SOFFSET_PLACEMENTS[start % 4]
        end = start + taken
        builder.head = head = (head if head >= 8 else grow(builder, 8)) - taken
        size = end - builder.objectEnd
        if size > 0xFFFF:
            raise too_large(label, size)
        entries = [size]
        for offset in slots:
            entries.append(offset and end - offset)
        vtable, key = vtable_for(*entries)
        shared = builder.vtables.get(vtable, 0)
        pack(builder.Bytes, head, shared - end)
        if not shared:
            builder.minalign = max(builder.minalign, 4)
            add_vtable(builder, vtable, key)
        builder.current_vtable, builder.nested = None, False
        return end

    return end_table
