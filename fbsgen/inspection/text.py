"""Spells paths and values for people: short, and free of control characters."""

import codecs
import math
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

from fbsgen.support.descriptors import UINT8, EnumType, Field, Scalar, StructType
from fbsgen.support.paths import Path
from fbsgen.support.pure.json.floats import shortest_float32
from fbsgen.support.pure.json.to_dict import name_or_number
from fbsgen.support.pure.traversal import Opaque, Part, String, Struct, Table, Vector

Colour = Literal["bold", "dim", "red", "green", "yellow", "magenta", "cyan", "alarm"]
# Gives a text its colour, if the output is a terminal that shows colours.
Paint: TypeAlias = Callable[[str, Colour], str]

MAX_TEXT = 64
_MAX_LIST = 60
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def subscripted(path: Path, subscript: str) -> Path:
    """The path of elements that no one index names, as in `kids[8:20]`."""
    return (*path[:-1], f"{path[-1]}[{subscript}]")


def without_indices(path: Path) -> str:
    """Spell a path as `weapons[].name`, which stands for all elements at once."""
    steps = ["[]" if isinstance(step, int) else f".{step}" for step in path]
    return "".join(steps).removeprefix(".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def type_name(element: object) -> str:
    name = getattr(element, "full_name", None) or getattr(element, "name", "")
    return str(name).rpartition(".")[2]


def quoted(data: bytes | memoryview) -> str:
    """The start of a string. A byte that is not UTF-8 shows as `\\xNN`."""
    is_whole = len(data) <= MAX_TEXT
    text, _ = codecs.utf_8_decode(data[:MAX_TEXT], "surrogateescape", is_whole)
    if not text.isprintable() or '"' in text or "\\" in text:
        text = "".join(map(_escaped, text))
    return f'"{text}"' if is_whole else f'"{text}…" ({len(data):,} bytes)'


def _escaped(char: str) -> str:
    if char.isprintable() or char in _ESCAPES:
        return _ESCAPES.get(char, char)
    code = ord(char)
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def number_text(scalar: Scalar[Any], value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(scalar, EnumType):
        return str(name_or_number(scalar, int(value))).replace(" ", "|")
    if scalar.is_bool:
        return "true" if value else "false"
    if scalar.code == "f" and math.isfinite(value):
        return repr(shortest_float32(value))
    return repr(value)


def joined(texts: Iterable[str], limit: int = _MAX_LIST) -> str:
    """Join as many texts as fit in a line. The others are never computed."""
    line = ""
    for text in texts:
        if len(line) >= limit:
            return f"{line}, …"
        line += f", {text}" if line else text
    return line


def inline_text(element: object, buf: memoryview, pos: int) -> str:
    """Spell the scalar or the struct at `pos`."""
    if isinstance(element, Scalar):
        return number_text(element, element.read(buf, pos)[0])
    assert isinstance(element, StructType)
    members = (
        f"{field.schema_name}: {field_text(field, buf, pos + field.offset)}"
        for field in element.fields
    )
    return f"{{{joined(members)}}}"


def field_text(field: Field, buf: memoryview, pos: int) -> str:
    """Spell a field that lies within its table or struct."""
    if field.length:
        return list_text(field, buf, range(pos, pos + field.size, field.element_size))
    return inline_text(field.element, buf, pos)


def list_text(field: Field, buf: memoryview, elements: range) -> str:
    texts = (inline_text(field.element, buf, pos) for pos in elements)
    return f"[{joined(texts, _MAX_LIST // 2 if field.element is UINT8 else _MAX_LIST)}]"


def vector_type(field: Field, count: int) -> str:
    name = "flexbuffer bytes" if field.flexbuffer else type_name(field.element)
    return f"{count:,} × {name}"


def describe(part: Part) -> str:
    """Describe in a line a part that only one of two buffers has."""
    field, buf, body = part.field, part.buffer.data, ""
    if isinstance(part, Vector):
        return _describe_vector(part)
    if isinstance(part, Table):
        entries = part.layout.entries
        body = f"{{{joined(f'{e.name}: {_brief(part, e.field)}' for e in entries)}}}"
    elif isinstance(part, Struct):
        body = inline_text(part.struct, buf, part.start)
    elif isinstance(part, String):
        body = quoted(part.text)
    elif isinstance(part, Opaque) and not part.source:
        body = "with no value"
    if field and field.tag_field:
        body = f"{field.union.tags.names.get(part.tag, f'member {part.tag}')} {body}"
    return body.strip()


def _describe_vector(vector: Vector) -> str:
    field = vector.field
    if field.nested:
        return "".join(map(describe, vector.children()))
    label = vector_type(field, vector.length)
    if field.tag_field:
        return label
    if vector.has_offsets:
        return f"{label} [{joined(map(describe, vector.children()))}]"
    return f"{label} {list_text(field, vector.buffer.data, vector.elements)}"


def _brief(table: Table, field: Field | None) -> str:
    """Describe a field of a table without going into other tables."""
    if field is None:
        return "?"
    if field.is_inline:
        return field_text(field, table.buffer.data, table.position(field))
    child = table.child(field)
    if isinstance(child, String) and not field.tag_field:
        return quoted(child.text)
    if not isinstance(child, Vector):
        return "{…}"
    if isinstance(field.element, Scalar) and not (field.is_bytes or field.is_tag):
        return list_text(field, table.buffer.data, child.elements)
    return "[…]"
