"""Where in the package each schema file's module goes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fbsgen import ir
from fbsgen.codegen.common.identifiers import module_name
from fbsgen.codegen.python.externs import Extern
from fbsgen.diagnostics import Report
from fbsgen.frontend.paths import display_name
from fbsgen.frontend.provider import FileProvider

ModulePath = tuple[str, ...]


@dataclass(frozen=True)
class Roots:
    """The folders that module paths are counted from."""

    folders: Sequence[Path]
    include_dirs: Sequence[Path] = ()

    def ordered(self) -> list[Path]:
        outermost_first = sorted(set(self.folders), key=lambda p: (len(p.parts), p))
        return [*outermost_first, *self.include_dirs]


@dataclass(frozen=True)
class Place:
    """A schema's path below its root, and the module that it becomes."""

    source: PurePosixPath
    module: ModulePath
    # The package that holds the module, unless that is this one.
    package: str | None = None

    @classmethod
    def of(cls, source: PurePosixPath, package: str | None = None) -> "Place":
        parts = (*source.parent.parts, source.stem)
        return cls(source, tuple(map(module_name, parts)), package)


def sources_below(schema: ir.Schema, roots: Roots) -> dict[Path, PurePosixPath]:
    """Each file's path below its root."""
    ranks = {root: rank for rank, root in reversed(list(enumerate(roots.ordered())))}
    sources = {}
    for path in schema.files:
        holders = [folder for folder in path.parents if folder in ranks]
        root = min(holders, key=ranks.__getitem__, default=path.parent)
        sources[path] = PurePosixPath(*path.relative_to(root).parts)
    return sources


def place_modules(schema: ir.Schema, roots: Roots) -> dict[Path, Place]:
    places = {
        path: Place.of(source) for path, source in sources_below(schema, roots).items()
    }
    check_distinct([(schema.files[path], p.module) for path, p in places.items()])
    return places


def place_externs(
    paths: Iterable[Path], externs: Sequence[Extern], provider: FileProvider
) -> dict[Path, Place]:
    """The places of those files that are below an extern folder."""
    return {
        path: Place.of(source, extern.package)
        for path in paths
        for extern in externs
        if (source := extern.source_of(path, provider))
    }


def check_distinct(modules: list[tuple[ir.File, ModulePath]]) -> None:
    report = Report()
    owners: dict[ModulePath, ir.File] = {}
    for file, module in modules:
        other = owners.setdefault(module, file)
        if other is not file:
            message = (
                f"'{file.span.source.name}' and '{other.span.source.name}'"
                f" both become the module '{'.'.join(module)}'"
            )
            report.error(file.span, message, _clash_hint(file.path, other.path))
    for file, module in modules:
        for length in range(1, len(module)):
            if clash := owners.get(module[:length]):
                message = (
                    f"the module '{'.'.join(module[:length])}' of"
                    f" '{clash.span.source.name}' has the name of the package"
                    f" that '{file.span.source.name}' needs"
                )
                report.error(clash.span, message, _clash_hint(file.path, clash.path))
    report.raise_if_any()


def _clash_hint(one: Path, other: Path) -> str:
    """Files below different roots no longer clash once they share a root."""
    common = next(
        (folder for folder in one.parents[:-1] if folder in other.parents), None
    )
    if common:
        first, second = (
            Place.of(PurePosixPath(*path.relative_to(common).parts)).module
            for path in (one, other)
        )
        # This helps only if the modules would land in different packages, and
        # neither would have the name of a package above the other.
        if first[:-1] != second[:-1] and any(a != b for a, b in zip(first, second)):
            return (
                f"name their common folder, '{display_name(common)}', as a PATH,"
                " so that each keeps its own folder"
            )
    return "rename one of them, or generate them into different folders"
