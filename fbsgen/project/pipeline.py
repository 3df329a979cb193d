"""The main job, from schema files to an output folder."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from fbsgen.codegen.common import header
from fbsgen.codegen.common.wrapping import DEFAULT_LINE_LENGTH
from fbsgen.codegen.python.placement import Roots
from fbsgen.codegen.python.support_files import copied_support
from fbsgen.diagnostics import Report, SchemaError
from fbsgen.frontend.paths import display_name
from fbsgen.output.apply import apply
from fbsgen.output.locking import locked
from fbsgen.output.manifest import Claim, Locations, Manifest, digest
from fbsgen.output.ownership import Ownership, Run
from fbsgen.output.package import plan_package, shared_file_error
from fbsgen.output.plan import Plan
from fbsgen.project.config import black_line_length, named_project
from fbsgen.project.modules import FRESH, Contents, Generator, Request, Texts
from fbsgen.project.sharing import check_sharing
from fbsgen.project.target import Target

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class _Draft:
    """A target's texts, which are made without a look at its output folder."""

    target: Target
    request: Request
    contents: Contents
    files: Texts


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
    with prepared(targets) as builds:
        apply(*(build.plan for build in builds))
    return builds


def warnings_of(builds: Iterable[Build]) -> list[str]:
    """Return what to tell the user once the plans have been carried out."""
    return [
        f"{display_name(path)}: warning: {text}"
        for build in builds
        for path, text in build.plan.warnings.items()
    ]


@contextmanager
def prepared(
    targets: Iterable[Target], to_write: bool = True, generator: Generator = FRESH
) -> Iterator[list[Build]]:
    """Plan every target. With `to_write`, no other run can outdate the plans in the block.

    The slow part comes before the lock, so that parallel runs hardly wait.
    """
    drafts = _for_each(targets, lambda target: _draft(target, generator))
    with locked(draft.target.output for draft in drafts) if to_write else nullcontext():
        builds = _for_each(drafts, lambda draft: _plan(draft, generator))
        _check_no_shared_file(builds)
        yield builds


def _for_each(items: Iterable[T], step: Callable[[T], R]) -> list[R]:
    """Take a step for every item, and report all their faults together."""
    results, report = [], Report()
    for item in items:
        try:
            results.append(step(item))
        except SchemaError as error:
            report.diagnostics += error.diagnostics
    report.raise_if_any()
    return results


def _check_no_shared_file(builds: list[Build]) -> None:
    outputs: dict[Path, Path] = {}
    for build in builds:
        output = build.target.output
        for path in (*build.run.schemas, *build.run.manifest.claims):
            if outputs.setdefault(path, output) != output:
                raise shared_file_error(path, outputs[path], output)


def _draft(target: Target, generator: Generator) -> _Draft:
    check_sharing(target)
    request = Request(
        entries=target.own_schemas(),
        search_path=target.search_path,
        last_dirs=target.folders,
        roots=Roots(target.root_folders(), target.include),
        externs=target.externs,
        line_length=black_line_length(target.output) or DEFAULT_LINE_LENGTH,
    )
    contents, modules = generator.modules(request, target.provider)
    support: Texts
    if target.lender:
        imports, line_length = contents.imported_packages, request.line_length
        support = generator.borrowed_support(target.lender, imports, line_length)
    else:
        support = copied_support()
    return _Draft(target, request, contents, {**support, **modules})


def _plan(draft: _Draft, generator: Generator) -> Build:
    target, files = draft.target, draft.files
    run = _describe_run(draft, files)
    if target.lender:
        # A borrowed support checks the extern packages. All runs into a folder share
        # it, so it lists the packages of the others too.
        imports, line_length = Ownership(run).imports(), draft.request.line_length
        support = generator.borrowed_support(target.lender, imports, line_length)
        files = {**files, **support}
        run = _describe_run(draft, files)
    return Build(target, draft.contents.schemas, run, plan_package(run, files))


def _describe_run(draft: _Draft, files: Texts) -> Run:
    """`files` are what will be written."""
    target, contents = draft.target, draft.contents
    roots = target.root_folders()
    folders = sorted({*roots, *(schema.parent for schema in contents.sources)})
    # The output comes last, so that its project wins if two have the same name.
    projects = filter(None, map(named_project, [*folders, target.output]))
    locations = Locations(target.output, dict(projects))
    requested = set(draft.request.entries)
    by_source = {source: schema for schema, source in contents.sources.items()}
    texts = {target.output / file: text for file, text in files.items()}
    schemas = {
        file: by_source[source]
        for file, text in texts.items()
        if (source := header.source_of(text))
    }
    around_roots = {f for root in roots for f in _surroundings(root, target.output)}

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
        imports=frozenset(contents.imported_packages),
        claims={file: claim(file, text) for file, text in texts.items()},
    )
    return Run(manifest, locations, roots, schemas, is_complete=bool(target.config))


def _surroundings(root: Path, output: Path) -> Iterator[Path]:
    """Yield the folders around a root that are laid out alike on every machine."""
    yield root.parent
    if project := named_project(root):
        yield project[1]
    else:
        # The root's own location is counted from the output, by way of this folder.
        yield from [f for f in root.parents[:-1] if f in output.parents][:1]
