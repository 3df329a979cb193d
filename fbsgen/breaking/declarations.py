"""Compares two versions of one declaration: field by field, member by member, or
call by call."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from fbsgen import ir
from fbsgen.breaking.context import Context
from fbsgen.breaking.version import folded
from fbsgen.codegen.common.literals import float32
from fbsgen.support.pure.json.floats import shortest_float32

Part = TypeVar("Part", ir.Field, ir.Member)


def compare_compounds(old: ir.Compound, new: ir.Compound, context: Context) -> None:
    if isinstance(old, ir.Struct) and isinstance(new, ir.Struct):
        _compare_layouts(old, new, context)
    by_name = _match_by_name(old.fields, new.fields)
    named = {field.name for field in by_name.values()}
    by_id = {field.id: field for field in new.fields if field.name not in named}
    live_ids = {field.id for field in new.fields if not field.deprecated}
    kept = set()
    for was in old.fields:
        label = f"'{new.name}.{was.name}'"
        removed = f"{label} is removed"
        now = by_name.get(was.name) or by_id.get(was.id)
        if was.deprecated and (now is None or now.deprecated):
            # Neither version reads it, so only its slot matters.
            if was.id > _last_id(new) or (now is None and was.id in live_ids):
                context.report_removal("field-removed", new.span, removed, new)
            continue
        if now is None:
            if isinstance(new, ir.Table):
                context.report_removal("field-removed", new.span, removed, new)
            continue
        kept.add(now.name)
        if now.id != was.id:
            message = f"{label} moves from id {was.id} to id {now.id}"
            context.report("field-moved", now.span, message)
        _compare_fields(was, now, f"'{new.name}.{now.name}'", context)
    for now in new.fields:
        if now.name not in kept and not now.deprecated and isinstance(new, ir.Table):
            _check_added(now, f"'{new.name}.{now.name}'", _last_id(old), context)
    _compare_keys(old, new, context)


def _last_id(compound: ir.Compound) -> int:
    return compound.fields[-1].id if compound.fields else -1


def _compare_layouts(old: ir.Struct, new: ir.Struct, context: Context) -> None:
    aspects = {
        "size": (old.size, new.size),
        "alignment": (old.alignment, new.alignment),
        "offsets": ([f.offset for f in old.fields], [f.offset for f in new.fields]),
    }
    changes = [f"{name} {a} to {b}" for name, (a, b) in aspects.items() if a != b]
    if changes:
        message = f"'{new.name}' changes its {'; '.join(changes)}"
        context.report_removal("struct-layout-changed", new.span, message, new)


def _check_added(field: ir.Field, label: str, last_id: int, context: Context) -> None:
    first_id = (field.tag_field or field).id
    if first_id <= last_id:
        message = f"{label} takes a slot that was in use"
        context.report("field-slot-reused", field.span, message)
    if _is_required(field):
        context.report("required-added", field.span, f"{label} is new, and required")


def _is_required(field: ir.Field) -> bool:
    return field.required and not field.deprecated


def _compare_fields(was: ir.Field, now: ir.Field, label: str, context: Context) -> None:
    def report(rule: str, change: str) -> None:
        context.report(rule, now.span, f"{label} {change}")

    if was.deprecated and folded(was.name) != folded(now.name):
        report("field-slot-reused", f"takes the slot of the deprecated '{was.name}'")
        return
    if was.deprecated:
        # Its type may have changed while it was deprecated, which no check reports.
        report("field-revived", "is no longer deprecated")
    if now.deprecated and not was.deprecated:
        report("field-deprecated", "is deprecated")
    # A deprecated field has no code, but JSON may still hold it under its name.
    is_renamed = folded(was.name) != folded(now.name)
    if is_renamed or (was.name != now.name and not now.deprecated):
        context.report_rename("field-renamed", was, now, label)
    if _is_required(now) and not _is_required(was):
        report("required-added", "becomes required")
    if _is_required(was) and not _is_required(now):
        report("required-removed", "is no longer required")
    same_form = (was.shape, was.width, was.length) == (now.shape, now.width, now.length)
    if not (same_form and context.same_storage(was.element, now.element)):
        report("field-type-changed", f"changes from {_type(was)} to {_type(now)}")
        return
    if isinstance(was.element, ir.EnumRef) and isinstance(now.element, ir.Scalar):
        report("enum-kind-changed", "is no longer an enum")
    if (before := _default(was)) != (after := _default(now)):
        optional = now.scalar and None in (was.default, now.default)
        rule = "field-optionality-changed" if optional else "field-default-changed"
        report(rule, f"changes its default from {before} to {after}")
    before, after = (field.attributes.get("hash", "none") for field in (was, now))
    if before != after:
        report("hash-changed", f"changes its hash from {before} to {after}")
    roots = was.nested_root, now.nested_root
    if roots[0] and roots[1] and not context.is_another_type(roots[0], roots[1]):
        context.pair(roots[0], roots[1])
    elif _content(was) != _content(now):
        report("nested-changed", f"held {_content(was)}, and now holds {_content(now)}")


def _type(field: ir.Field) -> str:
    element = field.element
    details = [name for name in ir.WIDTH_ATTRIBUTES if name in field.attributes]
    if isinstance(element, ir.EnumRef):
        details.append(element.underlying.word)
    elif isinstance(element, ir.Ref):
        details.append(type(element).__name__.removesuffix("Ref").lower())
    described = ir.describe(element, field.shape, field.length)
    return f"{described} ({', '.join(details)})" if details else described


def _default(field: ir.Field) -> str:
    """The stored default as text, so that -0.0 differs from 0.0 and NaN equals NaN."""
    value = field.default
    if field.element is ir.Scalar.FLOAT32 and isinstance(value, float):
        return repr(shortest_float32(float32(value)))
    if field.element is ir.Scalar.BOOL and isinstance(value, int):
        return "true" if value else "false"
    return "null" if value is None else "[]" if value == () else repr(value)


def _content(field: ir.Field) -> str:
    if field.nested_root:
        return f"a nested {field.nested_root.name}"
    return "a flexbuffer" if "flexbuffer" in field.attributes else "plain bytes"


def _key(compound: ir.Compound) -> ir.Field | None:
    return next((f for f in compound.fields if f.key and not f.deprecated), None)


def _compare_keys(old: ir.Compound, new: ir.Compound, context: Context) -> None:
    was, now = _key(old), _key(new)
    is_kept = (was.id == now.id or was.name == now.name) if was and now else was is now
    if not is_kept:
        before, after = (f"'{key.name}'" if key else "none" for key in (was, now))
        message = f"the key of '{new.name}' changes from {before} to {after}"
        if now:
            context.report("key-changed", now.span, message)
        else:
            context.report_removal("key-changed", new.span, message, new)


def compare_enums(old: ir.Enum, new: ir.Enum, context: Context) -> None:
    if old.underlying is not new.underlying:
        change = f"from {old.underlying.word} to {new.underlying.word}"
        context.report("enum-type-changed", new.span, f"'{new.name}' changes {change}")
    if old.bit_flags and not new.bit_flags:
        message = f"'{new.name}' is no longer bit_flags"
        context.report("enum-kind-changed", new.span, message)
    is_union = isinstance(new, ir.Union)
    by_name = _match_by_name(old.members, new.members)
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
            message = f"{label}, number {was.value}, is removed"
            context.report_removal(rule, new.span, message, new)
        elif now.value != was.value:
            rule = "union-member-changed" if is_union else "enum-value-changed"
            message = f"{label} changes from {was.value} to {now.value}"
            context.report(rule, now.span, message)
        elif was.type and now.type and not _same_member(was.type, now.type, context):
            change = f"from {ir.describe(was.type)} to {ir.describe(now.type)}"
            message = f"member {now.value} of '{new.name}' changes {change}"
            context.report("union-member-changed", now.span, message)
        elif now.name != was.name:
            context.report_rename(
                "member-renamed", was, now, f"'{new.name}.{now.name}'"
            )


def _same_member(old: ir.Element, new: ir.Element, context: Context) -> bool:
    # Programs tell a union's members apart by type, so a switch to another type is a
    # break even if the two are stored alike.
    return not context.is_another_type(old, new) and context.same_storage(old, new)


def compare_services(old: ir.Service, new: ir.Service, context: Context) -> None:
    """Calls are matched by name only, as names are on the wire in method paths."""
    calls = {call.name: call for call in new.calls}
    for was in old.calls:
        label = f"'{new.name}.{was.name}'"
        if was.name in calls:
            _compare_calls(was, calls[was.name], label, context)
        else:
            context.report_removal("rpc-removed", new.span, f"{label} is removed", new)


def _compare_calls(old: ir.Call, new: ir.Call, label: str, context: Context) -> None:
    messages = {
        "request": (old.request, new.request),
        "response": (old.response, new.response),
    }
    for role, (was, now) in messages.items():
        if context.is_another_type(was, now):
            message = f"{label} changes its {role} from '{was.name}' to '{now.name}'"
            context.report("rpc-changed", new.span, message)
        else:
            context.pair(was, now)
    if old.streaming != new.streaming:
        change = f"its streaming from {old.streaming} to {new.streaming}"
        context.report("rpc-changed", new.span, f"{label} changes {change}")


def _match_by_name(old: Sequence[Part], new: Sequence[Part]) -> dict[str, Part]:
    """The new field or member for each old name. An exact name beats a similar one."""
    keys: tuple[Callable[[Part], Hashable], ...] = (
        lambda part: part.name,
        lambda part: (folded(part.name), _number(part)),
        lambda part: folded(part.name),
    )
    matches: dict[str, Part] = {}
    for key in keys:
        taken = {part.name for part in matches.values()}
        free = {key(part): part for part in reversed(new) if part.name not in taken}
        for part in old:
            if part.name not in matches and key(part) in free:
                matches[part.name] = free.pop(key(part))
    return matches


def _number(part: ir.Field | ir.Member) -> int:
    return part.id if isinstance(part, ir.Field) else part.value
