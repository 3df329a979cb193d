"""Turns structs, and all else that is stored inline, into bytes."""

import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NoReturn

from ..descriptors import Field, Kind, StructType
from ..errors import at_index, relabelled, wrong_type
from ..wire.builder import write_inline
from ..wire.inputs import PLAIN_NUMBERS, as_list
from ..wire.scalars import checked
from .function_source import Function, attribute, variable
from .numpy_arrays import convert
from .pack_scalars import encode_scalars


def struct_creator(record: StructType) -> Callable[..., int]:
    """Takes the builder and one value for each field."""
    values = [variable(field) for field in record.fields]
    name, parameters = f"create_{record.label}", ["builder", *values]
    function = Function(name, parameters, write_inline=write_inline)
    _add_packing(function, record, values)
    function.add(f"return write_inline(builder, data, {record.alignment})")
    return function.build()


@cache
def struct_encoder(record: StructType) -> Callable[[Any], bytes]:
    """Takes an object or a reader."""
    function = Function(f"encode_{record.label}", ["obj"], cls=record.object_class)
    function.add_block(
        "if type(obj) is not cls and not isinstance(obj, cls):",
        f"return {function.bind('copy', partial(_copy_reader, record))}(obj)",
    )
    _add_packing(function, record, [attribute("obj", f) for f in record.fields])
    function.add("return data")
    return function.build()


def encode_struct(record: StructType, value: Any, label: str) -> bytes:
    try:
        return struct_encoder(record)(value)
    except (TypeError, ValueError) as error:
        raise relabelled(label, error) from None


def encode_structs(field: Field, values: Any) -> bytes:
    record, label = field.struct, field.label
    if getattr(getattr(values, "dtype", None), "names", None):
        return bytes(convert(values, record, (), label).tobytes())
    elements = as_list(field, values, field.is_inline)
    encoded: list[bytes] = []
    try:
        encoded.extend(map(struct_encoder(record), elements))
    except (TypeError, ValueError) as error:
        raise at_index(len(encoded), relabelled(label, error)) from None
    return b"".join(encoded)


def encode_inline(field: Field, value: Any) -> bytes:
    """The bytes of a scalar, a struct or an array."""
    data: bytes | memoryview
    match field.inline_kind:
        case Kind.SCALAR:
            return field.scalar.pack(checked(field.scalar, value, field.label))
        case Kind.STRUCT:
            return encode_struct(field.struct, value, field.label)
        case Kind.SCALAR_ARRAY:
            data = encode_scalars(field, value)
        case Kind.STRUCT_ARRAY:
            data = encode_structs(field, value)
        case None:
            raise TypeError(f"{field.label} is not stored inline")
    if len(data) != field.size:
        counts = f"{field.length} elements, got {len(data) // field.element_size}"
        raise ValueError(f"{field.label}: expected {counts}")
    return bytes(data)


def _add_packing(function: Function, record: StructType, values: list[str]) -> None:
    layout, end, arguments = "<", 0, []
    for field, value in zip(record.fields, values, strict=True):
        # `struct` checks every integer, but takes too much for a float or a bool.
        if field.kind is Kind.SCALAR and field.scalar.is_float:
            check = partial(checked, field.scalar, label=field.label)
            own, name = variable(field), function.bind_for(field, "check", check)
            if own != value:
                function.add(f"{own} = {value}")
            function.bind("plain", PLAIN_NUMBERS)
            unusual = f"type({own}) is not float and type({own}) not in plain"
            function.add(f"if {unusual}: {own} = {name}({own})")
            code, argument = field.scalar.code, own
        elif field.kind is Kind.SCALAR and not field.scalar.is_bool:
            code, argument = field.scalar.code, value
        else:
            encode = function.bind_for(field, "encode", partial(encode_inline, field))
            code, argument = f"{field.size}s", f"{encode}({value})"
        layout += f"{field.offset - end}x{code}"
        end = field.offset + field.size
        arguments.append(argument)
    function.bind("pack", struct.Struct(f"{layout}{record.size - end}x").pack)
    function.bind("explain", partial(raise_misfit, record.fields))
    function.add_block("try:", f"data = pack({', '.join(arguments)})")
    function.add(f"except PACK_ERRORS as error: explain([{', '.join(values)}], error)")


def _copy_reader(record: StructType, value: Any) -> bytes:
    if not isinstance(value, record.reader_class):
        raise wrong_type(record.label, record.object_class.__name__, value)
    return struct_encoder(record)(value.unpack())


def raise_misfit(
    fields: Sequence[Field], values: Sequence[Any], error: Exception
) -> NoReturn:
    """Name the scalar that `struct` refused to pack."""
    for field, value in zip(fields, values, strict=True):
        if field.kind is Kind.SCALAR:
            try:
                checked(field.scalar, value, field.label)
            except (TypeError, ValueError) as misfit:
                raise misfit from None
    raise error
