"""What a pickle or a deep copy holds of a reader or a vector.

A root takes its whole buffer along. Anything else takes only its own data, as the rest
of the buffer is its parent's. Stored pickles have these tuples in them, so their layout
must stay readable.
"""

from collections.abc import Iterable
from contextlib import suppress
from types import MemberDescriptorType
from typing import Any
from weakref import WeakValueDictionary

from ..descriptors import Scalar, StructType, TableType
from ..engine import ReaderBase
from ..errors import DataLossError
from ..pure.extents import Unknown, table_excerpt, vector_excerpt
from ..pure.readers import open_table
from ..wire.reading import is_root, path_of


class _Buffer:
    """Wraps a view, which cannot be pickled. It loads as a view of a copy."""

    def __init__(self, view: memoryview) -> None:
        self._view = view

    def __reduce__(self) -> Any:
        view = self._view
        return memoryview, (bytes(view) if view.readonly else bytearray(view),)


# The wrappers that a pickler is working on, by the id of their view. A pickler stores
# an object once, and keeps it alive until it is done. So readers of the same root
# share one copy of its buffer.
_in_use: WeakValueDictionary[int, _Buffer] = WeakValueDictionary()


def _whole(view: memoryview) -> _Buffer:
    """Keep all of a buffer, as a field that the schema lacks may point anywhere."""
    return _in_use.setdefault(id(view), _Buffer(view))


def _copied(data: bytearray, source: memoryview) -> _Buffer:
    """Wrap bytes taken from `source`, so that they are writable only if it is."""
    view = memoryview(data)
    return _Buffer(view.toreadonly() if source.readonly else view)


def reader_state(reader: Any) -> tuple[Any, ...]:
    """The buffer, the position in it, the attributes that a subclass adds, and then
    each `Unknown` whose data was left behind."""
    compound, buf, pos = reader._descriptor, reader._buf, reader._pos
    attributes = _added_attributes(reader)
    if isinstance(compound, StructType):
        return _Buffer(buf[pos : pos + compound.size]), 0, attributes
    if is_root(buf, pos):
        return _whole(buf), pos, attributes
    excerpt, pos = table_excerpt(compound, buf, pos)
    return _copied(excerpt.data, buf), pos, attributes, *excerpt.unknown


def _added_attributes(reader: Any) -> dict[str, Any]:
    found = dict(getattr(reader, "__dict__", {}))
    for cls in type(reader).__mro__:
        for name, slot in vars(cls).items():
            if isinstance(slot, MemberDescriptorType) and cls is not ReaderBase:
                with suppress(AttributeError):
                    found[name] = slot.__get__(reader)
    return found


def restore_reader(reader: Any, state: tuple[Any, ...]) -> None:
    buf, pos, attributes, *unknown = state
    check_still_unknown(unknown)
    reader._buf, reader._pos = buf, pos
    if isinstance(compound := reader._descriptor, TableType):
        reader._at = open_table(compound.reader_class, buf, pos)._at
    for name, value in attributes.items():
        object.__setattr__(reader, name, value)


def vector_state(vector: Any) -> tuple[Any, ...]:
    """The buffer, the positions in it of the elements and of their tags, and then each
    `Unknown` whose data was left behind."""
    buf, field, positions = vector._buf, vector._field, vector._positions
    if not positions:
        return _Buffer(buf[:0]), range(0), range(0)
    if not isinstance(field.element, Scalar | StructType):
        excerpt, positions, tags = vector_excerpt(field, buf, positions, vector._tags)
        return _copied(excerpt.data, buf), positions, tags, *excerpt.unknown
    size = field.element_size
    moved = range(0, len(positions) * size, size)
    if positions.step == size:
        return _Buffer(buf[positions.start :][: moved.stop]), moved, range(0)
    # A slice with a step must not take along the elements that it skips.
    data = bytearray().join(buf[pos : pos + size] for pos in positions)
    return _copied(data, buf), moved, range(0)


def check_still_unknown(unknown: Iterable[Unknown]) -> None:
    """Refuse a pickle if this schema would read data that the pickler's left behind."""
    for cls, slot, tag in unknown:
        field = cls._descriptor.by_slot.get(slot)
        if field and (not tag or tag in field.union.members):
            what = f"member {tag}" if tag else "this field"
            problem = f"{what} was not in the schema of the program that pickled it"
            remedy = "Pickle the root's reader instead, which keeps its whole buffer."
            raise DataLossError(problem, path_of(field), remedy)
