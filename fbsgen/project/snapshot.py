"""The schemas of a git revision, copied into a scratch folder."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from fbsgen.frontend.paths import absolute, display_name
from fbsgen.project.git import SUBMODULE, SYMBOLIC_LINK, Repository

_INCLUDE = re.compile(rb"""include\s*(?:(?://.*|/\*.*?\*/)\s*)*["']([^"'\n]+)["']""")


def included_names(text: bytes) -> list[str]:
    """What a schema may include. A match in a comment does no harm."""
    return [os.fsdecode(name).replace("\\", "/") for name in _INCLUDE.findall(text)]


_SCHEMA_SUFFIXES = (".fbs", ".bfbs")


class Snapshot:
    """The folder stands for the root of the file system, not of the repository.

    So a link or an include that leaves the repository stays within the folder, and
    does not come upon today's files.
    """

    def __init__(self, repository: Repository, revision: str, folder: Path) -> None:
        self.repository = repository
        self.revision = revision
        self._folder = folder
        self.top = self.mirror(repository.top)
        # What the revision has, but could not be copied, and why.
        self.gaps: dict[Path, str] = {}
        self._stand_ins: set[Path] = set()
        self._files: dict[str, list[tuple[Repository, Path, str]]] = defaultdict(list)
        self._links: dict[Path, Path] = {}

    def check_out(self, tree: str, config_name: str) -> None:
        """Copy the schemas, the files that they may include, and the configs."""
        self.top.mkdir(parents=True, exist_ok=True)
        self._list(self.repository, tree)
        link_targets = defaultdict(set)
        for link, target in self._links.items():
            link_targets[link.name].add(target.name)
        names = {
            n for n in (*self._files, *link_targets) if n.endswith(_SCHEMA_SUFFIXES)
        }
        names.add(config_name)
        while names:
            linked = {target for n in names for target in link_targets.pop(n, ())}
            names = self._copy_files(names) | linked
        self._make_links()

    def add_stand_ins(self, files: Iterable[Path]) -> None:
        """Copy those of today's files that git cannot have another version of."""
        files = list(files)
        unversioned = self.repository.unversioned(file.resolve() for file in files)
        for file in files:
            if file.resolve() in unversioned:
                copy = _real(self.mirror(file.parent.resolve() / file.name))
                if not any(map(Path.is_file, (self.mirror(file), copy, *copy.parents))):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, copy)
                    self._stand_ins.add(copy)

    def is_stand_in(self, path: Path) -> bool:
        """Whether it is today's file: a copy, or one included by its absolute path."""
        return _real(path) in self._stand_ins or not path.is_relative_to(self._folder)

    def gap_at(self, path: Path) -> Path | None:
        """The gap that a path leads into, if it does."""
        real = _real(path) if self.gaps else path
        return next((p for p in (real, *real.parents) if p in self.gaps), None)

    def mirror(self, path: Path) -> Path:
        if path.is_relative_to(self._folder):
            return path
        return self._folder.joinpath("root", *path.parts[1:])

    def in_copy(self, path: Path) -> Path:
        """The place of today's path. Links that the revision lacks are followed."""
        copy = self.mirror(path)
        is_known = os.path.lexists(copy) or self.gap_at(copy)
        return copy if is_known else self.mirror(_real(path))

    def today(self, path: Path) -> Path:
        root = self._folder / "root"
        if path.is_relative_to(root):
            return self.repository.top.anchor / path.relative_to(root)
        return path

    def name_of(self, path: Path) -> str:
        if path.is_relative_to(self.top) and not self.is_stand_in(path):
            return f"{self.revision}:{path.relative_to(self.top).as_posix()}"
        return display_name(self.today(path))

    def _list(self, repository: Repository, tree: str) -> None:
        entries = repository.entries(tree)
        links = [path for path, entry in entries.items() if entry.mode == SYMBOLIC_LINK]
        texts = repository.contents([entries[path].object_id for path in links])
        for path, text in zip(links, texts, strict=True):
            target = absolute(path.parent / os.fsdecode(text))
            self._links[self.mirror(path)] = self.mirror(target)
        for path, entry in entries.items():
            if entry.mode == SUBMODULE:
                self._list_submodule(repository, tree, path, entry.object_id)
            elif entry.mode != SYMBOLIC_LINK:
                self._files[path.name].append((repository, path, entry.object_id))

    def _list_submodule(
        self, parent: Repository, tree: str, path: Path, commit: str
    ) -> None:
        if submodule := parent.submodule(path, tree, commit):
            self._list(submodule, commit)
        else:
            self.gaps[self.mirror(path)] = (
                f"the commit {commit[:12]} of this submodule is not here;"
                " run 'git submodule update --init --recursive', and fetch it"
            )

    def _copy_files(self, names: Collection[str]) -> set[str]:
        """Copy all files with these names, and return the names that they include."""
        included = set()
        for path, text in self._take_files(names):
            copy = self.mirror(path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text)
            included |= {name.rpartition("/")[2] for name in included_names(text)}
        return included

    def _take_files(self, names: Collection[str]) -> Iterator[tuple[Path, bytes]]:
        wanted: dict[Repository, dict[Path, str]] = defaultdict(dict)
        for name in names:
            for repository, path, object_id in self._files.pop(name, ()):
                wanted[repository][path] = object_id
        for repository, ids in wanted.items():
            yield from zip(ids, repository.contents(list(ids.values())), strict=True)

    def _make_links(self) -> None:
        # Links come last, so that no file of the revision is written through one.
        for link in self._links:
            link.parent.mkdir(parents=True, exist_ok=True)
        for link, target in self._links.items():
            try:
                link.symlink_to(target, target_is_directory=target.is_dir())
            except (OSError, NotImplementedError):
                self.gaps[link] = "this is a symbolic link, and none can be made here"

    def is_link(self, path: Path) -> bool:
        return path in self._links


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this takes a loop of links."""
    return Path(os.path.realpath(path))
