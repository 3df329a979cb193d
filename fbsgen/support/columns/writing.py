"""Writes a vector of tables or structs from columns, and all that its tables hold.

What is held by offset is written first, and its column becomes one of offsets. An Arrow
array is written in bulk, and any other column a row at a time, by the Python engine.
"""

from functools import partial
from typing import Any

from ..bad_values import bad_value, inside, missing
from ..descriptors import (
    SINGLE,
    CompoundType,
    Field,
    Scalar,
    StringType,
    StructType,
    TableType,
)
from ..errors import DataLossError, VerificationError
from ..pure.keys import key_order, sort_structs
from ..pure.numpy_arrays import dtype_of, import_numpy, np
from ..pure.pack_offset_values import writer_for
from ..pure.pack_scalars import collect
from ..pure.pack_structs import is_one_scalar
from ..pure.pack_tables import packer
from ..pure.pack_unions import UnionWriter
from ..wire import builder as wire
from ..wire.builder import Builder, size_of, write_inline, write_vector
from ..wire.inputs import NO_OFFSETS
from . import from_arrow
from .arrow import element_field, member_named, member_problem, pa
from .bulk_writing import write_offset_runs, write_rows, write_runs
from .frames import arrange
from .from_numpy import (
    Column,
    Members,
    inline_column,
    is_arrow,
    null_error,
    spread,
    with_nones,
)

# This is deeper than `unpack` can go, so any table that went into a frame verifies.
_MAX_DEPTH = 1024
_MEMBER_REMEDY = (
    "To keep it, generate from the newer schema, or forward the buffer with"
    " fbs_support.raw_bytes(reader). To drop it, leave out the rows that have this tag,"
    " or set it to NONE."
)


def write_columns(
    compound: CompoundType, builder: Builder, columns: Any, sort: bool
) -> int:
    # Refuse at once if NumPy is missing, or if a table or a vector is open.
    import_numpy()
    wire.idle_size(builder)
    given, count = arrange(compound, columns)
    if isinstance(compound, StructType):
        return _write_structs(compound, builder, given, count, sort)
    assert isinstance(compound, TableType)
    written, counts = size_of(builder), [count] if sort else None
    tables = write_tables(compound, builder, given, count, written, counts)
    # Each element holds the distance from itself to its table.
    first = (size_of(builder) + 4 * count + 3) & -4
    offsets = first - 4 * np.arange(count) - tables
    return write_vector(builder, offsets.astype("<u4").tobytes(), count, 4)


def _write_structs(
    compound: StructType, builder: Builder, given: Members, count: int, sort: bool
) -> int:
    data = b""
    if given or count:
        values, gaps = inline_column(Field(element=compound), given, count)
        if gaps is not None:
            problem = "a row is null, but a vector of structs cannot have gaps"
            raise null_error(compound.fields[0].label, problem)
        data = values.tobytes()
    if sort and compound.key:
        data = sort_structs(compound, data)
    return write_vector(builder, data, count, max(compound.alignment, 4))


def write_tables(
    table: TableType, b: Builder, given: Members, count: int, written: int, counts: Any
) -> Any:
    """Write tables and return their offsets.

    Unless `counts` is None, they make up vectors of those lengths, each sorted by key.
    """
    stored = _stored_columns(table, b, given, count, written)
    tables = write_rows(b, stored, count)
    if counts is None or table.key not in stored:
        return tables
    return tables[_within_rows(_key_order(table, b, tables, given, stored), counts)]


def _stored_columns(
    table: TableType, builder: Builder, given: Members, count: int, before: int
) -> dict[Field, Column]:
    """Write what the tables hold by offset, and return the columns that they store.

    An int may be the offset of something in the first `before` bytes.
    """
    columns: dict[Field, Column] = {}
    forces_defaults = wire.forces_defaults(builder)
    for field in table.fields:
        if field.is_tag:
            continue
        has_default = is_one_scalar(field) and not field.optional
        stores_default = forces_defaults or field.stores_default
        if has_default and stores_default and field not in given:
            given[field] = np.full(count, field.default, dtype_of(field.scalar))
        # In a column of strings or numbers, an int is a stray value, not an offset.
        has_offsets = not isinstance(field.element, Scalar | StringType)
        written = before if has_offsets else NO_OFFSETS
        if (tag := field.tag_field) and is_arrow(given.get(field)):
            columns |= _arrow_union_columns(field, tag, builder, given, count)
        elif tag and (field in given or tag in given):
            columns |= _union_columns(field, tag, builder, given, count, written)
        elif field in given and field.is_inline:
            columns[field] = inline_column(field, given[field], count)
            if has_default and columns[field].gaps is not None:
                problem = "a value is null, but the field is not optional"
                raise null_error(field.label, problem)
            if has_default and not stores_default:
                columns[field] = _hide_defaults(field, columns[field])
        elif field in given:
            columns[field] = _offsets(field, builder, given[field], written)
        incomplete = field not in columns or columns[field].gaps is not None
        if field.required and count and incomplete:
            raise missing(field.label)
    return {f: c for f, c in columns.items() if c.gaps is None or not c.gaps.all()}


def _offsets(field: Field, builder: Builder, given: Any, written: int) -> Column:
    if is_arrow(given):
        if field.holds_buffer:
            given = from_arrow.null_where_empty(given)
        values, gaps = from_arrow.without_nulls(given)
        return spread(_write_array(field, builder, values), gaps)
    write, rows = writer_for(field, packer), with_nones(field, given)
    offsets = (0 if row is None else write(builder, row, written) for row in rows)
    return _offset_column(collect(field.label, offsets))


def _offset_column(offsets: Any) -> Column:
    values = np.array(offsets, "i8")
    return Column(values, None if values.all() else values == 0)


def _union_columns(
    field: Field, tag: Field, builder: Builder, given: Members, count: int, written: int
) -> dict[Field, Column]:
    write = UnionWriter(field, packer).write
    halves = (with_nones(f, given.get(f, [None] * count)) for f in (field, tag))
    rows = zip(*halves, strict=True)
    pairs = collect(field.label, (write(builder, v, t, written) for v, t in rows))
    column = _offset_column([offset for offset, _ in pairs])
    dtype = dtype_of(tag.scalar) if tag.is_inline else column.values.dtype
    tags = np.array([number for _, number in pairs], dtype)
    return {tag: Column(tags, column.gaps), field: column}


def _hide_defaults(field: Field, column: Column) -> Column:
    """Make a gap of each row that has the default, so that it is left out."""
    values = column.values
    default = np.array(field.default, values.dtype)
    if values.dtype.kind == "f" and np.isnan(default):
        gaps = np.isnan(values)
    else:
        # Comparing the bits keeps -0.0 apart from 0.0.
        bits = f"u{values.itemsize}"
        gaps = values.view(bits) == default.view(bits)
    return Column(values, gaps if gaps.any() else None)


def _key_order(
    table: TableType,
    builder: Builder,
    tables: Any,
    given: Members,
    columns: dict[Field, Column],
) -> Any:
    """The rows' numbers in order of key. NumPy or Arrow sorts them where it can."""
    key = table.key
    assert key
    if isinstance(key.element, StringType) and is_arrow(given[key]):
        return pa.compute.sort_indices(given[key].fill_null("")).to_numpy()
    if not is_one_scalar(key):
        return _written_key_order(table, builder, tables)
    return np.argsort(columns[key].values, kind="stable")


def _written_key_order(table: TableType, builder: Builder, tables: Any) -> Any:
    """The same order, found by reading each table's key back from the builder."""
    buf = wire.bytes_of(builder)
    return key_order(table, buf, (len(buf) - tables).tolist())


def _within_rows(order: Any, counts: Any) -> Any:
    """Turn an order of all rows' elements into one that keeps each in its own row."""
    order = np.asarray(order, "i8")
    if len(counts) == 1:
        return order
    rows = np.repeat(np.arange(len(counts)), counts)
    return order[np.argsort(rows[order], kind="stable")]


def _write_array(field: Field, builder: Builder, array: Any, counts: Any = None) -> Any:
    """Write each value of a plain Arrow array, and return their offsets.

    With `counts`, the values are the elements of vectors of those lengths.
    """
    from_arrow.refuse_nulls(field, array)
    if not len(array):
        return np.zeros(0, "i8")
    if not from_arrow.fits(field, array.type):
        problem = f"expected {field.element.name}, got {array.type}"
        raise bad_value("wrong_type", field.label, problem)
    if pa.types.is_large_list(array.type):
        return _write_lists(field, builder, *from_arrow.elements_of(array))
    if isinstance(field.element, TableType):
        return _write_arrow_tables(field, builder, array, counts)
    if isinstance(field.element, StructType):
        data = from_arrow.inline_values(field, array).tobytes()
        first = write_inline(builder, data, field.alignment)
        return first - field.size * np.arange(len(array))
    if field.shared:
        texts = array.dictionary_encode()
        data, sizes = from_arrow.bytes_of_rows(texts.dictionary)
        return write_runs(builder, field, data, sizes)[texts.indices.to_numpy()]
    return write_runs(builder, field, *from_arrow.bytes_of_rows(array))


def _write_lists(field: Field, builder: Builder, elements: Any, counts: Any) -> Any:
    """Write the elements of all rows as one column, and then a vector for each row."""
    each = element_field(field)
    if not each.is_inline:
        offsets = _write_array(each, builder, elements, counts)
        return write_offset_runs(builder, field, offsets, counts)
    values = from_arrow.inline_values(each, elements)
    if isinstance(each.element, StructType) and each.element.key:
        data = values.tobytes()
        order = key_order(each.struct, data, range(0, len(data), each.size))
        # The structs move as plain bytes, or NumPy would leave their padding unset.
        values = values.view(f"V{each.size}")[_within_rows(order, counts)]
    return write_runs(builder, field, values, counts)


def _write_arrow_tables(field: Field, builder: Builder, array: Any, counts: Any) -> Any:
    table = field.table
    if pa.types.is_boolean(array.type) and array.false_count:
        problem = "a table with no fields is true or null"
        raise bad_value("out_of_range", field.label, problem)
    if not pa.types.is_large_binary(array.type):
        is_struct = pa.types.is_struct(array.type)
        try:
            given = from_arrow.members_of(table, array) if is_struct else Members()
            return write_tables(table, builder, given, len(array), NO_OFFSETS, counts)
        except (TypeError, ValueError) as error:
            raise inside(field.label, error) from None
    # The type is recursive, so the frame holds each table as a buffer of its own.
    verify = partial(table.reader_class.verify, max_depth=_MAX_DEPTH)
    try:
        offsets = [verify(data).unpack().pack(builder) for data in array.to_pylist()]
    except VerificationError as error:
        raise bad_value("bad_column", field.label, str(error)) from None
    tables = np.array(offsets, "i8")
    if counts is None or table.key is None:
        return tables
    return tables[_within_rows(_written_key_order(table, builder, tables), counts)]


def _arrow_union_columns(
    field: Field, tag: Field, builder: Builder, given: Members, count: int
) -> dict[Field, Column]:
    """Write a union's values, which imply their tags. Any given tags must agree."""
    if field.shape is SINGLE:
        offsets, tags = _write_members(field, builder, given[field])
        if tag in given:
            claimed, gaps = inline_column(tag, given[tag], count)
            if gaps is not None:
                claimed = np.where(gaps, tags, claimed)
            _check_tags(field, claimed, tags)
        column = _offset_column(offsets)
        return {tag: Column(tags, column.gaps), field: column}
    lists, gaps = from_arrow.without_nulls(given[field])
    offsets = tags = tag_offsets = counts = np.zeros(0, "i8")
    if len(lists):
        elements, counts = from_arrow.elements_of(lists)
        members, tags = _write_members(field, builder, elements)
        offsets = write_offset_runs(builder, field, members, counts)
        tag_offsets = write_runs(builder, tag, tags, counts)
    if tag in given:
        row_counts = spread(counts, gaps).values
        _check_tag_vectors(field, tag, given[tag], tags, row_counts)
    return {tag: spread(tag_offsets, gaps), field: spread(offsets, gaps)}


def _write_members(field: Field, builder: Builder, array: Any) -> tuple[Any, Any]:
    """Write a union's values, and return their offsets and tags, or 0 for a null."""
    offsets = np.zeros(len(array), "i8")
    tags = np.zeros(len(array), dtype_of(field.union.tags))
    has_values = array.null_count < len(array)
    for name, child in from_arrow.children(array) if has_values else ():
        tag, member = member_named(field, name)
        rows = child.is_valid().to_numpy(zero_copy_only=False)
        if offsets[rows].any():
            raise bad_value("bad_tag", field.label, "a row has more than one member")
        offsets[rows] = _write_array(member, builder, child.drop_null())
        tags[rows] = tag
    return offsets, tags


def _check_tag_vectors(
    field: Field, tag: Field, claimed: Any, tags: Any, counts: Any
) -> None:
    """Each claimed vector that is not null must have its row's part of `tags`."""
    if not is_arrow(claimed):
        claimed = pa.array(with_nones(tag, claimed), pa.large_list(pa.int64()))
    lists, gaps = from_arrow.without_nulls(claimed)
    if not len(lists):
        return
    if gaps is not None:
        tags, counts = tags[np.repeat(~gaps, counts)], counts[~gaps]
    elements, own_counts = from_arrow.elements_of(lists)
    numbers = from_arrow.inline_values(element_field(tag), elements)
    if not np.array_equal(own_counts, counts):
        problem = "a row's tags and values differ in number"
        raise bad_value("bad_tag", field.label, problem)
    _check_tags(field, numbers, tags)


def _check_tags(field: Field, claimed: Any, implied: Any) -> None:
    """Refuse any claimed tag that is not the one that its value implies."""
    differ = claimed != implied
    if not differ.any():
        return
    # A frame shows a member that the schema lacks as its tag, with no value.
    for tag in np.unique(claimed[differ & (implied == 0)]).tolist():
        if tag not in field.union.members:
            path = tuple(field.label.split("."))
            raise DataLossError(member_problem(field, tag), path, _MEMBER_REMEDY)
    raise bad_value("bad_tag", field.label, "a tag contradicts its value")
