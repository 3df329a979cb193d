"""Checks bytes from strangers, so that no later read can fail.

A small buffer can point at one string or vector a great many times. So every visit
is charged to a budget, which bounds the work here and in `unpack` and `to_json`.
"""

from collections.abc import Callable, Iterable
from functools import cache
from operator import add
from typing import Any, NamedTuple

from ..descriptors import Field, Kind, StructType, TableType
from ..errors import VerificationError, past_end
from ..wire import reading
from ..wire.reading import READ_UNSIGNED, byte_run, read_int32, read_uint32
from .flex import BYTE_COST, VISIT_COST, decode

_BUDGET_PER_BYTE = 32
_BUDGET_PER_TABLE = 64
_BASE_BUDGET = 2**20
_MIN_BUFFER_SIZE = 12

_Vtable = tuple[int, ...]
# How a field behind an offset is checked. The commonest are checked in line: a string
# if this is 0, and a vector of scalars or structs if it is their size. Anything else
# has a method, which takes the field, the table's position, its vtable and the depth.
_Step = int | Callable[["_Walk", Field, int, _Vtable, int], None]


def verify(table: TableType, data: Any, offset: int, checks: Any) -> tuple[Any, int]:
    """The buffer and the position of its root, if all is well."""
    size_prefixed, check_identifier, *settings = checks
    limits = _Limits(*settings)
    try:
        buf, root, start = reading.find_root(data, offset, size_prefixed)
        found = bytes(buf[start + 4 : start + 8])
        if check_identifier and table.identifier not in (None, found):
            problem = f"the file identifier is {found!r}, not {table.identifier!r}"
            raise VerificationError(problem)
        limits.budget += _BUDGET_PER_BYTE * len(buf)
        _Walk(limits, buf, is_nested=False).root(table, start, 0)
    except VerificationError as error:
        # A traceback would borrow the buffer, and keep an mmap from closing.
        problem = error.problem
        if "not aligned" in problem and not size_prefixed and len(buf) % 8 == 4:
            problem += "; if it had a size prefix, keep it: alignment counts from there"
        failure = VerificationError(problem, table.label + error.path)
    except RecursionError:
        failure = VerificationError("tables nest too deeply for Python", table.label)
    else:
        return buf, root
    buf = memoryview(b"")
    raise failure


@cache
def _checks(table: TableType) -> list[tuple[int, int, int, _Step | None, Field]]:
    return [(f.slot, f.size, f.alignment, _step(f), f) for f in table.fields]


def _step(field: Field) -> _Step | None:
    is_usual = field.offset_size == 4 and not (field.nested or field.flexbuffer)
    match field.kind:
        case Kind.SCALAR | Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
            return None
        case Kind.UNION_TAG | Kind.UNION_TAG_VECTOR:
            return None if field.is_inline else field.element_size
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


class _Limits:
    """The limits of one verification, which nested buffers share."""

    def __init__(self, check_alignment: bool, max_depth: int, max_tables: int) -> None:
        self.check_alignment, self.max_depth = check_alignment, max_depth
        self.max_tables = self.tables_left = max_tables
        self.budget = _BASE_BUDGET + _BUDGET_PER_TABLE * max_tables

    def charge(self, cost: int) -> None:
        self.budget -= cost
        if self.budget < 0:
            raise VerificationError(
                "the buffer refers to the same data so often that it would expand"
                " past the limit; a larger max_tables allows more"
            )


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
    """The walk over one buffer."""

    def __init__(self, limits: _Limits, buf: memoryview, is_nested: bool) -> None:
        self._limits = limits
        self._buf = buf
        self._size = len(buf)
        self._is_nested = is_nested
        self._plans: dict[TableType, dict[int, _Plan]] = {}
        self._fast: tuple[Any, Any, int, int]
        if limits.check_alignment:
            whole = buf[: len(buf) & ~3]
            self._fast = whole.cast("I"), whole.cast("i"), 2, 3
        else:
            self._fast = _Unaligned(buf, read_uint32), _Unaligned(buf, read_int32), 0, 0

    def root(self, table: TableType, start: int, depth: int) -> None:
        if self._size < _MIN_BUFFER_SIZE:
            raise VerificationError(f"{self._size} bytes are too few for a buffer")
        self._tables(table, [self._follow(start, 4)], None, depth)

    def _tables(
        self, table: TableType, starts: Iterable[int], count: int | None, depth: int
    ) -> None:
        """`count` is None for a table that is not in a vector."""
        indexed, count = count is not None, 1 if count is None else count
        limits, buf, size = self._limits, self._buf, self._size
        words, signed, shift, mask = self._fast
        depth += 1
        limits.tables_left -= count
        if count and depth > limits.max_depth:
            problem = f"tables nest deeper than max_depth, {limits.max_depth}"
            raise VerificationError(problem)
        if limits.tables_left < 0:
            problem = f"there are more tables than max_tables, {limits.max_tables}"
            raise VerificationError(problem)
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
                            raise past_end("vector")
                        cost += length * BYTE_COST
                    elif length > 64 or start + length >= size or buf[start + length]:
                        self._string(start - 4)
                    else:
                        cost += length
                        if not byte_run(length)(buf, start)[0].isascii():
                            self._string(start - 4)
                field = None
                limits.budget -= cost
                if limits.budget < 0:
                    limits.charge(0)
        except VerificationError as error:
            if field:
                error.within(f".{field.schema_name}")
            raise error.within(f"[{index}]" if indexed else "") from None

    def _plan(self, table: TableType, pos: int) -> _Plan:
        buf = self._buf
        vtable = pos - read_int32(buf, pos)[0]
        self._range("vtable", vtable, 2, 2)
        vtable_size = reading.read_uint16(buf, vtable)[0]
        if vtable_size & 1:
            raise VerificationError("the vtable's size is odd")
        self._range("vtable", vtable, vtable_size, 2)
        slots = reading.read_vtable(buf, vtable, table.slot_count)
        room, check_alignment = self._size - pos, self._limits.check_alignment
        extent = cost = 0
        children = []
        for slot, size, alignment, step, field in _checks(table):
            at = slots[slot]
            if not at:
                if field.required:
                    problem = "the required field is missing"
                    raise VerificationError(problem, f".{field.schema_name}")
                if step and field.tag_field and slots[slot - 1]:
                    children.append((0, step, field))
                continue
            if at + size > room or (check_alignment and (pos + at) % alignment):
                try:
                    self._range("field", pos + at, size, alignment)
                except VerificationError as error:
                    raise error.within(f".{field.schema_name}") from None
            extent = max(extent, at + size)
            if step is not None:
                children.append((at, step, field))
                cost += VISIT_COST
            elif field.kind is Kind.STRUCT:
                cost += size * BYTE_COST
        return _Plan(extent, cost, children, slots)

    def _range(self, what: str, pos: int, size: int, alignment: int) -> None:
        if pos < 0:
            raise VerificationError(f"the {what} starts before the buffer")
        if pos + size > self._size:
            raise past_end(what)
        if pos % alignment and self._limits.check_alignment:
            raise VerificationError(f"the {what} is not aligned to {alignment} bytes")

    def _follow(self, source: int, size: int) -> int:
        offset = READ_UNSIGNED[size](self._buf, source)[0]
        if not offset:
            raise VerificationError("the offset is zero")
        if source + offset >= self._size or offset >> (8 * size - 1):
            raise VerificationError("the offset points outside the buffer")
        return source + offset

    def _string(self, pos: int) -> None:
        self._range("string", pos, 4, 4)
        end = pos + 4 + read_uint32(self._buf, pos)[0]
        if end >= self._size:
            raise past_end("string")
        if self._buf[end]:
            raise VerificationError("the string does not end in a zero byte")
        self._limits.charge(end - pos - 4)
        try:
            str(self._buf[pos + 4 : end], "utf-8")
        except UnicodeDecodeError:
            raise VerificationError("the string is not UTF-8") from None

    def _vector(self, field: Field, source: int) -> range:
        pos, width = self._follow(source, field.offset_size), field.length_size
        self._range("vector", pos, width, width)
        count = READ_UNSIGNED[width](self._buf, pos)[0]
        first, size = pos + width, count * field.element_size
        self._range("vector", first, size, 1)
        if not field.nested:
            self._limits.charge(size * BYTE_COST)
        elif not self._is_nested:
            self._limits.charge(size)
        return range(first, first + size, field.element_size)

    def child(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        target = self._follow(pos + at[field.slot], field.offset_size)
        self._value(field.element, target, depth)

    def flat_vector(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        elements = self._vector(field, pos + at[field.slot])
        data = self._buf[elements.start : elements.stop]
        if field.nested:
            _Walk(self._limits, data, is_nested=True).root(field.nested, 0, depth)
        if field.flexbuffer:
            decode(data, self._limits.charge)

    def string_vector(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        elements = self._vector(field, pos + at[field.slot])
        self._values(elements, [field.element] * len(elements), depth)

    def table_vector(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        elements = self._vector(field, pos + at[field.slot])
        offsets = self._buf[elements.start : elements.stop].cast("I")
        self._tables(field.table, map(add, elements, offsets), len(elements), depth)

    def union(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        tag_at, value_at = at[field.slot - 1], at[field.slot]
        tag = field.union.tags.read(self._buf, pos + tag_at)[0] if tag_at else 0
        member = field.union.members.get(tag)
        if value_at:
            self._value(member, self._follow(pos + value_at, 4), depth)
        elif isinstance(member, StructType):
            raise VerificationError("the union has a tag, but no value")

    def union_vector(self, field: Field, pos: int, at: _Vtable, depth: int) -> None:
        if not (field.tag_field and at[field.slot - 1] and at[field.slot]):
            raise VerificationError("a vector of unions needs both tags and values")
        tags = self._vector(field.tag_field, pos + at[field.slot - 1])
        elements = self._vector(field, pos + at[field.slot])
        if len(tags) != len(elements):
            raise VerificationError(f"{len(elements)} values have {len(tags)} tags")
        numbers = self._buf[tags.start : tags.stop].cast(field.union.tags.code)
        self._values(elements, map(field.union.members.get, numbers), depth)

    def _value(self, member: object, pos: int, depth: int) -> None:
        if isinstance(member, TableType):
            self._tables(member, (pos,), None, depth)
        elif isinstance(member, StructType):
            self._range("struct", pos, member.size, member.alignment)
            self._limits.charge(member.size * BYTE_COST)
        elif member:
            self._string(pos)

    def _values(self, elements: range, members: Iterable[object], depth: int) -> None:
        for index, (source, member) in enumerate(zip(elements, members, strict=True)):
            try:
                if member:
                    self._value(member, self._follow(source, 4), depth)
            except VerificationError as error:
                raise error.within(f"[{index}]") from None
