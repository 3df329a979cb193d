"""Draws valid objects from the descriptors of their classes.

A schema may be recursive, or have hundreds of tables, while Hypothesis needs examples
that are small. So each object has an allowance of values. Once that is spent, only what
the schema requires is drawn.
"""

import copy
import dataclasses
import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import cycle, islice
from typing import Any

from hypothesis import strategies as st

from fbsgen.testing.heights import heights_from, held_types, is_list
from fbsgen.testing.kinds import is_compound, is_generated, is_struct, is_vector
from fbsgen.testing.leaves import BYTES, FLEXBUFFERS, TEXT, leaves, mapped

# Roughly the most values that one object is given.
_ALLOWANCE = 200
# Tables nest deeper than this only where the schema requires it.
_MAX_CHOSEN_DEPTH = 10
# The default of `verify`'s `max_depth`.
_MAX_DEPTH = 64
# The most tables, structs or union members in one vector.
_MAX_ELEMENTS = 6
# An array that is longer than this repeats its elements.
_MAX_DISTINCT = 16
# In a table with more optional fields than this, only some are considered each time.
_MAX_OPTIONAL = 64

_BOOLEANS = st.booleans()
_ABSENT = st.none()

_Strategy = st.SearchStrategy[Any]


def objects_of(cls: Any, given: Mapping[str, _Strategy]) -> _Strategy:
    _check_arguments(cls, given)
    schema = _Schema(cls._descriptor)

    @st.composite
    def objects(draw: st.DrawFn) -> Any:
        values = {name: draw(strategy) for name, strategy in given.items()}
        drawing = _Drawing(schema, draw)
        return cls(**drawing.fields(cls._descriptor, values, _Room(1, 0)))

    return objects()


def _check_arguments(cls: Any, given: Mapping[str, object]) -> None:
    if not is_generated(cls):
        raise TypeError(f"objects() takes a generated T class, got {cls!r}")
    compound = cls._descriptor
    if not issubclass(cls, compound.object_class):
        wanted = compound.object_class.__name__
        raise TypeError(f"objects() takes {wanted}, not the reader {cls.__name__}")
    names = {field.name for field in dataclasses.fields(cls) if field.init}
    for name, strategy in given.items():
        if name not in names:
            raise TypeError(f"{cls.__name__} has no field {name!r}")
        if not isinstance(strategy, st.SearchStrategy):
            found = type(strategy).__name__
            problem = f"expected a strategy, such as just(value), got {found}"
            raise TypeError(f"{compound.label}.{name}: {problem}")
    for field in compound.fields:
        tag = field.tag_field
        if tag and tag.name in given and field.name not in given:
            raise TypeError(f"{tag.label} needs a strategy for {field.name} too")


class _Schema:
    """What all the draws of one strategy share."""

    def __init__(self, root: Any) -> None:
        self.heights = heights_from(root)
        height = self.heights.get(root, 0)
        if height > _MAX_DEPTH:
            how = "without end" if height == math.inf else f"over {_MAX_DEPTH} deep"
            problem = f"its required fields nest {how}, or need an empty union"
            raise ValueError(f"no {root.label} is valid: {problem}")
        self._leaves: dict[tuple[Any, bool], _Strategy] = {}
        # Hypothesis loads its Unicode tables now, rather than in a draw that it times.
        TEXT.validate()

    def leaf_field(self, field: Any, is_optional: bool) -> _Strategy:
        """The values of a field that holds no table, struct or union."""
        if (field, is_optional) not in self._leaves:
            values = leaves(field.element)
            if field.is_bytes:
                values = FLEXBUFFERS if field.flexbuffer else BYTES
            elif is_vector(field):
                values = st.lists(values)
            self._leaves[field, is_optional] = (
                _ABSENT | values if is_optional else values
            )
        return self._leaves[field, is_optional]


@dataclasses.dataclass(frozen=True)
class _Room:
    """How deep a table lies, and how much allowance it must leave for those after it."""

    depth: int
    reserve: int


def _as_unit(function: Callable[[], Any]) -> _Strategy:
    """Group a function's draws, so that shrinking can drop or simplify them as one."""
    return mapped(_ABSENT, lambda _: function())


class _Drawing:
    """Draws one object, and keeps count of its allowance."""

    def __init__(self, schema: _Schema, draw: st.DrawFn) -> None:
        self._schema, self._draw = schema, draw
        self._left = _ALLOWANCE

    def fields(
        self, compound: Any, given: dict[str, Any], room: _Room
    ) -> dict[str, Any]:
        """The arguments of a compound's class: those given, and the others drawn."""
        values = dict(given)
        fields = [f for f in compound.fields if not (f.is_tag or f.name in given)]
        if is_struct(compound):
            return values | {f.name: self._struct_field(f, room) for f in fields}
        needed = [field for field in fields if field.required or field.key]
        optional = [field for field in fields if not (field.required or field.key)]
        # Optional fields go first, as large required ones could leave them no allowance.
        for field in self._considered(optional, room):
            if (value := self._table_field(field, room, True)) is not None:
                values |= _arguments(field, value)
        for field in needed:
            values |= _arguments(field, self._table_field(field, room, False))
        return values

    def _considered(self, optional: list[Any], room: _Room) -> list[Any]:
        if self._spare(room) <= 0:
            return []
        if len(optional) <= _MAX_OPTIONAL:
            return optional
        chosen = st.lists(st.integers(0, len(optional) - 1), max_size=_MAX_OPTIONAL)
        return [optional[index] for index in dict.fromkeys(self._draw(chosen))]

    def _spare(self, room: _Room) -> int:
        return self._left - room.reserve

    def _table_field(self, field: Any, room: _Room, is_optional: bool) -> Any:
        """A field's value, or None to leave it out. A union's has its tag with it."""
        self._left -= 1
        if not (field.tag_field or field.nested or is_compound(field.element)):
            value = self._draw(self._schema.leaf_field(field, is_optional))
            self._left -= len(value) if type(value) is list else 0
            return value
        if is_optional:
            return self._draw(_as_unit(partial(self._optional, field, room)))
        return self._children(field, room)

    def _optional(self, field: Any, room: _Room) -> Any:
        # The choice is drawn even if it has no effect. Shrinking frees some allowance,
        # and the later draws should keep their meaning then.
        is_wanted = self._draw(_BOOLEANS)
        is_possible = is_list(field) or any(
            self._fits(held, room) for held in held_types(field)
        )
        return self._children(field, room) if is_wanted and is_possible else None

    def _fits(self, element: Any, room: _Room) -> bool:
        """Whether there is room for a value that the schema does not require."""
        height = self._schema.heights.get(element, 0)
        is_too_deep = (
            room.depth >= _MAX_CHOSEN_DEPTH or room.depth + height > _MAX_DEPTH
        )
        return self._spare(room) > 0 and not (height and is_too_deep)

    def _children(self, field: Any, room: _Room) -> Any:
        """The value of a field that holds tables, structs or union members."""
        # A third of what is left is kept back, so that later fields get their turn.
        room = _Room(room.depth, room.reserve + max(self._spare(room), 0) // 3)
        child = partial(self._child, field, room)
        if not is_list(field):
            return child()
        if not any(self._fits(held, room) for held in held_types(field)):
            return []
        elements = self._draw(st.lists(_as_unit(child), max_size=_MAX_ELEMENTS))
        if field.tag_field or not field.element.key:
            return elements
        # Packing sorts by key, so only a sorted vector equals the one that is read back.
        name = field.element.key.name
        by_key = {_ordering(getattr(each, name)): each for each in elements}
        return [by_key[key] for key in sorted(by_key)]

    def _child(self, field: Any, room: _Room) -> Any:
        if field.nested:
            return self._value(field.nested, room).to_bytes()
        if not field.tag_field:
            return self._value(field.element, room)
        members = field.union.members
        tags = [tag for tag, member in members.items() if self._fits(member, room)]
        if not tags:
            # The lowest member leads out of any recursion.
            tags = [min(members, key=lambda n: self._schema.heights.get(members[n], 0))]
        tag = tags[self._draw(st.integers(0, len(tags) - 1))]
        return field.union.tags.members[tag], self._value(members[tag], room)

    def _value(self, element: Any, room: _Room) -> Any:
        self._left -= 1
        if not is_compound(element):
            return self._draw(leaves(element))
        inner = _Room(room.depth + 1, room.reserve)
        return element.object_class(**self.fields(element, {}, inner))

    def _struct_field(self, field: Any, room: _Room) -> Any:
        if not field.length:
            return self._struct_element(field, room)
        count = min(field.length, _MAX_DISTINCT)
        distinct = [self._struct_element(field, room) for _ in range(count)]
        repeats = islice(cycle(distinct), field.length - count)
        is_mutable = is_struct(field.element)
        return [*distinct, *(map(copy.deepcopy, repeats) if is_mutable else repeats)]

    def _struct_element(self, field: Any, room: _Room) -> Any:
        # All of a struct's fields are required, so they may overdraw the allowance.
        # Even that has an end, as a struct can hold thousands of numbers.
        if self._left < -_ALLOWANCE:
            element = field.element
            return element.object_class() if is_struct(element) else element.zero
        if is_struct(field.element):
            return self._value(field.element, room)
        self._left -= 1
        return self._draw(self._schema.leaf_field(field, False))


def _arguments(field: Any, value: Any) -> dict[str, Any]:
    """A drawn value as keyword arguments. Few objects have a field for a union's tag."""
    if not field.tag_field:
        return {field.name: value}
    if is_vector(field):
        value = [tag for tag, _ in value], [member for _, member in value]
    tag, member = value
    has_tag = field.tag_field in field.owner._descriptor.object_fields
    return {field.name: member} | ({field.tag_field.name: tag} if has_tag else {})


def _ordering(key: Any) -> Any:
    """A key in a form that sorts as packing does, with NaN after every number.

    Strings are left as they are, as code points sort like their UTF-8 bytes.
    """
    if is_generated(type(key)):
        key = [getattr(key, field.name) for field in key._descriptor.fields]
    if isinstance(key, list):
        return tuple(map(_ordering, key))
    if isinstance(key, float):
        return (math.inf, 0) if math.isnan(key) else (key,)
    return key
