# Copies tables and structs into objects.

cdef enum:
    # Below this size, a buffer makes too few objects to keep the collector busy.
    LARGE_BUFFER = 16384


# Quantized weights are long vectors of these, most of which Python does not keep.
cdef tuple SIGNED_BYTES = (*range(128), *range(-128, 0))


cdef struct Unpacking:
    Span span
    int depth
    uint16_t tables_seen
    # The Source that vectors of numbers stay views of, or NULL to copy them.
    PyObject* viewed


cdef object unpack_root(Record record, Source source, int64_t pos, bint copy):
    cdef PyObject* viewed = <PyObject*>NULL if copy else <PyObject*>source
    cdef Unpacking walk = Unpacking(source.span, 0, 0, viewed)
    cdef bint is_paused = source.span.size > LARGE_BUFFER and pause_collector()
    try:
        return unpack_record(&walk, record, pos)
    finally:
        if is_paused:
            resume_collector()


cdef inline object unpack_record(Unpacking* walk, Record record, int64_t pos):
    planned(record)
    if record.is_struct:
        return unpack_struct(record, bytes_at(walk.span, pos, record.size))
    return unpack_table(walk, record, pos)


cdef object unpack_struct(Record record, const uint8_t* at):
    cdef FieldPlan field
    planned(record)
    obj = allocate(record.object_class)
    for index in range(len(record.fields)):
        field = <FieldPlan>record.fields[index]
        if field.kind == SCALAR:
            value = number_at(field.number, at + field.offset)
        elif field.kind == STRUCT:
            value = unpack_struct(field.record, at + field.offset)
        else:
            value = unpack_elements(field, at + field.offset, field.length)
        set_slot(obj, field.object_offset, value)
    return obj


cdef list unpack_elements(FieldPlan field, const uint8_t* at, int64_t count):
    """Scalars or structs that lie side by side."""
    if field.number is not None and field.number.code == INT8:
        if field.number.members is None:
            return list_by_table(SIGNED_BYTES, at, count)
    cdef list items = reserved_list(count)
    for _ in range(count):
        if field.record is None:
            append_item(items, number_at(field.number, at))
        else:
            append_item(items, unpack_struct(field.record, at))
        at += field.element_size
    return items


cdef object unpack_table(Unpacking* walk, Record record, int64_t pos):
    cdef FieldPlan field
    cdef Table table
    open_vtable(walk.span, pos, record.slot_count, &table)
    walk.depth += 1
    if walk.depth > MAX_DEPTH:
        give_up()
    # A buffer that shares can take very long, so let Ctrl-C through now and then.
    walk.tables_seen += 1
    if not walk.tables_seen:
        PyErr_CheckSignals()
    obj = allocate(record.object_class)
    for index in range(len(record.fields)):
        field = <FieldPlan>record.fields[index]
        pos = field_position(&table, field.slot)
        if field.kind == SCALAR:
            if pos:
                value = number_at(field.number, bytes_at(walk.span, pos, field.size))
            else:
                value = field.default_value
        elif field.kind == UNION_TAG or field.kind == UNION_TAG_VECTOR:
            continue
        elif field.kind == UNION or field.kind == UNION_VECTOR:
            value = unpack_union(walk, field, &table, obj)
        else:
            value = unpack_child(walk, field, pos) if pos else None
        set_slot(obj, field.object_offset, value)
    walk.depth -= 1
    return obj


cdef object unpack_child(Unpacking* walk, FieldPlan field, int64_t pos):
    cdef Span span = walk.span
    cdef Run run
    cdef list items
    if field.kind == STRING:
        return text_at(span, pos, field.offset_size)
    if field.kind == STRUCT:
        return unpack_struct(field.record, bytes_at(span, pos, field.size))
    if field.kind == TABLE:
        return unpack_record(walk, field.record, follow(span, pos, 4))
    find_vector(field, span, pos, &run)
    if walk.viewed != NULL and field.number is not None:
        if field.number.members is None:
            return (<Source>walk.viewed).typed_view(field.number, run)
    if field.kind == BYTES:
        return PyBytes_FromStringAndSize(<const char*>span.data + run.start, run.count)
    if field.kind == SCALAR_VECTOR or field.kind == STRUCT_VECTOR:
        return unpack_elements(field, span.data + run.start, run.count)
    items = reserved_list(run.count)
    for pos in range(run.start, run.start + 4 * run.count, 4):
        if field.kind == STRING_VECTOR:
            append_item(items, text_at(span, pos, 4))
        else:
            append_item(items, unpack_record(walk, field.record, follow(span, pos, 4)))
    return items


cdef object unpack_union(Unpacking* walk, FieldPlan field, Table* table, obj):
    """The value, or the list of values. Also sets the tag, if the object has one."""
    cdef FieldPlan tag_field = field.tag_field
    cdef int64_t tag_pos = field_position(table, tag_field.slot)
    cdef int64_t pos = field_position(table, field.slot)
    cdef Run tags, values
    tag = value = None
    if field.kind == UNION and tag_pos:
        tag = number_at(tag_field.number, bytes_at(walk.span, tag_pos, tag_field.size))
        if tag and pos:
            value = unpack_member(walk, field, tag, pos)
        else:
            tag = None
    elif field.kind == UNION_VECTOR and (tag_pos or pos):
        find_vector(tag_field, walk.span, tag_pos, &tags)
        find_vector(field, walk.span, pos, &values)
        if tags.count != values.count:
            give_up()
        tag = unpack_elements(tag_field, walk.span.data + tags.start, tags.count)
        value, pos = [], values.start
        for each in tag:
            value.append(unpack_member(walk, field, each, pos) if each else None)
            pos += 4
    if tag_field.object_offset:
        set_slot(obj, tag_field.object_offset, tag)
    return value


cdef object unpack_member(Unpacking* walk, FieldPlan field, tag, int64_t pos):
    member = field.union.members[tag]
    if member is None:
        return text_at(walk.span, pos, 4)
    return unpack_record(walk, <Record>member, follow(walk.span, pos, 4))
