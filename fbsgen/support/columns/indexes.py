"""Makes columns of a pandas index, in pandas itself and in Arrow tables made from it.

A level of an index that has a name is data, as after `set_index("id")` or `groupby`, so
it counts as a column. A level with no name only labels the rows, and is passed over.
"""

import re
from typing import Any

from ..bad_values import bad_value
from ..descriptors import CompoundType
from ..pure.numpy_arrays import np

# Columns, each after its name.
Named = list[tuple[Any, Any]]


def is_placeholder(compound: CompoundType, name: str) -> bool:
    """Whether this is pyarrow's name for a level that has none, or has a column's.

    Such a column outlives the metadata that explains it, in polars or DuckDB.
    """
    return name not in compound.by_name and bool(
        re.fullmatch(r"__index_level_\d+__", name)
    )


def columns_of_pandas(compound: CompoundType, frame: Any) -> Named:
    return _with_levels(compound, list(frame.items()), _named_levels(frame.index))


def columns_of_arrow(compound: CompoundType, table: Any) -> Named:
    """pyarrow stores an index as columns, and describes it in the schema's metadata."""
    metadata = table.schema.pandas_metadata or {}
    for level in metadata.get("index_columns", ()):
        # Evenly spaced numbers are only described. That stays the same when the rows
        # are filtered or sorted, so it cannot be trusted.
        name = level.get("name") if isinstance(level, dict) else None
        if name is not None and name not in table.column_names:
            problem = (
                f"the table has no column for its pandas index {name!r}: make it from"
                " frame.reset_index(), or give the pandas frame itself"
            )
            raise bad_value("bad_column", compound.label, problem)
    names = {c.get("field_name"): c.get("name") for c in metadata.get("columns", ())}
    columns, levels = [], []
    for name, column in zip(table.column_names, table.columns):
        if not is_placeholder(compound, name):
            columns.append((name, column))
        elif names.get(name) not in (None, name):
            levels.append((names[name], column))
    return _with_levels(compound, columns, levels)


def columns_of_shared_index(
    compound: CompoundType, series: Named, given: Named
) -> Named:
    """For a mapping with pandas series in it: the fields that only their index has."""
    levels: dict[Any, Any] = {}
    for name, values in series:
        first_name, first = series[0]
        index = values.index
        is_reordered = len(index) == len(first) and not index.equals(first.index)
        if is_reordered and index.isin(first.index).all():
            problem = (
                f"the series {first_name!r} and {name!r} have the same labels in other"
                " rows: give pandas.DataFrame(columns) to match the rows by label, or"
                " each one's to_numpy() to match them by position"
            )
            raise bad_value("bad_column", compound.label, problem)
        levels = dict(_named_levels(index)) | levels
    wanted = set(compound.fields) - {_field_of(compound, name) for name, _ in given}
    return [
        (n, level) for n, level in levels.items() if _field_of(compound, n) in wanted
    ]


def _named_levels(index: Any) -> Named:
    return [
        (name, index.get_level_values(number).to_series())
        for number, name in enumerate(index.names)
        if name is not None
    ]


def _field_of(compound: CompoundType, name: Any) -> Any:
    """The field that a name such as "pos.x" begins with, or None."""
    return compound.by_name.get(str(name).partition(".")[0])


def _with_levels(compound: CompoundType, columns: Named, levels: Named) -> Named:
    """Add the levels to the columns, except those that only repeat a column."""
    by_name, added = dict(columns), []
    for name, level in levels:
        if _field_of(compound, name) is None:
            raise _bad_index(compound, name, "names no field")
        if name not in by_name:
            added.append((name, level))
        elif not np.array_equal(np.asarray(level), np.asarray(by_name[name])):
            raise _bad_index(compound, name, "differs from the column of that name")
    return columns + added


def _bad_index(compound: CompoundType, name: Any, problem: str) -> Exception:
    remedy = "rename it, or drop it with reset_index(drop=True)"
    text = f"the index {name!r} {problem}: {remedy}"
    return bad_value("bad_column", compound.label, text)
