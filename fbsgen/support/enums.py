"""Stored pickles of bit flags name this function, so it cannot move or be renamed."""

from typing import Any


def _member(cls: Any, number: int) -> Any:
    return cls._descriptor.members[number]
