# Writes tables, and the strings and vectors that they hold. Each gives its offset.

cdef enum:
    # Up to this many fields or elements, their offsets are kept on the stack.
    FEW = 48
    # Deeper tables count toward Python's recursion limit. A subclass's property may
    # start another write, and MAX_DEPTH alone would let those overflow the stack.
    UNCOUNTED_DEPTH = 4
    # From this size on, a vector is copied only to its last place.
    LARGE_VECTOR = 16384


cdef int64_t write_table(Writer writer, Record record, PyObject** values) except -1:
    """`values` has one for each field, and keeps them alive."""
    cdef uint64_t few_cells[FEW]
    cdef uint16_t few_entries[FEW + 2]
    cdef uint64_t* cells = few_cells
    cdef uint16_t* vtable = few_entries
    writer.depth += 1
    if writer.depth > MAX_DEPTH:
        give_up()
    if writer.depth > UNCOUNTED_DEPTH:
        Py_EnterRecursiveCall("")
    try:
        if record.slot_count > FEW:
            cells = <uint64_t*>scratch(NULL, 0, 10 * record.slot_count + 4)
            vtable = <uint16_t*>(cells + record.slot_count)
        write_children(writer, record, values, cells)
        return write_fields(writer, record, values, cells, vtable)
    finally:
        if writer.depth > UNCOUNTED_DEPTH:
            Py_LeaveRecursiveCall()
        writer.depth -= 1
        drop_scratch(cells, few_cells)


cdef int64_t write_object(Writer writer, Record record, obj) except -1:
    cdef PyObject* few[FEW]
    cdef PyObject** values = few
    cdef Py_ssize_t index, taken = 0
    planned(record)
    cdef Py_ssize_t count = record.field_count
    if <PyObject*>Py_TYPE(obj) != <PyObject*>record.object_class:
        return write_other_object(writer, record, obj)
    values = <PyObject**>scratch(few, sizeof(few), count * sizeof(PyObject*))
    try:
        taken = take_slots(obj, record.object_offsets, count, values)
        if taken < count:
            give_up()
        return write_table(writer, record, values)
    finally:
        for index in range(taken):
            Py_XDECREF(values[index])
        drop_scratch(values, few)


cdef int64_t write_other_object(Writer writer, Record record, obj) except -1:
    """An instance of a subclass, or a reader."""
    cdef FieldPlan field
    if not PyObject_TypeCheck(obj, <PyTypeObject*>record.object_class):
        return write_object(writer, record, object_of_reader(record, obj))
    # A property may write to the builder too, just where this writer is writing.
    if writer.builder is not None and computes_fields(record, type(obj)):
        give_up()
    values = [
        getattr(obj, field.name) if field.object_offset else None
        for field in record.fields
    ]
    held = tuple(values)
    return write_table(writer, record, PySequence_Fast_ITEMS(held))


cdef bint computes_fields(Record record, cls) except -1:
    """Whether a subclass has put code of its own behind a field."""
    cdef FieldPlan field
    base = record.object_class
    for field in record.fields:
        if field.object_offset:
            found = getattr(cls, field.name)
            is_slot = type(found) is type(getattr(base, field.name))
            if not is_slot and hasattr(type(found), "__get__"):
                return True
    return cls.__getattribute__ is not base.__getattribute__


cdef inline int write_children(
    Writer writer, Record record, PyObject** values, uint64_t* cells
) except -1:
    """Fill in, by slot, the offset of each child or 0, and the tag of each union."""
    cdef FieldPlan field
    for index in range(len(record.children)):
        field = <FieldPlan>record.children[index]
        value = <object>values[field.index]
        if value is None and field.required:
            give_up()
        if field.kind == STRING and type(value) is str and not field.shared:
            cells[field.slot] = write_text(writer, value)
            continue
        if field.union is None:
            offset = 0 if value is None else write_child(writer, field, value)
            cells[field.slot] = offset
            continue
        tag = <object>values[field.index - 1]
        if field.kind == UNION:
            write_union(writer, field, value, tag, cells + field.slot - 1)
        else:
            write_unions(writer, field, value, tag, cells + field.slot - 1)
    return 0


cdef inline int64_t write_fields(
    Writer writer, Record record, PyObject** values, uint64_t* cells, uint16_t* vtable
) except -1:
    """The table itself. Until it ends, `vtable` holds distances from its start."""
    cdef const Step* step = record.steps
    cdef const Step* last = step + record.field_count
    cdef uint64_t bits = 0, unusual = 0, force = writer.force_defaults != 0
    # `kept` has all bits set if the field is stored, and else none.
    cdef int64_t after, kept, alignments = 0
    writer.reserve(record.size)
    cdef int64_t start = writer.used, used = start
    cdef uint8_t* end = writer.end
    memset(end - start - record.size, 0, record.size)
    if record.has_gaps:
        memset(vtable + 2, 0, 2 * record.slot_count)
    while step < last:
        value = values[step.index]
        after = used + padding_for(used, step.alignment) + step.size
        if usual_bits(step, <object>value, &bits):
            bits <<= step.shift
            kept = -((bits != step.default_bits) | step.is_always_stored | force)
        elif step.action == PUT_OFFSET:
            bits = (after - cells[step.slot]) << step.shift
            kept = -<int64_t>(cells[step.slot] != 0)
        elif step.action == PUT_TAG:
            bits = cells[step.slot] << step.shift
            kept = -<int64_t>(bits != 0)
        elif step.action == PUT_OTHER:
            kept = -place_struct(<FieldPlan>step.field, value, end - after)
        else:
            kept = -scalar_to_store(writer, <FieldPlan>step.field, value, &unusual)
            bits = unusual << step.shift
        # Whether a field is stored is hard to predict, so nothing below branches on
        # that. The bytes that come along with a value's own are zeros, in free space.
        if step.action != PUT_OTHER:
            store_bits(end - after + step.size - 8, 8, bits & kept)
        used += (after - used) & kept
        vtable[2 + step.slot] = <uint16_t>((used - start) & kept)
        alignments |= step.alignment & kept
        step += 1
    writer.used = used
    while alignments >= 2 * writer.alignment:
        writer.alignment *= 2
    return end_table(writer, start, vtable, record.slot_count)


cdef inline int place_struct(FieldPlan field, PyObject* value, uint8_t* out) except -1:
    """Say whether there is a struct to store, and store it."""
    if value == <PyObject*>None:
        return give_up() if field.required else False
    encode_struct(field.record, <object>value, out)
    return True


cdef int scalar_to_store(
    Writer writer, FieldPlan field, PyObject* value, uint64_t* bits
) except -1:
    """Give a scalar's bits, and say whether its table stores them."""
    if not convert_quickly(field.number, <object>value, bits):
        if value == <PyObject*>None and field.optional:
            return False
        bits[0] = bits_of(field.support, field.number, <object>value)
    if field.optional or writer.force_defaults:
        return True
    return not same_number(field.number.code, bits[0], field.default_bits)


cdef inline int64_t end_table(
    Writer writer, int64_t start, uint16_t* vtable, Py_ssize_t slot_count
) except -1:
    """`vtable` has each field's distance from `start`, or 0."""
    cdef uint16_t* entries = vtable + 2
    writer.take(4, 4, 0)
    cdef int64_t table = writer.used, size = table - start
    if size > 0xFFFF:
        give_up()
    while slot_count and not entries[slot_count - 1]:
        slot_count -= 1
    vtable[0], vtable[1] = 4 + 2 * slot_count, size
    cdef uint32_t hash = size
    for index in range(slot_count):
        hash = hash * 257 + entries[index]
        entries[index] = (size - entries[index]) * (entries[index] != 0)
    writer.reserve(vtable[0])
    writer.link_vtable(vtable, hash)
    return table


cdef int64_t write_child(Writer writer, FieldPlan field, value) except -1:
    if type(value) is int:
        offset = writer.checked_offset(value, writer.offset_limit)
        if field.length_size == 8:
            return writer.checked_offset(writer.long_vectors()[value], writer.used)
        if field.kind >= BYTES and field.vector_alignment > 4:
            if (offset - 4) % field.vector_alignment:
                give_up()
            writer.alignment = max(writer.alignment, field.vector_alignment)
        return offset
    if field.kind == STRING:
        if field.shared:
            return write_shared(writer, value)
        return write_text(writer, value)
    if field.kind == TABLE:
        return write_object(writer, field.record, value)
    return write_vector(writer, field, value, True)


cdef inline int64_t write_text(Writer writer, value) except -1:
    cdef Py_ssize_t size
    cdef const char* text = utf8_of(value, &size)
    cdef uint8_t* front = writer.take(size + 1, 4, 4)
    store32(front, size)
    memcpy(front + 4, text, size + 1)
    return writer.used


cdef int64_t write_shared(Writer writer, value) except -1:
    if type(value) is not str:
        value = str.__str__(value)
    cdef int64_t offset = writer.shared_string(value)
    if not offset:
        offset = write_text(writer, value)
        writer.share_string(value, offset)
    return offset


cdef int64_t write_vector(Writer writer, FieldPlan field, values, bint sort) except -1:
    if field.kind == STRING_VECTOR or field.kind == TABLE_VECTOR:
        return write_offset_vector(writer, field, values, sort)
    cdef Py_buffer view
    cdef int64_t count
    cdef uint8_t* front
    cdef int prefix = field.length_size
    if type(values) is not list:
        values = as_sequence(values)
    if field.nested is not None:
        if type(values) in (field.nested.object_class, field.nested.reader_class):
            values = nested_buffer(writer, field.nested, values)
    if is_sequence(values):
        count = Py_SIZE(values)
        if count > MAX_BUFFER_SIZE:
            give_up()
        front = writer.take(count * field.element_size, field.vector_alignment, prefix)
        encode_items(field, values, count, front + prefix)
    else:
        borrow_encoded(field, values, &view)
        try:
            count = view.len // field.element_size
            front = writer.take(view.len, field.vector_alignment, prefix)
            if view.len >= LARGE_VECTOR and field.number is not None:
                writer.fill_or_skip(writer.used - prefix, &view)
            elif view.len:
                # The values may be a view of the builder's own bytes.
                memmove(front + prefix, view.buf, view.len)
        finally:
            PyBuffer_Release(&view)
    store_bits(front, prefix, count)
    if sort and field.record is not None and count > 1:
        planned(field.record)
        if field.record.key is not None:
            sort_structs(field.record, front + prefix, count)
    return writer.used


cdef int64_t write_offset_vector(
    Writer writer, FieldPlan field, values, bint sort
) except -1:
    """Strings, tables, or a union's values."""
    cdef uint32_t few[FEW]
    cdef int64_t index
    values = as_sequence(values)
    if not is_sequence(values):
        give_up()
    cdef int64_t count = Py_SIZE(values)
    cdef uint32_t* offsets = <uint32_t*>scratch(few, sizeof(few), 4 * count)
    try:
        for index in range(count):
            value = get_item(values, index)
            if type(value) is int:
                offsets[index] = writer.checked_offset(value, writer.offset_limit)
            elif field.kind == TABLE_VECTOR:
                offsets[index] = write_object(writer, field.record, value)
            elif field.kind == STRING_VECTOR:
                offsets[index] = write_text(writer, value)
            elif value is None:
                offsets[index] = 0
            else:
                tag = implied_tag(field.union, value)
                offsets[index] = write_member(writer, field.union, tag, value)
        if sort and field.record is not None and count > 1:
            planned(field.record)
            if field.record.key is not None:
                sort_tables(writer, field.record, offsets, count)
        front = writer.take(4 * count, field.vector_alignment, 4)
        store32(front, count)
        for index in range(count):
            distance = writer.used - 4 - 4 * index - offsets[index]
            store32(front + 4 + 4 * index, distance if offsets[index] else 0)
    finally:
        drop_scratch(offsets, few)
    return writer.used


cdef bytes nested_buffer(Writer outer, Record record, obj):
    cdef uint8_t memory[64]
    cdef Writer writer = new_writer(memory, sizeof(memory))
    writer.depth = outer.depth
    write_header(writer, record, write_object(writer, record, obj), False)
    return writer.take_bytes()


cdef int write_header(
    Writer writer, Record record, int64_t root, bint prefixed
) except -1:
    """The size prefix if wanted, the root's offset and the file identifier."""
    cdef int prefix = record.prefix_size if prefixed else 0
    cdef int64_t size = prefix + 4 + len(record.identifier)
    cdef uint8_t* front = writer.take(size, max(writer.alignment, prefix, 4), 0)
    if prefix:
        store_bits(front, prefix, writer.used - prefix)
    store32(front + prefix, writer.used - prefix - root)
    memcpy(front + prefix + 4, <const char*>record.identifier, len(record.identifier))
    return 0


cdef inline bytes written_bytes(Writer writer):
    return PyBytes_FromStringAndSize(<const char*>writer.front(), writer.used)


cdef int sort_tables(
    Writer writer, Record record, uint32_t* offsets, int64_t count
) except -1:
    cdef Span span = Span(writer.front(), writer.used)
    cdef Key* keys = <Key*>scratch(NULL, 0, 2 * count * sizeof(Key))
    try:
        for index in range(count):
            read_key(record, span, span.size - offsets[index], &keys[index])
            keys[index].owner = offsets[index]
        sort_keys(record.key, keys, keys + count, count)
        for index in range(count):
            offsets[index] = keys[index].owner
    finally:
        PyMem_Free(keys)
    return 0


cdef int sort_structs(Record record, uint8_t* structs, int64_t count) except -1:
    cdef int64_t size = record.size
    cdef Key* keys = <Key*>scratch(NULL, 0, count * (2 * sizeof(Key) + size))
    cdef uint8_t* unsorted = <uint8_t*>(keys + 2 * count)
    try:
        memcpy(unsorted, structs, count * size)
        for index in range(count):
            read_key(record, Span(unsorted, count * size), index * size, &keys[index])
            keys[index].owner = index * size
        sort_keys(record.key, keys, keys + count, count)
        for index in range(count):
            memcpy(structs + index * size, unsorted + keys[index].owner, size)
    finally:
        PyMem_Free(keys)
    return 0
