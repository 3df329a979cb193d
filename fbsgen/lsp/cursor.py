"""What leads up to the cursor, which tells completion what may be typed there.

The statement under the cursor seldom parses, so the tree does not hold it. But the
tree's tokens cover all of the text, and a look at the last few is enough.
"""

import re
from dataclasses import dataclass

from fbsgen.diagnostics import Span
from fbsgen.frontend import syntax
from fbsgen.frontend.syntax_errors import KEYWORDS
from fbsgen.frontend.tokens import Token, TokenKind

_COMMENTS = (TokenKind.COMMENT, TokenKind.DOC_COMMENT)
_REST_OF_WORD = re.compile(r"\w*")
_REST_OF_FILE_NAME = re.compile(r"""[^"'/;\s]*""")


@dataclass(frozen=True)
class Cursor:
    # The keyword that the statement starts with, or "" if there is none yet.
    keyword: str
    # Whether the cursor is between the statement's braces.
    in_body: bool
    # The tokens so far of the field, member or call, or else of the statement. What
    # is being typed is not among them.
    before: list[str]
    in_string: bool
    # The dotted name or the path that is being typed, up to the cursor.
    typed: str
    # What a completion replaces: `typed`, and the rest of the word after the cursor.
    span: Span
    namespace: str

    @property
    def last(self) -> str:
        return self.before[-1] if self.before else ""

    @property
    def in_parentheses(self) -> bool:
        return self.before.count("(") > self.before.count(")")


def cursor_at(tree: syntax.File, offset: int) -> Cursor | None:
    """Return None within a comment."""
    tokens = [token for token in tree.tokens if token.span.start < offset]
    if tokens and _is_in_comment(tokens[-1], offset):
        return None
    code = [t for t in tokens if t.kind not in (*_COMMENTS, TokenKind.SPACE)]
    text, quote = tree.source.text, _open_quote(code, offset)
    start, rest = offset, _REST_OF_WORD
    while start and (text[start - 1].isalnum() or text[start - 1] in "_."):
        start -= 1
    limit = start if quote is None else quote
    keyword, in_body, before = _statement([t for t in code if t.span.start < limit])
    if quote is not None and keyword == "include":
        start, rest = quote + 1, _REST_OF_FILE_NAME
    end = found.end() if (found := rest.match(text, offset)) else offset
    namespaces = [
        item.argument.text
        for item in tree.statements
        if isinstance(item, syntax.Directive)
        if item.keyword == "namespace" and item.span.end <= offset
    ]
    return Cursor(
        keyword,
        in_body,
        before,
        in_string=quote is not None,
        typed=text[start:offset],
        span=Span(tree.source, start, end),
        namespace=namespaces[-1] if namespaces else "",
    )


def _is_in_comment(last: Token, offset: int) -> bool:
    if last.text.startswith("/*"):
        return offset < last.span.end or last.kind is TokenKind.SKIPPED
    return last.kind in _COMMENTS


def _open_quote(code: list[Token], offset: int) -> int | None:
    """Where the string starts that the cursor is in, whether or not it is closed."""
    if not code:
        return None
    if code[-1].text[0] in "\"'" and offset < code[-1].span.end:
        return code[-1].span.start
    line_start = code[-1].span.source.text.rfind("\n", 0, offset) + 1
    # A quote is a token by itself only if its string is not closed.
    quotes = [
        t.span.start for t in code if t.text in "\"'" and t.span.start >= line_start
    ]
    return quotes[-1] if len(quotes) % 2 else None


def _statement(code: list[Token]) -> tuple[str, bool, list[str]]:
    """The `keyword`, `in_body` and `before` of a cursor that follows these tokens."""
    keyword, in_body = "", False
    before: list[str] = []
    for index, token in enumerate(code):
        text = token.text
        ends_member = text == "," and before.count("(") <= before.count(")")
        if text in KEYWORDS and (not keyword or _starts_declaration(code, index)):
            keyword, in_body, before = text, False, [text]
        elif text == "}" or (text == ";" and not in_body):
            keyword, in_body, before = "", False, []
        elif text in "{;" or ends_member:
            in_body, before = in_body or text == "{", []
        else:
            before.append(text)
    return keyword, in_body, before


def _starts_declaration(code: list[Token], index: int) -> bool:
    """Whether a keyword ends an unfinished statement. A field may be called `table`."""
    following = code[index + 1].text if index + 1 < len(code) else ""
    is_first_on_line = code[index - 1].span.line < code[index].span.line
    return is_first_on_line and following not in (":", "=", ",", "(", "}", ";")
