"""Decodes a whole vtable, with the slots that the schema does not know."""

import struct
from bisect import bisect_right
from typing import NamedTuple

from fbsgen.inspection.text import joined, type_name
from fbsgen.support.descriptors import Field, TableType


class Stored(NamedTuple):
    slot: int
    offset: int
    name: str
    field: Field | None
    # The bytes up to the next field: all that is known of an unknown one's size.
    room: int


class Vtable(NamedTuple):
    table: TableType
    stored: list[Stored]
    # The names of the required fields that it lacks.
    missing: list[str]

    def describe(self) -> str:
        ordered = sorted(self.stored, key=lambda stored: stored.offset)
        entries = joined(f"{stored.name} +{stored.offset}" for stored in ordered)
        return f"vtable of {type_name(self.table)}: {entries or 'no fields'}"


def read_vtable(table: TableType, buf: memoryview, pos: int, size: int) -> Vtable:
    entries = struct.unpack_from(f"<{size // 2}H", buf, pos)
    offsets = {slot: offset for slot, offset in enumerate(entries[2:]) if offset}
    # The second entry is the table's size.
    bounds = sorted(entries[1:])
    stored = []
    for slot, offset in offsets.items():
        field = table.by_slot.get(slot)
        name = field.schema_name if field else table.deprecated.get(slot, f"#{slot}")
        after = bisect_right(bounds, offset)
        room = bounds[after] - offset if after < len(bounds) else 1
        stored.append(Stored(slot, offset, name, field, room))
    lacking = (f for f in table.fields if f.required and f.slot not in offsets)
    return Vtable(table, stored, [field.schema_name for field in lacking])
