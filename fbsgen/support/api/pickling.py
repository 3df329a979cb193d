"""What a pickle or a deep copy holds of a reader or a vector.

Stored pickles have these tuples in them, so their layout must stay readable.
"""

from contextlib import suppress
from types import MemberDescriptorType
from typing import Any
from weakref import WeakValueDictionary

from ..descriptors import Scalar, StructType, TableType
from ..engine import ReaderBase
from ..pure.readers import open_table


class _Buffer:
    """Wraps a view, which cannot be pickled. It loads as a view of a copy."""

    def __init__(self, view: memoryview) -> None:
        self._view = view

    def __reduce__(self) -> Any:
        view = self._view
        return memoryview, (bytes(view) if view.readonly else bytearray(view),)


# The wrappers that a pickler is working on, by the id of their view. A pickler stores
# an object once, and keeps it alive until it is done. So the readers of one buffer
# share one copy of it.
_in_use: WeakValueDictionary[int, _Buffer] = WeakValueDictionary()


def _whole(view: memoryview) -> _Buffer:
    """Keep all of a buffer, as a field that the schema lacks may point anywhere."""
    return _in_use.setdefault(id(view), _Buffer(view))


def reader_state(reader: Any) -> tuple[Any, int, dict[str, Any]]:
    """The buffer, the position in it, and the attributes that a subclass adds."""
    compound, buf, pos = reader._descriptor, reader._buf, reader._pos
    if isinstance(compound, StructType):
        return _Buffer(buf[pos : pos + compound.size]), 0, _added_attributes(reader)
    return _whole(buf), pos, _added_attributes(reader)


def _added_attributes(reader: Any) -> dict[str, Any]:
    found = dict(getattr(reader, "__dict__", {}))
    for cls in type(reader).__mro__:
        for name, slot in vars(cls).items():
            if isinstance(slot, MemberDescriptorType) and cls is not ReaderBase:
                with suppress(AttributeError):
                    found[name] = slot.__get__(reader)
    return found


def restore_reader(reader: Any, state: tuple[memoryview, int, dict[str, Any]]) -> None:
    buf, pos, attributes = state
    reader._buf, reader._pos = buf, pos
    if isinstance(compound := reader._descriptor, TableType):
        reader._at = open_table(compound.reader_class, buf, pos)._at
    for name, value in attributes.items():
        object.__setattr__(reader, name, value)


def vector_state(vector: Any) -> tuple[Any, range, range]:
    """The buffer, and the positions in it of the elements and of their tags."""
    buf, field, positions = vector._buf, vector._field, vector._positions
    if not positions:
        return _Buffer(buf[:0]), range(0), range(0)
    if not isinstance(field.element, Scalar | StructType):
        return _whole(buf), positions, vector._tags
    first, last = sorted((positions[0], positions[-1]))
    moved = range(positions.start - first, positions.stop - first, positions.step)
    return _Buffer(buf[first : last + field.element_size]), moved, range(0)
