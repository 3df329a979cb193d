"""One version of a set of schemas, from the working tree or from git."""

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from fbsgen import ir
from fbsgen.breaking.version import Version
from fbsgen.codegen.python.placement import Roots, place_externs, sources_below
from fbsgen.diagnostics import file_error, reason
from fbsgen.frontend.compiler import compile_files
from fbsgen.frontend.paths import display_name
from fbsgen.project.config import FILE_NAME, read_config
from fbsgen.project.git import SYMBOLIC_LINK, Repository
from fbsgen.project.target import Target, schema_files, schemas_below

_INCLUDED_NAME = re.compile(rb"""include\s*["'](?:[^"'\n]*[/\\])?([^"'/\\\n]+)["']""")

_DECLARED_NAME = re.compile(rb"\b(?:table|struct|enum|union)\s+(\w+)\s*[:({]")


def version_of(
    targets: Sequence[Target], name_of: Callable[[Path], str] = display_name
) -> Version:
    files: dict[Path, ir.File] = {}
    sources: dict[Path, PurePosixPath] = {}
    own: set[Path] = set()
    for target in targets:
        schema = compile_files(
            target.own_schemas(), target.search_path, name_of, target.folders
        )
        files.update(schema.files)
        externs = place_externs(schema.files, target.externs)
        own |= schema.files.keys() - externs
        sources |= sources_below(schema, Roots(target.root_folders(), target.include))
        sources |= {path: place.source for path, place in externs.items()}
    return Version(files, sources, extern=files.keys() - own)


def version_in(path: Path, targets: Sequence[Target]) -> Version:
    """The same targets as a file or a folder has them."""
    roots = [root for target in targets for root in target.root_folders()]
    # The folder of one target may be extern to another.
    externs = [
        e for t in targets for e in t.externs if not any(map(e.source_of, roots))
    ]
    # An extern folder among the schemas has its old version among theirs.
    copies = [
        replace(extern, folder=path / extern.folder.relative_to(root))
        for extern in externs
        for root in roots
        if extern.folder.is_relative_to(root)
    ]
    include = [extern.folder for extern in copies]
    include += [folder for target in targets for folder in target.search_path]
    outside = [extern for extern in externs if not extern.source_of(path)]
    old = Target((path,), targets[0].output, tuple(include), None, (*copies, *outside))
    exclude = [rule for target in targets for rule in target.exclude]
    exclude += [rule.moved(root, path) for rule in exclude for root in roots]
    return version_of([replace(old, exclude=tuple(exclude))])


def version_at(revision: str, targets: Sequence[Target]) -> Version:
    """The same targets as a git revision has them; empty before the first commit."""
    repository = Repository.around(targets[0].config or targets[0].schemas[0])
    tree = repository.tree_of(revision) if repository else None
    if repository and not tree and revision == "HEAD":
        return Version({}, {})
    if not (repository and tree):
        raise file_error(revision, "this is not a file, a folder or a git revision")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder).resolve()
        try:
            _check_out(repository, tree, copy)
        except OSError as error:
            raise file_error(
                revision, f"cannot copy its schemas: {reason(error)}"
            ) from None

        def name_of(path: Path) -> str:
            if path.is_relative_to(copy):
                return f"{revision}:{path.relative_to(copy).as_posix()}"
            return display_name(path)

        return version_of(_old_targets(targets, repository.top, copy), name_of)


def _check_out(repository: Repository, tree: str, copy: Path) -> None:
    """Copy the schemas, the files that they may include, and the configs."""
    files = repository.files(tree)
    links = [path for path, (mode, _) in files.items() if mode == SYMBOLIC_LINK]
    by_name = defaultdict(list)
    for path in files.keys() - links:
        by_name[PurePosixPath(path).name].append(path)
    names = {name for name in by_name if name.endswith(".fbs") or name == FILE_NAME}
    while paths := [path for name in names for path in by_name.pop(name, ())]:
        names = set()
        for path, data in zip(paths, repository.contents([files[p][1] for p in paths])):
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            (copy / path).write_bytes(data)
            names.update(
                n.decode(errors="replace") for n in _INCLUDED_NAME.findall(data)
            )
    # Links come last, so that nothing is ever written through one.
    for path in links:
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
    for path, data in zip(links, repository.contents([files[p][1] for p in links])):
        (copy / path).symlink_to(data.decode(errors="replace"))


def _old_targets(targets: Sequence[Target], top: Path, copy: Path) -> list[Target]:
    def in_copy(path: Path) -> Path:
        return copy / path.relative_to(top) if path.is_relative_to(top) else path

    config = targets[0].config
    old: Sequence[Target] = ()
    if config and in_copy(config).exists():
        old = read_config(in_copy(config)).targets
    old = old or tuple(
        replace(
            t,
            schemas=tuple(map(in_copy, t.schemas)),
            include=tuple(map(in_copy, t.include)),
            externs=tuple(replace(e, folder=in_copy(e.folder)) for e in t.externs),
        )
        for t in targets
    )
    # What git does not hold, such as a submodule, is taken as it is today.
    today = tuple(folder for target in targets for folder in target.search_path)
    externs = tuple(extern for target in targets for extern in target.externs)
    exclude = tuple(rule.moved(top, copy) for t in targets for rule in t.exclude)
    old = [replace(t, exclude=t.exclude + exclude) for t in old]
    old = [
        replace(t, schemas=tuple(p for p in t.schemas if _holds_a_schema(p, t)))
        for t in old
    ]
    moved = Target(_moved_schemas(targets, old, top, copy), copy, old[0].search_path)
    return [
        replace(t, include=t.search_path + today, externs=t.externs + externs)
        for t in (*old, moved)
        if t.schemas
    ]


def _moved_schemas(
    targets: Sequence[Target], old: Sequence[Target], top: Path, copy: Path
) -> tuple[Path, ...]:
    """Files that are gone from elsewhere, and share a name or a type with a new one."""
    covered = set(schema_files(path for target in old for path in target.schemas))
    listed = [p for t in targets for p in schema_files(t.schemas, t.exclude)]
    new = (
        p
        for p in listed
        if p.is_relative_to(top) and not (copy / p.relative_to(top)).exists()
    )
    new_names = {name for path in new for name in _names_of(path)}
    gone = (
        p
        for p in sorted(schemas_below(copy))
        if not (top / p.relative_to(copy)).exists()
    )
    return tuple(
        path for path in gone if path not in covered and new_names & _names_of(path)
    )


def _names_of(path: Path) -> set[bytes]:
    """A file's own name, and the names of the types that it declares."""
    text = path.read_bytes() if path.is_file() else b""
    return {os.fsencode(path.name), *_DECLARED_NAME.findall(text)}


def _holds_a_schema(path: Path, target: Target) -> bool:
    return any(schemas_below(path, target.exclude)) if path.is_dir() else path.exists()
