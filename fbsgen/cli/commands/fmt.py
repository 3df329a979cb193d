"""The command `fmt`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fbsgen.cli.common import arguments
from fbsgen.cli.common.files import STANDARD_STREAM, input_name, open_input
from fbsgen.diagnostics import (
    BYTE_ORDER_MARK,
    SchemaError,
    file_error,
    printable,
    saved_text,
)
from fbsgen.frontend.limits import MAX_FILE_BYTES
from fbsgen.frontend.paths import absolute, display_name, is_binary_schema
from fbsgen.frontend.provider import DISK, read_at_most, read_file

SUMMARY = "format schemas in place, or stdin to stdout if PATH is -"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_paths(parser)
    switches = {
        "--check": "write nothing; list what would change, and fail if anything would",
        "--diff": "as --check, but print the changes as a patch",
        "--hook": "pass over each PATH that is not among the config's schemas",
    }
    arguments.add_switches(parser, switches)


def run(options: Namespace) -> int:
    if STANDARD_STREAM in options.paths:
        if len(options.paths) > 1:
            options.usage_error("- cannot be combined with another PATH")
        return int(not _format_stdin(options))
    failed = False
    for path in _chosen_files(options):
        try:
            failed |= not _format_in_place(path, options)
        except SchemaError as error:
            print(error, file=sys.stderr)
            failed = True
    return int(failed)


def _chosen_files(options: Namespace) -> list[Path]:
    """Each file comes once, however many targets or links lead to it."""
    from fbsgen.cli.common.targets import chosen_config, chosen_targets

    files: dict[Path, Path] = {}
    for target in chosen_targets(options):
        for path in target.own_schemas():
            if not is_binary_schema(path):
                files.setdefault(DISK.real_path(path), path)
    # pre-commit names every staged schema, also those that the config leaves out.
    if options.hook and (targets := chosen_config(options).targets):
        own = {DISK.real_path(p) for target in targets for p in target.own_schemas()}
        return [path for real_path, path in files.items() if real_path in own]
    return list(files.values())


def _format_stdin(options: Namespace) -> bool:
    """Return False if `--check` or `--diff` found a change to make."""
    from fbsgen.formatting import format_file

    name = input_name(STANDARD_STREAM)
    with open_input(STANDARD_STREAM) as file:
        old = read_at_most(file, MAX_FILE_BYTES + 1)
    new = format_file(old, Path(name))
    if not (options.check or options.diff):
        _print_bytes(_for_stdout(new))
        return True
    if new != old:
        _show_change(Path(name), old, new, options.diff)
    return new == old


def _format_in_place(path: Path, options: Namespace) -> bool:
    """Return False if `--check` or `--diff` found a change to make."""
    from fbsgen.formatting import format_file

    old = read_file(DISK, path, MAX_FILE_BYTES)
    new = format_file(old, path)
    if new == old:
        return True
    if options.check or options.diff:
        _show_change(path, old, new, options.diff)
        return False
    _replace(path, new)
    print(f"formatted: {printable(display_name(path))}")
    return True


def _replace(path: Path, data: bytes) -> None:
    from fbsgen.output.plan import access_error
    from fbsgen.support.api.files import save

    if not path.is_file():
        message = "only a regular file can be formatted in place"
        raise file_error(display_name(path), message, "use - for stdin")
    try:
        save([data], str(path))
    except OSError as error:
        raise access_error("write", path, error) from None


def _show_change(path: Path, old: bytes, new: bytes, as_patch: bool) -> None:
    from fbsgen.formatting.patch import unified_diff

    if as_patch:
        # Neither git nor patch follows a link, so the patch names the file itself.
        name = Path(display_name(DISK.real_path(absolute(path)))).as_posix().lstrip("/")
        _print_bytes(unified_diff(_for_stdout(old), _for_stdout(new), name))
    else:
        print(f"not formatted: {printable(display_name(path))}")


def _for_stdout(data: bytes) -> bytes:
    """A file's bytes as they are, or in UTF-8 if they go to a terminal."""
    if sys.stdout.isatty():
        text = saved_text(data).removeprefix(BYTE_ORDER_MARK)
        return text.encode(errors="surrogateescape")
    return data


def _print_bytes(data: bytes) -> None:
    """A program needs the exact bytes, but a terminal must not get escape codes."""
    if sys.stdout.isatty():
        # Written as text, control characters are spelled out.
        sys.stdout.write(data.decode(errors="backslashreplace").replace("\r\n", "\n"))
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
