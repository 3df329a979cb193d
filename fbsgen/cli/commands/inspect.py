"""The command `inspect`."""

from argparse import ArgumentParser, Namespace

from fbsgen.cli.common import arguments
from fbsgen.cli.common.input_files import input_name, read_input
from fbsgen.diagnostics import file_error

SUMMARY = "list each byte range of a buffer, even a damaged one"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_include(parser)
    arguments.add_root(parser)
    arguments.add_verified_buffer(parser)
    parser.add_argument(
        "--sizes",
        action="store_true",
        help="print the bytes that each field takes instead, largest first",
    )


def run(options: Namespace) -> int:
    from fbsgen.cli.common.buffers import load_root, verifier_options, verify_input
    from fbsgen.cli.common.terminal import print_lines, stdout_style
    from fbsgen.inspection.listing import range_lines, size_lines
    from fbsgen.inspection.walk import Checks, survey
    from fbsgen.support import VerificationError

    loaded, table = load_root(options)
    reader_class, checks = loaded.reader(table), verifier_options(options)
    data = read_input(options.buffer)
    found = survey(reader_class._descriptor, memoryview(data), Checks(**checks))
    try:
        reader_class.verify(data, **checks)
    except VerificationError as error:
        found.add_verdict(error)
    lay_out = size_lines if options.sizes else range_lines
    print_lines(lay_out(found, stdout_style()))
    # The error is that of `verify`, with its hint.
    verify_input(loaded, table, options.buffer, data, options)
    if found.faults:
        hint = "if the buffer is honest, raise --max-tables"
        raise file_error(input_name(options.buffer), found.faults[-1].problem, hint)
    return 0
