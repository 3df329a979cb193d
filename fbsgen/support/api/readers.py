"""The bases of generated readers."""

# `typing.Self` needs Python 3.11.
# ruff: noqa: PYI019

from __future__ import annotations

import struct
from collections.abc import Callable
from types import GenericAlias
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NoReturn, TypeVar

from ..descriptors import Field, N, Scalar, StructType, TableType
from ..engine import ReaderBase, engine
from ..errors import (
    VerificationError,
    not_utf8,
    release_frames,
)
from ..pure.readers import R, open_member, open_struct, open_table
from ..wire import reading
from ..wire.reading import byte_run, follow, numbers, read_uint32, text_at
from .vectors import Vector, assign, vector_class

if TYPE_CHECKING:
    from ..protocols import Codec, TableCodec

Object = TypeVar("Object")
# This stands for whatever type the generated accessor declares.
Declared = TypeVar("Declared")
S = TypeVar("S", bound="Struct[Any]")
T = TypeVar("T", bound="Table[Any]")

_ABSENT = range(0)


class Reader(ReaderBase, Generic[Object]):
    __slots__ = ()
    if TYPE_CHECKING:
        _codec: ClassVar[Codec]
    # Every generated reader subscripts its base, and `Generic` is slow at that.
    __class_getitem__: Any = classmethod(GenericAlias)

    @engine.shortcut("unpack")
    def unpack(self, *, copy: bool = True, ignore_unknown: bool = False) -> Object:
        """The object with this data. Without `copy`, vectors of numbers stay views.

        If it lacks data that the bytes held, writing it raises DataLossError, unless
        `ignore_unknown` is given here.
        """
        try:
            obj: Object = self._codec.unpack(self, copy, ignore_unknown)
        except ValueError as error:
            # This frame is still running, so `release_frames` cannot clear it.
            del self
            release_frames(error)
            raise
        return obj

    def to_json(
        self,
        *,
        defaults: bool = False,
        indent: int | None = 2,
        ascii: bool = True,
        quote_nan: bool = False,
    ) -> str:
        """The text that `flatc --json --strict-json` gives, with exact floats.

        `defaults` adds absent scalars, `indent=None` gives one line, `ascii=False`
        leaves text unescaped, and `quote_nan` puts `nan` and `inf` in quotes.
        """
        options = (defaults, indent, ascii, quote_nan)
        try:
            return self._codec.to_json(self, options)
        except ValueError as error:
            del self
            release_frames(error)
            raise

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Reader) or other._descriptor is not self._descriptor:
            return NotImplemented
        if other._buf is self._buf and other._pos == self._pos:
            return True
        from .equality import same_data

        return same_data(self, other)

    def __copy__(self: R) -> R:
        is_table = isinstance(self, Table)
        return (open_table if is_table else open_struct)(
            type(self), self._buf, self._pos
        )

    def __reduce__(self) -> Any:
        return type(self), (), self.__getstate__()

    def __getstate__(self) -> Any:
        from .pickling import reader_state

        return reader_state(self)

    def __setstate__(self, state: Any) -> None:
        from .pickling import restore_reader

        restore_reader(self, state)

    @classmethod
    def _restore_vector(
        cls, name: str, buf: memoryview, positions: range, tags: range, *unknown: Any
    ) -> Vector[Any]:
        """Stored pickles of vectors name this method."""
        from .pickling import check_still_unknown

        check_still_unknown(unknown)
        # The native engine learns of a type's fields when a reader of it is opened.
        open_struct(cls, buf, 0)
        field = cls._descriptor.by_name[name]
        return vector_class(field)(buf, positions, field, tags)

    def __repr__(self) -> str:
        from .summary import summarize

        return summarize(self)


class Struct(Reader[Object]):
    __slots__ = ()
    _descriptor: ClassVar[StructType]

    def _read_struct(self, offset: int, cls: type[S]) -> S:
        return open_struct(cls, self._member(offset)[0], self._pos + offset)

    def _read_array(self, offset: int, view: Callable[..., Declared]) -> Declared:
        buf, field = self._member(offset)
        return view(buf, reading.array_elements(buf, self._pos + offset, field), field)

    def _assign(self, offset: int, value: object) -> None:
        assign(self._buf, self._pos + offset, self._descriptor.by_offset[offset], value)

    def _member(self, offset: int) -> tuple[memoryview, Field]:
        """The buffer and the field. Keys are read-only, to keep vectors sorted."""
        field = self._descriptor.by_offset[offset]
        return self._buf.toreadonly() if field.key else self._buf, field


class Table(Reader[Object]):
    __slots__ = ()
    _descriptor: ClassVar[TableType]
    if TYPE_CHECKING:
        _codec: ClassVar[TableCodec]

    @classmethod
    @engine.shortcut("open")
    def from_bytes(
        cls: type[T],
        data: Any,
        offset: int = 0,
        *,
        size_prefixed: bool = False,
        check_identifier: bool = True,
    ) -> T:
        """Read a trusted buffer in place, with no scan.

        VerificationError is raised if it clearly has another file identifier, or if
        `size_prefixed` does not fit it.
        """
        reader: T = cls._codec.open(cls, data, offset, size_prefixed, check_identifier)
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
        check_utf8: bool = True,
        max_depth: int = 64,
        max_tables: int | None = None,
    ) -> T:
        """Check untrusted bytes and return their reader, or raise VerificationError."""
        checks = (
            size_prefixed,
            check_identifier,
            check_alignment,
            max_depth,
            max_tables,
            check_utf8,
        )
        reader: T = cls._codec.verify(cls, data, offset, checks)
        return reader

    @classmethod
    def has_identifier(
        cls, data: Any, offset: int = 0, *, size_prefixed: bool = False
    ) -> bool:
        """Whether the buffer has this table's file identifier, or the table has none."""
        identifier = cls._descriptor.identifier
        if identifier is None or offset < 0:
            return identifier is None
        head = bytes(reading.byte_view(data)[offset : offset + 16])
        start = 4 + (reading.prefix_size_of(head) if size_prefixed else 0)
        return head[start : start + 4] == identifier

    def to_bytes(
        self, *, size_prefixed: bool = False, force_defaults: bool = False
    ) -> bytes:
        """A new buffer with this table as its root, just as its object would write.

        Raises DataLossError if that would leave out data that the schema lacks.
        """
        return self._codec.to_bytes(
            self.unpack(copy=False), size_prefixed, force_defaults
        )

    def has_field(self, name: str) -> bool:
        """Whether the buffer stores a field, rather than leaving it to its default."""
        return self._at[self._descriptor.field(name).slot] != 0

    # Generated accessors call the methods below. The first three repeat what
    # `wire.reading` does, to save calls on the commonest fields.

    def _read_string(self, slot: int) -> str | None:
        at = self._at[slot]
        if not at:
            return None
        buf = self._buf
        pos = self._pos + at
        try:
            pos += read_uint32(buf, pos)[0]
            return byte_run(read_uint32(buf, pos)[0])(buf, pos + 4)[0].decode()
        except struct.error:
            field = self._field(slot)
            raise reading.overrun("string", buf, self._pos + at, field) from None
        except UnicodeDecodeError as error:
            raise not_utf8(self._field(slot).label, error) from None

    def _read_scalar_vector(self, slot: int, scalar: Scalar[N]) -> memoryview[N]:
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
                raise reading.overrun("vector", buf, self._pos + at, self._field(slot))
        view: memoryview[Any] = buf[pos:end].cast(scalar.code)
        return view

    def _read_struct(self, slot: int, cls: type[S]) -> S | None:
        at = self._at[slot]
        if not at:
            return None
        reader = cls()
        reader._buf = self._buf
        reader._pos = self._pos + at
        return reader

    def _read_key_struct(self, slot: int, cls: type[S]) -> S | None:
        at, buf = self._at[slot], self._buf.toreadonly()
        return open_struct(cls, buf, self._pos + at) if at else None

    def _read_string64(self, slot: int) -> str | None:
        at = self._at[slot]
        return text_at(self._field(slot), self._buf, self._pos + at) if at else None

    def _read_table(self, slot: int, cls: type[T]) -> T | None:
        at, buf = self._at[slot], self._buf
        source = self._pos + at
        return open_table(cls, buf, follow(buf, source), source) if at else None

    def _read_union(self, slot: int, tag: int) -> Declared | None:
        at, field = self._at[slot], self._field(slot)
        return open_member(field, tag, self._buf, self._pos + at) if at else None

    def _read_vector(self, slot: int, view: Callable[..., Declared]) -> Declared:
        at, buf, field = self._at[slot], self._buf, self._descriptor.by_slot[slot]
        positions = reading.elements(buf, self._pos + at, field) if at else _ABSENT
        return view(buf, positions, field)

    def _read_union_vector(self, slot: int) -> Vector[Any]:
        values: Vector[Any] = self._read_vector(slot, Vector)
        tags: Vector[Any] = self._read_vector(slot - 1, Vector)
        reading.check_tag_count(values._field, values._positions, tags._positions)
        return Vector(self._buf, values._positions, values._field, tags._positions)

    def _read_nested_root(self, slot: int, cls: type[T]) -> T | None:
        data = self._read_vector(slot, numbers)
        # `verify` passes any identifier here, as C++ does, so reading must do so too.
        return cls._codec.open(cls, data, 0, False, False) if self._at[slot] else None

    def _read_flexbuffer_root(self, slot: int) -> Any:
        from ..pure.flex import root_of

        return root_of(self._read_vector(slot, numbers)) if self._at[slot] else None

    def _missing(self, slot: int) -> NoReturn:
        path = reading.path_of(self._field(slot))
        raise VerificationError("the required field is missing", path, self._pos)

    def _assign(self, slot: int, value: object) -> None:
        pos = self._pos + self._at[slot] if self._at[slot] else None
        assign(self._buf, pos, self._field(slot), value)

    def _field(self, slot: int) -> Field:
        return self._descriptor.by_slot[slot]
