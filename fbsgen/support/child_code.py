"""Source that writes a table's strings, vectors and inner tables ahead of it.

The function keeps the builder's state in locals: `buf`, its length `top`, and the
bytes `used`. Short strings and lists are packed right there, at a negative position,
which `struct` counts from the end. Anything else goes to the field's writer.
"""

import functools
import struct

from .buffer import PackInto
from .model import Field, StringType, TableType
from .scalars import PACK_ERRORS, Scalar
from .specialize import Function
from .value_writing import writer_for

LOAD_STATE = "buf = builder.Bytes; top = len(buf); used = top - builder.head"
STORE_STATE = "builder.head = top - used"

_SHORT_TEXT = 128
_SHORT_LIST = 16


@functools.cache
def _text_packers() -> tuple[PackInto, ...]:
    """By the size of the text with its zero and padding."""
    sizes = range(_SHORT_TEXT + 8)
    return tuple(struct.Struct(f"<I{size}s").pack_into for size in sizes)


@functools.cache
def _list_packers(code: str, alignment: int) -> tuple[tuple[PackInto, ...], ...]:
    """By count, and then by padding."""
    return tuple(
        tuple(struct.Struct(f"<I{count}{code}{n}x").pack_into for n in range(alignment))
        for count in range(_SHORT_LIST)
    )


def add_child(function: Function, field: Field, value: str, written: str) -> None:
    """Replace a value that is not None by its offset."""
    element = field.element
    call = f"{function.bind(writer_for(field))}(builder, {value}, {written})"
    general = f"{STORE_STATE}; {value} = {call}; {LOAD_STATE}"
    if field.is_vector:
        plain = isinstance(element, Scalar) and not element.is_bool
        if plain and field.length_size == 4 and field.vector_alignment <= 8:
            _add_short_list(function, field, value, general)
            return
    elif isinstance(element, StringType) and not field.shared:
        _add_short_text(function, value)
        general = f"else: {general}"
    elif isinstance(element, TableType):
        call = f"{function.bind(element)}.pack(builder, {value})"
        function.add(
            f"if type({value}) is {function.bind(element.plain)}:",
            f" {STORE_STATE}; {value} = {call}; {LOAD_STATE}",
        )
        general = f"else: {general}"
    function.add(general)


def _add_short_text(function: Function, value: str) -> None:
    packers = function.bind(_text_packers())
    function.add(
        f"if type({value}) is str and (count := len({value})) < {_SHORT_TEXT}"
        f" and {value}.isascii() and (end := (used + count + 8) & -4) <= top:",
        f" {packers}[end - used - 4](buf, -end, count, {value}.encode())",
        f" {value} = used = end",
    )


def _add_short_list(function: Function, field: Field, value: str, general: str) -> None:
    assert isinstance(field.element, Scalar)
    size, alignment = field.element_size, field.vector_alignment
    packers = function.bind(_list_packers(field.element.code, alignment))
    with function.block(
        f"if type({value}) is list and (count := len({value})) < {_SHORT_LIST}"
        f" and (end := used + count * {size}) + 12 <= top:"
    ):
        function.add(
            f"padding = -end % {alignment}",
            "end += padding + 4",
            f"try: {packers}[count][padding](buf, -end, count, *{value})",
            f"except {function.bind(PACK_ERRORS)}: {general}",
            f"else: {value} = used = end",
        )
        if alignment > 4:
            function.add(
                f"if builder.minalign < {alignment}: builder.minalign = {alignment}"
            )
    function.add(f"else: {general}")
