"""Reads schema files and follows their includes."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fbsgen.diagnostics import (
    Diagnostic,
    Fault,
    Report,
    SchemaError,
    Source,
    file_error,
    reason,
)
from fbsgen.frontend import parser, syntax
from fbsgen.frontend.limits import MAX_FILE_BYTES, MAX_INCLUDE_DEPTH
from fbsgen.frontend.paths import absolute, is_binary_schema


@dataclass(frozen=True)
class Parsed:
    """A file under the absolute path by which it was first reached."""

    path: Path
    tree: syntax.File
    diagnostics: list[Diagnostic]


@dataclass
class Unit:
    """An entry file and all it includes, each file after those it includes."""

    entry: Path
    files: list[Parsed] = field(default_factory=list)
    includes: dict[Path, list[Path]] = field(default_factory=dict)
    report: Report = field(default_factory=Report)
    # Some declarations could not be read, so an unknown name proves nothing.
    incomplete: bool = False


class Loader:
    """Parses each file once, however many entry files include it."""

    def __init__(
        self,
        include_dirs: Sequence[Path],
        name_of: Callable[[Path], str],
        last_dirs: Sequence[Path] = (),
    ) -> None:
        self._include_dirs = include_dirs
        self._last_dirs = last_dirs
        self._name_of = name_of
        self._parsed: dict[str, Parsed] = {}
        self._real_paths: dict[Path, str] = {}
        self._found: dict[tuple[str, Path, tuple[str, ...]], Path | None] = {}

    @property
    def has_met_aliases(self) -> bool:
        """Whether a file was reached by two paths, of which it keeps the first."""
        return len(set(self._real_paths.values())) < len(self._real_paths)

    def parse(self, path: Path) -> Parsed:
        if path not in self._real_paths:
            self._real_paths[path] = os.path.realpath(path)
        real_path = self._real_paths[path]
        if real_path not in self._parsed:
            report = Report()
            tree = parser.parse(self._read(path), report)
            self._parsed[real_path] = Parsed(path, tree, report.diagnostics)
        return self._parsed[real_path]

    def find(self, include: syntax.Name, includer: Path, entry: Path) -> Path | None:
        key = include.text, includer, entry.parts[:-1]
        if key not in self._found:
            self._found[key] = self._search(include.text, includer, entry.parent)
        return self._found[key]

    def _search(self, name: str, includer: Path, entry_dir: Path) -> Path | None:
        as_flatc = (includer.parent, *self._include_dirs, entry_dir)
        # A file's own folder argument comes before the others.
        last = sorted(self._last_dirs, key=lambda f: f not in includer.parents)
        for folder in (*as_flatc, *last):
            candidate = folder / name.replace("\\", "/")
            if os.path.isfile(candidate):
                # Folding ".." away is only right where it crosses no symbolic link.
                tidy = absolute(candidate)
                real = os.path.realpath(candidate)
                return tidy if os.path.realpath(tidy) == real else Path(real)
        return None

    def load(self, entry: Parsed) -> Unit:
        unit = Unit(entry.path)
        self._visit(entry, unit, {}, depth=0)
        return unit

    def _visit(
        self, file: Parsed, unit: Unit, seen: dict[tuple[str, str], Path], depth: int
    ) -> Path:
        # As in flatc, a copy of a file (same name, same text) counts as that file.
        identity = (file.path.name, file.tree.source.text)
        if identity in seen:
            return seen[identity]
        seen[identity] = file.path
        unit.report.diagnostics += file.diagnostics
        includes = file.tree.arguments_of("include")
        found = unit.includes[file.path] = []
        for include in includes:
            with unit.report:
                if depth == MAX_INCLUDE_DEPTH:
                    message = f"includes nest past the limit of {MAX_INCLUDE_DEPTH}"
                    raise Fault(include.span, message)
                included = self._parse_include(include, file.path, unit)
                found.append(self._visit(included, unit, seen, depth + 1))
        if len(found) < len(includes) or file.tree.arguments_of("broken"):
            unit.incomplete = True
        unit.files.append(file)
        return file.path

    def _parse_include(
        self, include: syntax.Name, includer: Path, unit: Unit
    ) -> Parsed:
        path = self.find(include, includer, unit.entry)
        if path is None:
            hint = self._hint(include.text.replace("\\", "/"), includer, unit)
            raise Fault(
                include.span,
                f"cannot find the included file '{include.text}'",
                hint or "name the folder that holds it with -I",
            )
        if is_binary_schema(path):
            hint = "`fbsgen export --to fbs` makes a schema of it that can be"
            raise Fault(include.span, "a binary schema cannot be included", hint)
        try:
            return self.parse(path)
        except SchemaError as error:
            problem = error.diagnostics[0]
            raise Fault(include.span, f"{problem.file}: {problem.message}") from None

    def _hint(self, name: str, includer: Path, unit: Unit) -> str | None:
        """A file of just that name is a better guess than one of a similar name."""
        for folder in (*includer.parents, *unit.entry.parents):
            found = absolute(folder / name)
            if os.path.isfile(folder / name) and found != includer:
                return f"-I {self._name_of(folder)} would find '{self._name_of(found)}'"
        above = name[: name.rfind("/") + 1]
        folder = includer.parent / above
        files = folder.glob("*.fbs") if os.path.isdir(folder) else ()
        return unit.report.suggest(
            name, {above + f.name for f in files if f != includer}
        )

    def _read(self, path: Path) -> Source:
        name = self._name_of(path)
        try:
            # Comments may hold any bytes; anywhere else they are reported.
            with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
                too_large = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
                text = "" if too_large else file.read(MAX_FILE_BYTES + 1)
        except (OSError, ValueError) as error:
            raise file_error(name, f"cannot read the file: {reason(error)}") from None
        if too_large or len(text) > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES >> 20} MiB"
            raise file_error(name, f"the file is past the size limit of {limit}")
        return Source(name, text)
