"""A user's text as Markdown that shows just that text.

It must hold on GitHub and in Python-Markdown, which MkDocs uses. The source should stay
readable too, so a character is escaped only where it could be markup.
"""

import re
from collections.abc import Sequence

# Control codes, halves of surrogate pairs, and the codes that reorder what follows.
UNSHOWABLE = re.compile(
    "[\0-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069\ufffe\uffff]"
)
# A character that needs no care in a code span. A bar would end a table's cell, Jekyll
# reads braces even there, and Python-Markdown adds a semicolon after `&#1`.
# The bracket in `[text](address)` is left out, so that the address is a word by itself.
_SAFE_IN_CODE = r"(?:(?!&#|(?<=\])\()[^\s`|\\{<>])"
# A word leaves out the punctuation of the sentence around it.
_WORD_EDGE = rf"""(?![()"'.,;!?]){_SAFE_IN_CODE}"""
_WORD = re.compile(f"{_WORD_EDGE}(?:{_SAFE_IN_CODE}*{_WORD_EDGE})?")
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


def _showable(text: str) -> str:
    return UNSHOWABLE.sub("\ufffd", text)


def plain(text: str) -> str:
    """Text within a line, whose rest may hold the other half of a pair of signs."""
    return _plain(_showable(text), has_math=True, has_strikethrough=True)


def plain_lines(lines: Sequence[str]) -> list[str]:
    """The lines of one paragraph, in which markup could span lines."""
    whole = "".join(lines)
    # These two signs are markup only in pairs.
    has_math, has_strikethrough = whole.count("$") > 1, whole.count("~") > 1
    return [_plain(_showable(line), has_math, has_strikethrough) for line in lines]


def _plain(text: str, has_math: bool, has_strikethrough: bool) -> str:
    """Escape the markup in one line.

    An escape cannot stop GitHub from making a link, an emoji or math of a word, so
    such a word is set as code.
    """

    def escape(mark: re.Match[str]) -> str:
        return "~" if mark[0] == "~" and not has_strikethrough else _escaped(mark[0])

    parts, position = [], 0
    for word in _WORD.finditer(text):
        if _FOUND_IN_PLAIN_TEXT.search(word[0]) or (has_math and "$" in word[0]):
            parts += [
                _MARKUP.sub(escape, text[position : word.start()]),
                f"`{word[0]}`",
            ]
            position = word.end()
    return "".join([*parts, _MARKUP.sub(escape, text[position:])])


def line_start(markdown: str) -> str:
    """What `plain` gave, made safe to start a line with."""
    mark = _BLOCK_MARK.match(markdown)
    if mark is None:
        return markdown
    return mark[0][:-1] + _escaped(mark[0][-1]) + markdown[mark.end() :]


def code(text: str) -> str:
    """Text in a code span, or plain if renderers would disagree about that span."""
    if re.search(r"[`|]|&#|\{[{%]|\\$|^\s|\s$", text):
        return plain(text)
    return f"`{_showable(text)}`"


def _escaped(char: str) -> str:
    return _ENTITIES.get(char, f"\\{char}")
