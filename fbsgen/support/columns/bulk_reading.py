"""Finds and loads a value in many tables at once, by arithmetic on arrays of positions.

A *run* is the elements of one row's string or vector.
NumPy raises IndexError for a position outside the buffer, which callers reword.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ..descriptors import SINGLE, Field
from ..engine import engine
from ..errors import past_end
from ..pure.numpy_arrays import dtype_of, np, strided_view
from ..pure.readers import VectorBase

OUTSIDE = "the data lies outside the buffer"
# The offsets of all fields are only held at once if there are no more than this.
_MAX_CELLS = 2**21


def table_positions(vector: VectorBase) -> Any:
    elements = vector._positions
    tables = np.arange(elements.start, elements.stop, elements.step, dtype=np.intp)
    tables += strided_view(vector._buf, elements, np.dtype("<u4"))
    return tables


def offsets_by_slot(buf: memoryview, tables: Any, slot_count: int) -> Any:
    """For each slot, its offset in each table, or 0. None leaves the work to NumPy.

    Positions would take four times the memory, and getting that from the system on
    every call costs more than working them out a field at a time.
    """
    if slot_count * len(tables) > _MAX_CELLS:
        return None
    offsets = np.empty((slot_count, len(tables)), "u2")
    is_done = engine.locate_fields(buf, np.asarray(tables, "i8"), offsets)
    return offsets if is_done else None


def field_positions(tables: Any, offsets: Any) -> Any:
    """Where a field lies, given its offset in each table. An absent one is at 0."""
    positions = tables + offsets
    # Many fields are in every table, and finding that out is the quicker step.
    if offsets.min(initial=1) == 0:
        positions *= offsets != 0
    return positions


def load(buf: memoryview, positions: Any, element: Any, default: Any = None) -> Any:
    """Scalars or structs, with the default at position 0. None leaves it to NumPy."""
    dtype = dtype_of(element)
    absent = np.zeros(1, dtype) if default is None else np.array(default, dtype)
    values = np.empty(len(positions), dtype)
    is_done = engine.load_values(buf, positions, absent.tobytes(), values)
    return values if is_done else None


def scalars_at(buf: memoryview, positions: Any, present: Any, field: Field) -> Any:
    """A scalar field's values, with its default in the rows that lack it."""
    dtype = dtype_of(field.element)
    if present.all():
        return gather(buf, positions, dtype)
    # An absent field's position is its table's, which is only aligned to four bytes.
    # Position 0 suits any type, and what is read there is not used.
    if dtype.itemsize > 4:
        positions *= present
    # Blending the bits is many times faster than `where`, which branches.
    bits = gather(buf, positions, np.dtype(f"u{dtype.itemsize}"))
    default = np.array(0 if field.default is None else field.default, dtype)
    default = default.view(bits.dtype)
    bits ^= default
    bits *= present
    bits ^= default
    return bits.view(dtype)


def vtable_positions(buf: memoryview, tables: Any) -> Any:
    vtables = tables.copy()
    return np.subtract(tables, gather(buf, vtables, np.dtype("<i4")), out=vtables)


def extra_entries(
    buf: memoryview, vtables: Any, slot_count: int
) -> Iterator[tuple[int, Any]]:
    """For each vtable with more slots than this: its first row, and the extra entries."""
    uint16, known_size = np.dtype("<u2"), 4 + 2 * slot_count
    sizes = gather(buf, vtables.copy(), uint16)
    if sizes.max(initial=0) <= known_size:
        return
    rows = np.flatnonzero(sizes >= known_size + 2)
    _, firsts = np.unique(vtables[rows], return_index=True)
    for row in np.sort(rows[firsts]):
        start, end = int(vtables[row]), int(vtables[row]) + int(sizes[row])
        if start < 0 or end > len(buf):
            raise IndexError
        yield int(row), strided_view(buf, range(start + known_size, end - 1, 2), uint16)


def field_offsets(
    buf: memoryview, vtables: Any, fields: Iterable[Field]
) -> Iterator[Any]:
    """For each field, yield its offset in each table, which is 0 where it is absent.

    The positions of the `vtables` are overwritten, to save an allocation.
    """
    uint16 = np.dtype("<u2")
    low, high = int(vtables.min(initial=len(buf))), int(vtables.max(initial=0))
    if low < 0:
        raise IndexError
    vtables -= low
    for field in fields:
        entry = 4 + 2 * field.slot
        if 0 <= high - low < 8 * len(vtables) and high + entry + 2 <= len(buf):
            # The vtables lie close together, so it is quicker to work out the entry of
            # a vtable at every byte among them, and then look each table's up.
            sizes = strided_view(buf, range(low, high + 1), uint16)
            entries = strided_view(buf, range(low + entry, high + entry + 1), uint16)
            yield (entries * (sizes >= entry + 2)).take(vtables)
        else:
            listed = gather(buf, vtables + low, uint16) >= entry + 2
            yield gather(buf, (vtables + (low + entry)) * listed, uint16) * listed


def gather(buf: memoryview, positions: Any, dtype: Any) -> Any:
    """The values at these positions, which are overwritten to save an allocation."""
    size = dtype.itemsize
    if dtype.kind == "V" or np.bitwise_or.reduce(positions) % size:
        return strided_view(buf, range(len(buf) - size + 1), dtype)[positions]
    # Aligned values, the usual case, are gathered twice as fast.
    numbers = np.frombuffer(buf, dtype, len(buf) // size)
    positions >>= size.bit_length() - 1
    return numbers.take(positions)


def gather_present(buf: memoryview, positions: Any, present: Any, dtype: Any) -> Any:
    """The values at the positions that are `present`, and zeros for the others."""
    if dtype.names:
        # NumPy moves plain bytes much faster than it does a struct's members.
        plain = np.dtype(f"V{dtype.itemsize}")
        return gather_present(buf, positions, present, plain).view(dtype)
    if present.all() and len(present):
        return gather(buf, positions.copy(), dtype)
    values, rows = np.zeros(len(positions), dtype), np.flatnonzero(present)
    if len(rows):
        values[rows] = gather(buf, positions[rows], dtype)
    return values


def bounds_of(counts: Any) -> Any:
    """Where runs of these sizes start once they are joined, and where the last ends."""
    bounds = np.zeros(len(counts) + 1, "i8")
    np.cumsum(counts, out=bounds[1:])
    return bounds


def steps_from(starts: Any, counts: Any, step: int) -> Any:
    """Join `count` evenly spaced numbers from each start, as in 0, 4, 8, 100, 104."""
    bounds = bounds_of(counts)
    return np.repeat(starts - step * bounds[:-1], counts) + step * np.arange(bounds[-1])


def follow_all(buf: memoryview, field: Field, positions: Any) -> Any:
    """Where the offsets at these positions lead. A position of 0, absent, stays 0."""
    return positions + _unsigned(buf, positions, field.width.offset)


def find_runs(buf: memoryview, field: Field, positions: Any) -> tuple[Any, Any]:
    """Where the run behind each offset starts, and its size in bytes."""
    starts, counts = np.empty(len(positions), "i8"), np.empty(len(positions), "i8")
    if not engine.locate_runs(buf, positions, field.width, starts, counts):
        starts = follow_all(buf, field, positions)
        counts = _unsigned(buf, starts, field.width.length)
        starts += field.width.length
    is_string = field.shape is SINGLE
    # The counts become the sizes, to save an allocation.
    sizes = counts
    if not is_string:
        sizes *= field.element_size
    if (starts + sizes).max(initial=0) > len(buf):
        raise past_end("string" if is_string else "vector").within(field.label)
    return starts, sizes


def _unsigned(buf: memoryview, positions: Any, size: int) -> Any:
    """Offsets or lengths. Refusing those above the buffer's size rules out overflow."""
    values = gather_present(buf, positions, positions != 0, np.dtype(f"<u{size}"))
    if int(values.max(initial=0)) > len(buf):
        raise IndexError
    return values.astype("i8")
