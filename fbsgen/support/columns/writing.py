"""Writes a vector of tables or structs from columns, and all that its tables hold."""

from typing import Any

from ..descriptors import CompoundType, Field, StructType, TableType
from ..pure.keys import sort_structs
from ..pure.numpy_arrays import import_numpy, np
from ..wire.builder import Builder, idle_size, size_of, write_vector
from .bulk_writing import write_all
from .converting import convert_tables, sorted_by_key
from .frames import arrange
from .from_numpy import Members, inline_column, null_error


def write_columns(
    compound: CompoundType, builder: Builder, columns: Any, sort: bool
) -> int:
    # Refuse at once if NumPy is missing, or if a table or a vector is open.
    import_numpy()
    idle_size(builder)
    given, count = arrange(compound, columns)
    if isinstance(compound, StructType):
        return _write_structs(compound, builder, given, count, sort)
    assert isinstance(compound, TableType)
    rows = convert_tables(compound, builder, given, count, size_of(builder))
    ordered = (
        sorted_by_key(compound, builder, rows, given, [0, count]) if sort else rows
    )
    tables = write_all(builder, ordered)
    # Each element holds the distance from itself to its table.
    first = (size_of(builder) + 4 * count + 3) & -4
    offsets = first - 4 * np.arange(count) - tables
    return write_vector(builder, offsets.astype("<u4").tobytes(), count, 4)


def _write_structs(
    compound: StructType, builder: Builder, given: Members, count: int, sort: bool
) -> int:
    data = b""
    if given or count:
        values, gaps = inline_column(Field(element=compound), given, count)
        if gaps is not None:
            problem = "a row is null, but a vector of structs cannot have gaps"
            raise null_error(compound.fields[0].label, problem)
        data = values.tobytes()
    if sort and compound.key:
        data = sort_structs(compound, data)
    return write_vector(builder, data, count, max(compound.alignment, 4))
