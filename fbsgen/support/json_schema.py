"""The JSON Schema of a type, for the JSON that `to_json` writes.

Both `fbsgen export` and pydantic's OpenAPI come from here. They differ in where they
keep definitions and doc comments, so each has a subclass of `Definitions`.
"""

import re
import sys
from abc import ABC, abstractmethod
from typing import Any, TypeAlias

from .descriptors import (
    ARRAY,
    FLOAT32,
    SINGLE,
    CompoundType,
    Element,
    EnumType,
    Field,
    Scalar,
    StringType,
    StructType,
    UnionType,
)

Json: TypeAlias = dict[str, Any]
# What has a definition of its own. The only plain scalar among them is FLOAT32, whose
# rules are too long to repeat.
Defined: TypeAlias = CompoundType | UnionType | Scalar[Any]

# Halfway from the largest float to the next power of two, so it rounds to infinity.
_FLOAT_LIMIT = 2.0**128 - 2.0**103
_NOT_FINITE = ("nan", "inf", "-inf")


def definition_name(type_: Defined) -> str:
    if isinstance(type_, EnumType):
        return type_.full_name
    # The hyphen keeps this name apart from those of the schema's types.
    return "float-32" if type_ is FLOAT32 else type_.name


class Definitions(ABC):
    """Writes the definition of one type at a time, which refers to the others."""

    @abstractmethod
    def reference(self, type_: Defined) -> Json:
        """A `$ref` to a type's definition."""

    @abstractmethod
    def annotations(self, field: Field) -> Json:
        """The keywords that describe a field and check nothing, such as `description`."""

    def definition(self, type_: Defined) -> Json:
        """A type's rules. Those of a union are for its tags."""
        if isinstance(type_, CompoundType):
            return self._compound(type_)
        if isinstance(type_, UnionType):
            numbers = type_.tags.numbers
            return {"enum": [*numbers, *sorted(set(numbers.values()))]}
        return _enum(type_) if isinstance(type_, EnumType) else _float32()

    def _compound(self, compound: CompoundType) -> Json:
        fields, is_struct = compound.fields, isinstance(compound, StructType)
        # A tag has no link to its union, which is the next field.
        unions = {f.tag_field: f.union for f in fields if f.tag_field}
        properties = {
            f.schema_name: self.annotations(f) | self._value(f, unions.get(f))
            for f in fields
        }
        optional_parts = {
            "required": [f.schema_name for f in fields if is_struct or f.required],
            "allOf": [rule for field in fields for rule in self._union_rules(field)],
        }
        return {
            "type": "object",
            "properties": properties,
            "additionalProperties": False,
            **{keyword: part for keyword, part in optional_parts.items() if part},
        }

    def _value(self, field: Field, tagged: UnionType | None) -> Json:
        """A field's rules. If it holds the tags of a union, that union is `tagged`."""
        if field.flexbuffer:
            return {}
        element = self.reference(tagged) if tagged else self._element(field.element)
        if field.hash:
            element = {"anyOf": [element, {"type": "string"}]}
        is_union = isinstance(field.element, UnionType)
        if field.optional or (is_union and field.shape is not SINGLE):
            element = {"anyOf": [element, {"type": "null"}]}
        array = {"type": "array", "items": element}
        if field.shape is ARRAY:
            return array | {"minItems": field.length, "maxItems": field.length}
        if field.nested:
            return {"anyOf": [self.reference(field.nested), array]}
        return element if field.shape is SINGLE else array

    def _element(self, element: Element) -> Json:
        if isinstance(element, StringType):
            return {"type": "string"}
        if isinstance(element, UnionType):
            members = dict.fromkeys(element.members.values())
            return {"anyOf": list(map(self._element, members)) or [False]}
        if isinstance(element, CompoundType | EnumType) or element is FLOAT32:
            return self.reference(element)
        if element.is_float:
            return {"anyOf": [{"type": "number"}, {"enum": list(_NOT_FINITE)}]}
        return {"type": "boolean"} if element.is_bool else _integer(element)

    def _union_rules(self, field: Field) -> list[Json]:
        """A value needs its tag, and a single tag decides the value's type."""
        if not field.tag_field:
            return []
        name, tag = field.schema_name, field.tag_field.schema_name
        if field.shape is not SINGLE:
            return [{"dependentRequired": {name: [tag], tag: [name]}}]
        rules: list[Json] = [{"dependentRequired": {name: [tag]}}]
        for member_name, number in field.union.tags.numbers.items():
            tags = {"enum": [member_name, number]}
            then: Json = {"not": {"required": [name]}}
            if member := field.union.members.get(number):
                then = {"properties": {name: self._element(member)}, "required": [name]}
            rules.append(
                {"if": {"properties": {tag: tags}, "required": [tag]}, "then": then}
            )
        return rules


def _enum(enum: EnumType) -> Json:
    named: Json = {"enum": list(enum.numbers)}
    if enum.is_flags:
        flag = f"({'|'.join(map(re.escape, enum.numbers))})"
        named = {"type": "string", "pattern": f"^{flag}( {flag})*$"}
    # A value without a name is written as its number.
    return {"anyOf": [named, _integer(enum)]}


def _integer(scalar: Scalar[int]) -> Json:
    return {"type": "integer", "minimum": scalar.minimum, "maximum": scalar.maximum}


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
