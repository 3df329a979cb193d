"""The globs of `exclude`, which leave files out when a folder is searched."""

import itertools
import os
import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from fbsgen.frontend.paths import absolute

_WILDCARD = re.compile(r"[*?[]")


@dataclass(frozen=True)
class Exclusion:
    """A glob for the paths below `folder`, or for a name at any depth if that is None.

    These are not gitignore patterns: here `*` also matches `/`, and a glob may start
    with `..` or be absolute.
    """

    folder: Path | None
    glob: str
    # What the glob sees before a path, where `folder` is a copy of a deeper one.
    prefix: str = ""

    @classmethod
    def of(cls, glob: str | os.PathLike[str], base: Path) -> "Exclusion":
        text = os.fspath(glob).replace(os.sep, "/").rstrip("/")
        if "/" not in text:
            return cls(None, text)
        parts = PurePath(text).parts
        plain = [*itertools.takewhile(lambda p: not _WILDCARD.search(p), parts[:-1])]
        return cls(absolute(base.joinpath(*plain)), "/".join(parts[len(plain) :]))

    def moved(self, folder: Path, copy: Path) -> "Exclusion":
        """The same rule for a copy of a folder."""
        if self.folder is None:
            return self
        if self.folder.is_relative_to(folder):
            return replace(self, folder=copy / self.folder.relative_to(folder))
        if folder.is_relative_to(self.folder):
            above = folder.relative_to(self.folder).as_posix()
            return replace(self, folder=copy, prefix=f"{self.prefix}{above}/")
        return self

    def covers(self, path: Path, searched: Path) -> bool:
        """Whether it matches a path that a search found, or a folder above that."""
        if self.folder is None:
            names = path.relative_to(searched).parts
            return any(fnmatchcase(name, self.glob) for name in names)
        if not path.is_relative_to(self.folder):
            return False
        below = self.prefix + path.relative_to(self.folder).as_posix()
        return any(fnmatchcase(f"{below}/", f"{g}/*") for g in _spellings(self.glob))


def _spellings(glob: str) -> list[str]:
    """`**/` also stands for no folder at all, which `fnmatch` does not know."""
    head, stars, tail = glob.partition("**/")
    if not stars:
        return [glob]
    return [head + gap + rest for gap in ("", "*/") for rest in _spellings(tail)]
