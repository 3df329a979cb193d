"""The project as it stands during one request: its files, and their analyses."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from fbsgen.diagnostics import Diagnostic, SchemaError, Source, Span
from fbsgen.frontend import syntax
from fbsgen.frontend.compiler import Analysis, analyze_unit
from fbsgen.frontend.limits import MAX_FILE_BYTES
from fbsgen.frontend.loader import Loader, Parsed, Unit
from fbsgen.frontend.mentions import Mentions, mentions_in
from fbsgen.frontend.provider import read_file
from fbsgen.lsp.documents import Document, EditorFiles
from fbsgen.lsp.places import Places, file_of
from fbsgen.lsp.settings import Configs, SearchPath, Settings
from fbsgen.lsp.workspace import Workspace
from fbsgen.project.target import Target

# A place in a file, which is the same however that file was reached.
Key = tuple[Path, int]


@dataclass(frozen=True)
class View:
    """A file, within the analysis that gives its names their meaning."""

    snapshot: "Snapshot"
    analysis: Analysis
    file: Parsed

    @cached_property
    def mentions(self) -> Mentions:
        return mentions_in(self.file, self.analysis)

    @property
    def places(self) -> Places:
        return self.snapshot.places


class Snapshot:
    """`document` is the file that the request is about. It need not be open."""

    def __init__(self, workspace: Workspace, document: Document) -> None:
        self.workspace = workspace
        self.document = document
        # If a file is open under two names, the text of the later one counts.
        own = [document] if document.uri in workspace.documents else []
        self.files = EditorFiles([*workspace.documents.values(), *own])
        self.places = Places(self.files, workspace.encoding)
        self._configs = Configs(self.files, workspace.folders, workspace.include_dirs)
        self._loaders: dict[SearchPath, Loader] = {}
        self._settings: dict[Path, Settings] = {}
        # Whether the answers so far rest on a search through the whole project.
        self.has_searched = False
        # Why such a search could not read some of the schemas.
        self.unreadable: list[Diagnostic] = []

    def with_texts(self, texts: Mapping[Path, str]) -> "Snapshot":
        """The project as it would be with these texts, given by real path."""
        workspace = replace(self.workspace, parsed=dict(self.workspace.parsed))
        snapshot = Snapshot(workspace, self.document)
        for path, text in texts.items():
            snapshot.files.unsaved[path] = text.encode(errors="surrogateescape")
        return snapshot

    def settings_of(self, path: Path) -> Settings:
        if path not in self._settings:
            self._settings[path] = self._configs.settings_of(path)
        return self._settings[path]

    def key_of(self, span: Span) -> Key:
        return self.files.real_path(file_of(span)), span.start

    def load(self, path: Path) -> Unit:
        """A file with its includes. Raises `SchemaError` if it cannot be read."""
        search_path = self.settings_of(path).search_path
        if search_path not in self._loaders:
            self._loaders[search_path] = Loader(
                self.files,
                *search_path,
                keep_cut_short=True,
                earlier=self.workspace.parsed,
            )
        loader = self._loaders[search_path]
        return loader.load(loader.parse(path))

    def find_in(self, unit: Unit, real_path: Path) -> Parsed | None:
        """The unit's file with that real path, by whichever link it was included."""
        matches = (f for f in unit.files if self.files.real_path(f.path) == real_path)
        return next(matches, None)

    def view(self) -> View:
        """Analyze the document alone or, if it relies on a file that includes it, there.

        `generate` does the same, so the two find the same faults.
        """
        document, alone = self.document, self.load(self.document.path)
        analysis = analyze_unit(alone, document.resolver)
        lacking = _unresolved_words(analysis)
        if lacking or _missing_includes(alone.files, alone):
            for unit in self.includers():
                if _supplies(unit, alone, lacking):
                    analysis = analyze_unit(unit, document.resolver)
                    break
        file = self.find_in(analysis.unit, document.real_path) or alone.files[-1]
        return View(self, analysis, file)

    def includers(self) -> list[Unit]:
        """The outermost files that include the document, however indirectly."""
        self.has_searched = True
        real_path = self.document.real_path
        units: dict[Path, Unit] = {}
        # This list grows during the loop, as includers have includers of their own.
        names = list({self.document.path.name, real_path.name})
        for name in names:
            for path in self._files_naming(name):
                if path in units or self.files.real_path(path) == real_path:
                    continue
                with suppress(SchemaError):
                    if self.find_in(unit := self.load(path), real_path):
                        units[path] = unit
                        names.append(path.name)
        return self._outermost(units.values())

    def units_with(self, *words: str) -> list[Unit]:
        """Search the project afresh for the units in which some file holds a word."""
        self.workspace.forget_searches()
        units = []
        for path in self._schemas():
            try:
                text = self._text_of(path)
                if "include" in text or may_hold(text, words):
                    units.append(self.load(path))
            except SchemaError as error:
                self.unreadable += error.diagnostics
        return [
            unit
            for unit in self._outermost(units)
            if any(may_hold(file.tree.source.text, words) for file in unit.files)
        ]

    def _outermost(self, units: Iterable[Unit]) -> list[Unit]:
        """Leave out the units whose entry is in a larger one with the same settings."""
        covered: set[tuple[SearchPath, Path]] = set()
        outermost = []
        for unit in sorted(units, key=lambda unit: -len(unit.files)):
            search_path = self.settings_of(unit.entry).search_path
            if (search_path, unit.entry) not in covered:
                covered.update((search_path, file.path) for file in unit.files)
                outermost.append(unit)
        return outermost

    def _files_naming(self, name: str) -> list[Path]:
        if name not in self.workspace.naming:
            self.workspace.naming[name] = []
            for path in self._schemas():
                with suppress(SchemaError):
                    if name in self._text_of(path):
                        self.workspace.naming[name].append(path)
        open_ = (d.path for d in self.files.documents.values() if name in d.text)
        return [*open_, *self.workspace.naming[name]]

    def _text_of(self, path: Path) -> str:
        return Source.decode("", read_file(self.files, path, MAX_FILE_BYTES)).text

    def _schemas(self) -> list[Path]:
        """The open files, and those of the workspace's folders and of their configs."""
        folders, here = self.workspace.folders, self.document.path.parent
        paths = [d.path for d in (*self.files.documents.values(), self.document)]
        targets = self._configs.targets_near([here, *folders])
        for root in (*folders, *(path for t in targets for path in t.schemas)):
            paths += self._schemas_at(root)
        # The document may lie outside all of those, and be included by its neighbours.
        paths += (here / n for n in self.files.names_in(here) if n.endswith(".fbs"))
        by_real_path: dict[Path, Path] = {}
        for path in paths:
            if self.files.is_file(path) and path.suffix != ".bfbs":
                by_real_path.setdefault(self.files.real_path(path), path)
        return list(by_real_path.values())

    def _schemas_at(self, root: Path) -> list[Path]:
        if root not in self.workspace.listings:
            target = replace(Target.of(root, root, ()), provider=self.files)
            self.workspace.listings[root] = target.schemas_at(root)
        return self.workspace.listings[root]


def may_hold(text: str, words: Iterable[str]) -> bool:
    """A quick test, before parsing. An escape in a string can spell any word."""
    return any(word in text for word in (*words, "\\x", "\\u"))


def _unresolved_words(analysis: Analysis) -> set[str]:
    """The names that were not found, both whole and split at their dots."""
    faulty = {fault.file for fault in analysis.diagnostics}
    return {
        word
        for file in analysis.unit.files
        if file.tree.source.name in faulty
        for name in mentions_in(file, analysis).unresolved
        for word in (name.text, *name.text.replace(".", " ").split())
    }


def _missing_includes(files: Iterable[Parsed], unit: Unit) -> int:
    names = (name for file in files for name in file.tree.arguments_of("include"))
    return sum(name not in unit.include_targets for name in names)


def _supplies(includer: Unit, alone: Unit, lacking: set[str]) -> bool:
    """Whether an includer brings in a name, or finds a file, that the unit lacks."""
    if _missing_includes(alone.files, includer) < _missing_includes(alone.files, alone):
        return True
    others = (file.tree for file in includer.files if file.path not in alone.includes)
    return any(not lacking.isdisjoint(declared_names(tree)) for tree in others)


def declared_names(tree: syntax.File) -> Iterator[str]:
    """The names of a file's attributes, types and services, without namespaces."""
    yield from (name.text for name in tree.arguments_of("attribute"))
    yield from (s.name.text for s in tree.statements if isinstance(s, syntax.Item))
