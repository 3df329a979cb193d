"""Turns structs, and all else that is stored inline, into bytes."""

import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NoReturn

from ..bad_values import at_index, bad_value, relabelled, wrong_type
from ..descriptors import SINGLE, Field, Scalar, StructType
from ..wire import builder as wire
from ..wire.inputs import PLAIN_NUMBERS, as_list
from ..wire.iterators import lasting
from ..wire.scalars import checked
from .function_source import Function, attribute, variable
from .numpy_arrays import convert
from .pack_scalars import encode_scalars


def is_one_scalar(field: Field) -> bool:
    """Whether a field holds a single number, bool or enum, other than a union's tag."""
    is_scalar = isinstance(field.element, Scalar)
    return is_scalar and field.shape is SINGLE and not field.is_tag


def struct_creator(compound: StructType) -> Callable[..., int]:
    """Compile a function that writes a struct from one argument for each field."""
    values = [variable(field) for field in compound.fields]
    name, parameters = f"create_{compound.label}", ["builder", *values]
    function = Function(name, parameters, write_inline=wire.write_inline)
    size, alignment = compound.size, compound.alignment
    _add_packing(function, compound)
    # This spells out `write_inline` for a struct that fits, as a call is slow.
    ways = function.bind("placements", wire.placements(f"{size}s", alignment))
    function.add(
        wire.LOAD_STATE,
        f"taken, store = {ways}[used % {alignment}]",
        "used += taken",
        f"if used > top: return write_inline(builder, data, {alignment})",
        "store(buf, -used, data)",
        wire.STORE_STATE,
        wire.RAISE_ALIGNMENT.format(alignment),
        "return used",
    )
    return function.build()


@cache
def struct_encoder(compound: StructType) -> Callable[[Any], bytes]:
    """Compile a function that gives the bytes of a struct's object or reader."""
    function = Function(f"encode_{compound.label}", ["obj"], cls=compound.object_class)
    function.add_block(
        "if type(obj) is not cls and not isinstance(obj, cls):",
        f"return {function.bind('copy', partial(_copy_reader, compound))}(obj)",
    )
    for field in compound.fields:
        add_loading(function, field)
    _add_packing(function, compound)
    function.add("return data")
    return function.build()


def add_loading(function: Function, field: Field) -> None:
    """Add the source that puts a field of `obj` into that field's variable."""
    value = variable(field)
    function.add(f"{value} = {attribute('obj', field)}")
    if field.shape is not SINGLE:
        function.bind("lasting", lasting)
        keep = f"{value} = lasting(obj, {function.bind_for(field, 'field', field)}, {value})"
        usual = "bytes" if field.is_bytes else "list"
        function.add(f"if {value} is not None and type({value}) is not {usual}: {keep}")


def encode_struct(compound: StructType, value: Any, label: str) -> bytes:
    try:
        return struct_encoder(compound)(value)
    except (TypeError, ValueError) as error:
        raise relabelled(label, error) from None


def encode_structs(field: Field, values: Any) -> bytes:
    """The bytes of a vector or an array of structs, or of a structured NumPy array."""
    compound, label = field.struct, field.label
    if getattr(getattr(values, "dtype", None), "names", None):
        return bytes(convert(values, compound, (), label).tobytes())
    elements = as_list(field, values, field.is_inline)
    encoded: list[bytes] = []
    try:
        encoded.extend(map(struct_encoder(compound), elements))
    except (TypeError, ValueError) as error:
        raise at_index(label, len(encoded), relabelled(label, error)) from None
    return b"".join(encoded)


def encode_inline(field: Field, value: Any) -> bytes:
    """The bytes of a scalar, a struct or an array."""
    is_struct = isinstance(field.element, StructType)
    if field.shape is SINGLE:
        if is_struct:
            return encode_struct(field.struct, value, field.label)
        return field.scalar.pack(checked(field.scalar, value, field.label))
    data = encode_structs(field, value) if is_struct else encode_scalars(field, value)
    if len(data) != field.size:
        counts = f"{field.length} elements, got {len(data) // field.element_size}"
        raise bad_value("wrong_length", field.label, f"expected {counts}")
    return bytes(data)


def _add_packing(function: Function, compound: StructType) -> None:
    """Add the source that packs the variables of the fields into `data`."""
    values = [variable(field) for field in compound.fields]
    layout, end, arguments = "<", 0, []
    for field, value in zip(compound.fields, values, strict=True):
        # `struct` checks a plain number itself. Of other values it accepts too many,
        # such as masked ones, so those are checked first.
        if is_one_scalar(field) and not field.scalar.is_bool:
            check = partial(checked, field.scalar, label=field.label)
            name = function.bind_for(field, "check", check)
            function.bind("plain", PLAIN_NUMBERS)
            unusual = f"not isinstance({value}, int)"
            if field.scalar.is_float:
                unusual = f"type({value}) is not float and type({value}) not in plain"
            function.add(f"if {unusual}: {value} = {name}({value})")
            code, argument = field.scalar.code, value
        else:
            encode = function.bind_for(field, "encode", partial(encode_inline, field))
            code, argument = f"{field.size}s", f"{encode}({value})"
        layout += f"{field.offset - end}x{code}"
        end = field.offset + field.size
        arguments.append(argument)
    function.bind("pack", struct.Struct(f"{layout}{compound.size - end}x").pack)
    function.bind("explain", partial(raise_misfit, compound.fields))
    function.add_block("try:", f"data = pack({', '.join(arguments)})")
    function.add(f"except PACK_ERRORS as error: explain([{', '.join(values)}], error)")


def _copy_reader(compound: StructType, value: Any) -> bytes:
    if not isinstance(value, compound.reader_class):
        raise wrong_type(compound.label, compound.object_class.__name__, value)
    return struct_encoder(compound)(value.unpack())


def raise_misfit(
    fields: Sequence[Field], values: Sequence[Any], error: Exception
) -> NoReturn:
    """`struct` does not say which value it refused, so check each to find it."""
    for field, value in zip(fields, values, strict=True):
        if is_one_scalar(field):
            try:
                checked(field.scalar, value, field.label)
            except (TypeError, ValueError) as misfit:
                raise misfit from None
    raise error
