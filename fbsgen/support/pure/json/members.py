"""Which fields of a reader JSON shows, and with what values.

`to_json` and `to_dict` both walk a reader with this.
"""

import struct
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any, TypeVar

from ...descriptors import SINGLE, STRING, CompoundType, Field, Scalar, TableType
from ...errors import past_end, too_deep, unknown_member
from ...wire import reading
from ..readers import open_member
from .options import JsonOptions

T = TypeVar("T")


def walked(compound: CompoundType, walk: Callable[..., T], *arguments: Any) -> T:
    """Run a walk over a reader, and give a damaged buffer its proper error."""
    try:
        return walk(*arguments)
    except struct.error:
        raise past_end("data").within(compound.label) from None
    except RecursionError:
        raise too_deep(compound.label) from None


def members(reader: Any, options: JsonOptions) -> Iterator[tuple[Field, Any]]:
    """Each field to show, with its value. Only an optional scalar's can be None."""
    compound = reader._descriptor
    if not isinstance(compound, TableType):
        for field in compound.fields:
            yield field, getattr(reader, field.name)
        return
    at, defaults, is_lenient = reader._at, options.defaults, options.allow_non_utf8
    for field in compound.fields:
        if field.tag_field:
            yield from _union(reader, field.tag_field, field, options)
        elif field.is_tag:
            continue
        elif at[field.slot]:
            if is_lenient and field.element is STRING:
                yield field, _lenient_value(reader, field)
            else:
                yield field, getattr(reader, field.name)
        # Like flatc, give a key even when it is left to its default.
        elif (defaults or (field.key and not field.optional)) and _is_scalar(field):
            yield field, getattr(reader, field.name)


def _is_scalar(field: Field) -> bool:
    return field.shape is SINGLE and isinstance(field.element, Scalar)


def _union(
    reader: Any, tag_field: Field, field: Field, options: JsonOptions
) -> Iterator[tuple[Field, Any]]:
    """A union's tag and value: both or neither, as `from_json` refuses one alone.

    The exception is the tag NONE, which has no value.
    """
    has_tag, has_value = reader._at[tag_field.slot], reader._at[field.slot]
    tags: Any = getattr(reader, tag_field.name) if has_tag or has_value else 0
    if field.shape is not SINGLE:
        # Reading the vector checks that it has as many values as tags.
        values = getattr(reader, field.name) if has_value else None
        if has_tag and values is not None:
            tags = [_listed(field, tag, options) for tag in tags]
            if options.allow_non_utf8:
                values = _lenient_value(reader, field, tags)
            yield from ((tag_field, tags), (field, values))
    elif has_value and _listed(field, tags, options):
        yield tag_field, tags
        if options.allow_non_utf8:
            yield field, _lenient_value(reader, field, tags)
        else:
            yield field, getattr(reader, field.name)
    elif options.defaults or (has_tag and not tags):
        yield tag_field, 0


def _listed(field: Field, tag: int, options: JsonOptions) -> int:
    """The tag to show. One that the schema lacks is refused, or counts as NONE."""
    if not tag or tag in field.union.members:
        return tag
    if options.skip_unknown_members:
        return 0
    raise unknown_member(field.label, field.union.name, tag)


def _lenient_value(reader: Any, field: Field, tags: Any = None) -> Any:
    """Read strings or unions, keeping bytes that are not UTF-8 as surrogates."""
    buf, start = reader._buf, reader._pos + reader._at[field.slot]

    def read(pos: int, tag: int | None) -> Any:
        if tag is not None and field.union.members.get(tag) is not STRING:
            return open_member(field, tag, buf, pos)
        data = reading.bytes_at(buf, reading.follow_field(buf, pos, field))
        return data.decode(errors="surrogateescape")

    if field.shape is SINGLE:
        return read(start, tags)
    return list(map(read, reading.elements(buf, start, field), tags or repeat(None)))
