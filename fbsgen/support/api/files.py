"""Writes a buffer to a file without holding it in memory."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Protocol

from ..bad_values import wrong_type
from .mappings import may_overwrite_itself
from .objects import TableObject
from .readers import Table


class Writable(Protocol):
    def write(self, data: Any, /) -> Any: ...


def dump(
    value: TableObject | Table[Any],
    file: Writable | str | os.PathLike[str],
    /,
    *,
    size_prefixed: bool = False,
) -> None:
    """Write the bytes of `value.to_bytes()`, taking large vectors from where they lie.

    `file` is a binary file, or a path. A path is replaced in one step, so it may be the
    file that `value` is mapped from. A faulty value raises before anything is written.
    """
    if not isinstance(value, TableObject | Table):
        raise wrong_type("dump", "a table's object or reader", value)
    # Some classes of paths have a `write` too, which would replace the file each time.
    if isinstance(file, str | os.PathLike) and not hasattr(file, "fileno"):
        save(_pieces(value, size_prefixed), os.fspath(file))
    elif not hasattr(file, "write"):
        raise wrong_type("dump", "a path or a binary file", file)
    elif may_overwrite_itself(value, file):
        write_all([value.to_bytes(size_prefixed=size_prefixed)], file)
    else:
        write_all(_pieces(value, size_prefixed), file)


def _pieces(value: TableObject | Table[Any], size_prefixed: bool) -> list[Any]:
    if type(value).to_bytes not in (TableObject.to_bytes, Table.to_bytes):
        # A subclass overrides `to_bytes`, so only that method knows the bytes.
        return [value.to_bytes(size_prefixed=size_prefixed)]
    obj = value.unpack(copy=False) if isinstance(value, Table) else value
    return value._codec.pieces(obj, size_prefixed, False)


def write_all(pieces: Iterable[Any], file: Any) -> None:
    """Write every byte, also to a file that takes only a part at each call."""
    for piece in pieces:
        rest = memoryview(piece)
        while rest:
            count = file.write(rest)
            if count is None and _none_means_blocked(file):
                raise BlockingIOError(errno.EAGAIN, "dump needs a file that blocks")
            if type(count) is not int:
                break  # A `write` that does not count has taken everything.
            if count <= 0:
                raise BlockingIOError(errno.EAGAIN, "dump: the file takes no bytes")
            rest = rest[count:]


def _none_means_blocked(file: Any) -> bool:
    """Whether this is a raw file, or a wrapper that passes on a raw file's methods."""
    return hasattr(file, "readall")  # Of the classes in `io`, only raw files have it.


def save(pieces: list[Any], path: str) -> None:
    """Replace a file in one step, keeping its mode, its owner and symbolic links."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not stat.S_ISREG(old.st_mode):
        # A pipe or a device must stay what it is, and `open` refuses a folder.
        with open(path, "wb") as file:
            write_all(pieces, file)
    elif old and not os.access(path, os.W_OK):
        # Renaming would get around the file's protection.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    else:
        try:
            _replace(pieces, os.path.realpath(path), old)
        except OSError as error:
            # The caller knows nothing of the temporary file that the error names.
            raise OSError(error.errno, error.strerror, path) from None


def _replace(pieces: list[Any], path: str, old: os.stat_result | None) -> None:
    """Write a new file beside `path`, and rename it once it is whole and on the disk."""
    temporary = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.tmp")

    def create(name: str, flags: int) -> int:
        # Nobody else may open it before it has the old file's owner and mode.
        return os.open(name, flags, 0o600 if old else 0o666)

    try:
        with open(temporary, "xb", opener=create) as file:
            write_all(pieces, file)
            file.flush()
            os.fsync(file.fileno())
        if old:
            _copy_access(old, temporary)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _copy_access(old: os.stat_result, path: str) -> None:
    """Give a file the mode of the old one and, where that is allowed, group and owner."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    os.chmod(path, stat.S_IMODE(old.st_mode))
