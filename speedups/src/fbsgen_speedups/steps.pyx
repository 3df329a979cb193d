# The steps under `start`, `add_<field>`, `end`, `finish` and `create_<field>_vector`.


cdef int start_step(Support support, builder, slot_count) except -1:
    cdef Writer writer = idle_writer(support, builder)
    return mark_open(writer, [0] * exact_int(slot_count))


cdef inline int record_field(Writer writer, list slots, slot) except -1:
    """Note that the field in a slot is what was written last."""
    cdef int64_t index = exact_int(slot)
    if not 0 <= index < len(slots):
        give_up()
    with cython.boundscheck(True):
        slots[index] = writer.used
    return writer.commit()


cdef int scalar_step(
    Support support, Number number, builder, slot, value, default_value
) except -1:
    cdef uint64_t default_bits = 0
    slots = open_slots(builder)
    if value is None and default_value is None:
        return 0
    cdef uint64_t bits = bits_of(support, number, value)
    cdef Writer writer = builder_writer(support, builder)
    if default_value is not None and not writer.force_defaults:
        default_bits = bits_of(support, number, default_value)
        if same_number(number.code, bits, default_bits):
            return 0
    store_bits(writer.take(number.size, number.size, 0), number.size, bits)
    return record_field(writer, slots, slot)


cdef int offset_step(Support support, builder, slot, value) except -1:
    slots = open_slots(builder)
    if value is None:
        return 0
    cdef Writer writer = builder_writer(support, builder)
    cdef int64_t offset = writer.checked_offset(value, writer.used)
    cdef uint8_t* front = writer.take(4, 4, 0)
    store32(front, writer.used - offset)
    return record_field(writer, slots, slot)


cdef int struct_step(Support support, builder, slot, value, cls) except -1:
    cdef Record record = <Record?>cls._codec
    slots = open_slots(builder)
    if value is None:
        return 0
    planned(record)
    cdef Writer writer = builder_writer(support, builder)
    if not record.is_struct:
        give_up()
    if type(value) is not int:
        write_record(writer, record, value)
    elif value != writer.used or writer.used - record.size < table_start(builder):
        give_up()
    return record_field(writer, slots, slot)


cdef int require_step(builder, slot) except -1:
    if exact_int(slot) < 0 or not get_item(open_slots(builder), slot):
        give_up()
    return 0


cdef int pair_step(Support support, builder, slot, tag_size) except -1:
    """Leave both halves of a union in the open table, or neither.

    A `tag_size` of 0 stands for a vector of unions.
    """
    slots = open_slots(builder)
    cdef Writer writer = builder_writer(support, builder)
    cdef int64_t index = exact_int(slot), size = exact_int(tag_size)
    if index < 1 or size not in (0, 1, 2, 4, 8):
        give_up()
    cdef int64_t tag = exact_int(get_item(slots, index - 1))
    cdef int64_t value = exact_int(get_item(slots, index))
    cdef bint has_tag = tag != 0
    if tag and size:
        has_tag = added_bits(writer, tag, size) != 0
    if has_tag != (value != 0):
        give_up()
    if tag and not size and added_length(writer, tag) != added_length(writer, value):
        give_up()
    if tag and not has_tag:
        # ForceDefaults has stored the tag NONE.
        with cython.boundscheck(True):
            slots[index - 1] = 0
    return 0


cdef uint64_t added_bits(Writer writer, int64_t offset, int size) except? 1:
    """What a field of the open table holds."""
    if not size <= offset <= writer.used:
        give_up()
    return load_bits(writer.end - offset, size)


cdef int64_t added_length(Writer writer, int64_t offset) except -1:
    """The length of the vector that a field of the open table points to."""
    return length_at(writer, offset - <int64_t>added_bits(writer, offset, 4))


cdef int64_t end_step(Support support, builder) except -1:
    cdef uint16_t few[FEW + 2]
    cdef int64_t index, distance, table
    slots = open_slots(builder)
    cdef Writer writer = builder_writer(support, builder)
    cdef int64_t start = table_start(builder), count = len(slots)
    if count > 0x7FFD or not 0 <= start <= writer.used:
        give_up()
    cdef uint16_t* vtable = <uint16_t*>scratch(few, sizeof(few), 2 * count + 4)
    try:
        for index in range(count):
            distance = exact_int(get_item(slots, index))
            if distance:
                distance = writer.checked_offset(distance, writer.used) - start
                if distance <= 0:
                    give_up()
            vtable[2 + index] = <uint16_t>distance
        table = end_table(writer, start, vtable, count)
    finally:
        drop_scratch(vtable, few)
    writer.commit()
    mark_open(writer, None)
    return table


cdef int64_t vector_step(
    FieldPlan field, bint tags, builder, values, bint sort
) except -1:
    """With `tags`, the field is a vector of unions, and its tags are written."""
    cdef Writer writer = idle_writer(field.support, builder)
    cdef int64_t offset
    writer.offset_limit = writer.used
    if tags:
        offset = write_tags(writer, field, values)
    elif field.union is not None:
        offset = write_offset_vector(writer, field, values, False)
    else:
        offset = write_vector(writer, field, values, sort)
    if field.length_size == 8:
        writer.long_vectors()[offset] = offset
    writer.commit()
    return offset
