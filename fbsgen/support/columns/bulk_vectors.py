"""Writes many strings or vectors at once, and returns the offset of each."""

from typing import Any

from ..descriptors import Field, Kind
from ..engine import engine
from ..pure.numpy_arrays import numpy
from ..wire.builder import Builder, size_of, write_vector
from .arrow import bounds_of, steps_from


def write_runs(builder: Builder, field: Field, elements: Any, counts: Any) -> Any:
    """`elements` is a NumPy array of those of every row, and there is a row or more."""
    np, length_size = numpy(), field.length_size
    sizes = counts * elements.itemsize
    bounds = _bounds(field, sizes)
    block = np.zeros(bounds[-1], "u1")
    data = np.ascontiguousarray(elements).view("u1")
    engine.copy_runs(block, bounds[:-1], data, bounds_of(sizes)[:-1], sizes)
    block.view(f"<u{length_size}")[bounds[1:-1] // length_size - 1] = counts[1:]
    first = write_vector(
        builder, block.data, int(counts[0]), field.vector_alignment, length_size
    )
    return first - bounds[:-1]


def write_offset_runs(builder: Builder, field: Field, offsets: Any, counts: Any) -> Any:
    """Vectors of offsets. An offset of 0, a union's NONE, is stored as 0."""
    bounds = _bounds(field, 4 * counts)
    top = (
        size_of(builder) + int(bounds[-1]) + field.vector_alignment - 1
    ) & -field.vector_alignment
    distances = (steps_from(top - bounds[:-1], counts, -4) - offsets) * (offsets != 0)
    return write_runs(builder, field, distances.astype("<u4"), counts)


def _bounds(field: Field, sizes: Any) -> Any:
    """Where each row's elements start. The next row's length ends its padding."""
    alignment, terminator = field.vector_alignment, field.kind is Kind.STRING
    return bounds_of(
        (sizes + (terminator + field.length_size + alignment - 1)) & -alignment
    )
