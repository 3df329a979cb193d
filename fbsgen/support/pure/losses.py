"""Finds what a verified buffer stores, and its schema does not describe.

The verifier has bounded the number of visits, so what is shared is visited along each
path to it. Of strings and of vectors of numbers, only the lengths are read.
"""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from ..errors import VerificationError
from ..paths import Path, path_text
from ..wire import reading
from ..wire.reading import is_root
from .bounds import VISIT_COST, Tally, budget_for
from .extents import data_end
from .traversal import Buffer, Layout, Opaque, Part, Table, Vector, is_padding, walk
from .verify import check_reachable


class Loss(NamedTuple):
    """What is lost at one place. `owner` is the label of its table or field."""

    path: Path
    owner: str
    problems: Collection[str]


def lost_lines(reader: Any, max_depth: int, max_tables: int | None) -> list[str]:
    lines: list[str] = []
    # Many tables can share one long vtable, so the lines have a budget too.
    tally = Tally(0, budget_for(len(reader._buf), max_tables), 0)

    def report(loss: Loss) -> None:
        path = path_text(loss.path)
        tally.charge(len(loss.problems) * (VISIT_COST + len(path) // 4))
        lines.extend(f"{path}: {problem}" for problem in loss.problems)

    if tail := find_losses(reader, max_depth, max_tables, report, unpacking=True):
        lines.append(f"{reader._descriptor.label}: {tail}")
    return lines


def find_losses(
    reader: Any,
    max_depth: int,
    max_tables: int | None,
    report: Callable[[Loss], None],
    unpacking: bool = False,
) -> str | None:
    """Report each loss below a reader, and describe any bytes after its data.

    By default they are what JSON loses, and the reader must have been verified. When
    `unpacking`, it is checked here, and a nested buffer stays bytes and loses nothing.
    """
    table, buf, pos = reader._descriptor, reader._buf, reader._pos
    if (
        known_end := reader._codec.known_end(reader, max_depth, max_tables)
    ) is not None:
        return _describe_tail(reader, known_end, has_losses=False)
    if unpacking:
        check_reachable(table, buf, pos, max_depth, max_tables)
    tally = Tally(0, budget_for(len(buf), max_tables), 0)
    problems_of = lru_cache(reading.MAX_VTABLES)(_layout_problems)
    end, has_losses = 0, False

    def charge(layout: Layout) -> None:
        nonlocal end
        end = max(end, layout.vtable.stop)
        tally.charge(len(layout.vtable) // 2 + len(layout.unknown) * VISIT_COST)

    def visit(part: Part) -> Iterable[Part]:
        nonlocal end, has_losses
        # This runs for every part, and a call of `max` would be slower.
        if part.end > end:  # noqa: PLR1730
            end = part.end
        if type(part) is Table and (layout := part.layout).unknown:
            has_losses = True
            report(Loss(part.path, layout.table.label, problems_of(layout)))
        elif type(part) is Opaque:
            has_losses = True
            report(Loss(part.path, part.field.label, (_union_problem(part),)))
        elif type(part) is Vector and part.field.nested and unpacking:
            return ()
        return part.children()

    buffer = Buffer(buf, charge, reading.MAX_VTABLES)
    try:
        layout, path = buffer.layout(table, pos), (table.label,)
        walk([Table(buffer, path, None, 0, 0, pos, pos + layout.size, layout)], visit)
    except VerificationError as error:
        raise error.at(pos).within(table.label) from None
    return _describe_tail(reader, end, has_losses)


def _layout_problems(layout: Layout) -> Collection[str]:
    """A problem for each unknown slot. A dict keeps their order, and finds one fast."""
    return dict.fromkeys(
        (
            f"field {entry.slot} ({entry.name}) is deprecated"
            if entry.slot in layout.table.deprecated
            else f"field {entry.slot} is not in the schema"
        )
        for entry in layout.unknown
    )


def _union_problem(part: Opaque) -> str:
    union = part.field.union
    if not part.tag:
        return "the union has a value, but no tag"
    if part.tag in union.members:
        return "the union has a tag, but no value"
    return f"member {part.tag} of {union.name} is not in the schema"


def _describe_tail(reader: Any, end: int, has_losses: bool) -> str | None:
    """Describe the bytes after the `end` of a root's data, if they are not padding."""
    buf, alignment = reader._buf, reader._descriptor.buffer_alignment
    if is_padding(buf, end, len(buf), alignment) or not is_root(buf, reader._pos):
        return None
    if has_losses:
        # What has been reported where it lies must not count as a tail too.
        end = data_end(reader._descriptor, buf, reader._pos)
        if end == len(buf):
            return None
    size = "1 byte" if len(buf) - end == 1 else f"{len(buf) - end} bytes"
    text = f"{size} after the last that the root reaches, from byte {end}"
    return text + "; some may belong to what the schema lacks" * has_losses
