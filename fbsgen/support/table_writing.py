"""Writes a whole table with one packing call.

Where each field lands depends only on which fields are present and on how the
builder is aligned. Those make a key, and each key's shape is worked out once.
"""

import struct
from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Any

from .buffer import NO_OFFSETS, add_vtable, grow, missing, runtime_key
from .cache import Cache
from .child_code import LOAD_STATE, STORE_STATE, add_child
from .elements import encode_struct
from .errors import too_deep
from .model import Field, TableType
from .scalar_code import conversion, is_default
from .scalars import PACK_ERRORS
from .specialize import Function, attribute
from .struct_writing import raise_misfit
from .union_writing import UnionWriter

# A key's low bits hold the misalignment, and the rest one bit per field.
_FIRST_BIT = 5
_DIGIT_VALUES = bytes.maketrans(b"01", b"\0\1")
_MAX_CACHED_FIELDS = 200_000


def write_order(table: TableType) -> list[Field]:
    """The order in which flatc's code adds fields."""
    fields = list(reversed(table.fields))
    if not table.original_order:
        fields.sort(key=lambda field: -4 if field.struct else -field.size)
    return fields


def _bits(table: TableType) -> dict[Field, int]:
    return {
        field: 1 << index for index, field in enumerate(write_order(table), _FIRST_BIT)
    }


def _code(field: Field) -> str:
    if field.scalar:
        return str(field.scalar.code)
    return f"{field.size}s" if field.struct else "IQ"[field.offset_size == 8]


def vtable_bytes(label: str, size: int, entries: list[int]) -> bytes:
    while entries and not entries[-1]:
        entries.pop()
    if size > 0xFFFF:
        raise ValueError(
            f"{label}: the table takes {size} bytes, past the 64 KiB limit"
        )
    return struct.pack(f"<{len(entries) + 2}H", 2 * len(entries) + 4, size, *entries)


def shape_cache(table: TableType) -> Cache[int, tuple[Any, ...]]:
    """By key: size, packer, vtable and its runtime key, alignment, offsets' places."""
    order = write_order(table)
    steps = [
        (len(order) - index, field.place, field.size, field.alignment, _code(field))
        for index, field in enumerate(order)
    ]
    offset_slots = [field.place for field in table.fields if field.is_offset]

    def shape(key: int) -> tuple[Any, ...]:
        start = end = key & ((1 << _FIRST_BIT) - 1)
        ends = [0] * table.slot_count
        # "0s" takes an argument and writes nothing, so every call looks the same.
        codes = ["0s"] * (len(steps) + 1)
        widest = 4
        present = f"{key >> _FIRST_BIT:b}".encode().translate(_DIGIT_VALUES)[::-1]
        for index, slot, size, alignment, code in compress(steps, present):
            if padding := -end % alignment:
                code += "x" * padding
            end += padding + size
            ends[slot] = end - start
            codes[index] = code
            widest = max(widest, alignment)
        codes[0] = "<i" + "x" * (-end % 4)
        size = end + -end % 4 + 4 - start
        vtable = vtable_bytes(table.label, size, [end and size - end for end in ends])
        pack_into = struct.Struct("".join(codes)).pack_into
        places = [ends[slot] for slot in offset_slots]
        return size, pack_into, vtable, runtime_key(vtable), widest, *places

    return Cache(shape, max(16, _MAX_CACHED_FIELDS // (len(steps) + 20)))


def compile_create(table: TableType) -> Callable[..., int]:
    """Takes the builder and one value per field, each union after its tag."""
    values = [_value(field) for field in table.fields]
    function = Function(f"create {table.label}", ["builder", *values])
    with function.block("try:"):
        _add_body(function, table, "written")
    error = function.bind(partial(too_deep, table.label))
    function.add("except RecursionError:", f" raise {error}() from None")
    create: Callable[..., int] = function.build()
    return create


def compile_pack(table: TableType) -> Callable[[Any, Any], int]:
    function = Function(f"pack {table.label}", ["builder", "plain"])
    held = set(table.object_fields)
    for field in table.fields:
        source = attribute("plain", field) if field in held else "None"
        function.add(f"{_value(field)} = {source}")
    _add_body(function, table, str(NO_OFFSETS))
    pack: Callable[[Any, Any], int] = function.build()
    return pack


def _value(field: Field) -> str:
    return f"v{field.place}"


def _add_body(function: Function, table: TableType, written: str) -> None:
    function.add(
        "if builder.nested: builder.assertNotNested()",
        "force = builder.forceDefaults",
        "key = 0",
        LOAD_STATE,
    )
    if written != str(NO_OFFSETS):
        function.add(f"{written} = used")
    bits = _bits(table)
    for field in table.fields:
        if field.required and not field.tagged:
            error = function.bind(partial(missing, field.label))
            function.add(f"if {_value(field)} is None: raise {error}()")
    for field in table.fields:
        if field.tag:
            _add_union(function, field, field.tag, bits, written)
        elif field.tagged:
            continue
        elif field.scalar:
            _add_scalar(function, field, bits[field])
        else:
            _add_child(function, field, bits[field], written)
    _add_packing(function, table)


def _add_scalar(function: Function, field: Field, bit: int) -> None:
    value = _value(field)
    convert = conversion(function, field, value)
    if field.optional:
        function.add(f"if {value} is None: {value} = b''", "else:", f" {convert}")
        function.add(f" key += {bit:#x}")
        return
    function.add(
        convert,
        f"if {is_default(function, field, value)} and not force: {value} = b''",
        f"else: key += {bit:#x}",
    )


def _add_child(function: Function, field: Field, bit: int, written: str) -> None:
    value = _value(field)
    absent = "b''" if field.struct else "0"
    function.add(f"if {value} is None: {value} = {absent}")
    with function.block("else:"):
        function.add(f"key += {bit:#x}")
        if field.struct:
            explain = function.bind(partial(encode_struct, field))
            function.add(
                f"try: {value} = {function.bind(field.struct.encode)}({value})",
                f"except {function.bind(PACK_ERRORS)}: {value} = {explain}({value})",
            )
        else:
            add_child(function, field, value, written)


def _add_union(
    function: Function,
    field: Field,
    tag_field: Field,
    bits: dict[Field, int],
    written: str,
) -> None:
    value, tag = _value(field), _value(tag_field)
    writer = UnionWriter(field)
    write = function.bind(writer.many if field.is_vector else writer.one)
    function.add(
        f"if {value} is None and {tag} is None: {value} = {tag} = 0",
        "else:",
        f" {STORE_STATE}",
        f" {value}, {tag} = {write}(builder, {value}, {tag}, {written})",
        f" {LOAD_STATE}",
        f"if {value}: key += {bits[field] + bits[tag_field]:#x}",
    )
    if not field.is_vector:
        function.add(f"elif force: key += {bits[tag_field]:#x}", f"else: {tag} = b''")


def _add_packing(function: Function, table: TableType) -> None:
    places = [f"place{field.place}" for field in table.fields if field.is_offset]
    arguments = [
        (
            f"used + place{f.place} - {_value(f)} if {_value(f)} else b''"
            if f.is_offset
            else _value(f)
        )
        for f in reversed(write_order(table))
    ]
    scalars = [field for field in table.fields if field.scalar]
    given = "".join(f"{_value(field)}, " for field in scalars)
    function.add(
        f"size, pack_into, vtable, runtime_key, alignment, {', '.join(places)}"
        f" = {function.bind(table.shapes.__getitem__)}(key + (used & {table.widest_field - 1}))",
        "end = used + size",
        f"if end > top: {STORE_STATE}; {function.bind(grow)}(builder, size); {LOAD_STATE}",
        "shared = builder.vtables.get(vtable, 0)",
        f"try: pack_into(buf, -end, shared - end, {', '.join(arguments)})",
        f"except {function.bind(PACK_ERRORS)} as error:",
        f" {function.bind(partial(_raise_misfit, scalars))}(({given}), error)",
        "builder.head = top - end",
        "if alignment > builder.minalign: builder.minalign = alignment",
        f"if not shared: {function.bind(add_vtable)}(builder, vtable, runtime_key)",
        "return end",
    )


def _raise_misfit(
    fields: list[Field], values: tuple[Any, ...], error: Exception
) -> None:
    raise_misfit(fields, [value or 0 for value in values], error)
