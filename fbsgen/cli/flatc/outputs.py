"""Writes all of a command's files or none, or else prints their names."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from fbsgen.codegen.common import header
from fbsgen.diagnostics import file_error
from fbsgen.frontend.paths import absolute
from fbsgen.output.apply import apply
from fbsgen.output.plan import check_not_inputs, missing_files, plan_files

_RULE_WIDTH = 77


@dataclass(frozen=True)
class Output:
    """A file to write, other than a Python module."""

    name: str
    data: bytes
    # The file that it is converted from, and then the schemas that it depends on.
    sources: Sequence[str]


def renamed(name: str, extension: str) -> str:
    """Return the name of an input's output: `a.bin` for `data/a.json`."""
    return f"{PurePath(name).stem}.{extension}"


def write(
    output: str,
    modules: Mapping[PurePosixPath, str],
    others: Sequence[Output],
    inputs: Iterable[Path],
) -> None:
    folder = absolute(output)
    texts = {folder / path: text for path, text in modules.items()}
    files = _distinct(folder, others)
    check_not_inputs([*texts, *(folder / other.name for other in others)], inputs)
    plan = plan_files(texts, lambda _, text: header.is_flatc_layout(text))
    inits = [folder / path for path in _inits(modules)]
    plan.changes += missing_files(dict.fromkeys(inits, ""))
    apply(plan, also=files)
    # Unchanged files are touched, as Make would keep remaking an output that is
    # older than its input.
    empty_inits = (p for p in inits if p.is_file() and not p.stat().st_size)
    for path in {*texts, *empty_inits} - {change.path for change in plan.changes}:
        os.utime(path)


def _distinct(folder: Path, outputs: Sequence[Output]) -> dict[Path, bytes]:
    first: dict[Path, Output] = {}
    for output in outputs:
        path = Path(os.path.realpath(folder / output.name))
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise file_error(path, "this is no regular file, and will not be replaced")
        other = first.setdefault(path, output)
        if other.data != output.data:
            message = f"this file and '{other.sources[0]}' both become '{output.name}'"
            raise file_error(output.sources[0], message, "split the command")
    return {path: output.data for path, output in first.items()}


def _inits(modules: Iterable[PurePosixPath]) -> set[PurePosixPath]:
    return {parent / "__init__.py" for path in modules for parent in path.parents[:-1]}


def print_names(
    output: str, modules: Iterable[PurePosixPath], others: Iterable[Output]
) -> None:
    names = {*modules, *_inits(modules), *(PurePosixPath(o.name) for o in others)}
    for name in sorted(PurePath(output, name).as_posix() for name in names):
        print(name)


def print_rule(output: str, names: Iterable[str], sources: Iterable[str]) -> None:
    """Print a rule for Make, wrapped where flatc wraps it."""
    from fbsgen.project.depfile import escaped  # Only -M needs this slow import.

    targets = [escaped(PurePath(output, name).as_posix()) for name in names]
    if not targets:
        return
    lines: list[str] = []
    for word in (*targets[:-1], f"{targets[-1]}:", *map(escaped, sources)):
        if lines and len(lines[-1]) + len(word) < _RULE_WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(f" {word}" if lines else word)
    print(" \\\n".join(lines))
