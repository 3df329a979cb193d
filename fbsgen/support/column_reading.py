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
    tables += at
    if field.scalar:
        column = _scalars(buf, tables, present, field)
        return np.ma.array(column, mask=~present) if field.optional else column
    if field.is_offset:
        places_or_0 = (tables * present).tolist()
        starts = (p and follow(buf, p, field.offset_size) for p in places_or_0)
        return _objects(
            [bytes_at(buf, p).decode() if p else field.default for p in starts]
        )

    tables += sum(member.place for member in path[1:])
    dtype = np.dtype((dtype_of(leaf.element), (leaf.length,) if leaf.length else ()))
    if present.all():
        return _gather(buf, tables, dtype)
    column = np.ma.array(np.zeros(len(tables), dtype), mask=True)
    column[present] = _gather(buf, tables[present], dtype)
    return column


def _scalars(buf: memoryview, positions: Any, present: Any, field: Field) -> Any:
    np, dtype = numpy(), dtype_of(field.element)
    if present.all():
        return _gather(buf, positions, dtype)
    # An absent field reads the start of its table, which is only aligned to four.
    if dtype.itemsize > 4:
        positions *= present
    # Blending the bits is many times faster than `where`, which branches.
    bits = _gather(buf, positions, np.dtype(f"u{dtype.itemsize}"))
    default = np.array(0 if field.optional else field.default, dtype).view(bits.dtype)
    bits ^= default
    bits *= present
    bits ^= default
    return bits.view(dtype)


def _field_offsets(buf: memoryview, tables: Any, field: Field) -> Any:
    """Each table's vtable entry for a field."""
    np, uint16, entry = numpy(), dtype_of(UINT16), 4 + 2 * field.place
    vtables = tables.copy()
    np.subtract(tables, _gather(buf, vtables, dtype_of(INT32)), out=vtables)
    low, high = int(vtables.min(initial=len(buf))), int(vtables.max(initial=0))
    if low < 0:
        raise IndexError
    if 0 <= high - low < 8 * len(tables) and high + entry + 2 <= len(buf):
        # A few vtables lie close together: work out the entry for every position there.
        sizes = strided_view(buf, range(low, high + 1), uint16)
        entries = strided_view(buf, range(low + entry, high + entry + 1), uint16)
        vtables -= low
        return (entries * (sizes > entry)).take(vtables)
    listed = _gather(buf, vtables.copy(), uint16) > entry
    return _gather(buf, (vtables + entry) * listed, uint16) * listed


def _gather(buf: memoryview, positions: Any, dtype: Any) -> Any:
    """The values at these positions, which are overwritten to save an allocation."""
    np, size = numpy(), dtype.itemsize
    if dtype.kind == "V" or np.bitwise_or.reduce(positions) % size:
        return strided_view(buf, range(len(buf) - size + 1), dtype)[positions]
    # Aligned values, the usual case, are gathered twice as fast.
    numbers = np.frombuffer(buf, dtype, len(buf) // size)
    positions >>= size.bit_length() - 1
    return numbers.take(positions)


def _objects(values: list[Any]) -> Any:
    return numpy().fromiter(values, object, len(values))
