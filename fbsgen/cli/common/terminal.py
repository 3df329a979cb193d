"""Prints long reports, in colour on a terminal."""

import os
import sys
from collections.abc import Iterable
from itertools import islice

from fbsgen.inspection.text import Colour, Paint

_LINES_PER_WRITE = 256
_ANSI_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33"}
_ANSI_CODES |= {"magenta": "35", "cyan": "36", "alarm": "1;31"}


def stdout_paint() -> Paint:
    is_refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return _paint if sys.stdout.isatty() and not is_refused else lambda text, _: text


def _paint(text: str, colour: Colour) -> str:
    return f"\x1b[{_ANSI_CODES[colour]}m{text}\x1b[0m" if text else ""


def print_lines(lines: Iterable[str]) -> int:
    """Print lines whose quoted text is escaped already, and return their number."""
    # Each write is flushed, so the lines go in batches.
    remaining, count = iter(lines), 0
    while batch := list(islice(remaining, _LINES_PER_WRITE)):
        # Written as text, the codes for colours would be spelled out.
        text = os.linesep.join(batch) + os.linesep
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
        count += len(batch)
    return count
