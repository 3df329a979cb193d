"""Enums and unions: numbering their members, and checking them."""

from fbsgen import ir
from fbsgen.diagnostics import fault
from fbsgen.frontend import numbers, syntax
from fbsgen.frontend.attributes import Attributes
from fbsgen.frontend.context import Context, claim, declaration_parts, node_parts
from fbsgen.frontend.scope import Declared


def build_enum(node: syntax.Enum, declared: Declared, context: Context) -> ir.Enum:
    attributes = Attributes(node, context.report)
    underlying = _underlying(node, context)
    bit_flags = "bit_flags" in attributes and not node.is_union
    with context.report:
        if "force_align" in attributes:
            raise attributes.fault("force_align", "an enum cannot have 'force_align'")

    members = []
    taken: dict[str, syntax.Name] = {}
    if node.is_union or not node.members:
        members.append(
            ir.Member(name="NONE", span=node.name.span, value=int(bit_flags))
        )
        taken["NONE"] = node.name
    number, expected = len(members) - 1, len(members) + len(node.members)
    for item in node.members:
        number += 1
        with context.report:
            if item.value:
                number = numbers.integer(item.value.text, underlying, item.value.span)
            member = ir.Member(
                **node_parts(item, Attributes(item, context.report)),
                value=_value(item, number, underlying, bit_flags),
                type=_member_type(item, node, context),
            )
            claim(item.name, member.name, taken)
            members.append(member)
    _check_shared_numbers(members, context)

    parts = declaration_parts(declared, attributes)
    parts.update(underlying=underlying, members=tuple(members))
    enum = (
        ir.Union(**parts, has_explicit_underlying=node.underlying is not None)
        if node.is_union
        else ir.Enum(**parts, bit_flags=bit_flags)
    )
    context.scope.add_enum(enum, is_whole=len(members) == expected)
    return enum


def _underlying(node: syntax.Enum, context: Context) -> ir.Scalar:
    if node.underlying is None:
        if node.is_union:
            return ir.Scalar.UINT8
        hint = f"write, for example: enum {node.name.text} : ubyte"
        raise fault(node.name.span, "an enum needs an underlying integer type", hint)
    name = syntax.element_of(node.underlying)
    scalar = ir.scalar_of(context.element(name))
    if name is not node.underlying or not (scalar and scalar.is_integer):
        raise fault(node.underlying.span, "the underlying type must be an integer")
    return scalar


def _value(item: syntax.Member, number: int, scalar: ir.Scalar, bit_flags: bool) -> int:
    span = (item.value or item.name).span
    if not bit_flags:
        return numbers.in_range(number, scalar, span, f"{item.name.text} = {number}")
    bits = scalar.maximum.bit_length()
    if not 0 <= number < bits:
        message = f"bit {number} is outside '{scalar.word}' (bits 0 to {bits - 1})"
        hint = "under bit_flags, a number is the position of a bit, not its mask"
        raise fault(span, message, hint)
    return 1 << number


def _member_type(
    item: syntax.Member, node: syntax.Enum, context: Context
) -> ir.TableRef | ir.StructRef | ir.String | None:
    if not node.is_union:
        if item.type or "." in item.name.text:
            message = "an enum's member is a plain name, with no type"
            raise fault(item.name.span, message)
        return None
    written = item.type or item.name
    name = syntax.element_of(written)
    target = context.symbols.targets.get(name)
    if target and target.node is node:
        raise fault(written.span, "a union cannot hold itself")
    type_ = context.element(name)
    if written is not name or isinstance(type_, ir.Scalar | ir.EnumRef | ir.UnionRef):
        raise fault(written.span, "a union can only hold tables, structs and strings")
    if isinstance(type_, ir.String) and not item.type:
        hint = "write, for example: Text: string"
        raise fault(written.span, "a string in a union needs a name", hint)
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
