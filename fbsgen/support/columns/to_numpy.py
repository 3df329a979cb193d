"""Reads one field of every element of a vector into a NumPy array: `column(name)`."""

from typing import Any

from ..descriptors import SINGLE, CompoundType, Field, StringType, StructType
from ..errors import VerificationError
from ..pure.numpy_arrays import dtype_of, np, strided_view
from ..pure.readers import VectorBase, open_table
from ..wire.reading import follow, text_at
from . import bulk_reading as bulk


def resolve(compound: CompoundType, name: str) -> list[Field]:
    """The fields along a name such as "pos.x"."""
    path: list[Field] = []
    for part in name.split("."):
        if path and not _is_struct(path[-1]):
            raise ValueError(f"{path[-1].label} is not a struct, so it has no {part!r}")
        path.append((path[-1].struct if path else compound).field(part))
    return path


def _is_struct(field: Field) -> bool:
    return isinstance(field.element, StructType) and field.shape is SINGLE


def read_column(vector: VectorBase, name: str) -> Any:
    compound = vector._field.element
    assert isinstance(compound, CompoundType)
    path = resolve(compound, name)
    if isinstance(compound, StructType):
        column = strided_view(vector._buf, vector._positions, dtype_of(compound))
        for field in path:
            column = column[field.name]
        return column.copy()
    try:
        if path[0].is_inline:
            return _inline_column(vector, path)
        return np.fromiter(_objects(vector, path[0]), object, len(vector))
    except IndexError:
        raise VerificationError(
            bulk.OUTSIDE, path[0].label, _faulty_byte(vector)
        ) from None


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
    field, leaf = path[0], path[-1]
    dtype = dtype_of(leaf.element)
    if leaf.length:
        dtype = np.dtype((dtype, (leaf.length,)))
    offset = sum(member.offset for member in path[1:])
    values, present = np.empty(len(vector), dtype), np.empty(len(vector), bool)
    # The native engine fills the arrays itself. Otherwise NumPy does the work.
    if not vector._fill_column(field, offset, values, present):
        positions, present = _field_positions(vector, field)
        if _is_struct(field):
            positions += offset
            values = bulk.gather_present(vector._buf, positions, present, dtype)
        else:
            values = bulk.scalars_at(vector._buf, positions, present, field)
    if not _is_struct(field):
        return np.ma.array(values, mask=~present) if field.optional else values
    if present.all():
        return values
    column = np.ma.array(np.zeros(len(vector), dtype), mask=True)
    column[present] = values[present]
    return column


def _objects(vector: VectorBase, field: Field) -> list[Any]:
    if not isinstance(field.element, StringType) or field.shape is not SINGLE:
        cls, buf = vector._field.table.reader_class, vector._buf
        tables = bulk.table_positions(vector).tolist()
        return [getattr(open_table(cls, buf, pos), field.name) for pos in tables]
    if (texts := vector._text_column(field)) is not None:
        return texts
    positions, present = _field_positions(vector, field)
    buf, stored = vector._buf, (positions * present).tolist()
    return [text_at(field, buf, pos) if pos else field.default for pos in stored]


def _field_positions(vector: VectorBase, field: Field) -> tuple[Any, Any]:
    """The field's position in each table (its start, if absent), and which have it."""
    positions = bulk.table_positions(vector)
    vtables = bulk.vtable_positions(vector._buf, positions)
    (at,) = bulk.field_offsets(vector._buf, vtables, [field])
    positions += at
    return positions, at != 0
