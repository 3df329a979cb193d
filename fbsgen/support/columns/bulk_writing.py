"""Writes a table, a string or a vector for each of many rows, with no loop over them.

Every table gets a row of the same layout. Vtables then hide the fields that are
absent or at their default, so a reader sees what `create` would have given it.
"""

from typing import Any

from ..descriptors import SINGLE, Field
from ..engine import engine
from ..pure.numpy_arrays import np
from ..wire.builder import Builder, size_of, write_inline, write_vector
from .bulk_reading import bounds_of, steps_from
from .converted import Converted, Lists, Picked, Runs, Structs, Tables, Unions
from .from_numpy import Column

# A row's pattern of gaps is an integer with a bit for each field. After this many
# fields the patterns are numbered afresh, so that the integers cannot overflow.
_FIELDS_PER_CODE = 30


def write_all(builder: Builder, values: Converted) -> Any:
    """Write the values, after all that they hold, and return the offset of each."""
    if isinstance(values, Tables):
        columns = {
            field: Column(own if field.is_inline else write_all(builder, own), gaps)
            for field, (own, gaps) in values.columns.items()
        }
        return _write_rows(builder, columns, values.rows)
    if isinstance(values, Structs):
        field, structs = values
        first = write_inline(builder, structs.tobytes(), field.alignment)
        return first - field.size * np.arange(len(structs))
    if isinstance(values, Runs):
        return _write_runs(builder, *values)
    if isinstance(values, Lists):
        offsets = write_all(builder, values.elements)
        return _write_offset_runs(builder, values.field, offsets, values.bounds)
    if isinstance(values, Picked):
        return write_all(builder, values.values)[values.indexes]
    if isinstance(values, Unions):
        offsets = np.zeros(len(values.choices), "i8")
        for choice, (_, member) in enumerate(values.members):
            rows = values.choices == choice
            offsets[rows] = write_all(builder, member)[values.indexes[rows]]
        return offsets
    return values.offsets


def _write_rows(builder: Builder, columns: dict[Field, Column], count: int) -> Any:
    """Write the vtables and then the tables, and return each table's offset."""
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
            values = (tables - starts[field] - values).astype(f"<u{field.size}")
            if gaps is not None:
                values[gaps] = 0
        np.ndarray(count, values.dtype, rows, starts[field], (stride,))[:] = values
    # It is the first field that must be aligned, not the four bytes before it.
    data = rows.reshape(-1)
    # That is how a vector lies, so they are written as one, whose length is those bytes.
    write_vector(builder, data[4:].data, int(data[:4].view("<u4")[0]), alignment)
    return tables


def _write_vtables(
    builder: Builder,
    columns: dict[Field, Column],
    starts: dict[Field, int],
    size: int,
    count: int,
) -> Any:
    """Write one vtable per pattern of presence, and return each row's offset."""
    examples, patterns = _patterns(
        [c.gaps for c in columns.values() if c.gaps is not None], count
    )
    entries = 3 + max((field.slot for field in columns), default=-1)
    vtables = np.zeros((len(examples), entries), "<u2")
    vtables[:, :2] = 4, size
    for field in sorted(columns, key=lambda field: field.slot):
        gaps = columns[field].gaps
        present = slice(None) if gaps is None else ~gaps[examples]
        vtables[present, 2 + field.slot] = starts[field]
        vtables[present, 0] = 6 + 2 * field.slot
    return write_inline(builder, vtables.tobytes(), 2) - 2 * entries * patterns


def _patterns(gap_columns: list[Any], count: int) -> tuple[Any, Any]:
    """An example row for each pattern of gaps, and the number of each row's pattern."""
    examples, patterns = np.zeros(1, np.intp), np.zeros(count, np.int64)
    for start in range(0, len(gap_columns), _FIELDS_PER_CODE):
        for gaps in gap_columns[start : start + _FIELDS_PER_CODE]:
            patterns += patterns
            patterns += gaps
        examples, patterns = _numbered(patterns)
    return examples, patterns


def _numbered(codes: Any) -> tuple[Any, Any]:
    """A row for each distinct code, in order of code, and each row's place among them."""
    largest = int(codes.max())
    if largest > len(codes):
        codes = codes.astype(np.min_scalar_type(largest))
        _, examples, places = np.unique(codes, return_index=True, return_inverse=True)
        return examples, places
    # A table of all possible codes is small here, and much faster than sorting.
    rows = np.full(largest + 1, -1)
    rows[codes] = np.arange(len(codes))
    return rows[rows >= 0], (np.cumsum(rows >= 0) - 1).take(codes)


def _write_runs(builder: Builder, field: Field, elements: Any, runs: Any) -> Any:
    """Write a string or a vector for each row, and return the offsets.

    `elements` is one NumPy array for all rows, and `runs` has the bounds of each row in
    it. They are written as one large vector, with the lengths of all rows but the first
    in among its bytes.
    """
    length_size, counts = field.width.length, np.diff(runs)
    if not len(counts):
        return counts
    sizes = counts * elements.itemsize
    bounds = _padded_bounds(field, sizes)
    block = np.zeros(bounds[-1], "u1")
    data = np.ascontiguousarray(elements).view("u1")
    engine.copy_runs(block, bounds[:-1], data, runs[:-1] * elements.itemsize, sizes)
    block.view(f"<u{length_size}")[bounds[1:-1] // length_size - 1] = counts[1:]
    count, alignment = int(counts[0]), field.vector_alignment
    first = write_vector(builder, block.data, count, alignment, length_size)
    return first - bounds[:-1]


def _write_offset_runs(builder: Builder, field: Field, offsets: Any, runs: Any) -> Any:
    """Write vectors of offsets. An offset of 0, a union's NONE, is stored as 0."""
    counts = np.diff(runs)
    bounds, alignment = _padded_bounds(field, 4 * counts), field.vector_alignment
    top = (size_of(builder) + int(bounds[-1]) + alignment - 1) & -alignment
    distances = (steps_from(top - bounds[:-1], counts, -4) - offsets) * (offsets != 0)
    return _write_runs(builder, field, distances.astype("<u4"), runs)


def _padded_bounds(field: Field, sizes: Any) -> Any:
    """Where each run starts, with room for a string's zero and for the next length."""
    alignment, after = field.vector_alignment, field.width.length
    after += field.shape is SINGLE
    return bounds_of((sizes + (after + alignment - 1)) & -alignment)
