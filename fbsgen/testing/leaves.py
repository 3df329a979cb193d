"""Strategies for the values that hold no table or struct."""

import math
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any

from hypothesis import strategies as st

from fbsgen.support.descriptors import FLOAT32
from fbsgen.support.pure.json import flexible
from fbsgen.support.wire.scalars import FLOAT32_OVERFLOW
from fbsgen.testing.kinds import is_enum, is_scalar

# Below this, a double is zero as a 32-bit float.
_FLOAT32_UNDERFLOW = 2.0**-150

TEXT = st.text()
BYTES = st.binary()

# The runtime's flexbuffer reader takes only ASCII keys, and a zero byte ends a key.
_FLEXIBLE_KEYS = st.text(st.characters(min_codepoint=1, max_codepoint=127))
_FLEXIBLE_LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**63), 2**64 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
    TEXT,
    BYTES,
)


@st.composite
def mapped(
    draw: st.DrawFn, values: st.SearchStrategy[Any], function: Callable[[Any], Any]
) -> Any:
    """Like `values.map(function)`, but a failing example shows the result.

    For `map`, Hypothesis may print the call instead, which means nothing to a user.
    """
    return function(draw(values))


def _with_containers(values: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
    maps = st.dictionaries(_FLEXIBLE_KEYS, values, max_size=3)
    return values | st.lists(values, max_size=3) | maps


_FLEXIBLE_VALUES = _with_containers(_with_containers(_FLEXIBLE_LEAVES))
FLEXBUFFERS = mapped(_FLEXIBLE_VALUES, flexible.encode)


def leaves(element: Any) -> st.SearchStrategy[Any]:
    """The values of a scalar type, an enum or the string type."""
    if not is_scalar(element):
        return TEXT
    if is_enum(element):
        return _members(element)
    if element.is_bool:
        return st.booleans()
    if element.is_float:
        return mapped(st.floats(), _as_float32) if element.size == 4 else st.floats()
    return st.integers(element.minimum, element.maximum)


def _members(enum: Any) -> st.SearchStrategy[Any]:
    """The members that the schema lists or, for flags, any combination of them."""
    numbers = st.sampled_from(sorted(enum.names, key=abs) or [0])
    if enum.is_flags:
        numbers = mapped(st.lists(numbers), lambda flags: reduce(or_, flags, 0))
    return mapped(numbers, lambda number: enum.members[number])


def _as_float32(number: float) -> float:
    """Round a double to 32 bits, after giving it an exponent that fits.

    `floats(width=32)` rejects a whole example if one number overflows, which would be
    the fate of most objects with many floats.
    """
    if not _FLOAT32_UNDERFLOW < abs(number) < FLOAT32_OVERFLOW:
        fraction, exponent = math.frexp(number)
        number = math.ldexp(fraction, int(math.fmod(exponent, 128)))
    return FLOAT32.read(FLOAT32.pack(number), 0)[0]
