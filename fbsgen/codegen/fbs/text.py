"""The text of a schema's declarations, in a given order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fbsgen import ir
from fbsgen.codegen.common import schema_literals
from fbsgen.codegen.common.schema_literals import attribute, quoted
from fbsgen.codegen.fbs.spelling import Speller
from fbsgen.diagnostics import LINE_END
from fbsgen.frontend.attributes import BUILT_IN_ATTRIBUTES

_INDENT = "  "
# A field lists these attributes first.
_FLAGS = ("key", "required", "deprecated", *ir.WIDTH_ATTRIBUTES)
# flatc stops reading at a NUL, and half of a surrogate pair has no UTF-8.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


def schema_text(entry: ir.File, declarations: Sequence[ir.Declaration]) -> str:
    writer = _Writer(declarations)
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
    lines = (line for text in node.doc for line in LINE_END.split(text))
    return ["///" + _UNWRITABLE.sub("\ufffd", line) for line in lines]


class _Writer:
    """The method for each kind of declaration gives its head and its body's lines."""

    def __init__(self, items: Sequence[ir.Declaration]) -> None:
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
        head += self._attributes(item)
        if not body:
            return [*_comment(item), f"{head} {{}}"]
        return [*_comment(item), f"{head} {{", *(_INDENT + line for line in body), "}"]

    def _attributes(self, node: ir.Node) -> str:
        self.attribute_names.update(node.attributes)
        items = [attribute(node, *item) for item in node.attributes.items()]
        return f" ({', '.join(items)})" if items else ""

    def _enum(self, enum: ir.Enum) -> tuple[str, list[str]]:
        body = []
        self._member_names[enum.full_name] = schema_literals.member_names(enum)
        for member in enum.members:
            number = member.value.bit_length() - 1 if enum.bit_flags else member.value
            line = f"{member.name} = {number}{self._attributes(member)},"
            body += [*_comment(member), line]
        return f"enum {enum.name} : {enum.underlying.word}", body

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
            body += [*_comment(member), f"{line}{self._attributes(member)},"]
            previous = member.value
        head = f"union {union.name}"
        if union.has_explicit_underlying:
            head += f" : {union.underlying.word}"
        return head, body

    def _compound(self, compound: ir.Compound) -> tuple[str, list[str]]:
        is_table = isinstance(compound, ir.Table)
        body = []
        for field in compound.fields:
            element = self._speller.element(field.element)
            line = f"{field.name}: {ir.shaped(element, field.shape, field.length)}"
            default = schema_literals.default(field, self._member_names)
            if is_table and default:
                line += f" = {default}"
            flags = {name: "0" for name in _FLAGS if name in field.attributes}
            values = {**flags, **field.attributes}
            if field.nested_root:
                values["nested_flatbuffer"] = self._speller.name(
                    field.nested_root.name, values.get("nested_flatbuffer")
                )
            line += self._attributes(replace(field, attributes=values))
            body += [*_comment(field), f"{line};"]
        return f"{'table' if is_table else 'struct'} {compound.name}", body

    def _service(self, service: ir.Service) -> tuple[str, list[str]]:
        body = []
        for call in service.calls:
            request = self._speller.element(call.request)
            response = self._speller.element(call.response)
            line = f"{call.name}({request}): {response}"
            body += [*_comment(call), f"{line}{self._attributes(call)};"]
        return f"rpc_service {service.name}", body
