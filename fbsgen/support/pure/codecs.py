"""The jobs on one table or struct. Each loads or compiles its code on first use."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..deferred import Deferred
from ..descriptors import TableType
from ..errors import (
    DataLossError,
    VerificationError,
    past_end,
    release_frames,
    too_deep,
)
from ..first_use import cached_property
from ..wire.builder import Builder, idle_size
from ..wire.reading import find_root
from .readers import open_struct, open_table
from .steps import Steps

# What a walk raises on a damaged buffer that was not verified.
_READ_FAULTS = struct.error, OverflowError, RecursionError, VerificationError
_UNPACK_FAULTS = *_READ_FAULTS, IndexError


def _finishing() -> object:
    from ..wire.builder import finishing

    return finishing


# A program that only reads never needs this.
if TYPE_CHECKING:
    from ..wire.builder import finishing
else:
    finishing = Deferred(_finishing)


class Codec:
    def __init__(self, compound: Any) -> None:
        self._compound = compound

    @cached_property
    def _unpack(self) -> Callable[[memoryview, int, bool], Any]:
        return self._unpacker(copy=True)

    @cached_property
    def _unpack_views(self) -> Callable[[memoryview, int, bool], Any]:
        return self._unpacker(copy=False)

    def _unpacker(self, copy: bool) -> Callable[[memoryview, int, bool], Any]:
        from .unpack import root_unpacker, struct_unpacker

        if isinstance(self._compound, TableType):
            return root_unpacker(self._compound, copy)
        unpack = struct_unpacker(self._compound)
        return lambda buf, pos, _: unpack(buf, pos)

    @cached_property
    def create(self) -> Callable[..., int]:
        from .pack_tables import creator

        return creator(self._compound)

    @cached_property
    def _pack(self) -> Callable[[Builder, Any], int]:
        from .pack_tables import packer

        return packer(self._compound)

    def pack(self, builder: Builder, obj: Any) -> int:
        try:
            return self._pack(builder, obj)
        except RecursionError:
            raise too_deep(self._compound.label) from None

    def unpack(self, reader: Any, copy: bool, ignore_unknown: bool) -> Any:
        unpack = self._unpack if copy else self._unpack_views
        try:
            return unpack(reader._buf, reader._pos, not ignore_unknown)
        except _UNPACK_FAULTS as error:
            raise self._explained(error, reader) from None

    def to_json(self, reader: Any, options: tuple[Any, ...]) -> str:
        from .json.writing import to_json

        try:
            return to_json(self._compound, reader, options)
        except _READ_FAULTS as error:
            raise self._explained(error, reader) from None

    def _explained(self, error: Exception, reader: Any) -> ValueError:
        """The error for a buffer that a walk failed on.

        The fast walks do not track which byte is at fault, so the verifier finds it.
        """
        from .verify import faulty_byte

        if isinstance(error, RecursionError):
            return too_deep(self._compound.label)
        if not isinstance(error, VerificationError):
            error = past_end("data").within(self._compound.label)
        if error.offset is None and isinstance(self._compound, TableType):
            error.offset = faulty_byte(self._compound, reader._buf, reader._pos)
        return error.at(reader._pos)

    def from_json(self, text: Any, ignore_unknown: bool) -> Any:
        from .json.reading import from_json

        return from_json(self._compound, text, ignore_unknown)

    def to_dict(self, reader: Any, defaults: bool, keep_bytes: bool) -> dict[str, Any]:
        from .json.to_dict import to_dict

        try:
            return to_dict(reader, defaults, keep_bytes)
        except _READ_FAULTS as error:
            raise self._explained(error, reader) from None

    def from_dict(self, mapping: Any, ignore_unknown: bool) -> Any:
        from .json.from_dict import from_dict

        return from_dict(self._compound, mapping, ignore_unknown)

    def reader_of(self, obj: Any) -> Any:
        from .pack_structs import struct_encoder

        data = struct_encoder(self._compound)(obj)
        return open_struct(self._compound.reader_class, memoryview(data), 0)


class TableCodec(Codec, Steps):
    _compound: TableType

    def reader_of(self, obj: Any) -> Any:
        try:
            data = obj.to_bytes()
        except DataLossError:
            from .marks import ignoring_marks

            with ignoring_marks():
                data = obj.to_bytes()
        return self.open(self._compound.reader_class, data, 0, False, False)

    def finish(self, builder: Builder, root: int, size_prefixed: bool) -> bytes:
        table = self._compound
        self._check_root(builder, root, idle_size(builder))
        prefix_size = table.prefix_size if size_prefixed else 0
        finishing.finish(builder, root, table.identifier or b"", prefix_size)
        return finishing.written_bytes(builder)

    def pieces(self, obj: Any, size_prefixed: bool, force_defaults: bool) -> list[Any]:
        table, builder = self._compound, finishing.SparseBuilder()
        if force_defaults:
            builder.ForceDefaults(True)
        root, written = obj.pack(builder), idle_size(builder)
        # A program's own `pack` may return anything.
        if type(root) is not int or not 0 < root <= written:
            self._check_root(builder, root, written)
        prefix_size = table.prefix_size if size_prefixed else 0
        finishing.finish(builder, root, table.identifier or b"", prefix_size)
        return builder.pieces()

    def to_bytes(self, obj: Any, size_prefixed: bool, force_defaults: bool) -> bytes:
        return b"".join(self.pieces(obj, size_prefixed, force_defaults))

    def to_buffers(
        self, batch: Any, size_prefixed: bool, output: list[bytes] | bytearray
    ) -> int:
        data, positions = batch.write_all()
        cls, buf = self._compound.reader_class, memoryview(data)
        readers = (open_table(cls, buf, pos) for pos in positions)
        objects = (self.unpack(reader, False, True) for reader in readers)
        buffers = [self.to_bytes(obj, size_prefixed, False) for obj in objects]
        if isinstance(output, list):
            output += buffers
        else:
            output += b"".join(buffers)
        return sum(map(len, buffers))

    @cached_property
    def _identifier(self) -> int:
        """The file identifier as a number, which is quick to compare. 0 is none."""
        return int.from_bytes(self._compound.identifier or b"", "little")

    def open(
        self, cls: type, data: Any, offset: int, prefixed: bool, check_identifier: bool
    ) -> Any:
        identifier = self._identifier if check_identifier else 0
        try:
            buf, root, start = find_root(data, offset, prefixed, identifier)
            return open_table(cls, buf, root, start)
        except ValueError as error:
            # This frame is still running, so `release_frames` cannot clear it.
            buf = memoryview(b"")
            release_frames(error)
            raise

    def from_bytes(
        self,
        data: Any,
        offset: int,
        size_prefixed: bool,
        check_identifier: bool,
        copy: bool,
        ignore_unknown: bool,
    ) -> Any:
        identifier = self._identifier if check_identifier else 0
        unpack = self._unpack if copy else self._unpack_views
        try:
            buf, root, _ = find_root(data, offset, size_prefixed, identifier)
            return unpack(buf, root, not ignore_unknown)
        except (ValueError, *_UNPACK_FAULTS):
            # Going by way of a reader is slower, but finds the byte at fault.
            buf = memoryview(b"")
        cls = self._compound.reader_class
        try:
            return self.unpack(
                self.open(cls, data, offset, size_prefixed, check_identifier),
                copy,
                ignore_unknown,
            )
        except ValueError as error:
            release_frames(error)
            raise

    def verify(self, cls: type, data: Any, offset: int, checks: Any) -> Any:
        from .verify import verify

        return open_table(cls, *verify(self._compound, data, offset, checks))

    def check_records(
        self,
        data: Any,
        bounds: Any,
        row: int,
        checks: Any,
        trusted: bool,
        roots: Any,
        notes: Any,
    ) -> int:
        return row

    def known_end(
        self, reader: Any, max_depth: int, max_tables: int | None
    ) -> int | None:
        return None
