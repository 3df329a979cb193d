"""One side of a comparison: a set of schemas, indexed for matching their types."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from fbsgen import ir
from fbsgen.codegen.python.names import type_names


def folded(name: str) -> str:
    """Names that differ only in case or underscores are one name."""
    return name.replace("_", "").lower()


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
        # Files of other packages. Their types do not count as removed when they are
        # no longer included.
        self.extern = extern
        # The files that were read as they are today, for lack of an older copy.
        self.stand_ins = stand_ins
        self.types = {(t.file, t.full_name): t for t in self.schema.types()}
        self.services = [s for file in files.values() for s in file.services]
        self.python_names = {path: type_names(file) for path, file in files.items()}
        self.by_name: dict[str, list[ir.Declaration]] = {}
        for item in self.types.values():
            self.by_name.setdefault(item.full_name, []).append(item)
        self._folded_names = set(map(folded, self.by_name))

    def has_type(self, name: str, besides: str) -> bool:
        """Whether a type has this name, ignoring case and underscores.

        If `besides` is also spelt like that, only the exact name counts.
        """
        if folded(name) == folded(besides):
            return name in self.by_name
        return folded(name) in self._folded_names

    def with_stand_ins(self, paths: Collection[Path]) -> "Version":
        return Version(dict(self.schema.files), self.sources, self.extern, paths)
