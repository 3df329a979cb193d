"""A user's text as Markdown that shows just that text.

It must hold on GitHub and in Python-Markdown, which MkDocs uses. The source should stay
readable too, so a character is escaped only where it could be markup.
"""

import re
from collections.abc import Iterable, Sequence

# Control codes, halves of surrogate pairs, and the codes that reorder what follows.
UNSHOWABLE = re.compile(
    "[\0-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069\ufffe\uffff]"
)
# Jekyll, which builds GitHub Pages, takes these for the start of a tag, even in code.
JEKYLL_TAG = re.compile(r"\{[{%]")
# Text with one of these is not put in a code span. A backtick could end the span, a bar
# would end a table's cell, and Python-Markdown adds a semicolon after `&#1`.
_UNFIT_FOR_CODE = rf"[`|]|&\#|{JEKYLL_TAG.pattern}"
# A character of a word that can be set as code whatever stands around it.
# The bracket in `[text](address)` is left out, so that the address is a word by itself.
_SAFE_IN_CODE = r"(?:(?!&#|(?<=\])\()[^\s`|\\{<>])"
# A word leaves out the punctuation of the sentence around it.
_WORD_EDGE = rf"""(?![()"'.,;!?]){_SAFE_IN_CODE}"""
_WORD = re.compile(f"{_WORD_EDGE}(?:{_SAFE_IN_CODE}*{_WORD_EDGE})?")
# What an author put between backticks, as in `List<int>`.
# It must start a word, so that the two signs in "a` and b`" are not taken for a pair.
_IN_BACKTICKS = rf"""(?<![^\s("'/])`(?!\s)(?:(?!{_UNFIT_FOR_CODE}).)+(?<!\s)`(?!`)"""
_CODE_OR_WORD = re.compile(f"{_IN_BACKTICKS}|{_WORD.pattern}")
# GitHub looks for these after it has undone the escapes, everywhere but in code.
_FOUND_IN_PLAIN_TEXT = re.compile(
    r"""
      :// | www\.                     # a web address
    | @[\w.-]                         # a mention or a mail address
    | (?:\#|\bGH-)[0-9]               # an issue's number
    | (?<![^\W_]) :[\w+-]+: (?!\w)    # an emoji
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MARKUP = re.compile(
    r"""
      [`|{~]
    | \\ (?![A-Za-z0-9])              # an escape
    | (?<![ ])\* | \*(?![ ])          # emphasis, unlike in 2 * 3
    | (?<![^\W_])_ | _(?=_)           # emphasis, unlike in snake_case
    | < (?![ =])                      # HTML, unlike in a <= b
    | & (?=[\#\w])                    # an entity
    | \] (?=\() | \[ (?=\^)           # a link, an image or a footnote
    | (?<=www) \.                     # a web address that no word took in
    | \# $                            # the closing mark of a heading
    """,
    re.VERBOSE,
)
# At the start of a line, the last character of a match would open a block: a heading or
# its underline, a quote, a list, a table, a link's definition or an admonition.
_BLOCK_MARK = re.compile(r"[#>=:\[]|[-+](?!\w)|!(?=!!)|\?(?=\?\?)|\d+[.)](?!\S)")
# Python-Markdown shows a backslash before any of these, so they become entities. So
# does the brace, because Jekyll takes `{%` for a tag even after a backslash.
_ENTITIES = {"<": "&lt;", "&": "&amp;"} | {char: f"&#{ord(char)};" for char in "~=:?{"}


def showable(text: str) -> str:
    return UNSHOWABLE.sub("\ufffd", text)


def plain(text: str) -> str:
    """Text within a line, whose rest may hold the other half of a pair of signs."""
    return _plain(text, _WORD, has_math=True, has_strikethrough=True)


def plain_lines(lines: Sequence[str]) -> list[str]:
    """The lines of one paragraph, in which markup could span lines."""
    whole = "".join(lines)
    # These two signs are markup only in pairs.
    has_math, has_strikethrough = whole.count("$") > 1, whole.count("~") > 1
    return [_plain(line, _CODE_OR_WORD, has_math, has_strikethrough) for line in lines]


def _plain(
    text: str, pieces: re.Pattern[str], has_math: bool, has_strikethrough: bool
) -> str:
    """Escape the markup in one line.

    `pieces` finds the parts that may be set as code instead, where nothing is markup.
    """
    text = showable(text)

    def escape(mark: re.Match[str]) -> str:
        return "~" if mark[0] == "~" and not has_strikethrough else _escaped(mark[0])

    parts, position = [], 0
    for start, end in _code_ranges(pieces.finditer(text), has_math):
        parts += [_MARKUP.sub(escape, text[position:start]), _span(text[start:end])]
        position = end
    return "".join([*parts, _MARKUP.sub(escape, text[position:])])


def _code_ranges(
    pieces: Iterable[re.Match[str]], has_math: bool
) -> list[tuple[int, int]]:
    """The start and end of each of the pieces that is set as code.

    That is what the author put in backticks, and each word of which GitHub would make a
    link, an emoji or math, since no escape can stop that.
    """
    ranges: list[tuple[int, int]] = []
    for found in pieces:
        is_math = has_math and "$" in found[0]
        if "`" in found[0] or is_math or _FOUND_IN_PLAIN_TEXT.search(found[0]):
            # Two spans that touch become one, or their backticks would run together.
            touches_last = bool(ranges) and ranges[-1][1] == found.start()
            start = ranges.pop()[0] if touches_last else found.start()
            ranges.append((start, found.end()))
    return ranges


def _span(text: str) -> str:
    """A code span that shows all of the text, its own backticks too."""
    ticks, space = backticks_around(text), " " * ("`" in text)
    return f"{ticks}{space}{text}{space}{ticks}"


def backticks_around(text: str, least: int = 1) -> str:
    """A run of backticks that is longer than any in the text, so none can close it."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def line_start(markdown: str) -> str:
    """What `plain` gave, made safe to start a line with."""
    mark = _BLOCK_MARK.match(markdown)
    if mark is None:
        return markdown
    return mark[0][:-1] + _escaped(mark[0][-1]) + markdown[mark.end() :]


def code(text: str) -> str:
    """Text in a code span, or plain if renderers would disagree about that span."""
    if re.search(rf"{_UNFIT_FOR_CODE}|\\$|^\s|\s$", text):
        return plain(text)
    return _span(showable(text))


def _escaped(char: str) -> str:
    return _ENTITIES.get(char, f"\\{char}")
