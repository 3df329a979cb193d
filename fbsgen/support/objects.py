"""The bases of generated plain objects, and the decorator that makes them dataclasses."""

# `typing.Self` needs Python 3.11.
# ruff: noqa: PYI019

from __future__ import annotations

import dataclasses
import functools
import reprlib
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from .buffer import Builder, write_inline
from .errors import release_frames, too_deep
from .model import Field, StructType, TableType
from .wire import open_struct

P = TypeVar("P", bound="PlainObject")
T = TypeVar("T", bound="TableObject")

_DATACLASS_ATTRIBUTES = (
    "__init__",
    "__dataclass_fields__",
    "__dataclass_params__",
    "__match_args__",
)

ZEROED: Any = object()
"""The default of a struct's array or struct member: a new one, full of zeros."""


class PlainObject:
    __slots__ = ()
    _type: ClassVar[Any]

    @classmethod
    def from_json(cls: type[P], text: str | bytes) -> P:
        """Parse JSON in flatc's dialect. A fault raises ValueError."""
        from .json_reading import from_json

        plain: P = from_json(cls._type, text)
        return plain

    def __eq__(self, other: object) -> bool:
        from .equality import same_object

        if not isinstance(other, PlainObject) or other._type is not self._type:
            return NotImplemented
        try:
            return same_object(self._type, self, other)
        except RecursionError:
            raise too_deep(self._type.label) from None

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        names = (field.name for field in self._type.object_fields)
        values = ((name, getattr(self, name)) for name in names)
        try:
            shown = ", ".join(f"{name}={value!r}" for name, value in values)
        except RecursionError:
            shown = "..."
        return f"{type(self).__name__}({shown})"

    def __replace__(self: Any, /, **changes: Any) -> Any:
        return dataclasses.replace(self, **changes)


class StructObject(PlainObject):
    __slots__ = ()
    _type: ClassVar[StructType]

    def pack(self, builder: Builder, /) -> int:
        """Write the struct at the builder's current position."""
        return write_inline(builder, self._type.encode(self), self._type.alignment)

    def to_json(self) -> str:
        """The text that `flatc --json --strict-json` gives, with exact floats."""
        stored = memoryview(self._type.encode(self))
        text: str = open_struct(self._type.reader, stored, 0).to_json()
        return text


class TableObject(PlainObject):
    __slots__ = ()
    _type: ClassVar[TableType]

    @classmethod
    def from_bytes(
        cls: type[T], data: Any, offset: int = 0, *, size_prefixed: bool = False
    ) -> T:
        """Copy a trusted buffer into objects."""
        read = cls._type.reader.from_bytes
        try:
            plain: T = read(data, offset, size_prefixed=size_prefixed).unpack()
        except ValueError as error:
            release_frames(error)
            raise
        return plain

    def pack(self, builder: Builder, /) -> int:
        """Write the table and all that it holds, and return its offset."""
        try:
            return self._type.pack(builder, self)
        except RecursionError:
            raise too_deep(self._type.label) from None

    def to_bytes(self, *, size_prefixed: bool = False) -> bytes:
        """A finished buffer with this table as its root."""
        builder = Builder()
        return self._type.finish(builder, self.pack(builder), size_prefixed)

    def to_json(self) -> str:
        """The text that `flatc --json --strict-json` gives, with exact floats."""
        text: str = self._type.reader.from_bytes(self.to_bytes()).to_json()
        return text


class _Deferred:
    """Stands in for one attribute of a dataclass until any of them is needed.

    `dataclass` compiles source for each class, which would take most of the time
    that importing a large schema takes.
    """

    def __init__(self, name: str, declared: type, slotted: Any, kw_only: bool) -> None:
        self._name = name
        self._declared = declared
        self._slotted = slotted
        self._kw_only = kw_only

    def __get__(self, instance: object, owner: type) -> Any:
        declared, slotted = self._declared, self._slotted
        namespace = {"__module__": declared.__module__, "__doc__": declared.__name__}
        annotations = declared.__annotations__
        twin: Any = type(declared.__name__, (), namespace)
        twin.__annotations__ = annotations
        for name in annotations:
            default = vars(declared)[name]
            if default is ZEROED:
                zeros = functools.partial(_zeros, slotted._type.by_name[name])
                default = dataclasses.field(default_factory=zeros)
            setattr(twin, name, default)
        dataclasses.dataclass(twin, eq=False, repr=False, kw_only=self._kw_only)
        for name in _DATACLASS_ATTRIBUTES:
            setattr(slotted, name, vars(twin)[name])
        value = vars(twin)[self._name]
        return value.__get__(instance, owner) if callable(value) else value


def _zeros(field: Field) -> Any:
    element: Any = field.element
    if not field.length:
        return element.plain()
    if isinstance(element, StructType):
        return [element.plain() for _ in range(field.length)]
    return [element.zero] * field.length


def _slotted_dataclass(declared: type[P], kw_only: bool) -> type[P]:
    names = tuple(declared.__annotations__)
    namespace = {**vars(declared), "__slots__": names}
    for name in (*names, "__dict__", "__weakref__"):
        namespace.pop(name, None)
    slotted: Any = type(declared.__name__, declared.__bases__, namespace)
    for name in _DATACLASS_ATTRIBUTES:
        setattr(slotted, name, _Deferred(name, declared, slotted, kw_only))
    result: type[P] = slotted
    return result


# Type checkers see the standard decorator, whose effect this one has, slots aside.
if TYPE_CHECKING:
    from dataclasses import dataclass
else:

    def dataclass(*, kw_only: bool) -> Any:
        return functools.partial(_slotted_dataclass, kw_only=kw_only)


__all__ = ["ZEROED", "StructObject", "TableObject", "dataclass"]
