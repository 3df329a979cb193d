"""Where the bytes of records lie: in a log, an Arrow array or a list of messages.

A *row* is a record's index in its source.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

from ..columns.arrow import pa
from ..descriptors import TableType
from ..errors import VerificationError
from ..pure.numpy_arrays import np
from .log_file import LogFile
from .log_index import in_record

# A `range`, or an `array` of 64-bit integers.
Rows: TypeAlias = Any
# Iteration reads about this many bytes at a time.
_BLOCK_SIZE = 2**16


class ArrowMessages:
    """The chunks of an Arrow binary array, seen as one run of bytes like a log."""

    def __init__(self, messages: Any) -> None:
        is_chunked = hasattr(messages, "__arrow_c_stream__")
        column = pa.chunked_array(messages if is_chunked else [pa.array(messages)])
        _check_binary(column)
        self._chunks: list[memoryview] = []
        bounds, end, row = [np.zeros(1, "i8")], 0, 0
        for chunk in map(_with_offsets, filter(len, column.chunks)):
            _refuse_nulls(chunk, row)
            _, offsets, data = chunk.buffers()
            dtype = "i4" if chunk.type == pa.binary() else "i8"
            offsets = np.frombuffer(offsets, dtype, chunk.offset + len(chunk) + 1)
            first, last = int(offsets[chunk.offset]), int(offsets[-1])
            self._chunks.append(memoryview(data or b"").cast("B")[first:last])
            bounds.append(offsets[chunk.offset + 1 :].astype("i8") + (end - first))
            end, row = end + last - first, row + len(chunk)
        self._starts = [0, *accumulate(map(len, self._chunks))]
        self.bounds: Any = memoryview(np.concatenate(bounds))

    def read(self, start: int, end: int) -> bytes:
        return b"".join(self._pieces(start, end))

    def read_into(self, target: memoryview, start: int) -> None:
        for piece in self._pieces(start, start + len(target)):
            target[: len(piece)] = piece
            target = target[len(piece) :]

    def _pieces(self, start: int, end: int) -> Iterator[memoryview]:
        index = bisect_right(self._starts, start) - 1
        while self._starts[index] < end:
            base = self._starts[index]
            yield self._chunks[index][max(start - base, 0) : end - base]
            index += 1


def _check_binary(column: Any) -> None:
    type_ = column.type
    # This is the type that pyarrow gives to an array made from an empty list.
    if type_ == pa.null() and not len(column):
        return
    is_encoded = pa.types.is_dictionary(type_) or pa.types.is_run_end_encoded(type_)
    item = type_.value_type if is_encoded else type_
    if "binary" not in str(item) or pa.types.is_nested(item):
        raise TypeError(f"expected an Arrow array of binary messages, got {type_}")
    column.validate(full=True)


def _with_offsets(chunk: Any) -> Any:
    """The same messages as a `binary` or `large_binary` array."""
    # The code for columns is slow to import, and a log does not need it.
    from ..columns.from_arrow import plain

    return chunk if chunk.type == pa.binary() else plain(chunk).cast(pa.large_binary())


def _refuse_nulls(chunk: Any, first_row: int) -> None:
    if chunk.null_count:
        row = first_row + pa.compute.index(chunk.is_null(), True).as_py()
        raise in_record(VerificationError("the message is null"), row + 1, 0)


Source: TypeAlias = "LogFile | ArrowMessages | list[Any]"


def is_adjacent(rows: Rows) -> bool:
    return isinstance(rows, range) and rows.step == 1


def fitting(bounds: Any, rows: range, size: int) -> range:
    """The first of these adjacent rows that fit in `size` bytes, and at least one."""
    stop = bisect_right(bounds, bounds[rows.start] + size, rows.start, rows.stop + 1)
    return range(rows.start, max(stop - 1, rows.start + 1))


def message_at(source: Source, row: int) -> Any:
    if isinstance(source, list):
        return source[row]
    return source.read(source.bounds[row], source.bounds[row + 1])


def messages_at(source: Source, rows: Rows) -> Iterator[Any]:
    if isinstance(source, list) or not is_adjacent(rows):
        yield from (message_at(source, row) for row in rows)
        return
    while rows:
        some = fitting(source.bounds, rows, _BLOCK_SIZE)
        rows, bounds = rows[len(some) :], source.bounds[some.start : some.stop + 1]
        base = bounds[0]
        try:
            block = source.read(base, bounds[-1])
        except VerificationError:
            # The file has shrunk. The records ahead of the cut still come first.
            yield from (message_at(source, row) for row in some)
        else:
            yield from (block[a - base : b - base] for a, b in pairwise(bounds))


@dataclass(frozen=True)
class Opener:
    """Opens the records of one source, with the checks that the user chose."""

    cls: Any
    source: Source
    verify: bool
    # The keyword arguments of `cls.verify`.
    options: dict[str, Any]
    # For the messages of a pickled part: the row that each had in the first source.
    first_rows: Rows | None = None

    @property
    def table(self) -> TableType:
        table: TableType = self.cls._descriptor
        return table

    def open(self, row: int, message: Any) -> Any:
        options, prefixed = self.options, self.options["size_prefixed"]
        try:
            if self.verify:
                reader = self.cls.verify(message, **options)
            else:
                reader = self.cls.from_bytes(
                    message,
                    size_prefixed=prefixed,
                    check_identifier=options["check_identifier"],
                )
            if prefixed and (rest := memoryview(message).nbytes - len(reader._buf)):
                problem = f"{rest} bytes follow those that the size prefix counts"
                raise VerificationError(problem, code="prefix")
        except VerificationError as error:
            raise self.placed(error, row) from None
        except TypeError as error:
            raise TypeError(f"{error}, in record {self.number(row)}") from None
        return reader

    def number(self, row: int) -> int:
        """The number that errors give to a record, which pickling does not change."""
        if isinstance(self.source, LogFile):
            return self.source.skipped + row + 1
        return 1 + (row if self.first_rows is None else int(self.first_rows[row]))

    def placed(self, error: VerificationError, row: int) -> VerificationError:
        """Name the record. In a log, the offset then counts from the file's start."""
        start = self.source.bounds[row] if isinstance(self.source, LogFile) else 0
        return in_record(error, self.number(row), start)
