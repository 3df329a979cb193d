"""Tells Make and Ninja which files and folders the generated modules depend on."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from fbsgen.diagnostics import file_error
from fbsgen.frontend.paths import display_name
from fbsgen.project.config import black_config
from fbsgen.project.pipeline import Build

# One of the two programs misreads each of these, and no escape works for both. Ninja
# ends a name at most of them. For Make, `=` assigns, a leading `~` is the home folder,
# and `a(b)` is a member of an archive.
_MISREAD = re.compile(r"""[\x00-\x1f\x7f"&'*;<=>?\\^`|]|^~|[ :)]$""")


def depfile_of(builds: Sequence[Build]) -> str:
    outputs = (path for build in builds for path in build.run.schemas)
    inputs = (path for build in builds for path in _inputs(build))
    targets = " ".join(_as_target(escaped(_spelling(path))) for path in outputs)
    names = dict.fromkeys(escaped(_spelling(path)) for path in inputs)
    rule = " \\\n  ".join([f"{targets}:", *names])
    # An empty rule for each input lets Make carry on when one has been deleted.
    return f"{rule}\n\n" + "".join(f"{_as_target(name)}:\n" for name in names)


def _inputs(build: Build) -> Iterator[Path]:
    target = build.target
    yield from build.schemas
    if target.config:
        yield target.config
    if layout := black_config(target.output):
        yield layout
    # Folders are inputs too, because a folder's time changes when it gains a schema.
    for root in target.folders:
        folders = (folder for folder, _ in target.search(root, ".fbs"))
        yield from sorted(f for f in folders if not f.is_relative_to(target.output))


def _as_target(name: str) -> str:
    """A bare `%` would make the rule a pattern."""
    return name.replace("%", r"\%")


def escaped(name: str) -> str:
    """Return a file's name as it is written in a rule for Make."""
    drive, rest = os.path.splitdrive(name)
    return drive + re.sub(r"[ #:]", r"\\\g<0>", rest.replace("$", "$$"))


def _spelling(path: Path) -> str:
    """Return the first way to write the path that neither program misreads."""
    names = [display_name(path), str(path)]
    with suppress(ValueError):  # No relative path leads to another drive.
        names.append(os.path.relpath(path))
    names = [name.replace(os.sep, "/") for name in names]
    if os.path.isdir(path):
        names += [f"{name}/." for name in names]
    for name in names:
        if not _misread_part(name):
            return name
    raise file_error(
        display_name(path),
        f"a depfile cannot name this path: Make or Ninja would misread"
        f" its {_misread_part(min(names, key=len))!r}",
        hint="rename it, or reach it through a symbolic link with a plain name",
    )


def _misread_part(name: str) -> str | None:
    if found := _MISREAD.search(name):
        return found[0]
    # Make takes `a[bc]` for a wildcard, if that matches any file.
    return "[" if "[" in name and glob.glob(name) else None
