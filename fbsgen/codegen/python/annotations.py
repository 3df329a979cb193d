"""The type annotations and default values of fields."""

import math

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python.scope import RUNTIME, Scope

# A union with more classes than this is spelled out once, as an alias.
_MAX_INLINE_MEMBERS = 3
_PLAIN = "T"


def either(*options: str) -> str:
    return " | ".join(dict.fromkeys(option for option in options if option))


def element_type(element: ir.Element, scope: Scope, suffix: str = "") -> str:
    """The reader's type of one value or, with the suffix "T", the plain type."""
    if isinstance(element, ir.Scalar):
        name = "float" if element.is_float else "int" if element.is_integer else "bool"
        return scope.builtin(name)
    if isinstance(element, ir.String):
        return scope.builtin("str")
    if isinstance(element, ir.UnionRef):
        return either(_union_type(element, scope, suffix), "None")
    return scope.type(element, "" if isinstance(element, ir.EnumRef) else suffix)


def member_types(union: ir.UnionRef, scope: Scope) -> list[ir.Element]:
    members = scope.module.package.schema.enum(union).members
    return list({m.value: m.type for m in members if m.type}.values())


def _union_type(union: ir.UnionRef, scope: Scope, suffix: str) -> str:
    module = scope.module
    members = list(dict.fromkeys(member_types(union, scope)))
    if len(members) <= _MAX_INLINE_MEMBERS:
        return either(*(element_type(member, scope, suffix) for member in members))
    name = module.package.type_name(union.file, union.name)
    alias = module.private_name(f"{union.file} {suffix}", f"Any{name}{suffix}")
    if alias not in module.union_aliases:
        module.union_aliases[alias] = [
            _aliased(m, Scope(module), suffix) for m in members
        ]
    return alias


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
    if isinstance(field.type, ir.Vector | ir.Array):
        if isinstance(element, ir.Scalar):
            view = scope.builtin("memoryview")
            return view if element.is_integer else f"{view}[{name}]"
        kinds = {ir.EnumRef: "Enum", ir.StructRef: "Struct", ir.TableRef: "Table"}
        return f"{RUNTIME}.{kinds.get(type(element), '')}Vector[{name}]"
    always = in_struct or field.required or field.default is not None
    return name if always or field.union else either(name, "None")


def plain_type(field: ir.Field, scope: Scope, in_struct: bool) -> str:
    if field.type == ir.Vector(ir.Scalar.UINT8, getattr(field.type, "length64", False)):
        return either(scope.builtin("bytes"), "None")
    name = element_type(ir.element_of(field.type), scope, _PLAIN)
    if isinstance(field.type, ir.Vector | ir.Array):
        name = f"{scope.builtin('list')}[{name}]"
    elif field.union:
        return name
    always = in_struct or (ir.scalar_of(field.type) and field.default is not None)
    return name if always else either(name, "None")


def values_type(field: ir.Field, scope: Scope) -> str:
    """What a vector or an array can be made from."""
    element = ir.element_of(field.type)
    name = element_type(element, scope, _PLAIN)
    if isinstance(element, ir.String | ir.TableRef | ir.UnionRef):
        name = _or_offset(name, scope)
    nested = scope.type(field.nested_root, _PLAIN) if field.nested_root else ""
    return either(f"{RUNTIME}.Iterable[{name}]", nested)


def argument_type(field: ir.Field, scope: Scope, in_struct: bool) -> str:
    """What `create` takes."""
    if isinstance(field.type, ir.Array):
        return values_type(field, scope)
    if isinstance(field.type, ir.Vector):
        return either(values_type(field, scope), scope.builtin("int"), "None")
    name = plain_type(field, scope, in_struct)
    by_offset = isinstance(field.type, ir.String | ir.TableRef | ir.UnionRef)
    return _or_offset(name, scope) if by_offset else name


def added_type(field: ir.Field, scope: Scope) -> str:
    """What `add_<field>` takes."""
    if ir.scalar_of(field.type):
        return plain_type(field, scope, in_struct=False)
    is_struct = isinstance(field.type, ir.StructRef)
    plain = element_type(ir.element_of(field.type), scope, _PLAIN) if is_struct else ""
    return either(plain, scope.builtin("int"))


def _or_offset(name: str, scope: Scope) -> str:
    options = name.split(" | ")
    none = "None" if "None" in options else ""
    return either(*(o for o in options if o != none), scope.builtin("int"), none)


def default_value(field: ir.Field, scope: Scope, as_stored: bool = False) -> str:
    """A scalar's default. For a 32-bit float, `as_stored` gives the rounded one."""
    type_, value = field.type, field.default
    if isinstance(type_, ir.EnumRef) and isinstance(value, int):
        return _enum_value(type_, value, scope)
    if isinstance(value, float):
        stored = literals.float32(value) if type_ is ir.Scalar.FLOAT32 else value
        return literals.real(
            stored if as_stored or math.isinf(stored) else value, RUNTIME
        )
    if isinstance(value, int):
        return repr(bool(value) if type_ is ir.Scalar.BOOL else value)
    return "None"


def _enum_value(enum: ir.EnumRef, value: int, scope: Scope) -> str:
    members = scope.module.package.members(enum)
    if value in members:
        return f"{scope.type(enum)}.{members[value]}"
    flags = sorted(flag for flag in members if flag & value)
    if not flags or sum(flags) != value:
        return f"{scope.description(enum)}[{value}]"
    return " | ".join(f"{scope.type(enum)}.{members[flag]}" for flag in flags)
