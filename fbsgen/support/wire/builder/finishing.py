"""Writes a buffer's header, and hands over its bytes, whole or in pieces."""

# A comparison is much faster than a call of `max`.
# ruff: noqa: PLR1730

from typing import Any

from . import Builder, bytes_packer, grow, size_of


def finish(builder: Builder, root: int, identifier: bytes, prefix_size: int) -> None:
    """Write the header, with a size prefix of that many bytes."""
    head, alignment = builder.head, prefix_size or 4
    if alignment < builder.minalign:
        alignment = builder.minalign
    start = len(builder.Bytes) - head
    taken = prefix_size + 4 + len(identifier)
    taken += -(start + taken) % alignment
    size = start + taken - prefix_size
    header = (size - root).to_bytes(4, "little") + identifier
    if prefix_size:
        header = size.to_bytes(prefix_size, "little") + header
    builder.head = head = (head if head >= taken else grow(builder, taken)) - taken
    bytes_packer(taken)(builder.Bytes, head, header)
    builder.minalign, builder.finished = alignment, True


def written_bytes(builder: Builder) -> bytes:
    return memoryview(builder.Bytes)[builder.head :].tobytes()


class SparseBuilder(Builder):  # type: ignore[misc, unused-ignore]
    """Leaves a hole for each large vector, instead of copying the caller's data in.

    `pieces` fills the holes. Large storage is an anonymous mmap, in which the pages
    of a hole are never touched, and so take no memory.
    """

    # The offset at which each hole starts, and the bytes that belong there.
    holes: list[tuple[int, Any]] | None = None

    def leave_hole(self, offset: int, data: Any) -> None:
        self.holes = self.holes or []
        self.holes.append((offset, data))

    def pieces(self) -> list[Any]:
        """All that has been written, in order."""
        view, start, pieces = memoryview(self.Bytes), self.head, []
        for offset, data in reversed(self.holes or ()):
            pieces += [view[start : len(view) - offset], data]
            start = len(view) - offset + len(data)
        return [*pieces, view[start:]]

    def _move_sparsely(self, size: int) -> None:
        import mmap

        storage, start = mmap.mmap(-1, size), size - size_of(self)
        # Every second piece belongs in a hole, and is skipped.
        for index, piece in enumerate(self.pieces()):
            if index % 2 == 0:
                storage[start : start + len(piece)] = piece
            start += len(piece)
        self.Bytes = storage
