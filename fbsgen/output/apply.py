"""Carries out plans.

Every new text goes to a temporary file before any file is replaced. So a failure
leaves the folder as it was, and a killed run leaves every file whole.
"""

import errno
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fbsgen.output.plan import TEMP_SUFFIX, Plan, access_error


def apply(*plans: Plan, also: Mapping[Path, bytes] | None = None) -> None:
    changes = [change for plan in plans for change in plan.changes]
    contents = {c.path: c.new.encode() for c in changes if c.new is not None}
    write_files({**contents, **(also or {})})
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
    for path in (path for plan in plans for path in plan.stale_temp_files):
        with suppress(OSError):
            path.unlink()


def _remove_bytecode(module: Path) -> None:
    """It would keep an emptied folder alive, as a package that still imports."""
    cache = module.parent / "__pycache__"
    with suppress(OSError):
        for path in cache.iterdir():
            if path.suffix == ".pyc" and path.name.startswith(f"{module.stem}."):
                path.unlink()
        cache.rmdir()


def write_data(path: Path, data: bytes) -> None:
    """Write one file of the user's choosing, which may be a link or a device."""
    if not os.path.exists(path) or os.path.isfile(path):
        write_files({Path(os.path.realpath(path)): data})
        return
    try:
        path.write_bytes(data)
    except OSError as error:
        raise access_error("write", path, error) from None


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Replace each file in one step, once all of them have been written."""
    temp_files = {
        p: p.with_name(f".{p.name}.{os.getpid()}{TEMP_SUFFIX}") for p in contents
    }
    new_folders: list[Path] = []
    try:
        for path, data in contents.items():
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, "it is a folder")
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir(exist_ok=True)
                    new_folders.append(parent)
            temp_files[path].write_bytes(data)
        for path, data in contents.items():
            # Another run into this folder may have removed ours as stale.
            if not temp_files[path].exists():
                temp_files[path].write_bytes(data)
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
