"""Bit flags that 0.1.0 and 0.2.0 pickled name this function, so it cannot move."""

from typing import Any


def _member(cls: Any, number: int) -> Any:
    return cls._descriptor.members[number]
