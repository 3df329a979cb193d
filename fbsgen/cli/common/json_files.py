"""Reads JSON and JSON Lines as text, and points at the faults in it."""

import codecs
import io
import json
from collections.abc import Iterator
from itertools import chain

from fbsgen.cli.common.files import input_name, open_input, read_input
from fbsgen.cli.common.formats import HEAD_SIZE, packed_file_error
from fbsgen.diagnostics import (
    BYTE_ORDER_MARK,
    Diagnostic,
    SchemaError,
    Source,
    Span,
    diagnose,
)
from fbsgen.frontend.limits import MAX_JSON_BYTES, MAX_PIPED_BYTES
from fbsgen.frontend.provider import check_size

_PIECE_SIZE = 2**16


def read_json_bytes(path: str) -> bytes:
    data = read_input(path)
    check_size(input_name(path), data, MAX_JSON_BYTES)
    return bytes(data)


def read_json(path: str) -> str:
    """The text of a whole file, which is in UTF-8, UTF-16 or UTF-32."""
    name, data = input_name(path), read_json_bytes(path)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        before = _text_before(error)
        raise packed_file_error(name, data[:HEAD_SIZE], "JSON") or json_error(
            name, before, _not_text(error), len(before)
        ) from None


def read_json_lines(path: str) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each line that is not blank, as it arrives."""
    name, number, line = input_name(path), 1, io.StringIO()
    try:
        for piece in chain(_text_pieces(path), ["\n"]):
            for index, part in enumerate(piece.split("\n")):
                if index:
                    if (text := line.getvalue().removeprefix(BYTE_ORDER_MARK)).strip():
                        yield number, text
                    number, line = number + 1, io.StringIO()
                line.write(part)
                if line.tell() > MAX_PIPED_BYTES:
                    limit = f"the size limit of {MAX_PIPED_BYTES >> 20} MiB"
                    message = f"the line is past {limit}"
                    raise SchemaError([Diagnostic(name, message, number, 1)])
    except UnicodeDecodeError as error:
        text = line.getvalue()
        raise json_error(
            name, text, _not_text(error), len(text), first_line=number
        ) from None


def _text_pieces(path: str) -> Iterator[str]:
    """Yield a file's text as it arrives, with "\\n" ending each line.

    `io.TextIOWrapper` cannot do this, as it needs the encoding before the first read.
    """
    with open_input(path) as file:
        # A first line such as "{}" must not wait for the next, so the third and fourth
        # bytes are only asked for if the encoding depends on them.
        data = file.read(2)
        if b"\0" in data or not data.isascii():
            data += file.read(2)
        encoding = json.detect_encoding(data)
        data += file.read1(_PIECE_SIZE)
        if error := packed_file_error(input_name(path), data, "JSON"):
            raise error
        decoder = codecs.getincrementaldecoder(encoding)()
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        while True:
            try:
                yield line_ends.decode(decoder.decode(data, final=not data))
            except UnicodeDecodeError as invalid:
                yield line_ends.decode(_text_before(invalid), final=True)
                raise
            if not data:
                return
            data = file.read1(_PIECE_SIZE)


def _text_before(error: UnicodeDecodeError) -> str:
    return error.object[: error.start].decode(error.encoding).lstrip(BYTE_ORDER_MARK)


def _not_text(error: UnicodeDecodeError) -> str:
    # Binary data can start as UTF-16 or UTF-32 does, so all that are read are named.
    others = "" if error.encoding == "utf-8" else ", nor valid UTF-16 or UTF-32"
    return f"this is not UTF-8 text{others}"


def json_error(
    name: str, text: str, message: str, start: int, length: int = 1, first_line: int = 1
) -> SchemaError:
    """An error that points into JSON text, which begins at `first_line` of its file."""
    source = Source(name, text.replace("\r", " "), lines_before=first_line - 1)
    return SchemaError([diagnose(Span(source, start, start + length), message)])
