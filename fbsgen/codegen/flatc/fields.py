"""What tables and structs share: the names, types and defaults of their fields."""

import math
from dataclasses import dataclass

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.common.identifiers import Names
from fbsgen.codegen.flatc import names
from fbsgen.codegen.flatc.scope import Scope
from fbsgen.codegen.flatc.view import Parameter

BUILDER = Parameter("builder", "flatbuffers.Builder")


@dataclass(frozen=True)
class Named:
    """A field with its names. Where flatc's would clash, they gain an underscore."""

    field: ir.Field
    method: str
    variable: str
    doc: list[str]


def named_fields(record: ir.Compound) -> list[Named]:
    methods = Names({"Init", "GetRootAs", "SizeOf"})
    variables = Names({"self", "builder"})
    return [
        Named(
            field,
            methods.claim(names.method(field.name), _suffixes(field)),
            variables.claim(names.variable(field.name)),
            literals.docstring(field.doc),
        )
        for field in record.stored_fields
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
    is_sequence = isinstance(field.type, ir.Vector | ir.Array)
    return ("Length", "IsNone", "AsNumpy") if is_sequence else ()


def scalar_in(field: ir.Field) -> ir.Scalar:
    """The number that a field holds, alone or as each element."""
    scalar = ir.scalar_of(ir.element_of(field.type))
    assert scalar
    return scalar


def ref_in(field: ir.Field) -> ir.Ref:
    """The table, struct or union that a field holds, alone or as each element."""
    element = ir.element_of(field.type)
    assert isinstance(element, ir.Ref)
    return element


def size_and_alignment(field: ir.Field, scope: Scope) -> tuple[int, int]:
    """Of a field's value, or of each of its elements."""
    element = ir.element_of(field.type)
    if isinstance(element, ir.StructRef):
        struct = scope.schema.struct(element)
        return struct.size, struct.alignment
    size = (ir.scalar_of(element) or ir.Scalar.UINT32).size
    return size, size


def default(field: ir.Field, scope: Scope) -> str:
    value = field.default
    if isinstance(value, float):
        if math.isfinite(value):
            return literals.real(value, "")
        if math.isnan(value):
            return scope.helper("_NAN")
        return ("" if value > 0 else "-") + scope.helper("_INF")
    if isinstance(value, int):
        return repr(bool(value) if field.type is ir.Scalar.BOOL else value)
    return "None"


def unexpected(field: ir.Field) -> AssertionError:
    """For a kind that the frontend, or `limits`, has already refused here."""
    return AssertionError(f"{field.name} cannot be a {field.kind.name} here")
