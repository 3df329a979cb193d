"""The builder helpers `create_<field>_vector` and `start_<field>_vector`."""

from collections.abc import Callable
from typing import Any

from . import long_vectors
from .buffer import Builder, grow, size_of
from .errors import too_deep, wrong_type
from .model import Field, TableType
from .scalars import UINT32
from .union_writing import UnionWriter
from .value_writing import Writer, writer_for


def vector_makers(table: TableType) -> dict[str, Callable[..., int]]:
    return {f.name: _vector_maker(f) for f in table.fields if f.is_vector}


def _vector_maker(field: Field) -> Callable[..., int]:
    write_sorted: Writer
    write_unsorted: Writer
    if field.tag:
        write_sorted = write_unsorted = UnionWriter(field).values
    elif field.tagged:
        write_sorted = write_unsorted = UnionWriter(field.tagged).tags
    else:
        write_sorted, write_unsorted = writer_for(field), writer_for(field, sort=False)

    def create(builder: Builder, values: Any, sort: bool = True) -> int:
        if builder.nested:
            builder.assertNotNested()
        if type(values) is int:
            raise wrong_type(field.label, "an iterable", values)
        write = write_sorted if sort else write_unsorted
        try:
            return write(builder, values, len(builder.Bytes) - builder.head)
        except RecursionError:
            raise too_deep(field.label) from None

    return create


def vector_starters(table: TableType) -> dict[str, Callable[[Builder, int], int]]:
    return {f.name: _vector_starter(f) for f in table.fields if f.is_vector}


def _vector_starter(field: Field) -> Callable[[Builder, int], int]:
    size = field.element_size

    def start(builder: Builder, count: int) -> int:
        if type(count) is not int or count < 0:
            count = UINT32.check(count, field.label)
        if builder.nested:
            builder.assertNotNested()
        alignment = field.vector_alignment
        # `EndVector` writes the length without looking for room.
        needed = count * size + alignment + 8
        if builder.head < needed:
            grow(builder, needed)
        builder.Pad(-(size_of(builder) + count * size) % alignment)
        builder.minalign = max(builder.minalign, alignment)
        builder.nested = True
        builder.vectorNumElems = count
        offset = size_of(builder)
        if field.length_size == 8:
            long_vectors.note_started(builder, offset + count * size + 4, field)
        return offset

    return start
