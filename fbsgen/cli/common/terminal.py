"""Prints long reports, in colour on a terminal."""

import os
import sys
from collections.abc import Iterable
from itertools import islice

from fbsgen.inspection.style import Style

_LINES_PER_WRITE = 256


def stdout_style() -> Style:
    is_refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return Style(sys.stdout.isatty() and not is_refused)


def print_lines(lines: Iterable[str]) -> int:
    """Print the lines, and return how many there were."""
    # Stdout may flush at each write, so the lines go in batches.
    remaining, count = iter(lines), 0
    while batch := list(islice(remaining, _LINES_PER_WRITE)):
        sys.stdout.write("\n".join(batch) + "\n")
        count += len(batch)
    return count
