"""Makes objects from a program's own values, by the rules for parsed JSON."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from ...descriptors import CompoundType, Field, Kind
from ...errors import JsonError, VerificationError
from .. import flex
from ..pack_scalars import encode_scalars
from ..pack_unions import implied_tag, own_tags
from . import flexible
from .reading import Rules, read_record
from .syntax import Word

_BYTES = bytes, bytearray, memoryview
_PLAIN = {dict, list, str, int, float, bool, type(None), *_BYTES}


def from_dict(record: CompoundType, given: object, ignore_unknown: bool) -> Any:
    try:
        return read_record(value_rules(bool(ignore_unknown)), record, given)
    except JsonError as error:
        raise error.within(record.label) from None
    except RecursionError:
        problem = "the values nest too deeply, or one contains itself"
        raise JsonError(problem).within(record.label) from None


class _ValueRules(Rules):
    """Brings each value to the form that the parser would have given it."""

    def fields(self, record: CompoundType, given: Any) -> Any:
        if isinstance(given, (record.object_class, record.reader_class)):
            given = _fields_of(record, given)
        given = _plain(given)
        if not isinstance(given, dict):
            return given
        for key in given:
            if not isinstance(key, str):
                raise JsonError(f"a key must be a string, not {type(key).__name__}")
        return given | _implied_tags(record, given)

    def elements(self, field: Field, given: Any) -> Any:
        is_raw = isinstance(given, bytes | bytearray) and field.element_size == 1
        return list(given) if is_raw else _as_list(given)

    def single(self, given: Any) -> Any:
        return _plain(given)

    def scalar(self, record: CompoundType, field: Field, given: Any) -> Any:
        given, scalar = _plain(given), field.scalar
        if type(given) is not float or not scalar.is_float:
            return super().scalar(record, field, given)
        try:
            scalar.pack(given)
        except OverflowError:
            raise JsonError(f"the value does not fit {scalar.name}") from None
        return given

    def stored_bytes(self, field: Field, given: Any) -> bytes | None:
        is_raw = isinstance(given, _BYTES) and memoryview(given).format == "B"
        if field.kind is not Kind.BYTES or not is_raw:
            return None
        data = bytes(given)
        if field.flexbuffer:
            try:
                flex.decode(memoryview(data))
            except VerificationError as error:
                raise JsonError(str(error)) from None
        return data

    def flexbuffer(self, given: Any) -> bytes:
        return flexible.encode(_flexible(given))


value_rules = cache(_ValueRules)


def _plain(value: Any) -> Any:
    """A value of a built-in type, if it is like one. Its parts are left as they are."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, Mapping):
        return dict(value)
    return _as_list(value)


def _as_list(value: Any) -> Any:
    """The elements of a sequence or an array; the number in a NumPy scalar."""
    if isinstance(value, list | str | bytes | bytearray | type):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    elif hasattr(value, "to_list"):  # As polars spells it.
        value = value.to_list()
    return list(value) if isinstance(value, Sequence) else value


def _fields_of(record: CompoundType, value: Any) -> dict[str, Any]:
    """The fields of an object or a reader, by the schema's names."""
    try:
        obj = (
            value.unpack(copy=False)
            if isinstance(value, record.reader_class)
            else value
        )
        return {field.schema_name: _held(obj, field) for field in record.object_fields}
    except (TypeError, ValueError) as error:
        raise JsonError(str(error)) from None


def _held(obj: object, field: Field) -> Any:
    """In an object, a flexbuffer's list of numbers is its bytes, not its value."""
    value = getattr(obj, field.name)
    is_encoded = field.flexbuffer and value is not None
    return bytes(encode_scalars(field, value)) if is_encoded else value


def _implied_tags(record: CompoundType, fields: dict[str, Any]) -> dict[str, Any]:
    """The tags that are missing, of unions whose values show what they are."""
    implied: dict[str, Any] = {}
    for tag_name, field in _unions(record):
        value = fields.get(field.schema_name)
        if value is None or fields.get(tag_name) is not None:
            continue
        if field.kind is Kind.UNION:
            implied[tag_name] = implied_tag(field.union, value)
        elif isinstance(value, Sequence):
            tags: Any = own_tags(value) or [implied_tag(field.union, v) for v in value]
            implied[tag_name] = None if None in tags else tags
    return {name: tags for name, tags in implied.items() if tags is not None}


@cache
def _unions(record: CompoundType) -> list[tuple[str, Field]]:
    return [(f.tag_field.schema_name, f) for f in record.fields if f.tag_field]


def _flexible(value: Any) -> Any:
    if isinstance(value, _BYTES) and memoryview(value).format == "B":
        return bytes(value)
    value = _as_list(_plain(value))
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise JsonError("a flexbuffer's key must be a string")
        return {key: _flexible(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_flexible, value))
    if type(value) not in _PLAIN:
        raise JsonError(f"a flexbuffer cannot hold {type(value).__name__}")
    # To the encoder, an infinite float is a number that was too large.
    return Word(value) if type(value) is float and math.isinf(value) else value
