"""Turns the elements of a vector or an array of scalars into bytes."""

import mmap
import struct
from collections.abc import Iterable
from typing import Any, TypeVar

from ..bad_values import at_index, inside, wrong_type
from ..descriptors import Field, Scalar
from ..wire.builder import PACK_ERRORS
from ..wire.inputs import as_list, can_pack, numpy_kind
from ..wire.scalars import checked

T = TypeVar("T")

# Format letters that mean the same kind of number, whatever their size.
_FAMILIES = ("bhilq", "BHILQ", "fd", "?")


def collect(label: str, results: Iterable[T]) -> list[T]:
    """List a result for each element of a vector, or raise with the faulty index."""
    done: list[T] = []
    try:
        done.extend(results)
    except (TypeError, ValueError) as error:
        raise at_index(label, len(done), error) from None
    return done


def encode_scalars(field: Field, values: Any) -> bytes | memoryview:
    """The bytes of an iterable of numbers. A buffer of the right type is not copied."""
    label, root = field.label, field.nested
    # The bytes of a nested buffer may also be given as its root's object or reader.
    if root and isinstance(values, root.object_class | root.reader_class):
        try:
            values = values.to_bytes()
        except (TypeError, ValueError) as error:
            raise inside(label, error) from None
    if type(values) is not list:
        if (data := _stored_as_is(field, values)) is not None:
            return data
        values = as_list(field, values, ordered=field.is_inline or field.is_tag)
    return encode_list(field.scalar, values, label)


def encode_list(
    scalar: Scalar[Any], values: list[Any], label: str, first: int = 0
) -> bytes:
    """The bytes of a list of numbers. An error counts their indexes from `first`."""
    layout = struct.Struct(f"<{len(values)}{scalar.code}")
    if can_pack(scalar, values):
        try:
            return layout.pack(*values)
        except PACK_ERRORS:
            pass
    numbers = [checked(scalar, v, (label, i)) for i, v in enumerate(values, first)]
    return layout.pack(*numbers)


def _stored_as_is(field: Field, values: Any) -> bytes | memoryview | None:
    """The bytes of a buffer whose items have this scalar's type already, or None."""
    try:
        view = memoryview(values)
    except (TypeError, ValueError):
        return None
    # The buffer of a masked array hides its mask, and that of a NumPy date or duration
    # looks like eight bytes.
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
