"""A difference between two buffers, and its line."""

import enum
from typing import NamedTuple

from fbsgen.inspection.style import Colour, Style
from fbsgen.support.paths import Path, path_text


class Mark(enum.Enum):
    CHANGED = "~"
    ADDED = "+"
    REMOVED = "-"
    # Bytes differ that the schema does not explain.
    UNKNOWN = "?"


_COLOURS = {
    Mark.CHANGED: Colour.CYAN,
    Mark.ADDED: Colour.GREEN,
    Mark.REMOVED: Colour.RED,
    Mark.UNKNOWN: Colour.YELLOW,
}


class Change(NamedTuple):
    mark: Mark
    path: Path
    text: str

    def line(self, style: Style) -> str:
        head = style.paint(
            f"{self.mark.value} {path_text(self.path)}:", _COLOURS[self.mark]
        )
        return f"{head} {self.text}"


def changed(path: Path, old: str, new: str) -> Change:
    return Change(Mark.CHANGED, path, f"{old} → {new}")
