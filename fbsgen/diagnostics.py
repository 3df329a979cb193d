"""Source positions, the diagnostics that point at them, and their text."""

import bisect
import difflib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

BYTE_ORDER_MARK = "\ufeff"
LINE_END = re.compile(r"\r\n?|\n")

_EXCERPT_WIDTH = 120
# Each suggestion scans every known name, so only the first errors get one.
_MAX_SUGGESTIONS = 50


def saved_text(data: bytes) -> str:
    """A file's text, with its byte order mark. Only that mark selects UTF-16 or UTF-32.

    Invalid bytes become surrogates. A comment may hold them, and anywhere else the
    parser reports them at their place.
    """
    if (encoding := json.detect_encoding(data)) in ("utf-16", "utf-32"):
        with suppress(UnicodeError):
            return BYTE_ORDER_MARK + data.decode(encoding)
    return data.decode(errors="surrogateescape")


@dataclass(frozen=True, eq=False)
class Source:
    """A file's text, under the name that messages call it by."""

    name: str
    text: str
    # How many lines of the file come before `text`, if that is only a part of it.
    lines_before: int = 0
    # A binary schema has no lines. Its `text` names the item in question, if any.
    is_binary: bool = False
    # The text with the byte order mark and the line endings that it was saved with.
    saved_text: str | None = None

    @classmethod
    def decode(cls, name: str, data: bytes) -> "Source":
        return cls.of(name, saved_text(data))

    @classmethod
    def of(cls, name: str, saved: str) -> "Source":
        """A schema's text, with no byte order mark and with "\\n" ending each line."""
        text = saved.removeprefix(BYTE_ORDER_MARK)
        text = LINE_END.sub("\n", text) if "\r" in text else text
        return cls(name, text, saved_text=saved)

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
        before = printable(shown[: self.start - first])
        marked = printable(shown[self.start - first : self.end - first])
        gutter = f" {self.line:>4} | "
        return (
            f"{gutter}{printable(shown)}".rstrip()
            + f"\n{'| ':>{len(gutter)}}{' ' * len(before)}{'^' * max(len(marked), 1)}"
        )


@dataclass(frozen=True, slots=True)
class Rule:
    """A check that users know by its id, and can turn off."""

    id: str
    # The group that it belongs to: "wire" or "source" for `breaking`, or "lint".
    kind: str
    # What goes wrong when the rule is broken.
    effect: str


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One fault or finding.

    `line` and `column` count from 1, and are None if it is about a whole file.
    """

    file: str
    message: str
    line: int | None = None
    column: int | None = None
    hint: str | None = None
    # A file that is read twice gives two sources, but its faults are still the same.
    span: Span | None = field(default=None, compare=False, repr=False)
    severity: str = "error"
    rule: Rule | None = None

    def __str__(self) -> str:
        lines = [self.headline]
        if self.span:
            lines.append(self.span.excerpt())
        if self.hint:
            lines.append(printable(f"      = hint: {self.hint}"))
        return "\n".join(lines)

    @property
    def headline(self) -> str:
        """The first line of its text, which has the place, the message and the rule."""
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        rule = f" [{self.rule.id}]" if self.rule else ""
        return printable(f"{place}: {self.severity}: {self.message}{rule}")

    @property
    def position(self) -> tuple[str, int, int]:
        """The key that sorts diagnostics into reading order."""
        return self.file, self.line or 0, self.column or 0


class SchemaError(Exception):
    """The input is at fault; `diagnostics` says where and why."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(dict.fromkeys(diagnostics))
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Report:
    """Collects the errors of one run.

    `with report:` guards one construct. A `SchemaError` abandons that construct and
    is collected, and the run carries on.
    """

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._suggestions = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, SchemaError):
            self.diagnostics += error.diagnostics
        return isinstance(error, SchemaError)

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
    return Diagnostic(span.source.name, message, span.line, span.column, hint, span)


def fault(span: Span, message: str, hint: str | None = None) -> SchemaError:
    """An error about one place in a file."""
    return SchemaError([diagnose(span, message, hint)])


def file_error(file: object, message: str, hint: str | None = None) -> SchemaError:
    """An error about a file as a whole."""
    return SchemaError([Diagnostic(str(file), message, hint=hint)])


def reason(error: Exception) -> str:
    """Why a file operation failed, without the path and the error number."""
    text = getattr(error, "strerror", None) or str(error)
    return text[:1].lower() + text[1:]


class Suggestion(str):
    """The hint "did you mean", which keeps its two words so that an editor can act."""

    written: str
    meant: str

    @classmethod
    def of(cls, written: str, meant: str) -> "Suggestion":
        hint = cls(f"did you mean '{meant}'?")
        hint.written, hint.meant = written, meant
        return hint


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    by_lower_case = {name.lower(): name for name in known}
    lower = word[:100].lower()
    close = [name for name in by_lower_case if name.endswith(f".{lower}")]
    close = close or difflib.get_close_matches(lower, by_lower_case, n=1)
    return Suggestion.of(word, by_lower_case[close[0]]) if close else None


def printable(text: str) -> str:
    """Text for one line of a terminal: no line end or escape code is left in it."""
    text = text.replace("\t", "    ")
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else "\ufffd" for char in text)
