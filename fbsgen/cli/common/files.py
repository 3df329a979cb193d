"""Reads and writes the files that a command line names, or stdin and stdout."""

import codecs
import mmap
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fbsgen.diagnostics import SchemaError, Source, Span, diagnose, file_error, reason
from fbsgen.frontend.paths import absolute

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


def json_error(
    name: str, text: str, message: str, start: int, length: int = 1, first_line: int = 1
) -> SchemaError:
    """An error that points into JSON text, which begins at `first_line` of its file."""
    source = Source(name, text.replace("\r", " "), lines_before=first_line - 1)
    return SchemaError([diagnose(Span(source, start, start + length), message)])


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
