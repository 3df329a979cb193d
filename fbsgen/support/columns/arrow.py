"""pyarrow, which is optional, and the rules that both directions share."""

import functools
from importlib import import_module
from typing import Any

from ..descriptors import (
    Field,
    Kind,
    Scalar,
    StringType,
    StructType,
    TableType,
    UnionType,
)
from ..pure.numpy_arrays import numpy


@functools.cache
def pyarrow() -> Any:
    try:
        import_module("pyarrow.compute")
        return import_module("pyarrow")
    except ImportError:
        raise ImportError("Arrow frames need pyarrow: pip install pyarrow") from None


def has_names(element: object) -> bool:
    """Whether this is an enum that shows as names. Flags stay numbers, for `&`."""
    return not getattr(element, "is_flags", True)


@functools.lru_cache(maxsize=1024)
def is_recursive(table: TableType) -> bool:
    """Whether a table can lie within itself, which no Arrow type can."""
    seen: set[TableType] = set()
    waiting = [table]
    while waiting:
        for field in waiting.pop().fields:
            reached: list[object] = [field.element]
            if isinstance(field.element, UnionType):
                reached = list(field.element.members.values())
            found = {other for other in reached if isinstance(other, TableType)} - seen
            seen |= found
            waiting += found
    return table in seen


def holds_many(field: Field) -> bool:
    """Whether a field is a vector or a fixed array."""
    singles = (
        Kind.SCALAR,
        Kind.UNION_TAG,
        Kind.STRUCT,
        Kind.STRING,
        Kind.TABLE,
        Kind.UNION,
    )
    return field.kind not in singles


def single(element: Any, label: str) -> Field:
    """A field for one value of a type: a vector's element, or a union's member."""
    kinds = {
        Scalar: Kind.SCALAR,
        StructType: Kind.STRUCT,
        StringType: Kind.STRING,
        TableType: Kind.TABLE,
        UnionType: Kind.UNION,
    }
    kind = next(kind for cls, kind in kinds.items() if isinstance(element, cls))
    return Field(kind=kind, element=element, label=label)


def member_fields(field: Field) -> dict[str, tuple[int, Field]]:
    """By name: the tag of each member of a union, and a field for its value."""
    names = field.union.tags.names
    return {
        names[tag]: (tag, single(member, f"{field.label}.{names[tag]}"))
        for tag, member in field.union.members.items()
    }


def member_named(field: Field, name: str) -> tuple[int, Field]:
    members = member_fields(field)
    if name not in members:
        raise ValueError(f"{field.label}: {field.union.name} has no member {name!r}")
    return members[name]


def bounds_of(counts: Any) -> Any:
    """Where runs of these sizes start if they follow each other, then their end."""
    bounds = numpy().zeros(len(counts) + 1, "i8")
    numpy().cumsum(counts, out=bounds[1:])
    return bounds


def steps_from(starts: Any, counts: Any, step: int) -> Any:
    """Each start, followed by the rest of its count of evenly spaced numbers."""
    np, bounds = numpy(), bounds_of(counts)
    return np.repeat(starts - step * bounds[:-1], counts) + step * np.arange(bounds[-1])
