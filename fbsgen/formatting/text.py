"""Turns lines into text, and keeps the comments lined up that were lined up."""

from collections import Counter
from collections.abc import Iterator, Sequence

from fbsgen.formatting.lines import MAX_COLUMN, Line
from fbsgen.formatting.words import TAB_WIDTH, Comment

_INDENT = "  "
# The spaces between a line's code and its trailing comment.
_COMMENT_GAP = 2
# A line whose comment would start past this column does not push the others out there.
_MAX_ALIGNED_COLUMN = 80


def text_of(lines: Sequence[Line]) -> str:
    return "".join(f"{text}\n" for part in _paragraphs(lines) for text in _texts(part))


def _paragraphs(lines: Sequence[Line]) -> list[list[Line]]:
    """The runs of lines that are indented alike, with no blank line among them."""
    paragraphs: list[list[Line]] = []
    for line in lines:
        if (
            line.follows_blank
            or not paragraphs
            or line.level != paragraphs[-1][0].level
        ):
            paragraphs.append([])
        paragraphs[-1].append(line)
    return paragraphs


def _texts(paragraph: Sequence[Line]) -> Iterator[str]:
    if paragraph[0].follows_blank:
        yield ""
    codes = [_code(line) for line in paragraph]
    shared_column = _shared_column(paragraph, codes)
    for line, code in zip(paragraph, codes, strict=True):
        if line.trailing is None:
            yield code
            continue
        width = _width(code)
        column = max(shared_column, width + _COMMENT_GAP)
        yield code + " " * (column - width) + _moved(line.trailing, column)
        for comment in line.continuation:
            yield " " * min(column, MAX_COLUMN) + comment.text


def _code(line: Line) -> str:
    """All of a line but its trailing comment."""
    indent = _INDENT * line.level
    (first, _), *rest = line.parts[:-1] if line.trailing else line.parts
    start = _moved(first, len(indent)) if isinstance(first, Comment) else first.text
    return indent + start + "".join(" " * space + part.text for part, space in rest)


def _width(code: str) -> int:
    """The column at which the code ends. A block comment in it may span lines."""
    return len(code.rpartition("\n")[2].expandtabs(TAB_WIDTH))


def _shared_column(paragraph: Sequence[Line], codes: Sequence[str]) -> int:
    """Where the trailing comments line up, or 0 if their author did not line them up.

    That takes two comments in one column, of which one was padded to get there.
    Without padding they met by chance, as their lines were equally long.
    """
    columns = [
        (line.trailing, column)
        for line, code in zip(paragraph, codes, strict=True)
        if line.trailing
        and (column := _width(code) + _COMMENT_GAP) <= _MAX_ALIGNED_COLUMN
    ]
    counts = Counter(comment.column for comment, _ in columns)
    if any(
        _is_padded(comment) and counts[comment.column] > 1 for comment, _ in columns
    ):
        return max(column for _, column in columns)
    return 0


def _is_padded(comment: Comment) -> bool:
    return len(comment.space) > _COMMENT_GAP or "\t" in comment.space


def _moved(comment: Comment, column: int) -> str:
    """A comment's text at a new column. Its later lines move with its first.

    They stay put if one of them starts to the left of the comment itself.
    """
    first, *rest = comment.text.split("\n")
    if not rest or column > MAX_COLUMN:
        return comment.text
    _, newline, indent = comment.space.rpartition("\n")
    old = indent if newline else " " * comment.column
    if not all(line.startswith(old) for line in rest if line):
        return comment.text
    moved = (line and " " * column + line.removeprefix(old) for line in rest)
    return "\n".join([first, *moved])
