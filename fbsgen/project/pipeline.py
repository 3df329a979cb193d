"""The main job, from schema files to an output folder."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fbsgen.codegen.common import header
from fbsgen.codegen.common.wrapping import DEFAULT_LINE_LENGTH
from fbsgen.codegen.python.generator import package_files
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.placement import Roots
from fbsgen.codegen.python.support_files import borrowed_support
from fbsgen.diagnostics import Report, SchemaError
from fbsgen.frontend.compiler import compile_files
from fbsgen.frontend.paths import display_name
from fbsgen.output.apply import apply
from fbsgen.output.manifest import Claim, Locations, Manifest, digest
from fbsgen.output.ownership import Ownership, Run
from fbsgen.output.package import plan_package, shared_file_error
from fbsgen.output.plan import Plan
from fbsgen.project.config import black_line_length, named_project
from fbsgen.project.sharing import check_not_generated_twice, check_sharing
from fbsgen.project.target import Target


@dataclass(frozen=True)
class Build:
    """What a target reads and writes, and the changes that it has yet to make."""

    target: Target
    schemas: list[Path]
    run: Run
    plan: Plan

    @property
    def outputs(self) -> set[Path]:
        inits = (path.with_name("__init__.py") for path in self.run.schemas)
        return {*self.run.manifest.claims, *inits, self.run.manifest.path}


def generate(targets: Iterable[Target]) -> list[Build]:
    builds = prepare(targets)
    apply(*(build.plan for build in builds))
    return builds


def warnings_of(builds: Iterable[Build]) -> list[str]:
    """Return what to tell the user once the plans have been carried out."""
    return [
        f"{display_name(path)}: warning: {text}"
        for build in builds
        for path, text in build.plan.warnings.items()
    ]


def prepare(targets: Iterable[Target]) -> list[Build]:
    """Plan every target without writing, and report all their faults together."""
    builds, report = [], Report()
    for target in targets:
        try:
            builds.append(_prepare(target))
        except SchemaError as error:
            report.diagnostics += error.diagnostics
    report.raise_if_any()
    _check_no_shared_file(builds)
    return builds


def _check_no_shared_file(builds: list[Build]) -> None:
    outputs: dict[Path, Path] = {}
    for build in builds:
        output = build.target.output
        for path in (*build.run.schemas, *build.run.manifest.claims):
            if outputs.setdefault(path, output) != output:
                raise shared_file_error(path, outputs[path], output)


def _prepare(target: Target) -> Build:
    check_sharing(target)
    entries = target.own_schemas()
    schema = compile_files(entries, target.search_path, last_dirs=target.folders)
    roots = Roots(target.root_folders(), target.include)
    package = Package(schema, roots, target.externs)
    check_not_generated_twice(entries, package)
    line_length = black_line_length(target.output) or DEFAULT_LINE_LENGTH
    files = package_files(package, line_length, target.lender)
    run = _describe_run(target, entries, package, files)
    if target.lender:
        # A borrowed support checks the extern packages. All runs into a folder share
        # it, so it lists the packages of the others too.
        imports = Ownership(run).imports()
        files |= borrowed_support(target.lender, imports, line_length)
        run = _describe_run(target, entries, package, files)
    return Build(target, sorted(schema.files), run, plan_package(run, files))


def _describe_run(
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
    texts = {target.output / file: text for file, text in files.items()}
    schemas = {
        file: by_source[source]
        for file, text in texts.items()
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
        claims={file: claim(file, text) for file, text in texts.items()},
    )
    return Run(manifest, locations, roots, schemas, is_complete=bool(target.config))
