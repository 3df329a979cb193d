"""Turns the elements of a vector or an array of scalars into bytes."""

import mmap
import struct
from contextlib import suppress
from typing import Any

from ..descriptors import Field, Scalar
from ..errors import wrong_type
from ..wire.builder import PACK_ERRORS
from ..wire.scalars import checked

# Format letters that mean the same kind of number, whatever their width.
_FAMILIES = ("bhilq", "BHILQ", "fd", "?")


def as_list(field: Field, values: Any) -> list[Any]:
    if type(values) is list:
        return values
    elements = None
    if not isinstance(values, str | bytes | bytearray):
        with suppress(TypeError):
            elements = iter(values)
    if elements is None:
        raise wrong_type(field.label, f"an iterable of {field.element.name}", values)
    return list(elements)


def encode_scalars(field: Field, values: Any) -> bytes | memoryview:
    """The bytes of any iterable of numbers. A buffer of the right type is not copied."""
    label = field.label
    if field.nested and isinstance(values, field.nested.object_class):
        values = values.to_bytes()
    if type(values) is not list:
        if (data := _stored_as_is(field, values)) is not None:
            return data
        if getattr(values, "ndim", 1) > 1:
            raise ValueError(f"{label}: expected one dimension, got {values.ndim}")
        if getattr(values, "ndim", 1) and hasattr(values, "tolist"):
            values = values.tolist()
    return encode_list(field.scalar, as_list(field, values), label)


def encode_list(scalar: Scalar[Any], values: list[Any], label: str) -> bytes:
    layout = struct.Struct(f"<{len(values)}{scalar.code}")
    # `struct` checks every number, but takes any object for a bool.
    if not scalar.is_bool or {bool}.issuperset(map(type, values)):
        try:
            return layout.pack(*values)
        except PACK_ERRORS:
            pass
    numbers = [checked(scalar, v, f"{label}[{i}]") for i, v in enumerate(values)]
    return layout.pack(*numbers)


def _stored_as_is(field: Field, values: Any) -> bytes | memoryview | None:
    """The bytes of a buffer whose items are this scalar already."""
    try:
        view = memoryview(values)
    except (TypeError, ValueError):
        return None
    if view.ndim != 1 or hasattr(values, "mask"):
        return None
    code, scalar, label = view.format.lstrip("<=@"), field.scalar, field.label
    if code == "B" and isinstance(values, bytes | bytearray | memoryview | mmap.mmap):
        if scalar.size > 1:
            raise wrong_type(label, f"an iterable of {scalar.name}", values)
        if scalar.is_bool:
            return encode_list(scalar, view.tolist(), label)
    elif view.itemsize != scalar.size or not any(
        code in tuple(family) and scalar.code in family for family in _FAMILIES
    ):
        return None
    return view.cast("B") if view.contiguous and len(view) else view.tobytes()
