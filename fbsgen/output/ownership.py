"""Decides whether the schema of a module that this run did not make is gone.

A header holds only the schema's path below its root, so that the output is the same
wherever it is made. Another run may have used another root, so unless a config lists
them all, the schema is looked for throughout the project.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

_INSTALLED = ("site-packages", "node_modules")


@dataclass
class Ownership:
    output: Path
    roots: Sequence[Path]
    include: Sequence[Path]
    # Each schema of this run, with its path below its root.
    sources: Mapping[Path, PurePosixPath]
    # True when a config lists every root that is generated into `output`.
    knows_all_roots: bool

    def is_gone(self, source: PurePosixPath) -> bool:
        if any(os.path.exists(root / source) for root in (*self.roots, *self.include)):
            return False
        if self.knows_all_roots:
            return True
        return not any(
            self._could_be(path, source) for path in self._files_by_name[source.name]
        )

    def _could_be(self, path: Path, source: PurePosixPath) -> bool:
        moved_deeper = len(self.sources.get(path, source).parts) > len(source.parts)
        return path.parts[-len(source.parts) :] == source.parts and not moved_deeper

    @cached_property
    def _files_by_name(self) -> Mapping[str, list[Path]]:
        by_name = defaultdict(list)
        areas = {area for area in self._search_folders() if area != area.parent}
        for area in (area for area in areas if areas.isdisjoint(area.parents)):
            for parent, folders, names in os.walk(area):
                folders[:] = [n for n in folders if n[0] != "." and n not in _INSTALLED]
                for name in names:
                    by_name[name].append(Path(parent, name))
        return by_name

    def _search_folders(self) -> Iterator[Path]:
        """The project's top, and the folder that each root shares with the output."""
        output = self.output
        for folder in output.parents:
            if any(
                os.path.exists(folder / name) for name in (".git", "pyproject.toml")
            ):
                yield folder
                break
        for root in self.roots:
            shared = [
                folder for folder in (root, *root.parents) if folder in output.parents
            ]
            yield shared[0] if len(shared) > 1 else root.parent
