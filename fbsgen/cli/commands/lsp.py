"""The command `lsp`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout, suppress
from importlib.util import find_spec

from fbsgen.diagnostics import file_error

SUMMARY = "run a language server for an editor, on stdin and stdout"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="the default; some editors always pass it"
    )


def run(options: Namespace) -> int:
    if find_spec("pygls") is None:
        hint = "install it with: pip install 'fbsgen[lsp]'"
        raise file_error("fbsgen", "the language server needs the package pygls", hint)
    # The protocol gets a stream of its own, and anything that is printed goes to stderr.
    with (
        suppress(BrokenPipeError),
        open(os.dup(1), "wb") as stdout,
        redirect_stdout(sys.stderr),
    ):
        from fbsgen.lsp.server import serve

        return serve(sys.stdin.buffer, stdout, options.include)
    return 1
