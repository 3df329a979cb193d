"""Verifies the buffer or stream that a command is given, and suggests flags to try."""

import io
import mmap
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from fbsgen import ir
from fbsgen.cli.common.files import input_name, open_input, read_input
from fbsgen.cli.common.formats import HEAD_SIZE, not_a_buffer_error
from fbsgen.cli.common.notes import Notes
from fbsgen.cli.common.root_table import load_root
from fbsgen.diagnostics import file_error
from fbsgen.project.loading import Loaded
from fbsgen.support import VerificationError, file_identifier
from fbsgen.support.api.streams import read_records
from fbsgen.support.errors import Code
from fbsgen.support.wire.reading import prefixed_length

# For each fault that a flag may cure: the flag to try. `{}` is "buffer" or "record".
HINTS: dict[Code, str] = {
    "max_size": "if this is a stream of such large records, raise --max-size",
    "max_depth": "if the {} is honest, raise --max-depth",
    "max_tables": "if the {} is honest, raise --max-tables",
    "identifier": "choose another table with --root-type, or add --ignore-identifier",
    "prefix": "if this is one buffer with no size prefix, drop --stream",
    "utf8": "if the text is in another encoding, add --allow-non-utf8",
    "alignment": "if only the alignment is wrong, add --ignore-alignment",
}


def verifier_options(options: Namespace) -> dict[str, Any]:
    return {
        "size_prefixed": options.size_prefixed,
        "check_identifier": not options.ignore_identifier,
        "check_alignment": not options.ignore_alignment,
        "check_utf8": not options.allow_non_utf8,
        "max_depth": options.max_depth,
        "max_tables": options.max_tables,
    }


def verified_readers(options: Namespace, notes: Notes) -> Iterator[Any]:
    """The buffer's reader, or that of each record of a stream as soon as it arrives."""
    loaded, table = load_root(options)
    if not options.stream:
        data = read_input(options.buffer)
        reader = verify_input(loaded, table, options.buffer, data, options)
        notes.add(reader)
        notes.add_rest(reader, data)
        yield reader
        return
    checks = verifier_options(options) | {"size_prefixed": True}
    verify = partial(loaded.reader(table).verify, **checks)
    try:
        with open_input(options.buffer) as file:
            # A pipe cannot be read again, so its start is kept for an error's sake.
            head = (
                file.peek()[:HEAD_SIZE] if isinstance(file, io.BufferedReader) else b""
            )
            records = read_records(verify, file, options.max_size)
            for number, reader in enumerate(records, 1):
                head = b""
                notes.add(reader, number)
                yield reader
    except VerificationError as error:
        _refuse_other_format(loaded.reader(table), options.buffer, head)
        hint = HINTS.get(error.code, "").format("record") or None
        raise file_error(input_name(options.buffer), str(error), hint) from None


def verify_input(
    loaded: Loaded,
    table: ir.TableRef,
    path: str,
    data: bytes | mmap.mmap,
    options: Namespace,
) -> Any:
    """The reader of a file's bytes, or an error that names the flag to try."""
    verify = partial(loaded.reader(table).verify, data, **verifier_options(options))
    try:
        return verify()
    except VerificationError as error:
        message, code = str(error), error.code
    _refuse_other_format(loaded.reader(table), path, data[:HEAD_SIZE])
    if code == "prefix" and not options.size_prefixed:
        # The library's message advises on arguments, where a command has flags.
        message = "the buffer starts with its own size (at byte 0)"
        raise file_error(input_name(path), message, _prefix_hint(data, options))
    hint = _hint(code, verify, loaded, data, options.size_prefixed)
    raise file_error(input_name(path), message, hint)


def _refuse_other_format(cls: Any, path: str, head: bytes) -> None:
    if error := not_a_buffer_error(input_name(path), head, file_identifier(cls)):
        raise error from None


def _prefix_hint(data: bytes | mmap.mmap, options: Namespace) -> str:
    """The flag to add for data that starts with a size prefix."""
    view = memoryview(data)
    if not prefixed_length(view[prefixed_length(view) :]):
        return "the buffer has a size prefix: add --size-prefixed"
    if "stream" in options:
        return "this is a stream of records, each with a size prefix: add --stream"
    return "this is a stream: add --size-prefixed to read its first record"


def _passes(verify: Callable[..., Any], **changes: bool) -> bool:
    try:
        verify(**changes)
    except VerificationError:
        return False
    return True


def _hint(
    code: Code,
    verify: Callable[..., Any],
    loaded: Loaded,
    data: bytes | mmap.mmap,
    prefixed: bool,
) -> str | None:
    """The flag to try. Unlike a stream, a buffer can be verified again to find it."""
    if code in ("max_depth", "max_tables", "utf8"):
        return HINTS[code].format("buffer")
    if _passes(verify, size_prefixed=not prefixed):
        if prefixed:
            return "the buffer has no size prefix: drop --size-prefixed"
        return "the buffer has a size prefix: add --size-prefixed"
    if code == "identifier":
        for other, identifier in loaded.package.identifiers.items():
            reader = loaded.reader(other)
            if identifier and reader.has_identifier(data, size_prefixed=prefixed):
                flag = f"--root-type {other.name}"
                return f"that is the identifier of another table: add {flag}"
        return HINTS[code]
    if _passes(verify, check_alignment=False):
        return "only the alignment is wrong: add --ignore-alignment"
    return None
