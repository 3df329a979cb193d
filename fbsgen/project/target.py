"""What to generate: which schemas, into which folder."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath

from fbsgen.codegen.python.externs import Extern
from fbsgen.diagnostics import file_error
from fbsgen.frontend.paths import absolute
from fbsgen.frontend.provider import DISK, FileProvider
from fbsgen.project.exclusion import Exclusion

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]


@dataclass(frozen=True)
class Target:
    """All paths are absolute. Each of `schemas` is a file or a folder."""

    schemas: tuple[Path, ...]
    output: Path
    include: tuple[Path, ...]
    # The pyproject.toml that describes it, if one does.
    config: Path | None = None
    externs: tuple[Extern, ...] = ()
    support: str | None = None
    exclude: tuple[Exclusion, ...] = ()
    # Where its files are read from. Only an old version is not on the disk.
    provider: FileProvider = DISK

    @classmethod
    def of(
        cls, schemas: Paths, output: AnyPath, include: Paths, config: Path | None = None
    ) -> "Target":
        return cls(
            absolute_paths(schemas), absolute(output), absolute_paths(include), config
        )

    def sharing(
        self, externs: Iterable[tuple[AnyPath, str]], support: str | None
    ) -> "Target":
        """Return a copy with these externs added, and this support if one is given."""
        added = (Extern(absolute(folder), package) for folder, package in externs)
        return replace(
            self,
            externs=tuple(dict.fromkeys((*self.externs, *added))),
            support=self.support if support is None else support,
        )

    def excluding(self, globs: Paths, base: Path) -> "Target":
        """Return a copy with these globs added, which are relative to `base`."""
        added = (Exclusion.of(glob, base) for glob in _listed(globs))
        return replace(self, exclude=(*self.exclude, *added))

    def relocated(self, place_of: Callable[[Path], Path]) -> "Target":
        """Return a copy whose schemas, includes and externs are in other places."""
        return replace(
            self,
            schemas=tuple(map(place_of, self.schemas)),
            include=tuple(map(place_of, self.include)),
            externs=tuple(replace(e, folder=place_of(e.folder)) for e in self.externs),
        )

    @property
    def lender(self) -> str | None:
        """The package whose support this one uses, if it has no copy of its own."""
        return self.support or next((e.package for e in self.externs), None)

    @property
    def search_path(self) -> tuple[Path, ...]:
        """Where includes are looked for."""
        return (*self.include, *(extern.folder for extern in self.externs))

    @property
    def folders(self) -> list[Path]:
        """The folders among `schemas`: the last places where includes are looked for."""
        return list(filter(self.provider.is_folder, self.schemas))

    def root_folders(self) -> list[Path]:
        return [p if self.provider.is_folder(p) else p.parent for p in self.schemas]

    def extern_source(self, path: Path) -> PurePosixPath | None:
        """Return a file's path below the last extern folder that holds it, if any."""
        sources = (e.source_of(path, self.provider) for e in reversed(self.externs))
        return next(filter(None, sources), None)

    def own_schemas(self) -> list[Path]:
        """Return the files to generate, in one order on every system."""
        found: list[tuple[bool, Path]] = []
        real_path = cache(self.provider.real_path)
        for path in self.schemas:
            if not (files := self.schemas_at(path)):
                which = " that is not excluded" if self.exclude else ""
                message = f"this folder holds no .fbs file{which}"
                raise file_error(self.provider.name_of(path), message)
            for file in (file for file in files if not self.extern_source(file)):
                is_linked = file != path and real_path(file.parent) != (
                    real_path(path) / file.parent.relative_to(path)
                )
                found.append((is_linked, file))
        # A folder that one PATH links to may lie below another, which then names it.
        chosen: dict[Path, Path] = {}
        for _, file in sorted(found, key=lambda item: (item[0], item[1].parts)):
            chosen.setdefault(real_path(file.parent) / file.name, file)
        return sorted(chosen.values(), key=lambda file: file.parts)

    def schemas_at(self, path: Path) -> list[Path]:
        """Return the schemas below a folder. Any other path stands for itself."""
        if not self.provider.is_folder(path):
            return [path]
        return [file for _, files in self.search(path, ".fbs") for file in files]

    def search(self, root: Path, suffix: str) -> Iterator[tuple[Path, list[Path]]]:
        """Yield each folder that is searched, with its files that have the suffix.

        A folder that several paths lead to comes once, by the one with the fewest
        links. A link to a folder above itself is a loop, and is not followed.
        """
        real_path = self.provider.real_path
        real_root, seen = real_path(root), set()
        # The walk does not enter a link, so each one gets a walk of its own, later.
        starts = deque([root])
        while starts:
            for parent, folders, names in self.provider.walk(starts.popleft()):
                here = Path(parent)
                if (real := real_path(here)) in seen:
                    folders.clear()
                    continue
                seen.add(real)
                folders[:] = sorted(
                    f for f in folders if self.is_searched(here / f, root)
                )
                above = {*real.parents, *real_root.parents}
                for name in folders:
                    target = real_path(real / name)
                    if target != real / name and target not in above:
                        starts.append(here / name)
                files = (here / name for name in names if name.endswith(suffix))
                yield here, [file for file in files if self.is_searched(file, root)]

    def is_searched(self, path: Path, root: Path) -> bool:
        """Hidden files and folders are left out, as other tools keep copies in them."""
        is_hidden = any(name.startswith(".") for name in path.relative_to(root).parts)
        return not (is_hidden or any(rule.covers(path, root) for rule in self.exclude))


def absolute_paths(paths: Paths) -> tuple[Path, ...]:
    return tuple(map(absolute, _listed(paths)))


def _listed(paths: Paths) -> Iterable[AnyPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths
