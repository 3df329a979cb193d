"""Compares, as bytes, what the schema does not explain in two buffers."""

from collections.abc import Iterator

from fbsgen.inspection import survey
from fbsgen.inspection.changes import Change, Mark
from fbsgen.inspection.long_vectors import first_difference
from fbsgen.inspection.text import counted, quoted, without_indices
from fbsgen.inspection.unreached import find_unreached, may_have_tail
from fbsgen.inspection.visits import Steps
from fbsgen.support.pure.traversal import Opaque, Part, Table

# The ways in which one place can differ.
_ONLY_OLD = "only the old buffer stores it"
_ONLY_NEW = "only the new buffer stores it"
_OTHER_BYTES = "its bytes differ"


class Unknowns:
    """Compares what the schema lacks in each pair of parts that `diff` has matched."""

    def __init__(self, old: memoryview, new: memoryview, steps: Steps) -> None:
        self._old, self._new, self._steps = old, new, steps
        # The key is a path without indices, and the reason why it is unknown. The value
        # has each way in which one of its places differs, and None if one does not.
        self._outcomes: dict[tuple[str, str], set[str | None]] = {}
        # What is left to say if the files differ, though no change was found.
        self.caveat: str | None = None

    def compare_tables(self, old: Table, new: Table) -> None:
        before, after = self._unknown_fields(old), self._unknown_fields(new)
        path = without_indices(new.path)
        for slot in before | after:
            name = new.layout.table.deprecated.get(slot, f"#{slot}")
            reason = survey.unknown_reason(new.layout, slot)
            kind = f"{path}.{name}".removeprefix("."), reason
            self._add(kind, before.get(slot), after.get(slot))

    def compare_unions(self, old: Part | None, new: Part | None) -> None:
        """Compare the offsets of members that cannot be followed."""
        before, after = _opaque_offset(old), _opaque_offset(new)
        for kind in before | after:
            self._add(kind, before.get(kind), after.get(kind))

    def _unknown_fields(self, table: Table) -> dict[int, bytes]:
        fields = {}
        for entry in table.layout.unknown:
            self._steps.spend(1 + entry.size // 64)
            pos = table.start + entry.offset
            # A field's size is not known, so padding may have come with it.
            data = bytes(table.buffer.data[pos : pos + entry.size])
            fields[entry.slot] = data.rstrip(b"\0")
        return fields

    def _add(self, kind: tuple[str, str], old: bytes | None, new: bytes | None) -> None:
        outcome = None if old == new else _OTHER_BYTES
        if old is None or new is None:
            outcome = _ONLY_NEW if old is None else _ONLY_OLD
        self._outcomes.setdefault(kind, set()).add(outcome)

    def changes(self, old: Table, new: Table, values_differ: bool) -> Iterator[Change]:
        """The differences in bytes, once every pair below these roots has been shown."""
        if _identifier(old) != _identifier(new):
            yield _change("(header)", f"{_identifier(old)} → {_identifier(new)}")
        for (path, reason), outcomes in self._outcomes.items():
            if outcomes != {None}:
                yield _change(path, f"{reason}; {_summary(outcomes)}")
        # Finding the unreached bytes takes a walk over each file, so do it only if they
        # can give a line or the caveat.
        only_tails_matter = values_differ and not self._outcomes
        if only_tails_matter and not (
            may_have_tail(old, self._old) or may_have_tail(new, self._new)
        ):
            return
        before = find_unreached(old, self._old, self._steps)
        after = find_unreached(new, self._new, self._steps)
        if self._outcomes:
            if sizes := _difference(before.gaps + before.tail, after.gaps + after.tail):
                text = f"{sizes}; they may belong to unknown fields"
                yield _change("(unreached)", text)
            paths = [path for path, _ in self._outcomes]
            listed = ", ".join(paths[:3]) + ", …" * (len(paths) > 3)
            self.caveat = (
                f"what the schema does not describe was compared as bytes: {listed}"
            )
        elif sizes := _difference(before.tail, after.tail):
            yield _change("(after the buffer)", sizes)
        elif sizes := _difference(before.gaps, after.gaps):
            self.caveat = f"the values are equal, but not what nothing reaches: {sizes}"


def _change(name: str, text: str) -> Change:
    return Change(Mark.UNKNOWN, (name,), text)


def _opaque_offset(part: Part | None) -> dict[tuple[str, str], bytes]:
    if not (isinstance(part, Opaque) and part.source):
        return {}
    kind = without_indices(part.path), survey.opaque_reason(part)
    return {kind: bytes(part.buffer.data[part.source : part.source + 4])}


def _identifier(root: Table) -> str:
    found = survey.identifier_of(root)
    return f"file identifier {quoted(found)}" if found else "no file identifier"


def _summary(outcomes: set[str | None]) -> str:
    if outcomes <= {_OTHER_BYTES, None}:
        return _OTHER_BYTES
    if outcomes in ({_ONLY_OLD}, {_ONLY_NEW}):
        return str(*outcomes)
    return "it is not stored in the same places"


def _difference(old: list[memoryview], new: list[memoryview]) -> str | None:
    """Say how two lists of ranges differ, or None if they have the same bytes."""
    differences = map(first_difference, old, new)
    if len(old) == len(new) and all(at is None for at in differences):
        return None
    before, after = sum(map(len, old)), sum(map(len, new))
    if before == after:
        return f"{counted(after, 'byte')}, which differ"
    return f"{before:,} → {counted(after, 'byte')}"
