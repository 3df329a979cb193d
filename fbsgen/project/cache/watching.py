"""Notes what a file asks of the scope, which is all that it knows of earlier files."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from fbsgen import ir
from fbsgen.frontend import syntax
from fbsgen.frontend.scope import Declared, Scope
from fbsgen.project.cache.encoding import digest, encode

# The keys that were looked up, found or not, by the name of the scope's table.
Lookups = dict[str, list[Any]]


@dataclass(frozen=True)
class Additions:
    """What some files add to the scope, besides what their IR shows."""

    attributes: list[str]
    struct_depths: dict[str, int]


class WatchedScope(Scope):
    def __init__(self) -> None:
        super().__init__()
        for name, table in vars(self).items():
            setattr(self, name, _WatchedTable(table))

    def forget_lookups(self) -> None:
        for table in vars(self).values():
            table.looked_up.clear()

    def lookups(self) -> Lookups:
        return {name: list(table.looked_up) for name, table in vars(self).items()}

    def answers_to(self, lookups: Lookups) -> str:
        """Return a digest of what the tables now hold under these keys."""
        tables = vars(self)
        answers = [
            [name, key, _meaning(tables[name][key])]
            for name, keys in lookups.items()
            for key in sorted(tables[name].keys() & keys)
        ]
        return digest(encode(answers))

    def additions_since(self, checkpoint: list[int]) -> Additions:
        sizes = dict(zip(vars(self), checkpoint, strict=True))

        def added_to(name: str) -> dict[str, Any]:
            table = getattr(self, name)
            return dict(islice(reversed(table.items()), len(table) - sizes[name]))

        return Additions(list(added_to("attributes")), added_to("struct_depths"))

    def add(self, files: list[ir.File], additions: Additions) -> None:
        """Add what resolving these files would, but with no declaration's body."""
        self.attributes.update(dict.fromkeys(additions.attributes))
        for item in (item for file in files for item in (*file.types, *file.services)):
            declared = Declared(_without_body(item), item.file, item.namespace)
            if isinstance(item, ir.Service):
                self.services[item.full_name] = declared
            elif isinstance(item, ir.Enum):
                self.enums[item.full_name] = declared
                self.add_enum(item, is_whole=True)
            else:
                self.compounds[item.full_name] = declared
                if isinstance(item, ir.Struct):
                    self.add_struct(item, additions.struct_depths[item.full_name])


def _without_body(
    item: ir.Declaration,
) -> syntax.Compound | syntax.Enum | syntax.Service:
    """Return a node that has only the attributes which `_meaning` covers.

    The others are left unset on purpose. If the resolver starts to read one of them
    from another file, it fails at once, where the cache would else give stale results.
    """
    node: syntax.Compound | syntax.Enum | syntax.Service
    if isinstance(item, ir.Compound):
        node = object.__new__(syntax.Compound)
        node.is_struct = isinstance(item, ir.Struct)
    elif isinstance(item, ir.Enum):
        node = object.__new__(syntax.Enum)
    else:
        node = object.__new__(syntax.Service)
    node.name = syntax.Name(item.name, item.span)
    return node


def _meaning(entry: object) -> object:
    """Return all that a later file can learn from an entry, besides its key.

    Any other entry counts as a whole, so it must be a value that `encode` can write.
    """
    if isinstance(entry, Declared):
        return [str(entry.file), getattr(entry.node, "is_struct", None)]
    # Of an attribute, it only matters that it has been declared.
    return None if isinstance(entry, syntax.Name) else entry


class _WatchedTable(dict[Hashable, Any]):
    """A table of the scope that notes each key which is looked up, found or not."""

    def __init__(self, entries: dict[Hashable, Any]) -> None:
        super().__init__(entries)
        self.looked_up: set[Hashable] = set()

    def __contains__(self, key: Any) -> bool:
        self.looked_up.add(key)
        return dict.__contains__(self, key)

    def __getitem__(self, key: Hashable) -> Any:
        self.looked_up.add(key)
        return dict.__getitem__(self, key)

    def get(self, key: Hashable, default: Any = None, /) -> Any:
        self.looked_up.add(key)
        return dict.get(self, key, default)

    def setdefault(self, key: Hashable, default: Any = None, /) -> Any:
        self.looked_up.add(key)
        return dict.setdefault(self, key, default)
