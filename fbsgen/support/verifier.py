"""Checks bytes from strangers, so that no later read can fail.

A small buffer can point at one string or vector a great many times. So every visit
is charged to a budget, which bounds the work here and in `unpack` and `to_json`.
"""

from collections.abc import Iterable
from operator import add
from typing import Any, NamedTuple

from .errors import VerificationError, past_end
from .model import Field, StringType, StructType, TableType, UnionType
from .scalars import Scalar, read_int32, read_uint16, read_uint32, read_uint64
from .vectors import MAX_VTABLES
from .wire import byte_run, find_root

VISIT_COST = 16
# A byte of a vector or struct can become an object, where a byte of text stays one.
BYTE_COST = 8
_BUDGET_PER_BYTE = 32
_BUDGET_PER_TABLE = 64
_BASE_BUDGET = 2**20
_MIN_BUFFER_SIZE = 12

# The commonest children are checked in line. A positive kind is a plain vector's
# element size.
_STRING = 0
_OTHER = -1


class _Check(NamedTuple):
    slot: int
    size: int
    alignment: int
    kind: int | None
    field: Field


def table_checks(table: TableType) -> list[_Check]:
    return [_Check(f.place, f.size, f.alignment, _kind(f), f) for f in table.fields]


def _kind(field: Field) -> int | None:
    if not field.is_offset:
        return None
    if field.offset_size == 8 or field.nested or field.flexbuffer:
        return _OTHER
    if field.is_vector and isinstance(field.element, Scalar | StructType):
        return field.element.size
    is_string = isinstance(field.element, StringType) and not field.is_vector
    return _STRING if is_string else _OTHER


class Verifier:
    """The limits of one verification, which nested buffers share."""

    def __init__(self, check_alignment: bool, max_depth: int, max_tables: int) -> None:
        self.check_alignment = check_alignment
        self.max_depth = max_depth
        self.max_tables = self.tables_left = max_tables
        self.budget = _BASE_BUDGET + _BUDGET_PER_TABLE * max_tables

    def run(
        self,
        table: TableType,
        data: Any,
        offset: int,
        size_prefixed: bool,
        check_identifier: bool,
    ) -> tuple[memoryview, int]:
        """The buffer and the position of its root, if all is well."""
        try:
            buf, root = find_root(data, offset, size_prefixed)
            start = 4 if size_prefixed else 0
            found = bytes(buf[start + 4 : start + 8])
            if check_identifier and table.identifier not in (None, found):
                problem = f"the file identifier is {found!r}, not {table.identifier!r}"
                raise VerificationError(problem)
            self.budget += _BUDGET_PER_BYTE * len(buf)
            _Walk(self, buf, is_nested=False).root(table, start, 0)
        except VerificationError as error:
            # A traceback would borrow the buffer, and keep an mmap from closing.
            failure = VerificationError(error.problem, table.label + error.path)
        except RecursionError:
            failure = VerificationError(
                "tables nest too deeply for Python", table.label
            )
        else:
            return buf, root
        buf = memoryview(b"")
        raise failure

    def charge(self, cost: int) -> None:
        self.budget -= cost
        if self.budget < 0:
            raise VerificationError(
                "the buffer refers to the same data so often that it would expand"
                " past the limit; a larger max_tables allows more"
            )


class _Unaligned:
    """Numbers by byte position, in the manner of a cast memoryview."""

    def __init__(self, buf: memoryview, read: Any) -> None:
        self._buf = buf
        self._read = read

    def __getitem__(self, pos: int) -> Any:
        return self._read(self._buf, pos)[0]


class _Plan(NamedTuple):
    """What holds for all tables with one vtable and one alignment."""

    extent: int
    cost: int
    children: list[tuple[int, int, Field]]
    at: tuple[int, ...]


class _Walk:
    """The walk over one buffer."""

    def __init__(self, limits: Verifier, buf: memoryview, is_nested: bool) -> None:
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
        self._tables(table, [self._follow(start, 4)], 1, depth, indexed=False)

    def _tables(
        self,
        table: TableType,
        positions: Iterable[int],
        count: int,
        depth: int,
        indexed: bool,
    ) -> None:
        limits, buf, size = self._limits, self._buf, self._size
        words, signed, shift, mask = self._fast
        depth += 1
        limits.tables_left -= count
        if count and depth > limits.max_depth:
            raise VerificationError(
                f"tables nest deeper than max_depth, {limits.max_depth}"
            )
        if limits.tables_left < 0:
            raise VerificationError(
                f"there are more tables than max_tables, {limits.max_tables}"
            )
        plans = self._plans.setdefault(table, {})
        residue = table.widest_field - 1 if mask else 0
        index, field, last_start = -1, None, size - 4
        try:
            for pos in positions:
                index += 1
                if pos & mask or pos > last_start:
                    self._range("table", pos, 4, 4)
                key = (pos - signed[pos >> shift]) * 32 + (pos & residue)
                if key not in plans:
                    if len(plans) == MAX_VTABLES:
                        plans.clear()
                    plans[key] = self._plan(table, pos)
                extent, cost, children, slots = plans[key]
                if pos + extent > size:
                    self._plan(table, pos)
                for at, kind, field in children:
                    place = pos + at
                    if kind == _OTHER:
                        self._child(field, pos, slots, depth)
                        continue
                    offset = words[place >> shift]
                    start = place + offset
                    if (
                        not 0 < offset < 0x80000000
                        or start & mask
                        or start > last_start
                    ):
                        what = "vector" if kind else "string"
                        self._range(what, self._follow(place, 4), 4, 4)
                    length = words[start >> shift]
                    start += 4
                    if kind:
                        length *= kind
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
        vtable_size = read_uint16(buf, vtable)[0]
        if vtable_size & 1:
            raise VerificationError("the vtable's size is odd")
        self._range("vtable", vtable, vtable_size, 2)
        slots = table.vtable_at(buf, vtable)
        room, check_alignment = self._size - pos, self._limits.check_alignment
        extent = cost = 0
        children = []
        for slot, size, alignment, kind, field in table.checks:
            at = slots[slot]
            if not at:
                if field.required:
                    problem = "the required field is missing"
                    raise VerificationError(problem, f".{field.schema_name}")
                if field.tag and slots[slot - 1]:
                    children.append((0, _OTHER, field))
                continue
            if at + size > room or (check_alignment and (pos + at) % alignment):
                try:
                    self._range("field", pos + at, size, alignment)
                except VerificationError as error:
                    raise error.within(f".{field.schema_name}") from None
            extent = max(extent, at + size)
            if kind is not None:
                children.append((at, kind, field))
                cost += VISIT_COST
            elif field.struct:
                cost += size * BYTE_COST
        return _Plan(extent, cost, children, slots)

    def _range(self, what: str, pos: int, size: int, alignment: int) -> None:
        if pos < 0:
            raise VerificationError(f"the {what} starts before the buffer")
        if pos + size > self._size:
            raise past_end(what)
        if pos % alignment and self._limits.check_alignment:
            raise VerificationError(f"the {what} is not aligned to {alignment} bytes")

    def _follow(self, place: int, size: int) -> int:
        offset = (read_uint32 if size == 4 else read_uint64)(self._buf, place)[0]
        if not offset:
            raise VerificationError("the offset is zero")
        if place + offset >= self._size or offset >> (8 * size - 1):
            raise VerificationError("the offset points outside the buffer")
        return place + offset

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

    def _vector(self, field: Field, place: int) -> range:
        pos, width = self._follow(place, field.offset_size), field.length_size
        self._range("vector", pos, width, width)
        count = (read_uint32 if width == 4 else read_uint64)(self._buf, pos)[0]
        first, size = pos + width, count * field.element_size
        self._range("vector", first, size, 1)
        if not field.nested:
            self._limits.charge(size * BYTE_COST)
        elif not self._is_nested:
            self._limits.charge(size)
        return range(first, first + size, field.element_size)

    def _child(
        self, field: Field, pos: int, slots: tuple[int, ...], depth: int
    ) -> None:
        element, place = field.element, pos + slots[field.place]
        if isinstance(element, UnionType):
            tag_at = slots[field.place - 1]
            check = self._unions if field.is_vector else self._union
            check(field, tag_at and pos + tag_at, slots[field.place] and place, depth)
        elif not field.is_vector:
            self._value(element, self._follow(place, field.offset_size), depth)
        elif isinstance(element, TableType):
            places = self._vector(field, place)
            offsets = self._buf[places.start : places.stop].cast("I")
            self._tables(element, map(add, places, offsets), len(places), depth, True)
        elif isinstance(element, StringType):
            places = self._vector(field, place)
            self._values(places, [element] * len(places), depth)
        else:
            places = self._vector(field, place)
            self._contents(field, self._buf[places.start : places.stop], depth)

    def _contents(self, field: Field, data: memoryview, depth: int) -> None:
        if field.nested:
            _Walk(self._limits, data, is_nested=True).root(field.nested, 0, depth)
        if field.flexbuffer:
            from .flex import decode

            decode(data, self._limits.charge)

    def _value(self, kind: object, pos: int, depth: int) -> None:
        if isinstance(kind, TableType):
            self._tables(kind, (pos,), 1, depth, indexed=False)
        elif isinstance(kind, StructType):
            self._range("struct", pos, kind.size, kind.alignment)
            self._limits.charge(kind.size * BYTE_COST)
        elif kind:
            self._string(pos)

    def _values(self, places: range, kinds: Iterable[object], depth: int) -> None:
        for index, (place, kind) in enumerate(zip(places, kinds, strict=True)):
            try:
                if kind:
                    self._value(kind, self._follow(place, 4), depth)
            except VerificationError as error:
                raise error.within(f"[{index}]") from None

    def _union(self, field: Field, tag_place: int, place: int, depth: int) -> None:
        union: Any = field.element
        tag = union.tags.read(self._buf, tag_place)[0] if tag_place else 0
        member = union.members.get(tag)
        if place:
            self._value(member, self._follow(place, 4), depth)
        elif isinstance(member, StructType):
            raise VerificationError("the union has a tag, but no value")

    def _unions(self, field: Field, tags_place: int, place: int, depth: int) -> None:
        union: Any = field.element
        if not (field.tag and tags_place and place):
            raise VerificationError("a vector of unions needs both tags and values")
        tags, places = self._vector(field.tag, tags_place), self._vector(field, place)
        if len(tags) != len(places):
            raise VerificationError(f"{len(places)} values have {len(tags)} tags")
        numbers = self._buf[tags.start : tags.stop].cast(union.tags.code)
        self._values(places, map(union.members.get, numbers), depth)
