"""Turns the columns that pandas makes of Arrow arrays back into such arrays.

pandas holds nested values as dicts and NumPy arrays. pyarrow would guess their types,
and guess wrong for the largest integers, so the schema gives them.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ..bad_values import wrong_type
from ..descriptors import SINGLE, CompoundType, Field, Scalar, StringType
from ..pure.numpy_arrays import np
from ..pure.pack_structs import is_one_scalar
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
    # Of NumPy's types, only objects and bools can stand for more than a number. A table
    # with no fields shows as a bool.
    if is_number or (isinstance(dtype, np.dtype) and dtype.kind not in "Ob"):
        return None
    categories = getattr(getattr(dtype, "categories", None), "inferred_type", None)
    if categories == "string" or hasattr(series.array, "__arrow_array__"):
        return pa.array(series)
    pairs = zip(series.tolist(), series.isna().tolist())
    rows = [None if is_gap else row for row, is_gap in pairs]
    classes = _arrow_types(field)
    if classes and all(isinstance(leaf, classes) for leaf in _leaves(rows)):
        return _array(field, rows)
    return None


def _arrow_types(field: Field) -> tuple[type, ...]:
    """The classes that show that a value came from Arrow, as `create` takes none."""
    element = field.element
    if isinstance(element, StringType) or getattr(element, "is_float", False):
        return ()
    if isinstance(element, Scalar):
        return (str, Decimal) if has_names(element) else (Decimal,)
    return dict, bytes, bool, np.bool_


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
    if all(isinstance(row, bool | np.bool_) for row in stored):
        return pa.array(rows, pa.bool_())
    _expect(field, stored, (dict,), "a dict")
    names = list(dict.fromkeys(name for row in stored for name in row))
    if not names:
        return pa.array(rows, pa.struct([]))
    columns = [_child_array(field, name, rows) for name in names]
    return pa.StructArray.from_arrays(columns, names, mask=pa.array(gaps))


def _child_array(field: Field, name: str, rows: list[Any]) -> Any:
    """One key of every dict. A table's scalar that a dict leaves out has its default."""
    if isinstance(field.element, CompoundType):
        child = field.element.field(name)
    else:
        _, child = member_named(field, name)
    default = child.default if child.slot >= 0 and is_one_scalar(child) else None
    cells = [None if row is None else row.get(name, default) for row in rows]
    return _array(child, cells)


def _is_gap(value: Any, keeps_nan: bool) -> bool:
    is_nan = isinstance(value, float) and np.isnan(value)
    return (is_nan and not keeps_nan) or is_missing(value)


def _expect(
    field: Field, rows: list[Any], classes: tuple[type, ...], what: str
) -> None:
    for row in rows:
        if not isinstance(row, classes):
            raise wrong_type(field.label, what, row)
