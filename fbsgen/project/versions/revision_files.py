"""The file provider that reads a git revision."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from fbsgen.diagnostics import file_error
from fbsgen.frontend.provider import DISK
from fbsgen.project.git import SUBMODULE, SYMBOLIC_LINK, Repository

# As on Linux, a path that takes more links than this is a loop, and leads nowhere.
_MAX_LINKS = 40


class RevisionFiles:
    """Shows each file of a revision at the path where a checkout would put it.

    Git has no old version of a file that it does not hold, such as one outside the
    repository. Today's file is read instead, and is called a stand-in.
    """

    def __init__(
        self, repository: Repository, revision: str, tree: str, stack: ExitStack
    ) -> None:
        """The files can be read until `stack` is closed."""
        self.top = repository.top
        self._repository = repository
        self._revision = revision
        # For each file and each link, a function that fetches its content.
        self._readers: dict[Path, Callable[[], bytes]] = {}
        self._links: dict[Path, Callable[[], bytes]] = {}
        # Today's file for each place in the revision at which it stands in.
        self._stand_ins: dict[Path, Path] = {}
        # The submodules whose commits are not in this clone, each with its commit.
        self.missing_submodules: dict[Path, str] = {}
        # The names of all that lies directly in each folder.
        self._folders: dict[Path, list[str]] = {}
        self._add_name(self.top)
        self._folders[self.top] = []
        self._add_tree(repository, tree, stack)

    def _add_tree(self, repository: Repository, tree: str, stack: ExitStack) -> None:
        # A submodule of which nothing is read needs no git process.
        reader = cache(lambda: stack.enter_context(repository.object_reader()))

        def read(object_id: str) -> bytes:
            return reader()(object_id)

        for path, (mode, object_id) in repository.entries(tree).items():
            if mode != SUBMODULE:
                self._add_name(path)
                if mode == SYMBOLIC_LINK:
                    self._links[path] = cache(partial(read, object_id))
                else:
                    self._readers[path] = partial(read, object_id)
            elif submodule := repository.submodule(path, tree, object_id):
                self._add_tree(submodule, object_id, stack)
            else:
                self._add_name(path)
                self.missing_submodules[path] = object_id

    def _add_name(self, path: Path) -> None:
        """List a path in its folder, and each new folder in the one above it."""
        for place in (path, *path.parents)[:-1]:
            is_known = place.parent in self._folders
            self._folders.setdefault(place.parent, []).append(place.name)
            if is_known:
                break

    def add_stand_ins(self, files: Iterable[Path]) -> None:
        """Add those of today's files that git holds neither now nor in the revision."""
        today = {file: DISK.real_path(file) for file in files}
        unversioned = self._repository.unversioned(today.values())
        for file in (file for file in today if today[file] in unversioned):
            place = self.real_path(DISK.real_path(file.parent) / file.name)
            rivals = self.real_path(file), place, *place.parents
            if self._readers.keys().isdisjoint(rivals) and place not in self._stand_ins:
                self._stand_ins[place] = file
                self._add_name(place)

    def read(self, path: Path, limit: int) -> bytes:
        real = self.check_available(path)
        if real in self._readers:
            return self._readers[real]()[:limit]
        if self.is_stand_in(path):
            return DISK.read(self._stand_ins.get(real, real), limit)
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))

    def is_file(self, path: Path) -> bool:
        """Raises `SchemaError` if that is unknown, as in a missing submodule.

        Saying no would let an include fall through to another file of its name.
        """
        return self.check_available(path) in self._readers or self.is_stand_in(path)

    def is_folder(self, path: Path) -> bool:
        return self.real_path(path) in self._folders

    def real_path(self, path: Path) -> Path:
        real, pending, links_left = Path(), list(reversed(path.parts)), _MAX_LINKS
        while pending:
            step = real / pending.pop()
            if step.name == ".." and self._can_leave(real):
                real = real.parent
            elif links_left and (target := self._link_target(step)):
                links_left -= 1
                pending += reversed(Path(target).parts)
            else:
                real = step
        return real

    def _can_leave(self, folder: Path) -> bool:
        """Whether ".." leads out of it, which it only does if the folder exists."""
        is_outside = not folder.is_relative_to(self.top)
        return folder in self._folders or (is_outside and DISK.is_folder(folder))

    def _link_target(self, path: Path) -> str | None:
        if path.is_relative_to(self.top):
            return os.fsdecode(self._links[path]()) if path in self._links else None
        return os.readlink(path) if os.path.islink(path) else None

    def names_in(self, folder: Path) -> list[str]:
        return self._folders.get(self.real_path(folder), [])

    def name_of(self, path: Path) -> str:
        if path.is_relative_to(self.top) and not self.is_stand_in(path):
            return f"{self._revision}:{path.relative_to(self.top).as_posix()}"
        return DISK.name_of(path)

    def is_stand_in(self, path: Path) -> bool:
        real = self.real_path(path)
        is_outside = not real.is_relative_to(self.top)
        return real in self._stand_ins or (is_outside and DISK.is_file(real))

    def has(self, path: Path) -> bool:
        """Whether there is a file, a folder or a link at the path."""
        is_listed = path.name in self.names_in(path.parent)
        return is_listed or self.is_folder(path)

    def walk(self, folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
        real = self.real_path(folder)
        names = dict.fromkeys(self.names_in(real))
        folders = [name for name in names if self._leads_to_a_folder(real / name)]
        files = [name for name in names if not self._leads_to_a_folder(real / name)]
        yield str(folder), folders, files
        for name in folders:
            # As on disk, a link to a folder is listed, but not entered.
            if real / name in self._folders:
                yield from self.walk(folder / name)

    def _leads_to_a_folder(self, path: Path) -> bool:
        """As `is_folder`, but quicker, for a path whose own folder is a real one."""
        return self.is_folder(path) if path in self._links else path in self._folders

    def place_of(self, path: Path) -> Path:
        """Where the revision has what lies at this path today.

        That is the same path, unless it leads through a link that the revision lacks.
        """
        is_known = self.has(path) or self._missing_submodule(self.real_path(path))
        return (
            path if is_known and path.is_relative_to(self.top) else DISK.real_path(path)
        )

    def check_available(self, path: Path) -> Path:
        """Return the real path, or refuse it if it leads into a missing submodule."""
        real = self.real_path(path)
        if submodule := self._missing_submodule(real):
            commit = self.missing_submodules[submodule]
            raise file_error(
                self.name_of(submodule),
                f"the commit {commit[:12]} of this submodule is not here;"
                " run 'git submodule update --init --recursive', and fetch it",
            )
        return real

    def _missing_submodule(self, real: Path) -> Path | None:
        return next(filter(real.is_relative_to, self.missing_submodules), None)
