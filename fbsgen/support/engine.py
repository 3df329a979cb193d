"""What an engine must do, and the one place that picks one."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from .deferred import Deferred
from .descriptors import FORMAT, Bytes, N, Scalar, StructType, TableType
from .pure import readers as pure_readers
from .pure.json.options import JsonOptions
from .wire import builder as wire
from .wire.builder import Builder

F = TypeVar("F")
# size_prefixed, check_identifier, check_alignment, max_depth, max_tables, check_utf8.
Checks: TypeAlias = tuple[bool, bool, bool, int, int, bool]


class Codec(Protocol):
    """The jobs on one table or struct."""

    @property
    def create(self) -> Callable[..., int]:
        """Takes the builder and one value per field, each union after its tag."""

    def pack(self, builder: Builder, obj: Any, /) -> int: ...

    def reader_of(self, obj: Any, /) -> Any:
        """A reader over the bytes of an object."""

    def unpack(self, reader: Any, copy: bool, /) -> Any: ...

    def to_json(self, reader: Any, options: JsonOptions, /) -> str: ...

    def from_json(self, text: str | Bytes, ignore_unknown: bool, /) -> Any: ...

    def to_dict(self, reader: Any, defaults: bool, /) -> dict[str, Any]: ...

    def from_dict(self, mapping: Any, ignore_unknown: bool, /) -> Any: ...


class TableCodec(Codec, Protocol):
    """A table can also be the root of a buffer."""

    def finish(self, builder: Builder, root: int, size_prefixed: bool, /) -> bytes: ...

    def to_bytes(self, obj: Any, prefixed: bool, force_defaults: bool, /) -> bytes: ...

    def pieces(self, obj: Any, prefixed: bool, force_defaults: bool, /) -> list[Any]:
        """The bytes of `to_bytes` in parts, with large vectors where they lie."""

    def from_bytes(
        self, data: Any, offset: int, prefixed: bool, copy: bool, /
    ) -> Any: ...

    def open(self, cls: type, data: Any, offset: int, size_prefixed: bool, /) -> Any:
        """The root of a trusted buffer, as a reader of this class."""

    def verify(self, cls: type, data: Any, offset: int, checks: Checks, /) -> Any: ...

    def known_end(self, reader: Any, max_depth: int, max_tables: int, /) -> int | None:
        """Where a table's data ends, if it is sound and the schema knows all of it.

        This is a short cut, and None is always a right answer.
        """


# The primitives take the builder first, and the field's label for their messages.
AddScalar: TypeAlias = Callable[[Builder, int, N | None, N | None, str], None]


class Engine(Protocol):
    """Makes codecs, and supplies the readers' bases and the helpers' primitives."""

    NAME: str

    @property
    def ReaderBase(self) -> type[pure_readers.ReaderBase]: ...

    @property
    def VectorBase(self) -> type[pure_readers.VectorBase]: ...

    def use_vectors(self, *classes: type) -> None:
        """Takes the vectors of strings or unions, of enums, of structs and of tables."""

    def shortcut(self, job: str, /) -> Callable[[F], F]:
        """Marks a method that only calls this job of its codec, and may be skipped."""

    def table_codec(self, table: TableType, /) -> TableCodec: ...

    def struct_codec(self, struct: StructType, /) -> Codec: ...

    def start_table(self, builder: Builder, slot_count: int, /) -> None: ...

    def scalar_adder(self, scalar: Scalar[N], /) -> AddScalar[N]: ...

    def add_offset(self, b: Builder, slot: int, offset: int, label: str, /) -> None: ...

    @property
    def add_offset64(self) -> Callable[[Builder, int, int, str], None]: ...

    @property
    def add_vector64(self) -> Callable[[Builder, int, int, str], None]: ...

    @property
    def add_struct(self) -> Callable[[Builder, int, Any, type, str], None]: ...

    def require(self, builder: Builder, slot: int, label: str, /) -> None: ...

    def pair_union(self, b: Builder, slot: int, size: int, label: str, /) -> None: ...

    def end_table(self, builder: Builder, label: str, /) -> int: ...

    @property
    def create_vector(self) -> Callable[..., int]:
        """Takes the builder, the values, the field's kind, type, label and options."""

    def copy_runs(
        self, target: Any, to: Any, source: Any, starts: Any, sizes: Any, /
    ) -> None:
        """Copies runs of bytes. Their places and sizes are NumPy arrays of int64."""

    @property
    def start_vector(self) -> Callable[..., int]:
        """The same, with a count in place of the values."""


def _python_engine() -> Engine:
    from .pure import engine

    return engine


def _chosen_engine() -> Engine:
    wanted = os.environ.get("FBSGEN_ENGINE")
    if wanted == "python":
        return _python_engine()
    if wanted and wanted != "native":
        raise ImportError(f"FBSGEN_ENGINE is {wanted!r}, not 'native' or 'python'")
    fallback = Deferred(_python_engine, SHARES_VTABLES=wire.SHARES_VTABLES)
    try:
        import fbsgen_speedups  # type: ignore[import-not-found, unused-ignore]

        native: Engine = fbsgen_speedups.engine_for(FORMAT, fallback)
    except ImportError as error:
        if wanted:
            problem = "FBSGEN_ENGINE is 'native', but fbsgen-speedups cannot be used"
            raise ImportError(f"{problem}: {error}") from error
        return _python_engine()
    return native


engine = _chosen_engine()
ENGINE = engine.NAME

# A type checker needs to see the classes themselves to follow their subclasses.
if TYPE_CHECKING:
    ReaderBase = pure_readers.ReaderBase
    VectorBase = pure_readers.VectorBase
else:
    ReaderBase, VectorBase = engine.ReaderBase, engine.VectorBase
