"""Descriptions of a schema's types, which drive everything but plain field reads.

Importing a generated module only registers them. Fields are listed, and the
functions for each job are made, when a type is first used for that job.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, Generic, TypeAlias, TypeVar, overload

from .enums import EnumType
from .scalars import UINT8, Scalar

T = TypeVar("T")


class StringType:
    name = "string"


STRING = StringType()


class Field:
    """A field of a table, at a vtable slot, or of a struct, at a byte offset.

    `type` is a scalar, STRING or a generated class; `[type]` is a vector of it, or
    an array if there is a `length`. A union's tag takes the slot below `place`.
    """

    owner: RecordType

    def __init__(
        self,
        place: int,
        name: str,
        type: Any,
        *,
        default: Any = None,
        length: int = 0,
        schema_name: str = "",
        optional: bool = False,
        required: bool = False,
        key: bool = False,
        shared: bool = False,
        hash: str = "",
        force_align: int = 1,
        nested: Any = None,
        flexbuffer: bool = False,
        offset64: bool = False,
        vector64: bool = False,
    ) -> None:
        many = isinstance(type, list)
        element = type[0] if many else type
        self.place = place
        self.name = name
        self.schema_name = schema_name or name
        self.element: Element = _described(element)
        self.is_vector = many and not length
        self.length = length
        self.optional = optional
        self.required = required
        self.key = key
        self.shared = shared
        self.hash = hash
        self.force_align = force_align
        self.nested: TableType | None = nested and nested._type
        self.flexbuffer = flexbuffer
        self.offset_size = 8 if offset64 or vector64 else 4
        self.length_size = 8 if vector64 else 4
        self.is_bytes = self.is_vector and element is UINT8
        # A union and its tag know each other.
        self.tag: Field | None = None
        self.tagged: Field | None = None

        single = None if many else self.element
        self.scalar = single if isinstance(single, Scalar) else None
        self.struct = single if isinstance(single, StructType) else None
        self.is_offset = not (self.scalar or self.struct or length)
        inline = self.element if isinstance(self.element, Scalar | StructType) else None
        self.element_size: int = inline.size if inline else 4
        self.element_alignment: int = inline.alignment if inline else 4
        # What the field itself takes in its table or struct.
        self.size = self.alignment = self.offset_size
        if not self.is_offset:
            self.size = self.element_size * (length or 1)
            self.alignment = self.element_alignment
        self.default = default
        if self.scalar and not optional:
            stored = self.scalar.pack(default if default is not None else 0)
            self.default = self.scalar.value_at(stored, 0)

    @cached_property
    def label(self) -> str:
        return f"{self.owner.label}.{self.name}"

    @cached_property
    def vector_alignment(self) -> int:
        """The alignment at which a vector's first element is written."""
        nested = self.nested.widest_alignment if self.nested else 1
        return max(self.length_size, self.element_alignment, self.force_align, nested)

    def add_tag(self, union: UnionType) -> Field:
        self.tag = Field(
            self.place - 1,
            f"{self.name}_type",
            [union.tags] if self.is_vector else union.tags,
            schema_name=f"{self.schema_name}_type",
            required=self.required and self.is_vector,
        )
        self.tag.tagged = self
        return self.tag


Fields: TypeAlias = Iterable[Field]
Columns: TypeAlias = Mapping[str, Any]
Members: TypeAlias = Iterable[tuple[int, Any]]


class _Made(Generic[T]):
    """An attribute that a function in a sibling module makes on first use."""

    def __init__(self, module: str, function: str) -> None:
        self._module = module
        self._function = function

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, instance: None, owner: type) -> _Made[T]: ...

    @overload
    def __get__(self, instance: object, owner: type) -> T: ...

    def __get__(self, instance: object, owner: type) -> object:
        if instance is None:
            return self
        module = import_module(f".{self._module}", __package__)
        value = getattr(module, self._function)(instance)
        setattr(instance, self._name, value)
        return value


class RecordType:
    """What tables and structs have in common."""

    # The value that orders records, from a buffer and a position in it.
    key_at = _Made[Callable[[Any, int], Any]]("keys", "key_reader")

    def __init__(
        self, name: str, reader: Any, plain: Any, fields: Callable[[], Fields]
    ) -> None:
        self.name = name
        self.label: str = reader.__name__
        self.reader = reader
        self.plain = plain
        self._list_fields = fields
        reader._type = plain._type = self

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """The fields in order, each union after its tag."""
        fields = []
        for field in self._list_fields():
            if isinstance(field.element, UnionType):
                fields.append(field.add_tag(field.element))
            fields.append(field)
        for field in fields:
            field.owner = self
        # Fields are compared by identity, so racing threads must agree on one set.
        listed: tuple[Field, ...] = vars(self).setdefault("fields", tuple(fields))
        return listed

    @cached_property
    def object_fields(self) -> tuple[Field, ...]:
        """The fields of the plain object, which has a tag only where it needs one."""
        return tuple(f for f in self.fields if f.name in self.plain.__slots__)

    @cached_property
    def by_name(self) -> dict[str, Field]:
        """The fields by their Python names and, where free, by the schema's."""
        spelled = {field.schema_name: field for field in self.fields}
        return spelled | {field.name: field for field in self.fields}

    @cached_property
    def by_place(self) -> dict[int, Field]:
        return {field.place: field for field in self.fields}

    @cached_property
    def by_schema_name(self) -> dict[str, Field]:
        return {field.schema_name: field for field in self.fields}

    @cached_property
    def key(self) -> Field | None:
        return next((field for field in self.fields if field.key), None)

    def field(self, name: str) -> Field:
        if name not in self.by_name:
            raise ValueError(f"{self.label} has no field {name!r}")
        return self.by_name[name]

    def from_columns(self, builder: Any, columns: Columns, sort: bool) -> int:
        from .column_writing import write_columns

        return write_columns(self, builder, columns, sort)


class StructType(RecordType):
    size: int
    alignment: int

    create = _Made[Callable[..., int]]("struct_writing", "compile_create")
    encode = _Made[Callable[[Any], bytes]]("struct_writing", "compile_encode")
    unpack = _Made[Callable[[Any, int], Any]]("unpacking", "compile_struct")
    unpack_all = _Made[Callable[[Any, range], list[Any]]](
        "unpacking", "compile_structs"
    )


class TableType(RecordType):
    identifier: bytes | None
    original_order: bool
    deprecated: Mapping[int, str]

    create = _Made[Callable[..., int]]("table_writing", "compile_create")
    pack = _Made[Callable[[Any, Any], int]]("table_writing", "compile_pack")
    shapes = _Made[Mapping[int, Any]]("table_writing", "shape_cache")
    start = _Made[Callable[[Any], None]]("steps", "starter")
    add = _Made[Mapping[str, Callable[[Any, Any], None]]]("steps", "adders")
    end = _Made[Callable[[Any], int]]("steps", "ender")
    finish = _Made[Callable[[Any, int, bool], bytes]]("steps", "finisher")
    start_vector = _Made[Mapping[str, Callable[..., int]]](
        "vector_steps", "vector_starters"
    )
    create_vector = _Made[Mapping[str, Callable[..., int]]](
        "vector_steps", "vector_makers"
    )
    vtable_at = _Made[Callable[[Any, int], tuple[int, ...]]]("wire", "vtable_reader")
    unpack = _Made[Callable[[Any, int], Any]]("unpacking", "compile_table")
    unpack_all = _Made[Callable[[Any, int, int], list[Any]]](
        "unpacking", "compile_tables"
    )
    checks = _Made[Any]("verifier", "table_checks")

    @cached_property
    def slot_count(self) -> int:
        return max((*self.by_place, *self.deprecated), default=-1) + 1

    @cached_property
    def widest_field(self) -> int:
        """The largest alignment within the table itself."""
        return max((4, *(field.alignment for field in self.fields)))

    @cached_property
    def widest_alignment(self) -> int:
        """The alignment that a buffer with this root may need."""
        widest, seen, waiting = 4, {self}, [self]
        while waiting:
            for field in waiting.pop().fields:
                widest = max(widest, field.alignment, field.force_align)
                reached: Iterable[object] = (field.element, field.nested)
                if isinstance(field.element, UnionType):
                    reached = field.element.members.values()
                for other in reached:
                    if isinstance(other, Scalar | StructType):
                        widest = max(widest, other.alignment)
                    elif isinstance(other, TableType) and other not in seen:
                        seen.add(other)
                        waiting.append(other)
        return widest


class UnionType:
    def __init__(self, tags: EnumType, members: Callable[[], Members]) -> None:
        self.tags = tags
        self.name = tags.full_name
        self._list_members = members
        tags.union = self

    @cached_property
    def members(self) -> dict[int, TableType | StructType | StringType]:
        members = self._list_members()
        return {int(tag): cls if cls is STRING else cls._type for tag, cls in members}

    @cached_property
    def classes(self) -> dict[int, type]:
        """The class of each member's plain value."""
        return {tag: getattr(m, "plain", str) for tag, m in self.members.items()}

    @cached_property
    def _first_tags(self) -> dict[type, int]:
        return {cls: tag for tag, cls in reversed(self.classes.items())}

    def tag_for(self, value: object) -> int | None:
        """The first member that can hold a plain value; 0 for None."""
        for cls in type(value).__mro__:
            if cls in self._first_tags:
                return self._first_tags[cls]
        return 0 if value is None else None


Element: TypeAlias = Scalar[Any] | StringType | StructType | TableType | UnionType


def _described(type_: Any) -> Element:
    """A generated class's description; the enum of a union stands for the union."""
    element: Element = type_
    if hasattr(type_, "_type"):
        element = getattr(type_._type, "union", None) or type_._type
    return element


def table(
    name: str,
    reader: type,
    plain: type,
    *,
    identifier: bytes | None = None,
    original_order: bool = False,
    deprecated: Mapping[int, str] | None = None,
) -> Callable[[Callable[[], Fields]], TableType]:
    """Describe a table by the function that lists its fields."""

    def describe(fields: Callable[[], Fields]) -> TableType:
        described = TableType(name, reader, plain, fields)
        described.identifier = identifier
        described.original_order = original_order
        described.deprecated = deprecated or {}
        return described

    return describe


def struct(
    name: str, reader: type, plain: type, *, size: int, alignment: int
) -> Callable[[Callable[[], Fields]], StructType]:
    """Describe a struct by the function that lists its fields."""

    def describe(fields: Callable[[], Fields]) -> StructType:
        described = StructType(name, reader, plain, fields)
        described.size = size
        described.alignment = alignment
        return described

    return describe


def union(tags: Any) -> Callable[[Callable[[], Members]], UnionType]:
    """Describe a union by the function that lists its members."""
    return lambda members: UnionType(tags._type, members)
