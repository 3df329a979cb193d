"""flatc's test of whether one schema is an evolution of another.

It allows more than `fbsgen breaking`, and a build that passes it must go on passing.
"""

from collections.abc import Hashable

from fbsgen import ir
from fbsgen.diagnostics import Report

_PREFIX = "the schemas do not conform"


def check_conforms(schema: ir.Schema, base: ir.Schema, report: Report) -> None:
    before = {item.full_name: item for item in base.types()}
    for new in schema.types():
        old = before.get(new.full_name)
        if isinstance(old, ir.Compound) and isinstance(new, ir.Compound):
            _check_compound(old, new, report)
        elif isinstance(old, ir.Enum) and isinstance(new, ir.Enum):
            _check_enum(old, new, report)


def _check_compound(old: ir.Compound, new: ir.Compound, report: Report) -> None:
    by_name = {field.name: field for field in old.stored_fields}
    by_place = {_place(old, field): field for field in old.stored_fields}
    deleted = dict(by_name)
    for field in new.stored_fields:
        place = _place(new, field)
        if was := by_name.get(field.name) or by_place.get(place):
            deleted.pop(was.name, None)
            if change := _change(was, field, has_moved=_place(old, was) != place):
                name = f"{new.full_name}.{field.name}"
                report.error(field.span, f"{_PREFIX}: '{name}' {change}")
    for name in deleted:
        message = f"{_PREFIX}: '{new.full_name}.{name}' is deleted"
        report.error(new.span, message, "mark it deprecated instead")


def _place(compound: ir.Compound, field: ir.Field) -> int:
    """A struct's field has its offset, and a table's that of its vtable entry."""
    return field.offset if isinstance(compound, ir.Struct) else 4 + 2 * field.id


def _change(old: ir.Field, new: ir.Field, has_moved: bool) -> str | None:
    if _compared_type(old) != _compared_type(new):
        old_type = ir.describe(old.element, old.shape, old.length)
        return f"has another type than '{old.name}:{old_type}' had"
    if old.name != new.name:
        return None
    if has_moved:
        return "has moved"
    if old.width is not new.width:
        return "has another size of offset"
    # Comparing the texts as well makes nan equal to nan.
    if old.default != new.default and repr(old.default) != repr(new.default):
        return "has another default"
    return None


def _compared_type(field: ir.Field) -> Hashable:
    """What flatc compares of a type: neither its namespace nor an array's length."""
    form, element = (field.shape, field.width is ir.Width.VECTOR64), field.element
    if isinstance(element, ir.Ref):
        return form, ir.scalar_of(element), element.name.rpartition(".")[2]
    return form, element


def _check_enum(old: ir.Enum, new: ir.Enum, report: Report) -> None:
    values = {member.name: member.value for member in old.members}
    for member in new.members:
        if (value := values.get(member.name, member.value)) != member.value:
            name = f"{new.full_name}.{member.name}"
            report.error(member.span, f"{_PREFIX}: '{name}' was {value}")
    if old.underlying != new.underlying:
        message = f"'{new.full_name}' had the underlying type {old.underlying.word}"
        report.error(new.span, f"{_PREFIX}: {message}")
