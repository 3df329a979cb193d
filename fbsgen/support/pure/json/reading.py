"""Turns parsed JSON into objects, checking it against the schema."""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import repeat
from typing import Any

from ...descriptors import CompoundType, Field, Kind, StringType, StructType, TableType
from ...errors import JsonError, VerificationError, wrong_type
from ..pack_scalars import encode_list
from . import flexible
from .floats import may_be_halfway
from .syntax import locate, parse
from .values import NeedsDigits, checked_text, expected, hint, scalar_value

# Turns a parsed value into an object's.
_Convert = Callable[[Any], Any]
# Takes the object, a field's parsed value, and all the parsed fields.
_Setter = Callable[[Any, Any, dict[str, Any]], None]


class Rules:
    """How to take the values of parsed JSON. Another source may have richer ones."""

    def __init__(self, ignore_unknown: bool) -> None:
        self.ignore_unknown = ignore_unknown

    def fields(self, record: CompoundType, given: Any) -> Any:
        return given

    def elements(self, field: Field, given: Any) -> Any:
        return given

    def single(self, given: Any) -> Any:
        return given

    def string(self, given: Any) -> str:
        if type(given) is not str:
            raise expected("a string", given)
        return checked_text(given)

    def scalar(self, record: CompoundType, field: Field, given: Any) -> Any:
        return scalar_value(record, field, given)

    def stored_bytes(self, field: Field, given: Any) -> bytes | None:
        """The field's own bytes, if those are what is given."""
        return None

    def flexbuffer(self, given: Any) -> bytes:
        return flexible.encode(given)

    def nested_root(self, root: TableType) -> TableType:
        """The type that a nested buffer of `root` is written as."""
        return root


_text_rules = cache(Rules)


def from_json(record: CompoundType, given: object, ignore_unknown: bool) -> Any:
    return read_text(_text_rules(bool(ignore_unknown)), record, _text(record, given))


def read_text(rules: Rules, record: CompoundType, text: str) -> Any:
    try:
        try:
            return read_record(rules, record, parse(text))
        except NeedsDigits:
            return read_record(rules, record, parse(text, marks_halfway=True))
    except JsonError as error:
        if error.code == "mismatch":
            error.at(text, locate(text, error.steps)).within(record.label)
        raise error.with_traceback(None) from None
    except RecursionError:
        too_deep = JsonError("the text nests too deeply", code="syntax")
        raise too_deep.at(text, 0).within(record.label) from None


def _text(record: CompoundType, given: object) -> str:
    if isinstance(given, str):
        return given.removeprefix("\ufeff")
    if not isinstance(given, bytes | bytearray | memoryview):
        raise wrong_type(record.label, "JSON text, as str or bytes", given)
    try:
        return bytes(given).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        fault = JsonError("this is not UTF-8 text", code="utf8")
        raise fault.at(before, len(before)) from None


def read_record(rules: Rules, record: CompoundType, given: Any) -> Any:
    given = rules.fields(record, given)
    if isinstance(given, list):
        return _positional(rules, record, given)
    if not isinstance(given, dict):
        raise expected("an object", given)
    is_struct = isinstance(record, StructType)
    obj, setters = record.object_class(), _setters(rules, record)
    for name, value in given.items():
        try:
            if name not in setters:
                _check_may_be_skipped(rules, record, name)
            elif value is not None or is_struct:
                setters[name](obj, value, given)
        except JsonError as error:
            error.within(name)
            raise
    for field in record.fields:
        if (is_struct or field.required) and given.get(field.schema_name) is None:
            raise JsonError(f"the required field {field.schema_name!r} is missing")
    return obj


def _positional(rules: Rules, record: CompoundType, values: list[Any]) -> Any:
    """flatc also takes all of a record's fields as an array."""
    names = {max(f.slot, f.offset): f.schema_name for f in record.fields}
    if isinstance(record, TableType):
        names.update(record.deprecated)
    if len(values) != len(names):
        raise JsonError(f"expected an object, or an array of {len(names)} fields")
    ordered = [name for _, name in sorted(names.items())]
    try:
        return read_record(rules, record, dict(zip(ordered, values, strict=True)))
    except JsonError as error:
        if error.steps:
            # The text has an index where the path has the field's name.
            name, error.steps = error.steps[0], error.steps[1:]
            error.within(ordered.index(str(name)))
        raise


def _check_may_be_skipped(rules: Rules, record: CompoundType, name: str) -> None:
    deprecated = record.deprecated.values() if isinstance(record, TableType) else ()
    if not rules.ignore_unknown and name != "$schema" and name not in deprecated:
        raise JsonError("unknown field" + hint(name, record.by_schema_name))


@cache
def _setters(rules: Rules, record: CompoundType) -> dict[str, _Setter]:
    return {field.schema_name: _setter(rules, record, field) for field in record.fields}


def _setter(rules: Rules, record: CompoundType, field: Field) -> _Setter:
    if field.tag_field:
        return partial(_set_union, rules, record, field)
    if field.kind in (Kind.UNION_TAG, Kind.UNION_TAG_VECTOR):
        union = next(f for f in record.fields if f.tag_field is field)
        return partial(_check_tags, rules, record, union)
    convert = converter(rules, record, field)
    return lambda obj, given, _: setattr(obj, field.name, convert(given))


def converter(rules: Rules, record: CompoundType, field: Field) -> _Convert:
    match field.kind:
        case Kind.SCALAR | Kind.UNION_TAG:
            return partial(rules.scalar, record, field)
        case Kind.STRUCT | Kind.TABLE | Kind.STRING:
            return partial(_member, rules, field, field.element)
        case Kind.BYTES | Kind.SCALAR_VECTOR | Kind.SCALAR_ARRAY:
            return partial(_numbers, rules, record, field)
        case Kind.UNION_TAG_VECTOR:
            return partial(_numbers, rules, record, field)
        case Kind.STRUCT_VECTOR | Kind.STRUCT_ARRAY:
            return partial(_members, rules, field)
        case Kind.STRING_VECTOR | Kind.TABLE_VECTOR:
            return partial(_members, rules, field)
        case Kind.UNION | Kind.UNION_VECTOR:
            raise TypeError(f"{field.label} is read with its tags")


def _array(rules: Rules, field: Field, given: Any) -> list[Any]:
    given = rules.elements(field, given)
    if not isinstance(given, list):
        raise expected("an array", given)
    if field.length and len(given) != field.length:
        raise JsonError(f"expected {field.length} elements, found {len(given)}")
    return given


def _numbers(rules: Rules, record: CompoundType, field: Field, given: Any) -> Any:
    values: Any = rules.stored_bytes(field, given)
    if values is None:
        if field.flexbuffer:
            return rules.flexbuffer(given)
        if field.nested and not isinstance(rules.elements(field, given), list):
            return read_record(rules, rules.nested_root(field.nested), given).to_bytes()
        values = _array(rules, field, given)
        if _are_ordinary(field, values):
            values = values.copy()
        else:
            values = _elements(repeat(partial(rules.scalar, record, field)), values)
    if field.nested:
        _check_nested(field.nested, bytes(values))
    return bytes(values) if field.kind is Kind.BYTES else values


def _check_nested(root: TableType, data: bytes) -> None:
    try:
        root.reader_class.verify(data, check_identifier=False)
    except VerificationError as error:
        raise JsonError(f"these bytes are not a valid buffer: {error}") from None


def _are_ordinary(field: Field, numbers: list[Any]) -> bool:
    """Checks at once that a list holds only numbers of the field's type that fit."""
    if set(map(type, numbers)) != {type(field.scalar.zero)}:
        return False
    try:
        encode_list(field.scalar, numbers, "")
    except ValueError:
        return False
    if field.scalar.code == "f" and may_be_halfway(numbers):
        return False
    return not (field.scalar.is_float and any(map(math.isinf, numbers)))


def _elements(converters: Iterable[_Convert], given: list[Any]) -> list[Any]:
    values: list[Any] = []
    try:
        for convert, item in zip(converters, given, strict=False):
            values.append(convert(item))
    except JsonError as error:
        error.within(len(values))
        raise
    return values


def _members(rules: Rules, field: Field, given: Any) -> list[Any]:
    return _elements(
        repeat(partial(_member, rules, field, field.element)),
        _array(rules, field, given),
    )


def _member(rules: Rules, field: Field, member: object, given: Any) -> Any:
    """A table, a struct or a string; `member` is a tag if the union lists none."""
    if isinstance(member, CompoundType):
        return read_record(rules, member, given)
    if isinstance(member, StringType):
        return rules.string(rules.single(given))
    if member or given is not None:
        raise JsonError(f"the tag {member} names no member of {field.element.name}")
    return None


def _check_tags(
    rules: Rules,
    record: CompoundType,
    union: Field,
    obj: Any,
    given: Any,
    fields: dict[str, Any],
) -> None:
    """A tag is set with its value, so only NONE can stand alone."""
    assert union.tag_field
    tags = converter(rules, record, union.tag_field)(given)
    if fields.get(union.schema_name) is None:
        is_vector = union.kind is Kind.UNION_VECTOR
        if any(tags) if is_vector else tags:
            raise JsonError(f"a tag needs its value, {union.schema_name!r}")
        if is_vector:
            _set_union(rules, record, union, obj, [None] * len(tags), fields)


def _set_union(
    rules: Rules,
    record: CompoundType,
    field: Field,
    obj: Any,
    given: Any,
    fields: dict[str, Any],
) -> None:
    tag_field = field.tag_field
    assert tag_field
    if fields.get(tag_field.schema_name) is None:
        raise JsonError(f"a union needs its tag, {tag_field.schema_name!r}")
    try:
        tags = converter(rules, record, tag_field)(fields[tag_field.schema_name])
    except JsonError:
        # The tag is reported under its own name when its turn comes.
        return

    def member_converter(tag: int) -> _Convert:
        return partial(_member, rules, field, field.union.members.get(tag, int(tag)))

    if field.kind is Kind.UNION:
        value = member_converter(tags)(given)
    elif len(tags) != len(given := _array(rules, field, given)):
        raise JsonError(f"{len(given)} values have {len(tags)} tags")
    else:
        value = _elements(map(member_converter, tags), given)
    setattr(obj, field.name, value)
    if tag_field in record.object_fields:
        setattr(obj, tag_field.name, tags)
