"""Makes objects from a program's own values, by the rules for parsed JSON."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from ...descriptors import SINGLE, CompoundType, Field
from ...errors import JsonError, VerificationError
from .. import flex
from ..pack_offset_values import own_tags
from ..pack_scalars import encode_scalars
from ..pack_unions import current_tags, implied_tag
from .parts import ReadVector, Resumed
from .reading import Rules, check_nested
from .syntax import Word

_BYTES = bytes, bytearray, memoryview
_PLAIN = {dict, list, str, int, float, bool, type(None), *_BYTES}


def from_dict(
    compound: CompoundType,
    given: object,
    ignore_unknown: bool,
    parts: Sequence[ReadVector] = (),
) -> Any:
    lenient = bool(ignore_unknown)
    rules = _ResumingRules(lenient, parts) if parts else value_rules(lenient)
    try:
        return rules.compound(compound, given)
    except JsonError as error:
        raise error.within(compound.label) from None
    except RecursionError:
        problem = "the values nest too deeply, or one contains itself"
        raise JsonError(problem).within(compound.label) from None


class _ValueRules(Rules):
    """Brings each value to the form that the parser would have given it."""

    def compound(self, compound: CompoundType, given: Any) -> Any:
        if isinstance(given, (compound.object_class, compound.reader_class)):
            fields, mark = _contents(compound, given)
            copy = self.compound(compound, fields)
            if mark:
                copy._lost = mark
            return copy
        if isinstance(given := _plain(given), dict):
            for key in given:
                if not isinstance(key, str):
                    raise JsonError(f"a key must be a string, not {type(key).__name__}")
            given = given | _implied_tags(compound, given)
        return super().compound(compound, given)

    def elements(self, field: Field, given: Any) -> Any:
        is_raw = isinstance(given, bytes | bytearray) and field.element_size == 1
        return list(given) if is_raw else _as_list(given)

    def string(self, given: Any) -> str:
        return super().string(_plain(given))

    def scalar(self, compound: CompoundType, field: Field, given: Any) -> Any:
        given, scalar = _plain(given), field.scalar
        if type(given) is not float or not scalar.is_float:
            return super().scalar(compound, field, given)
        try:
            scalar.pack(given)
        except OverflowError:
            raise JsonError(f"the value does not fit {scalar.name}") from None
        return given

    def numbers(self, compound: CompoundType, field: Field, given: Any) -> Any:
        if not (field.is_bytes and _is_raw(given)):
            given = _flexible(given) if field.flexbuffer else given
            return super().numbers(compound, field, given)
        data = bytes(given)
        if field.nested:
            check_nested(field.nested, data)
        if field.flexbuffer:
            try:
                flex.decode(memoryview(data))
            except VerificationError as error:
                raise JsonError(str(error)) from None
        return data


value_rules = cache(_ValueRules)


class _ResumingRules(_ValueRules):
    """Passes over the elements that the native engine has read."""

    def __init__(self, ignore_unknown: bool, parts: Sequence[ReadVector]) -> None:
        super().__init__(ignore_unknown)
        self._heads = {(field, id(given)): head for field, given, head in parts}

    def elements(self, field: Field, given: Any) -> Any:
        # A head is used once, so that a list which is given twice shares no objects.
        head = self._heads.pop((field, id(given)), None)
        items = super().elements(field, given)
        return Resumed(head, items[len(head) :]) if head else items


def _is_raw(value: Any) -> bool:
    return isinstance(value, _BYTES) and memoryview(value).format == "B"


def _plain(value: Any) -> Any:
    """Convert a value to the built-in type that it is like, but not its parts."""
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
    """The elements of a sequence or an array, or the number in a NumPy scalar."""
    if isinstance(value, list | str | bytes | bytearray | type):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    elif hasattr(value, "to_list"):  # As polars spells it.
        value = value.to_list()
    return list(value) if isinstance(value, Sequence) else value


def _contents(compound: CompoundType, value: Any) -> tuple[dict[str, Any], Any]:
    """The fields of an object or a reader, by the schema's names, and its mark."""
    try:
        if isinstance(value, compound.reader_class):
            value = value.unpack(copy=False)
        fields = {f.schema_name: _held(value, f) for f in compound.object_fields}
        for tag_name, field in _unions(compound):
            if (tags := fields.get(tag_name)) is not None:
                fields[tag_name] = _full_tags(field, fields[field.schema_name], tags)
        return fields, getattr(value, "_lost", None)
    except (TypeError, ValueError) as error:
        raise JsonError(str(error)) from None


def _full_tags(field: Field, value: Any, tags: Any) -> Any:
    """An object's current tags, with one for each element if a vector has any."""
    tags = current_tags(field, value, tags)
    if type(tags) is not list or type(value) is not list or len(tags) != len(value):
        return tags
    pairs = zip(value, tags)
    return [implied_tag(field.union, one) if tag is None else tag for one, tag in pairs]


def _held(obj: object, field: Field) -> Any:
    """An object's field. A flexbuffer becomes bytes, whatever sequence holds it.

    Otherwise a list of its bytes would be taken for a value that is yet to be encoded.
    """
    value = getattr(obj, field.name)
    is_encoded = field.flexbuffer and value is not None
    return bytes(encode_scalars(field, value)) if is_encoded else value


def _implied_tags(compound: CompoundType, fields: dict[str, Any]) -> dict[str, Any]:
    """The union tags that were left out, where the class of the value shows them."""
    implied: dict[str, Any] = {}
    for tag_name, field in _unions(compound):
        value = fields.get(field.schema_name)
        if value is None or fields.get(tag_name) is not None:
            continue
        if field.shape is SINGLE:
            implied[tag_name] = implied_tag(field.union, value)
        elif isinstance(value, Sequence):
            tags: Any = own_tags(value) or [implied_tag(field.union, v) for v in value]
            implied[tag_name] = None if None in tags else tags
    return {name: tags for name, tags in implied.items() if tags is not None}


@cache
def _unions(compound: CompoundType) -> list[tuple[str, Field]]:
    return [(f.tag_field.schema_name, f) for f in compound.fields if f.tag_field]


def _flexible(value: Any) -> Any:
    if _is_raw(value):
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
    # The encoder takes an infinite float for a number in the text that was too large,
    # so a real infinity is passed as the word `inf`.
    return Word(value) if type(value) is float and math.isinf(value) else value
