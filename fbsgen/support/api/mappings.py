"""Protects a value from being written over the mapped file that it borrows from."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any

from ..descriptors import SINGLE, CompoundType, Scalar, StringType
from ..engine import ReaderBase, VectorBase
from .objects import Object

_HOLD_NOTHING = {type(None), bytes, str, int, float}


def may_overwrite_itself(value: object, file: Any) -> bool:
    """Whether writing to `file` may change bytes that `value` has views of.

    A map does not tell which file it is of, so any file of the same size counts. If a
    mapped file has been cut short, reading a view would kill the process with SIGBUS,
    so this raises ValueError.
    """
    if "mmap" not in sys.modules:
        return False
    map_class = sys.modules["mmap"].mmap
    if isinstance(file, map_class):
        return True
    try:
        status = os.fstat(file.fileno())
    except (AttributeError, OSError, ValueError):
        return False
    if not stat.S_ISREG(status.st_mode):
        return False
    sizes = set()
    for mapped in {owner for owner in _lenders(value) if isinstance(owner, map_class)}:
        size = len(mapped)
        # A map of no file has no size to ask for.
        with suppress(OSError, ValueError):
            sizes.add(size := mapped.size())
        if size < len(mapped):
            raise ValueError(
                "dump: the value has views of a mapped file that has been cut short,"
                ' as opening it with "wb" does. Give dump the path, not an open file'
            )
    return status.st_size in sizes


def _lenders(value: object) -> Iterator[Any]:
    """The objects whose memory the views, arrays and readers within a value borrow.

    A value can hold a great many objects, so those of one class are handled together.
    """
    waiting: list[list[Any]] = [[value]]
    seen: set[int] = set()
    while waiting:
        items = waiting.pop()
        classes: set[Any] = set(map(type, items))
        for cls in classes - _HOLD_NOTHING:
            alike: list[Any] = items
            if len(classes) > 1:
                alike = [item for item in items if type(item) is cls]
            if issubclass(cls, Object):
                if names := _may_borrow(cls._descriptor):
                    alike = _unseen(alike, seen)
                    waiting += ([getattr(i, n, None) for i in alike] for n in names)
            elif issubclass(cls, list | tuple):
                # A vector that starts with a number has only numbers.
                mixed = (i for i in alike if i and type(i[0]) not in (int, float))
                waiting.append(list(chain.from_iterable(_unseen(list(mixed), seen))))
            elif cls is memoryview:
                waiting.append(list(map(_owner, alike)))
            elif issubclass(cls, ReaderBase | VectorBase):
                waiting.append([item._buf for item in alike])
            elif hasattr(cls, "__array_interface__") and hasattr(cls, "base"):
                waiting.append([array.base for array in alike])
            else:
                yield from alike


def _unseen(items: list[Any], seen: set[int]) -> list[Any]:
    """Objects may be shared, or even contain themselves, so each is looked at once."""
    new = {id(item): item for item in items if id(item) not in seen}
    seen.update(new)
    return list(new.values())


def _owner(view: memoryview) -> object:
    # A released view has no owner, and is refused when it is packed.
    with suppress(ValueError):
        return view.obj
    return None


@cache
def _may_borrow(compound: CompoundType) -> list[str]:
    """The names of an object's fields that can hold a view or a reader."""
    return [
        field.name
        for field in compound.object_fields
        if field.shape is not SINGLE
        or not isinstance(field.element, Scalar | StringType)
    ]
