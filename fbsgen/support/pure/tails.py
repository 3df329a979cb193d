"""Judges how far the values that a schema lacks extend past a root's known data.

Such a value is *opaque*: its type is not known, so its extent is judged from its bytes.
It is marked where it lies, and must not count as data after the buffer as well.
"""

import struct
from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from ..wire.reading import read_int32, read_uint16, read_uint32

# Many tables can share one vtable with 32,000 slots, so no more than this many of the
# slots that the schema lacks are looked at. A longer vtable counts as storing its last.
MAX_UNKNOWN_SLOTS = 1024
# Nothing says how large an opaque struct, or an opaque vector's element, is.
_LARGEST_ELEMENT = 256
_ZEROS = bytes(2**16)


class _Guess(NamedTuple):
    """The bytes that an opaque value may take, and where it may have offsets."""

    start: int
    end: int
    sources: Sequence[int] = ()
    # Tables and strings state their size. For the rest, `end` is only an upper bound.
    is_exact: bool = False


def is_explained(
    buf: memoryview, end: int, opaque: list[int], exact_only: bool = False
) -> bool:
    """Whether the opaque values that start past `end` leave nothing but zeros.

    `opaque` has the positions of the fields that could be offsets to such values. Few of
    them point that far, so this is quick.
    """
    targets = [target for target in _targets(buf, opaque) if target >= end]
    return is_zero(buf, _opaque_end(buf, end, targets, exact_only), len(buf))


def possible_end(buf: memoryview, end: int, opaque: list[int]) -> int:
    """Extend `end` over all that the opaque values may take."""
    return _opaque_end(buf, end, _targets(buf, opaque))


def certain_end(buf: memoryview, end: int, opaque: list[int]) -> int:
    """Extend `end` over the opaque tables and strings that follow it, and no further."""
    return _opaque_end(buf, end, _targets(buf, opaque), exact_only=True)


def is_zero(buf: memoryview, start: int, end: int) -> bool:
    step = len(_ZEROS)
    chunks = (buf[at : min(at + step, end)] for at in range(start, end, step))
    return all(map(_ZEROS.startswith, chunks))


def _targets(buf: memoryview, sources: Iterable[int]) -> list[int]:
    """Where the values at these positions lead, if they can be offsets."""
    size = len(buf)
    pairs = ((at, read_uint32(buf, at)[0]) for at in sources if at + 4 <= size)
    return [at + offset for at, offset in pairs if 4 <= offset < size - at]


def _opaque_end(
    buf: memoryview, known_end: int, targets: list[int], exact_only: bool = False
) -> int:
    """How far the opaque values at `targets`, and their children, extend the data.

    A writer leaves only zeros between values. So a target that other bytes keep apart
    from the data came from a number that merely looked like an offset.
    """
    end, waiting, previous = known_end, list(targets), -1
    # Guesses may overlap, so a budget keeps the work in proportion to the buffer.
    budget = 4 * len(buf)
    heapify(waiting)
    while waiting and budget > 0:
        target = heappop(waiting)
        if target == previous:
            continue
        previous, guess = target, _guess(buf, target)
        if target >= known_end:
            if not is_zero(buf, end, guess.start) or (
                exact_only and not guess.is_exact
            ):
                break
            end = max(end, guess.end)
        budget -= 1 + len(guess.sources)
        for child in _targets(buf, guess.sources):
            heappush(waiting, child)
    return end


def _guess(buf: memoryview, pos: int) -> _Guess:
    """Read the bytes at `pos` as a table, a string, a vector or else a struct."""
    first = pos + 4
    if first <= len(buf) and (table := _as_table(buf, pos)):
        return table
    count = read_uint32(buf, pos)[0] if first <= len(buf) else 0
    if not 0 < count <= len(buf) - first:
        return _Guess(pos, pos + _LARGEST_ELEMENT)
    if _is_text(buf, first, count):
        return _Guess(pos, first + count + 1, is_exact=True)
    elements = range(first, first + 4 * count, 4)
    # In a vector of unions, an element that holds nothing has no offset.
    has_offsets = elements.stop <= len(buf) and _targets(buf, elements[:16])
    # The elements are all of one size, and all lie within the buffer.
    element_size = min(_LARGEST_ELEMENT, (len(buf) - first) // count)
    end = first + count * element_size
    if not any(buf[first : first + 4]):
        end += 4  # These zeros may be the upper half of a 64-bit length.
    # A struct may begin with a number that only looks like a length.
    return _Guess(
        pos, max(end, pos + _LARGEST_ELEMENT), elements if has_offsets else ()
    )


def _as_table(buf: memoryview, pos: int) -> _Guess | None:
    vtable = pos - read_int32(buf, pos)[0]
    if not 0 <= vtable <= len(buf) - 4:
        return None
    size, length = read_uint16(buf, vtable)[0], read_uint16(buf, vtable + 2)[0]
    end = max(vtable + size, pos + length)
    if (size | vtable) % 2 or min(size, length) < 4 or end > len(buf):
        return None
    slot_count = min(size // 2 - 2, MAX_UNKNOWN_SLOTS)
    offsets = [
        at for at in struct.unpack_from(f"<{slot_count}H", buf, vtable + 4) if at
    ]
    if not all(4 <= offset < length for offset in offsets):
        return None
    sources = possible_offsets(pos, length, offsets)
    return _Guess(min(pos, vtable), end, sources, is_exact=True)


def possible_offsets(pos: int, length: int, fields: Iterable[int]) -> list[int]:
    """The positions of those of a table's fields that have the room to be offsets."""
    return [pos + at for at in fields if at and at % 4 == 0 and at + 4 <= length]


def _is_text(buf: memoryview, first: int, count: int) -> bool:
    """One byte is too few to tell text from the start of a number."""
    if count < 2 or first + count == len(buf) or buf[first + count]:
        return False
    sample = buf[first : first + min(count, 64)]
    text = bytes(sample).decode(errors="replace" if count <= 64 else "ignore")
    return "\ufffd" not in text and "".join(text.split()).isprintable()
