"""The totals that `verify` limits, and a memo that adds them up without repeating work.

The memo never changes a verdict: it gives the totals that visiting would give.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import compress, count
from operator import ne
from typing import Any

from ..errors import VerificationError

# A byte of a vector or struct can become an object, where a byte of text, which costs
# 1, stays one.
VISIT_COST, BYTE_COST = 16, 8

_BUDGET_PER_BYTE = 32
_BUDGET_PER_TABLE = 64
_BASE_BUDGET = 2**20
_SHORT_TEXT = 256
_SHORT_VECTOR = 4


def budget_for(size: int, max_tables: int) -> int:
    return _BASE_BUDGET + _BUDGET_PER_BYTE * size + _BUDGET_PER_TABLE * max_tables


class Tally:
    """What a walk may still spend, and what it has learnt. Nested buffers share one.

    `left` counts tables or, for flexbuffers, vectors.
    """

    def __init__(self, left: int, budget: int, max_depth: int) -> None:
        self.left, self.budget, self.max_depth = left, budget, max_depth
        self.known: dict[object, tuple[int, ...]] = {}
        # How deep the part being visited goes, and the bytes that it spans.
        self.deepest = self.low = self.high = 0

    def charge(self, cost: int) -> None:
        self.budget -= cost
        if self.budget < 0:
            raise VerificationError(
                "the buffer refers to the same data so often that it would expand"
                " past the limit; a larger max_tables allows more",
                code="max_tables",
            )


class Memo:
    """Remembers the parts that passed, in the buffer at `base` in the outermost one.

    Nested buffers can overlap, so a part that passed in one passes in any other that
    holds all its bytes and has the same `phase`, which stands for its alignment.
    """

    def __init__(self, tally: Tally, base: int, size: int, phase: object) -> None:
        self._tally, self._phase = tally, phase
        self._base, self._end = base, base + size
        self._open: list[tuple[Any, ...]] = []

    def enter(self, what: object, pos: int, depth: int) -> bool:
        """Whether a part needs a visit, and then `leave`. If not, it is counted."""
        tally, key = self._tally, (what, self._base + pos, self._phase)
        if known := tally.known.get(key):
            number, cost, height, low, high = known
            fits = number <= tally.left and cost <= tally.budget
            is_inside = self._base <= low and high <= self._end
            # One that would fail is visited again, to find the field at fault.
            if fits and is_inside and (not height or depth + height <= tally.max_depth):
                tally.left -= number
                tally.budget -= cost
                self.touch(low - self._base, high - low, depth + height)
                return False
        outer = tally.deepest, tally.low, tally.high
        self._open.append((key, depth, tally.left, tally.budget, outer))
        tally.deepest, tally.low, tally.high = depth, self._end, self._base
        return True

    def leave(self) -> None:
        tally = self._tally
        key, depth, left, budget, (deepest, low, high) = self._open.pop()
        number, cost = left - tally.left, budget - tally.budget
        tally.known[key] = number, cost, tally.deepest - depth, tally.low, tally.high
        self.touch(low - self._base, high - low, deepest)

    def touch(self, pos: int, size: int, depth: int = 0) -> None:
        """Note that the part being visited needs these bytes, and this depth."""
        tally, low = self._tally, self._base + pos
        # `min` and `max` are too slow for something that every check calls.
        if depth > tally.deepest:  # noqa: PLR1730
            tally.deepest = depth
        if low < tally.low:  # noqa: PLR1730
            tally.low = low
        if low + size > tally.high:  # noqa: PLR1730
            tally.high = low + size

    def unseen(
        self, what: object, elements: range, tags: bytes, depth: int
    ) -> Iterator[range]:
        """The runs of a vector's elements that need a visit, which the caller makes.

        Long vectors are cut at round positions, so those that overlap have most of
        their parts in common. `tags` has the elements' types, if they vary.
        """
        length = len(elements)
        if length <= _SHORT_VECTOR:
            yield elements
        elif self.enter((what, length, tags), elements.start, depth):
            first = (self._base + elements.start) // elements.step
            tag_size, start = len(tags) // length, 0
            while start < length:
                # The largest power of two that fits, and that divides the position.
                room = min(length - start, length - 1)
                bits = (first + start) | 1 << (room.bit_length() - 1)
                stop = start + (bits & -bits)
                own_tags = tags[start * tag_size : stop * tag_size]
                yield from self.unseen(what, elements[start:stop], own_tags, depth)
                start = stop
            self.leave()


class Texts:
    """Checks the text in the outermost buffer, in linear time even if it overlaps."""

    def __init__(self, buf: memoryview, check_utf8: bool = True) -> None:
        self._buf, self._check_utf8 = buf, check_utf8
        self._allowance = 64 * len(buf)

    def is_utf8(self, start: int, end: int) -> bool:
        """There must be a zero byte at `end`."""
        if not self._check_utf8:
            return True
        if end - start > _SHORT_TEXT:
            self._allowance -= end - start
            if self._allowance < 0:
                starts_midway = self._buf[start] & 0xC0 == 0x80
                faults = self._faults
                return not starts_midway and faults[bisect_left(faults, start)] >= end
        try:
            str(self._buf[start:end], "utf-8")
        except UnicodeDecodeError:
            return False
        return True

    def first_fault(self, start: int, end: int) -> int:
        """The position of the first byte that is not UTF-8, or else `end`."""
        try:
            str(self._buf[start:end], "utf-8")
        except UnicodeDecodeError as error:
            return start + error.start
        return end

    @cached_property
    def _faults(self) -> "array[int]":
        """The positions of the bytes that are part of no character, then the end."""
        marked = str(self._buf, "utf-8", "surrogateescape").encode(errors="replace")
        faults = array("Q", compress(count(), map(ne, self._buf, marked)))
        faults.append(len(marked))
        return faults
