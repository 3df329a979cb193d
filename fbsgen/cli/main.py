"""Parses the command line, and runs the command that it names."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Protocol

from fbsgen._version import __version__
from fbsgen.cli import breaking, decode, encode, flatc, generate, ir, verify
from fbsgen.diagnostics import SchemaError


class Command(Protocol):
    """What the module of a command holds."""

    SUMMARY: str

    def add_arguments(self, parser: ArgumentParser) -> None: ...

    def run(self, options: Namespace) -> int:
        """Return the exit status."""


_COMMANDS: dict[str, Command] = {
    "generate": generate,
    "ir": ir,
    "decode": decode,
    "encode": encode,
    "verify": verify,
    "breaking": breaking,
    "flatc": flatc,
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    try:
        status = _COMMANDS[options.command].run(options)
        sys.stdout.flush()
    except SchemaError as error:
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader has seen enough. Keep the final flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def _parse(arguments: Sequence[str] | None) -> Namespace:
    """Paths may come between flags, which argparse does not allow in a subcommand."""
    options, rest = _parser().parse_known_args(arguments)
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
        command.add_arguments(subparser)
    return parser
