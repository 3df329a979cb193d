"""Copies tables and structs into objects, with no reader in between.

Each type gets a compiled function. The `_add_*` functions write its source, which has
the commonest fields in line, and calls the plain functions at the end for the others.

A table's function also takes an `Unpacking`, which it tells of what the schema lacks.
It keeps the end of the furthest data that it reads in `far`, and passes that on last.
"""

import struct
from collections.abc import Callable
from functools import cache, lru_cache, partial
from operator import add
from typing import Any

from ..descriptors import (
    SINGLE,
    UINT64,
    CompoundType,
    Field,
    Scalar,
    StringType,
    StructType,
    TableType,
    UnionType,
)
from ..errors import VerificationError, not_utf8, past_end
from ..wire import reading
from ..wire.reading import elements, follow, read_uint32, text_at, value_at
from .function_source import Function, attribute, variable
from .unpack_notes import NEW_UNPACKING, Unpacking

# An unpacker takes a buffer and a position in it, and gives the value there.
Unpacker = Callable[[memoryview, int], Any]

# The source that reads the bytes of a string or a vector, for `_add_child`.
_BYTES = "byte_run(count)(buf, child)[0]"
_PASS_ON_FAR = "if far > walk.end: walk.end = far"
_MAX_FORMATS = 1024


@cache
def _runs(code: str) -> Callable[[int], Any]:
    """`_runs(code)(count)` reads that many numbers, and fails past the buffer's end."""
    return lru_cache(1024)(lambda count: struct.Struct(f"<{count}{code}").unpack_from)


def _vtable_format(slot_count: int, known: dict[int, Any], size: int) -> Any:
    """What reads a table's length and slots from a vtable, and zeros for those it lacks.

    The result is kept in `known`, by the vtable's size.
    """
    stored = min(max(size // 2 - 1, 0), 1 + slot_count)
    read = struct.Struct(f"<2x{stored}H").unpack_from
    if len(known) == _MAX_FORMATS:
        known.clear()
    found = known[size] = read, (0,) * (1 + slot_count - stored)
    return found


@cache
def struct_unpacker(compound: StructType) -> Unpacker:
    function = _function(f"unpack_{compound.label}", compound, ["buf", "pos"])
    _add_struct(function, compound, "pos", "own")
    function.add("return inner")
    return function.build()


@cache
def root_unpacker(table: TableType, copy: bool) -> Callable[..., Any]:
    """Compile the function that starts an unpacking at a table, root or not.

    Without `copy`, vectors of numbers stay views of the buffer.
    """
    function = _function(f"unpack_{table.label}", table, ["buf", "pos", "marks"])
    # Making the `Unpacking` is a good part of the work for a small table, so that is put
    # off unless a field needs it.
    is_needed = any(map(_takes_walk, table.fields))
    walk = "(walk := walk or Unpacking(marks))"
    function.add(NEW_UNPACKING if is_needed else "walk = None")
    _add_lone_table(function, table, copy, walk)
    if is_needed:
        function.add("if walk.end > far: far = walk.end")
    # Two quick tests leave `note_tail` only the buffers that are in doubt. A short tail
    # is the top of the last eight bytes. A long one matters only to a root, and the first
    # number in a buffer leads to its root, or else is its size.
    function.add(
        "size = len(buf)",
        "left = size - far",
        "if left <= 0: return obj",
        "if left <= 8 <= size: in_doubt = uint64(buf, -8)[0] >> 64 - 8 * left",
        "else: in_doubt = (header := uint32(buf, 0)[0]) == pos or header + 8 >= size",
        f"if in_doubt: {walk}.note_tail(obj, buf, pos, far)",
    )
    function.add("return obj")
    return function.build()


@cache
def _table_unpacker(table: TableType, copy: bool) -> Callable[..., Any]:
    function = _function(f"unpack_{table.label}", table, ["buf", "pos", "walk"])
    _add_lone_table(function, table, copy)
    function.add(_PASS_ON_FAR, "return obj")
    return function.build()


@cache
def _tables_unpacker(table: TableType, copy: bool) -> Callable[..., Any]:
    """Compile a function for the tables that `count` offsets at `element` point to."""
    name = f"unpack_{table.label}_vector"
    function = _function(name, table, ["buf", "element", "count", "walk"])
    function.add("result = []", "vtables = {}", "far = 0")
    offsets, layout = function.bind("offsets", _runs("I")), f"size, {_layout(table)}"
    with function.block(f"for offset in {offsets}(count)(buf, element):"):
        function.add("pos = element + offset", "element += 4")
        function.add("vtable = pos - int32(buf, pos)[0]")
        function.add(f"if vtable in vtables: {layout} = vtables[vtable]")
        with function.block("else:"):
            function.add(f"if len(vtables) == {reading.MAX_VTABLES}: vtables.clear()")
            _add_vtable(function, table)
            function.add(f"vtables[vtable] = {layout}")
        _add_table(function, table, copy)
        function.add("result.append(obj)")
    function.add(_PASS_ON_FAR, "return result")
    return function.build()


def _function(name: str, compound: CompoundType, parameters: list[str]) -> Function:
    known = {"new": object.__new__, "cls": compound.object_class}
    known |= {"int32": reading.read_int32, "byte_run": reading.byte_run}
    known |= {"uint16": reading.read_uint16, "uint32": read_uint32}
    known |= {"elements": elements, "Unpacking": Unpacking, "uint64": UINT64.read}
    return Function(name, parameters, **known)


def _layout(table: TableType) -> str:
    """What a vtable is assigned to, such as `length, hp_at, retired1, name_at,`."""
    names = (
        (
            variable(table.by_slot[slot], "at")
            if slot in table.by_slot
            else f"retired{slot}"
        )
        for slot in range(table.slot_count)
    )
    return f"{', '.join(('length', *names))},"


def _reach(end: str) -> str:
    """The statement which notes that some data extends to `end`."""
    return f"if (end := {end}) > far: far = end"


def _takes_walk(field: Field) -> bool:
    """Whether a field is unpacked by a function that takes the `Unpacking`."""
    if isinstance(field.element, StringType):
        return field.shape is not SINGLE
    return isinstance(field.element, TableType | UnionType)


def _add_lone_table(
    function: Function, table: TableType, copy: bool, walk: str = "walk"
) -> None:
    function.add("far = 0", "vtable = pos - int32(buf, pos)[0]")
    _add_vtable(function, table)
    _add_table(function, table, copy, walk)


def _add_vtable(function: Function, table: TableType) -> None:
    """Read the vtable at `vtable`: its `size`, and the variables of `_layout`."""
    formats = function.bind("formats", {})
    add_format = function.bind("add_format", partial(_vtable_format, table.slot_count))
    refuse = function.bind("bad_vtable", _bad_vtable)
    function.add(f"if vtable < 0: raise {refuse}(vtable)")
    function.add_block(
        "try:",
        "size = uint16(buf, vtable)[0]",
        f"read, absent = {formats}.get(size) or {add_format}({formats}, size)",
        f"{_layout(table)} = read(buf, vtable) + absent",
    )
    error = function.bind("StructError", struct.error)
    function.add(f"except {error}: raise {refuse}(vtable) from None")
    function.add(_reach("vtable + size"))


def _bad_vtable(pos: int) -> VerificationError:
    if pos < 0:
        return VerificationError("the vtable starts before the buffer")
    return past_end("vtable")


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
        return struct_unpacker(field.struct)
    unpack = _list_unpacker(field)
    return lambda buf, pos: unpack(buf, reading.array_elements(buf, pos, field))


def _add_table(
    function: Function, table: TableType, copy: bool, walk: str = "walk"
) -> None:
    """Unpack the table at `pos` into `obj`. `walk` is the source for the `Unpacking`."""
    function.add("obj = new(cls)", "obj._lost = None", _reach("pos + length"))
    retired = (f"retired{n}" for n in range(table.slot_count) if n not in table.by_slot)
    has_more = " or ".join((f"size > {4 + 2 * table.slot_count}", *retired))
    function.add(f"if {has_more}: {walk}.note_fields(obj, buf, pos, vtable)")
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
            if element.code in "B?":
                # Indexing is the quickest way to read one byte.
                value = f"buf[pos + {at}]" + " != 0" * element.is_bool
            if element.members is not None:
                value = f"{bind('members', element.members)}[{value}]"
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
            make = partial(_table_unpacker, element, copy)
            unpack = function.bind_later(field, "unpack", make)
            _add_child(function, field, unpack + "(buf, child, walk)")
        case UnionType():
            raise TypeError(f"{field.label} is read with its tag")


def _add_vector(function: Function, field: Field, copy: bool) -> None:
    """Bytes, plain numbers and tables are read in line, for speed."""
    element, bind = field.element, partial(function.bind_for, field)
    holds_numbers = isinstance(element, Scalar) and element.members is None
    if isinstance(element, TableType):
        make = partial(_tables_unpacker, element, copy)
        unpack = function.bind_later(field, "unpack", make)
        _add_child(function, field, unpack + "(buf, child, count, walk)")
    elif copy and field.is_bytes:
        _add_child(function, field, _BYTES)
    elif copy and holds_numbers:
        run = bind("numbers", _runs(field.scalar.code))
        _add_child(function, field, f"[*{run}(count)(buf, child)]")
    else:
        view = partial(reading.numbers, field=field)
        read = view if holds_numbers else _list_unpacker(field)
        at = variable(field, "at")
        positions = f"elements(buf, pos + {at}, {bind('field', field)})"
        target = attribute("obj", field)
        with function.block(f"if {at}:"):
            function.add(f"positions = {positions}", _reach("positions.stop"))
            extra = ", walk" if _takes_walk(field) else ""
            function.add(f"{target} = {bind('read', read)}(buf, positions{extra})")
        function.add(f"else: {target} = None")


def _add_child(function: Function, field: Field, expression: str) -> None:
    """Follow the field's offset to `child`, and assign the value of `expression`.

    For a string or a vector, `child` is the position of the first of `count` elements.
    """
    target, at = attribute("obj", field), variable(field, "at")
    read_offset, read_length, gap = reading.child_layout(field)
    offset = function.bind_for(field, "offset", read_offset)
    with function.block(f"if {at}:"):
        function.add(f"child = pos + {at}", f"child += {offset}(buf, child)[0]")
        if field.shape is not SINGLE or isinstance(field.element, StringType):
            length = function.bind_for(field, "length", read_length)
            function.add(f"count = {length}(buf, child)[0]", f"child += {gap}")
            step = 1 if field.shape is SINGLE else field.element_size
            function.add(_reach("child + count" + f" * {step}" * (step > 1)))
        function.add(f"{target} = {expression}")
    function.add(f"else: {target} = None")


def _add_union(function: Function, field: Field, holds_tag: bool, copy: bool) -> None:
    """`holds_tag` says whether the object has a field for the tag."""
    assert field.tag_field
    unpack = _union if field.shape is SINGLE else _unions
    tag = attribute("obj", field.tag_field) if holds_tag else "_"
    targets = f"{tag}, {attribute('obj', field)}"
    tag_at, at = variable(field.tag_field, "at"), variable(field, "at")
    read = function.bind_for(field, "read", partial(unpack, field, copy))
    arguments = f"buf, pos, {tag_at}, {at}, walk, obj"
    function.add(
        f"if {tag_at} or {at}: {targets} = {read}({arguments})",
        f"else: {targets} = None, None",
    )


def _list_unpacker(field: Field) -> Callable[..., list[Any]]:
    """The function that lists a vector's or an array's scalars, structs or strings."""
    if isinstance(field.element, StructType):
        unpack = struct_unpacker(field.element)
        return lambda buf, positions: list(map(partial(unpack, buf), positions))
    return partial(_scalars if isinstance(field.element, Scalar) else _strings, field)


def _scalars(field: Field, buf: memoryview, positions: range) -> list[Any]:
    numbers = _runs(field.scalar.code)(len(positions))(buf, positions.start)
    members = field.scalar.members
    return list(numbers if members is None else map(members.__getitem__, numbers))


def _strings(
    field: Field, buf: memoryview, positions: range, walk: Unpacking
) -> list[str]:
    offsets = _runs("I")(len(positions))(buf, positions.start)
    starts = list(map(add, positions, offsets))
    try:
        texts = [reading.bytes_at(buf, start).decode() for start in starts]
    except UnicodeDecodeError as error:
        raise not_utf8(field.label, error) from None
    if last := max(starts, default=0):
        walk.end = max(walk.end, last + 4 + read_uint32(buf, last)[0])
    return texts


def _union(
    field: Field,
    copy: bool,
    buf: memoryview,
    pos: int,
    tag_at: int,
    at: int,
    walk: Unpacking,
    obj: Any,
) -> Any:
    """The tag and the value. If either is absent or unknown, both count as absent."""
    tag = value_at(field.union.tags, buf, pos + tag_at) if tag_at else 0
    if at and tag in field.union.members:
        return tag, _member(field, copy, tag, buf, pos + at, walk)
    walk.note_members(obj, field, [tag], [at and pos + at])
    return None, None


def _unions(
    field: Field,
    copy: bool,
    buf: memoryview,
    pos: int,
    tags_at: int,
    at: int,
    walk: Unpacking,
    obj: Any,
) -> Any:
    """The tags and the values of a vector of unions. An unknown tag counts as NONE."""
    assert field.tag_field
    stored = elements(buf, pos + tags_at, field.tag_field) if tags_at else range(0)
    positions = elements(buf, pos + at, field) if at else range(0)
    reading.check_tag_count(field, positions, stored)
    walk.end = max(walk.end, stored.stop, positions.stop)
    tags, members = _scalars(field.tag_field, buf, stored), field.union.members
    if not members.keys() >= set(tags):
        walk.note_members(obj, field, tags, positions)
        tags = [tag if tag in members else field.union.tags.members[0] for tag in tags]
    pairs = zip(tags, positions, strict=True)
    return tags, [
        _member(field, copy, tag, buf, at, walk) if tag else None for tag, at in pairs
    ]


def _member(
    field: Field, copy: bool, tag: int, buf: memoryview, pos: int, walk: Unpacking
) -> Any:
    member, start = field.union.members[tag], follow(buf, pos)
    if isinstance(member, TableType):
        return _table_unpacker(member, copy)(buf, start, walk)
    if isinstance(member, StructType):
        value, size = struct_unpacker(member)(buf, start), member.size
    else:
        value, size = text_at(field, buf, pos), 4 + read_uint32(buf, start)[0]
    walk.end = max(walk.end, start + size)
    return value
