"""The names, comments and attributes of a binary schema, none of them trusted."""

import re
from collections.abc import Container
from typing import Any

from fbsgen.diagnostics import LINE_END, Source, Span, fault
from fbsgen.frontend import syntax
from fbsgen.frontend.limits import MAX_NAME_LENGTH, MAX_NESTING
from fbsgen.support import raw_string

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Parts of a buffer can be shared, so a small file could stand for a huge schema.
# So each string that is read uses up some of a budget, which grows with the file's
# size. A file that shares nothing never runs out.
_BUDGET_PER_BYTE = 8
_PRICE_OF_A_STRING = 32


class Texts:
    """Reads the strings of one file. Each `reader` is one of its tables."""

    def __init__(self, file_name: str, size: int) -> None:
        self._file_name = file_name
        self._budget = size * _BUDGET_PER_BYTE
        self.whole_file = self._span("")

    def text(self, reader: Any, field: str, span: Span) -> str:
        try:
            return self._paid_for(raw_string(reader, field) or b"").decode()
        except UnicodeError:
            raise fault(span, f"a stored {field} is not valid UTF-8") from None

    def full_name(self, reader: Any) -> syntax.Name:
        """The name of a type or service, with its namespace."""
        full_name = self.text(reader, "name", self.whole_file)
        namespace = full_name.rpartition(".")[0]
        _check_length(namespace, self.whole_file)
        if namespace.count(".") >= MAX_NESTING:
            message = f"a namespace nests past the limit of {MAX_NESTING}"
            raise fault(self.whole_file, message)
        for part in full_name.split("."):
            _check_name(part, self.whole_file)
        return syntax.Name(full_name, self._span(full_name))

    def inner_name(self, reader: Any, owner: Span) -> syntax.Name:
        """The name of a field, member or call."""
        name = self.text(reader, "name", owner)
        _check_name(name, owner)
        return syntax.Name(name, self._span(f"{owner.source.text}.{name}"))

    def known_name(self, reader: Any, known: Container[str]) -> str | None:
        """The reader's name if it is a known one. This uses up none of the budget."""
        name = (raw_string(reader, "name") or b"").decode(errors="replace")
        return name if name in known else None

    def doc(self, reader: Any) -> tuple[str, ...]:
        """The doc comment as the parser would give it: valid text, split into lines."""
        lines = []
        for index in range(len(reader.doc)):
            data = self._paid_for(raw_string(reader, "doc", index=index) or b"")
            lines += LINE_END.split(data.decode(errors="replace"))
        return tuple(lines)

    def attributes(self, reader: Any, span: Span) -> dict[str, str]:
        found: dict[str, str] = {}
        for attribute in reader.attributes:
            name = self.text(attribute, "name", span)
            _check_length(name, span)
            found.setdefault(name, self.text(attribute, "value", span))
        return found

    def _paid_for(self, data: bytes) -> bytes:
        self._budget -= len(data) + _PRICE_OF_A_STRING
        if self._budget < 0:
            message = "its parts are shared too often for a file of this size"
            raise fault(self.whole_file, message)
        return data

    def _span(self, item: str) -> Span:
        return Span(Source(self._file_name, item, is_binary=True), 0, 0)


def _check_name(name: str, span: Span) -> None:
    _check_length(name, span)
    if not _NAME.fullmatch(name):
        raise fault(span, f"{name[:40]!r} is not a valid name")


def _check_length(name: str, span: Span) -> None:
    if len(name) > MAX_NAME_LENGTH:
        raise fault(span, f"a name is past the limit of {MAX_NAME_LENGTH} characters")
