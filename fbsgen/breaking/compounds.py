"""Compares two tables, or two structs, field by field."""

from fbsgen import ir
from fbsgen.breaking.context import Context
from fbsgen.breaking.matching import folded, match_by_name
from fbsgen.codegen.common.literals import float32
from fbsgen.support.pure.json.floats import shortest_float32


def compare_compounds(old: ir.Compound, new: ir.Compound, context: Context) -> None:
    if isinstance(old, ir.Struct) and isinstance(new, ir.Struct):
        _compare_layouts(old, new, context)
    by_name = match_by_name(old.fields, new.fields)
    named = {field.name for field in by_name.values()}
    by_id = {field.id: field for field in new.fields if field.name not in named}
    live_ids = {field.id for field in new.fields if not field.deprecated}
    kept = set()
    for was in old.fields:
        label = f"'{new.name}.{was.name}'"
        now = by_name.get(was.name) or by_id.get(was.id)
        if was.deprecated and (now is None or now.deprecated):
            # Neither version reads it, so only its slot matters.
            if was.id > _last_id(new) or (now is None and was.id in live_ids):
                context.report("field-removed", new.span, f"{label} is removed")
            continue
        if now is None:
            if isinstance(new, ir.Table):
                context.report("field-removed", new.span, f"{label} is removed")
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
        context.report("struct-layout-changed", new.span, message)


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
    if now.deprecated and not was.deprecated:
        report("field-deprecated", "is deprecated")
    elif was.name != now.name and not now.deprecated:
        report("field-renamed", f"was called '{was.name}'")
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
    details = [name for name in ("offset64", "vector64") if name in field.attributes]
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
        context.report("key-changed", (now or new).span, message)
