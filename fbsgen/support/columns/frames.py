"""Finds the columns of a caller's frame, and the field that each is for."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..bad_values import bad_value, wrong_type
from ..descriptors import CompoundType, Field, TableType
from ..engine import VectorBase
from ..pure.numpy_arrays import np
from ..wire.inputs import as_list, check_container
from . import indexes
from .arrow import pa
from .frame_marks import (
    FrameMark,
    marks_of_fields,
    marks_of_pandas,
    marks_of_schema,
    refuse_marked_frame,
)
from .from_arrow import column_of
from .from_numpy import Members, is_arrow
from .from_pandas import series_to_arrow
from .to_numpy import resolve

# A frame that is written in batches has about this many bytes in each.
BATCH_BYTES = 2**21


class _Frame(NamedTuple):
    # Each column, after its name.
    columns: list[tuple[Any, Any]]
    # The number of rows, if the frame knows it.
    rows: int | None = None
    marks: Sequence[FrameMark] = ()


def arrange(compound: CompoundType, columns: Any) -> tuple[Members, int]:
    """The columns by field, and their common length."""
    given, count = _by_field(compound, _frame_of(compound, columns))
    return rows_of(given, None), count


def arrange_parts(
    compound: CompoundType, columns: Any
) -> Iterator[tuple[Members, int]]:
    """As `arrange`, but an Arrow stream is read in parts, and `rows_of` is not called."""
    if not _is_arrow_stream(columns):
        yield _by_field(compound, _frame_of(compound, columns))
        return
    reader = pa.RecordBatchReader.from_stream(columns)

    def part(batches: list[Any]) -> tuple[Members, int]:
        table = pa.Table.from_batches(batches, reader.schema)
        return _by_field(compound, _frame_of_arrow(compound, table))

    # Each part has a fixed cost, so a stream's small batches are joined.
    batches, size = [], 0
    for batch in reader:
        batches.append(batch)
        size += batch.get_total_buffer_size()
        if size >= BATCH_BYTES:
            yield part(batches)
            batches, size = [], 0
    yield part(batches)


def rows_of(columns: Members, rows: slice | None) -> Members:
    """Some rows, or else all, in the form that the writer takes."""
    given = Members()
    for field, values in columns.items():
        if isinstance(values, Members):
            given[field] = rows_of(values, rows)
            continue
        if rows is not None:
            values = getattr(values, "iloc", values)[rows]
        given[field] = column_of(field, values) if is_arrow(values) else values
    return given


def _by_field(compound: CompoundType, frame: _Frame) -> tuple[Members, int]:
    given, count = Members(), frame.rows
    for name, values in frame.columns:
        if not isinstance(name, str):
            raise wrong_type(compound.label, "a str as a column's name", name)
        if indexes.is_placeholder(compound, name):
            continue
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
    if count:
        refuse_marked_frame(compound, given, frame.marks)
    return given, count or 0


def _frame_of(compound: CompoundType, columns: Any) -> _Frame:
    # Ask the class, because some frames have an attribute for each of their columns,
    # and a column may be called "items".
    cls = type(columns)
    if _is_pandas(columns) and hasattr(cls, "columns"):
        named = indexes.columns_of_pandas(compound, columns)
        return _Frame(named, len(columns), marks_of_pandas(columns))
    if hasattr(cls, "items"):
        return _frame_of_mapping(compound, list(columns.items()))
    if hasattr(cls, "get_columns"):
        # A polars frame may hold Python objects, which Arrow cannot.
        named = list(zip(columns.columns, columns.get_columns(), strict=True))
        return _Frame(named, len(columns))
    if (table := _arrow_table(compound, columns)) is not None:
        return _frame_of_arrow(compound, table)
    if hasattr(columns, "items"):
        return _frame_of_mapping(compound, list(columns.items()))
    if not hasattr(columns, "columns"):
        raise wrong_type(compound.label, "a mapping of columns or a DataFrame", columns)
    return _Frame([(name, columns[name]) for name in columns.columns])


def _frame_of_arrow(compound: CompoundType, table: Any) -> _Frame:
    named = indexes.columns_of_arrow(compound, table)
    return _Frame(named, len(table), list(marks_of_schema(table.schema)))


def _is_arrow_stream(columns: Any) -> bool:
    """Whether it gives Arrow batches, and is no mapping, polars frame or column."""
    cls = type(columns)
    is_other = any(hasattr(cls, name) for name in ("items", "get_columns", "is_null"))
    return hasattr(cls, "__arrow_c_stream__") and not is_other


def _is_pandas(values: Any) -> bool:
    """Whether this is a frame or a series of pandas."""
    return hasattr(type(values), "iloc") and hasattr(type(values), "attrs")


def _frame_of_mapping(compound: CompoundType, named: list[tuple[Any, Any]]) -> _Frame:
    series = [(name, values) for name, values in named if _is_pandas(values)]
    marks = [mark for _, values in series for mark in marks_of_pandas(values)]
    from_index = indexes.columns_of_shared_index(compound, series, named)
    return _Frame(named + from_index, None, marks)


def _arrow_table(compound: CompoundType, columns: Any) -> Any:
    """A pyarrow table for anything with the Arrow interface, or else None."""
    if _is_arrow_stream(columns):
        # Only this way of importing keeps the schema's metadata.
        return pa.RecordBatchReader.from_stream(columns).read_all()
    if (rows := _imported(columns)) is None:
        return None
    if not pa.types.is_struct(rows.type):
        problem = f"expected columns, got one of {rows.type}"
        raise bad_value("wrong_type", compound.label, problem)
    if rows.null_count:
        raise bad_value("missing", compound.label, "a row is null")
    batches = map(pa.RecordBatch.from_struct_array, getattr(rows, "chunks", [rows]))
    return pa.Table.from_batches(batches, pa.schema(rows.type))


def _imported(values: Any) -> Any:
    """A pyarrow array for anything with the Arrow interface, or else None."""
    if hasattr(type(values), "__arrow_c_stream__"):
        return pa.chunked_array(values)
    if hasattr(type(values), "__arrow_c_array__"):
        return pa.array(values)
    return None


def _column(field: Field, values: Any) -> tuple[Any, int]:
    """A column as an Arrow array that is checked, or as `_rows`, and its length."""
    check_container(field, values, ordered=True)
    array = _as_arrow(field, values)
    if array is None:
        rows = _rows(field, values)
        return rows, len(rows)
    try:
        array.validate(full=True)
    except pa.ArrowInvalid as error:
        raise bad_value("bad_column", field.label, str(error)) from None
    _refuse_marked_cells(field, array)
    return array, len(array)


def _refuse_marked_cells(field: Field, array: Any) -> None:
    """A marked frame keeps its fields' marks when it is made a column of structs."""
    type_ = getattr(array.type, "value_type", array.type)
    has_tables = isinstance(field.element, TableType) and array.null_count < len(array)
    if has_tables and pa.types.is_struct(type_):
        fields = [field.table.field(child.name) for child in type_]
        refuse_marked_frame(field.table, fields, marks_of_fields(type_))


def _as_arrow(field: Field, values: Any) -> Any:
    """A column as a pyarrow array, or None if it is to be read in another way."""
    if isinstance(values, VectorBase) or hasattr(type(values), "columns"):
        return None
    is_pandas = hasattr(values, "isna") and hasattr(values, "array")
    is_polars = hasattr(values, "to_arrow") and hasattr(values, "dtype")
    if is_polars and _is_only_in_polars(values.dtype):
        return None
    try:
        return series_to_arrow(field, values) if is_pandas else _imported(values)
    except ImportError:
        # pandas and polars can give their values without pyarrow.
        if is_pandas or is_polars:
            return None
        raise


def _is_only_in_polars(dtype: Any) -> bool:
    """Whether neither Arrow nor NumPy has a type for these values, or lists of them."""
    return str(getattr(dtype, "inner", dtype)) in ("Object", "Int128", "UInt128")


def _rows(field: Field, values: Any) -> Any:
    """A column as a list, a NumPy array or an array of pandas."""
    if isinstance(values, np.ndarray):
        return values
    if hasattr(values, "isna") and hasattr(values, "dtype"):
        return values
    if hasattr(values, "__array__") and not hasattr(values, "columns"):
        if not hasattr(values, "is_null"):
            return np.asarray(values) if hasattr(values, "dtype") else list(values)
        if _is_only_in_polars(getattr(values, "dtype", None)):
            return list(values.to_list())
        # polars hands NumPy its nulls as NaN or as objects.
        array = np.asarray(values)
        if array.ndim == 1 and array.dtype.kind in "biuf" and not np.isnan(array).any():
            return array
    return as_list(field, values, ordered=True)
