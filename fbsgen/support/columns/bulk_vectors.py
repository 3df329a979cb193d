"""Finds or writes a string or a vector in many rows at once.

A *run* is the elements of one row's string or vector. Only this file of `columns`
knows how wide offsets and lengths are.
"""

from typing import Any

from ..descriptors import SINGLE, Field
from ..engine import engine
from ..errors import past_end
from ..pure.numpy_arrays import numpy
from ..wire.builder import Builder, size_of, write_vector
from .bulk_reading import gather_present


def bounds_of(counts: Any) -> Any:
    """Where runs of these sizes start once they are joined, and where the last ends."""
    bounds = numpy().zeros(len(counts) + 1, "i8")
    numpy().cumsum(counts, out=bounds[1:])
    return bounds


def steps_from(starts: Any, counts: Any, step: int) -> Any:
    """Join `count` evenly spaced numbers from each start, as in 0, 4, 8, 100, 104."""
    np, bounds = numpy(), bounds_of(counts)
    return np.repeat(starts - step * bounds[:-1], counts) + step * np.arange(bounds[-1])


def follow_all(buf: memoryview, field: Field, positions: Any) -> Any:
    """Where the offsets at these positions lead. A position of 0, absent, stays 0."""
    return positions + _unsigned(buf, positions, field.width.offset)


def find_runs(buf: memoryview, field: Field, positions: Any) -> tuple[Any, Any, Any]:
    """Where the run behind each offset starts, its count, and its size in bytes."""
    is_string, starts = field.shape is SINGLE, follow_all(buf, field, positions)
    counts = _unsigned(buf, starts, field.width.length)
    sizes = counts if is_string else counts * field.element_size
    starts += field.width.length
    if (starts + sizes).max(initial=0) > len(buf):
        raise past_end("string" if is_string else "vector").within(field.label)
    return starts, counts, sizes


def _unsigned(buf: memoryview, positions: Any, size: int) -> Any:
    """Offsets or lengths. Refusing those above the buffer's size rules out overflow."""
    values = gather_present(buf, positions, positions != 0, numpy().dtype(f"<u{size}"))
    if int(values.max(initial=0)) > len(buf):
        raise IndexError
    return values.astype("i8")


def write_runs(builder: Builder, field: Field, elements: Any, counts: Any) -> Any:
    """Write a string or a vector for each of one or more rows, and return the offsets.

    `elements` is one NumPy array for all rows. They are written as one large vector,
    with the lengths of all rows but the first in among its bytes.
    """
    np, length_size = numpy(), field.width.length
    sizes = counts * elements.itemsize
    bounds = _padded_bounds(field, sizes)
    block = np.zeros(bounds[-1], "u1")
    data = np.ascontiguousarray(elements).view("u1")
    engine.copy_runs(block, bounds[:-1], data, bounds_of(sizes)[:-1], sizes)
    block.view(f"<u{length_size}")[bounds[1:-1] // length_size - 1] = counts[1:]
    count, alignment = int(counts[0]), field.vector_alignment
    first = write_vector(builder, block.data, count, alignment, length_size)
    return first - bounds[:-1]


def write_offset_runs(builder: Builder, field: Field, offsets: Any, counts: Any) -> Any:
    """Write vectors of offsets. An offset of 0, a union's NONE, is stored as 0."""
    bounds, alignment = _padded_bounds(field, 4 * counts), field.vector_alignment
    top = (size_of(builder) + int(bounds[-1]) + alignment - 1) & -alignment
    distances = (steps_from(top - bounds[:-1], counts, -4) - offsets) * (offsets != 0)
    return write_runs(builder, field, distances.astype("<u4"), counts)


def _padded_bounds(field: Field, sizes: Any) -> Any:
    """Where each run starts, with room for a string's zero and for the next length."""
    alignment, after = field.vector_alignment, field.width.length
    after += field.shape is SINGLE
    return bounds_of((sizes + (after + alignment - 1)) & -alignment)
