"""What is on a page: its declarations in order, their headings, and what uses each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from fbsgen import ir
from fbsgen.codegen.markdown.escaping import plain
from fbsgen.codegen.markdown.headings import Heading, Headings

# The kinds of declaration, in the order of the page.
KINDS = ("Table", "Struct", "Enum", "Union", "Service")

# Two files may declare one name, and a service may have the name of a type.
_Key = tuple[Path, str, bool]


def kind_of(item: ir.Declaration) -> str:
    """One of `KINDS`, which are also the names of the IR's classes."""
    return type(item).__name__


class Index:
    def __init__(self, files: Sequence[ir.File], entry: ir.File) -> None:
        declared = [item for file in files for item in (*file.types, *file.services)]
        home = entry.root_type.name.rpartition(".")[0] if entry.root_type else None
        # The root type's namespace comes first. All else is in alphabetical order.
        self.declarations = sorted(
            declared,
            key=lambda item: (
                item.namespace != home,
                item.namespace,
                KINDS.index(kind_of(item)),
                item.name.lower(),
                item.name,
            ),
        )
        self.headings = Headings()
        self._namesakes = Counter(item.name.lower() for item in declared)
        self._by_key = {_key(item): item for item in declared}
        self._headings: dict[_Key, Heading] = {}
        self._users: dict[_Key, list[str]] = defaultdict(list)
        for item in self.declarations:
            heading = self.headings.add(kind_of(item), self.name(item))
            self._headings[_key(item)] = heading
            for suffix, ref in dict.fromkeys(_uses(item)):
                label = plain(self.name(item) + suffix)
                self._users[_key(ref)].append(heading.link(label))

    def name(self, item: ir.Declaration) -> str:
        """The bare name, or the full one if another on the page looks like it."""
        return item.full_name if self._namesakes[item.name.lower()] > 1 else item.name

    def heading(self, item: ir.Declaration) -> Heading:
        return self._headings[_key(item)]

    def link(self, target: ir.Declaration | ir.Ref) -> str:
        item = self._by_key[_key(target)]
        return self.heading(item).link(plain(self.name(item)))

    def users(self, item: ir.Declaration) -> list[str]:
        """A link for each field, union and call that names this type."""
        return self._users[_key(item)]


def _key(target: ir.Declaration | ir.Ref) -> _Key:
    if isinstance(target, ir.Ref):
        return target.file, target.name, False
    return target.file, target.full_name, isinstance(target, ir.Service)


def _uses(item: ir.Declaration) -> Iterator[tuple[str, ir.Ref]]:
    """Each type that a declaration names, after the `.field` or `.call` that does."""
    uses: list[tuple[str, ir.Element | None]] = []
    if isinstance(item, ir.Compound):
        uses = [(f".{f.name}", f.nested_root or f.element) for f in item.fields]
    elif isinstance(item, ir.Enum):
        uses = [("", member.type) for member in item.members]
    elif isinstance(item, ir.Service):
        uses = [(f".{c.name}", t) for c in item.calls for t in (c.request, c.response)]
    return ((suffix, used) for suffix, used in uses if isinstance(used, ir.Ref))
