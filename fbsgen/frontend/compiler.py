"""Compiles a set of schema files, however they depend on each other.

Each entry file is compiled with its includes as one unit, so unrelated files may
declare the same names. A file that another one includes is compiled there, since
it may rely on types that its includer brings in.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fbsgen import ir
from fbsgen.diagnostics import Diagnostic, Report
from fbsgen.frontend import syntax
from fbsgen.frontend.limits import MAX_BINARY_FILE_BYTES
from fbsgen.frontend.loader import Loader, Parsed, Unit
from fbsgen.frontend.paths import is_binary_schema
from fbsgen.frontend.provider import DISK, FileProvider, read_file
from fbsgen.frontend.resolve import Resolver
from fbsgen.frontend.scope import Declared
from fbsgen.frontend.symbols import Symbols


def compile_files(
    paths: Sequence[Path],
    include_dirs: Sequence[Path] = (),
    last_dirs: Sequence[Path] = (),
    provider: FileProvider = DISK,
    on_analysis: "Callable[[Analysis], None] | None" = None,
) -> ir.Schema:
    """The IR of these files (absolute paths) and of all that they include.

    `last_dirs` are searched for an include that flatc would not find.
    `on_analysis` is given all that is known of each unit, even of one with faults.
    """
    loader = Loader(provider, include_dirs, last_dirs)
    return compile_with(paths, loader, Resolver(), on_analysis)


def compile_with(
    paths: Sequence[Path],
    loader: Loader,
    resolver: Resolver,
    on_analysis: "Callable[[Analysis], None] | None" = None,
) -> ir.Schema:
    """As `compile_files`, with a new loader and resolver of the caller's choice."""
    provider, report = loader.provider, Report()
    entries = []
    files: dict[Path, ir.File] = {}
    for path in paths:
        with report:
            if is_binary_schema(path):
                # This imports the runtime, which is slow, and which text does not need.
                from fbsgen.frontend.binary.compiler import compile_binary

                data = read_file(provider, path, MAX_BINARY_FILE_BYTES)
                files[path] = compile_binary(data, path, provider.name_of(path))
            else:
                entries.append(loader.parse(path))

    origins: dict[Path, str] = {}
    failed: list[Unit] = []
    # Files that no other includes go first, as they compile the rest along the way.
    included = _included_by_others(entries, loader)
    known_to_fail: set[Path] = set()
    entries.sort(key=lambda entry: (entry.path in included, _included_names(entry)))
    for entry in entries:
        if entry.path in files or entry.path in known_to_fail:
            continue
        unit = loader.load(entry)
        if on_analysis:
            on_analysis(analysis := analyze_unit(unit, resolver))
            resolved = list(analysis.schema.files.values())
        else:
            resolved = resolver.resolve(unit)
        if unit.report.diagnostics:
            failed.append(unit)
            # In an include cycle, starting from another file may still work.
            if entry.path not in included:
                known_to_fail.update(unit.includes)
            continue
        for file in resolved:
            origin = origins.setdefault(file.path, entry.tree.source.name)
            _check_same(files.setdefault(file.path, file), file, origin, entry, report)

    report.diagnostics += _faults(failed, explained=set(files))
    report.raise_if_any()
    return ir.Schema(files)


@dataclass(frozen=True)
class Compiled:
    schema: ir.Schema
    # The syntax tree of each file, the entry file last. A binary schema has none.
    trees: Sequence[syntax.File] = ()


def compile_apart(
    paths: Sequence[Path], include_dirs: Sequence[Path] = ()
) -> dict[Path, Compiled]:
    """Each file with its includes, as if it were the only one. They share the work."""
    loader, report = Loader(DISK, include_dirs), Report()
    compiled: dict[Path, Compiled] = {}
    units: dict[Path, Unit] = {}
    for path in dict.fromkeys(paths):
        with report:
            if is_binary_schema(path):
                compiled[path] = Compiled(compile_files([path], include_dirs))
                continue
            units[path] = loader.load(loader.parse(path))
            if loader.has_met_aliases:
                # A file that is reached through a link looks for its includes beside
                # the link. So it cannot be shared with an entry that took another path.
                loader = Loader(DISK, include_dirs)
                units[path] = loader.load(loader.parse(path))
    resolver = Resolver()
    # Units that start with the same files are sorted together, to share that work.
    for path in sorted(units, key=lambda p: [str(f.path) for f in units[p].files]):
        files = {file.path: file for file in resolver.resolve(units[path])}
        trees = [file.tree for file in units[path].files]
        compiled[path] = Compiled(ir.Schema(files), trees)
    for unit in units.values():
        report.diagnostics += _faults([unit], explained=set())
    report.raise_if_any()
    return compiled


@dataclass(frozen=True)
class Analysis:
    """All that is known of a file and its includes, even if they have faults.

    With diagnostics, the schema is partial, and no code can be made of it. It lacks
    the faulty fields, members and calls, and the structs that cannot be laid out,
    though types may still refer to those. In a faulty table, a field has the id -1
    unless it states one.
    """

    schema: ir.Schema
    trees: Mapping[Path, syntax.File]
    diagnostics: Sequence[Diagnostic]
    unit: Unit
    symbols: Symbols
    # Where each attribute is first declared, or None for one that is built in.
    attributes: Mapping[str, syntax.Name | None]

    @property
    def targets(self) -> Mapping[syntax.Name, Declared]:
        """The declaration that each use of a type's name means, where one was found."""
        return self.symbols.targets


def analyze(
    path: Path,
    include_dirs: Sequence[Path] = (),
    last_dirs: Sequence[Path] = (),
    provider: FileProvider = DISK,
) -> Analysis:
    """Compile one text schema as far as possible. Raises only if it is unreadable."""
    loader = Loader(provider, include_dirs, last_dirs, keep_cut_short=True)
    return analyze_unit(loader.load(loader.parse(path)), Resolver())


def analyze_unit(unit: Unit, resolver: Resolver) -> Analysis:
    """A resolver that has seen the unit's first files before does only the rest."""
    schema = ir.Schema({file.path: file for file in resolver.resolve(unit)})
    trees = {file.path: file.tree for file in unit.files}
    faults = _faults([unit], explained=set())
    return Analysis(
        schema, trees, faults, unit, resolver.symbols(), resolver.attributes()
    )


def _included_names(entry: Parsed) -> list[str]:
    """Sorting by this brings together the entries that can share work."""
    return [name.text for name in entry.tree.arguments_of("include")]


def _included_by_others(entries: list[Parsed], loader: Loader) -> set[Path]:
    included = set()
    for entry in entries:
        for include in entry.tree.arguments_of("include"):
            path = loader.find(include, entry.path, entry.path)
            if path and path != entry.path:
                included.add(path)
    return included


def _check_same(
    first: ir.File, second: ir.File, origin: str, entry: Parsed, report: Report
) -> None:
    """A file gives one module, so it must mean the same to all who include it."""
    if first is second:
        return
    for one, other in zip(
        first.types + first.services, second.types + second.services, strict=True
    ):
        if one != other:
            report.error(
                one.span,
                f"'{one.name}' refers to different types in '{origin}'"
                f" and in '{entry.tree.source.name}'",
                "include what it needs in its own file, or generate the two apart",
            )


def _faults(failed: list[Unit], explained: set[Path]) -> list[Diagnostic]:
    """Each file's errors, from the largest unit that holds it.

    Compiled alone, a file may lack types that its includer would bring in.
    """
    faults = []
    for unit in sorted(failed, key=lambda unit: -len(unit.files)):
        if unit.entry not in explained:
            explained.update(unit.includes)
            faults += unit.report.diagnostics
    return sorted(faults, key=lambda fault: fault.position)
