"""The helpers of a table's or a struct's builder."""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import annotations, expressions, view
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope, description_name

_BUILTINS = ("staticmethod", "int", "bool", "bytes")
_FIXED_METHODS = ("start", "end", "create", "finish", "create_vector_from_columns")
_METHOD_PATTERNS = ("add_{}", "create_{}_vector", "start_{}_vector")
_LOCAL_NAMES = ("builder", "value", "values", "count", "sort", "columns")


def builder_view(
    compound: ir.Compound, name: str, fields: dict[str, ir.Field], module: Module
) -> view.Builder:
    in_struct = isinstance(compound, ir.Struct)
    methods = (pattern.format(own) for own in fields for pattern in _METHOD_PATTERNS)
    scope = Scope(module, {*_FIXED_METHODS, *_LOCAL_NAMES, *methods})
    ref = (ir.StructRef if in_struct else ir.TableRef)(
        compound.file, compound.full_name
    )
    builtins = {builtin: scope.builtin(builtin) for builtin in _BUILTINS}
    builder = view.Builder(scope.type(ref), builtins)
    for own, field in fields.items():
        annotation = annotations.argument_type(field, scope, in_struct)
        default = "" if in_struct else expressions.object_default(field, scope)
        builder.parameters.append(view.Variable(own, annotation, default))
        if in_struct:
            continue
        added, doc = annotations.added_type(field, scope), literals.docstring(field.doc)
        call = _add(field, f"{name}.{own}", description_name(name), scope)
        builder.adders.append(view.Adder(own, added, doc, call))
        if field.shape is ir.Shape.VECTOR:
            builder.vectors.append(_vector(own, field, scope))
    return builder


def _add(field: ir.Field, label: str, codec: str, scope: Scope) -> view.Call:
    scalar, is_single = ir.scalar_of(field.element), field.shape is ir.Shape.SINGLE
    if not (scalar and is_single):
        is_struct = is_single and isinstance(field.element, ir.StructRef)
        method = "add_struct" if is_struct else "add_offset"
        return view.Call(f"{codec}.{method}", ["builder", str(field.id), "value"])
    # Adding a scalar is the commonest step, so for speed its call spells it all out.
    if field.is_tag:
        # NONE is never stored, even where defaults are forced.
        value, default = "value or None", "None"
    elif isinstance(field.element, ir.EnumRef):
        # An enum's number is quicker to load than its member.
        value, default = "value", repr(field.default)
    else:
        value, default = "value", expressions.default_value(field, scope)
    arguments = ["builder", str(field.id), value, default, literals.string(label)]
    return view.Call(f"{RUNTIME}.add_{scalar.name.lower()}", arguments)


def _vector(name: str, field: ir.Field, scope: Scope) -> view.VectorHelper:
    element, doc = field.element, literals.docstring(field.doc)
    if field.is_tag and isinstance(element, ir.EnumRef):
        union = ir.UnionRef(element.file, element.name, element.underlying)
        accepted = annotations.tags_type(field, union, scope)
    else:
        accepted = annotations.values_type(field, scope)
    sortable = isinstance(element, ir.TableRef | ir.StructRef)
    return view.VectorHelper(name, field.id, accepted, doc, sortable)
