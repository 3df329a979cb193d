"""Turns a reader into the plain values that its JSON shows.

This is the one walk that decides which fields appear, and with what values. `to_dict`
returns its result, and `to_json` lays that out as text.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import repeat
from operator import attrgetter
from typing import Any

from ...descriptors import (
    SINGLE,
    STRING,
    CompoundType,
    EnumType,
    Field,
    Scalar,
    TableType,
)
from ...errors import unknown_member
from ...wire import reading
from ...wire.reading import follow
from .. import flex
from ..readers import open_member, open_table
from .floats import shortest_float32
from .options import JsonOptions


def to_dict(reader: Any, defaults: bool, keep_bytes: bool) -> dict[str, Any]:
    return _walk_for(bool(defaults), bool(keep_bytes)).compound(reader)


class PlainWalk:
    """Makes plain values. The writer of text overrides `numbers` and `flexbuffer`."""

    def __init__(self, options: JsonOptions, keep_bytes: bool = False) -> None:
        self._options, self._keep_bytes = options, keep_bytes
        self._plan, self._converter = cache(self._new_plan), cache(self._new_converter)

    def numbers(self, view: memoryview) -> Any:
        return view.tolist()

    def flexbuffer(self, data: memoryview) -> Any:
        return flexbuffer_value(data)

    def compound(self, reader: Any) -> dict[str, Any]:
        compound, result = reader._descriptor, {}
        at = reader._at if isinstance(compound, TableType) else ()
        for field, slot, is_always_shown, read, convert in self._plan(compound):
            if read is None:
                for half, value in _union(reader, field, self._options):
                    result[half.schema_name] = self._converter(half)(value)
            elif is_always_shown or at[slot]:
                value = read(reader)
                # An optional scalar that is absent is None.
                is_plain = convert is None or value is None
                result[field.schema_name] = value if is_plain else convert(value)
        return result

    def _new_plan(self, compound: CompoundType) -> list[tuple[Any, ...]]:
        """What `compound` needs for each field. A union has no `read`."""
        options, plan = self._options, []
        for field in compound.fields:
            is_always_shown = not isinstance(compound, TableType)
            if field.shape is SINGLE and isinstance(field.element, Scalar):
                # Like flatc, give a key even when it is left to its default.
                is_key = field.key and not field.optional
                is_always_shown |= options.defaults or is_key
            read: Any = None if field.tag_field else attrgetter(field.name)
            if options.allow_non_utf8 and field.element is STRING:
                read = partial(_lenient_value, field=field)
            if not field.is_tag:
                convert = self._converter(field)
                plan.append((field, field.slot, is_always_shown, read, convert))
        return plan

    def _new_converter(self, field: Field) -> Any:
        """The function that makes a field's value plain, or None if it already is."""
        if field.nested:
            root = field.nested.reader_class
            return lambda data: self.compound(open_table(root, data, follow(data, 0)))
        if field.flexbuffer:
            return self.flexbuffer
        if field.is_bytes and self._keep_bytes:
            return bytes
        element, is_single = field.element, field.shape is SINGLE
        convert: Callable[[Any], Any]
        if isinstance(element, EnumType):
            # A hashed field shows a number, as a name would be read as text to hash.
            convert = int if field.hash else partial(name_or_number, element)
        elif isinstance(element, Scalar):
            if element.code != "f":
                return None if is_single else self.numbers
            convert = shortest_float32
        elif element is STRING:
            return None if is_single else list
        else:
            convert = self._member if field.tag_field else self.compound
        return convert if is_single else lambda values: list(map(convert, values))

    def _member(self, value: Any) -> Any:
        is_plain = value is None or isinstance(value, str)
        return value if is_plain else self.compound(value)


@cache
def _walk_for(defaults: bool, keep_bytes: bool) -> PlainWalk:
    return PlainWalk(JsonOptions(defaults), keep_bytes)


def name_or_number(enum: EnumType, member: int) -> str | int:
    """The value's name, the names of the flags that make it up, or else its number."""
    number = int(member)
    if number in enum.names:
        return enum.names[number]
    flags = [flag for flag in enum.names if flag & number] if enum.is_flags else []
    if not flags or sum(flags) != number:
        return number
    return " ".join(enum.names[flag] for flag in sorted(flags))


def _union(reader: Any, field: Field, options: JsonOptions) -> Iterator[Any]:
    """A union's two fields and their values. `from_json` refuses one of them alone.

    So this gives both or neither. The exception is the tag NONE, which has no value.
    """
    tag_field = field.tag_field
    assert tag_field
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
    elif options.lone_tags and has_tag and not has_value:
        yield tag_field, tags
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


def flexbuffer_value(data: memoryview) -> Any:
    value = _with_text(flex.decode(data))
    # `from_dict` takes bytes in this field for a whole flexbuffer, as an object does.
    # So a root that is a blob cannot be given as the blob's own bytes.
    return bytes(data) if isinstance(value, bytes) else value


def _with_text(value: Any) -> Any:
    """JSON has a string for a blob. One that is not UTF-8 can only stay bytes."""
    if isinstance(value, dict):
        return {key: _with_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_text, value))
    try:
        return value.decode() if isinstance(value, bytes) else value
    except UnicodeDecodeError:
        return value
