"""The syntax tree: what a file says, before any name in it is looked up."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from functools import cached_property

from fbsgen.diagnostics import Source, Span


@dataclass(frozen=True, slots=True, eq=False)
class Name:
    """A name, with dots where the language allows them."""

    text: str
    span: Span


@dataclass(frozen=True, slots=True)
class Bracketed:
    """`[element]`, or `[element:length]`."""

    element: Name | Bracketed
    length: Literal | None
    span: Span


class Kind(enum.Enum):
    NUMBER = enum.auto()
    WORD = enum.auto()
    STRING = enum.auto()
    EMPTY_VECTOR = enum.auto()


@dataclass(frozen=True, slots=True)
class Literal:
    """A constant. A string's `text` has its escapes decoded."""

    kind: Kind
    text: str
    span: Span


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    argument: Literal | Function
    span: Span


@dataclass(frozen=True, slots=True)
class Attribute:
    name: Name
    value: Literal | None


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    """Anything that has a name and can carry documentation and attributes."""

    name: Name
    doc: tuple[str, ...]
    attributes: tuple[Attribute, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Field(Item):
    type: Name | Bracketed
    default: Literal | Function | None


@dataclass(frozen=True, slots=True, eq=False)
class Compound(Item):
    is_struct: bool
    fields: tuple[Field, ...]
    has_broken_field: bool


@dataclass(frozen=True, slots=True, eq=False)
class Member(Item):
    type: Name | Bracketed | None
    value: Literal | None


@dataclass(frozen=True, slots=True, eq=False)
class Enum(Item):
    is_union: bool
    underlying: Name | Bracketed | None
    members: tuple[Member, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Call(Item):
    request: Name
    response: Name


@dataclass(frozen=True, slots=True, eq=False)
class Service(Item):
    calls: tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class Directive:
    """A keyword with one argument, such as `include`, `namespace` or `root_type`.

    A trailing JSON object is the directive `data`, and a statement that did not
    parse is `broken`.
    """

    keyword: str
    argument: Name


Statement = Directive | Compound | Enum | Service


@dataclass(frozen=True, eq=False)
class File:
    source: Source
    statements: tuple[Statement, ...]

    @cached_property
    def _directives(self) -> list[Directive]:
        return [item for item in self.statements if isinstance(item, Directive)]

    def arguments_of(self, keyword: str) -> list[Name]:
        return [item.argument for item in self._directives if item.keyword == keyword]
