"""Source positions, and errors that point at them."""

import bisect
import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

_EXCERPT_WIDTH = 120
# Each suggestion scans every known name, so only the first errors get one.
_MAX_SUGGESTIONS = 50


@dataclass(frozen=True, eq=False)
class Source:
    """A file's text, under the name that messages call it by."""

    name: str
    text: str
    # For a text that starts further down its file.
    lines_before: int = 0
    # A binary schema has no lines. Its `text` names the item in question, if any.
    is_binary: bool = False

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


@dataclass(frozen=True, slots=True)
class Span:
    """A range of characters in a source."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.lines_before + self._line_index + 1

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self._line_index] + 1

    @property
    def _line_index(self) -> int:
        return bisect.bisect_right(self.source.line_starts, self.start) - 1

    def __str__(self) -> str:
        if self.source.is_binary:
            return self.source.name
        return f"{self.source.name}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The source line, clipped if long, with a marker under this span."""
        text = self.source.text
        line_start = self.start - self.column + 1
        first = max(line_start, self.start - _EXCERPT_WIDTH * 2 // 3)
        shown = text[first : first + _EXCERPT_WIDTH].partition("\n")[0]
        before = _printable(shown[: self.start - first])
        marked = _printable(shown[self.start - first : self.end - first])
        gutter = f" {self.line:>4} | "
        return (
            f"{gutter}{_printable(shown)}".rstrip()
            + f"\n{'| ':>{len(gutter)}}{' ' * len(before)}{'^' * max(len(marked), 1)}"
        )


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One fault. `line` and `column` count from 1, and are None for a whole file."""

    file: str
    message: str
    line: int | None = None
    column: int | None = None
    hint: str | None = None
    excerpt: str | None = None
    severity: str = "error"

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        lines = [_printable(f"{place}: {self.severity}: {self.message}")]
        if self.excerpt:
            lines.append(self.excerpt)
        if self.hint:
            lines.append(_printable(f"      = hint: {self.hint}"))
        return "\n".join(lines)


class SchemaError(Exception):
    """The input is at fault; `diagnostics` says where and why."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(dict.fromkeys(diagnostics))
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Fault(Exception):
    """Abandons one construct; whoever catches it reports it and carries on."""

    def __init__(self, span: Span, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.diagnostic = diagnose(span, message, hint)


class Report:
    """Collects the errors of one run. As a context, it absorbs a `Fault`."""

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._suggestions = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, Fault):
            self.diagnostics.append(error.diagnostic)
        return isinstance(error, Fault)

    def error(self, span: Span, message: str, hint: str | None = None) -> None:
        self.diagnostics.append(diagnose(span, message, hint))

    def suggest(self, word: str, known: Iterable[str]) -> str | None:
        self._suggestions += 1
        if self._suggestions > _MAX_SUGGESTIONS:
            return None
        return did_you_mean(word, known)

    def raise_if_any(self) -> None:
        if self.diagnostics:
            raise SchemaError(self.diagnostics)


def diagnose(span: Span, message: str, hint: str | None = None) -> Diagnostic:
    if span.source.is_binary:
        place = f"in '{span.source.text}': " if span.source.text else ""
        return Diagnostic(span.source.name, place + message, hint=hint)
    return Diagnostic(
        span.source.name, message, span.line, span.column, hint, span.excerpt()
    )


def file_error(file: object, message: str, hint: str | None = None) -> SchemaError:
    """An error about a file as a whole."""
    return SchemaError([Diagnostic(str(file), message, hint=hint)])


def reason(error: Exception) -> str:
    """Why a file operation failed, without the path and the error number."""
    text = getattr(error, "strerror", None) or str(error)
    return text[:1].lower() + text[1:]


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    by_lower_case = {name.lower(): name for name in known}
    word = word[:100].lower()
    close = [name for name in by_lower_case if name.endswith(f".{word}")]
    close = close or difflib.get_close_matches(word, by_lower_case, n=1)
    return f"did you mean '{by_lower_case[close[0]]}'?" if close else None


def _printable(text: str) -> str:
    text = text.replace("\t", "    ")
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else "\ufffd" for char in text)
