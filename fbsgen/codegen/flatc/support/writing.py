"""Writing."""

import struct
from typing import Any

from fbsgen.codegen.flatc.support.scalars import _BOOL, _UINT8, _layout, _Number, _numpy
from fbsgen.support.wire.builder import (
    SHARES_VTABLES,
    add_last_struct,
    end_table,
    idle_size,
    offset_adder,
    size_of,
    start_table,
    write_inline,
    write_numbers,
    write_offsets,
    write_vector,
)

_start = start_table
_put = write_inline
_check_not_nested = idle_size


def _prepend_offset(builder: Any, slot: int, offset: Any, _: str) -> None:
    builder.PrependUOffsetTRelativeSlot(slot, int(offset), 0)


_add_offset = offset_adder("I", _prepend_offset)


def _add_struct(builder: Any, slot: int, offset: Any) -> None:
    if not add_last_struct(builder, slot, offset, 1):
        builder.PrependStructSlot(slot, int(offset), 0)


def _end(builder: Any) -> Any:
    """The runtime words a fault, and an older one shares vtables by its own rule."""
    if SHARES_VTABLES:
        try:
            return end_table(builder, "")
        except ValueError:
            pass
    return builder.EndObject()


def _packed(layout: struct.Struct, *values: Any) -> bytes:
    try:
        return layout.pack(*values)
    except (struct.error, OverflowError) as error:
        raise TypeError(f"a value does not fit its field: {error}") from None


def _number_bytes(values: Any, kind: _Number, count: int | None = None) -> bytes:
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


def _struct_bytes(values: Any, count: int) -> bytes:
    if len(values) != count:
        raise ValueError(f"expected {count} elements, got {len(values)}")
    return b"".join([value._bytes() for value in values])


def _from_leaves(size: int, leaves: Any, *values: Any) -> bytes:
    """A struct with arrays, from one nested list for each number in it."""
    data = bytearray(size)

    def fill(kind: _Number, at: int, dimensions: Any, value: Any) -> None:
        if not dimensions:
            data[at : at + kind.size] = _number_bytes([value], kind)
            return
        count, stride = dimensions[0]
        for index in range(count):
            fill(kind, at + index * stride, dimensions[1:], value[index])

    for leaf, value in zip(leaves, values, strict=True):
        fill(leaf[0], leaf[1], leaf[2:], value)
    return bytes(data)


def _put_string(builder: Any, text: Any) -> Any:
    data = text.encode() if type(text) is str else text
    if type(data) is not bytes:
        return builder.CreateString(text)
    _check_not_nested(builder)
    return write_vector(builder, data + b"\0", len(data), 4)


def _put_numbers(builder: Any, values: Any, kind: _Number) -> int:
    _check_not_nested(builder)
    alignment = 8 if kind.size == 8 else 4
    if type(values) is list and kind is not _BOOL:
        offset = write_numbers(builder, values, kind.code, kind.size, alignment)
        if offset:
            return offset
    values = values if hasattr(values, "__len__") else list(values)
    return write_vector(builder, _number_bytes(values, kind), len(values), alignment)


def _put_structs(builder: Any, values: Any, size: int, alignment: int) -> Any:
    values = list(values)
    builder.StartVector(size, len(values), alignment)
    for value in reversed(values):
        value.Pack(builder)
    return builder.EndVector()


def _put_offsets(builder: Any, values: Any) -> int:
    """A vector of tables or strings, each an offset, an object or text."""
    offsets = [_offset(builder, value) for value in values]
    _check_not_nested(builder)
    vector = write_offsets(builder, offsets, 4)
    if not vector:
        raise TypeError("Pack returned something that is not an offset")
    return vector


def _offset(builder: Any, value: Any) -> Any:
    if hasattr(value, "Pack"):
        return value.Pack(builder)
    if not hasattr(value, "__index__"):
        return _put_string(builder, value)
    if not 0 < value <= size_of(builder):
        raise ValueError(f"the offset {value} is outside the bytes written so far")
    return int(value)
