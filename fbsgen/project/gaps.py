"""Refuses a comparison for which either version is not all there."""

import os
from collections.abc import Collection
from pathlib import Path

from fbsgen.diagnostics import file_error
from fbsgen.frontend.paths import display_name
from fbsgen.project.snapshot import Snapshot, included_names
from fbsgen.project.target import Target


def check_present(path: Path, absent: Collection[Path]) -> None:
    """A file that git left out of the working tree would seem to be removed."""
    for place in (path, *path.parents):
        if place in absent:
            raise file_error(
                display_name(place),
                "this is not checked out, so it cannot be compared",
                "widen the sparse checkout, or run 'git submodule update --init'",
            )


def check_copied(path: Path, snapshot: Snapshot) -> None:
    if gap := snapshot.gap_at(path):
        raise file_error(snapshot.name_of(gap), snapshot.gaps[gap])


def check_roots(target: Target, snapshot: Snapshot) -> None:
    """Schemas that could not be copied must not pass for new ones."""
    for root in target.schemas:
        check_copied(root, snapshot)
        real = Path(os.path.realpath(root))
        if not (real.is_relative_to(snapshot.top) or real.exists()):
            message = "this is outside the repository, so it cannot be compared"
            raise file_error(snapshot.name_of(root), message)
        for gap in snapshot.gaps:
            if gap.is_relative_to(real):
                path = root / gap.relative_to(real)
                schema = path if snapshot.is_link(gap) else path / "any.fbs"
                if _is_searched(schema, root, target):
                    check_copied(gap, snapshot)


def _is_searched(path: Path, root: Path, target: Target) -> bool:
    is_hidden = any(name.startswith(".") for name in path.relative_to(root).parts)
    is_excluded = any(rule.covers(path, root) for rule in target.exclude)
    return path.suffix == ".fbs" and not (is_hidden or is_excluded)


def check_includes(target: Target, snapshot: Snapshot) -> None:
    """A file that could not be copied must not give way to another of its name."""
    queue = target.own_schemas()
    seen = set(map(os.path.realpath, queue))
    for file in queue:
        check_copied(file, snapshot)
        for name in included_names(text_of(file)):
            for folder in (file.parent, *target.search_path, *target.root_folders()):
                check_copied(path := folder / name, snapshot)
                if os.path.isfile(path):
                    if os.path.realpath(path) not in seen:
                        seen.add(os.path.realpath(path))
                        queue.append(path)
                    break


def text_of(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
