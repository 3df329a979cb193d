"""Appends records to a log, so that no failure harms the whole records in it."""

from __future__ import annotations

import errno
import io
import itertools
import os
import shutil
import stat
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ..descriptors import TableType
from ..errors import VerificationError
from ..wire.reading import prefix_size_of, wrong_identifier
from .files import write_all
from .log_index import in_record, index_log
from .streams import MAX_SIZE
from .to_records import record_of, table_of, write_records

if TYPE_CHECKING:
    from .builders import Columns
    from .objects import TableObject
    from .readers import Table

# Records wait in memory until they have this many bytes together.
_BUFFER_SIZE = 2**16
# A frame's records wait in memory up to this size, and beyond it in a temporary file.
_STAGING_SIZE = 2**23
_COPY_SIZE = 2**20
# An object with one of these is a frame or a mapping of columns.
_FRAME_ATTRIBUTES = "items", "columns", "__arrow_c_stream__", "__arrow_c_array__"


def log_writer(
    cls: type[Table[Any]], path: str | os.PathLike[str], /, *, repair: bool = False
) -> LogWriter:
    """Create a log or append to it. A second writer raises BlockingIOError.

    A log whose last record is cut short raises VerificationError. With `repair`, the
    cut bytes are moved to `<path>.torn` instead.
    """
    table, path = table_of("log_writer", cls), os.fsdecode(path)
    file = io.FileIO(path, "a+")
    try:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(errno.EINVAL, "a log must be a regular file", path)
        _lock(file, path)
        end, torn = _find_end(table, file)
        if torn and not repair:
            raise torn.relocated(0, f"; repair=True moves those bytes to {path}.torn")
        if torn:
            _move_tail(file, path, end)
    except BaseException:
        file.close()
        raise
    return LogWriter(table, file, path)


class LogWriter:
    """What `log_writer` returns. Threads may share it, but processes may not."""

    def __init__(self, table: TableType, file: io.FileIO, path: str) -> None:
        self._table, self._file, self._path = table, file, path
        self._pending = bytearray()
        self._mutex, self._process = threading.RLock(), os.getpid()
        self._folder = _folder_of(path)
        # A new file can vanish in a power cut until its folder has been synced too.
        self._is_folder_synced = False

    def write(self, value: TableObject | Table[Any], /) -> None:
        """Append an object or a reader. If this raises, the record is not added."""
        record = record_of(self._table, value)
        self._check_process()
        with self._mutex:
            self._check_open()
            if len(self._pending) + len(record) > _BUFFER_SIZE:
                self._drain()
            if len(record) > _BUFFER_SIZE:
                self._append([record])
            else:
                self._pending += record

    def write_many(
        self, values: Columns | Iterable[TableObject | Table[Any]], /
    ) -> None:
        """Append the rows of a frame or of columns, or the items of an iterable.

        If this raises, no row of a frame is added, but an iterable's earlier items are.
        """
        self._check_process()
        self._check_open()
        if not _is_frame(values):
            items: Any = values
            for value in items:
                self.write(value)
            return
        # Every row is converted before any reaches the log. Taking rows out again
        # would shrink the file, which crashes a process that has mapped them.
        folder = self._folder if os.access(self._folder, os.W_OK) else None
        with tempfile.SpooledTemporaryFile(_STAGING_SIZE, dir=folder) as staged:
            write_records(self._table, values, staged)
            staged.seek(0)
            with self._mutex:
                self._check_open()
                self._drain()
                self._append(iter(partial(staged.read, _COPY_SIZE), b""))

    def flush(self, *, sync: bool = False) -> None:
        """Hand all records to the system. With `sync`, wait until they are on disk."""
        self._check_process()
        with self._mutex:
            self._check_open()
            self._drain()
            if sync:
                os.fsync(self._file.fileno())
                if not self._is_folder_synced:
                    _sync_folder(self._folder)
                    self._is_folder_synced = True

    def close(self) -> None:
        """Flush, and let the next writer in. The file is closed even if this raises."""
        if self._process != os.getpid():
            # The waiting records and the lock belong to the process that forked.
            self._file.close()
            return
        with self._mutex:
            if not self._file.closed:
                try:
                    self._drain()
                finally:
                    _close(self._file)

    def __enter__(self) -> LogWriter:  # noqa: PYI034 (`Self` needs Python 3.11)
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._file.closed:
            raise ValueError(f"the writer of {self._path} is closed")

    def _check_process(self) -> None:
        """Call this before taking the mutex, which a fork may have copied while held."""
        if self._process != os.getpid():
            raise _second_writer(self._path)

    def _drain(self) -> None:
        """Write the waiting records. If that fails, they go on waiting."""
        if self._pending:
            self._append([bytes(self._pending)])
            self._pending.clear()

    def _append(self, pieces: Iterable[bytes]) -> None:
        """Write all of the pieces, or leave the file as it was."""
        end = self._file.seek(0, os.SEEK_END)
        try:
            write_all(pieces, self._file)
        except BaseException:
            try:
                self._file.truncate(end)
            except OSError:
                # Nothing may be written after a torn tail.
                _close(self._file)
            raise


def _is_frame(values: object) -> bool:
    """Our own vectors and batches count as iterables, so that roots keep their bytes."""
    is_ours = type(values).__module__.startswith(f"{__package__}.")
    if is_ours or isinstance(values, Sequence):
        return False
    return any(
        hasattr(type(values), name) or hasattr(values, name)
        for name in _FRAME_ATTRIBUTES
    )


def _find_end(
    table: TableType, file: io.FileIO
) -> tuple[int, VerificationError | None]:
    """Where the whole records end, and the error for a torn tail if there is one.

    This raises for a file that is plainly no log of the table, so that it is not changed.
    """

    def read(position: int, count: int) -> bytes:
        file.seek(position)
        return file.read(count)

    size = file.seek(0, os.SEEK_END)
    bounds, torn = index_log(read, size, sys.maxsize)
    if len(bounds) > 1:
        _check_first_record(table, read, bounds[1])
    elif torn:
        # Text, read as a prefix, claims more than the usual limit, and is refused here.
        index_log(read, size, MAX_SIZE)
    return bounds[-1], torn


def _check_first_record(
    table: TableType, read: Callable[[int, int], bytes], length: int
) -> None:
    record = read(0, length if length <= MAX_SIZE else 16)
    try:
        if len(record) == length:
            table.reader_class.from_bytes(record, size_prefixed=True)
        start = prefix_size_of(record)
        found = record[start + 4 : start + 8]
        if table.identifier and found != table.identifier:
            raise wrong_identifier(found, table.identifier, start)
    except VerificationError as error:
        raise in_record(error, 1, 0) from None


def _move_tail(file: io.FileIO, path: str, start: int) -> None:
    """Cut the file at `start`, once the bytes after that are safe in a new file."""
    # Whoever may not read the log may not read its tail either.
    opener = partial(os.open, mode=os.fstat(file.fileno()).st_mode & 0o666)
    for number in itertools.count():
        name = f"{path}.torn.{number}" if number else f"{path}.torn"
        with suppress(FileExistsError):
            created = io.FileIO(name, "x", opener=opener)
            break
    try:
        with io.BufferedWriter(created) as torn:
            file.seek(start)
            shutil.copyfileobj(file, torn)
            torn.flush()
            os.fsync(torn.fileno())
        _sync_folder(_folder_of(name))
    except BaseException:
        os.unlink(name)
        raise
    file.truncate(start)
    os.fsync(file.fileno())


def _folder_of(path: str) -> str:
    return os.path.dirname(os.path.realpath(path))


def _second_writer(path: str) -> BlockingIOError:
    return BlockingIOError(errno.EAGAIN, "another writer has this log open", path)


# The system ends a lock with its process, so a killed writer leaves none behind.
if sys.platform == "win32":
    import msvcrt

    def _lock(file: io.FileIO, path: str) -> None:
        # Nobody else can read a locked byte, so this one is far past the end of any log.
        file.seek(2**62)
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError:
            raise _second_writer(path) from None

    def _close(file: io.FileIO) -> None:
        file.close()

    def _sync_folder(folder: str) -> None:
        """Windows cannot open a folder to sync it."""

else:
    import fcntl

    def _lock(file: io.FileIO, path: str) -> None:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _second_writer(path) from None

    def _close(file: io.FileIO) -> None:
        # A forked child shares the lock, so closing alone might not end it.
        if not file.closed:
            with file:
                fcntl.flock(file, fcntl.LOCK_UN)

    def _sync_folder(folder: str) -> None:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
