"""A plan says what must change in an output folder. Making one only reads files."""

import io
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fbsgen.diagnostics import Diagnostic, SchemaError, file_error, reason
from fbsgen.frontend.limits import MAX_OUTPUT_FILE_BYTES
from fbsgen.frontend.paths import display_name
from fbsgen.frontend.provider import DISK, check_size

TEMP_SUFFIX = ".fbsgen-staged"


@dataclass(frozen=True)
class Change:
    """`old` is None for a missing file, and `new` is None for an extra one."""

    path: Path
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Backup:
    """A copy, at `path`, of the bytes that `original` has before the run."""

    original: Path
    path: Path
    data: bytes


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    # The copies of edited files, which are in place before any change is made.
    backups: list[Backup] = field(default_factory=list)
    # Changes to the folder's manifests, which are made after all others.
    manifests: list[Change] = field(default_factory=list)
    # This is false if no manifest has a file's digest, or one has a merge conflict.
    # Other changes to them, such as a schema's new location, do not fail `--check`.
    manifests_are_sound: bool = True
    # Extra files that may hold someone's work, so that only a person removes them.
    kept: list[Change] = field(default_factory=list)
    warnings: dict[Path, str] = field(default_factory=dict)
    # The temporary files that a killed run left behind.
    stale_temp_files: list[Path] = field(default_factory=list)


def plan_files(
    wanted: Mapping[Path, str], may_replace: Callable[[Path, str], bool]
) -> Plan:
    """Plan to write the files that differ. `may_replace` gets a path and its old text."""
    plan, in_the_way = Plan(), []
    for path, new in wanted.items():
        old = read_text(path)
        if old is not None and not may_replace(path, old):
            message = "fbsgen did not write this file, and will not overwrite it"
            hint = "move it away, or choose another output folder"
            in_the_way.append(Diagnostic(display_name(path), message, hint=hint))
        elif old != new:
            plan.changes.append(Change(path, old, new))
    if in_the_way:
        raise SchemaError(in_the_way)
    return plan


def missing_files(texts: Mapping[Path, str]) -> list[Change]:
    """Create those files that do not exist. An `__init__.py` may be the user's own."""
    return [Change(p, None, texts[p]) for p in sorted(texts) if not os.path.lexists(p)]


def read_text(path: Path) -> str | None:
    """Return the text with plain line endings, or None if there is no such file."""
    try:
        data = DISK.read(path, MAX_OUTPUT_FILE_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise access_error("write", path, error) from None
    check_size(display_name(path), data, MAX_OUTPUT_FILE_BYTES)
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()


def check_not_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write over an input, by whatever name or link it is reached."""
    read = {_identity(path) for path in inputs if os.path.isfile(path)}
    for path in outputs:
        if os.path.isfile(path) and _identity(path) in read:
            message = "this file is an input, and will not be overwritten"
            raise file_error(display_name(path), message, "choose another output")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def access_error(action: str, path: Path, error: OSError) -> SchemaError:
    return file_error(display_name(path), f"cannot {action} the file: {reason(error)}")
