"""Decides what goes before each word: nothing, a space or a new line."""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fbsgen.formatting.words import Word
from fbsgen.frontend import syntax

_OPENING = frozenset("{[(")
CLOSING = frozenset("}])")


class Gap(enum.Enum):
    NONE = enum.auto()
    SPACE = enum.auto()
    LINE = enum.auto()


@dataclass(frozen=True, slots=True)
class Place:
    gap: Gap
    # The word's level of indentation if it starts a line, which a comment may force.
    level: int


class _Role(enum.Enum):
    """What a pair of brackets holds."""

    BODY = enum.auto()
    ATTRIBUTES = enum.auto()
    JSON_OBJECT = enum.auto()
    JSON_ARRAY = enum.auto()
    # A vector's or an array's type, an empty vector, or the argument of a call.
    OTHER = enum.auto()


@dataclass(frozen=True, slots=True)
class _Group:
    """A pair of brackets. If it is spread, its contents get lines of their own."""

    role: _Role
    is_spread: bool


def places(tree: syntax.File, words: Sequence[Word]) -> Iterator[Place]:
    """The place of each word."""
    first = 0
    for statement in tree.statements:
        end = first
        while words[end].span.start < statement.span.end:
            end += 1
        yield from _Statement(statement, words[first:end]).places()
        first = end
    # This is the place of the empty word that ends the file.
    yield Place(Gap.LINE, 0)


class _Statement:
    def __init__(self, node: syntax.Statement, words: Sequence[Word]) -> None:
        self._node = node
        self._words = words
        self._closing = _closing_brackets(words)
        items = _items_in(node)
        self._item_starts = {item.span.start for item in items}
        self._attribute_starts = {
            item.attributes[0].span.start
            for item in (node, *items)
            if isinstance(item, syntax.Item) and item.attributes
        }

    def places(self) -> Iterator[Place]:
        groups: list[_Group] = []
        level = 0
        for index, word in enumerate(self._words):
            gap = self._gap(index, groups[-1] if groups else None)
            if word.text in CLOSING:
                level -= groups.pop().is_spread
            # The rest of a line that a comment has cut is indented, but not a brace.
            is_continued = gap is not Gap.LINE and word.text not in ("{", "}")
            yield Place(gap, level + is_continued)
            if word.text in _OPENING:
                groups.append(_Group(self._role(index), self._is_spread(index)))
                level += groups[-1].is_spread

    def _gap(self, index: int, group: _Group | None) -> Gap:
        if index == 0 or self._starts_line(index, group):
            return Gap.LINE
        return Gap.SPACE if self._follows_space(index, group) else Gap.NONE

    def _starts_line(self, index: int, group: _Group | None) -> bool:
        if group is None or not group.is_spread:
            return False
        previous, word = self._words[index - 1], self._words[index]
        if previous.text in _OPENING or word.text in CLOSING:
            return True
        if group.role is _Role.BODY:
            return word.span.start in self._item_starts
        if group.role is _Role.JSON_ARRAY:
            # Numbers are often written in rows, so an array keeps its line breaks.
            return previous.text == "," and previous.span.line != word.span.line
        return previous.text == ","

    def _follows_space(self, index: int, group: _Group | None) -> bool:
        previous, text = self._words[index - 1].text, self._words[index].text
        if text == "}":
            return previous != "{" or bool(self._words[index].comments)
        if text in (",", ";", ".", ")", "]") or previous in ("(", "[", "."):
            return False
        if text == "(":
            return self._role(index) is _Role.ATTRIBUTES
        if text == ":":
            # The only colon outside all brackets is that of `enum Color : ubyte`.
            return group is None
        # An array's type is written as `[float:3]`.
        return not (previous == ":" and group and group.role is _Role.OTHER)

    def _role(self, opening: int) -> _Role:
        is_brace = self._words[opening].text == "{"
        if isinstance(self._node, syntax.Directive):
            return _Role.JSON_OBJECT if is_brace else _Role.JSON_ARRAY
        if self._words[opening + 1].span.start in self._attribute_starts:
            return _Role.ATTRIBUTES
        return _Role.BODY if is_brace else _Role.OTHER

    def _is_spread(self, opening: int) -> bool:
        """Whether the contents of this pair of brackets get lines of their own.

        A body's items always do. Otherwise the brackets must be on different lines
        already. That is enough for JSON, but an attribute list must also hold a comment.
        """
        role, closing = self._role(opening), self._closing[opening]
        is_empty = closing == opening + 1
        if role is _Role.BODY and not is_empty:
            return True
        first, last = self._words[opening], self._words[closing]
        if role is _Role.OTHER or first.span.line == last.span.line:
            return False
        if is_empty or role is _Role.ATTRIBUTES:
            return any(word.comments for word in self._words[opening + 1 : closing + 1])
        return True


def _items_in(node: syntax.Statement) -> Sequence[syntax.Item]:
    match node:
        case syntax.Compound():
            return node.fields
        case syntax.Enum():
            return node.members
        case syntax.Service():
            return node.calls
        case syntax.Directive():
            return ()


def _closing_brackets(words: Sequence[Word]) -> dict[int, int]:
    """The index of each closing bracket, by that of its opening one."""
    closing, unclosed = {}, []
    for index, word in enumerate(words):
        if word.text in _OPENING:
            unclosed.append(index)
        elif word.text in CLOSING:
            closing[unclosed.pop()] = index
    return closing
