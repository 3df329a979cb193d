"""A manifest lists the files that one run wrote into a folder, and their schemas.

Each run has a file of its own, so runs in parallel do not undo each other's. Users
check these files in, so their format and their place must stay. For that reason the
folder, the suffix and the messages that point at them say "record".

After the header, each line is one of these, with its words quoted as in a URL:

    input LOCATION
    setting NAME=VALUE
    import PACKAGE
    module DIGEST FILE LOCATION     a module that the run was asked for
    needs DIGEST FILE [LOCATION]    an included schema's module, or a support file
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
from fbsgen.output.plan import read_text

MANIFESTS = Path(SUPPORT_PACKAGE, "records")
_SUFFIX = ".record"
_CONFLICT_MARKER = re.compile(r"^[<|=>]{7}", re.MULTILINE)


@dataclass(frozen=True)
class Claim:
    """A run's hold on one file."""

    # A merge conflict leaves several, since the file may be that of either side.
    digests: frozenset[str]
    # The schema's location, if it has one that is the same on every machine.
    schema: str | None = None
    # This is false for the support, and for a schema that is only included.
    requested: bool = False


# The claim on each file, by the file's absolute path.
Claims = Mapping[Path, Claim]


@dataclass(frozen=True)
class Manifest:
    folder: Path
    # The locations of the files and folders that the run was given.
    inputs: frozenset[str]
    # Its `support` and `extern`, on which all runs into a folder must agree.
    settings: frozenset[str]
    # The extern packages that its modules import, which a borrowed support checks.
    imports: frozenset[str]
    claims: Claims

    @property
    def path(self) -> Path:
        """The file is named after the inputs, so a repeated run replaces its own."""
        name = digest(" ".join(sorted(map(_quote, self.inputs))))
        return self.folder / MANIFESTS / f"{name}{_SUFFIX}"

    def text(self) -> str:
        rows = [["input", location] for location in sorted(self.inputs)]
        rows += [["setting", setting] for setting in sorted(self.settings)]
        rows += [["import", package] for package in sorted(self.imports)]
        # Not sorted as paths, which Windows would compare without regard to case.
        for path in sorted(self.claims, key=lambda path: path.parts):
            claim, name = self.claims[path], path.relative_to(self.folder).as_posix()
            kind = "module" if claim.requested else "needs"
            schema = [claim.schema] if claim.schema else []
            rows += [[kind, one, name, *schema] for one in sorted(claim.digests)]
        lines = [header.SUPPORT, *(" ".join(map(_quote, row)) for row in rows)]
        return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Locations:
    """Turns absolute paths into locations, which a manifest stores, and back.

    A path in a named project is counted from the project's top, as in
    `shop:schemas/a.fbs`. Any other is counted from the output, as in `:../a.fbs`.
    """

    output: Path
    # The top folder of each project that holds one of this run's schemas or its output.
    projects: Mapping[str, Path]

    def of(self, path: Path) -> str:
        holders = [
            item for item in self.projects.items() if path.is_relative_to(item[1])
        ]
        name, base = max(holders, key=lambda item: item[1], default=("", self.output))
        # On Windows, no relative path leads to another drive.
        start = base if base.anchor == path.anchor else path.anchor
        return f"{name}:{Path(os.path.relpath(path, start)).as_posix()}"

    def find(self, location: str | None) -> Path | None:
        """Return the path, or None without a location or if its project is unknown."""
        if location is None:
            return None
        name, _, path = location.partition(":")
        base = self.projects.get(name) if name else self.output
        return base and Path(os.path.normpath(base / PurePosixPath(path)))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def read_manifests(folder: Path) -> dict[Path, Manifest]:
    """Return the manifests of an output folder, by the files that hold them."""
    if not os.path.isdir(folder / MANIFESTS):
        return {}
    paths = sorted((folder / MANIFESTS).glob(f"[!.]*{_SUFFIX}"))
    return {p: _parse(folder, p, text) for p in paths if (text := read_text(p))}


def has_merge_conflict(text: str) -> bool:
    return _CONFLICT_MARKER.search(text) is not None


def _parse(folder: Path, path: Path, text: str) -> Manifest:
    """The markers of a merge conflict are skipped, so both of its sides count."""
    inputs, settings, imports = set(), set(), set()
    claims: dict[Path, Claim] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip() or line.startswith("#") or has_merge_conflict(line):
            continue
        match [unquote(word, errors="surrogateescape") for word in line.split()]:
            case ["input", location]:
                inputs.add(location)
            case ["setting", setting]:
                settings.add(setting)
            case ["import", package] if all(map(str.isidentifier, package.split("."))):
                imports.add(package)
            case ["module" | "needs" as kind, one, name, *rest] if _is_inside(name):
                file, schema = folder / name, next(iter(rest), None)
                digests = claims[file].digests if file in claims else frozenset()
                claims[file] = Claim(digests | {one}, schema, kind == "module")
            case _:
                raise file_error(
                    display_name(path),
                    f"line {number} of this record is damaged, or from a newer fbsgen",
                    "restore the file, or delete it and generate again",
                )
    return Manifest(
        folder, frozenset(inputs), frozenset(settings), frozenset(imports), claims
    )


def _is_inside(name: str) -> bool:
    """A listed file may be removed, so no name may lead out of the folder."""
    return not Path(name).anchor and ".." not in Path(name).parts and "\0" not in name


def _quote(word: str) -> str:
    return quote(word, safe="/:=", errors="surrogateescape")
