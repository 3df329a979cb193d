"""Headings that can be linked to, on any site and without HTML.

Sites make a heading's anchor from its text. They agree on how, as long as the text is
made of words, dots and brackets, and no two headings give the same anchor. They differ
in how they number duplicates (GitHub adds `-1`, MkDocs `_1`), so none is left to them.
"""

import re
from collections import Counter
from dataclasses import dataclass

from fbsgen.codegen.markdown.escaping import plain


@dataclass(frozen=True)
class Heading:
    text: str
    anchor: str

    def link(self, label: str) -> str:
        return f"[{label}](#{self.anchor})"


class Headings:
    """Gives out the headings of one page."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, kind: str, name: str) -> Heading:
        """A heading such as "Table Monster", or "Table MONSTER (2)" after that one."""
        text = f"{kind} {name}"
        self._counts[_anchor(text)] += 1
        if (count := self._counts[_anchor(text)]) > 1:
            # A name holds no hyphen, so no other heading has the numbered anchor.
            text += f" ({count})"
        return Heading(plain(text), _anchor(text))


def _anchor(text: str) -> str:
    return re.sub(r"[^\w ]", "", text.lower()).replace(" ", "-")
