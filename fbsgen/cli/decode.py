"""The command `decode`."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import Any

from fbsgen.cli import arguments
from fbsgen.cli.inputs import input_name
from fbsgen.diagnostics import file_error

SUMMARY = "verify a buffer and print it as JSON"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_include(parser)
    arguments.add_root(parser)
    arguments.add_verified_buffer(parser)


def run(options: Namespace) -> int:
    from fbsgen.cli.buffers import verified_reader
    from fbsgen.cli.notes import Notes

    notes = Notes(options)
    reader = verified_reader(options, notes)
    try:
        text = _json_text(reader, options)
    except ValueError as error:
        raise file_error(input_name(options.buffer), str(error)) from None
    sys.stdout.write(text)
    notes.show()
    return 0


def _json_text(reader: Any, options: Namespace) -> str:
    from fbsgen.support.pure.json.options import JsonOptions

    style = JsonOptions()
    # Only the Python engine can pass over things, so that comes second.
    with suppress(ValueError):
        return str(reader._codec.to_json(reader, style[:4]))
    lenient = style._replace(
        skip_unknown_members=True, allow_non_utf8=options.allow_non_utf8
    )
    return str(reader._codec.to_json(reader, lenient))
