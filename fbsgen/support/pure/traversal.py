"""The one traversal of a buffer, for every job that need not be as fast as a reader.

A buffer is made of *parts*: the tables, strings, vectors and union members that offsets
lead to. Each part has a path, a range of bytes and its `children`. Numbers and structs
lie within a table or a vector, so they are no parts of their own.

Nothing here says what is wrong with a buffer: that is the verifier's job. On damaged
bytes the traversal goes as far as they can be read, and never outside the buffer.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress, count
from typing import NamedTuple

from ..descriptors import VECTOR, Element, Field, Scalar, StructType, TableType
from ..paths import Path
from ..wire import reading
from ..wire.reading import follow, read_int32, read_uint16, read_uint32

_USUAL_ALIGNMENT, _PAGE_SIZE = 16, 4096


class Entry(NamedTuple):
    """A slot that a vtable fills. `field` is None if the schema has no field there."""

    slot: int
    name: str
    field: Field | None
    offset: int
    # An unknown field's size is not stored, so it is taken to reach the next field.
    size: int


class Layout:
    """What a vtable says of all the tables of one type that share it."""

    def __init__(self, table: TableType, data: memoryview, vtable: range) -> None:
        """`vtable` has the positions of its bytes, or none if it cannot be read."""
        self.table, self.vtable = table, vtable
        slot_count = len(vtable) // 2 - 2
        slots, table_size = tuple[int, ...](), 0
        if slot_count > 0:
            slots = reading.read_vtable(data, vtable.start, slot_count)
            table_size = read_uint16(data, vtable.start + 2)[0]
        # By slot: where a stored field lies within the table.
        self.offsets = {slot: slots[slot] for slot in compress(count(), slots)}
        bounds = sorted((table_size, *self.offsets.values()))
        self.entries = [self._entry(slot, bounds) for slot in self.offsets]
        self.unknown = [entry for entry in self.entries if entry.field is None]
        ends = (entry.offset + entry.size for entry in self.entries)
        self.size = max(4, table_size if self.unknown else 0, *ends)
        # The fields that lead to a part. A union's tag alone is enough to list it.
        stored = (entry.field for entry in self.entries if entry.field)
        self.links: list[Field] = []
        for field in stored:
            if not field.is_inline:
                self.links.append(field)
            elif field.is_tag and field.slot + 1 not in self.offsets:
                self.links.append(table.by_slot[field.slot + 1])

    def _entry(self, slot: int, bounds: list[int]) -> Entry:
        offset = self.offsets[slot]
        if field := self.table.by_slot.get(slot):
            return Entry(slot, field.schema_name, field, offset, field.size)
        after = bisect_right(bounds, offset)
        size = bounds[after] - offset if after < len(bounds) else 1
        name = self.table.deprecated.get(slot, f"#{slot}")
        return Entry(slot, name, None, offset, size)


@dataclass(slots=True, eq=False)
class Part:
    """What an offset leads to. Positions count from the outermost buffer's start."""

    buffer: Buffer
    path: Path
    # The field that holds it, alone or as an element. A root has none.
    field: Field | None
    # Which member of a union it is, or else 0.
    tag: int
    # The position and the size of the offset.
    source: int
    source_size: int
    # Its own bytes, without its children's. In a damaged buffer they may not all exist.
    start: int
    end: int

    @property
    def is_cut(self) -> bool:
        return self.end > self.buffer.end

    def children(self) -> Iterable[Part]:
        return ()


@dataclass(slots=True, eq=False)
class Table(Part):
    layout: Layout

    def position(self, field: Field) -> int:
        """Where a field lies, or 0 if it is not stored or cannot be read."""
        offset = self.layout.offsets.get(field.slot)
        if offset and self.start + offset + field.size <= self.buffer.end:
            return self.start + offset
        return 0

    def child(self, field: Field) -> Part | None:
        """The part behind a field that is an offset, if there is one."""
        buffer, source = self.buffer, self.position(field)
        path = (*self.path, field.schema_name)
        if field.shape is VECTOR:
            if not source:
                return None
            tags = self.child(field.tag_field) if field.tag_field else None
            tag_positions = tags.elements if isinstance(tags, Vector) else range(0)
            return buffer.vector(path, field, source, tag_positions)
        if field.tag_field:
            tag = buffer.tag(field, self.position(field.tag_field))
            return buffer.member(path, field, tag, source) if tag or source else None
        if not source:
            return None
        return buffer.value(field.element, path, field, 0, source, field.size)

    def children(self) -> Iterable[Part]:
        links = self.layout.links
        return filter(None, map(self.child, links)) if links else ()


@dataclass(slots=True, eq=False)
class Vector(Part):
    field: Field
    # The number of elements that it claims to have.
    length: int
    # The positions of the elements that can be read and, for unions, of their tags.
    elements: range
    tags: range

    @property
    def has_offsets(self) -> bool:
        """Whether its elements lead to parts, rather than being numbers or structs."""
        return not isinstance(self.field.element, (Scalar, StructType))

    def child(self, index: int) -> Part:
        """The part behind an element of a vector that `has_offsets`."""
        buffer, field = self.buffer, self.field
        path, source = (*self.path, index), self.elements[index]
        if not field.tag_field:
            return buffer.value(field.element, path, field, 0, source, 4)
        if tag := buffer.tag(field, self.tags[index]):
            return buffer.member(path, field, tag, source)
        return Vacancy(buffer, path, field, 0, source, 4, source, source)

    def children(self) -> Iterable[Part]:
        """The elements or, if the bytes are a nested buffer, its root."""
        field, elements = self.field, self.elements
        if field.nested:
            data = self.buffer.data[: elements.stop]
            nested = Buffer(data, self.buffer.layouts, elements.start)
            return nested.roots(field.nested, self.path, elements.start)
        if field.tag_field:
            elements = elements[: len(self.tags)]
        return map(self.child, range(len(elements))) if self.has_offsets else ()


@dataclass(slots=True, eq=False)
class String(Part):
    @property
    def text(self) -> memoryview:
        return self.buffer.data[self.start + 4 : self.end - 1]


@dataclass(slots=True, eq=False)
class Struct(Part):
    """A struct that is a member of a union, and so lies behind an offset."""

    struct: StructType


@dataclass(slots=True, eq=False)
class Opaque(Part):
    """A union that cannot be followed, and so has no bytes that are known to be its.

    The schema does not list its member, or its `tag` or its `source` is 0.
    """

    field: Field


@dataclass(slots=True, eq=False)
class Vacancy(Part):
    """An element of a vector of unions that holds nothing. Its offset means nothing."""


class Layouts:
    """Decodes the vtables of a buffer and of those nested in it, and keeps the results.

    The verifier does not pay for slots that the schema lacks, and a vtable can have
    32,000. So `charge` is told of each one decoded, and may raise to end the traversal.
    """

    def __init__(self, charge: Callable[[Layout], None], max_kept: int = -1) -> None:
        self._charge, self._max_kept = charge, max_kept
        self._kept: dict[tuple[TableType, int, int, int], Layout] = {}

    def of(self, table: TableType, buffer: Buffer, pos: int) -> Layout:
        """The layout of the table at `pos`, which is empty if it cannot be read."""
        data, start, end = buffer.data, buffer.start, buffer.end
        at = pos - read_int32(data, pos)[0] if pos + 4 <= end else -1
        key = table, at, start, end
        layout = self._kept.get(key)
        if layout is None:
            size = max(2, read_uint16(data, at)[0]) if start <= at <= end - 2 else 0
            if size % 2 or at + size > end:
                size = 0
            if len(self._kept) == self._max_kept:
                self._kept.clear()
            layout = self._kept[key] = Layout(table, data, range(at, at + size))
            self._charge(layout)
        return layout


class Buffer:
    """A buffer from `start` to the end of `data`, which makes the parts within it."""

    def __init__(self, data: memoryview, layouts: Layouts, start: int = 0) -> None:
        self.data, self.layouts = data, layouts
        self.start, self.end = start, len(data)

    def roots(self, table: TableType, path: Path, source: int) -> list[Part]:
        """The table that a header at `source` leads to, unless the header is cut."""
        has_header = source + 8 <= self.end
        return [self.value(table, path, None, 0, source, 4)] if has_header else []

    def table_at(self, table: TableType, path: Path, start: int) -> Table:
        """A table whose position is known, as a reader's is."""
        layout = self.layouts.of(table, self, start)
        return Table(self, path, None, 0, 0, 0, start, start + layout.size, layout)

    def value(
        self,
        element: Element,
        path: Path,
        field: Field | None,
        tag: int,
        source: int,
        size: int,
    ) -> Part:
        """The table, struct or string behind the offset of `size` bytes at `source`."""
        start = follow(self.data, source, size)
        if isinstance(element, TableType):
            layout = self.layouts.of(element, self, start)
            end = start + layout.size
            return Table(self, path, field, tag, source, size, start, end, layout)
        if isinstance(element, StructType):
            end = start + element.size
            return Struct(self, path, field, tag, source, size, start, end, element)
        length = read_uint32(self.data, start)[0] if start + 4 <= self.end else 0
        return String(self, path, field, tag, source, size, start, start + length + 5)

    def tag(self, field: Field, pos: int) -> int:
        return field.union.tags.read(self.data, pos)[0] if pos else 0

    def member(self, path: Path, field: Field, tag: int, source: int) -> Part:
        member = field.union.members.get(tag)
        if member and source:
            return self.value(member, path, field, tag, source, 4)
        return Opaque(self, path, field, tag, source, 4, source, source)

    def vector(self, path: Path, field: Field, source: int, tags: range) -> Vector:
        size, step = field.size, field.element_size
        start = follow(self.data, source, size)
        # `reading.elements` would refuse a vector that is cut short.
        _, _, header = reading.child_layout(field)
        first = start + header
        length = int.from_bytes(self.data[start:first], "little")
        end = readable = first + length * step
        if end > self.end:
            readable = first + max(0, self.end - first) // step * step
        elements = range(first, readable, step)
        return Vector(
            self, path, field, 0, source, size, start, end, length, elements, tags
        )


def walk(roots: Iterable[Part], visit: Callable[[Part], Iterable[Part]]) -> None:
    """Visit each root, and then the children that `visit` returns, depth first.

    A part that is shared is visited once for each path to it. The walk keeps its own
    stack, so Python's limit on recursion does not apply.
    """
    stack = [iter(roots)]
    while stack:
        for part in stack[-1]:
            if children := visit(part):
                stack.append(iter(children))
                break
        else:
            stack.pop()


def is_padding(data: memoryview, start: int, end: int, alignment: int) -> bool:
    """Whether these bytes are zeros, and few enough to do no more than align `end`.

    A writer may align to more than its schema asks, and the position then shows it.
    """
    widest = max(_USUAL_ALIGNMENT, alignment, min(end & -end, _PAGE_SIZE))
    return end - start < widest and not any(data[start:end])
