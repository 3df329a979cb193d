"""Carries out plans.

Every new text goes to a temporary file before any file is replaced. So a failure
leaves the folder as it was, and a killed run leaves every file whole. The manifests
change last, so the next run still knows what a killed one had yet to remove.
Backups are moved in first, so a person's text is on the disk at every moment.
"""

import errno
import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from fbsgen.output.plan import TEMP_SUFFIX, Change, Plan, access_error
from fbsgen.output.termination import unwinding_on_termination

# A file's bytes: whole, or in pieces that are made while it is written.
Content = bytes | Iterator[bytes]

_MAX_LINKS = 40


def apply(*plans: Plan, also: Mapping[Path, bytes] | None = None) -> None:
    """Carry out the plans, and write the files of `also` in the same step."""
    changes = [change for plan in plans for change in plan.changes]
    manifests = [change for plan in plans for change in plan.manifests]
    backups = [backup for plan in plans for backup in plan.backups]
    copies = {backup.path: backup.data for backup in backups}
    originals = {backup.path: backup.original for backup in backups}
    files = dict(also or {})
    streams = {path: files.pop(path) for path in list(files) if _is_stream(path)}
    with unwinding_on_termination(), _staged(_contents(manifests), {}):
        for path, data in streams.items():
            write_data(path, data)
        write_files({**copies, **_contents(changes), **files}, originals)
        _remove(changes)
    _remove(manifests)
    for path in (path for plan in plans for path in plan.stale_temp_files):
        with suppress(OSError):
            path.unlink()


def _contents(changes: list[Change]) -> dict[Path, bytes]:
    return {c.path: c.new.encode() for c in changes if c.new is not None}


def _remove(changes: list[Change]) -> None:
    removed = [change.path for change in changes if change.new is None]
    # The deepest go first, so that a folder is empty once its own files are gone.
    for path in sorted(removed, key=lambda path: -len(path.parts)):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise access_error("remove", path, error) from None
        _remove_bytecode(path)
        with suppress(OSError):
            path.parent.rmdir()


def _remove_bytecode(module: Path) -> None:
    """Bytecode would keep an emptied folder alive, and Python would still import it."""
    cache = module.parent / "__pycache__"
    with suppress(OSError):
        for path in cache.iterdir():
            if path.suffix == ".pyc" and path.name.startswith(f"{module.stem}."):
                path.unlink()
        cache.rmdir()


def write_data(path: Path, data: Content) -> None:
    """Write one file of the user's choosing, which may be a link or a device."""
    if not _is_stream(path):
        write_files({Path(os.path.realpath(path)): data})
        return
    descriptor = _descriptor_of(path)
    try:
        # Opening /dev/stdout anew would empty a file that the shell appends to.
        with open(path if descriptor is None else os.dup(descriptor), "wb") as file:
            for piece in [data] if isinstance(data, bytes) else data:
                file.write(piece)
                file.flush()
    except OSError as error:
        raise access_error("write", path, error) from None


def _is_stream(path: Path) -> bool:
    """Whether a path is written through, as it names no file that can be replaced."""
    is_special = os.path.exists(path) and not (path.is_file() or path.is_dir())
    return is_special or _descriptor_of(path) is not None


def _descriptor_of(path: Path) -> int | None:
    """The number of the open file that a path such as /dev/stdout or /dev/fd/3 names."""
    folders = {os.path.realpath(name) for name in ("/dev/fd", "/proc/self/fd")}
    for _ in range(_MAX_LINKS):
        if os.path.realpath(path.parent) in folders and re.fullmatch(
            r"\d{1,9}", path.name
        ):
            return int(path.name)
        if not os.path.islink(path):
            break
        path = path.parent / path.readlink()
    return None


def write_files(
    contents: Mapping[Path, Content], originals: Mapping[Path, Path] | None = None
) -> None:
    """Replace each file in one step and in order, once all of them have been written.

    A file keeps its mode, or takes that of the file which `originals` gives for it.
    """
    with unwinding_on_termination(), _staged(contents, originals or {}):
        pass


@contextmanager
def _staged(
    contents: Mapping[Path, Content], originals: Mapping[Path, Path]
) -> Iterator[None]:
    """Write the files beside their places, and move them in when the block ends."""
    temp_files = {
        p: p.with_name(f".{p.name}.{os.getpid()}{TEMP_SUFFIX}") for p in contents
    }
    new_folders: list[Path] = []
    try:
        for path, data in contents.items():
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, "it is a folder")
            for parent in reversed(path.parents):
                if parent.is_file():
                    problem = f"'{parent.name}' is not a folder"
                    raise NotADirectoryError(errno.ENOTDIR, problem)
                if not parent.is_dir():
                    new_folders.append(parent)
                    parent.mkdir(exist_ok=True)
            _write_like(originals.get(path, path), temp_files[path], data)
        yield
        for path, data in contents.items():
            # Another run into this folder may have removed ours as stale.
            if isinstance(data, bytes) and not temp_files[path].exists():
                _write_like(originals.get(path, path), temp_files[path], data)
            temp_files[path].replace(path)
    except OSError as error:
        raise access_error("write", path, error) from None
    finally:
        for temp_file in temp_files.values():
            with suppress(OSError):
                temp_file.unlink()
        for parent in reversed(new_folders):
            with suppress(OSError):
                parent.rmdir()


def _write_like(original: Path, path: Path, data: Content) -> None:
    """Write a file with the mode of `original`, and keep it private until it has it."""
    if not original.exists():
        _write(path, data)
        return
    path.touch(mode=0o600)
    _write(path, data)
    path.chmod(stat.S_IMODE(original.stat().st_mode))


def _write(path: Path, data: Content) -> None:
    if isinstance(data, bytes):
        path.write_bytes(data)
        return
    with path.open("wb") as file:
        file.writelines(data)
