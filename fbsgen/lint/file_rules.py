"""The rules that look at one file at a time."""

import re
from collections.abc import Callable, Iterator

from fbsgen import ir
from fbsgen.codegen.common.identifiers import snake_case
from fbsgen.lint.files import FileSet, Hazard, LintFile

# An underscore at the end is the usual way around a keyword, as in `Struct_`.
_PASCAL_CASE = re.compile(r"[A-Z][A-Za-z0-9]*_?")


def enum_nearly_full(file: LintFile, _: FileSet) -> Iterator[Hazard]:
    for enum in file.model.types:
        if not (isinstance(enum, ir.Enum) and enum.members):
            continue
        last, scalar = max(enum.members, key=lambda m: m.value), enum.underlying
        if enum.bit_flags:
            left = scalar.maximum.bit_length() - last.value.bit_length()
            unit, is_full = "bit", left <= 1
        else:
            left = scalar.maximum - last.value
            unit, is_full = "number", left * 10 < 2 ** (8 * scalar.size)
        if is_full:
            room = f"{left or 'no'} {unit}{'' if left == 1 else 's'} of '{scalar.word}'"
            remedy = (
                "choose a wider type" if scalar.size < 8 else "renumber or split it"
            )
            yield Hazard(
                enum.span,
                f"'{enum.name}' has {room} left above '{last.name}'",
                f"{remedy} before data is stored; if it will not grow, waive the rule",
            )


def field_case(file: LintFile, _: FileSet) -> Iterator[Hazard]:
    for compound, field in _live_fields(file):
        if field.name != field.name.lower():
            message = f"the field '{compound.name}.{field.name}' is not snake_case"
            yield Hazard(field.span, message, f"call it '{snake_case(field.name)}'")


def type_case(file: LintFile, _: FileSet) -> Iterator[Hazard]:
    for item in file.declarations:
        if not _PASCAL_CASE.fullmatch(item.name):
            words = item.name.split("_")
            if item.name.isupper():
                words = [word.lower() for word in words]
            name = "".join(word[:1].upper() + word[1:] for word in words)
            is_usable = _PASCAL_CASE.fullmatch(name)
            remedy = f"call it '{name}'" if is_usable else "start it with a capital"
            yield Hazard(item.span, f"'{item.name}' is not PascalCase", remedy)


def explicit_ids(file: LintFile, _: FileSet) -> Iterator[Hazard]:
    for table in file.model.types:
        fields = table.fields if isinstance(table, ir.Table) else ()
        if fields and not any("id" in field.attributes for field in fields):
            yield Hazard(
                table.span,
                f"the fields of '{table.name}' have no explicit ids",
                "add (id: 0), (id: 1) and so on, in today's order;"
                " before a union, skip one id for its tag",
            )


def missing_doc(file: LintFile, _: FileSet) -> Iterator[Hazard]:
    parts = [
        *_live_fields(file),
        *((service, call) for service in file.model.services for call in service.calls),
    ]
    named: list[tuple[str, ir.Node]] = [(item.name, item) for item in file.declarations]
    named += [(f"{owner.name}.{part.name}", part) for owner, part in parts]
    for name, node in named:
        if not any(line.strip() for line in node.doc):
            remedy = "describe it in a /// comment on the line above"
            yield Hazard(node.span, f"'{name}' has no doc comment", remedy)


def struct_padding(file: LintFile, file_set: FileSet) -> Iterator[Hazard]:
    for struct in file.model.types:
        if not isinstance(struct, ir.Struct):
            continue
        room = [_room(field, file_set) for field in struct.fields]
        sizes = [size for size, _ in room]
        # What `force_align` adds at the end is asked for, so it does not count.
        end = struct.fields[-1].offset + sizes[-1]
        size = end + -end % max(alignment for _, alignment in room)
        if all(sizes) and (padding := size - sum(sizes)):
            yield Hazard(
                struct.span,
                f"padding takes {padding} of the {struct.size} bytes of '{struct.name}'",
                "before data is stored, put the widest fields first,"
                " and declare a field for any gap that is left",
            )


def _room(field: ir.Field, file_set: FileSet) -> tuple[int, int]:
    """A struct field's size and alignment. The size is 0 if a fault hides it."""
    count = field.length or 1
    if scalar := ir.scalar_of(field.element):
        return scalar.size * count, scalar.size
    inner = file_set.structs.get(field.element)
    return (inner.size * count, inner.alignment) if inner else (0, 1)


def required_field(file: LintFile, _: FileSet) -> Iterator[Hazard]:
    for compound, field in _live_fields(file):
        # A key is required whether it says so or not.
        if "required" in field.attributes and not field.key:
            yield Hazard(
                field.span,
                f"the field '{compound.name}.{field.name}' is required",
                "before data is stored, drop 'required' and check in the program",
            )


def missing_identifier(file: LintFile, _: FileSet) -> Iterator[Hazard]:
    root = file.model.root_type
    if root and not file.tree.arguments_of("file_identifier"):
        yield Hazard(
            file.model.root_span,
            f"the root table '{root.name}' has no file identifier",
            'before data is stored, add one of four characters: file_identifier "ABCD";',
        )


def _live_fields(file: LintFile) -> Iterator[tuple[ir.Compound, ir.Field]]:
    """A deprecated field gives no code, so nothing about it is worth a finding."""
    for compound in file.model.types:
        if isinstance(compound, ir.Compound):
            yield from ((compound, f) for f in compound.fields if not f.deprecated)


FILE_RULES: dict[str, Callable[[LintFile, FileSet], Iterator[Hazard]]] = {
    "enum-nearly-full": enum_nearly_full,
    "field-case": field_case,
    "type-case": type_case,
    "explicit-ids": explicit_ids,
    "missing-doc": missing_doc,
    "struct-padding": struct_padding,
    "required-field": required_field,
    "missing-identifier": missing_identifier,
}
