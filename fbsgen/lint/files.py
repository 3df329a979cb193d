"""What the rules look at: the files of one target, and what each of them uses."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from fbsgen import ir
from fbsgen.diagnostics import Span
from fbsgen.frontend import syntax
from fbsgen.frontend.attributes import BUILT_IN_ATTRIBUTES
from fbsgen.frontend.compiler import Analysis
from fbsgen.frontend.scope import Declared, outward
from fbsgen.frontend.symbols import Symbols

# A file's name and text. To the compiler, two files that agree in both are one file.
Identity = tuple[str, str]


class Hazard(NamedTuple):
    """What a rule's function yields."""

    span: Span
    message: str
    remedy: str


@dataclass(frozen=True)
class Use:
    """A place where a file needs a type or an attribute from another file."""

    span: Span
    kind: Literal["type", "attribute"]
    # For a type, this is its full name.
    name: str
    # The files that declare it. Only an attribute can have several.
    providers: tuple[Identity, ...]


@dataclass(frozen=True, eq=False)
class LintFile:
    """One file, as it was written and as it was compiled."""

    model: ir.File
    tree: syntax.File
    # The file that each include names. This is empty if one of them was not found.
    includes: dict[syntax.Name, Identity]
    type_uses: list[Use]
    # The names that the compiler did not find, each with the namespace of its use.
    unknown_types: list[tuple[syntax.Name, str]]
    has_faults: bool

    @property
    def identity(self) -> Identity:
        return self.model.path.name, self.tree.source.text

    @property
    def only_gathers(self) -> bool:
        """Whether the file is only there to bring its includes to others."""
        declares = any(isinstance(item, syntax.Item) for item in self.tree.statements)
        return not (declares or self.tree.arguments_of("root_type"))

    @property
    def declarations(self) -> tuple[ir.Declaration, ...]:
        return *self.model.types, *self.model.services


class FileSet:
    """The files that are generated together, with all that they include."""

    def __init__(self) -> None:
        self.files: dict[Path, LintFile] = {}

    def add(self, analysis: Analysis) -> None:
        """Take in a file and its includes. All must be added before any is looked at."""
        faults = {(item.file, item.span) for item in analysis.diagnostics}
        faulty_files = {name for name, _ in faults}
        faulty_spans = {span for _, span in faults}
        for path, tree in analysis.trees.items():
            has_faults = tree.source.name in faulty_files
            # A file that fails alone may compile within one that includes it.
            known = self.files.get(path)
            if known is None or (known.has_faults and not has_faults):
                self.files[path] = LintFile(
                    analysis.schema.files[path],
                    tree,
                    _includes(path, analysis),
                    list(_type_uses(path, analysis)),
                    list(_unknown_types(tree, faulty_spans, analysis)),
                    has_faults,
                )

    @cached_property
    def structs(self) -> dict[ir.Element, ir.Struct]:
        """Each struct that could be laid out, by the element that refers to it."""
        return {
            ir.StructRef(item.file, item.full_name): item
            for file in self.files.values()
            for item in file.model.types
            if isinstance(item, ir.Struct)
        }

    @cached_property
    def by_identity(self) -> dict[Identity, LintFile]:
        return {file.identity: file for file in self.files.values()}

    @cached_property
    def uses(self) -> dict[LintFile, list[Use]]:
        """All that each file needs from others, in reading order."""
        return {
            file: sorted(
                (
                    *file.type_uses,
                    *self._unresolved_uses(file),
                    *self._attribute_uses(file),
                ),
                key=lambda use: use.span.start,
            )
            for file in self.files.values()
        }

    def namesakes(self, full_name: str) -> list[Identity]:
        """The files that declare a type of this name, in whatever namespace."""
        return self._by_short_name.get(full_name.rpartition(".")[2], [])

    def _unresolved_uses(self, file: LintFile) -> Iterator[Use]:
        """The types that the compiler did not find, but that some file declares."""
        for name, namespace in file.unknown_types:
            for full_name in outward(namespace, name.text):
                if provider := self._type_providers.get(full_name):
                    yield Use(name.span, "type", full_name, (provider,))
                    break

    def _attribute_uses(self, file: LintFile) -> Iterator[Use]:
        """The first use of each attribute that the file has not declared by then."""
        declared = set(BUILT_IN_ATTRIBUTES)
        for statement in file.tree.statements:
            if isinstance(statement, syntax.Directive):
                if statement.keyword == "attribute":
                    declared.add(statement.argument.text)
                continue
            for item in (statement, *syntax.parts_of(statement)):
                for name in (attribute.name for attribute in item.attributes):
                    providers = self._attribute_providers.get(name.text)
                    if providers and name.text not in declared:
                        declared.add(name.text)
                        yield Use(name.span, "attribute", name.text, providers)

    @cached_property
    def _by_short_name(self) -> dict[str, list[Identity]]:
        files = defaultdict(list)
        for file in self.files.values():
            for item in file.model.types:
                files[item.name].append(file.identity)
        return files

    @cached_property
    def _type_providers(self) -> dict[str, Identity]:
        """The file that declares each type. Of several, it is the first by path."""
        files = (self.files[path] for path in sorted(self.files, reverse=True))
        return {t.full_name: file.identity for file in files for t in file.model.types}

    @cached_property
    def _attribute_providers(self) -> dict[str, tuple[Identity, ...]]:
        providers = defaultdict(list)
        for path in sorted(self.files):
            for name in self.files[path].tree.arguments_of("attribute"):
                providers[name.text].append(self.files[path].identity)
        return {name: tuple(files) for name, files in providers.items()}


def _identity(path: Path, analysis: Analysis) -> Identity:
    return path.name, analysis.trees[path].source.text


def _includes(path: Path, analysis: Analysis) -> dict[syntax.Name, Identity]:
    names = analysis.trees[path].arguments_of("include")
    found = [_identity(included, analysis) for included in analysis.unit.includes[path]]
    return dict(zip(names, found, strict=True)) if len(names) == len(found) else {}


def _type_uses(path: Path, analysis: Analysis) -> Iterator[Use]:
    for span, target in _targets(analysis.trees[path], analysis.symbols):
        if target.file != path:
            provider = _identity(target.file, analysis)
            yield Use(span, "type", target.full_name, (provider,))


def _targets(tree: syntax.File, symbols: Symbols) -> Iterator[tuple[Span, Declared]]:
    """Each place that names a type, with the declaration that it means."""
    for statement in tree.statements:
        names = list(_type_names(statement))
        for field in statement.fields if isinstance(statement, syntax.Compound) else ():
            if field in symbols.nested_roots:
                names.append(symbols.nested_roots[field])
            # Even an integer's default may name an enum, as "Color.Red".
            if isinstance(field.default, syntax.Literal):
                for value in symbols.named_values.get(field.default, ()):
                    yield field.default.span, value.enum
        yield from ((n.span, symbols.targets[n]) for n in names if n in symbols.targets)


def _unknown_types(
    tree: syntax.File, faulty_spans: set[Span | None], analysis: Analysis
) -> Iterator[tuple[syntax.Name, str]]:
    if not faulty_spans:
        return
    namespace = ""
    for statement in tree.statements:
        if isinstance(statement, syntax.Directive) and statement.keyword == "namespace":
            namespace = statement.argument.text
        for name in _type_names(statement):
            if name.span in faulty_spans and name not in analysis.targets:
                yield name, namespace


def _type_names(statement: syntax.Statement) -> Iterator[syntax.Name]:
    if isinstance(statement, syntax.Compound):
        yield from (syntax.element_of(field.type) for field in statement.fields)
    elif isinstance(statement, syntax.Service):
        for call in statement.calls:
            yield from (call.request, call.response)
    elif isinstance(statement, syntax.Enum):
        if statement.underlying:
            yield syntax.element_of(statement.underlying)
        if statement.is_union:
            yield from (syntax.element_of(m.type or m.name) for m in statement.members)
    elif statement.keyword == "root_type":
        yield statement.argument
