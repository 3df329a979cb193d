"""Reads one field of every element of a vector, by index arithmetic."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..descriptors import CompoundType, Field, Kind, StructType
from ..errors import VerificationError
from ..pure.numpy_arrays import dtype_of, numpy, strided_view
from ..pure.readers import VectorBase, open_table
from ..wire.reading import follow, text_at


def resolve(record: CompoundType, name: str) -> list[Field]:
    """The fields along a name such as "pos.x"."""
    path: list[Field] = []
    for part in name.split("."):
        if path and path[-1].kind is not Kind.STRUCT:
            raise ValueError(f"{path[-1].label} is not a struct, so it has no {part!r}")
        path.append((path[-1].struct if path else record).field(part))
    return path


def read_column(vector: VectorBase, name: str) -> Any:
    record = vector._field.element
    assert isinstance(record, CompoundType)
    path = resolve(record, name)
    if isinstance(record, StructType):
        column = strided_view(vector._buf, vector._positions, dtype_of(record))
        for field in path:
            column = column[field.name]
        return column.copy()
    try:
        if path[0].is_inline:
            return _inline_column(vector, path)
        return numpy().fromiter(_objects(vector, path[0]), object, len(vector))
    except IndexError:
        problem = "the data lies outside the buffer"
        raise VerificationError(problem, path[0].label, _faulty_byte(vector)) from None


def _faulty_byte(vector: VectorBase) -> int | None:
    """NumPy does not say which row failed, so the verifier looks at each."""
    from ..pure.verify import faulty_byte

    table, buf = vector._field.table, vector._buf
    for source in vector._positions:
        pos = follow(buf, source)
        if pos + 4 > len(buf):
            return source
        if (offset := faulty_byte(table, buf, pos)) is not None:
            return offset
    return None


def _inline_column(vector: VectorBase, path: list[Field]) -> Any:
    np, field, leaf = numpy(), path[0], path[-1]
    dtype = dtype_of(leaf.element)
    if leaf.length:
        dtype = np.dtype((dtype, (leaf.length,)))
    offset = sum(member.offset for member in path[1:])
    values, present = np.empty(len(vector), dtype), np.empty(len(vector), bool)
    if not vector._fill_column(field, offset, values, present):
        positions, present = _field_positions(vector, field)
        if field.kind is Kind.STRUCT:
            positions += offset
            values = _members(vector._buf, positions, present, dtype)
        else:
            values = scalars_at(vector._buf, positions, present, field)
    if field.kind is not Kind.STRUCT:
        return np.ma.array(values, mask=~present) if field.optional else values
    if present.all():
        return values
    column = np.ma.array(np.zeros(len(vector), dtype), mask=True)
    column[present] = values[present]
    return column


def _objects(vector: VectorBase, field: Field) -> list[Any]:
    if field.kind is not Kind.STRING:
        cls, buf = vector._field.table.reader_class, vector._buf
        tables = table_positions(vector).tolist()
        return [getattr(open_table(cls, buf, pos), field.name) for pos in tables]
    if (texts := vector._text_column(field)) is not None:
        return texts
    positions, present = _field_positions(vector, field)
    buf, stored = vector._buf, (positions * present).tolist()
    return [text_at(field, buf, pos) if pos else field.default for pos in stored]


def table_positions(vector: VectorBase) -> Any:
    np, elements = numpy(), vector._positions
    tables = np.arange(elements.start, elements.stop, elements.step, dtype=np.intp)
    tables += strided_view(vector._buf, elements, np.dtype("<u4"))
    return tables


def _field_positions(vector: VectorBase, field: Field) -> tuple[Any, Any]:
    """Where each table stores a field, or else starts, and whether it stores it."""
    positions = table_positions(vector)
    (at,) = field_offsets(vector._buf, positions, [field])
    positions += at
    return positions, at != 0


def _members(buf: memoryview, positions: Any, present: Any, dtype: Any) -> Any:
    if present.all():
        return gather(buf, positions, dtype)
    values = numpy().zeros(len(positions), dtype)
    values[present] = gather(buf, positions[present], dtype)
    return values


def scalars_at(buf: memoryview, positions: Any, present: Any, field: Field) -> Any:
    np, dtype = numpy(), dtype_of(field.element)
    if present.all():
        return gather(buf, positions, dtype)
    # An absent field reads the start of its table, which is only aligned to four.
    if dtype.itemsize > 4:
        positions *= present
    # Blending the bits is many times faster than `where`, which branches.
    bits = gather(buf, positions, np.dtype(f"u{dtype.itemsize}"))
    default = np.array(0 if field.default is None else field.default, dtype).view(
        bits.dtype
    )
    bits ^= default
    bits *= present
    bits ^= default
    return bits.view(dtype)


def field_offsets(
    buf: memoryview, tables: Any, fields: Iterable[Field]
) -> Iterator[Any]:
    """For each field, each table's vtable entry."""
    np = numpy()
    uint16, vtables = np.dtype("<u2"), tables.copy()
    np.subtract(tables, gather(buf, vtables, np.dtype("<i4")), out=vtables)
    low, high = int(vtables.min(initial=len(buf))), int(vtables.max(initial=0))
    if low < 0:
        raise IndexError
    vtables -= low
    for field in fields:
        entry = 4 + 2 * field.slot
        if 0 <= high - low < 8 * len(tables) and high + entry + 2 <= len(buf):
            # A few vtables lie close together: work out the entry for every position.
            sizes = strided_view(buf, range(low, high + 1), uint16)
            entries = strided_view(buf, range(low + entry, high + entry + 1), uint16)
            yield (entries * (sizes >= entry + 2)).take(vtables)
        else:
            listed = gather(buf, vtables + low, uint16) >= entry + 2
            yield gather(buf, (vtables + (low + entry)) * listed, uint16) * listed


def gather(buf: memoryview, positions: Any, dtype: Any) -> Any:
    """The values at these positions, which are overwritten to save an allocation."""
    np, size = numpy(), dtype.itemsize
    if dtype.kind == "V" or np.bitwise_or.reduce(positions) % size:
        return strided_view(buf, range(len(buf) - size + 1), dtype)[positions]
    # Aligned values, the usual case, are gathered twice as fast.
    numbers = np.frombuffer(buf, dtype, len(buf) // size)
    positions >>= size.bit_length() - 1
    return numbers.take(positions)
