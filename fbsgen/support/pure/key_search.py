"""Finds the element with a key, in a vector that may be in any order.

A binary search comes first, and an element that it finds is right whatever the order.
Only a miss is in doubt. To settle it, the vector's order is worked out once, and kept
for as long as the view of the buffer lives, which all readers from one root share.
"""

from __future__ import annotations

import mmap
import weakref
from array import array
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from ..descriptors import Bytes, CompoundType, TableType
from ..wire.reading import follow
from .keys import comparable_key, key_reader

# A vector of up to this many elements is quicker to scan than to remember.
_MAX_SCANNED = 16
# A buffer that can change is compared with a snapshot at each miss. If it has more
# bytes than this for each element, the vector is scanned instead.
_MAX_SNAPSHOT_PER_ELEMENT = 256

# Gives the key of the element at a position.
_KeyAt = Callable[[int], Any]


def find(
    compound: Any, buf: memoryview, positions: range, key: Any, assume_sorted: bool
) -> int | None:
    """The index of the element with a caller's key."""
    wanted = comparable_key(compound, key)
    if wanted is None:
        return None
    key_at = _element_keys(compound, buf)
    pos = _bisect(positions, key_at, wanted)
    if pos is None and not assume_sorted:
        known = _known_orders(buf, len(positions))
        if known is None:
            pos = next((at for at in positions if key_at(at) == wanted), None)
        elif order := known.order_of(compound, buf, positions):
            pos = _bisect(order, key_at, wanted)
    return None if pos is None else positions.index(pos)


def _element_keys(compound: CompoundType, buf: Bytes) -> _KeyAt:
    read_key = key_reader(compound)
    if isinstance(compound, TableType):
        return lambda pos: read_key(buf, follow(buf, pos))
    return lambda pos: read_key(buf, pos)


def _bisect(positions: Sequence[int], key_at: _KeyAt, wanted: Any) -> int | None:
    """The first position with a key, among positions that are in order of key."""
    index = bisect_left(positions, wanted, key=key_at)
    is_found = index < len(positions) and key_at(positions[index]) == wanted
    return positions[index] if is_found else None


class _KnownOrders:
    """The orders of one buffer's vectors. It holds no reference to the buffer.

    If the buffer can change, `snapshot` is a copy of it, and the orders are those of the
    copy. Threads need no lock: at worst, two of them work out the same order.
    """

    def __init__(self, snapshot: Bytes | None) -> None:
        self.snapshot = snapshot
        self._orders: dict[tuple[CompoundType, range], Sequence[int]] = {}
        self._element_count = 0

    def order_of(
        self, compound: CompoundType, buf: memoryview, positions: range
    ) -> Sequence[int]:
        """The positions in order of key, or nothing if the vector is sorted already."""
        order = self._orders.get((compound, positions))
        if order is None:
            key_at = _element_keys(compound, self.snapshot or buf)
            is_sorted = all(a <= b for a, b in pairwise(map(key_at, positions)))
            order = () if is_sorted else array("q", sorted(positions, key=key_at))
            # A program can take any number of slices, so what is kept needs a limit.
            self._element_count += len(positions)
            if self._element_count > len(buf):
                self._orders, self._element_count = {}, len(positions)
            self._orders[compound, positions] = order
        return order


# The keys are the `id`s of views, since a view itself hashes and compares by content.
_by_view: dict[int, _KnownOrders] = {}


def _known_orders(buf: memoryview, count: int) -> _KnownOrders | None:
    """What holds for the buffer as it is now, or None if `count` keys are best scanned."""
    if count <= _MAX_SCANNED:
        return None
    known = _by_view.get(id(buf))
    if known is not None and known.snapshot is None:
        return known
    can_change = _can_change(buf)
    if can_change and len(buf) > count * _MAX_SNAPSHOT_PER_ELEMENT:
        return None
    if known is None:
        weakref.finalize(buf, _by_view.pop, id(buf), None)
    # A bytearray compares its bytes in one step, where a view would go one by one.
    elif known.snapshot == buf:
        return known
    known = _by_view[id(buf)] = _KnownOrders(bytearray(buf) if can_change else None)
    return known


def _can_change(buf: memoryview) -> bool:
    """A read-only view proves nothing, so this asks the object that owns the bytes."""
    owner = buf.obj
    if isinstance(owner, mmap.mmap):
        return not memoryview(owner).readonly
    return not isinstance(owner, bytes)
