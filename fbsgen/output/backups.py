"""Keeps a person's text, as `a.py.orig`, before a run replaces or removes `a.py`."""

import itertools
import os
import re
from pathlib import Path

from fbsgen.output.plan import Backup, access_error

_NAME = re.compile(r".+\.orig(\.[0-9]+)?")


def is_backup(path: Path) -> bool:
    return _NAME.fullmatch(path.name) is not None


def plan_backup(original: Path) -> Backup:
    """Plan to copy a file to the first of `.orig`, `.orig.2` and so on that is free.

    A backup that already has the same bytes is used again. So repeating a run that
    was killed, or making the same edit once more, adds no file.
    """
    try:
        data = original.read_bytes()
        suffixes = (".orig" if n == 1 else f".orig.{n}" for n in itertools.count(1))
        paths = (original.with_name(original.name + suffix) for suffix in suffixes)
        path = next(p for p in paths if not os.path.lexists(p) or _holds(p, data))
    except OSError as error:
        raise access_error("back up", original, error) from None
    return Backup(original, path, data)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_bytes() == data
