"""Strings, attributes and defaults, as a schema spells them."""

import json
import re
from collections.abc import Callable, Mapping

from fbsgen import ir

_IDENTIFIER = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_SMALL_INTEGER = re.compile("0|-?[1-9][0-9]{0,8}")
# An enum member with one of these names cannot be a default: it is read as the constant.
_CONSTANTS = frozenset({"null", "true", "false", "nan", "inf", "infinity"})


def quoted(text: str) -> str:
    """A schema's strings have the escapes of JSON."""
    return json.dumps(text)


def attribute(
    node: ir.Node, name: str, value: str, quote: Callable[[str], str] = quoted
) -> str:
    key = name if _IDENTIFIER.fullmatch(name) else quote(name)
    # An attribute without a value also holds "0". An id is never without one.
    if value == "0" and name not in ("id", *node.written_as_zero):
        return key
    return f"{key}: {value if _SMALL_INTEGER.fullmatch(value) else quote(value)}"


def member_names(enum: ir.Enum) -> dict[int, str]:
    """For each number of an enum, the first name that a default can use for it."""
    usable = (member for member in enum.members[::-1] if member.name not in _CONSTANTS)
    return {member.value: member.name for member in usable}


def default(field: ir.Field, names: Mapping[str, Mapping[int, str]]) -> str | None:
    """A table field's default, or None if it is zero or there is none.

    `names` holds the `member_names` of the field's enum, under the enum's full name.
    """
    value = field.default
    if value is None:
        return "null" if field.is_optional else None
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, tuple):
        return "[]"
    if isinstance(field.element, ir.EnumRef):
        return names[field.element.name].get(int(value), str(value))
    if field.element is ir.Scalar.BOOL and value == 1:
        return "true"
    # The text is compared, because -0.0 == 0 but must be kept.
    return None if str(value) in ("0", "0.0", "False") else str(value)
