"""The type annotations of fields. Each is a list of options until it is joined."""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python.scope import RUNTIME, Scope
from fbsgen.ir import Kind

# A union with more classes than this is spelled out once, as an alias.
_MAX_INLINE_MEMBERS = 3
_OBJECT = "T"


def either(*options: str) -> str:
    """The options without repeats, and None last."""
    unique = dict.fromkeys(options)
    return " | ".join(sorted(unique, key=lambda option: option == "None"))


def element_type(element: ir.Element, scope: Scope, suffix: str = "") -> str:
    """The reader's type of one value or, with the suffix "T", the object's."""
    return either(*_options(element, scope, suffix))


def _options(element: ir.Element, scope: Scope, suffix: str) -> list[str]:
    match element:
        case ir.Scalar():
            whole = "int" if element.is_integer else "bool"
            return [scope.builtin("float" if element.is_float else whole)]
        case ir.String():
            return [scope.builtin("str")]
        case ir.EnumRef():
            return [scope.type(element)]
        case ir.TableRef() | ir.StructRef():
            return [scope.type(element, suffix)]
        case ir.UnionRef():
            return [*_union_options(element, scope, suffix), "None"]


def member_types(union: ir.UnionRef, scope: Scope) -> list[ir.Element]:
    members = scope.module.package.schema.enum(union).members
    return list({m.value: m.type for m in members if m.type}.values())


def _union_options(union: ir.UnionRef, scope: Scope, suffix: str) -> list[str]:
    module = scope.module
    members = list(dict.fromkeys(member_types(union, scope)))
    if len(members) <= _MAX_INLINE_MEMBERS:
        return [element_type(member, scope, suffix) for member in members]
    name = module.package.type_name(union.file, union.name)
    alias = module.private_name(f"{union.file} {suffix}", f"Any{name}{suffix}")
    if alias not in module.union_aliases:
        module.union_aliases[alias] = [
            _aliased(m, Scope(module), suffix) for m in members
        ]
    return [alias]


def _aliased(member: ir.Element, scope: Scope, suffix: str) -> str:
    """An alias is evaluated on import, when a module in a cycle may be unfinished."""
    module, name = scope.module, element_type(member, scope, suffix)
    foreign = isinstance(member, ir.Ref) and scope.is_foreign(member)
    if foreign and module.file and module.package.may_import_in_a_cycle(module.file):
        return literals.string(name)
    return name


def reader_type(field: ir.Field, scope: Scope, in_struct: bool) -> str:
    element = ir.element_of(field.type)
    name = element_type(element, scope)
    match field.kind:
        case Kind.SCALAR | Kind.STRUCT | Kind.STRING | Kind.TABLE:
            always = in_struct or field.required or field.default is not None
            return name if always else either(name, "None")
        case Kind.UNION | Kind.UNION_TAG:
            return name
        case Kind.BYTES | Kind.SCALAR_VECTOR | Kind.SCALAR_ARRAY:
            if not isinstance(element, ir.Scalar):
                return f"{RUNTIME}.EnumVector[{name}]"
            view = scope.builtin("memoryview")
            return view if element.is_integer else f"{view}[{name}]"
        case Kind.STRUCT_VECTOR | Kind.STRUCT_ARRAY:
            return f"{RUNTIME}.StructVector[{name}]"
        case Kind.TABLE_VECTOR:
            return f"{RUNTIME}.TableVector[{name}]"
        case Kind.STRING_VECTOR | Kind.UNION_VECTOR | Kind.UNION_TAG_VECTOR:
            return f"{RUNTIME}.Vector[{name}]"


def object_type(field: ir.Field, scope: Scope, in_struct: bool) -> str:
    """The type of an object's attribute."""
    if field.kind is Kind.BYTES:
        return either(scope.builtin("bytes"), "None")
    options = _options(ir.element_of(field.type), scope, _OBJECT)
    if field.kind is Kind.UNION_TAG_VECTOR:
        options.append("None")
    if isinstance(field.type, ir.Vector | ir.Array):
        options = [f"{scope.builtin('list')}[{either(*options)}]"]
    always = in_struct or (field.kind is Kind.SCALAR and field.default is not None)
    return either(*options) if always else either(*options, "None")


def values_type(field: ir.Field, scope: Scope) -> str:
    """What a vector or an array can be made from."""
    return either(*_values_options(field, scope))


def _value_options(element: ir.Element, scope: Scope) -> list[str]:
    """A reader is taken wherever its object is."""
    return [*_options(element, scope, _OBJECT), *_options(element, scope, "")]


def _values_options(field: ir.Field, scope: Scope, offsets: bool = True) -> list[str]:
    element = ir.element_of(field.type)
    options = _value_options(element, scope)
    if offsets and isinstance(element, ir.String | ir.TableRef | ir.UnionRef):
        options.append(scope.builtin("int"))
    nested = _value_options(field.nested_root, scope) if field.nested_root else []
    return [f"{RUNTIME}.Iterable[{either(*options)}]", *nested]


def tags_type(tag_field: ir.Field, union: ir.UnionRef, scope: Scope) -> str:
    """What a vector of tags can be made from: tags, or the values themselves."""
    tags = element_type(ir.element_of(tag_field.type), scope)
    return f"{RUNTIME}.Iterable[{either(tags, *_value_options(union, scope))}]"


def argument_type(
    field: ir.Field, scope: Scope, in_struct: bool, offsets: bool = True
) -> str:
    """What `create` takes or, without `offsets`, an object's constructor."""
    element = ir.element_of(field.type)
    match field.kind:
        case Kind.SCALAR | Kind.UNION_TAG:
            return object_type(field, scope, in_struct)
        case Kind.STRUCT:
            absent = [] if in_struct else ["None"]
            return either(*_value_options(element, scope), *absent)
        case Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
            return values_type(field, scope)
        case Kind.STRING | Kind.TABLE | Kind.UNION:
            values = _value_options(element, scope)
        case Kind.UNION_TAG_VECTOR:
            values = [f"{RUNTIME}.Iterable[{element_type(element, scope)} | None]"]
        case Kind.BYTES | Kind.SCALAR_VECTOR | Kind.STRUCT_VECTOR:
            values = _values_options(field, scope, offsets)
        case Kind.STRING_VECTOR | Kind.TABLE_VECTOR | Kind.UNION_VECTOR:
            values = _values_options(field, scope, offsets)
    offset = [scope.builtin("int")] if offsets else []
    return either(*values, *offset, "None")


def added_type(field: ir.Field, scope: Scope) -> str:
    """What `add_<field>` takes."""
    element = ir.element_of(field.type)
    if field.kind is Kind.SCALAR:
        return object_type(field, scope, in_struct=False)
    if field.kind is Kind.UNION_TAG:
        return element_type(element, scope)
    objects = _value_options(element, scope) if field.kind is Kind.STRUCT else []
    return either(*objects, scope.builtin("int"))
