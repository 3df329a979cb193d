"""Makes the values that a JSON parser would, without going through text."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from ...descriptors import SINGLE, CompoundType, Field, Scalar
from .. import flex
from .members import members, walked
from .options import JsonOptions
from .spelling import scalar_converter


def to_dict(compound: CompoundType, reader: Any, defaults: bool) -> dict[str, Any]:
    return walked(compound, _compound, JsonOptions(bool(defaults)), reader)


def _compound(options: JsonOptions, reader: Any) -> dict[str, Any]:
    result = {}
    for field, value in members(reader, options):
        plain = None if value is None else _converter(options, field)(value)
        result[field.schema_name] = plain
    return result


@cache
def _converter(options: JsonOptions, field: Field) -> Callable[[Any], Any]:
    if field.nested:
        root = field.nested.reader_class
        return lambda data: _compound(options, root.from_bytes(data))
    if field.flexbuffer:
        return flexbuffer_value
    is_scalar = isinstance(field.element, Scalar)
    convert = scalar_converter(field) if is_scalar else partial(_member, options)
    if field.shape is not SINGLE:
        return lambda values: list(map(convert, values))
    return convert


def _member(options: JsonOptions, value: Any) -> Any:
    return (
        value if value is None or isinstance(value, str) else _compound(options, value)
    )


def flexbuffer_value(data: memoryview) -> Any:
    value = _with_text(flex.decode(data))
    # `from_dict` takes bytes in this field for a whole flexbuffer, as an object does.
    # So a root that is a blob cannot be given as the blob's own bytes.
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
