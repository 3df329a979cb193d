"""The bytes that a root's reader was opened on."""

from ..bad_values import wrong_type
from ..descriptors import TableType
from ..engine import ReaderBase
from ..errors import VerificationError, release_frames
from ..wire.reading import is_root
from .arguments import check_reader


def raw_bytes(reader: ReaderBase, /) -> bytes:
    """A root's buffer as it came, with its size prefix and its trailing bytes, if any.

    A table within a buffer raises ValueError, as the bytes around it are its parent's.
    """
    _check_root("raw_bytes", reader)
    buf = reader._buf
    is_whole = type(buf.obj) is bytes and len(buf.obj) == len(buf)
    # `bytes` of a `bytes` is that same object, so this case copies nothing.
    return bytes(buf.obj if is_whole else buf)


def trailing_bytes(reader: ReaderBase, /) -> memoryview:
    """A view of what follows a root's data, such as a model's weights.

    It starts after the last bytes that are certainly the buffer's, and their padding.
    """
    from ..pure.extents import data_end

    _check_root("trailing_bytes", reader)
    try:
        end = data_end(reader._descriptor, reader._buf, reader._pos)
    except VerificationError as error:
        # The traceback must not keep the buffer, or an mmap could not be closed.
        del reader
        release_frames(error)
        raise
    return reader._buf[end:]


def _check_root(function: str, reader: ReaderBase) -> None:
    check_reader(function, reader)
    table = reader._descriptor
    if not isinstance(table, TableType):
        raise wrong_type(function, "the reader of a table", reader)
    if not is_root(reader._buf, reader._pos):
        raise ValueError(
            f"{function}: this {table.label} is not the root of its buffer, so it has"
            " no bytes of its own. Pass the root's reader, or copy this table with"
            " to_bytes()"
        )
