"""What tables and structs share: the names, types and defaults of their fields."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.common.identifiers import Names
from fbsgen.codegen.flatc import names
from fbsgen.codegen.flatc.layout import Scope

ARRAY = "_NDArray"


@dataclass(frozen=True)
class Named:
    """A field with its names. Where flatc's would clash, they gain an underscore."""

    field: ir.Field
    method: str
    variable: str
    doc: list[str]


def named_fields(record: ir.Record) -> list[Named]:
    methods = Names({"Init", "GetRootAs", "SizeOf"})
    variables = Names({"self", "builder"})
    return [
        Named(
            field,
            methods.claim(names.method(field.name), _suffixes(field)),
            variables.claim(names.variable(field.name)),
            literals.docstring(field.doc),
        )
        for field in _with_tags(record)
        if not field.deprecated
    ]


def _suffixes(field: ir.Field) -> tuple[str, ...]:
    many = isinstance(field.type, ir.Vector | ir.Array)
    return ("Length", "IsNone", "AsNumpy") if many else ()


def _with_tags(record: ir.Record) -> Iterator[ir.Field]:
    for field in record.fields:
        if field.union:
            tag = replace(field, name=f"{field.name}_type", id=field.id - 1, doc=())
            yield replace(tag, type=ir.Scalar.UINT8, default=0)
        yield field


def kind(scalar: ir.Scalar) -> str:
    """The support code's description of a scalar."""
    return f"_{scalar.name}"


def number_type(scalar: ir.Scalar) -> str:
    return "float" if scalar.is_float else "int" if scalar.is_integer else "bool"


def default(field: ir.Field) -> str:
    value = field.default
    if isinstance(value, float):
        if math.isfinite(value):
            return literals.real(value, "")
        return "_NAN" if math.isnan(value) else "_INF" if value > 0 else "-_INF"
    if isinstance(value, int):
        return repr(bool(value) if field.type is ir.Scalar.BOOL else value)
    return "None"


def plain_type(field: ir.Field, scope: Scope) -> str:
    """The type of a plain object's attribute: all that is unpacked or can be packed."""
    element, many = ir.element_of(field.type), isinstance(
        field.type, ir.Vector | ir.Array
    )
    if scalar := ir.scalar_of(element):
        name = number_type(scalar)
    elif isinstance(element, ir.UnionRef):
        members = scope.layout.schema.enum(element).members
        classes = (scope.plain(m.type) for m in members if isinstance(m.type, ir.Ref))
        return " | ".join([*dict.fromkeys(classes), "None"])
    elif isinstance(element, ir.Ref):
        name = scope.plain(element)
    else:
        name = "str" if scope.options.decode_strings and not many else "bytes | str"
    if many:
        name = f"list[{name}]" + (
            f" | {ARRAY}" if scalar and scope.options.numpy else ""
        )
    return name if field.default is not None else f"{name} | None"
