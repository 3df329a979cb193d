"""The command `decode`."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from fbsgen.cli.common import arguments
from fbsgen.cli.common.input_files import input_name
from fbsgen.diagnostics import file_error

SUMMARY = "verify a buffer and print it as JSON"
_STYLE_FLAGS = {
    "--defaults": "also print the scalars that are left to their defaults",
    "--compact": "print one line",
    "--utf8": "leave text outside ASCII unescaped",
    "--quote-nan": "put nan and inf in quotes, for strict parsers",
}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_include(parser)
    arguments.add_root(parser)
    arguments.add_verified_buffer(parser)
    arguments.add_stream(parser)
    for flag, meaning in _STYLE_FLAGS.items():
        parser.add_argument(flag, action="store_true", help=meaning)


def run(options: Namespace) -> int:
    from fbsgen.cli.common.notes import Notes
    from fbsgen.cli.common.verifying import verified_reader, verified_records

    notes = Notes(options)
    if options.stream:
        for number, reader in verified_records(options, notes):
            _print_json(reader, options, f", in record {number}")
    else:
        _print_json(verified_reader(options, notes), options)
    notes.show()
    return 0


def _print_json(reader: Any, options: Namespace, place: str = "") -> None:
    try:
        text = _json_text(reader, options)
    except ValueError as error:
        raise file_error(input_name(options.buffer), f"{error}{place}") from None
    sys.stdout.write(text if text.endswith("\n") else f"{text}\n")


def _json_text(reader: Any, options: Namespace) -> str:
    from fbsgen.support.pure.json.options import JsonOptions

    style = JsonOptions(
        defaults=options.defaults,
        indent=None if options.compact or options.stream else 2,
        ascii=not options.utf8,
        quote_nan=options.quote_nan,
        skip_unknown_members=True,
        allow_non_utf8=options.allow_non_utf8,
    )
    return str(reader._codec.to_json(reader, style))
