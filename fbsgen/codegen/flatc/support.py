"""Shared code for the modules that `fbsgen flatc` writes.

Each helper gives what the runtime's own calls would, in fewer steps, and hands
anything unusual to the runtime. Every name starts with an underscore, because under
--gen-onefile this code shares a module with the schema's types.
"""

from __future__ import annotations

import functools as _functools
import importlib as _importlib
import struct as _struct
from typing import Any as _Any

import flatbuffers as _runtime  # type: ignore[import-untyped, unused-ignore]

_numpy = _runtime.compat.import_numpy()
_Table = _runtime.table.Table
_new = object.__new__
_NAN = float("nan")
_INF = float("inf")
_MISFITS = (_struct.error, OverflowError)


class _Number:
    """A scalar type. `packers` is indexed by the padding that follows the value."""

    def __init__(self, code: str, flags: str) -> None:
        self.code = code
        self.size = _struct.calcsize(f"<{code}")
        self.read = _struct.Struct(f"<{code}").unpack_from
        self.packers = [
            _struct.Struct(f"<{code}{n}x").pack_into for n in range(self.size)
        ]
        self.flags = getattr(_runtime.number_types, f"{flags}Flags")
        self.dtype = _numpy and _runtime.number_types.to_numpy_type(self.flags)


_BOOL = _Number("?", "Bool")
_INT8 = _Number("b", "Int8")
_UINT8 = _Number("B", "Uint8")
_INT16 = _Number("h", "Int16")
_UINT16 = _Number("H", "Uint16")
_INT32 = _Number("i", "Int32")
_UINT32 = _Number("I", "Uint32")
_INT64 = _Number("q", "Int64")
_UINT64 = _Number("Q", "Uint64")
_FLOAT32 = _Number("f", "Float32")
_FLOAT64 = _Number("d", "Float64")
_int32, _uint32, _uint16 = _INT32.read, _UINT32.read, _UINT16.read


class _Module:
    """Stands in for another generated module until it is used, so cycles import."""

    def __init__(self, scope: dict[str, _Any], depth: int, path: str) -> None:
        # The output may itself lie within a package.
        outer = scope["__name__"].split(".")[:-depth]
        self._path = ".".join([*outer, path])

    def __getattr__(self, name: str) -> _Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(_importlib.import_module(self._path), name)
        setattr(self, name, value)
        return value


# Reading. `entry` is a field's position in the vtable.


def _tab(buf: _Any, pos: int) -> _Any:
    if not 0 <= pos <= 0xFFFFFFFF:
        return _Table(buf, pos)
    tab = _new(_Table)
    tab.Bytes = buf
    tab.Pos = pos
    return tab


def _open(cls: _Any, buf: _Any, pos: int) -> _Any:
    reader = cls()
    reader._tab = tab = _new(_Table)
    tab.Bytes = buf
    tab.Pos = pos
    return reader


def _follow(buf: _Any, pos: int) -> _Any:
    return pos + _uint32(buf, pos)[0]


class _EntryReaders(dict[int, _Any]):
    """By entry: reads a vtable's size and that entry in one call."""

    def __missing__(self, entry: int) -> _Any:
        read = self[entry] = _struct.Struct(f"<H{entry - 2}xH").unpack_from
        return read


_entry_reader = _EntryReaders().__getitem__


def _place(tab: _Any, entry: int) -> _Any:
    """Where a field is, or 0."""
    buf, pos = tab.Bytes, tab.Pos
    vtable = pos - _int32(buf, pos)[0]
    if vtable >= 0:
        try:
            size, at = _entry_reader(entry)(buf, vtable)
            return pos + at if at and entry < size else 0
        except _struct.error:
            pass
    # A short vtable near the end of the buffer, or else damage.
    at = tab.Offset(entry)
    return at and pos + at


def _get_number(tab: _Any, entry: int, kind: _Number, default: _Any) -> _Any:
    pos = _place(tab, entry)
    return kind.read(tab.Bytes, pos)[0] if pos else default


def _get_string(tab: _Any, entry: int) -> bytes | None:
    buf, pos = tab.Bytes, _place(tab, entry)
    if not pos:
        return None
    pos += _uint32(buf, pos)[0] + 4
    text = buf[pos : pos + _uint32(buf, pos - 4)[0]]
    return text if type(text) is bytes else bytes(text)


def _get_struct(tab: _Any, entry: int, cls: _Any) -> _Any:
    pos = _place(tab, entry)
    return _open(cls, tab.Bytes, pos) if pos else None


def _get_table(tab: _Any, entry: int, cls: _Any) -> _Any:
    buf, pos = tab.Bytes, _place(tab, entry)
    return _open(cls, buf, pos + _uint32(buf, pos)[0]) if pos else None


def _get_union(tab: _Any, entry: int) -> _Any:
    pos = _place(tab, entry)
    return _tab(tab.Bytes, _follow(tab.Bytes, pos)) if pos else None


def _get_length(tab: _Any, entry: int) -> _Any:
    buf, pos = tab.Bytes, _place(tab, entry)
    return pos and _uint32(buf, pos + _uint32(buf, pos)[0])[0]


def _get_array(tab: _Any, entry: int, kind: _Number) -> _Any:
    pos = _place(tab, entry)
    if pos and not _numpy:
        return tab.GetVectorAsNumpy(kind.flags, pos - tab.Pos)
    return pos and _numbers(tab.Bytes, pos, kind, True)


def _get_nested(tab: _Any, entry: int, cls: _Any) -> _Any:
    pos = _place(tab, entry)
    return pos and cls.GetRootAs(tab.Bytes, _follow(tab.Bytes, pos) + 4)


def _number_at(tab: _Any, entry: int, j: int, kind: _Number) -> _Any:
    buf, pos = tab.Bytes, _place(tab, entry)
    if type(j) is not int:
        j = int(j)
    return pos and kind.read(buf, pos + _uint32(buf, pos)[0] + 4 + j * kind.size)[0]


def _string_at(tab: _Any, entry: int, j: int) -> bytes | str:
    buf, pos = tab.Bytes, _place(tab, entry)
    return _string(buf, _follow(buf, pos) + 4 + int(j) * 4) if pos else ""


def _struct_at(tab: _Any, entry: int, j: int, cls: _Any, size: int) -> _Any:
    buf, pos = tab.Bytes, _place(tab, entry)
    return _open(cls, buf, _follow(buf, pos) + 4 + int(j) * size) if pos else None


def _table_at(tab: _Any, entry: int, j: int, cls: _Any) -> _Any:
    buf, pos = tab.Bytes, _place(tab, entry)
    if not pos:
        return None
    pos += _uint32(buf, pos)[0] + 4 + int(j) * 4
    return _open(cls, buf, pos + _uint32(buf, pos)[0])


def _array_item(tab: _Any, at: int, j: int | None, kind: _Number, count: int) -> _Any:
    if j is None:
        return _run(tab.Bytes, tab.Pos + at, kind, count, False)
    if not 0 <= j < count:
        return None
    return kind.read(tab.Bytes, tab.Pos + at + int(j) * kind.size)[0]


def _into(reader: _Any, tab: _Any, at: int) -> _Any:
    reader.Init(tab.Bytes, tab.Pos + at)
    return reader


# Unpacking. Here `pos` is where a field is.


@_functools.lru_cache(maxsize=1024)
def _layout(count: int, code: str) -> _struct.Struct:
    return _struct.Struct(f"<{count}{code}")


def _vtable(buf: _Any, pos: int, slots: int) -> tuple[int, ...]:
    vtable = pos - _int32(buf, pos)[0]
    if vtable < 0:
        raise TypeError("the vtable starts before the buffer")
    stored = max(0, min(_uint16(buf, vtable)[0] // 2 - 2, slots))
    return _layout(stored, "H").unpack_from(buf, vtable + 4) + (0,) * (slots - stored)


def _string(buf: _Any, pos: int) -> bytes:
    pos += _uint32(buf, pos)[0]
    return bytes(buf[pos + 4 : pos + 4 + _uint32(buf, pos)[0]])


def _run(buf: _Any, pos: int, kind: _Number, count: int, as_array: bool) -> _Any:
    if as_array and _numpy:
        return _numpy.frombuffer(buf, kind.dtype, count, pos)
    return list(_layout(count, kind.code).unpack_from(buf, pos))


def _numbers(buf: _Any, pos: int, kind: _Number, as_array: bool) -> _Any:
    pos += _uint32(buf, pos)[0]
    return _run(buf, pos + 4, kind, _uint32(buf, pos)[0], as_array)


def _elements(buf: _Any, pos: int, size: int) -> range:
    first = _follow(buf, pos) + 4
    return range(first, first + size * _uint32(buf, first - 4)[0], size)


def _object(cls: _Any, buf: _Any, pos: int) -> _Any:
    plain = _new(cls)
    plain._read(buf, pos)
    return plain


def _objects(cls: _Any, buf: _Any, pos: int, count: int, size: int) -> list[_Any]:
    return [_object(cls, buf, pos + index * size) for index in range(count)]


def _strings(buf: _Any, pos: int) -> list[bytes]:
    return [_string(buf, at) for at in _elements(buf, pos, 4)]


def _structs(cls: _Any, buf: _Any, pos: int, size: int) -> list[_Any]:
    return [_object(cls, buf, at) for at in _elements(buf, pos, size)]


def _tables(cls: _Any, buf: _Any, pos: int) -> list[_Any]:
    return [_object(cls, buf, _follow(buf, at)) for at in _elements(buf, pos, 4)]


def _same(one: _Any, other: _Any) -> bool:
    if one is None or other is None:
        return one is other
    return len(one) == len(other) and list(one) == list(other)


# Writing.


def _start(builder: _Any, slots: int) -> None:
    if builder.nested:
        builder.assertNotNested()
    builder.current_vtable = [0] * slots
    builder.objectEnd = len(builder.Bytes) - builder.head
    builder.nested = True


def _add(builder: _Any, slot: int, kind: _Number, value: _Any, default: _Any) -> None:
    if value == default and (default is None or not builder.forceDefaults):
        return
    head, size, slots = builder.head, kind.size, builder.current_vtable
    if head >= 16 and slots and (kind is not _BOOL or type(value) is bool):
        start = len(builder.Bytes) - head
        padding = -start % size
        try:
            kind.packers[padding](builder.Bytes, head - size - padding, value)
        except _MISFITS:
            pass
        else:
            builder.head = head - size - padding
            slots[slot] = start + size + padding
            builder.minalign = max(builder.minalign, size)
            return
    builder.PrependSlot(kind.flags, slot, value, default)


def _add_offset(builder: _Any, slot: int, offset: _Any) -> None:
    head, slots = builder.head, builder.current_vtable
    start = len(builder.Bytes) - head
    if type(offset) is not int or not (slots and 0 < offset <= start and head >= 8):
        builder.PrependUOffsetTRelativeSlot(slot, int(offset), 0)
        return
    padding = -start % 4
    slots[slot] = end = start + padding + 4
    builder.head = head = head - padding - 4
    _UINT32.packers[padding](builder.Bytes, head, end - offset)
    builder.minalign = max(builder.minalign, 4)


def _add_struct(builder: _Any, slot: int, offset: _Any) -> None:
    if builder.current_vtable and offset == len(builder.Bytes) - builder.head > 0:
        builder.current_vtable[slot] = int(offset)
    else:
        builder.PrependStructSlot(slot, int(offset), 0)


def _keys_hold_size() -> bool:
    builder = _runtime.Builder(16)
    builder.StartObject(0)
    builder.EndObject()
    return (4,) in builder.vtables


_KEYS_HOLD_SIZE = _keys_hold_size()


def _end(builder: _Any) -> _Any:
    """Point at a vtable that the runtime has written, or else let it write one."""
    head, slots = builder.head, builder.current_vtable
    if slots is None or head < 8 or not _KEYS_HOLD_SIZE:
        return builder.EndObject()
    start = len(builder.Bytes) - head
    padding = -start % 4
    end = start + padding + 4
    key = [at and end - at for at in slots]
    while key and not key[-1]:
        key.pop()
    key.reverse()
    vtable = builder.vtables.get((*key, end - builder.objectEnd))
    if vtable is None:
        return builder.EndObject()
    builder.head = head = head - padding - 4
    _INT32.packers[padding](builder.Bytes, head, vtable - end)
    builder.current_vtable, builder.nested = None, False
    return end


def _put(builder: _Any, data: bytes, alignment: int, header: bytes = b"") -> _Any:
    """Write `data` so that it starts aligned, with `header` right before it."""
    start = len(builder.Bytes) - builder.head
    size = len(header) + len(data) + -(start + len(data)) % alignment
    if builder.head < size:
        builder.Prep(1, size)
    builder.head = head = builder.head - size
    if size < 4096:
        _layout(size, "s").pack_into(builder.Bytes, head, header + data)
    else:
        view, first = memoryview(builder.Bytes), head + len(header)
        view[head:first] = header
        view[first : first + len(data)] = data
        view[first + len(data) : head + size] = bytes(head + size - first - len(data))
    builder.minalign = max(builder.minalign, alignment)
    return start + size


def _put_vector(builder: _Any, data: bytes, count: int, alignment: int) -> _Any:
    if builder.nested:
        builder.assertNotNested()
    return _put(builder, data, max(alignment, 4), count.to_bytes(4, "little"))


def _packed(layout: _struct.Struct, *values: _Any) -> bytes:
    try:
        return layout.pack(*values)
    except _MISFITS as error:
        raise TypeError(f"a value does not fit its field: {error}") from None


def _number_bytes(values: _Any, kind: _Number, count: int | None = None) -> bytes:
    """An array of another type is converted by value, or refused."""
    if count not in (None, len(values)):
        raise ValueError(f"expected {count} elements, got {len(values)}")
    if _numpy and isinstance(values, _numpy.ndarray):
        if values.ndim != 1:
            raise TypeError("a vector needs an array of one dimension")
        if values.dtype == kind.dtype:
            return bytes(values.tobytes())
        values = values.tolist()
    if kind is _UINT8 and isinstance(values, bytes | bytearray):
        return bytes(values)
    if kind is _BOOL and not {False, True}.issuperset(values):
        raise TypeError("a vector of bools takes only True and False")
    return _packed(_layout(len(values), kind.code), *values)


def _struct_bytes(values: _Any, count: int) -> bytes:
    if len(values) != count:
        raise ValueError(f"expected {count} elements, got {len(values)}")
    return b"".join([value._bytes() for value in values])


def _from_leaves(size: int, leaves: _Any, *values: _Any) -> bytes:
    """A struct with arrays, from one nested list for each number in it."""
    data = bytearray(size)

    def fill(kind: _Number, at: int, dimensions: _Any, value: _Any) -> None:
        if not dimensions:
            data[at : at + kind.size] = _number_bytes([value], kind)
            return
        count, stride = dimensions[0]
        for index in range(count):
            fill(kind, at + index * stride, dimensions[1:], value[index])

    for leaf, value in zip(leaves, values, strict=True):
        fill(leaf[0], leaf[1], leaf[2:], value)
    return bytes(data)


def _put_string(builder: _Any, text: _Any) -> _Any:
    data = text.encode() if type(text) is str else text
    if type(data) is not bytes:
        return builder.CreateString(text)
    return _put_vector(builder, data + b"\0", len(data), 4)


def _put_numbers(builder: _Any, values: _Any, kind: _Number) -> _Any:
    values = values if hasattr(values, "__len__") else list(values)
    return _put_vector(builder, _number_bytes(values, kind), len(values), kind.size)


def _put_structs(builder: _Any, values: _Any, size: int, alignment: int) -> _Any:
    values = list(values)
    builder.StartVector(size, len(values), alignment)
    for value in reversed(values):
        value.Pack(builder)
    return builder.EndVector()


def _put_offsets(builder: _Any, values: _Any) -> _Any:
    """A vector of tables or strings, each an offset, an object or text."""
    offsets = [_offset(builder, value) for value in values]
    start = len(builder.Bytes) - builder.head
    first = start + -start % 4 + 4 * len(offsets)
    distances = [first - 4 * index - offset for index, offset in enumerate(offsets)]
    return _put_vector(builder, _number_bytes(distances, _UINT32), len(offsets), 4)


def _offset(builder: _Any, value: _Any) -> _Any:
    if hasattr(value, "Pack"):
        return value.Pack(builder)
    if not hasattr(value, "__index__"):
        return _put_string(builder, value)
    if not 0 < value <= len(builder.Bytes) - builder.head:
        raise ValueError(f"the offset {value} is outside the bytes written so far")
    return int(value)


def _root_bytes(reader: _Any) -> bytes:
    tab = reader._tab
    if tab.Pos != _follow(tab.Bytes, 0):
        raise ValueError("only the root table of a buffer can be sent")
    return bytes(tab.Bytes)
