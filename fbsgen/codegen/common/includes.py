"""Following includes from file to file."""

from collections.abc import Callable, Iterable
from pathlib import Path

from fbsgen import ir


def reachable(
    starts: Iterable[Path], neighbours: Callable[[Path], Iterable[Path]]
) -> dict[Path, Path]:
    """The starts and all that they lead to, each with a start that leads to it."""
    origins = {path: path for path in starts}
    waiting = list(origins)
    while waiting:
        path = waiting.pop()
        for found in neighbours(path):
            if found not in origins:
                origins[found] = origins[path]
                waiting.append(found)
    return origins


def files_of(schema: ir.Schema, entry: ir.File) -> list[ir.File]:
    """The entry and all that it includes, however indirectly, in the schema's order."""
    reached = reachable([entry.path], lambda path: schema.files[path].includes)
    return [file for path, file in schema.files.items() if path in reached]
