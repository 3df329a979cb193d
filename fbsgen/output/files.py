"""Reads the files that a command is about to replace."""

import os
from collections.abc import Iterable
from pathlib import Path

from fbsgen.diagnostics import SchemaError, file_error, reason
from fbsgen.frontend.paths import display_name


def read_text(path: Path) -> str | None:
    """Return the text with plain line endings, or None if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise access_error("write", path, error) from None


def check_not_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write over an input, by whatever name or link it is reached."""
    read = {_identity(path) for path in inputs if os.path.isfile(path)}
    for path in outputs:
        if os.path.isfile(path) and _identity(path) in read:
            message = "this file is an input, and will not be overwritten"
            raise file_error(display_name(path), message, "choose another output")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def access_error(action: str, path: Path, error: OSError) -> SchemaError:
    return file_error(display_name(path), f"cannot {action} the file: {reason(error)}")
