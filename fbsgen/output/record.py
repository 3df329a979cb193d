"""The records in an output folder: which files each run wrote, and from what.

Each run has a file of its own, so runs in parallel do not undo each other's.
"""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from fbsgen.codegen.common import header
from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE
from fbsgen.diagnostics import file_error
from fbsgen.frontend.paths import display_name
from fbsgen.output.files import read_text

RECORDS = PurePosixPath(SUPPORT_PACKAGE, "records")
_SUFFIX = ".record"
_CONFLICT_MARKER = re.compile(r"^[<|=>]{7}", re.MULTILINE)


@dataclass(frozen=True)
class Claim:
    """A run's hold on one file."""

    # More than one after a merge, where the file may be that of either side.
    digests: frozenset[str]
    # The schema's location, if there is one that holds on every machine.
    schema: str | None = None
    # False for the support, and for a schema that is only included.
    requested: bool = False


@dataclass(frozen=True)
class Record:
    # The locations of the files and folders that the run was given.
    arguments: frozenset[str]
    # Its `support` and `extern`, on which all runs into a folder must agree.
    settings: frozenset[str]
    claims: Mapping[PurePosixPath, Claim]
    # The extern packages that its modules import, which a borrowed support checks.
    imports: frozenset[str]

    def path_in(self, folder: Path) -> Path:
        name = digest(" ".join(sorted(map(_quote, self.arguments))))
        return folder / RECORDS / f"{name}{_SUFFIX}"

    def text(self) -> str:
        rows = [["input", argument] for argument in sorted(self.arguments)]
        rows += [["setting", setting] for setting in sorted(self.settings)]
        rows += [["import", package] for package in sorted(self.imports)]
        for path, claim in sorted(self.claims.items()):
            kind = "module" if claim.requested else "needs"
            schema = [claim.schema] if claim.schema else []
            rows += [[kind, one, str(path), *schema] for one in sorted(claim.digests)]
        lines = [header.SUPPORT, *(" ".join(map(_quote, row)) for row in rows)]
        return "\n".join(lines) + "\n"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def read_records(folder: Path) -> dict[Path, Record]:
    if not os.path.isdir(folder / RECORDS):
        return {}
    paths = sorted((folder / RECORDS).glob(f"[!.]*{_SUFFIX}"))
    return {path: _parse(path, text) for path in paths if (text := read_text(path))}


def has_conflict(text: str) -> bool:
    return _CONFLICT_MARKER.search(text) is not None


def _parse(path: Path, text: str) -> Record:
    """A merge conflict is read as both of its sides."""
    arguments, settings, imports = set(), set(), set()
    claims: dict[PurePosixPath, Claim] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip() or line.startswith("#") or _CONFLICT_MARKER.match(line):
            continue
        match [unquote(word, errors="surrogateescape") for word in line.split()]:
            case ["input", argument]:
                arguments.add(argument)
            case ["setting", setting]:
                settings.add(setting)
            case ["import", package] if all(map(str.isidentifier, package.split("."))):
                imports.add(package)
            case ["module" | "needs" as kind, one, name, *schema] if _is_inside(name):
                file = PurePosixPath(name)
                digests = claims[file].digests if file in claims else frozenset()
                location = next(iter(schema), None)
                claims[file] = Claim(digests | {one}, location, kind == "module")
            case _:
                raise file_error(
                    display_name(path),
                    f"line {number} of this record is damaged, or from a newer fbsgen",
                    "restore the file, or delete it and generate again",
                )
    return Record(frozenset(arguments), frozenset(settings), claims, frozenset(imports))


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts and "\0" not in name


def _quote(word: str) -> str:
    return quote(word, safe="/:=", errors="surrogateescape")
