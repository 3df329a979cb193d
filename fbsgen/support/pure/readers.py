"""What readers and vectors hold, and how they are opened and walked."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, ClassVar, TypeVar

from ..descriptors import Field, Scalar, StringType, StructType, TableType, UnionType
from ..errors import VerificationError, past_end
from ..wire import reading
from ..wire.reading import (
    follow,
    read_int32,
    read_uint32,
    read_vtable,
    text_at,
    value_at,
)

R = TypeVar("R", bound="ReaderBase")


class ReaderBase:
    """The table or struct at `_pos` in `_buf`.

    `_at` is a table's vtable: for each slot, the field's offset from `_pos`, or 0 if
    the field is absent.
    """

    __slots__ = ("_at", "_buf", "_pos")
    _buf: memoryview
    _pos: int
    _at: tuple[int, ...]
    _descriptor: ClassVar[Any]


def open_table(cls: type[R], buf: memoryview, pos: int, source: int = 0) -> R:
    """The reader of the table at `pos`. An error blames its offset, at `source`."""
    reader = cls()
    reader._buf = buf
    reader._pos = pos
    try:
        vtable = pos - read_int32(buf, pos)[0]
        reader._at = read_vtable(buf, vtable, cls._descriptor.slot_count)
    except struct.error:
        raise past_end("table", source) from None
    except VerificationError as error:
        raise error.at(pos) from None
    return reader


def open_struct(cls: type[R], buf: memoryview, pos: int) -> R:
    reader = cls()
    reader._buf = buf
    reader._pos = pos
    return reader


def open_member(field: Field, tag: int, buf: memoryview, pos: int) -> Any:
    """The union's value whose offset is at `pos`, or None if the tag is not known."""
    match member := field.union.members.get(tag):
        case TableType():
            return open_table(member.reader_class, buf, follow(buf, pos), pos)
        case StructType():
            return open_struct(member.reader_class, buf, follow(buf, pos))
        case StringType():
            return text_at(field, buf, pos)
        case None:
            return None


class VectorBase:
    """The elements at `positions`. A vector of unions also has its tags' positions."""

    __slots__ = ("_buf", "_field", "_positions", "_tags")

    def __init__(
        self, buf: memoryview, positions: range, field: Field, tags: range = range(0)
    ) -> None:
        self._buf, self._field = buf, field
        self._positions, self._tags = positions, tags

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            positions, tags = self._positions[index], self._tags[index]
            return type(self)(self._buf, positions, self._field, tags)
        pos = element_position(self._field, self._positions, index)
        if self._tags:
            return _load_union(self._field, self._buf, pos, self._tags[index])
        return _loader(self._field)(self._buf, pos)

    def __iter__(self) -> Iterator[Any]:
        buf, element, positions = self._buf, self._field.element, self._positions
        if isinstance(element, TableType) and positions.step == 4:
            return _tables(element, buf, positions)
        if isinstance(element, UnionType):
            return map(partial(_load_union, self._field, buf), positions, self._tags)
        return map(partial(_loader(self._field), buf), positions)

    def _find(self, key: Any, assume_sorted: bool) -> Any:
        from .key_search import find

        compound = self._field.element
        index = find(compound, self._buf, self._positions, key, assume_sorted)
        return None if index is None else self[index]

    # The native engine overrides these two. Here they decline, so NumPy does the work.

    def _fill_column(
        self, field: Field, offset: int, values: Any, present: Any
    ) -> bool:
        """Copy each table's value at `offset` in an inline field, or return False."""
        return False

    def _text_column(self, field: Field) -> list[str | None] | None:
        """Each table's value of a string field, or None to decline."""
        return None


def element_position(field: Field, positions: range, index: int) -> int:
    try:
        return positions[index]
    except IndexError:
        problem = f"index {index} is out of range for {len(positions)} elements"
        raise IndexError(f"{field.label}: {problem}") from None


@cache
def _loader(field: Field) -> Callable[[memoryview, int], Any]:
    """The function that reads an element of this vector, given its position."""
    match element := field.element:
        case Scalar():
            return partial(value_at, element)
        case StructType():
            return partial(open_struct, element.reader_class)
        case TableType():
            cls = element.reader_class
            return lambda buf, at: open_table(
                cls, buf, at + read_uint32(buf, at)[0], at
            )
        case StringType():
            return partial(text_at, field)
        case UnionType():
            raise TypeError(f"{field.label} is read with its tags")


def _load_union(field: Field, buf: memoryview, pos: int, tag_pos: int) -> Any:
    return open_member(field, field.union.tags.read(buf, tag_pos)[0], buf, pos)


def _tables(table: TableType, buf: memoryview, positions: range) -> Iterator[Any]:
    """Do as `open_table` does for adjacent elements, but decode each vtable once."""
    cls, slot_count = table.reader_class, table.slot_count
    vtables: dict[int, tuple[int, ...]] = {}
    offsets = buf[positions.start : positions.stop].cast("I")
    for pos, offset in zip(positions, offsets):
        reader = cls()
        reader._buf = buf
        reader._pos = pos = pos + offset
        try:
            vtable = pos - read_int32(buf, pos)[0]
        except struct.error:
            raise past_end("table", pos - offset) from None
        at = vtables.get(vtable)
        if at is None:
            if len(vtables) == reading.MAX_VTABLES:
                vtables.clear()
            try:
                at = vtables[vtable] = read_vtable(buf, vtable, slot_count)
            except VerificationError as error:
                raise error.at(pos) from None
        reader._at = at
        yield reader
