"""What the generated modules depend on, in the syntax that Make and Ninja share."""

import glob
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fbsgen.diagnostics import file_error
from fbsgen.frontend.paths import display_name

# What one of the two misreads, and no escape mends for both. Ninja ends a name at
# most of these; for Make, `=` assigns, `~` is home, and `a(b)` is in an archive.
_MISREAD = re.compile(r"""[\x00-\x1f\x7f"&'*;<=>?\\^`|]|^~|[ :)]$""")


def depfile_text(outputs: Iterable[Path], inputs: Iterable[Path]) -> str:
    targets = " ".join(_as_target(_escaped(path)) for path in outputs)
    names = dict.fromkeys(map(_escaped, inputs))
    rule = " \\\n  ".join([f"{targets}:", *names])
    # An empty rule for each input lets Make carry on when one has been deleted.
    return f"{rule}\n\n" + "".join(f"{_as_target(name)}:\n" for name in names)


def _as_target(name: str) -> str:
    """A bare `%` would make the rule a pattern."""
    return name.replace("%", r"\%")


def _escaped(path: Path) -> str:
    drive, name = os.path.splitdrive(_spelling(path))
    return drive + re.sub(r"[ #:]", r"\\\g<0>", name.replace("$", "$$"))


def _spelling(path: Path) -> str:
    """A name for the path that both programs read rightly."""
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
