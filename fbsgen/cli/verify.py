"""The command `verify`."""

from argparse import ArgumentParser, Namespace

from fbsgen.cli import arguments
from fbsgen.cli.inputs import input_name

SUMMARY = "check that a buffer is safe to read"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_include(parser)
    arguments.add_root(parser)
    arguments.add_verified_buffer(parser)


def run(options: Namespace) -> int:
    from fbsgen.cli.buffers import verified_reader
    from fbsgen.cli.notes import Notes

    notes = Notes(options)
    verified_reader(options, notes)
    print(f"{input_name(options.buffer)}: ok")
    notes.show()
    return 0
