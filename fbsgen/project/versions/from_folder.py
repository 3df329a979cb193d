"""The old version of the schemas, as a file or a folder holds it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fbsgen.breaking.version import Version
from fbsgen.codegen.common.includes import reachable
from fbsgen.codegen.python.package import files_used_by
from fbsgen.frontend.paths import absolute
from fbsgen.project.config import read_config
from fbsgen.project.target import Target
from fbsgen.project.versions.compiling import version_of, with_settings_of


def version_in(path: Path, targets: Sequence[Target], today: Version) -> Version:
    """The same targets as a file or a folder has them.

    A file that today's version reads too would be compared with itself, so it is
    marked as a stand-in. An extern file whose types are not used holds none of our data.
    """
    old = version_of(_project_in(path, targets) or [_schemas_in(path, targets)])
    todays = {file.resolve() for file in today.sources}
    schema, own = old.schema, [file for file in old.sources if file not in old.extern]
    used = reachable(own, lambda file: files_used_by(schema.files[file], schema))
    return old.with_stand_ins({f for f in used if f.resolve() in todays})


def _project_in(path: Path, targets: Sequence[Target]) -> list[Target]:
    """The targets of a folder that is a copy of the whole project."""
    config = targets[0].config
    if not (config and os.path.isfile(path / config.name)):
        return []

    def in_copy(folder: Path) -> Path:
        copy = _beside(folder, config.parent, path)
        return copy if os.path.isdir(copy) else folder

    todays = [
        replace(
            target.relocated(in_copy),
            exclude=tuple(rule.moved(config.parent, path) for rule in target.exclude),
        )
        for target in targets
    ]
    return [
        with_settings_of(todays, t) for t in read_config(path / config.name).targets
    ]


def _schemas_in(path: Path, targets: Sequence[Target]) -> Target:
    """One target for a file or a folder that is a copy of the schemas alone."""
    roots = [root for target in targets for root in target.root_folders()]
    old_root = path if os.path.isdir(path) else path.parent

    def in_copy(folder: Path) -> Path:
        copies = (copy for root in roots for copy in _copies(folder, root, old_root))
        return next(filter(os.path.isdir, copies), folder)

    # One target's schemas may be extern to another, but here they are all compared.
    externs = [
        e for t in targets for e in t.externs if not any(map(e.source_of, roots))
    ]
    externs += [replace(extern, folder=in_copy(extern.folder)) for extern in externs]
    include = [folder for target in targets for folder in target.search_path]
    exclude = [rule for target in targets for rule in target.exclude]
    exclude += [rule.moved(root, path) for rule in exclude for root in roots]
    return Target(
        (path,),
        targets[0].output,
        # Today's folders come last, in case a copy lacks some of their files.
        (*map(in_copy, include), *include),
        externs=tuple(extern for extern in externs if not extern.source_of(path)),
        exclude=tuple(exclude),
    )


def _copies(folder: Path, root: Path, old_root: Path) -> Iterator[Path]:
    """Where the old version of an include folder may be, given that of a root."""
    if folder.is_relative_to(old_root) and not root.is_relative_to(old_root):
        return
    # With v1/schemas for v2/schemas, v1/third stands for v2/third.
    if (beside := _beside(folder, root, old_root)) != folder:
        yield beside
    # With v1 for the whole working folder, v1/third stands for third.
    if folder.is_relative_to(Path.cwd()) and folder != Path.cwd():
        yield old_root / folder.relative_to(Path.cwd())


def _beside(path: Path, folder: Path, copy: Path) -> Path:
    """Take the way from `folder` to `path`, but starting at `copy`."""
    if path.anchor != folder.anchor:
        return path
    return absolute(copy / os.path.relpath(path, folder))
