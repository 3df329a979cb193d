"""Finds what a verified buffer stores, and its schema does not describe.

The verifier has checked every range and bounded the number of visits, so this walk
checks neither. It reads only the lengths of strings and of vectors of numbers.
"""

from collections.abc import Collection, Iterable
from itertools import compress, count
from typing import Any, NamedTuple, TypeAlias

from ..descriptors import Field, Kind, StructType, TableType
from ..errors import VerificationError
from ..wire import reading
from ..wire.reading import elements, follow, read_int32, read_uint16, read_uint32
from .bounds import VISIT_COST, Tally, budget_for
from .verify import TOO_DEEP, check_reachable

_USUAL_ALIGNMENT, _PAGE_SIZE = 16, 4096
_NO_VALUE = ("the union has a tag, but no value",)
_NO_TAG = ("the union has a value, but no tag",)

# The root's name, or a place followed by a field's name or an element's index.
_Place: TypeAlias = "str | tuple[_Place, str | int]"


class Loss(NamedTuple):
    """What is lost at one place. `owner` is the label of its table or field."""

    place: _Place
    owner: str
    problems: Collection[str]

    @property
    def path(self) -> str:
        place, path = self.place, ""
        while not isinstance(place, str):
            place, step = place
            path = (f"[{step}]" if isinstance(step, int) else f".{step}") + path
        return place + path


class Findings(NamedTuple):
    """`tail` has the bytes after the last that a root reaches, unless they pad it."""

    losses: list[Loss]
    tail: range


def lost_lines(reader: Any, max_depth: int, max_tables: int) -> list[str]:
    table = reader._descriptor
    losses, tail = survey(reader, max_depth, max_tables)
    # Many tables can share one long vtable, so the lines have a budget too.
    tally = Tally(0, budget_for(len(reader._buf), max_tables), 0)
    paths = []
    try:
        for loss in losses:
            paths.append(loss.path)
            tally.charge(len(loss.problems) * (VISIT_COST + len(paths[-1]) // 4))
    except VerificationError as error:
        raise error.at(reader._pos).within(table.label) from None
    pairs = zip(paths, losses)
    lines = [f"{path}: {problem}" for path, loss in pairs for problem in loss.problems]
    if tail:
        lines.append(f"{table.label}: {describe_tail(tail, bool(losses))}")
    return lines


def describe_tail(tail: range, has_losses: bool) -> str:
    size = "1 byte" if len(tail) == 1 else f"{len(tail)} bytes"
    text = f"{size} after the last that the root reaches, from byte {tail.start}"
    return text + "; some may belong to what the schema lacks" * has_losses


def survey(
    reader: Any,
    max_depth: int,
    max_tables: int,
    *,
    is_verified: bool = False,
    opens_nested: bool = False,
) -> Findings:
    """An object keeps a nested buffer's bytes, but JSON has only its known fields."""
    table, buf, pos = reader._descriptor, reader._buf, reader._pos
    losses: list[Loss] = []
    end = reader._codec.known_end(reader, max_depth, max_tables)
    if end is None:
        if not is_verified:
            check_reachable(table, buf, pos, max_depth, max_tables)
        tally = Tally(0, budget_for(len(buf), max_tables), 0)
        walk = _Walk(buf, losses, tally, opens_nested)
        try:
            walk.table(table, pos, table.label)
        except VerificationError as error:
            raise error.at(pos).within(table.label) from None
        except RecursionError:
            raise VerificationError(TOO_DEEP, table.label, pos) from None
        end = walk.end
    has_tail = _is_root(buf, pos) and not is_padding(buf, end, table.buffer_alignment)
    return Findings(losses, range(end, len(buf)) if has_tail else range(0))


def is_padding(buf: memoryview, start: int, alignment: int) -> bool:
    """Whether the bytes from `start` are zeros that only round the size up.

    A writer may align to more than its schema asks, and the size then shows it.
    """
    size = len(buf)
    widest = max(_USUAL_ALIGNMENT, alignment, min(size & -size, _PAGE_SIZE))
    return size - start < widest and not any(buf[start:])


def _is_root(buf: memoryview, pos: int) -> bool:
    prefix = reading.prefix_size_of(buf)
    is_prefixed = int.from_bytes(buf[:prefix], "little") == len(buf) - prefix
    starts = (0, prefix) if is_prefixed and len(buf) >= prefix + 4 else (0,)
    return any(follow(buf, start) == pos for start in starts)


class _Layout(NamedTuple):
    """What holds for all tables of one type with one vtable."""

    extent: int
    problems: Collection[str]
    # Each field behind an offset, where that lies, and where a union's tag does.
    children: list[tuple[Field, int, int]]


class _Walk:
    """Adds to `losses`, and moves `end` past every part that it reaches."""

    def __init__(
        self, buf: memoryview, losses: list[Loss], tally: Tally, opens_nested: bool
    ) -> None:
        self._buf, self._losses = buf, losses
        self._tally, self._opens_nested = tally, opens_nested
        self._layouts: dict[tuple[TableType, int], _Layout] = {}
        self.end = 0

    def table(self, table: TableType, pos: int, place: _Place) -> None:
        key = table, pos - read_int32(self._buf, pos)[0]
        if key not in self._layouts:
            if len(self._layouts) == reading.MAX_VTABLES:
                self._layouts.clear()
            self._layouts[key] = self._layout(*key)
        extent, problems, children = self._layouts[key]
        self._reach(pos + extent)
        if problems:
            self._losses.append(Loss(place, table.label, problems))
        for field, at, tag_at in children:
            inner = place, field.schema_name
            if field.kind is Kind.UNION:
                self._union(field, tag_at and pos + tag_at, at and pos + at, inner)
            elif field.kind in (Kind.STRING, Kind.TABLE):
                target = follow(self._buf, pos + at, field.offset_size)
                self._value(field.element, target, inner)
            else:
                self._vector(field, pos + tag_at, pos + at, inner)

    def _reach(self, end: int) -> None:
        if end > self.end:  # noqa: PLR1730
            self.end = end

    def _layout(self, table: TableType, vtable: int) -> _Layout:
        size = read_uint16(self._buf, vtable)[0]
        self._reach(vtable + size)
        slots = reading.read_vtable(self._buf, vtable, max(size // 2 - 2, 0))
        stored = {slot: slots[slot] for slot in compress(count(), slots)}
        extent, problems, children = 4, [], []
        for slot, at in stored.items():
            field = table.by_slot.get(slot)
            if field is None:
                problems.append(_lacking(table, slot))
                continue
            extent = max(extent, at + field.size)
            if field.kind is Kind.UNION_TAG and slot + 1 not in stored:
                children.append((table.by_slot[slot + 1], 0, at))
            elif not field.is_inline:
                children.append((field, at, stored.get(slot - 1, 0)))
        # The verifier has not paid for the entries that the schema lacks.
        self._tally.charge(size // 2 + len(problems) * VISIT_COST)
        if problems:
            extent = max(extent, read_uint16(self._buf, vtable + 2)[0])
        return _Layout(extent, dict.fromkeys(problems), children)

    def _value(self, member: object, pos: int, place: _Place) -> None:
        if isinstance(member, TableType):
            self.table(member, pos, place)
        elif isinstance(member, StructType):
            self._reach(pos + member.size)
        else:
            self._reach(pos + 4 + read_uint32(self._buf, pos)[0] + 1)

    def _union(self, field: Field, tag_pos: int, pos: int, place: _Place) -> None:
        """A position is 0 for a part that is not stored."""
        union = field.union
        tag = union.tags.read(self._buf, tag_pos)[0] if tag_pos else 0
        if pos and tag in union.members:
            self._value(union.members[tag], follow(self._buf, pos), place)
        elif tag and tag not in union.members:
            problem = f"member {tag} of {union.name} is not in the schema"
            self._losses.append(Loss(place, field.label, (problem,)))
        elif tag or pos:
            self._losses.append(Loss(place, field.label, _NO_VALUE if tag else _NO_TAG))

    def _vector(self, field: Field, tags_pos: int, pos: int, place: _Place) -> None:
        buf = self._buf
        positions = elements(buf, pos, field)
        self._reach(positions.stop)
        if field.tag_field:
            self._unions(
                field, elements(buf, tags_pos, field.tag_field), positions, place
            )
        elif field.kind in (Kind.TABLE_VECTOR, Kind.STRING_VECTOR):
            for index, at in enumerate(positions):
                self._value(field.element, at + read_uint32(buf, at)[0], (place, index))
        elif field.nested and self._opens_nested:
            nested = buf[positions.start : positions.stop]
            walk = _Walk(nested, self._losses, self._tally, True)
            walk.table(field.nested, follow(nested, 0), place)

    def _unions(
        self, field: Field, tags: Iterable[int], values: range, place: _Place
    ) -> None:
        for index, (tag_pos, pos) in enumerate(zip(tags, values)):
            # An element that holds nothing has an offset all the same.
            if field.union.tags.read(self._buf, tag_pos)[0]:
                self._union(field, tag_pos, pos, (place, index))


def _lacking(table: TableType, slot: int) -> str:
    if slot in table.deprecated:
        return f"field {slot} ({table.deprecated[slot]}) is deprecated"
    return f"field {slot} is not in the schema"
