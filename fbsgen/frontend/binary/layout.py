"""Checks that the layout stored in a binary schema is the one that its types give."""

from fbsgen import ir
from fbsgen.diagnostics import Span, fault
from fbsgen.frontend.binary import storage
from fbsgen.ir import facts
from fbsgen.reflection import reflection
from fbsgen.support import raw_string

_OFFSET_MASK = 0xFFFF


def check_layout(stored: reflection.Schema, file: ir.File) -> None:
    compounds = {t.full_name: t for t in file.types if isinstance(t, ir.Compound)}
    enum_indexes = {enum.name: index for index, enum in enumerate(stored.enums)}
    for stated in stored.compounds:
        compound = compounds[stated.name]
        fields = sorted(stated.fields, key=lambda field: field.id)
        derived = compound.stored_fields
        _same("number of fields", len(fields), len(derived), compound.span)
        for stated_field, field in zip(fields, derived, strict=True):
            _check_field(stated_field, field, stated.is_struct)
            if storage.is_tag(stated_field):
                union = field.element
                index = enum_indexes[union.name] if isinstance(union, ir.Ref) else -1
                _same("tag's union", stated_field.type.index, index, field.span)
        if isinstance(compound, ir.Struct):
            _same("size", stated.size, compound.size, compound.span)
            _same("alignment", stated.alignment, compound.alignment, compound.span)


def _check_field(stated: reflection.Field, field: ir.Field, in_struct: bool) -> None:
    span = field.span
    has_name = raw_string(stated, "name") == field.name.encode()
    if not has_name or field.is_tag != storage.is_tag(stated):
        raise fault(span, f"another field is stored in its place, id {field.id}")
    _same("id", stated.id, field.id, span)
    # flatc drops the upper bits of an offset in a very large struct.
    offset = field.offset & _OFFSET_MASK if in_struct else 4 + 2 * field.id
    _same("offset", stated.offset, offset, span)
    outer = stated.type.storage
    container = outer.name.lower() if outer in storage.CONTAINERS else "none"
    _same("container", container, facts.container(field) or "none", span)
    if not field.is_tag:
        for flag in ("deprecated", "required", "key"):
            _same(f"'{flag}'", getattr(stated, flag), getattr(field, flag), span)
        _same("'offset64'", stated.offset64, field.width is not ir.Width.NARROW, span)


def _same(what: str, stated: object, derived: object, span: Span) -> None:
    if stated != derived:
        message = f"its {what} is stored as {stated}, but works out as {derived}"
        raise fault(span, message)
