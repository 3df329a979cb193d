"""Finds every fault of a file that the verifier has refused.

The verifier stops at its first fault. So here it is asked about one part at a time,
and kept from going on to the part's children. All checks and all words are its own.
"""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

from fbsgen.inspection.visits import LimitReached
from fbsgen.support import VerificationError
from fbsgen.support.descriptors import VECTOR, Field, TableType
from fbsgen.support.paths import Path
from fbsgen.support.pure.traversal import Part, Struct, Table, Vector
from fbsgen.support.pure.verify_walk import Limits, Walk

_MAX_FAULTS = 100_000


class Faults:
    """The faults found so far. Their paths start below the root."""

    def __init__(
        self,
        table: TableType,
        buf: memoryview,
        checks: dict[str, Any],
        verdict: VerificationError,
    ) -> None:
        """`verdict` is what `verify` raised when it was given these `checks`."""
        self._verdict = verdict
        names = "check_alignment", "max_depth", "max_tables", "check_utf8"
        limits = Limits(buf, **{name: checks[name] for name in names})
        limits.allowance = float("inf")
        # Each buffer, nested or not, has one walk.
        self._walk = cache(
            lambda b: _PartWalk(limits, table, b.data[b.start :], b.start)
        )
        self._found: dict[tuple[Path, int | None, str], VerificationError] = {}
        # How many checks have failed. Two of them can find the same fault.
        self.count = 0

    def all(self) -> list[VerificationError]:
        """The faults, with the verdict if it is about the file as a whole."""
        verdict, found = self._verdict, list(self._found.values())
        for fault in found:
            # The verdict on bad alignment can have a remark after the problem.
            is_alike = fault.code == verdict.code == "alignment"
            is_alike |= fault.problem == verdict.problem
            if is_alike and fault.offset == verdict.offset:
                return found
        problem, path = verdict.problem, verdict.steps[1:]
        return [VerificationError(problem, path, verdict.offset, verdict.code), *found]

    def check_offset(self, part: Part) -> bool:
        """Whether the offset that leads to a part is sound."""
        return self._passes(part, partial(self._walk(part.buffer).offset, part))

    def check(self, part: Part) -> None:
        """Look for faults in a part's own bytes."""
        walk = self._walk(part.buffer)
        is_sound = self._passes(part, partial(walk.content, part))
        if not is_sound and isinstance(part, Table) and part.layout.vtable:
            # One field's fault must not hide another's, so each is checked alone.
            table, stored = part.layout.table, part.layout.offsets
            for field in table.fields:
                if field.required or field.slot in stored:
                    self._passes(part, partial(walk.fields, part, _only(field, table)))

    def _passes(self, part: Part, check: Callable[[], None]) -> bool:
        try:
            check()
        except VerificationError as error:
            # The limits bound the time that the checks take, but the verdict alone
            # says whether the file passes them.
            if error.code == "max_tables":
                return True
            self.count += 1
            if len(self._found) == _MAX_FAULTS:
                raise LimitReached("there are too many faults") from None
            fault = error.relocated(0).at(part.source).within(*part.path)
            self._found.setdefault((fault.steps, fault.offset, fault.problem), fault)
            return False
        return True


@cache
def _only(field: Field, table: TableType) -> TableType:
    """A table type that has only this field of `table` or, of a union, both halves."""
    fields = [field]
    if field.is_tag or field.tag_field:
        tag = field.tag_field or field
        fields = [tag, table.by_slot[tag.slot + 1]]
    return TableType(list_fields=lambda: fields)


class _PartWalk(Walk):
    """The verifier's walk, which goes into no table and no element unless told to."""

    _checks_in_line = False

    def _tables(self, *_: object) -> None:
        pass

    def _sources(self, *_: object) -> Iterable[int]:
        return ()

    def offset(self, part: Part) -> None:
        self._follow(part.source - self._base, part.source_size)

    def content(self, part: Part) -> None:
        pos = part.start - self._base
        if isinstance(part, Table):
            self._range("table", pos, 4, 4)
            self.fields(part, part.layout.table)
        elif isinstance(part, Vector):
            self._vector(part.field, part.source - self._base)
        elif isinstance(part, Struct):
            self._member(part.struct, pos, 0)
        else:
            self._string(pos)

    def fields(self, part: Table, table: TableType) -> None:
        """Check a table's vtable and fields, and what no child can show by itself.

        That is whether a union agrees with its tags, and a nested buffer's size.
        """
        pos = part.start - self._base
        _, _, children, slots = self._plan(table, pos)
        for at, step, field in children:
            if callable(step) and (field.nested or self._has_sound_tags(part, field)):
                try:
                    step(self, field, pos, slots, 0)
                except VerificationError as error:
                    raise error.at(part.start + at).within(field.schema_name) from None

    def _has_sound_tags(self, table: Table, field: Field) -> bool:
        """Whether it is a union whose tags can be read. Their own part says why not."""
        tags = field.tag_field and table.position(field.tag_field)
        if field.tag_field and tags and field.shape is VECTOR:
            try:
                self._vector(field.tag_field, tags - self._base)
            except VerificationError:
                return False
        return field.tag_field is not None
