"""Checks that a value fits a scalar type, and reads one that is stored."""

from __future__ import annotations

import math
import operator
from typing import Any

from ..bad_values import Label, bad_value, wrong_type
from ..descriptors import Scalar
from .inputs import PLAIN_NUMBERS, is_missing, numpy_kind, shape_of

# The smallest double that overflows a 32-bit float.
FLOAT32_OVERFLOW = 2.0**128 - 2.0**103


def checked(scalar: Scalar[Any], value: Any, label: Label) -> Any:
    """The value as a bool, int or float that this type can store."""
    if scalar.is_float:
        return _checked_float(scalar, value, label)
    try:
        if not isinstance(value, int):
            if is_missing(value) or shape_of(value):
                raise TypeError
            if scalar.is_bool and numpy_kind(value) == "b":
                value = bool(value)
        number = int(operator.index(value))
    except TypeError:
        expected = "a bool" if scalar.is_bool else "an int"
        raise wrong_type(label, expected, value) from None
    if not scalar.minimum <= number <= scalar.maximum:
        shown = number if number.bit_length() < 256 else "the number"
        limits = f"{scalar.minimum} to {scalar.maximum}"
        problem = f"{shown} does not fit {scalar.name} ({limits})"
        raise bad_value("out_of_range", label, problem)
    return bool(number) if scalar.is_bool else number


def _checked_float(scalar: Scalar[Any], value: Any, label: Label) -> float:
    if type(value) not in PLAIN_NUMBERS and not _is_real(value):
        raise wrong_type(label, "a float", value)
    try:
        number = float(value)
        scalar.pack(number)
        # A Decimal or a long double that is too large turns into infinity.
        if math.isinf(number) and hasattr(value, "real") and value != number:
            raise OverflowError
    except (OverflowError, ValueError):
        problem = f"the value does not fit {scalar.name}"
        raise bad_value("out_of_range", label, problem) from None
    except TypeError:
        raise wrong_type(label, "a float", value) from None
    return number


def _is_real(value: Any) -> bool:
    converts = hasattr(value, "__float__") or hasattr(value, "__index__")
    is_one = not (shape_of(value) or is_missing(value))
    return converts and is_one and numpy_kind(value) in "biuf"
