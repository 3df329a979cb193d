"""Compiles some targets into one version, from today's files or from older ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from fbsgen import ir
from fbsgen.breaking.version import Version
from fbsgen.codegen.python.placement import Roots, sources_below
from fbsgen.frontend.compiler import compile_files
from fbsgen.frontend.provider import DISK, FileProvider
from fbsgen.project.target import Target, schema_files


def version_of(
    targets: Sequence[Target],
    provider: FileProvider = DISK,
    search: Callable[[Target], list[Path]] = lambda t: schema_files(
        t.schemas, t.exclude
    ),
) -> Version:
    """`search` lists the schema files of a target that the provider has."""
    files: dict[Path, ir.File] = {}
    sources: dict[Path, PurePosixPath] = {}
    own: set[Path] = set()
    for target in targets:
        entries = [p for p in search(target) if not _extern_source(p, target, provider)]
        folders = list(filter(provider.is_folder, target.schemas))
        schema = compile_files(entries, target.search_path, folders, provider)
        files.update(schema.files)
        roots = [path if path in folders else path.parent for path in target.schemas]
        for path, source in sources_below(schema, Roots(roots, target.include)).items():
            extern_source = _extern_source(path, target, provider)
            sources[path] = extern_source or source
            if not extern_source:
                own.add(path)
    return Version(files, sources, extern=files.keys() - own)


def with_settings_of(todays: Sequence[Target], old: Target) -> Target:
    """Add today's settings to an old target, as they include the command line's."""
    return replace(
        old,
        include=sum((target.search_path for target in todays), old.search_path),
        externs=sum((target.externs for target in todays), old.externs),
        exclude=sum((target.exclude for target in todays), old.exclude),
    )


def _extern_source(
    path: Path, target: Target, provider: FileProvider
) -> PurePosixPath | None:
    """A file's path below an extern folder, following the provider's own links."""
    for extern in reversed(target.externs):
        real = provider.real_path(path), provider.real_path(extern.folder)
        for file, folder in ((path, extern.folder), real):
            if file.is_relative_to(folder):
                return PurePosixPath(*file.relative_to(folder).parts)
    return None
