"""Finds which bytes belong to a table: where a root's end, and a copy of a child's."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from ..descriptors import Field, TableType
from ..errors import VerificationError, past_end
from ..wire import reading
from . import tails
from .bounds import VISIT_COST, Tally, budget_for
from .traversal import (
    Buffer,
    Layout,
    Opaque,
    Part,
    Table,
    Vacancy,
    Vector,
    is_padding,
    walk,
)

# An excerpt starts with this many zeros, so that none of its tables passes for a root.
_BLANK = 8
# Something that is stored, but not in the schema: the reader class of its table, its
# slot and, if it is a member of the union in that slot, its tag. For a field that is 0.
Unknown = tuple[Any, int, int]


class Excerpt(NamedTuple):
    """A copy of some tables or strings, and of all that the schema reaches from them.

    Vtables and tags are copied too, so the copy still shows what the schema lacks. But
    the data behind those fields and members cannot be found, and is left behind.
    """

    data: bytearray
    unknown: tuple[Unknown, ...]


def table_excerpt(table: TableType, buf: memoryview, pos: int) -> tuple[Excerpt, int]:
    """The excerpt of one table, and the table's position in it."""
    parts: list[Part] = [_table_at(table, buf, pos)]
    excerpt, (start,) = _excerpt(buf, parts, table.buffer_alignment, _BLANK)
    return excerpt, start


def vector_excerpt(
    field: Field, buf: memoryview, positions: range, tags: range
) -> tuple[Excerpt, range, range]:
    """The excerpt of some elements, and the positions of their offsets and tags in it.

    The elements may be any slice of a vector of tables, strings or unions.
    """
    path, count = reading.path_of(field), len(positions)
    vector = Vector(_buffer(buf), path, field, 0, 0, 0, 0, count, positions, tags)
    tag_size = field.union.tags.size if tags else 1
    offsets = range(_BLANK, _BLANK + 4 * count, 4)
    new_tags = range(offsets.stop, offsets.stop + tag_size * len(tags), tag_size)
    alignment = field.owner._descriptor.buffer_alignment
    excerpt, starts = _excerpt(buf, list(vector.children()), alignment, new_tags.stop)
    for source, start in zip(offsets, starts, strict=True):
        _point(excerpt.data, source, 4, start)
    stored_tags = b"".join(buf[at : at + tag_size] for at in tags)
    excerpt.data[new_tags.start : new_tags.stop] = stored_tags
    return excerpt, offsets, new_tags


class _Reach(NamedTuple):
    """How far the data extends that a schema describes, deprecated fields included."""

    end: int
    # The alignment for which a builder may have padded after `end`.
    alignment: int
    # The positions of what may be offsets to data that the schema lacks.
    opaque: list[int]


def _reach(table: TableType, buf: memoryview, root: int) -> _Reach:
    end, alignment = 0, 4
    opaque: list[int] = []
    deprecated: list[Part] = []
    tally = Tally(0, len(buf), 0)

    def visit(part: Part) -> None:
        nonlocal end, alignment
        stop = part.end
        if type(part) is Table:
            layout, own = part.layout, part.layout.table
            stop = max(stop, layout.vtable.stop)
            if layout.unknown and len(opaque) + len(deprecated) < len(buf):
                newer = (e.offset for e in layout.unknown if e.slot >= own.slot_count)
                opaque.extend(tails.possible_offsets(part.start, layout.size, newer))
                deprecated.extend(filter(None, map(part.child, own.deprecated_links)))
        elif type(part) is Opaque and part.source:
            opaque.append(part.source)
        if stop > end:
            end, alignment = stop, _written_alignment(part)

    def visit_deprecated(part: Part) -> None:
        tally.charge(1)
        visit(part)

    _visit_reachable([_table_at(table, buf, root)], visit)
    # No verifier looks at deprecated data. So the work on it has a bound of its own, and
    # damage only ends the search. The list grows while it is walked.
    with suppress(VerificationError):
        _visit_reachable(deprecated, visit_deprecated)
    return _Reach(end, alignment, opaque)


def data_end(table: TableType, buf: memoryview, root: int) -> int:
    """Where the bytes that are certainly a root's own end, with their padding."""
    end, alignment, opaque = _reach(table, buf, root)
    if (further := tails.certain_end(buf, end, opaque)) > end:
        end, alignment = further, 4
    if is_padding(buf, end, len(buf), table.buffer_alignment):
        return len(buf)
    # What follows may itself begin with zeros, so only a builder's padding is skipped.
    padded = (end + -end % size for size in (alignment, 4))
    return next((stop for stop in padded if not any(buf[end:stop])), end)


def tail_size(
    table: TableType, buf: memoryview, root: int, end: int, opaque: list[int]
) -> int:
    """How many bytes certainly follow a root's data, or 0 if they are all zeros.

    Unpacking has read as far as `end`, and passed over the fields at `opaque`. That
    mostly settles it, with no second walk of the buffer.
    """
    if tails.is_explained(buf, end, opaque, exact_only=True):
        return 0
    if opaque and table.reaches_deprecated:
        # Some of those fields may be deprecated, and then their types are known.
        with suppress(VerificationError):
            end, _, opaque = _reach(table, buf, root)
    if tails.is_explained(buf, end, opaque):
        return 0
    end = tails.possible_end(buf, end, opaque)
    return 0 if tails.is_zero(buf, end, len(buf)) else len(buf) - end


def has_unknown(table: TableType, buf: memoryview, pos: int) -> bool:
    """Whether a table, or one below it, stores a field or member of a newer schema."""
    found = False

    def visit(part: Part) -> None:
        nonlocal found
        if type(part) is Table and not found:
            deprecated = part.layout.table.deprecated
            found = any(entry.slot not in deprecated for entry in part.layout.unknown)
        found = found or _is_unknown_member(part)

    _visit_reachable([_table_at(table, buf, pos)], visit)
    return found


def _is_unknown_member(part: Part) -> bool:
    return type(part) is Opaque and part.tag not in (0, *part.field.union.members)


def _written_alignment(part: Part) -> int:
    """A builder writes from the end, and pads there so that this part is aligned."""
    if type(part) is not Vector:
        return 4
    alignment = part.field.vector_alignment
    return 4 if part.elements.start % alignment else alignment


def _buffer(buf: memoryview) -> Buffer:
    """The buffer, with a bound on the work that a great many long vtables can cause."""
    tally = Tally(0, budget_for(len(buf), 1_000_000), 0)

    def charge(layout: Layout) -> None:
        tally.charge(len(layout.vtable) // 2 + len(layout.unknown) * VISIT_COST)

    return Buffer(buf, charge, reading.MAX_VTABLES)


def _table_at(table: TableType, buf: memoryview, pos: int) -> Table:
    buffer = _buffer(buf)
    layout = buffer.layout(table, pos)
    return Table(buffer, (table.label,), None, 0, 0, pos, pos + layout.size, layout)


def _visit_reachable(roots: Iterable[Part], visit: Callable[[Part], None]) -> None:
    """Visit a part for each offset that leads to it, but go below it only once.

    A nested buffer counts as plain bytes. A part that is cut raises VerificationError.
    """
    seen: set[object] = set()

    def step(part: Part) -> Iterable[Part]:
        if part.is_cut or (type(part) is Table and not part.layout.vtable):
            raise past_end("data", part.source).within(*part.path)
        visit(part)
        key: object
        if type(part) is Table:
            key = part.start, part.layout.table
        elif type(part) is Vector and part.has_offsets:
            key = part.start, part.field, part.tags
        else:
            return ()
        if key in seen:
            return ()
        seen.add(key)
        return part.children()

    walk(roots, step)


def _excerpt(
    buf: memoryview, roots: list[Part], alignment: int, head_size: int
) -> tuple[Excerpt, list[int]]:
    """Copy the roots behind `head_size` zeros, and return their new positions too."""
    spans: set[tuple[int, int]] = set()
    # The position and size of each offset, and its target if that is known.
    offsets: list[tuple[int, int, int | None]] = []
    unknown: dict[Unknown, None] = {}
    # The position of each table's vtable, by that of the table.
    vtables: dict[int, int] = {}
    layouts: set[Layout] = set()
    outermost = set(roots)

    def target(part: Part) -> int | None:
        return None if isinstance(part, Opaque | Vacancy) else part.start

    def visit(part: Part) -> None:
        if part.end > part.start:
            spans.add((part.start, part.end))
        if part.source and part not in outermost:
            offsets.append((part.source, part.source_size, target(part)))
        if type(part) is Table:
            layout = part.layout
            vtables[part.start] = layout.vtable.start
            if layout not in layouts:
                layouts.add(layout)
                spans.add((layout.vtable.start, layout.vtable.stop))
                for entry in layout.unknown:
                    unknown[layout.table.reader_class, entry.slot, 0] = None
        elif part.field and _is_unknown_member(part):
            unknown[part.field.owner, part.field.slot, part.tag] = None

    _visit_reachable(roots, visit)
    data = bytearray(head_size)
    moved = _copy_spans(buf, sorted(spans), alignment, data)
    # An offset must point into the buffer, even if what it led to is left behind.
    nowhere = len(data) + -len(data) % 4
    data += bytes(nowhere + 4 - len(data))
    for source, size, start in offsets:
        _point(data, moved(source), size, nowhere if start is None else moved(start))
    for table, vtable in vtables.items():
        at = moved(table)
        data[at : at + 4] = (at - moved(vtable)).to_bytes(4, "little", signed=True)
    starts = [nowhere if at is None else moved(at) for at in map(target, roots)]
    return Excerpt(data, tuple(unknown)), starts


def _copy_spans(
    buf: memoryview, spans: list[tuple[int, int]], alignment: int, data: bytearray
) -> Callable[[int], int]:
    """Append sorted spans to `data`. Return a function from old positions to new ones.

    Order and alignment are kept, so each offset stays positive, and only gets smaller.
    """
    starts: list[int] = []
    shifts: list[int] = []
    copied = 0
    for start, end in spans:
        if start > copied or not starts:
            data += bytes((start - len(data)) % alignment)
            starts.append(start)
            shifts.append(len(data) - start)
        data += buf[max(start, copied) : end]
        copied = max(copied, end)
    return lambda pos: pos + shifts[bisect_right(starts, pos) - 1]


def _point(data: bytearray, source: int, size: int, target: int) -> None:
    data[source : source + size] = (target - source).to_bytes(size, "little")
