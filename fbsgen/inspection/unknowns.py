"""Compares, as bytes, what the schema does not explain in two buffers."""

from collections.abc import Iterator
from dataclasses import dataclass

from fbsgen.inspection.changes import Change, Mark
from fbsgen.inspection.long_vectors import first_difference
from fbsgen.inspection.ranges import Role, Survey, tile
from fbsgen.inspection.text import counted, without_indices


@dataclass
class Unknowns:
    # By path and reason: the bytes of each occurrence.
    fields: dict[tuple[str, str], list[bytes]]
    identifier: str
    # The ranges that nothing reaches, before the last byte that is reached.
    gaps: list[memoryview]
    # Formats such as TFLite's keep data after the buffer.
    tail: list[memoryview]
    is_complete: bool

    @classmethod
    def of(cls, survey: Survey) -> "Unknowns":
        found = cls({}, "no file identifier", [], [], survey.is_complete)
        for claim in survey.claims:
            if claim.role is Role.UNKNOWN:
                # A field's size is not known, so padding may have come with it.
                data = bytes(survey.buf[claim.start : claim.end]).rstrip(b"\0")
                kind = without_indices(claim.path), str(claim.text)
                found.fields.setdefault(kind, []).append(data)
            elif claim.role is Role.IDENTIFIER and not claim.path:
                found.identifier = str(claim.text)
        for piece in tile(survey):
            if piece.role is Role.UNREACHED:
                ranges = found.tail if piece.end == len(survey.buf) else found.gaps
                ranges.append(survey.buf[piece.start : piece.end])
        return found


def unknown_changes(old: Unknowns, new: Unknowns) -> Iterator[Change]:
    """Differences in bytes that may stand for a difference in value."""
    if not (old.is_complete and new.is_complete):
        problem = "too many ranges to look for fields that the schema lacks"
        yield Change(Mark.UNKNOWN, "(not read)", problem)
        return
    if old.identifier != new.identifier:
        yield Change(Mark.UNKNOWN, "(header)", f"{old.identifier} → {new.identifier}")
    for kind in old.fields | new.fields:
        before, after = old.fields.get(kind, []), new.fields.get(kind, [])
        if before != after:
            path, reason = kind
            yield Change(Mark.UNKNOWN, path, f"{reason}; {_how(before, after)}")
    if old.fields or new.fields:
        one, other = old.gaps + old.tail, new.gaps + new.tail
        if not _same(one, other):
            text = f"{_sizes(one, other)}; they may belong to unknown fields"
            yield Change(Mark.UNKNOWN, "(unreached)", text)
    elif not _same(old.tail, new.tail):
        yield Change(Mark.UNKNOWN, "(after the buffer)", _sizes(old.tail, new.tail))


def caveat(old: Unknowns, new: Unknowns) -> str | None:
    """What is left to say of files that differ, though no change was found."""
    if old.fields:
        paths = ", ".join(path for path, _ in list(old.fields)[:3])
        more = ", …" * (len(old.fields) > 3)
        return f"what the schema does not describe was compared as bytes: {paths}{more}"
    if not _same(old.gaps, new.gaps):
        sizes = _sizes(old.gaps, new.gaps)
        return f"the values are equal, but not what nothing reaches: {sizes}"
    return None


def _how(before: list[bytes], after: list[bytes]) -> str:
    if not (before and after):
        return f"only the {'old' if before else 'new'} buffer stores it"
    if len(before) != len(after):
        return f"stored {len(before):,} → {counted(len(after), 'time')}"
    return "its bytes differ"


def _same(old: list[memoryview], new: list[memoryview]) -> bool:
    differences = map(first_difference, old, new)
    return len(old) == len(new) and all(at is None for at in differences)


def _sizes(old: list[memoryview], new: list[memoryview]) -> str:
    before, after = sum(map(len, old)), sum(map(len, new))
    if before == after:
        return f"{counted(after, 'byte')}, which differ"
    return f"{before:,} → {counted(after, 'byte')}"
