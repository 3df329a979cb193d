"""The Python name of every type, field and enum member."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from fbsgen import ir
from fbsgen.codegen.common.identifiers import (
    RESERVED_FOR_FIELDS,
    RESERVED_FOR_MEMBERS,
    Names,
    public,
    snake_case,
)
from fbsgen.codegen.common.includes import files_of

COMPOUND_SUFFIXES = ("T", "Builder")


def type_names(file: ir.File) -> dict[str, str]:
    """The Python name of each type, by its full name.

    In a clash the root type wins, and then the earlier declaration. So adding a
    type at the end of the file renames no other.
    """
    root = file.root_type and file.root_type.name
    taken = Names()
    namespaces: dict[str, str] = {}
    names = {}
    for item in sorted(file.types, key=lambda item: item.full_name != root):
        suffixes = COMPOUND_SUFFIXES if isinstance(item, ir.Compound) else ()
        wanted = public(item.name)
        if namespaces.get(wanted, item.namespace) != item.namespace:
            wanted = public(item.full_name.replace(".", "_"))
        name = names[item.full_name] = taken.claim(wanted, suffixes)
        for claimed in (wanted, *(name + suffix for suffix in ("", *suffixes))):
            namespaces.setdefault(claimed, item.namespace)
    return names


def union_aliases(
    files: Iterable[ir.File], schema: ir.Schema, spelled: Mapping[Path, dict[str, str]]
) -> dict[tuple[Path, str], str]:
    """The alias of each union's objects, such as `EquipmentT`, by file and full name.

    `spelled` has the `type_names` of each file. An alias claims no name, as that would
    rename a class that stored pickles refer to. It is left out where its file, or one
    that the file includes, has a class of that name.
    """
    holders = defaultdict(set)
    for item in schema.types():
        suffixes = COMPOUND_SUFFIXES if isinstance(item, ir.Compound) else ()
        for suffix in ("", *suffixes):
            holders[spelled[item.file][item.full_name] + suffix].add(item.file)
    aliases = {}
    for file in files:
        for item in file.types:
            if isinstance(item, ir.Union) and any(m.type for m in item.members):
                alias = spelled[file.path][item.full_name] + "T"
                visible = files_of(schema, file) if alias in holders else []
                if not any(other.path in holders[alias] for other in visible):
                    aliases[file.path, item.full_name] = alias
    return aliases


def field_names(compound: ir.Compound) -> dict[str, str]:
    taken = Names(RESERVED_FOR_FIELDS)
    spelled = {}
    for field in compound.fields:
        name = taken.claim(public(snake_case(field.name)), _suffixes(field))
        spelled[field.name] = name
        if field.tag_field:
            spelled[field.tag_field.name] = f"{name}_type"
    return spelled


def _suffixes(field: ir.Field) -> list[str]:
    derived = {
        "_type": field.union,
        "_nested_root": field.nested_root,
        "_flexbuffer_root": "flexbuffer" in field.attributes,
    }
    return [suffix for suffix, applies in derived.items() if applies]


def member_names(enum: ir.Enum) -> dict[str, str]:
    taken = Names(RESERVED_FOR_MEMBERS)
    return {member.name: taken.claim(public(member.name)) for member in enum.members}
