"""The verifier's two walks over a buffer, which give the same verdicts.

`Walk` is the quick one, and visits shared data as often as it is reached. `MemoWalk`
remembers what it has seen, so its time follows the buffer's size.
"""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, compress
from operator import add
from typing import Any, NamedTuple

from ..descriptors import (
    NARROW,
    SINGLE,
    Field,
    Member,
    Scalar,
    StringType,
    StructType,
    TableType,
    UnionType,
)
from ..errors import Code, VerificationError, past_end
from ..first_use import cached_property
from ..wire import reading
from ..wire.reading import READ_UNSIGNED, byte_run, read_int32, read_uint32
from . import flex
from .bounds import (
    BYTE_COST,
    MIN_TABLE_SIZE,
    VISIT_COST,
    Memo,
    Tally,
    budget_for,
    table_limit,
)
from .utf8 import Texts

_MIN_BUFFER_SIZE = 12

_Vtable = tuple[int, ...]
# How a field behind an offset is checked. A number asks for a check in line, which the
# commonest fields get: 0 for a string, and the size of an element for a vector of
# scalars or structs. Any other field has a method of `Walk`, which takes the field, the
# table's position, its vtable and the depth.
_Step = int | Callable[["Walk", Field, int, _Vtable, int], None]
# A field's slot, size, alignment, cost and step, and the field itself. This is a plain
# tuple because those are the quickest to take apart.
_Check = tuple[int, int, int, int, _Step | None, Field]
# What holds for all tables with one vtable and one alignment, also as a plain tuple:
# the bytes from a table's start to the end of its last field, its cost, its children,
# and its vtable. A child is a field behind an offset, with its place and its step.
_Plan = tuple[int, int, list[tuple[int, _Step, Field]], _Vtable]


class SharesMuch(Exception):
    """The quick walk has passed over more bytes than the buffer has."""


@cache
def _checks(table: TableType, in_line: bool) -> tuple[list[_Check | None], list[Field]]:
    """The check of each slot, and the table's required fields."""
    by_slot: list[_Check | None] = [None] * table.slot_count
    for field in table.fields:
        step, cost = None, 0
        if not field.is_inline:
            step, cost = _step(field, in_line), VISIT_COST
        elif isinstance(field.element, StructType):
            cost = field.size * BYTE_COST
        by_slot[field.slot] = field.slot, field.size, field.alignment, cost, step, field
    return by_slot, [field for field in table.fields if field.required]


def _step(field: Field, in_line: bool) -> _Step:
    is_single = field.shape is SINGLE
    is_plain = in_line and field.width == NARROW
    match field.element:
        case Scalar() | StructType():
            has_contents = field.nested or field.flexbuffer
            return field.element_size if is_plain and not has_contents else Walk.flat
        case StringType():
            return (0 if is_plain else Walk.child) if is_single else Walk.strings
        case TableType():
            return Walk.child if is_single else Walk.tables
        case UnionType():
            return Walk.union if is_single else Walk.unions


class Limits(Tally):
    """The limits of one verification, which nested buffers share."""

    def __init__(
        self,
        buf: memoryview,
        check_alignment: bool,
        max_depth: int,
        max_tables: int | None,
        check_utf8: bool = True,
        check_lone_tags: bool = True,
    ) -> None:
        max_tables = table_limit(len(buf), max_tables)
        super().__init__(max_tables, budget_for(len(buf), max_tables), max_depth)
        self.check_lone_tags = check_lone_tags
        self.check_alignment, self.max_tables = check_alignment, max_tables
        self.texts = Texts(buf, check_utf8)
        # The bytes that the quick walk may still pass over.
        self.allowance: float = len(buf)

    @cached_property
    def flexbuffers(self) -> flex.Checker:
        return flex.Checker(self.texts)


class _Unaligned(NamedTuple):
    """Is indexed like a cast memoryview, but by byte, so a number can lie anywhere."""

    buf: memoryview
    read: Any

    def __getitem__(self, pos: Any) -> Any:
        return self.read(self.buf, pos)[0]


class Walk:
    """The walk over one buffer, which starts at `base` in the outermost one.

    An error's offset counts from the start of the outermost buffer. A check that has
    no byte within the buffer to blame leaves that to the field or table that led to it.
    """

    _checks_in_line = True

    def __init__(
        self, limits: Limits, root: TableType, buf: memoryview, base: int = 0
    ) -> None:
        self._limits = limits
        self._root = root
        self._buf = buf
        self._size = len(buf)
        self._base = base
        self._plans: dict[TableType, dict[int, _Plan]] = {}
        # For the checks in line: the buffer as unsigned and as signed numbers, the shift
        # that turns a position into their index, and the bits that alignment clears.
        self._fast: tuple[Any, Any, int, int]
        if limits.check_alignment:
            whole = buf[: len(buf) & ~3]
            self._fast = whole.cast("I"), whole.cast("i"), 2, 3
        else:
            self._fast = _Unaligned(buf, read_uint32), _Unaligned(buf, read_int32), 0, 0

    def root(self, start: int = 0, depth: int = 0) -> None:
        """Check the buffer, whose root's offset is at `start`."""
        if self._size < _MIN_BUFFER_SIZE:
            raise self._fault(f"{self._size} bytes are too few for a buffer", 0)
        try:
            self._tables(self._root, (self._follow(start),), None, depth)
        except VerificationError as error:
            raise error.at(self._base + start) from None

    def table(self, pos: int) -> None:
        """Check a table of the root's type, anywhere in the buffer."""
        self._tables(self._root, (pos,), None, 0)

    def _fault(self, problem: str, pos: int) -> VerificationError:
        return VerificationError(problem, offset=self._base + pos)

    def _tables(
        self, table: TableType, starts: Iterable[int], vector: range | None, depth: int
    ) -> None:
        """Check the tables at `starts`. This is the verifier's hot loop.

        If they are a vector's elements, `vector` has the positions of their offsets.
        The conditions here only detect a fault or an unusual case. The slower methods
        that they then call decide, and raise the error.
        """
        count = 1 if vector is None else len(vector)
        limits, buf, size = self._limits, self._buf, self._size
        words, signed, shift, mask = self._fast
        depth += 1
        limits.left -= count
        if count and depth > limits.max_depth:
            problem = f"tables nest deeper than max_depth, {limits.max_depth}"
            raise VerificationError(problem, code="max_depth")
        if limits.left < 0:
            problem = f"there are more tables than max_tables, {limits.max_tables}"
            raise VerificationError(problem, code="max_tables")
        limits.allowance -= count * MIN_TABLE_SIZE
        if limits.allowance < 0:
            raise SharesMuch
        plans = self._plans.setdefault(table, {})
        residue = table.alignment - 1 if mask else 0
        index, field, last_start = -1, None, size - 4
        try:
            for pos in starts:
                index += 1
                if pos & mask or pos > last_start:
                    self._range("table", pos, 4, 4)
                # The vtable's position and the table's alignment, as one number.
                key = (pos - signed[pos >> shift]) * 32 + (pos & residue)
                if key not in plans:
                    if len(plans) == reading.MAX_VTABLES:
                        plans.clear()
                    plans[key] = self._plan(table, pos)
                extent, cost, children, slots = plans[key]
                if pos + extent > size:
                    self._plan(table, pos)
                for at, step, field in children:
                    if not isinstance(step, int):
                        step(self, field, pos, slots, depth)
                        continue
                    source = pos + at
                    offset = words[source >> shift]
                    start = source + offset
                    if not 0 < offset < 2**31 or start & mask or start > last_start:
                        what = "vector" if step else "string"
                        self._range(what, self._follow(source), 4, 4)
                    length = words[start >> shift]
                    start += 4
                    if step:
                        length *= step
                        if start + length > size:
                            raise past_end("vector", self._base + start - 4)
                        cost += length * BYTE_COST
                    elif length > 64 or start + length >= size or buf[start + length]:
                        self._string(start - 4)
                    elif byte_run(length)(buf, start)[0].isascii():
                        cost += length
                    else:
                        self._string(start - 4)
                field = None
                limits.budget -= cost
                if limits.budget < 0:
                    limits.charge(0)
        except VerificationError as error:
            if field:
                error.at(self._base + pos + at).within(field.schema_name)
            if vector is not None:
                error.at(self._base + vector[index]).within(index)
            raise

    def _plan(self, table: TableType, pos: int) -> _Plan:
        """Check the vtable and the inline fields of the table at `pos`."""
        buf = self._buf
        vtable = pos - read_int32(buf, pos)[0]
        self._range("vtable", vtable, 2, 2, pos)
        vtable_size = reading.read_uint16(buf, vtable)[0]
        if vtable_size & 1:
            raise self._fault("the vtable's size is odd", vtable)
        self._range("vtable", vtable, vtable_size, 2, vtable)
        slots = reading.read_vtable(buf, vtable, table.slot_count)
        room, check_alignment = self._size - pos, self._limits.check_alignment
        by_slot, required = _checks(table, self._checks_in_line)
        for field in required:
            if not slots[field.slot]:
                problem = "the required field is missing"
                raise self._fault(problem, pos).within(field.schema_name)
        extent, cost = 4, 0
        children = []
        # Only what the vtable stores takes time, however wide the table is.
        stored = filter(None, compress(by_slot, slots[: vtable_size // 2]))
        for slot, size, alignment, own_cost, step, field in stored:
            at = slots[slot]
            if at + size > room or (check_alignment and (pos + at) % alignment):
                try:
                    entry = vtable + 4 + 2 * slot
                    self._range("field", pos + at, size, alignment, entry)
                except VerificationError as error:
                    raise error.within(field.schema_name) from None
            extent = max(extent, at + size)
            cost += own_cost
            if step is not None:
                children.append((at, step, field))
            if field.is_tag and not slots[slot + 1]:
                # The union's value is absent, but its check must still see the tag.
                value = table.by_slot[slot + 1]
                children.append((0, _step(value, False), value))
        self._range("table", pos, extent, 1, pos)
        return extent, cost, children, slots

    def _range(
        self, what: str, pos: int, size: int, alignment: int, source: int | None = None
    ) -> None:
        """Check a range of bytes. An error blames `source`, which led to them."""
        code: Code = "damaged"
        if pos < 0:
            problem = "starts before the buffer"
        elif pos + size > self._size:
            problem = "runs past the end of the buffer"
        elif pos % alignment and self._limits.check_alignment:
            problem, code = f"is not aligned to {alignment} bytes", "alignment"
        else:
            return
        offset = None if source is None else self._base + source
        raise VerificationError(f"the {what} {problem}", (), offset, code)

    def _follow(self, source: int, size: int = 4) -> int:
        """Check the offset at `source`, and give the position that it points to."""
        offset = READ_UNSIGNED[size](self._buf, source)[0]
        if not offset:
            raise self._fault("the offset is zero", source)
        if source + offset >= self._size or offset >> (8 * size - 1):
            raise self._fault("the offset points outside the buffer", source)
        return source + offset

    def _string(self, pos: int) -> None:
        self._range("string", pos, 4, 4)
        length = read_uint32(self._buf, pos)[0]
        self._range("string", pos + 4, length + 1, 1, pos)
        limits, end = self._limits, pos + 4 + length
        if self._buf[end]:
            raise self._fault("the string does not end in a zero byte", end)
        limits.charge(length)
        end += self._base
        limits.texts.check(end - length, end, "the string is not UTF-8")

    def _spend(self, size: int) -> None:
        """Count bytes passed over. Too many show that the memo would be quicker."""
        self._limits.allowance -= size
        if self._limits.allowance < 0:
            raise SharesMuch

    def _member(self, member: Member | None, pos: int, depth: int) -> None:
        """Check the value that an offset points to. None is an unknown member."""
        if isinstance(member, TableType):
            self._tables(member, (pos,), None, depth)
        elif isinstance(member, StructType):
            self._range("struct", pos, member.size, member.alignment)
            self._limits.charge(member.size * BYTE_COST)
        elif member:
            self._string(pos)

    def _vector(self, field: Field, source: int) -> range:
        """Check that a vector fits, and give the positions of its elements."""
        offset_size, length_size = field.width
        pos = self._follow(source, offset_size)
        self._range("vector", pos, length_size, length_size, source)
        count = READ_UNSIGNED[length_size](self._buf, pos)[0]
        first, size = pos + length_size, count * field.element_size
        self._range("vector", first, size, 1, pos)
        if not field.nested:
            self._limits.charge(size * BYTE_COST)
        return range(first, first + size, field.element_size)

    def _in_element(
        self, error: VerificationError, elements: range, source: int
    ) -> VerificationError:
        """Place an error at the vector's element whose offset lies at `source`."""
        return error.at(self._base + source).within(elements.index(source))

    def _sources(
        self, field: Field, elements: range, tags: bytes, depth: int
    ) -> Iterable[int]:
        """The positions of those offsets in a vector that need a visit."""
        self._spend(4 * len(elements))
        return elements

    def _table_elements(self, field: Field, elements: range, depth: int) -> None:
        self._limits.allowance -= 8  # The vector's length, and the offset to it.
        offsets = self._buf[elements.start : elements.stop].cast("I")
        self._tables(field.table, map(add, elements, offsets), elements, depth)

    # The steps, which `_step` chooses from.

    def child(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        """Check a single table or string."""
        target = self._follow(pos + at[field.slot], field.width.offset)
        if isinstance(field.element, TableType):
            self._tables(field.element, (target,), None, depth)
        else:
            self._string(target)

    def flat(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        """Check a vector of scalars or structs, and any buffer that it holds."""
        elements = self._vector(field, pos + at[field.slot])
        data = self._buf[elements.start : elements.stop]
        limits, base = self._limits, self._base + elements.start
        if field.nested:
            self._spend(_MIN_BUFFER_SIZE)
            if reading.prefixed_length(data):
                problem = "the nested buffer starts with a size prefix"
                raise self._fault(problem, elements.start)
            budget = limits.budget
            type(self)(limits, field.nested, data, base).root(0, depth)
            # `unpack` copies the bytes and `to_json` expands the contents. No call does
            # both, so only the larger cost counts.
            limits.charge(max(0, len(data) - (budget - limits.budget)))
        if field.flexbuffer:
            self._spend(len(data))
            limits.charge(limits.flexbuffers.cost(data, base, limits.budget))

    def strings(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        elements = self._vector(field, pos + at[field.slot])
        for source in self._sources(field, elements, b"", depth):
            try:
                self._string(self._follow(source))
            except VerificationError as error:
                raise self._in_element(error, elements, source) from None

    def tables(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        self._table_elements(field, self._vector(field, pos + at[field.slot]), depth)

    def union(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        tag_at, value_at = at[field.slot - 1], at[field.slot]
        tag = field.union.tags.read(self._buf, pos + tag_at)[0] if tag_at else 0
        member = field.union.members.get(tag)
        if value_at:
            self._member(member, self._follow(pos + value_at), depth)
        elif isinstance(member, StructType) and self._limits.check_lone_tags:
            raise self._fault("the union has a tag, but no value", pos + tag_at)

    def unions(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        if not (field.tag_field and at[field.slot - 1] and at[field.slot]):
            raise VerificationError("a vector of unions needs both tags and values")
        stored = self._vector(field.tag_field, pos + at[field.slot - 1])
        elements = self._vector(field, pos + at[field.slot])
        if len(stored) != len(elements):
            problem = f"{len(elements)} values have {len(stored)} tags"
            raise self._fault(problem, elements.start - 4)
        tags = bytes(self._buf[stored.start : stored.stop])
        numbers = memoryview(tags).cast(field.union.tags.code)
        members, first = field.union.members, elements.start
        for source in self._sources(field, elements, tags, depth):
            try:
                if member := members.get(numbers[(source - first) // 4]):
                    self._member(member, self._follow(source), depth)
            except VerificationError as error:
                raise self._in_element(error, elements, source) from None


class MemoWalk(Walk):
    """The same walk, which visits each table and each run of a vector only once.

    In a nested buffer, it also tells the memo which bytes each check needed. That shows
    whether the verdict holds in another nested buffer that overlaps this one.
    """

    # A check in line would not tell the memo about its bytes.
    _checks_in_line = False

    def __init__(
        self, limits: Limits, root: TableType, buf: memoryview, base: int = 0
    ) -> None:
        super().__init__(limits, root, buf, base)
        limits.allowance = float("inf")
        alignment = root.buffer_alignment
        phase = (alignment, base % alignment) if base else None
        self._memo = Memo(limits, base, len(buf), phase)

    def _tables(
        self, table: TableType, starts: Iterable[int], vector: range | None, depth: int
    ) -> None:
        (pos,) = starts
        if self._memo.enter(table, pos, depth):
            self._memo.touch(pos, 4, depth + 1)
            if self._base:
                self._plans.clear()  # The memo hears of a vtable only as it is planned.
            super()._tables(table, starts, vector, depth)
            self._memo.leave()

    def _table_elements(self, field: Field, elements: range, depth: int) -> None:
        for source in self._sources(field, elements, b"", depth):
            pos = source + read_uint32(self._buf, source)[0]
            try:
                self._tables(field.table, (pos,), None, depth)
            except VerificationError as error:
                raise self._in_element(error, elements, source) from None

    def _sources(
        self, field: Field, elements: range, tags: bytes, depth: int
    ) -> Iterable[int]:
        runs = self._memo.unseen(field.element, elements, tags, depth)
        return chain.from_iterable(runs)

    def _range(
        self, what: str, pos: int, size: int, alignment: int, source: int | None = None
    ) -> None:
        super()._range(what, pos, size, alignment, source)
        if self._base:
            self._memo.touch(pos, size)

    def _follow(self, source: int, size: int = 4) -> int:
        target = super()._follow(source, size)
        if self._base:
            self._memo.touch(target, 1)
        return target
