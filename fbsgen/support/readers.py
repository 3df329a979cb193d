"""The bases of generated readers."""

# `typing.Self` needs Python 3.11.
# ruff: noqa: PYI019

from __future__ import annotations

import struct
from typing import Any, ClassVar, Generic, NoReturn, TypeVar

from .errors import VerificationError, past_end, too_deep
from .model import Field, StringType, StructType, TableType
from .scalars import N, Scalar, read_uint32
from .vectors import TableVector, assign, union_member, union_view, vector_view
from .wire import (
    array_elements,
    byte_run,
    byte_view,
    bytes_at,
    elements,
    find_root,
    follow,
    open_struct,
    open_table,
)

Plain = TypeVar("Plain")
# Stands for whatever type the generated accessor declares.
Declared = TypeVar("Declared")
S = TypeVar("S", bound="Struct[Any]")
T = TypeVar("T", bound="Table[Any]")

_ABSENT = range(0)


class Reader(Generic[Plain]):
    __slots__ = ("_buf", "_pos")
    _buf: memoryview
    _pos: int
    _type: ClassVar[Any]

    def unpack(self) -> Plain:
        """A plain object that owns a copy of everything in here."""
        try:
            plain: Plain = self._type.unpack(self._buf, self._pos)
        except (struct.error, OverflowError):
            raise past_end("data").within(self._type.label) from None
        except RecursionError:
            raise too_deep(self._type.label) from None
        return plain

    def to_json(self) -> str:
        """The text that `flatc --json --strict-json` gives, with exact floats."""
        from .json_writing import to_json

        return to_json(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Reader) or other._type is not self._type:
            return NotImplemented
        if other._buf is self._buf and other._pos == self._pos:
            return True
        return bool(self.unpack() == other.unpack())

    def __repr__(self) -> str:
        from .summary import summarize

        return summarize(self)


class Struct(Reader[Plain]):
    __slots__ = ()
    _type: ClassVar[StructType]

    def _read(self, place: int) -> Declared:  # type: ignore[type-var]
        """A member that is a struct or an array."""
        field = self._type.by_place[place]
        buf = self._buf.toreadonly() if field.key else self._buf
        pos = self._pos + place
        value: Declared
        if field.struct:
            value = open_struct(field.struct.reader, buf, pos)
        else:
            value = vector_view(buf, array_elements(buf, pos, field), field)
        return value

    def _assign(self, place: int, value: object) -> None:
        field: Any = self._type.by_place[place]
        assign(self._buf, self._pos + place, field.scalar, value, field.label)


class Table(Reader[Plain]):
    # `_at` holds, for each slot, the field's offset from `_pos`, or 0 if absent.
    __slots__ = ("_at",)
    _at: tuple[int, ...]
    _type: ClassVar[TableType]

    @classmethod
    def from_bytes(
        cls: type[T], data: Any, offset: int = 0, *, size_prefixed: bool = False
    ) -> T:
        """Read a trusted buffer in place, with no copy and no scan."""
        buf, pos = find_root(data, offset, size_prefixed)
        reader: T = open_table(cls, buf, pos)
        return reader

    @classmethod
    def verify(
        cls: type[T],
        data: Any,
        offset: int = 0,
        *,
        size_prefixed: bool = False,
        check_identifier: bool = True,
        check_alignment: bool = True,
        max_depth: int = 64,
        max_tables: int = 1_000_000,
    ) -> T:
        """Check untrusted bytes and return their reader, or raise VerificationError."""
        from .verifier import Verifier

        verifier = Verifier(check_alignment, max_depth, max_tables)
        buf, pos = verifier.run(
            cls._type, data, offset, size_prefixed, check_identifier
        )
        reader: T = open_table(cls, buf, pos)
        return reader

    @classmethod
    def has_identifier(
        cls, data: Any, offset: int = 0, *, size_prefixed: bool = False
    ) -> bool:
        """Whether the buffer has this table's file identifier, if it has one."""
        identifier = cls._type.identifier
        start = offset + (8 if size_prefixed else 4)
        if identifier is None:
            return True
        return offset >= 0 and byte_view(data)[start : start + 4] == identifier

    def has_field(self, name: str) -> bool:
        """Whether the buffer stores a field, rather than leaving it to its default."""
        return self._at[self._type.field(name).place] != 0

    # The accessors for the commonest fields repeat what `wire` does, to save calls.

    def _string(self, slot: int) -> str | None:
        at = self._at[slot]
        if not at:
            return None
        buf = self._buf
        pos = self._pos + at
        try:
            pos += read_uint32(buf, pos)[0]
            return byte_run(read_uint32(buf, pos)[0])(buf, pos + 4)[0].decode()
        except struct.error:
            raise past_end("string").within(self._field(slot).label) from None

    def _numbers(self, slot: int, scalar: Scalar[N]) -> memoryview[N]:
        at = self._at[slot]
        buf = self._buf
        pos = end = 0
        if at:
            pos = self._pos + at
            try:
                pos += read_uint32(buf, pos)[0] + 4
                end = pos + read_uint32(buf, pos - 4)[0] * scalar.size
            except struct.error:
                end = len(buf) + 1
            if end > len(buf):
                raise past_end("vector").within(self._field(slot).label)
        view: memoryview[Any] = buf[pos:end].cast(scalar.code)
        return view

    def _struct(self, slot: int, cls: type[S]) -> S | None:
        at = self._at[slot]
        if not at:
            return None
        reader = cls()
        reader._buf = self._buf
        reader._pos = self._pos + at
        return reader

    def _table(self, slot: int, cls: type[T]) -> T | None:
        at = self._at[slot]
        if not at:
            return None
        reader: T = open_table(cls, self._buf, follow(self._buf, self._pos + at))
        return reader

    def _tables(self, slot: int) -> TableVector[Any]:
        at, buf, field = self._at[slot], self._buf, self._type.by_place[slot]
        return TableVector(
            buf, elements(buf, self._pos + at, field) if at else _ABSENT, field
        )

    def _vector(self, slot: int) -> Declared:  # type: ignore[type-var]
        field, buf, at = self._type.by_place[slot], self._buf, self._at[slot]
        positions = elements(buf, self._pos + at, field) if at else _ABSENT
        view: Any
        if field.tag:
            view = union_view(buf, positions, field, self._vector(slot - 1))
        else:
            view = vector_view(buf, positions, field)
        vector: Declared = view
        return vector

    def _read(self, slot: int) -> Declared | None:
        """A union, a struct that is a key, or a string behind a 64-bit offset."""
        field: Any = self._field(slot)
        buf, pos = self._buf, self._pos + self._at[slot]
        value: Any
        if not self._at[slot]:
            value = None
        elif field.struct:
            value = open_struct(field.struct.reader, buf.toreadonly(), pos)
        elif isinstance(field.element, StringType):
            value = bytes_at(buf, follow(buf, pos, field.offset_size)).decode()
        else:
            tag = getattr(self, field.tag.name)
            value = union_member(buf, pos, field.element.members.get(tag))
        result: Declared | None = value
        return result

    def _nested(self, slot: int, cls: type[T]) -> T | None:
        return cls.from_bytes(self._vector(slot)) if self._at[slot] else None

    def _flexbuffer(self, slot: int) -> Any:
        from .flex import root_of

        return root_of(self._vector(slot)) if self._at[slot] else None

    def _missing(self, slot: int) -> NoReturn:
        raise VerificationError(
            "the required field is missing", self._field(slot).label
        )

    def _assign(self, slot: int, value: object) -> None:
        field: Any = self._field(slot)
        pos = self._pos + self._at[slot] if self._at[slot] else None
        assign(self._buf, pos, field.scalar, value, field.label)

    def _field(self, slot: int) -> Field:
        return self._type.by_place[slot]
