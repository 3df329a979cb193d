"""The view of a table or a struct: its object, reader, builder and description."""

from itertools import takewhile

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import annotations, expressions, names, widths
from fbsgen.codegen.python.builder_view import BuilderView
from fbsgen.codegen.python.reader_view import ReaderView
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope, description_name
from fbsgen.frontend.attributes import BUILT_IN_ATTRIBUTES

Fields = dict[str, ir.Field]

# `fbsgen flatc` gives this attribute to keys. It is not for schemas.
OMITS_DEFAULT = "fbsgen: omits default"


class CompoundView:
    def __init__(self, compound: ir.Compound, module: Module) -> None:
        self.name = name = module.surroundings.type_name(
            compound.file, compound.full_name
        )
        self.is_struct = in_struct = isinstance(compound, ir.Struct)
        self.doc = literals.docstring(compound.doc)
        spelled = names.field_names(compound)
        fields = {
            spelled[f.name]: f for f in compound.stored_fields if not f.deprecated
        }
        self.object = ObjectView(fields, in_struct, module)
        self.description = description_name(name)
        self.arguments = [literals.string(compound.full_name), name, f"{name}T"]
        self.arguments += _compound_options(compound, module)
        self.fields = [_described(*f, in_struct, Scope(module)) for f in fields.items()]
        self.reader = ReaderView(fields, in_struct, module)
        self.builder = BuilderView(name, fields, in_struct, module)


class ObjectView:
    def __init__(self, fields: Fields, in_struct: bool, module: Module) -> None:
        scope = Scope(module, fields)
        # An object has no attribute for a tag if the class of the value implies it.
        implied = {
            f.tag_field.id
            for f in fields.values()
            if f.tag_field and f.union and not _shares_a_class(f.union, scope)
        }
        held = {name: f for name, f in fields.items() if f.id not in implied}
        required = {n for n, f in held.items() if annotations.is_required_argument(f)}
        if in_struct and required:
            # A positional argument with a default cannot come before one without.
            required |= set(takewhile(lambda name: name not in required, held))
        # The declaration and the docstring of each attribute.
        self.attributes = [
            (
                _attribute(n, f, n in required, in_struct, scope),
                literals.docstring(f.doc),
            )
            for n, f in held.items()
        ]


def _attribute(
    name: str, field: ir.Field, is_required: bool, in_struct: bool, scope: Scope
) -> str:
    annotation = annotations.object_type(field, scope, in_struct)
    default = expressions.object_default(field, scope)
    if taken := annotations.also_taken(field, scope):
        annotation = f"{RUNTIME}.Holds[{annotation}, {taken}]"
        default = f"{RUNTIME}.{'ZEROED' if in_struct else 'ABSENT'}"
    if is_required:
        default = f"{RUNTIME}.required()"
    return expressions.variable(name, annotation, default)


def _compound_options(compound: ir.Compound, module: Module) -> list[str]:
    if isinstance(compound, ir.Struct):
        return [f"size={compound.size}", f"alignment={compound.alignment}"]
    options = []
    if identifier := module.surroundings.identifiers.get(compound.full_name):
        options.append(f"identifier={literals.byte_string(identifier)}")
    if compound.full_name in module.surroundings.long_prefixed:
        options.append("prefix_size=8")
    if "original_order" in compound.attributes:
        options.append("original_order=True")
    retired = [field for field in compound.stored_fields if field.deprecated]
    if retired:
        pairs = (f"{field.id}: {literals.string(field.name)}" for field in retired)
        options.append(f"deprecated={{{', '.join(pairs)}}}")
    # The runtime follows these only to tell their data from what follows a buffer.
    if links := [field for field in retired if _leads_to_data(field)]:
        calls = (_described(f.name, f, False, Scope(module)) for f in links)
        options.append(f"deprecated_types=lambda: [{', '.join(calls)}]")
    return options


def _leads_to_data(field: ir.Field) -> bool:
    """Whether a table's field is an offset, or the tag that says what one leads to."""
    is_inline = isinstance(field.element, ir.Scalar | ir.EnumRef | ir.StructRef)
    return field.is_sequence or field.is_tag or not is_inline


def _described(name: str, field: ir.Field, in_struct: bool, scope: Scope) -> str:
    """The call that describes a field, such as `_fbs.vector(3, "weapons", Weapon)`."""
    hash_name = field.attributes.get("hash")
    options = {
        "is_tag": field.is_tag,
        "length": field.length,
        "default": _described_default(field, scope),
        "schema_name": name != field.name and literals.string(field.name),
        "optional": field.is_optional,
        "required": field.required,
        "key": field.key,
        "omits_default": OMITS_DEFAULT in field.attributes,
        "shared": "shared" in field.attributes,
        "hash": hash_name and literals.string(hash_name),
        "flexbuffer": "flexbuffer" in field.attributes,
        "force_align": field.force_align > 1 and field.force_align,
        "nested": field.nested_root and scope.type(field.nested_root),
        "attributes": _own_attributes(field),
    }
    arguments = [
        str(field.offset if in_struct else field.id),
        literals.string(name),
        scope.element(field.element),
        *(f"{option}={value}" for option, value in options.items() if value),
        *widths.options(field, RUNTIME),
    ]
    function = "struct_field" if in_struct else "field"
    if field.is_sequence:
        function = "array" if field.is_array else "vector"
    return expressions.call(f"{RUNTIME}.{function}", *arguments)


def _described_default(field: ir.Field, scope: Scope) -> str:
    """The default to describe. It is left out if it is zero, or if there is none."""
    if isinstance(field.default, str):
        return literals.string(field.default)
    # The text is compared, because -0.0 == 0 but must be kept.
    if not field.scalar or repr(field.default) in ("None", "0", "0.0"):
        return ""
    return expressions.default_value(field, scope)


def _own_attributes(field: ir.Field) -> str:
    """The attributes that the schema's author declared, as a dict, if there are any."""
    pairs = [
        f"{literals.string(name)}: {literals.string(value)}"
        for name, value in field.attributes.items()
        if name not in BUILT_IN_ATTRIBUTES and name != OMITS_DEFAULT
    ]
    return f"{{{', '.join(pairs)}}}" if pairs else ""


def _shares_a_class(union: ir.UnionRef, scope: Scope) -> bool:
    members = annotations.member_types(union, scope)
    return len(set(members)) < len(members)
