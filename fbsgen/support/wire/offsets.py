"""Tells whether an offset that the caller gives can be that of a field's value.

The runtime's own calls and flatc's code keep no note of what they write, so the bytes
are all there is to go by. An offset counts from the end, so `-offset` indexes them.
"""

import struct
from functools import cache
from typing import Any

from ..bad_values import bad_value
from ..descriptors import SINGLE, Field, Member, StringType, StructType, TableType
from .builder import Builder, OffsetTest, bytes_of, has_vtable_at
from .inputs import checked_offset
from .reading import read_int32, read_uint32

_read_vtable_sizes = struct.Struct("<HH").unpack_from


def given_member(
    builder: Builder, member: Member, value: Any, written: int, label: str
) -> int:
    """`value` as the offset of a string, a table or a struct."""
    is_string = isinstance(member, StringType)
    expected = "a str" if is_string else vars(member)["object_class"].__name__
    offset = checked_offset(value, written, label, expected)
    if not member_test(member)(builder, bytes_of(builder), offset, written):
        raise nothing_at(offset, member.name, label)
    return offset


def check_field(builder: Builder, field: Field, offset: int, written: int) -> None:
    """Refuse an offset, within the bytes written, that cannot be this field's."""
    if not field_test(field)(builder, bytes_of(builder), offset, written):
        prefix = "" if field.shape is SINGLE else "vector of "
        raise nothing_at(offset, prefix + field.element.name, field.label)


def nothing_at(offset: int, what: str, label: str) -> Exception:
    problem = f"an int here is an offset, and there is no {what} at {offset}"
    remedy = "give what this builder returned when it wrote one"
    return bad_value("bad_offset", label, f"{problem}: {remedy}")


def vector_length(buf: bytearray, offset: int) -> int:
    return read_uint32(buf, -offset)[0]


def followed(buf: bytearray, offset: int) -> int:
    """The offset that the field or element at `offset` leads to, or 0 for NONE."""
    distance = read_uint32(buf, -offset)[0]
    return distance and offset - distance


@cache
def member_test(member: Member) -> OffsetTest:
    match member:
        case StringType():
            return _run_test(1, terminated=True)
        case TableType():
            return is_table
        case StructType():
            size, alignment = member.size, member.alignment
            return lambda b, buf, offset, _: offset >= size and not offset % alignment


@cache
def field_test(field: Field) -> OffsetTest:
    """A union's values pass here, as they can only be tested along with their tags."""
    element = field.element
    if not isinstance(element, StringType | TableType):
        return (
            (lambda *_: True)
            if field.shape is SINGLE
            else _run_test(field.element_size)
        )
    is_element, is_vector = member_test(element), _run_test(4)

    def test(builder: Builder, buf: bytearray, offset: int, written: int) -> bool:
        if not is_vector(builder, buf, offset, written):
            return False
        if not vector_length(buf, offset):
            return True
        # The first element stands for all, so that the cost is the same for any length.
        first = followed(buf, offset - 4)
        return first > 0 and is_element(builder, buf, first, written)

    return is_element if field.shape is SINGLE else test


def is_table(builder: Builder, buf: bytearray, offset: int, written: int) -> bool:
    """Whether these bytes lead to a vtable, and the sizes in that fit."""
    if offset & 3:
        return False
    vtable = offset + read_int32(buf, -offset)[0]
    if vtable & 1 or not 4 <= vtable <= written:
        return False
    own_size, table_size = _read_vtable_sizes(buf, -vtable)
    # A vtable that was written after its table lies right in front of it.
    fits: bool = own_size == vtable - offset if vtable >= offset else own_size <= vtable
    is_sound: bool = own_size >= 4 and not own_size & 1 and 4 <= table_size <= offset
    return is_sound and fits


def _run_test(element_size: int, terminated: bool = False) -> OffsetTest:
    """The test for a vector or, if it is `terminated` by a zero, for a string."""
    overhead = 4 + terminated

    def test(builder: Builder, buf: bytearray, offset: int, written: int) -> bool:
        if offset & 3:
            return False
        (count,) = read_uint32(buf, -offset)
        if count * element_size + overhead > offset:
            return False
        if terminated and buf[count + 4 - offset]:
            return False
        # A table starts with the size of the vtable in front of it, which can pass for
        # a length. The builder's list of vtables settles that rare doubt.
        front = offset + count
        if front > written or buf[-front] != count & 255 or count < 4:
            return True
        is_like_table = is_table(builder, buf, offset, written)
        return not (is_like_table and has_vtable_at(builder, front))

    return test
