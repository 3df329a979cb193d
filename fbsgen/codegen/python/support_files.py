"""The copy of `fbsgen.support` that each generated package carries."""

from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath

from fbsgen.codegen.common import header
from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE
from fbsgen.codegen.common.wrapping import DEFAULT_LINE_LENGTH

# In a project for a newer Python, ruff would rewrite what Python 3.10 needs.
_KEEP_OLD_SYNTAX = "# ruff: noqa: UP035, UP040, UP046, UP047, RUF100"


def support_files(line_length: int) -> dict[PurePosixPath, str]:
    top = f"{header.SUPPORT}\n{_KEEP_OLD_SYNTAX}\n"
    if line_length != DEFAULT_LINE_LENGTH:
        # Reformatting this much code on every run would take seconds.
        top += "# fmt: off\n"
    sources = _sources(resources.files("fbsgen") / "support", SUPPORT_PACKAGE)
    return {PurePosixPath(path): top + text for path, text in sources}


def _sources(folder: Traversable, path: str) -> Iterator[tuple[str, str]]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _sources(entry, f"{path}/{entry.name}")
        elif entry.name.endswith(".py"):
            yield f"{path}/{entry.name}", entry.read_text("utf-8")
