"""Reads the values of a verified buffer by position, for comparing them."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from fbsgen.inspection import text
from fbsgen.support.descriptors import Field, Kind, Scalar, StructType, TableType
from fbsgen.support.wire import reading


class Item(NamedTuple):
    """A table, a struct or a string. In a union it has a tag, and may have no more."""

    element: object
    pos: int
    tag: str = ""


def comparable(number: Any) -> Hashable:
    """Equal for equal numbers, and for two NaNs."""
    return "nan" if number != number else number  # noqa: PLR0124


class Values:
    def __init__(self, buf: memoryview) -> None:
        self.buf = buf

    def positions(self, table: TableType, pos: int) -> dict[int, int]:
        """By slot: where each stored field lies."""
        vtable = pos - reading.read_int32(self.buf, pos)[0]
        offsets = reading.read_vtable(self.buf, vtable, table.slot_count)
        return {slot: pos + offset for slot, offset in enumerate(offsets) if offset}

    def number(self, field: Field, pos: int | None) -> Any:
        if pos is not None:
            return field.scalar.read(self.buf, pos)[0]
        if field.optional or field.default is None:
            return None
        return field.scalar.read(field.scalar.pack(field.default), 0)[0]

    def string(self, pos: int) -> memoryview:
        return self.buf[pos + 4 : pos + 4 + reading.read_uint32(self.buf, pos)[0]]

    def elements(self, field: Field, pos: int) -> range:
        read = reading.array_elements if field.length else reading.elements
        return read(self.buf, pos, field)

    def item(self, field: Field, positions: dict[int, int]) -> Item | None:
        """The value of a field that is neither a number nor a vector."""
        pos = positions.get(field.slot)
        if field.kind is Kind.UNION:
            return self._member(field, positions.get(field.slot - 1), pos)
        if pos is None:
            return None
        if field.nested:
            pos = self.elements(field, pos).start
            return Item(field.nested, reading.follow(self.buf, pos))
        if not field.is_inline:
            pos = reading.follow(self.buf, pos, field.offset_size)
        return Item(field.element, pos)

    def items(self, field: Field, elements: range, tags_at: int | None) -> list[Item]:
        if isinstance(field.element, StructType):
            return [Item(field.element, pos) for pos in elements]
        if field.tag_field and tags_at:
            pairs = zip(self.elements(field.tag_field, tags_at), elements, strict=True)
            nothing = Item(None, 0, "NONE")
            return [self._member(field, *pair) or nothing for pair in pairs]
        return [Item(field.element, reading.follow(self.buf, at)) for at in elements]

    def _member(self, field: Field, tag_at: int | None, pos: int | None) -> Item | None:
        tags = field.union.tags
        if not (tag := tags.read(self.buf, tag_at)[0] if tag_at else 0):
            return None
        name, member = tags.names.get(tag, f"member {tag}"), field.union.members.get(
            tag
        )
        if pos is None or member is None:
            return Item(None, 0, name if pos else f"{name} with no value")
        return Item(member, reading.follow(self.buf, pos), name)

    def inline(self, element: object, pos: int) -> Hashable:
        """A scalar or a struct, in a form that can be compared."""
        if isinstance(element, Scalar):
            return comparable(element.read(self.buf, pos)[0])
        assert isinstance(element, StructType)
        return tuple(self._inline_field(f, pos + f.offset) for f in element.fields)

    def _inline_field(self, field: Field, pos: int) -> Hashable:
        positions = range(pos, pos + field.size, field.element_size)
        return tuple(self.inline(field.element, at) for at in positions)

    def key(self, field: Field, item: Item) -> tuple[Hashable, str]:
        """An element's key: in a form that can be compared, and as text."""
        pos: int | None = item.pos + field.offset
        if isinstance(item.element, TableType):
            pos = self.positions(item.element, item.pos).get(field.slot)
        if field.kind is Kind.SCALAR:
            number = self.number(field, pos)
            return comparable(number), text.number_text(field.scalar, number)
        if pos is None:
            return None, "null"
        if field.is_inline:
            return self._inline_field(field, pos), text.field_text(field, self.buf, pos)
        data = self.string(reading.follow(self.buf, pos, field.offset_size))
        return bytes(data), text.quoted(data)

    def describe(self, item: Item) -> str:
        element, body = item.element, ""
        if isinstance(element, TableType):
            positions = self.positions(element, item.pos)
            fields = (
                f"{field.schema_name}: {self._brief(field, positions[field.slot])}"
                for field in element.fields
                if field.slot in positions
            )
            body = f"{{{text.joined(fields)}}}"
        elif isinstance(element, StructType):
            body = text.inline_text(element, self.buf, item.pos)
        elif element:
            body = text.quoted(self.string(item.pos))
        return f"{item.tag} {body}".strip()

    def describe_vector(self, field: Field, pos: int) -> str:
        elements = self.elements(field, pos)
        label = text.vector_type(field, len(elements))
        if isinstance(field.element, Scalar | StructType):
            return f"{label} {text.list_text(field, self.buf, elements)}"
        if field.kind is Kind.UNION_VECTOR:
            return label
        items = (Item(field.element, reading.follow(self.buf, at)) for at in elements)
        return f"{label} [{text.joined(map(self.describe, items))}]"

    def _brief(self, field: Field, pos: int) -> str:
        if field.is_inline:
            return text.field_text(field, self.buf, pos)
        if field.kind is Kind.STRING:
            target = reading.follow(self.buf, pos, field.offset_size)
            return text.quoted(self.string(target))
        if field.kind in (Kind.TABLE, Kind.UNION):
            return "{…}"
        if field.kind is Kind.SCALAR_VECTOR:
            return text.list_text(field, self.buf, self.elements(field, pos))
        return "[…]"
