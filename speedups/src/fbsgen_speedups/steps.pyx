# Builds a table step by step, on a builder that the caller keeps between the steps.


cdef inline int note_field(Writer writer, list slots, int64_t slot) except -1:
    """Note that the field in a slot is what was written last, and commit it."""
    if not 0 <= slot < len(slots):
        decline()
    with cython.boundscheck(True):
        slots[slot] = writer.used
    return writer.commit()


cdef int add_scalar(Number number, builder, slot, value, default_value) except -1:
    cdef uint64_t default_bits = 0
    slots = open_slots(builder)
    if value is None and default_value is None:
        return 0
    cdef uint64_t bits = bits_of(number, value)
    cdef Writer writer = builder_writer(number.support, builder)
    if default_value is not None and not writer.force_defaults:
        default_bits = bits_of(number, default_value)
        if same_number(number.code, bits, default_bits):
            return 0
    store_bits(writer.take(number.size, number.size, 0), number.size, bits)
    return note_field(writer, slots, exact_int(slot))


cdef int add_key(FieldPlan field, builder, value) except -1:
    """A numeric key, which is stored even at its default."""
    if value is None or not field.is_number:
        decline()
    return add_scalar(field.number, builder, field.slot, value, None)


cdef int add_offset(FieldPlan field, builder, value) except -1:
    slots = open_slots(builder)
    if value is None:
        return 0
    if field.is_inline:
        raise TypeError(f"{field.descriptor.label} is not stored as an offset")
    cdef Writer writer = builder_writer(field.support, builder)
    cdef int64_t offset
    writer.offset_limit = writer.used
    if field.shape == SINGLE:
        offset = given_element(writer, field, value)
    else:
        offset = given_vector(writer, field, value, field.force_align)
    if not offset:
        return 0
    front = writer.take(field.size, field.size, 0)
    store_bits(front, field.size, writer.used - offset)
    return note_field(writer, slots, field.slot)


cdef int add_struct(FieldPlan field, builder, value) except -1:
    slots = open_slots(builder)
    if value is None:
        return 0
    if field.element != STRUCT:
        raise TypeError(f"{field.descriptor.label} is not a struct")
    cdef Writer writer = builder_writer(field.support, builder)
    if type(value) is not int:
        write_compound(writer, field.compound, value)
    elif value != writer.used or writer.used - field.size < table_start(builder):
        # An int is the offset of a struct, which must be the last thing in the table.
        decline()
    return note_field(writer, slots, field.slot)


cdef int64_t end_open_table(Compound compound, builder) except -1:
    cdef uint16_t few[FEW + 2]
    cdef int64_t index, distance, table, key_slot = -1, key_offset = 0
    cdef FieldPlan field
    slots = open_slots(builder)
    cdef Writer writer = builder_writer(compound.support, builder)
    cdef int64_t start = table_start(builder), count = len(slots)
    writer.offset_limit = writer.used
    if count > 0x7FFD or not 0 <= start <= writer.used:
        decline()
    for index in range(len(compound.checked_at_end)):
        field = <FieldPlan>compound.checked_at_end[index]
        if field.element == UNION:
            check_halves(writer, field, slots)
        if exact_int(get_item(slots, field.slot)):
            continue
        if field.required:
            decline()
        if field.stores_default:
            front = writer.take(field.size, field.size, 0)
            store_bits(front, field.size, field.default_bits)
            key_slot, key_offset = field.slot, writer.used
    cdef uint16_t* vtable = <uint16_t*>scratch(few, sizeof(few), 2 * count + 4)
    try:
        for index in range(count):
            distance = exact_int(get_item(slots, index))
            if index == key_slot:
                distance = key_offset
            if distance:
                distance = writer.checked_offset(distance, writer.used) - start
                if distance <= 0:
                    decline()
            vtable[2 + index] = <uint16_t>distance
        table = end_table(writer, start, vtable, count)
    finally:
        drop_scratch(vtable, few)
    writer.commit()
    mark_open(writer, None)
    return table


cdef int check_halves(Writer writer, FieldPlan field, list slots) except -1:
    """The open table must have a tag and a value that agree, or have neither."""
    cdef int64_t tag = exact_int(get_item(slots, field.slot - 1))
    cdef int64_t value = exact_int(get_item(slots, field.slot))
    if not tag or not value:
        return decline() if tag or value else 0
    value = followed(writer, value)
    if field.shape == VECTOR:
        return check_tagged_vector(writer, field, followed(writer, tag), value)
    number = tag_number(field.union, stored_bits(writer, tag, field.tag_field.size))
    return check_tagged(writer, field.union, number, value) if number else decline()


cdef int64_t create_vector(
    Compound compound, builder, slot, values, bint sort
) except -1:
    cdef FieldPlan field = field_in_slot(compound, slot)
    cdef Writer writer = idle_writer(compound.support, builder)
    cdef int64_t offset
    writer.offset_limit = writer.used
    if field.shape != VECTOR:
        decline()
    if field.is_tag:
        offset = write_tags(writer, field_in_slot(compound, field.slot + 1), values)
    else:
        values = as_sequence(field, values)
        offset = write_vector(writer, field, values, sort)
    writer.note_vector(field, offset)
    writer.commit()
    if field.element == UNION:
        writer.union_classes()[offset] = [type(value) for value in values]
    return offset
