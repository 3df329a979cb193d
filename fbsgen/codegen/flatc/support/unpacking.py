"""Unpacking. `pos` is where a field is."""

from typing import Any

from fbsgen.codegen.flatc.support.reading import _follow, _new, _string
from fbsgen.codegen.flatc.support.scalars import _int32, _layout, _uint16, _uint32


def _vtable(buf: Any, pos: int, slots: int) -> tuple[int, ...]:
    vtable = pos - _int32(buf, pos)[0]
    if vtable < 0:
        raise TypeError("the vtable starts before the buffer")
    stored = max(0, min(_uint16(buf, vtable)[0] // 2 - 2, slots))
    return _layout(stored, "H").unpack_from(buf, vtable + 4) + (0,) * (slots - stored)


def _elements(buf: Any, pos: int, size: int) -> range:
    first = _follow(buf, pos) + 4
    return range(first, first + size * _uint32(buf, first - 4)[0], size)


def _object(cls: Any, buf: Any, pos: int) -> Any:
    unpacked = _new(cls)
    unpacked._read(buf, pos)
    return unpacked


def _objects(cls: Any, buf: Any, pos: int, count: int, size: int) -> list[Any]:
    return [_object(cls, buf, pos + index * size) for index in range(count)]


def _strings(buf: Any, pos: int) -> list[bytes]:
    return [_string(buf, at) for at in _elements(buf, pos, 4)]


def _structs(cls: Any, buf: Any, pos: int, size: int) -> list[Any]:
    return [_object(cls, buf, at) for at in _elements(buf, pos, size)]


def _tables(cls: Any, buf: Any, pos: int) -> list[Any]:
    return [_object(cls, buf, _follow(buf, at)) for at in _elements(buf, pos, 4)]


def _same(one: Any, other: Any) -> bool:
    if one is None or other is None:
        return one is other
    return len(one) == len(other) and list(one) == list(other)
