"""The primitives under a table's `start`, `add_<field>`, `end` and vector helpers."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from math import isnan
from typing import Any

from ..bad_values import missing, wrong_type
from ..descriptors import UINT32, Field, Kind, Scalar
from ..errors import too_deep
from ..wire import builder as wire
from ..wire.builder import AddNumber, AddOffset, Builder
from ..wire.inputs import can_pack, checked_offset
from ..wire.reading import read_uint32
from ..wire.scalars import checked


def scalar_adder(scalar: Scalar[Any]) -> AddNumber:
    """A default of None marks an optional field, which also takes None."""

    def convert(b: Builder, slot: int, value: Any, default: Any, label: str) -> None:
        wire.open_slots(b, label)
        if value is None and default is None:
            return
        value = checked(scalar, value, label)
        # Only the bytes show the sign of zero, and which doubles round to a float.
        is_default = default is not None and scalar.pack(value) == scalar.pack(default)
        is_default = is_default or isnan(value) and default and isnan(default)
        if not is_default or wire.forces_defaults(b):
            add(b, slot, value, None, label)

    usual = float if scalar.is_float else bool if scalar.is_bool else int
    add = wire.number_adder(scalar.code, usual, convert, rounds=scalar.is_float)
    return add


def _refuse_offset(builder: Builder, slot: int, offset: Any, label: str) -> None:
    wire.open_slots(builder, label)
    if offset is not None:
        expected = "the offset of something written before start()"
        checked_offset(offset, wire.size_of(builder), label, expected)


add_offset: AddOffset = wire.offset_adder("I", _refuse_offset)
add_offset64: AddOffset = wire.offset_adder("Q", _refuse_offset)


def add_vector64(builder: Builder, slot: int, offset: Any, label: str) -> None:
    _refuse_offset(builder, slot, offset, label)
    if offset is not None:
        from ..wire.long_vectors import known_offset

        add_offset64(builder, slot, known_offset(builder, offset, label), label)


def add_struct(builder: Builder, slot: int, value: Any, cls: Any, label: str) -> None:
    record = cls._descriptor
    if wire.add_last_struct(builder, slot, value, record.size):
        return
    slots = wire.open_slots(builder, label)
    if type(value) is int:
        raise ValueError(f"{label}: a struct must be created right before it is added")
    if value is not None:
        from .pack_structs import encode_struct

        data = encode_struct(record, value, label)
        slots[slot] = wire.write_inline(builder, data, record.alignment)


def require(builder: Builder, slot: int, label: str) -> None:
    """Refuse to end a table that lacks this field."""
    slots = wire.open_slots(builder, label.partition(".")[0])
    if slot >= len(slots) or not slots[slot]:
        raise missing(label)


def pair_union(builder: Builder, slot: int, tag_size: int, label: str) -> None:
    """Leave a union's tag and value both in the open table, or neither.

    A `tag_size` of 0 stands for a vector of unions, whose halves must be equally long.
    """
    slots = wire.open_slots(builder, label.partition(".")[0])
    tag, value = (*slots[slot - 1 : slot + 1], 0, 0)[:2]
    buf = wire.bytes_of(builder)
    if tag and tag_size and not any(buf[len(buf) - tag : len(buf) - tag + tag_size]):
        tag = slots[slot - 1] = 0
    if bool(tag) != bool(value):
        has, lacks = ("tag", "value") if tag else ("value", "tag")
        raise ValueError(f"{label}: the union has a {has}, but no {lacks}")
    if tag and not tag_size:
        tags, values = (_vector_length(buf, len(buf) - at) for at in (tag, value))
        if tags != values:
            raise ValueError(f"{label}: {values} values have {tags} tags")


def _vector_length(buf: bytearray, field_position: int) -> int:
    start = field_position + read_uint32(buf, field_position)[0]
    return int(read_uint32(buf, start)[0])


def create_vector(
    b: Builder, values: Any, kind: Kind, type_: Any, label: str, **options: Any
) -> int:
    """`options` are `sort`, and those of the field that shape its vector."""
    written = wire.idle_size(b)
    # The commonest vector, a short list of numbers, skips the search for its writer.
    if type(values) is list and type(type_) is Scalar and len(values) < 16:
        code, size = type_.code, type_.size
        is_plain = not options and (code not in "fd?" or can_pack(type_, values))
        if is_plain and (
            at := wire.write_numbers(b, values, code, size, size & 8 or 4)
        ):
            return at
    if type(values) is int:
        raise wrong_type(label, "an iterable", values)
    try:
        return _vector(kind, type_, label, **options)[1](b, values, written)
    except RecursionError:
        raise too_deep(label) from None


def start_vector(
    builder: Builder, count: int, kind: Kind, type_: Any, label: str, **options: Any
) -> int:
    field = _vector(kind, type_, label, **options)[0]
    if type(count) is not int or count < 0:
        count = checked(UINT32, count, label)
    size = field.element_size
    offset = wire.open_vector(builder, count, size, field.vector_alignment)
    if field.length_size == 8:
        from ..wire.long_vectors import note_started

        note_started(builder, offset + count * size + 4, field)
    return offset


@lru_cache(4096)
def _vector(
    kind: Kind, type_: Any, label: str, sort: bool = True, **options: Any
) -> tuple[Field, Callable[[Builder, Any, int], int]]:
    """The field whose elements a vector helper writes, and its writer."""
    from .pack_offset_values import writer_for
    from .pack_tables import packer
    from .pack_unions import UnionWriter

    field = vector_field(kind, type_, label, **options)
    if not field.tag_field:
        return field, writer_for(field, packer, sort)
    union = UnionWriter(field, packer)
    if kind is Kind.UNION_VECTOR:
        return field, union.values
    return field.tag_field, union.tags


def vector_field(kind: Kind, type_: Any, label: str, **options: Any) -> Field:
    """The field that a vector helper describes or, for tags, their union's field."""
    if kind in (Kind.UNION_VECTOR, Kind.UNION_TAG_VECTOR):
        options["tag_field"] = Field.of(Kind.UNION_TAG_VECTOR, type_, label=label)
        kind = Kind.UNION_VECTOR
    return Field.of(kind, type_, label=label, **options)
