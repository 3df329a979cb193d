"""A loader and a resolver that parse and resolve only the files that need it.

A file's meaning depends on the files before it, but only through the names that it looks
up in the scope. So its IR is kept with those names, and with a digest of what they stood
for. While they stand for the same, the file is not even parsed. A new field in a table
that every file uses thus costs one file's work, as no other file can see that field.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from fbsgen import ir
from fbsgen.diagnostics import Source
from fbsgen.frontend import syntax
from fbsgen.frontend.loader import Loader, Parsed, Unit
from fbsgen.frontend.provider import FileProvider
from fbsgen.frontend.resolve import Resolver
from fbsgen.frontend.scope import BuiltEnum, Declared, Scope
from fbsgen.frontend.symbols import Symbols
from fbsgen.project.cache.encoding import NOWHERE, Digests, decode, digest, encode
from fbsgen.project.cache.store import Store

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
    # The names that it looked up, and a digest of what earlier files meant by them.
    names: list[str]
    meanings: str
    # The digest of each file's IR, which is stored apart.
    files: list[str]
    # What it added to the scope, besides what the IR shows.
    attributes: list[str]
    struct_depths: dict[str, int]


class CachingResolver(Resolver):
    def __init__(self, store: Store, loader: CachingLoader, digests: Digests) -> None:
        super().__init__()
        self._store = store
        self._loader = loader
        self._digests = digests
        self._steps_by_key: dict[str, list[_KeptStep]] = {}
        self._files_by_digest: dict[str, ir.File] = {}
        self._looked_up: set[str] = set()
        for name, table in vars(self._scope).items():
            setattr(self._scope, name, _WatchedTable(table, self._looked_up))

    def _resolve_next(
        self, remaining: list[Parsed], unit: Unit
    ) -> tuple[Symbols, list[ir.File]]:
        key = self._store.key("steps", self._inputs(remaining[:1], unit))
        if key not in self._steps_by_key:
            stored = self._store.get_value(key) or []
            self._steps_by_key[key] = [_KeptStep(**fields) for fields in stored]
        steps = self._steps_by_key[key]
        for step in steps:
            if files := self._files_if_unchanged(step, remaining, unit):
                _add_to_scope(step, files, self._scope)
                return Symbols(remaining[: len(files)]), files

        checkpoint = self._scope.checkpoint()
        self._looked_up.clear()
        whole = (self._loader.in_full(file.path) for file in remaining)
        _, files = self._resolve_afresh(whole, unit)
        taken = remaining[: len(files)]
        if not unit.report.diagnostics:
            steps.insert(0, self._keep(self._inputs(taken, unit), files, checkpoint))
            self._store.put_value(key, [vars(s) for s in steps[:_MAX_STEPS_PER_FILE]])
        return Symbols(taken), files

    def _inputs(self, files: list[Parsed], unit: Unit) -> list[object]:
        digests = self._loader.digests
        return [(f.path, digests[f.path], unit.includes[f.path]) for f in files]

    def _files_if_unchanged(
        self, step: _KeptStep, remaining: list[Parsed], unit: Unit
    ) -> list[ir.File] | None:
        if step.inputs != self._inputs(remaining[: len(step.inputs)], unit):
            return None
        if step.meanings != self._meanings(set(step.names), added={}):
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
        tables = zip(vars(self._scope).items(), checkpoint, strict=True)
        added = {
            name: dict(islice(reversed(table.items()), len(table) - size))
            for (name, table), size in tables
        }
        return _KeptStep(
            inputs,
            sorted(self._looked_up),
            self._meanings(self._looked_up, added),
            [self._digests.of(file) for file in files],
            list(added["attributes"]),
            added["struct_depths"],
        )

    def _meanings(self, names: set[str], added: dict[str, dict[str, Any]]) -> str:
        """Return a digest of what the scope held under the names, before `added`."""
        meanings = [
            (table_name, name, self._meaning(table[name]))
            for table_name, table in vars(self._scope).items()
            for name in sorted(
                (table.keys() & names).difference(added.get(table_name, ()))
            )
        ]
        return digest(ascii(meanings).encode())

    def _meaning(self, entry: object) -> object:
        """Return all that a later file can learn from an entry of the scope."""
        match entry:
            case Declared(node=syntax.Compound(is_struct=is_struct)):
                return str(entry.file), is_struct
            case Declared():
                return str(entry.file)
            case BuiltEnum():
                return self._digests.of(entry.enum), entry.is_whole
            case ir.Struct():
                return self._digests.of(entry)
            case int():
                return entry
            case syntax.Name() | None:
                # Of an attribute, it only matters that it has been declared.
                return None
            case _:
                raise TypeError(f"the cache does not know a {type(entry).__name__}")


class _WatchedTable(dict[str, Any]):
    """A table of the scope that notes each name which is looked up, found or not."""

    def __init__(self, entries: dict[str, Any], looked_up: set[str]) -> None:
        super().__init__(entries)
        self._note = looked_up.add

    def __contains__(self, name: Any) -> bool:
        self._note(name)
        return dict.__contains__(self, name)

    def __getitem__(self, name: str) -> Any:
        self._note(name)
        return dict.__getitem__(self, name)

    def get(self, name: str, default: Any = None, /) -> Any:
        self._note(name)
        return dict.get(self, name, default)

    def setdefault(self, name: str, default: Any = None, /) -> Any:
        self._note(name)
        return dict.setdefault(self, name, default)


def _add_to_scope(step: _KeptStep, files: list[ir.File], scope: Scope) -> None:
    """Leave the scope as resolving these files would, but with bodiless declarations."""
    scope.attributes.update(dict.fromkeys(step.attributes))
    scope.struct_depths.update(step.struct_depths)
    for item in _declarations(files):
        head: syntax.ItemParts = syntax.Name(item.name, item.span), (), (), item.span
        name, place = item.full_name, (item.file, item.namespace)
        if isinstance(item, ir.Enum):
            enum = syntax.Enum(*head, isinstance(item, ir.Union), None, ())
            scope.enums[name] = Declared(enum, *place)
            scope.built_enums[name] = BuiltEnum(item, is_whole=True)
        elif isinstance(item, ir.Service):
            scope.services[name] = Declared(syntax.Service(*head, ()), *place)
        else:
            compound = syntax.Compound(*head, isinstance(item, ir.Struct), ())
            scope.compounds[name] = Declared(compound, *place)
            if isinstance(item, ir.Struct):
                scope.built_structs[name] = item


def _declarations(files: list[ir.File]) -> Iterator[ir.Declaration]:
    for file in files:
        yield from (*file.types, *file.services)
