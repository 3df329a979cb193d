"""The view of a table or a struct: its object, reader, builder and description."""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import annotations, expressions, names, view
from fbsgen.codegen.python.builder_view import builder_view
from fbsgen.codegen.python.reader_view import reader_view
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope, description_name

Fields = dict[str, ir.Field]


def record_view(record: ir.Compound, module: Module) -> view.Record:
    name = module.package.type_name(record.file, record.full_name)
    spelled = names.field_names(record)
    fields = {spelled[f.name]: f for f in record.stored_fields if not f.deprecated}
    in_struct = isinstance(record, ir.Struct)
    attributes = _attributes(fields, in_struct, module)
    return view.Record(
        is_struct=in_struct,
        name=name,
        doc=literals.docstring(record.doc),
        description=description_name(name),
        arguments=[
            literals.string(record.full_name),
            name,
            f"{name}T",
            *_record_options(record, module),
        ],
        fields=[_described(*item, in_struct, Scope(module)) for item in fields.items()],
        attributes=attributes,
        constructor=_constructor(attributes, fields, in_struct, module),
        reader=reader_view(fields, in_struct, module),
        builder=builder_view(record, name, fields, module),
    )


def _record_options(record: ir.Compound, module: Module) -> list[str]:
    if isinstance(record, ir.Struct):
        return [f"size={record.size}", f"alignment={record.alignment}"]
    options = []
    ref = ir.TableRef(record.file, record.full_name)
    if identifier := module.package.identifiers.get(ref):
        options.append(f"identifier={literals.byte_string(identifier)}")
    if ref in module.package.long_prefixed:
        options.append("prefix_size=8")
    if "original_order" in record.attributes:
        options.append("original_order=True")
    retired = [field for field in record.stored_fields if field.deprecated]
    if retired:
        pairs = (f"{field.id}: {literals.string(field.name)}" for field in retired)
        options.append(f"deprecated={{{', '.join(pairs)}}}")
    return options


def _described(name: str, field: ir.Field, in_struct: bool, scope: Scope) -> view.Call:
    type_, is_scalar = field.type, field.kind is ir.Kind.SCALAR
    has_default = is_scalar and repr(field.default) not in ("None", "0", "0.0")
    text = isinstance(field.default, str) and literals.string(field.default)
    hash_name = field.attributes.get("hash")
    options = {
        "length": isinstance(type_, ir.Array) and type_.length,
        "default": has_default and expressions.default_value(field, scope) or text,
        "schema_name": name != field.name and literals.string(field.name),
        "optional": is_scalar and field.default is None,
        "required": field.required,
        "key": field.key,
        "shared": "shared" in field.attributes,
        "hash": hash_name and literals.string(hash_name),
        "flexbuffer": "flexbuffer" in field.attributes,
        "offset_size": field.offset64 and 8,
    }
    arguments = [
        str(field.offset if in_struct else field.id),
        literals.string(name),
        expressions.kind(field),
        expressions.element(field, scope),
        *(f"{option}={value}" for option, value in options.items() if value),
        *expressions.vector_options(field, scope),
    ]
    return view.Call(f"{RUNTIME}.{'member' if in_struct else 'field'}", arguments)


def _attributes(fields: Fields, in_struct: bool, module: Module) -> list[view.Variable]:
    scope = Scope(module, fields)
    # Where each member has a class of its own, a value says which member it is.
    implied = {
        field.tag_field.id
        for field in fields.values()
        if field.tag_field and field.union and not _shares_a_class(field.union, scope)
    }
    attributes = []
    for name, field in fields.items():
        if field.id not in implied:
            default = expressions.object_default(field, scope)
            if in_struct and field.kind is not ir.Kind.SCALAR:
                default = f"{RUNTIME}.ZEROED"
            annotation = annotations.object_type(field, scope, in_struct)
            attributes.append(view.Variable(name, annotation, default))
    return attributes


def _constructor(
    attributes: list[view.Variable], fields: Fields, in_struct: bool, module: Module
) -> list[view.Variable]:
    if all(field.kind in (ir.Kind.SCALAR, ir.Kind.STRING) for field in fields.values()):
        return []
    scope = Scope(module, fields)
    return [
        view.Variable(
            name, annotations.argument_type(fields[name], scope, in_struct, False)
        )
        for name in (attribute.name for attribute in attributes)
    ]


def _shares_a_class(union: ir.UnionRef, scope: Scope) -> bool:
    members = annotations.member_types(union, scope)
    return len(set(members)) < len(members)
