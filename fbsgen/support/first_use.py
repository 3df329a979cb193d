"""Makes the work that is put off until first use safe from `fork`.

A forked child has only the thread that forked. A lock that another thread held at that
moment is never released there, and so the child must never wait for one.
"""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property:
        """Like the standard one, which takes a lock before Python 3.12.

        Several threads may compute the value, but all get the first that is stored.
        """

        def __init__(self, compute: Any) -> None:
            self._compute, self.__doc__ = compute, compute.__doc__

        def __set_name__(self, owner: type, name: str) -> None:
            self._name = name

        def __get__(self, obj: Any, owner: type | None = None) -> Any:
            if obj is None:
                return self
            return vars(obj).setdefault(self._name, self._compute(obj))


def _forget_unfinished_imports() -> None:
    """Let a forked child import again what other threads were importing.

    A first call imports the modules that it needs. Python holds a lock for each module
    meanwhile, does not reset those in a child, and has no public way to reach them.
    """
    locks = getattr(sys.modules.get("_frozen_importlib"), "_module_locks", {})
    for name, reference in list(locks.items()):
        if getattr(reference(), "owner", None) != get_ident():
            locks.pop(name, None)
            spec = getattr(sys.modules.get(name), "__spec__", None)
            if getattr(spec, "_initializing", False):
                del sys.modules[name]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_unfinished_imports)
