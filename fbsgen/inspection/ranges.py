"""Byte ranges, and how they come to cover a file with no gap and no overlap."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from fbsgen.support.paths import Path

# An "unknown" range is a field or a union's member that the schema does not describe.
Role = Literal[
    "header", "vtable", "table", "offset", "value", "unknown", "padding", "unreached"
]
# Text that is costly to make is given as a function, as `--sizes` never shows it.
Text = str | Callable[[], str]


class Range(NamedTuple):
    start: int
    end: int
    role: Role
    path: Path = ()
    text: Text = ""
    # Whether its stated length is wrong. It then ends where anything else begins.
    is_cut: bool = False


def tile(
    claims: list[Range], size: int, gap: Callable[[int, int], Range]
) -> Iterator[Range]:
    """Every byte of a file exactly once, in order. `gap` explains unclaimed ones.

    Where claims overlap, the one that starts later or ends sooner has the bytes. So a
    damaged length hides nothing that lies within its reach.
    """
    # Of two claims to the same bytes the first one made wins, so it must begin last.
    ordered = sorted(claims, key=lambda claim: (-claim.start, claim.end))
    begun: list[Range] = []
    pos = 0
    for following in (*reversed(ordered), Range(size, size, "unreached")):
        while begun and pos < following.start:
            claim = begun[-1]
            end = min(claim.end, following.start)
            if pos == claim.start:
                yield claim if end == claim.end else claim._replace(end=end)
            elif pos < end and not claim.is_cut:
                yield claim._replace(start=pos, end=end, text="continued")
            else:
                begun.pop()
                continue
            pos = end
        if pos < following.start:
            yield gap(pos, following.start)
        pos = following.start
        begun.append(following)
