"""Reads streams: size-prefixed buffers, one after another."""

from __future__ import annotations

import io
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from ..descriptors import Bytes, TableType
from ..engine import engine
from ..errors import VerificationError, release_frames
from ..wire.reading import (
    NO_PREFIX,
    byte_view,
    prefix_size_of,
    prefixed_length,
    too_small_size,
)

if TYPE_CHECKING:
    from typing import Protocol

    from .objects import TableObject
    from .readers import Table

    class AsyncSource(Protocol):
        async def read(self, size: int, /) -> bytes: ...


T = TypeVar("T", bound="Table[Any]")

MAX_SIZE = 256 * 2**20
# This many bytes show whether a prefix has 4 bytes or 8, and no record is shorter.
_HEAD_SIZE = 8
# `file.read(n)` allocates n bytes at once, and a size prefix may lie. So a large record
# is read in pieces of this size.
_MAX_READ = 2**20
_TEXT_MODE = 'the file is in text mode: open it with "rb", or pass its buffer'
# These errors only say that no bytes have come yet.
_WAITS = BlockingIOError, TimeoutError


def file_identifier(cls: type[Table[Any] | TableObject], /) -> bytes | None:
    """The four bytes that mark a buffer with this table as its root, if any do."""
    table = getattr(cls, "_descriptor", None)
    if not isinstance(table, TableType):
        raise TypeError(f"expected the class of a table, got {_described(cls)}")
    return table.identifier


def read_stream(
    cls: type[T],
    source: Any,
    /,
    *,
    verify: bool = True,
    max_size: int = MAX_SIZE,
    check_identifier: bool = True,
    check_alignment: bool = True,
    check_utf8: bool = True,
    max_depth: int = 64,
    max_tables: int | None = None,
) -> Iterator[T]:
    """A reader for each record of a buffer, or of a binary file, pipe or socket file.

    A record that is faulty, cut short or larger than `max_size` bytes raises
    VerificationError. A file is never read past the record that is given. Asked again
    after any error, the stream goes on where it was or raises, and never just ends.

    The other options are those of the class's `verify`. With `verify=False`, only
    `check_identifier` applies, as it does in `from_bytes`.
    """
    open_record = _opener(
        cls,
        verify,
        check_identifier,
        check_alignment=check_alignment,
        check_utf8=check_utf8,
        max_depth=max_depth,
        max_tables=max_tables,
    )
    records = read_records(open_record, source, max_size)
    if cls is not cls._descriptor.reader_class:
        # A subclass may have its own `verify` or `from_bytes`, which must be called.
        return records
    checks = True, check_identifier, check_alignment, max_depth, max_tables, check_utf8
    is_file = isinstance(records, _FileRecords)
    source = source.read if is_file else source
    return engine.stream(cls._codec, records, source, is_file, verify, checks, max_size)


def read_stream_async(
    cls: type[T],
    source: AsyncSource,
    /,
    *,
    verify: bool = True,
    max_size: int = MAX_SIZE,
    check_identifier: bool = True,
    check_alignment: bool = True,
    check_utf8: bool = True,
    max_depth: int = 64,
    max_tables: int | None = None,
) -> AsyncIterator[T]:
    """As `read_stream`, from an `asyncio.StreamReader`. A wait may be cancelled."""
    open_record = _opener(
        cls,
        verify,
        check_identifier,
        check_alignment=check_alignment,
        check_utf8=check_utf8,
        max_depth=max_depth,
        max_tables=max_tables,
    )
    if isinstance(source, io.IOBase) or _is_buffer(source):
        raise TypeError(f"{_described(source)} is not asynchronous: use read_stream")
    if not hasattr(source, "read"):
        raise TypeError(f"expected an asyncio.StreamReader, got {_described(source)}")
    return _AsyncRecords(_Cursor(open_record, max_size), source)


def read_records(
    open_record: Callable[[Bytes], T], source: Any, max_size: int
) -> Iterator[T]:
    """As `read_stream`, with a function that is given each record and its prefix."""
    if _is_buffer(source):
        return _BufferRecords(_Cursor(open_record, max_size), source)
    if isinstance(source, io.TextIOBase) or getattr(source, "encoding", None):
        raise TypeError(_TEXT_MODE)
    if hasattr(source, "readexactly"):
        raise TypeError(f"{_described(source)} is asynchronous: use read_stream_async")
    if not hasattr(source, "read"):
        advice = ': pass its makefile("rb")' if hasattr(source, "makefile") else ""
        got = _described(source)
        raise TypeError(f"expected a buffer or a binary file, got {got}{advice}")
    return _FileRecords(_Cursor(open_record, max_size), source)


def _opener(
    cls: type[T], verify: bool, check_identifier: bool, **checks: Any
) -> Callable[[Bytes], T]:
    if not isinstance(cls, type) or not hasattr(cls, "has_identifier"):
        raise TypeError(f"expected the reader class of a table, got {_described(cls)}")
    method = partial(cls.verify, **checks) if verify else cls.from_bytes
    return partial(method, size_prefixed=True, check_identifier=check_identifier)


def _described(value: object) -> str:
    return value.__name__ if isinstance(value, type) else f"a {type(value).__name__}"


def _is_buffer(source: Any) -> bool:
    try:
        memoryview(source).release()
    except TypeError:
        return False
    return True


class _Cursor:
    """Keeps count of a stream's current record, and of the byte at which it starts."""

    def __init__(self, open_record: Callable[[Bytes], Any], max_size: int) -> None:
        self._open_record, self._max_size = open_record, max_size
        self.number = 1
        self.start = 0
        # The rest is for `feed`: the record so far, its full length once that is known,
        # and how many bytes to read next, which is 0 once the stream has ended or failed.
        self._record = io.BytesIO()
        self._length: int | None = None
        self.wanted = _HEAD_SIZE
        self._failure: Callable[[], Exception] | None = None

    def fail(self, error: BaseException) -> None:
        """Give no more records. The error is not kept, as its frames hold the source."""
        self.wanted = 0
        if isinstance(error, VerificationError):
            self._failure = partial(error.relocated(0).relocated, 0)
        else:
            cause = f"{type(error).__name__} in record {self.number}"
            problem = f"the stream cannot go on after {cause}, as bytes may be lost"
            self._failure = partial(OSError, problem)

    def check_ended(self) -> None:
        """Raise if the records have stopped because of a failure."""
        if self._failure:
            raise self._failure()

    def feed(self, piece: bytes) -> Any:
        """The reader of the record that this piece completes, or else None."""
        self.wanted = 0
        if isinstance(piece, str):
            raise TypeError(_TEXT_MODE)
        record = self._record
        if not record.write(piece):
            if record.tell():
                raise self.cut_short(record.tell(), self._length)
            return None
        if self._length is None and record.tell() == _HEAD_SIZE:
            self._length = self.length(record.getvalue())
        if missing := (self._length or _HEAD_SIZE) - record.tell():
            self.wanted = min(missing, _MAX_READ)
            return None
        reader = self.open(record.getvalue())
        self._record, self._length, self.wanted = io.BytesIO(), None, _HEAD_SIZE
        return reader

    def length(self, head: Bytes) -> int:
        """The record's length with its prefix, from its first bytes."""
        width = prefix_size_of(head)
        size = int.from_bytes(head[:width], "little")
        if size > self._max_size:
            limit = f"more than max_size, which is {self._max_size}"
            problem = f"the size prefix says {size} bytes, {limit}"
            raise self._placed(VerificationError(problem, code="max_size"))
        if size < _HEAD_SIZE:
            raise self._placed(too_small_size(size))
        return width + size

    def open(self, record: Bytes) -> Any:
        """Open the record, and move on to the next."""
        try:
            reader = self._open_record(record)
        except VerificationError as error:
            release_frames(error)
            placed = self._placed(error)
            if self.number == 1 and _lacks_prefix(error, record):
                placed = placed.relocated(0, NO_PREFIX)
            raise placed from None
        self.number += 1
        self.start += len(record)
        return reader

    def cut_short(self, found: int, length: int | None) -> VerificationError:
        total = f"of {length} bytes" if length else "bytes" if found > 1 else "byte"
        return self._placed(VerificationError(f"the stream ends after {found} {total}"))

    def _placed(self, error: VerificationError) -> VerificationError:
        """Name the current record, and count the offset from the stream's start."""
        return error.at(0).relocated(self.start, f", in record {self.number}")


def _lacks_prefix(error: VerificationError, record: Bytes) -> bool:
    """Whether a faulty record has no root table where one with a prefix would."""
    is_unexplained = error.code in ("damaged", "alignment", "identifier")
    return is_unexplained and not prefixed_length(record)


def _buffer_records(cursor: _Cursor, source: Any) -> Generator[Any, None, None]:
    # The views are released, or a traceback would keep an mmap from closing.
    with byte_view(source) as view:
        while rest := len(view) - cursor.start:
            start = cursor.start
            if rest < _HEAD_SIZE:
                raise cursor.cut_short(rest, None)
            length = cursor.length(bytes(view[start : start + _HEAD_SIZE]))
            if rest < length:
                raise cursor.cut_short(rest, length)
            with view[start : start + length] as record:
                yield cursor.open(record)


def _not_ready() -> BlockingIOError:
    return BlockingIOError(
        "the file is non-blocking, and has no bytes ready:"
        " ask again later, make it blocking, or use read_stream_async"
    )


# The streams are no generators, as one that has raised an error then seems to have ended.
# The native engine reads ordinary records itself. When it meets any other, it moves the
# `cursor` of one of the first two classes there, and lets that stream go on.


class _BufferRecords(Iterator[Any]):
    def __init__(self, cursor: _Cursor, source: Any) -> None:
        self.cursor, self._records = cursor, _buffer_records(cursor, source)

    def __next__(self) -> Any:
        try:
            reader = next(self._records, None)
        except BaseException as error:
            self.cursor.fail(error)
            raise
        if reader is None:
            self.cursor.check_ended()
            raise StopIteration
        return reader

    def close(self) -> None:
        """Give no more records, and let go of the buffer."""
        self._records.close()


class _FileRecords(Iterator[Any]):
    def __init__(self, cursor: _Cursor, file: Any) -> None:
        self.cursor, self._file = cursor, file

    def __next__(self, *taken: bytes | None) -> Any:
        """`taken` is what the native engine's reads of this record have returned."""
        cursor, file, pieces = self.cursor, self._file, list(taken)
        while cursor.wanted:
            try:
                piece = pieces.pop(0) if pieces else file.read(cursor.wanted)
                if piece is not None and (reader := cursor.feed(piece)) is not None:
                    return reader
            except BaseException as error:
                self.note_failed_read(error)
                raise
            if piece is None:
                raise _not_ready()
        cursor.check_ended()
        raise StopIteration

    def note_failed_read(self, error: BaseException, head: bytes | None = None) -> None:
        """`head` is the start of the record, if the native engine has read that."""
        if head:
            self.cursor.feed(head)
        # A buffered file drops the bytes that it had gathered for a failed read.
        if not (isinstance(error, _WAITS) and isinstance(self._file, io.RawIOBase)):
            self.cursor.fail(error)

    def close(self) -> None:
        """Give no more records. The file stays open."""
        self.cursor.wanted = 0


class _AsyncRecords(AsyncIterator[Any]):
    def __init__(self, cursor: _Cursor, source: AsyncSource) -> None:
        self._cursor, self._source = cursor, source

    async def __anext__(self) -> Any:
        cursor, source = self._cursor, self._source
        while cursor.wanted:
            piece = None
            try:
                piece = await source.read(cursor.wanted)
                if piece is not None and (reader := cursor.feed(piece)) is not None:
                    return reader
            except BaseException as error:
                # A StreamReader takes no bytes until its wait is over. Another source,
                # such as a file that a thread reads, may have taken some.
                if piece is not None or not hasattr(source, "readexactly"):
                    cursor.fail(error)
                raise
            if piece is None:
                raise _not_ready()
        cursor.check_ended()
        raise StopAsyncIteration

    async def aclose(self) -> None:
        """Give no more records. The source stays open."""
        self._cursor.wanted = 0
