"""Other generated modules."""

import importlib
from collections.abc import Callable
from typing import Any

# For a module that no import statement can name.
_import_module = importlib.import_module


class _Imports:
    """Imports each name on first use, so that modules can refer to each other."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        found = None if name.startswith("_") else self._find(name)
        if found is None:
            raise AttributeError(name)
        setattr(self, name, found)
        return found
