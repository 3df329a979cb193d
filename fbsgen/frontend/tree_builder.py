"""Builds syntax nodes as the parser completes each rule of the grammar."""

import re
from dataclasses import replace

from lark import Token

from fbsgen.diagnostics import Report, Source, Span
from fbsgen.frontend import strings, syntax
from fbsgen.frontend.limits import MAX_NAME_LENGTH
from fbsgen.frontend.tokens import Lexeme

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_LITERAL_KINDS = {"NUMBER": syntax.Kind.NUMBER, "STRING": syntax.Kind.STRING}

Attributes = tuple[syntax.Attribute, ...] | None


class TreeBuilder:
    """Each public method is named after a rule, and takes that rule's children."""

    def __init__(self, source: Source, report: Report) -> None:
        self._source = source
        self._report = report
        # The parser adds each token here once it has taken it.
        self.lexemes: list[Lexeme] = []
        # The lines of each doc comment, by the position of the token that follows.
        self._docs_before: dict[int | None, tuple[str, ...]] = {}

    def trivia(self, token: Token) -> None:
        """Keep the `///` lines in a run of white space for the token after it."""
        if "///" not in token:
            return
        start = token.start_pos or 0
        first_line_length = len(token.partition("\n")[0])
        lines = []
        for comment in _COMMENT.finditer(token):
            if not comment[0].startswith("///"):
                continue
            if start and comment.start() < first_line_length:
                self._report.error(
                    Span(self._source, start + comment.start(), start + comment.end()),
                    "a doc comment must be on a line of its own",
                    "move it above what it describes, or use // for a plain comment",
                )
            text = comment[0][3:].encode(errors="surrogateescape")
            lines.append(text.decode(errors="replace"))
        self._docs_before[start + len(token)] = tuple(lines)

    def start(self, *statements: syntax.Statement) -> syntax.File:
        """A broken statement is given all the text between the sound ones around it."""
        spanned: list[syntax.Statement] = []
        for item in statements:
            last = spanned[-1] if spanned else None
            if last and _is_broken(last):
                if _is_broken(item):
                    continue
                last.span = replace(last.span, end=item.span.start)
            elif last and _is_broken(item):
                item.span = replace(item.span, start=last.span.end)
            spanned.append(item)
        return syntax.File(self._source, tuple(spanned), self.lexemes)

    def directive(
        self, keyword: Token, value: Token | syntax.Name | None
    ) -> syntax.Directive:
        if isinstance(value, Token):
            value = self._name(value)
        name = value or self._no_name()
        return syntax.Directive(str(keyword), name, self._since(keyword.start_pos))

    def data(self, brace: Token, *_: object) -> syntax.Directive:
        return syntax.Directive("data", self._name(brace), self._since(brace.start_pos))

    def broken_statement(self) -> syntax.Directive:
        whole_file = Span(self._source, 0, len(self._source.text))
        return syntax.Directive("broken", self._no_name(), whole_file)

    def broken_field(self) -> None:
        return None

    def compound(
        self,
        keyword: Token,
        name: Token,
        attributes: Attributes,
        *fields: syntax.Field | None,
    ) -> syntax.Compound:
        return syntax.Compound(
            *self._item(keyword, name, attributes),
            is_struct=keyword == "struct",
            fields=tuple(filter(None, fields)),
            first_broken=None if all(fields) else fields.index(None),
        )

    def field(
        self,
        name: Token,
        type_: syntax.Type,
        default: syntax.Constant | None,
        attributes: Attributes,
    ) -> syntax.Field:
        return syntax.Field(*self._item(name, name, attributes), type_, default)

    def enum(
        self,
        keyword: Token,
        name: Token,
        underlying: syntax.Type | None,
        attributes: Attributes,
        *members: syntax.Member,
    ) -> syntax.Enum:
        item = self._item(keyword, name, attributes)
        return syntax.Enum(*item, keyword == "union", underlying, members)

    def member(
        self,
        name: syntax.Name,
        type_: syntax.Type | None,
        value: Token | None,
        attributes: Attributes,
    ) -> syntax.Member:
        doc = self._docs_before.get(name.span.start, ())
        number = self.literal(value) if value else None
        span = self._since(name.span.start)
        return syntax.Member(name, doc, attributes or (), span, type_, number)

    def service(
        self, keyword: Token, name: Token, attributes: Attributes, *calls: syntax.Call
    ) -> syntax.Service:
        return syntax.Service(*self._item(keyword, name, attributes), calls)

    def call(
        self,
        name: Token,
        request: syntax.Name,
        response: syntax.Name,
        attributes: Attributes,
    ) -> syntax.Call:
        return syntax.Call(*self._item(name, name, attributes), request, response)

    def bracketed(
        self, opening: Token, element: syntax.Type, length: Token | None, closing: Token
    ) -> syntax.Bracketed:
        count = self.literal(length) if length else None
        return syntax.Bracketed(element, count, self._span(opening, closing))

    def dotted_name(self, *parts: Token) -> syntax.Name:
        return self._checked_name(".".join(parts), self._span(parts[0], parts[-1]))

    def literal(self, token: Token) -> syntax.Literal:
        kind = _LITERAL_KINDS.get(token.type, syntax.Kind.WORD)
        return syntax.Literal(kind, self._text(token), self._span(token, token))

    def function(self, name: Token, argument: syntax.Constant) -> syntax.Function:
        called = syntax.Name(str(name), self._span(name, name))
        return syntax.Function(called, argument, self._since(name.start_pos))

    def empty_vector(self, opening: Token, closing: Token) -> syntax.Literal:
        span = self._span(opening, closing)
        return syntax.Literal(syntax.Kind.EMPTY_VECTOR, "[]", span)

    def attributes(self, *attributes: syntax.Attribute) -> Attributes:
        return attributes

    def attribute(self, name: Token, value: Token | None) -> syntax.Attribute:
        literal = self.literal(value) if value else None
        return syntax.Attribute(self._name(name), literal, self._since(name.start_pos))

    def _item(
        self, first: Token, name: Token, attributes: Attributes
    ) -> syntax.ItemParts:
        doc = self._docs_before.get(first.start_pos, ())
        return self._name(name), doc, attributes or (), self._since(first.start_pos)

    def _since(self, start: int | None) -> Span:
        """The span of the rule that is being completed.

        The parser completes a rule before it takes the token that follows, so the
        last token taken is the rule's last, even if the grammar does not pass it on.
        """
        return Span(self._source, start or 0, self.lexemes[-1][2])

    def _span(self, first: Token, last: Token) -> Span:
        return Span(self._source, first.start_pos or 0, last.end_pos or 0)

    def _text(self, token: Token) -> str:
        if token.type == "STRING":
            with self._report:
                return strings.unquote(self._span(token, token))
            return token[1:-1]
        return str(token)

    def _name(self, token: Token) -> syntax.Name:
        return self._checked_name(self._text(token), self._span(token, token))

    def _checked_name(self, text: str, span: Span) -> syntax.Name:
        if len(text) > MAX_NAME_LENGTH:
            message = f"this name is past the limit of {MAX_NAME_LENGTH} characters"
            self._report.error(span, message)
        return syntax.Name(text[:MAX_NAME_LENGTH], span)

    def _no_name(self) -> syntax.Name:
        return syntax.Name("", Span(self._source, 0, 0))


def _is_broken(statement: syntax.Statement) -> bool:
    return isinstance(statement, syntax.Directive) and statement.keyword == "broken"
