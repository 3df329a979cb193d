"""The old version of the schemas, as a git revision holds it."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from fbsgen.breaking.version import Version
from fbsgen.diagnostics import SchemaError, file_error
from fbsgen.frontend import syntax
from fbsgen.frontend.loader import Loader
from fbsgen.frontend.paths import display_name
from fbsgen.frontend.provider import DISK, FileProvider
from fbsgen.project.config import read_config
from fbsgen.project.git import Repository
from fbsgen.project.target import Target
from fbsgen.project.versions.compiling import version_of, with_settings_of
from fbsgen.project.versions.revision_files import RevisionFiles


def version_at(revision: str, targets: Sequence[Target], today: Version) -> Version:
    """The same targets as a git revision has them; empty before the first commit."""
    repository = _repository(revision, targets)
    tree = repository.tree_of(revision)
    if not tree:
        return Version({}, {})
    absent = repository.not_checked_out()
    with ExitStack() as stack:
        files = RevisionFiles(repository, revision, tree, stack)
        files.add_stand_ins(today.sources)
        old = version_of(_old_targets(targets, files, absent))
        stand_ins = set(filter(files.is_stand_in, old.sources))
    for path in old.sources:
        # A file that git left out of the working tree would seem to be removed.
        if place := _absent_part(path, absent):
            raise file_error(
                display_name(place),
                "this is not checked out, so it cannot be compared",
                "widen the sparse checkout, or run 'git submodule update --init'",
            )
    return old.with_stand_ins(stand_ins)


def is_checked_out(revision: str, targets: Sequence[Target]) -> bool:
    repository = _repository(revision, targets)
    return repository.tree_of(revision) == repository.tree_of("HEAD")


def _repository(revision: str, targets: Sequence[Target]) -> Repository:
    """The repository in which to look up the revision.

    That of the working folder comes first, if it holds the schemas itself or in a
    submodule. The one nearest to the schemas comes next.
    """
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
    targets: Sequence[Target], files: RevisionFiles, absent: Collection[Path]
) -> list[Target]:
    todays = [_in_revision(target, files) for target in targets]
    configured = _configured(targets[0].config, files)
    old = [with_settings_of(todays, target) for target in configured] or todays
    for target in old:
        _check_roots(target, files)
    old = list(map(_without_new_roots, old))
    moved = tuple(dict.fromkeys(_moved_schemas(targets, old, files, absent)))
    old.append(_without_new_roots(replace(old[0], schemas=moved)))
    return [target for target in old if target.schemas]


def _in_revision(target: Target, files: RevisionFiles) -> Target:
    exclude = tuple(
        replace(rule, folder=rule.folder and files.place_of(rule.folder))
        for rule in target.exclude
    )
    return replace(target.relocated(files.place_of), exclude=exclude, provider=files)


def _configured(config: Path | None, files: RevisionFiles) -> list[Target]:
    """The targets in the revision's own version of the config, if it has one."""
    path = config and files.place_of(config)
    if not (path and files.is_file(path)) or files.is_stand_in(path):
        return []
    return [_in_revision(t, files) for t in read_config(path, files).targets]


def _without_new_roots(target: Target) -> Target:
    """Leave out the files that the revision lacks, and its folders with no schema."""

    def is_old(root: Path) -> bool:
        if target.provider.is_folder(root):
            return bool(target.schemas_at(root))
        return target.provider.is_file(root)

    return replace(target, schemas=tuple(filter(is_old, target.schemas)))


def _check_roots(target: Target, files: RevisionFiles) -> None:
    """Refuse schemas whose old version is out of reach, or they would pass for new."""
    for root in target.schemas:
        real = files.check_available(root)
        if not (real.is_relative_to(files.top) or files.has(real)):
            message = "this is outside the repository, so it cannot be compared"
            raise file_error(files.name_of(root), message)
        if files.missing_submodules and files.is_folder(root):
            _check_submodules_below(root, target, files)


def _check_submodules_below(root: Path, target: Target, files: RevisionFiles) -> None:
    """Refuse a missing submodule that the search would enter, even through a link."""
    for folder, _ in target.search(root, ".fbs"):
        for path in (folder / name for name in files.names_in(folder)):
            real = files.real_path(path)
            # Only its name can tell whether a link into a submodule leads to a folder.
            may_be_folder = real in files.missing_submodules or not real.suffix
            if may_be_folder and target.is_searched(path / "any.fbs", root):
                files.check_available(path)


def _moved_schemas(
    targets: Sequence[Target],
    old: Sequence[Target],
    files: RevisionFiles,
    absent: Collection[Path],
) -> Iterator[Path]:
    """The old places of schemas that have since moved into the targets.

    A file has moved if it is gone, and a new one has its name or one of its types.
    If a whole folder has moved, all of it counts, so that a file lost on the way shows.
    """
    covered = {path for t in old for root in t.schemas for path in t.schemas_at(root)}
    # This search leaves out whatever any of the old targets excludes.
    schemas_at = with_settings_of(old, old[0]).schemas_at

    def is_gone(path: Path) -> bool:
        return not (
            path in covered or os.path.exists(path) or _absent_part(path, absent)
        )

    gone = sorted(filter(is_gone, schemas_at(files.top)))
    if not gone:
        return
    new = [
        (root, path)
        for target in targets
        for root in target.schemas
        for path in target.schemas_at(root)
        if not files.has(files.place_of(path))
    ]
    new_names = {name for _, path in new for name in _names_of(path, DISK)}
    new_sources = {path.relative_to(root).parts for root, path in new if path != root}
    moved = [path for path in gone if new_names and new_names & _names_of(path, files)]
    folders = {
        folder
        for path in moved
        for folder in path.parents
        if path.relative_to(folder).parts in new_sources
        and folder.is_relative_to(files.top)
    }
    whole = {f for f in folders if all(map(is_gone, schemas_at(f)))}
    yield from sorted(whole)
    yield from (path for path in moved if whole.isdisjoint(path.parents))


def _names_of(path: Path, provider: FileProvider) -> set[str]:
    """A file's own name, and the names of the types that it declares."""
    names = {path.name}
    with suppress(SchemaError):
        for item in Loader(provider, keep_cut_short=True).parse(path).tree.statements:
            if isinstance(item, syntax.Compound | syntax.Enum):
                names.add(item.name.text)
    return names


def _absent_part(path: Path, absent: Collection[Path]) -> Path | None:
    """The file itself, or the folder above it, that is not checked out."""
    return next((place for place in (path, *path.parents) if place in absent), None)
