"""What the native engine had read when it met a fault, or a form that it lacks.

The Python engine then takes over, and words the error. It passes over these parts, as
reading a large input again would take it many times as long.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from ...descriptors import Field

# For `from_dict`: a vector's field, the given sequence, and its first elements as read.
ReadVector: TypeAlias = tuple[Field, Any, list[Any]]


class Part(NamedTuple):
    """The text from `start` to `end`, which is read as `value`.

    It is a whole table or struct if `length` is -1. Otherwise it is the opening bracket
    of an array and that many elements, and another element follows it.
    """

    start: int
    end: int
    value: Any
    length: int


class Resumed(list[Any]):
    """An array whose first elements need no reading, as `head` has their results."""

    def __init__(self, head: Sequence[Any], rest: Iterable[Any] = ()) -> None:
        super().__init__(head)
        self.extend(rest)
        self.head = head


def by_start(text: str, parts: Sequence[Any]) -> dict[int, Part]:
    """The outermost parts, with their offsets in UTF-8 turned into indexes of the text."""
    data = text.encode() if parts and not text.isascii() else None
    found, offset, index = {}, 0, 0

    def characters(start: int, end: int) -> int:
        return len(data[start:end].decode()) if data else end - start

    for start, end, value, length in sorted(parts, key=lambda part: part[0]):
        if start >= offset:
            first = index + characters(offset, start)
            offset, index = end, first + characters(start, end)
            found[first] = Part(first, index, value, length)
    return found
