"""Writes unions, alone and in vectors, and works out their tags."""

from collections.abc import Sequence
from typing import Any

from ..bad_values import bad_value, inside
from ..descriptors import SINGLE, Field, TableType, UnionType
from ..first_use import cached_property
from ..wire.builder import Builder, bytes_of
from ..wire.inputs import NO_OFFSETS, as_list, checked_offset
from ..wire.offsets import check_field, vector_length
from ..wire.scalars import checked
from ..wire.union_offsets import (
    check_member,
    check_members,
    contradiction,
    note_classes,
    stored_tags,
)
from .marks import refuse_member
from .pack_offset_values import (
    Packers,
    Writer,
    element_writer,
    listed,
    offset_vector_writer,
    own_tags,
    writer_for,
)
from .pack_scalars import collect

# The offset of the value or the values, and the tag or the offset of the tags.
_Stored = tuple[int, int]


class LoneTag:
    """Stands for a union's value, to store the tag without one, as flatc can."""

    def __init__(self, tag: int) -> None:
        self.tag = tag


def implied_tag(union: UnionType, value: object) -> int | None:
    """The tag of the first member that can hold a value, if any can. None has tag 0."""
    for cls in type(value).__mro__:
        if cls in union.first_tags:
            return union.first_tags[cls]
    return 0 if value is None else None


def current_tags(field: Field, value: Any, tags: Any) -> Any:
    """An object's tag or tags, with None wherever the value is None.

    Assigning None thus clears a union, although its old tag stays on the object.
    """
    if value is None:
        return None
    are_lists = isinstance(value, Sequence) and isinstance(tags, Sequence)
    if field.shape is SINGLE or not are_lists or len(value) != len(tags):
        return tags
    return [None if one is None else tag for one, tag in zip(value, tags)]


class UnionWriter:
    """Writes the values of one union field. A tag of None is taken from the value."""

    def __init__(self, field: Field, packers: Packers) -> None:
        assert field.tag_field
        self._field, self._tag_field = field, field.tag_field
        self._union, self._label = field.union, field.label
        self._packers = packers
        self._write_tags = writer_for(field.tag_field, packers)
        self.write = self._one if field.shape is SINGLE else self._many
        self._write_values = offset_vector_writer(field, self._write_value, packers)

    @cached_property
    def _member_writers(self) -> dict[int, Writer]:
        members = self._union.members.items()
        return {n: element_writer(m, self._label, self._packers) for n, m in members}

    def _one(self, builder: Builder, value: Any, tag: Any, written: int) -> _Stored:
        """The offset and the tag of a value, which are both 0 for None."""
        if tag is not None and written == NO_OFFSETS:
            tag = current_tags(self._field, value, tag)
        if tag is None and type(value) in self._union.first_tags:
            tag = self._union.first_tags[type(value)]
        elif type(value) is LoneTag:
            return 0, value.tag
        else:
            tag = self._tag(value, tag, written)
        if type(value) is int:
            check_member(builder, self._field, tag, value, written)
        member = self._union.members.get(tag)
        if type(member) is not TableType or type(value) is not member.object_class:
            return self._write_value(builder, value, written), tag
        # A table's object is packed right here: that is quicker, and can nest deeper.
        try:
            return self._packers(member)(builder, value), tag
        except (TypeError, ValueError) as error:
            raise inside(self._label, error) from None

    def _many(self, builder: Builder, values: Any, tags: Any, written: int) -> _Stored:
        """Write the vectors of values and of tags, either of which may be an offset."""
        label = self._label
        if tags is not None and written == NO_OFFSETS:
            tags = current_tags(self._field, values, tags)
        if values is None:
            if tags is not None:
                raise bad_value("bad_tag", label, "there are tags, but no values")
            return 0, 0
        if type(values) is int:
            offset = checked_offset(values, written, label, "an iterable")
            if tags is None:
                raise self._needs_tag()
            check_field(builder, self._field, offset, written)
            tags_offset = self._write_tags(builder, tags, written)
            tags = stored_tags(self._field, bytes_of(builder), tags_offset)
            self._check_counts(vector_length(bytes_of(builder), offset), len(tags))
            check_members(builder, self._field, tags, offset)
            return offset, tags_offset
        tags_offset = 0
        if type(tags) is int:
            tags_offset = self._write_tags(builder, tags, written)
            tags = stored_tags(self._field, bytes_of(builder), tags_offset)
        tags = own_tags(values) if tags is None else tags
        values, written = listed(self._field, builder, values, written)
        given = [None] * len(values) if tags is None else tags
        given = as_list(self._tag_field, given, ordered=True)
        self._check_counts(len(values), len(given))
        tags = collect(label, (self._tag(*p, written) for p in zip(values, given)))
        tags_offset = tags_offset or self._write_tags(builder, tags, written)
        offset = self._write_values(builder, values, written)
        if written != NO_OFFSETS and int in map(type, values):
            check_members(builder, self._field, tags, offset)
        return offset, tags_offset

    def values(self, builder: Builder, values: Any, written: int) -> int:
        """The offset of a vector of values, whose tags are written separately."""
        values, written = listed(self._field, builder, values, written)
        offset = self._write_values(builder, values, written)
        note_classes(builder, offset, values)
        return offset

    def tags(self, builder: Builder, values: Any, written: int) -> int:
        """The offset of a vector of tags, from tags or from the values themselves."""
        values = own_tags(values) or values
        if not isinstance(values, bytes | bytearray):
            given = as_list(self._tag_field, values, ordered=True)
            tags = [implied_tag(self._union, value) for value in given]
            values = [value if tag is None else tag for value, tag in zip(given, tags)]
        return self._write_tags(builder, values, written)

    def _tag(self, value: Any, given: Any, written: int) -> int:
        """The tag to store. A given one must name a member that can hold the value."""
        union, implied = self._union, implied_tag(self._union, value)
        if implied is None:
            self._offset(value, written)
        if given is None:
            if implied is None:
                raise self._needs_tag()
            return implied
        tag: int = checked(union.tags, given, self._tag_field.label)
        if implied is None and tag or tag == implied:
            return tag
        if value is None and tag not in union.members:
            refuse_member(self._field, tag)
            return 0
        if not (implied and union.classes.get(tag) is union.classes[implied]):
            shown = "an offset" if implied is None else type(value).__name__
            raise contradiction(self._field, tag, shown)
        return tag

    def _write_value(self, builder: Builder, value: Any, written: int) -> int:
        tag = implied_tag(self._union, value)
        if tag is None:
            return self._offset(value, written)
        return tag and self._member_writers[tag](builder, value, written)

    def _offset(self, value: Any, written: int) -> int:
        """A value that no member can hold must be the offset of one."""
        expected = f"a member of {self._union.name}"
        return checked_offset(value, written, self._label, expected)

    def _needs_tag(self) -> Exception:
        problem = f"an offset needs {self._tag_field.label} too"
        return bad_value("bad_tag", self._label, problem)

    def _check_counts(self, values: int, tags: int) -> None:
        if values != tags:
            raise bad_value("bad_tag", self._label, f"{values} values have {tags} tags")
