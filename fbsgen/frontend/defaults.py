"""The default value of a field."""

import re

from fbsgen import ir
from fbsgen.diagnostics import Fault
from fbsgen.frontend import numbers, syntax
from fbsgen.frontend.context import AlreadyReported, Context, FieldType
from fbsgen.frontend.syntax import Kind

_STARTS_LIKE_A_NAME = re.compile("[A-Za-z_]")


def default_of(
    item: syntax.Field, type_: FieldType, namespace: str, context: Context
) -> ir.Default:
    written = item.default
    scalar = type_.scalar
    if written is None:
        if scalar is None:
            return None
        return 0.0 if scalar.is_float else 0
    if scalar is None:
        return _non_scalar(written, type_)
    if isinstance(written, syntax.Function):
        if not scalar.is_float:
            message = "only a float can take a function as its default"
            raise Fault(written.name.span, message)
        return numbers.real(written, scalar)
    if written.text == "null":
        return None
    if scalar.is_float:
        return numbers.real(written, scalar)
    if scalar is ir.Scalar.BOOL and written.text in ("true", "false"):
        return int(written.text == "true")
    if scalar.is_integer and _STARTS_LIKE_A_NAME.match(written.text):
        value = _named(written, type_, namespace, context)
        return numbers.in_range(value, scalar, written.span, str(value))
    if written.kind is Kind.STRING and _has_escape(written):
        raise Fault(written.span, "a quoted number cannot hold an escape")
    return numbers.integer(written.text, scalar, written.span)


def _has_escape(literal: syntax.Literal) -> bool:
    return "\\" in literal.span.source.text[literal.span.start : literal.span.end]


def _non_scalar(
    written: syntax.Literal | syntax.Function, type_: FieldType
) -> ir.Default:
    literal = written if isinstance(written, syntax.Literal) else None
    if isinstance(type_.single, ir.String):
        if literal and literal.kind is Kind.STRING:
            return literal.text
        message = "a string's default must be a quoted string"
    elif type_.shape is ir.Shape.VECTOR:
        if literal and literal.kind is Kind.EMPTY_VECTOR:
            return ()
        message = "a vector's only possible default is []"
    else:
        message = f"a field of type '{type_}' cannot have a default"
    is_null = literal and literal.text == "null"
    hint = "it is optional already: drop the default" if is_null else None
    raise Fault(syntax.head_of(written), message, hint)


def _named(
    written: syntax.Literal, type_: FieldType, namespace: str, context: Context
) -> int:
    """The bitwise or of one or more enum values, separated by single spaces."""
    value = 0
    for word in written.text.split(" "):
        if not word:
            raise Fault(written.span, "names must be separated by exactly one space")
        enum: str | None
        if isinstance(type_.element, ir.EnumRef):
            enum, member = type_.element.name, word
        else:
            prefix, dot, member = word.partition(".")
            enum = context.find_enum(namespace, prefix) if dot else None
        if enum is None:
            hint = 'an enum\'s value is written in quotes, as "Enum.Value"'
            raise Fault(written.span, f"'{word[:40]}' is not an integer", hint)
        values = context.built.enum_values[enum]
        if member not in values:
            if enum in context.built.faulty_enums:
                raise AlreadyReported
            suggestion = context.report.suggest(member, values)
            raise Fault(written.span, f"'{enum}' has no value '{member}'", suggestion)
        value |= values[member]
    return value
