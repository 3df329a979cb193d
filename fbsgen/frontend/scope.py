"""What the files so far have declared, and what has been built of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fbsgen import ir
from fbsgen.frontend import syntax
from fbsgen.frontend.attributes import BUILT_IN_ATTRIBUTES


@dataclass(frozen=True, eq=False)
class Declared:
    """A type or a service, with the file and the namespace that it is declared in."""

    node: syntax.Compound | syntax.Enum | syntax.Service
    file: Path
    namespace: str

    @property
    def full_name(self) -> str:
        return ir.qualify(self.namespace, self.node.name.text)


@dataclass(frozen=True)
class BuiltEnum:
    """What a field needs to know of an enum or a union, apart from its members."""

    is_union: bool
    underlying: ir.Scalar
    bit_flags: bool
    # If a member is faulty, a default that the enum lacks is not reported, as it may
    # mean that member.
    is_whole: bool


class Scope:
    """The symbol tables, each by full name.

    Entries are only ever added, never replaced, and a dict keeps their order. So a
    checkpoint needs only the tables' sizes: rolling back drops the entries past those.

    The cache of `generate` notes each key that is looked up here, and resolves a file
    again if one of those entries changes. So an entry holds only what another file
    needs, and only the hint of an error may list a table.
    """

    def __init__(self) -> None:
        # Where each attribute is first declared, or None for one that is built in.
        self.attributes: dict[str, syntax.Name | None]
        self.attributes = dict.fromkeys(BUILT_IN_ATTRIBUTES)
        self.enums: dict[str, Declared] = {}
        self.compounds: dict[str, Declared] = {}
        self.services: dict[str, Declared] = {}
        self.built_enums: dict[str, BuiltEnum] = {}
        # The keys of these two are an enum's full name, and a member's name or number.
        self.member_numbers: dict[tuple[str, str], int] = {}
        self.numbers_in_use: dict[tuple[str, int], None] = {}
        # Each struct's size and alignment, and how deep the structs in it nest.
        self.struct_sizes: dict[str, tuple[int, int]] = {}
        self.struct_depths: dict[str, int] = {}

    def add_enum(self, enum: ir.Enum, is_whole: bool) -> None:
        name = enum.full_name
        if name in self.built_enums:
            return
        is_union = isinstance(enum, ir.Union)
        built = BuiltEnum(is_union, enum.underlying, enum.bit_flags, is_whole)
        self.built_enums[name] = built
        for member in enum.members:
            self.member_numbers[name, member.name] = member.value
            self.numbers_in_use[name, member.value] = None

    def add_struct(self, struct: ir.Struct, depth: int) -> None:
        self.struct_sizes.setdefault(struct.full_name, (struct.size, struct.alignment))
        self.struct_depths.setdefault(struct.full_name, depth)

    def member_names(self, enum: str) -> Iterator[str]:
        """This goes through all enums, so it is only for the hint of an error."""
        return (member for owner, member in self.member_numbers if owner == enum)

    def checkpoint(self) -> list[int]:
        return [len(table) for table in vars(self).values()]

    def roll_back(self, checkpoint: list[int]) -> None:
        for table, size in zip(vars(self).values(), checkpoint, strict=True):
            while len(table) > size:
                table.popitem()


def outward(namespace: str, name: str) -> Iterator[str]:
    """The full names that `name` may mean in a namespace, innermost first."""
    while namespace:
        yield f"{namespace}.{name}"
        namespace = namespace.rpartition(".")[0]
    yield name
