"""Picks the function that writes each field that is held by offset."""

from collections.abc import Callable
from typing import Any

from ..descriptors import Field, Kind
from ..wire.builder import Builder
from . import long_vectors
from .values import (
    Packers,
    checked_offset,
    nested_bytes,
    write_scalars,
    write_shared_string,
    write_string,
    write_strings,
    write_structs,
    write_table,
    write_tables,
)

# Takes the builder, a value or an offset, and `written`; returns an offset.
Writer = Callable[[Builder, Any, int], int]


def field_writer(field: Field, packers: Packers) -> Writer:
    label, alignment = field.label, field.vector_alignment
    element: Any = field.element
    nested, length_size = field.nested, field.length_size

    def write(builder: Builder, value: Any, written: int) -> int:
        if type(value) is int:
            offset = checked_offset(value, written, label, "an iterable")
            if length_size == 4:
                return offset
            size = field.element_size
            return long_vectors.widened(builder, offset, size, alignment, label)
        return write_values(builder, value, written)

    write_values: Writer
    match field.kind:
        case Kind.STRING:
            write_text = write_shared_string if field.shared else write_string
            return lambda b, value, written: write_text(b, value, written, label)
        case Kind.TABLE:
            return lambda b, value, written: write_table(
                b, value, written, label, element, packers
            )
        case Kind.BYTES | Kind.SCALAR_VECTOR:
            write_values = lambda b, values, written: write_scalars(
                b, nested_bytes(nested, values), label, element, alignment, length_size
            )
        case Kind.STRUCT_VECTOR:
            write_values = lambda b, values, written: write_structs(
                b, values, label, element, alignment, length_size
            )
        case Kind.STRING_VECTOR:
            write_values = lambda b, values, written: write_strings(
                b, values, written, label, alignment
            )
        case Kind.TABLE_VECTOR:
            write_values = lambda b, values, written: write_tables(
                b, values, written, label, element, packers, alignment
            )
        case Kind.UNION | Kind.UNION_TAG | Kind.UNION_VECTOR | Kind.UNION_TAG_VECTOR:
            raise TypeError(f"{label} is written with its other half")
        case Kind.SCALAR | Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
            raise TypeError(f"{label} is stored inline")
    return write
