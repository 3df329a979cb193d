"""Builds a table step by step: `start`, `add_<field>`, `end` and the vector helpers."""

# mypy: implicit-reexport

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from math import isnan
from typing import TYPE_CHECKING, Any

from ..deferred import Deferred
from ..descriptors import SINGLE, UINT32, Field, Scalar, TableType
from ..errors import too_deep
from ..first_use import cached_property
from ..wire import builder as wire
from ..wire.builder import Builder, tables


def _bad_values() -> object:
    from .. import bad_values

    return bad_values


def _inputs() -> object:
    from ..wire import inputs

    return inputs


def _scalars() -> object:
    from ..wire import scalars

    return scalars


def _offsets() -> object:
    from ..wire import offsets

    return offsets


def _union_offsets() -> object:
    from ..wire import union_offsets

    return union_offsets


# A program that only reads never needs these.
if TYPE_CHECKING:
    from .. import bad_values
    from ..wire import inputs, offsets, scalars, union_offsets
else:
    bad_values = Deferred(_bad_values)
    inputs, scalars = Deferred(_inputs), Deferred(_scalars)
    offsets, union_offsets = Deferred(_offsets), Deferred(_union_offsets)


class Steps:
    """The step-by-step part of a table's codec. A field is named by its slot."""

    _compound: TableType

    @cached_property
    def start(self) -> Callable[[Builder], None]:
        from ..wire.field_vectors import table_starter

        return table_starter(self._compound)

    @cached_property
    def add_offset(self) -> Callable[..., None]:
        from ..wire.field_vectors import offset_adder

        return offset_adder(self._compound, self._refuse_offset)

    def _refuse_offset(self, builder: Builder, slot: int, offset: Any, _: str) -> None:
        """Say why an offset cannot be added. None is no fault: it adds nothing."""
        field, written = self._compound.by_slot[slot], wire.size_of(builder)
        tables.open_slots(builder, field.label)
        if offset is not None:
            expected = "the offset of something written before start()"
            inputs.checked_offset(offset, written, field.label, expected)
            offsets.check_field(builder, field, offset, written)

    def _check_root(self, builder: Builder, root: Any, written: int) -> None:
        table = self._compound
        if type(root) is not int or not 0 < root <= written:
            inputs.checked_offset(
                root, written, table.label, "the offset of the root table"
            )
        if not offsets.is_table(builder, wire.bytes_of(builder), root, written):
            raise offsets.nothing_at(root, table.name, table.label)

    def add_key(self, builder: Builder, slot: int, value: Any) -> None:
        """Add a numeric key, which is stored even at its default."""
        field = self._compound.by_slot[slot]
        if value is None:
            scalars.checked(field.scalar, value, field.label)
        self._add_key(builder, slot, value, None, field.label)

    @cached_property
    def _add_key(self) -> tables.AddNumber:
        assert self._compound.key
        return scalar_adder(self._compound.key.scalar)

    @cached_property
    def add_struct(self) -> Callable[[Builder, int, Any], None]:
        sizes = {field.slot: field.size for field in self._compound.fields}
        return tables.struct_adder(sizes, self._write_struct)

    def _write_struct(self, builder: Builder, slot: int, value: Any) -> None:
        field = self._compound.by_slot[slot]
        slots = tables.open_slots(builder, field.label)
        if type(value) is int:
            problem = "a struct must be created right before it is added"
            raise bad_values.bad_value("bad_offset", field.label, problem)
        if value is not None:
            from .pack_structs import encode_struct

            data = encode_struct(field.struct, value, field.label)
            slots[slot] = wire.write_inline(builder, data, field.alignment)

    @cached_property
    def _checked_at_end(self) -> list[Field]:
        """The unions and required fields, tags aside, and last a numeric key."""
        fields = [field for field in self._compound.fields if not field.is_tag]
        keys = [field for field in fields if field.stores_default]
        return [field for field in fields if field.tag_field or field.required] + keys

    @cached_property
    def end(self) -> Callable[[Builder], int]:
        return self._check_and_end if self._checked_at_end else self._end

    @cached_property
    def _end(self) -> Callable[[Builder], int]:
        return tables.table_ender(self._compound.label)

    def _check_and_end(self, builder: Builder) -> int:
        slots = tables.open_slots(builder, self._compound.label)
        for field in self._checked_at_end:
            if field.tag_field:
                _check_union(field, builder, slots)
            if field.slot < len(slots) and slots[field.slot]:
                continue
            if field.stores_default and field.slot < len(slots):
                self.add_key(builder, field.slot, field.default)
            elif field.required or field.stores_default:
                raise bad_values.missing(field.label)
        return self._end(builder)

    @cached_property
    def _plain(self) -> dict[int, tuple[Scalar[Any], str, int, int] | None]:
        """By slot: how to pack its numbers, if it is a plain vector of those."""
        return {
            f.slot: (
                (f.element, f.element.code, f.element.size, f.vector_alignment)
                if isinstance(f.element, Scalar)
                and f.width.length == 4
                and not f.is_tag
                else None
            )
            for f in self._compound.fields
        }

    def create_vector(
        self, builder: Builder, slot: int, values: Any, sort: bool = True
    ) -> int:
        written = wire.idle_size(builder)
        # The commonest vector, a short list of numbers, skips the search for its writer.
        if type(values) is list and len(values) < 16 and (found := self._plain[slot]):
            scalar, code, size, alignment = found
            if inputs.can_pack(scalar, values) and (
                offset := wire.write_numbers(builder, values, code, size, alignment)
            ):
                return offset
        table = self._compound
        if type(values) is int:
            raise bad_values.wrong_type(
                table.by_slot[slot].label, "an iterable", values
            )
        try:
            offset = _vector_writer(table, slot, sort)(builder, values, written)
        except RecursionError:
            raise too_deep(table.by_slot[slot].label) from None
        # An empty nested buffer needs an offset too, which `add_<field>` leaves out.
        return offset or _write_empty(builder, table.by_slot[slot])

    @cached_property
    def _open_vector(self) -> Callable[[Builder, Field, int], int]:
        from ..wire.field_vectors import open_vector

        return open_vector

    def start_vector(self, builder: Builder, slot: int, count: int) -> int:
        field = self._compound.by_slot[slot]
        if type(count) is not int or count < 0:
            count = scalars.checked(UINT32, count, field.label)
        return self._open_vector(builder, field, count)


def scalar_adder(scalar: Scalar[Any]) -> tables.AddNumber:
    """Adds a scalar. A default of None marks an optional field, which takes None."""

    def convert(b: Builder, slot: int, value: Any, default: Any, label: str) -> None:
        tables.open_slots(b, label)
        if value is None and default is None:
            return
        value = scalars.checked(scalar, value, label)
        # The bytes are compared, as -0.0 == 0.0 and many doubles round to one float.
        is_default = default is not None and scalar.pack(value) == scalar.pack(default)
        is_default = is_default or isnan(value) and default and isnan(default)
        if not is_default or wire.forces_defaults(b):
            add(b, slot, value, None, label)

    usual = float if scalar.is_float else bool if scalar.is_bool else int
    add = tables.number_adder(scalar.code, usual, convert, rounds=scalar.is_float)
    return add


def _write_empty(builder: Builder, field: Field) -> int:
    from ..wire.field_vectors import write_elements

    return write_elements(builder, field, b"")


def _check_union(field: Field, builder: Builder, slots: list[int]) -> None:
    """The open table must have a tag and a value that agree, or have neither."""
    tag, value = (*slots[field.slot - 1 : field.slot + 1], 0, 0)[:2]
    buf = wire.bytes_of(builder)
    if tag and field.shape is SINGLE and not field.union.tags.read(buf, -tag)[0]:
        # The runtime's own calls can store the tag NONE, which counts as no tag.
        tag = slots[field.slot - 1] = 0
    if bool(tag) != bool(value):
        has, lacks = ("tag", "value") if tag else ("value", "tag")
        problem = f"the union has a {has}, but no {lacks}"
        raise bad_values.bad_value("bad_tag", field.label, problem)
    if not tag:
        return
    offset, written = offsets.followed(buf, value), wire.size_of(builder)
    if field.shape is SINGLE:
        number = field.union.tags.read(buf, -tag)[0]
        union_offsets.check_member(builder, field, number, offset, written)
        return
    # The runtime's own calls may have added the two vectors, with no check.
    assert field.tag_field
    tags_offset = offsets.followed(buf, tag)
    for half, vector in ((field.tag_field, tags_offset), (field, offset)):
        inputs.checked_offset(vector, written, half.label, "an offset")
        offsets.check_field(builder, half, vector, written)
    tags = union_offsets.stored_tags(field, buf, tags_offset)
    if (count := offsets.vector_length(buf, offset)) != len(tags):
        problem = f"{count} values have {len(tags)} tags"
        raise bad_values.bad_value("wrong_length", field.label, problem)
    union_offsets.check_members(builder, field, tags, offset)


@cache
def _vector_writer(table: TableType, slot: int, sort: bool) -> Callable[..., int]:
    from .pack_offset_values import writer_for
    from .pack_tables import packer
    from .pack_unions import UnionWriter

    field = table.by_slot[slot]
    if field.is_tag:
        return UnionWriter(table.by_slot[slot + 1], packer).tags
    if field.tag_field:
        return UnionWriter(field, packer).values
    return writer_for(field, packer, sort)
