"""The cache's folder: bytes by key, in one file each. Its faults only cost time.

A file holds a checksum and the compressed bytes. The checksum also covers the key, so
a file that is damaged, cut short or under another's name counts as missing. Files come
into place whole, by renaming, so parallel runs need no lock.
"""

import hashlib
import os
import re
import stat
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from fbsgen.project.cache.encoding import decode, digest, encode
from fbsgen.project.cache.toolchain import Toolchain, toolchain

MAX_BYTES = 256 * 2**20
MAX_FILES = 10_000

# The folder may be one that the user keeps other things in, so no other name is removed.
_OUR_NAME = re.compile(r"[0-9a-f]{64}\.fbsgen(\.[0-9a-f]{16})?")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class Store:
    """Reads entries at once, and holds new ones in memory until `save`."""

    def __init__(self, folder: Path, code: Toolchain) -> None:
        self._folder = folder
        self._code = code
        self._unsaved: dict[str, bytes] = {}

    def key(self, *parts: object) -> str:
        """Return the key for what today's code makes of these inputs."""
        return digest(encode([self._code.digest, *parts]))

    def get(self, key: str) -> bytes | None:
        content = self._unsaved.get(key)
        with suppress(OSError):
            content = content or _read_own_file(self._path(key))
        if not content:
            return None
        checksum, packed = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(key, packed):
            return None
        # A file's time says when it was last of use, and so which files go first.
        with suppress(OSError):
            os.utime(self._path(key))
        return zlib.decompress(packed)

    def put(self, key: str, data: bytes) -> None:
        packed = zlib.compress(data, 1)
        self._unsaved[key] = _checksum(key, packed) + packed

    def get_value(self, key: str) -> Any:
        """Return what `put_value` was given, or None."""
        data = self.get(key)
        return None if data is None else decode(data)

    def put_value(self, key: str, value: object) -> None:
        self.put(key, encode(value))

    def save(self) -> None:
        """Write the new entries, and remove the oldest if there are too many.

        Call this after the output is written, which must not lose disk space to it.
        """
        with suppress(OSError):
            if not self._unsaved or self._code.has_changed():
                return
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            for key, content in self._unsaved.items():
                with suppress(OSError):
                    _write_whole(self._path(key), content)
            self._remove_least_used()

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.fbsgen"

    def _remove_least_used(self) -> None:
        files = []
        for name in filter(_OUR_NAME.fullmatch, os.listdir(self._folder)):
            path = os.path.join(self._folder, name)
            # Another run may remove a file at any moment.
            with suppress(OSError):
                status = os.lstat(path)
                files.append((status.st_mtime_ns, status.st_size, path))
        total = 0
        for count, (_, size, path) in enumerate(sorted(files, reverse=True), start=1):
            total += size
            if total > MAX_BYTES or count > MAX_FILES:
                with suppress(OSError):
                    os.unlink(path)


def user_store() -> Store | None:
    """Return the user's store, or None if there can be none."""
    with suppress(OSError):
        if (code := toolchain()) and (folder := _user_folder()):
            return Store(folder, code)
    return None


def _user_folder() -> Path | None:
    if chosen := os.environ.get("FBSGEN_CACHE_DIR"):
        # No shell expands the `~` of a value in a CI's configuration.
        return Path(os.path.expanduser(chosen))
    import platformdirs

    # For a user without a home, platformdirs either raises or leaves the `~` in place.
    with suppress(RuntimeError):
        folder = platformdirs.user_cache_path("fbsgen", appauthor=False)
        return folder if folder.is_absolute() else None
    return None


def _checksum(key: str, packed: bytes) -> bytes:
    return hashlib.sha256(key.encode() + packed).digest()


def _read_own_file(path: Path) -> bytes | None:
    """Return a file's bytes, unless another user may have written them.

    They become code in this user's package.
    """
    # Without this flag, opening a named pipe would wait for ever.
    flags = getattr(os, "O_NONBLOCK", 0)
    with open(path, "rb", opener=lambda p, usual: os.open(p, usual | flags)) as file:
        status = os.fstat(file.fileno())
        is_own = sys.platform == "win32" or (
            status.st_uid == os.geteuid()
            and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
        )
        is_plausible = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES
        return file.read() if is_own and is_plausible else None


def _write_whole(path: Path, content: bytes) -> None:
    # If the run is killed, this file is later removed like any entry that goes unused.
    staged = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
    try:
        with open(staged, "xb", opener=lambda p, f: os.open(p, f, 0o600)) as file:
            file.write(content)
        os.replace(staged, path)
    finally:
        staged.unlink(missing_ok=True)
