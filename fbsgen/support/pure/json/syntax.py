"""Parses flatc's dialect of JSON into plain values.

Strict JSON goes through the standard library. Anything else, and the search for
the place of a fault, takes the slower parser here.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NoReturn

from ...errors import JsonError
from ...paths import Path, Step
from .floats import break_tie, is_halfway
from .parts import Part, Resumed

_SPACE = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_TOKEN = re.compile(
    r"(?P<number>[-+]?\.?[0-9](?:[eEpP][-+]|[\w.])*)|(?P<word>[-+]?[A-Za-z_]\w*)"
    r"""|(?P<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*')|.|$""",
    re.ASCII,
)
_INTEGER = re.compile(r"[-+]?(?:(0[xX][0-9a-fA-F]+)|[0-9]{1,400})")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_HEXADECIMAL = re.compile(
    r"[-+]?0x[0-9a-f]*(?:\.[0-9a-f]*)?p[-+]?[0-9]+", re.IGNORECASE
)
_NEGATIVE_ZERO = re.compile(r"-0(?![0-9.eE])")
_STRING_PIECE = re.compile(r"((?:\\u[0-9a-fA-F]{4})+)|\\x([0-9a-fA-F]{2})|\\(.)|[^\\]+")
_ESCAPES = dict(zip("ntrbf\"'\\/", "\n\t\r\b\f\"'\\/"))
_CONSTANTS = {"true": True, "false": False, "null": None}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "deg": math.degrees,
    "rad": math.radians,
    **{name: getattr(math, name) for name in ("sin", "cos", "tan")},
    **{name: getattr(math, name) for name in ("asin", "acos", "atan")},
}


class Word(str):
    """A name without quotes, such as an enum's value or `nan`."""

    __slots__ = ()


class Blob(bytes):
    """A string whose escapes are not UTF-8, such as a flexbuffer's blob."""

    __slots__ = ()


class NegativeZero(int):
    """`-0`, which keeps its sign where a float is wanted."""

    def __float__(self) -> float:
        return -0.0


class Halfway(float):
    """A double midway between two 32-bit floats. Its digits chose `for_float32`."""

    for_float32: float


def parse(
    text: str, marks_halfway: bool = False, parts: Mapping[int, Part] | None = None
) -> Any:
    """The plain value of a text, in which the `parts` stand for what they cover.

    With `marks_halfway`, a number that needs it is sure to become a `Halfway`. That is
    not the default, because it costs a Python call for every float in strict JSON.
    """
    strict = json.JSONDecoder(
        object_pairs_hook=_unique,
        parse_constant=Word,
        parse_int=number if _NEGATIVE_ZERO.search(text) else int,
        parse_float=_decimal if marks_halfway else float,
    )
    if parts:
        return _Parser(text, None, parts, strict).document()
    try:
        return strict.decode(text)
    except (ValueError, RecursionError) as error:
        if not _is_about_the_text(error):
            raise
    return _Parser(text, None, {}, None).document()


def _is_about_the_text(error: Exception) -> bool:
    """Tells the strict parser's errors from others, such as a signal handler's."""
    # `int` refuses thousands of digits with a plain ValueError.
    is_long_int = "integer string conversion" in str(error)
    return is_long_int or isinstance(error, (json.JSONDecodeError, RecursionError))


def locate(text: str, path: Path, parts: Mapping[int, Part]) -> int:
    """The index in the text of the member or element that the path leads to."""
    parser = _Parser(text, list(path), parts, json.JSONDecoder())
    with suppress(_Found):
        if path:
            parser.document()
    return parser.found


def number(text: str) -> int | float | None:
    """The number that a text spells, if any. One that is too large is infinite."""
    if match := _INTEGER.fullmatch(text):
        value = int(text, 16 if match[1] else 10)
        return NegativeZero() if not value and text[0] == "-" else value
    if _DECIMAL.fullmatch(text):
        return _decimal(text)
    if not _HEXADECIMAL.fullmatch(text):
        return None
    try:
        return marked(float.fromhex(text), text)
    except OverflowError:
        return math.inf
    except ValueError:
        return None


def _decimal(text: str) -> float:
    return marked(float(text), text)


def marked(value: float, text: str) -> float:
    """The value, as a `Halfway` if its digits must decide its rounding to 32 bits."""
    if not is_halfway(value):
        return value
    halfway = Halfway(value)
    halfway.for_float32 = break_tie(value, text)
    return halfway


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise json.JSONDecodeError("a key is repeated", "", 0)
    return members


class _Found(Exception):
    """The parser has reached the wanted place, and need not go on."""


class _Parser:
    """Parses the whole dialect, and notes in `found` where the `wanted` path leads.

    The `strict` decoder is quicker. Until it first fails, it is given each object and
    array that holds neither that place nor any of the `parts`.
    """

    def __init__(
        self,
        text: str,
        wanted: list[Step] | None,
        parts: Mapping[int, Part],
        strict: json.JSONDecoder | None,
    ) -> None:
        self._text, self._wanted = text, wanted
        self._parts, self._strict = parts, strict
        self._last_part = max(parts, default=-1)
        self._steps: list[Step] = []
        self._end = 0
        self._advance()
        self.found = self._start

    def document(self) -> Any:
        try:
            value = self._value()
        except RecursionError:
            self._fail("the text nests too deeply")
        if self._token:
            self._expected("the end of the text")
        return value

    def _advance(self) -> None:
        space = _SPACE.match(self._text, self._end)
        token = space and _TOKEN.match(self._text, space.end())
        assert token
        self._start, self._end = token.span()
        self._token, self._kind = token[0], token.lastgroup

    def _take(self, token: str) -> bool:
        found = self._token == token
        if found:
            self._advance()
        return found

    def _fail(self, problem: str) -> NoReturn:
        raise JsonError(problem, code="syntax").at(self._text, self._start) from None

    def _expected(self, what: str) -> NoReturn:
        if self._text.startswith("/*", self._start):
            self._fail("this comment is never closed")
        if self._token in ('"', "'"):
            self._fail("this string is not closed on its line")
        found = repr(self._token[:40]) if self._token else "the end of the text"
        self._fail(f"expected {what}, found {found}")

    def _value(self) -> Any:
        if self._token in ("{", "["):
            return self._container()
        value: Any
        if self._kind == "string":
            value = self._string()
        elif self._kind == "word":
            if self._token in _FUNCTIONS and self._text.startswith("(", self._end):
                return self._function()
            value = _CONSTANTS.get(self._token, Word(self._token))
        elif (value := number(self._token)) is None:
            self._expected("a value")
        self._advance()
        return value

    def _container(self) -> Any:
        if part := self._parts.get(self._start):
            self._go_to(part.end)
            if part.length < 0:
                return part
            return self._array(Resumed(part.value[: part.length]))
        is_on_path = self._wanted and self._steps == self._wanted[: len(self._steps)]
        if self._strict and self._start > self._last_part and not is_on_path:
            try:
                value, end = self._strict.raw_decode(self._text, self._start)
            except (ValueError, RecursionError) as error:
                if not _is_about_the_text(error):
                    raise
                self._strict = None
            else:
                self._go_to(end)
                return value
        is_object = self._token == "{"
        self._advance()
        return self._object() if is_object else self._array([])

    def _go_to(self, index: int) -> None:
        self._end = index
        self._advance()

    def _member(self, step: Step, start: int) -> Any:
        self._steps.append(step)
        # Passing over `_value` saves a frame for each level of a deep text.
        value = self._container() if self._token in ("{", "[") else self._value()
        if self._steps == self._wanted:
            self.found = start
            raise _Found
        self._steps.pop()
        return value

    def _object(self) -> dict[str, Any]:
        members: dict[str, Any] = {}
        while not self._take("}"):
            if self._kind not in ("string", "word"):
                self._expected("a field's name or '}'")
            key = self._string() if self._kind == "string" else self._token
            if isinstance(key, bytes):
                self._fail("this string is not valid Unicode")
            if key in members:
                self._fail(f"the field {key!r} is given twice")
            start = self._start
            self._advance()
            if not self._take(":"):
                self._expected("':'")
            members[key] = self._member(key, start)
            if not self._take(",") and self._token != "}":
                self._expected("',' or '}'")
        return members

    def _array(self, items: list[Any]) -> list[Any]:
        while not self._take("]"):
            items.append(self._member(len(items), self._start))
            if not self._take(",") and self._token != "]":
                self._expected("',' or ']'")
        return items

    def _function(self) -> float:
        function = _FUNCTIONS[self._token]
        self._advance()
        self._advance()
        argument = self._value()
        if self._token != ")":
            self._expected("')'")
        try:
            # flatc keeps twelve decimals.
            result = _decimal(f"{function(float(argument)):.12f}")
        except (TypeError, ValueError, OverflowError):
            self._fail("the function is not defined for this argument")
        self._advance()
        return result

    def _string(self) -> str | bytes:
        """Text, or bytes if its escapes are not UTF-8, as in a flexbuffer's blob."""
        body = self._token[1:-1]
        if "\\" not in body:
            return body
        try:
            data = b"".join(map(self._piece, _STRING_PIECE.finditer(body)))
        except UnicodeError:
            self._fail("this string is not valid Unicode")
        try:
            return data.decode()
        except UnicodeDecodeError:
            return Blob(data)

    def _piece(self, match: re.Match[str]) -> bytes:
        units, byte, escape = match.groups()
        if units:
            return bytes.fromhex(units.replace("\\u", "")).decode("utf-16-be").encode()
        if byte:
            return bytes.fromhex(byte)
        if escape and escape not in _ESCAPES:
            self._fail(f"unknown escape \\{escape} in this string")
        return (_ESCAPES[escape] if escape else match[0]).encode()
