"""The scalar that a JSON value stands for: numbers, enum names and hashed text."""

import difflib
import math
import re
from collections.abc import Iterable
from typing import Any

from ...bad_values import fault_of
from ...descriptors import CompoundType, EnumType, Field, Scalar
from ...errors import JsonError
from ...wire.scalars import checked
from .floats import is_halfway
from .syntax import Blob, Halfway, NegativeZero, marked, number

_NOT_FINITE = re.compile("[-+]?(nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_KINDS = {
    dict: "an object",
    list: "an array",
    type(None): "null",
    bool: "a bool",
    Blob: "a string that is not valid Unicode",
}


class NeedsDigits(Exception):
    """Rounding a number to 32 bits needs its digits, so the text is parsed again."""


def expected(what: str, value: Any) -> JsonError:
    if type(value) in _KINDS:
        return JsonError(f"expected {what}, found {_KINDS[type(value)]}")
    if not isinstance(value, str | int | float):
        return JsonError(f"expected {what}, found {type(value).__name__}")
    shown = repr(value[:40]) if isinstance(value, str) else "a number"
    return JsonError(
        f"expected {what}, found {value if type(value) is float else shown}"
    )


def hint(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word[:100], list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def scalar_value(compound: CompoundType, field: Field, given: Any) -> Any:
    scalar = field.scalar
    value = _from_text(compound, field, given) if isinstance(given, str) else given
    if scalar.is_float:
        return _float(scalar, value, given)
    if scalar.is_bool:
        if not isinstance(value, int) or not 0 <= value <= 255:
            raise expected("true or false", given)
        return bool(value)
    if type(value) not in (int, NegativeZero):
        raise expected("an integer", given)
    try:
        value = checked(scalar, value, "")
    except ValueError as error:
        raise JsonError(fault_of(error).problem) from None
    return value if scalar.members is None else scalar.members[value]


def _float(scalar: Scalar[float], value: Any, given: Any) -> float:
    if type(value) not in (float, int, Halfway, NegativeZero):
        if (named := not_finite(given)) is None:
            raise expected("a number", given)
        return named
    try:
        result = _for_float32(value) if scalar.size == 4 else float(value)
        scalar.pack(result)
    except OverflowError:
        result = math.inf
    if math.isinf(result):
        raise JsonError(f"the value does not fit {scalar.name}")
    return result


def _for_float32(value: float) -> float:
    """A double that is stored as the float nearest to the number in the text."""
    if type(value) is int:
        value = marked(float(value), str(value))
    if isinstance(value, Halfway):
        return value.for_float32
    if is_halfway(value):
        raise NeedsDigits
    return float(value)


def not_finite(given: Any) -> float | None:
    """The NaN or infinity that a value names, if any. As in flatc, NaN has no sign."""
    if not (isinstance(given, str) and _NOT_FINITE.fullmatch(given.strip(" "))):
        return None
    value = float(given)
    return math.nan if math.isnan(value) else value


def _from_text(compound: CompoundType, field: Field, text: str) -> Any:
    scalar = field.scalar
    if field.hash:
        return _hashed(field.hash, scalar, text)
    spelled = number(text.strip(" "))
    if spelled is not None or scalar.is_float:
        return spelled
    if scalar.is_bool:
        return {"true": True, "false": False}.get(text)
    value = 0
    for word in text.split(" "):
        enum = scalar if isinstance(scalar, EnumType) else None
        if enum is None:
            prefix, _, word = word.rpartition(".")
            enum = _find_enum(compound, prefix) if prefix else None
        if enum is None:
            return None
        if word not in enum.numbers:
            problem = f"{enum.full_name} has no value {word[:40]!r}"
            raise JsonError(problem + hint(word, enum.numbers))
        value |= enum.numbers[word]
    return value


def _find_enum(compound: CompoundType, name: str) -> EnumType | None:
    """Find an enum by name, looking outward from the compound's namespace."""
    enums = {enum.full_name: enum for enum in compound.list_enums()}
    namespace = compound.name.split(".")[:-1]
    candidates = (
        ".".join([*namespace[:n], name]) for n in range(len(namespace), -1, -1)
    )
    return next((enums[full] for full in candidates if full in enums), None)


def _hashed(algorithm: str, scalar: Scalar[Any], text: str) -> Any:
    """FNV-1 or FNV-1a, with the constants that FlatBuffers uses."""
    value, prime, mask = 0x811C9DC5, 0x01000193, 2**32 - 1
    if scalar.size == 8:
        value, prime, mask = 0xCBF29CE484222645, 0x100000001B3, 2**64 - 1
    xor_first = algorithm.startswith("fnv1a")
    for byte in checked_text(text).encode().partition(b"\0")[0]:
        value = ((value ^ byte) * prime if xor_first else value * prime ^ byte) & mask
    if scalar.size == 2:
        value = value >> 16 ^ value & 0xFFFF
    return scalar.read(value.to_bytes(scalar.size, "little"), 0)[0]


def checked_text(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise JsonError("this string is not valid Unicode") from None
    return text
