"""Byte ranges, and how they come to cover a file with no gap and no overlap."""

import enum
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from fbsgen.inspection.text import quoted
from fbsgen.support import VerificationError

_CHUNK = 2**16
_USUAL_ALIGNMENT = 16
_PAGE_SIZE = 4096


class Role(enum.Enum):
    HEADER = enum.auto()
    IDENTIFIER = enum.auto()
    VTABLE = enum.auto()
    TABLE = enum.auto()
    OFFSET = enum.auto()
    VALUE = enum.auto()
    # Stored by a writer with another schema, or deprecated in this one.
    UNKNOWN = enum.auto()
    PADDING = enum.auto()
    UNREACHED = enum.auto()


class Range(NamedTuple):
    start: int
    end: int
    role: Role
    path: str = ""
    # A function where that is costly, as only the listing needs it.
    text: str | Callable[[], str] = ""
    # Its length cannot be true, so it ends where anything else begins.
    is_cut: bool = False


class Fault(NamedTuple):
    offset: int
    path: str
    problem: str


@dataclass
class Survey:
    """What was found in a file. The claims may overlap, and leave gaps."""

    buf: memoryview
    root_name: str
    alignment: int
    claims: list[Range] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    # By position: the unknown field that leads there, if it is an offset.
    leads: dict[int, str] = field(default_factory=dict)
    # False if a limit stopped the walk.
    is_complete: bool = True

    def add_verdict(self, error: VerificationError) -> None:
        """The verifier checks more: flexbuffers, depth, and how much is shared."""
        if all(fault.problem not in error.problem for fault in self.faults):
            path = error.path.partition(".")[2]
            self.faults.append(Fault(error.offset or 0, path, error.problem))


def tile(survey: Survey) -> Iterator[Range]:
    """Every byte exactly once, in order."""
    leads, pos = sorted(survey.leads), 0
    for piece in _disjoint(survey.claims):
        if pos < piece.start:
            yield _gap(survey, leads, pos, piece.start)
        yield piece
        pos = piece.end
    if pos < len(survey.buf):
        yield _gap(survey, leads, pos, len(survey.buf))


def _disjoint(claims: list[Range]) -> Iterator[Range]:
    """Where claims overlap, the one that starts later or ends sooner has the bytes.

    So a damaged length hides nothing that lies within its reach.
    """
    # Of equal claims the first wins, so it has to come last.
    ordered = sorted(claims, key=lambda claim: (-claim.start, claim.end))
    begun: list[Range] = []
    pos = 0

    def advance(limit: float) -> Iterator[Range]:
        nonlocal pos
        while begun and pos < limit:
            claim = begun[-1]
            end = int(min(claim.end, limit))
            if pos == claim.start and end == claim.end:
                yield claim
            elif pos == claim.start:
                yield claim._replace(end=end)
            elif pos < end and not claim.is_cut:
                yield claim._replace(start=pos, end=end, text="continued")
            else:
                begun.pop()
                continue
            pos = end

    for claim in reversed(ordered):
        yield from advance(claim.start)
        pos = claim.start
        begun.append(claim)
    yield from advance(float("inf"))


def _gap(survey: Survey, leads: list[int], start: int, end: int) -> Range:
    data = survey.buf[start:end]
    index = bisect_left(leads, start)
    if index < len(leads) and leads[index] < end:
        text = f"perhaps reached from {survey.leads[leads[index]]}"
        return Range(start, end, Role.UNREACHED, text=text)
    if not _is_zero(data):
        return Range(start, end, Role.UNREACHED, text=lambda: _as_text(data))
    # A writer may align to more than its schema asks, and the position then shows it.
    # A struct's own padding may adjoin that of what follows it.
    widest = max(_USUAL_ALIGNMENT, 2 * survey.alignment, min(end & -end, _PAGE_SIZE))
    if len(data) < widest:
        return Range(start, end, Role.PADDING)
    return Range(start, end, Role.UNREACHED, text="zeros")


def _is_zero(data: memoryview) -> bool:
    chunks = (bytes(data[at : at + _CHUNK]) for at in range(0, len(data), _CHUNK))
    return all(chunk == bytes(len(chunk)) for chunk in chunks)


def _as_text(data: memoryview) -> str:
    """As a hex dump shows bytes, since a name in them often tells what they are."""
    return quoted(bytes(b if 32 <= b < 127 else ord(".") for b in data[:48]))
