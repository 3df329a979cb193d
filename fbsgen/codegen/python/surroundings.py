"""What a file's modules may know of the rest of their package."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fbsgen import ir
from fbsgen.codegen.python import names
from fbsgen.codegen.python.placement import Place

# A type's file and its full name.
TypeKey = tuple[Path, str]


@dataclass(frozen=True)
class NamedEnum:
    """An enum or a union, with the Python names of its members."""

    declaration: ir.Enum

    @cached_property
    def members(self) -> dict[int, str]:
        """The Python name of the first member with each number."""
        spelled = names.member_names(self.declaration)
        return {m.value: spelled[m.name] for m in reversed(self.declaration.members)}

    def members_for(self, value: int) -> list[int]:
        """The numbers of the members that spell a value: one, several flags, or none."""
        if value in self.members:
            return [value]
        flags = sorted(flag for flag in self.members if flag & value)
        return flags if sum(flags) == value else []


@dataclass(frozen=True)
class Surroundings:
    """The part of a `Package` that concerns one file.

    The views get this and the file's IR, and nothing else. So while the two stay the
    same, so does a module's text, whatever else has changed. The cache relies on that.
    """

    # The places of the file, of its includes, and of the files whose types it names.
    places: Mapping[Path, Place]
    # Those of the same files that other packages have generated.
    foreign: frozenset[Path]
    # By file and full name, the Python names of its types and of those that it names.
    type_names: Mapping[Path, Mapping[str, str]]
    enums: Mapping[TypeKey, NamedEnum]
    # The alias of each union's objects, such as `EquipmentT`, if it has one.
    union_aliases: Mapping[TypeKey, str]
    # By full name, its tables that have a file identifier, or a size prefix of 8 bytes.
    identifiers: Mapping[str, bytes]
    long_prefixed: frozenset[str]
    may_import_in_a_cycle: bool
    # The lines that outline the extern types of its main module and its gRPC module.
    type_outlines: tuple[str, ...]
    service_outlines: tuple[str, ...]

    def type_name(self, file: Path, full_name: str) -> str:
        return self.type_names[file][full_name]

    def enum(self, ref: ir.EnumRef | ir.UnionRef) -> NamedEnum:
        return self.enums[ref.file, ref.name]
