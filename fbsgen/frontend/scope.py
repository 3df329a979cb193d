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


class BuiltEnum:
    """An enum or a union, indexed for looking up defaults."""

    def __init__(self, enum: ir.Enum, is_whole: bool) -> None:
        self.enum = enum
        self.values = {member.name: member.value for member in enum.members}
        self.numbers = set(self.values.values())
        # If a member is faulty, a default that the enum lacks is not reported, as it
        # may mean that member.
        self.is_whole = is_whole


class Scope:
    """The symbol tables, each by full name.

    Entries are only ever added, with `setdefault`, and a dict keeps their order. So a
    checkpoint needs only the tables' sizes: rolling back drops the entries past those.

    The cache of `generate` notes each name that is looked up here. So only the hint of
    an error may list a table, and a new table must be added to `project/cache/`.
    """

    def __init__(self) -> None:
        # Where each attribute is first declared, or None for one that is built in.
        self.attributes: dict[str, syntax.Name | None]
        self.attributes = dict.fromkeys(BUILT_IN_ATTRIBUTES)
        self.enums: dict[str, Declared] = {}
        self.compounds: dict[str, Declared] = {}
        self.services: dict[str, Declared] = {}
        self.built_enums: dict[str, BuiltEnum] = {}
        self.built_structs: dict[str, ir.Struct] = {}
        self.struct_depths: dict[str, int] = {}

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
