"""The main job, from schema files to an output folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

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
from fbsgen.output.nesting import shared_file_error
from fbsgen.output.ownership import Ownership
from fbsgen.output.package import plan_package
from fbsgen.output.plan import Plan
from fbsgen.project.config import black_line_length
from fbsgen.project.run_manifest import describe_run
from fbsgen.project.sharing import check_not_generated_twice, check_sharing
from fbsgen.project.target import Target


@dataclass(frozen=True)
class Build:
    """What a target reads and writes, and the changes that it has yet to make."""

    target: Target
    schemas: list[Path]
    modules: list[Path]
    support: list[Path]
    manifest: Path
    plan: Plan

    @property
    def outputs(self) -> set[Path]:
        inits = (path.with_name("__init__.py") for path in self.modules)
        return {*self.modules, *self.support, *inits, self.manifest}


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
        for path in (*build.modules, *build.support):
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
    run = describe_run(target, entries, package, files)
    if target.lender:
        # A borrowed support checks the extern packages. All runs into a folder share
        # it, so it lists the packages of the others too.
        imports = Ownership(run).imports()
        files |= borrowed_support(target.lender, imports, line_length)
        run = describe_run(target, entries, package, files)
    modules = [path for path, text in files.items() if header.source_of(text)]
    return Build(
        target,
        schemas=sorted(schema.files),
        modules=[target.output / path for path in modules],
        support=[target.output / path for path in files.keys() - modules],
        manifest=run.manifest.path,
        plan=plan_package(run, files),
    )
