"""Copies a vector of tables or structs into Arrow arrays, a field at a time.

Positions are NumPy arrays with an item a row, which is 0 for an absent value.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..descriptors import CompoundType, Field, Kind, StructType, TableType
from ..engine import engine
from ..errors import VerificationError, not_utf8, past_end
from ..pure.numpy_arrays import dtype_of, numpy, strided_view
from ..pure.readers import VectorBase, open_table
from .arrow import (
    bounds_of,
    has_names,
    is_recursive,
    member_fields,
    pyarrow,
    single,
    steps_from,
)
from .to_numpy import field_offsets, gather, scalars_at, table_positions

# Rows may share their data, so a small buffer can stand for a frame of any size.
_ALLOWANCE, _EXPANSION = 1 << 30, 64
# What a cell is taken to cost, and a column, of which a schema alone can ask billions.
_CELL_COST, _COLUMN_COST = 8, 16384
_LARGEST_OFFSET = 2**31 - 1


def record_batch(vector: VectorBase) -> Any:
    pa, record = pyarrow(), vector._field.element
    assert isinstance(record, CompoundType)
    with _blaming(vector._field):
        if isinstance(record, StructType):
            values = strided_view(vector._buf, vector._positions, dtype_of(record))
            columns = _members(record, values)
        else:
            assert isinstance(record, TableType)
            columns = _Reader(vector._buf).columns(record, table_positions(vector))
    if not columns:
        return pa.RecordBatch.from_struct_array(pa.repeat(pa.scalar({}), len(vector)))
    return pa.RecordBatch.from_pydict(columns)


@contextmanager
def _blaming(field: Field) -> Iterator[None]:
    try:
        yield
    except (IndexError, struct.error):
        problem = "the data lies outside the buffer"
        raise VerificationError(problem, field.label) from None


class _Reader:
    """Checks every position that it follows, and how much it has made."""

    def __init__(self, buf: memoryview) -> None:
        self._buf = buf
        self._budget = _ALLOWANCE + _EXPANSION * len(buf)

    def columns(self, table: TableType, tables: Any) -> dict[str, Any]:
        rows = None if tables.all() else numpy().flatnonzero(tables)
        stored = tables if rows is None else tables[rows]
        columns, previous = {}, None
        for field, at in zip(
            table.fields, field_offsets(self._buf, stored, table.fields)
        ):
            positions = stored + at
            positions *= at != 0
            if rows is not None:
                positions, found = numpy().zeros_like(tables), positions
                positions[rows] = found
            with _blaming(field):
                columns[field.name] = self._column(field, positions, previous)
            previous = positions
        return columns

    def _charge(self, field: Field, cost: float) -> None:
        self._budget -= int(cost)
        if self._budget < 0:
            problem = "the frame would expand past the limit for a buffer of this size"
            raise VerificationError(problem, field.label)

    def _column(self, field: Field, positions: Any, tag_positions: Any = None) -> Any:
        present = positions != 0
        self._charge(field, _COLUMN_COST + max(_CELL_COST, field.size) * len(present))
        match field.kind:
            case Kind.SCALAR | Kind.UNION_TAG:
                values = scalars_at(self._buf, positions.copy(), present, field)
                return _inline(field, values, present if field.optional else None)
            case Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
                return _inline(field, self._load(positions, field.element), present)
            case Kind.STRING | Kind.BYTES:
                return self._bytes(field, positions)
            case Kind.TABLE:
                return self._tables(field, self._follow(field, positions))
            case Kind.UNION:
                tags = self._load(tag_positions, field.union.tags)
                return self._union(field, positions, tags)
            case Kind.SCALAR_VECTOR | Kind.STRUCT_VECTOR | Kind.UNION_TAG_VECTOR:
                starts, counts = self._runs(field, positions, field.element_size)
                values = self._elements(field, starts, counts)
                return _lists(counts, _inline(field, values), present)
            case Kind.STRING_VECTOR | Kind.TABLE_VECTOR | Kind.UNION_VECTOR:
                return self._offset_vectors(field, positions, tag_positions)

    def _load(self, positions: Any, element: Any) -> Any:
        """The scalars or structs at these positions, and zeros for absent ones."""
        return self._gather(positions, dtype_of(element))

    def _gather(self, positions: Any, dtype: Any) -> Any:
        np, present = numpy(), positions != 0
        if dtype.names:
            # NumPy moves plain bytes much faster than it does members.
            return self._gather(positions, np.dtype(f"V{dtype.itemsize}")).view(dtype)
        if present.all() and len(present):
            return gather(self._buf, positions.copy(), dtype)
        values, rows = np.zeros(len(positions), dtype), np.flatnonzero(present)
        if len(rows):
            values[rows] = gather(self._buf, positions[rows], dtype)
        return values

    def _unsigned(self, positions: Any, size: int) -> Any:
        """Offsets or lengths, none of which can exceed the buffer's size."""
        values = self._gather(positions, numpy().dtype(f"<u{size}"))
        if int(values.max(initial=0)) > len(self._buf):
            raise IndexError
        return values.astype("i8")

    def _follow(self, field: Field, positions: Any) -> Any:
        return positions + self._unsigned(positions, field.offset_size)

    def _runs(self, field: Field, positions: Any, size: int) -> tuple[Any, Any]:
        """Where each string or vector has its first element, and how many it has."""
        starts = self._follow(field, positions)
        counts = self._unsigned(starts, field.length_size)
        starts += field.length_size
        if (starts + counts * size).max(initial=0) > len(self._buf):
            what = "string" if field.kind is Kind.STRING else "vector"
            raise past_end(what).within(field.label)
        self._charge(field, counts.sum(dtype=float) * size)
        return starts, counts

    def _joined(self, starts: Any, sizes: Any) -> tuple[Any, Any]:
        """Runs of bytes, one after another, and their bounds."""
        bounds = bounds_of(sizes)
        data = numpy().empty(bounds[-1], "u1")
        engine.copy_runs(data, bounds[:-1], self._buf, starts, sizes)
        return data, bounds

    def _elements(self, field: Field, starts: Any, counts: Any) -> Any:
        data, _ = self._joined(starts, counts * field.element_size)
        return data.view(dtype_of(field.element))

    def _bytes(self, field: Field, positions: Any) -> Any:
        pa, is_text = pyarrow(), field.kind is Kind.STRING
        data, bounds = self._joined(*self._runs(field, positions, 1))
        if len(data) > _LARGEST_OFFSET:
            type_ = pa.large_string() if is_text else pa.large_binary()
        else:
            type_, bounds = pa.string() if is_text else pa.binary(), bounds.astype("i4")
        buffers = [_bitmap(positions != 0), pa.py_buffer(bounds), pa.py_buffer(data)]
        array = pa.Array.from_buffers(type_, len(positions), buffers)
        if is_text and data.max(initial=0) >= 0x80:
            _check_utf8(field, array)
        return array

    def _offset_vectors(self, field: Field, positions: Any, tag_positions: Any) -> Any:
        starts, counts = self._runs(field, positions, 4)
        self._charge(field, counts.sum() * 4 * _CELL_COST)
        each, elements = single(field.element, field.label), steps_from(
            starts, counts, 4
        )
        if field.tag_field is None:
            return _lists(counts, self._column(each, elements), positions != 0)
        tag_size = field.tag_field.element_size
        tag_starts, tag_counts = self._runs(field.tag_field, tag_positions, tag_size)
        if (counts != tag_counts).any():
            raise VerificationError("the values and tags differ in number", field.label)
        tags = self._elements(field.tag_field, tag_starts, tag_counts)
        return _lists(counts, self._union(each, elements, tags), positions != 0)

    def _tables(self, field: Field, tables: Any) -> Any:
        if not is_recursive(field.table):
            return _struct(self.columns(field.table, tables), tables != 0)
        buffers: list[bytes | None] = [None] * len(tables)
        for row in numpy().flatnonzero(tables).tolist():
            reader = open_table(field.table.reader_class, self._buf, int(tables[row]))
            buffers[row] = data = reader.unpack().to_bytes()
            self._charge(field, len(data))
        is_large = sum(map(len, filter(None, buffers))) >= _LARGEST_OFFSET
        return pyarrow().array(buffers, "large_binary" if is_large else "binary")

    def _union(self, field: Field, positions: Any, tags: Any) -> Any:
        columns, present = {}, numpy().zeros(len(positions), bool)
        for name, (tag, member) in member_fields(field).items():
            own = positions * (tags == tag)
            present |= own != 0
            columns[name] = self._column(
                member, self._follow(field, own) if member.is_inline else own
            )
        return _struct(columns, present)


def _check_utf8(field: Field, array: Any) -> None:
    try:
        array.validate(full=True)
    except pyarrow().ArrowInvalid:
        try:
            array.to_pylist()
        except UnicodeDecodeError as error:
            raise not_utf8(field.label, error) from None
        raise


def _bitmap(present: Any) -> Any:
    if present is None or present.all():
        return None
    return pyarrow().py_buffer(numpy().packbits(present, bitorder="little"))


def _inline(field: Field, values: Any, present: Any = None) -> Any:
    """The Arrow array for a flat NumPy array of a field's scalars or structs."""
    if isinstance(field.element, StructType):
        return _struct(_members(field.element, values), present)
    if has_names(field.element):
        return _named(field.element, values, present)
    pa = pyarrow()
    if field.scalar.is_bool:
        data = numpy().packbits(values.view("u1") != 0, bitorder="little")
    else:
        # A copy, as the frame must neither borrow the buffer nor change with it.
        data = numpy().require(values, requirements="CAO")
    buffers = [_bitmap(present), pa.py_buffer(data)]
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), buffers
    )


def _members(record: StructType, values: Any) -> dict[str, Any]:
    columns = {}
    for field in record.fields:
        column = _inline(field, values[field.name].reshape(-1))
        if field.length:
            column = pyarrow().FixedSizeListArray.from_arrays(
                _nested(column), field.length
            )
        columns[field.name] = column
    return columns


def _named(enum: Any, values: Any, present: Any) -> Any:
    """The enum's names, and then in digits the numbers here that have none."""
    np, pa = numpy(), pyarrow()
    numbers, stored = sorted(enum.names), pa.array(
        np.ascontiguousarray(values), mask=None if present is None else ~present
    )
    indices = pa.compute.index_in(stored, pa.array(numbers, stored.type))
    if indices.null_count > stored.null_count:
        numbers += sorted(set(stored.unique().drop_null().to_pylist()) - set(numbers))
        indices = pa.compute.index_in(stored, pa.array(numbers, stored.type))
    names = [enum.names.get(number) or str(number) for number in numbers]
    return pa.DictionaryArray.from_arrays(indices, pa.array(names, pa.string()))


def _nested(column: Any) -> Any:
    """DuckDB reads wrong values from some dictionaries that lie within other arrays."""
    is_dictionary = pyarrow().types.is_dictionary(column.type)
    return column.dictionary_decode() if is_dictionary else column


def _struct(columns: dict[str, Any], present: Any) -> Any:
    pa = pyarrow()
    if not columns:
        # DuckDB and Parquet refuse a struct with no members.
        return pa.array(present, mask=~present)
    children = [_nested(column) for column in columns.values()]
    type_ = pa.struct([(name, child.type) for name, child in zip(columns, children)])
    return pa.Array.from_buffers(
        type_, len(children[0]), [_bitmap(present)], children=children
    )


def _lists(counts: Any, values: Any, present: Any) -> Any:
    pa, bounds, values = pyarrow(), bounds_of(counts), _nested(values)
    if len(values) > _LARGEST_OFFSET:
        type_ = pa.large_list(values.type)
    else:
        type_, bounds = pa.list_(values.type), bounds.astype("i4")
    buffers = [_bitmap(present), pa.py_buffer(bounds)]
    return pa.Array.from_buffers(type_, len(counts), buffers, children=[values])
