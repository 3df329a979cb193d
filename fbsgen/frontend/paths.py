"""Paths are absolute inside fbsgen, and short again in messages."""

import os
from pathlib import Path


def absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(path))


def is_binary_schema(path: Path) -> bool:
    return path.suffix == ".bfbs"


def display_name(path: Path) -> str:
    """A path as short as a person at the prompt would type it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
