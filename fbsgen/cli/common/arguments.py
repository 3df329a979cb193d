"""The arguments that several commands take."""

from argparse import ArgumentParser, ArgumentTypeError

from fbsgen.frontend.paths import absolute


def add_include(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-I",
        dest="include",
        action="append",
        default=[],
        type=absolute,
        metavar="DIR",
        help="also look for included files here; may be repeated",
    )


def add_switches(parser: ArgumentParser, switches: dict[str, str]) -> None:
    """Flags that take no value, each with its help."""
    for flag, effect in switches.items():
        parser.add_argument(flag, action="store_true", help=effect)


def add_paths(parser: ArgumentParser) -> None:
    """Which schemas a command works on, and which belong to other packages."""
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a schema, or a folder to search for *.fbs (default: from pyproject.toml)",
    )
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="GLOB",
        help="leave these out when a folder is searched; may be repeated",
    )
    parser.add_argument(
        "--config", metavar="FILE", help="this pyproject.toml instead of the nearest"
    )
    parser.add_argument(
        "--extern",
        action="append",
        default=[],
        type=_extern,
        metavar="DIR=PACKAGE",
        help="the schemas below DIR are already generated in PACKAGE; may be repeated",
    )


def package_name(text: str) -> str:
    from fbsgen.codegen.python.externs import package_name_fault

    if fault := package_name_fault(text):
        raise ArgumentTypeError(fault)
    return text


def _extern(text: str) -> tuple[str, str]:
    folder, _, package = text.rpartition("=")
    if not folder:
        raise ArgumentTypeError(f"expected DIR=PACKAGE, got {text!r}")
    return folder, package_name(package)


def add_root(parser: ArgumentParser) -> None:
    """The schema of a buffer, its root table and its prefix."""
    parser.add_argument("schema", metavar="SCHEMA")
    parser.add_argument(
        "--root-type", metavar="TABLE", help="the root table (default: root_type)"
    )
    parser.add_argument(
        "--size-prefixed", action="store_true", help="the buffer starts with its size"
    )


def add_verified_buffer(parser: ArgumentParser) -> None:
    """A schema, a buffer, and how strictly to verify it."""
    add_root(parser)
    parser.add_argument("buffer", metavar="BUFFER", help="a file, or - for stdin")
    add_checks(parser)


def add_checks(parser: ArgumentParser) -> None:
    """How strictly to verify."""
    switches = {
        "--ignore-identifier": "accept any file identifier",
        "--ignore-alignment": "accept misaligned data",
        "--allow-non-utf8": "accept strings in any encoding",
    }
    add_switches(parser, switches)
    parser.add_argument(
        "--max-depth",
        type=int,
        default=64,
        metavar="N",
        help="how deeply tables may nest (default: %(default)s)",
    )
    parser.add_argument(
        "--max-tables",
        type=int,
        metavar="N",
        help="how many tables may be reached"
        " (default: a million, or as many as the buffer can hold)",
    )


def add_stream(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--stream",
        action="store_true",
        help="BUFFER is size-prefixed records, one after another",
    )
    parser.add_argument(
        "--max-size",
        type=int,
        default=256 * 2**20,
        metavar="BYTES",
        help="with --stream: the largest record (default: %(default)s)",
    )
