"""Immutable descriptions of a schema's types, which drive every engine.

Types may refer to each other in cycles, and most programs use few of them. So a
table, struct or union lists its parts through a function, when they are first needed.
"""

from __future__ import annotations

import enum
import struct
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from types import MappingProxyType
from typing import Any, Generic, Literal, NamedTuple, NoReturn, TypeAlias, TypeVar, cast

# Changes with anything here that a generated module or a native engine relies on.
FORMAT = 3

N = TypeVar("N")
Bytes: TypeAlias = "bytes | bytearray | memoryview"
Read: TypeAlias = Callable[[Bytes, int], tuple[N]]


class Kind(enum.IntEnum):
    """How a field is stored. An enum counts as a scalar, and BYTES is `[ubyte]`."""

    SCALAR = enum.auto()
    STRUCT = enum.auto()
    STRING = enum.auto()
    TABLE = enum.auto()
    UNION = enum.auto()
    UNION_TAG = enum.auto()
    BYTES = enum.auto()
    SCALAR_VECTOR = enum.auto()
    STRUCT_VECTOR = enum.auto()
    STRING_VECTOR = enum.auto()
    TABLE_VECTOR = enum.auto()
    UNION_VECTOR = enum.auto()
    UNION_TAG_VECTOR = enum.auto()
    SCALAR_ARRAY = enum.auto()
    STRUCT_ARRAY = enum.auto()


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


InlineKind: TypeAlias = Literal[
    Kind.SCALAR, Kind.STRUCT, Kind.SCALAR_ARRAY, Kind.STRUCT_ARRAY
]


class Descriptor:
    """Like a frozen dataclass, which would take several times longer to import."""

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
    """A table's field, at a vtable `slot`, or a struct's, at a byte `offset`."""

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
    schema_name: str = ""
    default: Any = None
    length: int = 0
    optional: bool = False
    required: bool = False
    key: bool = False
    shared: bool = False
    hash: str = ""
    force_align: int = 1
    nested: TableType | None = None
    flexbuffer: bool = False
    # For a union or a vector of them: the field in the slot below.
    tag_field: Field | None = None

    # The element with its type, for code that has matched the kind.
    scalar = cast("Scalar[Any]", property(attrgetter("element")))
    struct = cast("StructType", property(attrgetter("element")))
    table = cast("TableType", property(attrgetter("element")))
    union = cast("UnionType", property(attrgetter("element")))

    @classmethod
    def of(cls, kind: Kind, type_: Any, **options: Any) -> Field:
        """From generated classes, which are bound to their descriptors."""
        if "nested" in options:
            options["nested"] = options["nested"]._descriptor
        bound = "_union" if kind in (Kind.UNION, Kind.UNION_VECTOR) else "_descriptor"
        if kind.name.endswith(("VECTOR", "BYTES", "ARRAY")):
            options["shape"] = ARRAY if kind.name.endswith("ARRAY") else VECTOR
        length_size = options.get("length_size", 4)
        offset_size = max(options.get("offset_size", 4), length_size)
        options["width"] = Width(offset_size, length_size)
        options["is_tag"] = "TAG" in kind.name
        return cls(kind=kind, element=getattr(type_, bound, type_), **options)

    @cached_property
    def kind(self) -> Kind:
        name = {
            StructType: "STRUCT",
            StringType: "STRING",
            TableType: "TABLE",
            UnionType: "UNION",
        }.get(type(self.element), "UNION_TAG" if self.is_tag else "SCALAR")
        return (
            Kind.BYTES
            if self.is_bytes
            else Kind[name if self.shape is SINGLE else f"{name}_{self.shape.name}"]
        )

    @cached_property
    def offset_size(self) -> int:
        return self.width.offset

    @cached_property
    def length_size(self) -> int:
        return self.width.length

    @cached_property
    def inline_kind(self) -> InlineKind | None:
        """The kind of a value that lies in its table or struct; None for an offset."""
        match self.kind:
            case Kind.SCALAR | Kind.UNION_TAG:
                return Kind.SCALAR
            case Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
                return self.kind
            case Kind.STRING | Kind.TABLE | Kind.UNION | Kind.BYTES:
                return None
            case Kind.SCALAR_VECTOR | Kind.STRUCT_VECTOR | Kind.STRING_VECTOR:
                return None
            case Kind.TABLE_VECTOR | Kind.UNION_VECTOR | Kind.UNION_TAG_VECTOR:
                return None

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
        return inline if self.is_inline else self.offset_size

    @cached_property
    def alignment(self) -> int:
        return self.element_alignment if self.is_inline else self.offset_size

    @cached_property
    def vector_alignment(self) -> int:
        """The alignment at which a vector's first element is written."""
        nested = self.nested.buffer_alignment if self.nested else 1
        content = 8 if self.flexbuffer else nested
        return max(self.length_size, self.element_alignment, self.force_align, content)


class CompoundType(Descriptor):
    """What tables and structs have in common. `name` is the schema's, in full."""

    name: str
    label: str
    reader_class: Any
    object_class: Any
    list_fields: Callable[[], Iterable[Field]]
    # The enums that JSON may name in this type's integers.
    list_enums: Callable[[], Iterable[EnumType]]

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """The fields in order, each union after its tag."""
        # Fields are compared by identity, so racing threads must agree on one set.
        listed = vars(self).setdefault("fields", tuple(self.list_fields()))
        return tuple(listed)

    @cached_property
    def object_fields(self) -> tuple[Field, ...]:
        """The fields of the object, which has a tag only where it needs one."""
        held = set(self.object_class.__slots__)
        return tuple(field for field in self.fields if field.name in held)

    @cached_property
    def by_schema_name(self) -> Mapping[str, Field]:
        return {field.schema_name: field for field in self.fields}

    @cached_property
    def by_name(self) -> Mapping[str, Field]:
        """The fields by their Python names and, where free, by the schema's."""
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
    # The bytes of the size prefix that is written. Either size is read.
    prefix_size: int = 4
    original_order: bool = False
    deprecated: Mapping[int, str] = MappingProxyType({})

    @cached_property
    def by_slot(self) -> Mapping[int, Field]:
        return {field.slot: field for field in self.fields}

    @cached_property
    def write_order(self) -> tuple[Field, ...]:
        """The order in which flatc's code adds fields."""
        fields = list(reversed(self.fields))
        if not self.original_order:
            fields.sort(key=lambda f: -4 if f.kind is Kind.STRUCT else -f.size)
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
        """The alignment that a buffer with this root may need."""
        widest, seen, waiting = 4, {self}, [self]
        while waiting:
            for field in waiting.pop().fields:
                content = 8 if field.flexbuffer else 1
                widest = max(widest, field.alignment, field.force_align, content)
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


class UnionType(Descriptor):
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
