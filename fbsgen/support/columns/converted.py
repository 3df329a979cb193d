"""Columns that are checked and converted, and wait only to be written.

Each class here holds a numbered series of values that are stored behind an offset. They
nest as the schema's types do. `bulk_writing` writes all values of a series into one
builder, and the native engine writes one row at a time, into a buffer of its own.

Offsets, bounds and indexes are NumPy arrays of int64. The native engine knows the
classes by their names.
"""

from typing import Any, NamedTuple, TypeAlias

from ..descriptors import Field
from .from_numpy import Column


class Tables(NamedTuple):
    """A field that is not inline has `Converted` as the values of its column."""

    columns: dict[Field, Column]
    rows: int


class Structs(NamedTuple):
    """Structs that stand alone, as a union's members do."""

    field: Field
    values: Any


class Runs(NamedTuple):
    """Strings, or vectors of scalars or structs.

    The elements of value `n` are those from `bounds[n]` up to `bounds[n + 1]`.
    """

    field: Field
    elements: Any
    bounds: Any


class Lists(NamedTuple):
    """Vectors of strings, tables or unions, with `bounds` as in `Runs`."""

    field: Field
    elements: "Converted"
    bounds: Any


class Picked(NamedTuple):
    """Other values, reordered or repeated: value `n` is `values[indexes[n]]`."""

    values: "Converted"
    indexes: Any


class Unions(NamedTuple):
    """Value `n` is number `indexes[n]` of `members[choices[n]]`, or NONE for -1."""

    # The tag and the values of each member.
    members: list[tuple[int, "Converted"]]
    choices: Any
    indexes: Any


class Written(NamedTuple):
    """Values that are in the builder already, such as those of Python objects."""

    offsets: Any
    are_vectors: bool = False
    # For a union, each value's tag. For a vector of unions, the offset of its tags.
    tags: Any = None


Converted: TypeAlias = Tables | Structs | Runs | Lists | Picked | Unions | Written
