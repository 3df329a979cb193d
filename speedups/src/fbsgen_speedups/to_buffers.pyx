# Copies each of many tables out of one buffer, into a buffer of its own.
#
# The tables are ones that the support has just written from columns. So they hold
# nothing that the schema lacks, their keyed vectors are sorted, and their defaults are
# left out already. Each function that copies something returns its new offset.

cdef enum:
    FIRST_COPY_SIZE = 2048


cdef list copy_to_buffers(Compound compound, data, positions, bint prefixed):
    """`positions` is an array of 64-bit integers, which has an item for each table.

    Scalars are read as whole words, so `data` should end in eight spare bytes.
    """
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
    """The table itself, laid out as `write_fields` does it."""
    cdef const Step* step = compound.steps
    cdef const Step* last = step + compound.field_count
    cdef uint64_t bits
    # `kept` has all bits set if the field is stored, and else none.
    cdef int64_t at, after, kept, alignments = 0
    writer.reserve(compound.size)
    cdef int64_t start = writer.used, used = start, pos = table.pos
    cdef uint8_t* end = writer.end
    memset(end - start - compound.size, 0, compound.size)
    if compound.has_gaps:
        memset(vtable + 2, 0, 2 * compound.slot_count)
    while step < last:
        at = 0
        if step.slot < table.entry_count:
            at = load16(table.entries + 2 * step.slot)
        kept = -<int64_t>(at != 0)
        after = used + padding_for(used, step.alignment) + step.size
        if step.action == PUT_OTHER:
            if at:
                memcpy(end - after, bytes_at(span, pos + at, step.size), step.size)
        else:
            if step.action == PUT_OFFSET:
                bits = after - cells[step.slot]
            else:
                # Fields are absent at random, so an absent one's place is read too.
                bits = load64(bytes_at(span, pos + at, 8))
            store_bits(end - after + step.size - 8, 8, bits << step.shift & kept)
        used += (after - used) & kept
        vtable[2 + step.slot] = <uint16_t>((used - start) & kept)
        alignments |= step.alignment & kept
        step += 1
    writer.used = used
    while alignments >= 2 * writer.alignment:
        writer.alignment *= 2
    return end_table(writer, start, vtable, compound.slot_count)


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
