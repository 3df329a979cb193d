"""Writing tables, strings, vectors and structs."""

import contextlib
import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fbsgen.codegen.flatc.support.basics import (
    _BOOL,
    _INT8,
    _UINT8,
    _layout,
    _Number,
    _numpy,
)
from fbsgen.support.wire.builder import (
    PACK_ERRORS,
    SHARES_VTABLES,
    Builder,
    idle_size,
    size_of,
    write_inline,
    write_numbers,
    write_offsets,
    write_vector,
)
from fbsgen.support.wire.builder.tables import (
    offset_adder,
    start_table,
    struct_adder,
    table_ender,
)

_start = start_table


def _prepend_offset(builder: Any, slot: int, offset: Any, _: str) -> None:
    builder.PrependUOffsetTRelativeSlot(slot, int(offset), 0)


_add_offset = offset_adder("I", _prepend_offset, subclasses=False)


def _prepend_struct_slot(builder: Any, slot: int, offset: Any) -> None:
    builder.PrependStructSlot(slot, int(offset), 0)


# The struct's size is not known here, but each takes at least a byte.
_add_last_struct = struct_adder(defaultdict(lambda: 1), _prepend_struct_slot)


def _add_struct(builder: Any, slot: int, offset: Any) -> None:
    add = _add_last_struct if type(builder) is Builder else _prepend_struct_slot
    add(builder, slot, offset)


_end_table = table_ender("")


def _end(builder: Any) -> Any:
    """The runtime is left to raise any error, and an older one to share vtables."""
    if SHARES_VTABLES and type(builder) is Builder:
        try:
            return _end_table(builder)
        except ValueError:
            pass
    return builder.EndObject()


def _put_string(builder: Any, text: Any) -> Any:
    if type(builder) is Builder:
        data = text.encode() if type(text) is str else text
        if type(data) is bytes:
            idle_size(builder)
            return write_vector(builder, data + b"\0", len(data), 4)
    return builder.CreateString(text)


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
    return _fill_with_numbers(builder, values, kind)


def _fill_with_numbers(builder: Any, values: Any, kind: _Number) -> Any:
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


# The next three write a vector as flatc's `Pack` does, after a call of `start`, which is
# the module's function for that vector, or what a program has put in its place.
def _numbers_after(start: Any, builder: Any, values: Any, kind: _Number) -> Any:
    if _numpy and type(values) is _numpy.ndarray:
        return _put_numbers(builder, values, kind)
    values = _items(values)
    start(builder, len(values))
    return _fill_with_numbers(builder, values, kind)


def _structs_after(start: Any, builder: Any, values: Any) -> Any:
    values = _items(values)
    start(builder, len(values))
    for value in reversed(values):
        value.Pack(builder)
    return builder.EndVector()


def _offsets_after(start: Any, builder: Any, values: Any, of_strings: bool) -> Any:
    offsets = [
        _put_string(builder, value) if of_strings else value.Pack(builder)
        for value in _items(values)
    ]
    start(builder, len(offsets))
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()


# Looking a value up refuses what is not a bool, which `struct` would pack as one.
_BOOLS = {False: False, True: True}
_NOT_PLAIN = (*PACK_ERRORS, LookupError, AttributeError)


class _Shape:
    """A struct's layout.

    Each member is an attribute, its `_Number` or `_Shape`, its length if it is an
    array or else 0, and the padding after it. A leaf is one number, of this struct or
    of one within; its value is nested in a list for each array around it.
    """

    # `isinstance` would not do, as a joined file may define these classes twice.
    is_struct = True

    def __init__(
        self, alignment: int, size: int, *members: tuple[str, Any, int, int]
    ) -> None:
        self.alignment, self.size, self.members = alignment, size, members
        self.kinds: list[_Number] = []
        self.code, self.has_arrays = "", False
        for _, kind, length, padding in members:
            self.kinds += kind.kinds if kind.is_struct else [kind]
            self.code += f"{kind.code}{padding}x"
            self.has_arrays |= bool(length or (kind.is_struct and kind.has_arrays))
        self.bools = [index for index, kind in enumerate(self.kinds) if kind is _BOOL]
        # Takes every leaf, if there are no arrays.
        self.pack = struct.Struct(f"<{self.code}").pack


def _create_struct(builder: Any, shape: _Shape, *leaves: Any) -> Any:
    if type(builder) is Builder and not shape.has_arrays:
        try:
            for index in shape.bools:
                _BOOLS[leaves[index]]
            data = shape.pack(*leaves)
        except _NOT_PLAIN:
            pass
        else:
            return write_inline(builder, data, shape.alignment)
    _prepend_struct(builder, shape, list(leaves))
    return builder.Offset()


def _pack_struct(builder: Any, shape: _Shape, value: Any) -> Any:
    if type(builder) is Builder:
        try:
            data = value._bytes()
        except _NOT_PLAIN:
            pass
        else:
            return write_inline(builder, data, shape.alignment)
    _prepend_struct(builder, shape, _leaves(shape, value))
    return builder.Offset()


def _array_bytes(values: Any, kind: _Number, length: int) -> bytes:
    if len(values) != length:
        raise _wrong_length(values, length)
    return _number_bytes(values, kind)


def _struct_array_bytes(values: Any, cls: Any, length: int) -> bytes:
    if len(values) != length:
        raise _wrong_length(values, length)
    return b"".join(map(cls._bytes, values))


def _wrong_length(values: Any, length: int) -> ValueError:
    return ValueError(f"expected {length} elements, got {len(values)}")


def _leaves(shape: _Shape, value: Any) -> list[Any]:
    leaves = []
    for name, kind, length, _ in shape.members:
        member = getattr(value, name)
        if not kind.is_struct:
            # As in flatc's code, the elements past an array's end are left out.
            if length and len(member) < length:
                raise _wrong_length(member, length)
            leaves.append(member)
        elif length and hasattr(member, "__len__"):
            if len(member) != length:
                raise _wrong_length(member, length)
            rows = [_leaves(kind, item) for item in _items(member)]
            leaves += zip(*rows, strict=True)
        else:
            # For an array, flatc's code takes one object that holds lists.
            leaves += _leaves(kind, member)
    return leaves


def _prepend_struct(builder: Any, shape: _Shape, leaves: list[Any]) -> None:
    """Make the calls of flatc's Create function, taking `leaves` from the end."""
    builder.Prep(shape.alignment, shape.size)
    for _, kind, length, padding in reversed(shape.members):
        if padding:
            builder.Pad(padding)
        if not kind.is_struct:
            value = leaves.pop()
            for index in reversed(range(length or 1)):
                getattr(builder, kind.method)(value[index] if length else value)
        elif length:
            columns = [leaves.pop() for _ in kind.kinds][::-1]
            for index in reversed(range(length)):
                _prepend_struct(builder, kind, [column[index] for column in columns])
        else:
            _prepend_struct(builder, kind, leaves)
