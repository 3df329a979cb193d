"""Compares two verified buffers by value, as objects are compared.

Both buffers are traversed together, a pair of parts at a time. Each pair is also shown
to `Unknowns`, so that what the schema lacks is compared place by place.
"""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeAlias

from fbsgen.inspection import equality, text
from fbsgen.inspection.equality import LongVectors, comparable, first_difference
from fbsgen.inspection.text import Colour, Paint, counted, describe, subscripted
from fbsgen.inspection.unknowns import Unknowns
from fbsgen.inspection.visits import LimitReached, Steps
from fbsgen.support.descriptors import (
    SINGLE,
    STRING,
    Field,
    Scalar,
    StructType,
    TableType,
)
from fbsgen.support.paths import Path, path_text
from fbsgen.support.pure import traversal
from fbsgen.support.pure.bounds import table_limit
from fbsgen.support.pure.traversal import Opaque, Part, String, Struct, Table, Vector
from fbsgen.support.wire import reading

# A longer vector of numbers or structs is summed up in a line.
_SHORT_VECTOR = 8
# Structs with a key are matched by it up to this many, and then summed up likewise.
_MAX_KEYED_STRUCTS = 10_000
# The lines given to a vector's strings, or to a run of added or removed elements.
_MAX_LISTED = 10
# The bytes of a long string that are shown before its first difference.
_CONTEXT = 16
# Up to this many bytes, comparing views is quicker than comparing copies of them.
_SHORT_BYTES = 512

# The marks of lines. UNKNOWN says that bytes differ which the schema does not explain.
CHANGED, ADDED, REMOVED, UNKNOWN = "~", "+", "-", "?"
_COLOURS: dict[str, Colour] = {"~": "cyan", "+": "green", "-": "red", "?": "yellow"}


class Change(NamedTuple):
    mark: str
    path: Path
    text: str

    def line(self, paint: Paint) -> str:
        head = paint(f"{self.mark} {path_text(self.path)}:", _COLOURS[self.mark])
        return f"{head} {self.text}"


_Changes: TypeAlias = Iterator[Change]


class Comparison:
    """The differences between two files, each of which starts with a buffer."""

    def __init__(
        self,
        old: memoryview,
        new: memoryview,
        size_prefixed: bool,
        max_tables: int | None,
    ) -> None:
        self._old, self._new, self._size_prefixed = old, new, size_prefixed
        max_tables = table_limit(max(len(old), len(new)), max_tables)
        self._steps = Steps(len(old) + len(new), 2 * max_tables)
        self._long_vectors = LongVectors(old, new)
        self.unknowns = Unknowns(old, new, self._steps)
        # For each pair of tables that is done: its path if they differ, or else None.
        self._done: dict[tuple[TableType, int, int], Path | None] = {}

    def changes(self, table: TableType) -> _Changes:
        try:
            old, new = self._root(table, self._old), self._root(table, self._new)
            differs = False
            for change in self._parts(old, new, ()):
                differs = True
                yield change
            for place, how in self.unknowns.changes(old, new, differs):
                yield Change(UNKNOWN, (place,), how)
        except LimitReached:
            problem = "too many ranges to look through what the schema lacks"
            yield Change(UNKNOWN, ("(not read)",), problem)

    def _root(self, table: TableType, file: memoryview) -> Table:
        data, _, header = reading.find_root(file, 0, self._size_prefixed)
        buffer = traversal.Buffer(data, self._steps.spend_on_layout)
        (root,) = buffer.roots(table, (), header)
        assert isinstance(root, Table)
        return root

    def _parts(self, old: Part | None, new: Part | None, path: Path) -> _Changes:
        if type(old) is Opaque or type(new) is Opaque:
            self.unknowns.compare(old, new)
            # A reader takes a value that has no tag for no value at all.
            old, new = (
                None if type(part) is Opaque and not part.tag else part
                for part in (old, new)
            )
        if old is None or new is None:
            if part := old or new:
                yield Change(REMOVED if old else ADDED, path, describe(part))
        elif old.tag != new.tag or bool(old.source) != bool(new.source):
            yield _changed(path, describe(old), describe(new))
        elif type(old) is Table and type(new) is Table:
            yield from self._tables(old, new, path)
        elif type(old) is String and type(new) is String:
            yield from _strings(old.text, new.text, path)
        elif type(old) is Vector and type(new) is Vector:
            yield from self._vectors(old, new, path)
        elif type(old) is Struct:
            yield from self._structs(old.struct, old.start, new.start, path)

    def _tables(self, old: Table, new: Table, path: Path) -> _Changes:
        pair = old.layout.table, old.start, new.start
        if pair in self._done:
            if first := self._done[pair]:
                yield Change(CHANGED, path, f"as {path_text(first)}, which it shares")
            return
        differs = False
        for field, old_at, new_at in _stored_fields(old.layout, new.layout):
            one, other = old_at and old.start + old_at, new_at and new.start + new_at
            if one and other and self._has_same_bytes(field, one, other):
                continue
            inner = (*path, field.schema_name)
            if field.is_inline:
                changes = self._inline(field, one, other, inner)
            else:
                changes = self._parts(old.child(field), new.child(field), inner)
            for change in changes:
                differs = True
                yield change
        if old.layout.unknown or new.layout.unknown:
            self.unknowns.compare(old, new)
        self._done[pair] = path if differs else None

    def _has_same_bytes(self, field: Field, old: int, new: int) -> bool:
        """A short cut for the usual case: a short value that has not changed at all.

        False is always a right answer, as the values are then compared in full.
        """
        if field.is_inline:
            size = field.size
        elif field.element is STRING and field.shape is SINGLE:
            old = reading.follow_field(self._old, old, field)
            new = reading.follow_field(self._new, new, field)
            size = 4 + reading.read_uint32(self._old, old)[0]
        elif isinstance(field.element, (Scalar, StructType)) and not field.nested:
            one = reading.elements(self._old, old, field)
            other = reading.elements(self._new, new, field)
            if len(one) != len(other):
                return False
            old, new, size = one.start, other.start, one.stop - one.start
        else:
            return False
        is_short = size <= _SHORT_BYTES
        return is_short and self._old[old : old + size] == self._new[new : new + size]

    def _inline(self, field: Field, old: int, new: int, path: Path) -> _Changes:
        """Compare a field that lies in its table or struct, at 0 if it is absent."""
        element = field.element
        if field.length:
            one = reading.array_elements(self._old, old, field)
            other = reading.array_elements(self._new, new, field)
            if isinstance(element, StructType) and field.length <= _SHORT_VECTOR:
                for index, pair in enumerate(zip(one, other, strict=True)):
                    yield from self._structs(element, *pair, (*path, index))
            else:
                yield from self._flat_vectors(field, one, other, path)
        elif not isinstance(element, StructType):
            before = equality.number(field, self._old, old)
            after = equality.number(field, self._new, new)
            if comparable(before) != comparable(after):
                texts = (text.number_text(field.scalar, n) for n in (before, after))
                yield _changed(path, *texts)
        elif old and new:
            yield from self._structs(element, old, new, path)
        elif old:
            yield Change(REMOVED, path, text.inline_text(element, self._old, old))
        else:
            yield Change(ADDED, path, text.inline_text(element, self._new, new))

    def _structs(self, struct: StructType, old: int, new: int, path: Path) -> _Changes:
        for field in struct.fields:
            at, inner = field.offset, (*path, field.schema_name)
            yield from self._inline(field, old + at, new + at, inner)

    def _vectors(self, old: Vector, new: Vector, path: Path) -> _Changes:
        field, element = old.field, old.field.element
        if field.nested:
            (old_root,), (new_root,) = old.children(), new.children()
            return self._parts(old_root, new_root, path)
        key = element.key if isinstance(element, TableType | StructType) else None
        limit = _MAX_KEYED_STRUCTS if key else _SHORT_VECTOR
        if old.has_offsets:
            before, after = list(old.children()), list(new.children())
        elif isinstance(element, StructType) and max(old.length, new.length) <= limit:
            before, after = _struct_parts(old), _struct_parts(new)
        else:
            return self._flat_vectors(field, old.elements, new.elements, path)
        if key:
            return self._by_key(key, before, after, path)
        changes = self._by_index(before, after, path)
        return _abridged(changes, path) if element is STRING else changes

    def _flat_vectors(
        self, field: Field, old: range, new: range, path: Path
    ) -> _Changes:
        if not (summary := self._long_vectors.summary(field, old, new)):
            return
        if max(len(old), len(new)) > _SHORT_VECTOR:
            yield Change(CHANGED, path, summary)
            return
        lists = (
            ", ".join(text.inline_text(field.element, buf, at) for at in elements)
            for buf, elements in ((self._old, old), (self._new, new))
        )
        yield _changed(path, *(f"[{listed}]" for listed in lists))

    def _by_index(self, old: list[Part], new: list[Part], path: Path) -> _Changes:
        """Where the lengths differ, a common end is set aside first.

        So one insertion does not count as a change to all that follows it.
        """
        old_end, new_end = len(old), len(new)
        if old_end != new_end:
            # `_same` stops at the first change. With this one first, it does not go on
            # to try the ends of inner vectors, which would take exponential time.
            yield _changed(path, f"{old_end:,}", counted(new_end, "element"))
            while (
                old_end and new_end and self._same(old[old_end - 1], new[new_end - 1])
            ):
                old_end, new_end = old_end - 1, new_end - 1
        shared = min(old_end, new_end)
        for index in range(shared):
            yield from self._parts(old[index], new[index], (*path, index))
        end = max(old_end, new_end)
        mark, longer = (REMOVED, old) if old_end > shared else (ADDED, new)
        listed_end = min(end, shared + _MAX_LISTED)
        for index in range(shared, listed_end):
            yield Change(mark, (*path, index), describe(longer[index]))
        if listed_end < end:
            more = counted(end - listed_end, "more element")
            yield Change(mark, subscripted(path, f"{listed_end}:{end}"), more)

    def _same(self, old: Part, new: Part) -> bool:
        return next(self._parts(old, new, ()), None) is None

    def _by_key(
        self, key: Field, old: list[Part], new: list[Part], path: Path
    ) -> _Changes:
        before, after = _keyed(key, old), _keyed(key, new)
        if [k for k in before if k in after] != [k for k in after if k in before]:
            yield Change(CHANGED, path, "the order of the keys differs")
        for identity, (_, label) in (before | after).items():
            one = before[identity][0] if identity in before else None
            other = after[identity][0] if identity in after else None
            inner = subscripted(path, f"{key.schema_name}={label}")
            yield from self._parts(one, other, inner)


def _changed(path: Path, old: str, new: str) -> Change:
    return Change(CHANGED, path, f"{old} → {new}")


@lru_cache(reading.MAX_VTABLES)
def _stored_fields(
    old: traversal.Layout, new: traversal.Layout
) -> list[tuple[Field, int, int]]:
    """Each field that either table stores, and where it lies in each, or 0 if absent.

    A union stands for its tag too.
    """
    slots = old.offsets.keys() | new.offsets.keys()
    return [
        (field, old.offsets.get(field.slot, 0), new.offsets.get(field.slot, 0))
        for field in old.table.fields
        if field.slot in slots or (field.tag_field and field.slot - 1 in slots)
        if not field.is_tag
    ]


def _strings(old: memoryview, new: memoryview, path: Path) -> _Changes:
    if (at := first_difference(old, new)) is None:
        return
    start = 0
    if at >= text.MAX_TEXT - _CONTEXT and max(len(old), len(new)) > text.MAX_TEXT:
        start = at - _CONTEXT
        # A byte of the form 10xxxxxx is within a character.
        while start < at and old[start] & 0xC0 == 0x80:
            start += 1
    where = f"from byte {start:,}, " if start else ""
    yield _changed(path, where + text.quoted(old[start:]), text.quoted(new[start:]))


def _struct_parts(vector: Vector) -> list[Part]:
    """The elements of a vector of structs as parts, to be matched as tables are."""
    buffer, field, struct = vector.buffer, vector.field, vector.field.struct
    return [
        Struct(buffer, vector.path, field, 0, 0, pos, pos + struct.size, struct)
        for pos in vector.elements
    ]


def _key_of(key: Field, element: Part) -> tuple[Hashable, str]:
    """The key of a table or a struct: in a form that can be compared, and as text."""
    buf, pos = element.buffer.data, element.start + key.offset
    if isinstance(element, Table):
        if not key.is_inline and isinstance(string := element.child(key), String):
            data = bytes(string.text)
            return data, text.quoted(data)
        pos = element.position(key)
    if isinstance(key.element, Scalar) and not key.length:
        value = equality.number(key, buf, pos)
        return comparable(value), text.number_text(key.element, value)
    if not pos:
        return None, "null"
    return equality.comparable_field(key, buf, pos), text.field_text(key, buf, pos)


def _keyed(key: Field, elements: list[Part]) -> dict[Hashable, tuple[Part, str]]:
    """Each element and its label. Those that repeat a key are matched in order."""
    found: dict[Hashable, tuple[Part, str]] = {}
    counts: dict[Hashable, int] = {}
    for element in elements:
        value, label = _key_of(key, element)
        nth = counts[value] = counts.get(value, 0) + 1
        found[value, nth] = element, label if nth == 1 else f"{label} #{nth}"
    return found


def _abridged(changes: _Changes, path: Path) -> _Changes:
    yield from islice(changes, _MAX_LISTED)
    if rest := sum(1 for _ in changes):
        yield Change(CHANGED, path, counted(rest, "more difference"))
