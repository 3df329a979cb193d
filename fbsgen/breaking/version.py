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
        chosen: Collection[Path] = (),
    ) -> None:
        self.schema = ir.Schema(files)
        # Each file's path below its root, which is the same from version to version.
        self.sources = sources
        # Files of other packages. Their types do not count as removed when they are
        # no longer included.
        self.extern = extern
        # The files that were read as they are today, for lack of an older copy.
        self.stand_ins = stand_ins
        # The files that the targets name. The others are only included by these.
        self.chosen = chosen
        self.types = {(t.file, t.full_name): t for t in self.schema.types()}
        self.services = [s for file in files.values() for s in file.services]
        self.python_names = {path: type_names(file) for path, file in files.items()}
        self.by_name: dict[str, list[ir.Declaration]] = {}
        for item in self.types.values():
            self.by_name.setdefault(item.full_name, []).append(item)
        self._by_folded_name: dict[str, list[ir.Declaration]] = {}
        for name, items in self.by_name.items():
            self._by_folded_name.setdefault(folded(name), []).extend(items)

    def has_type(self, ref: ir.Ref, other: "Version", besides: str) -> bool:
        """Whether this version also has the type that `ref` names in the `other` one.

        Case and underscores are ignored, unless `besides` is also spelt like that.
        A namesake that another file declares in both versions is an unrelated type.
        """

        def is_unrelated(item: ir.Declaration) -> bool:
            source = self.sources[item.file]
            return source != other.sources[ref.file] and any(
                other.sources[twin.file] == source
                for twin in other.by_name.get(item.full_name, ())
            )

        if folded(ref.name) == folded(besides):
            namesakes = self.by_name.get(ref.name, [])
        else:
            namesakes = self._by_folded_name.get(folded(ref.name), [])
        return not all(map(is_unrelated, namesakes))

    def with_stand_ins(self, paths: Collection[Path]) -> "Version":
        files = dict(self.schema.files)
        return Version(files, self.sources, self.extern, paths, self.chosen)
