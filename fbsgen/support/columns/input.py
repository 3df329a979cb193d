"""Turns a caller's columns into arrays of the stored types, with their gaps marked."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..descriptors import Field, Kind, RecordType, StructType
from ..pure.arrays import convert, dtype_of, numpy
from ..pure.elements import as_list, encode_list
from ..pure.structs import encode_inline, encode_structs
from .reading import resolve


class Column(NamedTuple):
    values: Any
    # True where a row has no value; None if every row has one.
    gaps: Any


class Members(dict[Field, Any]):
    """Columns by field. A struct that is given member by member is another of these."""


def arrange(record: RecordType, columns: Mapping[str, Any]) -> tuple[Members, int]:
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
        if field.slot >= 0:
            given = _masked_where_all_missing(given)
        return struct_column(field.struct, given, count)
    np = numpy()
    values, gaps = without_gaps(field, given)
    shape = (field.length,) if field.length else ()
    dtype = dtype_of(field.element)
    if isinstance(values, list):
        values = np.frombuffer(_encoded(field, values), dtype).reshape(-1, *shape)
    else:
        values = convert(values, field.element, shape, field.label)
    if gaps is not None:
        spread = np.zeros((count, *shape), dtype)
        spread[~gaps] = values
        values = spread
    return Column(values, gaps)


def _encoded(field: Field, rows: list[Any]) -> bytes:
    match field.inline_kind:
        case Kind.SCALAR:
            return encode_list(field.scalar, rows, field.label)
        case Kind.STRUCT:
            return encode_structs(field, rows)
        case Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY | None:
            return b"".join(encode_inline(field, row) for row in rows)


def _is_float(field: Field) -> bool:
    return field.kind is Kind.SCALAR and field.scalar.is_float


def _masked_where_all_missing(members: Members) -> Members:
    """pandas shows an absent struct as NaN in every member, floats included."""
    np, series = numpy(), list(_leaves(members))
    if not all(hasattr(column, "isna") for column in series):
        return members
    absent = np.all([column.isna() for column in series], axis=0)

    def masked(field: Field, node: Any) -> Any:
        if isinstance(node, Members):
            return Members({inner: masked(inner, node[inner]) for inner in node})
        if _is_float(field) and isinstance(node.dtype, np.dtype):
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
        floats = _is_float(field)
        # In pandas NaN means missing, unless it is a value that the field must keep.
        if field.optional or not (floats and isinstance(given.dtype, np.dtype)):
            gaps = np.asarray(given.isna())
            given = given[~gaps]
        given = given.to_numpy()
        if gaps is not None and gaps.any() and given.dtype.kind == "f" and not floats:
            given = _integers_again(given)
    if not isinstance(given, list):
        given = np.asarray(given)
        if given.dtype.kind == "O" or not field.is_inline:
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
