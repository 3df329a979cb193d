"""Writes a table step by step: `start`, each `add`, `end` and `finish`."""

import struct
from collections.abc import Callable
from functools import partial
from typing import Any

from . import long_vectors
from .buffer import (
    Builder,
    add_vtable,
    checked_offset,
    grow,
    missing,
    runtime_key,
    write_inline,
)
from .cache import Cache
from .elements import encode_struct
from .model import Field, StructType, TableType
from .scalar_code import conversion, is_default
from .scalars import PACK_ERRORS, Scalar
from .specialize import Function
from .struct_writing import raise_misfit
from .table_writing import vtable_bytes

Adder = Callable[[Builder, Any], None]


def _packers(code: str) -> list[Callable[..., None]]:
    """Packs one number followed by padding; indexed by the padding."""
    paddings = range(struct.calcsize(f"<{code}"))
    return [struct.Struct(f"<{code}{padding}x").pack_into for padding in paddings]


def starter(table: TableType) -> Callable[[Builder], None]:
    count = table.slot_count
    has_long_vectors = any(field.length_size == 8 for field in table.fields)

    def start(builder: Builder) -> None:
        if builder.nested:
            builder.assertNotNested()
        if has_long_vectors:
            long_vectors.widen_started(builder)
        builder.current_vtable = [0] * count
        builder.objectEnd = len(builder.Bytes) - builder.head
        builder.nested = True

    return start


def adders(table: TableType) -> Cache[str, Adder]:
    return Cache(lambda name: _adder(table.by_name[name]), len(table.fields))


def _open_table_function(title: str, label: str, parameters: list[str]) -> Function:
    function = Function(title, ["builder", *parameters], grow=grow)
    function.add(
        "slots = builder.current_vtable",
        f"if slots is None: {function.bind(partial(_not_started, label))}(builder)",
    )
    return function


def _not_started(label: str, builder: Builder) -> None:
    builder.assertNested()
    raise ValueError(f"{label}: call start() first")


def _adder(field: Field) -> Adder:
    function = _open_table_function(f"add {field.label}", field.label, ["value"])
    if field.scalar:
        _add_scalar(function, field, field.scalar)
    elif field.struct:
        _add_struct(function, field, field.struct)
    else:
        _add_offset(function, field)
    add: Adder = function.build()
    return add


_FIND_START = "head = builder.head", "start = len(builder.Bytes) - head"


def _add_room(function: Function, size: int) -> None:
    """Find the `end` offset and new `head` of an aligned number after `start`."""
    function.add(
        f"if head < {2 * size}: head = grow(builder, {2 * size})",
        f"padding = -start % {size}" if size > 1 else "padding = 0",
        f"head -= padding + {size}",
        f"end = start + padding + {size}",
    )
    if size > 1:
        function.add(f"if builder.minalign < {size}: builder.minalign = {size}")


def _add_scalar(function: Function, field: Field, scalar: Scalar[Any]) -> None:
    if field.optional:
        function.add("if value is None: return", conversion(function, field, "value"))
    else:
        function.add(conversion(function, field, "value"))
        default = is_default(function, field, "value")
        function.add(f"if {default} and not builder.forceDefaults: return")
    function.add(*_FIND_START)
    _add_room(function, scalar.size)
    function.add(
        f"try: {function.bind(_packers(scalar.code))}[padding](builder.Bytes, head, value)",
        f"except {function.bind(PACK_ERRORS)} as error:",
        f" {function.bind(partial(raise_misfit, [field]))}([value], error)",
        "builder.head = head",
        f"slots[{field.place}] = end",
    )


def _add_offset(function: Function, field: Field) -> None:
    expected = "the offset of something written before start()"
    check = partial(checked_offset, label=field.label, expected=expected)
    function.add(
        *_FIND_START,
        "if type(value) is not int or value <= 0 or value > start:",
        " if value is None: return",
        f" {function.bind(check)}(value, start)",
    )
    if field.length_size == 8:
        resolve = function.bind(partial(long_vectors.resolve, field=field))
        function.add(f"value = {resolve}(builder, value)")
    _add_room(function, field.offset_size)
    packers = function.bind(_packers("I" if field.offset_size == 4 else "Q"))
    function.add(
        f"{packers}[padding](builder.Bytes, head, end - value)",
        "builder.head = head",
        f"slots[{field.place}] = end",
    )


def _add_struct(function: Function, field: Field, record: StructType) -> None:
    def write(builder: Builder, value: Any) -> int:
        if type(value) is int:
            problem = "a struct must be created right before it is added"
            raise ValueError(f"{field.label}: {problem}")
        return write_inline(builder, encode_struct(field, value), record.alignment)

    function.add(
        "if type(value) is not int or value != len(builder.Bytes) - builder.head"
        f" or value - {record.size} < builder.objectEnd:",
        " if value is None: return",
        f" value = {function.bind(write)}(builder, value)",
        f"slots[{field.place}] = value",
    )


def ender(table: TableType) -> Callable[[Builder], int]:
    def vtable_of(key: tuple[int, ...]) -> tuple[bytes, object]:
        vtable = vtable_bytes(table.label, key[0], list(key[1:]))
        return vtable, runtime_key(vtable)

    vtables = Cache(vtable_of, max(16, 100_000 // (table.slot_count + 20)))
    function = _open_table_function(f"end {table.label}", table.label, [])
    names = [f"at{slot}" for slot in range(table.slot_count)]
    function.add(
        # The runtime's StartObject may have been given another count.
        f"if len(slots) != {len(names)}: return builder.EndObject()",
        f"[{', '.join(names)}] = slots",
    )
    for field in table.fields:
        if field.required:
            error = function.bind(partial(missing, (field.tagged or field).label))
            function.add(f"if not at{field.place}: raise {error}()")
    function.add(*_FIND_START)
    _add_room(function, 4)
    entries = "".join(f"{name} and end - {name}, " for name in names)
    function.add(
        f"vtable, key = {function.bind(vtables)}[end - builder.objectEnd, {entries}]",
        "shared = builder.vtables.get(vtable, 0)",
        f"{function.bind(_packers('i'))}[padding](builder.Bytes, head, shared - end)",
        "builder.head = head",
        f"if not shared: {function.bind(add_vtable)}(builder, vtable, key)",
        "builder.current_vtable = None",
        "builder.nested = False",
        "return end",
    )
    end: Callable[[Builder], int] = function.build()
    return end


def finisher(table: TableType) -> Callable[[Builder, int, bool], bytes]:
    identifier = table.identifier or b""
    plain = struct.Struct(f"<I{len(identifier)}s")
    prefixed = struct.Struct(f"<II{len(identifier)}s")

    def finish(builder: Builder, root: int, size_prefixed: bool) -> bytes:
        if builder.nested:
            builder.assertNotNested()
        start = len(builder.Bytes) - builder.head
        checked_offset(root, start, table.label, "the offset of the root table")
        alignment = max(builder.minalign, 4)
        if size_prefixed:
            end = (start + prefixed.size + alignment - 1) & -alignment
            header = prefixed.pack(end - 4, end - 4 - root, identifier)
        else:
            end = (start + plain.size + alignment - 1) & -alignment
            header = plain.pack(end - root, identifier)
        write_inline(builder, header, alignment)
        builder.finished = True
        return memoryview(builder.Bytes)[builder.head :].tobytes()

    return finish
