"""The shortest decimal form of a 32-bit float."""

import math
import struct

_FLOAT32 = struct.Struct("<f")


def shortest_float32(value: float) -> float:
    """The double with the fewest digits that is stored as this float: 0.1, say."""
    if math.isfinite(value):
        stored = _FLOAT32.pack(value)
        for digits in range(6, 10):
            shorter = float(f"{value:.{digits}g}")
            if abs(shorter) < 2.0**128 - 2.0**103 and _FLOAT32.pack(shorter) == stored:
                return shorter
    return value
