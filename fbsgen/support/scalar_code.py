"""The tests that every writer makes on a scalar field's value, as source."""

import math
from functools import partial

from .model import Field
from .specialize import Function


def conversion(function: Function, field: Field, value: str) -> str:
    """A statement: check and convert a value that is not of the usual type.

    The range of a usual one is checked by packing it.
    """
    scalar = field.scalar
    assert scalar
    kind = "float" if scalar.is_float else "bool" if scalar.is_bool else "int"
    unusual = f"type({value}) is not {kind}"
    if scalar.members is not None:
        unusual += f" and type({value}) is not {function.bind(type(scalar.zero))}"
    check = function.bind(partial(scalar.check, label=field.label))
    return f"if {unusual}: {value} = {check}({value})"


def is_default(function: Function, field: Field, value: str) -> str:
    """An expression: whether a converted value would store the default."""
    scalar, default = field.scalar, field.default
    assert scalar
    if scalar.is_bool:
        return value if default else f"not {value}"
    if not scalar.is_float:
        return f"{value} == {int(default)}" if default else f"not {value}"
    if math.isnan(default):
        return f"{value} != {value}"
    if default and (scalar.size == 8 or math.isinf(default)):
        return f"{value} == {function.bind(default)}"
    # Only the bytes show the sign of zero, and which doubles round to a float.
    low, high = map(function.bind, _neighbours(default))
    pack, stored = function.bind(scalar.pack), function.bind(scalar.pack(default))
    return f"{value} < {high} and {value} > {low} and {pack}({value}) == {stored}"


def _neighbours(number: float) -> tuple[float, float]:
    """Bounds around all that round to a float, short of any that would overflow."""
    overflow = 2.0**128 - 2.0**103
    margin = max(abs(number) * 2.0**-23, 2.0**-149)
    return max(number - margin, -overflow), min(number + margin, overflow)
