"""Helps to test programs that use generated classes.

The names listed here are public. Every submodule is internal.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

__all__ = ["differences", "objects"]

_Object = TypeVar("_Object")

# Both functions import late, because every pytest run loads this package's plugin.


def objects(
    cls: type[_Object], /, **strategies: SearchStrategy[object]
) -> SearchStrategy[_Object]:
    """A Hypothesis strategy for valid objects of a `T` class.

    Each one packs, verifies, and unpacks to an equal object. A keyword gives the
    strategy for that field of the outermost object, whose values are used as they are.
    """
    try:
        from fbsgen.testing.strategies import objects_of
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "hypothesis":
            raise
        problem = "objects() needs Hypothesis: pip install 'fbsgen[testing]'"
        raise ModuleNotFoundError(problem, name="hypothesis") from None
    return objects_of(cls, strategies)


def differences(a: object, b: object, /) -> list[str]:
    """Say where two objects or readers differ, as in `Monster.hp: 3 != 5`.

    The list is empty exactly when `a == b`. It stays short, however much differs.
    """
    from fbsgen.testing.comparison import list_differences

    return list_differences(a, b)
