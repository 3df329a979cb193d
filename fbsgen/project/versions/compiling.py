"""Compiles some targets into one version, from today's files or from older ones."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from fbsgen import ir
from fbsgen.breaking.version import Version
from fbsgen.codegen.python.placement import Roots, sources_below
from fbsgen.frontend.compiler import compile_files
from fbsgen.project.target import Target


def version_of(targets: Sequence[Target]) -> Version:
    files: dict[Path, ir.File] = {}
    sources: dict[Path, PurePosixPath] = {}
    own: set[Path] = set()
    chosen: set[Path] = set()
    for target in targets:
        paths = target.own_schemas()
        chosen.update(paths)
        schema = compile_files(
            paths, target.search_path, target.folders, target.provider
        )
        files.update(schema.files)
        roots = Roots(target.root_folders(), target.include)
        for path, source in sources_below(schema, roots).items():
            sources[path] = target.extern_source(path) or source
        own.update(path for path in schema.files if not target.extern_source(path))
    return Version(files, sources, extern=files.keys() - own, chosen=chosen)


def with_settings_of(todays: Sequence[Target], old: Target) -> Target:
    """Add today's settings to an old target, as they include the command line's."""
    return replace(
        old,
        include=sum((target.search_path for target in todays), old.search_path),
        externs=sum((target.externs for target in todays), old.externs),
        exclude=sum((target.exclude for target in todays), old.exclude),
    )
