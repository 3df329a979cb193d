"""One field of a table or struct: its type, default and attributes."""

from dataclasses import replace

from fbsgen import ir
from fbsgen.diagnostics import Fault
from fbsgen.frontend import syntax
from fbsgen.frontend.attributes import Attributes
from fbsgen.frontend.context import Context, node_parts
from fbsgen.frontend.defaults import default_of
from fbsgen.frontend.limits import MAX_VECTOR_ALIGNMENT


def build_field(
    item: syntax.Field, in_struct: bool, namespace: str, context: Context
) -> ir.Field:
    """The field, with its explicit id or -1. Its record numbers it and lays it out."""
    attributes = Attributes(item, context.report)
    type_ = context.type(item.type)
    written = item.type
    name = written.element if isinstance(written, syntax.Bracketed) else written
    early = name in context.symbols.used_early
    if in_struct:
        _check_struct_member(item, type_, early, attributes)
    elif isinstance(type_, ir.Array):
        hint = "wrap it in a struct, or drop the length to make it a vector"
        raise Fault(written.span, "a table cannot hold a fixed-length array", hint)
    _check_attributes(type_, early, attributes)
    if "cpp_type" in attributes:
        attributes.values.setdefault("cpp_ptr_type", "naked")

    default = default_of(item, type_, namespace, context)
    if in_struct and item.default and not _is_plain_zero(item.default, default):
        raise Fault(item.default.span, "a struct's field cannot have a default")
    if default is None and "key" in attributes and ir.scalar_of(type_):
        raise attributes.fault("key", "a key cannot be optional")
    _check_enum_default(item, type_, default, context)

    is_vector = isinstance(type_, ir.Vector)
    if isinstance(type_, ir.Vector) and "vector64" in attributes:
        type_ = replace(type_, length64=True)
    nested = context.symbols.nested_roots.get(item)
    if "nested_flatbuffer" in attributes and not nested:
        message = "'nested_flatbuffer' needs the name of a table, in quotes"
        raise attributes.fault("nested_flatbuffer", message)
    field = ir.Field(
        **node_parts(item, attributes),
        kind=ir.kind_of(type_),
        type=type_,
        id=-1 if in_struct else _explicit_id(attributes),
        default=default,
        required="required" in attributes
        or ("key" in attributes and isinstance(type_, ir.String)),
        key="key" in attributes,
        deprecated="deprecated" in attributes,
        offset64="offset64" in attributes or "vector64" in attributes,
        force_align=attributes.alignment(1, MAX_VECTOR_ALIGNMENT) if is_vector else 1,
        nested_root=context.table(nested, "a nested root") if nested else None,
    )
    return ir.with_tag_field(field)


def _explicit_id(attributes: Attributes) -> int:
    if "id" not in attributes:
        return -1
    if (number := attributes.integer("id")) < 0:
        raise attributes.fault("id", "an id cannot be negative")
    return number


def _is_plain_zero(
    written: syntax.Literal | syntax.Function, value: ir.Default
) -> bool:
    if isinstance(value, float) and isinstance(written, syntax.Literal):
        return written.text == "0"
    return value == 0


def _check_struct_member(
    item: syntax.Field, type_: ir.Type, early: bool, attributes: Attributes
) -> None:
    if not isinstance(type_, ir.Scalar | ir.EnumRef | ir.StructRef | ir.Array):
        message = "a struct can only hold scalars, enums, structs and fixed arrays"
        raise Fault(item.type.span, message, "a table can hold any type")
    if early:
        message = "a struct must be declared before another struct holds it"
        raise Fault(item.type.span, message)
    for name in ("deprecated", "required"):
        if name in attributes:
            raise attributes.fault(name, f"a struct's field cannot be '{name}'")


def _check_attributes(type_: ir.Type, early: bool, attributes: Attributes) -> None:
    if not attributes.values:
        return
    element = ir.element_of(type_)
    is_vector = isinstance(type_, ir.Vector)
    is_string = isinstance(type_, ir.String)
    is_scalar = ir.scalar_of(type_) is not None
    known_struct = isinstance(element, ir.StructRef) and not early
    is_bytes = is_vector and ir.scalar_of(element) is ir.Scalar.UINT8
    flat_vector = is_vector and (isinstance(element, ir.Scalar) or known_struct)
    flat = "a vector of scalars or of a struct declared above"
    fits = {
        "required": (not is_scalar, "a string, vector, table, struct or union"),
        "key": (
            not is_vector
            and (is_string or known_struct or bool(ir.scalar_of(element))),
            "a scalar, a string, a fixed array, or a struct declared above",
        ),
        "shared": (is_string, "a string"),
        "flexbuffer": (is_bytes, "[ubyte]"),
        "nested_flatbuffer": (is_bytes, "[ubyte]"),
        "vector64": (flat_vector, flat),
        "offset64": (flat_vector or is_string, f"a string, or {flat}"),
        "cpp_type": ("hash" in attributes, "a field with 'hash'"),
        "native_custom_alloc": (False, "a table or struct declaration"),
        "native_inline": (
            (known_struct and not isinstance(type_, ir.Array))
            or (is_vector and isinstance(element, ir.StructRef | ir.TableRef)),
            "a struct declared above, or a vector of structs or tables",
        ),
    }
    for name, (allowed, targets) in fits.items():
        if name in attributes and not allowed:
            raise attributes.fault(name, f"'{name}' only applies to {targets}")
    if "hash" in attributes:
        _check_hash(ir.scalar_of(element if is_vector else type_), attributes)


def _check_hash(scalar: ir.Scalar | None, attributes: Attributes) -> None:
    if not (scalar and scalar.is_integer and scalar.size > 1):
        message = "'hash' only applies to integers of 16, 32 or 64 bits"
        raise attributes.fault("hash", message)
    names = [f"{family}_{scalar.size * 8}" for family in ("fnv1", "fnv1a")]
    if attributes.values["hash"] not in names:
        message = f"the hash of '{scalar.word}' must be {' or '.join(names)}"
        raise attributes.fault("hash", message)


def _check_enum_default(
    item: syntax.Field, type_: ir.Type, default: ir.Default, context: Context
) -> None:
    ref = ir.element_of(type_)
    if not isinstance(ref, ir.EnumRef) or isinstance(type_, ir.Vector):
        return
    span = (item.default or item.type).span
    if isinstance(type_, ir.Array):
        default = 0
    if default is None:
        if "null" in context.built.enum_values[ref.name]:
            message = f"'null' is ambiguous: '{ref.name}' has a value of that name"
            raise Fault(span, message)
    elif default not in context.built.enum_numbers[ref.name]:
        if (
            context.built.enums[ref.name].bit_flags
            or ref.name in context.built.faulty_enums
        ):
            return
        hint = None if item.default else "name a default, or give the enum a value 0"
        raise Fault(span, f"the default {default} is not a value of '{ref.name}'", hint)
