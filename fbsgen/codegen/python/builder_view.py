"""The helpers of a table's or a struct's builder."""

from dataclasses import replace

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
    record: ir.Compound, name: str, fields: dict[str, ir.Field], module: Module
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
    names = {field.id: own for own, field in fields.items()}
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
        if field.kind in (Kind.UNION_TAG, Kind.UNION_TAG_VECTOR):
            is_one = field.kind is Kind.UNION_TAG
            size = expressions.stored_scalar(field).size if is_one else 0
            union = literals.string(f"{name}.{names[field.id + 1]}")
            arguments = ["builder", str(field.id + 1), str(size), union]
            builder.unions.append(view.Call(f"{RUNTIME}.pair_union", arguments))
        if isinstance(field.type, ir.Vector):
            builder.vectors.append(_vector(own, field, label, scope))
    return builder


def _is_vector64(field: ir.Field) -> bool:
    return isinstance(field.type, ir.Vector) and field.type.length64


def _add(field: ir.Field, label: str, scope: Scope) -> view.Call:
    def call(what: str, *arguments: str, value: str = "value") -> view.Call:
        if field.force_align > 4 and not _is_vector64(field):
            value = f"{RUNTIME}.aligned(builder, value, {field.force_align}, {label})"
        listed = ["builder", str(field.id), value, *arguments, label]
        return view.Call(f"{RUNTIME}.add_{what}", listed)

    match field.kind:
        case Kind.UNION_TAG:
            # NONE is never stored, even where defaults are forced.
            tag = expressions.stored_scalar(field).name.lower()
            return call(tag, "None", value="value or None")
        case Kind.SCALAR:
            scalar = expressions.stored_scalar(field)
            # An enum's number is quicker to load than its member.
            default = expressions.default_value(replace(field, type=scalar), scope)
            return call(scalar.name.lower(), default)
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
    if field.kind is Kind.UNION_TAG_VECTOR and isinstance(element, ir.EnumRef):
        union = ir.UnionRef(element.file, element.name, element.underlying)
        accepted = annotations.tags_type(field, union, scope)
    else:
        accepted = annotations.values_type(field, scope)
    described = [
        expressions.kind(field),
        expressions.element(field, scope),
        label,
        *expressions.vector_options(field, scope),
        *(["flexbuffer=True"] if "flexbuffer" in field.attributes else []),
    ]
    sortable = field.kind in (Kind.TABLE_VECTOR, Kind.STRUCT_VECTOR)
    created = ["builder", "values", *described, *(["sort=sort"] if sortable else [])]
    return view.VectorHelper(
        name,
        accepted,
        literals.docstring(field.doc),
        sortable,
        create=view.Call(f"{RUNTIME}.create_vector", created),
        start=view.Call(f"{RUNTIME}.start_vector", ["builder", "count", *described]),
    )
