"""Reads a file that the command line names, or stdin."""

import codecs
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fbsgen.diagnostics import file_error, reason

STANDARD_STREAM = "-"


def input_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path


@contextmanager
def open_input(path: str) -> Iterator[BinaryIO]:
    """An `OSError` within the block is reported as a failure to read the file."""
    try:
        if path != STANDARD_STREAM:
            with Path(path).open("rb") as file:
                yield file
        elif sys.stdin is None:
            raise OSError("it is closed")
        else:
            yield sys.stdin.buffer
    except OSError as error:
        raise file_error(
            input_name(path), f"cannot read the file: {reason(error)}"
        ) from None


def read_input(path: str) -> bytes | mmap.mmap:
    with open_input(path) as file:
        # A pipe or an empty file has no size, and cannot be mapped.
        if path != STANDARD_STREAM and os.fstat(file.fileno()).st_size:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return file.read()


def read_lines(path: str) -> Iterator[tuple[int, bytes]]:
    """Yield the number and text of each line that is not blank, as it arrives."""
    with open_input(path) as file:
        for number, line in enumerate(file, 1):
            if line.removeprefix(codecs.BOM_UTF8).strip():
                yield number, line.rstrip(b"\r\n")
