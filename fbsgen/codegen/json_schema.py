"""A JSON Schema document for the JSON that `to_json` writes.

The rules are in `support/json_schema.py`, since pydantic needs them at run time too.
They are written for descriptors, so this module describes the IR's types as such.
"""

from typing import Any

from fbsgen import ir
from fbsgen.codegen.common.includes import files_of
from fbsgen.support import descriptors
from fbsgen.support.descriptors import ARRAY, FLOAT32, SINGLE, STRING, VECTOR, Field
from fbsgen.support.json_schema import Defined, Definitions, Json, definition_name

_DIALECT = "https://json-schema.org/draft/2019-09/schema"


def json_schema(schema: ir.Schema, entry: ir.File) -> Json:
    """Every type is in `$defs`, by its full name. The root type, if any, is `$ref`."""
    writer = _IrDefinitions(schema)
    definitions = {
        item.full_name: writer.of(item)
        for file in files_of(schema, entry)
        for item in file.types
    }
    definitions[definition_name(FLOAT32)] = writer.definition(FLOAT32)
    root = _reference(entry.root_type.name) if entry.root_type else {}
    return {"$schema": _DIALECT, **root, "$defs": definitions}


def _reference(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def _description(node: ir.Node) -> Json:
    text = "\n".join(line.strip() for line in node.doc).strip()
    return {"description": text} if text else {}


class _IrDefinitions(Definitions):
    """Its descriptors have no classes, and only the facts that the rules ask for."""

    def __init__(self, schema: ir.Schema) -> None:
        self._schema = schema
        self._annotations: dict[Field, Json] = {}

    def reference(self, type_: Defined) -> Json:
        return _reference(definition_name(type_))

    def annotations(self, field: Field) -> Json:
        return self._annotations[field]

    def of(self, item: ir.Enum | ir.Compound) -> Json:
        if isinstance(item, ir.Enum):
            return _description(item) | self.definition(self._enum(item))
        is_struct = isinstance(item, ir.Struct)
        cls = descriptors.StructType if is_struct else descriptors.TableType
        rules = self.definition(cls(fields=self._fields(item)))
        # A file may name its JSON Schema, so that an editor finds it.
        rules["properties"]["$schema"] = {"type": "string"}
        return _description(item) | rules

    def _fields(self, compound: ir.Compound) -> list[Field]:
        fields: list[Field] = []
        for field in compound.stored_fields:
            in_use = not field.deprecated
            shape = ARRAY if field.is_array else VECTOR if field.is_vector else SINGLE
            described = Field(
                schema_name=field.name,
                element=self._element_of(field.element),
                shape=shape,
                length=field.length,
                optional=field.is_optional,
                required=field.required and in_use,
                hash=field.attributes.get("hash", ""),
                flexbuffer="flexbuffer" in field.attributes,
                nested=field.nested_root and self._element_of(field.nested_root),
                tag_field=fields[-1] if field.union and in_use else None,
            )
            deprecated = {} if in_use else {"deprecated": True}
            self._annotations[described] = _description(field) | deprecated
            fields.append(described)
        return fields

    def _element_of(self, element: ir.Element) -> Any:
        match element:
            case ir.Scalar():
                return getattr(descriptors, element.name)
            case ir.String():
                return STRING
            case ir.UnionRef():
                return self._enum(self._schema.enum(element))
            case ir.Ref():
                # The rules only refer to this type, for which its name is enough.
                return descriptors.CompoundType(name=element.name)

    def _enum(self, enum: ir.Enum) -> Defined:
        described = descriptors.EnumType(
            **vars(self._element_of(enum.underlying)),
            full_name=enum.full_name,
            is_flags=enum.bit_flags,
            numbers={member.name: member.value for member in enum.members},
        )
        if not isinstance(enum, ir.Union):
            return described
        types = {m.type: self._element_of(m.type) for m in enum.members if m.type}
        members = {m.value: types[m.type] for m in enum.members if m.type}
        return descriptors.UnionType(
            name=enum.full_name, tags=described, members=members
        )
