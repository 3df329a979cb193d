"""Compares numbers, structs and long runs of them. Floats are equal if they print alike."""

import struct
from collections.abc import Hashable, Sequence
from itertools import compress
from operator import ne
from typing import Any

from fbsgen.inspection.text import inline_text, type_name
from fbsgen.support.descriptors import Field, Scalar

_CHUNK = 2**14
# Counting is the slow part, so one comparison counts only in this many bytes.
_COUNTED_BYTES = 2**24
# Comparing structs takes this many times longer, for each byte, than comparing numbers.
_STRUCT_COST = 8


def first_difference(old: memoryview, new: memoryview) -> int | None:
    """The first position at which the bytes differ, or only one side has a byte."""
    for start in range(0, max(len(old), len(new)), _CHUNK):
        one, other = (bytes(data[start : start + _CHUNK]) for data in (old, new))
        if one != other:
            flags = map(ne, one, other)
            shorter = min(len(one), len(other))
            return start + next(compress(range(shorter), flags), shorter)
    return None


def comparable(number: Any) -> Hashable:
    """A form of a number in which two NaNs are equal, and 0.0 and -0.0 are not."""
    return number.hex() if type(number) is float else number


def number(field: Field, buf: memoryview, pos: int) -> Any:
    """The scalar at `pos` or, if that is 0, the field's default."""
    if pos:
        return field.scalar.read(buf, pos)[0]
    if field.optional or field.default is None:
        return None
    # Packing rounds the default as storing it would.
    return field.scalar.read(field.scalar.pack(field.default), 0)[0]


def comparable_field(field: Field, buf: memoryview, pos: int) -> Hashable:
    """The number, struct or array at `pos`, in a form that can be compared."""
    positions = range(pos, pos + field.size, field.element_size)
    return tuple(_comparable_elements(field, buf, positions))


def _comparable_elements(
    field: Field, buf: memoryview, at: range
) -> Sequence[Hashable]:
    if isinstance(field.element, Scalar):
        numbers = struct.unpack_from(f"<{len(at)}{field.element.code}", buf, at.start)
        return tuple(map(comparable, numbers)) if field.element.is_float else numbers
    members = field.struct.fields
    return [
        tuple(comparable_field(m, buf, pos + m.offset) for m in members) for pos in at
    ]


class LongVectors:
    """Compares vectors of two buffers, with one limit on counting for all of them."""

    def __init__(self, old: memoryview, new: memoryview) -> None:
        self._old, self._new = old, new
        self._bytes_left = _COUNTED_BYTES

    def summary(self, field: Field, old: range, new: range) -> str | None:
        """Say how the elements at these positions differ, or None if they do not."""
        count, first, is_exact = 0, 0, True
        shared, step = min(len(old), len(new)), max(1, _CHUNK // old.step)
        cost = old.step * (1 if isinstance(field.element, Scalar) else _STRUCT_COST)
        for start in range(0, shared, step):
            stop = min(start + step, shared)
            one, other = old[start:stop], new[start:stop]
            old_bytes = bytes(self._old[one.start : one.stop])
            if old_bytes == bytes(self._new[other.start : other.stop]):
                continue
            if count and self._bytes_left <= 0:
                is_exact = False
                break
            self._bytes_left -= len(one) * cost
            olds = _comparable_elements(field, self._old, one)
            news = _comparable_elements(field, self._new, other)
            indices = list(compress(range(start, stop), map(ne, olds, news)))
            if indices and not count:
                first = indices[0]
            count += len(indices)
        name = type_name(field.element)
        resized = f"{len(old):,} → {len(new):,} × {name}"
        if not count:
            rest = f"; the first {shared:,} are the same" if shared else ""
            return None if len(old) == len(new) else resized + rest
        amount = f"{count:,}" if is_exact else f"at least {count:,}"
        verb = "differs" if count == 1 else "differ"
        before = inline_text(field.element, self._old, old[first])
        after = inline_text(field.element, self._new, new[first])
        example = f"{'first ' * (count > 1)}at [{first}]: {before} → {after}"
        if len(old) == len(new):
            return f"{amount} of {shared:,} × {name} {verb}, {example}"
        return f"{resized}; {amount} of the first {shared:,} {verb}, {example}"
