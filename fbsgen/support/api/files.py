"""Writes a buffer to a file without holding it in memory."""

import errno
import io
from typing import Any, Protocol

from ..errors import wrong_type
from .objects import TableObject
from .readers import Table


class Writable(Protocol):
    def write(self, data: Any, /) -> Any: ...


def dump(
    value: TableObject | Table[Any], file: Writable, /, *, size_prefixed: bool = False
) -> None:
    """Write the bytes of `value.to_bytes()`, taking large vectors from where they lie.

    A faulty value raises before anything is written.
    """
    if not isinstance(value, TableObject | Table):
        raise wrong_type("dump", "a table's object or reader", value)
    for piece in _pieces(value, size_prefixed):
        rest = memoryview(piece)
        while rest:
            count = file.write(rest)
            # Only a raw file writes less than it is given. Others may count otherwise.
            if not isinstance(file, io.RawIOBase):
                break
            if not count:
                raise BlockingIOError(errno.EAGAIN, "dump needs a file that blocks")
            rest = rest[count:]


def _pieces(value: TableObject | Table[Any], size_prefixed: bool) -> list[Any]:
    if type(value).to_bytes not in (TableObject.to_bytes, Table.to_bytes):
        # A subclass has its own, and only that knows the bytes.
        return [value.to_bytes(size_prefixed=size_prefixed)]
    obj = value.unpack(copy=False) if isinstance(value, Table) else value
    return value._codec.pieces(obj, size_prefixed, False)
