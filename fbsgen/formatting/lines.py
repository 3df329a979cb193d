"""Puts the words on lines, and each comment back between the same two words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from fbsgen.formatting.layout import CLOSING, Gap, Place
from fbsgen.formatting.words import Comment, Word

# No comment is indented beyond this column. Otherwise one huge line could make many
# others as long as itself. It lies beyond the deepest nesting that the parser allows.
MAX_COLUMN = 160


@dataclass(slots=True)
class Line:
    level: int
    follows_blank: bool
    # Its words and comments, each with whether a space comes before it.
    parts: list[tuple[Word | Comment, bool]] = field(default_factory=list)
    # The `//` comments on the next lines that carry on its trailing comment.
    continuation: list[Comment] = field(default_factory=list)
    # Whether a block comment in it runs over several lines.
    is_tall: bool = False

    @property
    def trailing(self) -> Comment | None:
        """The comment at its end, unless that is all there is on the line."""
        last = self.parts[-1][0]
        return last if isinstance(last, Comment) and len(self.parts) > 1 else None


def lines_of(words: Sequence[Word], places: Iterable[Place]) -> list[Line]:
    builder = _Builder()
    for word, place in zip(words, places, strict=True):
        builder.add(word, place)
    return builder.lines


class _Builder:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        # The word or comment that was added last.
        self._last: Word | Comment | None = None
        self._line_has_word = False

    def add(self, word: Word, place: Place) -> None:
        starts_line = place.gap is Gap.LINE
        ends_group = starts_line and word.text in CLOSING
        for comment in word.comments:
            # A comment before a closing bracket belongs with what the brackets hold.
            self._add_comment(comment, place.level + ends_group, starts_line)
        if not word.text:
            return
        if ends_group or self._needs_new_line(word, starts_line):
            self._new_line(word, place.level, starts_line)
        is_after_comment = bool(word.comments) and word.text not in ",;:.)]"
        self._append(word, place.gap is Gap.SPACE or is_after_comment)
        self._line_has_word = True

    def _needs_new_line(self, word: Word, starts_line: bool) -> bool:
        if self._line_is_closed():
            return True
        # If the line holds only `/* this */`, the word joins it if it did so before.
        return starts_line if self._line_has_word else "\n" in word.space

    def _line_is_closed(self) -> bool:
        """Whether there is no line yet, or a `//` comment has ended it."""
        last = self._last
        return last is None or (isinstance(last, Comment) and not last.is_block)

    def _add_comment(
        self, comment: Comment, level: int, may_follow_blank: bool
    ) -> None:
        if self._continues_trailing(comment):
            self.lines[-1].continuation.append(comment)
            return
        # flatc refuses a doc comment that shares its line with the token before it.
        if self._line_is_closed() or comment.is_doc or "\n" in comment.space:
            self._new_line(comment, level, may_follow_blank)
        follows_bracket = self._last is not None and self._last.text in ("(", "[")
        self._append(comment, after_space=not follows_bracket)

    def _continues_trailing(self, comment: Comment) -> bool:
        """Whether it stands right below the comment at the end of the last line."""
        if comment.is_doc or comment.is_block or comment.space.count("\n") != 1:
            return False
        above = self.lines[-1].trailing if self.lines else None
        if above is None or above.is_block:
            return False
        # After a block comment of several lines, the trailing comment may start so far
        # left that any comment on the next line would seem to stand below it.
        if self.lines[-1].is_tall:
            return False
        return comment.column >= min(above.column, MAX_COLUMN)

    def _new_line(
        self, part: Word | Comment, level: int, may_follow_blank: bool
    ) -> None:
        had_blank = bool(self.lines) and part.space.count("\n") > 1
        self.lines.append(Line(level, had_blank and may_follow_blank))
        self._line_has_word = False

    def _append(self, part: Word | Comment, after_space: bool) -> None:
        self.lines[-1].parts.append((part, after_space))
        self.lines[-1].is_tall |= "\n" in part.text
        self._last = part
