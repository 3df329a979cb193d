"""Stored pickles of flags name this function, so it must keep its path."""

from typing import Any


def _member(cls: Any, number: int) -> Any:
    return cls._descriptor.members[number]
