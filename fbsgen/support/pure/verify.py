"""Checks bytes from strangers, so that later reads stay within the buffer.

A small buffer can point at one string or vector a great many times. So every visit
is charged to a budget, which bounds the work in `unpack` and `to_json`. The walk
here is a plain one, until it has done more work than the buffer's size explains. Then
it starts again, and remembers what it has seen.
"""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import compress
from operator import add
from typing import Any, NamedTuple

from ..descriptors import Field, Kind, StructType, TableType
from ..errors import Code, VerificationError, past_end
from ..wire import reading
from ..wire.reading import READ_UNSIGNED, byte_run, read_int32, read_uint32
from . import flex
from .bounds import BYTE_COST, VISIT_COST, Memo, Tally, Texts, budget_for

_MIN_BUFFER_SIZE = 12
# A table's offset to its vtable, and the offset to the table.
_MIN_TABLE_SIZE = 8
TOO_DEEP = "tables nest too deeply for Python"
_TAGS = Kind.UNION_TAG, Kind.UNION_TAG_VECTOR

_Vtable = tuple[int, ...]
# How a field behind an offset is checked. The commonest are checked in line: a string
# if this is 0, and a vector of scalars or structs if it is their size. Anything else
# has a method, which takes the field, the table's position, its vtable and the depth.
_Step = int | Callable[["_Walk", Field, int, _Vtable, int], None]


def verify(table: TableType, data: Any, offset: int, checks: Any) -> tuple[Any, int]:
    """The buffer and the position of its root, if all is well."""
    size_prefixed, check_identifier, *settings = checks
    try:
        buf, root, start = reading.find_root(data, offset, size_prefixed)
        found = bytes(buf[start + 4 : start + 8])
        if check_identifier and table.identifier not in (None, found):
            problem = f"the file identifier is {found!r}, not {table.identifier!r}"
            raise VerificationError(problem, (), start + 4, "identifier")
        _check(buf, partial(_Limits, buf, *settings), lambda w: w.root(table, start, 0))
    except VerificationError as error:
        # A traceback would borrow the buffer, and keep an mmap from closing.
        remark = ""
        if error.code == "alignment" and not size_prefixed and len(buf) % 8 == 4:
            remark = "; if it had a size prefix, keep it: alignment counts from there"
        failure = error.relocated(offset, remark).within(table.label)
    except RecursionError:
        failure = VerificationError(TOO_DEEP, table.label, offset + root)
    else:
        return buf, root
    buf = memoryview(b"")
    raise failure


def check_reachable(
    table: TableType, buf: memoryview, pos: int, max_depth: int, max_tables: int
) -> None:
    """Verify a table anywhere in a buffer, passing over what stops no reader."""
    limits = partial(_Limits, buf, False, max_depth, max_tables, False, False)
    try:
        _check(buf, limits, lambda walk: walk.table(table, pos))
    except VerificationError as error:
        raise error.at(pos).within(table.label) from None
    except RecursionError:
        raise VerificationError(TOO_DEEP, table.label, pos) from None


def faulty_byte(table: TableType, buf: memoryview, pos: int) -> int | None:
    """The byte to blame when a table could not be read, if it is damaged."""
    try:
        check_reachable(table, buf, pos, 64, max(len(buf), 1_000_000))
    except VerificationError as error:
        return error.offset
    return None


def _check(
    buf: memoryview, limits: Callable[[], "_Limits"], visit: Callable[["_Walk"], None]
) -> None:
    try:
        return visit(_Walk(limits(), buf, 0))
    except _SharesMuch:
        pass
    visit(_MemoWalk(limits(), buf, 0))


class _SharesMuch(Exception):
    """The plain walk has passed over more bytes than the buffer has."""


class _Checks(NamedTuple):
    by_slot: list[tuple[int, int, int, _Step | None, Field] | None]
    required: list[Field]


@cache
def _checks(table: TableType, in_line: bool) -> _Checks:
    checks = _Checks([None] * table.slot_count, [f for f in table.fields if f.required])
    for field in table.fields:
        step = _step(field, in_line)
        checks.by_slot[field.slot] = (
            field.slot,
            field.size,
            field.alignment,
            step,
            field,
        )
    return checks


def _step(field: Field, in_line: bool) -> _Step | None:
    is_plain = not (field.nested or field.flexbuffer)
    is_usual = in_line and is_plain and field.offset_size == 4
    match field.kind:
        case Kind.SCALAR | Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
            return None
        case Kind.UNION_TAG | Kind.UNION_TAG_VECTOR:
            if field.is_inline:
                return None
            return field.element_size if in_line else _Walk.flat_vector
        case Kind.STRING | Kind.TABLE:
            return 0 if is_usual and field.kind is Kind.STRING else _Walk.child
        case Kind.BYTES | Kind.SCALAR_VECTOR | Kind.STRUCT_VECTOR:
            return field.element_size if is_usual else _Walk.flat_vector
        case Kind.STRING_VECTOR:
            return _Walk.string_vector
        case Kind.TABLE_VECTOR:
            return _Walk.table_vector
        case Kind.UNION:
            return _Walk.union
        case Kind.UNION_VECTOR:
            return _Walk.union_vector


class _Limits(Tally):
    """The limits of one verification, which nested buffers share."""

    def __init__(
        self,
        buf: memoryview,
        check_alignment: bool,
        max_depth: int,
        max_tables: int,
        check_utf8: bool = True,
        check_lone_tags: bool = True,
    ) -> None:
        super().__init__(max_tables, budget_for(len(buf), max_tables), max_depth)
        self.check_lone_tags = check_lone_tags
        self.check_alignment, self.max_tables = check_alignment, max_tables
        self.texts = Texts(buf, check_utf8)
        # The bytes that the plain walk may still pass over.
        self.allowance: float = len(buf)

    @cached_property
    def flexbuffers(self) -> flex.Checker:
        return flex.Checker(self.texts)


class _Unaligned(NamedTuple):
    """Numbers by byte position, in the manner of a cast memoryview."""

    buf: memoryview
    read: Any

    def __getitem__(self, pos: Any) -> Any:
        return self.read(self.buf, pos)[0]


class _Plan(NamedTuple):
    """What holds for all tables with one vtable and one alignment."""

    extent: int
    cost: int
    children: list[tuple[int, _Step, Field]]
    at: tuple[int, ...]


class _Walk:
    """The walk over one buffer, which starts at `base` in the outermost one.

    An error's offset counts from the start of the outermost buffer. A check that has
    no byte within the buffer to blame leaves that to the field or table that led to it.
    """

    _checks_in_line = True

    def __init__(self, limits: _Limits, buf: memoryview, base: int) -> None:
        self._limits = limits
        self._buf = buf
        self._size = len(buf)
        self._base = base
        self._plans: dict[TableType, dict[int, _Plan]] = {}
        self._fast: tuple[Any, Any, int, int]
        if limits.check_alignment:
            whole = buf[: len(buf) & ~3]
            self._fast = whole.cast("I"), whole.cast("i"), 2, 3
        else:
            self._fast = _Unaligned(buf, read_uint32), _Unaligned(buf, read_int32), 0, 0

    def root(self, table: TableType, start: int, depth: int) -> None:
        if self._size < _MIN_BUFFER_SIZE:
            raise self._fault(f"{self._size} bytes are too few for a buffer", 0)
        self.begin(table)
        try:
            self._tables(table, (self._follow(start, 4),), None, depth)
        except VerificationError as error:
            raise error.at(self._base + start) from None

    def table(self, table: TableType, pos: int) -> None:
        self.begin(table)
        self._tables(table, (pos,), None, 0)

    def begin(self, table: TableType) -> None:
        """Called once, with the table at which the walk starts."""

    def _fault(self, problem: str, pos: int) -> VerificationError:
        return VerificationError(problem, offset=self._base + pos)

    def _tables(
        self, table: TableType, starts: Iterable[int], vector: range | None, depth: int
    ) -> None:
        """`vector` has the positions of the tables' offsets, if they are in one."""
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
        limits.allowance -= count * _MIN_TABLE_SIZE
        if limits.allowance < 0:
            raise _SharesMuch
        plans = self._plans.setdefault(table, {})
        residue = table.alignment - 1 if mask else 0
        index, field, last_start = -1, None, size - 4
        try:
            for pos in starts:
                index += 1
                if pos & mask or pos > last_start:
                    self._range("table", pos, 4, 4)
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
                        self._range(what, self._follow(source, 4), 4, 4)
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
        for slot, size, alignment, step, field in stored:
            at = slots[slot]
            if at + size > room or (check_alignment and (pos + at) % alignment):
                try:
                    entry = vtable + 4 + 2 * slot
                    self._range("field", pos + at, size, alignment, entry)
                except VerificationError as error:
                    raise error.within(field.schema_name) from None
            extent = max(extent, at + size)
            if step is not None:
                children.append((at, step, field))
                cost += VISIT_COST
            elif field.kind is Kind.STRUCT:
                cost += size * BYTE_COST
            if field.kind in _TAGS and not slots[slot + 1]:
                value = table.by_slot[slot + 1]
                is_vector = value.kind is Kind.UNION_VECTOR
                check = _Walk.union_vector if is_vector else _Walk.union
                children.append((0, check, value))
        self._range("table", pos, extent, 1, pos)
        return _Plan(extent, cost, children, slots)

    def _range(
        self, what: str, pos: int, size: int, alignment: int, source: int | None = None
    ) -> None:
        """`source` is the position of the number that this range comes from."""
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

    def _follow(self, source: int, size: int) -> int:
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
        if self._buf[pos + 4 + length]:
            raise self._fault(
                "the string does not end in a zero byte", pos + 4 + length
            )
        self._limits.charge(length)
        start = self._base + pos + 4
        if not self._limits.texts.is_utf8(start, start + length):
            offset = self._limits.texts.first_fault(start, start + length)
            raise VerificationError("the string is not UTF-8", (), offset, "utf8")

    def _spend(self, size: int) -> None:
        self._limits.allowance -= size
        if self._limits.allowance < 0:
            raise _SharesMuch

    def _vector(self, field: Field, source: int) -> range:
        pos, width = self._follow(source, field.offset_size), field.length_size
        self._range("vector", pos, width, width, source)
        count = READ_UNSIGNED[width](self._buf, pos)[0]
        first, size = pos + width, count * field.element_size
        self._range("vector", first, size, 1, pos)
        if not field.nested:
            self._limits.charge(size * BYTE_COST)
        return range(first, first + size, field.element_size)

    def child(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        target = self._follow(pos + at[field.slot], field.offset_size)
        self._value(field.element, target, depth)

    def flat_vector(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        elements = self._vector(field, pos + at[field.slot])
        data = self._buf[elements.start : elements.stop]
        limits, base = self._limits, self._base + elements.start
        if field.nested:
            self._spend(_MIN_BUFFER_SIZE)
            budget = limits.budget
            type(self)(limits, data, base).root(field.nested, 0, depth)
            # The bytes or their contents, whichever costs more: a call copies only one.
            limits.charge(max(0, len(data) - (budget - limits.budget)))
        if field.flexbuffer:
            self._spend(len(data))
            limits.charge(limits.flexbuffers.cost(data, base, limits.budget))

    def string_vector(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        elements = self._vector(field, pos + at[field.slot])
        for run in self._runs(field, elements, b"", depth):
            for source in run:
                try:
                    self._string(self._follow(source, 4))
                except VerificationError as error:
                    error.at(self._base + source)
                    raise error.within(elements.index(source)) from None

    def table_vector(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        self._table_elements(field, self._vector(field, pos + at[field.slot]), depth)

    def _table_elements(self, field: Field, elements: range, depth: int) -> None:
        self._limits.allowance -= 8  # The vector's length, and the offset to it.
        offsets = self._buf[elements.start : elements.stop].cast("I")
        self._tables(field.table, map(add, elements, offsets), elements, depth)

    def union(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        tag_at, value_at = at[field.slot - 1], at[field.slot]
        tag = field.union.tags.read(self._buf, pos + tag_at)[0] if tag_at else 0
        member = field.union.members.get(tag)
        if value_at:
            self._value(member, self._follow(pos + value_at, 4), depth)
        elif isinstance(member, StructType) and self._limits.check_lone_tags:
            raise self._fault("the union has a tag, but no value", pos + tag_at)

    def union_vector(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        if not (field.tag_field and at[field.slot - 1] and at[field.slot]):
            raise VerificationError("a vector of unions needs both tags and values")
        tags = self._vector(field.tag_field, pos + at[field.slot - 1])
        elements = self._vector(field, pos + at[field.slot])
        if len(tags) != len(elements):
            problem = f"{len(elements)} values have {len(tags)} tags"
            raise self._fault(problem, elements.start - 4)
        self._members(field, elements, bytes(self._buf[tags.start : tags.stop]), depth)

    def _value(self, member: object, pos: int, depth: int) -> None:
        if isinstance(member, TableType):
            self._tables(member, (pos,), None, depth)
        elif isinstance(member, StructType):
            self._range("struct", pos, member.size, member.alignment)
            self._limits.charge(member.size * BYTE_COST)
        elif member:
            self._string(pos)

    def _members(self, field: Field, elements: range, tags: bytes, depth: int) -> None:
        numbers = memoryview(tags).cast(field.union.tags.code)
        for run in self._runs(field, elements, tags, depth):
            for index, source in enumerate(run, (run.start - elements.start) // 4):
                try:
                    if member := field.union.members.get(numbers[index]):
                        self._value(member, self._follow(source, 4), depth)
                except VerificationError as error:
                    raise error.at(self._base + source).within(index) from None

    def _runs(
        self, field: Field, elements: range, tags: bytes, depth: int
    ) -> Iterable[range]:
        self._spend(4 * len(elements))
        return (elements,)


class _MemoWalk(_Walk):
    """The same walk, which visits each table and each run of a vector only once."""

    # The memo must hear of every byte that a check needs.
    _checks_in_line = False

    def begin(self, table: TableType) -> None:
        self._limits.allowance = float("inf")
        alignment = table.buffer_alignment
        phase = (alignment, self._base % alignment) if self._base else None
        self._memo = Memo(self._limits, self._base, self._size, phase)

    def _tables(
        self, table: TableType, starts: Iterable[int], vector: range | None, depth: int
    ) -> None:
        (pos,) = starts
        if self._memo.enter(table, pos, depth):
            self._memo.touch(pos, 4, depth + 1)
            if self._base:
                self._plans.clear()  # Planning is what touches the vtable.
            super()._tables(table, starts, vector, depth)
            self._memo.leave()

    def _table_elements(self, field: Field, elements: range, depth: int) -> None:
        for run in self._runs(field, elements, b"", depth):
            for source in run:
                pos = source + read_uint32(self._buf, source)[0]
                try:
                    self._tables(field.table, (pos,), None, depth)
                except VerificationError as error:
                    error.at(self._base + source)
                    raise error.within(elements.index(source)) from None

    def _runs(
        self, field: Field, elements: range, tags: bytes, depth: int
    ) -> Iterable[range]:
        return self._memo.unseen(field.element, elements, tags, depth)

    def _range(
        self, what: str, pos: int, size: int, alignment: int, source: int | None = None
    ) -> None:
        super()._range(what, pos, size, alignment, source)
        if self._base:
            self._memo.touch(pos, size)

    def _follow(self, source: int, size: int) -> int:
        target = super()._follow(source, size)
        if self._base:
            self._memo.touch(target, 1)
        return target
