"""A file as the formatter sees it: its tokens, each with the comments before it."""

from dataclasses import dataclass
from functools import cached_property

from fbsgen.diagnostics import Span
from fbsgen.frontend import syntax
from fbsgen.frontend.tokens import TokenKind

TAB_WIDTH = 4


@dataclass(frozen=True)
class Comment:
    # Its lines end in "\n", whatever the file's do.
    text: str
    span: Span
    is_doc: bool
    # The white space between it and the token or comment before it.
    space: str

    @property
    def is_block(self) -> bool:
        return self.text.startswith("/*")

    @cached_property
    def column(self) -> int:
        """Where an editor shows its start, counted from 0."""
        start = self.span.start
        before = self.span.source.text[start - self.span.column + 1 : start]
        return len(before.expandtabs(TAB_WIDTH))


@dataclass(frozen=True, slots=True)
class Word:
    """A token that is neither white space nor a comment."""

    text: str
    span: Span
    comments: tuple[Comment, ...]
    # The white space between it and the token or comment before it.
    space: str


def words_of(tree: syntax.File) -> list[Word]:
    """The last word has no text. It holds the comments at the end of the file."""
    source = tree.source
    words: list[Word] = []
    comments: list[Comment] = []
    space = ""
    for token in tree.tokens:
        text = source.text[token.span.start : token.span.end]
        if token.kind is TokenKind.SPACE:
            space = text
            continue
        if token.kind is TokenKind.DOC_COMMENT:
            # flatc stores the spaces at the end of a doc comment, so they must stay.
            comments.append(Comment(text, token.span, True, space))
        elif token.kind is TokenKind.COMMENT:
            text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))
            comments.append(Comment(text, token.span, False, space))
        else:
            words.append(Word(text, token.span, tuple(comments), space))
            comments.clear()
        space = ""
    end = Span(source, len(source.text), len(source.text))
    return [*words, Word("", end, tuple(comments), space)]
