# Copies a value out of one buffer, with all that it holds, into a writer.
#
# The values are ones that the support has just written from a column of Python objects.
# So they hold nothing that the schema lacks, their keyed vectors are sorted, and their
# defaults are left out already. Each function that copies returns the new offset.


cdef int64_t copy_table(
    Writer writer, Compound compound, Span span, int64_t pos
) except -1:
    cdef uint64_t few_cells[FEW]
    cdef uint16_t few_entries[FEW + 2]
    cdef uint64_t* cells = few_cells
    cdef uint16_t* vtable = few_entries
    cdef Table table
    planned(compound)
    open_vtable(span, pos, compound.slot_count, &table)
    writer.depth += 1
    check_depth(writer.depth)
    try:
        if compound.slot_count > FEW:
            cells = <uint64_t*>scratch(NULL, 0, 10 * compound.slot_count + 4)
            vtable = <uint16_t*>(cells + compound.slot_count)
        copy_children(writer, compound, span, &table, cells)
        return copy_fields(writer, compound, span, &table, cells, vtable)
    finally:
        writer.depth -= 1
        drop_scratch(cells, few_cells)


cdef inline int copy_children(
    Writer writer, Compound compound, Span span, Table* table, uint64_t* cells
) except -1:
    """Fill in, by slot, the offset of each child or 0."""
    cdef FieldPlan field
    cdef int64_t at, tag_pos
    for index in range(len(compound.children)):
        field = <FieldPlan>compound.children[index]
        at = field_position(table, field.slot)
        if field.element != UNION:
            cells[field.slot] = copy_child(writer, field, span, at, 0) if at else 0
            continue
        cells[field.slot - 1] = cells[field.slot] = 0
        if not at:
            continue
        tag_pos = field_position(table, field.slot - 1)
        if field.shape == VECTOR:
            tag_pos = copy_tags(writer, field, span, table, cells + field.slot - 1)
        cells[field.slot] = copy_child(writer, field, span, at, tag_pos)
    return 0


cdef int64_t copy_tags(
    Writer writer, FieldPlan field, Span span, Table* table, uint64_t* cell
) except -1:
    """Copy a union's vector of tags, and return where its first tag was."""
    cdef Run tags, values
    find_union_vector(field, span, table, &tags, &values)
    cell[0] = copy_inline_vector(writer, field.tag_field, span, tags)
    return tags.start


cdef inline int64_t copy_fields(
    Writer writer,
    Compound compound,
    Span span,
    Table* table,
    uint64_t* cells,
    uint16_t* vtable,
) except -1:
    """The table itself, whose children are at the offsets in `cells`."""
    cdef TableLayout layout
    cdef const Step* step
    cdef int slot
    for slot in range(compound.slot_count):
        vtable[2 + slot] = field_position(table, slot) != 0
    layout.vtable = vtable
    lay_out(compound, writer.used, &layout)
    cdef uint8_t* out = take_table(writer, &layout)
    for index in range(compound.field_count):
        step = &compound.steps[index]
        place = vtable[2 + step.slot]
        if place and step.action == PUT_OFFSET:
            store_offset(writer, out + place, step.size, cells[step.slot])
        elif place:
            value = bytes_at(span, field_position(table, step.slot), step.size)
            memcpy(out + place, value, step.size)
    writer.link_vtable(vtable, layout.hash)
    return writer.end - out


cdef inline int64_t copy_child(
    Writer writer, FieldPlan field, Span span, int64_t pos, int64_t tag_pos
) except -1:
    """What the offset at `pos` leads to. A union has its first tag at `tag_pos`."""
    cdef Run run
    if field.shape == SINGLE:
        return copy_element(writer, field, span, pos, tag_pos)
    find_vector(field, span, pos, &run)
    return copy_vector(writer, field, span, run, tag_pos)


cdef inline int64_t copy_vector(
    Writer writer, FieldPlan field, Span span, Run run, int64_t tag_pos
) except -1:
    if field.element == SCALAR or field.element == STRUCT:
        return copy_inline_vector(writer, field, span, run)
    return copy_offset_vector(writer, field, span, run, tag_pos)


cdef inline int64_t copy_inline_vector(
    Writer writer, FieldPlan field, Span span, Run run
) except -1:
    out = writer.take_vector(field, run.count)
    memcpy(out, span.data + run.start, run.count * field.element_size)
    return writer.used


cdef int64_t copy_offset_vector(
    Writer writer, FieldPlan field, Span span, Run run, int64_t tag_pos
) except -1:
    cdef uint32_t few[FEW]
    cdef int64_t index, pos
    cdef int64_t tag_size = field.union.tags.size if field.element == UNION else 0
    cdef uint32_t* offsets = <uint32_t*>scratch(few, sizeof(few), 4 * run.count)
    try:
        for index in range(run.count):
            pos = run.start + 4 * index
            offsets[index] = copy_element(writer, field, span, pos, tag_pos)
            tag_pos += tag_size
        return write_offsets(writer, field, offsets, run.count)
    finally:
        drop_scratch(offsets, few)


cdef int64_t copy_element(
    Writer writer, FieldPlan field, Span span, int64_t pos, int64_t tag_pos
) except -1:
    """A string, a table or a union's value. NONE in a vector of unions gives 0."""
    cdef Compound compound = field.compound
    if field.element == UNION:
        tag = tag_at(field.union, span, tag_pos)
        if not tag and field.shape == VECTOR:
            return 0
        compound = member_of(field.union, tag)
    return copy_value(writer, field, compound, span, follow_element(field, span, pos))


cdef int64_t copy_value(
    Writer writer, FieldPlan field, Compound compound, Span span, int64_t pos
) except -1:
    """The table or the struct at `pos`, or the string if `compound` is None."""
    cdef Run run
    if compound is None:
        find_text(span, pos, &run)
        return copy_string(writer, field, Span(span.data + run.start, run.count))
    planned(compound)
    if not compound.is_struct:
        return copy_table(writer, compound, span, pos)
    return copy_struct(writer, compound, span, pos)


cdef inline int64_t copy_string(Writer writer, FieldPlan field, Span text) except -1:
    if field.shared and field.shape == SINGLE:
        return share_text(writer, text)
    return copy_text(writer, text)


cdef inline int64_t copy_struct(
    Writer writer, Compound compound, Span span, int64_t pos
) except -1:
    front = writer.take(compound.size, compound.alignment, 0)
    memcpy(front, bytes_at(span, pos, compound.size), compound.size)
    return writer.used
