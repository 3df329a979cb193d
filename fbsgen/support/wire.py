"""Finds things in a buffer: the root, vtables, strings and vectors."""

import struct
from collections.abc import Callable
from typing import Any

from .cache import Cache
from .errors import VerificationError, past_end
from .model import Field, TableType
from .scalars import Bytes, read_int32, read_uint16, read_uint32, read_uint64

# Reading a run of bytes with `struct` checks its bounds, where a slice would not.
_BYTE_RUNS: Cache[int, Callable[[Bytes, int], tuple[bytes]]] = Cache(
    lambda length: struct.Struct(f"{length}s").unpack_from
)
byte_run = _BYTE_RUNS.__getitem__


def byte_view(data: Any, offset: int = 0) -> memoryview:
    view = memoryview(data)
    if view.format != "B" or view.ndim != 1 or not view.contiguous:
        view = view.cast("B")
    if not 0 <= offset <= len(view):
        raise VerificationError(f"offset {offset} is outside the buffer")
    return view[offset:] if offset else view


def find_root(data: Any, offset: int, size_prefixed: bool) -> tuple[memoryview, int]:
    """A view of one buffer within `data`, and the position of its root table."""
    view = (
        memoryview(data)
        if type(data) is bytes and not offset
        else byte_view(data, offset)
    )
    start = 4 if size_prefixed else 0
    if size_prefixed and len(view) >= 4:
        end = 4 + read_uint32(view, 0)[0]
        if end > len(view):
            problem = (
                f"the size prefix says {end - 4} bytes, but {len(view) - 4} follow"
            )
            raise VerificationError(problem)
        view = view[:end]
    if len(view) < start + 8:
        raise VerificationError(f"{len(view)} bytes are too few for a buffer")
    return view, start + read_uint32(view, start)[0]


def vtable_reader(table: TableType) -> Callable[[Bytes, int], tuple[int, ...]]:
    """Reads the vtable at a position: one offset per slot, 0 for an absent field."""
    count = table.slot_count

    def plan(size: int) -> tuple[Callable[..., tuple[int, ...]], tuple[int, ...]]:
        stored = min(max(size // 2 - 2, 0), count)
        layout = struct.Struct(f"<4x{stored}H" if stored else "")
        return layout.unpack_from, (0,) * (count - stored)

    plans = Cache(plan, 256)

    def vtable_at(buf: Bytes, pos: int) -> tuple[int, ...]:
        # `struct` would count a negative position from the end.
        if pos < 0:
            raise VerificationError("the vtable starts before the buffer")
        try:
            read, absent = plans[read_uint16(buf, pos)[0]]
            return read(buf, pos) + absent
        except struct.error:
            raise past_end("vtable") from None

    return vtable_at


def open_table(cls: Any, buf: memoryview, pos: int) -> Any:
    reader = cls()
    reader._buf = buf
    reader._pos = pos
    try:
        reader._at = cls._type.vtable_at(buf, pos - read_int32(buf, pos)[0])
    except struct.error:
        raise past_end("table") from None
    return reader


def open_struct(cls: Any, buf: memoryview, pos: int) -> Any:
    reader = cls()
    reader._buf = buf
    reader._pos = pos
    return reader


def follow(buf: Bytes, pos: int, offset_size: int = 4) -> int:
    """The position that the offset at `pos` points to."""
    try:
        return pos + (read_uint32 if offset_size == 4 else read_uint64)(buf, pos)[0]
    except struct.error:
        raise past_end("offset") from None


def bytes_at(buf: Bytes, pos: int) -> bytes:
    """The bytes of the string at a position."""
    try:
        return byte_run(read_uint32(buf, pos)[0])(buf, pos + 4)[0]
    except (struct.error, OverflowError):
        raise past_end("string") from None


def elements(buf: Bytes, pos: int, field: Field) -> range:
    """The positions of the elements of the vector whose offset is at `pos`."""
    try:
        pos += (read_uint32 if field.offset_size == 4 else read_uint64)(buf, pos)[0]
        count = (read_uint32 if field.length_size == 4 else read_uint64)(buf, pos)[0]
    except (struct.error, OverflowError):
        count = len(buf)
    first, size = pos + field.length_size, field.element_size
    if first + count * size > len(buf):
        raise past_end("vector").within(field.label)
    return range(first, first + count * size, size)


def array_elements(buf: Bytes, pos: int, field: Field) -> range:
    """The positions of the elements of the fixed array at `pos`."""
    if pos + field.size > len(buf):
        raise past_end("array")
    return range(pos, pos + field.size, field.element_size)
