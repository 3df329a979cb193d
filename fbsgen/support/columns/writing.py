"""Writes a vector of tables or structs from columns, with no loop over the rows.

Every table gets a row of the same layout. Vtables then hide the fields that are
absent or at their default, so a reader sees what `create` would have given it.
"""

from collections.abc import Mapping
from typing import Any

from ..descriptors import Field, Kind, RecordType, StructType, TableType
from ..errors import missing
from ..pure.arrays import dtype_of, numpy
from ..pure.elements import collect
from ..pure.keys import sort_structs, sort_tables
from ..pure.pack import packer
from ..pure.unions import UnionWriter
from ..pure.values import writer_for
from ..wire import builder as wire
from ..wire.builder import Builder, size_of, write_inline, write_vector
from ..wire.inputs import column_offsets
from .input import Column, Members, arrange, inline_column, struct_column, with_nones

# Patterns of presence are numbered again before their codes could overflow.
_FIELDS_PER_CODE = 30


def write_columns(
    record: RecordType, builder: Builder, columns: Mapping[str, Any], sort: bool
) -> int:
    numpy()
    wire.idle_size(builder)
    given, count = arrange(record, columns)
    if isinstance(record, StructType):
        return _write_structs(record, builder, given, count, sort)
    assert isinstance(record, TableType)
    stored = _stored_columns(record, builder, given, count)
    tables = _write_rows(record, builder, stored, count)
    if sort and record.key in stored:
        tables = _in_key_order(record, builder, tables, stored)
    first = (size_of(builder) + 4 * count + 3) & -4
    offsets = first - 4 * numpy().arange(count) - tables
    return write_vector(builder, offsets.astype("<u4").tobytes(), count, 4)


def _write_structs(
    record: StructType, builder: Builder, given: Members, count: int, sort: bool
) -> int:
    values, gaps = struct_column(record, given, count)
    if gaps is not None:
        raise ValueError(f"{record.label}: a vector of structs cannot have gaps")
    data = values.tobytes()
    if sort and record.key:
        data = sort_structs(record, data)
    return write_vector(builder, data, count, max(record.alignment, 4))


def _stored_columns(
    table: TableType, builder: Builder, given: Members, count: int
) -> dict[Field, Column]:
    """The columns with something to store; what is held by offset is written now."""
    columns: dict[Field, Column] = {}
    for field in table.fields if wire.forces_defaults(builder) else ():
        if field.kind is Kind.SCALAR and not field.optional:
            given.setdefault(
                field, numpy().full(count, field.default, dtype_of(field.scalar))
            )
    before = size_of(builder)
    for field in table.fields:
        if field.kind in (Kind.UNION_TAG, Kind.UNION_TAG_VECTOR):
            continue
        written = column_offsets(field, before)
        if field.tag_field and (field in given or field.tag_field in given):
            columns |= _union_columns(field, builder, given, count, written)
        elif field in given and field.is_inline:
            columns[field] = _inline(field, builder, given[field], count)
        elif field in given:
            columns[field] = _offsets(field, builder, given[field], written)
        incomplete = field not in columns or columns[field].gaps is not None
        if field.required and count and incomplete:
            raise missing(field.label)
    return {f: c for f, c in columns.items() if c.gaps is None or not c.gaps.all()}


def _offsets(field: Field, builder: Builder, given: Any, written: int) -> Column:
    write, rows = writer_for(field, packer), with_nones(field, given)
    offsets = collect(0 if v is None else write(builder, v, written) for v in rows)
    return _offset_column(offsets)


def _inline(field: Field, builder: Builder, given: Any, count: int) -> Column:
    column = inline_column(field, given, count)
    keep_all = (
        field.optional or wire.forces_defaults(builder) or field.kind is not Kind.SCALAR
    )
    return column if keep_all else _hide_defaults(field, column)


def _offset_column(offsets: list[int]) -> Column:
    values = numpy().array(offsets, "i8")
    return Column(values, None if values.all() else values == 0)


def _union_columns(
    field: Field, builder: Builder, given: Members, count: int, written: int
) -> dict[Field, Column]:
    tag, writer = field.tag_field, UnionWriter(field, packer)
    assert tag
    write = writer.one if field.kind is Kind.UNION else writer.many
    halves = (
        with_nones(half, given.get(half, [None] * count)) for half in (field, tag)
    )
    rows = zip(*halves, strict=True)
    pairs = collect(write(builder, value, own_tag, written) for value, own_tag in rows)
    column = _offset_column([offset for offset, _ in pairs])
    dtype = dtype_of(tag.scalar) if tag.is_inline else column.values.dtype
    tags = numpy().array([number for _, number in pairs], dtype)
    return {tag: Column(tags, column.gaps), field: column}


def _hide_defaults(field: Field, column: Column) -> Column:
    np, values = numpy(), column.values
    default = np.array(field.default, values.dtype)
    if values.dtype.kind == "f" and np.isnan(default):
        gaps = np.isnan(values)
    else:
        # Comparing the bits keeps -0.0 apart from 0.0.
        bits = f"u{values.itemsize}"
        gaps = values.view(bits) == default.view(bits)
    if column.gaps is not None:
        gaps |= column.gaps
    return Column(values, gaps if gaps.any() else None)


def _write_rows(
    table: TableType, builder: Builder, columns: dict[Field, Column], count: int
) -> Any:
    """Write the vtables and then the tables, and return each table's offset."""
    np = numpy()
    if not count:
        return np.zeros(0, np.int64)
    starts, size = {}, 4
    for field in sorted(columns, key=lambda field: -field.alignment):
        starts[field] = size
        size += field.size
    # The fields, widest first, follow the four bytes that point to the vtable.
    alignment = max((4, *(field.alignment for field in columns)))
    stride = size + -size % alignment
    vtables = _write_vtables(builder, columns, starts, size, count)

    top = ((size_of(builder) + count * stride - 4 + alignment - 1) & -alignment) + 4
    tables = top - stride * np.arange(count)
    rows = np.zeros((count, stride), np.uint8)
    np.ndarray(count, "<i4", rows, 0, (stride,))[:] = vtables - tables
    for field, (values, gaps) in columns.items():
        if not field.is_inline:
            values = (tables - starts[field] - values).astype(f"<u{field.offset_size}")
            if gaps is not None:
                values[gaps] = 0
        np.ndarray(count, values.dtype, rows, starts[field], (stride,))[:] = values
    data = rows.reshape(-1)
    write_inline(builder, data[4:].tobytes(), alignment)
    write_inline(builder, data[:4].tobytes(), 4)
    return tables


def _write_vtables(
    builder: Builder,
    columns: dict[Field, Column],
    starts: dict[Field, int],
    size: int,
    count: int,
) -> Any:
    """Write one vtable per pattern of presence, and return each row's offset."""
    np = numpy()
    examples, patterns = _patterns(
        [c.gaps for c in columns.values() if c.gaps is not None], count
    )
    width = 3 + max((field.slot for field in columns), default=-1)
    vtables = np.zeros((len(examples), width), "<u2")
    vtables[:, :2] = 4, size
    for field in sorted(columns, key=lambda field: field.slot):
        gaps = columns[field].gaps
        present = slice(None) if gaps is None else ~gaps[examples]
        vtables[present, 2 + field.slot] = starts[field]
        vtables[present, 0] = 6 + 2 * field.slot
    return write_inline(builder, vtables.tobytes(), 2) - 2 * width * patterns


def _patterns(gap_columns: list[Any], count: int) -> tuple[Any, Any]:
    """One row of each pattern of gaps, and the number of each row's pattern."""
    np = numpy()
    examples, patterns = np.zeros(1, np.intp), np.zeros(count, np.int64)
    for start in range(0, len(gap_columns), _FIELDS_PER_CODE):
        for gaps in gap_columns[start : start + _FIELDS_PER_CODE]:
            patterns += patterns
            patterns += gaps
        codes = patterns.astype(np.min_scalar_type(patterns.max()))
        _, examples, patterns = np.unique(codes, return_index=True, return_inverse=True)
    return examples, patterns


def _in_key_order(
    table: TableType, builder: Builder, tables: Any, columns: dict[Field, Column]
) -> Any:
    np, key = numpy(), table.key
    assert key
    if key.kind is not Kind.SCALAR:
        return np.array(
            sort_tables(table, wire.bytes_of(builder), tables.tolist()), np.int64
        )
    values, gaps = columns[key]
    if gaps is not None:
        values = np.where(gaps, np.array(key.default, values.dtype), values)
    return tables[np.argsort(values, kind="stable")]
