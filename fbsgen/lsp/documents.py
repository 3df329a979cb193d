"""The files that are open in the editor, whose text counts instead of what is saved."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from pygls.uris import to_fs_path

from fbsgen.frontend.paths import absolute
from fbsgen.frontend.provider import DISK, Disk
from fbsgen.frontend.resolve import Resolver
from fbsgen.lint.files import FileSet

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def path_of(uri: str) -> Path | None:
    """The path that a URI names, or None if it names no file, as `untitled:1`."""
    path = to_fs_path(uri)
    return absolute(path) if path and "\0" not in path else None


@dataclass(eq=False)
class Document:
    uri: str
    path: Path
    real_path: Path
    text: str = ""
    data: bytes = b""
    version: int = 0
    # The real paths that its last diagnostics rest on. None stands for all files.
    dependencies: set[Path] | None = None
    # These keep the work on its includes from one edit to the next.
    resolver: Resolver = field(default_factory=Resolver)
    linted: FileSet = field(default_factory=FileSet)

    @classmethod
    def at(cls, uri: str, folders: Sequence[Path]) -> "Document":
        """A document that is no file gets a made-up path, which no other one has.

        A new buffer is taken to lie in the first workspace folder, so that it can
        include the project's schemas. Others, such as an old revision, lie outside.
        """
        is_new = uri.startswith("untitled:")
        folder = folders[0] if is_new and folders else absolute("/")
        path = path_of(uri) or folder / quote(uri, safe="")
        return cls(uri, path, DISK.real_path(path))

    def update(self, text: str, version: int) -> None:
        self.text, self.version = text, version
        # UTF-8 cannot hold half of a surrogate pair. Its replacement is just as wide in
        # each encoding of positions, so the rest of the line does not move.
        self.data = _LONE_SURROGATE.sub("\ufffd", text).encode()


class EditorFiles(Disk):
    """The disk as the editor sees it. Any link to an open file leads to its text.

    A file is called by its absolute path, so a span tells which file it is in.
    """

    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = {document.real_path: document for document in documents}
        self.unsaved = {path: open_.data for path, open_ in self.documents.items()}
        self._real_paths: dict[Path, Path] = {}

    def read(self, path: Path, limit: int) -> bytes:
        data = self.unsaved.get(self.real_path(path))
        return super().read(path, limit) if data is None else data[:limit]

    def is_file(self, path: Path) -> bool:
        return super().is_file(path) or self.real_path(path) in self.unsaved

    def real_path(self, path: Path) -> Path:
        if path not in self._real_paths:
            # A schema or a config may spell a zero byte, which no real path holds.
            is_valid = "\0" not in str(path)
            self._real_paths[path] = super().real_path(path) if is_valid else path
        return self._real_paths[path]

    def names_in(self, folder: Path) -> list[str]:
        real = self.real_path(folder)
        unsaved = (path.name for path in self.unsaved if path.parent == real)
        return sorted({*super().names_in(folder), *unsaved})

    def walk(self, folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
        """A workspace may hold folders that its user cannot read. They are passed over."""
        return os.walk(folder)

    def name_of(self, path: Path) -> str:
        return str(path)
