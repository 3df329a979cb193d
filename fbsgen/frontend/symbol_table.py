"""Tables of names, and a log that can take back what was added to them."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

T = TypeVar("T")


class UndoLog:
    """The entries that were added to some symbol tables, oldest first."""

    def __init__(self) -> None:
        self._added: list[tuple[dict[str, Any], str]] = []

    def record(self, entries: dict[str, Any], name: str) -> None:
        self._added.append((entries, name))

    def checkpoint(self) -> int:
        return len(self._added)

    def roll_back(self, checkpoint: int) -> None:
        """Remove the entries added since then, without visiting any other."""
        while len(self._added) > checkpoint:
            entries, name = self._added.pop()
            del entries[name]


class SymbolTable(Mapping[str, T]):
    def __init__(self, log: UndoLog) -> None:
        self._log = log
        self._entries: dict[str, T] = {}

    def add(self, name: str, value: T) -> None:
        """A name that is already here keeps its first value."""
        if name not in self._entries:
            self._entries[name] = value
            self._log.record(self._entries, name)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> T:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
