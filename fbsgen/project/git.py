"""The little that fbsgen asks of git."""

import io
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from fbsgen.diagnostics import file_error, reason

SYMBOLIC_LINK = "120000"


class Repository:
    def __init__(self, top: Path) -> None:
        self.top = top

    @classmethod
    def around(cls, path: Path) -> "Repository | None":
        # A hook's environment may name the repository relative to the working folder.
        here = Path.cwd()
        folders = (path, *path.parents)
        start = next(filter(os.path.isdir, folders))
        if "GIT_DIR" in os.environ and path.is_relative_to(here):
            start = here
        up = _git(start, "rev-parse", "--show-cdup")
        if up is None:
            return None
        return cls(Path(os.path.normpath(start / os.fsdecode(up).strip())))

    def tree_of(self, revision: str) -> str | None:
        arguments = "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}"
        found = _git(self.top, "rev-parse", *arguments)
        return found.decode().strip() if found else None

    def files(self, tree: str) -> dict[str, tuple[str, str]]:
        """The mode and the object id of each file, by its path."""
        files = {}
        for entry in self._lines("ls-tree", "-r", "-z", "--full-tree", tree):
            details, _, path = entry.partition("\t")
            mode, kind, object_id = details.split()
            if kind == "blob" and ".." not in path.split("/"):
                files[path] = mode, object_id
        return files

    def contents(self, object_ids: list[str]) -> list[bytes]:
        request = "".join(f"{object_id}\n" for object_id in object_ids).encode()
        stream = io.BytesIO(self._run("cat-file", "--batch", stdin=request))
        contents = []
        for object_id in object_ids:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise file_error(self.top, f"git does not have the object {object_id}")
            contents.append(stream.read(int(size) + 1)[:-1])
        return contents

    def untracked(self, paths: Iterable[Path]) -> list[Path]:
        """Those that a commit would leave out, though git does not ignore them."""
        others = self._lines("ls-files", "-z", "--others", "--exclude-standard")
        return sorted({self.top / name for name in others}.intersection(paths))

    def _lines(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._run(*arguments)).split("\0")[:-1]

    def _run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        result = _git(self.top, *arguments, stdin=stdin)
        if result is None:
            raise file_error(self.top, f"'git {arguments[0]}' failed here")
        return result


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes | None:
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            input=stdin,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise file_error("git", f"cannot run the program: {reason(error)}") from None
    return None if done.returncode else done.stdout
