"""Writes JSON in flatc's layout."""

import re
import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from ...descriptors import EnumType, Field, Kind, RecordType, TableType
from ...errors import past_end, too_deep, unknown_member
from .. import flex
from .floats import shortest_float32

# Takes a value as its reader gives it, the break that starts a line, and the output.
_Write = Callable[[Any, str, list[str]], None]

_NEEDS_ESCAPE = re.compile(r"[^ !#-\[\]-~]")
_ESCAPES = {char: f"\\{code}" for char, code in zip('\n\t\r\b\f"\\', 'ntrbf"\\')}
# The bytes of a blob that are not UTF-8, as "surrogateescape" decodes them.
_ESCAPES |= {chr(0xDC00 + byte): f"\\x{byte:02X}" for byte in range(0x80, 0x100)}
_BYTES = [str(number) for number in range(256)]
_UNION_PARTS = {Kind.UNION_TAG, Kind.UNION_TAG_VECTOR, Kind.UNION_VECTOR}
_INDENT = "  "


def to_json(record: RecordType, reader: Any) -> str:
    parts: list[str] = []
    try:
        _record(reader, "\n", parts)
    except struct.error:
        raise past_end("data").within(record.label) from None
    except RecursionError:
        raise too_deep(record.label) from None
    parts.append("\n")
    return "".join(parts)


def _record(reader: Any, newline: str, parts: list[str]) -> None:
    inner, separator = newline + _INDENT, ""
    record = reader._descriptor
    at = reader._at if isinstance(record, TableType) else None
    parts.append("{")
    for field, write in _writers(record):
        # Like flatc, give a key even when it is left to its default.
        if at and not at[field.slot] and not (field.key and field.kind is Kind.SCALAR):
            continue
        value = getattr(reader, field.name)
        if field.tag_field:
            _check_members(field, getattr(reader, field.tag_field.name))
        if at and field.kind in _UNION_PARTS and _is_half_a_union(field, value, at):
            continue
        if value is not None:
            parts.append(f'{separator}{inner}"{field.schema_name}": ')
            separator = ","
            write(value, inner, parts)
    parts.append(newline + "}")


def _is_half_a_union(field: Field, value: Any, at: Sequence[int]) -> bool:
    """Tags without values, or the reverse, would not load. NONE needs no value."""
    if field.tag_field:
        return not at[field.tag_field.slot]
    return not at[field.slot + 1] and (value or field.kind is Kind.UNION_TAG_VECTOR)


def _check_members(field: Field, tags: Any) -> None:
    for tag in tags if field.kind is Kind.UNION_VECTOR else (tags,):
        if tag and tag not in field.union.members:
            raise unknown_member(field.label, field.union.name, tag)


@cache
def _writers(record: RecordType) -> list[tuple[Field, _Write]]:
    return [(field, _writer(field)) for field in record.fields]


def _writer(field: Field) -> _Write:
    if field.nested:
        root = field.nested.reader_class
        return lambda data, *output: _record(root.from_bytes(data), *output)
    if field.flexbuffer:
        return lambda data, _, parts: parts.append(flexbuffer_text(data))
    match field.kind:
        case Kind.SCALAR | Kind.UNION_TAG:
            text_of = _formatter(field)
            return lambda number, _, parts: parts.append(text_of(number))
        case Kind.STRUCT | Kind.TABLE:
            return _record
        case Kind.STRING | Kind.UNION:
            return _value
        case Kind.BYTES | Kind.SCALAR_VECTOR | Kind.SCALAR_ARRAY:
            return partial(_flat_vector, _formatter(field))
        case Kind.UNION_TAG_VECTOR:
            return partial(_flat_vector, _formatter(field))
        case Kind.STRING_VECTOR:
            return partial(_flat_vector, _string)
        case Kind.STRUCT_VECTOR | Kind.STRUCT_ARRAY:
            return _vector
        case Kind.TABLE_VECTOR | Kind.UNION_VECTOR:
            return _vector


def _flat_vector(
    text_of: Callable[[Any], str], values: Any, newline: str, parts: list[str]
) -> None:
    inner = newline + _INDENT
    parts.append("[" + inner if len(values) else "[\n")
    parts += f",{inner}".join(map(text_of, values)), newline + "]"


def _vector(values: Any, newline: str, parts: list[str]) -> None:
    inner = newline + _INDENT
    parts.append("[" + inner if len(values) else "[\n")
    for index, value in enumerate(values):
        if index:
            parts.append("," + inner)
        _value(value, inner, parts)
    parts.append(newline + "]")


def _value(value: Any, newline: str, parts: list[str]) -> None:
    if value is None or isinstance(value, str):
        parts.append("null" if value is None else _string(value))
    else:
        _record(value, newline, parts)


def _formatter(field: Field) -> Callable[[Any], str]:
    scalar = field.scalar
    if field.hash:
        # An enum's name would be read as text to hash.
        return lambda number: str(int(number))
    if isinstance(scalar, EnumType):
        return lambda member: _enum(scalar, int(member))
    if scalar.is_bool:
        return ("false", "true").__getitem__
    if scalar.code == "f":
        return lambda number: repr(shortest_float32(number))
    return _BYTES.__getitem__ if scalar.code == "B" else repr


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


def flexbuffer_text(data: memoryview) -> str:
    return _flex(flex.decode(data))


def _flex(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_string(key)}: {_flex(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[ {', '.join(map(_flex, value))} ]"
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if isinstance(value, str):
        return _string(value)
    if value is None or isinstance(value, bool):
        return {None: "null", False: "false", True: "true"}[value]
    return repr(value)
