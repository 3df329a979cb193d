"""What a file's modules may know of the rest of their package."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from fbsgen import ir
from fbsgen.codegen.python.placement import Place

# A type's file and its full name.
TypeKey = tuple[Path, str]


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
    # For each default of an enum's type, the Python names of the members that spell it.
    default_members: Mapping[tuple[ir.EnumRef, int], list[str]]
    # The type that each number of a union holds.
    union_members: Mapping[TypeKey, list[ir.Element]]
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
