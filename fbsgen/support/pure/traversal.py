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
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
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
        self.links: list[Field] = []
        for field in filter(None, map(table.by_slot.get, self.offsets)):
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
    # The position of the offset.
    source: int
    # Its own bytes, without its children's. In a damaged buffer they may not all exist.
    start: int
    end: int

    @property
    def source_size(self) -> int:
        """The size of the offset. Those of roots and of elements always have 4 bytes."""
        return self.field.size if self.field and isinstance(self.path[-1], str) else 4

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
            tags = self.child(field.tag_field) if field.tag_field else None
            return buffer.vector(path, field, source, tags) if source else None
        if field.tag_field:
            tag = buffer.tag(field, self.position(field.tag_field))
            return buffer.member(path, field, tag, source) if tag or source else None
        return buffer.value(field.element, path, field, source) if source else None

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
            return buffer.value(field.element, path, field, source)
        if tag := buffer.tag(field, self.tags[index]):
            return buffer.member(path, field, tag, source)
        return Vacancy(buffer, path, field, 0, source, source, source)

    def children(self) -> Iterable[Part]:
        """The elements or, if the bytes are a nested buffer, its root."""
        field, elements = self.field, self.elements
        if field.nested:
            nested = self.buffer.nested(elements)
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


class Buffer:
    """The bytes of `data` from `start` to `end`. It makes the parts within them.

    The verifier does not pay for slots that the schema lacks, and a vtable can have
    32,000. So `charge` is told of each one decoded, and may raise to end the traversal.
    """

    def __init__(
        self,
        data: memoryview,
        charge: Callable[[Layout], None],
        kept: int | None = None,
    ) -> None:
        """`kept` limits how many decoded vtables are remembered."""

        @lru_cache(kept)
        def decode(table: TableType, at: int, start: int, end: int) -> Layout:
            size = max(2, read_uint16(data, at)[0]) if start <= at <= end - 2 else 0
            is_readable = size % 2 == 0 and at + size <= end
            layout = Layout(table, data, range(at, at + size if is_readable else at))
            charge(layout)
            return layout

        self.data, self.start, self.end, self._decode = data, 0, len(data), decode

    def nested(self, span: range) -> Buffer:
        inner = copy(self)
        inner.data, inner.start, inner.end = (
            self.data[: span.stop],
            span.start,
            span.stop,
        )
        return inner

    def roots(self, table: TableType, path: Path, source: int) -> list[Part]:
        """The table that a header at `source` leads to, unless the header is cut."""
        return [self.value(table, path, None, source)] if source + 8 <= self.end else []

    def layout(self, table: TableType, pos: int) -> Layout:
        """The layout of the table at `pos`, which is empty if it cannot be read."""
        at = pos - read_int32(self.data, pos)[0] if pos + 4 <= self.end else -1
        return self._decode(table, at, self.start, self.end)

    def value(
        self, of: Element, path: Path, field: Field | None, source: int, tag: int = 0
    ) -> Part:
        """The table, struct or string behind the offset at `source`."""
        size = field.size if field and field.shape is not VECTOR else 4
        start = follow(self.data, source, size)
        if isinstance(of, TableType):
            layout = self.layout(of, start)
            end = start + layout.size
            return Table(self, path, field, tag, source, start, end, layout)
        if isinstance(of, StructType):
            return Struct(self, path, field, tag, source, start, start + of.size, of)
        length = read_uint32(self.data, start)[0] if start + 4 <= self.end else 0
        return String(self, path, field, tag, source, start, start + length + 5)

    def tag(self, field: Field, pos: int) -> int:
        return field.union.tags.read(self.data, pos)[0] if pos else 0

    def member(self, path: Path, field: Field, tag: int, source: int) -> Part:
        if source and (member := field.union.members.get(tag)):
            return self.value(member, path, field, source, tag)
        return Opaque(self, path, field, tag, source, source, source)

    def vector(self, path: Path, field: Field, source: int, tags: Part | None) -> Part:
        start, step = follow(self.data, source, field.size), field.element_size
        # `reading.elements` would refuse a vector that is cut short.
        _, _, header = reading.child_layout(field)
        first = start + header
        length = int.from_bytes(self.data[start:first], "little")
        end = readable = first + length * step
        if end > self.end:
            readable = first + max(0, self.end - first) // step * step
        elements = range(first, readable, step)
        at = tags.elements if isinstance(tags, Vector) else range(0)
        return Vector(self, path, field, 0, source, start, end, length, elements, at)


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
