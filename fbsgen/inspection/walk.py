"""Finds what each byte of a file is, trusting none of them.

Unlike the verifier, the walk goes on after a fault. It visits what is shared once,
and keeps its own stack, so neither sharing nor depth can make it slow.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

from fbsgen.inspection import text
from fbsgen.inspection.ranges import Fault, Range, Role, Survey
from fbsgen.inspection.text import child_path, counted, type_name
from fbsgen.inspection.vtables import Stored, Vtable, read_vtable
from fbsgen.support.descriptors import Field, Kind, StructType, TableType
from fbsgen.support.pure.utf8 import Texts
from fbsgen.support.wire.reading import prefix_size_of, read_int32

_MIN_BUFFER_SIZE = 12
_LISTED_STRUCTS = 8
_MAX_FAULTS = 100_000
_BASE_STEPS = 100_000
_STEPS_PER_TABLE = 16

# Marks the ranges of one part of a buffer, and yields the visits to its children.
_Visit: TypeAlias = Iterator["_Visit"]


class Checks(NamedTuple):
    """The verifier's options."""

    size_prefixed: bool = False
    check_identifier: bool = True
    check_alignment: bool = True
    check_utf8: bool = True
    max_depth: int = 64
    max_tables: int = 1_000_000


def survey(table: TableType, buf: memoryview, checks: Checks) -> Survey:
    found = Survey(buf, type_name(table), table.buffer_alignment)
    log = _Log(found, checks)
    stack = [_Walk(log, 0, len(buf)).file(table)]
    try:
        while stack:
            if child := next(stack[-1], None):
                stack.append(child)
            else:
                stack.pop()
    except _LimitReached as reached:
        found.faults.append(reached.args[0])
        found.is_complete = False
    return found


class _LimitReached(Exception):
    """Its argument is the `Fault`."""


class _Log:
    """The findings and the limits, which nested buffers share."""

    def __init__(self, found: Survey, checks: Checks) -> None:
        self.found, self.checks = found, checks
        self.texts = Texts(found.buf, checks.check_utf8)
        self.seen: set[object] = set()
        self.tables_left = checks.max_tables
        # Parts that do not overlap take at most a step for each byte.
        steps = min(len(found.buf), _STEPS_PER_TABLE * checks.max_tables)
        self._steps_left = _BASE_STEPS + steps

    def spend(self, steps: int, pos: int, path: str) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            problem = "there are too many ranges to list, so the rest was not read"
            raise _LimitReached(Fault(pos, path, problem))

    def fault(self, pos: int, path: str, problem: str) -> None:
        if len(self.found.faults) == _MAX_FAULTS:
            problem = "there are too many faults, so the rest was not read"
            raise _LimitReached(Fault(pos, path, problem))
        self.found.faults.append(Fault(pos, path, problem))


class _Walk:
    """The walk over one buffer, which lies from `start` to `end` in the file."""

    def __init__(self, log: _Log, start: int, end: int) -> None:
        self._log, self._start, self._end = log, start, end
        self._buf, self._fault = log.found.buf, log.fault
        self._vtables: dict[tuple[TableType, int], Vtable] = {}

    def file(self, table: TableType) -> _Visit:
        width = prefix_size_of(self._buf) if self._log.checks.size_prefixed else 0
        if 0 < width <= self._end:
            size, rest = self._unsigned(0, width), self._end - width
            self._claim(0, width, Role.HEADER, "", f"size prefix: {size:,}")
            if size > rest:
                problem = f"the size prefix says {size} bytes, but {rest} follow"
                self._fault(0, "", problem)
            self._end = width + min(size, rest)
        yield self._root(table, width, "")

    def _root(self, table: TableType, pos: int, path: str) -> _Visit:
        if (size := self._end - self._start) < _MIN_BUFFER_SIZE:
            self._fault(self._start, path, f"{size} bytes are too few for a buffer")
        if pos + 8 > self._end:
            return
        found = bytes(self._buf[pos + 4 : pos + 8])
        expected = table.identifier if self._log.checks.check_identifier else None
        if not path and expected not in (None, found):
            problem = f"the file identifier is {found!r}, not {expected!r}"
            self._fault(pos + 4, path, problem)
        if found == table.identifier or all(32 <= byte < 127 for byte in found):
            label = f"file identifier {text.quoted(found)}"
            self._claim(pos + 4, 4, Role.IDENTIFIER, path, label)
        if target := self._follow(pos, 4, path, Role.HEADER, "root "):
            yield self._value(table, target, path)

    def _value(self, element: object, pos: int, path: str) -> _Visit:
        """What an offset leads to, other than a vector."""
        if not self._is_new(element, pos):
            return
        if isinstance(element, TableType):
            yield from self._table(element, pos, path)
        elif not isinstance(element, StructType):
            self._string(pos, path)
        elif self._fits("struct", pos, element.size, element.alignment, path):
            self._struct(element, pos, path)

    def _table(self, table: TableType, pos: int, path: str) -> _Visit:
        self._log.tables_left -= 1
        if self._log.tables_left < 0:
            limit = self._log.checks.max_tables
            problem = f"there are more tables than max_tables, {limit}"
            raise _LimitReached(Fault(pos, path, problem))
        if not self._fits("table", pos, 4, 4, path):
            return
        at = pos - read_int32(self._buf, pos)[0]
        self._claim(pos, 4, Role.TABLE, path, f"table {type_name(table)}, vtable {at}")
        vtable = self._vtable(table, at, pos, path)
        if vtable is None:
            return
        for name in vtable.missing:
            self._fault(pos, child_path(path, name), "the required field is missing")
        # By slot: the position of each field that can be read.
        readable: dict[int, int] = {}
        for stored in vtable.stored:
            here, field = pos + stored.offset, stored.field
            name = child_path(path, stored.name)
            if field is None:
                self._unknown(table, stored, here, name)
            elif self._fits("field", here, field.size, field.alignment, name, pos):
                readable[field.slot] = here
                if field.is_inline:
                    self._inline(field, here, name)
                else:
                    yield self._child(field, readable, name)

    def _vtable(self, table: TableType, at: int, pos: int, path: str) -> Vtable | None:
        if (table, at) in self._vtables:
            return self._vtables[table, at]
        if not self._fits("vtable", at, 2, 2, path, pos):
            return None
        size = self._unsigned(at, 2)
        if size & 1:
            self._fault(at, path, "the vtable's size is odd")
        if size & 1 or not self._fits("vtable", at, size, 1, path):
            return None
        self._log.spend(size // 4, at, path)
        vtable = self._vtables[table, at] = read_vtable(table, self._buf, at, size)
        self._claim(at, max(size, 2), Role.VTABLE, path, vtable.describe)
        return vtable

    def _unknown(self, table: TableType, stored: Stored, pos: int, path: str) -> None:
        is_deprecated = stored.slot in table.deprecated
        label = "deprecated" if is_deprecated else "not in the schema"
        self._claim(pos, stored.room, Role.UNKNOWN, path, label)
        if stored.room >= 4 and pos + 4 <= self._end:
            self._note_lead(pos, path)

    def _note_lead(self, source: int, path: str) -> None:
        target = source + self._unsigned(source, 4)
        if source < target < self._end and (target - self._start) % 4 == 0:
            self._log.found.leads.setdefault(target, path)

    def _inline(self, field: Field, pos: int, path: str) -> None:
        if field.kind is Kind.STRUCT:
            self._struct(field.struct, pos, path)
        else:
            value = partial(text.field_text, field, self._buf, pos)
            self._claim(pos, field.size, Role.VALUE, path, value)

    def _struct(self, struct: StructType, pos: int, path: str) -> None:
        for field in struct.fields:
            self._inline(field, pos + field.offset, child_path(path, field.schema_name))

    def _child(self, field: Field, readable: dict[int, int], path: str) -> _Visit:
        """A field that is an offset. A union's tag comes before it in `readable`."""
        source, tag_at = readable[field.slot], readable.get(field.slot - 1)
        if field.kind is Kind.UNION:
            tag = 0 if tag_at is None else field.union.tags.read(self._buf, tag_at)[0]
            yield from self._member(field, tag, source, path)
        elif target := self._follow(source, field.offset_size, path):
            if field.kind in (Kind.STRING, Kind.TABLE):
                yield self._value(field.element, target, path)
                return
            tags = self._tags(tag_at) if field.tag_field else range(0)
            if self._is_new((field, tags), target):
                yield from self._vector(field, target, tags, path)

    def _member(self, field: Field, tag: int, source: int, path: str) -> _Visit:
        member = field.union.members.get(tag)
        if member is None:
            label = f"member {tag} is not in the schema" if tag else "has no tag"
            self._claim(source, 4, Role.UNKNOWN, path, label)
            self._note_lead(source, path)
        elif target := self._follow(source, 4, path):
            yield self._value(member, target, path)

    def _tags(self, source: int | None) -> range:
        """The positions of a vector's tags. Their own field reports their faults."""
        if source is None:
            return range(0)
        first = source + self._unsigned(source, 4) + 4
        return range(first, min(first + self._unsigned(first - 4, 4), self._end))

    def _vector(self, field: Field, pos: int, tags: range, path: str) -> _Visit:
        width, step = field.length_size, field.element_size
        if not self._fits("vector", pos, width, width, path):
            return
        count, first = self._unsigned(pos, width), pos + width
        is_cut = not self._fits("vector", first, count * step, 1, path, pos)
        end = first + min(count, (self._end - first) // step) * step
        elements, label = range(first, end, step), text.vector_type(field, count)
        if field.nested:
            label = f"nested {type_name(field.nested)}, {counted(count, 'byte')}"
            self._claim(pos, width, Role.VALUE, path, label)
            yield _Walk(self._log, first, end)._root(field.nested, first, path)
        elif field.kind in (Kind.STRING_VECTOR, Kind.TABLE_VECTOR, Kind.UNION_VECTOR):
            self._claim(pos, width, Role.VALUE, path, label)
            if field.tag_field and count != len(tags):
                self._fault(pos, path, f"{count} values have {len(tags)} tags")
                elements = elements[: len(tags)]
            yield from self._offsets(field, elements, tags, path, is_cut)
        elif field.kind is Kind.STRUCT_VECTOR:
            self._claim(pos, width, Role.VALUE, path, label)
            self._structs(field, elements, path, is_cut)
        else:

            def value() -> str:
                return f"{label} {text.list_text(field, self._buf, elements)}"

            self._claim(pos, end - pos, Role.VALUE, path, value, is_cut)

    def _structs(self, field: Field, elements: range, path: str, is_cut: bool) -> None:
        listed = elements[: 0 if is_cut else _LISTED_STRUCTS]
        for index, pos in enumerate(listed):
            value = partial(text.inline_text, field.element, self._buf, pos)
            self._claim(pos, elements.step, Role.VALUE, f"{path}[{index}]", value)
        if rest := elements[len(listed) :]:
            value = partial(text.list_text, field, self._buf, rest)
            name = f"{path}[{len(listed)}:{len(elements)}]"
            size = rest.stop - rest.start
            self._claim(rest.start, size, Role.VALUE, name, value, is_cut)

    def _offsets(
        self, field: Field, elements: range, tags: range, path: str, is_cut: bool
    ) -> _Visit:
        faults, nearest = self._log.found.faults, self._end
        earlier_faults = len(faults)
        for index, source in enumerate(elements):
            # A damaged length runs on into what the true elements point to.
            if source >= nearest and (is_cut or len(faults) > earlier_faults):
                return
            if offset := self._unsigned(source, 4):
                nearest = min(nearest, source + offset)
            name = f"{path}[{index}]"
            if not field.tag_field:
                if target := self._follow(source, 4, name):
                    yield self._value(field.element, target, name)
            elif tag := field.union.tags.read(self._buf, tags[index])[0]:
                yield from self._member(field, tag, source, name)
            else:
                self._claim(source, 4, Role.VALUE, name, "NONE")

    def _string(self, pos: int, path: str) -> None:
        if not self._fits("string", pos, 4, 4, path):
            return
        first, length = pos + 4, self._unsigned(pos, 4)
        end, is_cut = min(first + length, self._end), True
        if not self._fits("string", first, length + 1, 1, path, pos):
            pass
        elif self._buf[end]:
            self._fault(pos, path, "the string does not end in a zero byte")
        else:
            is_cut = False
            if not self._log.texts.is_utf8(first, end):
                self._fault(pos, path, "the string is not UTF-8")
        value = partial(text.quoted, self._buf[first:end])
        self._claim(pos, end + 1 - pos, Role.VALUE, path, value, is_cut)

    def _follow(
        self, pos: int, width: int, path: str, role: Role = Role.OFFSET, label: str = ""
    ) -> int | None:
        offset = self._unsigned(pos, width)
        self._claim(pos, width, role, path, f"{label}→ {pos + offset}")
        if not offset:
            self._fault(pos, path, "the offset is zero")
        elif pos + offset >= self._end or offset >> (8 * width - 1):
            self._fault(pos, path, "the offset points outside the buffer")
        else:
            return pos + offset
        return None

    def _fits(
        self,
        what: str,
        pos: int,
        size: int,
        alignment: int,
        path: str,
        source: int | None = None,
    ) -> bool:
        """Whether a range can be read, as a misaligned one can. `source` led to it."""
        blamed = pos if source is None else source
        if pos < self._start:
            self._fault(blamed, path, f"the {what} starts before the buffer")
        elif pos + size > self._end:
            self._fault(blamed, path, f"the {what} runs past the end of the buffer")
        else:
            if (pos - self._start) % alignment and self._log.checks.check_alignment:
                problem = f"the {what} is not aligned to {alignment} bytes"
                self._fault(pos, path, problem)
            return True
        return False

    def _claim(
        self,
        pos: int,
        size: int,
        role: Role,
        path: str,
        value: str | Callable[[], str],
        is_cut: bool = False,
    ) -> None:
        self._log.spend(1, pos, path)
        if pos < (end := min(pos + size, self._end)):
            self._log.found.claims.append(Range(pos, end, role, path, value, is_cut))

    def _is_new(self, kind: object, pos: int) -> bool:
        key, seen = (kind, pos, self._start), self._log.seen
        if key in seen:
            return False
        seen.add(key)
        return True

    def _unsigned(self, pos: int, width: int) -> int:
        return int.from_bytes(self._buf[pos : pos + width], "little")
