"""Reading and unpacking. `entry` is a field's position in the vtable."""

import struct
from typing import Any

import flatbuffers  # type: ignore[import-untyped, unused-ignore]

from fbsgen.codegen.flatc.support.basics import _layout, _Number, _numpy

_Table = flatbuffers.table.Table
_new = object.__new__
_int32 = struct.Struct("<i").unpack_from
_uint32 = struct.Struct("<I").unpack_from
_uint16 = struct.Struct("<H").unpack_from


def _tab(buf: Any, pos: int) -> Any:
    if not 0 <= pos <= 0xFFFFFFFF:
        return _Table(buf, pos)
    tab = _new(_Table)
    tab.Bytes = buf
    tab.Pos = pos
    return tab


def _open(cls: Any, buf: Any, pos: int) -> Any:
    reader = cls()
    reader._tab = tab = _new(_Table)
    tab.Bytes = buf
    tab.Pos = pos
    return reader


def _follow(buf: Any, pos: int) -> Any:
    return pos + _uint32(buf, pos)[0]


class _EntryReaders(dict[int, Any]):
    """By entry: reads a vtable's size and that entry in one call."""

    def __missing__(self, entry: int) -> Any:
        read = self[entry] = struct.Struct(f"<H{entry - 2}xH").unpack_from
        return read


_entry_reader = _EntryReaders().__getitem__


def _position(tab: Any, entry: int) -> Any:
    """Where a field is, or 0."""
    buf, pos = tab.Bytes, tab.Pos
    vtable = pos - _int32(buf, pos)[0]
    if vtable >= 0:
        try:
            size, at = _entry_reader(entry)(buf, vtable)
            return pos + at if at and entry < size else 0
        except struct.error:
            pass
    # A short vtable near the end of the buffer, or else damage.
    at = tab.Offset(entry)
    return at and pos + at


def _string(buf: Any, pos: int) -> bytes:
    pos += _uint32(buf, pos)[0]
    return bytes(buf[pos + 4 : pos + 4 + _uint32(buf, pos)[0]])


def _run(buf: Any, pos: int, kind: _Number, count: int, as_array: bool) -> Any:
    if as_array and _numpy:
        return _numpy.frombuffer(buf, kind.dtype, count, pos)
    return list(_layout(count, kind.code).unpack_from(buf, pos))


def _numbers(buf: Any, pos: int, kind: _Number, as_array: bool) -> Any:
    pos += _uint32(buf, pos)[0]
    return _run(buf, pos + 4, kind, _uint32(buf, pos)[0], as_array)


def _get_number(tab: Any, entry: int, kind: _Number, default: Any) -> Any:
    pos = _position(tab, entry)
    return kind.read(tab.Bytes, pos)[0] if pos else default


def _get_string(tab: Any, entry: int) -> bytes | None:
    buf, pos = tab.Bytes, _position(tab, entry)
    if not pos:
        return None
    pos += _uint32(buf, pos)[0] + 4
    text = buf[pos : pos + _uint32(buf, pos - 4)[0]]
    return text if type(text) is bytes else bytes(text)


def _get_struct(tab: Any, entry: int, cls: Any) -> Any:
    pos = _position(tab, entry)
    return _open(cls, tab.Bytes, pos) if pos else None


def _get_table(tab: Any, entry: int, cls: Any) -> Any:
    buf, pos = tab.Bytes, _position(tab, entry)
    return _open(cls, buf, pos + _uint32(buf, pos)[0]) if pos else None


def _get_union(tab: Any, entry: int) -> Any:
    pos = _position(tab, entry)
    return _tab(tab.Bytes, _follow(tab.Bytes, pos)) if pos else None


def _get_length(tab: Any, entry: int) -> Any:
    buf, pos = tab.Bytes, _position(tab, entry)
    return pos and _uint32(buf, pos + _uint32(buf, pos)[0])[0]


def _get_array(tab: Any, entry: int, kind: _Number) -> Any:
    pos = _position(tab, entry)
    if pos and not _numpy:
        return tab.GetVectorAsNumpy(kind.flags, pos - tab.Pos)
    return pos and _numbers(tab.Bytes, pos, kind, True)


def _get_nested(tab: Any, entry: int, cls: Any) -> Any:
    pos = _position(tab, entry)
    return pos and cls.GetRootAs(tab.Bytes, _follow(tab.Bytes, pos) + 4)


def _number_at(tab: Any, entry: int, j: int, kind: _Number) -> Any:
    buf, pos = tab.Bytes, _position(tab, entry)
    if type(j) is not int:
        j = int(j)
    return pos and kind.read(buf, pos + _uint32(buf, pos)[0] + 4 + j * kind.size)[0]


def _string_at(tab: Any, entry: int, j: int) -> bytes | str:
    buf, pos = tab.Bytes, _position(tab, entry)
    return _string(buf, _follow(buf, pos) + 4 + int(j) * 4) if pos else ""


def _struct_at(tab: Any, entry: int, j: int, cls: Any, size: int) -> Any:
    buf, pos = tab.Bytes, _position(tab, entry)
    return _open(cls, buf, _follow(buf, pos) + 4 + int(j) * size) if pos else None


def _table_at(tab: Any, entry: int, j: int, cls: Any) -> Any:
    buf, pos = tab.Bytes, _position(tab, entry)
    if not pos:
        return None
    pos += _uint32(buf, pos)[0] + 4 + int(j) * 4
    return _open(cls, buf, pos + _uint32(buf, pos)[0])


def _array_item(tab: Any, at: int, j: int | None, kind: _Number, count: int) -> Any:
    if j is None:
        return _run(tab.Bytes, tab.Pos + at, kind, count, False)
    if not 0 <= j < count:
        return None
    return kind.read(tab.Bytes, tab.Pos + at + int(j) * kind.size)[0]


def _into(reader: Any, tab: Any, at: int) -> Any:
    reader.Init(tab.Bytes, tab.Pos + at)
    return reader


def _root_bytes(reader: Any) -> bytes:
    tab = reader._tab
    if tab.Pos != _follow(tab.Bytes, 0):
        raise ValueError("only the root table of a buffer can be sent")
    return bytes(tab.Bytes)


def _vtable(buf: Any, pos: int, slots: int) -> tuple[int, ...]:
    """For each slot, the field's offset from the table at `pos`, or 0."""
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
