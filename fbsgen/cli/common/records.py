"""Verifies the records of a stream, for `--stream`."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

from fbsgen.cli.common.buffers import load_root, verifier_options
from fbsgen.cli.common.input_files import input_name, open_input
from fbsgen.cli.common.notes import Notes
from fbsgen.diagnostics import file_error
from fbsgen.support import VerificationError
from fbsgen.support.api.streams import read_records

# By the words of a problem: the flag with which the record might pass.
_HINTS = {
    "max_size": "if this is a stream of such large records, raise --max-size",
    "max_depth": "if the record is honest, raise --max-depth",
    "max_tables": "if the record is honest, raise --max-tables",
    "file identifier": "choose another table with --root-type,"
    " or add --ignore-identifier",
    "not UTF-8": "if the text is in another encoding, add --allow-non-utf8",
    "not aligned": "if only the alignment is wrong, add --ignore-alignment",
}


def verified_records(options: Namespace, notes: Notes) -> Iterator[tuple[int, Any]]:
    """The number and the reader of each record, as soon as it has arrived."""
    loaded, table = load_root(options)
    checks = verifier_options(options) | {"size_prefixed": True}
    verify = partial(loaded.reader(table).verify, **checks)
    try:
        with open_input(options.buffer) as file:
            records = read_records(verify, file, options.max_size)
            for number, reader in enumerate(records, 1):
                notes.add(reader, number)
                yield number, reader
    except VerificationError as error:
        hint = next((h for words, h in _HINTS.items() if words in error.problem), None)
        raise file_error(input_name(options.buffer), str(error), hint) from None
