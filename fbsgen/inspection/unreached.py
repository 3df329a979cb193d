"""Finds the bytes of a verified file that no known field leads to, for `diff`.

`inspect` finds them too, but needs a range for each field, which is much slower.
"""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from fbsgen.inspection.ranges import is_gap_padding
from fbsgen.inspection.survey import identifier_of
from fbsgen.inspection.visits import Seen, Steps
from fbsgen.support.descriptors import SINGLE, Field, StructType
from fbsgen.support.pure.traversal import Layout, Part, Struct, Table, Vector, walk


class Unreached(NamedTuple):
    """The bytes that nothing leads to, other than padding."""

    gaps: list[memoryview]
    # What follows the last byte reached. Formats such as TFLite's keep data there.
    tail: list[memoryview]


def find_unreached(root: Table, file: memoryview, steps: Steps) -> Unreached:
    found, pos, size = Unreached([], []), 0, len(file)
    alignment = root.layout.table.buffer_alignment
    for start, end in (*sorted(_reached(root, steps)), (size, size)):
        if pos < start and not is_gap_padding(file, pos, start, alignment):
            (found.gaps if start < size else found.tail).append(file[pos:start])
        pos = end if end > pos else pos  # noqa: FURB136 (`max` is slower)
    return found


def may_have_tail(root: Table, file: memoryview) -> bool:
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
    """The start and the end of each range that is reached. They may overlap."""
    reached, seen = [(0, root.source)], Seen()
    runs: dict[Layout, list[tuple[int, int]]] = {}

    def visit_table(table: Table) -> Iterable[Part]:
        layout, start = table.layout, table.start
        if table.field is None:
            header = 8 if identifier_of(table) else 4
            reached.append((table.source, table.source + header))
        if not seen.is_new(table):
            return ()
        if layout not in runs:
            runs[layout] = _runs(layout)
            reached.append((layout.vtable.start, layout.vtable.stop))
        steps.spend(len(runs[layout]))
        for first, stop in runs[layout]:
            reached.append((start + first, start + stop))
        return table.children()

    def visit(part: Part) -> Iterable[Part]:
        if type(part) is Table:
            return visit_table(part)
        # The bytes of a nested buffer are reached only through its own root.
        if type(part) is Vector and part.field.nested:
            reached.append((part.start, part.elements.start))
        elif type(part) is Struct:
            reached.extend(_struct_ranges(part.struct, part.start))
        else:
            reached.append((part.start, part.end))
        children = part.children()
        return children if children and seen.is_new(part) else ()

    walk([root], visit)
    return reached


def _runs(layout: Layout) -> list[tuple[int, int]]:
    """The stretches of a table that its fields fill with no padding between them."""
    ranges: list[tuple[int, int]] = []
    for entry in layout.entries:
        if entry.field:
            ranges += _field_ranges(entry.field, entry.offset)
        else:
            ranges.append((entry.offset, entry.offset + entry.size))
    runs = [(0, 4)]
    for start, end in sorted(ranges):
        first, stop = runs.pop() if start <= runs[-1][1] else (start, end)
        runs.append((first, max(stop, end)))
    return runs


def _field_ranges(field: Field, pos: int) -> Iterable[tuple[int, int]]:
    if isinstance(field.element, StructType) and field.shape is SINGLE:
        return _struct_ranges(field.element, pos)
    return [(pos, pos + field.size)]


def _struct_ranges(struct: StructType, pos: int) -> Iterator[tuple[int, int]]:
    """The ranges of a struct's fields, which leave out its padding."""
    for field in struct.fields:
        yield from _field_ranges(field, pos + field.offset)
