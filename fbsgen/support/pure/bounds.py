"""The bound on how far a buffer may expand, by pointing at the same data many times.

Each visit to a part has a cost, which docs/reference/verifying.md lists, and a buffer
has a budget that grows with its size. `Memo` adds up the cost of shared data without
visiting it again. It never changes a verdict: it gives the totals that visiting would.
"""

from collections.abc import Iterator
from typing import Any

from ..errors import VerificationError

# A byte of text costs 1. A byte of a vector or a struct costs more, because unpacking
# can turn it into a whole Python object.
VISIT_COST, BYTE_COST = 16, 8
# A table takes at least its offset to its vtable, and the offset that leads to it.
MIN_TABLE_SIZE = 8

_MIN_TABLE_LIMIT = 1_000_000
_BUDGET_PER_BYTE = 32
_BUDGET_PER_TABLE = 64
_BASE_BUDGET = 2**20
# Remembering a run of so few elements would cost more than visiting it.
_SHORT_VECTOR = 4


def table_limit(size: int, max_tables: int | None) -> int:
    """The caller's limit, or a default that any buffer passes if it shares no table."""
    if max_tables is None:
        return max(_MIN_TABLE_LIMIT, size // MIN_TABLE_SIZE)
    return max_tables


def budget_for(size: int, max_tables: int | None) -> int:
    tables = table_limit(size, max_tables)
    return _BASE_BUDGET + _BUDGET_PER_BYTE * size + _BUDGET_PER_TABLE * tables


class Tally:
    """What a walk may still spend. Nested buffers share the tally of the outermost.

    `left` is how many more tables it may visit or, in a flexbuffer, how many vectors.
    """

    def __init__(self, left: int, budget: int, max_depth: int) -> None:
        self.left, self.budget, self.max_depth = left, budget, max_depth
        # The rest belongs to `Memo`. These are the totals of the parts that passed.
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
        # For each part that is being visited: its key, and the tally when it began.
        self._open: list[tuple[Any, ...]] = []

    def enter(self, what: object, pos: int, depth: int) -> bool:
        """Whether a part needs a visit, after which the caller must call `leave`.

        If it needs none, the totals of its earlier visit are charged here.
        """
        tally, key = self._tally, (what, self._base + pos, self._phase)
        if known := tally.known.get(key):
            number, cost, height, low, high = known
            fits = number <= tally.left and cost <= tally.budget
            is_inside = self._base <= low and high <= self._end
            # A part that would fail is visited again, to find the field at fault.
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
        """Remember the totals of the part that was entered last, which has passed."""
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
