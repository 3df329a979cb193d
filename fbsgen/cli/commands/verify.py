"""The command `verify`."""

from argparse import ArgumentParser, Namespace

from fbsgen.cli.common import arguments
from fbsgen.cli.common.files import input_name
from fbsgen.diagnostics import printable

SUMMARY = "check that a buffer is safe to read"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_verified_buffer(parser)
    arguments.add_stream(parser)


def run(options: Namespace) -> int:
    from fbsgen.cli.common.notes import Notes
    from fbsgen.cli.common.verifying import verified_readers

    notes = Notes(options)
    count = sum(1 for _ in verified_readers(options, notes))
    result = f"ok, {count} record{'s' * (count != 1)}" if options.stream else "ok"
    print(f"{printable(input_name(options.buffer))}: {result}")
    notes.show()
    return 0
