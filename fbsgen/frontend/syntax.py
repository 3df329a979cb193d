"""The syntax tree: what a file says, before any name in it is looked up.

Each node's `span` runs from its first token to its last, so it leaves out the doc
comment above. Punctuation and comments are in `File.tokens`.

Nodes compare by identity. Treat them as read-only once the parser has returned them:
they are not frozen only because that makes them slower to create.
"""

from __future__ import annotations

import bisect
import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

from fbsgen.diagnostics import Source, Span
from fbsgen.frontend.tokens import Lexeme, Token, tokenize


@dataclass(slots=True, eq=False)
class Name:
    """A name, with dots where the language allows them."""

    text: str
    span: Span


@dataclass(slots=True, eq=False)
class Bracketed:
    """`[element]`, or `[element:length]`."""

    element: Type
    length: Literal | None
    span: Span


class Kind(enum.Enum):
    NUMBER = enum.auto()
    WORD = enum.auto()
    STRING = enum.auto()
    EMPTY_VECTOR = enum.auto()


@dataclass(slots=True, eq=False)
class Literal:
    """A constant. A string's `text` has its escapes decoded."""

    kind: Kind
    text: str
    span: Span


@dataclass(slots=True, eq=False)
class Function:
    """A default such as `rad(90)`."""

    name: Name
    argument: Constant
    span: Span


@dataclass(slots=True, eq=False)
class Attribute:
    name: Name
    value: Literal | None
    span: Span


@dataclass(slots=True, eq=False)
class Item:
    """Anything that has a name and can carry documentation and attributes."""

    name: Name
    doc: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    span: Span


@dataclass(slots=True, eq=False)
class Field(Item):
    type: Type
    default: Constant | None


@dataclass(slots=True, eq=False)
class Compound(Item):
    is_struct: bool
    fields: tuple[Field, ...]
    # If a field did not parse, and so is missing from `fields`, how many come before it.
    first_broken: int | None = None


@dataclass(slots=True, eq=False)
class Member(Item):
    type: Type | None
    value: Literal | None


@dataclass(slots=True, eq=False)
class Enum(Item):
    is_union: bool
    underlying: Type | None
    members: tuple[Member, ...]


@dataclass(slots=True, eq=False)
class Call(Item):
    request: Name
    response: Name


@dataclass(slots=True, eq=False)
class Service(Item):
    calls: tuple[Call, ...]


@dataclass(slots=True, eq=False)
class Directive:
    """A keyword with one argument, such as `include`, `namespace` or `root_type`.

    A trailing JSON object is the directive `data`, and a statement that did not
    parse is `broken`.
    """

    keyword: str
    argument: Name
    span: Span


Type = Name | Bracketed
Constant = Literal | Function
# The first arguments of any item's constructor.
ItemParts = tuple[Name, tuple[str, ...], tuple[Attribute, ...], Span]
Statement = Directive | Compound | Enum | Service
Node = Directive | Item | Attribute | Constant | Type


@dataclass(frozen=True, eq=False)
class File:
    source: Source
    statements: tuple[Statement, ...]
    lexemes: Sequence[Lexeme] = ()
    # Whether the parser gave up before the end, as it does after too many errors.
    is_cut_short: bool = False

    @cached_property
    def tokens(self) -> list[Token]:
        """All of the text. The compiler needs none of it, so it is made on demand."""
        return list(tokenize(self.source, self.lexemes))

    def tokens_in(self, span: Span) -> list[Token]:
        """The tokens of a node, with the white space and comments among them."""
        first, last = (
            bisect.bisect_right(self.tokens, position, key=lambda t: t.span.end)
            for position in (span.start, span.end)
        )
        return self.tokens[first:last]

    @cached_property
    def _directives(self) -> list[Directive]:
        return [item for item in self.statements if isinstance(item, Directive)]

    def arguments_of(self, keyword: str) -> list[Name]:
        return [item.argument for item in self._directives if item.keyword == keyword]


def children(node: Node) -> list[Node]:
    """The nodes directly within a node, in the order in which they are written."""
    parts: list[object] = []
    for field in fields(node):
        value = getattr(node, field.name)
        parts += value if isinstance(value, tuple) else [value]
    # `namespace;` and a broken statement have an argument that is not written.
    nodes = [part for part in parts if isinstance(part, Node) and part.span.end]
    return sorted(nodes, key=lambda part: part.span.start)


def walk(nodes: Sequence[Node]) -> Iterator[Node]:
    """These nodes and all within them, each before its children."""
    for node in nodes:
        yield node
        yield from walk(children(node))


def parts_of(item: Item) -> tuple[Item, ...]:
    """A declaration's fields, members or calls."""
    if isinstance(item, Compound):
        return item.fields
    if isinstance(item, Enum):
        return item.members
    return item.calls if isinstance(item, Service) else ()


def element_of(type_: Type) -> Name:
    """The name within any brackets."""
    return type_ if isinstance(type_, Name) else element_of(type_.element)


def head_of(value: Constant) -> Span:
    """What a message about a value underlines: of a function, only the name."""
    return value.name.span if isinstance(value, Function) else value.span
