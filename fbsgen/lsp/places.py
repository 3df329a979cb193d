"""Converts between the frontend's spans and the editor's URIs and positions.

A `Source` ends its lines exactly where the protocol does. pygls does not: it also
splits at form feeds and at U+2028, so none of its conversions are used.
"""

import re
from pathlib import Path

from lsprotocol import types

from fbsgen.diagnostics import BYTE_ORDER_MARK, Source, Span
from fbsgen.lsp.documents import Document, EditorFiles

FILE_START = types.Range(types.Position(0, 0), types.Position(0, 0))
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

# For each encoding of positions, Python's codec and the bytes of one unit.
_CODECS = {
    "utf-8": ("utf-8", 1),
    "utf-16": ("utf-16-le", 2),
    "utf-32": ("utf-32-le", 4),
}


def file_of(span: Span) -> Path:
    return Path(span.source.name)


def lines_of(text: str) -> list[str]:
    """The lines of an editor's text, each with its line ending."""
    return _LINE.findall(text)


def changed_text(
    text: str, change: types.TextDocumentContentChangeEvent, encoding: str
) -> str:
    """Apply a change. Some editors send a range, though the whole text is asked for."""
    if isinstance(change, types.TextDocumentContentChangeWholeDocument):
        return change.text
    lines = lines_of(text)

    def offset(position: types.Position) -> int:
        line = lines[position.line] if position.line < len(lines) else ""
        column = _column(line.rstrip("\r\n"), position.character, encoding)
        return sum(map(len, lines[: position.line])) + column

    start, end = offset(change.range.start), offset(change.range.end)
    return text[:start] + change.text + text[end:]


def _column(line: str, units: int, encoding: str) -> int:
    """How many whole characters of a line fit into that many units."""
    codec, unit_size = _CODECS[encoding]
    before = line.encode(codec, "replace")[: units * unit_size]
    return len(before.decode(codec, "ignore"))


class Places:
    def __init__(self, files: EditorFiles, encoding: str) -> None:
        self._files = files
        self._encoding = encoding

    def uri(self, path: Path) -> str:
        """An open file keeps the editor's spelling, or the editor would open it twice."""
        document = self._document(path)
        return document.uri if document else path.as_uri()

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(file_of(span)), self.range(span))

    def range(self, span: Span) -> types.Range:
        end = Span(span.source, span.end, span.end)
        return types.Range(self._start_of(span), self._start_of(end))

    def offset(self, source: Source, position: types.Position) -> int:
        """A position past the end of its line, or of the text, stands for that end."""
        starts = source.line_starts
        if position.line >= len(starts):
            return len(source.text)
        is_last = position.line + 1 == len(starts)
        end = len(source.text) if is_last else starts[position.line + 1] - 1
        line = source.text[starts[position.line] : end]
        units = max(position.character - self._margin(source, position.line), 0)
        return starts[position.line] + _column(line, units, self._encoding)

    def units(self, text: str) -> int:
        """The length of a text as the editor counts it."""
        codec, unit_size = _CODECS[self._encoding]
        return len(text.encode(codec, "replace")) // unit_size

    def _start_of(self, span: Span) -> types.Position:
        line, column, text = span.line - 1, span.column - 1, span.source.text
        if not text.isascii():
            column = self.units(text[span.start - column : span.start])
        return types.Position(line, self._margin(span.source, line) + column)

    def _margin(self, source: Source, line: int) -> int:
        """The units that the editor counts before a line's first character.

        They are those of a byte order mark, if the editor sent one as part of the text.
        """
        has_mark = line == 0 and (source.saved_text or "").startswith(BYTE_ORDER_MARK)
        if has_mark and self._document(Path(source.name)):
            return self.units(BYTE_ORDER_MARK)
        return 0

    def _document(self, path: Path) -> Document | None:
        return self._files.documents.get(self._files.real_path(path))
