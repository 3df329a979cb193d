"""Pieces of generated code: calls, variables, and a field's default."""

import math

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python.scope import RUNTIME, Scope


def call(function: str, *arguments: object) -> str:
    return f"{function}({', '.join(map(str, arguments))})"


def variable(name: str, annotation: str, value: str = "") -> str:
    """The declaration of a parameter or an attribute."""
    return f"{name}: {annotation} = {value}" if value else f"{name}: {annotation}"


def default_value(field: ir.Field, scope: Scope, as_stored: bool = False) -> str:
    """A scalar's default, or None.

    A 32-bit float cannot hold 0.1 exactly. With `as_stored`, this is the value that
    reading it back would give, and otherwise the one that the schema wrote.
    """
    type_, value = field.element, field.default
    if isinstance(type_, ir.EnumRef) and isinstance(value, int):
        return _enum_value(type_, value, scope)
    if isinstance(value, float):
        stored = literals.float32(value) if type_ is ir.Scalar.FLOAT32 else value
        shown = stored if as_stored or math.isinf(stored) else value
        return literals.real(shown, RUNTIME)
    if isinstance(value, int):
        return repr(bool(value) if type_ is ir.Scalar.BOOL else value)
    return "None"


def object_default(field: ir.Field, scope: Scope) -> str:
    """The default in an object and in `create`, where None lets a value pick its tag."""
    return "None" if field.is_tag else default_value(field, scope)


def _enum_value(enum: ir.EnumRef, value: int, scope: Scope) -> str:
    """A member, flags joined by `|`, or else the look-up of a nameless number."""
    members = scope.module.surroundings.default_members[enum, value]
    if not members:
        return f"{scope.description(enum)}[{value}]"
    return " | ".join(f"{scope.type(enum)}.{member}" for member in members)
