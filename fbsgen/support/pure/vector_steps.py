"""The primitives under `create_<field>_vector` and `start_<field>_vector`."""

from typing import Any

from ..descriptors import UINT32, Scalar
from ..errors import too_deep, wrong_type
from ..wire.builder import Builder, idle_size, open_vector
from ..wire.scalars import checked
from . import long_vectors
from .pack import table_packer
from .unions import UnionWriter, write_tags
from .values import (
    nested_bytes,
    write_scalars,
    write_strings,
    write_structs,
    write_tables,
)


def _begin(builder: Builder, values: Any, label: str) -> int:
    written = idle_size(builder)
    if type(values) is int:
        raise wrong_type(label, "an iterable", values)
    return written


def create_scalar_vector(
    builder: Builder,
    values: Any,
    scalar: Scalar[Any],
    alignment: int,
    label: str,
    length_size: int = 4,
) -> int:
    _begin(builder, values, label)
    return write_scalars(builder, values, label, scalar, alignment, length_size)


def create_struct_vector(
    builder: Builder,
    values: Any,
    cls: Any,
    alignment: int,
    label: str,
    sort: bool,
    length_size: int = 4,
) -> int:
    _begin(builder, values, label)
    record = cls._descriptor
    return write_structs(builder, values, label, record, alignment, length_size, sort)


def create_string_vector(
    builder: Builder, values: Any, alignment: int, label: str
) -> int:
    written = _begin(builder, values, label)
    return write_strings(builder, values, written, label, alignment)


def create_table_vector(
    builder: Builder, values: Any, cls: Any, alignment: int, label: str, sort: bool
) -> int:
    written, table = _begin(builder, values, label), cls._descriptor
    try:
        return write_tables(
            builder, values, written, label, table, table_packer, alignment, sort
        )
    except RecursionError:
        raise too_deep(label) from None


def create_union_vector(
    builder: Builder, values: Any, tags: Any, alignment: int, label: str
) -> int:
    written = _begin(builder, values, label)
    writer = UnionWriter(tags._union, label, table_packer, alignment)
    try:
        return writer.values(builder, values, written)
    except RecursionError:
        raise too_deep(label) from None


def create_tag_vector(builder: Builder, values: Any, tags: Any, label: str) -> int:
    _begin(builder, values, label)
    return write_tags(builder, values, label, tags._union)


def start_vector(
    builder: Builder,
    count: int,
    element_size: int,
    alignment: int,
    label: str,
    length_size: int = 4,
) -> int:
    if type(count) is not int or count < 0:
        count = checked(UINT32, count, label)
    offset = open_vector(builder, count, element_size, alignment)
    if length_size == 8:
        end = offset + count * element_size + 4
        long_vectors.note_started(builder, end, element_size, alignment, label)
    return offset


def nested_buffer(root: Any, values: Any) -> Any:
    """The bytes of an object of this root table; anything else as it is."""
    return nested_bytes(root._descriptor, values)


def nested_alignment(root: Any, least: int) -> int:
    """The alignment that a nested buffer with this root table may need."""
    alignment: int = root._descriptor.buffer_alignment
    return max(alignment, least)
