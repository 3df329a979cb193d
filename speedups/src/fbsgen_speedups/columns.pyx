# Gathers one field from every table of a vector.

cdef struct Rows:
    # The offsets to the tables, which are evenly spaced.
    Span span
    int64_t start, step, count


cdef struct Column:
    int slot
    # Where the value lies within the field, if that is a struct.
    int64_t offset
    uint64_t default_bits
    uint8_t* values
    # A byte for each row: whether its table stores the field.
    uint8_t* present


cdef FieldPlan column_field(FieldPlan vector_field, descriptor):
    if vector_field.element != TABLE:
        decline()
    planned(vector_field.compound)
    cdef FieldPlan field = vector_field.support.field(descriptor)
    if field.slot < 0:
        decline()
    return field


cdef int fill_column(Rows rows, FieldPlan field, offset, values, present) except -1:
    """Fills two writable buffers, which have an item for each row."""
    cdef Py_buffer value_view, present_view
    cdef Column column = Column(field.slot, offset, field.default_bits, NULL, NULL)
    if not rows.count:
        return 0
    memset(&value_view, 0, sizeof(Py_buffer))
    memset(&present_view, 0, sizeof(Py_buffer))
    try:
        borrow_buffer(values, &value_view, PyBUF_WRITABLE)
        borrow_buffer(present, &present_view, PyBUF_WRITABLE)
        size = value_view.len // rows.count
        is_in_field = 0 <= column.offset <= field.size - size
        if present_view.len != rows.count or not is_in_field:
            decline()
        column.values = <uint8_t*>value_view.buf
        column.present = <uint8_t*>present_view.buf
        return gather_column(rows, column, size)
    finally:
        PyBuffer_Release(&value_view)
        PyBuffer_Release(&present_view)


cdef int gather_column(Rows rows, Column column, int64_t size) except -1:
    # The null pointer only picks a type, so that each size gets a loop of its own.
    if size == 1:
        return gather_words(rows, column, <uint8_t*>NULL)
    if size == 2:
        return gather_words(rows, column, <uint16_t*>NULL)
    if size == 4:
        return gather_words(rows, column, <uint32_t*>NULL)
    if size == 8:
        return gather_words(rows, column, <uint64_t*>NULL)
    cdef int64_t row, pos
    for row in range(rows.count):
        pos = cell_position(rows, row, column.slot)
        column.present[row] = pos != 0
        if pos:
            memcpy(column.values, bytes_at(rows.span, pos + column.offset, size), size)
        else:
            memset(column.values, 0, size)
        column.values += size
    return 0


ctypedef fused Word:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef int gather_words(Rows rows, Column column, Word* word_type) except -1:
    cdef int64_t pos, row = gather_plainly(rows, column, 0, word_type)
    cdef Word word
    while row < rows.count:
        word = <Word>column.default_bits
        pos = cell_position(rows, row, column.slot)
        if pos:
            at = bytes_at(rows.span, pos + column.offset, sizeof(Word))
            memcpy(&word, at, sizeof(Word))
        memcpy(column.values + row * sizeof(Word), &word, sizeof(Word))
        column.present[row] = pos != 0
        row = gather_plainly(rows, column, row + 1, word_type)
    return 0


cdef int64_t gather_plainly(Rows rows, Column column, int64_t row, Word* _) noexcept:
    """Gather from `row` on, and return the first row that needs a closer look.

    Fields are absent at random, so this reads an absent one's place too, and blends
    with masks. It stops where that place is near or past the end of the buffer.
    """
    cdef const uint8_t* data = rows.span.data
    cdef int64_t entry = 4 + 2 * column.slot
    cdef int64_t reach = max(entry + 2, column.offset + <int64_t>sizeof(Word))
    cdef uint64_t pos, vtable, at, mask, source = rows.start + row * rows.step
    cdef uint64_t limit = max(rows.span.size - reach, 0)
    cdef Word word
    while row < rows.count and source < limit:
        pos = source + load32(data + source)
        if pos >= limit:
            break
        vtable = pos - <int64_t><int32_t>load32(data + pos)
        if vtable >= limit:
            break
        mask = -<int64_t>(load16(data + vtable) >= entry + 2)
        at = load16(data + vtable + entry) & mask
        pos += at
        if pos >= limit:
            break
        mask = -<int64_t>(at != 0)
        memcpy(&word, data + pos + column.offset, sizeof(Word))
        word = <Word>(column.default_bits ^ (word ^ column.default_bits) & mask)
        memcpy(column.values + row * sizeof(Word), &word, sizeof(Word))
        column.present[row] = at != 0
        source += rows.step
        row += 1
    return row


cdef inline int64_t cell_position(Rows rows, int64_t row, int slot) except -1:
    """Where a row's table stores a field; 0 if it does not."""
    cdef Span span = rows.span
    cdef int64_t table = follow(span, rows.start + row * rows.step)
    cdef int64_t vtable = table - <int32_t>load32(bytes_at(span, table, 4))
    cdef int64_t entry = 4 + 2 * slot
    if load16(bytes_at(span, vtable, 2)) < entry + 2:
        return 0
    cdef int64_t at = load16(bytes_at(span, vtable + entry, 2))
    return table + at if at else 0


cdef list text_column(Rows rows, FieldPlan field):
    cdef list texts = reserved_list(rows.count)
    cdef int64_t row, pos
    for row in range(rows.count):
        pos = cell_position(rows, row, field.slot)
        if pos:
            pos = follow_element(field, rows.span, pos)
            append_item(texts, text_at(rows.span, pos))
        else:
            append_item(texts, field.default_value)
    return texts
