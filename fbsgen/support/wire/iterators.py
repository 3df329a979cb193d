"""Keeps the values of an iterator that an object holds, as it gives them only once."""

from collections.abc import Iterable, Iterator, Mapping, MappingView, Sequence
from collections.abc import Set as AbstractSet
from typing import Any, NoReturn

from ..bad_values import bad_value
from ..descriptors import SINGLE, CompoundType, Field
from .inputs import as_list

_USUAL = frozenset({list, tuple, bytes, memoryview, type(None)})
_LASTING = (Sequence, AbstractSet, Mapping, MappingView)


class _UsedUp:
    """Takes an iterator's place while it is read, and stays there if it fails."""

    def __init__(self, label: str) -> None:
        self._label = label

    def __iter__(self) -> NoReturn:
        problem = "its iterator was not read to the end, so assign the values again"
        raise bad_value("missing", self._label, problem)


def failing(error: Exception) -> Iterator[Any]:
    """An iterator that raises this error when it is first read."""
    yield from ()
    raise error


def keep_all(obj: object, compound: CompoundType) -> None:
    """Make all of an object's own vectors and arrays last."""
    for field in compound.object_fields:
        if field.shape is not SINGLE:
            lasting(obj, field, getattr(obj, field.name, None))


def lasting(obj: object, field: Field, values: Any) -> Any:
    """The `values` of an object's vector or array, in a form that can be read again.

    If reading uses them up, the object gets a list of them in their place.
    """
    if type(values) in _USUAL or not _may_run_out(values):
        return values
    is_iterator = isinstance(values, Iterator)
    # A subclass's property may make a new iterator each time, which needs no keeping.
    if is_iterator and getattr(obj, field.name) is not values:
        return values
    kept: Any = _UsedUp(field.label)
    if is_iterator:
        object.__setattr__(obj, field.name, kept)
    try:
        kept = as_list(field, values, ordered=field.is_inline)
    finally:
        # A wrapper, such as a progress bar, hides whether an iterator lies behind it.
        if is_iterator or kept and _has_run_out(values):
            object.__setattr__(obj, field.name, kept)
    return kept


def _may_run_out(values: object) -> bool:
    if isinstance(values, Iterator):
        return True
    is_array = hasattr(values, "__array__")
    return isinstance(values, Iterable) and not (
        is_array or isinstance(values, _LASTING)
    )


def _has_run_out(values: Iterable[Any]) -> bool:
    try:
        return not any(True for _ in values)
    except (TypeError, ValueError):
        return False
