"""Protects a value from being written over the mapped file that it borrows from."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from ..descriptors import SINGLE, CompoundType, Scalar, StringType
from ..engine import ReaderBase, VectorBase
from .objects import Object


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
    """The objects whose memory the views, arrays and readers within a value borrow."""
    waiting: list[Any] = [value]
    seen: set[int] = set()
    while waiting:
        item = waiting.pop()
        if item is None or type(item) in (bytes, str):
            continue
        if isinstance(item, memoryview):
            # A released view has no owner, and is refused when it is packed.
            with suppress(ValueError):
                waiting.append(item.obj)
        elif isinstance(item, Object | list | tuple):
            # Objects may be shared, or even contain themselves.
            if id(item) not in seen:
                seen.add(id(item))
                waiting += _members(item)
        elif isinstance(item, ReaderBase | VectorBase):
            waiting.append(item._buf)
        elif hasattr(item, "__array_interface__") and hasattr(item, "base"):
            waiting.append(item.base)
        else:
            yield item


def _members(item: Any) -> Any:
    if isinstance(item, Object):
        return [getattr(item, name, None) for name in _may_borrow(item._descriptor)]
    return () if not item or isinstance(item[0], int | float) else item


@cache
def _may_borrow(compound: CompoundType) -> list[str]:
    """The names of an object's fields that can hold a view or a reader."""
    return [
        field.name
        for field in compound.object_fields
        if field.shape is not SINGLE
        or not isinstance(field.element, Scalar | StringType)
    ]
