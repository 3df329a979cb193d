"""The command `inspect`."""

from argparse import ArgumentParser, Namespace

from fbsgen.cli.common import arguments
from fbsgen.cli.common.files import input_name, read_input
from fbsgen.diagnostics import SchemaError, file_error

SUMMARY = "list each byte range of a buffer, even a damaged one"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_verified_buffer(parser)
    parser.add_argument(
        "--sizes",
        action="store_true",
        help="print the bytes that each field takes instead, largest first",
    )


def run(options: Namespace) -> int:
    from fbsgen.cli.common.root_table import load_root
    from fbsgen.cli.common.terminal import print_lines, stdout_paint
    from fbsgen.cli.common.verifying import verifier_options, verify_input
    from fbsgen.inspection.faults import Faults
    from fbsgen.inspection.listing import range_lines, size_lines
    from fbsgen.inspection.survey import Survey
    from fbsgen.support import VerificationError

    loaded, table = load_root(options)
    reader_class, checks = loaded.reader(table), verifier_options(options)
    root, data = reader_class._descriptor, read_input(options.buffer)
    buf, refusal, faults = memoryview(data), None, None
    try:
        verify_input(loaded, table, options.buffer, data, options)
    except SchemaError as error:
        refusal = error
        try:
            # The refusal is text with a hint. Only the verifier's own error has a place.
            reader_class.verify(data, **checks)
        except VerificationError as verdict:
            faults = Faults(root, buf, checks, verdict)
    found = Survey(root, buf, options.size_prefixed, options.max_tables, faults)
    lay_out = size_lines if options.sizes else range_lines
    print_lines(lay_out(found, stdout_paint()))
    if refusal:
        raise refusal
    if found.limit:
        hint = "if the buffer is honest, raise --max-tables"
        raise file_error(input_name(options.buffer), found.limit.problem, hint)
    return 0
