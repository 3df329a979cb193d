"""What tables and structs share: their fields' names, and the code made for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.common.identifiers import Names
from fbsgen.codegen.flatc import names
from fbsgen.codegen.flatc.scope import Scope


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str = ""


@dataclass(frozen=True)
class Function:
    """A method or a function that is one expression."""

    name: str
    parameters: list[Parameter]
    # None if the expression is there only for its effect.
    returns: str | None
    expression: str
    doc: Sequence[str] = ()
    alias: str = ""


@dataclass(frozen=True)
class Attribute(Parameter):
    """A field of an object class, which is also a parameter of its constructor."""

    unpacked: str = ""
    is_sequence: bool = False


BUILDER = Parameter("builder", "flatbuffers.Builder")


@dataclass(frozen=True)
class Named:
    """A field with its names. Where flatc's would clash, they gain an underscore."""

    field: ir.Field
    method: str
    variable: str
    doc: list[str]


def named_fields(compound: ir.Compound) -> list[Named]:
    methods = Names({"Init", "GetRootAs", "SizeOf"})
    variables = Names({"self", "builder"})
    return [
        Named(
            field,
            methods.claim(names.method(field.name), _suffixes(field)),
            variables.claim(names.variable(field.name)),
            literals.docstring(field.doc),
        )
        for field in compound.stored_fields
        if not field.deprecated
    ]


def accessor_names(fields: list[Named]) -> set[str]:
    """Every name that an accessor of these fields may have."""
    return {
        named.method + suffix
        for named in fields
        for suffix in ("", "NestedRoot", *_suffixes(named.field))
    }


def _suffixes(field: ir.Field) -> tuple[str, ...]:
    return ("Length", "IsNone", "AsNumpy") if field.is_sequence else ()


def default(field: ir.Field, scope: Scope) -> str:
    value = field.default
    if isinstance(value, float):
        if math.isfinite(value):
            return literals.real(value, "")
        if math.isnan(value):
            return scope.helper("_NAN")
        return ("" if value > 0 else "-") + scope.helper("_INF")
    if isinstance(value, int):
        return repr(bool(value) if field.element is ir.Scalar.BOOL else value)
    return "None"
