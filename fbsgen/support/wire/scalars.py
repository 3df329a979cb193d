"""Which values a scalar or an offset takes."""

import operator
from typing import Any

from ..descriptors import Bytes, Scalar
from ..errors import wrong_type

# The smallest double that overflows a 32-bit float.
FLOAT32_OVERFLOW = 2.0**128 - 2.0**103
# Passed as `written` where values are never offsets.
NO_OFFSETS = -1


def value_at(scalar: Scalar[Any], buf: Bytes, pos: int) -> Any:
    """The number at a position or, for an enum, its member."""
    number = scalar.read(buf, pos)[0]
    return number if scalar.members is None else scalar.members[number]


def checked(scalar: Scalar[Any], value: Any, label: str) -> Any:
    """The value as a bool, int or float that this type can store."""
    if scalar.is_float:
        return _checked_float(scalar, value, label)
    if scalar.is_bool and _numpy_kind(value) == "b":
        value = bool(value)
    try:
        number = int(operator.index(value))
    except TypeError:
        expected = "a bool" if scalar.is_bool else "an int"
        raise wrong_type(label, expected, value) from None
    if not scalar.minimum <= number <= scalar.maximum:
        shown = number if number.bit_length() < 256 else "the number"
        limits = f"{scalar.minimum} to {scalar.maximum}"
        raise ValueError(f"{label}: {shown} does not fit {scalar.name} ({limits})")
    return bool(number) if scalar.is_bool else number


def _checked_float(scalar: Scalar[Any], value: Any, label: str) -> float:
    if not hasattr(value, "__float__") or _numpy_kind(value) not in "biuf":
        raise wrong_type(label, "a float", value)
    try:
        number = float(value)
        scalar.pack(number)
    except OverflowError:
        raise ValueError(f"{label}: the value does not fit {scalar.name}") from None
    except TypeError:
        raise wrong_type(label, "a float", value) from None
    return number


def _numpy_kind(value: object) -> str:
    return getattr(getattr(value, "dtype", None), "kind", "")


def checked_offset(value: Any, written: int, label: str, expected: str) -> int:
    """`value` as the offset of something among the first `written` bytes."""
    if type(value) is not int or written == NO_OFFSETS:
        raise wrong_type(label, expected, value)
    if not 0 < value <= written:
        problem = f"{value} is outside the {written} bytes written so far"
        raise ValueError(f"{label}: an int here is an offset, and {problem}")
    return value
