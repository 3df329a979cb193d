"""Doc comments as paragraphs of text.

Markdown joins the lines of a paragraph. That suits wrapped prose, but not a list or a
drawing, so a line end that the author seems to have meant becomes a `<br>`.
"""

import itertools
import re
import textwrap
from collections.abc import Sequence

from fbsgen.codegen.markdown.escaping import line_start, plain_lines

# A paragraph is its lines of Markdown.
Paragraph = list[str]

# This space is as wide as a digit, and browsers do not collapse a run of them.
_FIGURE_SPACE = "\u2007"
_COLUMN_GAP = re.compile(" {3,}")
_LIST_MARK = re.compile(r" *(?:[-*+]|\d+[.)]|@\w+) +")
_WORDS = re.compile(r"\w \w")
# A line is taken to be wrapped if the next word would have gone past this column.
# Between two sentences it takes more, since authors often start a new line there.
_MARGIN = 50
_MARGIN_BETWEEN_SENTENCES = 72


def paragraphs(doc: Sequence[str]) -> list[Paragraph]:
    lines = (line.expandtabs(4).rstrip() for line in "\n".join(doc).splitlines())
    dedented = textwrap.dedent("\n".join(lines)).split("\n")
    groups = itertools.groupby(dedented, key=bool)
    return [_paragraph(list(group)) for has_text, group in groups if has_text]


def _paragraph(lines: Sequence[str]) -> Paragraph:
    texts = plain_lines([line.lstrip() for line in lines])
    result: Paragraph = []
    for previous, line, text in zip([None, *lines], lines, texts, strict=False):
        text = _COLUMN_GAP.sub(
            lambda gap: _FIGURE_SPACE * len(gap[0]), line_start(text)
        )
        if previous and _is_wrapped(previous, line):
            result.append(text)
            continue
        if previous:
            result[-1] += "<br>"
        result.append(_FIGURE_SPACE * _indent(line) + text)
    return result


def _is_wrapped(previous: str, line: str) -> bool:
    """Whether `line` only goes on with prose for which `previous` had no room."""
    item = _LIST_MARK.match(previous)
    if _LIST_MARK.match(line) or not _WORDS.search(previous):
        return False
    if _indent(line) not in (_indent(previous), item and item.end()):
        return False
    if _COLUMN_GAP.search(previous.lstrip()):
        return False
    word = line.split()[0]
    is_new_sentence = previous.endswith((".", ":", ";")) or (
        word[0].isupper() and not previous.endswith(",")
    )
    margin = _MARGIN_BETWEEN_SENTENCES if is_new_sentence else _MARGIN
    return len(f"{previous} {word}") > margin


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
