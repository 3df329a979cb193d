"""What the passes that build the IR share: the symbols, and the types so far."""

from typing import Any

from fbsgen import ir
from fbsgen.diagnostics import Report, SchemaError, Span, fault
from fbsgen.frontend import syntax
from fbsgen.frontend.attributes import Attributes
from fbsgen.frontend.scope import Declared, Scope
from fbsgen.frontend.symbols import BUILT_IN_TYPES, Symbols


def already_reported() -> SchemaError:
    """Abandons a construct in silence, as it depends on one that is faulty."""
    return SchemaError([])


class Context:
    def __init__(self, symbols: Symbols, scope: Scope, report: Report) -> None:
        self.symbols = symbols
        self.scope = scope
        self.report = report
        # The tables that are only partly built, by the spans of their names.
        self.faulty_tables: set[Span] = set()

    def element(self, name: syntax.Name) -> ir.Element:
        target = self.symbols.targets.get(name)
        if target is None:
            if name.text in BUILT_IN_TYPES and name not in self.symbols.used_early:
                return BUILT_IN_TYPES[name.text]
            raise already_reported()
        if isinstance(target.node, syntax.Compound):
            compound = ir.StructRef if target.node.is_struct else ir.TableRef
            return compound(target.file, target.full_name)
        if target.full_name not in self.scope.built_enums:
            raise already_reported()
        enum = self.scope.built_enums[target.full_name]
        ref = ir.UnionRef if enum.is_union else ir.EnumRef
        return ref(target.file, target.full_name, enum.underlying)

    def table(self, name: syntax.Name, role: str) -> ir.TableRef:
        found = self.element(name)
        if not isinstance(found, ir.TableRef):
            raise fault(name.span, f"{role} must be a table, and '{name.text}' is not")
        return found


def claim(name: syntax.Name, text: str, taken: dict[str, syntax.Name]) -> None:
    """Add a field, member or call to the names `taken`, or refuse a duplicate."""
    first = taken.setdefault(text, name)
    if first is not name:
        origin = "the first is at"
        if first.text != name.text:
            origin = f"it clashes with '{first.text}' at"
        hint = f"{origin} {first.span}"
        raise fault(name.span, f"the name '{text}' is used twice", hint)


def node_parts(item: syntax.Item, attributes: Attributes) -> dict[str, Any]:
    """The constructor arguments that every IR node takes."""
    return {
        "name": item.name.text.replace(".", "_"),
        "span": item.name.span,
        "doc": item.doc,
        "attributes": attributes.values,
        "written_as_zero": attributes.written_as_zero,
    }


def declaration_parts(declared: Declared, attributes: Attributes) -> dict[str, Any]:
    location = {"file": declared.file, "namespace": declared.namespace}
    return node_parts(declared.node, attributes) | location
