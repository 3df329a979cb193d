"""Reads and writes the files that a command line names, or stdin and stdout."""

import io
import mmap
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from fbsgen.diagnostics import file_error, reason
from fbsgen.frontend.limits import MAX_PIPED_BYTES
from fbsgen.frontend.paths import absolute
from fbsgen.frontend.provider import read_at_most

STANDARD_STREAM = "-"


def input_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path


@contextmanager
def open_input(path: str) -> Iterator[io.BufferedIOBase]:
    """An `OSError` within the block is reported as a failure to read the file."""
    try:
        if path != STANDARD_STREAM:
            with Path(path).open("rb") as file:
                yield file
        elif sys.stdin is None:
            raise OSError("it is closed")
        else:
            yield cast(io.BufferedIOBase, sys.stdin.buffer)
    except OSError as error:
        raise file_error(
            input_name(path), f"cannot read the file: {reason(error)}"
        ) from None


def read_input(path: str) -> bytes | mmap.mmap:
    """All of a file. One that cannot be mapped is read into memory, up to a limit."""
    with open_input(path) as file:
        if _can_be_mapped(file):
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        data = read_at_most(file, MAX_PIPED_BYTES + 1)
    if len(data) > MAX_PIPED_BYTES:
        limit = f"the size limit of {MAX_PIPED_BYTES >> 20} MiB for a pipe or a device"
        hint = "save it to a file, and name that"
        raise file_error(input_name(path), f"the input is past {limit}", hint)
    return data


def _can_be_mapped(file: io.BufferedIOBase) -> bool:
    """A pipe or an empty file has no size, and stdin may have been read in part."""
    with suppress(OSError):
        return os.fstat(file.fileno()).st_size > 0 and file.tell() == 0
    return False


def write_output(
    path: str, data: bytes | Iterator[bytes], inputs: Iterable[Path]
) -> None:
    """Write a file that is none of the inputs. On stdout, each piece goes out at once."""
    from fbsgen.output.apply import write_data
    from fbsgen.output.plan import check_not_inputs

    if path == STANDARD_STREAM:
        for piece in [data] if isinstance(data, bytes) else data:
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
    else:
        check_not_inputs([absolute(path)], inputs)
        write_data(absolute(path), data)
