"""The ways a schema can spell a number."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from fbsgen import ir
from fbsgen.diagnostics import Span, did_you_mean, fault
from fbsgen.frontend import syntax

_INTEGER = re.compile(r"([-+]?)(?:0[xX]([0-9a-fA-F]+)|([0-9]+))")
_DECIMAL = re.compile(
    r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity)",
    re.IGNORECASE | re.ASCII,
)
_HEXADECIMAL = re.compile(
    r"[-+]?0x([0-9a-f]+(\.[0-9a-f]*)?|\.[0-9a-f]+)(?P<exponent>p[-+]?[0-9]+)?",
    re.IGNORECASE | re.ASCII,
)
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "deg": lambda x: x / math.pi * 180,
    "rad": lambda x: x * math.pi / 180,
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "asin": math.asin,
    "acos": math.acos,
    "atan": math.atan,
}
# flatc passes a function's result on as text, with this many decimals.
_FUNCTION_DECIMALS = 12
_MORE_DIGITS_THAN_ANY_INTEGER = 30


def integer(text: str, scalar: ir.Scalar, span: Span) -> int:
    match = _INTEGER.fullmatch(text.strip(" "))
    if not match:
        raise fault(span, f"'{text[:40]}' is not an integer")
    sign, hexadecimal, decimal = match.groups()
    digits = (hexadecimal or decimal).lstrip("0")[:_MORE_DIGITS_THAN_ANY_INTEGER]
    value = int(f"{sign}0{digits}", 16 if hexadecimal else 10)
    return in_range(value, scalar, span, text[:40])


def in_range(value: int, scalar: ir.Scalar, span: Span, shown: str) -> int:
    if not scalar.minimum <= value <= scalar.maximum:
        limits = f"{scalar.minimum} to {scalar.maximum}"
        raise fault(span, f"{shown} does not fit in '{scalar.word}' ({limits})")
    return value


def real(constant: syntax.Constant, scalar: ir.Scalar) -> float:
    """A double that `scalar` stores as the value nearest to the constant.

    The nearest double may lie halfway between two 32-bit floats where the constant
    does not. The next double towards the constant then rounds the right way.
    """
    value = _double(constant)
    if scalar is not ir.Scalar.FLOAT32 or not _is_halfway(value):
        return value
    if isinstance(constant, syntax.Function):
        exact = _exact(f"{value:.{_FUNCTION_DECIMALS}f}")
    else:
        exact = _exact(constant.text.strip(" ").lower())
    if exact == Fraction(value):
        return value
    return math.nextafter(value, math.inf if exact > Fraction(value) else -math.inf)


def _is_halfway(value: float) -> bool:
    """Whether a double lies exactly between two neighbouring 32-bit floats."""
    # Such a value ends in a 1 just past a float's 24 bits of precision. Below the
    # exponent -125, floats are subnormal, and their spacing no longer shrinks.
    return math.ldexp(value, 25 - max(math.frexp(value)[1], -125)) % 2 == 1


def _exact(text: str) -> Decimal | Fraction:
    if "x" not in text:
        return Decimal(text)
    digits, _, exponent = text.partition("p")
    whole, _, fraction = digits.partition(".")
    shift = int(float(exponent)) - 4 * len(fraction)
    return int(whole + fraction, 16) * Fraction(2) ** shift


def _double(constant: syntax.Constant) -> float:
    if isinstance(constant, syntax.Function):
        return _apply(constant)
    text = constant.text.strip(" ")
    if _DECIMAL.fullmatch(text):
        value = float(text)
        return math.nan if math.isnan(value) else value
    hexadecimal = _HEXADECIMAL.fullmatch(text)
    if not hexadecimal:
        raise fault(constant.span, f"'{text[:40]}' is not a number")
    if not hexadecimal["exponent"]:
        message = "a hexadecimal float needs an exponent"
        raise fault(constant.span, message, f"write {text[:40]}p0")
    try:
        return float.fromhex(text)
    except OverflowError:
        return -math.inf if text.startswith("-") else math.inf


def _apply(function: syntax.Function) -> float:
    name = function.name.text
    if name not in _FUNCTIONS:
        listing = f"the functions are {', '.join(_FUNCTIONS)}"
        hint = did_you_mean(name, _FUNCTIONS) or listing
        raise fault(function.name.span, f"unknown function '{name}'", hint)
    argument = _double(function.argument)
    try:
        return round(_FUNCTIONS[name](argument), _FUNCTION_DECIMALS)
    except ValueError:
        return math.nan
