"""Identifies the code that makes modules: Python, fbsgen, and the libraries it uses.

The source is hashed, because a version number would not do: an editable install, or one
from git, changes without a new one. Nothing is imported for this.
"""

import hashlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

_PACKAGES = ("fbsgen", "fbsgen.templates", "lark", "jinja2", "black", "blib2to3")
_SUFFIXES = (".py", ".lark", ".jinja")


@dataclass(frozen=True)
class Toolchain:
    digest: str
    # The time at which each source file had last been changed when it was hashed.
    times: dict[str, int]

    def has_changed(self) -> bool:
        """Whether a source was edited meanwhile, so that either text may have run."""
        return any(os.stat(path).st_mtime_ns != t for path, t in self.times.items())


@cache
def toolchain() -> Toolchain | None:
    """Return None if some source is not on the disk, as in a frozen program."""
    hashed, times = hashlib.sha256(f"{sys.version} {sys.platform}".encode()), {}
    for package in _PACKAGES:
        sources = sorted(_sources(package))
        if not sources:
            return None
        for name, path in sources:
            with open(path, "rb", buffering=0) as file:
                times[path] = os.fstat(file.fileno()).st_mtime_ns
                data = file.read()
            hashed.update(os.fsencode(f"\0{name}\0{len(data)}\0") + data)
    return Toolchain(hashed.hexdigest(), times)


def _sources(package: str) -> Iterator[tuple[str, str]]:
    """Yield each file's name, which is the same wherever it is installed, and its path."""
    spec = find_spec(package)
    for top in (spec and spec.submodule_search_locations) or ():
        for folder, below, names in os.walk(top):
            below[:] = [name for name in below if name != "__pycache__"]
            for name in names:
                if name.endswith(_SUFFIXES) and not name.startswith("."):
                    path = os.path.join(folder, name)
                    yield package + path.removeprefix(top), path
