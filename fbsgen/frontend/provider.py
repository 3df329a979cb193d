"""Where the frontend gets its files from. Nothing else in it touches the disk."""

import io
import os
from collections.abc import Iterator, Mapping, Sized
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, Protocol

from fbsgen.diagnostics import file_error, reason
from fbsgen.frontend.paths import display_name

_PIECE_SIZE = 2**20


class FileProvider(Protocol):
    """A tree of files, such as the disk or a git revision. Paths are absolute."""

    def read(self, path: Path, limit: int) -> bytes:
        """The file's first `limit` bytes. Raises `OSError` if it cannot be read."""

    def is_file(self, path: Path) -> bool:
        """Whether the path leads to a file, through symbolic links or not."""

    def is_folder(self, path: Path) -> bool:
        """Whether the path leads to a folder, through symbolic links or not."""

    def real_path(self, path: Path) -> Path:
        """The path without symbolic links and "..". It need not exist."""

    def names_in(self, folder: Path) -> list[str]:
        """The names of a folder's files, or none if it cannot be listed."""

    def walk(self, folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
        """As `os.walk`, but raises `SchemaError` if a folder cannot be listed."""

    def name_of(self, path: Path) -> str:
        """What messages call the file."""


class Disk:
    """The provider of the files as they are saved now."""

    def read(self, path: Path, limit: int) -> bytes:
        with path.open("rb") as file:
            return read_at_most(file, limit)

    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path)

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(path)

    def real_path(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def names_in(self, folder: Path) -> list[str]:
        with suppress(OSError, ValueError):
            return os.listdir(folder)
        return []

    def walk(self, folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
        def refuse(error: OSError) -> NoReturn:
            name = display_name(Path(error.filename))
            raise file_error(name, f"cannot read the folder: {reason(error)}")

        return os.walk(folder, onerror=refuse)

    def name_of(self, path: Path) -> str:
        return display_name(path)


DISK = Disk()


class Unsaved(Disk):
    """The disk as it would be if these files were saved."""

    def __init__(self, files: Mapping[Path, bytes]) -> None:
        self._files = files

    def read(self, path: Path, limit: int) -> bytes:
        if path in self._files:
            return self._files[path][:limit]
        return super().read(path, limit)

    def is_file(self, path: Path) -> bool:
        return path in self._files or super().is_file(path)


def read_at_most(file: io.BufferedIOBase, limit: int) -> bytes:
    """As `file.read(limit)`, which would allocate all of `limit` even for a small file."""
    data = io.BytesIO()
    while piece := file.read1(min(_PIECE_SIZE, limit - data.tell())):
        data.write(piece)
    return data.getvalue()


def read_file(provider: FileProvider, path: Path, limit: int) -> bytes:
    """A whole file. Raises `SchemaError` if it is unreadable or past the limit."""
    try:
        data = provider.read(path, limit + 1)
    except (OSError, ValueError) as error:
        message = f"cannot read the file: {reason(error)}"
        raise file_error(provider.name_of(path), message) from None
    check_size(provider.name_of(path), data, limit)
    return data


def check_size(name: str, data: Sized, limit: int) -> None:
    if len(data) > limit:
        raise file_error(name, f"the file is past the size limit of {limit >> 20} MiB")
