"""One field of a table or struct: its type, default and attributes."""

from dataclasses import replace

from fbsgen import ir
from fbsgen.diagnostics import fault
from fbsgen.frontend import numbers, syntax
from fbsgen.frontend.attributes import Attributes
from fbsgen.frontend.context import Context, node_parts
from fbsgen.frontend.defaults import default_of
from fbsgen.frontend.limits import MAX_ARRAY_LENGTH, MAX_VECTOR_ALIGNMENT

# The elements that are stored in place, and not behind an offset.
_Inline = ir.Scalar | ir.EnumRef | ir.StructRef


def build_field(
    item: syntax.Field, in_struct: bool, namespace: str, context: Context
) -> ir.Field:
    """The field, with its explicit id or -1. Its table or struct numbers it later."""
    attributes = Attributes(item, context.report)
    field = _typed(item, attributes, context)
    # flatc takes a type that is not declared yet for a table, so some uses of a
    # struct are only allowed below its declaration.
    early = syntax.element_of(item.type) in context.symbols.used_early
    if in_struct:
        _check_struct_member(item, field, early, attributes)
    elif field.is_array:
        hint = "wrap it in a struct, or drop the length to make it a vector"
        raise fault(item.type.span, "a table cannot hold a fixed-length array", hint)
    _check_attributes(field, early, attributes)

    default = default_of(item, field, namespace, context)
    if in_struct and item.default and not _is_plain_zero(item.default, default):
        message = "a struct's field cannot have a default"
        raise fault(syntax.head_of(item.default), message)
    if default is None and field.key and field.scalar:
        raise attributes.fault("key", "a key cannot be optional")
    _check_enum_default(item, field, default, context)

    nested = context.symbols.nested_roots.get(item)
    if "nested_flatbuffer" in attributes and not nested:
        message = "'nested_flatbuffer' needs the name of a table, in quotes"
        raise attributes.fault("nested_flatbuffer", message)
    id_ = -1
    if "id" in attributes and not in_struct and (id_ := attributes.integer("id")) < 0:
        raise attributes.fault("id", "an id cannot be negative")
    alignment = attributes.alignment(1, MAX_VECTOR_ALIGNMENT) if field.is_vector else 1
    root = context.table(nested, "a nested root") if nested else None
    return ir.with_tag_field(
        replace(field, id=id_, default=default, force_align=alignment, nested_root=root)
    )


def _typed(item: syntax.Field, attributes: Attributes, context: Context) -> ir.Field:
    """The field with its type and its flags, which are yet to be checked."""
    written, shape, length = item.type, ir.Shape.SINGLE, 0
    if isinstance(written, syntax.Bracketed):
        shape = ir.Shape.ARRAY if written.length else ir.Shape.VECTOR
        if isinstance(written.element, syntax.Bracketed):
            hint = "wrap the inner one in a table or struct"
            raise fault(written.element.span, "vectors and arrays cannot nest", hint)
    element = context.element(syntax.element_of(written))
    if isinstance(written, syntax.Bracketed) and written.length:
        span = written.length.span
        length = numbers.integer(written.length.text, ir.Scalar.INT64, span)
        if not 1 <= length <= MAX_ARRAY_LENGTH:
            raise fault(span, f"an array's length must be 1 to {MAX_ARRAY_LENGTH}")
        if not isinstance(element, _Inline):
            message = "an array can only hold scalars, enums and structs"
            raise fault(written.element.span, message)
    if "cpp_type" in attributes:
        attributes.values.setdefault("cpp_ptr_type", "naked")
    is_key = "key" in attributes
    return ir.Field(
        **node_parts(item, attributes),
        element=element,
        shape=shape,
        length=length,
        width=_width(attributes),
        id=-1,
        required="required" in attributes or (is_key and element == ir.String()),
        key=is_key,
        deprecated="deprecated" in attributes,
    )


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


def _is_plain_zero(written: syntax.Constant, value: ir.Default) -> bool:
    if isinstance(value, float) and isinstance(written, syntax.Literal):
        return written.text == "0"
    return value == 0


def _check_struct_member(
    item: syntax.Field, field: ir.Field, early: bool, attributes: Attributes
) -> None:
    if field.is_vector or not isinstance(field.element, _Inline):
        message = "a struct can only hold scalars, enums, structs and fixed arrays"
        raise fault(item.type.span, message, "a table can hold any type")
    if early:
        message = "a struct must be declared before another struct holds it"
        raise fault(item.type.span, message)
    for name in ("deprecated", "required"):
        if name in attributes:
            raise attributes.fault(name, f"a struct's field cannot be '{name}'")


def _check_attributes(field: ir.Field, early: bool, attributes: Attributes) -> None:
    if not attributes.values:
        return
    element, is_vector = field.element, field.is_vector
    is_string = isinstance(element, ir.String) and not is_vector
    known_struct = isinstance(element, ir.StructRef) and not early
    is_bytes = is_vector and ir.scalar_of(element) is ir.Scalar.UINT8
    flat_vector = is_vector and (isinstance(element, ir.Scalar) or known_struct)
    flat = "a vector of scalars or of a struct declared above"
    # For each attribute: whether this field may have it, and which fields may.
    fits = {
        "required": (not field.scalar, "a string, vector, table, struct or union"),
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
            (known_struct and not field.is_array)
            or (is_vector and isinstance(element, ir.StructRef | ir.TableRef)),
            "a struct declared above, or a vector of structs or tables",
        ),
    }
    for name, (allowed, targets) in fits.items():
        if name in attributes and not allowed:
            raise attributes.fault(name, f"'{name}' only applies to {targets}")
    if "hash" in attributes:
        _check_hash(None if field.is_array else ir.scalar_of(element), attributes)


def _check_hash(scalar: ir.Scalar | None, attributes: Attributes) -> None:
    if not (scalar and scalar.is_integer and scalar.size > 1):
        message = "'hash' only applies to integers of 16, 32 or 64 bits"
        raise attributes.fault("hash", message)
    names = [f"{family}_{scalar.size * 8}" for family in ("fnv1", "fnv1a")]
    if attributes.values["hash"] not in names:
        message = f"the hash of '{scalar.word}' must be {' or '.join(names)}"
        raise attributes.fault("hash", message)


def _check_enum_default(
    item: syntax.Field, field: ir.Field, default: ir.Default, context: Context
) -> None:
    ref = field.element
    if not isinstance(ref, ir.EnumRef) or field.is_vector:
        return
    built = context.scope.built_enums[ref.name]
    span = (item.default or item.type).span
    if field.is_array:
        default = 0
    if default is None:
        if (ref.name, "null") in context.scope.member_numbers:
            message = f"'null' is ambiguous: '{ref.name}' has a value of that name"
            raise fault(span, message)
    elif (
        (ref.name, default) not in context.scope.numbers_in_use
        and built.is_whole
        and not built.bit_flags
    ):
        hint = None if item.default else "name a default, or give the enum a value 0"
        raise fault(span, f"the default {default} is not a value of '{ref.name}'", hint)
