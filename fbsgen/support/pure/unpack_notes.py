"""What one unpacking notes about the data that its objects cannot hold."""

import struct
from collections.abc import Sequence
from itertools import compress, count
from typing import Any

from ..descriptors import SINGLE, Field, TableType
from ..wire.reading import is_root, read_uint16
from .marks import Lack
from .tails import MAX_UNKNOWN_SLOTS, is_zero, possible_offsets

# Compiled source that does what `walk = Unpacking(marks)` does, without the slow call.
NEW_UNPACKING = (
    "walk = new(Unpacking); walk.end, walk.marks, walk.opaque = 0, marks, []"
)


class Unpacking:
    """Marks the objects that lack something, if `marks` is true.

    The unpackers raise `end` to the end of the furthest data that they read. `opaque`
    has the position of each field that they could not follow, and that may be an offset.
    """

    __slots__ = ("end", "marks", "opaque")

    def __init__(self, marks: bool) -> None:
        self.end, self.marks = 0, marks
        self.opaque: list[int] = []

    def note_fields(self, obj: Any, buf: memoryview, pos: int, vtable: int) -> None:
        """Look at the slots that are deprecated, or past the last in the schema."""
        if not self.marks:
            return
        table: TableType = obj._descriptor
        first = table.slot_count
        # Another thread may have shrunk the vtable since the unpacker checked it.
        slot_count = max(read_uint16(buf, vtable)[0] // 2 - 2, 0)
        seen = min(slot_count, first + MAX_UNKNOWN_SLOTS)
        length, *offsets = struct.unpack_from(f"<{1 + seen}H", buf, vtable + 2)
        last = slot_count - 1 if seen < slot_count else None
        if (slot := next(compress(count(first), offsets[first:]), last)) is not None:
            obj._lost = (("field", slot, ()),)
        if len(self.opaque) < len(buf):
            retired = [offsets[slot] for slot in table.deprecated if slot < seen]
            self.opaque += possible_offsets(pos, length, retired + offsets[first:])

    def note_members(
        self, obj: Any, field: Field, tags: Sequence[int], sources: Sequence[int]
    ) -> None:
        """Look at a union, or a vector of them, that could not be unpacked in full."""
        if not self.marks:
            return
        lacks: list[Lack] = []
        for index, (tag, source) in enumerate(zip(tags, sources, strict=True)):
            if tag in field.union.members:
                continue
            if source:
                self.opaque.append(source)
            if tag:
                steps = (field.schema_name, index)[: 1 if field.shape is SINGLE else 2]
                lacks.append(("member", int(tag), steps))
        if lacks:
            obj._lost = (*(obj._lost or ()), *lacks)

    def note_tail(self, obj: Any, buf: memoryview, pos: int, end: int) -> None:
        """If the table at `pos` is the buffer's root, look at the bytes from `end` on."""
        needs_look = self.marks and obj._lost is None and is_root(buf, pos)
        if not needs_look or is_zero(buf, end, len(buf)):
            return
        from .extents import tail_size

        if size := tail_size(obj._descriptor, buf, pos, end, self.opaque):
            obj._lost = (("tail", size, ()),)
