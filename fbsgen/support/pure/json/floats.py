"""32-bit floats to and from text, rounded once.

Python reads a number as a double, and storing it rounds again. That goes wrong only
if the double lies halfway between two floats, and the number itself does not.
"""

import math
from array import array
from decimal import Decimal
from fractions import Fraction

from ...descriptors import FLOAT32
from ...wire.scalars import FLOAT32_OVERFLOW


def is_halfway(value: float) -> bool:
    # A float has 24 bits, and fewer below this exponent.
    exponent = max(math.frexp(value)[1], -125)
    return math.ldexp(value, 25 - exponent) % 2 == 1


def may_be_halfway(values: list[float]) -> bool:
    """A quick check of many values: would a neighbour of any round another way?"""
    above = array("f", [value * (1 + 2**-52) for value in values])
    return above != array("f", [value * (1 - 2**-52) for value in values])


def break_tie(halfway: float, text: str) -> float:
    """The next double towards the number that `text` spells, or that very number."""
    exact: Decimal | Fraction
    if "x" in text.lower():
        digits, _, exponent = text.lower().partition("p")
        whole, _, fraction = digits.partition(".")
        shift = int(float(exponent)) - 4 * len(fraction)
        exact = int(whole + fraction, 16) * Fraction(2) ** shift
    else:
        exact = Decimal(text)
    tie = Fraction(halfway)
    if exact == tie:
        return halfway
    return math.nextafter(halfway, math.inf if exact > tie else -math.inf)


def shortest_float32(value: float) -> float:
    """The double with the fewest digits that is stored as this float: 0.1, say.

    Its digits give this float whether a parser rounds them once or twice.
    """
    if math.isfinite(value):
        stored = FLOAT32.pack(value)
        for digits in range(6, 10):
            text = f"{value:.{digits}g}"
            shorter = float(text)
            if abs(shorter) < FLOAT32_OVERFLOW and FLOAT32.pack(shorter) == stored:
                once = break_tie(shorter, text) if is_halfway(shorter) else shorter
                if once == shorter or FLOAT32.pack(once) == stored:
                    return shorter
    return value
