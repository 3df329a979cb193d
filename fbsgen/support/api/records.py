"""Many records, with a length, an index, columns and frames."""

from __future__ import annotations

import operator
import os
from array import array
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from ..pure.numpy_arrays import np
from .log_file import Extent, LogFile
from .record_sources import ArrowMessages, Opener, Rows, message_at, messages_at
from .streams import MAX_SIZE

if TYPE_CHECKING:
    from .readers import Table
    from .record_frames import Survey

T = TypeVar("T", bound="Table[Any]")


def records(
    cls: type[T],
    messages: Any,
    /,
    *,
    size_prefixed: bool = False,
    verify: bool = True,
    check_identifier: bool = True,
    check_alignment: bool = True,
    check_utf8: bool = True,
    max_depth: int = 64,
    max_tables: int | None = None,
) -> Records[T]:
    """The records in a sequence of buffers, or in an Arrow binary array.

    The options are those of `read_stream`.
    """
    _check_class(cls)
    options = {
        "size_prefixed": size_prefixed,
        "check_identifier": check_identifier,
        "check_alignment": check_alignment,
        "check_utf8": check_utf8,
        "max_depth": max_depth,
        "max_tables": max_tables,
    }
    if isinstance(messages, str | bytes | bytearray | memoryview):
        got = type(messages).__name__
        raise TypeError(f"expected a sequence of buffers, got one {got}")
    if _is_arrow(messages):
        chunks = ArrowMessages(messages)
        rows = range(len(chunks.bounds) - 1)
        return Records(Opener(cls, chunks, verify, options), rows)
    listed = list(messages)
    return Records(Opener(cls, listed, verify, options), range(len(listed)))


def open_log(
    cls: type[T],
    path: str | os.PathLike[str],
    /,
    *,
    partial: bool = False,
    verify: bool = True,
    max_size: int = MAX_SIZE,
    check_identifier: bool = True,
    check_alignment: bool = True,
    check_utf8: bool = True,
    max_depth: int = 64,
    max_tables: int | None = None,
) -> Records[T]:
    """The records that a log has now.

    If the last is cut short, this raises VerificationError, unless `partial` asks for
    the whole ones. The other options are those of `read_stream`.
    """
    _check_class(cls)
    options = {
        "size_prefixed": True,
        "check_identifier": check_identifier,
        "check_alignment": check_alignment,
        "check_utf8": check_utf8,
        "max_depth": max_depth,
        "max_tables": max_tables,
    }
    log = LogFile.open(path, max_size, partial)
    return Records(Opener(cls, log, verify, options), range(len(log.bounds) - 1))


def _check_class(cls: object) -> None:
    if not isinstance(cls, type) or not hasattr(cls, "has_identifier"):
        raise TypeError(f"expected the reader class of a table, got {cls!r}")


def _is_arrow(messages: Any) -> bool:
    # A series of pandas has the interface too, but must work without pyarrow.
    names = "__arrow_c_stream__", "__arrow_c_array__"
    return any(hasattr(messages, n) for n in names) and not hasattr(messages, "iloc")


# This is no `Sequence`, as polars would then make one column of readers.
class Records(Generic[T]):
    """What `records` and `open_log` give. Each record is verified when it is read."""

    def __init__(self, opener: Opener, rows: Rows) -> None:
        self._opener, self._rows = opener, rows
        # This is kept, as DuckDB asks for several streams in one query.
        self._survey: Survey | None = None

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> Records[T]: ...

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return Records(self._opener, self._rows[index])
        try:
            row = self._row(index)
        except TypeError:
            got, remedy = type(index).__name__, "take(mask or indexes) or column(name)"
            raise TypeError(
                f"expected an int or a slice, got {got}: use {remedy}"
            ) from None
        return self._opener.open(row, message_at(self._opener.source, row))

    def _row(self, index: int) -> int:
        try:
            row: int = self._rows[operator.index(index)]
        except IndexError:
            raise self._out_of_range(index) from None
        return row

    def _out_of_range(self, index: int) -> IndexError:
        return IndexError(f"index {index} is out of range for {len(self)} records")

    def __iter__(self) -> Iterator[T]:
        return _Readers(self._opener, self._rows)

    def __repr__(self) -> str:
        return f"<Records: {len(self)} of {self._opener.table.label}>"

    def take(self, selection: Iterable[Any], /) -> Records[T]:
        """The records where a mask is true, or those at some indexes, in that order."""
        if hasattr(selection, "__array__"):
            return Records(self._opener, self._rows_of_array(selection))
        chosen = list(selection)
        is_flag = {type(item).__name__ in ("bool", "bool_") for item in chosen}
        if is_flag == {True}:
            self._check_mask(len(chosen))
            chosen = [index for index, is_kept in enumerate(chosen) if is_kept]
        elif True in is_flag:
            raise TypeError("expected a mask or indexes, got a mix of both")
        return Records(self._opener, array("q", map(self._row, chosen)))

    def _rows_of_array(self, selection: Any) -> Rows:
        chosen = np.asanyarray(_nulls_as_false(selection))
        kind, rows = chosen.dtype.kind, self._rows
        if chosen.ndim != 1 or chosen.size and kind not in "biu":
            got = f"an array of {chosen.dtype} with the shape {chosen.shape}"
            raise TypeError(f"expected a mask, or indexes with no nulls, got {got}")
        if kind == "b":
            self._check_mask(len(chosen))
            # Comparing an absent value gives a masked result, which selects nothing.
            chosen = np.flatnonzero(np.ma.filled(chosen, False))
        elif np.ma.is_masked(chosen):
            raise TypeError("an index is masked")
        for index in map(int, (chosen.min(), chosen.max()) if chosen.size else ()):
            self._row(index)
        chosen = np.asarray(chosen, "i8") % max(len(rows), 1)
        # A range of one row may have any step, even one that NumPy cannot hold.
        if isinstance(rows, range) and len(rows) > 1:
            return array("q", (rows.start + rows.step * chosen).tobytes())
        return array("q", np.asarray(rows, "i8")[chosen].tobytes())

    def _check_mask(self, length: int) -> None:
        if length != len(self):
            raise ValueError(f"the mask has {length} items for {len(self)} records")

    def split(self, count: int, /) -> list[Records[T]]:
        """So many parts, in order, whose lengths differ by one at most."""
        if operator.index(count) < 1:
            raise ValueError(f"cannot split into {count} parts")
        size = len(self)
        return [self[size * n // count : size * (n + 1) // count] for n in range(count)]

    def column(self, name: str) -> Any:
        """One field of every record, as a NumPy array; "pos.x" is a struct's."""
        from .record_frames import column

        return column(self._opener, self._rows, name)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A copy for pyarrow, polars or DuckDB, which get a batch of rows at a time."""
        from .record_frames import stream, survey

        opener, rows = self._opener, self._rows
        kept: list[Any] = []
        if self._survey is None:
            self._survey, kept = survey(opener, rows)
        reader = stream(opener, rows, self._survey, kept)
        return reader.__arrow_c_stream__(requested_schema)

    def __copy__(self) -> Records[T]:
        return self[:]

    def __reduce__(self) -> Any:
        opener, rows = self._opener, self._rows
        checks = opener.verify, opener.options
        if isinstance(opener.source, LogFile):
            first, stop, rows = _rebased(rows)
            extent = tuple(opener.source.extent(first, stop))
            return _restore, (opener.cls, extent, rows, *checks)
        messages = [bytes(memoryview(m)) for m in messages_at(opener.source, rows)]
        if opener.first_rows is not None:
            rows = array("q", (opener.first_rows[row] for row in rows))
        return _restore, (opener.cls, messages, range(len(messages)), *checks, rows)


def _nulls_as_false(selection: Any) -> Any:
    """A null in a mask selects nothing, as it does in pyarrow, polars and pandas."""
    # pyarrow has a `type`, and the other two have a `dtype`.
    type_ = getattr(selection, "dtype", getattr(selection, "type", None))
    if str(type_) in ("bool", "Boolean", "boolean", "bool[pyarrow]"):
        for method in "fill_null", "fillna":
            if hasattr(selection, method):
                return getattr(selection, method)(False)
    return selection


def _rebased(rows: Rows) -> tuple[int, int, Rows]:
    """The range that spans these rows, and the rows as counted from its start."""
    if not rows:
        return 0, 0, range(0)
    if isinstance(rows, range):
        first, last = sorted((rows[0], rows[-1]))
        return first, last + 1, range(rows.start - first, rows.stop - first, rows.step)
    first = min(rows)
    return first, max(rows) + 1, array("q", (row - first for row in rows))


def _restore(
    cls: type[T],
    held: Any,
    rows: Rows,
    verify: bool,
    options: dict[str, Any],
    first_rows: Rows | None = None,
) -> Records[T]:
    """Stored pickles name this function. `held` is the messages, or an `Extent`'s values."""
    source = held if isinstance(held, list) else LogFile.reopen(Extent(*held))
    return Records(Opener(cls, source, verify, options, first_rows), rows)


class _Readers(Iterator[Any]):
    """This is no generator, as one that has raised an error then seems to have ended."""

    def __init__(self, opener: Opener, rows: Rows) -> None:
        self._opener, self._rows, self._done = opener, rows, 0
        self._messages = messages_at(opener.source, rows)

    def __next__(self) -> Any:
        opener, rows, done = self._opener, self._rows, self._done
        if done == len(rows):
            raise StopIteration
        try:
            reader = opener.open(rows[done], next(self._messages))
        except BaseException:
            self._messages = messages_at(opener.source, rows[done:])
            raise
        self._done += 1
        return reader
