"""Builds a table step by step: `start`, `add_<field>`, `end` and the vector helpers."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property
from math import isnan
from typing import Any

from ..bad_values import bad_value, missing, wrong_type
from ..descriptors import SINGLE, UINT32, Field, Scalar, TableType
from ..errors import too_deep
from ..wire import builder as wire
from ..wire.builder import AddNumber, Builder
from ..wire.inputs import checked_offset
from ..wire.reading import read_uint32
from ..wire.scalars import checked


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
        label = self._compound.by_slot[slot].label
        wire.open_slots(builder, label)
        if offset is not None:
            expected = "the offset of something written before start()"
            checked_offset(offset, wire.size_of(builder), label, expected)

    def add_struct(self, builder: Builder, slot: int, value: Any) -> None:
        field = self._compound.by_slot[slot]
        if wire.add_last_struct(builder, slot, value, field.size):
            return
        slots = wire.open_slots(builder, field.label)
        if type(value) is int:
            problem = "a struct must be created right before it is added"
            raise bad_value("bad_offset", field.label, problem)
        if value is not None:
            from .pack_structs import encode_struct

            data = encode_struct(field.struct, value, field.label)
            slots[slot] = wire.write_inline(builder, data, field.alignment)

    @cached_property
    def _checked_at_end(self) -> tuple[list[Field], list[Field]]:
        """The unions, and the required fields. A union answers for its tag."""
        fields = [field for field in self._compound.fields if not field.is_tag]
        return [f for f in fields if f.tag_field], [f for f in fields if f.required]

    def end(self, builder: Builder) -> int:
        label, (unions, required) = self._compound.label, self._checked_at_end
        if unions or required:
            slots = wire.open_slots(builder, label)
            for field in unions:
                _check_halves(field, builder, slots)
            for field in required:
                if field.slot >= len(slots) or not slots[field.slot]:
                    raise missing(field.label)
        return wire.end_table(builder, label)

    def create_vector(
        self, builder: Builder, slot: int, values: Any, sort: bool = True
    ) -> int:
        written, table = wire.idle_size(builder), self._compound
        if type(values) is int:
            raise wrong_type(table.by_slot[slot].label, "an iterable", values)
        try:
            return _vector_writer(table, slot, sort)(builder, values, written)
        except RecursionError:
            raise too_deep(table.by_slot[slot].label) from None

    @cached_property
    def _open_vector(self) -> Callable[[Builder, Field, int], int]:
        from ..wire.field_vectors import open_vector

        return open_vector

    def start_vector(self, builder: Builder, slot: int, count: int) -> int:
        field = self._compound.by_slot[slot]
        if type(count) is not int or count < 0:
            count = checked(UINT32, count, field.label)
        return self._open_vector(builder, field, count)


def scalar_adder(scalar: Scalar[Any]) -> AddNumber:
    """Adds a scalar. A default of None marks an optional field, which takes None."""

    def convert(b: Builder, slot: int, value: Any, default: Any, label: str) -> None:
        wire.open_slots(b, label)
        if value is None and default is None:
            return
        value = checked(scalar, value, label)
        # The bytes are compared, as -0.0 == 0.0 and many doubles round to one float.
        is_default = default is not None and scalar.pack(value) == scalar.pack(default)
        is_default = is_default or isnan(value) and default and isnan(default)
        if not is_default or wire.forces_defaults(b):
            add(b, slot, value, None, label)

    usual = float if scalar.is_float else bool if scalar.is_bool else int
    add = wire.number_adder(scalar.code, usual, convert, rounds=scalar.is_float)
    return add


def _check_halves(field: Field, builder: Builder, slots: list[int]) -> None:
    """Refuse a union unless the open table has its tag and its value, or neither."""
    tag, value = (*slots[field.slot - 1 : field.slot + 1], 0, 0)[:2]
    buf = wire.bytes_of(builder)
    if tag and field.shape is SINGLE and not field.union.tags.read(buf, -tag)[0]:
        # The runtime's own calls can store the tag NONE, which counts as no tag.
        tag = slots[field.slot - 1] = 0
    if bool(tag) != bool(value):
        has, lacks = ("tag", "value") if tag else ("value", "tag")
        problem = f"the union has a {has}, but no {lacks}"
        raise bad_value("bad_tag", field.label, problem)
    if tag and field.shape is not SINGLE:
        tags, values = (_vector_length(buf, len(buf) - at) for at in (tag, value))
        if tags != values:
            problem = f"{values} values have {tags} tags"
            raise bad_value("wrong_length", field.label, problem)


def _vector_length(buf: bytearray, field_position: int) -> int:
    start = field_position + read_uint32(buf, field_position)[0]
    return int(read_uint32(buf, start)[0])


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
