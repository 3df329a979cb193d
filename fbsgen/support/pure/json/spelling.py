"""How JSON shows numbers, enums, strings and flexbuffers."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ...descriptors import EnumType, Field
from .floats import shortest_float32
from .options import JsonOptions

_NOT_PLAIN_ASCII = re.compile(r"[^ !#-\[\]-~]")
_NOT_PLAIN_TEXT = re.compile(r'[\x00-\x1f"\\\udc80-\udcff]')
_ESCAPES = {char: f"\\{code}" for char, code in zip('\n\t\r\b\f"\\', 'ntrbf"\\')}
# Bytes that are not UTF-8, as "surrogateescape" decodes them.
_ESCAPES |= {chr(0xDC00 + byte): f"\\x{byte:02X}" for byte in range(0x80, 0x100)}
_BYTES = [str(number) for number in range(256)]


def scalar_converter(field: Field) -> Callable[[Any], Any]:
    """The function that turns a field's scalar into the plain value that JSON shows."""
    scalar = field.scalar
    # A hashed field shows a number, as an enum's name would be read as text to hash.
    if isinstance(scalar, EnumType) and not field.hash:
        return partial(name_or_number, scalar)
    if scalar.is_float:
        return shortest_float32 if scalar.size == 4 else float
    return bool if scalar.is_bool else int


def scalar_speller(field: Field, quote_nan: bool) -> Callable[[Any], str]:
    """The function that gives the text of that plain value."""
    scalar, convert = field.scalar, scalar_converter(field)
    if scalar.is_bool:
        return ("false", "true").__getitem__
    spell: Callable[[Any], str] = repr
    if isinstance(scalar, EnumType):
        return lambda member: _quoted_if_name(convert(member))
    if scalar.is_float and quote_nan:
        spell = _quoted_unless_finite
    if scalar.code == "f":
        return lambda number: spell(convert(number))
    return _BYTES.__getitem__ if scalar.code == "B" else spell


def _quoted_unless_finite(number: float) -> str:
    return repr(number) if math.isfinite(number) else f'"{number}"'


def _quoted_if_name(value: str | int) -> str:
    return f'"{value}"' if isinstance(value, str) else str(value)


def name_or_number(enum: EnumType, member: int) -> str | int:
    """The value's name, the names of the flags that make it up, or else its number."""
    number = int(member)
    if number in enum.names:
        return enum.names[number]
    flags = (
        sorted(flag for flag in enum.names if flag & number) if enum.is_flags else []
    )
    if not flags or sum(flags) != number:
        return number
    return " ".join(enum.names[flag] for flag in flags)


def ascii_string(text: str) -> str:
    return f'"{_NOT_PLAIN_ASCII.sub(_escape, text)}"'


def natural_string(text: str) -> str:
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
        return ascii_string(value)
    if value is None or isinstance(value, bool):
        return {None: "null", False: "false", True: "true"}[value]
    return _quoted_unless_finite(value) if options.quote_nan else repr(value)


def _key(options: JsonOptions, key: str) -> str:
    is_bare = options.bare_keys and key.isascii() and key.isidentifier()
    return key if is_bare else ascii_string(key)
