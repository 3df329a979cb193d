"""Doc comments as paragraphs of text, and examples as code blocks.

Markdown joins the lines of a paragraph. That suits wrapped prose, but not a list or a
drawing, so a line end that the author seems to have meant becomes a `<br>`.
"""

import itertools
import re
import textwrap
from collections.abc import Iterator, Sequence

from fbsgen.codegen.markdown.escaping import (
    JEKYLL_TAG,
    backticks_around,
    line_start,
    plain_lines,
    showable,
)

# The lines of Markdown that make one paragraph, or one code block.
Paragraph = list[str]

# This space is as wide as a digit, and browsers do not collapse a run of them.
_FIGURE_SPACE = "\u2007"
_COLUMN_GAP = re.compile(" {3,}")
_LIST_MARK = re.compile(r" *(?:[-*+]|\d+[.)]|@\w+) +")
_OPENING_FENCE = re.compile(r" *(?P<fence>`{3,}|~{3,}) *[\w+#-]*")
_EXAMPLE_INDENT = 4
_WORDS = re.compile(r"\w \w")
# A line is taken to be wrapped if the next word would have gone past this column.
# Between two sentences it takes more, since authors often start a new line there.
_MARGIN = 50
_MARGIN_BETWEEN_SENTENCES = 72


def paragraphs(doc: Sequence[str]) -> list[Paragraph]:
    lines = (line.expandtabs(4).rstrip() for line in "\n".join(doc).splitlines())
    dedented = textwrap.dedent("\n".join(lines)).split("\n")
    result: list[Paragraph] = []
    position = 0
    for start, end in _examples(dedented):
        example = textwrap.dedent("\n".join(dedented[start:end])).rstrip()
        # Only prose can escape a tag, so an example that holds one is treated as prose.
        if not JEKYLL_TAG.search(example):
            result += _prose(dedented[position:start])
            result.append(_code_block(example))
            position = end
    return result + _prose(dedented[position:])


def is_code_block(paragraph: Paragraph) -> bool:
    return paragraph[0].startswith("```")


def _examples(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The start and the end of each example among the lines.

    An example is indented and follows a blank line, or it runs from a fence to the same
    fence. Both fences count as its text, since every character of a comment is shown.
    """
    # This tells at once whether a fence is ever closed, which keeps the time linear.
    last_line = {line.lstrip(): number for number, line in enumerate(lines)}
    start = 0
    while start < len(lines):
        end = start + 1
        opening = _OPENING_FENCE.fullmatch(lines[start])
        if opening and last_line.get(opening["fence"], 0) > start:
            while lines[end].lstrip() != opening["fence"]:
                end += 1
            end += 1
            yield start, end
        elif _starts_indented_example(lines, start):
            while end < len(lines) and not lines[end][:_EXAMPLE_INDENT].strip():
                end += 1
            yield start, end
        start = end


def _starts_indented_example(lines: Sequence[str], number: int) -> bool:
    follows_blank = number > 0 and not lines[number - 1]
    is_indented = _indent(lines[number]) >= _EXAMPLE_INDENT
    return follows_blank and is_indented and not _LIST_MARK.match(lines[number])


def _code_block(example: str) -> Paragraph:
    fence = backticks_around(example, least=3)
    return [fence, *map(showable, example.split("\n")), fence]


def _prose(lines: Sequence[str]) -> list[Paragraph]:
    groups = itertools.groupby(lines, key=bool)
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
    """Whether `line` is a new line only because `previous` had no room left.

    It is not if it starts a list item or is indented anew, or if `previous` looks like
    a drawing or a row of columns.
    """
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
