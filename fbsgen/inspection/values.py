"""Reads the values of a verified buffer, to compare them and to describe them."""

from collections.abc import Hashable
from typing import Any

from fbsgen.inspection import text
from fbsgen.support.descriptors import STRING, VECTOR, Field, Scalar, StructType
from fbsgen.support.pure.traversal import Opaque, Part, String, Struct, Table, Vector


def comparable(number: Any) -> Hashable:
    """A form of a number in which two NaNs are equal."""
    return "nan" if number != number else number  # noqa: PLR0124


def comparable_inline(element: object, buf: memoryview, pos: int) -> Hashable:
    """The scalar or the struct at `pos`, in a form that can be compared."""
    if isinstance(element, Scalar):
        return comparable(element.read(buf, pos)[0])
    assert isinstance(element, StructType)
    return tuple(_comparable_field(f, buf, pos + f.offset) for f in element.fields)


def _comparable_field(field: Field, buf: memoryview, pos: int) -> Hashable:
    positions = range(pos, pos + field.size, field.element_size)
    return tuple(comparable_inline(field.element, buf, at) for at in positions)


def number(field: Field, buf: memoryview, pos: int) -> Any:
    """The scalar at `pos` or, if that is 0, the field's default."""
    if pos:
        return field.scalar.read(buf, pos)[0]
    if field.optional or field.default is None:
        return None
    # Packing rounds the default as storing it would.
    return field.scalar.read(field.scalar.pack(field.default), 0)[0]


def key_of(key: Field, element: Part) -> tuple[Hashable, str]:
    """The key of a table or a struct: in a form that can be compared, and as text."""
    buf, pos = element.buffer.data, element.start + key.offset
    if isinstance(element, Table):
        if not key.is_inline:
            string = element.child(key)
            if not isinstance(string, String):
                return None, "null"
            data = bytes(string.text)
            return data, text.quoted(data)
        pos = element.position(key)
    if isinstance(key.element, Scalar) and not key.length:
        value = number(key, buf, pos)
        return comparable(value), text.number_text(key.element, value)
    if not pos:
        return None, "null"
    return _comparable_field(key, buf, pos), text.field_text(key, buf, pos)


def member_name(part: Part) -> str:
    """Which member of a union a part is, or "" if it is in no union."""
    if not (part.field and part.field.tag_field):
        return ""
    name = part.field.union.tags.names.get(part.tag, f"member {part.tag}")
    has_value = part.source or not isinstance(part, Opaque)
    return name if has_value else f"{name} with no value"


def describe(part: Part) -> str:
    """Describe in a line a part that only one of two buffers has."""
    buf, body = part.buffer.data, ""
    if isinstance(part, Vector):
        return _describe_vector(part)
    if isinstance(part, Table):
        entries = part.layout.entries
        fields = (f"{entry.name}: {_brief(part, entry.field)}" for entry in entries)
        body = f"{{{text.joined(fields)}}}"
    elif isinstance(part, Struct):
        body = text.inline_text(part.struct, buf, part.start)
    elif isinstance(part, String):
        body = text.quoted(part.text)
    return f"{member_name(part)} {body}".strip()


def _describe_vector(vector: Vector) -> str:
    field = vector.field
    if field.nested:
        return "".join(map(describe, vector.children()))
    label = text.vector_type(field, vector.length)
    if field.tag_field:
        return label
    if vector.has_offsets:
        return f"{label} [{text.joined(map(describe, vector.children()))}]"
    return f"{label} {text.list_text(field, vector.buffer.data, vector.elements)}"


def _brief(table: Table, field: Field | None) -> str:
    """Describe a field of a table without going into other tables."""
    if field is None:
        return "?"
    if field.is_inline:
        return text.field_text(field, table.buffer.data, table.position(field))
    if field.shape is not VECTOR and field.element is not STRING:
        return "{…}"
    child = table.child(field)
    if isinstance(child, String):
        return text.quoted(child.text)
    is_numbers = isinstance(field.element, Scalar) and not field.is_bytes
    if isinstance(child, Vector) and is_numbers and not field.is_tag:
        return text.list_text(field, table.buffer.data, child.elements)
    return "[…]"
