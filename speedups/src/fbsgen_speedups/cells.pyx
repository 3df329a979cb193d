# Finds and loads one field in many tables, for a frame. These loops run without the
# GIL, and return False if anything lies outside the buffer. NumPy then finds the fault.
#
# An array of positions has a 64-bit integer for each row, or 0 for no value.


cdef inline bint is_within(Span span, int64_t pos, int64_t size) noexcept nogil:
    return 0 <= pos <= span.size - size


cdef inline uint64_t unsigned_at(Span span, int64_t pos, int size) noexcept nogil:
    """A number of 2, 4 or 8 bytes. Each size has a copy of its own, to be inlined."""
    cdef uint16_t narrow
    cdef uint32_t usual
    cdef uint64_t wide
    if size == 2:
        memcpy(&narrow, span.data + pos, 2)
        return narrow
    if size == 4:
        memcpy(&usual, span.data + pos, 4)
        return usual
    memcpy(&wide, span.data + pos, 8)
    return wide


cdef bint locate_each_field(buf, tables, offsets) except -1:
    cdef Borrowed source = borrowed(buf, PyBUF_SIMPLE)
    cdef Borrowed rows = borrowed(tables, PyBUF_SIMPLE)
    cdef Borrowed target = borrowed(offsets, PyBUF_WRITABLE)
    cdef Span span = source.span(), places = rows.span()
    cdef uint8_t* out = <uint8_t*>target.view.buf
    cdef int64_t count = places.size // 8, row, slot, table, vtable, stored
    cdef int64_t slots = target.view.len // 2 // max(count, 1)
    cdef uint16_t at
    with nogil:
        for row in range(count):
            table, vtable, stored = int_at(places, row), 0, 0
            if table:
                if not is_within(span, table, 4):
                    return False
                vtable = table - <int32_t>unsigned_at(span, table, 4)
                if not is_within(span, vtable, 2):
                    return False
                stored = <int64_t>unsigned_at(span, vtable, 2) // 2 - 2
                if not is_within(span, vtable, 4 + 2 * stored):
                    return False
            for slot in range(slots, stored):
                if unsigned_at(span, vtable + 4 + 2 * slot, 2):
                    return False
            for slot in range(slots):
                at = unsigned_at(span, vtable + 4 + 2 * slot, 2) if slot < stored else 0
                memcpy(out + 2 * (slot * count + row), &at, 2)
            # Long vtables that tables share would make this loop quadratic.
            if stored > slots + 64:
                return False
    return True


cdef bint load_each_value(buf, positions, bytes absent, values) except -1:
    cdef Borrowed source = borrowed(buf, PyBUF_SIMPLE)
    cdef Borrowed rows = borrowed(positions, PyBUF_SIMPLE)
    cdef Borrowed target = borrowed(values, PyBUF_WRITABLE)
    cdef Span span = source.span(), places = rows.span()
    cdef const uint8_t* other = <const uint8_t*>PyBytes_AS_STRING(absent)
    cdef uint8_t* out = <uint8_t*>target.view.buf
    cdef int64_t size = len(absent)
    if target.view.len != places.size // 8 * size:
        return False
    with nogil:
        # A constant size lets the compiler turn each copy into plain moves.
        if size == 1:
            return load_sized(span, places, other, out, 1)
        if size == 2:
            return load_sized(span, places, other, out, 2)
        if size == 4:
            return load_sized(span, places, other, out, 4)
        if size == 8:
            return load_sized(span, places, other, out, 8)
        if size == 12:
            return load_sized(span, places, other, out, 12)
        return load_sized(span, places, other, out, size)


cdef inline bint load_sized(
    Span span, Span places, const uint8_t* absent, uint8_t* out, int64_t size
) noexcept nogil:
    cdef int64_t row, pos
    # Values are absent at random, so an index picks the source, and not a branch.
    cdef const uint8_t* sources[2]
    sources[0], sources[1] = absent, span.data
    for row in range(places.size // 8):
        pos = int_at(places, row)
        if not is_within(span, pos, size):
            return False
        memcpy(out + row * size, sources[<int>(pos != 0)] + pos, size)
    return True


cdef bint locate_each_run(
    buf, positions, int offset_size, int length_size, starts, counts
) except -1:
    cdef Borrowed source = borrowed(buf, PyBUF_SIMPLE)
    cdef Borrowed rows = borrowed(positions, PyBUF_SIMPLE)
    cdef Borrowed firsts = borrowed(starts, PyBUF_WRITABLE)
    cdef Borrowed lengths = borrowed(counts, PyBUF_WRITABLE)
    cdef Span span = source.span(), places = rows.span()
    cdef int64_t row, pos
    cdef uint64_t offset, count
    if firsts.view.len != places.size or lengths.view.len != places.size:
        return False
    if offset_size not in (4, 8) or length_size not in (4, 8):
        return False
    with nogil:
        for row in range(places.size // 8):
            pos, count = int_at(places, row), 0
            if pos:
                if not is_within(span, pos, offset_size):
                    return False
                offset = unsigned_at(span, pos, offset_size)
                if offset > <uint64_t>span.size:
                    return False
                pos += offset
                if not is_within(span, pos, length_size):
                    return False
                count = unsigned_at(span, pos, length_size)
                if count > <uint64_t>span.size:
                    return False
            store_int(firsts.view.buf, row, pos + length_size)
            store_int(lengths.view.buf, row, count)
    return True
