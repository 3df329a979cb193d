"""The attributes to write for each declaration.

A binary schema may hold an attribute's effect without its text, so the text is
made again from the effect.
"""

import json
import re
from collections.abc import Mapping

from fbsgen import ir

_IDENTIFIER = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_SMALL_INTEGER = re.compile("0|-?[1-9][0-9]{0,8}")
# What an attribute without a value holds.
_NO_VALUE = "0"


def quoted(text: str) -> str:
    """A schema's strings have the escapes of JSON."""
    return json.dumps(text)


def attribute_list(attributes: Mapping[str, str]) -> str:
    items = [_attribute(name, value) for name, value in attributes.items()]
    return f" ({', '.join(items)})" if items else ""


def _attribute(name: str, value: str) -> str:
    key = name if _IDENTIFIER.fullmatch(name) else quoted(name)
    if value == _NO_VALUE and name != "id":
        return key
    return f"{key}: {value if _SMALL_INTEGER.fullmatch(value) else quoted(value)}"


def of_enum(enum: ir.Enum) -> dict[str, str]:
    return {**enum.attributes, **_flags(bit_flags=enum.bit_flags)}


def of_compound(compound: ir.Compound, schema: ir.Schema) -> dict[str, str]:
    attributes = dict(compound.attributes)
    if isinstance(compound, ir.Struct):
        natural = max(schema.size_and_alignment(f.element)[1] for f in compound.fields)
        if compound.alignment > natural:
            attributes.setdefault("force_align", str(compound.alignment))
    return attributes


def of_field(field: ir.Field, has_id: bool) -> dict[str, str]:
    # A string key is required without saying so.
    is_string_key = field.key and isinstance(field.element, ir.String)
    flags = _flags(
        required=field.required and not is_string_key,
        key=field.key,
        deprecated=field.deprecated,
    )
    if field.width is not ir.Width.NARROW:
        flags[field.width.value] = _NO_VALUE
    attributes = {**flags, **field.attributes}
    if has_id:
        attributes.setdefault("id", str(field.id))
    if field.force_align > 1:
        attributes.setdefault("force_align", str(field.force_align))
    return attributes


def need_struct_layout(field: ir.Field) -> bool:
    """Whether its attributes can be checked only once its struct is declared."""
    is_wide = field.width is not ir.Width.NARROW
    return field.key or is_wide or "native_inline" in field.attributes


def _flags(**flags: bool) -> dict[str, str]:
    return {name: _NO_VALUE for name, is_set in flags.items() if is_set}
