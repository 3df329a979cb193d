"""Recognizes containers, missing values and offsets, for every way of writing.

NumPy, pandas, polars and pyarrow are recognized by their methods, and never imported.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from ..bad_values import bad_value, wrong_type
from ..descriptors import CompoundType, Field, Scalar

# Writers take `written`, the largest offset that a value may be. This stands for it
# where no value may be an offset, as in an object.
NO_OFFSETS = -1
# The types that `struct` gets as floats with no check of ours. It would accept anything
# with a `__float__`, such as a masked value, a date or a NumPy complex number.
PLAIN_NUMBERS = frozenset({float, int, bool})
# How the names of NumPy's scalar classes start, if `float` takes all of their values.
_NUMPY_REALS = ("float16", "float32", "float64", "int", "uint")


def can_pack(scalar: Scalar[Any], values: list[Any]) -> bool:
    """Whether `struct` can be trusted to refuse the bad ones among these values."""
    if scalar.is_float:
        return PLAIN_NUMBERS.issuperset(map(type, values)) or all(
            map(_packs_as_float, set(map(type, values)))
        )
    if scalar.is_bool:
        return {bool}.issuperset(map(type, values))
    # As an integer it accepts what has an `__index__`. The one bad value with that is a
    # masked array of no dimensions, which gives the number behind its mask. Arrays
    # have no hash, and hashing is the quickest way to look for one.
    try:
        if "numpy.ma" in sys.modules:
            hash((*values,))
    except TypeError:
        return False
    return True


def _packs_as_float(cls: type) -> bool:
    """Whether `struct` converts a class's values just as `checked` would."""
    if cls.__module__ == "numpy":
        return cls.__name__.startswith(_NUMPY_REALS)
    is_float = issubclass(cls, float) and cls.__float__ is float.__float__
    return is_float or cls in PLAIN_NUMBERS


def numpy_kind(value: object) -> str:
    """The letter for a NumPy value's or array's kind of type, or ""."""
    return getattr(getattr(value, "dtype", None), "kind", "")


def shape_of(value: object) -> tuple[int, ...] | None:
    shape = getattr(value, "shape", None)
    return shape if isinstance(shape, tuple) else None


def can_be_missing(cls: type) -> bool:
    libraries = ("numpy.ma", "pandas", "pyarrow")
    return cls is type(None) or cls.__module__.startswith(libraries)


def is_missing(value: Any) -> bool:
    """Whether this is None, masked, pandas' NA or NaT, or pyarrow's null."""
    return can_be_missing(type(value)) and (
        type(value).__name__ in ("NoneType", "NAType", "NaTType")
        or getattr(value, "is_valid", True) is False
        or (shape_of(value) == () and bool(getattr(value, "mask", False)))
    )


def nan_is_missing(field: Field, values: Any) -> bool:
    """Whether NaN marks a missing value in this container, as it does in pandas.

    It is a value, though, in NumPy's floats for a float field that is not optional.
    """
    if not hasattr(values, "isna"):
        return False
    holds_nan = isinstance(field.element, Scalar) and field.element.is_float
    is_numpy = type(values.dtype).__module__.startswith("numpy")
    return field.optional or not (holds_nan and is_numpy)


def check_container(field: Field, values: Any, ordered: bool) -> None:
    """Refuse what would iterate over something other than its values.

    Where values are `ordered`, their position has a meaning, which a set cannot give.
    """
    is_bytes = isinstance(values, bytes | bytearray) or (
        isinstance(values, memoryview) and values.itemsize == 1
    )
    if (
        isinstance(values, str | Mapping)
        or (is_bytes and not isinstance(field.element, Scalar))
        or (ordered and isinstance(values, set | frozenset) and len(values) > 1)
        or shape_of(values) == ()
        or is_missing(values)
    ):
        raise _no_container(field, values, ordered)


def as_list(field: Field, values: Any, ordered: bool = False) -> list[Any]:
    """The elements of a container, with None for those that it marks as missing."""
    if type(values) is list:
        return values
    if type(values) is tuple:
        return list(values)
    check_container(field, values, ordered)
    if (dimensions := len(shape_of(values) or ())) > 1:
        problem = f"expected one dimension, got {dimensions}"
        raise bad_value("wrong_length", field.label, problem)
    try:
        elements = iter(_python_values(field, values))
    except (TypeError, NotImplementedError):
        raise _no_container(field, values, ordered) from None
    return list(elements)


def _python_values(field: Field, values: Any) -> Any:
    if hasattr(values, "to_pylist"):
        return values.to_pylist()
    if nan_is_missing(field, values):
        pairs = zip(values.tolist(), values.isna().tolist(), strict=True)
        return [None if is_gap else value for value, is_gap in pairs]
    # On other arrays, `tolist` would turn dates into ints, or numbers that belong to
    # no scalar field into ints that pass as offsets.
    is_numbers = isinstance(field.element, Scalar) and numpy_kind(values) in "biuf"
    if hasattr(values, "tolist") and (is_numbers or numpy_kind(values) == "O"):
        return values.tolist()
    return values


def _no_container(field: Field, values: Any, ordered: bool) -> Exception:
    container = "a sequence" if ordered else "an iterable"
    return wrong_type(field.label, f"{container} of {field.element.name}", values)


def as_object(compound: CompoundType, value: Any) -> Any:
    """Unpack a reader of this table or struct. Any other value stays as it is."""
    is_reader = isinstance(value, compound.reader_class)
    return value.unpack(copy=False) if is_reader else value


def checked_offset(value: Any, written: int, label: str, expected: str) -> int:
    """`value` as the offset of something among the first `written` bytes."""
    if type(value) is not int or written == NO_OFFSETS:
        raise wrong_type(label, expected, value)
    if not 0 < value <= written:
        problem = f"{value} is outside the {written} bytes written so far"
        raise bad_value("bad_offset", label, f"an int here is an offset, and {problem}")
    return value
