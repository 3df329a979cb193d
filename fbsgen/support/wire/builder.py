"""The only code that knows the insides of `flatbuffers.Builder`.

A builder fills `Bytes` from the end down to `head`, and an offset is a distance
from the end. `Clear()` leaves old bytes behind, so padding is always written.
The support of `fbsgen flatc` is made from this file too, so it imports no sibling.
"""

# A comparison is much faster than a call of `max`.
# ruff: noqa: PLR1730

import contextlib
import functools
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from flatbuffers.builder import (  # type: ignore[import-untyped, unused-ignore]
    Builder,
    BuilderSizeError,
)

__all__ = ["Builder", "BuilderSizeError"]

# Takes the builder, a slot, a value, the field's default and the field's label.
AddNumber = Callable[[Builder, int, Any, Any, str], None]
# Takes the builder, a slot, an offset and the field's label.
AddOffset = Callable[[Builder, int, Any, str], None]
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


SOFFSET_PLACEMENTS = placements("i")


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


def finish(builder: Builder, root: int, identifier: bytes, prefix_size: int) -> None:
    """Write the header, with a size prefix of that many bytes."""
    head, alignment = builder.head, prefix_size or 4
    if alignment < builder.minalign:
        alignment = builder.minalign
    start = len(builder.Bytes) - head
    taken = prefix_size + 4 + len(identifier)
    taken += -(start + taken) % alignment
    size = start + taken - prefix_size
    header = (size - root).to_bytes(4, "little") + identifier
    if prefix_size:
        header = size.to_bytes(prefix_size, "little") + header
    builder.head = head = (head if head >= taken else grow(builder, taken)) - taken
    bytes_packer(taken)(builder.Bytes, head, header)
    builder.minalign, builder.finished = alignment, True


def written_bytes(builder: Builder) -> bytes:
    return memoryview(builder.Bytes)[builder.head :].tobytes()


class SparseBuilder(Builder):  # type: ignore[misc, unused-ignore]
    """Leaves a hole for each large vector, instead of copying the caller's data in.

    `pieces` fills the holes. Large storage is an anonymous mmap, in which the pages
    of a hole are never touched, and so take no memory.
    """

    # The offset at which each hole starts, and the bytes that belong there.
    holes: list[tuple[int, Any]] | None = None

    def leave_hole(self, offset: int, data: Any) -> None:
        self.holes = self.holes or []
        self.holes.append((offset, data))

    def pieces(self) -> list[Any]:
        """All that has been written, in order."""
        view, start, pieces = memoryview(self.Bytes), self.head, []
        for offset, data in reversed(self.holes or ()):
            pieces += [view[start : len(view) - offset], data]
            start = len(view) - offset + len(data)
        return [*pieces, view[start:]]

    def _move_sparsely(self, size: int) -> None:
        import mmap

        storage, start = mmap.mmap(-1, size), size - size_of(self)
        # Every second piece belongs in a hole, and is skipped.
        for index, piece in enumerate(self.pieces()):
            if index % 2 == 0:
                storage[start : start + len(piece)] = piece
            start += len(piece)
        self.Bytes = storage
