"""An open log, which notices when its file is cut, rewritten or replaced.

The file is read and never mapped, as a map crashes the process if its file shrinks.
"""

from __future__ import annotations

import os
import stat
import threading
import weakref
import zlib
from array import array
from bisect import bisect_right
from typing import Any, NamedTuple

from ..errors import VerificationError
from .log_index import cut_short, in_record, index_log

# So many bytes from each end of a log are kept, to tell appending from rewriting.
_SAMPLE_SIZE = 4096
_BLOCK_SIZE = 2**20
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


class Extent(NamedTuple):
    """Some adjacent records of a file. Stored pickles hold these values, in this order."""

    path: str | bytes
    # The device is left out, as each machine has its own number for a shared disk.
    inode: int
    start: int
    end: int
    checksum: int
    # How many records the file has ahead of these.
    skipped: int


class LogFile:
    """The whole records that a file had when it was opened."""

    def __init__(self, path: Any) -> None:
        self._path = os.path.realpath(path)
        # Without O_NONBLOCK, opening a named pipe would wait for its writer.
        self._file = os.open(path, _OPEN_FLAGS)
        self._close = weakref.finalize(self, os.close, self._file)
        self._status = os.fstat(self._file)
        self._lock = threading.Lock()
        self._samples: list[tuple[int, bytes]] = []
        self._checksums: dict[tuple[int, int], int] = {}
        self.bounds: Any = array("q", [0])
        self.skipped = 0

    @classmethod
    def open(cls, path: Any, max_size: int, partial: bool) -> LogFile:
        log = cls(os.fspath(path))
        try:
            if not stat.S_ISREG(log._status.st_mode):
                problem = "is not a regular file: read a pipe with read_stream"
                raise OSError(f"{log._path!r} {problem}")
            torn = log._index(0, log._status.st_size, max_size)
            if torn and not partial:
                raise torn.relocated(0, "; partial=True reads the whole records")
        except BaseException:
            log._close()
            raise
        return log

    @classmethod
    def reopen(cls, extent: Extent) -> LogFile:
        log = cls(extent.path)
        try:
            is_same_file = log._status.st_ino == extent.inode
            span = extent.start, extent.end
            if not is_same_file or log._checksum(*span) != extent.checksum:
                problem = "was replaced or changed after this part of it was pickled"
                raise VerificationError(f"{extent.path!r} {problem}")
            log.skipped = extent.skipped
            if torn := log._index(*span, max_size=extent.end):
                raise torn
        except BaseException:
            log._close()
            raise
        return log

    def _index(self, start: int, end: int, max_size: int) -> VerificationError | None:
        self.bounds, torn = index_log(self._read_at, end, max_size, start)
        end = self.bounds[-1]
        size = min(_SAMPLE_SIZE, end - start)
        self._samples = [(at, self._read_at(at, size)) for at in (start, end - size)]
        return torn

    def extent(self, first: int, stop: int) -> Extent:
        """What another process needs to find these records, and to know them again."""
        start, end = self.bounds[first], self.bounds[stop]
        checksum = self._checksum(start, end)
        self._check_unchanged(start)
        if checksum is None:
            raise self._cut_at(max(start, os.fstat(self._file).st_size))
        inode = self._status.st_ino
        return Extent(self._path, inode, start, end, checksum, self.skipped + first)

    def _checksum(self, start: int, end: int) -> int | None:
        """The CRC-32 of these bytes, or None if the file lacks some of them."""
        if (start, end) not in self._checksums:
            checksum = 0
            for at in range(start, end, _BLOCK_SIZE):
                size = min(_BLOCK_SIZE, end - at)
                if len(block := self._read_at(at, size)) < size:
                    return None
                checksum = zlib.crc32(block, checksum)
            self._checksums[start, end] = checksum
        return self._checksums[start, end]

    def read(self, start: int, end: int) -> bytes:
        data = self._read_at(start, end - start)
        self._check_unchanged(start)
        if len(data) < end - start:
            raise self._cut_at(start + len(data))
        return data

    def read_into(self, target: memoryview, start: int) -> None:
        """As `read`, but it saves a copy where the system can fill the target itself."""
        size = len(target)
        if hasattr(os, "preadv") and os.preadv(self._file, [target], start) == size:
            self._check_unchanged(start)
        else:
            target[:] = self.read(start, start + size)

    def _read_at(self, start: int, size: int) -> bytes:
        """Fewer bytes come only if the file ends."""
        data = b""
        while len(data) < size:
            at, missing = start + len(data), size - len(data)
            if hasattr(os, "pread"):
                piece = os.pread(self._file, missing, at)
            else:
                with self._lock:
                    os.lseek(self._file, at, os.SEEK_SET)
                    piece = os.read(self._file, missing)
            if not piece:
                break
            data += piece
        return data

    def _check_unchanged(self, pos: int) -> None:
        """Raise if the file has been written anew. The error blames the record at `pos`."""
        now, known = os.fstat(self._file), self._status
        if (now.st_size, now.st_mtime_ns) == (known.st_size, known.st_mtime_ns):
            return
        for at, sample in self._samples:
            if not sample.startswith(self._read_at(at, len(sample))):
                error = VerificationError("the log was rewritten after it was opened")
                row = self._row_at(pos)
                raise in_record(error, self.skipped + row + 1, self.bounds[row])
        self._status = now

    def _cut_at(self, pos: int) -> VerificationError:
        row = self._row_at(pos)
        start, end = self.bounds[row : row + 2]
        return cut_short(self.skipped + row + 1, start, pos - start, end - start)

    def _row_at(self, pos: int) -> int:
        return max(0, min(bisect_right(self.bounds, pos), len(self.bounds) - 1) - 1)
