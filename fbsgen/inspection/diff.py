"""Compares two verified buffers by value, as objects are compared."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import TypeAlias

from fbsgen.inspection import text
from fbsgen.inspection.changes import Change, Mark, changed
from fbsgen.inspection.long_vectors import LongVectors, first_difference
from fbsgen.inspection.text import child_path, counted
from fbsgen.inspection.values import Item, Values, comparable
from fbsgen.support.descriptors import Field, Kind, Scalar, StructType, TableType

# A longer vector of numbers or structs is summed up in a line.
_SHORT_VECTOR = 8
# And a longer one of structs with a key.
_MAX_KEYED_STRUCTS = 10_000
# The lines given to a vector's strings, or to a run of added or removed elements.
_MAX_LISTED = 10
_CONTEXT = 16

_Changes: TypeAlias = Iterator[Change]
_Positions: TypeAlias = dict[int, int]


def compare(
    table: TableType, old: memoryview, old_root: int, new: memoryview, new_root: int
) -> _Changes:
    comparison = _Comparison(Values(old), Values(new))
    return comparison.items(Item(table, old_root), Item(table, new_root), "")


class _Comparison:
    def __init__(self, old: Values, new: Values) -> None:
        self._old, self._new = old, new
        self._long_vectors = LongVectors(old, new)
        # For each pair of tables that is done: its path, if they differ.
        self._done: dict[tuple[TableType, int, int], str | None] = {}

    def items(self, old: Item | None, new: Item | None, path: str) -> _Changes:
        if old and new:
            element = old.element
            if old.tag != new.tag:
                yield changed(path, self._old.describe(old), self._new.describe(new))
            elif isinstance(element, TableType):
                yield from self._tables(element, old.pos, new.pos, path)
            elif isinstance(element, StructType):
                yield from self._structs(element, old.pos, new.pos, path)
            elif element:
                yield from self._strings(old.pos, new.pos, path)
        elif old:
            yield Change(Mark.REMOVED, path, self._old.describe(old))
        elif new:
            yield Change(Mark.ADDED, path, self._new.describe(new))

    def _tables(self, table: TableType, old: int, new: int, path: str) -> _Changes:
        pair = table, old, new
        if pair in self._done:
            if first_path := self._done[pair]:
                yield Change(Mark.CHANGED, path, f"as {first_path}, which it shares")
            return
        before, after = self._old.positions(table, old), self._new.positions(table, new)
        slots = before.keys() | after.keys()
        differs = False
        for field in table.fields:
            if field.slot in slots or (field.tag_field and field.slot - 1 in slots):
                name = child_path(path, field.schema_name)
                for change in self._field(field, before, after, name):
                    differs = True
                    yield change
        self._done[pair] = path if differs else None

    def _field(
        self, field: Field, before: _Positions, after: _Positions, path: str
    ) -> _Changes:
        old, new = before.get(field.slot), after.get(field.slot)
        single = Kind.STRUCT, Kind.STRING, Kind.TABLE, Kind.UNION
        if field.kind in (Kind.UNION_TAG, Kind.UNION_TAG_VECTOR):
            return  # Tags are compared with their values.
        if field.kind is Kind.SCALAR:
            yield from self._numbers(field, old, new, path)
        elif field.kind in single or field.nested:
            one, other = self._old.item(field, before), self._new.item(field, after)
            yield from self.items(one, other, path)
        elif old and new:
            tags = before.get(field.slot - 1), after.get(field.slot - 1)
            yield from self._vectors(field, old, new, path, tags)
        elif old:
            yield Change(Mark.REMOVED, path, self._old.describe_vector(field, old))
        elif new:
            yield Change(Mark.ADDED, path, self._new.describe_vector(field, new))

    def _numbers(
        self, field: Field, old: int | None, new: int | None, path: str
    ) -> _Changes:
        numbers = self._old.number(field, old), self._new.number(field, new)
        if comparable(numbers[0]) != comparable(numbers[1]):
            yield changed(path, *(text.number_text(field.scalar, n) for n in numbers))

    def _structs(self, struct: StructType, old: int, new: int, path: str) -> _Changes:
        for field in struct.fields:
            name = child_path(path, field.schema_name)
            one, other = old + field.offset, new + field.offset
            if field.length:
                yield from self._vectors(field, one, other, name)
            elif field.kind is Kind.STRUCT:
                yield from self._structs(field.struct, one, other, name)
            else:
                yield from self._numbers(field, one, other, name)

    def _strings(self, old: int, new: int, path: str) -> _Changes:
        one, other = self._old.string(old), self._new.string(new)
        at = first_difference(one, other)
        if at is None:
            return
        if at < text.MAX_TEXT - _CONTEXT or max(len(one), len(other)) <= text.MAX_TEXT:
            yield changed(path, text.quoted(one), text.quoted(other))
            return
        start = at - _CONTEXT
        while start < at and one[start] & 0xC0 == 0x80:  # Within a character.
            start += 1
        before = f"from byte {start:,}, {text.quoted(one[start:])}"
        yield changed(path, before, text.quoted(other[start:]))

    def _vectors(
        self,
        field: Field,
        old_at: int,
        new_at: int,
        path: str,
        tags: tuple[int | None, int | None] = (None, None),
    ) -> _Changes:
        old, new = self._old.elements(field, old_at), self._new.elements(field, new_at)
        element, longer = field.element, max(len(old), len(new))
        is_keyable = isinstance(field.element, TableType | StructType)
        key = field.table.key if is_keyable and not field.length else None
        limit = _MAX_KEYED_STRUCTS if key else _SHORT_VECTOR
        is_long_structs = isinstance(element, StructType) and longer > limit
        if isinstance(element, Scalar) or is_long_structs:
            yield from self._flat_vectors(field, old, new, path)
            return
        before = self._old.items(field, old, tags[0])
        after = self._new.items(field, new, tags[1])
        if key:
            yield from self._by_key(key, before, after, path)
        elif field.kind is Kind.STRING_VECTOR:
            yield from _abridged(self._by_index(before, after, path), path)
        else:
            yield from self._by_index(before, after, path)

    def _flat_vectors(
        self, field: Field, old: range, new: range, path: str
    ) -> _Changes:
        if not (summary := self._long_vectors.summary(field, old, new)):
            return
        if max(len(old), len(new)) > _SHORT_VECTOR:
            yield Change(Mark.CHANGED, path, summary)
            return
        lists = (
            ", ".join(text.inline_text(field.element, side.buf, at) for at in elements)
            for side, elements in ((self._old, old), (self._new, new))
        )
        yield changed(path, *(f"[{listed}]" for listed in lists))

    def _by_index(self, old: list[Item], new: list[Item], path: str) -> _Changes:
        """Where the lengths differ, a common end is set aside first.

        So one insertion does not count as a change to all that follows it.
        """
        old_end, new_end = len(old), len(new)
        if old_end != new_end:
            # This comes first so that `_same` stops here, and stays linear.
            yield changed(path, f"{old_end:,}", counted(new_end, "element"))
            while (
                old_end and new_end and self._same(old[old_end - 1], new[new_end - 1])
            ):
                old_end, new_end = old_end - 1, new_end - 1
        shared = min(old_end, new_end)
        for index in range(shared):
            yield from self.items(old[index], new[index], f"{path}[{index}]")
        end = max(old_end, new_end)
        listed_end = min(end, shared + _MAX_LISTED)
        for index in range(shared, listed_end):
            one, other = (old[index], None) if old_end > shared else (None, new[index])
            yield from self.items(one, other, f"{path}[{index}]")
        if listed_end < end:
            mark = Mark.REMOVED if old_end > shared else Mark.ADDED
            more = counted(end - listed_end, "more element")
            yield Change(mark, f"{path}[{listed_end}:{end}]", more)

    def _same(self, old: Item, new: Item) -> bool:
        return next(self.items(old, new, ""), None) is None

    def _by_key(
        self, key: Field, old: list[Item], new: list[Item], path: str
    ) -> _Changes:
        before, after = _keyed(self._old, key, old), _keyed(self._new, key, new)
        if [k for k in before if k in after] != [k for k in after if k in before]:
            yield Change(Mark.CHANGED, path, "the order of the keys differs")
        for identity, (_, label) in (before | after).items():
            one = before[identity][0] if identity in before else None
            other = after[identity][0] if identity in after else None
            yield from self.items(one, other, f"{path}[{key.schema_name}={label}]")


def _keyed(
    values: Values, key: Field, items: list[Item]
) -> dict[Hashable, tuple[Item, str]]:
    """Each element and its label. Those that repeat a key are matched in order."""
    found: dict[Hashable, tuple[Item, str]] = {}
    counts: Counter[Hashable] = Counter()
    for item in items:
        value, label = values.key(key, item)
        counts[value] += 1
        nth = counts[value]
        found[value, nth] = item, label if nth == 1 else f"{label} #{nth}"
    return found


def _abridged(changes: _Changes, path: str) -> _Changes:
    yield from islice(changes, _MAX_LISTED)
    if rest := sum(1 for _ in changes):
        yield Change(Mark.CHANGED, path, counted(rest, "more difference"))
