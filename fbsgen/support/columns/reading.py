"""Reads one field of every element of a vector, by index arithmetic."""

from typing import Any

from ..descriptors import Field, Kind, RecordType, StructType, TableType
from ..errors import VerificationError
from ..pure.arrays import dtype_of, numpy, strided_view
from ..pure.readers import open_table
from ..wire.reading import text_at


def resolve(record: RecordType, name: str) -> list[Field]:
    """The fields along a name such as "pos.x"."""
    path: list[Field] = []
    for part in name.split("."):
        if path and path[-1].kind is not Kind.STRUCT:
            raise ValueError(f"{path[-1].label} is not a struct, so it has no {part!r}")
        path.append((path[-1].struct if path else record).field(part))
    return path


def read_column(buf: memoryview, elements: range, record: RecordType, name: str) -> Any:
    path = resolve(record, name)
    if isinstance(record, StructType):
        column = strided_view(buf, elements, dtype_of(record))
        for field in path:
            column = column[field.name]
        return column.copy()
    assert isinstance(record, TableType)
    try:
        return _table_column(buf, elements, record, path)
    except IndexError:
        raise VerificationError(
            "the data lies outside the buffer", path[0].label
        ) from None


def _table_column(
    buf: memoryview, elements: range, table: TableType, path: list[Field]
) -> Any:
    np, field = numpy(), path[0]
    tables = np.arange(elements.start, elements.stop, elements.step, dtype=np.intp)
    tables += strided_view(buf, elements, np.dtype("<u4"))
    if not field.is_inline and field.kind is not Kind.STRING:
        readers = (open_table(table.reader_class, buf, pos) for pos in tables.tolist())
        return _objects([getattr(reader, field.name) for reader in readers])
    at = _field_offsets(buf, tables, field)
    present = at != 0
    tables += at
    match field.inline_kind:
        case Kind.SCALAR:
            column = _scalars(buf, tables, present, field)
            return np.ma.array(column, mask=~present) if field.optional else column
        case Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
            tables += sum(member.offset for member in path[1:])
            return _members(buf, tables, present, path[-1])
        case None:
            positions = (tables * present).tolist()
            texts = [text_at(field, buf, p) if p else field.default for p in positions]
            return _objects(texts)


def _members(buf: memoryview, positions: Any, present: Any, leaf: Field) -> Any:
    np = numpy()
    dtype = np.dtype((dtype_of(leaf.element), (leaf.length,) if leaf.length else ()))
    if present.all():
        return _gather(buf, positions, dtype)
    column = np.ma.array(np.zeros(len(positions), dtype), mask=True)
    column[present] = _gather(buf, positions[present], dtype)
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
    np = numpy()
    uint16, entry = np.dtype("<u2"), 4 + 2 * field.slot
    vtables = tables.copy()
    np.subtract(tables, _gather(buf, vtables, np.dtype("<i4")), out=vtables)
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
