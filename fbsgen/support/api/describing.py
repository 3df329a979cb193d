"""How a generated module describes its types, and binds its classes to them.

Importing it only registers them. Fields are listed when a type is first used.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

from ..descriptors import (
    EnumType,
    Field,
    Kind,
    RecordType,
    Scalar,
    StructType,
    TableType,
    UnionType,
)
from ..engine import Codec, TableCodec, engine
from ..wire.scalars import value_at
from .enums import describe_enum

E = TypeVar("E", bound=int)
Fields: TypeAlias = Iterable[Field]
Members: TypeAlias = Iterable[tuple[int, Any]]

_UNIONS = Kind.UNION, Kind.UNION_VECTOR


def field(slot: int, name: str, kind: Kind, type_: Any, **options: Any) -> Field:
    """A table's field. `type_` is a scalar, STRING or a generated class."""
    if "nested" in options:
        options["nested"] = options["nested"]._descriptor
    element = type_._union if kind in _UNIONS else _descriptor(type_)
    if kind in (Kind.SCALAR, Kind.UNION_TAG) and not options.get("optional"):
        stored = element.pack(options.get("default", 0))
        options["default"] = value_at(element, stored, 0)
    options.setdefault("schema_name", name)
    return Field(kind, name, element, slot, **options)


def member(offset: int, name: str, kind: Kind, type_: Any, **options: Any) -> Field:
    """A struct's field."""
    return field(-1, name, kind, type_, offset=offset, **options)


def _descriptor(type_: Any) -> Any:
    return getattr(type_, "_descriptor", type_)


class Types:
    """The types of one module. `imported` lists those of the modules that it uses."""

    def __init__(self, imported: Callable[[], Iterable["Types"]] = tuple) -> None:
        self._imported = imported
        self._enums: list[EnumType] = []

    def enum(
        self, name: str, cls: type[E], underlying: Scalar[int], /, **renamed: str
    ) -> Mapping[int, E]:
        """Describe an enum, and return the member for each stored number."""
        described = describe_enum(name, cls, underlying, renamed)
        self._enums.append(described)
        return described.members

    def union(self, tags: Any) -> Callable[[Callable[[], Members]], None]:
        """Describe a union by the function that lists its members."""

        def describe(members: Callable[[], Members]) -> None:
            tags._union = UnionType(
                tags._descriptor.full_name,
                tags._descriptor,
                lambda: ((int(tag), _descriptor(cls)) for tag, cls in members()),
            )

        return describe

    def table(
        self,
        name: str,
        reader_class: type,
        object_class: type,
        *,
        identifier: bytes | None = None,
        original_order: bool = False,
        deprecated: Mapping[int, str] | None = None,
    ) -> Callable[[Callable[[], Fields]], TableCodec]:
        """Describe a table by the function that lists its fields."""

        def describe(fields: Callable[[], Fields]) -> TableCodec:
            common = self._record(name, reader_class, object_class, fields)
            table = TableType(*common, identifier, original_order, deprecated or {})
            codec = engine.table_codec(table)
            _bind(table, codec)
            return codec

        return describe

    def struct(
        self,
        name: str,
        reader_class: type,
        object_class: type,
        *,
        size: int,
        alignment: int,
    ) -> Callable[[Callable[[], Fields]], Codec]:
        """Describe a struct by the function that lists its fields."""

        def describe(fields: Callable[[], Fields]) -> Codec:
            common = self._record(name, reader_class, object_class, fields)
            struct = StructType(*common, size, alignment)
            codec = engine.struct_codec(struct)
            _bind(struct, codec)
            return codec

        return describe

    def _record(
        self, name: str, reader: type, obj: type, fields: Callable[[], Fields]
    ) -> tuple[str, str, type, type, Callable[[], Fields], Callable[[], Any]]:
        label = reader.__name__
        return name, label, reader, obj, lambda: _owned(label, fields()), self._visible

    def _visible(self) -> Iterator[EnumType]:
        for types in (self, *self._imported()):
            yield from types._enums


def _owned(owner: str, fields: Fields) -> Iterator[Field]:
    """The fields with their labels, and each union with the tag listed before it."""
    previous = None
    for listed in fields:
        tag_field = previous if listed.kind in _UNIONS else None
        previous = replace(listed, label=f"{owner}.{listed.name}", tag_field=tag_field)
        yield previous


def _bind(record: RecordType, codec: Codec) -> None:
    for cls in (record.reader_class, record.object_class):
        cls._descriptor, cls._codec = record, codec
