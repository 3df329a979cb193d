"""What the editor shows for the name under the cursor."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lsprotocol import types

from fbsgen import ir
from fbsgen.codegen.markdown import escaping
from fbsgen.codegen.python.names import field_names, member_names, type_names
from fbsgen.frontend import syntax
from fbsgen.frontend.mentions import Symbol
from fbsgen.lsp.navigation import included_at
from fbsgen.lsp.outline import keyword_of, written
from fbsgen.lsp.snapshot import View

# A label and its value, such as ("id", "3").
_Fact = tuple[str, object]


@dataclass(frozen=True)
class _Card:
    title: str
    doc: Sequence[str] = ()
    facts: Sequence[_Fact] = ()


def hover(view: View, offset: int, as_markdown: bool) -> types.Hover | None:
    mention = view.mentions.at(offset)
    if mention:
        symbols = filter(None, (mention.member, mention.symbol))
        cards = [_card(symbol, view.analysis.schema) for symbol in symbols]
    elif path := included_at(view, offset):
        cards = [_Card(str(path))]
    else:
        return None
    kind = types.MarkupKind.Markdown if as_markdown else types.MarkupKind.PlainText
    text = "\n\n".join(map(_markdown if as_markdown else _plain_text, cards))
    range_ = view.places.range(mention.whole) if mention else None
    return types.Hover(types.MarkupContent(kind, text), range_)


def _markdown(card: _Card) -> str:
    # The lines of a doc comment stay lines. Two spaces at the end of one say so.
    lines = escaping.plain_lines([line.strip() for line in card.doc])
    doc = "  \n".join(map(escaping.line_start, lines))
    facts = (f"- {label}: {escaping.code(str(value))}" for label, value in card.facts)
    return "\n\n".join(filter(None, (escaping.code(card.title), doc, "\n".join(facts))))


def _plain_text(card: _Card) -> str:
    doc = "\n".join(line.removeprefix(" ") for line in card.doc)
    facts = "\n".join(f"{label}: {value}" for label, value in card.facts)
    return "\n\n".join(filter(None, (card.title, doc, facts)))


def _card(symbol: Symbol, schema: ir.Schema) -> _Card:
    """What has a fault is missing from the IR, and gets only its title and its doc."""
    owner, part = symbol.owner, symbol.part
    if owner is None:
        return _Card(f"attribute {symbol.name.text}")
    file = schema.files[owner.file]
    declarations = (*file.types, *file.services)
    built = next((d for d in declarations if d.span == owner.node.name.span), None)
    if part is None:
        title = f"{keyword_of(owner.node)} {owner.full_name}"
        return _Card(title, owner.node.doc, [*_type_facts(built, file, schema)])
    title = f"{owner.full_name}.{part.name.text}{written(part)}"
    return _Card(title, part.doc, [*_part_facts(part, built, schema)])


def _type_facts(
    built: ir.Declaration | None, file: ir.File, schema: ir.Schema
) -> Iterator[_Fact]:
    if isinstance(built, ir.Struct):
        yield "size", _bytes(built.size)
        yield "alignment", built.alignment
        yield "padding", _bytes(
            built.size - sum(_size(f, schema) for f in built.fields)
        )
    if isinstance(built, ir.Enum):
        yield "stored as", built.underlying.word
    if isinstance(built, ir.Compound | ir.Enum):
        yield "Python name", type_names(file)[built.full_name]


def _part_facts(
    part: syntax.Item, holder: ir.Declaration | None, schema: ir.Schema
) -> Iterator[_Fact]:
    span = part.name.span
    if isinstance(holder, ir.Compound):
        for item in (item for item in holder.fields if item.span == span):
            if isinstance(holder, ir.Struct):
                yield from _struct_field_facts(item, holder, schema)
            else:
                yield from _table_field_facts(item, schema)
            if not item.deprecated:
                yield "Python name", field_names(holder)[item.name]
    elif isinstance(holder, ir.Enum):
        for member in (member for member in holder.members if member.span == span):
            yield "number", member.value
            if holder.bit_flags:
                yield "bit", member.value.bit_length() - 1
            yield "Python name", member_names(holder)[member.name]
    elif isinstance(holder, ir.Service):
        yield from (("streaming", c.streaming) for c in holder.calls if c.span == span)


def _struct_field_facts(
    item: ir.Field, struct: ir.Struct, schema: ir.Schema
) -> Iterator[_Fact]:
    following = struct.fields[item.id + 1 :]
    end, size = following[0].offset if following else struct.size, _size(item, schema)
    yield "offset", item.offset
    yield "size", _bytes(size)
    if padding := end - item.offset - size:
        yield "padding after it", _bytes(padding)


def _table_field_facts(item: ir.Field, schema: ir.Schema) -> Iterator[_Fact]:
    # The fields that follow a faulty one cannot be numbered.
    if item.id >= 0:
        yield "id", item.id
        if item.tag_field:
            yield "id of its tag", item.tag_field.id
    if item.scalar or item.default is not None:
        yield "default", _default(item, schema)
    if item.deprecated or item.required:
        yield "status", "deprecated" if item.deprecated else "required"


def _default(item: ir.Field, schema: ir.Schema) -> str:
    """The default as a schema could write it, with the name of an enum's member."""
    value = item.default
    if isinstance(item.element, ir.EnumRef) and isinstance(value, int):
        members = schema.enum(item.element).members
        name = next((m.name for m in members if m.value == value), None)
        return f"{name} ({value})" if name else str(value)
    if item.scalar is ir.Scalar.BOOL and value is not None:
        value = bool(value)
    return (
        str(value)
        if isinstance(value, float)
        else json.dumps(value, ensure_ascii=False)
    )


def _size(item: ir.Field, schema: ir.Schema) -> int:
    return schema.size_and_alignment(item.element)[0] * (item.length or 1)


def _bytes(count: int) -> str:
    return "1 byte" if count == 1 else f"{count} bytes"
