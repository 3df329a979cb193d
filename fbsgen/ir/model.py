"""What a schema means: resolved, checked, laid out, and free of any Python.

Types refer to declarations by file and name, so the IR is a tree even when the
schema is recursive, and unrelated files may declare the same names.
"""

import enum
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from fbsgen.diagnostics import Span


class Scalar(enum.Enum):
    BOOL = ("bool", 1, False)
    INT8 = ("byte", 1, True)
    UINT8 = ("ubyte", 1, False)
    INT16 = ("short", 2, True)
    UINT16 = ("ushort", 2, False)
    INT32 = ("int", 4, True)
    UINT32 = ("uint", 4, False)
    INT64 = ("long", 8, True)
    UINT64 = ("ulong", 8, False)
    FLOAT32 = ("float", 4, True)
    FLOAT64 = ("double", 8, True)

    def __init__(self, word: str, size: int, signed: bool) -> None:
        self.word = word
        self.size = size
        self.is_float = word in ("float", "double")
        self.is_integer = not self.is_float and word != "bool"
        self.minimum = -(1 << size * 8 - 1) if signed else 0
        self.maximum = self.minimum + (1 << size * 8) - 1


@dataclass(frozen=True, slots=True)
class String:
    pass


@dataclass(frozen=True, slots=True)
class Ref:
    """Names a declaration. `name` is fully qualified."""

    file: Path
    name: str


@dataclass(frozen=True, slots=True)
class TableRef(Ref):
    pass


@dataclass(frozen=True, slots=True)
class StructRef(Ref):
    pass


@dataclass(frozen=True, slots=True)
class EnumRef(Ref):
    underlying: Scalar


@dataclass(frozen=True, slots=True)
class UnionRef(Ref):
    underlying: Scalar


Element = Scalar | String | TableRef | StructRef | EnumRef | UnionRef
# A vector's only possible default is the empty tuple.
Default = int | float | str | tuple[()] | None


class Shape(enum.Enum):
    """Whether a field holds one element, a vector of them, or a fixed-length array."""

    SINGLE = enum.auto()
    VECTOR = enum.auto()
    ARRAY = enum.auto()


class Width(enum.Enum):
    """The size of a field's offset. Each value is the attribute that asks for it."""

    NARROW = ""
    OFFSET64 = "offset64"
    # The vector's length has 64 bits too.
    VECTOR64 = "vector64"


WIDTH_ATTRIBUTES = tuple(width.value for width in Width if width.value)
# A binary schema has one file identifier. Its other root tables keep theirs in this.
IDENTIFIER_ATTRIBUTE = "fbsgen.file_identifier"


@dataclass(frozen=True, slots=True, kw_only=True)
class Node:
    name: str
    span: Span = field(compare=False)
    doc: tuple[str, ...] = ()
    # An attribute without a value holds "0", as in flatc.
    attributes: Mapping[str, str] = field(default_factory=dict)
    # The attributes that were written with the value 0, as in `(priority: 0)`. This is
    # only for showing them, and a binary schema does not record it.
    written_as_zero: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Field(Node):
    """A field of a table or a struct.

    Its type is an element, a shape and a width. `[Weapon]` has the element `Weapon`
    and the shape VECTOR.
    """

    element: Element
    shape: Shape = Shape.SINGLE
    width: Width = Width.NARROW
    # The number of an array's elements, and 0 for any other shape.
    length: int = 0
    # Whether it holds the tag, or the tags, of the union with the next id.
    is_tag: bool = False
    id: int
    # In a struct, the position of its first byte.
    offset: int = 0
    default: Default = None
    required: bool = False
    key: bool = False
    deprecated: bool = False
    force_align: int = 1
    nested_root: TableRef | None = None
    # For a union: the field that holds its tag, with the id below its own.
    tag_field: "Field | None" = None

    def __eq__(self, other: object) -> bool:
        """Two fields that default to NaN are equal, as all such defaults are `math.nan`.

        Tuples take one object as equal to itself. Since Python 3.13, the method that
        a dataclass gets does not.
        """
        return isinstance(other, Field) and _compared(self) == _compared(other)

    @property
    def is_vector(self) -> bool:
        return self.shape is Shape.VECTOR

    @property
    def pointer_size(self) -> int:
        """What the field takes in its table, if its value lies behind an offset."""
        return 4 if self.width is Width.NARROW else 8

    @property
    def is_array(self) -> bool:
        return self.shape is Shape.ARRAY

    @property
    def is_sequence(self) -> bool:
        return self.shape is not Shape.SINGLE

    @property
    def scalar(self) -> Scalar | None:
        """The number that stores the field, if it holds one scalar, enum or tag."""
        return None if self.is_sequence else scalar_of(self.element)

    @property
    def element_scalar(self) -> Scalar:
        """The number that stores each element, which must be a scalar or an enum."""
        scalar = scalar_of(self.element)
        assert scalar
        return scalar

    @property
    def is_struct(self) -> bool:
        """Whether it holds one struct, which then lies inside its table or struct."""
        return isinstance(self.element, StructRef) and not self.is_sequence

    @property
    def is_optional(self) -> bool:
        """Whether it is a scalar declared with `= null`, which so has no default."""
        return self.scalar is not None and self.default is None

    @property
    def is_bytes(self) -> bool:
        """Whether it is a `[ubyte]`."""
        return self.shape is Shape.VECTOR and self.element is Scalar.UINT8

    @property
    def union(self) -> UnionRef | None:
        """The union that this field holds, alone or in a vector."""
        return self.element if isinstance(self.element, UnionRef) else None


_compared = attrgetter(*(part.name for part in fields(Field) if part.compare))


@dataclass(frozen=True, slots=True, kw_only=True)
class Member(Node):
    """A value of an enum or, with a `type`, a member of a union."""

    value: int
    type: TableRef | StructRef | String | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Declaration(Node):
    file: Path
    namespace: str

    @property
    def full_name(self) -> str:
        return qualify(self.namespace, self.name)


@dataclass(frozen=True, slots=True, kw_only=True)
class Enum(Declaration):
    underlying: Scalar
    members: tuple[Member, ...]
    bit_flags: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Union(Enum):
    """An enum of tags. Its first member is NONE."""

    has_explicit_underlying: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Compound(Declaration):
    """A table or a struct. `fields` are the declared ones, in order of id."""

    fields: tuple[Field, ...]

    @property
    def stored_fields(self) -> tuple[Field, ...]:
        """One field for each id: the declared ones, and each union's tag."""
        pairs = ((own.tag_field, own) for own in self.fields)
        return tuple(stored for pair in pairs for stored in pair if stored)


@dataclass(frozen=True, slots=True, kw_only=True)
class Table(Compound):
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class Struct(Compound):
    size: int
    alignment: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Call(Node):
    request: TableRef
    response: TableRef

    @property
    def streaming(self) -> str:
        """One of "client", "server", "bidi" and, for anything else, "none"."""
        kind = self.attributes.get("streaming", "none")
        return kind if kind in ("client", "server", "bidi") else "none"

    @property
    def kind(self) -> str:
        """The call's shape in gRPC's words, such as "unary_stream"."""
        request = "stream" if self.streaming in ("client", "bidi") else "unary"
        response = "stream" if self.streaming in ("server", "bidi") else "unary"
        return f"{request}_{response}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Service(Declaration):
    calls: tuple[Call, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class File:
    """One schema file. `path` is absolute, and `span` is its start, for messages."""

    path: Path
    span: Span = field(compare=False)
    includes: tuple[Path, ...]
    types: tuple[Enum | Table | Struct, ...]
    services: tuple[Service, ...]
    root_type: TableRef | None
    root_span: Span = field(compare=False)
    identifier: bytes | None
    identifier_span: Span = field(compare=False)
    extension: str | None


@dataclass(frozen=True)
class Schema:
    """Files that were compiled together, with everything they include."""

    files: Mapping[Path, File]

    @cached_property
    def _declarations(self) -> dict[tuple[Path, str], Declaration]:
        return {(item.file, item.full_name): item for item in self.types()}

    # A faulty schema may give one name to types of two kinds, so these are kept apart.
    @cached_property
    def _enums(self) -> dict[tuple[Path, str], Enum]:
        return {(t.file, t.full_name): t for t in self.types() if isinstance(t, Enum)}

    @cached_property
    def _structs(self) -> dict[tuple[Path, str], Struct]:
        return {(t.file, t.full_name): t for t in self.types() if isinstance(t, Struct)}

    def types(self) -> Iterator[Enum | Table | Struct]:
        for file in self.files.values():
            yield from file.types

    def enum(self, ref: EnumRef | UnionRef) -> Enum:
        return self._enums[ref.file, ref.name]

    def struct(self, ref: StructRef) -> Struct:
        return self._structs[ref.file, ref.name]

    def size_and_alignment(self, element: Element) -> tuple[int, int]:
        """The room that an element takes in a vector: its own, or an offset's."""
        if isinstance(element, StructRef):
            struct = self.struct(element)
            return struct.size, struct.alignment
        size = (scalar_of(element) or Scalar.UINT32).size
        return size, size

    def compound(self, ref: TableRef | StructRef) -> Compound:
        found = self._declarations[ref.file, ref.name]
        assert isinstance(found, Compound)
        return found


def qualify(namespace: str, name: str) -> str:
    return f"{namespace}.{name}" if namespace else name


def scalar_of(element: Element) -> Scalar | None:
    """The number that stores a scalar or an enum."""
    if isinstance(element, EnumRef):
        return element.underlying
    return element if isinstance(element, Scalar) else None


def with_tag_field(value_field: Field) -> Field:
    """The field with `tag_field` filled in, if it holds a union."""
    union = value_field.union
    if union is None:
        return value_field
    is_vector = value_field.is_vector
    tag_field = Field(
        name=f"{value_field.name}_type",
        span=value_field.span,
        element=EnumRef(union.file, union.name, union.underlying),
        shape=value_field.shape,
        is_tag=True,
        id=value_field.id - 1,
        default=None if is_vector else 0,
        required=value_field.required and is_vector,
        deprecated=value_field.deprecated,
    )
    return replace(value_field, tag_field=tag_field)


def describe(element: Element, shape: Shape = Shape.SINGLE, length: int = 0) -> str:
    """A type as a schema would spell it, such as `[game.Point:2]`."""
    match element:
        case Scalar():
            return shaped(element.word, shape, length)
        case String():
            return shaped("string", shape, length)
        case Ref():
            return shaped(element.name, shape, length)


def shaped(element: str, shape: Shape, length: int) -> str:
    """An element's name, with the brackets that make a vector or an array of it."""
    if shape is Shape.SINGLE:
        return element
    return f"[{element}:{length}]" if shape is Shape.ARRAY else f"[{element}]"
