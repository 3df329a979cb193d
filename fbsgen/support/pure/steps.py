"""The primitives under a table's `start`, `add_<field>` and `end`."""

from math import isnan
from typing import Any

from ..descriptors import Scalar
from ..errors import missing
from ..wire import builder as wire
from ..wire.builder import AddNumber, AddOffset, Builder
from ..wire.scalars import checked
from . import long_vectors
from .structs import encode_struct
from .values import checked_offset


def scalar_adder(scalar: Scalar[Any]) -> AddNumber:
    """A default of None marks an optional field, which also takes None."""

    def convert(
        builder: Builder, slot: int, value: Any, default: Any, label: str
    ) -> None:
        wire.open_slots(builder, label)
        if value is not None or default is not None:
            add(builder, slot, checked(scalar, value, label), default, label)

    def add_float(
        builder: Builder, slot: int, value: Any, default: Any, label: str
    ) -> None:
        if type(value) is not float:
            convert(builder, slot, value, default, label)
            return
        # Only the bytes show the sign of zero, and which doubles round to a float.
        try:
            is_default = default is not None and (
                pack(value) == pack(default) or isnan(value) and isnan(default)
            )
        except OverflowError:
            is_default = False
        if not is_default or wire.forces_defaults(builder):
            add_number(builder, slot, value, None, label)
        else:
            wire.open_slots(builder, label)

    pack = scalar.pack
    usual = float if scalar.is_float else bool if scalar.is_bool else int
    add_number = wire.number_adder(scalar.code, usual, convert)
    add = add_float if scalar.is_float else add_number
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
        add_offset64(
            builder, slot, long_vectors.widened(builder, offset, 0, 0, label), label
        )


def add_struct(builder: Builder, slot: int, value: Any, cls: Any, label: str) -> None:
    record = cls._descriptor
    if wire.add_last_struct(builder, slot, value, record.size):
        return
    slots = wire.open_slots(builder, label)
    if type(value) is int:
        raise ValueError(f"{label}: a struct must be created right before it is added")
    if value is not None:
        data = encode_struct(record, value, label)
        slots[slot] = wire.write_inline(builder, data, record.alignment)


def require(builder: Builder, slot: int, label: str) -> None:
    """Refuse to end a table that lacks this field."""
    slots = wire.open_slots(builder, label.partition(".")[0])
    if slot >= len(slots) or not slots[slot]:
        raise missing(label)
