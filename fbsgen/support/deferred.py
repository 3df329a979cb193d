"""Keeps importing quick, by leaving a module until something in it is needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Deferred:
    """Stands for the module that `load` imports. `known` are names that need no load.

    An import statement in a function stays visible to tools that freeze an app.
    """

    def __init__(self, load: Callable[[], object], **known: object) -> None:
        vars(self).update(known, _load=load)

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(self._load(), name)
        return found
