"""Writes a buffer to a file without holding it in memory."""

import errno
import io
from typing import Any, Protocol

from ..bad_values import wrong_type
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
    if type(value).to_bytes in (TableObject.to_bytes, Table.to_bytes):
        obj = value.unpack(copy=False) if isinstance(value, Table) else value
        pieces = value._codec.pieces(obj, size_prefixed, False)
    else:
        # A subclass overrides `to_bytes`, so only that method knows the bytes.
        pieces = [value.to_bytes(size_prefixed=size_prefixed)]
    for piece in pieces:
        rest = memoryview(piece)
        while rest:
            count = file.write(rest)
            # Only a raw file may write less than it is given. What others return is not
            # always a count of these bytes, and may be None.
            if not isinstance(file, io.RawIOBase):
                break
            if not count:
                raise BlockingIOError(errno.EAGAIN, "dump needs a file that blocks")
            rest = rest[count:]
