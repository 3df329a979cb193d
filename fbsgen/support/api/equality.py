"""Compares objects by the values that they would store."""

import math
from collections.abc import Callable, Iterator, Sized
from functools import cache
from itertools import zip_longest
from typing import Any

from ..descriptors import SINGLE, CompoundType, Field, Scalar, TableType, UnionType
from ..engine import ReaderBase
from ..pure.marks import Lack, ignoring_marks
from ..pure.pack_scalars import encode_scalars
from ..pure.pack_unions import current_tags, implied_tag
from ..wire.builder import PACK_ERRORS
from ..wire.inputs import as_list
from ..wire.iterators import lasting
from ..wire.scalars import checked

# Takes a field and two of its values, neither of them None.
_Comparison = Callable[[Field, Any, Any], Any]


def same_object(compound: CompoundType, one: object, other: object) -> bool:
    for field, same, holds_tag in _comparisons(compound):
        left, right = getattr(one, field.name), getattr(other, field.name)
        if field.shape is not SINGLE and left is not right:
            left, right = _vector(one, field), _vector(other, field)
        if holds_tag and _tags(field, one) != _tags(field, other):
            return False
        if left is right:
            continue
        if left is None or right is None or not same(field, left, right):
            return False
    return True


def same_data(one: Any, other: Any) -> bool:
    """Compare two readers as their objects, and by the tags of their unknown members."""
    left, right = one.unpack(), other.unpack()
    return left == right and [*_unknown_members(left)] == [*_unknown_members(right)]


def _unknown_members(root: Any) -> Iterator[tuple[int, Lack]]:
    """Each union member that the objects lack, with its object's place in the walk."""
    tables = [root] if isinstance(root._descriptor, TableType) else []
    for place, obj in enumerate(tables):
        if obj._lost:
            yield from ((place, lack) for lack in obj._lost if lack[0] == "member")
        for field in _fields_with_tables(obj._descriptor):
            value = getattr(obj, field.name)
            values = value if type(value) is list else [value]
            tables += (child for child in values if hasattr(child, "_lost"))


@cache
def _fields_with_tables(table: TableType) -> list[Field]:
    return [f for f in table.fields if isinstance(f.element, TableType | UnionType)]


@cache
def _comparisons(compound: CompoundType) -> list[tuple[Field, _Comparison, bool]]:
    """Each field but the tags, what compares it, and whether the object has its tag."""
    held = set(compound.object_fields)
    fields = (field for field in compound.fields if not field.is_tag)
    return [(field, _comparison(field), field.tag_field in held) for field in fields]


def _comparison(field: Field) -> _Comparison:
    is_scalar = isinstance(field.element, Scalar)
    if field.nested:
        return _same_nested
    if field.shape is not SINGLE:
        return _same_numbers if is_scalar else _same_elements
    if is_scalar:
        return lambda field, left, right: _same_number(field.scalar, left, right)
    return lambda field, left, right: _owned(left) == _owned(right)


def _vector(obj: object, field: Field) -> Any:
    """A vector or an array, which can be read again, or None if none would be stored."""
    values = getattr(obj, field.name)
    if values is not None and type(values) is not list:
        values = lasting(obj, field, values)
    is_empty = field.holds_buffer and isinstance(values, Sized) and not len(values)
    return None if is_empty else values


def _owned(value: Any) -> Any:
    """Unpack a reader, so that it compares like its object."""
    is_reader = isinstance(value, ReaderBase)
    return value.unpack(copy=False) if is_reader else value


def _same_number(scalar: Scalar[Any], left: Any, right: Any) -> bool:
    """Floats are compared as they would be stored, and NaN equals NaN."""
    if type(left) is type(right) is float and left == right:
        return True
    if scalar.is_float:
        try:
            stored = [scalar.pack(checked(scalar, v, "")) for v in (left, right)]
            left, right = (scalar.read(data, 0)[0] for data in stored)
        except PACK_ERRORS:
            return bool(left == right)
        if math.isnan(left):
            return math.isnan(right)
    return bool(left == right)


def _same_numbers(field: Field, left: Any, right: Any) -> bool:
    if type(left) is type(right) and type(left) in (list, bytes) and left == right:
        return True
    scalar = field.scalar
    try:
        stored = (encode_scalars(field, values) for values in (left, right))
        left, right = (memoryview(data).cast(scalar.code) for data in stored)
    except (TypeError, ValueError):
        return False
    return left == right or (
        len(left) == len(right)
        and all(_same_number(scalar, *pair) for pair in zip(left, right, strict=True))
    )


def _same_nested(field: Field, left: Any, right: Any) -> bool:
    """A nested buffer may be given as an object, which is compared by its bytes."""
    with ignoring_marks():
        return _same_numbers(field, left, right)


def _same_elements(field: Field, left: Any, right: Any) -> bool:
    try:
        one, other = (list(map(_owned, as_list(field, v))) for v in (left, right))
        return one == other
    except (TypeError, ValueError):
        return False


def _tags(field: Field, obj: object) -> list[int | None]:
    """A union's tags, with None replaced by the tag that the value implies."""
    assert field.tag_field
    is_vector = field.shape is not SINGLE
    given, value = (
        _vector(obj, half) if is_vector else getattr(obj, half.name)
        for half in (field.tag_field, field)
    )
    given = current_tags(field, value, given)
    values = [] if value is None else as_list(field, value) if is_vector else [value]
    tags = [] if given is None else list(given) if is_vector else [given]
    pairs = zip_longest(tags, values)
    return [implied_tag(field.union, v) if tag is None else tag for tag, v in pairs]
