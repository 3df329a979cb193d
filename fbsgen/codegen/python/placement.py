"""Where in the package each schema file's module goes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fbsgen import ir
from fbsgen.codegen.common.identifiers import module_name
from fbsgen.diagnostics import Report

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
        path: Place(
            source, tuple(map(module_name, (*source.parent.parts, source.stem)))
        )
        for path, source in sources_below(schema, roots).items()
    }
    check_distinct([(schema.files[path], p.module) for path, p in places.items()])
    return places


def check_distinct(modules: list[tuple[ir.File, ModulePath]]) -> None:
    report = Report()
    hint = "rename one of them, or generate them into different folders"
    owners: dict[ModulePath, ir.File] = {}
    for file, module in modules:
        other = owners.setdefault(module, file)
        if other is not file:
            message = (
                f"'{file.span.source.name}' and '{other.span.source.name}'"
                f" both become the module '{'.'.join(module)}'"
            )
            report.error(file.span, message, hint)
    for file, module in modules:
        for length in range(1, len(module)):
            if clash := owners.get(module[:length]):
                message = (
                    f"the module '{'.'.join(module[:length])}' of"
                    f" '{clash.span.source.name}' has the name of the package"
                    f" that '{file.span.source.name}' needs"
                )
                report.error(clash.span, message, hint)
    report.raise_if_any()
