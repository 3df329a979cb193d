"""Checks that the layout stored in a binary schema is the one that its types give."""

from fbsgen import ir
from fbsgen.diagnostics import Fault, Span
from fbsgen.frontend.binary import storage
from fbsgen.frontend.binary.storage import CONTAINERS
from fbsgen.reflection import reflection
from fbsgen.support import raw_string

_OFFSET_MASK = 0xFFFF


def check_layout(stored: reflection.Schema, file: ir.File) -> None:
    compounds = {t.full_name: t for t in file.types if isinstance(t, ir.Compound)}
    enum_indexes = {enum.name: index for index, enum in enumerate(stored.enums)}
    for stated in stored.compounds:
        compound = compounds[stated.name]
        fields = sorted(stated.fields, key=lambda field: field.id)
        _same(
            "number of fields", len(fields), len(compound.stored_fields), compound.span
        )
        for stated_field, field in zip(fields, compound.stored_fields, strict=True):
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
        raise Fault(span, f"another field is stored in its place, id {field.id}")
    _same("id", stated.id, field.id, span)
    # flatc drops the upper bits of an offset in a very large struct.
    offset = field.offset & _OFFSET_MASK if in_struct else 4 + 2 * field.id
    _same("offset", stated.offset, offset, span)
    containers = stated.type.storage, storage.container_of(field)
    was, now = (c.name.lower() if c and c in CONTAINERS else "none" for c in containers)
    _same("container", was, now, span)
    if not field.is_tag:
        for flag, value in storage.flags_of(field).items():
            _same(f"'{flag}'", getattr(stated, flag), value, span)


def _same(what: str, stated: object, derived: object, span: Span) -> None:
    if stated != derived:
        message = f"its {what} is stored as {stated}, but works out as {derived}"
        raise Fault(span, message)
