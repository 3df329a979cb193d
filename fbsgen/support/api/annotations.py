"""The names with which generated code tells type checkers what a field takes.

A checker sees the precise definitions. At run time each name is the cheapest thing
that still gives `typing.get_type_hints` a meaningful answer.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex

ABSENT: Any = None
"""None, as the default of a `Holds`. A checker would refuse a plain None there."""

if TYPE_CHECKING:
    from array import array
    from typing import Generic, Protocol, TypeAlias, TypeVar

    Held = TypeVar("Held")
    Taken = TypeVar("Taken")

    class Holds(Generic[Held, Taken]):
        """A field that reads as `Held`, and may also be given a `Taken`."""

        def __get__(self, obj: object, owner: object = None) -> Held: ...

        def __set__(self, obj: object, value: Held | Taken) -> None: ...

    class _NumpyArray(Protocol):
        @property
        def dtype(self) -> object: ...

        def __len__(self) -> int: ...

    class _NumpyBool(Protocol):
        def item(self) -> bool: ...

    Bools: TypeAlias = Iterable[SupportsIndex | _NumpyBool]
    Enums: TypeAlias = Iterable[Taken] | _NumpyArray | array[int] | memoryview | bytes
    Structs: TypeAlias = Iterable[Taken] | _NumpyArray
else:

    class Holds:
        def __class_getitem__(cls, types):
            return types[0]

    Bools = Iterable[bool]
    Enums = Structs = Iterable

# NumPy's numbers are not subclasses of `int` and `float`.
Ints = Iterable[SupportsIndex]
Floats = Iterable[SupportsFloat]


def required() -> Any:
    """Stands in place of a default, for a field that checkers insist on.

    At run time the field may be left out, and has its usual default.
    """
    return required


def held_type(annotation: str) -> str:
    """The text of a field's annotation, without the `Holds` around it.

    The first argument of `Holds` never has a comma in it.
    """
    _, holds, arguments = annotation.partition(".Holds[")
    return arguments.partition(",")[0] if holds else annotation
