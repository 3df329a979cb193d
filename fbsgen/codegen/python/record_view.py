"""The view of a table or a struct: its plain object, builder and description."""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import annotations, names, view
from fbsgen.codegen.python.annotations import either
from fbsgen.codegen.python.reader_view import reader_view
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope, description_name

Fields = dict[str, ir.Field]

_BUILDER_BUILTINS = ("staticmethod", "int", "bool", "bytes")
_FIXED_METHODS = ("start", "end", "create", "finish", "create_vector_from_columns")
_METHOD_PATTERNS = (
    *("add_{}", "create_{}_vector", "start_{}_vector"),
    *("add_{}_type", "create_{}_type_vector", "start_{}_type_vector"),
)


def record_view(record: ir.Record, module: Module) -> view.Record:
    name = module.package.type_name(record.file, record.full_name)
    spelled = names.field_names(record)
    fields = {spelled[f.name]: f for f in record.fields if not f.deprecated}
    in_struct = isinstance(record, ir.Struct)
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
        fields=[
            _field_arguments(*item, in_struct, Scope(module)) for item in fields.items()
        ],
        attributes=_attributes(fields, in_struct, module),
        reader=reader_view(record, fields, module),
        builder=_builder(fields, in_struct, module),
    )


def _record_options(record: ir.Record, module: Module) -> list[str]:
    if isinstance(record, ir.Struct):
        return [f"size={record.size}", f"alignment={record.alignment}"]
    options = []
    ref = ir.TableRef(record.file, record.full_name)
    if identifier := module.package.identifiers.get(ref):
        options.append(f"identifier={literals.byte_string(identifier)}")
    if "original_order" in record.attributes:
        options.append("original_order=True")
    retired = []
    for field in record.fields:
        if field.deprecated and field.union:
            retired.append(f"{field.id - 1}: {literals.string(f'{field.name}_type')}")
        if field.deprecated:
            retired.append(f"{field.id}: {literals.string(field.name)}")
    if retired:
        options.append(f"deprecated={{{', '.join(retired)}}}")
    return options


def _field_arguments(
    name: str, field: ir.Field, in_struct: bool, scope: Scope
) -> list[str]:
    type_, element = field.type, ir.element_of(field.type)
    if isinstance(element, ir.Ref):
        described = scope.type(element)
    else:
        described = f"{RUNTIME}.{getattr(element, 'name', 'STRING')}"
    is_scalar = ir.scalar_of(type_) is not None
    is_long = isinstance(type_, ir.Vector) and type_.length64
    has_default = is_scalar and repr(field.default) not in ("None", "0", "0.0")
    text = isinstance(field.default, str) and literals.string(field.default)
    hash_name = field.attributes.get("hash")
    options = {
        "length": isinstance(type_, ir.Array) and type_.length,
        "default": has_default and annotations.default_value(field, scope) or text,
        "schema_name": name != field.name and literals.string(field.name),
        "optional": is_scalar and field.default is None,
        "required": field.required,
        "key": field.key,
        "shared": "shared" in field.attributes,
        "hash": hash_name and literals.string(hash_name),
        "force_align": field.force_align > 1 and field.force_align,
        "nested": field.nested_root and scope.type(field.nested_root),
        "flexbuffer": "flexbuffer" in field.attributes,
        "offset64": field.offset64 and not is_long,
        "vector64": is_long,
    }
    return [
        str(field.offset if in_struct else field.id),
        literals.string(name),
        described if element is type_ else f"[{described}]",
        *(f"{option}={value}" for option, value in options.items() if value),
    ]


def _attributes(fields: Fields, in_struct: bool, module: Module) -> list[view.Variable]:
    scope = Scope(module, {*fields, *(f"{name}_type" for name in fields)})
    attributes = []
    for name, field in fields.items():
        if field.union and _shares_a_class(field.union, scope):
            tags = scope.type(field.union)
            if isinstance(field.type, ir.Vector):
                tags = f"{scope.builtin('list')}[{tags} | None]"
            attributes.append(view.Variable(f"{name}_type", f"{tags} | None", "None"))
        default = annotations.default_value(field, scope)
        if in_struct and not ir.scalar_of(field.type):
            default = f"{RUNTIME}.ZEROED"
        annotation = annotations.plain_type(field, scope, in_struct)
        attributes.append(view.Variable(name, annotation, default))
    return attributes


def _shares_a_class(union: ir.UnionRef, scope: Scope) -> bool:
    members = annotations.member_types(union, scope)
    return len(set(members)) < len(members)


def _builder(fields: Fields, in_struct: bool, module: Module) -> view.Builder:
    methods = (pattern.format(name) for name in fields for pattern in _METHOD_PATTERNS)
    scope = Scope(module, {*_FIXED_METHODS, *methods})
    builtins = {name: scope.builtin(name) for name in _BUILDER_BUILTINS}
    builder = view.Builder([], [], [], builtins)
    for name, field in fields.items():
        if field.union:
            _add_tag(builder, f"{name}_type", field, scope.type(field.union), scope)
        annotation = annotations.argument_type(field, scope, in_struct)
        default = "" if in_struct else annotations.default_value(field, scope)
        builder.parameters.append(view.Variable(name, annotation, default))
        if in_struct:
            continue
        builder.adders.append(view.Variable(name, annotations.added_type(field, scope)))
        if isinstance(field.type, ir.Vector):
            values = annotations.values_type(field, scope)
            records = isinstance(field.type.element, ir.TableRef | ir.StructRef)
            builder.vectors.append(view.VectorHelper(name, values, sortable=records))
    return builder


def _add_tag(
    builder: view.Builder, name: str, field: ir.Field, tags: str, scope: Scope
) -> None:
    added = argument = tags
    if isinstance(field.type, ir.Vector):
        added = scope.builtin("int")
        argument = either(f"{RUNTIME}.Iterable[{tags} | None]", added)
        plain = annotations.element_type(field.type.element, scope, "T")
        values = f"{RUNTIME}.Iterable[{either(tags, plain)}]"
        builder.vectors.append(view.VectorHelper(name, values, sortable=False))
    builder.adders.append(view.Variable(name, added))
    builder.parameters.append(view.Variable(name, either(argument, "None"), "None"))
