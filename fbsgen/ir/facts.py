"""The IR in flatc's terms: the JSON that `fbsgen ir` prints.

A binary schema holds the same base types and flags, so it takes them from here.
"""

import math
from collections.abc import Iterator
from typing import Any

from fbsgen import ir

Facts = dict[str, Any]

_ATTRIBUTES_SHOWN_AS_FACTS = ("id", "deprecated", "required", "key")


def schema_facts(schema: ir.Schema, entry: ir.File) -> Facts:
    types = list(schema.types())
    identifier = entry.identifier
    return {
        "objects": {
            t.full_name: _compound(t) for t in types if isinstance(t, ir.Compound)
        },
        "enums": {t.full_name: _enum(t) for t in types if isinstance(t, ir.Enum)},
        "services": {
            service.full_name: _service(service)
            for file in schema.files.values()
            for service in file.services
        },
        "root_type": entry.root_type and entry.root_type.name,
        "file_identifier": identifier and identifier.decode(),
        "file_extension": entry.extension or None,
    }


def base_type(element: ir.Element, is_tag: bool = False) -> str:
    if is_tag:
        return "utype"
    if scalar := ir.scalar_of(element):
        return scalar.word
    if isinstance(element, ir.String):
        return "string"
    return "union" if isinstance(element, ir.UnionRef) else "obj"


def container(field: ir.Field) -> str | None:
    """The base type of a vector or an array."""
    if field.is_vector:
        return "vector64" if field.width is ir.Width.VECTOR64 else "vector"
    return "array" if field.is_array else None


def stored_flags(field: ir.Field) -> dict[str, bool]:
    """The flags that a binary schema stores as the field declares them."""
    return {
        "deprecated": field.deprecated,
        "required": field.required,
        "key": field.key,
        "offset64": field.width is not ir.Width.NARROW,
    }


def flags(field: ir.Field, in_struct: bool = False) -> Facts:
    is_optional = field.default is None and not (field.required or in_struct)
    shown = stored_flags(field)
    # This rare flag is shown last, and only where it is set.
    rare = {"offset64": True} if shown.pop("offset64") else {}
    return shown | {"optional": is_optional} | rare


def _doc_and_attributes(node: ir.Node, hidden: tuple[str, ...] = ()) -> Facts:
    attributes = {k: v for k, v in node.attributes.items() if k not in hidden}
    notes = {"doc": list(node.doc), "attributes": attributes}
    return {key: value for key, value in notes.items() if value}


def _compound(compound: ir.Compound) -> Facts:
    struct = compound if isinstance(compound, ir.Struct) else None
    return {
        "is_struct": struct is not None,
        "bytesize": struct.size if struct else 0,
        "minalign": struct.alignment if struct else 1,
        **_doc_and_attributes(compound),
        "fields": dict(_fields(compound)),
    }


def _fields(compound: ir.Compound) -> Iterator[tuple[str, Facts]]:
    in_struct = isinstance(compound, ir.Struct)
    for field in compound.fields:
        if field.tag_field:
            yield field.tag_field.name, _tag_field(field.tag_field, field)
        facts: Facts = {"id": field.id}
        if in_struct:
            facts["offset"] = field.offset
        facts.update(_type(field))
        if field.scalar:
            facts["default"] = _default(field.default)
        facts.update(flags(field, in_struct))
        yield field.name, facts | _doc_and_attributes(field, _ATTRIBUTES_SHOWN_AS_FACTS)


def _tag_field(tag_field: ir.Field, value_field: ir.Field) -> Facts:
    facts = {"id": tag_field.id, **_type(tag_field)}
    if tag_field.is_vector:
        # The two vectors are stored together or not at all.
        return facts | flags(value_field)
    return facts | flags(tag_field) | {"default": tag_field.default}


def _default(value: ir.Default) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    return value


def _type(field: ir.Field) -> Facts:
    word = base_type(field.element, field.is_tag)
    facts: Facts = {"base_type": container(field) or word}
    if field.is_sequence:
        facts["element"] = word
    if field.is_array:
        facts["fixed_length"] = field.length
    if isinstance(field.element, ir.Ref):
        facts["ref"] = field.element.name
    return facts


def _enum(enum: ir.Enum) -> Facts:
    default_tag_type = isinstance(enum, ir.Union) and not enum.has_explicit_underlying
    return {
        "underlying_type": "utype" if default_tag_type else enum.underlying.word,
        "is_union": isinstance(enum, ir.Union),
        **_doc_and_attributes(enum),
        "values": {member.name: _member(member) for member in enum.members},
    }


def _member(member: ir.Member) -> Facts:
    facts: Facts = {"value": member.value}
    if member.type:
        facts["union_type"] = ir.describe(member.type)
    return facts | _doc_and_attributes(member)


def _service(service: ir.Service) -> Facts:
    calls = {
        call.name: {"request": call.request.name, "response": call.response.name}
        | _doc_and_attributes(call)
        for call in service.calls
    }
    return _doc_and_attributes(service) | {"calls": calls}
