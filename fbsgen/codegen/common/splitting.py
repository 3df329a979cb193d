"""Black's rules for splitting a line, for the statements that `_tokenize` accepts.

A line is split at a pair of brackets into head, body and tail, and a body at its
delimiters, until each part fits or cannot be split.
"""

import functools
import keyword
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

INDENT = "    "
STRING = r"""[bf]?(?:"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*')"""
_OPENING, _CLOSING = ("(", "["), (")", "]")
# Loosest first, which is the order in which lines are split at them.
_DELIMITERS = ",", "or", "|", "<<", "+"

_TOKEN = re.compile(rf"( ?)({STRING}|->|<<|[-@]?\w[\w.]*|\.\.\.|\*\*?|.)")
_PUNCTUATION = {
    *_OPENING,
    *_CLOSING,
    *_DELIMITERS,
    "->",
    ":",
    "=",
    "/",
    "*",
    "**",
    "...",
}
_FIRST_WORDS = "class", "def", "return", "yield"
_KEYWORDS = set(keyword.kwlist) - {"None", "True", "False", "or"}
_LONG = 20
_LONG_NAME = re.compile(rf"\b[A-Za-z_]\w{{{_LONG - 1},}}")
_ATOM = re.compile(rf"\w+|\d[\w.]*|{STRING}")


class _CannotSplit(Exception):
    """The line has no brackets to split it at."""


class UnknownShape(Exception):
    """Only black knows how to lay out this statement."""


@dataclass(eq=False, slots=True)
class _Token:
    """An optional parenthesis has no `text` until a line is split at it."""

    kind: str
    text: str
    space: str = ""


# A comma that splitting added.
_TRAILING_COMMA = _Token(",", ",")


@dataclass(slots=True)
class _Line:
    tokens: list[_Token]
    depth: int = 0
    is_body: bool = False

    def __str__(self) -> str:
        text = "".join([token.space + token.text for token in self.tokens])
        return INDENT * self.depth + text.lstrip()


class _Split(NamedTuple):
    head: _Line
    body: _Line
    tail: _Line


def split(statement: str, width: int) -> list[str]:
    """Raises `UnknownShape` rather than guess."""
    # Only a name's length matters, and only up to the width. So long names are
    # blanked out, which lets similar statements share one cached layout.
    names = iter(_LONG_NAME.findall(statement))
    longest = max(width + 1, _LONG)
    shape = _LONG_NAME.sub(lambda name: "N" * min(len(name[0]), longest), statement)
    return _LONG_NAME.sub(lambda _: next(names), _layout(shape, width)).split("\n")


@functools.lru_cache(maxsize=4096)
def _layout(statement: str, width: int) -> str:
    lines = _Splitter(width).lines(_Line(_tokenize(statement)))
    # Black formats twice, and its second pass changes a value that is left like this.
    if lines[-1].startswith(") = ("):
        raise UnknownShape
    return "\n".join(lines)


@dataclass
class _Splitter:
    width: int
    always_parenthesize: bool = False

    def lines(self, line: _Line) -> list[str]:
        text = str(line)
        if len(text) <= self.width:
            return [text]
        try:
            if line.tokens[0].kind == "def":
                return self._each(_at_first_brackets(line))
            if line.is_body and (delimiters := _loosest_delimiters(line)):
                return self._each(_at_delimiters(line, delimiters))
            return self._from_the_right(line)
        except _CannotSplit:
            # As in black, parentheses that a failed try added stay.
            return [str(line)]

    def _each(self, parts: _Split | list[_Line]) -> list[str]:
        return [text for part in parts for text in self.lines(part)]

    def _fits(self, line: _Line, spare: int = 0) -> bool:
        return len(str(line)) + spare <= self.width

    def _from_the_right(self, line: _Line) -> list[str]:
        """If the first line stays too long, optional parentheses get another try."""
        optional = [token for token in line.tokens if not token.text]
        texts = self._each(self._best_split(line))
        if (
            len(texts[0]) <= self.width
            or self.always_parenthesize
            or not optional
            or any(token.text for token in optional)
            or line.tokens[0].kind in _CLOSING
            or line.tokens[-1] is _TRAILING_COMMA
        ):
            return texts
        other = _Splitter(self.width, always_parenthesize=True).lines(line)
        return other if all(len(text) <= self.width for text in other) else texts

    def _best_split(self, line: _Line) -> _Split:
        """The last brackets that leave a head that fits, or else the very last."""
        tries = []
        for omitted in self._trailers(line):
            parts = self._settle(line, _at_last_brackets(line, omitted), omitted)
            if self._fits(parts.head):
                return parts
            tries.append(parts)
        return tries[0]

    def _trailers(self, line: _Line) -> Iterator[set[_Token]]:
        """Ever more closing brackets to pass over, while the tail would still fit."""
        tokens = line.tokens
        yield set()
        passed: set[_Token] = set()
        length, skip_to = len(INDENT) * line.depth, len(tokens)
        for index in reversed(range(len(tokens))):
            token = tokens[index]
            length += len(token.text) + (len(token.space) if index else 0)
            if length > self.width:
                return
            if index < skip_to and _closes_something(tokens, index):
                if passed:
                    yield passed
                if token.text:
                    skip_to = _opening(tokens, index)
                    passed = {*passed, *tokens[skip_to : index + 1]}

    def _settle(self, line: _Line, parts: _Split, omitted: set[_Token]) -> _Split:
        """Make the split, unless an earlier one does without optional parentheses."""
        head, body, tail = parts
        if not (tail.tokens[0].text or self.always_parenthesize) and _is_one_term(body):
            omitted = {*omitted, tail.tokens[0]}
            try:
                other = _at_last_brackets(line, omitted)
                if self._prefers(other.head, head):
                    return self._settle(line, other, omitted)
            except _CannotSplit:
                is_atom = len(body.tokens) == 1 and _ATOM.fullmatch(body.tokens[0].text)
                if is_atom and not self._fits(body):
                    raise
        return _shown(parts)

    def _prefers(self, other: _Line, head: _Line) -> bool:
        """An assignment keeps its target whole, if that fits."""
        kinds = [token.kind for token in head.tokens[:-1]]
        if kinds[-1:] != ["="] or not any(kind in _OPENING for kind in kinds):
            return True
        if not self._fits(head, spare=1):
            return True
        for token in reversed(other.tokens):
            if token.kind in _CLOSING:
                return True
            if token.kind == "=":
                return self._fits(other)
        return False


def _is_one_term(body: _Line) -> bool:
    delimiters = _loosest_delimiters(body)
    if len(delimiters) == 1 and body.tokens[-1].kind == ")":
        raise UnknownShape
    return not delimiters


def _loosest_delimiters(line: _Line) -> list[int]:
    tokens = line.tokens
    # One at either end is left from an earlier split.
    indexes = [
        i for i in _outermost(tokens[:-1]) if i and tokens[i].kind in _DELIMITERS
    ]
    kinds = (tokens[index].kind for index in indexes)
    loosest = min(kinds, key=_DELIMITERS.index, default=None)
    return [index for index in indexes if tokens[index].kind == loosest]


def _at_delimiters(line: _Line, indexes: list[int]) -> list[_Line]:
    """A comma ends a line, and an operator starts one."""
    tokens = line.tokens
    if tokens[indexes[0]].kind == ",":
        tokens, indexes = [*tokens, _TRAILING_COMMA], [index + 1 for index in indexes]
    spans = zip([0, *indexes], [*indexes, len(tokens)], strict=True)
    return [_Line(tokens[start:end], line.depth, True) for start, end in spans]


def _at_first_brackets(line: _Line) -> _Split:
    """At a definition's parameters, or at its result if it has none."""
    tokens = line.tokens
    for index, token in enumerate(tokens):
        if token.kind == ")" and token.text and _opening(tokens, index) == 2:
            if index == 3:
                break
            head, body, tail = _at_brackets(line, index)
            if not any(body.tokens[i].kind == "," for i in _outermost(body.tokens)):
                body = replace(body, tokens=[*body.tokens, _TRAILING_COMMA])
            return _Split(head, body, tail)
    return _shown(_at_last_brackets(line, set()))


def _at_last_brackets(line: _Line, omitted: set[_Token]) -> _Split:
    for index in reversed(range(len(line.tokens))):
        if _closes_something(line.tokens, index) and line.tokens[index] not in omitted:
            return _at_brackets(line, index)
    raise _CannotSplit


def _at_brackets(line: _Line, closing: int) -> _Split:
    tokens, start = line.tokens, _opening(line.tokens, closing) + 1
    if not start:
        raise _CannotSplit
    return _Split(
        _Line(tokens[:start], line.depth),
        _Line(tokens[start:closing], line.depth + 1, is_body=True),
        _Line(tokens[closing:], line.depth),
    )


def _shown(parts: _Split) -> _Split:
    for token in parts.head.tokens[-1], parts.tail.tokens[0]:
        token.text = token.kind
    return parts


def _closes_something(tokens: list[_Token], index: int) -> bool:
    is_empty = index > 0 and tokens[index - 1].kind in _OPENING
    return tokens[index].kind in _CLOSING and not is_empty


def _opening(tokens: list[_Token], closing: int) -> int:
    """The index of the matching bracket, or -1 if it is on an earlier line."""
    depth = 0
    for index in range(closing, -1, -1):
        depth += (tokens[index].kind in _CLOSING) - (tokens[index].kind in _OPENING)
        if not depth:
            return index
    return -1


def _tokenize(statement: str) -> list[_Token]:
    """The tokens, with optional parentheses wherever black may add them."""
    tokens = [_Token(text, text, space) for space, text in _TOKEN.findall(statement)]
    _check_shape(tokens)
    first = tokens[0].kind
    if first == "def":
        return _definition(tokens)
    if first == "return":
        return [tokens[0], *_optional(tokens[1:])]
    if first in _FIRST_WORDS:
        return tokens
    target, equals, value = _partition(tokens, "=")
    name, colon, annotation = _partition(target, ":")
    return [*name, *colon, *_optional(annotation), *equals, *_optional(value)]


def _outermost(tokens: list[_Token]) -> list[int]:
    """The indexes of the tokens that are neither brackets nor within any."""
    indexes, depth = [], 0
    for index, token in enumerate(tokens):
        if token.kind in _OPENING:
            depth += 1
        elif token.kind in _CLOSING:
            depth -= 1
        elif not depth:
            indexes.append(index)
    return indexes


def _check_shape(tokens: list[_Token]) -> None:
    """Allow names, literals, calls, subscripts and the delimiters, and no more."""
    previous = ""
    for token in tokens:
        kind = token.kind
        if kind in _OPENING:
            known = bool(previous) and not token.space
            known &= previous in _CLOSING or previous not in _PUNCTUATION
        elif kind in _CLOSING:
            known = previous != ","
        elif kind in ("/", "*", "**"):
            known = previous in (",", "(")
        elif kind in _KEYWORDS:
            known = not previous and kind in _FIRST_WORDS
        else:
            known = kind in _PUNCTUATION or len(kind) > 1 or kind.isalnum()
        if not known:
            raise UnknownShape
        previous = kind


def _definition(tokens: list[_Token]) -> list[_Token]:
    header, colon, stub = _partition(tokens, ":")
    if not colon or [token.kind for token in stub] not in ([], ["..."]):
        raise UnknownShape
    signature, arrow, result = _partition(header, "->")
    marked, rest = signature[:3], signature[3:-1]
    start = 0
    commas = [index for index in _outermost(rest) if rest[index].kind == ","]
    for end in (*commas, len(rest)):
        marked += _parameter(rest[start:end]) + rest[end : end + 1]
        start = end + 1
    return [*marked, signature[-1], *arrow, *_optional(result), *colon, *stub]


def _parameter(tokens: list[_Token]) -> list[_Token]:
    declared, equals, default = _partition(tokens, "=")
    name, colon, annotation = _partition(declared, ":")
    if _partition(annotation, "|")[1]:
        annotation = _optional(annotation)
    return [*name, *colon, *annotation, *equals, *default]


def _partition(tokens: list[_Token], kind: str) -> tuple[list[_Token], ...]:
    for index in _outermost(tokens):
        if tokens[index].kind == kind:
            return tokens[:index], [tokens[index]], tokens[index + 1 :]
    return tokens, [], []


def _optional(tokens: list[_Token]) -> list[_Token]:
    if not tokens:
        return []
    if any(tokens[index].kind in (",", "=") for index in _outermost(tokens)):
        raise UnknownShape
    opening = _Token("(", "", tokens[0].space)
    tokens[0].space = ""
    return [opening, *tokens, _Token(")", "")]
