"""Enums and unions: numbering their members, and checking them."""

from fbsgen import ir
from fbsgen.diagnostics import Fault
from fbsgen.frontend import numbers, syntax
from fbsgen.frontend.attributes import Attributes
from fbsgen.frontend.context import Context, declaration_parts, node_parts
from fbsgen.frontend.symbols import Declared


def build_enum(node: syntax.Enum, declared: Declared, context: Context) -> ir.Enum:
    attributes = Attributes(node, context.report)
    underlying = _underlying(node, context)
    bit_flags = "bit_flags" in attributes and not node.is_union
    with context:
        if "force_align" in attributes:
            raise attributes.fault("force_align", "an enum cannot have 'force_align'")

    members = []
    taken: dict[str, syntax.Name] = {}
    if node.is_union or not node.members:
        members.append(
            ir.Member(name="NONE", span=node.name.span, value=int(bit_flags))
        )
        taken["NONE"] = node.name
    number = len(members) - 1
    for item in node.members:
        number += 1
        with context:
            if item.value:
                number = numbers.integer(item.value.text, underlying, item.value.span)
            member = ir.Member(
                **node_parts(item, Attributes(item, context.report)),
                value=_value(item, number, underlying, bit_flags),
                type=_member_type(item, node, context),
            )
            context.claim(item.name, member.name, taken)
            members.append(member)
    _check_shared_numbers(members, context)

    parts = declaration_parts(declared, attributes)
    parts.update(underlying=underlying, members=tuple(members))
    if node.is_union:
        return ir.Union(**parts, has_explicit_underlying=node.underlying is not None)
    return ir.Enum(**parts, bit_flags=bit_flags)


def _underlying(node: syntax.Enum, context: Context) -> ir.Scalar:
    if node.underlying is None:
        if node.is_union:
            return ir.Scalar.UINT8
        hint = f"write, for example: enum {node.name.text} : ubyte"
        raise Fault(node.name.span, "an enum needs an underlying integer type", hint)
    scalar = context.type(node.underlying).scalar
    if not (scalar and scalar.is_integer):
        raise Fault(node.underlying.span, "the underlying type must be an integer")
    return scalar


def _value(item: syntax.Member, number: int, scalar: ir.Scalar, bit_flags: bool) -> int:
    span = (item.value or item.name).span
    if not bit_flags:
        return numbers.in_range(number, scalar, span, f"{item.name.text} = {number}")
    bits = scalar.maximum.bit_length()
    if not 0 <= number < bits:
        message = f"bit {number} is outside '{scalar.word}' (bits 0 to {bits - 1})"
        hint = "under bit_flags, a number is the position of a bit, not its mask"
        raise Fault(span, message, hint)
    return 1 << number


def _member_type(
    item: syntax.Member, node: syntax.Enum, context: Context
) -> ir.TableRef | ir.StructRef | ir.String | None:
    if not node.is_union:
        if item.type or "." in item.name.text:
            raise Fault(
                item.name.span, "an enum's member is a plain name, with no type"
            )
        return None
    written = item.type or item.name
    named = written.element if isinstance(written, syntax.Bracketed) else written
    target = (
        context.symbols.targets.get(named) if isinstance(named, syntax.Name) else None
    )
    if target and target.node is node:
        raise Fault(written.span, "a union cannot hold itself")
    type_ = context.type(written).single
    if not isinstance(type_, ir.TableRef | ir.StructRef | ir.String):
        raise Fault(written.span, "a union can only hold tables, structs and strings")
    if isinstance(type_, ir.String) and not item.type:
        hint = "write, for example: Text: string"
        raise Fault(written.span, "a string in a union needs a name", hint)
    return type_


def _check_shared_numbers(members: list[ir.Member], context: Context) -> None:
    """Members may share a number, but flatc refuses that for the lowest number."""
    lowest = min((member.value for member in members), default=0)
    by_value: dict[int, ir.Member] = {}
    for member in members:
        first = by_value.setdefault(member.value, member)
        if first is not member and (
            member.value == lowest or first.type != member.type
        ):
            message = f"'{member.name}' has the same number as '{first.name}'"
            context.report.error(member.span, f"{message}: {member.value}")
