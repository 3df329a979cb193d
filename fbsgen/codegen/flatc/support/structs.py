"""Writing structs."""

import struct
from typing import Any

from fbsgen.codegen.flatc.support.scalars import _BOOL, _Number
from fbsgen.codegen.flatc.support.vectors import _items, _number_bytes
from fbsgen.support.wire.builder import PACK_ERRORS, Builder, write_inline

# Looking a value up refuses what is not a bool, which `struct` would pack as one.
_BOOLS = {False: False, True: True}
_NOT_PLAIN = (*PACK_ERRORS, LookupError, AttributeError)


class _Shape:
    """A struct's layout.

    Each member is an attribute, its `_Number` or `_Shape`, its length if it is an
    array or else 0, and the padding after it. A leaf is one number, of this struct or
    of one within; its value is nested in a list for each array around it.
    """

    def __init__(
        self, alignment: int, size: int, *members: tuple[str, Any, int, int]
    ) -> None:
        self.alignment, self.size, self.members = alignment, size, members
        self.kinds: list[_Number] = []
        self.code, self.has_arrays = "", False
        for _, kind, length, padding in members:
            is_struct = isinstance(kind, _Shape)
            self.kinds += kind.kinds if is_struct else [kind]
            self.code += f"{kind.code}{padding}x"
            self.has_arrays |= bool(length or (is_struct and kind.has_arrays))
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
        if isinstance(kind, _Number):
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
        if isinstance(kind, _Number):
            value = leaves.pop()
            for index in reversed(range(length or 1)):
                getattr(builder, kind.method)(value[index] if length else value)
        elif length:
            columns = [leaves.pop() for _ in kind.kinds][::-1]
            for index in reversed(range(length)):
                _prepend_struct(builder, kind, [column[index] for column in columns])
        else:
            _prepend_struct(builder, kind, leaves)
