"""Spells values for a line of `differences`: like `repr`, but always short."""

import operator
import reprlib
from contextlib import suppress
from itertools import takewhile
from typing import Any

from fbsgen.support.descriptors import FLOAT32
from fbsgen.support.pure.json.floats import shortest_float32
from fbsgen.testing.kinds import is_enum, is_generated, is_reader, is_scalar

_MAX_TEXT = 60
_MAX_FIELDS = 4
# The characters of a long string that are shown before its first difference.
_CONTEXT = 16


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 2, _MAX_TEXT, _MAX_TEXT

    def repr1(self, x: Any, level: int) -> str:
        if isinstance(x, bytes | bytearray):
            return repr(x[:_MAX_TEXT]) + "..." * (len(x) > _MAX_TEXT)
        if isinstance(x, memoryview):
            return super().repr1(x[: self.maxlist + 1].tolist(), level)
        if not is_generated(type(x)) or is_reader(x):
            return super().repr1(x, level)
        values = ((f, getattr(x, f.name)) for f in x._descriptor.object_fields)
        held = [(field, value) for field, value in values if value is not None]
        shown = [
            f"{field.name}={self.repr1(_as_stored(value, field.element), level - 1)}"
            for field, value in held[: _MAX_FIELDS if level > 0 else 0]
        ]
        shown += ["..."] * (len(shown) < len(held))
        return f"{type(x).__name__}({', '.join(shown)})"


def _as_stored(value: Any, element: Any) -> Any:
    """An enum's number as its member, and a 32-bit float with the fewest digits."""
    if is_enum(element) and type(value) is int:
        return element.members[value]
    if is_scalar(element) and element.code == FLOAT32.code and type(value) is float:
        with suppress(OverflowError):
            return shortest_float32(value)
    return value


def brief(value: Any, element: Any = None) -> str:
    """Spell a value. `element` is its type in the schema, which matters for numbers."""
    return _Brief().repr(_as_stored(value, element))


def brief_pair(left: Any, right: Any, element: Any = None) -> str:
    """Spell two values that differ. Long strings are shown from near where they do."""
    if not (isinstance(left, str) and isinstance(right, str)):
        return f"{brief(left, element)} != {brief(right, element)}"
    start = 0
    if max(len(left), len(right)) > _MAX_TEXT:
        shared = sum(takewhile(bool, map(operator.eq, left, right)))
        start = max(shared - _CONTEXT, 0)
    stop = start + _MAX_TEXT
    sides = (repr(s[start:stop]) + "..." * (len(s) > stop) for s in (left, right))
    return (f"from character {start}, " if start else "") + " != ".join(sides)
