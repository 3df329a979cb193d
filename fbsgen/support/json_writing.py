"""Writes JSON in flatc's layout."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import Any

from .enums import EnumType
from .errors import past_end, too_deep
from .floats import shortest_float32
from .model import Field, StringType
from .readers import Reader, Table
from .scalars import Scalar
from .unpacking import unknown_member

_NEEDS_ESCAPE = re.compile(r"[^ !#-\[\]-~]")
_ESCAPES = {char: f"\\{code}" for char, code in zip('\n\t\r\b\f"\\', 'ntrbf"\\')}
_INDENT = "  "


def to_json(reader: Reader[Any]) -> str:
    parts: list[str] = []
    try:
        _record(reader, "\n", parts)
    except struct.error:
        raise past_end("data").within(reader._type.label) from None
    except RecursionError:
        raise too_deep(reader._type.label) from None
    parts.append("\n")
    return "".join(parts)


def _record(reader: Reader[Any], newline: str, parts: list[str]) -> None:
    inner, separator = newline + _INDENT, ""
    parts.append("{")
    for field, value in _stored_fields(reader):
        parts.append(f'{separator}{inner}"{field.schema_name}": ')
        separator = ","
        if field.scalar:
            parts.append(_formatter(field.scalar)(value))
        elif field.nested:
            _record(field.nested.reader.from_bytes(value), inner, parts)
        elif field.flexbuffer:
            from .flex import decode

            parts.append(_flex(decode(value)))
        elif field.is_vector or field.length:
            _vector(field, value, inner, parts)
        else:
            _value(value, inner, parts)
    parts.append(newline + "}")


def _stored_fields(reader: Reader[Any]) -> Iterator[tuple[Field, Any]]:
    for field in reader._type.fields:
        absent = isinstance(reader, Table) and not reader._at[field.place]
        # Like flatc, give a key even when it is left to its default.
        if absent and not (field.key and field.scalar):
            continue
        value = getattr(reader, field.name)
        if field.tag:
            tags = getattr(reader, field.tag.name)
            for tag in tags if field.is_vector else (tags,):
                if tag and tag not in field.element.members:
                    raise unknown_member(field, tag)
        if value is not None:
            yield field, value


def _vector(field: Field, values: Any, newline: str, parts: list[str]) -> None:
    inner = newline + _INDENT
    parts.append("[" + inner if len(values) else "[\n")
    if isinstance(field.element, Scalar):
        parts.append(f",{inner}".join(map(_formatter(field.element), values)))
    elif isinstance(field.element, StringType):
        parts.append(f",{inner}".join(map(_string, values)))
    else:
        for index, value in enumerate(values):
            if index:
                parts.append("," + inner)
            _value(value, inner, parts)
    parts.append(newline + "]")


def _value(value: Any, newline: str, parts: list[str]) -> None:
    if isinstance(value, Reader):
        _record(value, newline, parts)
    else:
        parts.append("null" if value is None else _string(value))


def _formatter(scalar: Scalar[Any]) -> Callable[[Any], str]:
    if isinstance(scalar, EnumType):
        return lambda member: _enum(scalar, int(member))
    if scalar.is_bool:
        return ("false", "true").__getitem__
    if scalar.code == "f":
        return lambda number: repr(shortest_float32(number))
    return _BYTES.__getitem__ if scalar.code == "B" else repr


_BYTES = [str(number) for number in range(256)]


def _enum(enum: EnumType, number: int) -> str:
    if number in enum.names:
        return f'"{enum.names[number]}"'
    flags = (
        sorted(flag for flag in enum.names if flag & number) if enum.is_flags else []
    )
    if not flags or sum(flags) != number:
        return str(number)
    return '"' + " ".join(enum.names[flag] for flag in flags) + '"'


def _string(text: str) -> str:
    return f'"{_NEEDS_ESCAPE.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    if match[0] in _ESCAPES:
        return _ESCAPES[match[0]]
    units = match[0].encode("utf-16-be").hex(" ", 2).upper().split()
    return "".join(f"\\u{unit}" for unit in units)


def _flex(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_string(key)}: {_flex(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[ {', '.join(map(_flex, value))} ]"
    if isinstance(value, str | bytes):
        return _string(value if isinstance(value, str) else value.decode("latin-1"))
    if value is None or isinstance(value, bool):
        return {None: "null", False: "false", True: "true"}[value]
    return repr(value)
