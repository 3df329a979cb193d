"""The view of one schema file's module, and of its enums and unions.

A view holds what a template lays out. Every string in one is finished Python source.
"""

from fbsgen import ir
from fbsgen.codegen.common import header, literals
from fbsgen.codegen.python import annotations, names
from fbsgen.codegen.python.compound_view import CompoundView
from fbsgen.codegen.python.scope import (
    FORMAT_CHECK,
    RUNTIME,
    TYPES,
    Module,
    Scope,
    description_name,
    import_lines,
)
from fbsgen.codegen.python.surroundings import Surroundings


class ModuleView:
    def __init__(self, file: ir.File, surroundings: Surroundings) -> None:
        place, types = surroundings.places[file.path], file.types
        # The views below tell it which imports and aliases they need.
        self.needs = module = Module(surroundings, place.module, file)
        self.header = header.for_schema(place.source)
        self.doc = literals.docstring(
            [f"Builders and readers for {place.source.name}."]
        )
        self.format_check = FORMAT_CHECK
        self.extern_outlines = surroundings.type_outlines
        self.enums = [EnumView(t, module) for t in types if isinstance(t, ir.Enum)]
        self.unions = [UnionView(t, module) for t in types if isinstance(t, ir.Union)]
        self.compounds = [
            CompoundView(t, module) for t in types if isinstance(t, ir.Compound)
        ]
        support, others = [module.support_import()] if types else [], module.imports()
        # In an import cycle the others follow the enums, which they need at once.
        are_late = self.enums and surroundings.may_import_in_a_cycle
        self.imports = import_lines(support if are_late else support + others)
        self.late_imports = import_lines(others if are_late else [])
        self.extern_imports = module.extern_imports()
        # Only `fbs_support.lookup` needs these, so they are imported in a function.
        unused = module.unused_includes()
        self.unused_imports = import_lines(unused)
        self.unused_names = sorted(item.alias for item in unused)
        self.any_type = Scope(module).builtin("object") if unused else ""
        # The objects with which the imported modules describe their types.
        self.imported_types = sorted(
            f"{name}.{TYPES}" for name in module.imported_names()
        )


class EnumView:
    """An enum, or a union's tags."""

    def __init__(self, enum: ir.Enum, module: Module) -> None:
        self.name = module.surroundings.type_name(enum.file, enum.full_name)
        self.doc = literals.docstring(enum.doc)
        self.base = f"{RUNTIME}.{'Flags' if enum.bit_flags else 'Enum'}"
        spelled = names.member_names(enum)
        self.members = []
        first_names: dict[int, str] = {}
        for member in enum.members:
            name, number = spelled[member.name], member.value
            value = f"1 << {number.bit_length() - 1}" if enum.bit_flags else str(number)
            if first_names.setdefault(number, name) != name:
                value = first_names[number]
            self.members.append((name, value, literals.docstring(member.doc)))
        self.description = description_name(self.name)
        renamed = {new: old for old, new in spelled.items() if new != old}
        self.arguments = [
            literals.string(enum.full_name),
            self.name,
            f"{RUNTIME}.{enum.underlying.name}",
            *(f"{new}={literals.string(old)}" for new, old in renamed.items()),
        ]


class UnionView:
    def __init__(self, union: ir.Union, module: Module) -> None:
        self.tags = module.surroundings.type_name(union.file, union.full_name)
        spelled, scope = names.member_names(union), Scope(module)
        self.members = {
            f"{self.tags}.{spelled[member.name]}": scope.element(member.type)
            for member in union.members
            if member.type
        }
        self.description = module.private_name("union", f"{self.tags}_members")
        ref = ir.UnionRef(union.file, union.full_name, union.underlying)
        # The public name for the members' objects, if it has one, and what it names.
        self.alias = module.surroundings.union_aliases.get(
            (union.file, union.full_name)
        )
        self.aliased, self.is_late = annotations.alias_value(ref, scope)
