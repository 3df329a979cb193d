"""Writes JSON in flatc's layout."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from ...descriptors import SINGLE, STRING, CompoundType, Field, Scalar
from .. import flex
from .members import members, walked
from .options import JsonOptions, checked_options
from .spelling import ascii_string, flexible_text, natural_string, scalar_speller

# A function that writes a value, as its reader gives it. It also takes the newline and
# indentation that start the current line, and the list of parts to add to.
_Write = Callable[[Any, str, list[str]], None]


def to_json(compound: CompoundType, reader: Any, options: JsonOptions) -> str:
    writer = _writer_for(checked_options(compound.label, options))
    parts: list[str] = []
    walked(compound, writer.compound, reader, writer.line_end, parts)
    parts.append(writer.line_end)
    return "".join(parts)


class _Writer:
    def __init__(self, options: JsonOptions) -> None:
        self._options = options
        self.line_end = "" if options.indent is None else "\n"
        self._indent = " " * (options.indent or 0)
        self._string = ascii_string if options.ascii else natural_string
        # For each field met so far: its key, and the function that writes its value.
        self._known: dict[Field, tuple[str, _Write]] = {}

    def compound(self, reader: Any, newline: str, parts: list[str]) -> None:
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
            return lambda data, *output: self.compound(root.from_bytes(data), *output)
        if field.flexbuffer:
            spell = partial(flexible_text, options)
            decode = partial(flex.decode, check_utf8=not self._options.allow_non_utf8)
            return lambda data, _, parts: parts.append(spell(decode(data)))
        is_single = field.shape is SINGLE
        if isinstance(field.element, Scalar):
            text_of = scalar_speller(field, options.quote_nan)
            if is_single:
                return lambda number, _, parts: parts.append(text_of(number))
            return partial(self._flat_vector, text_of)
        if field.element is STRING and not is_single:
            return partial(self._flat_vector, self._string)
        write = (
            self.compound if isinstance(field.element, CompoundType) else self._member
        )
        return write if is_single else partial(self._vector, write)

    def _flat_vector(
        self, text_of: Callable[[Any], str], values: Any, newline: str, parts: list[str]
    ) -> None:
        """Write scalars or strings in one `join`, which is quicker than `_vector`."""
        inner = newline + self._indent
        parts.append("[" + (inner if len(values) else self.line_end))
        parts += f",{inner}".join(map(text_of, values)), newline + "]"

    def _vector(
        self, write: _Write, values: Any, newline: str, parts: list[str]
    ) -> None:
        inner = newline + self._indent
        parts.append("[" + (inner if len(values) else self.line_end))
        for index, value in enumerate(values):
            if index:
                parts.append("," + inner)
            write(value, inner, parts)
        parts.append(newline + "]")

    def _member(self, value: Any, newline: str, parts: list[str]) -> None:
        """Write a string, or a union's value of any type."""
        if value is None or isinstance(value, str):
            parts.append("null" if value is None else self._string(value))
        else:
            self.compound(value, newline, parts)


_writer_for = lru_cache(16)(_Writer)
