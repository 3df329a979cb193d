"""The helpers of a table's or a struct's builder."""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import annotations, expressions, view
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope
from fbsgen.ir import Kind

_BUILTINS = ("staticmethod", "int", "bool", "bytes")
_FIXED_METHODS = ("start", "end", "create", "finish", "create_vector_from_columns")
_METHOD_PATTERNS = ("add_{}", "create_{}_vector", "start_{}_vector")
_LOCAL_NAMES = ("builder", "value", "values", "count", "sort", "columns")


def builder_view(
    record: ir.Record, name: str, fields: dict[str, ir.Field], module: Module
) -> view.Builder:
    in_struct = isinstance(record, ir.Struct)
    methods = (pattern.format(own) for own in fields for pattern in _METHOD_PATTERNS)
    scope = Scope(module, {*_FIXED_METHODS, *_LOCAL_NAMES, *methods})
    ref = (ir.StructRef if in_struct else ir.TableRef)(record.file, record.full_name)
    builder = view.Builder(
        reader=scope.type(ref),
        label=literals.string(name),
        slot_count=record.fields[-1].id + 1 if record.fields else 0,
        has_vector64=any(map(_is_vector64, fields.values())),
        builtins={builtin: scope.builtin(builtin) for builtin in _BUILTINS},
    )
    for own, field in fields.items():
        annotation = annotations.argument_type(field, scope, in_struct)
        default = "" if in_struct else expressions.object_default(field, scope)
        builder.parameters.append(view.Variable(own, annotation, default))
        if in_struct:
            continue
        label, doc = literals.string(f"{name}.{own}"), literals.docstring(field.doc)
        added = annotations.added_type(field, scope)
        builder.adders.append(view.Adder(own, added, doc, _add(field, label, scope)))
        if field.required:
            # A missing vector of tags is reported under the name of its union.
            is_tag = field.kind is Kind.UNION_TAG_VECTOR
            shown = f"{name}.{own.removesuffix('_type') if is_tag else own}"
            builder.required[field.id] = literals.string(shown)
        if isinstance(field.type, ir.Vector):
            builder.vectors.append(_vector(own, field, label, scope))
    return builder


def _is_vector64(field: ir.Field) -> bool:
    return isinstance(field.type, ir.Vector) and field.type.length64


def _add(field: ir.Field, label: str, scope: Scope) -> view.Call:
    def call(what: str, *arguments: str) -> view.Call:
        listed = ["builder", str(field.id), "value", *arguments, label]
        return view.Call(f"{RUNTIME}.add_{what}", listed)

    match field.kind:
        case Kind.SCALAR | Kind.UNION_TAG:
            scalar = expressions.stored_scalar(field)
            return call(scalar.name.lower(), expressions.default_value(field, scope))
        case Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
            return call("struct", expressions.element(field, scope))
        case Kind.STRING | Kind.BYTES | Kind.SCALAR_VECTOR | Kind.STRUCT_VECTOR:
            if _is_vector64(field):
                return call("vector64")
            return call("offset64" if field.offset64 else "offset")
        case Kind.TABLE | Kind.STRING_VECTOR | Kind.TABLE_VECTOR:
            return call("offset")
        case Kind.UNION | Kind.UNION_VECTOR | Kind.UNION_TAG_VECTOR:
            return call("offset")


def _vector(name: str, field: ir.Field, label: str, scope: Scope) -> view.VectorHelper:
    element = ir.element_of(field.type)
    size, alignment = _element_layout(element, scope)
    length_size = ["8"] if _is_vector64(field) else []
    aligned = str(max(alignment, field.force_align, 8 if length_size else 4))
    values = "values"
    if field.nested_root:
        root = scope.type(field.nested_root)
        values = f"{RUNTIME}.nested_buffer({root}, values)"
        aligned = f"{RUNTIME}.nested_alignment({root}, {aligned})"

    def call(what: str, *arguments: str) -> view.Call:
        listed = ["builder", values, *arguments]
        return view.Call(f"{RUNTIME}.create_{what}_vector", listed)

    type_, accepted = expressions.element(field, scope), None
    match element:
        case ir.EnumRef() if field.kind is Kind.UNION_TAG_VECTOR:
            union = ir.UnionRef(element.file, element.name, element.underlying)
            create = call("tag", type_, label)
            accepted = annotations.tags_type(field, union, scope)
        case ir.Scalar() | ir.EnumRef():
            scalar = f"{RUNTIME}.{expressions.stored_scalar(field).name}"
            create = call("scalar", scalar, aligned, label, *length_size)
        case ir.StructRef():
            create = call("struct", type_, aligned, label, "sort", *length_size)
        case ir.String():
            create = call("string", aligned, label)
        case ir.TableRef():
            create = call("table", type_, aligned, label, "sort")
        case ir.UnionRef():
            create = call("union", type_, aligned, label)
    started = ["builder", "count", str(size), aligned, label, *length_size]
    return view.VectorHelper(
        name,
        accepted or annotations.values_type(field, scope),
        literals.docstring(field.doc),
        sortable=isinstance(element, ir.TableRef | ir.StructRef),
        create=create,
        start=view.Call(f"{RUNTIME}.start_vector", started),
    )


def _element_layout(element: ir.Element, scope: Scope) -> tuple[int, int]:
    """The size and the alignment of one element of a vector."""
    if isinstance(element, ir.StructRef):
        struct = scope.module.package.schema.struct(element)
        return struct.size, struct.alignment
    scalar = ir.scalar_of(element)
    return (scalar.size, scalar.size) if scalar else (4, 4)
