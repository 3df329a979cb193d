"""The default value of a field."""

import re

from fbsgen import ir
from fbsgen.diagnostics import fault
from fbsgen.frontend import numbers, syntax
from fbsgen.frontend.context import Context, already_reported
from fbsgen.frontend.scope import outward
from fbsgen.frontend.symbols import NamedValue
from fbsgen.frontend.syntax import Kind

_STARTS_LIKE_A_NAME = re.compile("[A-Za-z_]")


def default_of(
    item: syntax.Field, field: ir.Field, namespace: str, context: Context
) -> ir.Default:
    written = item.default
    scalar = field.scalar
    if written is None:
        if scalar is None:
            return None
        return 0.0 if scalar.is_float else 0
    if scalar is None:
        return _non_scalar(written, field)
    if isinstance(written, syntax.Function):
        if not scalar.is_float:
            message = "only a float can take a function as its default"
            raise fault(written.name.span, message)
        return numbers.real(written, scalar)
    if written.text == "null":
        return None
    if scalar.is_float:
        return numbers.real(written, scalar)
    if scalar is ir.Scalar.BOOL and written.text in ("true", "false"):
        return int(written.text == "true")
    if scalar.is_integer and _STARTS_LIKE_A_NAME.match(written.text):
        value = _named(written, field, namespace, context)
        return numbers.in_range(value, scalar, written.span, str(value))
    if "\\" in written.span.source.text[written.span.start : written.span.end]:
        raise fault(written.span, "a quoted number cannot hold an escape")
    return numbers.integer(written.text, scalar, written.span)


def _non_scalar(written: syntax.Constant, field: ir.Field) -> ir.Default:
    literal = written if isinstance(written, syntax.Literal) else None
    if isinstance(field.element, ir.String) and not field.is_vector:
        if literal and literal.kind is Kind.STRING:
            return literal.text
        message = "a string's default must be a quoted string"
    elif field.is_vector:
        if literal and literal.kind is Kind.EMPTY_VECTOR:
            return ()
        message = "a vector's only possible default is []"
    else:
        described = ir.describe(field.element, field.shape, field.length)
        message = f"a field of type '{described}' cannot have a default"
    is_null = literal and literal.text == "null"
    hint = "it is optional already: drop the default" if is_null else None
    raise fault(syntax.head_of(written), message, hint)


def _named(
    written: syntax.Literal, field: ir.Field, namespace: str, context: Context
) -> int:
    """The bitwise or of one or more enum values, separated by single spaces."""
    value, start, enums = 0, 0, context.scope.built_enums
    named = context.symbols.named_values.setdefault(written, [])
    for word in written.text.split(" "):
        if not word:
            raise fault(written.span, "names must be separated by exactly one space")
        enum: str | None
        if isinstance(field.element, ir.EnumRef):
            enum, member = field.element.name, word
        else:
            prefix, dot, member = word.partition(".")
            visible = outward(namespace, prefix) if dot else ()
            enum = next((name for name in visible if name in enums), None)
        if enum is None:
            hint = 'an enum\'s value is written in quotes, as "Enum.Value"'
            raise fault(written.span, f"'{word[:40]}' is not an integer", hint)
        # A binary schema's enums are built without being declared in the scope.
        if declared := context.scope.enums.get(enum):
            named.append(NamedValue(word, start, declared))
        start += len(word) + 1
        number = context.scope.member_numbers.get((enum, member))
        if number is None:
            if not enums[enum].is_whole:
                raise already_reported()
            suggestion = context.report.suggest(
                member, context.scope.member_names(enum)
            )
            raise fault(written.span, f"'{enum}' has no value '{member}'", suggestion)
        value |= number
    return value
