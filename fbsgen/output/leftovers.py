"""Decides whether the schema of a module that this run did not make is gone.

A header holds only the schema's path below its root, so that the output is the same
wherever it is made. Another run may have used another root, so unless a config lists
them all, the schema is looked for throughout the project.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath

from fbsgen.project.target import Target

_INSTALLED = ("site-packages", "node_modules")


class Leftovers:
    def __init__(self, target: Target, sources: Mapping[Path, PurePosixPath]) -> None:
        """`sources` gives each schema of this run its path below its root."""
        self._target = target
        self._sources = sources
        self._roots = [*target.root_folders(), *target.include]

    def is_gone(self, source: PurePosixPath) -> bool:
        if any(os.path.exists(root / source) for root in self._roots):
            return False
        if self._target.config:
            return True
        return not any(
            self._could_be(path, source) for path in self._nearby[source.name]
        )

    def _could_be(self, path: Path, source: PurePosixPath) -> bool:
        moved_deeper = len(self._sources.get(path, source).parts) > len(source.parts)
        return path.parts[-len(source.parts) :] == source.parts and not moved_deeper

    @cached_property
    def _nearby(self) -> Mapping[str, list[Path]]:
        by_name = defaultdict(list)
        areas = {area for area in self._areas() if area != area.parent}
        for area in (area for area in areas if areas.isdisjoint(area.parents)):
            for parent, folders, names in os.walk(area):
                folders[:] = [n for n in folders if n[0] != "." and n not in _INSTALLED]
                for name in names:
                    by_name[name].append(Path(parent, name))
        return by_name

    def _areas(self) -> Iterator[Path]:
        output = self._target.output
        for folder in output.parents:
            if any(
                os.path.exists(folder / name) for name in (".git", "pyproject.toml")
            ):
                yield folder
                break
        for root in self._target.root_folders():
            shared = [
                folder for folder in (root, *root.parents) if folder in output.parents
            ]
            yield shared[0] if len(shared) > 1 else root.parent
