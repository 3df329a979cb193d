"""The text of numbers, enums, strings and flexbuffers."""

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


def scalar_speller(field: Field, quote_nan: bool) -> Callable[[Any], str]:
    scalar = field.scalar
    if field.hash:
        # An enum's name would be read as text to hash.
        return lambda number: str(int(number))
    if isinstance(scalar, EnumType):
        return partial(_enum, scalar)
    if scalar.is_bool:
        return ("false", "true").__getitem__
    spell: Callable[[Any], str] = _quoted_unless_finite if quote_nan else repr
    if scalar.code == "f":
        return lambda number: spell(shortest_float32(number))
    if scalar.is_float:
        return spell
    return _BYTES.__getitem__ if scalar.code == "B" else repr


def _quoted_unless_finite(number: float) -> str:
    return repr(number) if math.isfinite(number) else f'"{number}"'


def _enum(enum: EnumType, member: int) -> str:
    name = name_or_number(enum, member)
    return f'"{name}"' if isinstance(name, str) else str(name)


def name_or_number(enum: EnumType, member: int) -> str | int:
    """The value's name, or those of the flags that it is made of, if it has any."""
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
