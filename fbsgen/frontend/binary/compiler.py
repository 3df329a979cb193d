"""Compiles one binary schema. It has no includes, so it is one file of the IR."""

from pathlib import Path

from fbsgen import ir
from fbsgen.diagnostics import Span, fault, file_error
from fbsgen.frontend import syntax
from fbsgen.frontend.binary import storage
from fbsgen.frontend.binary.texts import Texts
from fbsgen.frontend.binary.translation import Translation
from fbsgen.frontend.compounds import check_table_sizes
from fbsgen.frontend.context import Context
from fbsgen.frontend.limits import MAX_BINARY_FILE_BYTES
from fbsgen.frontend.loader import Parsed, Unit
from fbsgen.frontend.provider import check_size
from fbsgen.frontend.resolve import build_files
from fbsgen.frontend.scope import Scope
from fbsgen.ir import facts
from fbsgen.reflection import reflection
from fbsgen.support import VerificationError, file_identifier, raw_string

_KNOWN_FEATURES = sum(feature.value for feature in reflection.Features)
_OFFSET_MASK = 0xFFFF


def compile_binary(data: bytes, path: Path, name: str) -> ir.File:
    """`path` is where the IR places the types, and `name` what messages call it."""
    stored = _verified(data, name)
    texts = Texts(name, len(data))
    symbols, settings = Translation(stored, path, texts).run()
    tree = syntax.File(texts.whole_file.source, tuple(settings))
    symbols.files.append(Parsed(path, tree, []))
    unit = Unit(path, includes={path: []})
    context = Context(symbols, Scope(), unit.report)
    [file] = build_files(context, unit)
    check_table_sizes([file], context)
    unit.report.raise_if_any()
    _check_layout(stored, file)
    return file


def _verified(data: bytes, name: str) -> reflection.Schema:
    check_size(name, data, MAX_BINARY_FILE_BYTES)
    identifier = file_identifier(reflection.Schema)
    if identifier not in (data[4:8], data[8:12]):
        raise file_error(
            name,
            "this is not a binary schema: it lacks the file identifier 'BFBS'",
            "a schema's text is read from a file whose name does not end in .bfbs",
        )
    try:
        # UTF-8 is not checked here, as a doc comment may hold any bytes.
        stored = reflection.Schema.verify(
            data, size_prefixed=data[4:8] != identifier, check_utf8=False
        )
    except VerificationError as error:
        raise file_error(name, f"the binary schema is damaged: {error}") from None
    if unknown := int(stored.features) & ~_KNOWN_FEATURES:
        message = f"the schema uses features that fbsgen does not know ({unknown:#x})"
        raise file_error(name, message)
    return stored


def _check_layout(stored: reflection.Schema, file: ir.File) -> None:
    """The stored ids, offsets and sizes must be those that the types give."""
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
        for flag, is_set in facts.stored_flags(field).items():
            _same(f"'{flag}'", getattr(stated, flag), is_set, span)


def _same(what: str, stated: object, derived: object, span: Span) -> None:
    if stated != derived:
        message = f"its {what} is stored as {stated}, but works out as {derived}"
        raise fault(span, message)
