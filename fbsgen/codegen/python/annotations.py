"""The type annotations of fields.

The private functions give a list of options, such as `["int", "None"]`, which
`either` joins into an annotation.
"""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python.scope import RUNTIME, Scope

# A union with more classes than this is spelled out once, as an alias.
_MAX_INLINE_MEMBERS = 3
_OBJECT = "T"
_CONTAINERS: dict[type, str] = {ir.EnumRef: "Enums", ir.StructRef: "Structs"}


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
    return scope.module.surroundings.union_members[union.file, union.name]


def _union_options(union: ir.UnionRef, scope: Scope, suffix: str) -> list[str]:
    module = scope.module
    members = list(dict.fromkeys(member_types(union, scope)))
    # Another package's alias is not used: that package may know more or fewer members.
    has_alias = (union.file, union.name) in module.surroundings.union_aliases
    if suffix and has_alias and len(members) > 1:
        return [scope.type(union, suffix)]
    if len(members) <= _MAX_INLINE_MEMBERS:
        return [element_type(member, scope, suffix) for member in members]
    name = module.surroundings.type_name(union.file, union.name)
    alias = module.private_name(f"{union.file} {suffix}", f"Any{name}{suffix}")
    if alias not in module.type_aliases:
        options = [_aliased(m, Scope(module), suffix) for m in members]
        module.type_aliases[alias] = f"{RUNTIME}.Union[{', '.join(options)}]"
    return [alias]


def alias_value(union: ir.UnionRef, scope: Scope) -> tuple[str, bool]:
    """What a union's public alias stands for, and whether it has a class in quotes."""
    members = list(dict.fromkeys(member_types(union, scope)))
    classes = [element_type(member, scope, _OBJECT) for member in members]
    late = [_is_half_imported(member, scope) for member in members]
    classes = [literals.string(c) if q else c for c, q in zip(classes, late)]
    # `|` takes no quotes, and a long chain of it would be slow to import.
    if len(classes) > (1 if any(late) else _MAX_INLINE_MEMBERS):
        return f"{RUNTIME}.Union[{', '.join(classes)}]", any(late)
    return either(*classes), any(late)


def _is_half_imported(member: ir.Element, scope: Scope) -> bool:
    """Whether an import cycle may leave the class undefined when this module ends."""
    return scope.module.surroundings.may_import_in_a_cycle and scope.is_foreign(member)


def _aliased(member: ir.Element, scope: Scope, suffix: str) -> str:
    """A member of an alias, in quotes if its class may be missing on import.

    Unlike an annotation, an alias is evaluated on import. In a cycle, another module
    may then be only half imported, and another package may lack an appended member.
    """
    module, name = scope.module, element_type(member, scope, suffix)
    is_extern = (
        isinstance(member, ir.Ref) and member.file in module.surroundings.foreign
    )
    may_be_missing = is_extern or _is_half_imported(member, scope)
    return literals.string(name) if may_be_missing else name


def vector_class(element: ir.Element) -> str:
    """The support's class of a reader's vector, for all but plain numbers."""
    match element:
        case ir.EnumRef():
            return f"{RUNTIME}.EnumVector"
        case ir.StructRef():
            return f"{RUNTIME}.StructVector"
        case ir.TableRef():
            return f"{RUNTIME}.TableVector"
        case _:
            return f"{RUNTIME}.Vector"


def reader_type(field: ir.Field, scope: Scope, in_struct: bool) -> str:
    """The type of a reader's property."""
    element = field.element
    name = element_type(element, scope)
    if not field.is_sequence:
        always = in_struct or field.required or field.default is not None
        return name if always or field.union else either(name, "None")
    if isinstance(element, ir.Scalar):
        view = scope.builtin("memoryview")
        return view if element.is_integer else f"{view}[{name}]"
    # Unlike other enums, tags cannot be assigned, and the plain class has no setter.
    return f"{RUNTIME + '.Vector' if field.is_tag else vector_class(element)}[{name}]"


def is_required_argument(field: ir.Field) -> bool:
    """Whether type checkers insist on the field when an object is made."""
    return (field.required or field.key) and not field.is_tag


def object_type(field: ir.Field, scope: Scope, in_struct: bool) -> str:
    """The type that an object's attribute reads as."""
    options = _options(field.element, scope, _OBJECT)
    if field.is_tag:
        # A tag that is None is worked out from the class of its value.
        options.append("None")
    if field.is_bytes:
        options = [scope.builtin("bytes")]
    elif field.is_sequence:
        options = [f"{scope.builtin('list')}[{either(*options)}]"]
    if field.is_optional or not (in_struct or field.scalar):
        options.append("None")
    if is_required_argument(field) and not field.is_optional:
        # Only a union with no members is left with nothing.
        options = [option for option in options if option != "None"] or ["None"]
    return either(*options)


def also_taken(field: ir.Field, scope: Scope) -> str:
    """What packing takes for an object's attribute besides its own type, if anything."""
    if field.is_sequence:
        return either(*_sequence_options(field, scope, offsets=False))
    own = _options(field.element, scope, _OBJECT)
    return either(*(o for o in _options(field.element, scope, "") if o not in own))


def key_type(key: ir.Field, scope: Scope) -> str:
    """What `find` takes to search by this field."""
    if key.is_sequence:
        return _iterable(key.element, scope, offsets=False)
    return either(*_value_options(key.element, scope))


def values_type(field: ir.Field, scope: Scope) -> str:
    """What a vector can be made from. For tags, that may be the values themselves."""
    tags = field.element
    if not (field.is_tag and isinstance(tags, ir.EnumRef)):
        return either(*_values_options(field, scope))
    values = _value_options(ir.UnionRef(tags.file, tags.name, tags.underlying), scope)
    return f"{RUNTIME}.Iterable[{either(scope.type(tags), *values)}]"


def _value_options(element: ir.Element, scope: Scope) -> list[str]:
    """A reader is taken wherever its object is."""
    return [*_options(element, scope, _OBJECT), *_options(element, scope, "")]


def _values_options(field: ir.Field, scope: Scope, offsets: bool = True) -> list[str]:
    element, module = field.element, scope.module
    is_compound = isinstance(element, ir.TableRef | ir.StructRef)
    if offsets and is_compound and field.is_vector and not scope.is_foreign(element):
        # An alias keeps the builder's signatures short.
        name = Scope(module).element(element)
        alias = module.private_name("values", f"{name}Values")
        module.type_aliases[alias] = _iterable(element, Scope(module), offsets)
        return [alias]
    nested = _value_options(field.nested_root, scope) if field.nested_root else []
    return [_iterable(element, scope, offsets), *nested]


def _iterable(element: ir.Element, scope: Scope, offsets: bool) -> str:
    """What packs as a vector of these. The support's aliases take in NumPy's arrays."""
    if isinstance(element, ir.Scalar):
        whole = "Ints" if element.is_integer else "Bools"
        return f"{RUNTIME}.{'Floats' if element.is_float else whole}"
    options = _value_options(element, scope)
    if offsets and isinstance(element, ir.String | ir.TableRef | ir.UnionRef):
        options.append(scope.builtin("int"))
    container = _CONTAINERS.get(type(element), "Iterable")
    return f"{RUNTIME}.{container}[{either(*options)}]"


def _sequence_options(field: ir.Field, scope: Scope, offsets: bool) -> list[str]:
    if field.is_tag:
        return [f"{RUNTIME}.Iterable[{element_type(field.element, scope)} | None]"]
    return _values_options(field, scope, offsets)


def argument_type(field: ir.Field, scope: Scope, in_struct: bool) -> str:
    """What `create` takes."""
    if field.scalar:
        return object_type(field, scope, in_struct)
    if field.is_sequence:
        options = _sequence_options(field, scope, offsets=True)
    else:
        options = _value_options(field.element, scope)
    if in_struct:
        return either(*options)
    # A struct is written inside its table, so it has no offset to pass.
    if not field.is_struct:
        options.append(scope.builtin("int"))
    return either(*options, "None")


def added_type(field: ir.Field, scope: Scope) -> str:
    """What `add_<field>` takes."""
    if field.scalar:
        name = element_type(field.element, scope)
        return either(name, "None") if field.is_optional else name
    objects = _value_options(field.element, scope) if field.is_struct else []
    return either(*objects, scope.builtin("int"))
