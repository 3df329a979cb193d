"""Holds the layout that a binary schema states against the one that we work out."""

from fbsgen import ir
from fbsgen.diagnostics import Fault, Span
from fbsgen.frontend.binary import storage
from fbsgen.reflection import reflection
from fbsgen.support import raw_string

_OFFSET_MASK = 0xFFFF


def check_layout(stored: reflection.Schema, file: ir.File) -> None:
    records = {t.full_name: t for t in file.types if isinstance(t, ir.Compound)}
    enum_indexes = {enum.name: index for index, enum in enumerate(stored.enums)}
    for stated in stored.records:
        record = records[stated.name]
        fields = sorted(stated.fields, key=lambda field: field.id)
        _same("number of fields", len(fields), len(record.stored_fields), record.span)
        for stated_field, field in zip(fields, record.stored_fields, strict=True):
            _check_field(stated_field, field, stated.is_struct)
            if storage.is_tag(stated_field):
                union = ir.element_of(field.type)
                index = enum_indexes[union.name] if isinstance(union, ir.Ref) else -1
                _same("tag's union", stated_field.type.index, index, field.span)
        if isinstance(record, ir.Struct):
            _same("size", stated.size, record.size, record.span)
            _same("alignment", stated.alignment, record.alignment, record.span)


def _check_field(stated: reflection.Field, field: ir.Field, in_struct: bool) -> None:
    span = field.span
    is_tag = field.kind in (ir.Kind.UNION_TAG, ir.Kind.UNION_TAG_VECTOR)
    has_name = raw_string(stated, "name") == field.name.encode()
    if not has_name or is_tag != storage.is_tag(stated):
        raise Fault(span, f"another field is stored in its place, id {field.id}")
    _same("id", stated.id, field.id, span)
    # flatc drops the upper bits of an offset in a very large struct.
    offset = field.offset & _OFFSET_MASK if in_struct else 4 + 2 * field.id
    _same("offset", stated.offset, offset, span)
    _same("container", _stated_container(stated.type), _container(field.type), span)
    if not is_tag:
        for fact in ("deprecated", "required", "key", "offset64"):
            _same(f"'{fact}'", getattr(stated, fact), getattr(field, fact), span)


def _stated_container(type_: reflection.Type) -> str:
    return type_.storage.name.lower() if type_.storage in storage.CONTAINERS else "none"


def _container(type_: ir.Type) -> str:
    if isinstance(type_, ir.Vector):
        return "vector64" if type_.length64 else "vector"
    return "array" if isinstance(type_, ir.Array) else "none"


def _same(what: str, stated: object, derived: object, span: Span) -> None:
    if stated != derived:
        message = f"its {what} is stored as {stated}, but works out as {derived}"
        raise Fault(span, message)
