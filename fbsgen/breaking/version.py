"""One side of a comparison: a set of schemas, indexed for matching their types."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from fbsgen import ir
from fbsgen.breaking.matching import folded
from fbsgen.codegen.python.names import type_names


class Version:
    def __init__(
        self,
        files: dict[Path, ir.File],
        sources: dict[Path, PurePosixPath],
        extern: Collection[Path] = (),
        stand_ins: Collection[Path] = (),
    ) -> None:
        self.schema = ir.Schema(files)
        # Each file's path below its root, which is the same from version to version.
        self.sources = sources
        # Files of other packages. One that is no longer included is not removed.
        self.extern = extern
        # Today's files, read where the old ones are not to be had.
        self.stand_ins = stand_ins
        self.types = {(t.file, t.full_name): t for t in self.schema.types()}
        self.python_names = {path: type_names(file) for path, file in files.items()}
        self.by_name: dict[str, list[ir.Declaration]] = {}
        for item in self.types.values():
            self.by_name.setdefault(item.full_name, []).append(item)
        self._folded_names = set(map(folded, self.by_name))

    def has_type(self, name: str, besides: str) -> bool:
        """Whether a type has this name, or one spelt like it that is not `besides`."""
        if folded(name) == folded(besides):
            return name in self.by_name
        return folded(name) in self._folded_names

    def with_stand_ins(self, paths: Collection[Path]) -> "Version":
        return Version(dict(self.schema.files), self.sources, self.extern, paths)
