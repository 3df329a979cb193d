"""The version of a set of schemas that a git revision holds."""

import os
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fbsgen.breaking.version import Version
from fbsgen.diagnostics import SchemaError, file_error, reason
from fbsgen.frontend.paths import display_name
from fbsgen.project.config import FILE_NAME, read_config
from fbsgen.project.gaps import (
    check_copied,
    check_includes,
    check_present,
    check_roots,
    text_of,
)
from fbsgen.project.git import Repository
from fbsgen.project.snapshot import Snapshot
from fbsgen.project.target import Target, schema_files, schemas_below
from fbsgen.project.versions import version_of

_DECLARED_NAME = re.compile(rb"\b(?:table|struct|enum|union)\s+(\w+)\s*[:({]")


def version_at(revision: str, targets: Sequence[Target], today: Version) -> Version:
    """The same targets as a git revision has them; empty before the first commit."""
    repository = _repository(revision, targets)
    tree = repository.tree_of(revision)
    if not tree:
        return Version({}, {})
    config = targets[0].config
    absent = repository.not_checked_out()
    with tempfile.TemporaryDirectory() as folder:
        snapshot = Snapshot(repository, revision, Path(folder).resolve())
        try:
            snapshot.check_out(tree, config.name if config else FILE_NAME)
            snapshot.add_stand_ins(today.sources)
            old_targets = _old_targets(targets, snapshot, absent)
        except OSError as error:
            message = f"cannot copy its schemas: {reason(error)}"
            raise file_error(revision, message) from None
        old = version_of(old_targets, snapshot.name_of)
        for path in map(snapshot.today, old.sources):
            check_present(path, absent)
        return old.with_stand_ins(set(filter(snapshot.is_stand_in, old.sources)))


def is_checked_out(revision: str, targets: Sequence[Target]) -> bool:
    repository = _repository(revision, targets)
    return repository.tree_of(revision) == repository.tree_of("HEAD")


def _repository(revision: str, targets: Sequence[Target]) -> Repository:
    """The working folder's, if it holds the schemas, be it through a submodule."""
    first = targets[0].config or targets[0].own_schemas()[0]
    here, nearest = Repository.around(Path.cwd()), Repository.around(first)
    if here and here != nearest and here.unversioned([first.resolve()]):
        here = None
    candidates = [repository for repository in (here, nearest) if repository]
    for repository in candidates:
        if repository.tree_of(revision):
            return repository
    if candidates and revision == "HEAD" and not candidates[0].object_of("HEAD"):
        return candidates[0]
    hint = None
    if not candidates:
        hint = f"git finds no repository around '{display_name(first)}'"
    elif candidates[0].is_shallow():
        hint = "this clone is shallow; fetch the revision first"
    raise file_error(revision, "this is not a file, a folder or a git revision", hint)


def _old_targets(
    targets: Sequence[Target], snapshot: Snapshot, absent: Collection[Path]
) -> list[Target]:
    current = [_in_copy(target, snapshot) for target in targets]
    # Today's settings apply as well, as they include the command line's.
    include = tuple(folder for target in current for folder in target.search_path)
    externs = tuple(extern for target in current for extern in target.externs)
    exclude = tuple(rule for target in current for rule in target.exclude)
    old = [
        replace(
            target,
            include=target.search_path + include,
            externs=target.externs + externs,
            exclude=target.exclude + exclude,
        )
        for target in _configured(targets[0].config, snapshot)
    ] or current
    for target in old:
        check_roots(target, snapshot)
    old = [
        replace(t, schemas=tuple(p for p in t.schemas if _holds_a_schema(p, t)))
        for t in old
    ]
    moved = _moved_schemas(targets, old, snapshot, absent)
    old.append(replace(old[0], schemas=tuple(dict.fromkeys(moved))))
    for target in old if snapshot.gaps else ():
        check_includes(target, snapshot)
    return [target for target in old if target.schemas]


def _in_copy(target: Target, snapshot: Snapshot) -> Target:
    in_copy = snapshot.in_copy
    return replace(
        target,
        schemas=tuple(map(in_copy, target.schemas)),
        include=tuple(map(in_copy, target.include)),
        externs=tuple(replace(e, folder=in_copy(e.folder)) for e in target.externs),
        exclude=tuple(
            replace(rule, folder=rule.folder and in_copy(rule.folder))
            for rule in target.exclude
        ),
    )


def _configured(config: Path | None, snapshot: Snapshot) -> list[Target]:
    """The targets in the revision's own version of the config, if it has one."""
    if config is None:
        return []
    path = snapshot.in_copy(config)
    check_copied(path, snapshot)
    try:
        targets = read_config(path).targets if path.exists() else ()
    except SchemaError as error:
        name = snapshot.name_of(path)
        raise SchemaError([replace(d, file=name) for d in error.diagnostics]) from None
    # A path in it may be absolute.
    return [_in_copy(target, snapshot) for target in targets]


def _moved_schemas(
    targets: Sequence[Target],
    old: Sequence[Target],
    snapshot: Snapshot,
    absent: Collection[Path],
) -> Iterator[Path]:
    """Files that are gone from elsewhere, and share a name or a type with a new one.

    If a whole folder has moved, all of it counts, as some files may not have arrived.
    """
    new = [
        (root, path)
        for target in targets
        for root in target.schemas
        for path in (
            schemas_below(root, target.exclude) if root in target.folders else [root]
        )
        if not snapshot.in_copy(path).exists()
    ]
    new_names = {name for _, path in new for name in _names_of(path)}
    new_sources = {path.relative_to(root).parts for root, path in new if path != root}
    covered = {path for t in old for path in schema_files(t.schemas, t.exclude)}
    exclude = [rule for target in old for rule in target.exclude]

    def is_gone(path: Path) -> bool:
        today = snapshot.today(path)
        is_absent = any(place in absent for place in (today, *today.parents))
        return not (path in covered or is_absent or os.path.exists(today))

    gone = list(filter(is_gone, sorted(schemas_below(snapshot.top, exclude))))
    moved = [path for path in gone if new_names & _names_of(path)]
    folders = {
        folder
        for path in moved
        for folder in path.parents
        if path.relative_to(folder).parts in new_sources
        and folder.is_relative_to(snapshot.top)
    }
    whole = {f for f in folders if all(map(is_gone, schemas_below(f, exclude)))}
    yield from sorted(whole)
    yield from (path for path in moved if whole.isdisjoint(path.parents))


def _names_of(path: Path) -> set[bytes]:
    """A file's own name, and the names of the types that it declares."""
    return {os.fsencode(path.name), *_DECLARED_NAME.findall(text_of(path))}


def _holds_a_schema(path: Path, target: Target) -> bool:
    return any(schemas_below(path, target.exclude)) if path.is_dir() else path.exists()
