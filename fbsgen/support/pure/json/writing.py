"""Writes plain values as JSON text, in flatc's layout."""

import math
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from ...descriptors import CompoundType
from .. import flex
from .options import JsonOptions, checked_options
from .to_dict import PlainWalk

_NOT_PLAIN_ASCII = re.compile(r"[^ !#-\[\]-~]")
_NOT_PLAIN_TEXT = re.compile(r'[\x00-\x1f"\\\udc80-\udcff]')
_ESCAPES = {char: f"\\{code}" for char, code in zip('\n\t\r\b\f"\\', 'ntrbf"\\')}
# Bytes that are not UTF-8, as "surrogateescape" decodes them.
_ESCAPES |= {chr(0xDC00 + byte): f"\\x{byte:02X}" for byte in range(0x80, 0x100)}
_BYTES = [str(number) for number in range(256)]
_CONSTANTS = {None: "null", False: "false", True: "true"}


def to_json(compound: CompoundType, reader: Any, options: tuple[Any, ...]) -> str:
    writer = _writer_for(checked_options(compound.label, options))
    return writer.text(reader)


class _Verbatim(str):
    """Text that is JSON already."""

    __slots__ = ()


class Writer(PlainWalk):
    def __init__(self, options: JsonOptions) -> None:
        super().__init__(options)
        self._line_end = "" if options.indent is None else "\n"
        self._indent = " " * (options.indent or 0)
        self._quote = "" if options.bare_keys else '"'
        self._key_end = self._quote + (": " if self._line_end else ":")
        # The function that spells each type of value that has no parts.
        self._spellers: dict[type, Callable[[Any], str]] = {
            int: repr,
            float: _quoted_unless_finite if options.quote_nan else repr,
            bool: _CONSTANTS.__getitem__,
            type(None): _CONSTANTS.__getitem__,
            str: _ascii_string if options.ascii else _natural_string,
            _Verbatim: str,
        }

    def numbers(self, view: memoryview) -> memoryview:
        """A view can be written as it is, which saves the time and room for a list."""
        return view

    def flexbuffer(self, data: memoryview) -> _Verbatim:
        value = flex.decode(data, check_utf8=not self._options.allow_non_utf8)
        return _Verbatim(flexible_text(self._options, value))

    def text(self, reader: Any) -> str:
        parts: list[str] = []
        self._write(self.compound(reader), self._line_end, parts)
        parts.append(self._line_end)
        return "".join(parts)

    def _write(self, value: Any, newline: str, parts: list[str]) -> None:
        """Add a value's text to `parts`. `newline` ends with the line's indentation."""
        inner, separator, spellers = newline + self._indent, "", self._spellers
        if type(value) is dict:
            start, end = inner + self._quote, self._key_end
            parts.append("{")
            for key, item in value.items():
                if spell := spellers.get(type(item)):
                    parts.append(f"{separator}{start}{key}{end}{spell(item)}")
                else:
                    parts.append(f"{separator}{start}{key}{end}")
                    self._write(item, inner, parts)
                separator = ","
            parts.append(newline + "}")
        elif spell := spellers.get(type(value)):
            parts.append(spell(value))
        else:
            parts.append("[" + (inner if value else self._line_end))
            if spell := self._common_speller(value):
                parts.append(f",{inner}".join(map(spell, value)))
            else:
                for item in value:
                    parts.append(separator)
                    self._write(item, inner, parts)
                    separator = "," + inner
            parts.append(newline + "]")

    def _common_speller(self, values: Any) -> Callable[[Any], str] | None:
        """The function that spells every element, if one does. Then a `join` is enough."""
        is_view = type(values) is memoryview
        if is_view and values.format == "B":
            return _BYTES.__getitem__
        types = set(map(type, values[:1] if is_view else values))
        return self._spellers.get(types.pop()) if len(types) == 1 else None


_writer_for = lru_cache(16)(Writer)


def _quoted_unless_finite(number: float) -> str:
    return repr(number) if math.isfinite(number) else f'"{number}"'


def _ascii_string(text: str) -> str:
    return f'"{_NOT_PLAIN_ASCII.sub(_escape, text)}"'


def _natural_string(text: str) -> str:
    return f'"{_NOT_PLAIN_TEXT.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    if match[0] in _ESCAPES:
        return _ESCAPES[match[0]]
    units = match[0].encode("utf-16-be").hex(" ", 2).upper().split()
    return "".join(f"\\u{unit}" for unit in units)


def flexible_text(options: JsonOptions, value: Any) -> str:
    """A flexbuffer's value. As in flatc, it takes one line and is always ASCII."""
    if isinstance(value, dict | list):
        space = "" if options.indent is None else " "
        spell = partial(flexible_text, options)
        if isinstance(value, list):
            return f"[{space}{f',{space}'.join(map(spell, value))}{space}]"
        pairs = (f"{_key(options, k)}:{space}{spell(v)}" for k, v in value.items())
        return f"{{{space}{f',{space}'.join(pairs)}{space}}}"
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if isinstance(value, str):
        return _ascii_string(value)
    if value is None or isinstance(value, bool):
        return _CONSTANTS[value]
    return _quoted_unless_finite(value) if options.quote_nan else repr(value)


def _key(options: JsonOptions, key: str) -> str:
    is_bare = options.bare_keys and key.isascii() and key.isidentifier()
    return key if is_bare else _ascii_string(key)
