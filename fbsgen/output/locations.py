"""Names a schema's place in a way that is the same in every checkout."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath


@dataclass(frozen=True)
class Locations:
    """A location is `PROJECT:path` in a named project, else `:path` from the output."""

    output: Path
    # The folders of the projects that hold this run's schemas or its output.
    projects: Mapping[str, Path]

    def of(self, path: Path) -> str:
        holders = [
            item for item in self.projects.items() if path.is_relative_to(item[1])
        ]
        name, base = max(holders, key=lambda item: item[1], default=("", self.output))
        # On Windows, no relative path leads to another drive.
        start = base if base.anchor == path.anchor else path.anchor
        return f"{name}:{Path(os.path.relpath(path, start)).as_posix()}"

    def find(self, location: str | None) -> Path | None:
        """None for no location, and for one in a project that this run does not know."""
        if location is None:
            return None
        name, _, path = location.partition(":")
        base = self.projects.get(name) if name else self.output
        return base and Path(os.path.normpath(base / PurePosixPath(path)))
