"""Outlines the extern types that a module uses, so that it can check them on import.

`support/api/externs.py` describes the text, and does the checking.
"""

import textwrap
from collections.abc import Iterable, Iterator

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.common.includes import reachable
from fbsgen.codegen.python.package import Package
from fbsgen.support.api.externs import DEPRECATED, Part, spell

# With its indentation in the module, a line then fits black's default length.
_WIDTH = 84


def outlines_for_types(file: ir.File, package: Package) -> list[str]:
    """Return the lines for a file's main module."""
    if not package.foreign:
        return []
    named = [ref for item in file.types for ref in _references(item)]
    defaults = {
        (field.element, field.default)
        for item in file.types
        if isinstance(item, ir.Compound)
        for field in item.fields
        if isinstance(field.element, ir.EnumRef) and isinstance(field.default, int)
        if not field.deprecated
    }
    members = {
        (ref, number)
        for ref, default in defaults
        for number in package.members_for(ref, default)
    }
    return _outlines(named, members, package)


def outlines_for_services(file: ir.File, package: Package) -> list[str]:
    """Return the lines for a file's gRPC module."""
    calls = [call for service in file.services for call in service.calls]
    messages = [ref for call in calls for ref in (call.request, call.response)]
    return _outlines(messages, set(), package)


def _outlines(
    named: Iterable[ir.Ref], members: set[tuple[ir.EnumRef, int]], package: Package
) -> list[str]:
    """`named` and `members` are the types and enum members that the module names."""
    roots = {ref for ref in named if ref.file in package.foreign}
    reached = reachable(roots, lambda ref: _references(_declared(ref, package)))
    lines = []
    for ref in sorted(reached, key=lambda ref: ref.name):
        item = _declared(ref, package)
        heading = [ref.name, _kind(item)]
        if ref in roots:
            place = package.places[ref.file]
            path = place.package, *place.module, package.type_name(ref.file, ref.name)
            heading.append(f"from={'.'.join(map(str, path))}")
        # An identifier that another file gives may be unknown to the type's package.
        file = package.schema.files[ref.file]
        if file.root_type == ref and file.identifier:
            heading.append(f"identifier={file.identifier.hex()}")
        words = (
            f"{p}!" if (ref, p.number) in members else str(p) for p in _parts(item)
        )
        lines.append(" ".join(heading))
        lines += textwrap.wrap(
            " ".join(words),
            _WIDTH,
            initial_indent="  ",
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    return lines


def _declared(ref: ir.Ref, package: Package) -> ir.Enum | ir.Compound:
    if isinstance(ref, ir.EnumRef | ir.UnionRef):
        return package.schema.enum(ref)
    assert isinstance(ref, ir.TableRef | ir.StructRef)
    return package.schema.compound(ref)


def _references(item: ir.Enum | ir.Compound) -> list[ir.Ref]:
    """Return the types of a union's members, or of the fields that are still in use."""
    types: list[object]
    if isinstance(item, ir.Enum):
        types = [member.type for member in item.members]
    else:
        fields = (field for field in item.fields if not field.deprecated)
        types = [one for field in fields for one in (field.element, field.nested_root)]
    return [one for one in types if isinstance(one, ir.Ref)]


def _kind(item: ir.Enum | ir.Compound) -> str:
    if isinstance(item, ir.Struct):
        return spell("struct", size=item.size, alignment=item.alignment)
    if isinstance(item, ir.Union):
        return f"union,{item.underlying.word}"
    if isinstance(item, ir.Enum):
        return spell(f"enum,{item.underlying.word}", bit_flags=item.bit_flags)
    return "table"


def _parts(item: ir.Enum | ir.Compound) -> Iterator[Part]:
    if isinstance(item, ir.Enum):
        # Members that share a number all hold the type of the last of them.
        types = {m.value: ir.describe(m.type) for m in item.members if m.type}
        for member in item.members:
            yield Part(member.name, member.value, types.get(member.value, ""))
        return
    for field in item.stored_fields:
        number = field.offset if isinstance(item, ir.Struct) else field.id
        yield Part(field.name, number, DEPRECATED if field.deprecated else _type(field))


def _type(field: ir.Field) -> str:
    default = field.default
    if field.element is ir.Scalar.FLOAT32 and isinstance(default, float):
        default = literals.float32(default)
    return spell(
        ir.describe(field.element, field.shape, field.length),
        default,
        optional=field.is_optional,
        required=field.required,
        key=field.key,
        hash=field.attributes.get("hash"),
        nested=field.nested_root and field.nested_root.name,
        flexbuffer="flexbuffer" in field.attributes,
        offset64=field.width is not ir.Width.NARROW,
        vector64=field.width is ir.Width.VECTOR64,
    )
