"""Compares plain objects by the values that they would store."""

import math
from typing import Any

from .elements import encode_elements
from .model import Field, RecordType, UnionType
from .scalars import PACK_ERRORS, Scalar


def same_object(record: RecordType, one: object, other: object) -> bool:
    for field in record.object_fields:
        left, right = getattr(one, field.name), getattr(other, field.name)
        if field.tagged:
            same = _tags(field.tagged, one, left) == _tags(field.tagged, other, right)
        elif left is right or left is None or right is None:
            same = left is right
        elif field.scalar:
            same = _same_number(field.scalar, left, right)
        elif field.is_vector or field.length:
            same = _same_elements(field, left, right)
        else:
            same = left == right
        if not same:
            return False
    return True


def _same_number(scalar: Scalar[Any], left: Any, right: Any) -> bool:
    if scalar.is_float:
        try:
            left, right = (scalar.value_at(scalar.pack(v), 0) for v in (left, right))
        except PACK_ERRORS:
            return bool(left == right)
        if math.isnan(left):
            return math.isnan(right)
    return bool(left == right)


def _same_elements(field: Field, left: Any, right: Any) -> bool:
    if type(left) is type(right) and type(left) in (list, bytes) and left == right:
        return True
    element = field.element
    try:
        if not isinstance(element, Scalar):
            return list(left) == list(right)
        left, right = (
            memoryview(encode_elements(field, values)).cast(element.code)
            for values in (left, right)
        )
    except (TypeError, ValueError):
        return False
    return left == right or (
        len(left) == len(right)
        and all(_same_number(element, *pair) for pair in zip(left, right, strict=True))
    )


def _tags(field: Field, plain: object, given: Any) -> list[int | None]:
    """A union's tags, with None replaced by the tag that the value implies."""
    union, value = field.element, getattr(plain, field.name)
    assert isinstance(union, UnionType)
    values = list(value or ()) if field.is_vector else [value]
    tags = [] if given is None else list(given) if field.is_vector else [given]
    tags += [None] * (len(values) - len(tags))
    values += [None] * (len(tags) - len(values))
    pairs = zip(tags, values, strict=True)
    return [union.tag_for(value) if tag is None else tag for tag, value in pairs]
