"""Compares two enums, or two unions, member by member."""

from fbsgen import ir
from fbsgen.breaking.context import Context
from fbsgen.breaking.matching import match_by_name


def compare_enums(old: ir.Enum, new: ir.Enum, context: Context) -> None:
    if old.underlying is not new.underlying:
        change = f"from {old.underlying.word} to {new.underlying.word}"
        context.report("enum-type-changed", new.span, f"'{new.name}' changes {change}")
    if old.bit_flags and not new.bit_flags:
        message = f"'{new.name}' is no longer bit_flags"
        context.report("enum-kind-changed", new.span, message)
    is_union = isinstance(new, ir.Union)
    by_name = match_by_name(old.members, new.members)
    old_values = {
        by_name[m.name].name: m.value for m in old.members if m.name in by_name
    }
    # The members that may be old ones under a new name. One that had another number
    # before has moved, so it is left out.
    by_value = {
        member.value: member
        for member in reversed(new.members)
        if old_values.get(member.name, member.value) == member.value
    }
    for was in old.members:
        label = f"'{new.name}.{was.name}'"
        now = by_name.get(was.name) or by_value.get(was.value)
        if now is None:
            rule = "union-member-removed" if is_union else "enum-value-removed"
            context.report(rule, new.span, f"{label}, number {was.value}, is removed")
        elif now.value != was.value:
            rule = "union-member-changed" if is_union else "enum-value-changed"
            message = f"{label} changes from {was.value} to {now.value}"
            context.report(rule, now.span, message)
        elif was.type and now.type and not _same_member(was.type, now.type, context):
            change = f"from {ir.describe(was.type)} to {ir.describe(now.type)}"
            message = f"member {now.value} of '{new.name}' changes {change}"
            context.report("union-member-changed", now.span, message)
        elif now.name != was.name:
            message = f"'{new.name}.{now.name}' was called '{was.name}'"
            context.report("member-renamed", now.span, message)


def _same_member(old: ir.Element, new: ir.Element, context: Context) -> bool:
    # Programs tell a union's members apart by type, so a switch to another type is a
    # break even if the two are stored alike.
    return not context.is_another_type(old, new) and context.same_storage(old, new)
