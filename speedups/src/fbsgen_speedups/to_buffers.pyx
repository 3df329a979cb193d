# Copies each of many tables out of one buffer, into a buffer of its own.
#
# The tables are ones that the support has just written from columns. So they hold
# nothing that the schema lacks, their keyed vectors are sorted, and their defaults are
# left out already. Each function that copies something returns its new offset.

cdef enum:
    FIRST_COPY_SIZE = 2048


cdef list copy_to_buffers(Compound compound, data, positions, bint prefixed):
    """`positions` is an array of 64-bit integers, which has an item for each table."""
    cdef uint8_t memory[FIRST_COPY_SIZE]
    cdef int prefix
    cdef Source source = open_source(data, 0, False, &prefix)
    cdef Source places = source_of_view(byte_view(positions))
    cdef int64_t row, pos, count = places.span.size // 8
    cdef Writer writer = new_writer(memory, FIRST_COPY_SIZE)
    cdef list buffers = reserved_list(count)
    for row in range(count):
        pos = <int64_t>load64(places.span.data + 8 * row)
        root = copy_table(writer, compound, source.span, pos)
        write_header(writer, compound, root, prefixed)
        append_item(buffers, written_bytes(writer))
        writer.start_over()
    return buffers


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
    """Fill in, by slot, the offset of each child or 0. A single tag's cell gets 0."""
    cdef FieldPlan field
    cdef int64_t at, tag_pos
    memset(cells, 0, 8 * compound.slot_count)
    for index in range(len(compound.children)):
        field = <FieldPlan>compound.children[index]
        at = field_position(table, field.slot)
        if not at:
            continue
        if field.element != UNION:
            cells[field.slot] = copy_child(writer, field, span, at, 0)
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
    """The table itself, laid out as `write_fields` does it."""
    cdef const Step* step
    cdef int64_t index, at, start = writer.used
    cdef uint8_t* front
    memset(vtable + 2, 0, 2 * compound.slot_count)
    for index in range(compound.field_count):
        step = compound.steps + index
        at = field_position(table, step.slot)
        if not at:
            continue
        front = writer.take(step.size, step.alignment, 0)
        if cells[step.slot]:
            store_bits(front, step.size, writer.used - cells[step.slot])
        else:
            copy_value(front, bytes_at(span, at, step.size), step.size)
        vtable[2 + step.slot] = <uint16_t>(writer.used - start)
    return end_table(writer, start, vtable, compound.slot_count)


cdef inline void copy_value(uint8_t* out, const uint8_t* value, int64_t size) noexcept:
    """A scalar is moved as a word, which saves a call of `memcpy`."""
    if size <= 8 and not size & (size - 1):
        store_bits(out, size, load_bits(value, size))
    else:
        memcpy(out, value, size)


cdef inline int64_t copy_child(
    Writer writer, FieldPlan field, Span span, int64_t pos, int64_t tag_pos
) except -1:
    """What the offset at `pos` leads to. A union has its first tag at `tag_pos`."""
    cdef Run run
    if field.shape == SINGLE:
        return copy_element(writer, field, span, pos, tag_pos)
    find_vector(field, span, pos, &run)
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
    pos = follow_element(field, span, pos)
    if compound is None:
        if field.shared and field.shape == SINGLE:
            return write_shared(writer, text_at(span, pos))
        return copy_text(writer, span, pos)
    planned(compound)
    if not compound.is_struct:
        return copy_table(writer, compound, span, pos)
    front = writer.take(compound.size, compound.alignment, 0)
    memcpy(front, bytes_at(span, pos, compound.size), compound.size)
    return writer.used


cdef inline int64_t copy_text(Writer writer, Span span, int64_t pos) except -1:
    cdef Run run
    find_text(span, pos, &run)
    cdef uint8_t* front = writer.take(run.count + 1, 4, 4)
    store32(front, run.count)
    memcpy(front + 4, span.data + run.start, run.count)
    front[4 + run.count] = 0
    return writer.used
