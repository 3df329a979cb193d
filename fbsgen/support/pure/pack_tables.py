"""Writes a whole table with one packing call.

Where each field lands depends only on which fields are present and on how the
builder is aligned. A compiled function puts those facts into one integer, the key,
and looks up that key's layout, which is worked out only once.
"""

import struct
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import compress
from typing import Any

from ..bad_values import missing
from ..descriptors import Field, Scalar, StructType, TableType
from ..errors import too_deep
from ..wire import builder as wire
from ..wire.builder import tables
from ..wire.inputs import NO_OFFSETS
from .function_source import Function, variable
from .marks import refuse_marked
from .pack_fields import FieldSource
from .pack_structs import (
    add_loading,
    is_one_scalar,
    raise_misfit,
    struct_creator,
    struct_encoder,
)

# A key's low bits hold the builder's size modulo the table's alignment. Each bit from
# this one up stands for a field, in the order of writing.
_FIRST_BIT = 5
_DIGIT_VALUES = bytes.maketrans(b"01", b"\0\1")
# A wide table has countless layouts, so fewer of them are kept the wider it is.
_MAX_CACHED_FIELDS = 200_000


def creator(table: TableType | StructType) -> Callable[..., int]:
    """Compile `create`: it takes the builder and a value for each field, tags too."""
    if isinstance(table, StructType):
        return struct_creator(table)
    values = map(variable, table.fields)
    function = Function(f"create_{table.label}", ["builder", *values])
    with function.block("try:"):
        _add_body(function, table, takes_offsets=True)
    error = function.bind("too_deep", partial(too_deep, table.label))
    function.add_block("except RecursionError:", f"raise {error}() from None")
    return function.build()


@cache
def packer(table: TableType | StructType) -> Callable[[wire.Builder, Any], int]:
    """Compile `pack`: it takes the builder and an object."""
    if isinstance(table, StructType):
        encode = struct_encoder(table)
        return lambda b, obj: wire.write_inline(b, encode(obj), table.alignment)
    function = Function(f"pack_{table.label}", ["builder", "obj"])
    refuse = function.bind("refuse", partial(refuse_marked, table))
    function.add("try: mark = obj._lost", "except AttributeError: mark = None")
    function.add(f"if mark: {refuse}(mark)")
    held = set(table.object_fields)
    for field in table.fields:
        if field in held:
            add_loading(function, field)
        else:
            function.add(f"{variable(field)} = None")
    _add_body(function, table, takes_offsets=False)
    return function.build()


def _format_code(field: Field) -> str:
    """The `struct` format of what a table stores for a field."""
    if not field.is_inline:
        return "I" if field.size == 4 else "Q"
    return field.scalar.code if isinstance(field.element, Scalar) else f"{field.size}s"


@cache
def layouts(table: TableType) -> Any:
    """A cached function from a key to the table's layout.

    A layout is the table's size, what packs it, its vtable and the vtable's key, its
    alignment, and how far from the table's end each of its offsets lies.
    """
    order = table.write_order
    steps = [
        (len(order) - index, f.slot, f.size, f.alignment, _format_code(f))
        for index, f in enumerate(order)
    ]
    offset_slots = [field.slot for field in table.fields if not field.is_inline]

    @lru_cache(max(16, _MAX_CACHED_FIELDS // (len(steps) + 20)))
    def layout(key: int) -> tuple[Any, ...]:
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
        if size > 0xFFFF:
            raise tables.too_large(table.label, size)
        vtable = tables.vtable_for(size, *[end and size - end for end in ends])
        pack_into = struct.Struct("".join(codes)).pack_into
        return size, pack_into, *vtable, widest, *[ends[slot] for slot in offset_slots]

    return layout


def _add_body(function: Function, table: TableType, takes_offsets: bool) -> None:
    function.add(wire.CHECK_NOT_NESTED, wire.LOAD_FORCE, wire.LOAD_STATE, "key = 0")
    if takes_offsets:
        function.add("written = used")
    for field in table.fields:
        if field.required and not field.is_tag:
            error = function.bind_for(field, "missing", partial(missing, field.label))
            function.add(f"if {variable(field)} is None: raise {error}()")
    bits = {f: index for index, f in enumerate(table.write_order, _FIRST_BIT)}
    written = "written" if takes_offsets else str(NO_OFFSETS)
    function.bind("packers", packer)
    source = FieldSource(function, bits, written, packer)
    for field in table.fields:
        source.add(field)
    _add_packing(function, table)


def _add_packing(function: Function, table: TableType) -> None:
    """Add the source that packs the values, and gives the table its vtable."""
    ends = [variable(field, "end") for field in table.fields if not field.is_inline]
    arguments = [_argument(field) for field in reversed(table.write_order)]
    scalars = [field for field in table.fields if is_one_scalar(field)]
    function.bind("layout", layouts(table))
    function.bind("grow", wire.grow)
    function.bind("link", tables.add_vtable)
    function.bind("explain", partial(raise_misfit, scalars))
    given = ", ".join(f"{variable(field)} or 0" for field in scalars)
    function.add(
        f"size, pack_into, vtable, vtable_key, alignment, {', '.join(ends)}"
        f" = layout(key + (used & {table.alignment - 1}))",
        "end = used + size",
        f"if end > top: {wire.STORE_STATE}; grow(builder, size); {wire.LOAD_STATE}",
        wire.FIND_VTABLE,
        f"try: pack_into(buf, -end, shared - end, {', '.join(arguments)})",
        f"except PACK_ERRORS as error: explain([{given}], error)",
        f"used = end; {wire.STORE_STATE}",
        wire.RAISE_ALIGNMENT.format("alignment"),
        "if not shared: link(builder, vtable, vtable_key)",
        "return end",
    )


def _argument(field: Field) -> str:
    value = variable(field)
    distance = f"used + {variable(field, 'end')} - {value} if {value} else b''"
    return value if field.is_inline else distance
