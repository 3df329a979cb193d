"""A loader and a resolver that parse and resolve only the files that need it.

A file's meaning depends on the files before it, but only through what it looks up in the
scope. So its IR is kept with those keys, and with a digest of what it found under them.
While the scope gives the same answers, the file is not even parsed. A new field in a table
that every file uses thus costs one file's work, as no other file can see that field.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fbsgen import ir
from fbsgen.diagnostics import Source
from fbsgen.frontend import syntax
from fbsgen.frontend.context import Context
from fbsgen.frontend.loader import Loader, Parsed, Unit
from fbsgen.frontend.provider import FileProvider
from fbsgen.frontend.resolve import Resolver
from fbsgen.frontend.symbols import Symbols
from fbsgen.project.cache.encoding import NOWHERE, Digests, decode, digest, encode
from fbsgen.project.cache.store import Store
from fbsgen.project.cache.watching import Additions, Lookups, WatchedScope

# One text may be resolved among other files in each unit, target or git branch.
_MAX_STEPS_PER_FILE = 8


class CachingLoader(Loader):
    """For a file that has been parsed before, it gives a tree with only the includes."""

    def __init__(
        self,
        store: Store,
        provider: FileProvider,
        include_dirs: Sequence[Path],
        last_dirs: Sequence[Path],
    ) -> None:
        super().__init__(provider, include_dirs, last_dirs)
        self._store = store
        self._bytes: dict[Path, bytes] = {}
        # The digest of each file's bytes.
        self.digests: dict[Path, str] = {}
        self.fully_parsed: dict[Path, tuple[bytes, Parsed]] = {}

    def in_full(self, path: Path) -> Parsed:
        """Return the whole tree of a file that has been loaded."""
        if path not in self.fully_parsed:
            data = self._bytes[path]
            self.fully_parsed[path] = data, super()._parse_bytes(path, data)
        return self.fully_parsed[path][1]

    def _parse_bytes(self, path: Path, data: bytes) -> Parsed:
        self._bytes[path], self.digests[path] = data, digest(data)
        key = self._store.key("includes", self.digests[path])
        if (includes := self._store.get_value(key)) is None:
            parsed = self.in_full(path)
            if not parsed.diagnostics:
                names = parsed.tree.arguments_of("include")
                self._store.put_value(key, [name.text for name in names])
            return parsed
        statements = tuple(
            syntax.Directive("include", syntax.Name(text, NOWHERE), NOWHERE)
            for text in includes
        )
        source = Source.decode(self.provider.name_of(path), data)
        return Parsed(path, syntax.File(source, statements), [])


@dataclass(frozen=True)
class _KeptStep:
    """A step of the resolver: one file, or several that use each other's types."""

    # For each file: its path, the digest of its bytes, and the files that it includes.
    inputs: list[object]
    # What it looked up in the scope, and a digest of what earlier files had put there.
    lookups: Lookups
    answers: str
    # The digest of each file's IR, which is stored apart.
    files: list[str]
    # The fields of its `Additions`.
    additions: dict[str, Any]


class CachingResolver(Resolver):
    """Takes a step from the cache, if its files and the scope's answers are the same."""

    _scope: WatchedScope

    def __init__(self, store: Store, loader: CachingLoader, digests: Digests) -> None:
        super().__init__()
        self._scope = WatchedScope()
        self._store = store
        self._loader = loader
        self._digests = digests
        self._steps_by_key: dict[str, list[_KeptStep]] = {}
        self._files_by_digest: dict[str, ir.File] = {}

    def _resolve_next(
        self, remaining: list[Parsed], unit: Unit
    ) -> tuple[Context, list[ir.File]]:
        key = self._store.key("steps", self._inputs(remaining[:1], unit))
        if key not in self._steps_by_key:
            stored = self._store.get_value(key) or []
            self._steps_by_key[key] = [_KeptStep(**fields) for fields in stored]
        steps = self._steps_by_key[key]
        for step in steps:
            if files := self._files_if_unchanged(step, remaining, unit):
                self._scope.add(files, Additions(**step.additions))
                symbols = Symbols(remaining[: len(files)])
                return Context(symbols, self._scope, unit.report), files

        checkpoint = self._scope.checkpoint()
        self._scope.forget_lookups()
        whole = (self._loader.in_full(file.path) for file in remaining)
        context, files = self._resolve_afresh(whole, unit)
        # The resolver compares these with the next unit's files, as the loader gave them.
        context.symbols.files = taken = remaining[: len(files)]
        if not unit.report.diagnostics:
            steps.insert(0, self._keep(self._inputs(taken, unit), files, checkpoint))
            self._store.put_value(key, [vars(s) for s in steps[:_MAX_STEPS_PER_FILE]])
        return context, files

    def _inputs(self, files: list[Parsed], unit: Unit) -> list[object]:
        digests = self._loader.digests
        return [(f.path, digests[f.path], unit.includes[f.path]) for f in files]

    def _files_if_unchanged(
        self, step: _KeptStep, remaining: list[Parsed], unit: Unit
    ) -> list[ir.File] | None:
        if step.inputs != self._inputs(remaining[: len(step.inputs)], unit):
            return None
        if step.answers != self._scope.answers_to(step.lookups):
            return None
        files = [file for name in step.files if (file := self._stored_file(name))]
        return files if len(files) == len(step.files) else None

    def _stored_file(self, file_digest: str) -> ir.File | None:
        if file_digest not in self._files_by_digest:
            if not (data := self._store.get(self._store.key("ir", file_digest))):
                return None
            self._files_by_digest[file_digest] = file = decode(data)
            self._digests.note(file, file_digest)
        return self._files_by_digest[file_digest]

    def _keep(
        self, inputs: list[object], files: list[ir.File], checkpoint: list[int]
    ) -> _KeptStep:
        """Store the IR of the step that has just been taken, and describe that step."""
        for file in files:
            data = encode(file)
            self._digests.note(file, file_digest := digest(data))
            self._files_by_digest[file_digest] = file
            self._store.put(self._store.key("ir", file_digest), data)
        scope = self._scope
        lookups, additions = scope.lookups(), scope.additions_since(checkpoint)
        sizes = scope.checkpoint()
        scope.roll_back(checkpoint)
        answers = scope.answers_to(lookups)
        # The scope is filled as a later run will fill it. So even a run with an empty
        # cache, as most tests have, fails if the resolver needs more than is kept.
        scope.add(files, additions)
        assert scope.checkpoint() == sizes, "WatchedScope.add must fill every table"
        digests = [self._digests.of(file) for file in files]
        return _KeptStep(inputs, lookups, answers, digests, vars(additions))
