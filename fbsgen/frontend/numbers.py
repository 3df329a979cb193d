"""The ways a schema can spell a number."""

import math
import re
from collections.abc import Callable

from fbsgen import ir
from fbsgen.diagnostics import Fault, Span, did_you_mean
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
        raise Fault(span, f"'{text[:40]}' is not an integer")
    sign, hexadecimal, decimal = match.groups()
    digits = (hexadecimal or decimal).lstrip("0")[:_MORE_DIGITS_THAN_ANY_INTEGER]
    value = int(f"{sign}0{digits}", 16 if hexadecimal else 10)
    return in_range(value, scalar, span, text[:40])


def in_range(value: int, scalar: ir.Scalar, span: Span, shown: str) -> int:
    if not scalar.minimum <= value <= scalar.maximum:
        limits = f"{scalar.minimum} to {scalar.maximum}"
        raise Fault(span, f"{shown} does not fit in '{scalar.word}' ({limits})")
    return value


def real(constant: syntax.Literal | syntax.Function) -> float:
    if isinstance(constant, syntax.Function):
        return _apply(constant)
    text = constant.text.strip(" ")
    if _DECIMAL.fullmatch(text):
        value = float(text)
        return math.nan if math.isnan(value) else value
    hexadecimal = _HEXADECIMAL.fullmatch(text)
    if not hexadecimal:
        raise Fault(constant.span, f"'{text[:40]}' is not a number")
    if not hexadecimal["exponent"]:
        message = "a hexadecimal float needs an exponent"
        raise Fault(constant.span, message, f"write {text[:40]}p0")
    try:
        return float.fromhex(text)
    except OverflowError:
        return -math.inf if text.startswith("-") else math.inf


def _apply(function: syntax.Function) -> float:
    if function.name not in _FUNCTIONS:
        hint = did_you_mean(function.name, _FUNCTIONS)
        hint = hint or f"the functions are {', '.join(_FUNCTIONS)}"
        raise Fault(function.span, f"unknown function '{function.name}'", hint)
    argument = real(function.argument)
    try:
        return round(_FUNCTIONS[function.name](argument), _FUNCTION_DECIMALS)
    except ValueError:
        return math.nan
