"""Copies tables and structs into plain objects, with no reader in between."""

import struct
from collections.abc import Callable
from functools import partial
from typing import Any

from .cache import Cache
from .errors import VerificationError
from .model import Field, StringType, StructType, TableType, UnionType
from .scalars import UINT32, UINT64, Scalar, read_int32, read_uint32
from .specialize import Function, attribute
from .vectors import MAX_VTABLES
from .wire import array_elements, byte_run, bytes_at, elements, follow

# By scalar code and then by count: reads that many numbers, checking the bounds.
_RUNS: Cache[str, Cache[int, Any]] = Cache(
    lambda code: Cache(lambda count: struct.Struct(f"<{count}{code}").unpack_from)
)


def _function(record: TableType | StructType, parameters: list[str]) -> Function:
    return Function(
        f"unpack {record.label}",
        parameters,
        new=object.__new__,
        cls=record.plain,
        int32=read_int32,
        uint32=read_uint32,
        byte_run=byte_run,
    )


def compile_struct(record: StructType) -> Any:
    function = _function(record, ["buf", "pos"])
    _add_struct(function, record, "plain", "pos")
    function.add("return plain")
    return function.build()


def compile_structs(record: StructType) -> Any:
    function = _function(record, ["buf", "positions"])
    function.add("result = []")
    with function.block("for pos in positions:"):
        _add_struct(function, record, "plain", "pos")
        function.add("result.append(plain)")
    function.add("return result")
    return function.build()


def _add_struct(function: Function, record: StructType, target: str, pos: str) -> None:
    """Read all of a struct's own scalars in one call, then its other members."""
    function.add(f"{target} = new({function.bind(record.plain)})")
    layout, end, targets, rest = "<", 0, [], []
    for field in record.fields:
        member = attribute(target, field)
        if field.scalar:
            layout += f"{field.place - end}x{field.scalar.code}"
            end = field.place + field.size
            targets.append(member)
            if field.scalar.members is not None:
                rest.append(
                    f"{member} = {function.bind(field.scalar.members)}[{member}]"
                )
        else:
            read = field.struct.unpack if field.struct else partial(_array, field)
            rest.append(f"{member} = {function.bind(read)}(buf, {pos} + {field.place})")
    if targets:
        unpack = function.bind(struct.Struct(layout).unpack_from)
        function.add(f"{', '.join(targets)}, = {unpack}(buf, {pos})")
    function.add(*rest)


def compile_table(table: TableType) -> Any:
    function = _function(table, ["buf", "pos"])
    vtable_at = function.bind(table.vtable_at)
    function.add(f"{_slots(table)} = {vtable_at}(buf, pos - int32(buf, pos)[0])")
    _add_table(function, table)
    function.add("return plain")
    return function.build()


def compile_tables(table: TableType) -> Any:
    """Unpacks the tables that `count` offsets point to, starting at `place`."""
    function = _function(table, ["buf", "place", "count"])
    function.add("result = []", "vtables = {}")
    with function.block(
        f"for offset in {function.bind(_RUNS['I'])}[count](buf, place):"
    ):
        function.add(
            "pos = place + offset",
            "place += 4",
            "vtable = pos - int32(buf, pos)[0]",
            "if vtable not in vtables:",
            f" if len(vtables) == {MAX_VTABLES}: vtables.clear()",
            f" vtables[vtable] = {function.bind(table.vtable_at)}(buf, vtable)",
            f"{_slots(table)} = vtables[vtable]",
        )
        _add_table(function, table)
        function.add("result.append(plain)")
    function.add("return result")
    return function.build()


def _slots(table: TableType) -> str:
    return f"[{', '.join(f'at{slot}' for slot in range(table.slot_count))}]"


def _add_table(function: Function, table: TableType) -> None:
    function.add("plain = new(cls)")
    for field in table.fields:
        target, at = attribute("plain", field), f"at{field.place}"
        if field.tag:
            _add_union(function, field, field.tag)
        elif field.tagged:
            continue
        elif field.scalar:
            value = f"{function.bind(field.scalar.read)}(buf, pos + {at})[0]"
            if field.scalar.members is not None:
                value = f"{function.bind(field.scalar.members.__getitem__)}({value})"
            function.add(
                f"{target} = {value} if {at} else {function.bind(field.default)}"
            )
        else:
            with function.block(f"if {at}:"):
                function.add(f"child = pos + {at}")
                if field.struct:
                    _add_struct(function, field.struct, "inner", "child")
                    function.add(f"{target} = inner")
                else:
                    _add_offset(function, field, target)
            function.add(f"else: {target} = None")


def _add_offset(function: Function, field: Field, target: str) -> None:
    element = field.element
    read_offset, read_length = (
        function.bind((UINT32 if size == 4 else UINT64).read)
        for size in (field.offset_size, field.length_size)
    )
    function.add(f"child += {read_offset}(buf, child)[0]")
    count, first = f"{read_length}(buf, child)[0]", f"child + {field.length_size}"
    if not field.is_vector and isinstance(element, TableType):
        value = f"{function.bind(element)}.unpack(buf, child)"
    elif not field.is_vector:
        value = f"byte_run({count})(buf, {first})[0].decode()"
    elif field.is_bytes:
        value = f"byte_run({count})(buf, {first})[0]"
    elif isinstance(element, TableType):
        value = f"{function.bind(element)}.unpack_all(buf, {first}, {count})"
    elif isinstance(element, Scalar) and element.members is None:
        value = f"[*{function.bind(_RUNS[element.code].__getitem__)}({count})(buf, {first})]"
    else:
        value = f"{function.bind(partial(_vector, field))}(buf, pos + at{field.place})"
    function.add(f"{target} = {value}")


def _add_union(function: Function, field: Field, tag: Field) -> None:
    unpack: Callable[..., Any] = _unions if field.is_vector else _union
    tag_target = attribute("plain", tag) if tag in field.owner.object_fields else "tag"
    targets = f"{tag_target}, {attribute('plain', field)}"
    places = f"at{tag.place}, at{field.place}"
    function.add(
        f"if at{tag.place} or at{field.place}:",
        f" {targets} = {function.bind(partial(unpack, field))}(buf, pos, {places})",
        f"else: {targets} = None, None",
    )


def _array(field: Field, buf: memoryview, pos: int) -> list[Any]:
    return _elements(field, buf, array_elements(buf, pos, field))


def _vector(field: Field, buf: memoryview, pos: int) -> list[Any]:
    return _elements(field, buf, elements(buf, pos, field))


def _elements(field: Field, buf: memoryview, positions: range) -> list[Any]:
    element = field.element
    if isinstance(element, StructType):
        return element.unpack_all(buf, positions)
    code = element.code if isinstance(element, Scalar) else "I"
    numbers = _RUNS[code][len(positions)](buf, positions.start)
    if not isinstance(element, Scalar):
        pairs = zip(positions, numbers)
        return [bytes_at(buf, pos + offset).decode() for pos, offset in pairs]
    members = element.members
    return list(numbers if members is None else map(members.__getitem__, numbers))


def _union(field: Field, buf: memoryview, pos: int, tag_at: int, at: int) -> Any:
    union: Any = field.element
    tag = union.tags.value_at(buf, pos + tag_at) if tag_at else 0
    if not (tag and at):
        return None, None
    return tag, _member(field, tag, buf, pos + at)


def _unions(field: Field, buf: memoryview, pos: int, tags_at: int, at: int) -> Any:
    assert field.tag
    tags = _vector(field.tag, buf, pos + tags_at) if tags_at else []
    positions = elements(buf, pos + at, field) if at else range(0)
    if len(tags) != len(positions):
        problem = f"{len(positions)} values have {len(tags)} tags"
        raise VerificationError(problem, field.label)
    pairs = zip(tags, positions, strict=True)
    return tags, [_member(field, tag, buf, at) if tag else None for tag, at in pairs]


def _member(field: Field, tag: int, buf: memoryview, pos: int) -> Any:
    union = field.element
    assert isinstance(union, UnionType)
    member = union.members.get(tag)
    if member is None:
        raise unknown_member(field, tag)
    if isinstance(member, StringType):
        return bytes_at(buf, follow(buf, pos)).decode()
    return member.unpack(buf, follow(buf, pos))


def unknown_member(field: Field, tag: int) -> ValueError:
    return ValueError(
        f"{field.label}: the schema does not list member {int(tag)} of"
        f" {field.element.name}, so its value cannot be kept"
    )
