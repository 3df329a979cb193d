"""Reads a JSON file, and points at its faults."""

import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from fbsgen.cli.common.formats import packed_file_error
from fbsgen.cli.common.json_files import json_error, read_json_bytes
from fbsgen.cli.flatc.inputs import DataFile
from fbsgen.diagnostics import BYTE_ORDER_MARK, file_error, saved_text
from fbsgen.support import JsonError

_STRING_OR_COMMENT = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
_STRAY_BYTE = re.compile(r"[\udc80-\udcff]")
_NOT_STRICT = re.compile(r"(?P<key>\b\w++)\s*+:|,(?=\s*+[\]}])")


@contextmanager
def json_text(file: DataFile, options: Namespace) -> Iterator[str]:
    """The file's text. A `ValueError` within the block is reported as its fault."""
    text = file.text or _read(file.name)
    if options.allow_non_utf8:
        text = _STRAY_BYTE.sub(lambda byte: f"\\x{ord(byte[0]) & 0xFF:02X}", text)
    if "\0" in text:
        hint = "name buffers after --; UTF-16 must be whole, with its byte order mark"
        raise file_error(file.name, "this is not JSON", hint)
    try:
        yield text
    except JsonError as error:
        raise json_error(file.name, text, error.summary, error.offset or 0) from None
    except ValueError as error:
        raise file_error(file.name, str(error)) from None
    if not options.strict_json:
        return
    if found := _NOT_STRICT.search(_STRING_OR_COMMENT.sub(_masked, text)):
        fault = "a key without quotes" if found["key"] else "a trailing comma"
        start, end = found.span("key" if found["key"] else 0)
        message = f"--strict-json does not allow {fault}"
        raise json_error(file.name, text, message, start, end - start)


def _read(name: str) -> str:
    data = read_json_bytes(name)
    if error := packed_file_error(name, data, "JSON"):
        raise error
    return saved_text(data).removeprefix(BYTE_ORDER_MARK)


def _masked(found: re.Match[str]) -> str:
    """Blank out a comment or a string, so that a search cannot match within it."""
    return (" " if found[0].startswith("/") else '"') * len(found[0])
