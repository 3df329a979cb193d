"""Keeps importing quick, by leaving a module until something in it is needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Deferred:
    """Stands for the module that `load` imports when an attribute is first used.

    `known` are attributes that can be given without importing it. `load` is a function
    and not a module's name, because tools that freeze an app look for import statements.
    """

    def __init__(self, load: Callable[[], object], **known: object) -> None:
        vars(self).update(known, _load=load)

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(self._load(), name)
        return found
