"""Writes a table step by step: vectors, `start`, each `add`, `end` and `finish`."""

import math
import struct
from collections.abc import Callable
from typing import Any

from . import long_vectors
from .buffer import (
    Builder,
    add_vtable,
    checked_offset,
    grow,
    missing,
    runtime_key,
    size_of,
    write_inline,
)
from .cache import Cache
from .elements import encode_struct
from .errors import too_deep, wrong_type
from .model import Field, StructType, TableType
from .scalars import PACK_ERRORS, UINT32, Scalar
from .table_writing import vtable_bytes
from .union_writing import UnionWriter
from .value_writing import Writer, writer_for

Adder = Callable[[Builder, Any], None]


def _packers(code: str) -> list[Callable[..., None]]:
    """Packs one number followed by padding; indexed by the padding."""
    paddings = range(struct.calcsize(code))
    return [struct.Struct(f"<{code}{padding}x").pack_into for padding in paddings]


def starter(table: TableType) -> Callable[[Builder], None]:
    count = table.slot_count
    has_long_vectors = any(field.length_size == 8 for field in table.fields)

    def start(builder: Builder) -> None:
        if builder.nested:
            builder.assertNotNested()
        if has_long_vectors:
            long_vectors.widen_started(builder)
        builder.current_vtable = [0] * count
        builder.objectEnd = len(builder.Bytes) - builder.head
        builder.nested = True

    return start


def adders(table: TableType) -> dict[str, Adder]:
    return {field.name: _adder(field) for field in table.fields}


def _adder(field: Field) -> Adder:
    if field.scalar:
        return _scalar_adder(field, field.scalar)
    return _struct_adder(field, field.struct) if field.struct else _offset_adder(field)


def _not_started(builder: Builder, field: Field) -> Exception:
    builder.assertNested()
    return ValueError(f"{field.label}: call {field.owner.label}Builder.start first")


def _scalar_adder(field: Field, scalar: Scalar[Any]) -> Adder:
    slot, size, packers = field.place, scalar.size, _packers(scalar.code)
    usual, optional, default = type(scalar.zero), field.optional, field.default
    # Outside these bounds, a value surely differs from the default.
    low = high = default
    if optional:
        low, high = math.inf, -math.inf
    elif scalar.is_float and math.isfinite(default):
        margin = abs(default) * 1e-6 + 1e-44
        low, high = default - margin, default + margin
    is_float = scalar.is_float

    def add(builder: Builder, value: Any) -> None:
        slots = builder.current_vtable
        if slots is None:
            raise _not_started(builder, field)
        if type(value) is not usual:
            if value is None and optional:
                return
            value = scalar.check(value, field.label)
        if not (value > high or value < low or optional or builder.forceDefaults) and (
            not is_float or scalar.stores_as(scalar.check(value, field.label), default)
        ):
            return
        head = builder.head
        start = len(builder.Bytes) - head
        padding = -start % size
        if head < 16:
            head = grow(builder, 16)
        head -= size + padding
        try:
            packers[padding](builder.Bytes, head, value)
        except PACK_ERRORS:
            pass
        else:
            builder.head = head
            slots[slot] = start + size + padding
            builder.minalign = max(builder.minalign, size)
            return
        scalar.check(value, field.label)

    return add


def _offset_adder(field: Field) -> Adder:
    slot, size = field.place, field.offset_size
    packers = _packers("I" if size == 4 else "Q")
    is_long_vector = field.length_size == 8

    def add(builder: Builder, offset: Any) -> None:
        slots = builder.current_vtable
        if slots is None:
            raise _not_started(builder, field)
        head = builder.head
        start = len(builder.Bytes) - head
        if type(offset) is not int or not 0 < offset <= start:
            if offset is None:
                return
            expected = "the offset of something written before start()"
            checked_offset(offset, start, field.label, expected)
        if is_long_vector:
            offset = long_vectors.resolve(builder, offset, field)
        padding = -start % size
        if head < 16:
            head = grow(builder, 16)
        builder.head = head = head - size - padding
        slots[slot] = end = start + size + padding
        packers[padding](builder.Bytes, head, end - offset)
        builder.minalign = max(builder.minalign, size)

    return add


def _struct_adder(field: Field, record: StructType) -> Adder:
    def add(builder: Builder, value: Any) -> None:
        slots = builder.current_vtable
        if slots is None:
            raise _not_started(builder, field)
        if type(value) is int:
            end = len(builder.Bytes) - builder.head
            if value != end or value - record.size < builder.objectEnd:
                problem = "a struct must be created right before it is added"
                raise ValueError(f"{field.label}: {problem}")
            slots[field.place] = value
        elif value is not None:
            data = encode_struct(field, value)
            slots[field.place] = write_inline(builder, data, record.alignment)

    return add


def ender(table: TableType) -> Callable[[Builder], int]:
    required = [field for field in table.fields if field.required]
    packers = _packers("i")
    vtables: Cache[tuple[int, ...], bytes] = Cache(
        lambda key: vtable_bytes(table.label, key[-1], list(key[:-1])),
        max(16, 100_000 // (table.slot_count + 20)),
    )

    def end(builder: Builder) -> int:
        slots = builder.current_vtable
        if slots is None:
            builder.assertNested()
            raise ValueError(f"{table.label}: call {table.label}Builder.start first")
        for field in required:
            if not slots[field.place]:
                raise missing((field.tagged or field).label)
        head: int = builder.head
        start = len(builder.Bytes) - head
        padding = -start % 4
        offset = start + padding + 4
        key = [slot and offset - slot for slot in slots]
        key.append(offset - builder.objectEnd)
        vtable = vtables[tuple(key)]
        if head < 8:
            head = grow(builder, 8)
        builder.head = head = head - padding - 4
        shared = builder.vtables.get(vtable, 0)
        packers[padding](builder.Bytes, head, shared - offset)
        builder.minalign = max(builder.minalign, 4)
        if not shared:
            add_vtable(builder, vtable, runtime_key(vtable))
        builder.current_vtable = None
        builder.nested = False
        return offset

    return end


def finisher(table: TableType) -> Callable[[Builder, int, bool], bytes]:
    identifier = table.identifier or b""
    plain = struct.Struct(f"<I{len(identifier)}s")
    prefixed = struct.Struct(f"<II{len(identifier)}s")

    def finish(builder: Builder, root: int, size_prefixed: bool) -> bytes:
        if builder.nested:
            builder.assertNotNested()
        start = size_of(builder)
        checked_offset(root, start, table.label, "the offset of the root table")
        alignment = max(builder.minalign, 4)
        if size_prefixed:
            end = (start + prefixed.size + alignment - 1) & -alignment
            header = prefixed.pack(end - 4, end - 4 - root, identifier)
        else:
            end = (start + plain.size + alignment - 1) & -alignment
            header = plain.pack(end - root, identifier)
        write_inline(builder, header, alignment)
        builder.finished = True
        return memoryview(builder.Bytes)[builder.head :].tobytes()

    return finish


def vector_makers(table: TableType) -> dict[str, Callable[..., int]]:
    return {f.name: _vector_maker(f) for f in table.fields if f.is_vector}


def _vector_maker(field: Field) -> Callable[..., int]:
    write_sorted: Writer
    write_unsorted: Writer
    if field.tag:
        write_sorted = write_unsorted = UnionWriter(field).values
    elif field.tagged:
        write_sorted = write_unsorted = UnionWriter(field.tagged).tags
    else:
        write_sorted, write_unsorted = writer_for(field), writer_for(field, sort=False)

    def create(builder: Builder, values: Any, sort: bool = True) -> int:
        if builder.nested:
            builder.assertNotNested()
        if type(values) is int:
            raise wrong_type(field.label, "an iterable", values)
        write = write_sorted if sort else write_unsorted
        try:
            return write(builder, values, len(builder.Bytes) - builder.head)
        except RecursionError:
            raise too_deep(field.label) from None

    return create


def vector_starters(table: TableType) -> dict[str, Callable[[Builder, int], int]]:
    return {f.name: _vector_starter(f) for f in table.fields if f.is_vector}


def _vector_starter(field: Field) -> Callable[[Builder, int], int]:
    size = field.element_size

    def start(builder: Builder, count: int) -> int:
        if type(count) is not int or count < 0:
            count = UINT32.check(count, field.label)
        if builder.nested:
            builder.assertNotNested()
        alignment = field.vector_alignment
        # `EndVector` writes the length without looking for room.
        needed = count * size + alignment + 8
        if builder.head < needed:
            grow(builder, needed)
        builder.Pad(-(size_of(builder) + count * size) % alignment)
        builder.minalign = max(builder.minalign, alignment)
        builder.nested = True
        builder.vectorNumElems = count
        offset = size_of(builder)
        if field.length_size == 8:
            long_vectors.note_started(builder, offset + count * size + 4, field)
        return offset

    return start
