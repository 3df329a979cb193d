"""Makes the values that a JSON parser would, without going through text."""

import struct
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from ...descriptors import CompoundType, EnumType, Field, Kind, Scalar
from ...errors import past_end, too_deep
from .. import flex
from .floats import shortest_float32
from .members import members
from .options import JsonOptions
from .spelling import name_or_number

_SINGLE = {
    Kind.SCALAR,
    Kind.STRUCT,
    Kind.STRING,
    Kind.TABLE,
    Kind.UNION,
    Kind.UNION_TAG,
}


def to_dict(record: CompoundType, reader: Any, defaults: bool) -> dict[str, Any]:
    try:
        return _record(JsonOptions(bool(defaults)), reader)
    except struct.error:
        raise past_end("data").within(record.label) from None
    except RecursionError:
        raise too_deep(record.label) from None


def _record(options: JsonOptions, reader: Any) -> dict[str, Any]:
    result = {}
    for field, value in members(reader, options):
        plain = None if value is None else _converter(options, field)(value)
        result[field.schema_name] = plain
    return result


@cache
def _converter(options: JsonOptions, field: Field) -> Callable[[Any], Any]:
    if field.nested:
        root = field.nested.reader_class
        return lambda data: _record(options, root.from_bytes(data))
    if field.flexbuffer:
        return flexbuffer_value
    is_scalar = isinstance(field.element, Scalar)
    convert = _scalar(field) if is_scalar else partial(_member, options)
    if field.kind not in _SINGLE:
        return lambda values: list(map(convert, values))
    return convert


def _scalar(field: Field) -> Callable[[Any], Any]:
    scalar = field.scalar
    if isinstance(scalar, EnumType) and not field.hash:
        return partial(name_or_number, scalar)
    if scalar.is_float:
        return shortest_float32 if scalar.size == 4 else float
    return bool if scalar.is_bool else int


def _member(options: JsonOptions, value: Any) -> Any:
    return value if value is None or isinstance(value, str) else _record(options, value)


def flexbuffer_value(data: memoryview) -> Any:
    value = _with_text(flex.decode(data))
    # Bytes in the field itself stand for the whole flexbuffer, as in an object.
    return bytes(data) if isinstance(value, bytes) else value


def _with_text(value: Any) -> Any:
    """JSON has a string for a blob. One that is not UTF-8 can only stay bytes."""
    if isinstance(value, dict):
        return {key: _with_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_text, value))
    try:
        return value.decode() if isinstance(value, bytes) else value
    except UnicodeDecodeError:
        return value
