"""What to generate: which schemas, into which folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from fbsgen.codegen.python.externs import Extern, is_extern
from fbsgen.diagnostics import file_error, reason
from fbsgen.frontend.paths import absolute, display_name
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

    @classmethod
    def of(cls, schemas: Paths, output: AnyPath, include: Paths) -> "Target":
        return cls(absolute_paths(schemas), absolute(output), absolute_paths(include))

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
        return list(filter(os.path.isdir, self.schemas))

    def own_schemas(self) -> list[Path]:
        files = schema_files(self.schemas, self.exclude)
        return [path for path in files if not is_extern(path, self.externs)]

    def root_folders(self) -> list[Path]:
        return [path if os.path.isdir(path) else path.parent for path in self.schemas]


def absolute_paths(paths: Paths) -> tuple[Path, ...]:
    return tuple(map(absolute, _listed(paths)))


def _listed(paths: Paths) -> Iterable[AnyPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def schema_files(
    paths: Iterable[Path], exclude: Sequence[Exclusion] = ()
) -> list[Path]:
    """Return the files that these paths stand for, in one order on every system."""
    files = set()
    for path in paths:
        found = set(schemas_below(path, exclude)) if os.path.isdir(path) else {path}
        if not found:
            which = " that is not excluded" if exclude else ""
            message = f"this folder holds no .fbs file{which}"
            raise file_error(display_name(path), message)
        files |= found
    return sorted(files, key=lambda file: file.parts)


def schemas_below(folder: Path, exclude: Sequence[Exclusion] = ()) -> Iterator[Path]:
    for parent, names in folders_below(folder, exclude):
        yield from (parent / name for name in names if name.endswith(".fbs"))


def folders_below(
    folder: Path, exclude: Sequence[Exclusion] = ()
) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder with the names of its files.

    Hidden files and folders are left out, since other tools keep copies in them.
    """

    def wanted(parent: str, names: list[str]) -> list[str]:
        return [
            name
            for name in names
            if not name.startswith(".")
            and not any(rule.covers(Path(parent, name), folder) for rule in exclude)
        ]

    for parent, folders, names in os.walk(folder, onerror=_unreadable):
        folders[:] = wanted(parent, folders)
        yield Path(parent), wanted(parent, names)


def _unreadable(error: OSError) -> NoReturn:
    folder = display_name(Path(error.filename))
    raise file_error(folder, f"cannot read the folder: {reason(error)}")
