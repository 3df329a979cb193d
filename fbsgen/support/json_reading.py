"""Turns parsed JSON into plain objects, checking it against the schema."""

import math
from typing import Any

from .elements import encode_numbers
from .errors import JsonError
from .json_syntax import Word, line_and_column, locate, parse
from .json_values import Mismatch, checked_text, expected, hint, scalar_value
from .model import Field, RecordType, StringType, StructType, TableType, UnionType
from .scalars import Scalar


def from_json(record: RecordType, given: str | bytes) -> Any:
    text = given.removeprefix("\ufeff") if isinstance(given, str) else _decode(given)
    try:
        return _record(record, parse(text))
    except Mismatch as fault:
        steps = fault.steps[::-1]
        path = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps)
        raise JsonError(str(fault), *locate(text, steps), record.label + path) from None
    except RecursionError:
        raise JsonError("the text nests too deeply", 1, 1, record.label) from None


def _decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        place = line_and_column(before, len(before))
        raise JsonError("this is not UTF-8 text", *place) from None


def _record(record: RecordType, given: Any) -> Any:
    if isinstance(given, list):
        return _positional(record, given)
    if not isinstance(given, dict):
        raise expected("an object", given)
    is_struct = isinstance(record, StructType)
    plain = record.plain()
    for name, value in given.items():
        field = record.by_schema_name.get(name)
        try:
            if field is None:
                _check_may_be_skipped(record, name)
            elif value is None and not is_struct:
                continue
            elif field.tag:
                _set_union(plain, field, given.get(field.tag.schema_name), value)
            elif field.tagged:
                _value(field, value)
            else:
                setattr(plain, field.name, _value(field, value))
        except Mismatch as fault:
            fault.steps.append(name)
            raise
    for field in record.fields:
        if (is_struct or field.required) and given.get(field.schema_name) is None:
            raise Mismatch(f"the required field {field.schema_name!r} is missing")
    return plain


def _positional(record: RecordType, values: list[Any]) -> Any:
    """flatc also takes all of a record's fields as an array."""
    names = {field.place: field.schema_name for field in record.fields}
    if isinstance(record, TableType):
        names.update(record.deprecated)
    if len(values) != len(names):
        raise Mismatch(f"expected an object, or an array of {len(names)} fields")
    ordered = [names[place] for place in sorted(names)]
    try:
        return _record(record, dict(zip(ordered, values, strict=True)))
    except Mismatch as fault:
        if fault.steps:
            fault.steps[-1] = ordered.index(str(fault.steps[-1]))
        raise


def _check_may_be_skipped(record: RecordType, name: str) -> None:
    deprecated = record.deprecated.values() if isinstance(record, TableType) else ()
    if name != "$schema" and name not in deprecated:
        raise Mismatch("unknown field" + hint(name, record.by_schema_name))


def _value(field: Field, given: Any) -> Any:
    if field.flexbuffer:
        return _flexbuffer(given)
    if field.nested and not isinstance(given, list):
        return _record(field.nested, given).to_bytes()
    if not (field.is_vector or field.length):
        return _element(field, field.element, given)
    if not isinstance(given, list):
        raise expected("an array", given)
    if field.length and len(given) != field.length:
        raise Mismatch(f"expected {field.length} elements, found {len(given)}")
    values = _plain_numbers(field, given)
    if values is None:
        values = _elements(field, [field.element] * len(given), given)
    return bytes(values) if field.is_bytes else values


def _plain_numbers(field: Field, given: list[Any]) -> list[Any] | None:
    """Checks a list of ordinary numbers at once, if that is what it is."""
    scalar = field.element
    if not isinstance(scalar, Scalar) or set(map(type, given)) != {type(scalar.zero)}:
        return None
    try:
        encode_numbers(scalar, given, "")
    except ValueError:
        return None
    return None if scalar.is_float and any(map(math.isinf, given)) else given


def _elements(field: Field, kinds: list[Any], given: list[Any]) -> list[Any]:
    values: list[Any] = []
    try:
        for kind, item in zip(kinds, given, strict=True):
            values.append(_element(field, kind, item))
    except Mismatch as fault:
        fault.steps.append(len(values))
        raise
    return values


def _element(field: Field, kind: Any, given: Any) -> Any:
    if isinstance(kind, Scalar):
        return scalar_value(field, kind, given)
    if isinstance(kind, RecordType):
        return _record(kind, given)
    if isinstance(kind, StringType):
        if type(given) is not str:
            raise expected("a string", given)
        return checked_text(given)
    if kind or given is not None:
        raise Mismatch(f"the tag {kind} names no member of {field.element.name}")
    return None


def _set_union(plain: Any, field: Field, given_tags: Any, given: Any) -> None:
    union, tag_field = field.element, field.tag
    assert isinstance(union, UnionType) and tag_field
    if given_tags is None:
        raise Mismatch(f"a union needs its tag, {tag_field.schema_name!r}")
    try:
        tags = _value(tag_field, given_tags)
    except Mismatch:
        # The tag is reported under its own name when its turn comes.
        return
    if not field.is_vector:
        value = _element(field, union.members.get(tags, int(tags)), given)
    elif not isinstance(given, list):
        raise expected("an array", given)
    elif len(tags) != len(given):
        raise Mismatch(f"{len(given)} values have {len(tags)} tags")
    else:
        value = _elements(field, [union.members.get(t, int(t)) for t in tags], given)
    setattr(plain, field.name, value)
    if tag_field in field.owner.object_fields:
        setattr(plain, tag_field.name, tags)


def _flexbuffer(given: Any) -> bytes:
    from .flex import encode

    try:
        return encode(_without_words(given))
    except ValueError as error:
        raise Mismatch(str(error)) from None


def _without_words(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_words(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_words(item) for item in value]
    return float(value) if isinstance(value, Word) else value
