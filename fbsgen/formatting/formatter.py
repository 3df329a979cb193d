"""Formats a file in the form that it was saved in, and checks the result."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from fbsgen.diagnostics import (
    BYTE_ORDER_MARK,
    Report,
    SchemaError,
    Source,
    file_error,
    saved_text,
)
from fbsgen.formatting.layout import places
from fbsgen.formatting.lines import lines_of
from fbsgen.formatting.text import text_of
from fbsgen.formatting.words import Word, words_of
from fbsgen.frontend import parser, syntax
from fbsgen.frontend.limits import MAX_FILE_BYTES
from fbsgen.frontend.paths import display_name
from fbsgen.frontend.provider import check_size

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def format_file(data: bytes, path: Path) -> bytes:
    """As `format_schema`, for a file's bytes. The result has the same encoding."""
    name = display_name(path)
    check_size(name, data, MAX_FILE_BYTES)
    marked = (e for e in _WIDE_ENCODINGS if data.startswith(BYTE_ORDER_MARK.encode(e)))
    text = format_schema(saved_text(data), path)
    result = text.encode(next(marked, "utf-8"), "surrogateescape")
    if len(result) > MAX_FILE_BYTES:
        limit = f"the size limit of {MAX_FILE_BYTES >> 20} MiB"
        raise file_error(name, f"formatting would take the file past {limit}")
    return result


def format_schema(text: str, path: Path) -> str:
    """The formatted text, with the same byte order mark and kind of line ending.

    Raises `SchemaError` for a syntax error. `path` only names the file in messages.
    """
    tree = _parse(display_name(path), text)
    words = words_of(tree)
    result = _formatted(tree, words)
    if result != text and not _is_faithful(result, words):
        message = "the formatted text failed fbsgen's own check, so it is not used"
        hint = "this is a bug in fbsgen: please report it, with this file"
        raise file_error(tree.source.name, message, hint)
    return result


def _parse(name: str, text: str) -> syntax.File:
    report = Report()
    tree = parser.parse(Source.of(name, text), report)
    # The parser objects to a file of nothing but comments, but that can be formatted.
    if tree.statements:
        report.raise_if_any()
    return tree


def _formatted(tree: syntax.File, words: Sequence[Word]) -> str:
    saved = tree.source.saved_text or ""
    text = text_of(lines_of(words, places(tree, words)))
    if saved.startswith(BYTE_ORDER_MARK):
        # flatc takes the byte order mark for a token, and refuses a doc comment on the
        # same line. So the line break between the two stays, if there was one.
        needs_line = text.startswith("///") and not tree.source.text.startswith("///")
        text = BYTE_ORDER_MARK + "\n" * needs_line + text
    return text.replace("\n", _line_ending(saved))


def _line_ending(text: str) -> str:
    """The more common of LF and CRLF. A lone CR counts only if there is neither."""
    if "\r" in text and "\n" not in text:
        return "\r"
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _is_faithful(result: str, original: Sequence[Word]) -> bool:
    """Whether the result has the same tokens and comments, and is itself formatted."""
    with suppress(SchemaError):
        tree = _parse("", result)
        words = words_of(tree)
        is_same = list(_content(words)) == list(_content(original))
        return is_same and _formatted(tree, words) == result
    return False


def _content(words: Sequence[Word]) -> Iterator[str]:
    """All that must not change. A block comment's lines may be indented anew."""
    for word in words:
        for comment in word.comments:
            yield "\n".join(line.lstrip(" \t") for line in comment.text.split("\n"))
        yield word.text
