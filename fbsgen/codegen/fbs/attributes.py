"""The attributes to write. A binary schema may hold their effect and not their text."""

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


def of_record(record: ir.Compound, schema: ir.Schema) -> dict[str, str]:
    attributes = dict(record.attributes)
    if isinstance(record, ir.Struct):
        natural = max(_alignment(field.type, schema) for field in record.fields)
        if record.alignment > natural:
            attributes.setdefault("force_align", str(record.alignment))
    return attributes


def _alignment(type_: ir.Type, schema: ir.Schema) -> int:
    element = ir.element_of(type_)
    if isinstance(element, ir.StructRef):
        return schema.struct(element).alignment
    scalar = ir.scalar_of(element)
    return scalar.size if scalar else 1


def of_field(field: ir.Field, has_id: bool) -> dict[str, str]:
    length64 = isinstance(field.type, ir.Vector) and field.type.length64
    is_string_key = field.key and field.kind is ir.Kind.STRING
    flags = _flags(
        required=field.required and not is_string_key,
        key=field.key,
        deprecated=field.deprecated,
        vector64=length64,
        offset64=field.offset64 and not length64,
    )
    attributes = {**flags, **field.attributes}
    if has_id:
        attributes.setdefault("id", str(field.id))
    if field.force_align > 1:
        attributes.setdefault("force_align", str(field.force_align))
    return attributes


def _flags(**flags: bool) -> dict[str, str]:
    return {name: _NO_VALUE for name, is_set in flags.items() if is_set}
