"""FlexBuffers: a reader that trusts nothing."""

import struct
from collections.abc import Callable
from typing import Any

from flatbuffers import flexbuffers  # type: ignore[import-untyped, unused-ignore]

from ..errors import VerificationError

# What the verifier charges. A byte of a vector or struct can become an object, where a
# byte of text, which costs 1, stays one.
VISIT_COST, BYTE_COST = 16, 8

_NULL, _INT, _UINT, _FLOAT, _KEY, _STRING = range(6)
_MAP, _VECTOR, _BLOB, _BOOL = 9, 10, 25, 26
_INDIRECT = {6: _INT, 7: _UINT, 8: _FLOAT}
# The old vector of strings, 15, does not say how wide its lengths are.
_TYPED = {11: _INT, 12: _UINT, 13: _FLOAT, 14: _KEY, 15: _KEY, 36: _BOOL}
_FIXED = {16 + n: (_INT + n % 3, 2 + n // 3) for n in range(9)}
_WIDTHS = (1, 2, 4, 8)
MAX_DEPTH = 64


def root_of(data: memoryview) -> Any:
    # The runtime searches its buffer for keys, which a view cannot do.
    return flexbuffers.GetRoot(bytes(data))


def decode(data: memoryview, charge: Callable[[int], None] = lambda cost: None) -> Any:
    """The plain value of a flexbuffer. `charge` is told the cost of each part."""
    decoder = _Decoder(bytes(data), charge)
    if len(data) < 3 or data[-1] not in _WIDTHS:
        raise _damaged("has no root")
    return decoder.packed(len(data) - 2 - data[-1], data[-1], data[-2], 0)


def _damaged(problem: str) -> VerificationError:
    return VerificationError(f"the flexbuffer {problem}")


class _Decoder:
    def __init__(self, data: bytes, charge: Callable[[int], None]) -> None:
        self._data = data
        self._charge = charge
        self._vectors_left = len(data)

    def packed(self, pos: int, width: int, packed_type: int, depth: int) -> Any:
        return self._value(pos, width, packed_type >> 2, 1 << (packed_type & 3), depth)

    def _value(
        self, pos: int, width: int, kind: int, own_width: int, depth: int
    ) -> Any:
        self._charge(BYTE_COST)
        if kind <= _FLOAT or kind == _BOOL:
            return self._inline(pos, width, kind)
        pos -= self._inline(pos, width, _UINT)
        if pos < 0 or pos % own_width:
            raise _damaged("has an offset that is misaligned or outside it")
        if kind in _INDIRECT:
            return self._inline(pos, own_width, _INDIRECT[kind])
        if kind in _FIXED:
            element, count = _FIXED[kind]
            return self._typed(pos, own_width, element, count)
        if kind == _KEY:
            if own_width != 1:
                raise _damaged("has a key of wide characters")
            return self._text(pos, self._data.find(0, pos) - pos)
        return self._sized(pos, own_width, kind, depth + 1)

    def _sized(self, pos: int, width: int, kind: int, depth: int) -> Any:
        self._vectors_left -= 1
        if depth > MAX_DEPTH or self._vectors_left < 0:
            raise _damaged("nests too deeply, or holds more vectors than bytes")
        count = self._inline(pos - width, width, _UINT)
        if kind == _STRING:
            return self._text(pos, count)
        if kind == _BLOB:
            self._charge(count)
            return self._bytes(pos, count)
        if kind in _TYPED:
            return self._typed(pos, width, _TYPED[kind], count)
        if kind not in (_MAP, _VECTOR):
            raise _damaged(f"has a value of the unknown type {kind}")
        types = self._bytes(pos + count * width, count)
        values = [
            self.packed(pos + index * width, width, packed_type, depth)
            for index, packed_type in enumerate(types)
        ]
        return values if kind == _VECTOR else self._map(pos, width, values)

    def _map(self, pos: int, width: int, values: list[Any]) -> dict[str, Any]:
        place = pos - 3 * width
        first = place - self._inline(place, width, _UINT)
        key_width = self._inline(place + width, width, _UINT)
        if key_width not in _WIDTHS:
            raise _damaged("has a map whose keys have no valid width")
        keys = self._sized(first, key_width, 14, 0)
        if len(keys) != len(values):
            raise _damaged(f"has a map with {len(keys)} keys for {len(values)} values")
        return dict(zip(keys, values, strict=True))

    def _typed(self, pos: int, width: int, kind: int, count: int) -> list[Any]:
        end = pos + len(self._bytes(pos, count * width))
        return [self._value(at, width, kind, 1, 0) for at in range(pos, end, width)]

    def _inline(self, pos: int, width: int, kind: int) -> Any:
        data = self._bytes(pos, width)
        if kind != _FLOAT:
            number = int.from_bytes(data, "little", signed=kind == _INT)
            return None if kind == _NULL else bool(number) if kind == _BOOL else number
        if width < 4:
            raise _damaged("has a float of fewer than 32 bits")
        if width == 4:
            return struct.unpack("<f", data)[0]
        return struct.unpack("<d", data)[0]

    def _text(self, pos: int, length: int) -> str:
        data = self._bytes(pos, length + 1)
        self._charge(length + VISIT_COST)
        try:
            if data.endswith(b"\0"):
                return data[:-1].decode()
        except UnicodeDecodeError:
            raise _damaged("has text that is not UTF-8") from None
        raise _damaged("has text that does not end in a zero byte")

    def _bytes(self, pos: int, length: int) -> bytes:
        if pos < 0 or length < 0 or pos + length > len(self._data):
            raise _damaged("has a value that lies outside it")
        return self._data[pos : pos + length]
