"""Makes the manifest that generating a target leaves in its output folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from fbsgen.codegen.common import header
from fbsgen.codegen.python.package import Package
from fbsgen.output.locations import Locations
from fbsgen.output.manifest import Claim, Manifest, digest
from fbsgen.output.ownership import Run
from fbsgen.project.config import named_project
from fbsgen.project.target import Target


def describe_run(
    target: Target,
    entries: Iterable[Path],
    package: Package,
    files: Mapping[PurePosixPath, str],
) -> Run:
    """`entries` are the schemas that were asked for, and `files` what will be written."""
    roots = target.root_folders()
    folders = sorted({*roots, *(file.path.parent for file in package.files)})
    # The output comes last, so that its project wins if two have the same name.
    projects = filter(None, map(named_project, [*folders, target.output]))
    locations = Locations(target.output, dict(projects))
    requested = set(entries)
    by_source = {package.places[f.path].source: f.path for f in package.files}
    schemas = {
        target.output / file: by_source[source]
        for file, text in files.items()
        if (source := header.source_of(text))
    }
    around_roots = {root.parent for root in roots}

    def is_near(schema: Path) -> bool:
        """A far or installed include may be elsewhere on the next machine."""
        is_installed = "site-packages" in schema.parts
        return not is_installed and not around_roots.isdisjoint(schema.parents)

    def claim(file: Path, text: str) -> Claim:
        digests, schema = frozenset([digest(text)]), schemas.get(file)
        if schema and (schema in requested or is_near(schema)):
            return Claim(digests, locations.of(schema), schema in requested)
        return Claim(digests)

    settings = {f"extern={extern.package}" for extern in target.externs}
    if target.lender:
        settings.add(f"support={target.lender}")
    manifest = Manifest(
        target.output,
        inputs=frozenset(map(locations.of, target.schemas)),
        settings=frozenset(settings),
        imports=frozenset(package.imported_packages),
        claims={
            target.output / file: claim(target.output / file, text)
            for file, text in files.items()
        },
    )
    return Run(manifest, locations, roots, schemas, is_complete=bool(target.config))
