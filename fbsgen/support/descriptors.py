"""Immutable descriptions of a schema's types, which drive every engine.

Types may refer to each other in cycles, and most programs use few of them. So a
table, struct or union lists its parts through a function, when they are first needed.
"""

from __future__ import annotations

import enum
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, NoReturn, TypeAlias, TypeVar, cast

from .first_use import cached_property

# A generated module, its support and the native engine must all have the same format.
# It changes with anything that the other two rely on, here or in `module_api.py`.
FORMAT = 3

N = TypeVar("N")
Bytes: TypeAlias = "bytes | bytearray | memoryview"
Read: TypeAlias = Callable[[Bytes, int], tuple[N]]


class Shape(enum.Enum):
    """Whether a field holds one element, a vector of them, or a fixed-length array."""

    SINGLE = enum.auto()
    VECTOR = enum.auto()
    ARRAY = enum.auto()


# Hot code compares with these, as looking a member up on its enum is slow.
SINGLE, VECTOR, ARRAY = Shape


class Width(NamedTuple):
    """The bytes of the offset that leads to a value, and of a vector's length."""

    offset: int
    length: int


NARROW, OFFSET64, VECTOR64 = Width(4, 4), Width(8, 4), Width(8, 8)


class Descriptor:
    """An immutable holder of attributes.

    A frozen dataclass would do the same, but takes several times longer to import.
    """

    def __init__(self, **facts: Any) -> None:
        vars(self).update(facts)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError("a descriptor cannot be changed")

    __delattr__ = __setattr__


class Scalar(Descriptor, Generic[N]):
    """A number type. `code` is its letter in `struct`, `memoryview` and NumPy."""

    name: str
    code: Any
    size: int
    alignment: int
    minimum: int
    maximum: int
    is_float: bool
    is_bool: bool
    zero: Any
    pack: Callable[[Any], bytes]
    read: Read[N]
    # For an enum: the member of each number.
    members: Mapping[int, Any] | None = None


def _scalar(name: str, code: str) -> Scalar[Any]:
    layout = struct.Struct(f"<{code}")
    size, zero = layout.size, layout.unpack(bytes(layout.size))[0]
    least = -(1 << size * 8 - 1) if code.islower() else 0
    most = 1 if code == "?" else least + (1 << size * 8) - 1
    facts = {"size": size, "alignment": size, "minimum": least, "maximum": most}
    facts |= {"is_float": code in "fd", "is_bool": code == "?", "zero": zero}
    return Scalar(
        name=name, code=code, pack=layout.pack, read=layout.unpack_from, **facts
    )


BOOL: Scalar[bool] = _scalar("bool", "?")
INT8: Scalar[int] = _scalar("byte", "b")
UINT8: Scalar[int] = _scalar("ubyte", "B")
INT16: Scalar[int] = _scalar("short", "h")
UINT16: Scalar[int] = _scalar("ushort", "H")
INT32: Scalar[int] = _scalar("int", "i")
UINT32: Scalar[int] = _scalar("uint", "I")
INT64: Scalar[int] = _scalar("long", "q")
UINT64: Scalar[int] = _scalar("ulong", "Q")
FLOAT32: Scalar[float] = _scalar("float", "f")
FLOAT64: Scalar[float] = _scalar("double", "d")


class EnumType(Scalar[int]):
    """An enum, or a union's tags. `numbers` and `names` use the schema's spelling."""

    members: Mapping[int, Any]
    full_name: str
    is_flags: bool
    numbers: Mapping[str, int]
    names: Mapping[int, str]


class StringType(Descriptor):
    name = "string"


STRING = StringType()


class Field(Descriptor):
    """A table's field, at a vtable `slot`, or a struct's, at a byte `offset`.

    Its type is an element, a shape and a width. `[Weapon]` has the element `Weapon`
    and the shape VECTOR.
    """

    name: str = ""
    # The field's type or, in a vector or an array, that of its elements.
    element: Element
    shape: Shape = SINGLE
    width: Width = NARROW
    # Whether it holds the tag, or the tags, of the union in the next slot.
    is_tag: bool = False
    slot: int = -1
    offset: int = -1
    # "Monster.hp", for messages.
    label: str = ""
    # The reader class of its table or struct.
    owner: Any = None
    # The name in the schema and in JSON, where `name` is the one in Python.
    schema_name: str = ""
    default: Any = None
    # The number of an array's elements.
    length: int = 0
    optional: bool = False
    required: bool = False
    key: bool = False
    # For a key: whether it is left out at its default, as `fbsgen flatc` must do.
    omits_default: bool = False
    shared: bool = False
    hash: str = ""
    force_align: int = 1
    nested: TableType | None = None
    flexbuffer: bool = False
    # The attributes that the schema's author declared, without the built-in ones.
    attributes: Mapping[str, str] = MappingProxyType({})
    # For a union or a vector of them: the field in the slot below.
    tag_field: Field | None = None

    # Each of these is `element`, typed for code that already knows its class.
    scalar = cast("Scalar[Any]", property(attrgetter("element")))
    struct = cast("StructType", property(attrgetter("element")))
    table = cast("TableType", property(attrgetter("element")))
    union = cast("UnionType", property(attrgetter("element")))

    @cached_property
    def is_inline(self) -> bool:
        """Whether the value lies in its table or struct, and not behind an offset."""
        has_fixed_size = isinstance(self.element, Scalar | StructType)
        return has_fixed_size and self.shape is not VECTOR

    @cached_property
    def is_bytes(self) -> bool:
        """Whether it is a `[ubyte]`, which users hold as bytes rather than numbers."""
        return self.shape is VECTOR and self.element is UINT8

    @cached_property
    def holds_buffer(self) -> bool:
        """Whether its bytes are a nested buffer or a flexbuffer, so never empty."""
        return self.flexbuffer or self.nested is not None

    @cached_property
    def stores_default(self) -> bool:
        """Whether it is a numeric key, which Java's lookups expect to be stored."""
        is_number = isinstance(self.element, Scalar) and self.shape is SINGLE
        return self.key and is_number and not (self.optional or self.omits_default)

    @cached_property
    def element_size(self) -> int:
        element = self.element
        return element.size if isinstance(element, Scalar | StructType) else 4

    @cached_property
    def element_alignment(self) -> int:
        element = self.element
        return element.alignment if isinstance(element, Scalar | StructType) else 4

    @cached_property
    def size(self) -> int:
        """What the field itself takes in its table or struct."""
        inline = self.element_size * (self.length or 1)
        return inline if self.is_inline else self.width.offset

    @cached_property
    def alignment(self) -> int:
        return self.element_alignment if self.is_inline else self.width.offset

    @cached_property
    def vector_alignment(self) -> int:
        """The alignment at which a vector's first element is written."""
        nested = self.nested.buffer_alignment if self.nested else 1
        content = 8 if self.flexbuffer else nested
        return max(self.width.length, self.element_alignment, self.force_align, content)


class CompoundType(Descriptor):
    """What tables and structs have in common. `name` is the schema's, in full."""

    name: str
    label: str
    reader_class: Any
    object_class: Any
    list_fields: Callable[[], Iterable[Field]]
    # JSON may give any integer as an enum's member, such as "Color.Red". This lists
    # the enums that it may name.
    list_enums: Callable[[], Iterable[EnumType]]

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """The fields in order, each union after its tag."""
        # Fields are compared by identity, so racing threads must agree on one set.
        listed = vars(self).setdefault("fields", tuple(self.list_fields()))
        return tuple(listed)

    @cached_property
    def object_fields(self) -> tuple[Field, ...]:
        """The fields of the object, which lacks a tag that its value's class implies."""
        held = set(self.object_class.__slots__)
        return tuple(field for field in self.fields if field.name in held)

    @cached_property
    def by_schema_name(self) -> Mapping[str, Field]:
        return {field.schema_name: field for field in self.fields}

    @cached_property
    def by_name(self) -> Mapping[str, Field]:
        """The fields by both of their names. In a clash, the Python name wins."""
        return {**self.by_schema_name, **{field.name: field for field in self.fields}}

    @cached_property
    def key(self) -> Field | None:
        return next((field for field in self.fields if field.key), None)

    def field(self, name: str) -> Field:
        if name not in self.by_name:
            raise ValueError(f"{self.label} has no field {name!r}")
        return self.by_name[name]


class StructType(CompoundType):
    size: int
    alignment: int

    @cached_property
    def by_offset(self) -> Mapping[int, Field]:
        return {field.offset: field for field in self.fields}


class TableType(CompoundType):
    """A table. `deprecated` has the name of each retired slot."""

    identifier: bytes | None = None
    # The size of the prefix to write, 4 or 8 bytes. Reading accepts both.
    prefix_size: int = 4
    original_order: bool = False
    deprecated: Mapping[int, str] = MappingProxyType({})
    list_deprecated: Callable[[], Iterable[Field]]

    @cached_property
    def deprecated_links(self) -> tuple[Field, ...]:
        """The deprecated fields that are offsets, for finding where a buffer ends."""
        return tuple(field for field in self.list_deprecated() if not field.is_inline)

    @cached_property
    def by_slot(self) -> Mapping[int, Field]:
        return {field.slot: field for field in self.fields}

    @cached_property
    def write_order(self) -> tuple[Field, ...]:
        """The order in which flatc's code adds fields: largest first, to save padding."""
        fields = list(reversed(self.fields))
        if not self.original_order:
            fields.sort(key=_size_for_sorting, reverse=True)
        return tuple(fields)

    @cached_property
    def slot_count(self) -> int:
        return max((*self.by_slot, *self.deprecated), default=-1) + 1

    @cached_property
    def alignment(self) -> int:
        """The largest alignment within the table itself."""
        return max((4, *(field.alignment for field in self.fields)))

    @cached_property
    def buffer_alignment(self) -> int:
        """The largest alignment of anything that a buffer with this root can hold."""
        widest = 4
        for field in self._reachable_fields():
            content = 8 if field.flexbuffer else 1
            widest = max(widest, field.alignment, field.force_align, content)
            for other in _types_in(field):
                if isinstance(other, Scalar | StructType):
                    widest = max(widest, other.alignment)
        return widest

    @cached_property
    def reaches_deprecated(self) -> bool:
        """Whether a buffer with this root can hold a deprecated field."""
        reached = (t for field in self._reachable_fields() for t in _types_in(field))
        return any(isinstance(t, TableType) and t.deprecated for t in (self, *reached))

    def _reachable_fields(self) -> Iterator[Field]:
        seen, waiting = {self}, [self]
        while waiting:
            for field in waiting.pop().fields:
                yield field
                for other in _types_in(field):
                    if isinstance(other, TableType) and other not in seen:
                        seen.add(other)
                        waiting.append(other)


def _types_in(field: Field) -> Iterable[object]:
    if isinstance(field.element, UnionType):
        return field.element.members.values()
    return field.element, field.nested


def _size_for_sorting(field: Field) -> int:
    """flatc counts a struct as 4 bytes here, whatever its real size."""
    is_struct = field.is_inline and isinstance(field.element, StructType)
    return 4 if is_struct else field.size


class UnionType(Descriptor):
    """A union. Its `tags` are an enum, and each tag but NONE has a member."""

    name: str
    tags: EnumType
    list_members: Callable[[], Iterable[tuple[int, Member]]]

    @cached_property
    def members(self) -> Mapping[int, Member]:
        return dict(self.list_members())

    @cached_property
    def classes(self) -> Mapping[int, type]:
        """By tag: the class of the member's value in an object."""
        return {tag: getattr(m, "object_class", str) for tag, m in self.members.items()}

    @cached_property
    def first_tags(self) -> Mapping[type, int]:
        """By the class of an object or a reader: the first member that holds it."""
        members = reversed(list(self.members.items()))
        names = "object_class", "reader_class"
        return {getattr(m, name, str): tag for tag, m in members for name in names}


Member: TypeAlias = TableType | StructType | StringType
Element: TypeAlias = Scalar[Any] | Member | UnionType
