"""Parses the command line, and runs the command that it names."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Protocol

from fbsgen._version import __version__
from fbsgen.cli import flatc
from fbsgen.cli.commands import (
    breaking,
    decode,
    diff,
    encode,
    export,
    fmt,
    generate,
    inspect,
    ir,
    lint,
    lsp,
    verify,
)
from fbsgen.cli.common.arguments import add_include
from fbsgen.cli.common.stdio import OutputError, guarded
from fbsgen.diagnostics import SchemaError, file_error, reason


class Command(Protocol):
    """What the module of a command holds."""

    SUMMARY: str

    def add_arguments(self, parser: ArgumentParser) -> None: ...

    def run(self, options: Namespace) -> int:
        """Return the exit status."""


_COMMANDS: dict[str, Command] = {
    "generate": generate,
    "fmt": fmt,
    "lint": lint,
    "ir": ir,
    "decode": decode,
    "encode": encode,
    "verify": verify,
    "inspect": inspect,
    "diff": diff,
    "export": export,
    "breaking": breaking,
    "lsp": lsp,
    "flatc": flatc,
}


def main(arguments: Sequence[str] | None = None) -> int:
    with guarded("stderr"):
        try:
            with guarded("stdout"):
                options = _parse(arguments)
                return _COMMANDS[options.command].run(options)
        except SchemaError as error:
            print(error, file=sys.stderr)
        except OutputError as error:
            # A closed pipe, as after `| head`, needs no message.
            if not isinstance(error.cause, BrokenPipeError):
                message = f"cannot write: {reason(error.cause)}"
                print(file_error("<stdout>", message), file=sys.stderr)
        except OSError as error:
            # The system failed us, as when the working folder has been removed.
            name = error.filename or "fbsgen"
            print(file_error(name, reason(error)), file=sys.stderr)
        except MemoryError:
            message = "there is not enough memory for input of this size"
            print(file_error("fbsgen", message), file=sys.stderr)
        except KeyboardInterrupt:
            return 130
        return 1


def flatc_main(arguments: Sequence[str] | None = None) -> int:
    """Run `fbsgen flatc`, for build tools that want flatc to be one executable."""
    return main(["flatc", *(sys.argv[1:] if arguments is None else arguments)])


def _parse(arguments: Sequence[str] | None) -> Namespace:
    """Paths may come between flags, which argparse does not allow in a subcommand."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:1] == ["flatc"]:
        words[1:] = flatc.plain_words(words[1:])
    options, rest = _parser().parse_known_args(words)
    unknown = [word for word in rest if word.startswith("-") or "paths" not in options]
    if unknown:
        options.usage_error(f"unrecognized arguments: {' '.join(unknown)}")
    if rest:
        options.paths += rest
    return options


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="fbsgen",
        description="Typed, fast Python builders and readers from FlatBuffers schemas.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"fbsgen {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        summary = command.SUMMARY
        subparser = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
        )
        subparser.set_defaults(usage_error=subparser.error)
        add_include(subparser)
        command.add_arguments(subparser)
    return parser
