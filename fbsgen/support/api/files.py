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
    obj = value.unpack(copy=False) if isinstance(value, Table) else value
    for piece in value._codec.pieces(obj, size_prefixed, False):
        rest = memoryview(piece)
        while rest:
            count = file.write(rest)
            # Only a raw file writes less than it is given. Others may count otherwise.
            if not isinstance(file, io.RawIOBase):
                break
            if not count:
                raise BlockingIOError(errno.EAGAIN, "dump needs a file that blocks")
            rest = rest[count:]
