"""A JSON Schema for the JSON that `to_json` writes."""

import re
import sys
from typing import Any

from fbsgen import ir
from fbsgen.codegen.common.includes import files_of

Json = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2019-09/schema"
# Halfway from the largest float to the next power of two, so it rounds to infinity.
_FLOAT_LIMIT = 2.0**128 - 2.0**103
_NOT_FINITE = ("nan", "inf", "-inf")
# The hyphen keeps this definition's name apart from those of the schema's types.
_FLOAT = "float-32"


def json_schema(schema: ir.Schema, entry: ir.File) -> Json:
    """Every type is in `$defs`, by its full name. The root type, if any, is `$ref`."""
    definitions = {
        item.full_name: _description(item) | _definition(item, schema)
        for file in files_of(schema, entry)
        for item in file.types
    }
    root = _reference(entry.root_type.name) if entry.root_type else {}
    return {"$schema": _DIALECT, **root, "$defs": definitions | {_FLOAT: _float32()}}


def _reference(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def _description(node: ir.Node) -> Json:
    text = "\n".join(line.strip() for line in node.doc).strip()
    return {"description": text} if text else {}


def _definition(item: ir.Enum | ir.Compound, schema: ir.Schema) -> Json:
    if isinstance(item, ir.Compound):
        return _compound(item, schema)
    names = [member.name for member in item.members]
    if isinstance(item, ir.Union):
        return {"enum": [*names, *sorted({member.value for member in item.members})]}
    named: Json = {"enum": names}
    if item.bit_flags:
        flag = f"({'|'.join(map(re.escape, names))})"
        named = {"type": "string", "pattern": f"^{flag}( {flag})*$"}
    # A value without a name is written as its number.
    return {"anyOf": [named, _scalar(item.underlying)]}


def _compound(compound: ir.Compound, schema: ir.Schema) -> Json:
    is_struct = isinstance(compound, ir.Struct)
    properties = {f.name: _property(f, schema) for f in compound.stored_fields}
    in_use = [field for field in compound.fields if not field.deprecated]
    optional_parts = {
        "required": [field.name for field in in_use if is_struct or field.required],
        "allOf": [rule for field in in_use for rule in _union_rules(field, schema)],
    }
    return {
        "type": "object",
        "properties": properties | {"$schema": {"type": "string"}},
        "additionalProperties": False,
        **{keyword: part for keyword, part in optional_parts.items() if part},
    }


def _property(field: ir.Field, schema: ir.Schema) -> Json:
    deprecated = {"deprecated": True} if field.deprecated else {}
    return _description(field) | _value(field, schema) | deprecated


def _value(field: ir.Field, schema: ir.Schema) -> Json:
    if "flexbuffer" in field.attributes:
        return {}
    element = _element(field.element, schema)
    if "hash" in field.attributes:
        element = {"anyOf": [element, {"type": "string"}]}
    if field.is_optional or (field.union and field.is_vector):
        element = {"anyOf": [element, {"type": "null"}]}
    array = {"type": "array", "items": element}
    if field.is_array:
        return array | {"minItems": field.length, "maxItems": field.length}
    if field.nested_root:
        return {"anyOf": [_reference(field.nested_root.name), array]}
    return array if field.is_vector else element


def _element(element: ir.Element, schema: ir.Schema) -> Json:
    match element:
        case ir.Scalar():
            return _scalar(element)
        case ir.String():
            return {"type": "string"}
        case ir.UnionRef():
            types = dict.fromkeys(m.type for m in schema.enum(element).members)
            choices = [_element(type_, schema) for type_ in types if type_]
            return {"anyOf": choices or [False]}
        case ir.Ref():
            return _reference(element.name)


def _scalar(scalar: ir.Scalar) -> Json:
    if scalar.is_integer:
        return {"type": "integer", "minimum": scalar.minimum, "maximum": scalar.maximum}
    if scalar is ir.Scalar.FLOAT32:
        return _reference(_FLOAT)
    if scalar is ir.Scalar.FLOAT64:
        return {"anyOf": [{"type": "number"}, {"enum": list(_NOT_FINITE)}]}
    return {"type": "boolean"}


def _float32() -> Json:
    """Any number that a 32-bit float can hold.

    A dict or a lenient parser can also give an infinity. JSON Schema cannot spell
    one, so the last two ranges admit whatever lies past the largest double.
    """
    ranges = (
        {"exclusiveMinimum": -_FLOAT_LIMIT, "exclusiveMaximum": _FLOAT_LIMIT},
        {"exclusiveMinimum": sys.float_info.max},
        {"exclusiveMaximum": -sys.float_info.max},
    )
    numbers = [{"type": "number", **limits} for limits in ranges]
    return {"anyOf": [*numbers, {"enum": list(_NOT_FINITE)}]}


def _union_rules(field: ir.Field, schema: ir.Schema) -> list[Json]:
    """A value needs its tag, and a single tag decides the value's type."""
    if not (field.union and field.tag_field):
        return []
    name, tag = field.name, field.tag_field.name
    if field.is_vector:
        return [{"dependentRequired": {name: [tag], tag: [name]}}]
    rules: list[Json] = [{"dependentRequired": {name: [tag]}}]
    for member in schema.enum(field.union).members:
        tags = {"enum": [member.name, member.value]}
        then: Json = {"not": {"required": [name]}}
        if member.type:
            value = _element(member.type, schema)
            then = {"properties": {name: value}, "required": [name]}
        rules.append(
            {"if": {"properties": {tag: tags}, "required": [tag]}, "then": then}
        )
    return rules
