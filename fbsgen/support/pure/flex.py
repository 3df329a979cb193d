"""Checks and decodes flexbuffers, which the runtime's own reader takes on trust.

Each value has a *packed type*: a byte with its kind in the upper six bits, and in the
lower two the logarithm of the width of what it points to.
"""

import sys
from typing import Any

from flatbuffers import flexbuffers  # type: ignore[import-untyped, unused-ignore]

from ..descriptors import FLOAT32, FLOAT64
from ..errors import VerificationError
from .bounds import BYTE_COST, VISIT_COST, Memo, Tally
from .utf8 import Texts

# The kinds of value, as the format numbers them.
_NULL, _INT, _UINT, _FLOAT, _KEY, _STRING = range(6)
_MAP, _VECTOR, _BLOB, _BOOL = 9, 10, 25, 26
_INDIRECT = {6: _INT, 7: _UINT, 8: _FLOAT}
# The kind of a typed vector's elements. The old vector of strings, 15, does not say how
# wide its strings' lengths are, so they are read as keys, which end at a zero byte.
_TYPED = {11: _INT, 12: _UINT, 13: _FLOAT, 14: _KEY, 15: _KEY, 36: _BOOL}
# The vectors that store no length: the kind of their elements, and their number.
_FIXED = {16 + n: (_INT + n % 3, 2 + n // 3) for n in range(9)}
_WIDTHS = (1, 2, 4, 8)
# The packed types that need no check, because any bytes are a valid value.
_PLAIN = bytes(n for n in range(256) if n >> 2 in (_NULL, _INT, _UINT, _BOOL))
MAX_DEPTH = 64


def root_of(data: memoryview) -> Any:
    # The runtime calls `find` on its buffer to read a key, and a view has no `find`.
    return flexbuffers.GetRoot(bytes(data))


def decode(data: memoryview, check_utf8: bool = True) -> Any:
    """The plain value of a flexbuffer."""
    # Shared memory could change after the check, so both steps work on one copy.
    copy = bytes(data)
    Checker(Texts(memoryview(copy), check_utf8)).cost(memoryview(copy), 0, sys.maxsize)
    return _decoded(copy, len(copy) - 2 - copy[-1], copy[-1], copy[-2])


def _damaged(problem: str, offset: int | None = None) -> VerificationError:
    return VerificationError(f"the flexbuffer {problem}", offset=offset)


class Checker:
    """Checks the flexbuffers within one buffer, which may share or overlap."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._tally = Tally(0, 0, MAX_DEPTH)

    def cost(self, data: memoryview, base: int, budget: int) -> int:
        """Check the flexbuffer that starts at `base`, and give what it costs."""
        if len(data) < 3 or data[-1] not in _WIDTHS:
            raise _damaged("has no root", base + max(len(data) - 1, 0))
        tally = self._tally
        tally.left, tally.budget = len(data), budget
        self._data, self._base = bytes(data), base
        self._memo = Memo(tally, base, len(data), base % 8)
        root, width = len(data) - 2 - data[-1], data[-1]
        self._range(root, width)
        tally.charge(BYTE_COST)
        self._value(root, width, data[-2], 0)
        return budget - tally.budget

    def _value(self, pos: int, width: int, packed_type: int, depth: int) -> None:
        """Check a value. The caller has checked, and paid for, its bytes at `pos`."""
        kind, own_width = packed_type >> 2, 1 << (packed_type & 3)
        if kind <= _FLOAT or kind == _BOOL:
            return self._number(width, kind)
        source = self._base + pos
        pos -= int.from_bytes(self._data[pos : pos + width], "little")
        if pos < 0 or pos % own_width:
            raise _damaged("has an offset that is misaligned or outside it", source)
        if kind == _KEY:
            if own_width != 1:
                raise _damaged("has a key of wide characters")
            self._text(pos, self._data.find(0, pos) - pos)
        elif kind in _INDIRECT:
            self._range(pos, own_width)
            self._number(own_width, _INDIRECT[kind])
        elif kind in _FIXED:
            self._typed(pos, own_width, *_FIXED[kind])
        elif kind == _STRING:
            self._text(pos, self._count(pos, own_width, depth + 1))
        elif self._memo.enter(packed_type, pos, depth):
            self._sized(pos, own_width, kind, depth + 1)
            self._memo.leave()

    def _count(self, pos: int, width: int, depth: int) -> int:
        self._tally.left -= 1
        if depth > MAX_DEPTH or self._tally.left < 0:
            raise _damaged("nests too deeply, or holds more vectors than bytes")
        return self._unsigned(pos - width, width, depth)

    def _sized(self, pos: int, width: int, kind: int, depth: int) -> None:
        count = self._count(pos, width, depth)
        if kind == _BLOB:
            self._range(pos, count)
            return self._tally.charge(count)
        if kind in _TYPED:
            return self._typed(pos, width, _TYPED[kind], count)
        if kind not in (_MAP, _VECTOR):
            raise _damaged(f"has a value of the unknown type {kind}")
        self._range(pos, count * width + count)
        self._tally.charge(count * BYTE_COST)
        end = pos + count * width
        types = self._data[end : end + count]
        if types.translate(None, _PLAIN):
            for run in self._memo.unseen(width, range(pos, end, width), types, depth):
                for at in run:
                    self._value(at, width, types[(at - pos) // width], depth)
        if kind == _MAP:
            self._keys(pos - 3 * width, width, count)

    def _keys(self, place: int, width: int, value_count: int) -> None:
        first = place - self._unsigned(place, width)
        key_width = self._unsigned(place + width, width)
        if key_width not in _WIDTHS:
            raise _damaged("has a map whose keys have no valid width")
        count = self._count(first, key_width, 0)
        if count != value_count:
            raise _damaged(f"has a map with {count} keys for {value_count} values")
        self._typed(first, key_width, _KEY, count)

    def _typed(self, pos: int, width: int, kind: int, count: int) -> None:
        self._range(pos, count * width)
        self._tally.charge(count * BYTE_COST)
        if kind == _KEY:
            keys = range(pos, pos + count * width, width)
            for run in self._memo.unseen(width, keys, b"", 0):
                for at in run:
                    self._value(at, width, _KEY << 2, 0)
        elif count:
            self._number(width, kind)

    def _number(self, width: int, kind: int) -> None:
        if kind == _FLOAT and width < 4:
            raise _damaged("has a float of fewer than 32 bits")

    def _text(self, pos: int, length: int) -> None:
        self._range(pos, length + 1)
        self._tally.charge(length + VISIT_COST)
        start, end = self._base + pos, self._base + pos + length
        if length < 0 or self._data[pos + length]:
            raise _damaged("has text that does not end in a zero byte", end)
        self._texts.check(start, end, "the flexbuffer has text that is not UTF-8")

    def _unsigned(self, pos: int, width: int, depth: int = 0) -> int:
        self._range(pos, width, depth)
        return int.from_bytes(self._data[pos : pos + width], "little")

    def _range(self, pos: int, size: int, depth: int = 0) -> None:
        if pos < 0 or size < 0 or pos + size > len(self._data):
            nearest = min(max(pos, 0), len(self._data) - 1)
            raise _damaged("has a value that lies outside it", self._base + nearest)
        self._memo.touch(pos, size, depth)


def _decoded(data: bytes, pos: int, width: int, packed_type: int) -> Any:
    """The value at `pos` in a flexbuffer that has been checked."""
    kind, own_width = packed_type >> 2, 1 << (packed_type & 3)
    if kind == _FLOAT:
        return (FLOAT32 if width == 4 else FLOAT64).read(data, pos)[0]
    number = int.from_bytes(data[pos : pos + width], "little", signed=kind == _INT)
    if kind < _FLOAT or kind == _BOOL:
        return None if kind == _NULL else bool(number) if kind == _BOOL else number
    pos, width = pos - number, own_width
    if kind in _INDIRECT:
        return _decoded(data, pos, width, _INDIRECT[kind] << 2)
    if kind in _FIXED:
        return _typed(data, pos, width, *_FIXED[kind])
    if kind == _KEY:
        return data[pos : data.find(0, pos)].decode(errors="surrogateescape")
    count = int.from_bytes(data[pos - width : pos], "little")
    if kind in (_STRING, _BLOB):
        text = data[pos : pos + count]
        return text if kind == _BLOB else text.decode(errors="surrogateescape")
    if kind in _TYPED:
        return _typed(data, pos, width, _TYPED[kind], count)
    end = pos + count * width
    pairs = zip(range(pos, end, width), data[end : end + count], strict=True)
    values = [_decoded(data, at, width, own_type) for at, own_type in pairs]
    if kind == _VECTOR:
        return values
    # Before a map's length come the offset to its keys, and their width.
    place = pos - 3 * width
    offset, key_width = _typed(data, place, width, _UINT, 2)
    keys = _typed(data, place - offset, key_width, _KEY, count)
    return dict(zip(keys, values, strict=True))


def _typed(data: bytes, pos: int, width: int, kind: int, count: int) -> list[Any]:
    positions = range(pos, pos + count * width, width)
    return [_decoded(data, at, width, kind << 2) for at in positions]
