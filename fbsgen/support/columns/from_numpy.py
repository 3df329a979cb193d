"""Turns lists, NumPy arrays and pandas series into arrays of the stored types.

A *gap* is a row that has no value.
"""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from ..bad_values import bad_value
from ..descriptors import SINGLE, Field, Scalar, StructType
from ..pure.numpy_arrays import convert, dtype_of, mask_cells, np
from ..pure.pack_scalars import collect, encode_list
from ..pure.pack_structs import encode_inline, encode_structs, is_one_scalar
from ..wire.inputs import can_be_missing, is_missing, nan_is_missing

# A decimal's exponent can be so large that making an int of it would take minutes.
_LARGEST_DECIMAL = Decimal("1e100")


class Column(NamedTuple):
    values: Any
    # True where a row has no value; None if every row has one.
    gaps: Any


class Members(dict[Field, Any]):
    """Columns by field. A struct that is given member by member is another of these."""


def is_arrow(given: Any) -> bool:
    return hasattr(type(given), "to_pylist")


def null_error(label: str, problem: str) -> Exception:
    """The error for a gap where there must be a value. No default is put in its place."""
    remedy = (
        "fill the gaps first, with fill_null (fillna in pandas, filled in NumPy),"
        " or make a table's scalar optional with `= null` in the schema"
    )
    return bad_value("missing", label, f"{problem}; {remedy}")


def spread(values: Any, gaps: Any) -> Column:
    """Make a column from the rows that have a value, with zeros in the gaps."""
    if gaps is None:
        return Column(values, None)
    rows = np.zeros((len(gaps), *values.shape[1:]), values.dtype)
    rows[~gaps] = values
    return Column(rows, gaps)


def _struct_column(compound: StructType, members: Members, count: int) -> Column:
    values, gaps = np.zeros(count, dtype_of(compound)), []
    for field in compound.fields:
        if field not in members:
            problem = "a struct needs a column for every member"
            raise bad_value("missing", field.label, problem)
        values[field.name], own_gaps = inline_column(field, members[field], count)
        gaps.append(own_gaps)
    if all(own is None for own in gaps):
        return Column(values, None)
    gaps = [np.zeros(count, bool) if own is None else own for own in gaps]
    absent = np.logical_and.reduce(gaps)
    for field, own_gaps in zip(compound.fields, gaps):
        if (own_gaps != absent).any():
            problem = "a row has some of the struct's members, but this one is null"
            raise null_error(field.label, problem)
    return Column(values, absent if absent.any() else None)


def inline_column(field: Field, given: Any, count: int) -> Column:
    """The column of a scalar, a struct or an array."""
    if isinstance(given, Column):
        return given
    if isinstance(given, Members):
        if field.slot >= 0:
            given = _masked_where_all_missing(given)
        return _struct_column(field.struct, given, count)
    values, gaps = without_gaps(field, given)
    shape = (field.length,) if field.length else ()
    if not isinstance(values, list):
        return spread(convert(values, field.element, shape, field.label), gaps)
    flat = np.frombuffer(_encoded(field, values), dtype_of(field.element))
    return spread(flat.reshape(-1, *shape), gaps)


def _encoded(field: Field, rows: list[Any]) -> bytes:
    if field.shape is not SINGLE:
        return b"".join(collect(field.label, (encode_inline(field, r) for r in rows)))
    if isinstance(field.element, StructType):
        return encode_structs(field, rows)
    return encode_list(field.scalar, rows, field.label)


def _masked_where_all_missing(members: Members) -> Members:
    """Mask a struct's floats in the rows where all of its members are NaN.

    That is how pandas shows an absent struct. Elsewhere a float's NaN is a value.
    """
    series = list(_leaves(members))
    if not all(hasattr(c, "isna") or isinstance(c, Column) for c in series):
        return members
    gaps = [c.gaps if isinstance(c, Column) else c.isna() for c in series]
    if any(own is None for own in gaps):
        return members
    absent = np.all(gaps, axis=0)

    def masked(field: Field, node: Any) -> Any:
        if isinstance(node, Members):
            return Members({inner: masked(inner, node[inner]) for inner in node})
        is_float = is_one_scalar(field) and field.scalar.is_float
        if is_float and isinstance(getattr(node, "dtype", None), np.dtype):
            return np.ma.array(node.to_numpy(), mask=absent)
        return node

    return Members({field: masked(field, node) for field, node in members.items()})


def _leaves(members: Members) -> Iterator[Any]:
    for node in members.values():
        yield from _leaves(node) if isinstance(node, Members) else [node]


def without_gaps(field: Field, given: Any) -> Column:
    """Only the rows that have a value, as a list or an array of numbers or structs."""
    gaps = np.zeros(len(given), bool)
    if np.ma.isMaskedArray(given):
        cells = mask_cells(given)
        gaps = cells.any(axis=1)
        if not cells[gaps].all():
            raise null_error(field.label, "a row is masked in part")
        given = given.data[~gaps]
    elif hasattr(given, "isna"):
        # Where each row is a vector, a NaN in place of one cannot be a value.
        if field.shape is not SINGLE or nan_is_missing(field, given):
            gaps = np.array(given.isna())
            given = given[~gaps]
        array = given.to_numpy()
        given = given.tolist() if array.dtype.kind == "O" else array
    if not isinstance(given, list) and (given.dtype.kind == "O" or not field.is_inline):
        # Unlike `tolist`, this keeps an array of numbers from passing as offsets.
        given = list(given)
    types = set(map(type, given)) if isinstance(given, list) else {given.dtype.type}
    if suspects := set(filter(can_be_missing, types)):
        absent = [type(value) in suspects and is_missing(value) for value in given]
        gaps[~gaps] = absent
        given = [value for value, is_gap in zip(given, absent) if not is_gap]
    is_scalar = isinstance(field.element, Scalar) and field.shape is SINGLE
    takes_integers = is_scalar and not field.scalar.is_float
    others = float, np.floating, Decimal, Fraction
    if takes_integers and any(issubclass(cls, others) for cls in types):
        given = _whole_numbers(given)
    return Column(given, gaps if gaps.any() else None)


def _whole_numbers(given: Any) -> Any:
    """Turn whole numbers of other types into integers. All else stays, to be refused.

    pandas makes floats of integers with gaps, and DuckDB makes decimals of their sums.
    A float too large to be exact may have lost digits, so it does not count as whole.
    """
    if isinstance(given, list):
        return [int(value) if _is_whole(value) else value for value in given]
    return given.astype("i8") if _are_whole(given) else given


def _is_whole(value: object) -> bool:
    if isinstance(value, Decimal):
        is_in_reach = value.is_finite() and value.copy_abs() < _LARGEST_DECIMAL
        return is_in_reach and value == value.to_integral_value()
    if isinstance(value, Fraction):
        return value.denominator == 1
    return isinstance(value, float | np.floating) and _are_whole(value)


def _are_whole(floats: Any) -> bool:
    floats = np.asarray(floats)
    limit = 2.0 ** min(np.finfo(floats.dtype).nmant + 1, 63)
    return bool(((abs(floats) < limit) & (floats == floats.round())).all())


def with_nones(field: Field, given: Any) -> list[Any]:
    """Every row, with None for those that have no value."""
    if is_arrow(given):
        return list(given.to_pylist())
    if isinstance(given, Column):
        mask = False if given.gaps is None else given.gaps
        given = np.ma.array(given.values, mask=mask)
    values, gaps = without_gaps(field, given)
    rest = iter(values)
    return list(rest) if gaps is None else [None if g else next(rest) for g in gaps]
