"""Lists the places where a file declares or uses a name, for an editor.

Nothing is looked up here. The compiler has recorded what each name means.
"""

from dataclasses import dataclass, field, replace

from fbsgen import ir
from fbsgen.diagnostics import Span
from fbsgen.frontend import syntax
from fbsgen.frontend.compiler import Analysis
from fbsgen.frontend.loader import Parsed
from fbsgen.frontend.scope import Declared
from fbsgen.frontend.symbols import BUILT_IN_TYPES, NamedValue


@dataclass(frozen=True)
class Symbol:
    """Something that a schema gives a name to."""

    name: syntax.Name
    # The type or service that it is, or is a part of. An attribute has none.
    owner: Declared | None = None
    # Set if it is a field, a member or a call.
    part: syntax.Item | None = None

    @classmethod
    def of(cls, declared: Declared) -> "Symbol":
        return cls(declared.node.name, declared)

    @property
    def span(self) -> Span:
        """Where it is declared, without the quotes that an attribute may have."""
        return _within(self.name, 0, len(self.name.text))


@dataclass(frozen=True)
class Mention:
    """A symbol's declaration, or one use of it."""

    symbol: Symbol
    # The symbol's own name, without quotes or namespace. In a string with escapes
    # it cannot be told apart, and this is the whole string.
    span: Span
    # All that is written, such as `game.Item`.
    whole: Span
    is_declaration: bool = False
    # In `union Any { Item }`, the one word is a use of the table, and this member.
    member: Symbol | None = None


@dataclass
class Mentions:
    found: list[Mention] = field(default_factory=list)
    # The names whose meaning is not known, because of a fault.
    unresolved: list[syntax.Name] = field(default_factory=list)

    def at(self, offset: int) -> Mention | None:
        """The mention under a cursor, which may also stand right after it."""
        return next(
            (m for m in self.found if m.whole.start <= offset <= m.whole.end), None
        )


def mentions_in(file: Parsed, analysis: Analysis) -> Mentions:
    collector = _Collector(file, analysis)
    for statement in file.tree.statements:
        if isinstance(statement, syntax.Directive):
            collector.directive(statement)
    for declared in analysis.symbols.declarations:
        if declared.file == file.path:
            collector.declaration(declared)
    collector.mentions.found.sort(key=lambda mention: mention.span.start)
    return collector.mentions


class _Collector:
    def __init__(self, file: Parsed, analysis: Analysis) -> None:
        self.mentions = Mentions()
        self._analysis = analysis
        self._symbols = analysis.symbols
        self._sound_fields = {
            built.span
            for item in analysis.schema.files[file.path].types
            if isinstance(item, ir.Compound)
            for built in item.fields
        }

    def directive(self, directive: syntax.Directive) -> None:
        if directive.keyword == "root_type":
            self._type(directive.argument)
        elif directive.keyword == "attribute":
            self._attribute(directive.argument, is_declaration=True)

    def declaration(self, declared: Declared) -> None:
        node = declared.node
        self._add(Symbol.of(declared), node.name, is_declaration=True)
        if isinstance(node, syntax.Enum):
            self._type(node.underlying)
        for item in (node, *syntax.parts_of(node)):
            for attribute in item.attributes:
                self._attribute(attribute.name)
        for part in syntax.parts_of(node):
            self._part(part, Symbol(part.name, declared, part))

    def _part(self, part: syntax.Item, symbol: Symbol) -> None:
        if _is_named_by_type(symbol):
            self._type(part.name, member=symbol)
            return
        self._add(symbol, part.name, is_declaration=True)
        if isinstance(part, syntax.Field):
            self._type(part.type)
            self._type(self._symbols.nested_roots.get(part))
            if isinstance(part.default, syntax.Literal):
                self._default(part.default, part.name.span in self._sound_fields)
        elif isinstance(part, syntax.Member):
            self._type(part.type)
        elif isinstance(part, syntax.Call):
            self._type(part.request)
            self._type(part.response)

    def _type(self, type_: syntax.Type | None, member: Symbol | None = None) -> None:
        if type_ is None:
            return
        name = syntax.element_of(type_)
        if target := self._symbols.targets.get(name):
            self._add(Symbol.of(target), name, member=member)
        elif name.text not in BUILT_IN_TYPES:
            self.mentions.unresolved.append(name)

    def _attribute(self, name: syntax.Name, is_declaration: bool = False) -> None:
        """Several files may declare an attribute. The first stands for all of them."""
        if name.text not in self._analysis.attributes:
            self.mentions.unresolved.append(name)
        elif first := self._analysis.attributes[name.text]:
            self._add(Symbol(first), name, is_declaration)

    def _default(self, default: syntax.Literal, is_sound: bool) -> None:
        if not is_sound:
            self.mentions.unresolved.append(syntax.Name(default.text, default.span))
        for value in self._symbols.named_values.get(default, ()):
            self._named_value(value, default)

    def _named_value(self, value: NamedValue, default: syntax.Literal) -> None:
        prefix, dot, name = value.word.rpartition(".")
        if dot:
            span = _within(default, value.start, len(prefix))
            self.mentions.found.append(Mention(Symbol.of(value.enum), span, span))
        members = syntax.parts_of(value.enum.node)
        # The member `game.Item` of a union is called `game_Item`.
        part = next((m for m in members if m.name.text.replace(".", "_") == name), None)
        if part is None:
            return
        symbol, member = Symbol(part.name, value.enum, part), None
        if _is_named_by_type(symbol):
            if part.name not in self._symbols.targets:
                self.mentions.unresolved.append(
                    syntax.Name(part.name.text, default.span)
                )
                return
            symbol, member = Symbol.of(self._symbols.targets[part.name]), symbol
        end, length = value.start + len(value.word), len(symbol.name.text)
        span = _within(default, end - length, length)
        whole = _within(default, end - len(name), len(name))
        self.mentions.found.append(Mention(symbol, span, whole, member=member))

    def _add(
        self,
        symbol: Symbol,
        name: syntax.Name,
        is_declaration: bool = False,
        member: Symbol | None = None,
    ) -> None:
        length = len(symbol.name.text)
        if _is_quoted(name.span):
            span = _within(name, len(name.text) - length, length)
        else:
            # A dotted name may hold spaces, so its last part is found from the end.
            span = replace(name.span, start=name.span.end - length)
        mention = Mention(symbol, span, name.span, is_declaration, member)
        self.mentions.found.append(mention)


def _is_named_by_type(symbol: Symbol) -> bool:
    """Whether it is a union's member that has no alias."""
    holder, part = symbol.owner and symbol.owner.node, symbol.part
    is_union = isinstance(holder, syntax.Enum) and holder.is_union
    return is_union and isinstance(part, syntax.Member) and part.type is None


def _is_quoted(span: Span) -> bool:
    return span.source.text[span.start] in "\"'"


def _within(written: syntax.Name | syntax.Literal, start: int, length: int) -> Span:
    """Where a piece of a word's or a string's text stands in the file."""
    span = written.span
    first = span.start + _is_quoted(span)
    if not span.source.text.startswith(written.text, first):
        return span
    return Span(span.source, first + start, first + start + length)
