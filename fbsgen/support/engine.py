"""What an engine must do, and the one place that picks one."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from .descriptors import N, Scalar, StructType, TableType
from .pure import engine as pure_engine
from .wire.builder import Builder


class Codec(Protocol):
    """The jobs on one table or struct."""

    @property
    def create(self) -> Callable[..., int]:
        """Takes the builder and one value per field, each union after its tag."""

    def pack(self, builder: Builder, obj: Any, /) -> int: ...

    def reader_of(self, obj: Any, /) -> Any:
        """A reader over the bytes of an object."""

    def unpack(self, reader: Any, /) -> Any: ...

    def to_json(self, reader: Any, /) -> str: ...

    def from_json(self, text: str | bytes, /) -> Any: ...


class TableCodec(Codec, Protocol):
    """A table can also be the root of a buffer."""

    def finish(self, builder: Builder, root: int, size_prefixed: bool, /) -> bytes: ...

    def to_bytes(self, obj: Any, size_prefixed: bool, /) -> bytes: ...

    def from_bytes(self, data: Any, offset: int, size_prefixed: bool, /) -> Any: ...

    def open(self, cls: type, data: Any, offset: int, size_prefixed: bool, /) -> Any:
        """The root of a trusted buffer, as a reader of this class."""

    def verify(
        self,
        cls: type,
        data: Any,
        offset: int,
        size_prefixed: bool,
        check_identifier: bool,
        check_alignment: bool,
        max_depth: int,
        max_tables: int,
        /,
    ) -> Any: ...


# The primitives take the builder first, and the field's label for their messages.
AddScalar: TypeAlias = Callable[[Builder, int, N | None, N | None, str], None]


class Engine(Protocol):
    """Makes codecs, and supplies the readers' bases and the helpers' primitives."""

    NAME: str

    @property
    def ReaderBase(self) -> type[pure_engine.ReaderBase]: ...

    @property
    def VectorBase(self) -> type[pure_engine.VectorBase]: ...

    def table_codec(self, table: TableType, /) -> TableCodec: ...

    def struct_codec(self, struct: StructType, /) -> Codec: ...

    def start_table(self, builder: Builder, slot_count: int, /) -> None: ...

    def scalar_adder(self, scalar: Scalar[N], /) -> AddScalar[N]: ...

    def add_offset(self, b: Builder, slot: int, offset: int, label: str, /) -> None: ...

    def add_struct(
        self, builder: Builder, slot: int, value: Any, cls: type, label: str, /
    ) -> None: ...

    def require(self, builder: Builder, slot: int, label: str, /) -> None: ...

    def end_table(self, builder: Builder, label: str, /) -> int: ...

    def create_scalar_vector(
        self,
        builder: Builder,
        values: Any,
        scalar: Scalar[Any],
        alignment: int,
        label: str,
        length_size: int = 4,
        /,
    ) -> int: ...

    def create_struct_vector(
        self,
        builder: Builder,
        values: Any,
        cls: type,
        alignment: int,
        label: str,
        sort: bool,
        length_size: int = 4,
        /,
    ) -> int: ...

    def create_string_vector(
        self, builder: Builder, values: Any, alignment: int, label: str, /
    ) -> int: ...

    def create_table_vector(
        self,
        builder: Builder,
        values: Any,
        cls: type,
        alignment: int,
        label: str,
        sort: bool,
        /,
    ) -> int: ...

    def create_union_vector(
        self, builder: Builder, values: Any, tags: type, alignment: int, label: str, /
    ) -> int: ...

    def create_tag_vector(
        self, builder: Builder, values: Any, tags: type, label: str, /
    ) -> int: ...


engine: Engine = pure_engine

# A type checker needs to see the classes themselves to follow their subclasses.
if TYPE_CHECKING:
    ReaderBase = pure_engine.ReaderBase
    VectorBase = pure_engine.VectorBase
else:
    ReaderBase, VectorBase = engine.ReaderBase, engine.VectorBase
