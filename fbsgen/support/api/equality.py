"""Compares objects by the values that they would store.

The native engine compares the usual values itself. It calls `same_field` for the others,
and `too_deep` for its error.
"""

import math
from collections.abc import Callable, Iterator, Sized
from functools import cache
from itertools import zip_longest
from typing import Any

from ..descriptors import SINGLE, CompoundType, Field, Scalar, TableType, UnionType
from ..engine import ReaderBase
from ..errors import too_deep
from ..pure.function_source import Function, attribute
from ..pure.marks import Lack, ignoring_marks
from ..pure.pack_scalars import encode_scalars
from ..pure.pack_unions import current_tags, implied_tag
from ..wire.builder import PACK_ERRORS
from ..wire.inputs import as_list
from ..wire.iterators import lasting
from ..wire.scalars import checked

__all__ = ["comparison", "same_data", "same_field", "too_deep"]


@cache
def comparison(compound: CompoundType) -> Callable[[Any, Any], bool]:
    """A function that says whether two objects of this type are equal.

    It settles the usual values itself, and leaves the others to `same_field`.
    """
    function = Function("same", ["one", "other"], same_field=same_field)
    for field in compound.fields:
        if field.is_tag:
            continue
        name = function.bind_for(field, "field", field)
        differs = f"not same_field({name}, one, other)"
        if _holds_tag(field):
            function.add_block(f"if {differs}:", "return False")
            continue
        function.add(f"left = {attribute('one', field)}")
        function.add(f"right = {attribute('other', field)}")
        differs = _quick_difference(function, field, differs)
        function.add_block(f"if left is not right and ({differs}):", "return False")
    function.add("return True")
    return function.build()


def _quick_difference(function: Function, field: Field, differs: str) -> str:
    """An expression for whether `left` and `right` differ. `differs` is the slow one."""
    element = field.element
    if field.shape is not SINGLE:
        if not isinstance(element, Scalar):
            return differs
        cls = "bytes" if field.is_bytes else "list"
    elif not isinstance(element, Scalar):
        held = getattr(element, "object_class", str)
        cls = function.bind_for(field, "class", held)
        return f"not left == right if type(left) is type(right) is {cls} else {differs}"
    elif element.is_float:
        cls = "float"
    else:
        return "left is None or right is None or not left == right"
    # Values that differ may still be stored alike.
    return f"not (type(left) is type(right) is {cls} and left == right) and {differs}"


def same_field(field: Field, one: object, other: object) -> bool:
    """Whether a field of two objects is equal. For a union, this covers its tag."""
    left, right = getattr(one, field.name), getattr(other, field.name)
    if field.shape is not SINGLE and left is not right:
        left, right = _vector(one, field), _vector(other, field)
    if _holds_tag(field) and _tags(field, one) != _tags(field, other):
        return False
    if left is right:
        return True
    if left is None or right is None:
        return False
    if field.nested:
        return _same_nested(field, left, right)
    is_scalar = isinstance(field.element, Scalar)
    if field.shape is not SINGLE:
        return (_same_numbers if is_scalar else _same_elements)(field, left, right)
    if is_scalar:
        return _same_number(field.scalar, left, right)
    return bool(_owned(left) == _owned(right))


@cache
def _holds_tag(field: Field) -> bool:
    """Whether it is a union whose tag is a field of the object too."""
    tag = field.tag_field
    return tag is not None and tag in field.owner._descriptor.object_fields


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
    except (TypeError, ValueError) as error:
        # Values that cannot be stored are unequal, but too deep a nesting has no answer.
        if isinstance(error.__context__, RecursionError):
            raise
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
