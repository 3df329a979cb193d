"""Which fields of a reader JSON shows, and with what values."""

from collections.abc import Iterator
from typing import Any

from ...descriptors import STRING, Field, Kind, TableType
from ...errors import unknown_member
from ...wire import reading
from ..readers import open_member
from .options import JsonOptions

_TAGS = {Kind.UNION_TAG, Kind.UNION_TAG_VECTOR}
_TEXTS = {Kind.STRING, Kind.STRING_VECTOR}


def members(reader: Any, options: JsonOptions) -> Iterator[tuple[Field, Any]]:
    """The value is as the reader gives it; None only for an optional scalar."""
    record = reader._descriptor
    if not isinstance(record, TableType):
        for field in record.fields:
            yield field, getattr(reader, field.name)
        return
    at, defaults, is_lenient = reader._at, options.defaults, options.allow_non_utf8
    for field in record.fields:
        kind = field.kind
        if field.tag_field:
            yield from _union(reader, field.tag_field, field, options)
        elif kind in _TAGS:
            continue
        elif at[field.slot]:
            if is_lenient and kind in _TEXTS:
                yield field, _lenient_texts(reader, field)
            else:
                yield field, getattr(reader, field.name)
        # Like flatc, give a key even when it is left to its default.
        elif kind is Kind.SCALAR and (defaults or (field.key and not field.optional)):
            yield field, getattr(reader, field.name)


def _union(
    reader: Any, tag_field: Field, field: Field, options: JsonOptions
) -> Iterator[tuple[Field, Any]]:
    """A tag without its value, or the reverse, would not load. NONE needs no value."""
    has_tag, has_value = reader._at[tag_field.slot], reader._at[field.slot]
    tags: Any = getattr(reader, tag_field.name) if has_tag or has_value else 0
    if field.kind is Kind.UNION_VECTOR:
        values = getattr(reader, field.name) if has_value else None
        if has_tag and values is not None:
            tags = [_listed(field, tag, options) for tag in tags]
            if options.allow_non_utf8:
                places = zip(tags, _positions(reader, field), strict=True)
                values = [_lenient_member(reader, field, *place) for place in places]
            yield from ((tag_field, tags), (field, values))
    elif has_value and _listed(field, tags, options):
        yield tag_field, tags
        if options.allow_non_utf8:
            pos = reader._pos + has_value
            yield field, _lenient_member(reader, field, tags, pos)
        else:
            yield field, getattr(reader, field.name)
    elif options.defaults or (has_tag and not tags):
        yield tag_field, 0


def _listed(field: Field, tag: int, options: JsonOptions) -> int:
    if not tag or tag in field.union.members:
        return tag
    if options.skip_unknown_members:
        return 0
    raise unknown_member(field.label, field.union.name, tag)


def _positions(reader: Any, field: Field) -> range:
    return reading.elements(reader._buf, reader._pos + reader._at[field.slot], field)


def _lenient_texts(reader: Any, field: Field) -> str | list[str]:
    if field.kind is Kind.STRING_VECTOR:
        return [_lenient_text(reader, pos) for pos in _positions(reader, field)]
    pos = reader._pos + reader._at[field.slot]
    return _lenient_text(reader, pos, field.offset_size)


def _lenient_member(reader: Any, field: Field, tag: int, pos: int) -> Any:
    if field.union.members.get(tag) is STRING:
        return _lenient_text(reader, pos)
    return open_member(field, tag, reader._buf, pos)


def _lenient_text(reader: Any, pos: int, offset_size: int = 4) -> str:
    data = reading.bytes_at(reader._buf, reading.follow(reader._buf, pos, offset_size))
    return data.decode(errors="surrogateescape")
