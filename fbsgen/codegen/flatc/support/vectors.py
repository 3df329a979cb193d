"""Writing vectors."""

import contextlib
from collections.abc import Sequence
from typing import Any

from fbsgen.codegen.flatc.support.scalars import (
    _BOOL,
    _INT8,
    _UINT8,
    _layout,
    _Number,
    _numpy,
)
from fbsgen.codegen.flatc.support.writing import _put_string
from fbsgen.support.wire.builder import (
    PACK_ERRORS,
    Builder,
    idle_size,
    size_of,
    write_inline,
    write_numbers,
    write_offsets,
    write_vector,
)

_SEQUENCES = frozenset({list, tuple, bytes, bytearray})
# Other subclasses may hold more than their bits say, as a masked array does.
_ARRAYS = frozenset({_numpy.ndarray, _numpy.memmap} if _numpy else ())


def _items(values: Any) -> Any:
    """flatc's code goes by index, which in a mapping is not the order of iteration."""
    if type(values) in _SEQUENCES or isinstance(values, Sequence):
        return values
    if hasattr(values, "__getitem__") and hasattr(values, "__len__"):
        return [values[index] for index in range(len(values))]
    return list(values)


def _number_bytes(values: Any, kind: _Number) -> bytes:
    """The numbers by value. One of `PACK_ERRORS` if any is unusual."""
    if type(values) in _ARRAYS:
        if values.ndim == 1 and values.dtype == kind.dtype:
            return bytes(values.tobytes())
        values = values.tolist()
    elif type(values) not in _SEQUENCES:
        values = _items(values)
    if kind is _UINT8:
        if isinstance(values, (bytes, bytearray)):
            return bytes(values)
    elif kind is _BOOL and not {False, True}.issuperset(values):
        raise TypeError("a bool takes only True and False")
    return _layout(len(values), kind.code).pack(*values)


def _put_numbers(builder: Any, values: Any, kind: _Number) -> Any:
    alignment = 8 if kind.size == 8 else 4
    if type(values) is list and type(builder) is Builder and kind is not _BOOL:
        idle_size(builder)
        offset = write_numbers(builder, values, kind.code, kind.size, alignment)
        return offset or _prepend_numbers(builder, values, kind)
    if type(values) not in _ARRAYS:
        values = values if type(values) in _SEQUENCES else _items(values)
    elif type(values) is _numpy.ndarray:
        is_usual = values.ndim == 1 and values.dtype == kind.dtype
        if not is_usual or type(builder) is not Builder:
            return builder.CreateNumpyVector(_readable_as(kind, values))
    if type(builder) is not Builder:
        return _prepend_numbers(builder, values, kind)
    idle_size(builder)
    try:
        data = _number_bytes(values, kind)
    except PACK_ERRORS:
        return _prepend_numbers(builder, values, kind)
    return write_vector(builder, data, len(values), alignment)


def _readable_as(kind: _Number, array: Any) -> Any:
    """The array whose bits to store. flatc's code stores those of any type.

    That is kept where it can be meant: for integers of the array's width, and where
    the bits read as the same values. Any other array is converted by value.
    """
    has_bits = array.dtype.kind in "biuf"
    is_integer = kind.code not in "fd"
    same_width = has_bits and array.itemsize == kind.size
    if array.ndim > 1 or (same_width and (is_integer or array.dtype.kind == "f")):
        return array
    if has_bits and not array.size:
        return array
    try:
        data = _number_bytes(array.reshape(-1), kind)
    except PACK_ERRORS as error:
        raise TypeError(f"an element does not fit the vector: {error}") from None
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    if has_bits and little_endian.tobytes().startswith(data):
        return array
    return _numpy.frombuffer(data, kind.dtype)


def _prepend_numbers(builder: Any, values: Any, kind: _Number) -> Any:
    builder.StartVector(kind.size, len(values), kind.size)
    for index in reversed(range(len(values))):
        value, method = values[index], kind.method
        # flatc's code takes a [byte] as unsigned, and so refuses a negative number.
        if kind is _INT8 and value >= 0:
            method = "PrependByte"
        getattr(builder, method)(value)
    return builder.EndVector()


def _put_bytes(builder: Any, values: Any) -> Any:
    """A nested buffer, as the bits of anything that has one byte an item."""
    values = values if hasattr(values, "__len__") else list(values)
    with contextlib.suppress(*PACK_ERRORS):
        values = data if len(data := bytes(values)) == len(values) else values
    if type(builder) is Builder or type(values) is not bytes:
        return _put_numbers(builder, values, _UINT8)
    builder.StartVector(1, len(values), 1)
    write_inline(builder, values, 1)
    return builder.EndVector()


def _put_structs(builder: Any, values: Any, size: int, alignment: int) -> Any:
    values = values if type(values) is list else list(_items(values))
    builder.StartVector(size, len(values), alignment)
    for value in reversed(values):
        value.Pack(builder)
    return builder.EndVector()


def _put_strings(builder: Any, values: Any) -> Any:
    values = values if type(values) is list else _items(values)
    return _offset_vector(builder, [_put_string(builder, text) for text in values])


def _put_tables(builder: Any, values: Any) -> Any:
    values = values if type(values) is list else _items(values)
    return _offset_vector(builder, [table.Pack(builder) for table in values])


def _create_offsets(builder: Any, values: Any, of_strings: bool) -> Any:
    """A vector of tables or strings, of which any may be an offset already."""
    offsets = []
    for value in values:
        if not hasattr(value, "__index__"):
            offset = _put_string(builder, value) if of_strings else value.Pack(builder)
        elif not 0 < (offset := int(value)) <= size_of(builder):
            raise ValueError(f"the offset {value} is outside the bytes written so far")
        offsets.append(offset)
    return _offset_vector(builder, offsets)


def _offset_vector(builder: Any, offsets: list[Any]) -> Any:
    if type(builder) is Builder:
        idle_size(builder)
        if vector := write_offsets(builder, offsets, 4):
            return vector
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()
