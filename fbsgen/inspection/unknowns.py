"""Compares, as bytes, what the schema does not explain in two verified buffers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from fbsgen.inspection import survey
from fbsgen.inspection.equality import first_difference
from fbsgen.inspection.survey import identifier_of, is_gap_padding
from fbsgen.inspection.text import counted, quoted, without_indices
from fbsgen.inspection.visits import Seen, Steps
from fbsgen.support.descriptors import SINGLE, STRING, Field
from fbsgen.support.pure.traversal import (
    Layout,
    Opaque,
    Part,
    Struct,
    Table,
    Vector,
    walk,
)
from fbsgen.support.wire.reading import follow, read_uint32

# The ways in which one place can differ.
_ONLY_OLD = "only the old buffer stores it"
_ONLY_NEW = "only the new buffer stores it"
_OTHER_BYTES = "its bytes differ"

_Views = list[memoryview]
# The name of a table's field, or "" for a union, and the reason why it is unknown.
_Unknown = tuple[str, str]

_place = lru_cache(256)(without_indices)


class Unknowns:
    """Compares what the schema lacks in each pair of parts that `diff` has matched."""

    def __init__(self, old: memoryview, new: memoryview, steps: Steps) -> None:
        self._old, self._new, self._steps = old, new, steps
        # By a path without indices and what is unknown there: each way in which one of
        # its places differs, and None if one does not.
        self._outcomes = defaultdict[tuple[str, _Unknown], set[str | None]](set)
        # What is left to say if the files differ, though no change was found.
        self.caveat: str | None = None

    def compare(self, old: Part | None, new: Part | None) -> None:
        before, after = self._unknown_bytes(old), self._unknown_bytes(new)
        part = old or new
        assert part
        # The elements of a vector are one place, which is then spelled only once.
        path = part.path
        place = _place((*path[:-1], 0) if path and type(path[-1]) is int else path)
        for unknown in before | after:
            if unknown in before and unknown in after:
                outcome = None if before[unknown] == after[unknown] else _OTHER_BYTES
            else:
                outcome = _ONLY_OLD if unknown in before else _ONLY_NEW
            self._outcomes[place, unknown].add(outcome)

    def _unknown_bytes(self, part: Part | None) -> dict[_Unknown, bytes]:
        """A table's unknown fields, or the offset of a union that cannot be followed."""
        found = {}
        if type(part) is Table:
            for slot, name, _, offset, size in part.layout.unknown:
                self._steps.spend(1 + size // 64)
                pos = part.start + offset
                # A field's size is not known, so padding may have come with it.
                data = part.buffer.data[pos : pos + size].tobytes().rstrip(b"\0")
                found[name, survey.unknown_reason(part.layout, slot)] = data
        elif type(part) is Opaque and part.source:
            data = part.buffer.data[part.source : part.source + 4].tobytes()
            found["", survey.opaque_reason(part)] = data
        return found

    def changes(
        self, old: Table, new: Table, values_differ: bool
    ) -> Iterator[tuple[str, str]]:
        """Each place that differs and how, once every pair of parts has been compared."""
        if _identifier(old) != _identifier(new):
            yield "(header)", f"{_identifier(old)} → {_identifier(new)}"
        paths = []
        for (place, (name, reason)), outcomes in self._outcomes.items():
            paths.append(f"{place}.{name}".strip("."))
            if outcomes != {None}:
                yield paths[-1], f"{reason}; {_summary(outcomes)}"
        # Finding the unreached bytes takes a walk over each file, so do it only if they
        # can give a line or the caveat.
        files = (old, self._old), (new, self._new)
        only_tails_matter = values_differ and not self._outcomes
        if only_tails_matter and not any(_may_have_tail(*file) for file in files):
            return
        old_gaps, old_tail = _unreached(old, self._old, self._steps)
        new_gaps, new_tail = _unreached(new, self._new, self._steps)
        if self._outcomes:
            if sizes := _difference(old_gaps + old_tail, new_gaps + new_tail):
                yield "(unreached)", f"{sizes}; they may belong to unknown fields"
            listed = ", ".join(paths[:3]) + ", …" * (len(paths) > 3)
            self.caveat = (
                f"what the schema does not describe was compared as bytes: {listed}"
            )
        elif sizes := _difference(old_tail, new_tail):
            yield "(after the buffer)", sizes
        elif sizes := _difference(old_gaps, new_gaps):
            self.caveat = f"the values are equal, but not what nothing reaches: {sizes}"


def _identifier(root: Table) -> str:
    found = identifier_of(root)
    return f"file identifier {quoted(found)}" if found else "no file identifier"


def _summary(outcomes: set[str | None]) -> str:
    if outcomes <= {_OTHER_BYTES, None}:
        return _OTHER_BYTES
    if outcomes in ({_ONLY_OLD}, {_ONLY_NEW}):
        return str(*outcomes)
    return "it is not stored in the same places"


def _difference(old: _Views, new: _Views) -> str | None:
    """Say how two lists of ranges differ, or None if they have the same bytes."""
    differences = map(first_difference, old, new)
    if len(old) == len(new) and all(at is None for at in differences):
        return None
    before, after = sum(map(len, old)), sum(map(len, new))
    if before == after:
        return f"{counted(after, 'byte')}, which differ"
    return f"{before:,} → {counted(after, 'byte')}"


def _unreached(root: Table, file: memoryview, steps: Steps) -> tuple[_Views, _Views]:
    """The gaps that nothing leads to, and the tail after the last byte reached.

    Padding is in neither. Formats such as TFLite's keep data in the tail.
    """
    gaps: _Views = []
    tail: _Views = []
    pos, size, alignment = 0, len(file), root.layout.table.buffer_alignment
    for start, end in (*sorted(_reached(root, steps)), (size, size)):
        # Most gaps are a few zeros, and are passed over without a call.
        is_gap = pos < start and (start - pos > 3 or any(file[pos:start]))
        if is_gap and not is_gap_padding(file, pos, start, alignment):
            (gaps if start < size else tail).append(file[pos:start])
        pos = end if end > pos else pos  # noqa: FURB136 (`max` is slower)
    return gaps, tail


def _may_have_tail(root: Table, file: memoryview) -> bool:
    """Whether bytes may follow the last one reached. False is certain, but True is not.

    Offsets point forward, so the furthest child of each part usually leads to the end.
    """
    part: Part | None = root
    end = 0
    while part:
        end = max(end, part.end)
        part = max(part.children(), key=attrgetter("start"), default=None)
    return not is_gap_padding(file, end, len(file), root.layout.table.buffer_alignment)


def _reached(root: Table, steps: Steps) -> list[tuple[int, int]]:
    """The start and the end of each range that is reached. They may overlap.

    A `Survey` finds them too, but makes a range for each field, which is much slower.
    """
    reached, seen = [(0, root.source)], Seen()
    shapes: dict[Layout, _Shape] = {}

    def visit(part: Part) -> Iterable[Part]:
        start = part.start
        if type(part) is Table:
            if part.field is None:
                header = 8 if identifier_of(part) else 4
                reached.append((part.source, part.source + header))
            if not seen.is_new(part):
                return ()
            if (layout := part.layout) not in shapes:
                shapes[layout] = _shape(layout)
                reached.append((layout.vtable.start, layout.vtable.stop))
            runs, strings, links = shapes[layout]
            steps.spend(len(runs))
            for first, stop in runs:
                reached.append((start + first, start + stop))
            # Strings are the commonest parts, and are measured without making one.
            for offset, size in strings:
                at = follow(part.buffer.data, start + offset, size)
                reached.append((at, at + read_uint32(part.buffer.data, at)[0] + 5))
            return filter(None, map(part.child, links)) if links else ()
        # The bytes of a nested buffer are reached only through its own root.
        if type(part) is Vector and part.field.nested:
            reached.append((start, part.elements.start))
        elif type(part) is Struct:
            leaves = survey.struct_leaves(part.struct, start, ())
            reached.extend((pos, pos + field.size) for field, pos, _ in leaves)
        else:
            reached.append((start, part.end))
        children = part.children()
        return children if children and seen.is_new(part) else ()

    walk([root], visit)
    return reached


class _Shape(NamedTuple):
    """What all tables of one layout reach. Positions count from the table's start."""

    runs: list[tuple[int, int]]
    # The position and the size of each offset to a string.
    strings: list[tuple[int, int]]
    # The fields that lead to any other part.
    links: list[Field]


def _shape(layout: Layout) -> _Shape:
    shape = _Shape(_runs(layout), [], [])
    for field in layout.links:
        if field.element is STRING and field.shape is SINGLE:
            shape.strings.append((layout.offsets[field.slot], field.size))
        else:
            shape.links.append(field)
    return shape


def _runs(layout: Layout) -> list[tuple[int, int]]:
    """The stretches of a table that its fields fill with no padding between them."""
    ranges = [(entry.offset, entry.offset + entry.size) for entry in layout.unknown]
    for entry in layout.entries:
        leaves = survey.leaves(entry.field, entry.offset, ()) if entry.field else ()
        ranges += ((pos, pos + field.size) for field, pos, _ in leaves)
    runs = [(0, 4)]
    for start, end in sorted(ranges):
        first, stop = runs.pop() if start <= runs[-1][1] else (start, end)
        runs.append((first, max(stop, end)))
    return runs
