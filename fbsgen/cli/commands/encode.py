"""The command `encode`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from fbsgen.cli.common import arguments, files, json_files
from fbsgen.diagnostics import Diagnostic, SchemaError
from fbsgen.frontend.paths import absolute

SUMMARY = "turn JSON into a buffer"
_SWITCHES = {
    "--stream": "read JSON Lines, and write a size-prefixed record for each",
    "--ignore-unknown": "leave out fields that the schema lacks",
    "--force-defaults": "store every scalar, even at its default",
}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_root(parser)
    parser.add_argument("json", metavar="JSON", help="a file, or - for stdin")
    parser.add_argument(
        "-o",
        dest="output",
        required=True,
        metavar="BUFFER",
        help="a file, or - for stdout",
    )
    arguments.add_switches(parser, _SWITCHES)


def run(options: Namespace) -> int:
    from fbsgen.cli.common.root_table import load_root

    loaded, table = load_root(options)
    inputs = list(loaded.package.schema.files)
    if options.json != files.STANDARD_STREAM:
        inputs.append(absolute(options.json))
    buffers = _buffers(loaded.object_class(table), options)
    data = buffers if options.stream else next(buffers)
    files.write_output(options.output, data, inputs)
    return 0


def _buffers(cls: Any, options: Namespace) -> Iterator[bytes]:
    if options.stream:
        for line, text in json_files.read_json_lines(options.json):
            yield _encoded(cls, text, line, options)
    else:
        yield _encoded(cls, json_files.read_json(options.json), None, options)


def _encoded(cls: Any, text: str, line: int | None, options: Namespace) -> bytes:
    """The buffer for a whole file, or for one line of it."""
    from fbsgen.support import JsonError

    name = files.input_name(options.json)
    size_prefixed = options.size_prefixed or options.stream
    try:
        value = cls.from_json(text, ignore_unknown=options.ignore_unknown)
        data: bytes = value.to_bytes(
            size_prefixed=size_prefixed, force_defaults=options.force_defaults
        )
    except JsonError as error:
        message = error.summary
        if line and error.code == "syntax" and error.offset == len(text):
            message += "; with --stream, each line must hold one whole JSON object"
        raise json_files.json_error(
            name, text, message, error.offset or 0, first_line=line or 1
        ) from None
    except ValueError as error:
        column = 1 if line else None
        raise SchemaError([Diagnostic(name, str(error), line, column)]) from None
    return data
