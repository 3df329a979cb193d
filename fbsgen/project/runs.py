"""Describes a target's run, for the record in its output folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from fbsgen.codegen.common import header
from fbsgen.codegen.python.package import Package
from fbsgen.output.locations import Locations
from fbsgen.output.ownership import Run
from fbsgen.output.record import Claim, Record, digest
from fbsgen.project.config import named_project
from fbsgen.project.target import Target


def describe_run(
    target: Target,
    entries: Iterable[Path],
    package: Package,
    files: Mapping[PurePosixPath, str],
) -> Run:
    roots = target.root_folders()
    folders = sorted({*roots, *(file.path.parent for file in package.files)})
    # Of two projects with one name, the output's keeps it.
    projects = filter(None, map(named_project, [*folders, target.output]))
    locations = Locations(target.output, dict(projects))
    requested = set(entries)
    surroundings = {root.parent for root in roots}
    by_source = {package.places[f.path].source: f.path for f in package.files}
    schemas = {
        file: by_source[source]
        for file, text in files.items()
        if (source := header.source_of(text))
    }

    def claim(file: PurePosixPath) -> Claim:
        digests, schema = frozenset([digest(files[file])]), schemas.get(file)
        if schema and (schema in requested or _lies_in(surroundings, schema)):
            return Claim(digests, locations.of(schema), schema in requested)
        return Claim(digests)

    settings = {f"extern={extern.package}" for extern in target.externs}
    if target.lender:
        settings.add(f"support={target.lender}")
    record = Record(
        arguments=frozenset(map(locations.of, target.schemas)),
        settings=frozenset(settings),
        claims={file: claim(file) for file in files},
        imports=frozenset(package.imported_packages),
    )
    return Run(record, locations, roots, schemas, is_complete=target.config is not None)


def _lies_in(folders: set[Path], schema: Path) -> bool:
    """An include from further away, or an installed one, moves with the machine."""
    return "site-packages" not in schema.parts and not folders.isdisjoint(
        schema.parents
    )
