"""The helpers that are the same in every generated builder class."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol

from ..wire.builder import Builder


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Columns = Mapping[str, Any] | ArrowStream


class CompoundBuilder:
    _reader: ClassVar[Any]

    def __init_subclass__(cls, reader: type | None = None) -> None:
        if reader:
            cls._reader = reader

    @classmethod
    def create_vector_from_columns(
        cls, builder: Builder, columns: Columns, /, *, sort: bool = True
    ) -> int:
        """Write a vector from a frame or columns, and return its offset."""
        from ..columns.writing import write_columns

        return write_columns(cls._reader._descriptor, builder, columns, sort)


class TableBuilder(CompoundBuilder):
    @classmethod
    def finish(
        cls, builder: Builder, /, root: int, *, size_prefixed: bool = False
    ) -> bytes:
        """Finish the buffer, with the file identifier, and return its bytes."""
        data: bytes = cls._reader._codec.finish(builder, root, size_prefixed)
        return data
