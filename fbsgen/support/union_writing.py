"""Writes unions, alone and in vectors."""

from typing import Any

from .buffer import Builder, checked_offset, refreshed, write_inline
from .elements import as_list
from .errors import relabelled
from .model import Field, StringType, TableType, UnionType
from .scalars import read_uint32
from .value_writing import offsets_writer, string_writer, writer_for


class UnionWriter:
    """Writes the values of one union field, and works out their tags."""

    def __init__(self, field: Field) -> None:
        assert isinstance(field.element, UnionType) and field.tag
        self._field = field
        self._tag_field = field.tag
        self._union = field.element
        self._write_string = string_writer(field.label)
        if field.is_vector:
            self._write_tags = writer_for(field.tag)
            self._write_offsets = offsets_writer(field)
        self._first_tables = {
            member.plain: (member, tag)
            for tag, member in reversed(self._union.members.items())
            if isinstance(member, TableType)
        }

    def one(
        self, builder: Builder, value: Any, tag: Any, written: int
    ) -> tuple[int, int]:
        """The offset and the tag of a value; (0, 0) for None."""
        if tag is None and type(value) in self._first_tables:
            table, tag = self._first_tables[type(value)]
            return table.pack(builder, value), tag
        tag = self._tag(value, tag, written)
        return self._write(builder, value, tag, written), tag

    def many(
        self, builder: Builder, values: Any, tags: Any, written: int
    ) -> tuple[int, int]:
        """The offsets of the vector of values and of the vector of tags."""
        label, tag_label = self._field.label, self._tag_field.label
        if values is None:
            if tags is not None:
                raise ValueError(f"{label}: there are tags, but no values")
            return 0, 0
        if type(values) is int:
            offset = checked_offset(values, written, label, "an iterable")
            if tags is None:
                raise ValueError(f"{label}: an offset needs {tag_label} too")
            tags_offset = self._write_tags(builder, tags, written)
        elif type(tags) is int:
            tags_offset = self._write_tags(builder, tags, written)
            offset = self.values(builder, values, written)
        else:
            values = as_list(self._field, values)
            written = refreshed(builder, written)
            tags = (
                [None] * len(values) if tags is None else as_list(self._tag_field, tags)
            )
            self._check_counts(len(values), len(tags))
            tags = [
                self._tag(*pair, written) for pair in zip(values, tags, strict=True)
            ]
            tags_offset = self._write_tags(builder, tags, written)
            return self.values(builder, values, written), tags_offset
        buf = builder.Bytes
        self._check_counts(
            *(read_uint32(buf, len(buf) - o)[0] for o in (offset, tags_offset))
        )
        return offset, tags_offset

    def values(self, builder: Builder, values: Any, written: int) -> int:
        """The offset of a vector of values, without their tags."""
        values = as_list(self._field, values)
        written = refreshed(builder, written)
        implied = self._union.tag_for
        offsets = [self._write(builder, v, implied(v), written) for v in values]
        return self._write_offsets(builder, offsets)

    def tags(self, builder: Builder, values: Any, written: int) -> int:
        """The offset of a vector of tags, from tags or from the values themselves."""
        if not hasattr(values, "tolist") and not isinstance(values, bytes | bytearray):
            implied = self._union.tag_for
            values = [
                value if (tag := implied(value)) is None else tag
                for value in as_list(self._tag_field, values)
            ]
        return self._write_tags(builder, values, written)

    def _check_counts(self, values: int, tags: int) -> None:
        if values != tags:
            raise ValueError(f"{self._field.label}: {values} values have {tags} tags")

    def _tag(self, value: Any, given: Any, written: int) -> int:
        union, label = self._union, self._field.label
        implied = union.tag_for(value)
        if implied is None:
            checked_offset(value, written, label, f"a member of {union.name}")
        if given is None:
            if implied is None:
                raise ValueError(
                    f"{label}: an offset needs {self._tag_field.label} too"
                )
            return implied
        tag: int = union.tags.check(given, self._tag_field.label)
        if implied is None and tag or tag == implied:
            return tag
        if not (implied and union.classes.get(tag) is union.classes[implied]):
            shown = "an offset" if implied is None else type(value).__name__
            named = union.tags.members[tag]
            raise ValueError(
                f"{label}: the tag {named!r} contradicts the value, {shown}"
            )
        return tag

    def _write(
        self, builder: Builder, value: Any, tag: int | None, written: int
    ) -> int:
        label = self._field.label
        if value is None:
            return 0
        if type(value) is int or tag is None:
            expected = f"a member of {self._union.name}"
            return checked_offset(value, written, label, expected)
        member = self._union.members[tag]
        if isinstance(member, TableType):
            return member.pack(builder, value)
        if isinstance(member, StringType):
            return self._write_string(builder, value, written)
        try:
            return write_inline(builder, member.encode(value), member.alignment)
        except (TypeError, ValueError) as error:
            raise relabelled(label, error) from None
