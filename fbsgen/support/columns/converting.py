"""Checks the columns of tables, and converts them with all that the tables hold.

An Arrow array is converted in bulk, and nothing of it is written yet. Any other column
of values behind offsets is written into the builder at once, a row at a time, by the
Python engine, which checks each value as it goes.
"""

from functools import partial
from typing import Any

from ..bad_values import bad_value, inside, missing
from ..descriptors import SINGLE, Field, Scalar, StringType, StructType, TableType
from ..errors import DataLossError, VerificationError
from ..pure.keys import key_order
from ..pure.numpy_arrays import dtype_of, np
from ..pure.pack_offset_values import writer_for
from ..pure.pack_scalars import collect
from ..pure.pack_structs import is_one_scalar
from ..pure.pack_tables import packer
from ..pure.pack_unions import UnionWriter
from ..wire import builder as wire
from ..wire.builder import Builder
from ..wire.inputs import NO_OFFSETS
from . import from_arrow
from .arrow import element_field, member_named, member_problem, pa
from .bulk_writing import write_all
from .converted import Converted, Lists, Picked, Runs, Structs, Tables, Unions, Written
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


def convert_tables(
    table: TableType, builder: Builder, given: Members, count: int, before: int
) -> Tables:
    """Check and convert the columns of `count` tables, and leave out the empty ones.

    An int may be the offset of something in the builder's first `before` bytes.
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
            columns[field] = _offset_column(field, builder, given[field], written)
        incomplete = field not in columns or columns[field].gaps is not None
        if field.required and count and incomplete:
            raise missing(field.label)
    kept = {f: c for f, c in columns.items() if c.gaps is None or not c.gaps.all()}
    return Tables(kept, count)


def _offset_column(field: Field, builder: Builder, given: Any, written: int) -> Column:
    if is_arrow(given):
        if field.holds_buffer:
            given = from_arrow.null_where_empty(given)
        values, gaps = from_arrow.without_nulls(given)
        return _with_gaps(_convert_array(field, builder, values), gaps)
    write, rows = writer_for(field, packer), with_nones(field, given)
    results = (0 if row is None else write(builder, row, written) for row in rows)
    offsets = np.array(collect(field.label, results), "i8")
    return Column(Written(offsets, field.shape is not SINGLE), _gaps_at_zeros(offsets))


def _with_gaps(values: Converted, gaps: Any) -> Column:
    """Make a column from the values of the rows that have one."""
    if gaps is None:
        return Column(values, None)
    return Column(Picked(values, np.cumsum(~gaps, dtype="i8") - 1), gaps)


def _gaps_at_zeros(numbers: Any) -> Any:
    return None if numbers.all() else numbers == 0


def _union_columns(
    field: Field, tag: Field, builder: Builder, given: Members, count: int, written: int
) -> dict[Field, Column]:
    write = UnionWriter(field, packer).write
    halves = (with_nones(f, given.get(f, [None] * count)) for f in (field, tag))
    rows = zip(*halves, strict=True)
    pairs = collect(field.label, (write(builder, v, t, written) for v, t in rows))
    offsets = np.array([offset for offset, _ in pairs], "i8")
    are_vectors = field.shape is not SINGLE
    dtype = "i8" if are_vectors else dtype_of(tag.scalar)
    tags = np.array([number for _, number in pairs], dtype)
    gaps = _gaps_at_zeros(offsets)
    return {
        tag: Column(Written(tags, are_vectors) if are_vectors else tags, gaps),
        field: Column(Written(offsets, are_vectors, tags.astype("i8")), gaps),
    }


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


def sorted_by_key(
    table: TableType, builder: Builder, tables: Tables, given: Members, bounds: Any
) -> Converted:
    """Sort each of the vectors that the tables make up. NumPy or Arrow does if it can."""
    key = table.key
    if key is None or key not in tables.columns:
        return tables
    if isinstance(key.element, StringType) and is_arrow(given[key]):
        order = pa.compute.sort_indices(given[key].fill_null("")).to_numpy()
    elif is_one_scalar(key):
        order = np.argsort(tables.columns[key].values, kind="stable")
    else:
        return _sorted_in_builder(table, builder, write_all(builder, tables), bounds)
    return Picked(tables, _within_vectors(order, bounds))


def _sorted_in_builder(
    table: TableType, builder: Builder, offsets: Any, bounds: Any
) -> Written:
    """Sort tables that are written already, by reading their keys from the builder."""
    buf = wire.bytes_of(builder)
    order = key_order(table, buf, (len(buf) - offsets).tolist())
    return Written(offsets[_within_vectors(order, bounds)])


def _within_vectors(order: Any, bounds: Any) -> Any:
    """Turn an order of all vectors' elements into one that keeps each in its vector."""
    order, counts = np.asarray(order, "i8"), np.diff(bounds)
    if len(counts) == 1:
        return order
    vectors = np.repeat(np.arange(len(counts)), counts)
    return order[np.argsort(vectors[order], kind="stable")]


def _convert_array(
    field: Field, builder: Builder, array: Any, bounds: Any = None
) -> Converted:
    """The values of a plain Arrow array. With `bounds`, they are vectors' elements."""
    from_arrow.refuse_nulls(field, array)
    if not len(array):
        return Written(np.zeros(0, "i8"))
    if not from_arrow.fits(field, array.type):
        problem = f"expected {field.element.name}, got {array.type}"
        raise bad_value("wrong_type", field.label, problem)
    if pa.types.is_large_list(array.type):
        return _convert_lists(field, builder, *from_arrow.elements_of(array))
    if isinstance(field.element, TableType):
        return _convert_arrow_tables(field, builder, array, bounds)
    if isinstance(field.element, StructType):
        return Structs(field, from_arrow.inline_values(field, array))
    if field.shared:
        texts = array.dictionary_encode()
        distinct = Runs(field, *from_arrow.bytes_of_rows(texts.dictionary))
        return Picked(distinct, texts.indices.to_numpy().astype("i8"))
    return Runs(field, *from_arrow.bytes_of_rows(array))


def _convert_lists(
    field: Field, builder: Builder, elements: Any, bounds: Any
) -> Converted:
    """Vectors, whose elements are converted as one column for all rows."""
    each = element_field(field)
    if not each.is_inline:
        return Lists(field, _convert_array(each, builder, elements, bounds), bounds)
    values = from_arrow.inline_values(each, elements)
    if isinstance(each.element, StructType) and each.element.key:
        data = values.tobytes()
        order = key_order(each.struct, data, range(0, len(data), each.size))
        # The structs move as plain bytes, or NumPy would leave their padding unset.
        values = values.view(f"V{each.size}")[_within_vectors(order, bounds)]
    return Runs(field, values, bounds)


def _convert_arrow_tables(
    field: Field, builder: Builder, array: Any, bounds: Any
) -> Converted:
    table = field.table
    if pa.types.is_boolean(array.type) and array.false_count:
        problem = "a table with no fields is true or null"
        raise bad_value("out_of_range", field.label, problem)
    if not pa.types.is_large_binary(array.type):
        is_struct = pa.types.is_struct(array.type)
        try:
            given = from_arrow.members_of(table, array) if is_struct else Members()
            tables = convert_tables(table, builder, given, len(array), NO_OFFSETS)
            if bounds is None:
                return tables
            return sorted_by_key(table, builder, tables, given, bounds)
        except (TypeError, ValueError) as error:
            raise inside(field.label, error) from None
    # The type is recursive, so the frame holds each table as a buffer of its own.
    verify = partial(table.reader_class.verify, max_depth=_MAX_DEPTH)
    try:
        packed = [verify(data).unpack().pack(builder) for data in array.to_pylist()]
    except VerificationError as error:
        raise bad_value("bad_column", field.label, str(error)) from None
    offsets = np.array(packed, "i8")
    if bounds is None or table.key is None:
        return Written(offsets)
    return _sorted_in_builder(table, builder, offsets, bounds)


def _arrow_union_columns(
    field: Field, tag: Field, builder: Builder, given: Members, count: int
) -> dict[Field, Column]:
    """A union's values imply their tags. Any tags that are given too must agree."""
    if field.shape is SINGLE:
        unions, tags = _convert_members(field, builder, given[field])
        if tag in given:
            claimed, gaps = inline_column(tag, given[tag], count)
            if gaps is not None:
                claimed = np.where(gaps, tags, claimed)
            _check_tags(field, claimed, tags)
        gaps = _gaps_at_zeros(tags)
        return {tag: Column(tags, gaps), field: Column(unions, gaps)}
    lists, gaps = from_arrow.without_nulls(given[field])
    elements, bounds = from_arrow.elements_of(lists)
    unions, tags = _convert_members(field, builder, elements)
    if tag in given:
        row_counts = spread(np.diff(bounds), gaps).values
        _check_tag_vectors(field, tag, given[tag], tags, row_counts)
    return {
        tag: _with_gaps(Runs(tag, tags, bounds), gaps),
        field: _with_gaps(Lists(field, unions, bounds), gaps),
    }


def _convert_members(field: Field, builder: Builder, array: Any) -> tuple[Unions, Any]:
    """A union's values, and the tag of each. A null is NONE."""
    members: list[tuple[int, Converted]] = []
    choices, indexes = np.full(len(array), -1, "i8"), np.zeros(len(array), "i8")
    tags = np.zeros(len(array), dtype_of(field.union.tags))
    has_values = array.null_count < len(array)
    for name, child in from_arrow.children(array) if has_values else ():
        tag, member = member_named(field, name)
        rows = np.flatnonzero(child.is_valid().to_numpy(zero_copy_only=False))
        if tags[rows].any():
            raise bad_value("bad_tag", field.label, "a row has more than one member")
        choices[rows], indexes[rows] = len(members), np.arange(len(rows))
        tags[rows] = tag
        members.append((tag, _convert_array(member, builder, child.drop_null())))
    return Unions(members, choices, indexes), tags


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
    elements, bounds = from_arrow.elements_of(lists)
    numbers = from_arrow.inline_values(element_field(tag), elements)
    if not np.array_equal(np.diff(bounds), counts):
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
