# Gathers one field from every table of a vector.

cdef enum:
    WIDEST_WORD = 8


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
    if vector_field.kind != TABLE_VECTOR:
        give_up()
    planned(vector_field.record)
    cdef FieldPlan field = vector_field.support.plans[descriptor]
    if field.slot < 0:
        give_up()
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
        PyObject_GetBuffer(values, &value_view, PyBUF_WRITABLE)
        PyObject_GetBuffer(present, &present_view, PyBUF_WRITABLE)
        size = value_view.len // rows.count
        is_in_field = 0 <= column.offset <= field.size - size
        if present_view.len != rows.count or not is_in_field:
            give_up()
        column.values = <uint8_t*>value_view.buf
        column.present = <uint8_t*>present_view.buf
        return gather_column(rows, column, size)
    finally:
        PyBuffer_Release(&value_view)
        PyBuffer_Release(&present_view)


cdef int gather_column(Rows rows, Column column, int64_t size) except -1:
    # A constant size gives each of these its own loop.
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


cdef int gather_words(Rows rows, Column column, Word* width) except -1:
    """Fields are absent at random, so this blends with masks and does not branch."""
    cdef Span span = rows.span
    cdef int64_t row, cell, pos, mask, source = rows.start, step = rows.step
    cdef int64_t offset = column.offset
    cdef uint64_t default_bits = column.default_bits
    cdef uint8_t* values = column.values
    cdef uint8_t* present = column.present
    cdef int slot = column.slot
    cdef Word word
    for row in range(rows.count):
        cell = find_cell(span, source, slot)
        source += step
        mask = -<int64_t>(cell != 0)
        pos = (cell + offset) & mask
        if cell < 0 or lies_outside(span, pos, sizeof(Word)):
            return give_up()
        memcpy(&word, span.data + pos, sizeof(Word))
        word = <Word>(word & mask | default_bits & ~mask)
        memcpy(values + row * sizeof(Word), &word, sizeof(Word))
        present[row] = mask & 1
    return 0


cdef inline bint lies_outside(Span span, int64_t pos, int64_t size) noexcept:
    """For up to `WIDEST_WORD` bytes, which the span of any rows is known to have."""
    return <uint64_t>pos > <uint64_t>(span.size - size)


cdef inline int64_t find_cell(Span span, int64_t pos, int slot) noexcept:
    """Where a table stores a field, given the position of the offset to the table.

    0 if it does not, and -1 for damage: code that raises is too large to be inlined.
    """
    cdef int64_t entry = 4 + 2 * slot, vtable, listed, at
    if lies_outside(span, pos, 4):
        return -1
    pos += load32(span.data + pos)
    if lies_outside(span, pos, 4):
        return -1
    vtable = pos - <int32_t>load32(span.data + pos)
    if lies_outside(span, vtable, 2):
        return -1
    listed = -<int64_t>(load16(span.data + vtable) >= entry + 2)
    vtable += entry & listed
    if lies_outside(span, vtable, 2):
        return -1
    at = load16(span.data + vtable) & listed
    return (pos + at) & -<int64_t>(at != 0)


cdef inline int64_t cell_position(Rows rows, int64_t row, int slot) except -1:
    cdef int64_t pos = find_cell(rows.span, rows.start + row * rows.step, slot)
    return give_up() if pos < 0 else pos


cdef list text_column(Rows rows, FieldPlan field):
    cdef list texts = reserved_list(rows.count)
    cdef int64_t row, pos
    for row in range(rows.count):
        pos = cell_position(rows, row, field.slot)
        if pos:
            append_item(texts, text_at(rows.span, pos, field.offset_size))
        else:
            append_item(texts, field.default_value)
    return texts
