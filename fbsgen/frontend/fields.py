"""One field of a table or struct: its type, default and attributes."""

from fbsgen import ir
from fbsgen.diagnostics import Fault
from fbsgen.frontend import syntax
from fbsgen.frontend.attributes import Attributes
from fbsgen.frontend.context import Context, FieldType, node_parts
from fbsgen.frontend.defaults import default_of
from fbsgen.frontend.limits import MAX_VECTOR_ALIGNMENT


def build_field(
    item: syntax.Field, in_struct: bool, namespace: str, context: Context
) -> ir.Field:
    """The field, with its explicit id or -1. Its table or struct numbers it later."""
    attributes = Attributes(item, context.report)
    type_ = context.type(item.type)
    written = item.type
    name = written.element if isinstance(written, syntax.Bracketed) else written
    # flatc takes a type that is not declared yet for a table, so some uses of a
    # struct are only allowed below its declaration.
    early = name in context.symbols.used_early
    if in_struct:
        _check_struct_member(item, type_, early, attributes)
    elif type_.shape is ir.Shape.ARRAY:
        hint = "wrap it in a struct, or drop the length to make it a vector"
        raise Fault(written.span, "a table cannot hold a fixed-length array", hint)
    _check_attributes(type_, early, attributes)
    if "cpp_type" in attributes:
        attributes.values.setdefault("cpp_ptr_type", "naked")

    default = default_of(item, type_, namespace, context)
    if in_struct and item.default and not _is_plain_zero(item.default, default):
        message = "a struct's field cannot have a default"
        raise Fault(syntax.head_of(item.default), message)
    if default is None and "key" in attributes and type_.scalar:
        raise attributes.fault("key", "a key cannot be optional")
    _check_enum_default(item, type_, default, context)

    is_vector = type_.shape is ir.Shape.VECTOR
    nested = context.symbols.nested_roots.get(item)
    if "nested_flatbuffer" in attributes and not nested:
        message = "'nested_flatbuffer' needs the name of a table, in quotes"
        raise attributes.fault("nested_flatbuffer", message)
    field = ir.Field(
        **node_parts(item, attributes),
        element=type_.element,
        shape=type_.shape,
        length=type_.length,
        width=_width(attributes),
        id=-1 if in_struct else _explicit_id(attributes),
        default=default,
        required="required" in attributes
        or ("key" in attributes and isinstance(type_.single, ir.String)),
        key="key" in attributes,
        deprecated="deprecated" in attributes,
        force_align=attributes.alignment(1, MAX_VECTOR_ALIGNMENT) if is_vector else 1,
        nested_root=context.table(nested, "a nested root") if nested else None,
    )
    return ir.with_tag_field(field)


def size_and_alignment(field: ir.Field, context: Context) -> tuple[int, int]:
    """The room that a field takes within its table or struct."""
    element, count = field.element, field.length or 1
    if field.shape is not ir.Shape.VECTOR:
        if isinstance(element, ir.StructRef):
            struct = context.struct(element)
            return struct.size * count, struct.alignment
        if scalar := ir.scalar_of(element):
            return scalar.size * count, scalar.size
    return (4, 4) if field.width is ir.Width.NARROW else (8, 8)


def reserved_suffixes(field: ir.Field) -> tuple[str, ...]:
    """The endings that flatc keeps for the accessors that it derives from a field."""
    if field.shape is ir.Shape.VECTOR:
        return () if field.width is ir.Width.VECTOR64 else ("_length", "Length")
    if isinstance(field.element, ir.String):
        return "_byte_vector", "ByteVector"
    return ("_type", "Type") if field.union else ()


def _width(attributes: Attributes) -> ir.Width:
    if "vector64" in attributes:
        return ir.Width.VECTOR64
    return ir.Width.OFFSET64 if "offset64" in attributes else ir.Width.NARROW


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
    item: syntax.Field, type_: FieldType, early: bool, attributes: Attributes
) -> None:
    is_inline = isinstance(type_.element, ir.Scalar | ir.EnumRef | ir.StructRef)
    if type_.shape is ir.Shape.VECTOR or not is_inline:
        message = "a struct can only hold scalars, enums, structs and fixed arrays"
        raise Fault(item.type.span, message, "a table can hold any type")
    if early:
        message = "a struct must be declared before another struct holds it"
        raise Fault(item.type.span, message)
    for name in ("deprecated", "required"):
        if name in attributes:
            raise attributes.fault(name, f"a struct's field cannot be '{name}'")


def _check_attributes(type_: FieldType, early: bool, attributes: Attributes) -> None:
    if not attributes.values:
        return
    element = type_.element
    is_vector = type_.shape is ir.Shape.VECTOR
    is_string = isinstance(type_.single, ir.String)
    is_scalar = type_.scalar is not None
    known_struct = isinstance(element, ir.StructRef) and not early
    is_bytes = is_vector and ir.scalar_of(element) is ir.Scalar.UINT8
    flat_vector = is_vector and (isinstance(element, ir.Scalar) or known_struct)
    flat = "a vector of scalars or of a struct declared above"
    # For each attribute: whether this field may have it, and which fields may.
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
            (known_struct and type_.shape is not ir.Shape.ARRAY)
            or (is_vector and isinstance(element, ir.StructRef | ir.TableRef)),
            "a struct declared above, or a vector of structs or tables",
        ),
    }
    for name, (allowed, targets) in fits.items():
        if name in attributes and not allowed:
            raise attributes.fault(name, f"'{name}' only applies to {targets}")
    if "hash" in attributes:
        _check_hash(ir.scalar_of(element) if is_vector else type_.scalar, attributes)


def _check_hash(scalar: ir.Scalar | None, attributes: Attributes) -> None:
    if not (scalar and scalar.is_integer and scalar.size > 1):
        message = "'hash' only applies to integers of 16, 32 or 64 bits"
        raise attributes.fault("hash", message)
    names = [f"{family}_{scalar.size * 8}" for family in ("fnv1", "fnv1a")]
    if attributes.values["hash"] not in names:
        message = f"the hash of '{scalar.word}' must be {' or '.join(names)}"
        raise attributes.fault("hash", message)


def _check_enum_default(
    item: syntax.Field, type_: FieldType, default: ir.Default, context: Context
) -> None:
    ref = type_.element
    if not isinstance(ref, ir.EnumRef) or type_.shape is ir.Shape.VECTOR:
        return
    span = (item.default or item.type).span
    if type_.shape is ir.Shape.ARRAY:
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
