"""Turns a caller's columns into arrays of the stored types, with their gaps marked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .arrays import convert, dtype_of, numpy
from .column_reading import resolve
from .elements import as_list, encode_array, encode_elements, encode_numbers
from .model import Columns, Field, RecordType, StructType


class Column(NamedTuple):
    values: Any
    # True where a row has no value; None if every row has one.
    gaps: Any


class Members(dict[Field, Any]):
    """Columns by field. A struct that is given member by member is another of these."""


def arrange(record: RecordType, columns: Columns) -> tuple[Members, int]:
    """The columns by field, and their common length."""
    given, count = Members(), None
    for name, values in columns.items():
        *outer, leaf = resolve(record, name)
        label = f"{record.label}.{name}"
        if not hasattr(values, "dtype"):
            values = (
                list(values) if isinstance(values, bytes) else as_list(leaf, values)
            )
        elif not values.shape:
            raise TypeError(f"{label}: expected one value per row, got a scalar")
        if count not in (None, len(values)):
            raise ValueError(f"{label}: {len(values)} rows, where others have {count}")
        count, node = len(values), given
        for field in outer:
            node = (
                node.setdefault(field, Members()) if isinstance(node, Members) else node
            )
        if not isinstance(node, Members) or leaf in node:
            raise ValueError(f"{label}: the field is given twice")
        node[leaf] = values
    return given, count or 0


def struct_column(record: StructType, members: Members, count: int) -> Column:
    np = numpy()
    values, gaps = np.zeros(count, dtype_of(record)), []
    for field in record.fields:
        if field not in members:
            raise ValueError(f"{field.label}: a struct needs a column for every member")
        values[field.name], own_gaps = inline_column(field, members[field], count)
        gaps.append(np.zeros(count, bool) if own_gaps is None else own_gaps)
    if any((other != gaps[0]).any() for other in gaps[1:]):
        raise ValueError(f"{record.label}: a row has some of its members, but not all")
    return Column(values, gaps[0] if gaps[0].any() else None)


def inline_column(field: Field, given: Any, count: int) -> Column:
    """The column of a scalar, a struct or an array."""
    if isinstance(given, Members):
        assert field.struct
        if not isinstance(field.owner, StructType):
            given = _masked_where_all_missing(given)
        return struct_column(field.struct, given, count)
    np = numpy()
    values, gaps = without_gaps(field, given)
    shape = (field.length,) if field.length else ()
    dtype = dtype_of(field.element)
    if not isinstance(values, list):
        values = convert(values, field.element, shape, field.label)
    elif field.scalar:
        values = np.frombuffer(encode_numbers(field.scalar, values, field.label), dtype)
    elif field.struct:
        values = np.frombuffer(encode_elements(field, values), dtype)
    else:
        rows = b"".join(encode_array(field, row) for row in values)
        values = np.frombuffer(rows, dtype).reshape(-1, *shape)
    if gaps is not None:
        spread = np.zeros((count, *shape), dtype)
        spread[~gaps] = values
        values = spread
    return Column(values, gaps)


def _masked_where_all_missing(members: Members) -> Members:
    """pandas shows an absent struct as NaN in every member, floats included."""
    np, series = numpy(), list(_leaves(members))
    if not all(hasattr(column, "isna") for column in series):
        return members
    absent = np.all([column.isna() for column in series], axis=0)

    def masked(field: Field, node: Any) -> Any:
        if isinstance(node, Members):
            return Members({inner: masked(inner, node[inner]) for inner in node})
        if field.scalar and field.scalar.is_float and isinstance(node.dtype, np.dtype):
            return np.ma.array(node.to_numpy(), mask=absent)
        return node

    return Members({field: masked(field, node) for field, node in members.items()})


def _leaves(members: Members) -> Iterator[Any]:
    for node in members.values():
        yield from _leaves(node) if isinstance(node, Members) else [node]


def without_gaps(field: Field, given: Any) -> Column:
    """Only the rows that have a value: those not None, masked, or missing in pandas."""
    np, gaps = numpy(), None
    if np.ma.isMaskedArray(given):
        gaps = _row_mask(np.ma.getmaskarray(given))
        given = given.data[~gaps]
    elif hasattr(given, "isna"):
        floats = field.scalar and field.scalar.is_float
        # In pandas NaN means missing, unless it is a value that the field must keep.
        if field.optional or not (floats and isinstance(given.dtype, np.dtype)):
            gaps = np.asarray(given.isna())
            given = given[~gaps]
        given = given.to_numpy()
        if gaps is not None and gaps.any() and given.dtype.kind == "f" and not floats:
            given = _integers_again(given)
    if not isinstance(given, list):
        given = np.asarray(given)
        if given.dtype.kind == "O" or field.is_offset:
            # Unlike `tolist`, this keeps an array of numbers from passing as offsets.
            given = list(given)
    if gaps is None and isinstance(given, list) and type(None) in set(map(type, given)):
        gaps = np.array([value is None for value in given])
        given = [value for value in given if value is not None]
    return Column(given, gaps if gaps is not None and gaps.any() else None)


def _integers_again(floats: Any) -> Any:
    """pandas turns integers with gaps into floats, which are exact below 2**53."""
    exact = (abs(floats) < 2**53).all() and (floats == floats.round()).all()
    return floats.astype("i8") if exact else floats


def _row_mask(mask: Any) -> Any:
    if mask.dtype.names:
        return numpy().any([_row_mask(mask[name]) for name in mask.dtype.names], axis=0)
    return mask.any(axis=tuple(range(1, mask.ndim)))
