"""Cuts a statement into tokens, with parentheses wherever black may add them."""

import keyword
import re
from dataclasses import dataclass

STRING = r"""[bf]?(?:"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*')"""
OPENING, CLOSING = ("(", "["), (")", "]")
# Loosest first, which is the order in which lines are split at them.
DELIMITERS = ",", "or", "|", "<<", "+"

_TOKEN = re.compile(rf"( ?)({STRING}|->|<<|[-@]?\w[\w.]*|\.\.\.|\*\*?|.)")
_PUNCTUATION = {*OPENING, *CLOSING, *DELIMITERS, "->", ":", "=", "/", "*", "**", "..."}
_FIRST_WORDS = "class", "def", "return", "yield"
_KEYWORDS = set(keyword.kwlist) - {"None", "True", "False", "or"}


class UnknownShape(Exception):
    """Only black knows how to lay out this statement."""


@dataclass(eq=False, slots=True)
class Token:
    """An optional parenthesis has no `text` until a line is split at it."""

    kind: str
    text: str
    space: str = ""


def tokenize(statement: str) -> list[Token]:
    tokens = [Token(text, text, space) for space, text in _TOKEN.findall(statement)]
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


def outermost(tokens: list[Token]) -> list[int]:
    """The indexes of the tokens that are neither brackets nor within any."""
    indexes, depth = [], 0
    for index, token in enumerate(tokens):
        if token.kind in OPENING:
            depth += 1
        elif token.kind in CLOSING:
            depth -= 1
        elif not depth:
            indexes.append(index)
    return indexes


def _check_shape(tokens: list[Token]) -> None:
    """Allow names, literals, calls, subscripts and the delimiters, and no more."""
    previous = ""
    for token in tokens:
        kind = token.kind
        if kind in OPENING:
            known = bool(previous) and not token.space
            known &= previous in CLOSING or previous not in _PUNCTUATION
        elif kind in CLOSING:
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


def _definition(tokens: list[Token]) -> list[Token]:
    header, colon, stub = _partition(tokens, ":")
    if not colon or [token.kind for token in stub] not in ([], ["..."]):
        raise UnknownShape
    signature, arrow, result = _partition(header, "->")
    marked, rest = signature[:3], signature[3:-1]
    start = 0
    commas = [index for index in outermost(rest) if rest[index].kind == ","]
    for end in (*commas, len(rest)):
        marked += _parameter(rest[start:end]) + rest[end : end + 1]
        start = end + 1
    return [*marked, signature[-1], *arrow, *_optional(result), *colon, *stub]


def _parameter(tokens: list[Token]) -> list[Token]:
    declared, equals, default = _partition(tokens, "=")
    name, colon, annotation = _partition(declared, ":")
    if _partition(annotation, "|")[1]:
        annotation = _optional(annotation)
    return [*name, *colon, *annotation, *equals, *default]


def _partition(tokens: list[Token], kind: str) -> tuple[list[Token], ...]:
    for index in outermost(tokens):
        if tokens[index].kind == kind:
            return tokens[:index], [tokens[index]], tokens[index + 1 :]
    return tokens, [], []


def _optional(tokens: list[Token]) -> list[Token]:
    if not tokens:
        return []
    if any(tokens[index].kind in (",", "=") for index in outermost(tokens)):
        raise UnknownShape
    opening = Token("(", "", tokens[0].space)
    tokens[0].space = ""
    return [opening, *tokens, Token(")", "")]
