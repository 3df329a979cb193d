"""Writes JSON in flatc's layout."""

import struct
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from ...descriptors import CompoundType, Field, Kind
from ...errors import past_end, too_deep
from .. import flex
from .members import members
from .options import JsonOptions, checked_options
from .spelling import ascii_string, flexible_text, natural_string, scalar_speller

# Takes a value as its reader gives it, the break that starts a line, and the output.
_Write = Callable[[Any, str, list[str]], None]


def to_json(record: CompoundType, reader: Any, options: tuple[Any, ...]) -> str:
    writer = _writer_for(checked_options(record.label, options))
    parts: list[str] = []
    try:
        writer.record(reader, writer.line_end, parts)
    except struct.error:
        raise past_end("data").within(record.label) from None
    except RecursionError:
        raise too_deep(record.label) from None
    parts.append(writer.line_end)
    return "".join(parts)


class _Writer:
    def __init__(self, options: JsonOptions) -> None:
        self._options = options
        self.line_end = "" if options.indent is None else "\n"
        self._indent = " " * (options.indent or 0)
        self._string = ascii_string if options.ascii else natural_string
        # By field: its key, and what writes its value.
        self._known: dict[Field, tuple[str, _Write]] = {}

    def record(self, reader: Any, newline: str, parts: list[str]) -> None:
        inner, separator, known = newline + self._indent, "", self._known
        parts.append("{")
        for field, value in members(reader, self._options):
            if field not in known:
                known[field] = self._key(field), self._writer(field)
            key, write = known[field]
            parts.append(f"{separator}{inner}{key}")
            separator = ","
            if value is None:
                parts.append("null")
            else:
                write(value, inner, parts)
        parts.append(newline + "}")

    def _key(self, field: Field) -> str:
        quote = "" if self._options.bare_keys else '"'
        return f"{quote}{field.schema_name}{quote}:{' ' if self.line_end else ''}"

    def _writer(self, field: Field) -> _Write:
        options = self._options
        if field.nested:
            root = field.nested.reader_class
            return lambda data, *output: self.record(root.from_bytes(data), *output)
        if field.flexbuffer:
            spell = partial(flexible_text, options)
            decode = partial(flex.decode, check_utf8=not self._options.allow_non_utf8)
            return lambda data, _, parts: parts.append(spell(decode(data)))
        match field.kind:
            case Kind.SCALAR | Kind.UNION_TAG:
                text_of = scalar_speller(field, options.quote_nan)
                return lambda number, _, parts: parts.append(text_of(number))
            case Kind.STRUCT | Kind.TABLE:
                return self.record
            case Kind.STRING | Kind.UNION:
                return self._value
            case Kind.BYTES | Kind.SCALAR_VECTOR | Kind.SCALAR_ARRAY:
                text_of = scalar_speller(field, options.quote_nan)
                return partial(self._flat_vector, text_of)
            case Kind.UNION_TAG_VECTOR:
                return partial(self._flat_vector, scalar_speller(field, False))
            case Kind.STRING_VECTOR:
                return partial(self._flat_vector, self._string)
            case Kind.STRUCT_VECTOR | Kind.STRUCT_ARRAY:
                return self._vector
            case Kind.TABLE_VECTOR | Kind.UNION_VECTOR:
                return self._vector

    def _flat_vector(
        self, text_of: Callable[[Any], str], values: Any, newline: str, parts: list[str]
    ) -> None:
        inner = newline + self._indent
        parts.append("[" + (inner if len(values) else self.line_end))
        parts += f",{inner}".join(map(text_of, values)), newline + "]"

    def _vector(self, values: Any, newline: str, parts: list[str]) -> None:
        inner = newline + self._indent
        parts.append("[" + (inner if len(values) else self.line_end))
        for index, value in enumerate(values):
            if index:
                parts.append("," + inner)
            self._value(value, inner, parts)
        parts.append(newline + "]")

    def _value(self, value: Any, newline: str, parts: list[str]) -> None:
        if value is None or isinstance(value, str):
            parts.append("null" if value is None else self._string(value))
        else:
            self.record(value, newline, parts)


_writer_for = lru_cache(16)(_Writer)
