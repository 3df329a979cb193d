"""Turns parsed JSON into objects, checking it against the schema."""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import repeat
from typing import Any

from ...bad_values import wrong_type
from ...descriptors import (
    SINGLE,
    CompoundType,
    Field,
    Scalar,
    StringType,
    StructType,
    TableType,
)
from ...errors import JsonError, VerificationError
from ..pack_scalars import encode_list
from . import flexible
from .floats import may_be_halfway
from .syntax import locate, parse
from .values import NeedsDigits, checked_text, expected, hint, scalar_value

# A function that turns a parsed value into the one that an object holds.
_Convert = Callable[[Any], Any]
# A function that sets a field. It takes the object, the field's parsed value, and all
# the parsed fields, where a union finds its tag.
_Setter = Callable[[Any, Any, dict[str, Any]], None]


class Rules:
    """How to take the values of parsed JSON.

    `from_dict` overrides these methods to accept objects, arrays and bytes as well.
    `fields`, `elements` and `single` bring a value to the form that the parser gives.
    """

    def __init__(self, ignore_unknown: bool) -> None:
        self.ignore_unknown = ignore_unknown

    def fields(self, compound: CompoundType, given: Any) -> Any:
        return given

    def elements(self, field: Field, given: Any) -> Any:
        return given

    def single(self, given: Any) -> Any:
        return given

    def string(self, given: Any) -> str:
        if type(given) is not str:
            raise expected("a string", given)
        return checked_text(given)

    def scalar(self, compound: CompoundType, field: Field, given: Any) -> Any:
        return scalar_value(compound, field, given)

    def stored_bytes(self, field: Field, given: Any) -> bytes | None:
        """The bytes to store, if `given` is raw bytes and not a list of numbers."""
        return None

    def flexbuffer(self, given: Any) -> bytes:
        return flexible.encode(given)

    def nested_root(self, root: TableType) -> TableType:
        """The type that a nested buffer of `root` is written as."""
        return root


_text_rules = cache(Rules)


def from_json(compound: CompoundType, given: object, ignore_unknown: bool) -> Any:
    return read_text(
        _text_rules(bool(ignore_unknown)), compound, _text(compound, given)
    )


def read_text(rules: Rules, compound: CompoundType, text: str) -> Any:
    try:
        try:
            return read_compound(rules, compound, parse(text))
        except NeedsDigits:
            return read_compound(rules, compound, parse(text, marks_halfway=True))
    except JsonError as error:
        if error.code == "mismatch":
            error.at(text, locate(text, error.steps)).within(compound.label)
        raise error.with_traceback(None) from None
    except RecursionError:
        too_deep = JsonError("the text nests too deeply", code="syntax")
        raise too_deep.at(text, 0).within(compound.label) from None


def _text(compound: CompoundType, given: object) -> str:
    if isinstance(given, str):
        return given.removeprefix("\ufeff")
    if not isinstance(given, bytes | bytearray | memoryview):
        raise wrong_type(compound.label, "JSON text, as str or bytes", given)
    try:
        return bytes(given).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        fault = JsonError("this is not UTF-8 text", code="utf8")
        raise fault.at(before, len(before)) from None


def read_compound(rules: Rules, compound: CompoundType, given: Any) -> Any:
    given = rules.fields(compound, given)
    if isinstance(given, list):
        return _positional(rules, compound, given)
    if not isinstance(given, dict):
        raise expected("an object", given)
    is_struct = isinstance(compound, StructType)
    obj, setters = compound.object_class(), _setters(rules, compound)
    for name, value in given.items():
        try:
            if name not in setters:
                _check_may_be_skipped(rules, compound, name)
            elif value is not None or is_struct:
                setters[name](obj, value, given)
        except JsonError as error:
            error.within(name)
            raise
    for field in compound.fields:
        if (is_struct or field.required) and given.get(field.schema_name) is None:
            raise JsonError(f"the required field {field.schema_name!r} is missing")
    return obj


def _positional(rules: Rules, compound: CompoundType, values: list[Any]) -> Any:
    """Read a table or struct from an array of all its fields, as flatc allows."""
    names = {max(f.slot, f.offset): f.schema_name for f in compound.fields}
    if isinstance(compound, TableType):
        names.update(compound.deprecated)
    if len(values) != len(names):
        raise JsonError(f"expected an object, or an array of {len(names)} fields")
    ordered = [name for _, name in sorted(names.items())]
    try:
        return read_compound(rules, compound, dict(zip(ordered, values, strict=True)))
    except JsonError as error:
        if error.steps:
            # The text has an index where the path has the field's name.
            name, error.steps = error.steps[0], error.steps[1:]
            error.within(ordered.index(str(name)))
        raise


def _check_may_be_skipped(rules: Rules, compound: CompoundType, name: str) -> None:
    deprecated = compound.deprecated.values() if isinstance(compound, TableType) else ()
    if not rules.ignore_unknown and name != "$schema" and name not in deprecated:
        raise JsonError("unknown field" + hint(name, compound.by_schema_name))


@cache
def _setters(rules: Rules, compound: CompoundType) -> dict[str, _Setter]:
    return {
        field.schema_name: _setter(rules, compound, field) for field in compound.fields
    }


def _setter(rules: Rules, compound: CompoundType, field: Field) -> _Setter:
    if field.tag_field:
        return partial(_set_union, rules, compound, field)
    if field.is_tag:
        union = next(f for f in compound.fields if f.tag_field is field)
        return partial(_check_tags, rules, compound, union)
    convert = converter(rules, compound, field)
    return lambda obj, given, _: setattr(obj, field.name, convert(given))


def converter(rules: Rules, compound: CompoundType, field: Field) -> _Convert:
    """The converter of any field but a union's value, which depends on its tag."""
    if isinstance(field.element, Scalar):
        if field.shape is SINGLE:
            return partial(rules.scalar, compound, field)
        return partial(_numbers, rules, compound, field)
    convert = partial(_member, rules, field, field.element)
    if field.shape is SINGLE:
        return convert
    return lambda given: _elements(repeat(convert), _array(rules, field, given))


def _array(rules: Rules, field: Field, given: Any) -> list[Any]:
    given = rules.elements(field, given)
    if not isinstance(given, list):
        raise expected("an array", given)
    if field.length and len(given) != field.length:
        raise JsonError(f"expected {field.length} elements, found {len(given)}")
    return given


def _numbers(rules: Rules, compound: CompoundType, field: Field, given: Any) -> Any:
    """A vector or an array of scalars, or the buffer that a vector of bytes holds."""
    values: Any = rules.stored_bytes(field, given)
    if values is None:
        if field.flexbuffer:
            return rules.flexbuffer(given)
        if field.nested and not isinstance(rules.elements(field, given), list):
            return read_compound(
                rules, rules.nested_root(field.nested), given
            ).to_bytes()
        values = _array(rules, field, given)
        if _are_ordinary(field, values):
            values = values.copy()
        else:
            values = _elements(repeat(partial(rules.scalar, compound, field)), values)
    if field.nested:
        _check_nested(field.nested, bytes(values))
    return bytes(values) if field.is_bytes else values


def _check_nested(root: TableType, data: bytes) -> None:
    try:
        root.reader_class.verify(data, check_identifier=False)
    except VerificationError as error:
        raise JsonError(f"these bytes are not a valid buffer: {error}") from None


def _are_ordinary(field: Field, numbers: list[Any]) -> bool:
    """Whether a list can be kept as it is. That saves converting each number."""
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


def _member(rules: Rules, field: Field, member: object, given: Any) -> Any:
    """Read a table, struct or string. A tag with no member is passed as `member`."""
    if isinstance(member, CompoundType):
        return read_compound(rules, member, given)
    if isinstance(member, StringType):
        return rules.string(rules.single(given))
    if member or given is not None:
        raise JsonError(f"the tag {member} names no member of {field.element.name}")
    return None


def _check_tags(
    rules: Rules,
    compound: CompoundType,
    union: Field,
    obj: Any,
    given: Any,
    fields: dict[str, Any],
) -> None:
    """Check a union's tag, which `_set_union` sets. Only NONE may lack its value."""
    assert union.tag_field
    tags = converter(rules, compound, union.tag_field)(given)
    if fields.get(union.schema_name) is None:
        is_vector = union.shape is not SINGLE
        if any(tags) if is_vector else tags:
            raise JsonError(f"a tag needs its value, {union.schema_name!r}")
        if is_vector:
            _set_union(rules, compound, union, obj, [None] * len(tags), fields)


def _set_union(
    rules: Rules,
    compound: CompoundType,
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
        tags = converter(rules, compound, tag_field)(fields[tag_field.schema_name])
    except JsonError:
        # The tag is reported under its own name when its turn comes.
        return

    def member_converter(tag: int) -> _Convert:
        return partial(_member, rules, field, field.union.members.get(tag, int(tag)))

    if field.shape is SINGLE:
        value = member_converter(tags)(given)
    elif len(tags) != len(given := _array(rules, field, given)):
        raise JsonError(f"{len(given)} values have {len(tags)} tags")
    else:
        value = _elements(map(member_converter, tags), given)
    setattr(obj, field.name, value)
    if tag_field in compound.object_fields:
        setattr(obj, tag_field.name, tags)
