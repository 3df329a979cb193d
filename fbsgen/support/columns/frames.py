"""Finds the columns of a caller's frame, and the field that each is for."""

from collections.abc import Iterable
from typing import Any

from ..bad_values import bad_value, wrong_type
from ..descriptors import CompoundType, Field
from ..engine import VectorBase
from ..pure.numpy_arrays import np
from ..wire.inputs import as_list, check_container
from .arrow import pa
from .from_arrow import as_given, children, plain
from .from_numpy import Members
from .from_pandas import series_to_arrow
from .to_numpy import resolve


def arrange(compound: CompoundType, columns: Any) -> tuple[Members, int]:
    """The columns by field, and their common length."""
    given, (named, count) = Members(), _named(compound, columns)
    for name, values in named:
        if not isinstance(name, str):
            raise wrong_type(compound.label, "a str as a column's name", name)
        *outer, leaf = resolve(compound, name)
        label = f"{compound.label}.{name}"
        values, length = _column(leaf, values)
        if count not in (None, length):
            problem = f"{length} rows, where others have {count}"
            raise bad_value("wrong_length", label, problem)
        count, node = length, given
        for field in outer:
            if isinstance(node, Members):
                node = node.setdefault(field, Members())
        if not isinstance(node, Members) or leaf in node:
            raise bad_value("bad_column", label, "the field is given twice")
        node[leaf] = values
    return given, count or 0


def _named(
    compound: CompoundType, columns: Any
) -> tuple[Iterable[tuple[Any, Any]], int | None]:
    """Each column with its name, and the number of rows if the frame knows it."""
    # Ask the class, because some frames have an attribute for each of their columns,
    # and a column may be called "items".
    cls = type(columns)
    if hasattr(cls, "items"):
        return list(columns.items()), len(columns) if hasattr(cls, "iloc") else None
    if hasattr(cls, "get_columns"):
        # A polars frame may hold Python objects, which Arrow cannot.
        return zip(columns.columns, columns.get_columns(), strict=True), len(columns)
    if (rows := _imported(columns)) is not None:
        if not pa.types.is_struct(rows.type):
            problem = f"expected columns, got one of {rows.type}"
            raise bad_value("wrong_type", compound.label, problem)
        if rows.null_count:
            raise bad_value("missing", compound.label, "a row is null")
        return children(rows), len(rows)
    if hasattr(columns, "items"):
        return list(columns.items()), None
    if not hasattr(columns, "columns"):
        raise wrong_type(compound.label, "a mapping of columns or a DataFrame", columns)
    return [(name, columns[name]) for name in columns.columns], None


def _imported(values: Any) -> Any:
    """A pyarrow array for anything with the Arrow interface, or else None."""
    if hasattr(type(values), "__arrow_c_stream__"):
        return pa.chunked_array(values)
    if hasattr(type(values), "__arrow_c_array__"):
        return pa.array(values)
    return None


def _column(field: Field, values: Any) -> tuple[Any, int]:
    """A column as the writer takes it, and its length."""
    check_container(field, values, ordered=True)
    array = _as_arrow(field, values)
    if array is None:
        rows = _rows(field, values)
        return rows, len(rows)
    try:
        array.validate(full=True)
    except pa.ArrowInvalid as error:
        raise bad_value("bad_column", field.label, str(error)) from None
    return as_given(field, plain(array)), len(array)


def _as_arrow(field: Field, values: Any) -> Any:
    """A column as a pyarrow array, or None if it is to be read in another way."""
    if isinstance(values, VectorBase) or hasattr(type(values), "columns"):
        return None
    is_pandas = hasattr(values, "isna") and hasattr(values, "array")
    is_polars = hasattr(values, "to_arrow") and hasattr(values, "dtype")
    if is_polars and str(values.dtype) in ("Object", "Int128", "UInt128"):
        return None
    try:
        return series_to_arrow(field, values) if is_pandas else _imported(values)
    except ImportError:
        # pandas and polars can give their values without pyarrow.
        if is_pandas or is_polars:
            return None
        raise


def _rows(field: Field, values: Any) -> Any:
    """A column as a list, a NumPy array or an array of pandas."""
    if isinstance(values, np.ndarray):
        return values
    if hasattr(values, "isna") and hasattr(values, "dtype"):
        return values
    if hasattr(values, "__array__") and not hasattr(values, "columns"):
        if not hasattr(values, "is_null"):
            return np.asarray(values) if hasattr(values, "dtype") else list(values)
        # polars hands NumPy its nulls as NaN or as objects.
        array = np.asarray(values)
        if array.ndim == 1 and array.dtype.kind in "biuf" and not np.isnan(array).any():
            return array
    return as_list(field, values, ordered=True)
