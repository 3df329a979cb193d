# Declines an offset from the caller that cannot be that of a field's value.
#
# The rules are those of the Python engine's wire/offsets.py, which gives the reasons.
# Each function takes an offset that lies within the bytes written.


cdef inline uint64_t stored_bits(Writer writer, int64_t offset, int size) except? 1:
    if not size <= offset <= writer.used:
        decline()
    return load_bits(writer.end - offset, size)


cdef inline int64_t length_at(Writer writer, int64_t offset) except -1:
    return stored_bits(writer, offset, 4)


cdef inline int64_t followed(Writer writer, int64_t offset) except? -1:
    """The offset that the field or element at `offset` leads to, or 0 for NONE."""
    cdef int64_t distance = stored_bits(writer, offset, 4)
    return offset - distance if distance else 0


cdef bint is_table_at(Writer writer, int64_t offset) noexcept:
    if offset & 3 or offset <= 0:
        return False
    cdef int64_t vtable = offset + <int32_t>load32(writer.end - offset)
    if vtable & 1 or not 4 <= vtable <= writer.offset_limit:
        return False
    cdef int64_t own_size = load16(writer.end - vtable)
    cdef int64_t table_size = load16(writer.end - vtable + 2)
    fits = own_size == vtable - offset if vtable >= offset else own_size <= vtable
    return fits and own_size >= 4 and not own_size & 1 and 4 <= table_size <= offset


cdef int64_t checked_length(
    Writer writer, int64_t offset, int64_t element_size, bint terminated
) except -1:
    """The length of a vector or, if it is `terminated` by a zero, of a string."""
    cdef int64_t count = length_at(writer, offset)
    if offset & 3 or count * element_size + 4 + terminated > offset:
        decline()
    if terminated and (writer.end - offset)[4 + count]:
        decline()
    if is_table_at(writer, offset) and writer.has_vtable_at(offset + count):
        decline()
    return count


cdef int check_given(Writer writer, Compound member, int64_t offset) except -1:
    """A table, a struct or, for None, a string."""
    if member is None:
        checked_length(writer, offset, 1, True)
    elif member.is_struct:
        planned(member)
        if offset < member.size or offset % member.alignment:
            decline()
    elif not is_table_at(writer, offset):
        decline()
    return 0


cdef int64_t given_element(Writer writer, FieldPlan field, value) except -1:
    """The offset of a string or a table. A union's value is checked with its tag."""
    cdef int64_t offset = writer.checked_offset(value, writer.offset_limit)
    if field.element != UNION:
        check_given(writer, field.compound, offset)
    return offset


cdef int64_t given_vector(
    Writer writer, FieldPlan field, value, int alignment
) except -1:
    """The offset to store, or 0 for an empty nested buffer or flexbuffer."""
    cdef int64_t offset = writer.checked_offset(value, writer.offset_limit)
    cdef int64_t count = checked_length(writer, offset, field.element_size, False)
    if count and (field.element == STRING or field.element == TABLE):
        check_given(writer, field.compound, followed(writer, offset - 4))
    if field.holds_buffer and not count:
        return 0
    return writer.suited_vector(field, offset, alignment)
