"""Turns parsed JSON into objects, checking it against the schema."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import islice, repeat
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
from .parts import Part, Resumed, by_start
from .syntax import locate, parse
from .values import NeedsDigits, checked_text, expected, hint, scalar_value

# A function that turns a parsed value into the one that an object holds.
_Convert = Callable[[Any], Any]


def from_json(
    compound: CompoundType,
    given: object,
    ignore_unknown: bool,
    parts: Sequence[Any] = (),
) -> Any:
    rules = _text_rules(bool(ignore_unknown))
    return read_text(rules, compound, _text(compound, given), parts)


def read_text(
    rules: "Rules", compound: CompoundType, text: str, parts: Sequence[Any] = ()
) -> Any:
    read = by_start(text, parts)
    try:
        try:
            return rules.compound(compound, parse(text, parts=read))
        except NeedsDigits:
            return rules.compound(compound, parse(text, marks_halfway=True, parts=read))
    except JsonError as error:
        if error.code == "mismatch":
            error.at(text, locate(text, error.steps, read)).within(compound.label)
        raise error.with_traceback(None) from None
    except RecursionError:
        too_deep = JsonError("the text nests too deeply", code="syntax")
        raise too_deep.at(text, 0).within(compound.label) from None


def _text(compound: CompoundType, given: object) -> str:
    if isinstance(given, str):
        return given.removeprefix("\ufeff")
    if not isinstance(given, bytes | bytearray | memoryview):
        raise wrong_type(compound.label, "JSON text, as str or bytes", given)
    data = bytes(given)
    try:
        return data.decode(encoding := json.detect_encoding(data))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding)
        name = encoding.removesuffix("-sig").upper()
        fault = JsonError(f"this is not {name} text", code="utf8")
        raise fault.at(before, len(before)) from None


class Rules:
    """Reads parsed JSON. `from_dict` and `fbsgen flatc` have subclasses that accept more."""

    def __init__(self, ignore_unknown: bool) -> None:
        self._ignore_unknown = ignore_unknown
        self._converters = cache(self._new_converters)

    def compound(self, compound: CompoundType, given: Any) -> Any:
        if isinstance(given, list):
            return self._positional(compound, given)
        if not isinstance(given, dict):
            if type(given) is Part:
                return given.value
            raise expected("an object", given)
        is_struct = isinstance(compound, StructType)
        cls, converters = compound.object_class, self._converters(compound)
        # A struct is given every field, and making its zeros first could take very long.
        obj = cls.__new__(cls) if is_struct else cls()
        for name, value in given.items():
            try:
                if name not in converters:
                    self._check_may_be_skipped(compound, name, value)
                elif value is not None or is_struct:
                    field, convert = converters[name]
                    if field.tag_field:
                        self._set_union(compound, field, obj, value, given)
                    elif field.is_tag:
                        self.check_tags(compound, field, obj, convert(value), given)
                    else:
                        setattr(obj, field.name, convert(value))
            except JsonError as error:
                error.within(name)
                raise
        for field in compound.fields:
            if (is_struct or field.required) and given.get(field.schema_name) is None:
                raise _missing(field.schema_name)
        return obj

    def _positional(self, compound: CompoundType, values: list[Any]) -> Any:
        """Read a table or struct from an array of all its fields, as flatc allows."""
        names = {max(f.slot, f.offset): f.schema_name for f in compound.fields}
        if isinstance(compound, TableType):
            names.update(compound.deprecated)
        if len(values) != len(names):
            raise JsonError(f"expected an object, or an array of {len(names)} fields")
        ordered = [name for _, name in sorted(names.items())]
        try:
            return self.compound(compound, dict(zip(ordered, values, strict=True)))
        except JsonError as error:
            if not error.steps:
                raise
            # The text has an index where the path has the field's name.
            path = ordered.index(str(error.steps[0])), *error.steps[1:]
            raise JsonError(error.problem, path=path, code=error.code) from None

    def _check_may_be_skipped(
        self, compound: CompoundType, name: str, value: Any
    ) -> None:
        if self._ignore_unknown or name == "$schema":
            return
        retired = compound.deprecated if isinstance(compound, TableType) else {}
        if name not in retired.values():
            raise JsonError("unknown field" + hint(name, compound.by_schema_name))
        if value is not None:
            raise JsonError(
                "the field is deprecated, so its value would be lost: remove it, or"
                " drop it with ignore_unknown=True (--ignore-unknown in a command)"
            )

    def _new_converters(self, compound: CompoundType) -> dict[str, Any]:
        """By its name in JSON: each field and its converter, unused for a union."""
        fields = compound.fields
        return {f.schema_name: (f, self.converter(compound, f)) for f in fields}

    def converter(self, compound: CompoundType, field: Field) -> _Convert:
        """The converter of any field but a union's value, which depends on its tag."""
        element = field.element
        if isinstance(element, Scalar):
            read = self.scalar if field.shape is SINGLE else self.numbers
            return partial(read, compound, field)
        convert: _Convert = self.string
        if isinstance(element, CompoundType):
            convert = partial(self.compound, element)
        if field.shape is SINGLE:
            return convert
        return lambda given: _elements(repeat(convert), self._array(field, given))

    def scalar(self, compound: CompoundType, field: Field, given: Any) -> Any:
        return scalar_value(compound, field, given)

    def string(self, given: Any) -> str:
        if type(given) is not str:
            raise expected("a string", given)
        return checked_text(given)

    def numbers(self, compound: CompoundType, field: Field, given: Any) -> Any:
        """A vector or an array of scalars, or the buffer that a vector of bytes holds."""
        if field.flexbuffer:
            return flexible.encode(given)
        if field.nested and not isinstance(self.elements(field, given), list):
            return self.compound(self.nested_root(field.nested), given).to_bytes()
        values = self._array(field, given)
        if not _are_ordinary(field, values):
            values = _elements(repeat(partial(self.scalar, compound, field)), values)
        if field.nested:
            check_nested(field.nested, bytes(values))
        return bytes(values) if field.is_bytes else values.copy()

    def nested_root(self, root: TableType) -> TableType:
        """The type that a nested buffer of `root` is written as."""
        return root

    def elements(self, field: Field, given: Any) -> Any:
        """The list that a value stands for. Parsed JSON has real lists already."""
        return given

    def _array(self, field: Field, given: Any) -> list[Any]:
        given = self.elements(field, given)
        if not isinstance(given, list):
            raise expected("an array", given)
        if field.length and len(given) != field.length:
            raise JsonError(f"expected {field.length} elements, found {len(given)}")
        return given

    def _member(self, field: Field, member: object, given: Any) -> Any:
        """Read a union's value. A tag that names no member is passed as `member`."""
        if isinstance(member, CompoundType):
            return self.compound(member, given)
        if isinstance(member, StringType):
            return self.string(given)
        if member or given is not None:
            raise JsonError(f"the tag {member} names no member of {field.element.name}")
        return None

    def check_tags(
        self, table: Any, tag_field: Field, obj: Any, tags: Any, fields: dict[str, Any]
    ) -> None:
        """Check a union's tag, which `_set_union` sets. Only NONE may lack its value."""
        union = table.by_slot[tag_field.slot + 1]
        if fields.get(union.schema_name) is None:
            is_vector = union.shape is not SINGLE
            if any(tags) if is_vector else tags:
                raise JsonError(f"a tag needs its value, {union.schema_name!r}")
            if is_vector:
                self._set_union(table, union, obj, [None] * len(tags), fields)

    def _set_union(
        self, table: Any, field: Field, obj: Any, given: Any, fields: dict[str, Any]
    ) -> None:
        tag_field = table.by_slot[field.slot - 1]
        if fields.get(tag_field.schema_name) is None:
            raise JsonError(f"a union needs its tag, {tag_field.schema_name!r}")
        try:
            tags = self.converter(table, tag_field)(fields[tag_field.schema_name])
        except JsonError:
            return  # The tag is reported under its own name when its turn comes.

        def member_converter(tag: int) -> _Convert:
            return partial(self._member, field, field.union.members.get(tag, int(tag)))

        if field.shape is SINGLE:
            value = member_converter(tags)(given)
        elif len(tags) != len(given := self._array(field, given)):
            raise JsonError(f"{len(given)} values have {len(tags)} tags")
        else:
            value = _elements(map(member_converter, tags), given)
        setattr(obj, field.name, value)
        if tag_field in table.object_fields:
            setattr(obj, tag_field.name, tags)


_text_rules = cache(Rules)


def _missing(name: str) -> JsonError:
    error = JsonError(f"the required field {name!r} is missing")
    error._missing_field = name
    return error


def check_nested(root: TableType, data: bytes) -> None:
    try:
        root.reader_class.verify(data, check_identifier=False)
    except VerificationError as error:
        raise JsonError(f"these bytes are not a valid buffer: {error}") from None


def _are_ordinary(field: Field, numbers: list[Any]) -> bool:
    """Whether a list can be kept as it is. That saves converting each number."""
    if type(numbers) is Resumed or set(map(type, numbers)) != {type(field.scalar.zero)}:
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
    if type(given) is Resumed:
        values += given.head
        converters, given = islice(converters, len(values), None), given[len(values) :]
    try:
        for convert, item in zip(converters, given, strict=False):
            values.append(convert(item))
    except JsonError as error:
        error.within(len(values))
        raise
    return values
