"""Colour, where a terminal shows it."""

import enum


class Colour(enum.Enum):
    """The values are ANSI's."""

    NONE = ""
    BOLD = "1"
    DIM = "2"
    RED = "31"
    GREEN = "32"
    YELLOW = "33"
    MAGENTA = "35"
    CYAN = "36"
    ALARM = "1;31"


class Style:
    def __init__(self, has_colour: bool) -> None:
        self._has_colour = has_colour

    def paint(self, text: str, colour: Colour) -> str:
        if self._has_colour and text and colour is not Colour.NONE:
            return f"\x1b[{colour.value}m{text}\x1b[0m"
        return text
