"""The command line. Each command imports what it needs, so that help is instant."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from fbsgen.diagnostics import SchemaError


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    try:
        command = import_module(f"fbsgen.cli.{options.module}")
        status: int = getattr(command, options.command)(options)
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


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Paths may come between flags, which argparse does not allow in a subcommand."""
    options, rest = _parser().parse_known_args(arguments)
    unknown = [word for word in rest if word.startswith("-") or "paths" not in options]
    if unknown:
        options.usage_error(f"unrecognized arguments: {' '.join(unknown)}")
    if rest:
        options.paths += rest
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fbsgen",
        description="Typed, fast Python builders and readers from FlatBuffers schemas.",
        allow_abbrev=False,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_generate(commands)
    ir = _command(commands, "ir", "ir", "print a schema's resolved form as JSON")
    ir.add_argument("schema", metavar="SCHEMA")
    _add_checking(commands, "decode", "verify a buffer and print it as JSON")
    _add_encode(commands)
    _add_checking(commands, "verify", "check that a buffer is safe to read")
    _add_breaking(commands)
    _add_flatc(commands)
    return parser


def _command(
    commands: Any, name: str, module: str, job: str
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=job, description=f"{job[0].upper()}{job[1:]}.", allow_abbrev=False
    )
    parser.set_defaults(module=module, usage_error=parser.error)
    parser.add_argument(
        "-I",
        dest="include",
        action="append",
        default=[],
        metavar="DIR",
        help="also look for included files here; may be repeated",
    )
    return parser


def _add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a schema, or a folder to search for *.fbs (default: from pyproject.toml)",
    )


def _add_generate(commands: Any) -> None:
    parser = _command(commands, "generate", "generate", "write the Python package")
    _add_paths(parser)
    parser.add_argument(
        "-o", dest="output", metavar="DIR", help="where to write (default: generated)"
    )
    for flag, effect in {
        "--check": "write nothing; list what is out of date, and fail if anything is",
        "--diff": "as --check, and show the differences",
        "--hook": "fail if a file changed, or has not been added to git",
    }.items():
        parser.add_argument(flag, action="store_true", help=effect)
    parser.add_argument(
        "--depfile", metavar="FILE", help="write dependencies for Make and Ninja"
    )


def _add_breaking(commands: Any) -> None:
    job = "find the changes that break stored data or code"
    parser = _command(commands, "breaking", "breaking", job)
    _add_paths(parser)
    parser.add_argument(
        "--against",
        required=True,
        metavar="OLD",
        help="a schema file, a folder or a git revision",
    )
    parser.add_argument(
        "--source", action="store_true", help="also fail when only Python code breaks"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")


def _add_flatc(commands: Any) -> None:
    job = "take flatc's Python flags, and write its layout and names"
    parser = _command(commands, "flatc", "flatc", job)
    parser.add_argument("paths", nargs="*", metavar="FILE", help="a schema")
    parser.add_argument("-p", "--python", action="store_true", help="required")
    parser.add_argument(
        "-o", dest="output", default=".", metavar="DIR", help="where to write"
    )
    for flag, name, effect in (
        ("--gen-object-api", "object_api", "add plain objects"),
        ("--gen-onefile", "onefile", "write one module per schema file"),
        ("--gen-all", "gen_all", "also write the types of included files"),
        ("--gen-compare", "compare", "give plain objects equality"),
        ("--gen-mutable", "mutable", "no effect, as in flatc"),
        ("--python-typing", "typing", "add .pyi stubs"),
        ("--python-decode-obj-api-strings", "decode_strings", "unpack strings as str"),
        ("--python-no-type-prefix-suffix", "no_type_prefix", "AddHp, not MonsterAddHp"),
        ("--python-gen-numpy", "numpy", "use NumPy where it is installed (default)"),
        ("--no-warnings", "no_warnings", "no effect: there are none"),
        ("--grpc", "grpc", "add gRPC stubs and servicers"),
        ("--grpc-python-typed-handlers", "typed_handlers", "pass readers, not bytes"),
    ):
        parser.add_argument(flag, dest=name, action="store_true", help=effect)
    parser.add_argument(
        "--no-python-gen-numpy",
        dest="numpy",
        action="store_false",
        help="use only lists",
    )
    parser.set_defaults(numpy=True)
    for flag, default, effect in (
        ("--python-version", "3", "no effect"),
        ("--object-prefix", "", "before the names of plain objects"),
        ("--object-suffix", "T", "after the names of plain objects"),
        (
            "--filename-suffix",
            "_generated",
            "after the file's name, with --gen-onefile",
        ),
    ):
        parser.add_argument(flag, default=default, metavar="TEXT", help=effect)


def _data_command(commands: Any, name: str, job: str) -> argparse.ArgumentParser:
    parser = _command(commands, name, "data", job)
    parser.add_argument("schema", metavar="SCHEMA")
    parser.add_argument(
        "--root-type", metavar="TABLE", help="the root table (default: root_type)"
    )
    parser.add_argument(
        "--size-prefixed", action="store_true", help="the buffer starts with its size"
    )
    return parser


def _add_encode(commands: Any) -> None:
    parser = _data_command(commands, "encode", "turn JSON into a buffer")
    parser.add_argument("json", metavar="JSON", help="a file, or - for stdin")
    parser.add_argument(
        "-o",
        dest="output",
        required=True,
        metavar="BUFFER",
        help="a file, or - for stdout",
    )


def _add_checking(commands: Any, name: str, job: str) -> None:
    parser = _data_command(commands, name, job)
    parser.add_argument("buffer", metavar="BUFFER", help="a file, or - for stdin")
    parser.add_argument(
        "--ignore-identifier", action="store_true", help="accept any file identifier"
    )
    parser.add_argument(
        "--ignore-alignment", action="store_true", help="accept misaligned data"
    )
    for flag, default in (("--max-depth", 64), ("--max-tables", 1_000_000)):
        parser.add_argument(
            flag,
            type=int,
            default=default,
            metavar="N",
            help="a limit of the verifier (default: %(default)s)",
        )
