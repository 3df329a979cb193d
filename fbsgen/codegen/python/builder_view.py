"""The helpers of a table's or a struct's builder."""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import annotations, expressions
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope, description_name

_BUILTINS = ("staticmethod", "int", "bool")
_FIXED_METHODS = ("start", "end", "create")
_METHOD_PATTERNS = ("add_{}", "create_{}_vector", "start_{}_vector")
_LOCAL_NAMES = ("builder", "value", "values", "count", "sort")


class BuilderView:
    def __init__(
        self, name: str, fields: dict[str, ir.Field], in_struct: bool, module: Module
    ) -> None:
        methods = (form.format(own) for own in fields for form in _METHOD_PATTERNS)
        scope = Scope(module, {*_FIXED_METHODS, *_LOCAL_NAMES, *methods})
        # The builtins that its signatures use, each as this class must spell it.
        self.builtins = {builtin: scope.builtin(builtin) for builtin in _BUILTINS}
        # By name: the declaration of each parameter of `create`.
        self.parameters = {}
        self.steps = []
        for own, field in fields.items():
            annotation = annotations.argument_type(field, scope, in_struct)
            default = "" if in_struct else expressions.object_default(field, scope)
            self.parameters[own] = expressions.variable(own, annotation, default)
            if not in_struct:
                self.steps.append(Steps(name, own, field, scope))


class Steps:
    """The helpers that write one field of a table, step by step."""

    def __init__(self, table: str, name: str, field: ir.Field, scope: Scope) -> None:
        self.name, self.slot, self.is_vector = name, field.id, field.is_vector
        self.doc = literals.docstring(field.doc)
        self.added_type = annotations.added_type(field, scope)
        self.add = _add(field, f"{table}.{name}", description_name(table), scope)
        if field.is_vector:
            self.values_type = annotations.values_type(field, scope)
            self.is_sortable = isinstance(field.element, ir.TableRef | ir.StructRef)


def _add(field: ir.Field, label: str, codec: str, scope: Scope) -> str:
    if not field.scalar:
        method = "add_struct" if field.is_struct else "add_offset"
        return f"{codec}.{method}(builder, {field.id}, value)"
    if field.key and field.default is not None:
        return f"{codec}.add_key(builder, {field.id}, value)"
    # Adding a scalar is the commonest step, so for speed its call spells it all out.
    if field.is_tag:
        # NONE is never stored, even where defaults are forced.
        value, default = "value or None", "None"
    elif isinstance(field.element, ir.EnumRef):
        # An enum's number is quicker to load than its member.
        value, default = "value", repr(field.default)
    else:
        value, default = "value", expressions.default_value(field, scope)
    add = f"{RUNTIME}.add_{field.scalar.name.lower()}"
    return f"{add}(builder, {field.id}, {value}, {default}, {literals.string(label)})"
