"""The command `encode`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from fbsgen.cli import arguments
from fbsgen.cli.inputs import STANDARD_STREAM, input_name, read_input
from fbsgen.diagnostics import (
    Diagnostic,
    SchemaError,
    Source,
    Span,
    diagnose,
    file_error,
)
from fbsgen.frontend.paths import absolute

if TYPE_CHECKING:
    from fbsgen.support import JsonError

SUMMARY = "turn JSON into a buffer"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_include(parser)
    arguments.add_root(parser)
    parser.add_argument("json", metavar="JSON", help="a file, or - for stdin")
    parser.add_argument(
        "-o",
        dest="output",
        required=True,
        metavar="BUFFER",
        help="a file, or - for stdout",
    )


def run(options: Namespace) -> int:
    from fbsgen.cli.buffers import load_root
    from fbsgen.output.apply import write_data
    from fbsgen.output.files import check_not_inputs
    from fbsgen.support import JsonError

    loaded, table = load_root(options)
    text = bytes(read_input(options.json))
    try:
        value = loaded.object_class(table).from_json(text)
        data = value.to_bytes(size_prefixed=options.size_prefixed)
    except JsonError as error:
        raise SchemaError([_json_diagnostic(options.json, text, error)]) from None
    except ValueError as error:
        raise file_error(input_name(options.json), str(error)) from None
    if options.output == STANDARD_STREAM:
        sys.stdout.buffer.write(data)
    else:
        output, inputs = absolute(options.output), list(loaded.package.schema.files)
        if options.json != STANDARD_STREAM:
            inputs.append(absolute(options.json))
        check_not_inputs([output], inputs)
        write_data(output, data)
    return 0


def _json_diagnostic(path: str, data: bytes, error: JsonError) -> Diagnostic:
    source = Source(
        input_name(path), data.decode("utf-8-sig", "replace").replace("\r", " ")
    )
    start = source.line_starts[error.line - 1] + error.column - 1
    message = f"{error.path}: {error.problem}" if error.path else error.problem
    return diagnose(Span(source, start, start + 1), message)
