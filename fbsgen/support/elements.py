"""Turns the elements of a vector or array of scalars or structs into bytes."""

import mmap
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .errors import relabelled, wrong_type
from .model import Field, StructType
from .scalars import PACK_ERRORS, Scalar

# Format letters that mean the same kind of number, whatever their width.
_KINDS = ("bhilq", "BHILQ", "fd", "?")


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


def encode_struct(field: Field, value: Any) -> bytes:
    record: Any = field.element
    try:
        data: bytes = record.encode(value)
    except (TypeError, ValueError) as error:
        raise relabelled(field.label, error) from None
    return data


def encode_elements(field: Field, values: Any) -> bytes | memoryview:
    element = field.element
    if isinstance(element, StructType):
        return _encode_structs(field, element, values)
    assert isinstance(element, Scalar)
    if field.nested and isinstance(values, field.nested.plain):
        nested: bytes = values.to_bytes()
        return nested
    if type(values) is not list:
        data = _stored_as_is(field, element, values)
        if data is not None:
            return data
        if getattr(values, "ndim", 1) > 1:
            raise ValueError(
                f"{field.label}: expected one dimension, got {values.ndim}"
            )
        if getattr(values, "ndim", 1) and hasattr(values, "tolist"):
            values = values.tolist()
    return encode_numbers(element, as_list(field, values), field.label)


def encode_array(field: Field, values: Any) -> bytes:
    data = encode_elements(field, values)
    if len(data) != field.size:
        count = len(data) // field.element_size
        raise ValueError(
            f"{field.label}: expected {field.length} elements, got {count}"
        )
    return bytes(data)


def encode_numbers(scalar: Scalar[Any], values: list[Any], label: str) -> bytes:
    # `struct` checks every number, but takes any object for a bool.
    if not scalar.is_bool or {bool}.issuperset(map(type, values)):
        try:
            return struct.Struct(f"<{len(values)}{scalar.code}").pack(*values)
        except PACK_ERRORS:
            pass
    checked = [scalar.check(v, f"{label}[{index}]") for index, v in enumerate(values)]
    return struct.pack(f"<{len(values)}{scalar.code}", *checked)


def _stored_as_is(
    field: Field, scalar: Scalar[Any], values: Any
) -> bytes | memoryview | None:
    """The bytes of a buffer whose items are this scalar already."""
    try:
        view = memoryview(values)
    except (TypeError, ValueError):
        return None
    if view.ndim != 1 or hasattr(values, "mask"):
        return None
    code = view.format.lstrip("<=@")
    if code == "B" and isinstance(values, bytes | bytearray | memoryview | mmap.mmap):
        if scalar.size > 1:
            raise wrong_type(field.label, f"an iterable of {scalar.name}", values)
        if scalar.is_bool:
            return encode_numbers(scalar, view.tolist(), field.label)
    elif view.itemsize != scalar.size or not any(
        code in tuple(kind) and scalar.code in kind for kind in _KINDS
    ):
        return None
    return view.cast("B") if view.contiguous and len(view) else view.tobytes()


def _encode_structs(field: Field, record: StructType, values: Iterable[Any]) -> bytes:
    if getattr(getattr(values, "dtype", None), "names", None):
        from .arrays import convert

        data: bytes = convert(values, record, (), field.label).tobytes()
        return data
    elements = as_list(field, values)
    try:
        return b"".join(map(record.encode, elements))
    except (TypeError, ValueError) as error:
        raise relabelled(field.label, error) from None
