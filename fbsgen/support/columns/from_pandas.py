"""Turns the columns that pandas makes of Arrow arrays back into such arrays.

pandas holds nested values as dicts and NumPy arrays. pyarrow would guess their types,
and guess wrong for the largest integers, so the schema gives them.
"""

from collections.abc import Iterator
from typing import Any

from ..bad_values import wrong_type
from ..descriptors import SINGLE, CompoundType, Field, Scalar, StringType
from ..pure.numpy_arrays import np
from ..wire.inputs import is_missing
from .arrow import element_field, has_names, member_named, pa
from .bulk_reading import bounds_of
from .from_arrow import number_of
from .from_numpy import inline_column


def series_to_arrow(field: Field, series: Any) -> Any:
    """The Arrow array, or None for numbers and for the values that `create` takes."""
    dtype = series.dtype
    is_scalar = isinstance(field.element, Scalar) and field.shape is SINGLE
    is_number = is_scalar and dtype.kind in "biuf"
    if is_number or (isinstance(dtype, np.dtype) and dtype.kind != "O"):
        return None
    categories = getattr(getattr(dtype, "categories", None), "inferred_type", None)
    if categories == "string" or hasattr(series.array, "__arrow_array__"):
        return pa.array(series)
    pairs = zip(series.tolist(), series.isna().tolist())
    rows = [None if is_gap else row for row, is_gap in pairs]
    marks = _arrow_types(field)
    if marks and all(isinstance(leaf, marks) for leaf in _leaves(rows)):
        return _array(field, rows)
    return None


def _arrow_types(field: Field) -> tuple[type, ...]:
    """The classes that show that a value came from Arrow, as `create` takes none."""
    if isinstance(field.element, Scalar):
        return (str,) if has_names(field.element) else ()
    return () if isinstance(field.element, StringType) else (dict, bytes, bool)


def _is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.ndim)
    return isinstance(value, list | tuple)


def _leaves(rows: list[Any]) -> Iterator[Any]:
    for row in rows:
        leaves = row if _is_list(row) else [row]
        yield from (leaf for leaf in leaves if leaf is not None)


def _array(field: Field, rows: list[Any]) -> Any:
    element = field.element
    is_float = isinstance(element, Scalar) and element.is_float
    keeps_nan = is_float and field.shape is SINGLE
    rows = [None if _is_gap(row, keeps_nan) else row for row in rows]
    stored = [row for row in rows if row is not None]
    if not stored:
        return pa.nulls(len(rows))
    if all(isinstance(row, bytes) for row in stored):
        return pa.array(rows, pa.large_binary())
    gaps = np.array([row is None for row in rows])
    if field.shape is not SINGLE:
        _expect(field, stored, (list, tuple, np.ndarray), "a list")
        bounds = bounds_of([0 if row is None else len(row) for row in rows])
        elements = _array(element_field(field), [e for row in stored for e in row])
        return pa.LargeListArray.from_arrays(bounds, elements, mask=pa.array(gaps))
    if isinstance(element, Scalar):
        if has_names(element):
            rows = [number_of(field, v) if isinstance(v, str) else v for v in rows]
        return pa.array(inline_column(field, rows, len(rows)).values, mask=gaps)
    if isinstance(element, StringType):
        _expect(field, stored, (str,), "a str")
        return pa.array(rows, pa.large_string())
    if all(isinstance(row, bool) for row in stored):
        return pa.array(rows, pa.bool_())
    _expect(field, stored, (dict,), "a dict")
    names = list(dict.fromkeys(name for row in stored for name in row))
    columns = [
        _array(_child(field, name), [(row or {}).get(name) for row in rows])
        for name in names
    ]
    return pa.StructArray.from_arrays(columns, names, mask=pa.array(gaps))


def _is_gap(value: Any, keeps_nan: bool) -> bool:
    is_nan = isinstance(value, float) and np.isnan(value)
    return (is_nan and not keeps_nan) or is_missing(value)


def _expect(
    field: Field, rows: list[Any], classes: tuple[type, ...], what: str
) -> None:
    for row in rows:
        if not isinstance(row, classes):
            raise wrong_type(field.label, what, row)


def _child(field: Field, name: str) -> Field:
    if isinstance(field.element, CompoundType):
        return field.element.field(name)
    return member_named(field, name)[1]
