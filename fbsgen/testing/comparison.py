"""Finds where two objects or readers differ.

No rule of equality is repeated here. To learn whether two values of a field are the
same, each is put into an otherwise empty object, and the objects' own `==` decides.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeAlias

from fbsgen.support.errors import too_deep
from fbsgen.support.paths import Path, path_text
from fbsgen.testing.brief import brief, brief_pair
from fbsgen.testing.kinds import is_generated, is_reader, is_scalar, is_table, is_vector

_MAX_LINES = 50
# The most elements of one vector that are reported.
_MAX_ELEMENTS = 10
# Equal parts of a vector are passed over this many elements at a time.
_CHUNK = 1024

_Lines: TypeAlias = Iterator[str]


def list_differences(a: Any, b: Any) -> list[str]:
    for value in (a, b):
        if not is_generated(type(value)):
            found = type(value).__name__
            raise TypeError(f"differences() takes objects or readers, got {found}")
    if a == b:
        return []
    try:
        lines = list(islice(_roots(a, b), _MAX_LINES + 1))
    except RecursionError:
        raise too_deep(a._descriptor.label) from None
    if len(lines) > _MAX_LINES:
        lines[-1] = "... and more"
    return lines


def _line(path: Path, text: str) -> str:
    return f"{path_text(path)}: {text}"


def _or_else(lines: _Lines, fallback: _Lines) -> _Lines:
    """The lines or, if there are none, those of a coarser comparison."""
    first = next(lines, None)
    if first is None:
        yield from fallback
    else:
        yield first
        yield from lines


def _roots(a: Any, b: Any) -> _Lines:
    path = (a._descriptor.label,)
    if a._descriptor is not b._descriptor:
        yield _line(path, _classes(a, b))
        return
    left, right = _unpacked(a), _unpacked(b)
    if is_reader(a) != is_reader(b):
        kinds = ("a reader" if is_reader(value) else "an object" for value in (a, b))
        yield _line(path, " != ".join(kinds))
    elif is_reader(a) and left == right:
        yield from _unknown_members(left, right, path)
    yield from _values(left, right, path)


def _classes(left: Any, right: Any) -> str:
    """Name two classes, with their modules if that is what tells them apart."""
    classes = type(left), type(right)
    if classes[0].__name__ != classes[1].__name__:
        return " != ".join(cls.__name__ for cls in classes)
    return " != ".join(f"{cls.__module__}.{cls.__name__}" for cls in classes)


def _unpacked(value: Any) -> Any:
    return value.unpack(copy=False) if is_reader(value) else value


def _values(left: Any, right: Any, path: Path) -> _Lines:
    """Compare values that are not numbers: compounds, strings or None."""
    left, right = _unpacked(left), _unpacked(right)
    if left is right or left == right:
        return
    if not (is_generated(type(left)) and is_generated(type(right))):
        yield _line(path, brief_pair(left, right))
    elif left._descriptor is not right._descriptor:
        is_namesake = type(left).__name__ == type(right).__name__
        yield _line(path, (_classes if is_namesake else brief_pair)(left, right))
    else:
        is_explained = False
        for field in left._descriptor.fields:
            if not field.is_tag:
                for line in _field(field, left, right, path):
                    is_explained = True
                    yield line
        if not is_explained:
            # A subclass may have more fields, or its own `==`.
            problem = "though the schema's fields are equal"
            yield _line(path, f"{_classes(left, right)}, {problem}")


def _holding(field: Any, value: Any, tag: Any = None) -> Any:
    """An object that has nothing but this value of a field, and a union's tag."""
    obj = field.owner._descriptor.object_class()
    setattr(obj, field.name, value)
    if tag is not None:
        setattr(obj, field.tag_field.name, tag)
    return obj


def _same(field: Any, left: Any, right: Any) -> bool:
    return bool(_holding(field, left) == _holding(field, right))


def _stored(obj: Any, field: Any) -> Any:
    """A field's value. An iterator is replaced by a list in its object, as `==` does."""
    value = getattr(obj, field.name)
    if isinstance(value, Iterator):
        obj._keep_iterators()
    return getattr(obj, field.name) if isinstance(value, Iterator) else value


def _field(field: Any, one: Any, other: Any, path: Path) -> _Lines:
    left, right = _stored(one, field), _stored(other, field)
    inner = (*path, field.name)
    is_sequence = is_vector(field) or field.length
    if not (is_sequence or is_scalar(field.element)):
        lines = _values(left, right, inner)
    elif left is right or _same(field, left, right):
        lines = iter(())
    else:
        lines = _whole(field, left, right, inner)
        if is_sequence:
            lines = _or_else(_elements(field, left, right, inner), lines)
        if field.nested:
            lines = _or_else(_nested(field.nested, left, right, inner), lines)
    if field.tag_field in one._descriptor.object_fields:
        lines = _or_else(lines, _tags(field, one, other, path))
    return lines


def _whole(field: Any, left: Any, right: Any, path: Path) -> _Lines:
    yield _line(path, brief_pair(left, right, field.element))


def _tags(field: Any, one: Any, other: Any, path: Path) -> _Lines:
    """Compare the tags of equal union values. A tag of None is implied by its value."""
    tag = field.tag_field
    left, right = _stored(one, tag), _stored(other, tag)
    value = _stored(one, field)
    if _holding(field, value, left) != _holding(field, value, right):
        yield _line((*path, tag.name), brief_pair(left, right))


def _nested(root: Any, left: Any, right: Any, path: Path) -> _Lines:
    """Compare nested buffers by their fields, if both are valid."""
    try:
        one, other = (
            (
                value
                if is_generated(type(value))
                else root.reader_class.verify(value, check_identifier=False)
            )
            for value in (left, right)
        )
    except (TypeError, ValueError):
        return
    yield from _values(one, other, path)


def _sliceable(values: Any) -> Sequence[Any] | None:
    """The elements of a vector, without a copy if it may be large, or None."""
    if isinstance(values, list | tuple | bytes | bytearray | memoryview):
        return values
    if not isinstance(values, str):
        with suppress(TypeError, ValueError):
            view = memoryview(values)
            # A view can index only the formats that are native.
            if view.ndim == 1 and view.format in tuple("?bBhHiIlLqQfd"):
                return view
        with suppress(TypeError):
            return list(values)
    return None


def _elements(field: Any, one: Any, other: Any, path: Path) -> _Lines:
    left, right = _sliceable(one), _sliceable(other)
    if left is None or right is None:
        return
    if len(left) != len(right):
        yield _line(path, f"length {len(left)} != {len(right)}")
    indexes = _differing_indexes(field, left, right)
    for index in islice(indexes, _MAX_ELEMENTS):
        pair = left[index], right[index], (*path, index)
        yield from _whole(field, *pair) if is_scalar(field.element) else _values(*pair)
    if next(indexes, None) is not None:
        yield _line(path, "more elements differ")
    elif len(left) != len(right):
        index = min(len(left), len(right))
        sides = (
            brief(side[index], field.element) if index < len(side) else "nothing"
            for side in (left, right)
        )
        yield _line((*path, index), " != ".join(sides))


def _differing_indexes(
    field: Any, left: Sequence[Any], right: Sequence[Any]
) -> Iterator[int]:
    shared = min(len(left), len(right))
    for start in range(0, shared, _CHUNK):
        stop = min(start + _CHUNK, shared)
        if not _same(field, left[start:stop], right[start:stop]):
            for index in range(start, stop):
                if not _same(field, [left[index]], [right[index]]):
                    yield index


def _unknown_members(left: Any, right: Any, path: Path) -> _Lines:
    """Compare equal objects by the union members that their schema does not list.

    Such a member unpacks as None, but its tag counts when readers are compared.
    """
    one, other = (
        {steps: tag for kind, tag, steps in obj._lost or () if kind == "member"}
        for obj in (left, right)
    )
    for steps in one | other:
        if one.get(steps) != other.get(steps):
            tags = (side.get(steps) for side in (one, other))
            sides = (f"unknown member {tag}" if tag else "None" for tag in tags)
            yield _line((*path, *steps), " != ".join(sides))
    for field in left._descriptor.object_fields:
        if field.tag_field or is_table(field.element):
            values = getattr(left, field.name), getattr(right, field.name)
            is_many = type(values[0]) is list
            for index, pair in enumerate(zip(*values) if is_many else [values]):
                if hasattr(pair[0], "_lost"):
                    steps = (field.name, index) if is_many else (field.name,)
                    yield from _unknown_members(pair[0], pair[1], (*path, *steps))
