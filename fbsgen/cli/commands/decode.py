"""The command `decode`."""

import sys
from argparse import ArgumentParser, Namespace

from fbsgen.cli.common import arguments
from fbsgen.cli.common.files import input_name
from fbsgen.diagnostics import file_error

SUMMARY = "verify a buffer and print it as JSON"
_STYLE_FLAGS = {
    "--defaults": "also print the scalars that are left to their defaults",
    "--compact": "print one line",
    "--utf8": "leave text outside ASCII unescaped",
    "--quote-nan": "put nan and inf in quotes, for strict parsers",
}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_verified_buffer(parser)
    arguments.add_stream(parser)
    arguments.add_switches(parser, _STYLE_FLAGS)


def run(options: Namespace) -> int:
    from fbsgen.cli.common.notes import Notes
    from fbsgen.cli.common.verifying import verified_readers
    from fbsgen.support.pure.json.options import JsonOptions

    style = JsonOptions(
        defaults=options.defaults,
        indent=None if options.compact or options.stream else 2,
        ascii=not options.utf8,
        quote_nan=options.quote_nan,
        allow_non_utf8=options.allow_non_utf8,
    )
    notes = Notes(options)
    for number, reader in enumerate(verified_readers(options, notes), 1):
        try:
            text = reader._codec.to_json(reader, style)
        except ValueError as error:
            place = f", in record {number}" if options.stream else ""
            raise file_error(input_name(options.buffer), f"{error}{place}") from None
        sys.stdout.write(text if text.endswith("\n") else f"{text}\n")
    notes.show()
    return 0
