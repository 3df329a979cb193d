"""Writes a vector of tables or structs from columns, and all that its tables hold."""

from typing import Any

from ..descriptors import CompoundType, Field, Kind, StructType, TableType
from ..errors import VerificationError, missing
from ..pure.keys import key_reader, sort_structs, sort_tables
from ..pure.numpy_arrays import dtype_of, numpy
from ..pure.pack_offset_values import writer_for
from ..pure.pack_scalars import collect
from ..pure.pack_tables import packer
from ..pure.pack_unions import UnionWriter
from ..wire import builder as wire
from ..wire.builder import Builder, size_of, write_inline, write_vector
from ..wire.inputs import NO_OFFSETS, column_offsets
from .arrow import member_named, pyarrow, single
from .bulk_tables import write_rows
from .bulk_vectors import write_offset_runs, write_runs
from .frames import arrange
from .from_arrow import (
    bytes_of_rows,
    children,
    elements_of,
    fits,
    inline_values,
    members_of,
    refuse_nulls,
    spread,
    without_nulls,
)
from .from_numpy import (
    Column,
    Members,
    inline_column,
    is_arrow,
    struct_column,
    with_nones,
)

# Deeper than `unpack` can go, so whatever a frame was given comes back.
_MAX_DEPTH = 1024


def write_columns(
    record: CompoundType, builder: Builder, columns: Any, sort: bool
) -> int:
    numpy()
    wire.idle_size(builder)
    given, count = arrange(record, columns)
    if isinstance(record, StructType):
        return _write_structs(record, builder, given, count, sort)
    assert isinstance(record, TableType)
    stored = _stored_columns(record, builder, given, count, size_of(builder))
    tables = write_rows(record, builder, stored, count)
    if sort and record.key in stored:
        tables = tables[_key_order(record, builder, tables, given, stored)]
    first = (size_of(builder) + 4 * count + 3) & -4
    offsets = first - 4 * numpy().arange(count) - tables
    return write_vector(builder, offsets.astype("<u4").tobytes(), count, 4)


def _write_structs(
    record: StructType, builder: Builder, given: Members, count: int, sort: bool
) -> int:
    if not given and not count:
        return write_vector(builder, b"", 0, max(record.alignment, 4))
    values, gaps = struct_column(record, given, count)
    if gaps is not None:
        raise ValueError(f"{record.label}: a vector of structs cannot have gaps")
    data = values.tobytes()
    if sort and record.key:
        data = sort_structs(record, data)
    return write_vector(builder, data, count, max(record.alignment, 4))


def _stored_columns(
    table: TableType, builder: Builder, given: Members, count: int, before: int
) -> dict[Field, Column]:
    """The columns with something to store; what is held by offset is written now.

    An int may be the offset of something in the first `before` bytes.
    """
    columns: dict[Field, Column] = {}
    for field in table.fields if wire.forces_defaults(builder) else ():
        if field.kind is Kind.SCALAR and not field.optional:
            given.setdefault(
                field, numpy().full(count, field.default, dtype_of(field.scalar))
            )
    for field in table.fields:
        if field.kind in (Kind.UNION_TAG, Kind.UNION_TAG_VECTOR):
            continue
        written = column_offsets(field, before)
        if field.tag_field and is_arrow(given.get(field)):
            columns |= _arrow_union_columns(field, builder, given, count)
        elif field.tag_field and (field in given or field.tag_field in given):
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
    if is_arrow(given):
        values, gaps = without_nulls(given)
        return spread(_write_array(field, builder, values), gaps)
    write, rows = writer_for(field, packer), with_nones(field, given)
    offsets = collect(0 if v is None else write(builder, v, written) for v in rows)
    return _offset_column(offsets)


def _inline(field: Field, builder: Builder, given: Any, count: int) -> Column:
    column = inline_column(field, given, count)
    keep_all = (
        field.optional or wire.forces_defaults(builder) or field.kind is not Kind.SCALAR
    )
    return column if keep_all else _hide_defaults(field, column)


def _offset_column(offsets: Any) -> Column:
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


def _key_order(
    table: TableType,
    builder: Builder,
    tables: Any,
    given: Members,
    columns: dict[Field, Column],
) -> Any:
    """The rows' numbers, in order of key."""
    np, key = numpy(), table.key
    assert key
    if key.kind is Kind.STRING and is_arrow(given[key]):
        return (
            pyarrow()
            .compute.sort_indices(given[key].fill_null(""))
            .to_numpy()
            .astype("i8")
        )
    if key.kind is not Kind.SCALAR:
        ordered = sort_tables(table, wire.bytes_of(builder), tables.tolist())
        return np.searchsorted(-tables, -np.array(ordered, "i8"))
    values, gaps = columns[key]
    if gaps is not None:
        values = np.where(gaps, np.array(key.default, values.dtype), values)
    return np.argsort(values, kind="stable")


def _within_rows(order: Any, counts: Any) -> Any:
    """An order of the elements of all rows, with each kept in its row."""
    np = numpy()
    rows = np.repeat(np.arange(len(counts)), counts)
    return order[np.argsort(rows[order], kind="stable")]


def _write_array(field: Field, builder: Builder, array: Any) -> Any:
    """Write each value of a plain Arrow array, and return their offsets."""
    np = numpy()
    refuse_nulls(field, array)
    if not len(array):
        return np.zeros(0, "i8")
    if not fits(field, array.type):
        raise TypeError(
            f"{field.label}: expected {field.element.name}, got {array.type}"
        )
    if field.kind is Kind.TABLE:
        return _write_tables(field, builder, array)
    if field.kind is Kind.STRUCT:
        data = inline_values(field, array).tobytes()
        return write_inline(builder, data, field.alignment) - field.size * np.arange(
            len(array)
        )
    if field.shared:
        texts = array.dictionary_encode()
        offsets = write_runs(builder, field, *bytes_of_rows(texts.dictionary))
        return offsets[texts.indices.to_numpy()]
    if pyarrow().types.is_large_list(array.type):
        return _write_lists(field, builder, *elements_of(array))
    return write_runs(builder, field, *bytes_of_rows(array))


def _write_lists(field: Field, builder: Builder, elements: Any, counts: Any) -> Any:
    each = single(field.element, field.label)
    if each.kind is Kind.TABLE and len(elements):
        refuse_nulls(field, elements)
        return write_offset_runs(
            builder, field, _write_tables(each, builder, elements, counts), counts
        )
    if not each.is_inline:
        return write_offset_runs(
            builder, field, _write_array(each, builder, elements), counts
        )
    values = inline_values(each, elements)
    if each.kind is Kind.STRUCT and each.struct.key:
        key_at, data = key_reader(each.struct), values.tobytes()
        order = sorted(range(len(values)), key=lambda n: key_at(data, n * each.size))
        # As plain bytes, or NumPy would leave the padding unset.
        values = values.view(f"V{each.size}")[
            _within_rows(numpy().array(order, "i8"), counts)
        ]
    return write_runs(builder, field, values, counts)


def _write_tables(
    field: Field, builder: Builder, array: Any, counts: Any = None
) -> Any:
    """With `counts`, the tables are the elements of vectors, and come in key order."""
    table, types = field.table, pyarrow().types
    if types.is_large_binary(array.type):
        return _write_buffers(field, builder, array, counts)
    if types.is_boolean(array.type) and array.false_count:
        raise ValueError(f"{field.label}: a table with no fields is true or null")
    given = members_of(table, array) if types.is_struct(array.type) else Members()
    stored = _stored_columns(table, builder, given, len(array), NO_OFFSETS)
    tables = write_rows(table, builder, stored, len(array))
    if counts is None or table.key not in stored:
        return tables
    return tables[
        _within_rows(_key_order(table, builder, tables, given, stored), counts)
    ]


def _write_buffers(field: Field, builder: Builder, array: Any, counts: Any) -> Any:
    """Recursive tables, each of which is the root of a buffer."""
    np, table = numpy(), field.table
    try:
        tables = [
            table.reader_class.verify(data, max_depth=_MAX_DEPTH).unpack().pack(builder)
            for data in array.to_pylist()
        ]
    except VerificationError as error:
        raise ValueError(f"{field.label}: {error}") from None
    offsets = np.array(tables, "i8")
    if counts is None or table.key is None:
        return offsets
    order = np.searchsorted(offsets, sort_tables(table, wire.bytes_of(builder), tables))
    return offsets[_within_rows(order, counts)]


def _arrow_union_columns(
    field: Field, builder: Builder, given: Members, count: int
) -> dict[Field, Column]:
    """The values imply their tags. Where tags are given too, they must be those."""
    np, tag = numpy(), field.tag_field
    assert tag
    if field.kind is Kind.UNION:
        offsets, tags = _write_members(field, builder, given[field])
        if tag in given:
            claimed, gaps = inline_column(tag, given[tag], count)
            _check_tags(
                field, ((claimed == tags) | (False if gaps is None else gaps)).all()
            )
        column = _offset_column(offsets)
        return {tag: Column(tags, column.gaps), field: column}
    lists, gaps = without_nulls(given[field])
    offsets = tags = tag_offsets = counts = np.zeros(0, "i8")
    if len(lists):
        elements, counts = elements_of(lists)
        members, tags = _write_members(field, builder, elements)
        offsets = write_offset_runs(builder, field, members, counts)
        tag_offsets = write_runs(builder, tag, tags, counts)
    if tag in given:
        _check_tag_vectors(field, given[tag], tags, spread(counts, gaps).values)
    return {tag: spread(tag_offsets, gaps), field: spread(offsets, gaps)}


def _write_members(field: Field, builder: Builder, array: Any) -> tuple[Any, Any]:
    """The offset and the tag of each of a union's values; 0 for none."""
    np = numpy()
    offsets, tags = np.zeros(len(array), "i8"), np.zeros(
        len(array), dtype_of(field.union.tags)
    )
    for name, child in children(array) if array.null_count < len(array) else ():
        tag, member = member_named(field, name)
        rows = child.is_valid().to_numpy(zero_copy_only=False)
        if offsets[rows].any():
            raise ValueError(f"{field.label}: a row has more than one member")
        offsets[rows], tags[rows] = (
            _write_array(member, builder, child.drop_null()),
            tag,
        )
    return offsets, tags


def _check_tag_vectors(field: Field, claimed: Any, tags: Any, counts: Any) -> None:
    np, tag = numpy(), field.tag_field
    assert tag
    if not is_arrow(claimed):
        claimed = pyarrow().array(
            with_nones(tag, claimed), pyarrow().large_list(pyarrow().int64())
        )
    lists, gaps = without_nulls(claimed)
    if len(lists):
        elements, own_counts = elements_of(lists)
        rows = np.ones(len(counts), bool) if gaps is None else ~gaps
        numbers = inline_values(single(tag.element, tag.label), elements)
        _check_tags(
            field,
            np.array_equal(own_counts, counts[rows])
            and np.array_equal(numbers, tags[np.repeat(rows, counts)]),
        )


def _check_tags(field: Field, agree: bool) -> None:
    if not agree:
        problem = "a tag contradicts its value, or is of a member that the schema lacks"
        raise ValueError(f"{field.label}: {problem}")
