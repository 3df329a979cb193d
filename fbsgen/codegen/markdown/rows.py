"""The cells that describe a field, a member or a call, by the titles of their columns."""

import json
from collections.abc import Iterator, Mapping

from fbsgen import ir
from fbsgen.codegen.common import schema_literals
from fbsgen.codegen.markdown.escaping import UNSHOWABLE, code
from fbsgen.codegen.markdown.index import Index

Row = dict[str, str]

# The page says what these mean in another place.
_SHOWN_ELSEWHERE = ("bit_flags", "deprecated", ir.IDENTIFIER_ATTRIBUTE)


def quoted(text: str) -> str:
    """A string as a schema spells it. Letters beyond ASCII are left readable."""
    spelled = json.dumps(text, ensure_ascii=False)
    return UNSHOWABLE.sub(lambda char: f"\\u{ord(char[0]):04x}", spelled)


def attributes(node: ir.Node, *hidden: str) -> list[str]:
    """The attributes to show, sorted, since a binary schema does not keep their order."""
    return [
        code(schema_literals.attribute(node, name, value, quoted))
        for name, value in sorted(node.attributes.items())
        if name not in (*_SHOWN_ELSEWHERE, *hidden)
    ]


class Rows:
    def __init__(self, schema: ir.Schema, index: Index) -> None:
        self._schema = schema
        self._index = index
        self._member_names = {
            (item.file, item.full_name): schema_literals.member_names(item)
            for item in index.declarations
            if isinstance(item, ir.Enum)
        }

    def of(self, item: ir.Declaration) -> Iterator[tuple[ir.Node, Row]]:
        match item:
            case ir.Table():
                return ((f, self._table_field(f)) for f in item.stored_fields)
            case ir.Struct():
                return ((f, self._struct_field(f)) for f in item.fields)
            case ir.Enum():
                return ((m, self._member(m, item)) for m in item.members)
            case _:
                assert isinstance(item, ir.Service)
                return ((call, self._call(call)) for call in item.calls)

    def _table_field(self, field: ir.Field) -> Row:
        default = self._default(field)
        return {
            "Id": str(field.id),
            "Field": code(field.name),
            "Type": self._type(field),
            "Default": code(default) if default else "",
            "Attributes": self._field_attributes(field),
        }

    def _struct_field(self, field: ir.Field) -> Row:
        size, _ = self._schema.size_and_alignment(field.element)
        return {
            "Offset": str(field.offset),
            "Size": str(size * (field.length or 1)),
            "Field": code(field.name),
            "Type": self._type(field),
            "Attributes": self._field_attributes(field),
        }

    def _member(self, member: ir.Member, enum: ir.Enum) -> Row:
        is_union = isinstance(enum, ir.Union)
        return {
            "Bit": str(member.value.bit_length() - 1) if enum.bit_flags else "",
            "Tag" if is_union else "Value": str(member.value),
            "Member": code(member.name),
            "Type": self._element(member.type) if member.type else "",
            "Attributes": ", ".join(attributes(member)),
        }

    def _call(self, call: ir.Call) -> Row:
        request, response = (
            "stream of " if side == "stream" else "" for side in call.kind.split("_")
        )
        return {
            "Call": code(call.name),
            "Request": request + self._index.link(call.request),
            "Response": response + self._index.link(call.response),
            "Attributes": ", ".join(attributes(call)),
        }

    def _element(self, element: ir.Element) -> str:
        if isinstance(element, ir.Ref):
            return self._index.link(element)
        return ir.describe(element)

    def _type(self, field: ir.Field) -> str:
        text = self._element(field.element)
        if field.is_tag:
            return f"tags of {text}" if field.is_vector else f"tag of {text}"
        if field.is_sequence:
            text = ir.shaped(text, field.shape, field.length)
        if field.nested_root:
            text += f" holding {self._index.link(field.nested_root)}"
        return text

    def _field_attributes(self, field: ir.Field) -> str:
        # A binary schema may have these as flags only, and a string key is required
        # without saying so.
        flags = {"required": field.required, "key": field.key}
        flags |= {name: field.width.value == name for name in ir.WIDTH_ATTRIBUTES}
        shown = [code(name) for name, is_set in flags.items() if is_set]
        others = attributes(field, "id", "nested_flatbuffer", *flags)
        return ", ".join(shown + others)

    def _default(self, field: ir.Field) -> str | None:
        """What a reader gets if the field is absent, also where that is just zero."""
        element, value = field.element, field.default
        if isinstance(value, str):
            return quoted(value)
        names = {}
        if isinstance(element, ir.EnumRef):
            names[element.name] = self._member_names[element.file, element.name]
            if isinstance(value, int) and self._schema.enum(element).bit_flags:
                combined = _combined_flags(value, names[element.name])
                if combined:
                    return combined
        spelled = schema_literals.default(field, names)
        if spelled or not field.scalar:
            return spelled
        if field.scalar is ir.Scalar.BOOL:
            return "false"
        return "0.0" if field.scalar.is_float else "0"


def _combined_flags(value: int, names: Mapping[int, str]) -> str | None:
    """Two or more flags as a schema spells them, `"Read Write"`, if all have names."""
    bits = [bit for bit in sorted(names) if bit & value]
    if len(bits) < 2 or sum(bits) != value:
        return None
    return quoted(" ".join(names[bit] for bit in bits))
