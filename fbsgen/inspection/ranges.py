"""Byte ranges, and how they come to cover a file with no gap and no overlap."""

import enum
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from fbsgen.inspection.text import quoted
from fbsgen.support import VerificationError
from fbsgen.support.paths import Path, path_text
from fbsgen.support.pure.traversal import is_padding

_CHUNK = 2**16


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
    path: Path = ()
    # Text that is costly to make is given as a function, as `--sizes` never shows it.
    text: str | Callable[[], str] = ""
    # Whether its stated length is wrong. It then ends where anything else begins.
    is_cut: bool = False
    # If it is several elements of the vector at `path`: which, as in "8:20".
    subscript: str = ""


@dataclass
class Survey:
    """What was found in a file. The claims may overlap, and leave gaps."""

    buf: memoryview
    root_name: str
    alignment: int
    claims: list[Range] = field(default_factory=list)
    # Their paths start below the root, like those of the claims.
    faults: list[VerificationError] = field(default_factory=list)
    # By position: an unknown field that would lead there, if it were an offset.
    leads: dict[int, Path] = field(default_factory=dict)
    # The limit that stopped the survey, if one did. It is among the faults too.
    limit: VerificationError | None = None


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
    # Of two claims to the same bytes the first one made wins, so it must begin last.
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
        text = f"perhaps reached from {path_text(survey.leads[leads[index]])}"
        return Range(start, end, Role.UNREACHED, text=text)
    if is_gap_padding(survey.buf, start, end, survey.alignment):
        return Range(start, end, Role.PADDING)
    return Range(start, end, Role.UNREACHED, text=lambda: _as_text(data))


def is_gap_padding(buf: memoryview, start: int, end: int, alignment: int) -> bool:
    # A struct's own padding may adjoin that of what follows it, which doubles the gap.
    return is_padding(buf, start, end, 2 * alignment)


def _as_text(data: memoryview) -> str:
    """Show bytes as a hex dump does, since a name in them often tells what they are."""
    chunks = (bytes(data[at : at + _CHUNK]) for at in range(0, len(data), _CHUNK))
    if all(chunk == bytes(len(chunk)) for chunk in chunks):
        return "zeros"
    return quoted(bytes(b if 32 <= b < 127 else ord(".") for b in data[:48]))
