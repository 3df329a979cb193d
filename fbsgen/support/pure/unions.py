"""Writes unions, alone and in vectors."""

from typing import Any

from ..descriptors import StringType, StructType, TableType, UnionType
from ..wire.builder import Builder, bytes_of, write_inline, write_offsets
from ..wire.reading import read_uint32
from ..wire.scalars import checked
from .elements import as_list
from .structs import encode_struct
from .values import Packers, checked_offset, refreshed, write_scalars, write_string


def implied_tag(union: UnionType, value: object) -> int | None:
    """The first member that can hold an object's value; 0 for None."""
    for cls in type(value).__mro__:
        if cls in union.first_tags:
            return union.first_tags[cls]
    return 0 if value is None else None


def write_tags(builder: Builder, values: Any, label: str, union: UnionType) -> int:
    """Write a vector of tags, from tags or from the values themselves."""
    if not hasattr(values, "tolist") and not isinstance(values, bytes | bytearray):
        values = [
            value if (tag := implied_tag(union, value)) is None else tag
            for value in as_list(values, label, union.tags.name)
        ]
    return write_scalars(builder, values, label, union.tags, max(union.tags.size, 4))


class UnionWriter:
    """Writes the values of one union field, and works out their tags."""

    def __init__(
        self, union: UnionType, label: str, packers: Packers, alignment: int
    ) -> None:
        self._union = union
        self._label = label
        self._tag_label = f"{label}_type"
        self._packers = packers
        self._alignment = alignment

    def one(
        self, builder: Builder, value: Any, tag: Any, written: int
    ) -> tuple[int, int]:
        """The offset and the tag of a value; (0, 0) for None."""
        if tag is None and type(value) in self._union.first_tags:
            tag = self._union.first_tags[type(value)]
            member = self._union.members[tag]
            if type(member) is TableType:
                return self._packers(member)(builder, value), tag
        else:
            tag = self._tag(value, tag, written)
        return self._write(builder, value, tag, written), tag

    def many(
        self, builder: Builder, values: Any, tags: Any, written: int
    ) -> tuple[int, int]:
        """The offsets of the vector of values and of the vector of tags."""
        label, union = self._label, self._union
        if values is None:
            if tags is not None:
                raise ValueError(f"{label}: there are tags, but no values")
            return 0, 0
        if type(values) is int:
            offset = checked_offset(values, written, label, "an iterable")
            if tags is None:
                raise ValueError(f"{label}: an offset needs {self._tag_label} too")
            tags_offset = self._write_tags(builder, tags, written)
        elif type(tags) is int:
            tags_offset = self._write_tags(builder, tags, written)
            offset = self.values(builder, values, written)
        else:
            values = as_list(values, label, union.name)
            written = refreshed(builder, written)
            tags = [None] * len(values) if tags is None else tags
            tags = as_list(tags, self._tag_label, union.tags.name)
            self._check_counts(len(values), len(tags))
            pairs = zip(values, tags, strict=True)
            tags = [self._tag(value, tag, written) for value, tag in pairs]
            tags_offset = self._write_tags(builder, tags, written)
            return self.values(builder, values, written), tags_offset
        buf = bytes_of(builder)
        counts = (read_uint32(buf, len(buf) - at)[0] for at in (offset, tags_offset))
        self._check_counts(*counts)
        return offset, tags_offset

    def values(self, builder: Builder, values: Any, written: int) -> int:
        """The offset of a vector of values, without their tags."""
        values = as_list(values, self._label, self._union.name)
        written = refreshed(builder, written)
        offsets = [
            self._write(builder, value, implied_tag(self._union, value), written)
            for value in values
        ]
        return write_offsets(builder, offsets, self._alignment)

    def _write_tags(self, builder: Builder, tags: Any, written: int) -> int:
        if type(tags) is int:
            return checked_offset(tags, written, self._tag_label, "an iterable")
        scalar = self._union.tags
        return write_scalars(
            builder, tags, self._tag_label, scalar, max(scalar.size, 4)
        )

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
                raise ValueError(f"{label}: an offset needs {self._tag_label} too")
            return implied
        tag: int = checked(union.tags, given, self._tag_label)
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
                return self._packers(member)(builder, value)
            case StringType():
                return write_string(builder, value, written, self._label)
            case StructType():
                data = encode_struct(member, value, self._label)
                return write_inline(builder, data, member.alignment)
