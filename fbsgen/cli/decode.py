"""The command `decode`."""

import sys
from argparse import ArgumentParser, Namespace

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

    reader = verified_reader(options)
    try:
        text = reader.to_json()
    except ValueError as error:
        raise file_error(input_name(options.buffer), str(error)) from None
    sys.stdout.write(text)
    return 0
