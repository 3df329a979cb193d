"""The copy of `fbsgen.support` that each generated package carries."""

from importlib import resources
from pathlib import PurePosixPath

from fbsgen import header
from fbsgen.backend.identifiers import SUPPORT_PACKAGE
from fbsgen.backend.wrapping import DEFAULT_LINE_LENGTH

# In a project for a newer Python, ruff would rewrite what Python 3.10 needs.
_KEEP_OLD_SYNTAX = "# ruff: noqa: UP035, UP040, UP046, UP047, RUF100"


def support_files(line_length: int) -> dict[PurePosixPath, str]:
    top = f"{header.SUPPORT}\n{_KEEP_OLD_SYNTAX}\n"
    if line_length != DEFAULT_LINE_LENGTH:
        # Reformatting this much code on every run would take seconds.
        top += "# fmt: off\n"
    sources = sorted(resources.files("fbsgen").joinpath("support").iterdir(), key=str)
    return {
        PurePosixPath(SUPPORT_PACKAGE, file.name): top + file.read_text("utf-8")
        for file in sources
        if file.name.endswith(".py")
    }
