"""Turns the elements of a vector or an array of scalars into bytes."""

import mmap
import struct
from collections.abc import Iterable
from typing import Any, TypeVar

from ..descriptors import Field, Kind, Scalar
from ..errors import at_index, inside, wrong_type
from ..wire.builder import PACK_ERRORS
from ..wire.inputs import as_list, can_pack, numpy_kind
from ..wire.scalars import checked

T = TypeVar("T")

# Format letters that mean the same kind of number, whatever their width.
_FAMILIES = ("bhilq", "BHILQ", "fd", "?")


def collect(results: Iterable[T]) -> list[T]:
    """A result for each element of a vector. An error gets the element's index."""
    done: list[T] = []
    try:
        done.extend(results)
    except (TypeError, ValueError) as error:
        raise at_index(len(done), error) from None
    return done


def encode_scalars(field: Field, values: Any) -> bytes | memoryview:
    """The bytes of any iterable of numbers. A buffer of the right type is not copied."""
    label = field.label
    root = field.nested
    if root and isinstance(values, root.object_class | root.reader_class):
        try:
            values = values.to_bytes()
        except (TypeError, ValueError) as error:
            raise inside(label, error) from None
    if type(values) is not list:
        if (data := _stored_as_is(field, values)) is not None:
            return data
        values = as_list(
            field, values, field.is_inline or field.kind is Kind.UNION_TAG_VECTOR
        )
    return encode_list(field.scalar, values, label)


def encode_list(
    scalar: Scalar[Any], values: list[Any], label: str, first: int = 0
) -> bytes:
    """`first` is the index that an error gives the first value."""
    layout = struct.Struct(f"<{len(values)}{scalar.code}")
    if can_pack(scalar, values):
        try:
            return layout.pack(*values)
        except PACK_ERRORS:
            pass
    numbers = [checked(scalar, v, f"{label}[{i}]") for i, v in enumerate(values, first)]
    return layout.pack(*numbers)


def _stored_as_is(field: Field, values: Any) -> bytes | memoryview | None:
    """The bytes of a buffer whose items are this scalar already."""
    try:
        view = memoryview(values)
    except (TypeError, ValueError):
        return None
    # A NumPy date or duration shows itself as eight bytes.
    if view.ndim != 1 or hasattr(values, "mask") or numpy_kind(values) in ("M", "m"):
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
