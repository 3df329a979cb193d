"""The command `encode`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from fbsgen.cli.common import arguments
from fbsgen.cli.common.input_files import (
    STANDARD_STREAM,
    input_name,
    read_input,
    read_lines,
)
from fbsgen.diagnostics import Diagnostic, SchemaError, Source, Span, diagnose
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
    parser.add_argument(
        "--stream",
        action="store_true",
        help="read JSON Lines, and write a size-prefixed record for each",
    )
    parser.add_argument(
        "--ignore-unknown",
        action="store_true",
        help="leave out fields that the schema lacks",
    )
    parser.add_argument(
        "--force-defaults",
        action="store_true",
        help="store every scalar, even at its default",
    )


def run(options: Namespace) -> int:
    from fbsgen.cli.common.root_table import load_root
    from fbsgen.output.apply import write_data
    from fbsgen.output.plan import check_not_inputs

    loaded, table = load_root(options)
    buffers = _buffers(loaded.object_class(table), options)
    if options.output == STANDARD_STREAM:
        for data in buffers:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    else:
        output, inputs = absolute(options.output), list(loaded.package.schema.files)
        if options.json != STANDARD_STREAM:
            inputs.append(absolute(options.json))
        check_not_inputs([output], inputs)
        write_data(output, buffers if options.stream else next(buffers))
    return 0


def _buffers(cls: Any, options: Namespace) -> Iterator[bytes]:
    if options.stream:
        for line, text in read_lines(options.json):
            yield _encoded(cls, text, line, options)
    else:
        yield _encoded(cls, bytes(read_input(options.json)), None, options)


def _encoded(cls: Any, text: bytes, line: int | None, options: Namespace) -> bytes:
    """The buffer for a whole file, or for one line of it."""
    from fbsgen.support import JsonError

    name = input_name(options.json)
    size_prefixed = options.size_prefixed or options.stream
    try:
        value = cls.from_json(text, ignore_unknown=options.ignore_unknown)
        data: bytes = value.to_bytes(
            size_prefixed=size_prefixed, force_defaults=options.force_defaults
        )
    except JsonError as error:
        raise SchemaError([_json_diagnostic(name, text, line or 1, error)]) from None
    except ValueError as error:
        column = 1 if line else None
        raise SchemaError([Diagnostic(name, str(error), line, column)]) from None
    return data


def _json_diagnostic(
    name: str, data: bytes, first_line: int, error: JsonError
) -> Diagnostic:
    text = data.decode("utf-8-sig", "replace").replace("\r", " ")
    source = Source(name, text, lines_before=first_line - 1)
    start = error.offset or 0
    return diagnose(Span(source, start, start + 1), error.summary)
