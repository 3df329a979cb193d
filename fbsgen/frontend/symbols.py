"""Finds the declaration that each type name means, by flatc's rules.

Those rules depend on order. An enum must be declared before its use, and beats a
table of the same name. A table or struct may be used early; the name then waits
for the next declaration that is spelled the same, in full or without namespace.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from fbsgen import ir
from fbsgen.diagnostics import Suggestion
from fbsgen.frontend import syntax
from fbsgen.frontend.limits import MAX_NESTING
from fbsgen.frontend.loader import Parsed, Unit
from fbsgen.frontend.scope import Declared, Scope, outward

BUILT_IN_TYPES: dict[str, ir.Scalar | ir.String] = {
    **{scalar.word: scalar for scalar in ir.Scalar},
    **{scalar.name.lower(): scalar for scalar in ir.Scalar},
    "string": ir.String(),
}


@dataclass(frozen=True)
class NamedValue:
    """One word of a default that names an enum's member, as `Red` or `Color.Red`."""

    word: str
    # Where the word starts in the default's text.
    start: int
    enum: Declared


@dataclass
class Symbols:
    """Some files' declarations in order, and what each name in them means."""

    files: list[Parsed] = field(default_factory=list)
    declarations: list[Declared] = field(default_factory=list)
    targets: dict[syntax.Name, Declared] = field(default_factory=dict)
    # The names that are used above the declaration that they mean.
    used_early: set[syntax.Name] = field(default_factory=set)
    nested_roots: dict[syntax.Field, syntax.Name] = field(default_factory=dict)
    named_values: dict[syntax.Literal, list[NamedValue]] = field(default_factory=dict)

    def add(self, other: "Symbols") -> None:
        self.files += other.files
        self.declarations += other.declarations
        self.targets |= other.targets
        self.used_early |= other.used_early
        self.nested_roots |= other.nested_roots
        self.named_values |= other.named_values


class Binder:
    """Adds files' declarations to the scope, and finds the target of each type name."""

    def __init__(self, scope: Scope, unit: Unit) -> None:
        self._scope = scope
        self._unit = unit
        self._report = unit.report
        self._symbols = Symbols()
        # Forward references by their spelling, each with the namespace of its use.
        self._unresolved: dict[str, list[tuple[syntax.Name, str]]] = {}
        self._namespace = ""

    def bind(self, files: Iterator[Parsed]) -> Symbols:
        """Take files until every name used has been declared, or the files run out."""
        for file in files:
            self._symbols.files.append(file)
            self._namespace = ""
            self._check_includes_come_first(file.tree)
            for statement in file.tree.statements:
                if isinstance(statement, syntax.Directive):
                    self._directive(statement.keyword, statement.argument)
                else:
                    self._declaration(Declared(statement, file.path, self._namespace))
            if not self._unresolved:
                break
        for uses in self._unresolved.values():
            for name, namespace in uses:
                self._unknown_type(name, namespace)
        return self._symbols

    def _check_includes_come_first(self, file: syntax.File) -> None:
        started = False
        for statement in file.statements:
            if not isinstance(statement, syntax.Directive):
                started = True
            elif not statement.keyword.endswith("include"):
                started |= statement.keyword != "broken"
            elif started:
                message = f"'{statement.keyword}' must come before all other statements"
                self._report.error(statement.argument.span, message)

    def _directive(self, keyword: str, argument: syntax.Name) -> None:
        if keyword == "namespace":
            self._namespace = argument.text
            if argument.text.count(".") >= MAX_NESTING:
                message = f"this namespace nests past the limit of {MAX_NESTING}"
                self._report.error(argument.span, message)
        elif keyword == "attribute":
            self._scope.attributes.setdefault(argument.text, argument)
        elif keyword == "root_type":
            spellings = (argument.text, ir.qualify(self._namespace, argument.text))
            if not any(self._use_spelling(argument, text) for text in spellings):
                self._unknown_root(argument)

    def _declaration(self, declared: Declared) -> None:
        node, scope = declared.node, self._scope
        self._check_attributes(node)
        if isinstance(node, syntax.Compound):
            self._declare(declared, scope.compounds, scope.enums)
            for spelling in (node.name.text, declared.full_name):
                for name, _ in self._unresolved.pop(spelling, ()):
                    self._symbols.targets[name] = declared
            for item in node.fields:
                self._field(item)
        elif isinstance(node, syntax.Enum):
            self._use_type(node.underlying)
            self._declare(declared, scope.enums, scope.compounds)
            for member in node.members:
                self._check_attributes(member)
                if node.is_union and member.type:
                    self._use_type(member.type)
                elif node.is_union and member.name.text in BUILT_IN_TYPES:
                    self._use_known_compound(member.name)
                elif node.is_union:
                    self._use_compound(member.name)
        else:
            self._declare(declared, scope.services, {})
            for call in node.calls:
                self._check_attributes(call)
                self._use_type(call.request)
                self._use_type(call.response)

    def _declare(
        self, declared: Declared, own: dict[str, Declared], other: dict[str, Declared]
    ) -> None:
        name = declared.full_name
        if earlier := own.get(name) or other.get(name):
            self._report.error(
                declared.node.name.span,
                f"'{name}' is declared twice",
                f"the first is at {earlier.node.name.span}",
            )
        own.setdefault(name, declared)
        self._symbols.declarations.append(declared)

    def _field(self, item: syntax.Field) -> None:
        name = item.name.text
        visible = outward(self._namespace, name)
        if name in self._unresolved or any(
            text in self._scope.compounds for text in visible
        ):
            message = f"the field '{name}' has the name of a table or struct"
            self._report.error(item.name.span, message)
        self._use_type(item.type)
        self._check_attributes(item)
        for attribute in item.attributes:
            value = attribute.value
            if attribute.name.text == "nested_flatbuffer":
                if value and value.kind is syntax.Kind.STRING:
                    root = syntax.Name(value.text, value.span)
                    self._symbols.nested_roots[item] = root
                    self._use_compound(root)
                break

    def _check_attributes(self, item: syntax.Item) -> None:
        for attribute in item.attributes:
            name = attribute.name.text
            if name not in self._scope.attributes and not self._unit.incomplete:
                self._report.error(
                    attribute.name.span,
                    f"unknown attribute '{name}'",
                    self._report.suggest(name, sorted(self._scope.attributes))
                    or f'declare it first: attribute "{name}";',
                )

    def _use_type(self, type_: syntax.Type | None) -> None:
        name = syntax.element_of(type_) if type_ else None
        if name is None or name.text in BUILT_IN_TYPES:
            return
        for spelling in outward(self._namespace, name.text):
            if spelling in self._scope.enums:
                self._symbols.targets[name] = self._scope.enums[spelling]
                return
        self._use_compound(name)

    def _use_compound(self, name: syntax.Name) -> None:
        if not self._use_known_compound(name):
            self._unresolved[name.text] = [(name, self._namespace)]
            self._symbols.used_early.add(name)

    def _use_known_compound(self, name: syntax.Name) -> bool:
        spellings = list(outward(self._namespace, name.text))
        if name.text in self._unresolved:
            spellings.insert(0, name.text)
        return any(self._use_spelling(name, text) for text in spellings)

    def _use_spelling(self, name: syntax.Name, spelling: str) -> bool:
        if spelling in self._scope.compounds:
            self._symbols.targets[name] = self._scope.compounds[spelling]
        elif spelling in self._unresolved:
            self._unresolved[spelling].append((name, self._namespace))
            self._symbols.used_early.add(name)
        else:
            return False
        return True

    def _unknown_root(self, name: syntax.Name) -> None:
        if not self._unit.incomplete:
            known = self._scope.compounds.values()
            self._report.error(
                name.span,
                f"unknown root type '{name.text}'",
                self._suggest(name, self._namespace, known)
                or "name a table that is declared above this line",
            )

    def _unknown_type(self, name: syntax.Name, namespace: str) -> None:
        if self._unit.incomplete:
            return
        hint: str | None
        enums = (self._scope.enums.get(text) for text in outward(namespace, name.text))
        if enum := next(filter(None, enums), None):
            hint = (
                f"'{enum.full_name}' is at {enum.node.name.span}; an enum or union"
                " must be declared before its use, and cannot be a member of a union"
            )
        else:
            known = [*self._scope.compounds.values(), *self._scope.enums.values()]
            hint = self._suggest(name, namespace, known, BUILT_IN_TYPES)
        self._report.error(name.span, f"unknown type '{name.text}'", hint)

    def _suggest(
        self,
        name: syntax.Name,
        namespace: str,
        declarations: Collection[Declared],
        built_in: Iterable[str] = (),
    ) -> str | None:
        """Suggest the same name in another namespace, or else a similar one.

        The similar one is given in full if it would not be found from `namespace`.
        """
        last_part = name.text.rpartition(".")[2]
        qualifier = name.text.removesuffix(last_part)
        if same := [d.full_name for d in declarations if d.node.name.text == last_part]:
            return self._report.suggest(name.text, chain(built_in, same))
        known = (d.node.name.text for d in declarations)
        hint = self._report.suggest(last_part, chain(built_in, known))
        if not isinstance(hint, Suggestion):
            return None
        meant = [d.full_name for d in declarations if d.node.name.text == hint.meant]
        if not meant:
            return Suggestion.of(name.text, hint.meant)
        as_written = qualifier + hint.meant
        is_found = any(text in meant for text in outward(namespace, as_written))
        return Suggestion.of(name.text, as_written if is_found else meant[0])
