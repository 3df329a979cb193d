"""Bounds a walk over a whole file, which may be hostile or share its parts heavily."""

from fbsgen.support.pure.traversal import Layout, Part, Struct, Table, Vector

_BASE_STEPS = 100_000
_STEPS_PER_TABLE = 16


class LimitReached(Exception):
    """A walk must stop before the end. The message says which limit it reached."""


class Steps:
    """The work that a walk may still do, counted in byte ranges."""

    def __init__(self, size: int, max_tables: int) -> None:
        # Ranges that do not overlap are at most as many as the bytes.
        self._left = _BASE_STEPS + min(size, _STEPS_PER_TABLE * max_tables)

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise LimitReached("there are too many ranges to list")

    def spend_on_layout(self, layout: Layout) -> None:
        self.spend(len(layout.vtable) // 4)


class Seen:
    """The parts visited so far, so that one that is shared is visited only once."""

    def __init__(self) -> None:
        self._seen: set[object] = set()

    def is_new(self, part: Part) -> bool:
        # The same bytes are another part if they are read as another type.
        read_as: object = type(part)
        if type(part) is Table:
            read_as = part.layout.table
        elif type(part) is Vector:
            read_as = part.field, part.tags
        elif type(part) is Struct:
            read_as = part.struct
        count = len(self._seen)
        self._seen.add((read_as, part.start, part.buffer.start))
        return len(self._seen) > count
