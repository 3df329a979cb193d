"""The text of a schema's declarations, in a given order."""

import re
from collections.abc import Iterator, Mapping, Sequence

from fbsgen import ir
from fbsgen.codegen.fbs import attributes
from fbsgen.codegen.fbs.attributes import attribute_list, quoted
from fbsgen.codegen.fbs.spelling import Speller
from fbsgen.frontend.attributes import BUILT_IN_ATTRIBUTES

_INDENT = "  "
_LINE_BREAK = re.compile("\r\n|[\r\n]")
# flatc stops reading at a NUL, and half of a surrogate pair has no UTF-8.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
# An enum member with one of these names cannot be a default: it is read as the constant.
_CONSTANTS = frozenset({"null", "true", "false", "nan", "inf", "infinity"})


def schema_text(
    schema: ir.Schema, entry: ir.File, declarations: Sequence[ir.Declaration]
) -> str:
    writer = _Writer(schema, declarations)
    blocks, namespace = [], ""
    for item in declarations:
        if item.namespace != namespace:
            namespace = item.namespace
            blocks.append([f"namespace {namespace};" if namespace else "namespace;"])
        blocks.append(writer.declaration(item))
    own_attributes = sorted(writer.attribute_names - BUILT_IN_ATTRIBUTES)
    head = [f"attribute {quoted(name)};" for name in own_attributes]
    blocks = [head, *blocks, list(_settings(entry))]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _settings(entry: ir.File) -> Iterator[str]:
    if entry.root_type:
        yield f"root_type {entry.root_type.name};"
    if entry.identifier:
        identifier = entry.identifier.decode(errors="surrogateescape")
        yield f"file_identifier {quoted(identifier)};"
    if entry.extension:
        yield f"file_extension {quoted(entry.extension)};"


def _comment(node: ir.Node) -> list[str]:
    lines = (line for text in node.doc for line in _LINE_BREAK.split(text))
    return ["///" + _UNWRITABLE.sub("\ufffd", line) for line in lines]


class _Writer:
    def __init__(self, schema: ir.Schema, items: Sequence[ir.Declaration]) -> None:
        self._schema = schema
        self._speller = Speller(items)
        self._member_names: dict[str, dict[int, str]] = {}
        self.attribute_names: set[str] = set()

    def declaration(self, item: ir.Declaration) -> list[str]:
        self._speller.declare(item)
        if isinstance(item, ir.Union):
            head, body = self._union(item)
        elif isinstance(item, ir.Enum):
            head, body = self._enum(item)
        elif isinstance(item, ir.Compound):
            head, body = self._compound(item)
        else:
            assert isinstance(item, ir.Service)
            head, body = self._service(item)
        if not body:
            return [*_comment(item), f"{head} {{}}"]
        return [*_comment(item), f"{head} {{", *(_INDENT + line for line in body), "}"]

    def _attributes(self, values: Mapping[str, str]) -> str:
        self.attribute_names.update(values)
        return attribute_list(values)

    def _enum(self, enum: ir.Enum) -> tuple[str, list[str]]:
        body = []
        names = self._member_names[enum.full_name] = {}
        for member in enum.members:
            if member.name not in _CONSTANTS:
                names.setdefault(member.value, member.name)
            number = member.value.bit_length() - 1 if enum.bit_flags else member.value
            line = f"{member.name} = {number}{self._attributes(member.attributes)},"
            body += [*_comment(member), line]
        head = f"enum {enum.name} : {enum.underlying.word}"
        return head + self._attributes(attributes.of_enum(enum)), body

    def _union(self, union: ir.Union) -> tuple[str, list[str]]:
        body, previous = [], 0
        for member in union.members:
            if member.type is None:
                continue
            line = self._speller.element(member.type)
            if line != member.name or isinstance(member.type, ir.String):
                line = f"{member.name}: {line}"
            if member.value != previous + 1:
                line += f" = {member.value}"
            body += [*_comment(member), f"{line}{self._attributes(member.attributes)},"]
            previous = member.value
        head = f"union {union.name}"
        if union.has_explicit_underlying:
            head += f" : {union.underlying.word}"
        return head + self._attributes(union.attributes), body

    def _compound(self, compound: ir.Compound) -> tuple[str, list[str]]:
        is_table = isinstance(compound, ir.Table)
        has_ids = is_table and any("id" in f.attributes for f in compound.fields)
        body = []
        for field in compound.fields:
            element = self._speller.element(field.element)
            line = f"{field.name}: {ir.shaped(element, field.shape, field.length)}"
            if is_table and (default := self._default(field)):
                line += f" = {default}"
            values = attributes.of_field(field, has_ids)
            if field.nested_root:
                values["nested_flatbuffer"] = self._speller.name(
                    field.nested_root.name, values.get("nested_flatbuffer")
                )
            body += [*_comment(field), f"{line}{self._attributes(values)};"]
        head = f"{'table' if is_table else 'struct'} {compound.name}"
        return (
            head + self._attributes(attributes.of_compound(compound, self._schema)),
            body,
        )

    def _default(self, field: ir.Field) -> str | None:
        value = field.default
        if value is None:
            return "null" if field.is_optional else None
        if isinstance(value, str):
            return quoted(value)
        if isinstance(value, tuple):
            return "[]"
        if isinstance(field.element, ir.EnumRef):
            return self._member_names[field.element.name].get(int(value), str(value))
        if field.element is ir.Scalar.BOOL and value == 1:
            return "true"
        # Zero is left out. The text is compared, because -0.0 == 0 but must be kept.
        return None if str(value) in ("0", "0.0", "False") else str(value)

    def _service(self, service: ir.Service) -> tuple[str, list[str]]:
        body = []
        for call in service.calls:
            request, response = map(
                self._speller.element, (call.request, call.response)
            )
            line = f"{call.name}({request}): {response}"
            body += [*_comment(call), f"{line}{self._attributes(call.attributes)};"]
        head = f"rpc_service {service.name}"
        return head + self._attributes(service.attributes), body
