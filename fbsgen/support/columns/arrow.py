"""Imports pyarrow, which is optional, and has the rules that both directions share."""

import functools
from importlib import import_module
from typing import Any

from ..bad_values import bad_value
from ..deferred import Deferred
from ..descriptors import Field, TableType, UnionType

# Older versions cannot cast the string views that polars gives to plain strings.
OLDEST_PYARROW = 18


def _import_pyarrow() -> Any:
    try:
        import_module("pyarrow.compute")
        pyarrow = import_module("pyarrow")
    except ImportError:
        raise ImportError("Arrow frames need pyarrow: pip install pyarrow") from None
    if int(pyarrow.__version__.partition(".")[0]) < OLDEST_PYARROW:
        raise ImportError(
            f"Arrow frames need pyarrow {OLDEST_PYARROW} or later, but this is"
            f" {pyarrow.__version__}: pip install --upgrade pyarrow"
        )
    return pyarrow


# Stands for the module `pyarrow`, which is imported when it is first used.
pa: Any = Deferred(_import_pyarrow)


def has_names(element: object) -> bool:
    """Whether this is an enum that shows as names. Flags stay numbers, so `&` works."""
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


def element_field(field: Field) -> Field:
    """A field for one element of a vector or an array, so that it is a column too."""
    return Field(element=field.element, label=field.label)


def member_fields(field: Field) -> dict[str, tuple[int, Field]]:
    """For the name of each member of a union: its tag, and a field for its value."""
    names = field.union.tags.names
    return {
        names[tag]: (tag, Field(element=member, label=f"{field.label}.{names[tag]}"))
        for tag, member in field.union.members.items()
    }


def member_problem(field: Field, tag: int) -> str:
    return f"member {tag} of {field.union.name} is not in the schema"


def member_named(field: Field, name: str) -> tuple[int, Field]:
    members = member_fields(field)
    if name not in members:
        problem = f"{field.union.name} has no member {name!r}"
        raise bad_value("bad_column", field.label, problem)
    return members[name]
