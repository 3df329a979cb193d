"""One side of a comparison: a set of schemas, indexed for matching their types."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from fbsgen import ir
from fbsgen.codegen.python.names import type_names


class Version:
    def __init__(
        self,
        files: dict[Path, ir.File],
        sources: dict[Path, PurePosixPath],
        extern: Collection[Path] = (),
    ) -> None:
        self.schema = ir.Schema(files)
        # Each file's path below its root, which is the same from version to version.
        self.sources = sources
        # Files of other packages. One that is no longer included is not removed.
        self.extern = extern
        self.types = {(t.file, t.full_name): t for t in self.schema.types()}
        self.python_names = {path: type_names(file) for path, file in files.items()}
        self.by_name: dict[str, list[ir.Declaration]] = {}
        for item in self.types.values():
            self.by_name.setdefault(item.full_name, []).append(item)
