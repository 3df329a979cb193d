"""Copies tables and structs into objects, with no reader in between.

Each type gets a compiled function. The `_add_*` functions write its source, which has
the commonest fields in line, and calls the plain functions at the end for the others.
"""

import struct
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

from ..descriptors import (
    SINGLE,
    CompoundType,
    Field,
    Scalar,
    StringType,
    StructType,
    TableType,
    UnionType,
)
from ..errors import not_utf8, unknown_member
from ..wire import reading
from ..wire.reading import elements, follow, text_at, value_at
from .function_source import Function, attribute, variable

# An unpacker takes a buffer and a position in it, and gives the value there.
Unpacker = Callable[[memoryview, int], Any]

# The source that reads the bytes of a string or a vector, for `_add_child`.
_BYTES = "byte_run({count})(buf, {first})[0]"


@cache
def _runs(code: str) -> Callable[[int], Any]:
    """`_runs(code)(count)` reads that many numbers, and fails past the buffer's end."""
    return lru_cache(1024)(lambda count: struct.Struct(f"<{count}{code}").unpack_from)


@cache
def unpacker(compound: TableType | StructType, copy: bool = True) -> Unpacker:
    """Compile a type's unpacker. Without `copy`, vectors of numbers stay views of the buffer."""
    function = _function(f"unpack_{compound.label}", compound, ["buf", "pos"])
    if isinstance(compound, StructType):
        _add_struct(function, compound, "pos", "own")
        function.add("return inner")
    else:
        vtable = f"read_vtable(buf, pos - int32(buf, pos)[0], {compound.slot_count})"
        function.add(f"{_slots(compound)} = {vtable}")
        _add_table(function, compound, copy)
        function.add("return obj")
    return function.build()


@cache
def _tables_unpacker(table: TableType, copy: bool) -> Any:
    """Compile a function for the tables that `count` offsets at `element` point to."""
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


def _function(name: str, compound: CompoundType, parameters: list[str]) -> Function:
    known = {"new": object.__new__, "cls": compound.object_class}
    known |= {"int32": reading.read_int32, "byte_run": reading.byte_run}
    known |= {"unpacker": unpacker, "tables_unpacker": _tables_unpacker}
    known |= {"elements": elements, "read_vtable": reading.read_vtable}
    return Function(name, parameters, **known)


def _slots(table: TableType) -> str:
    """The target that a vtable is assigned to, such as `[hp_at, _, name_at]`."""
    fields = map(table.by_slot.get, range(table.slot_count))
    return f"[{', '.join(variable(f, 'at') if f else '_' for f in fields)}]"


def _add_struct(
    function: Function, compound: StructType, pos: str, prefix: str
) -> None:
    """Unpack the struct at `pos` into `inner`, with one call for all its own scalars.

    `prefix` keeps the names of its helpers apart from those of other structs.
    """
    cls = function.bind(f"{prefix}_class", compound.object_class)
    function.add(f"inner = new({cls})")
    layout, end, scalars, rest = "<", 0, [], []
    for index, field in enumerate(compound.fields):
        member, helper = attribute("inner", field), f"{prefix}_member{index}"
        if field.shape is not SINGLE or not isinstance(field.element, Scalar):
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
    """The unpacker of a struct or an array within a struct."""
    if field.shape is SINGLE:
        return unpacker(field.struct)
    unpack = _list_unpacker(field)
    return lambda buf, pos: unpack(buf, reading.array_elements(buf, pos, field))


def _add_table(function: Function, table: TableType, copy: bool) -> None:
    """Unpack the table at `pos` into `obj`."""
    function.add("obj = new(cls)")
    held = set(table.object_fields)
    for field in table.fields:
        if field.is_tag:
            continue  # A tag is read with its value.
        if field.tag_field:
            _add_union(function, field, field.tag_field in held, copy)
        elif field.shape is SINGLE:
            _add_single(function, field, copy)
        else:
            _add_vector(function, field, copy)


def _add_single(function: Function, field: Field, copy: bool) -> None:
    target, at = attribute("obj", field), variable(field, "at")
    bind = partial(function.bind_for, field)
    match element := field.element:
        case Scalar():
            value = f"{bind('read', element.read)}(buf, pos + {at})[0]"
            if element.members is not None:
                value = f"{bind('members', element.members.__getitem__)}({value})"
            default = bind("default", field.default)
            function.add(f"{target} = {value} if {at} else {default}")
        case StructType():
            with function.block(f"if {at}:"):
                _add_struct(function, element, f"pos + {at}", field.name)
                function.add(f"{target} = inner")
            function.add(f"else: {target} = None")
        case StringType():
            with function.block("try:"):
                _add_child(function, field, _BYTES + ".decode()")
            named = bind("explain", partial(not_utf8, field.label))
            function.add(f"except UnicodeDecodeError as e: raise {named}(e) from None")
        case TableType():
            unpack = f"unpacker({bind('descriptor', element)}, {copy})"
            _add_child(function, field, unpack + "(buf, child)")
        case UnionType():
            raise TypeError(f"{field.label} is read with its tag")


def _add_vector(function: Function, field: Field, copy: bool) -> None:
    """Bytes, plain numbers and tables are read in line, for speed."""
    element, bind = field.element, partial(function.bind_for, field)
    holds_numbers = isinstance(element, Scalar) and element.members is None
    if isinstance(element, TableType):
        unpack = f"tables_unpacker({bind('descriptor', element)}, {copy})"
        _add_child(function, field, unpack + "(buf, {first}, {count})")
    elif copy and field.is_bytes:
        _add_child(function, field, _BYTES)
    elif copy and holds_numbers:
        run = bind("numbers", _runs(field.scalar.code))
        _add_child(function, field, "[*" + run + "({count})(buf, {first})]")
    else:
        view = partial(reading.numbers, field=field)
        read = view if holds_numbers else _list_unpacker(field)
        at = variable(field, "at")
        positions = f"elements(buf, pos + {at}, {bind('field', field)})"
        value = f"{bind('read', read)}(buf, {positions})"
        function.add(f"{attribute('obj', field)} = {value} if {at} else None")


def _add_child(function: Function, field: Field, expression: str) -> None:
    """Follow the field's offset to `child`, and assign the value of `expression`.

    That may use `child` and, for a string or a vector, `{count}` and `{first}`.
    """
    target, at = attribute("obj", field), variable(field, "at")
    read_offset, read_length, gap = reading.child_layout(field)
    offset = function.bind_for(field, "offset", read_offset)
    count = function.bind_for(field, "length", read_length) + "(buf, child)[0]"
    function.add_block(
        f"if {at}:",
        f"child = pos + {at}",
        f"child += {offset}(buf, child)[0]",
        f"{target} = {expression.format(count=count, first=f'child + {gap}')}",
    )
    function.add(f"else: {target} = None")


def _add_union(function: Function, field: Field, holds_tag: bool, copy: bool) -> None:
    """`holds_tag` says whether the object has a field for the tag."""
    assert field.tag_field
    unpack = _union if field.shape is SINGLE else _unions
    tag = attribute("obj", field.tag_field) if holds_tag else "_"
    targets = f"{tag}, {attribute('obj', field)}"
    tag_at, at = variable(field.tag_field, "at"), variable(field, "at")
    read = function.bind_for(field, "read", partial(unpack, field, copy))
    function.add(
        f"if {tag_at} or {at}: {targets} = {read}(buf, pos, {tag_at}, {at})",
        f"else: {targets} = None, None",
    )


def _list_unpacker(field: Field) -> Callable[[memoryview, range], list[Any]]:
    """The function that lists a vector's or an array's scalars, structs or strings."""
    if isinstance(field.element, StructType):
        unpack = unpacker(field.element)
        return lambda buf, positions: list(map(partial(unpack, buf), positions))
    return partial(_scalars if isinstance(field.element, Scalar) else _strings, field)


def _scalars(field: Field, buf: memoryview, positions: range) -> list[Any]:
    numbers = _runs(field.scalar.code)(len(positions))(buf, positions.start)
    members = field.scalar.members
    return list(numbers if members is None else map(members.__getitem__, numbers))


def _strings(field: Field, buf: memoryview, positions: range) -> list[str]:
    pairs = zip(positions, _runs("I")(len(positions))(buf, positions.start))
    try:
        return [reading.bytes_at(buf, pos + offset).decode() for pos, offset in pairs]
    except UnicodeDecodeError as error:
        raise not_utf8(field.label, error) from None


def _union(
    field: Field, copy: bool, buf: memoryview, pos: int, tag_at: int, at: int
) -> Any:
    """The tag and the value. If either is absent, both count as absent."""
    tag = value_at(field.union.tags, buf, pos + tag_at) if tag_at else 0
    if not (tag and at):
        return None, None
    return tag, _member(field, copy, tag, buf, pos + at)


def _unions(
    field: Field, copy: bool, buf: memoryview, pos: int, tags_at: int, at: int
) -> Any:
    """The tags and the values of a vector of unions."""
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
