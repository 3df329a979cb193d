"""The little that fbsgen asks of git."""

import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fbsgen.diagnostics import file_error, reason

SYMBOLIC_LINK = "120000"
SUBMODULE = "160000"

# Git sets these for a hook. They hold only in the folder where the hook starts.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")


@dataclass(frozen=True)
class Repository:
    top: Path
    git_dir: Path
    # The index of the commit that a hook is running for.
    index: Path | None = None

    @classmethod
    def around(cls, path: Path) -> "Repository | None":
        start = next(filter(os.path.isdir, (path, *path.parents)))
        found = cls._find(start, _plain_environment())
        # With GIT_DIR alone, git takes any working folder for the top of the tree.
        if "GIT_DIR" in os.environ and (not found or "GIT_WORK_TREE" in os.environ):
            named = cls._find(Path.cwd(), os.environ)
            if named and named._prevails_over(found, start.resolve()):
                found = named
        if found and "GIT_INDEX_FILE" in os.environ:
            index = (found.top / os.environ["GIT_INDEX_FILE"]).resolve()
            if index.parent == found.git_dir:
                return replace(found, index=index)
        return found

    @classmethod
    def _find(cls, folder: Path, environment: Mapping[str, str]) -> "Repository | None":
        arguments = "rev-parse", "--show-toplevel", "--absolute-git-dir"
        done = _git(folder, environment, *arguments)
        if done.returncode:
            return None
        top, git_dir = os.fsdecode(done.stdout).split("\n")[:2]
        return cls(Path(top).resolve(), Path(git_dir).resolve())

    def _prevails_over(self, found: "Repository | None", folder: Path) -> bool:
        """Whether GIT_DIR should win over the repository found by searching upward."""
        if not folder.is_relative_to(self.top):
            return False
        return not found or (
            found.git_dir != self.git_dir and self.top.is_relative_to(found.top)
        )

    def object_of(self, name: str) -> str | None:
        done = self._try("rev-parse", "--verify", "--quiet", "--end-of-options", name)
        return None if done.returncode else done.stdout.decode().strip()

    def tree_of(self, revision: str) -> str | None:
        return self.object_of(f"{revision}^{{tree}}")

    def is_shallow(self) -> bool:
        return self._run("rev-parse", "--is-shallow-repository").strip() == b"true"

    def entries(self, tree: str) -> dict[Path, tuple[str, str]]:
        """The mode and object id of each file, link and submodule, by its path."""
        entries = {}
        for line in self._lines("ls-tree", "-r", "-z", "--full-tree", tree):
            details, _, name = line.partition("\t")
            mode, _, object_id = details.split()
            path = self.top / name
            if ".." not in path.parts and path.is_relative_to(self.top):
                entries[path] = mode, object_id
        return entries

    @contextmanager
    def object_reader(self) -> Iterator[Callable[[str], bytes]]:
        """A function that reads an object by its id. One git process serves them all."""
        folder, environment = self._surroundings()
        process = subprocess.Popen(
            ["git", "cat-file", "--batch"],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

        def read(object_id: str) -> bytes:
            assert process.stdin and process.stdout
            # If git has quit, the missing answer is reported below.
            with suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), f"{object_id}\n".encode())
            # Git answers with the line "ID TYPE SIZE", the content and a line break.
            size = process.stdout.readline().strip().rpartition(b" ")[2]
            data = process.stdout.read(int(size) + 1) if size.isdigit() else b""
            if not size.isdigit() or len(data) <= int(size):
                raise file_error(self.top, f"git does not have the object {object_id}")
            return data[:-1]

        with process:
            yield read

    def submodule(self, path: Path, tree: str, commit: str) -> "Repository | None":
        """The submodule that `tree` has at `path`, if this clone has its commit."""
        stores = [path / ".git"]
        # Git stores a submodule's objects under its name in .gitmodules, and keeps
        # them there after the submodule has been moved or removed.
        settings = self._try("config", "-z", "--list", "--blob", f"{tree}:.gitmodules")
        for setting in os.fsdecode(settings.stdout).split("\0"):
            key, _, value = setting.partition("\n")
            if key.endswith(".path") and self.top / value == path:
                name = key.removeprefix("submodule.").removesuffix(".path")
                stores.append(self.git_dir / "modules" / name)
        found = (Repository(path, store) for store in stores if store.exists())
        return next((r for r in found if r.tree_of(commit)), None)

    def untracked(self, paths: Iterable[Path]) -> list[Path]:
        """The paths that a commit would leave out, though git does not ignore them."""
        return sorted(self._paths("--others", "--exclude-standard").intersection(paths))

    def unversioned(self, paths: Iterable[Path]) -> set[Path]:
        """The paths that no commit will hold: ignored, outside, or in another clone."""
        rest = set(paths) - self._paths("--cached", "--others", "--exclude-standard")
        for path in self._submodule_paths() if rest else ():
            inside = {file for file in rest if file.is_relative_to(path)}
            if inside and (path / ".git").exists():
                rest -= inside - Repository(path, path / ".git").unversioned(inside)
        return rest

    def not_checked_out(self) -> set[Path]:
        """Empty submodules, and the files that a sparse checkout leaves out."""
        lines = self._lines("ls-files", "-z", "-t")
        skipped = (self.top / line[2:] for line in lines if line.startswith("S "))
        absent = {path for path in skipped if not os.path.lexists(path)}
        for path in self._submodule_paths():
            if (path / ".git").exists():
                absent |= Repository(path, path / ".git").not_checked_out()
            else:
                absent.add(path)
        return absent

    def _submodule_paths(self) -> list[Path]:
        lines = self._lines("ls-files", "-z", "--stage")
        names = (line.partition("\t")[2] for line in lines if line[:6] == SUBMODULE)
        return [self.top / name for name in names]

    def _paths(self, *options: str) -> set[Path]:
        return {self.top / name for name in self._lines("ls-files", "-z", *options)}

    def _lines(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._run(*arguments)).split("\0")[:-1]

    def _run(self, *arguments: str) -> bytes:
        done = self._try(*arguments)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise file_error(self.top, f"'git {arguments[0]}' failed here: {cause}")
        return done.stdout

    def _try(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        return _git(*self._surroundings(), *arguments)

    def _surroundings(self) -> tuple[Path, dict[str, str]]:
        """The working folder and the environment that make git use this repository."""
        # A submodule that was removed has objects still, but no working tree.
        folder = self.top if self.top.is_dir() else self.git_dir
        environment = _plain_environment()
        environment |= {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(folder)}
        if self.index:
            environment["GIT_INDEX_FILE"] = str(self.index)
        return folder, environment


def _plain_environment() -> dict[str, str]:
    return {name: text for name, text in os.environ.items() if name not in _LOCATIONS}


def _git(
    folder: Path, environment: Mapping[str, str], *arguments: str
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise file_error("git", f"cannot run the program: {reason(error)}") from None
