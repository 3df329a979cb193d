"""Reads a string as bytes, for text that is not UTF-8."""

from __future__ import annotations

from ..descriptors import STRING, VECTOR, Field
from ..engine import ReaderBase
from ..errors import VerificationError
from ..pure.readers import element_position
from ..wire.reading import bytes_at, elements, follow_field, path_of
from .arguments import check_reader


def raw_string(
    reader: ReaderBase, name: str, /, *, index: int | None = None
) -> bytes | None:
    """The bytes of a string, whatever their encoding, or None if none is stored.

    The field may also be a union, or with `index` a vector of strings or unions.
    """
    check_reader("raw_string", reader)
    field = reader._descriptor.field(name)
    held = field.union.members.values() if field.tag_field else (field.element,)
    if STRING not in held:
        raise TypeError(f"{field.label} does not hold a string")
    if (field.shape is VECTOR) != (index is not None):
        needs = "needs an index" if index is None else "takes no index"
        raise TypeError(f"{field.label} {needs}")
    buf, at = reader._buf, reader._at[field.slot]
    pos = at and reader._pos + at
    if index is not None:
        pos = element_position(
            field, elements(buf, pos, field) if at else range(0), index
        )
    if not pos or (field.tag_field and _member(reader, field, index) is not STRING):
        return None
    try:
        return bytes_at(buf, follow_field(buf, pos, field))
    except VerificationError as error:
        raise error.at(pos).within(*path_of(field)) from None


def _member(reader: ReaderBase, field: Field, index: int | None) -> object:
    assert field.tag_field
    tags = getattr(reader, field.tag_field.name)
    return field.union.members.get(tags if index is None else tags[index])
