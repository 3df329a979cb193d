"""Names a schema's place in a way that is the same in every checkout."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath


@dataclass(frozen=True)
class Locations:
    """Turns absolute paths into locations, which a manifest stores, and back.

    A path in a named project is counted from the project's top, as in
    `shop:schemas/a.fbs`. Any other is counted from the output, as in `:../a.fbs`.
    """

    output: Path
    # The top folder of each project that holds one of this run's schemas or its output.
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
        """Return the path, or None without a location or if its project is unknown."""
        if location is None:
            return None
        name, _, path = location.partition(":")
        base = self.projects.get(name) if name else self.output
        return base and Path(os.path.normpath(base / PurePosixPath(path)))
