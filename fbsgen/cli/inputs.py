"""Reads a file that the command line names, or stdin."""

import mmap
import os
import sys
from pathlib import Path

from fbsgen.diagnostics import file_error, reason

STANDARD_STREAM = "-"


def input_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path


def read_input(path: str) -> bytes | mmap.mmap:
    try:
        if path == STANDARD_STREAM:
            if sys.stdin is None:
                raise OSError("it is closed")
            return sys.stdin.buffer.read()
        with Path(path).open("rb") as file:
            # A pipe or an empty file has no size, and cannot be mapped.
            if os.fstat(file.fileno()).st_size:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return file.read()
    except OSError as error:
        raise file_error(
            input_name(path), f"cannot read the file: {reason(error)}"
        ) from None
