"""Reads one field of every element of a vector, by index arithmetic."""

from typing import Any

from .arrays import dtype_of, numpy, strided_view
from .errors import VerificationError
from .model import Field, RecordType, StringType, StructType, TableType
from .scalars import INT32, UINT16, UINT32
from .wire import bytes_at, follow, open_table


def resolve(record: RecordType, name: str) -> list[Field]:
    """The fields along a name such as "pos.x"."""
    path: list[Field] = []
    for part in name.split("."):
        inside = path[-1].struct if path else record
        if inside is None:
            raise ValueError(f"{path[-1].label} is not a struct, so it has no {part!r}")
        path.append(inside.field(part))
    return path


def read_column(buf: memoryview, places: range, record: RecordType, name: str) -> Any:
    path = resolve(record, name)
    if isinstance(record, StructType):
        column = strided_view(buf, places, dtype_of(record))
        for field in path:
            column = column[field.name]
        return column.copy()
    assert isinstance(record, TableType)
    try:
        return _table_column(buf, places, record, path)
    except IndexError:
        raise VerificationError(
            "the data lies outside the buffer", path[0].label
        ) from None


def _table_column(
    buf: memoryview, places: range, table: TableType, path: list[Field]
) -> Any:
    np, field, leaf = numpy(), path[0], path[-1]
    tables = np.arange(places.start, places.stop, places.step, dtype=np.intp)
    tables += strided_view(buf, places, dtype_of(UINT32))
    if field.is_offset and (
        field.is_vector or not isinstance(field.element, StringType)
    ):
        readers = (open_table(table.reader, buf, pos) for pos in tables.tolist())
        return _objects([getattr(reader, field.name) for reader in readers])

    at = _field_offsets(buf, tables, field)
    present = at != 0
    complete = present.all()
    tables += at
    if member_offset := sum(member.place for member in path[1:]):
        tables += member_offset
    if not complete:
        tables *= present
    if field.is_offset:
        starts = (p and follow(buf, p, field.offset_size) for p in tables.tolist())
        return _objects([bytes_at(buf, p).decode() if p else None for p in starts])

    dtype = np.dtype((dtype_of(leaf.element), (leaf.length,) if leaf.length else ()))
    if complete:
        column = _gather(buf, tables, dtype)
    elif field.scalar:
        default = np.array(0 if field.optional else field.default, dtype)
        column = np.where(present, _gather(buf, tables, dtype), default)
    else:
        column = np.zeros(len(tables), dtype)
        column[present] = _gather(buf, tables[present], dtype)
    if field.optional or (field.struct and not complete):
        column = np.ma.array(column, mask=False)
        column[~present] = np.ma.masked
    return column


def _field_offsets(buf: memoryview, tables: Any, field: Field) -> Any:
    """Each table's vtable entry for a field."""
    vtables = tables - _gather(buf, tables, dtype_of(INT32))
    if len(vtables) and vtables.min() < 0:
        raise IndexError
    entry = 4 + 2 * field.place
    listed = _gather(buf, vtables, dtype_of(UINT16)) > entry
    vtables += entry
    if listed.all():
        return _gather(buf, vtables, dtype_of(UINT16))
    vtables *= listed
    return _gather(buf, vtables, dtype_of(UINT16)) * listed


def _gather(buf: memoryview, positions: Any, dtype: Any) -> Any:
    np, size = numpy(), dtype.itemsize
    if dtype.kind == "V" or np.bitwise_or.reduce(positions) % size:
        return strided_view(buf, range(len(buf) - size + 1), dtype)[positions]
    # Aligned values, the usual case, are gathered twice as fast.
    numbers = np.frombuffer(buf, dtype, len(buf) // size)
    return numbers.take(positions >> size.bit_length() - 1)


def _objects(values: list[Any]) -> Any:
    return numpy().fromiter(values, object, len(values))
