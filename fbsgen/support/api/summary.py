"""The `repr` of readers and vectors: short, whatever the buffer holds."""

import struct
from collections.abc import Iterable, Iterator
from typing import Any

from ..descriptors import StructType
from ..engine import ReaderBase, VectorBase

_MAX_DEPTH = 2
_MAX_ELEMENTS = 4
_MAX_TEXT = 40
# The characters that a list of fields or elements may take, by its depth.
_ROOM = (360, 160, 100)


def summarize(value: Any, depth: int = 0) -> str:
    if isinstance(value, ReaderBase):
        shown = _join(_fields(value, depth), depth) if depth < _MAX_DEPTH else "..."
        return f"{type(value).__name__}({shown})"
    if isinstance(value, VectorBase | memoryview):
        shown = _join(_elements(value, depth), depth + 1)
        total = f" {len(value)} in all" if shown.endswith(", ...") else ""
        return f"[{shown}{total}]"
    if isinstance(value, str) and len(value) > _MAX_TEXT:
        return f"{value[:_MAX_TEXT]!r}..."
    return repr(value)


def _fields(reader: Any, depth: int) -> Iterator[str]:
    for field in reader._descriptor.fields:
        if isinstance(reader._descriptor, StructType) or reader._at[field.slot]:
            try:
                yield f"{field.name}={summarize(getattr(reader, field.name), depth + 1)}"
            except (ValueError, struct.error):
                yield f"{field.name}=<damaged>"


def _elements(vector: Any, depth: int) -> Iterator[str]:
    for index in range(min(len(vector), _MAX_ELEMENTS)):
        try:
            yield summarize(vector[index], depth)
        except (ValueError, struct.error):
            yield "<damaged>"
    if len(vector) > _MAX_ELEMENTS:
        yield "..."


def _join(parts: Iterable[str], depth: int) -> str:
    room = _ROOM[min(depth, _MAX_DEPTH)]
    shown: list[str] = []
    for part in parts:
        room -= len(part) + 2
        if room < 0 and shown:
            shown.append("...")
            break
        shown.append(part)
    return ", ".join(shown)
