"""Writes unions, alone and in vectors."""

from functools import partial
from typing import Any

from ..descriptors import Field, StringType, StructType, TableType, UnionType
from ..errors import inside
from ..wire.builder import Builder, bytes_of, write_inline, write_offsets
from ..wire.inputs import as_list, as_object, checked_offset
from ..wire.reading import read_uint32
from ..wire.scalars import checked
from .pack_offset_values import Packers, listed, write_string, writer_for
from .pack_scalars import collect
from .pack_structs import encode_struct


def implied_tag(union: UnionType, value: object) -> int | None:
    """The first member that can hold an object's value; 0 for None."""
    for cls in type(value).__mro__:
        if cls in union.first_tags:
            return union.first_tags[cls]
    return 0 if value is None else None


def own_tags(values: Any) -> list[int] | None:
    """The tags of a reader's vector of unions, which its values may not tell."""
    if not getattr(values, "_tags", None):
        return None
    return [values._field.union.tags.read(values._buf, at)[0] for at in values._tags]


class UnionWriter:
    """Writes the values of one union field, and works out their tags."""

    def __init__(self, field: Field, packers: Packers) -> None:
        assert field.tag_field
        self._field, self._tag_field = field, field.tag_field
        self._union, self._label = field.union, field.label
        self._packers = packers

    def one(
        self, builder: Builder, value: Any, tag: Any, written: int
    ) -> tuple[int, int]:
        """The offset and the tag of a value; (0, 0) for None."""
        if tag is None and type(value) in self._union.first_tags:
            tag = self._union.first_tags[type(value)]
            member = self._union.members[tag]
            if type(member) is TableType and type(value) is member.object_class:
                try:
                    return self._packers(member)(builder, value), tag
                except (TypeError, ValueError) as error:
                    raise inside(self._label, error) from None
        else:
            tag = self._tag(value, tag, written)
        return self._write(builder, value, tag, written), tag

    def many(
        self, builder: Builder, values: Any, tags: Any, written: int
    ) -> tuple[int, int]:
        """The offsets of the vector of values and of the vector of tags."""
        label, tag_field = self._label, self._tag_field
        write_tags = writer_for(tag_field, self._packers)
        if values is None:
            if tags is not None:
                raise ValueError(f"{label}: there are tags, but no values")
            return 0, 0
        if type(values) is int:
            offset = checked_offset(values, written, label, "an iterable")
            if tags is None:
                raise ValueError(f"{label}: an offset needs {tag_field.label} too")
            tags_offset = write_tags(builder, tags, written)
        elif type(tags) is int:
            tags_offset = write_tags(builder, tags, written)
            offset = self.values(builder, values, written)
        else:
            tags = own_tags(values) if tags is None else tags
            values, written = listed(self._field, builder, values, written)
            tags = (
                [None] * len(values) if tags is None else as_list(tag_field, tags, True)
            )
            self._check_counts(len(values), len(tags))
            tags = collect(self._tag(*pair, written) for pair in zip(values, tags))
            tags_offset = write_tags(builder, tags, written)
            return self.values(builder, values, written), tags_offset
        if min(offset, tags_offset) < 4:
            raise ValueError(f"{label}: the offset is not that of a vector")
        buf = bytes_of(builder)
        counts = (read_uint32(buf, len(buf) - at)[0] for at in (offset, tags_offset))
        self._check_counts(*counts)
        return offset, tags_offset

    def values(self, builder: Builder, values: Any, written: int) -> int:
        """The offset of a vector of values, without their tags."""
        values, written = listed(self._field, builder, values, written)
        tag_of = partial(implied_tag, self._union)
        offsets = collect(self._write(builder, v, tag_of(v), written) for v in values)
        return write_offsets(builder, offsets, self._field.vector_alignment)

    def tags(self, builder: Builder, values: Any, written: int) -> int:
        """The offset of a vector of tags, from tags or from the values themselves."""
        values = own_tags(values) or values
        if not isinstance(values, bytes | bytearray):
            given = as_list(self._tag_field, values, True)
            tags = [implied_tag(self._union, value) for value in given]
            values = [value if tag is None else tag for value, tag in zip(given, tags)]
        return writer_for(self._tag_field, self._packers)(builder, values, written)

    def _check_counts(self, values: int, tags: int) -> None:
        if values != tags:
            raise ValueError(f"{self._label}: {values} values have {tags} tags")

    def _tag(self, value: Any, given: Any, written: int) -> int:
        union, label = self._union, self._label
        implied = implied_tag(union, value)
        if implied is None:
            checked_offset(value, written, label, f"a member of {union.name}")
        if given is None:
            if implied is None:
                raise ValueError(
                    f"{label}: an offset needs {self._tag_field.label} too"
                )
            return implied
        tag: int = checked(union.tags, given, self._tag_field.label)
        if implied is None and tag or tag == implied:
            return tag
        if not (implied and union.classes.get(tag) is union.classes[implied]):
            shown = "an offset" if implied is None else type(value).__name__
            problem = f"the tag {union.tags.members[tag]!r} contradicts the value"
            raise ValueError(f"{label}: {problem}, {shown}")
        return tag

    def _write(
        self, builder: Builder, value: Any, tag: int | None, written: int
    ) -> int:
        if value is None:
            return 0
        if type(value) is int or tag is None:
            expected = f"a member of {self._union.name}"
            return checked_offset(value, written, self._label, expected)
        match member := self._union.members[tag]:
            case TableType():
                value = as_object(member, value)
                try:
                    return self._packers(member)(builder, value)
                except (TypeError, ValueError) as error:
                    raise inside(self._label, error) from None
            case StringType():
                return write_string(self._field, builder, value, written)
            case StructType():
                data = encode_struct(member, value, self._label)
                return write_inline(builder, data, member.alignment)
