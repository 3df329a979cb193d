"""Copies tables and structs into objects, with no reader in between."""

import struct
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

from ..descriptors import CompoundType, Field, Kind, StringType, StructType, TableType
from ..errors import not_utf8, unknown_member
from ..wire import reading
from ..wire.reading import READ_UNSIGNED, elements, follow, text_at
from ..wire.scalars import value_at
from .function_source import Function, attribute, variable

# Takes a buffer and a position in it.
Unpacker = Callable[[memoryview, int], Any]

_BYTES = "byte_run({count})(buf, {first})[0]"


@cache
def _runs(code: str) -> Callable[[int], Any]:
    """By count: reads that many numbers, checking the bounds."""
    return lru_cache(1024)(lambda count: struct.Struct(f"<{count}{code}").unpack_from)


@cache
def unpacker(record: TableType | StructType, copy: bool = True) -> Unpacker:
    """Without `copy`, vectors of numbers stay views of the buffer."""
    function = _function(f"unpack_{record.label}", record, ["buf", "pos"])
    if isinstance(record, StructType):
        _add_struct(function, record, "pos", "own")
        function.add("return inner")
    else:
        vtable = f"read_vtable(buf, pos - int32(buf, pos)[0], {record.slot_count})"
        function.add(f"{_slots(record)} = {vtable}")
        _add_table(function, record, copy)
        function.add("return obj")
    return function.build()


@cache
def _tables_unpacker(table: TableType, copy: bool) -> Any:
    """Unpacks the tables that `count` offsets point to, starting at `element`."""
    name, parameters = f"unpack_{table.label}_vector", ["buf", "element", "count"]
    function = _function(name, table, parameters)
    function.add("result = []", "vtables = {}")
    offsets = function.bind("offsets", _runs("I"))
    with function.block(f"for offset in {offsets}(count)(buf, element):"):
        function.add("pos = element + offset", "element += 4")
        function.add("vtable = pos - int32(buf, pos)[0]")
        function.add_block(
            "if vtable not in vtables:",
            f"if len(vtables) == {reading.MAX_VTABLES}: vtables.clear()",
            f"vtables[vtable] = read_vtable(buf, vtable, {table.slot_count})",
        )
        function.add(f"{_slots(table)} = vtables[vtable]")
        _add_table(function, table, copy)
        function.add("result.append(obj)")
    function.add("return result")
    return function.build()


def _function(name: str, record: CompoundType, parameters: list[str]) -> Function:
    known = {"new": object.__new__, "cls": record.object_class}
    known |= {"int32": reading.read_int32, "byte_run": reading.byte_run}
    known |= {"unpacker": unpacker, "tables_unpacker": _tables_unpacker}
    return Function(name, parameters, read_vtable=reading.read_vtable, **known)


def _slots(table: TableType) -> str:
    fields = map(table.by_slot.get, range(table.slot_count))
    return f"[{', '.join(variable(f, 'at') if f else '_' for f in fields)}]"


def _add_struct(function: Function, record: StructType, pos: str, prefix: str) -> None:
    """Read all of a struct's own scalars in one call, then its other members."""
    cls = function.bind(f"{prefix}_class", record.object_class)
    function.add(f"inner = new({cls})")
    layout, end, scalars, rest = "<", 0, [], []
    for index, field in enumerate(record.fields):
        member, helper = attribute("inner", field), f"{prefix}_member{index}"
        if field.kind is not Kind.SCALAR:
            read = function.bind(helper, _inline_unpacker(field))
            rest.append(f"{member} = {read}(buf, {pos} + {field.offset})")
            continue
        layout += f"{field.offset - end}x{field.scalar.code}"
        end = field.offset + field.size
        scalars.append(member)
        if field.scalar.members is not None:
            members = function.bind(helper, field.scalar.members)
            rest.append(f"{member} = {members}[{member}]")
    if scalars:
        read = function.bind(f"{prefix}_read", struct.Struct(layout).unpack_from)
        function.add(f"{', '.join(scalars)}, = {read}(buf, {pos})")
    function.add(*rest)


def _inline_unpacker(field: Field) -> Unpacker:
    match field.inline_kind:
        case Kind.SCALAR:
            return partial(value_at, field.scalar)
        case Kind.STRUCT:
            return unpacker(field.struct)
        case Kind.SCALAR_ARRAY:
            unpack = partial(_scalars, field)
        case Kind.STRUCT_ARRAY:
            unpack = partial(_structs, field)
        case None:
            raise TypeError(f"{field.label} is not stored inline")
    return lambda buf, pos: unpack(buf, reading.array_elements(buf, pos, field))


def _add_table(function: Function, table: TableType, copy: bool) -> None:
    function.add("obj = new(cls)")
    held = set(table.object_fields)
    for field in table.fields:
        target, at = attribute("obj", field), variable(field, "at")
        bind = partial(function.bind_for, field)
        match field.kind:
            case Kind.SCALAR:
                value = f"{bind('read', field.scalar.read)}(buf, pos + {at})[0]"
                if (members := field.scalar.members) is not None:
                    value = f"{bind('members', members.__getitem__)}({value})"
                default = bind("default", field.default)
                function.add(f"{target} = {value} if {at} else {default}")
            case Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
                with function.block(f"if {at}:"):
                    _add_struct(function, field.struct, f"pos + {at}", field.name)
                    function.add(f"{target} = inner")
                function.add(f"else: {target} = None")
            case Kind.STRING:
                with function.block("try:"):
                    _add_child(function, field, _BYTES + ".decode()")
                explain = bind("explain", partial(not_utf8, field.label))
                function.add(
                    f"except UnicodeDecodeError as e: raise {explain}(e) from None"
                )
            case Kind.BYTES | Kind.SCALAR_VECTOR if (
                not copy and not field.scalar.members
            ):
                _add_vector(function, field, partial(_view, field))
            case Kind.BYTES:
                _add_child(function, field, _BYTES)
            case Kind.TABLE:
                unpack = f"unpacker({bind('descriptor', field.table)}, {copy})"
                _add_child(function, field, unpack + "(buf, child)")
            case Kind.TABLE_VECTOR:
                unpack = f"tables_unpacker({bind('descriptor', field.table)}, {copy})"
                _add_child(function, field, unpack + "(buf, {first}, {count})")
            case Kind.SCALAR_VECTOR if field.scalar.members is None:
                run = bind("numbers", _runs(field.scalar.code))
                _add_child(function, field, "[*" + run + "({count})(buf, {first})]")
            case Kind.SCALAR_VECTOR:
                _add_vector(function, field, partial(_scalars, field))
            case Kind.STRUCT_VECTOR:
                _add_vector(function, field, partial(_structs, field))
            case Kind.STRING_VECTOR:
                _add_vector(function, field, partial(_strings, field))
            case Kind.UNION | Kind.UNION_VECTOR:
                _add_union(function, field, field.tag_field in held, copy)
            case Kind.UNION_TAG | Kind.UNION_TAG_VECTOR:
                pass  # A tag is read with its value.


def _add_child(function: Function, field: Field, expression: str) -> None:
    """`expression` may use the position `child`, and a vector's {count} and {first}."""
    target, at = attribute("obj", field), variable(field, "at")
    read_offset, read_length = (
        function.bind(f"uint{8 * size}", READ_UNSIGNED[size])
        for size in (field.offset_size, field.length_size)
    )
    count, first = f"{read_length}(buf, child)[0]", f"child + {field.length_size}"
    function.add_block(
        f"if {at}:",
        f"child = pos + {at}",
        f"child += {read_offset}(buf, child)[0]",
        f"{target} = {expression.format(count=count, first=first)}",
    )
    function.add(f"else: {target} = None")


def _add_vector(function: Function, field: Field, unpack: Any) -> None:
    def read(buf: memoryview, pos: int) -> Any:
        return unpack(buf, elements(buf, pos, field))

    at = variable(field, "at")
    value = f"{function.bind_for(field, 'read', read)}(buf, pos + {at})"
    function.add(f"{attribute('obj', field)} = {value} if {at} else None")


def _add_union(function: Function, field: Field, holds_tag: bool, copy: bool) -> None:
    assert field.tag_field
    unpack = _union if field.kind is Kind.UNION else _unions
    tag = attribute("obj", field.tag_field) if holds_tag else "_"
    targets = f"{tag}, {attribute('obj', field)}"
    tag_at, at = variable(field.tag_field, "at"), variable(field, "at")
    read = function.bind_for(field, "read", partial(unpack, field, copy))
    function.add(
        f"if {tag_at} or {at}: {targets} = {read}(buf, pos, {tag_at}, {at})",
        f"else: {targets} = None, None",
    )


def _scalars(field: Field, buf: memoryview, positions: range) -> list[Any]:
    numbers = _runs(field.scalar.code)(len(positions))(buf, positions.start)
    members = field.scalar.members
    return list(numbers if members is None else map(members.__getitem__, numbers))


def _view(field: Field, buf: memoryview, positions: range) -> Any:
    return buf[positions.start : positions.stop].cast(field.scalar.code)


def _structs(field: Field, buf: memoryview, positions: range) -> list[Any]:
    return list(map(partial(unpacker(field.struct), buf), positions))


def _strings(field: Field, buf: memoryview, positions: range) -> list[str]:
    pairs = zip(positions, _runs("I")(len(positions))(buf, positions.start))
    try:
        return [reading.bytes_at(buf, pos + offset).decode() for pos, offset in pairs]
    except UnicodeDecodeError as error:
        raise not_utf8(field.label, error) from None


def _union(
    field: Field, copy: bool, buf: memoryview, pos: int, tag_at: int, at: int
) -> Any:
    tag = value_at(field.union.tags, buf, pos + tag_at) if tag_at else 0
    return (
        (tag, _member(field, copy, tag, buf, pos + at)) if tag and at else (None, None)
    )


def _unions(
    field: Field, copy: bool, buf: memoryview, pos: int, tags_at: int, at: int
) -> Any:
    assert field.tag_field
    stored = elements(buf, pos + tags_at, field.tag_field) if tags_at else range(0)
    positions = elements(buf, pos + at, field) if at else range(0)
    reading.check_tag_count(field, positions, stored)
    tags = _scalars(field.tag_field, buf, stored)
    pairs = zip(tags, positions, strict=True)
    return tags, [
        _member(field, copy, tag, buf, at) if tag else None for tag, at in pairs
    ]


def _member(field: Field, copy: bool, tag: int, buf: memoryview, pos: int) -> Any:
    member = field.union.members.get(tag)
    if member is None:
        raise unknown_member(field.label, field.union.name, tag)
    if isinstance(member, StringType):
        return text_at(field, buf, pos)
    return unpacker(member, copy)(buf, follow(buf, pos))
