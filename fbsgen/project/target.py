"""What to generate: which schemas, into which folder."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from fbsgen.codegen.python.externs import Extern, is_extern
from fbsgen.diagnostics import file_error, reason
from fbsgen.frontend.paths import absolute, display_name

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

    @classmethod
    def of(cls, schemas: Paths, output: AnyPath, include: Paths) -> "Target":
        return cls(absolute_paths(schemas), absolute(output), absolute_paths(include))

    def sharing(
        self, externs: Iterable[tuple[AnyPath, str]], support: str | None
    ) -> "Target":
        """With these folders and packages added, and this support if one is given."""
        added = (Extern(absolute(folder), package) for folder, package in externs)
        return replace(
            self,
            externs=tuple(dict.fromkeys((*self.externs, *added))),
            support=self.support if support is None else support,
        )

    @property
    def lender(self) -> str | None:
        """The package whose support this one uses, if it has no copy of its own."""
        return self.support or next((e.package for e in self.externs), None)

    @property
    def search_path(self) -> tuple[Path, ...]:
        """Where includes are looked for."""
        return (*self.include, *(extern.folder for extern in self.externs))

    def own_schemas(self) -> list[Path]:
        files = schema_files(self.schemas)
        return [path for path in files if not is_extern(path, self.externs)]

    def root_folders(self) -> list[Path]:
        return [path if os.path.isdir(path) else path.parent for path in self.schemas]


def absolute_paths(paths: Paths) -> tuple[Path, ...]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(map(absolute, listed))


def schema_files(paths: Iterable[Path]) -> list[Path]:
    """The files that these paths stand for, in an order that no system changes."""
    files = set()
    for path in paths:
        found = set(schemas_below(path)) if os.path.isdir(path) else {path}
        if not found:
            raise file_error(display_name(path), "this folder holds no .fbs file")
        files |= found
    return sorted(files, key=lambda file: file.parts)


def schemas_below(folder: Path) -> Iterator[Path]:
    for parent, names in folders_below(folder):
        yield from (parent / name for name in names if name.endswith(".fbs"))


def folders_below(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files. Hidden ones are left out: tools keep copies there."""
    for parent, folders, names in os.walk(folder, onerror=_unreadable):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield Path(parent), [name for name in names if not name.startswith(".")]


def _unreadable(error: OSError) -> NoReturn:
    folder = display_name(Path(error.filename))
    raise file_error(folder, f"cannot read the folder: {reason(error)}")
