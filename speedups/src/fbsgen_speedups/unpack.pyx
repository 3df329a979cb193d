# Copies tables and structs into objects.

cdef enum:
    # Below this size, a buffer makes too few objects to keep the collector busy.
    LARGE_BUFFER = 16384


# The int of each signed byte. Python has no ready object for most negative ones, and
# a model's quantized weights are long vectors of them.
cdef tuple SIGNED_BYTES = (*range(128), *range(-128, 0))


cdef struct Unpacking:
    Span span
    Nesting nesting
    # The Source that vectors of numbers stay views of, or NULL to copy them.
    PyObject* viewed
    Notes notes


cdef object unpack_root(
    Compound compound, Source source, int64_t pos, bint copy, bint marks
):
    cdef PyObject* viewed = <PyObject*>NULL if copy else <PyObject*>source
    cdef Notes notes = Notes(marks, 0, NULL)
    cdef Unpacking walk = Unpacking(source.span, Nesting(0, 0), viewed, notes)
    cdef bint is_paused = source.span.size > LARGE_BUFFER and pause_collector()
    try:
        obj = unpack_compound(&walk, compound, pos)
        if marks and not compound.is_struct:
            note_tail(&walk.notes, compound, source, pos, obj)
        return obj
    finally:
        Py_XDECREF(walk.notes.opaque)
        if is_paused:
            resume_collector()


cdef inline object unpack_compound(Unpacking* walk, Compound compound, int64_t pos):
    planned(compound)
    if compound.is_struct:
        note_end(&walk.notes, pos + compound.size)
        return unpack_struct(compound, bytes_at(walk.span, pos, compound.size))
    return unpack_table(walk, compound, pos)


cdef object unpack_struct(Compound compound, const uint8_t* at):
    cdef FieldPlan field
    planned(compound)
    obj = allocate(compound.object_class)
    for index in range(len(compound.fields)):
        field = <FieldPlan>compound.fields[index]
        if field.shape == ARRAY:
            value = unpack_inlines(field, at + field.offset, field.length)
        else:
            value = unpack_inline(field, at + field.offset)
        set_slot(obj, field.object_offset, value)
    return obj


cdef inline object unpack_inline(FieldPlan field, const uint8_t* at):
    """One scalar or struct, whose bytes are known to lie within the buffer."""
    if field.element == SCALAR:
        return number_at(field.number, at)
    return unpack_struct(field.compound, at)


cdef list unpack_inlines(FieldPlan field, const uint8_t* at, int64_t count):
    """Scalars or structs that lie side by side."""
    if field.element == SCALAR and field.number.code == INT8:
        if field.number.members is None:
            return list_by_table(SIGNED_BYTES, at, count)
    cdef list items = reserved_list(count)
    for _ in range(count):
        append_item(items, unpack_inline(field, at))
        at += field.element_size
    return items


cdef object unpack_table(Unpacking* walk, Compound compound, int64_t pos):
    cdef FieldPlan field
    cdef Table table
    open_vtable(walk.span, pos, compound.slot_count, &table)
    descend(&walk.nesting)
    obj = allocate(compound.object_class)
    note_table(&walk.notes, compound, walk.span, &table, obj)
    for index in range(len(compound.fields)):
        field = <FieldPlan>compound.fields[index]
        pos = field_position(&table, field.slot)
        if field.is_tag:
            continue
        if field.element == UNION:
            value = unpack_union(walk, compound, field, &table, obj)
        elif not pos:
            value = field.default_value if field.is_number else None
        elif field.is_inline:
            value = unpack_inline(field, bytes_at(walk.span, pos, field.size))
        elif field.shape == VECTOR:
            value = unpack_vector(walk, field, pos)
        else:
            value = unpack_child(walk, field, pos)
        set_slot(obj, field.object_offset, value)
    walk.nesting.depth -= 1
    return obj


cdef inline object unpack_child(Unpacking* walk, FieldPlan field, int64_t pos):
    """The string or the table whose offset is at `pos`."""
    pos = follow_element(field, walk.span, pos)
    if field.element == STRING:
        return unpack_text(walk, pos)
    return unpack_compound(walk, field.compound, pos)


cdef inline str unpack_text(Unpacking* walk, int64_t pos):
    cdef Run run
    find_text(walk.span, pos, &run)
    note_end(&walk.notes, run.start + run.count)
    return decode_shared_utf8(walk.span.data + run.start, run.count)


cdef object unpack_vector(Unpacking* walk, FieldPlan field, int64_t pos):
    cdef Run run
    find_vector(field, walk.span, pos, &run)
    note_end(&walk.notes, run.start + run.count * field.element_size)
    if walk.viewed != NULL and field.element == SCALAR and field.number.members is None:
        return (<Source>walk.viewed).typed_view(field.number, run)
    if field.is_bytes:
        return bytes_of_run(walk.span, run)
    if field.element == SCALAR or field.element == STRUCT:
        return unpack_inlines(field, walk.span.data + run.start, run.count)
    cdef list items = reserved_list(run.count)
    for pos in range(run.start, run.start + 4 * run.count, 4):
        append_item(items, unpack_child(walk, field, pos))
    return items


cdef object unpack_union(
    Unpacking* walk, Compound compound, FieldPlan field, Table* table, obj
):
    """The value, or the list of values. Also sets the tag, if the object has one.

    A tag that the schema does not list counts as NONE.
    """
    cdef FieldPlan tag_field = field.tag_field
    cdef int64_t tag_pos = field_position(table, tag_field.slot)
    cdef int64_t pos = field_position(table, field.slot)
    cdef Run tags, values
    tag = value = None
    if field.shape == SINGLE and (tag_pos or pos):
        if tag_pos:
            at = bytes_at(walk.span, tag_pos, tag_field.size)
            tag = number_at(tag_field.number, at)
        if pos and tag in field.union.members:
            value = unpack_member(walk, field, tag, pos)
        else:
            note_members(&walk.notes, compound, field, [tag], pos, obj)
            tag = None
    elif tag_pos or pos:
        find_union_vector(field, walk.span, table, &tags, &values)
        note_end(&walk.notes, tags.start + tags.count * tag_field.element_size)
        note_end(&walk.notes, values.start + 4 * values.count)
        tag = unpack_inlines(tag_field, walk.span.data + tags.start, tags.count)
        value = unpack_members(walk, compound, field, tag, values.start, obj)
    if tag_field.object_offset:
        set_slot(obj, tag_field.object_offset, tag)
    return value


cdef list unpack_members(
    Unpacking* walk, Compound compound, FieldPlan field, list tags, int64_t pos, obj
):
    """The values whose offsets start at `pos`. Turns unknown `tags` into NONE."""
    cdef uint64_t none = 0
    cdef list values = []
    cdef bint is_noted = False
    for index in range(len(tags)):
        tag = tags[index]
        if tag in field.union.members:
            values.append(unpack_member(walk, field, tag, pos + 4 * index))
            continue
        if not is_noted:
            note_members(&walk.notes, compound, field, tags, pos, obj)
            is_noted = True
        tags[index] = number_at(field.tag_field.number, <uint8_t*>&none)
        values.append(None)
    return values


cdef object unpack_member(Unpacking* walk, FieldPlan field, tag, int64_t pos):
    member, pos = member_of(field.union, tag), follow(walk.span, pos)
    if member is None:
        return unpack_text(walk, pos)
    return unpack_compound(walk, member, pos)
