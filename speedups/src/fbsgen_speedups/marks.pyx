# Marks the objects that lack something which their bytes held.
#
# `pure/marks.py` in the support describes a mark, and `pure/unpack_notes.py` has the
# same rules as this file.

cdef enum:
    # No more than this many of the slots that the schema lacks are looked at.
    MAX_UNKNOWN_SLOTS = 1024


cdef struct Notes:
    # Whether objects are to be marked at all.
    bint marks
    # The end of the furthest data that was read.
    int64_t end
    # NULL, or a list that we own: the positions of the fields that could not be
    # followed, and that may be offsets.
    PyObject* opaque


cdef inline int decline_marked(Compound table, obj) except -1:
    """The Python engine says what a marked object lacks."""
    return decline() if is_slot_filled(obj, table.mark_offset) else 0


cdef inline void note_end(Notes* notes, int64_t end) noexcept:
    notes.end = max(notes.end, end)


cdef list opaque_fields(Notes* notes):
    if notes.opaque == NULL:
        positions = []
        Py_INCREF(positions)
        notes.opaque = <PyObject*>positions
    return <list>notes.opaque


cdef inline int note_table(
    Notes* notes, Compound compound, Span span, Table* table, obj
) except -1:
    """Note where a table ends, and give its object a mark or None."""
    cdef int64_t length = 0
    if table.vtable_size >= 4:
        length = load16(bytes_at(span, table.vtable + 2, 2))
    note_end(notes, max(table.pos + length, table.vtable + table.vtable_size))
    set_slot(obj, compound.mark_offset, None)
    has_more = compound.has_gaps or table.vtable_size > 4 + 2 * compound.slot_count
    if has_more and notes.marks:
        note_fields(notes, compound, span, table, length, obj)
    return 0


cdef int note_fields(
    Notes* notes, Compound compound, Span span, Table* table, int64_t length, obj
) except -1:
    """Look at the slots that are deprecated, or past the last in the schema."""
    cdef int64_t known = compound.slot_count, count = table.vtable_size // 2 - 2
    cdef int64_t seen = min(count, known + MAX_UNKNOWN_SLOTS), unknown = -1, slot, at
    if seen <= 0:
        return 0
    cdef const uint8_t* entries = bytes_at(span, table.vtable + 4, 2 * seen)
    for slot in range(0 if compound.has_gaps else known, seen):
        if slot < known and compound.by_slot[slot] is not None:
            continue
        at = load16(entries + 2 * slot)
        if at and slot >= known and unknown < 0:
            unknown = slot
        if at and at % 4 == 0 and at + 4 <= length:
            positions = opaque_fields(notes)
            if len(positions) < span.size:
                positions.append(table.pos + at)
    if unknown < 0 and seen < count:
        unknown = count - 1
    if unknown >= 0:
        set_slot(obj, compound.mark_offset, (("field", unknown, ()),))
    return 0


cdef int note_members(
    Notes* notes, Compound compound, FieldPlan field, list tags, int64_t pos, obj
) except -1:
    """Look at a union, or a vector of them, that could not be unpacked in full.

    `pos` is the position of the first offset, or 0 if there is none.
    """
    if not notes.marks:
        return 0
    name, lacks = field.descriptor.schema_name, []
    for index in range(len(tags)):
        tag = tags[index]
        if tag in field.union.members:
            continue
        if pos:
            opaque_fields(notes).append(pos + 4 * index)
        if tag:
            steps = (name,) if field.shape == SINGLE else (name, index)
            lacks.append(("member", int(tag), steps))
    if lacks:
        earlier = get_slot(obj, compound.mark_offset) or ()
        set_slot(obj, compound.mark_offset, (*earlier, *lacks))
    return 0


cdef inline int note_tail(
    Notes* notes, Compound compound, Source source, int64_t pos, obj
) except -1:
    """If the table at `pos` is the buffer's root, look at the bytes after its data."""
    cdef Span span = source.span
    cdef int64_t at = notes.end
    if not is_root(span, pos) or is_slot_filled(obj, compound.mark_offset):
        return 0
    while at < span.size and not span.data[at]:
        at += 1
    if at < span.size:
        tail_size = compound.support.python_engine.tail_size
        buf, opaque = source.whole_view(), opaque_fields(notes)
        size = tail_size(compound.descriptor, buf, pos, notes.end, opaque)
        if size:
            set_slot(obj, compound.mark_offset, (("tail", size, ()),))
    return 0


cdef inline bint is_root(Span span, int64_t pos) noexcept:
    """Whether the buffer's header, with or without a size prefix, leads to `pos`."""
    if span.size < 8:
        return False
    if load32(span.data) == pos:
        return True
    if span.size >= 12 and load64(span.data) == <uint64_t>span.size - 8:
        return 8 + <int64_t>load32(span.data + 8) == pos
    is_prefixed = load32(span.data) == span.size - 4
    return is_prefixed and 4 + <int64_t>load32(span.data + 4) == pos
