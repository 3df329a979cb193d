# Checks bytes from strangers. The rules and costs are those of the Python engine.
#
# This is a plain walk. It declines a buffer that shares so much that the work
# outgrows its size, and the Python engine then remembers what it has seen.
#
# The walk touches no Python object, so a caller may release the GIL around it. It takes
# the GIL back only to raise an error, or to plan a type that it has not met before.

cdef enum:
    BUDGET_PER_BYTE = 32
    BUDGET_PER_TABLE = 64
    BASE_BUDGET = 1 << 20
    WORK_PER_BYTE = 128
    BASE_WORK = 1 << 20
    MIN_BUFFER_SIZE = 12
    MIN_TABLE_SIZE = 8
    MIN_TABLE_LIMIT = 1000000
    # A buffer below this size has few vtables and few long strings.
    FEW_PARTS_SIZE = 2048
    FEW_CACHE_SLOTS = 8
    # A longer vtable is measured anew in each record.
    MAX_COPIED_VTABLE = 64


# Multiplying by this fraction of 2**64 spreads a number's bits over the upper ones.
cdef uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15ULL


cdef struct Layout:
    # What holds for all tables that share a type, a vtable and a `residue`, which is
    # the table's position modulo its alignment. It is cached, to be checked once.
    const void* compound
    const uint8_t* vtable
    int64_t cost
    int32_t residue
    int32_t extent


cdef struct VtableCopy:
    uint8_t data[MAX_COPIED_VTABLE]
    Layout layout


@cython.final
@cython.no_gc
cdef class VtableCopies:
    """Layouts by the bytes of their vtables, for the records of one batch or stream.

    Each record has vtables of its own, but most equal those of an earlier record. All
    walks that share the copies must make the same checks, on bytes that cannot change.
    """

    cdef VtableCopy slots[CACHE_SLOTS]


cdef struct Verifying:
    # The buffer being checked, which may be a nested one.
    Span span
    # All ones if alignment is checked, or else zero.
    int64_t alignment_mask
    # The two counters lie apart. Otherwise GCC updates both with one vector
    # instruction, which has to wait for the separate stores before it.
    int64_t tables_left, max_depth, depth
    # Whether to decline whatever the schema lacks.
    bint wants_all_known
    # The end of the furthest part.
    const uint8_t* reached
    # The slots of a VtableCopies, or NULL.
    VtableCopy* copies
    Tally tally
    Layout layouts[CACHE_SLOTS]


cdef int64_t verify_root(
    Compound compound, Span span, int prefix, tuple checks
) except -1:
    """The position of the root, if all is well."""
    cdef Verifying walk
    _, check_identifier, check_alignment, max_depth, max_tables, wants_utf8 = checks
    if check_identifier:
        require_identifier(compound, span, prefix)
    start_walk(&walk, span, max_depth, max_tables)
    walk.alignment_mask = -1 if check_alignment else 0
    walk.tally.checks_utf8 = wants_utf8
    return check_root(&walk, compound, prefix)


cdef inline int require_identifier(
    Compound compound, Span span, int prefix
) except -1 nogil:
    if compound.identifier_bytes != NULL:
        if memcmp(bytes_at(span, prefix + 4, 4), compound.identifier_bytes, 4):
            decline()
    return 0


cdef int64_t find_known_end(
    Compound compound, Span span, int64_t pos, max_depth, max_tables
) except -1:
    """Where a table's data ends, if it is sound and the schema knows all of it."""
    cdef Verifying walk
    start_walk(&walk, span, max_depth, max_tables)
    walk.wants_all_known = True
    check_table(&walk, compound, pos)
    return walk.reached - span.data


cdef int start_walk(Verifying* walk, Span span, max_depth, max_tables) except -1:
    """Set up a walk that makes none of the optional checks."""
    walk.alignment_mask = 0
    walk.copies = NULL
    walk.wants_all_known = walk.tally.checks_utf8 = False
    prepare_caches(walk, span)
    return restart_walk(
        walk, span, capped(max_depth, MAX_DEPTH), table_limit(max_tables)
    )


cdef inline int64_t table_limit(max_tables) except -2:
    """A user's `max_tables`, or -1 if the buffer's size is to set the limit."""
    return -1 if max_tables is None else capped(max_tables, <int64_t>1 << 48)


cdef inline int restart_walk(
    Verifying* walk, Span span, int64_t max_depth, int64_t max_tables
) noexcept nogil:
    """Point a walk at a new buffer. Its checks and its caches stay as they are."""
    walk.span, walk.reached = span, span.data
    walk.depth, walk.max_depth = 0, max_depth
    if max_tables < 0:
        walk.tables_left = max(<int64_t>MIN_TABLE_LIMIT, span.size // MIN_TABLE_SIZE)
    else:
        walk.tables_left = max_tables
    walk.tally.budget = BASE_BUDGET + BUDGET_PER_BYTE * span.size
    walk.tally.budget += BUDGET_PER_TABLE * walk.tables_left
    walk.tally.work_left = BASE_WORK + WORK_PER_BYTE * span.size
    return 0


cdef inline int prepare_caches(Verifying* walk, Span span) noexcept nogil:
    """Empty as many slots as one buffer needs. A new walk's caches hold stale bytes."""
    cdef bint is_small = span.size < FEW_PARTS_SIZE
    return clear_caches(walk, FEW_CACHE_SLOTS if is_small else CACHE_SLOTS)


cdef inline int clear_caches(Verifying* walk, int slots) noexcept nogil:
    walk.tally.cache_mask = slots - 1
    # Only the keys are cleared, as `memset` takes much of a small buffer's time.
    for index in range(slots):
        walk.tally.known_texts[index].data = NULL
        walk.layouts[index].vtable = NULL
    return 0


cdef inline void reach(Verifying* walk, int64_t end) noexcept nogil:
    """Note that some part extends to `end`, which is within the buffer."""
    if walk.span.data + end > walk.reached:
        walk.reached = walk.span.data + end


cdef inline int64_t capped(limit, int64_t most) except -1:
    """A user's limit, cut down to `most`. Python takes over if that is too little."""
    cdef int overflow = 0
    limit = plain_int(limit)
    if type(limit) is not int:
        decline()
    cdef int64_t number = PyLong_AsLongLongAndOverflow(limit, &overflow)
    if overflow > 0:
        return most
    return decline() if number < 0 else min(number, most)


cdef int64_t check_root(Verifying* walk, Compound compound, int prefix) except -1 nogil:
    if walk.span.size < MIN_BUFFER_SIZE:
        decline()
    cdef int64_t root = find_root(walk.span, prefix)
    check_table(walk, compound, root)
    return root


cdef inline const uint8_t* aligned_at(
    Verifying* walk, int64_t pos, int64_t size, int alignment
) except NULL nogil:
    if pos & (alignment - 1) & walk.alignment_mask:
        decline()
    return bytes_at(walk.span, pos, size)


cdef int check_table(Verifying* walk, Compound compound, int64_t pos) except -1 nogil:
    cdef Table table
    planned_for_bytes(compound)
    walk.tables_left -= 1
    walk.depth += 1
    if compound.is_struct or walk.tables_left < 0 or walk.depth > walk.max_depth:
        decline()
    check_depth(walk.depth)
    check_inline_part(walk, compound, pos, &table)
    for index in range(PyTuple_GET_SIZE(compound.children)):
        check_child(walk, <FieldPlan>PyTuple_GET_ITEM(compound.children, index), &table)
    walk.depth -= 1
    return 0


cdef inline int check_child(
    Verifying* walk, FieldPlan field, Table* table
) except -1 nogil:
    cdef int64_t tag_pos, at = field_position(table, field.slot)
    if field.element == UNION:
        tag_pos = field_position(table, field.slot - 1)
        if field.shape == VECTOR:
            return check_union_vector(walk, field, tag_pos, at)
        return check_union(walk, field, tag_pos, at)
    if not at:
        return 0
    if field.shape == VECTOR:
        return check_vector(walk, field, at)
    return check_element(walk, field, at)


cdef inline int check_inline_part(
    Verifying* walk, Compound compound, int64_t pos, Table* table
) except -1 nogil:
    """Checks a table's vtable and its own bytes, and opens it."""
    cdef int64_t vtable_pos = pos - <int32_t>load32(aligned_at(walk, pos, 4, 4))
    cdef const uint8_t* vtable = aligned_at(walk, vtable_pos, 2, 2)
    cdef int vtable_size = load16(vtable)
    if vtable_size & 1 or vtable_size > walk.span.size - vtable_pos:
        decline()
    table.pos, table.entry_count = pos, vtable_size // 2 - 2
    table.entries = vtable + min(vtable_size, 4)
    cdef int32_t residue = pos & (compound.alignment - 1) & walk.alignment_mask
    cdef Layout* layout = &walk.layouts[cache_slot(&walk.tally, vtable + residue // 4)]
    cdef bint is_known = layout.vtable == vtable and layout.compound == <void*>compound
    if not is_known or layout.residue != residue:
        if walk.copies != NULL and 8 <= vtable_size <= MAX_COPIED_VTABLE:
            recall_layout(walk, compound, table, vtable_size, residue, layout)
        else:
            measure_layout(walk, compound, table, layout)
        reach(walk, vtable_pos + vtable_size)
        layout.compound = <void*>compound
        layout.vtable, layout.residue = vtable, residue
    if layout.extent > walk.span.size - pos:
        decline()
    reach(walk, pos + layout.extent)
    spend(&walk.tally, VISIT_WORK)
    return charge(&walk.tally, layout.cost)


cdef inline int recall_layout(
    Verifying* walk,
    Compound compound,
    Table* table,
    int size,
    int32_t residue,
    Layout* layout,
) except -1 nogil:
    """As `measure_layout`, but a vtable with the same bytes may have the answer."""
    cdef const uint8_t* vtable = table.entries - 4
    # The last word may overlap the one before it. The first holds the size.
    cdef int at, last = size - 8
    cdef uint64_t key = load64(vtable + last) + residue
    for at in range(0, last, 8):
        key = 31 * key + load64(vtable + at)
    cdef VtableCopy* copy = &walk.copies[key * GOLDEN_RATIO >> 56]
    cdef uint64_t differs = load64(copy.data + last) ^ load64(vtable + last)
    for at in range(0, last, 8):
        differs |= load64(copy.data + at) ^ load64(vtable + at)
    differs |= copy.layout.residue ^ residue
    if differs or copy.layout.compound != <void*>compound:
        measure_layout(walk, compound, table, &copy.layout)
        copy.layout.compound, copy.layout.residue = <void*>compound, residue
        memcpy(copy.data, vtable, size)
    layout.extent, layout.cost = copy.layout.extent, copy.layout.cost
    return 0


cdef int measure_layout(
    Verifying* walk, Compound compound, Table* table, Layout* layout
) except -1 nogil:
    """The caller checks that the extent, and so each field, lies within the buffer."""
    cdef const Check* check
    cdef int64_t index, at, stored, extent = 4, cost = 0, known = 0
    cdef int64_t missing = 0, misaligned = 0
    # Fields are absent at random, so this uses masks in place of branches.
    for index in range(compound.field_count):
        check, at = &compound.checks[index], 0
        if check.slot < table.entry_count:
            at = load16(table.entries + 2 * check.slot)
        stored = -<int64_t>(at != 0)
        known -= stored
        missing |= check.is_required & ~stored
        misaligned |= (table.pos + at) & check.low_bits & stored
        extent = max(extent, (at + check.size) & stored)
        cost += check.cost & stored
    if missing or misaligned & walk.alignment_mask or extent != <int32_t>extent:
        decline()
    cdef bint is_long = table.entry_count > compound.slot_count
    if walk.wants_all_known and (is_long or compound.has_gaps):
        if known != count_stored(walk, table):
            decline()
    layout.extent, layout.cost = <int32_t>extent, cost
    return 0


cdef int64_t count_stored(Verifying* walk, Table* table) except -1 nogil:
    cdef int64_t slot, count = 0
    spend(&walk.tally, max(0, table.entry_count))
    for slot in range(table.entry_count):
        count += load16(table.entries + 2 * slot) != 0
    return count


cdef inline int check_string(Verifying* walk, int64_t pos) except -1 nogil:
    cdef int64_t size = load32(aligned_at(walk, pos, 4, 4))
    check_text(&walk.tally, walk.span, pos + 4, size)
    reach(walk, pos + 4 + size + 1)
    return 0


cdef inline int check_run(
    Verifying* walk, FieldPlan field, int64_t pos, Run* run
) except -1 nogil:
    """Checks and finds the bytes of the vector whose offset is at `pos`."""
    find_vector_strictly(field, walk.span, pos, walk.alignment_mask, run)
    reach(walk, run.start + run.count * field.element_size)
    if field.nested is None:
        charge(&walk.tally, run.count * field.element_size * BYTE_COST)
    return 0


cdef inline int check_vector(
    Verifying* walk, FieldPlan field, int64_t pos
) except -1 nogil:
    cdef Run run
    check_run(walk, field, pos, &run)
    if field.element == STRING:
        return check_strings(walk, run)
    if field.element == TABLE:
        return check_tables(walk, field.compound, run)
    if field.nested is not None:
        check_nested(walk, field.nested, Span(walk.span.data + run.start, run.count))
    if field.flexbuffer:
        check_flexbuffer(&walk.tally, Span(walk.span.data + run.start, run.count))
    return 0


cdef inline int check_element(
    Verifying* walk, FieldPlan field, int64_t pos
) except -1 nogil:
    """Checks the string or the table whose offset is at `pos`."""
    pos = follow_element_strictly(field, walk.span, pos)
    if field.element == STRING:
        return check_string(walk, pos)
    return check_table(walk, field.compound, pos)


cdef int check_strings(Verifying* walk, Run run) except -1 nogil:
    cdef Span span = walk.span
    cdef int64_t pos
    spend(&walk.tally, run.count * VISIT_WORK)
    for pos in range(run.start, run.start + 4 * run.count, 4):
        check_string(walk, follow_strictly(span, pos, 4))
    return 0


cdef int check_tables(Verifying* walk, Compound compound, Run run) except -1 nogil:
    cdef int64_t pos
    spend(&walk.tally, run.count * VISIT_WORK)
    for pos in range(run.start, run.start + 4 * run.count, 4):
        # As in the Python engine, this offset may be 0, which gives an empty table.
        check_table(walk, compound, pos + load32(walk.span.data + pos))
    return 0


cdef int check_nested(Verifying* walk, Compound compound, Span inner) except -1 nogil:
    cdef Span outer = walk.span
    cdef int64_t budget = walk.tally.budget
    walk.span = inner
    check_root(walk, compound, 0)
    walk.span = outer
    # A nested buffer costs its size, or what its contents cost if that is more.
    return charge(&walk.tally, max(0, inner.size - (budget - walk.tally.budget)))


cdef int check_union(
    Verifying* walk, FieldPlan field, int64_t tag_pos, int64_t pos
) except -1 nogil:
    cdef uint64_t tag
    load_tag(field.union, walk.span, tag_pos, &tag)
    cdef const Member* member = find_member(field.union, tag)
    if walk.wants_all_known and (not pos or member == NULL) and (pos or tag):
        decline()
    if pos:
        pos = follow_strictly(walk.span, pos, 4)
        if member != NULL:
            check_member(walk, <Compound>member.compound, pos)
    elif member != NULL and member.compound != <PyObject*>None:
        # A table or a string may be missing behind its tag, but a struct may not.
        if (<Compound>member.compound).is_struct:
            decline()
    return 0


cdef int check_union_vector(
    Verifying* walk, FieldPlan field, int64_t tag_pos, int64_t pos
) except -1 nogil:
    cdef Run tags, values
    cdef int64_t index
    cdef uint64_t tag
    if not tag_pos or not pos:
        return decline() if tag_pos or pos else 0
    check_run(walk, field.tag_field, tag_pos, &tags)
    # The tags count twice: as a field of their own, and as part of this one.
    charge(&walk.tally, tags.count * field.tag_field.element_size * BYTE_COST)
    check_run(walk, field, pos, &values)
    if tags.count != values.count:
        decline()
    spend(&walk.tally, values.count * VISIT_WORK)
    for index in range(values.count):
        tag_pos = tags.start + index * field.tag_field.element_size
        load_tag(field.union, walk.span, tag_pos, &tag)
        member = find_member(field.union, tag)
        if member != NULL:
            pos = follow_strictly(walk.span, values.start + 4 * index, 4)
            check_member(walk, <Compound>member.compound, pos)
        elif walk.wants_all_known and tag:
            decline()
    return 0


cdef int check_member(Verifying* walk, Compound compound, int64_t pos) except -1 nogil:
    if compound is None:
        return check_string(walk, pos)
    planned_for_bytes(compound)
    if not compound.is_struct:
        return check_table(walk, compound, pos)
    aligned_at(walk, pos, compound.size, compound.alignment)
    reach(walk, pos + compound.size)
    return charge(&walk.tally, compound.size * BYTE_COST)
