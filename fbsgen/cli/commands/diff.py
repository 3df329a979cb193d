"""The command `diff`."""

import sys
from argparse import ArgumentParser, Namespace
from itertools import chain

from fbsgen.cli.common import arguments
from fbsgen.cli.common.input_files import STANDARD_STREAM, input_name, read_input
from fbsgen.diagnostics import Diagnostic, file_error

SUMMARY = "print the values that differ between two buffers"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_include(parser)
    arguments.add_root(parser)
    for name in ("old", "new"):
        parser.add_argument(name, metavar=name.upper(), help="a file, or - for stdin")
    arguments.add_checks(parser)


def run(options: Namespace) -> int:
    from fbsgen.cli.common.buffers import load_root, verifier_options, verify_input
    from fbsgen.cli.common.terminal import print_lines, stdout_style
    from fbsgen.inspection.diff import compare
    from fbsgen.inspection.long_vectors import first_difference
    from fbsgen.inspection.unknowns import Unknowns, caveat, unknown_changes
    from fbsgen.inspection.walk import Checks, survey

    if options.old == options.new == STANDARD_STREAM:
        options.usage_error("only one of OLD and NEW can be stdin")
    loaded, table = load_root(options)
    files, roots = [], []
    for path in (options.old, options.new):
        data = read_input(path)
        roots.append(verify_input(loaded, table, path, data, options)._pos)
        files.append(memoryview(data))
    if first_difference(*files) is None:
        return 0
    root, checks = loaded.reader(table)._descriptor, Checks(**verifier_options(options))
    old, new = (Unknowns.of(survey(root, file, checks)) for file in files)
    values = compare(root, files[0], roots[0], files[1], roots[1])
    changes = chain(values, unknown_changes(old, new))
    style, name = stdout_style(), input_name(options.new)
    try:
        if print_lines(change.line(style) for change in changes):
            return 1
    except RecursionError:
        raise file_error(name, "tables nest too deeply to compare") from None
    if note := caveat(old, new):
        print(Diagnostic(name, note, severity="note"), file=sys.stderr)
    return 0
