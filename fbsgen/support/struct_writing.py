"""Turns a struct's values into its bytes."""

import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from .buffer import write_inline
from .elements import encode_array, encode_struct
from .errors import wrong_type
from .model import Field, StructType
from .scalars import PACK_ERRORS
from .specialize import Function, attribute


def struct_format(record: StructType) -> str:
    """The struct's layout, with each array or inner struct as a run of bytes."""
    parts, end = [], 0
    for field in record.fields:
        code = field.scalar.code if field.scalar else f"{field.size}s"
        parts.append("x" * (field.place - end) + code)
        end = field.place + field.size
    return "".join(parts) + "x" * (record.size - end)


def compile_create(record: StructType) -> Callable[..., int]:
    values = [f"v{index}" for index in range(len(record.fields))]
    function = Function(f"create {record.label}", ["builder", *values])
    _add_packing(function, record, values)
    function.add(
        f"return {function.bind(write_inline)}(builder, data, {record.alignment})"
    )
    create: Callable[..., int] = function.build()
    return create


def compile_encode(record: StructType) -> Callable[[Any], bytes]:
    function = Function(f"encode {record.label}", ["plain"], cls=record.plain)
    with function.block("if type(plain) is not cls and not isinstance(plain, cls):"):
        function.add(f"return {function.bind(partial(_copy_reader, record))}(plain)")
    _add_packing(function, record, [attribute("plain", f) for f in record.fields])
    function.add("return data")
    encode: Callable[[Any], bytes] = function.build()
    return encode


def _add_packing(function: Function, record: StructType, values: list[str]) -> None:
    arguments = []
    for field, value in zip(record.fields, values, strict=True):
        convert = _converter(field)
        arguments.append(f"{function.bind(convert)}({value})" if convert else value)
    pack = function.bind(struct.Struct(f"<{struct_format(record)}").pack)
    explain = function.bind(partial(raise_misfit, record.fields))
    function.add(
        "try:",
        f" data = {pack}({', '.join(arguments)})",
        f"except {function.bind(PACK_ERRORS)} as error:",
        f" {explain}(({', '.join(values)},), error)",
    )


def _converter(field: Field) -> Callable[[Any], Any] | None:
    if field.length:
        return partial(encode_array, field)
    if field.struct:
        return partial(encode_struct, field)
    # `struct` checks every number, but takes any object for a bool.
    if field.scalar and field.scalar.is_bool:
        return partial(field.scalar.check, label=field.label)
    return None


def _copy_reader(record: StructType, value: Any) -> bytes:
    if not isinstance(value, record.reader):
        raise wrong_type(record.label, record.plain.__name__, value)
    return record.encode(value.unpack())


def raise_misfit(
    fields: Sequence[Field], values: Sequence[Any], error: Exception
) -> NoReturn:
    """Name the scalar that `struct` refused to pack."""
    for field, value in zip(fields, values, strict=True):
        if field.scalar:
            try:
                field.scalar.check(value, field.label)
            except (TypeError, ValueError) as misfit:
                raise misfit from None
    raise error
