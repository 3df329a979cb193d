"""The command `diff`."""

import sys
from argparse import ArgumentParser, Namespace

from fbsgen.cli.common import arguments
from fbsgen.cli.common.collector import collector_paused
from fbsgen.cli.common.files import STANDARD_STREAM, input_name, read_input
from fbsgen.diagnostics import Diagnostic, file_error

SUMMARY = "print the values that differ between two buffers"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_root(parser)
    for name in ("old", "new"):
        parser.add_argument(name, metavar=name.upper(), help="a file, or - for stdin")
    arguments.add_checks(parser)


def run(options: Namespace) -> int:
    from fbsgen.cli.common.root_table import load_root
    from fbsgen.cli.common.terminal import print_lines, stdout_paint
    from fbsgen.cli.common.verifying import verify_input
    from fbsgen.inspection.diff import Comparison
    from fbsgen.inspection.equality import first_difference

    if options.old == options.new == STANDARD_STREAM:
        options.usage_error("only one of OLD and NEW can be stdin")
    loaded, table = load_root(options)
    files = []
    for path in (options.old, options.new):
        data = read_input(path)
        verify_input(loaded, table, path, data, options)
        files.append(memoryview(data))
    old, new = files
    if first_difference(old, new) is None:
        return 0
    comparison = Comparison(old, new, options.size_prefixed, options.max_tables)
    changes = comparison.changes(loaded.reader(table)._descriptor)
    paint, name = stdout_paint(), input_name(options.new)
    try:
        with collector_paused():
            if print_lines(change.line(paint) for change in changes):
                return 1
    except RecursionError:
        raise file_error(name, "tables nest too deeply to compare") from None
    if note := comparison.unknowns.caveat:
        print(Diagnostic(name, note, severity="note"), file=sys.stderr)
    return 0
