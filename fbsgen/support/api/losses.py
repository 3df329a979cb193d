"""What a buffer holds that an object cannot."""

from __future__ import annotations

from ..descriptors import StructType
from ..engine import ReaderBase
from ..errors import VerificationError, release_frames
from .arguments import check_reader


def lost_on_unpack(
    reader: ReaderBase, /, *, max_depth: int = 64, max_tables: int | None = None
) -> list[str]:
    """A line for each thing that the buffer stores and `unpack()` would not keep.

    The limits are those of `verify`, and a damaged buffer raises VerificationError.
    """
    from ..pure.losses import lost_lines

    check_reader("lost_on_unpack", reader)
    if isinstance(reader._descriptor, StructType):
        return []
    try:
        return lost_lines(reader, max_depth, max_tables)
    except VerificationError as error:
        # The traceback must not keep the buffer, or an mmap could not be closed.
        del reader
        release_frames(error)
        raise
