"""What a pickle or a copy holds of an object.

A state has one of two forms. Stored pickles have both, so both must stay readable:

- Python's own, which is the `__dict__` or None, and then a dict of the slots.
- The compact one, which is a string of the fields' names with spaces between them, and
  then their values. A pickle stores that string once for all the objects of a class.
  Only an instance of the generated class itself has this form, and only without a mark.
"""

import copy
import copyreg
from functools import cache
from typing import Any

from ..descriptors import CompoundType, TableType
from ..errors import DataLossError


def for_storing(obj: Any, reduced: Any) -> Any:
    """Improve on what Python's own `__reduce_ex__` has returned."""
    state = reduced[2] if len(reduced) > 2 else None
    if type(state) is not tuple or len(state) != 2 or type(state[1]) is not dict:
        return reduced
    compound, (attributes, slots) = obj._descriptor, state
    # A memoryview cannot be pickled, so store what `copy=True` would give.
    if memoryview in map(type, slots.values()):
        slots.update({name: _owned(value) for name, value in slots.items()})
    cls = compound.object_class
    if type(obj) is not cls or attributes or slots.get("_lost") or any(reduced[3:]):
        return reduced
    # A slot may be empty, or a program's own `__getstate__` may have chosen others.
    names = cls.__slots__
    if len(slots) - ("_lost" in slots) != len(names):
        return reduced
    try:
        return *reduced[:2], (_names(compound), *map(slots.__getitem__, names))
    except KeyError:
        return reduced


def _owned(value: Any) -> Any:
    if type(value) is not memoryview:
        return value
    return value.tobytes() if value.format == "B" else value.tolist()


@cache
def _names(compound: CompoundType) -> str:
    return " ".join(compound.object_class.__slots__)


def expanded(obj: Any, state: Any) -> Any:
    """A state in Python's own form, if it was in the compact one."""
    if type(state) is not tuple or not state or type(state[0]) is not str:
        return state
    slots = dict(zip(state[0].split(), state[1:], strict=True))
    if isinstance(obj._descriptor, TableType):
        slots["_lost"] = None
    return None, slots


def restore(obj: Any, state: Any) -> None:
    compound = obj._descriptor
    is_compact = type(state) is tuple and state[:1] == (_names(compound),)
    if is_compact and type(obj) is compound.object_class:
        for name, value in zip(obj.__slots__, state[1:], strict=True):
            setattr(obj, name, value)
        if isinstance(compound, TableType):
            obj._lost = None
    else:
        _restore_by_name(obj, expanded(obj, state))


def _restore_by_name(obj: Any, state: Any) -> None:
    attributes, slots = state if type(state) is tuple else (state, {})
    if attributes:
        vars(obj).update(attributes)
    cls = type(obj)
    for name, value in slots.items():
        if hasattr(cls, name):
            setattr(obj, name, value)
        elif value is not None:
            _check_deprecated(obj._descriptor, name)
    is_generated = cls is obj._descriptor.object_class
    if not (is_generated and all(map(slots.__contains__, cls.__slots__))):
        fill_defaults(obj)


def copied(obj: Any, memo: dict[int, Any] | None) -> Any:
    """The copy that `copy` would make if objects had no methods for it.

    It is deep if there is a `memo`. A subclass's own way of pickling applies.
    """
    reduce = copyreg.dispatch_table.get(type(obj))
    reduced = reduce(obj) if reduce else obj.__reduce_ex__(4)
    if isinstance(reduced, str):
        return obj
    return copy._reconstruct(obj, memo, *reduced)  # type: ignore[attr-defined]


def fill_defaults(obj: Any) -> None:
    """Give each field that has no value its default."""
    import dataclasses

    for field in dataclasses.fields(type(obj)):
        if hasattr(obj, field.name):
            continue
        if field.default_factory is not dataclasses.MISSING:
            setattr(obj, field.name, field.default_factory())
        elif field.default is not dataclasses.MISSING:
            setattr(obj, field.name, field.default)


def _check_deprecated(compound: Any, name: str) -> None:
    """Refuse a pickled field that the object lacks, unless the schema has retired it."""

    def letters(spelling: str) -> str:
        # The pickle has Python's spelling of the name, and `deprecated` the schema's.
        return spelling.replace("_", "").lower()

    if letters(name) not in map(letters, getattr(compound, "deprecated", {}).values()):
        problem = f"the pickle has the field {name!r}, which is not in the schema"
        remedy = "Generate from the schema of the program that pickled it."
        raise DataLossError(problem, compound.label, remedy)
