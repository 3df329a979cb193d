"""Sequences that read their elements from the buffer when asked."""

# `typing.Self` needs Python 3.11.
# ruff: noqa: PYI019

from __future__ import annotations

import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, overload

from .errors import VerificationError, past_end
from .model import Element, Field, RecordType, StringType, StructType, TableType
from .scalars import Scalar, read_int32, read_uint32
from .wire import bytes_at, follow, open_struct, open_table

T = TypeVar("T")
V = TypeVar("V", bound="Vector[Any]")

# How many decoded vtables one pass over a vector keeps.
MAX_VTABLES = 4096


class Vector(Sequence[T]):
    """A vector or a fixed array, in place. It equals a list of its elements."""

    __slots__ = ("_buf", "_field", "_positions")

    def __init__(self, buf: memoryview, positions: range, field: Field) -> None:
        self._buf = buf
        self._positions = positions
        self._field = field

    def _load(self, pos: int) -> Any:
        return bytes_at(self._buf, follow(self._buf, pos)).decode()

    def _part(self: V, part: slice) -> V:
        return type(self)(self._buf, self._positions[part], self._field)

    def _position(self, index: int) -> int:
        try:
            return self._positions[index]
        except IndexError:
            problem = f"index {index} is out of range for {len(self)} elements"
            raise IndexError(f"{self._field.label}: {problem}") from None

    def __len__(self) -> int:
        return len(self._positions)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self: V, index: slice) -> V: ...

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._part(index)
        return self._load(self._position(index))

    def __iter__(self) -> Iterator[T]:
        return map(self._load, self._positions)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vector | list | tuple):
            return NotImplemented
        return len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        from .summary import summarize

        return summarize(self)


class EnumVector(Vector[T]):
    __slots__ = ()

    def _load(self, pos: int) -> Any:
        scalar: Any = self._field.element
        return scalar.value_at(self._buf, pos)

    def __setitem__(self, index: int, value: T) -> None:
        field: Any = self._field
        if field.tagged:
            raise TypeError(f"{field.label}: a union's tags cannot be assigned")
        assign(self._buf, self._position(index), field.element, value, field.label)


class UnionVector(Vector[T]):
    __slots__ = ("_tags",)
    _tags: Vector[Any]

    def _load(self, pos: int) -> Any:
        union: Any = self._field.element
        tag = self._tags[self._positions.index(pos)]
        return union_member(self._buf, pos, union.members.get(tag))

    def _part(self, part: slice) -> UnionVector[T]:
        vector = super()._part(part)
        vector._tags = self._tags[part]
        return vector


class _RecordVector(Vector[T]):
    __slots__ = ()

    def _record_position(self, pos: int) -> int:
        return pos

    def find(self, key: Any) -> T | None:
        """The element with this key, by binary search; the vector must be sorted."""
        from .keys import key_of_value

        record: Any = self._field.element
        wanted = key_of_value(record, key)
        if wanted is None:
            return None
        buf, key_at, locate = self._buf, record.key_at, self._record_position
        positions = self._positions
        index = bisect_left(positions, wanted, key=lambda pos: key_at(buf, locate(pos)))
        if index < len(positions) and key_at(buf, locate(positions[index])) == wanted:
            return self[index]
        return None

    def column(self, name: str) -> Any:
        """One field of every element, as a NumPy array; "pos.x" is a struct's."""
        from .column_reading import read_column

        record = self._field.element
        assert isinstance(record, RecordType)
        return read_column(self._buf, self._positions, record, name)


class StructVector(_RecordVector[T]):
    """Structs. `numpy.asarray` views them as a structured array."""

    __slots__ = ()

    def _load(self, pos: int) -> Any:
        record: Any = self._field.element
        return open_struct(record.reader, self._buf, pos)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        from .arrays import dtype_of, numpy, strided_view

        view = strided_view(self._buf, self._positions, dtype_of(self._field.element))
        return (numpy().array if copy else numpy().asarray)(view, dtype)


class TableVector(_RecordVector[T]):
    """Tables."""

    __slots__ = ()

    def _record_position(self, pos: int) -> int:
        return pos + read_uint32(self._buf, pos)[0]

    def _load(self, pos: int) -> Any:
        record: Any = self._field.element
        buf = self._buf
        return open_table(record.reader, buf, pos + read_uint32(buf, pos)[0])

    def __iter__(self) -> Iterator[T]:
        record: Any = self._field.element
        buf, cls, vtable_at = self._buf, record.reader, record.vtable_at
        vtables: dict[int, tuple[int, ...]] = {}
        positions = self._positions
        if positions.step == 4:
            offsets: Any = buf[positions.start : positions.stop].cast("I")
        else:
            offsets = [read_uint32(buf, pos)[0] for pos in positions]
        for pos, offset in zip(positions, offsets):
            reader = cls()
            reader._buf = buf
            reader._pos = pos = pos + offset
            try:
                vtable = pos - read_int32(buf, pos)[0]
            except struct.error:
                raise past_end("table") from None
            at = vtables.get(vtable)
            if at is None:
                if len(vtables) == MAX_VTABLES:
                    vtables.clear()
                at = vtables[vtable] = vtable_at(buf, vtable)
            reader._at = at
            yield reader


def vector_view(buf: memoryview, positions: range, field: Field) -> Any:
    """The view that suits a field's elements, unions aside."""
    element = field.element
    if isinstance(element, Scalar):
        if element.members is None:
            return buf[positions.start : positions.stop].cast(element.code)
        return EnumVector(buf, positions, field)
    if isinstance(element, TableType):
        return TableVector(buf, positions, field)
    if isinstance(element, StructType):
        return StructVector(buf, positions, field)
    return Vector(buf, positions, field)


def union_view(
    buf: memoryview, positions: range, field: Field, tags: Vector[Any]
) -> UnionVector[Any]:
    if len(tags) != len(positions):
        problem = f"{len(positions)} values have {len(tags)} tags"
        raise VerificationError(problem, field.label)
    vector: UnionVector[Any] = UnionVector(buf, positions, field)
    vector._tags = tags
    return vector


def union_member(buf: memoryview, pos: int, member: Element | None) -> Any:
    """The value whose offset is at `pos`; None for a member that is not known."""
    if isinstance(member, TableType):
        return open_table(member.reader, buf, follow(buf, pos))
    if isinstance(member, StructType):
        return open_struct(member.reader, buf, follow(buf, pos))
    if isinstance(member, StringType):
        return bytes_at(buf, follow(buf, pos)).decode()
    return None


def assign(
    buf: memoryview, pos: int | None, scalar: Scalar[Any], value: object, label: str
) -> None:
    """Overwrite one scalar. `pos` is None for a field that is not stored."""
    if buf.readonly:
        raise TypeError(
            f"{label} is read-only: only a writable buffer, such as a bytearray,"
            " can be edited, and never a key"
        )
    if pos is None:
        raise ValueError(
            f"{label} is not stored in this buffer, so it cannot be assigned in place:"
            " unpack() it, change the object and call to_bytes(), or write the buffer"
            " with builder.ForceDefaults(True)"
        )
    if pos + scalar.size > len(buf):
        raise past_end("field")
    buf[pos : pos + scalar.size] = scalar.pack(scalar.check(value, label))
