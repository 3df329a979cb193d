"""Reads schema files and follows their includes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fbsgen.diagnostics import Diagnostic, Report, SchemaError, Source, fault
from fbsgen.frontend import syntax
from fbsgen.frontend.limits import MAX_FILE_BYTES, MAX_INCLUDE_DEPTH
from fbsgen.frontend.paths import absolute, is_binary_schema
from fbsgen.frontend.provider import FileProvider, read_file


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
    # The file that each `include` statement names, where one was found.
    include_targets: dict[syntax.Name, Path] = field(default_factory=dict)
    report: Report = field(default_factory=Report)
    # Whether some declarations could not be read. Unknown names are then not
    # reported, as they may be among those.
    incomplete: bool = False


class Loader:
    """Parses each file once, however many entry files include it.

    A file in which the parser gave up counts as empty, unless `keep_cut_short` is
    set: it may not be a schema at all, and more errors would only bury the cause.

    Loaders that are given the same `earlier` share their work. Each reads a file
    again, but parses it only if its bytes have changed.
    """

    def __init__(
        self,
        provider: FileProvider,
        include_dirs: Sequence[Path] = (),
        last_dirs: Sequence[Path] = (),
        keep_cut_short: bool = False,
        earlier: dict[Path, tuple[bytes, Parsed]] | None = None,
    ) -> None:
        self.provider = provider
        self._include_dirs = include_dirs
        self._last_dirs = last_dirs
        self._keep_cut_short = keep_cut_short
        self._earlier = {} if earlier is None else earlier
        self._parsed: dict[Path, Parsed] = {}
        self._real_paths: dict[Path, Path] = {}
        self._found: dict[tuple[str, Path, tuple[str, ...]], Path | None] = {}

    @property
    def has_met_aliases(self) -> bool:
        """Whether a file was reached by two paths, of which it keeps the first."""
        return len(self._parsed) < len(self._real_paths)

    def parse(self, path: Path) -> Parsed:
        real_path = self._real_paths.get(path) or self.provider.real_path(path)
        if real_path not in self._parsed:
            data = read_file(self.provider, path, MAX_FILE_BYTES)
            if path not in self._earlier or self._earlier[path][0] != data:
                self._earlier[path] = data, self._parse_bytes(path, data)
            self._parsed[real_path] = self._earlier[path][1]
        self._real_paths[path] = real_path
        return self._parsed[real_path]

    def _parse_bytes(self, path: Path, data: bytes) -> Parsed:
        # This imports lark, which a run that finds all in the cache does not need.
        from fbsgen.frontend import parser

        report = Report()
        tree = parser.parse(Source.decode(self.provider.name_of(path), data), report)
        if tree.is_cut_short and not self._keep_cut_short:
            tree = syntax.File(tree.source, tree.statements[-1:])
        return Parsed(path, tree, report.diagnostics)

    def find(self, include: syntax.Name, includer: Path, entry: Path) -> Path | None:
        key = include.text, includer, entry.parts[:-1]
        if key not in self._found:
            self._found[key] = self._search(include.text, includer, entry.parent)
        return self._found[key]

    def _search(self, name: str, includer: Path, entry_dir: Path) -> Path | None:
        as_flatc = (includer.parent, *self._include_dirs, entry_dir)
        # Of the last resorts, a folder that holds the including file comes first.
        last = sorted(self._last_dirs, key=lambda f: f not in includer.parents)
        for folder in (*as_flatc, *last):
            candidate = folder / name.replace("\\", "/")
            if self.provider.is_file(candidate):
                # Folding ".." away is only right where it crosses no symbolic link.
                tidy = absolute(candidate)
                real = self.provider.real_path(candidate)
                return tidy if self.provider.real_path(tidy) == real else real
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
                    raise fault(include.span, message)
                included = self._parse_include(include, file.path, unit)
                unit.include_targets[include] = included.path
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
            message = f"cannot find the included file '{include.text}'"
            hint = self._hint(include.text.replace("\\", "/"), includer, unit)
            raise fault(include.span, message, hint)
        if is_binary_schema(path):
            hint = "`fbsgen export --to fbs` makes a schema of it that can be"
            raise fault(include.span, "a binary schema cannot be included", hint)
        try:
            return self.parse(path)
        except SchemaError as error:
            problem = error.diagnostics[0]
            raise fault(include.span, f"{problem.file}: {problem.message}") from None

    def _hint(self, name: str, includer: Path, unit: Unit) -> str:
        """Suggest a folder above that holds the file, or else a similar name."""
        provider = self.provider
        for folder in (*includer.parents, *unit.entry.parents):
            found = absolute(folder / name)
            if provider.is_file(folder / name) and found != includer:
                flag = f"-I {provider.name_of(folder)}"
                return f"{flag} would find '{provider.name_of(found)}'"
        above = name[: name.rfind("/") + 1]
        folder = includer.parent / above
        others = (n for n in provider.names_in(folder) if folder / n != includer)
        schemas = [above + other for other in others if other.endswith(".fbs")]
        similar = unit.report.suggest(name, schemas)
        return similar or "name the folder that holds it with -I"
