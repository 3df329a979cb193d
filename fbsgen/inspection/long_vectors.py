"""Sums up how two long vectors of numbers or structs differ."""

import struct
from collections.abc import Iterator
from functools import partial
from itertools import compress
from operator import ne

from fbsgen.inspection.text import inline_text, type_name
from fbsgen.inspection.values import comparable, comparable_inline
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


class LongVectors:
    """Compares vectors of two buffers, with one limit on counting for all of them."""

    def __init__(self, old: memoryview, new: memoryview) -> None:
        self._old, self._new = old, new
        self._bytes_left = _COUNTED_BYTES

    def summary(self, field: Field, old: range, new: range) -> str | None:
        """Say how the elements at these positions differ, or None if they do not."""
        count, first, is_exact = 0, 0, True
        for chunk in self._unequal_chunks(old, new):
            if count and self._bytes_left <= 0:
                is_exact = False
                break
            indices = self._differing(field, old, new, chunk)
            if indices and not count:
                first = indices[0]
            count += len(indices)
        shared, name = min(len(old), len(new)), type_name(field.element)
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

    def _unequal_chunks(self, old: range, new: range) -> Iterator[range]:
        """Runs of indices in which the bytes differ."""
        shared, step = min(len(old), len(new)), max(1, _CHUNK // old.step)
        for start in range(0, shared, step):
            stop = min(start + step, shared)
            one, other = old[start:stop], new[start:stop]
            before = bytes(self._old[one.start : one.stop])
            if before != bytes(self._new[other.start : other.stop]):
                yield range(start, stop)

    def _differing(
        self, field: Field, old: range, new: range, chunk: range
    ) -> list[int]:
        element, size = field.element, len(chunk) * old.step
        if not isinstance(element, Scalar):
            self._bytes_left -= size * _STRUCT_COST
            before = partial(comparable_inline, element, self._old)
            after = partial(comparable_inline, element, self._new)
            return [i for i in chunk if before(old[i]) != after(new[i])]
        self._bytes_left -= size
        layout = f"<{len(chunk)}{element.code}"
        one = struct.unpack_from(layout, self._old, old[chunk.start])
        other = struct.unpack_from(layout, self._new, new[chunk.start])
        if element.is_float:
            one, other = tuple(map(comparable, one)), tuple(map(comparable, other))
        return list(compress(chunk, map(ne, one, other)))
