"""Every piece of a file's text, in order: what a formatter or an editor works on."""

import enum
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fbsgen.diagnostics import BYTE_ORDER_MARK, LINE_END, Source, Span

# A token as the parser took it: its terminal in the grammar, its start and its end.
Lexeme = tuple[str, int, int]


class TokenKind(enum.Enum):
    # A keyword or a name. No word is reserved, so only the tree tells them apart.
    WORD = enum.auto()
    NUMBER = enum.auto()
    STRING = enum.auto()
    PUNCTUATION = enum.auto()
    # White space, or the byte order mark.
    SPACE = enum.auto()
    COMMENT = enum.auto()
    DOC_COMMENT = enum.auto()
    # Text that the parser stepped over after a syntax error.
    SKIPPED = enum.auto()


@dataclass(frozen=True, slots=True)
class Token:
    """`text` is exactly as it was saved, so the texts of all tokens give the file."""

    kind: TokenKind
    text: str
    span: Span


# What can stand between two lexemes. Each group is named after a kind of token.
_BETWEEN = re.compile(
    r"(?P<SPACE>[ \t\n]+)|(?P<DOC_COMMENT>///.*)|(?P<COMMENT>//.*|/\*[\s\S]*?\*/)"
    r'|(?P<SKIPPED>/\*[\s\S]*|"[^"\n]*"|\w+|.)'
)


def tokenize(source: Source, lexemes: Sequence[Lexeme]) -> Iterator[Token]:
    """The parser's lexemes, and the white space and comments between them."""
    saved = source.saved_text or source.text
    if len(saved) > len(source.text) and saved.startswith(BYTE_ORDER_MARK):
        yield Token(TokenKind.SPACE, BYTE_ORDER_MARK, Span(source, 0, 0))
    line_ends = iter(LINE_END.findall(saved))
    for kind, start, end in _pieces(source.text, lexemes):
        text = LINE_END.sub(lambda _: next(line_ends), source.text[start:end])
        yield Token(kind, text, Span(source, start, end))


def _pieces(
    text: str, lexemes: Sequence[Lexeme]
) -> Iterator[tuple[TokenKind, int, int]]:
    position = 0
    for terminal, start, end in (*lexemes, ("", len(text), len(text))):
        for match in _BETWEEN.finditer(text, position, start):
            yield TokenKind[str(match.lastgroup)], match.start(), match.end()
        if terminal in ("NUMBER", "STRING"):
            yield TokenKind[terminal], start, end
        elif terminal:
            is_word = text[start] not in "{}[]():;,.="
            yield TokenKind.WORD if is_word else TokenKind.PUNCTUATION, start, end
        position = end
