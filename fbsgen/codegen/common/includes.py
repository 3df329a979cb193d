"""Following includes from file to file."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from fbsgen import ir

Node = TypeVar("Node")


def reachable(
    starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]
) -> dict[Node, Node]:
    """The starts and all that they lead to, each with a start that leads to it."""
    origins = {node: node for node in starts}
    waiting = list(origins)
    while waiting:
        node = waiting.pop()
        for found in neighbours(node):
            if found not in origins:
                origins[found] = origins[node]
                waiting.append(found)
    return origins


def files_of(schema: ir.Schema, entry: ir.File) -> list[ir.File]:
    """The entry and all that it includes, however indirectly, in the schema's order."""
    reached = reachable([entry.path], lambda path: schema.files[path].includes)
    return [file for path, file in schema.files.items() if path in reached]
