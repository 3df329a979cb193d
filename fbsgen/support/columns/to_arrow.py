"""Copies a vector of tables or structs into Arrow arrays, a field at a time.

`positions` is always a NumPy array that says where each row's value lies in the buffer.
It holds 0 for a row that has no value.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..descriptors import (
    SINGLE,
    CompoundType,
    Field,
    Scalar,
    StringType,
    StructType,
    TableType,
    UnionType,
)
from ..engine import engine
from ..errors import DataLossError, VerificationError, not_utf8
from ..paths import Path
from ..pure.numpy_arrays import dtype_of, np, strided_view
from ..pure.readers import VectorBase, open_table
from . import bulk_reading as bulk
from .arrow import (
    element_field,
    has_names,
    is_recursive,
    member_fields,
    member_problem,
    pa,
)
from .frame_marks import FrameMark, marked_schema

# Rows may share their data, so a small buffer can stand for a frame of any size. A
# frame may therefore take only this many bytes, plus this many times the buffer's size.
_ALLOWANCE, _EXPANSION = 1 << 30, 64
# What a cell and a column are taken to cost. Even empty columns count, because a schema
# of nested tables can ask for billions of them.
_CELL_COST, _COLUMN_COST = 8, 16384
_LARGEST_OFFSET = 2**31 - 1


@dataclass
class _Loss:
    """Data that the schema lacks, at the end of `steps` from a `row` of some column.

    As it passes outward, from a column to the one that holds that, it gains steps.
    """

    row: int
    steps: Path
    problem: str
    # Whether it is a union's member, rather than a table's field.
    is_member: bool = False


def record_batches(vector: VectorBase) -> Any:
    """A pyarrow reader with one batch, marked if it lacks any of the vector's data."""
    batch, marks = record_batch(vector)
    schema = marked_schema(batch.schema, marks) if marks else batch.schema
    return pa.RecordBatchReader.from_batches(schema, [batch])


def record_batch(vector: VectorBase, first_row: int = 0) -> tuple[Any, list[FrameMark]]:
    """A vector's rows and their marks, in whose paths the rows count from `first_row`."""
    compound, reader = vector._field.element, _Reader(vector._buf)
    assert isinstance(compound, CompoundType)
    with _blaming(vector._field):
        if isinstance(compound, StructType):
            values = strided_view(vector._buf, vector._positions, dtype_of(compound))
            columns = _members(compound, values)
        else:
            assert isinstance(compound, TableType)
            tables = bulk.table_positions(vector)
            columns = reader.columns(compound, tables)
    if columns:
        batch = pa.RecordBatch.from_pydict(columns)
    else:
        batch = pa.RecordBatch.from_struct_array(pa.repeat(pa.scalar({}), len(vector)))
    for loss in reader.losses:
        loss.row += first_row
    return batch, _marks(vector._field, reader.losses)


def _marks(vector_field: Field, losses: list[_Loss]) -> list[FrameMark]:
    """Turn the losses of a whole vector into marks: one of a kind for each column."""
    marks: dict[tuple[str, str], FrameMark] = {}
    for loss in sorted(losses, key=lambda loss: loss.row):
        path = (*vector_field.label.split("."), loss.row, *loss.steps)
        mark = FrameMark(path, loss.problem, vector_field.table.name)
        if names := [step for step in loss.steps if isinstance(step, str)]:
            field = vector_field.table.field(names[0])
            if loss.is_member and len(names) > 1:
                # The tags lie within the column too, and the writer checks those.
                continue
            tag = field.tag_field.name if loss.is_member and field.tag_field else ""
            mark = FrameMark(path, loss.problem, field.element.name, field.name, tag)
        marks.setdefault((mark.column, mark.tag_column), mark)
    return list(marks.values())


@contextmanager
def _blaming(field: Field) -> Iterator[None]:
    try:
        yield
    except (IndexError, struct.error):
        raise VerificationError(bulk.OUTSIDE, field.label) from None


class _Reader:
    """Makes the columns of one buffer, and keeps count of the memory that they take.

    `losses` gets the first place in each column where the schema lacks stored data.
    """

    def __init__(self, buf: memoryview) -> None:
        self._buf = buf
        self._budget = _ALLOWANCE + _EXPANSION * len(buf)
        self.losses: list[_Loss] = []

    def columns(self, table: TableType, tables: Any) -> dict[str, Any]:
        columns, previous = {}, None
        # The positions come first, so that a table with no fields is looked at too.
        for positions, field in zip(self._positions(table, tables), table.fields):
            earlier = len(self.losses)
            with _blaming(field):
                columns[field.name] = self._column(field, positions, previous)
            for loss in self.losses[earlier:]:
                loss.steps = (field.name, *loss.steps)
            # A union needs the positions of its tags, which are the field before it.
            previous = positions
        return columns

    def _positions(self, table: TableType, tables: Any) -> Iterator[Any]:
        """Yield the positions of each field, and note a field that the schema lacks."""
        by_slot = bulk.offsets_by_slot(self._buf, tables, table.slot_count)
        if by_slot is not None:
            for field in table.fields:
                yield bulk.field_positions(tables, by_slot[field.slot])
            return
        rows = None if tables.all() else np.flatnonzero(tables)
        stored = tables if rows is None else tables[rows]
        vtables = bulk.vtable_positions(self._buf, stored)
        self._note_unknown_field(table, vtables, rows)
        for at in bulk.field_offsets(self._buf, vtables, table.fields):
            positions = bulk.field_positions(stored, at)
            if rows is not None:
                positions, found = np.zeros_like(tables), positions
                positions[rows] = found
            yield positions

    def _note_unknown_field(self, table: TableType, vtables: Any, rows: Any) -> None:
        """`rows` has the row of each vtable, or is None if every row has a table."""
        for index, entries in bulk.extra_entries(self._buf, vtables, table.slot_count):
            self._charge(table, entries.nbytes)
            # A long vtable is no loss in itself, as its extra entries may all be 0.
            if entries.any():
                slot = table.slot_count + int(np.flatnonzero(entries)[0])
                row = index if rows is None else int(rows[index])
                self.losses.append(_Loss(row, (), f"field {slot} is not in the schema"))
                return

    def _charge(self, owner: Field | TableType, cost: float) -> None:
        self._budget -= int(cost)
        if self._budget < 0:
            problem = "the frame would expand past the limit for a buffer of this size"
            raise VerificationError(problem, owner.label)

    def _column(self, field: Field, positions: Any, tag_positions: Any = None) -> Any:
        present = positions != 0
        self._charge(field, _COLUMN_COST + max(_CELL_COST, field.size) * len(present))
        if field.shape is not SINGLE:
            return self._vectors(field, positions, present, tag_positions)
        match field.element:
            case Scalar():
                values = bulk.load(self._buf, positions, field.element, field.default)
                if values is None:
                    values = bulk.scalars_at(
                        self._buf, positions.copy(), present, field
                    )
                return _inline(field, values, present if field.optional else None)
            case StructType():
                return _inline(field, self._load(positions, field.element), present)
            case StringType():
                return self._bytes(field, positions, present)
            case TableType():
                return self._tables(field, bulk.follow_all(self._buf, field, positions))
            case UnionType():
                tags = self._load(tag_positions, field.union.tags)
                return self._union(field, positions, tags)

    def _vectors(
        self, field: Field, positions: Any, present: Any, tag_positions: Any
    ) -> Any:
        """The elements of all rows make one column, which is then cut into lists."""
        if field.is_bytes:
            return self._bytes(field, positions, present)
        if isinstance(field.element, Scalar | StructType):
            values, bounds = self._joined(field, positions, dtype_of(field.element))
            return _lists(bounds, _inline(field, values), present)
        starts, sizes = bulk.find_runs(self._buf, field, positions)
        self._charge(field, sizes.sum(dtype=float) * (1 + _CELL_COST))
        counts = sizes // field.element_size
        each, elements = element_field(field), bulk.steps_from(starts, counts, 4)
        earlier, bounds = len(self.losses), bulk.bounds_of(counts)
        if field.tag_field is None:
            column = self._column(each, elements)
        else:
            dtype = dtype_of(field.tag_field.element)
            tags, tag_bounds = self._joined(field.tag_field, tag_positions, dtype)
            if (bounds != tag_bounds).any():
                problem = "the values and tags differ in number"
                raise VerificationError(problem, field.label)
            column = self._union(each, elements, tags)
        _move_into_lists(self.losses[earlier:], bounds)
        return _lists(bounds, column, present)

    def _load(self, positions: Any, element: Any) -> Any:
        """The scalars or structs at these positions, and zeros for absent ones."""
        if (values := bulk.load(self._buf, positions, element)) is not None:
            return values
        present = positions != 0
        return bulk.gather_present(self._buf, positions, present, dtype_of(element))

    def _joined(self, field: Field, positions: Any, dtype: Any) -> tuple[Any, Any]:
        """The items of all strings or vectors, and each row's bounds among them."""
        starts, sizes = bulk.find_runs(self._buf, field, positions)
        self._charge(field, sizes.sum(dtype=float))
        bounds = bulk.bounds_of(sizes)
        data = np.empty(bounds[-1] // dtype.itemsize, dtype)
        engine.copy_runs(data.view("u1"), bounds[:-1], self._buf, starts, sizes)
        if dtype.itemsize > 1:
            bounds //= dtype.itemsize
        return data, bounds

    def _bytes(self, field: Field, positions: Any, present: Any) -> Any:
        is_text = not field.is_bytes
        data, bounds = self._joined(field, positions, np.dtype("u1"))
        if len(data) > _LARGEST_OFFSET:
            type_ = pa.large_string() if is_text else pa.large_binary()
        else:
            type_, bounds = pa.string() if is_text else pa.binary(), bounds.astype("i4")
        buffers = [_bitmap(present), pa.py_buffer(bounds), pa.py_buffer(data)]
        array = pa.Array.from_buffers(type_, len(positions), buffers)
        if is_text and data.max(initial=0) >= 0x80:
            _check_utf8(field, array)
        return array

    def _tables(self, field: Field, tables: Any) -> Any:
        if not is_recursive(field.table):
            return _struct(self.columns(field.table, tables), tables != 0)
        # No Arrow type can contain itself, so each row becomes a buffer of its own.
        buffers: list[bytes | None] = [None] * len(tables)
        loss = None
        for row in np.flatnonzero(tables).tolist():
            reader = open_table(field.table.reader_class, self._buf, int(tables[row]))
            try:
                data = reader.unpack(ignore_unknown=loss is not None).to_bytes()
            except DataLossError as error:
                loss = _Loss(row, error.steps[1:], error.problem)
                self.losses.append(loss)
                data = reader.unpack(ignore_unknown=True).to_bytes()
            buffers[row] = data
            self._charge(field, len(data))
        is_large = sum(map(len, filter(None, buffers))) >= _LARGEST_OFFSET
        return pa.array(buffers, "large_binary" if is_large else "binary")

    def _union(self, field: Field, positions: Any, tags: Any) -> Any:
        columns, present = {}, np.zeros(len(positions), bool)
        for name, (tag, member) in member_fields(field).items():
            own = positions * (tags == tag)
            present |= own != 0
            if member.is_inline:
                # Unlike a table, a union holds a struct by offset.
                own = bulk.follow_all(self._buf, field, own)
            columns[name] = self._column(member, own)
        unknown = (tags != 0) & (positions != 0) & ~present
        if unknown.any():
            row = int(unknown.argmax())
            self.losses.append(_Loss(row, (), member_problem(field, tags[row]), True))
        return _struct(columns, present)


def _move_into_lists(losses: list[_Loss], bounds: Any) -> None:
    """Turn each loss's row among all elements into its list's row, and an index."""
    for loss in losses:
        row = int(np.searchsorted(bounds, loss.row, "right")) - 1
        loss.row, loss.steps = row, (loss.row - int(bounds[row]), *loss.steps)


def _check_utf8(field: Field, array: Any) -> None:
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        try:
            array.to_pylist()
        except UnicodeDecodeError as error:
            raise not_utf8(field.label, error) from None
        raise


def _bitmap(present: Any) -> Any:
    if present is None or present.all():
        return None
    return pa.py_buffer(np.packbits(present, bitorder="little"))


def _inline(field: Field, values: Any, present: Any = None) -> Any:
    """The Arrow array for a flat NumPy array of a field's scalars or structs."""
    if isinstance(field.element, StructType):
        return _struct(_members(field.element, values), present)
    if has_names(field.element):
        return _named(field.element, values, present)
    if field.scalar.is_bool:
        data = np.packbits(values.view("u1") != 0, bitorder="little")
    else:
        # A copy, as the frame must neither borrow the buffer nor change with it.
        data = np.require(values, requirements="CAO")
    buffers = [_bitmap(present), pa.py_buffer(data)]
    type_ = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(type_, len(values), buffers)


def _members(compound: StructType, values: Any) -> dict[str, Any]:
    columns = {}
    for field in compound.fields:
        column = _inline(field, values[field.name].reshape(-1))
        if field.length:
            column = pa.FixedSizeListArray.from_arrays(_nested(column), field.length)
        columns[field.name] = column
    return columns


def _named(enum: Any, values: Any, present: Any) -> Any:
    """A dictionary array of an enum's names. A number with no name shows as digits."""
    numbers, mask = sorted(enum.names), None if present is None else ~present
    is_plain = numbers == list(range(len(numbers))) and values.min(initial=0) >= 0
    if is_plain and int(values.max(initial=0)) < len(numbers):
        # Most enums count from 0, so each number is its own index.
        indices = stored = pa.array(values.astype("i4"), mask=mask)
    else:
        stored = pa.array(np.ascontiguousarray(values), mask=mask)
        indices = pa.compute.index_in(stored, pa.array(numbers, stored.type))
    if indices.null_count > stored.null_count:
        numbers += sorted(set(stored.unique().drop_null().to_pylist()) - set(numbers))
        indices = pa.compute.index_in(stored, pa.array(numbers, stored.type))
    names = [enum.names.get(number) or str(number) for number in numbers]
    dictionary = pa.array(names, pa.string())
    return pa.DictionaryArray.from_arrays(indices, dictionary, safe=False)


def _nested(column: Any) -> Any:
    """Decode a dictionary, as DuckDB misreads some that lie within other arrays."""
    is_dictionary = pa.types.is_dictionary(column.type)
    return column.dictionary_decode() if is_dictionary else column


def _struct(columns: dict[str, Any], present: Any) -> Any:
    if not columns:
        # DuckDB and Parquet refuse a struct with no members.
        return pa.array(present, mask=~present)
    children = [_nested(column) for column in columns.values()]
    type_ = pa.struct([(name, child.type) for name, child in zip(columns, children)])
    return pa.Array.from_buffers(
        type_, len(children[0]), [_bitmap(present)], children=children
    )


def _lists(bounds: Any, values: Any, present: Any) -> Any:
    values = _nested(values)
    if len(values) > _LARGEST_OFFSET:
        type_ = pa.large_list(values.type)
    else:
        type_, bounds = pa.list_(values.type), bounds.astype("i4")
    buffers = [_bitmap(present), pa.py_buffer(bounds)]
    return pa.Array.from_buffers(type_, len(present), buffers, children=[values])
