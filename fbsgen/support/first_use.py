"""Makes the work that is put off until first use safe from `fork`.

A forked child has only the thread that forked. A lock that another thread held at that
moment is never released there, and so the child must never wait for one.
"""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from types import FrameType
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


# The modules that the program itself was importing at the last fork.
_not_ours: set[str] = set()


def _import_locks() -> dict[str, Any]:
    """Python's lock for each module that is being imported, as a weak reference.

    It does not reset these in a child, and has no public way to reach them.
    """
    return getattr(sys.modules.get("_frozen_importlib"), "_module_locks", {})


def _owners() -> dict[str, Any]:
    """The id of the thread that holds each import lock, or None if it is free."""
    locks = _import_locks().copy().items()
    return {name: getattr(reference(), "owner", None) for name, reference in locks}


def _is_in_this_package(frame: FrameType | None) -> bool:
    while frame:
        if f"{frame.f_globals.get('__name__')}.".startswith(f"{__package__}."):
            return True
        frame = frame.f_back
    return False


def _note_the_programs_imports() -> None:
    """Runs before a fork, as the child cannot see what the other threads were doing."""
    global _not_ours
    owners = _owners()
    frames = sys._current_frames() if owners else {}
    _not_ours = {
        name
        for name, owner in owners.items()
        if owner in frames and not _is_in_this_package(frames[owner])
    }


def _forget_our_unfinished_imports() -> None:
    """Let a forked child import again what another thread's first call was importing."""
    for name, owner in _owners().items():
        if owner != get_ident() and name not in _not_ours:
            _import_locks().pop(name, None)
            spec = getattr(sys.modules.get(name), "__spec__", None)
            if getattr(spec, "_initializing", False):
                del sys.modules[name]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_note_the_programs_imports, after_in_child=_forget_our_unfinished_imports
    )
