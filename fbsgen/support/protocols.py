"""How the support and an engine meet. Importing a package does not load this module.

`Engine` is all that the support asks of an engine. `PythonEngine` is all that the native
engine asks of the Python one. A change to either needs a new `FORMAT`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar

from .descriptors import (
    Bytes,
    CompoundType,
    Field,
    N,
    Scalar,
    StructType,
    TableType,
)
from .pure import readers as pure_readers
from .wire.builder import Builder

F = TypeVar("F")
# size_prefixed, check_identifier, check_alignment, max_depth, max_tables, check_utf8.
Checks: TypeAlias = tuple[bool, bool, bool, int, int | None, bool]
# A `JsonOptions`, or a plain tuple of its first four items, which is quicker to make.
JsonChoices: TypeAlias = tuple[Any, ...]


class Codec(Protocol):
    """The jobs on one table or struct."""

    @property
    def create(self) -> Callable[..., int]:
        """Takes the builder and one value per field, each union after its tag."""

    def pack(self, builder: Builder, obj: Any, /) -> int: ...

    def reader_of(self, obj: Any, /) -> Any:
        """A reader over the bytes of an object, to show it. A mark does not stop this."""

    def unpack(self, reader: Any, copy: bool, ignore_unknown: bool, /) -> Any: ...

    def to_json(self, reader: Any, options: JsonChoices, /) -> str: ...

    def from_json(self, text: str | Bytes, ignore_unknown: bool, /) -> Any: ...

    def to_dict(
        self, reader: Any, defaults: bool, keep_bytes: bool, /
    ) -> dict[str, Any]: ...

    def from_dict(self, mapping: Any, ignore_unknown: bool, /) -> Any: ...


class RowBatch(Protocol):
    """Rows of a frame, checked and converted. An engine uses one of the two methods."""

    @property
    def tables(self) -> Any:
        """The `Tables` of `columns/converted.py`."""

    def written_so_far(self) -> bytearray:
        """The bytes, from whose end the offsets of all `Written` values count."""

    def write_all(self) -> tuple[bytearray, list[int]]:
        """Write all rows into one buffer, and return it with the position of each."""


class TableCodec(Codec, Protocol):
    """A table can also be the root of a buffer, and be built step by step."""

    @property
    def start(self) -> Callable[[Builder], None]: ...

    @property
    def add_offset(self) -> Callable[[Builder, int, int | None], None]:
        """Takes the builder, a field's slot, and an offset. None adds nothing."""

    def add_key(self, builder: Builder, slot: int, value: Any, /) -> None: ...

    @property
    def add_struct(self) -> Callable[[Builder, int, Any], None]:
        """Takes the builder, a field's slot, and a struct or its offset."""

    def end(self, builder: Builder, /) -> int:
        """Refuses a table that lacks a required field, or one half of a union."""

    def create_vector(
        self, builder: Builder, slot: int, values: Any, sort: bool = True, /
    ) -> int: ...

    def start_vector(self, builder: Builder, slot: int, count: int, /) -> int: ...

    def finish(self, builder: Builder, root: int, size_prefixed: bool, /) -> bytes: ...

    def to_bytes(self, obj: Any, prefixed: bool, force_defaults: bool, /) -> bytes: ...

    def pieces(self, obj: Any, prefixed: bool, force_defaults: bool, /) -> list[Any]:
        """The bytes of `to_bytes` in parts, with large vectors where they lie."""

    def to_buffers(
        self, batch: RowBatch, prefixed: bool, output: list[bytes] | bytearray, /
    ) -> int:
        """Add a buffer for each row to `output`, and return how many bytes that was.

        If this raises an error about the rows, it has added nothing.
        """

    def from_bytes(
        self,
        data: Any,
        offset: int,
        prefixed: bool,
        check_identifier: bool,
        copy: bool,
        ignore_unknown: bool,
        /,
    ) -> Any: ...

    def open(
        self,
        cls: type,
        data: Any,
        offset: int,
        prefixed: bool,
        check_identifier: bool,
        /,
    ) -> Any:
        """The root of a trusted buffer, as a reader of this class."""

    def verify(self, cls: type, data: Any, offset: int, checks: Checks, /) -> Any: ...

    def known_end(
        self, reader: Any, max_depth: int, max_tables: int | None, /
    ) -> int | None:
        """Where a table's data ends, if it is sound and the schema knows all of it.

        This is a short cut, and None is always a right answer.
        """

    def check_records(
        self,
        data: Any,
        bounds: Any,
        row: int,
        checks: Checks,
        trusted: bool,
        roots: Any,
        notes: Any,
        /,
    ) -> int:
        """Verify the records between `bounds` from `row` on, and say where that stopped.

        Each gets its root's position within it in `roots`, and a byte in `notes`: 1 if
        it may hold unknown data or faulty text, plus 2 if it may have trailing bytes. If
        `trusted`, the identifier is checked as in `open`. This is a short cut, and `row`
        is always a right answer. Other threads run meanwhile, so `data` must be a copy
        that only the caller has.
        """


# Takes the builder, a slot, a value, the field's default, and its label for messages.
AddScalar: TypeAlias = Callable[[Builder, int, N | None, N | None, str], None]


class Engine(Protocol):
    """Makes codecs, and supplies the base classes of readers and vectors."""

    NAME: str

    @property
    def ReaderBase(self) -> type[pure_readers.ReaderBase]: ...

    @property
    def VectorBase(self) -> type[pure_readers.VectorBase]: ...

    def use_vectors(self, *classes: type) -> None:
        """Takes the vectors of strings or unions, of enums, of structs and of tables."""

    def shortcut(self, job: str, /) -> Callable[[F], F]:
        """Marks a method that only calls this job, so that an engine may bypass it."""

    def stream(
        self,
        codec: Any,
        fallback: F,
        source: Any,
        is_file: bool,
        verifies: bool,
        checks: Checks,
        max_size: int,
        /,
    ) -> F:
        """The records of a buffer, or of a file whose `read` method is the `source`.

        This is a short cut. The `fallback`, which is one of the streams of
        api/streams.py, is always a right answer.
        """

    def table_codec(self, table: TableType, /) -> TableCodec: ...

    def struct_codec(self, struct: StructType, /) -> Codec: ...

    def scalar_adder(self, scalar: Scalar[N], /) -> AddScalar[N]: ...

    def copy_runs(
        self, target: Any, to: Any, source: Any, starts: Any, sizes: Any, /
    ) -> None:
        """Copies runs of bytes. Their places and sizes are NumPy arrays of int64."""

    def record_ends(self, block: bytes, start: int, max_size: int, /) -> bytes:
        """The end of each record that starts in a block, as 64-bit integers.

        The block lies at `start` in its log. This stops at a prefix that is not allowed.
        """

    def checksum(self, data: Any, /) -> int:
        """A number that shows whether bytes have changed. Each engine has its own."""

    def join_messages(
        self, messages: list[Any], first: int, stop: int, gap: int, limit: int, /
    ) -> tuple[bytearray, bytes]:
        """Join `messages[first:stop]` behind `gap` zeros, until `limit` bytes are reached.

        The second result has their bounds, as 64-bit integers.
        """

    # The next three are short cuts. After False, NumPy does the work instead.

    def locate_fields(self, buf: Any, tables: Any, offsets: Any, /) -> bool:
        """For each slot, fill a row of `offsets` with its uint16 entry for each table.

        This gives False if a table stores a field in a further slot.
        """

    def load_values(
        self, buf: Any, positions: Any, absent: bytes, values: Any, /
    ) -> bool:
        """Copy the value at each position, or `absent` where the position is 0."""

    def locate_runs(
        self, buf: Any, positions: Any, width: Any, starts: Any, counts: Any, /
    ) -> bool:
        """Find the start and count of the string or vector behind each offset."""


class PythonEngine(Engine, Protocol):
    """Makes the calls that the native engine declines, and lends it some conversions.

    Each conversion returns NotImplemented, instead of raising, if its input is faulty.
    """

    # Whether we and the `flatbuffers` runtime can reuse each other's vtables.
    SHARES_VTABLES: bool

    def open_table(self, cls: type[Any], buf: memoryview, pos: int, /) -> Any:
        """Raises the error that says what is wrong with a table's vtable."""

    def plain_scalar(self, scalar: Scalar[Any], value: object, /) -> Any:
        """A number of another class as a bool, an int or a float."""

    def encode_elements(self, field: Field, values: object, /) -> Bytes:
        """The stored bytes of scalars or structs, from an array."""

    def listed_elements(self, field: Field, values: object, /) -> list[Any]:
        """The strings or tables in an array."""

    def keep(self, obj: object, field: Field, values: object, /) -> object:
        """Give an object a list in place of the iterator that it holds."""

    def tail_size(
        self,
        table: TableType,
        buf: memoryview,
        root: int,
        end: int,
        opaque: list[int],
        /,
    ) -> int:
        """How many of the bytes after a root's known data are data of their own."""

    def verify_nested(self, root: TableType, data: bytes, /) -> object: ...

    def flexbuffer_to_json(self, data: bytes, options: JsonChoices, /) -> str: ...

    def flexbuffer_from_json(self, text: str, /) -> bytes: ...

    def resume_json(
        self, root: CompoundType, given: object, lenient: bool, parts: list[Any], /
    ) -> Any:
        """Finish a `from_json`, or raise its error. The `parts` are read already."""

    def resume_dict(
        self, root: CompoundType, given: object, lenient: bool, parts: list[Any], /
    ) -> Any: ...

    def flexbuffer_to_dict(self, data: bytes, /) -> Any: ...

    def scalar_from_json(self, owner: CompoundType, field: Field, text: str, /) -> Any:
        """The number that a quoted text, such as "Color.Red", stands for."""

    def scalar_from_dict(
        self, owner: CompoundType, field: Field, given: object, /
    ) -> Any: ...

    def vector_from_dict(
        self, owner: CompoundType, field: Field, given: object, ignore_unknown: bool, /
    ) -> Any: ...

    def compound_from_dict(
        self, compound: CompoundType, given: object, ignore_unknown: bool, /
    ) -> Any: ...
