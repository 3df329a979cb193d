# Finds, joins and verifies many records in one call, with no Python object for each.

cdef enum:
    # The notes on a record, which the `TableCodec` protocol explains.
    MAY_HOLD_UNKNOWN = 1
    MAY_HAVE_TAIL = 2


@cython.final
@cython.no_gc
cdef class Borrowed:
    """Keeps a contiguous buffer in place for as long as this object lives."""

    cdef Py_buffer view

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    cdef inline Span span(self) noexcept:
        return Span(<const uint8_t*>self.view.buf, self.view.len)


cdef Borrowed borrowed(obj, int flags):
    cdef Borrowed result = Borrowed.__new__(Borrowed)
    borrow_buffer(obj, &result.view, flags)
    return result


cdef inline int64_t int_at(Span numbers, int64_t index) noexcept nogil:
    """An item of an array of 64-bit integers."""
    cdef int64_t number
    memcpy(&number, numbers.data + 8 * index, 8)
    return number


cdef inline void store_int(void* numbers, int64_t index, int64_t number) noexcept nogil:
    memcpy(<uint8_t*>numbers + 8 * index, &number, 8)


cdef bytes find_record_ends(bytes block, int64_t start, uint64_t max_size):
    cdef const char* data = PyBytes_AS_STRING(block)
    cdef int64_t length = len(block), pos = 0, count = 0, width
    cdef uint64_t size
    # No record is shorter than 12 bytes.
    cdef bytes ends = PyBytes_FromStringAndSize(NULL, 8 * (length // 12 + 1))
    cdef char* out = PyBytes_AS_STRING(ends)
    with nogil:
        while pos <= length - 8:
            memcpy(&size, data + pos, 8)
            # `narrow_to_buffer` explains how a prefix of 4 bytes differs from one of 8.
            width = 8 if size >> 32 < 4 else 4
            if width == 4:
                size = <uint32_t>size
            if size < 8 or size > max_size:
                break
            pos += width + size
            store_int(out, count, <uint64_t>start + pos)
            count += 1
    return ends[:8 * count]


cdef tuple join_bytes(
    list messages, int64_t first, int64_t stop, int64_t gap, int64_t limit
):
    """Declines a message that is not `bytes`, as only those cannot change in size.

    The list is the caller's own copy, so no other thread changes it.
    """
    cdef int64_t size, usual, count = 0, end = gap
    cdef double rest
    if not 0 <= gap < 1 << 30 or not 0 <= first <= stop <= len(messages):
        decline()
    cdef PyObject** items = PySequence_Fast_ITEMS(messages) + first
    cdef bytearray data = bytearray(gap)
    cdef bytes bounds = PyBytes_FromStringAndSize(NULL, 8 * (stop - first + 1))
    cdef char* places = bounds
    # Fetching a message from memory takes most of the time, so each is visited only
    # once. The room for the rest is guessed from the sizes so far.
    while first + count < stop and (not count or end - gap < limit):
        if type(<object>items[count]) is not bytes:
            decline()
        size = PyBytes_GET_SIZE(<object>items[count])
        if end + size > PyByteArray_GET_SIZE(data):
            usual = (end + size - gap) // (count + 1)
            rest = min(2.0 * usual * (stop - first - count - 1), limit - (end - gap))
            PyByteArray_Resize(data, end + size + max(<int64_t>rest, 0))
        message = PyBytes_AS_STRING(<object>items[count])
        memcpy(PyByteArray_AS_STRING(data) + end, message, size)
        store_int(places, count, end)
        end += size
        count += 1
    store_int(places, count, end)
    PyByteArray_Resize(data, end)
    return data, bounds[:8 * (count + 1)]


cdef uint64_t checksum_of(data) except? 0:
    """Mixes the words of a buffer, in four lanes that the processor runs side by side.

    Each step can be undone, so a change to any one word always changes the result.
    """
    cdef Borrowed block = borrowed(data, PyBUF_SIMPLE)
    cdef Span span = block.span()
    cdef int64_t pos = 0
    cdef uint64_t a = 0, b = 0, c = 0, d = 0, total = span.size
    with nogil:
        while pos + 32 <= span.size:
            a = mixed(a, load64(span.data + pos))
            b = mixed(b, load64(span.data + pos + 8))
            c = mixed(c, load64(span.data + pos + 16))
            d = mixed(d, load64(span.data + pos + 24))
            pos += 32
        for pos in range(pos, span.size):
            total = mixed(total, span.data[pos])
    return mixed(mixed(mixed(mixed(total, a), b), c), d)


cdef inline uint64_t mixed(uint64_t state, uint64_t word) noexcept nogil:
    state = (state ^ word) * GOLDEN_RATIO
    return state << 29 | state >> 35


cdef struct RecordChecks:
    bint size_prefixed, check_identifier, is_trusted
    int64_t max_depth, max_tables


cdef int64_t check_each_record(
    Compound compound,
    data,
    bounds,
    int64_t row,
    tuple checks,
    bint trusted,
    roots,
    notes,
) except -1:
    """Check records from `row` on, and return the first that Python must look at.

    The data is the caller's own copy, which cannot change, so the GIL is released.
    """
    cdef Verifying walk
    cdef VtableCopies copies
    cdef RecordChecks wanted
    cdef Span record
    cdef int64_t start, end, root
    cdef Borrowed block = borrowed(data, PyBUF_SIMPLE)
    cdef Borrowed places = borrowed(bounds, PyBUF_SIMPLE)
    cdef Borrowed found = borrowed(roots, PyBUF_WRITABLE)
    cdef Borrowed noted = borrowed(notes, PyBUF_WRITABLE)
    cdef Span whole = block.span(), limits = places.span()
    cdef int64_t count = noted.view.len
    if row < 0 or places.view.len != 8 * (count + 1) or found.view.len != 8 * count:
        decline()
    prefixed, check_identifier, check_alignment, max_depth, max_tables, utf8 = checks
    wanted.size_prefixed, wanted.check_identifier = prefixed, check_identifier
    wanted.is_trusted = trusted
    wanted.max_depth = capped(max_depth, MAX_DEPTH)
    wanted.max_tables = table_limit(max_tables)
    walk.alignment_mask = -1 if check_alignment else 0
    # A batch gets the strictest checks until a record fails them. Those from there on
    # get a note, which makes the caller look at them more closely.
    walk.wants_all_known = walk.tally.checks_utf8 = True
    while True:
        # The caches go by address, and records do not overlap, so they can share them.
        clear_caches(&walk, CACHE_SLOTS)
        copies = VtableCopies()
        walk.copies = copies.slots
        # Entering a `try` takes time, so there is one for many records.
        try:
            with nogil:
                while row < count:
                    start, end = int_at(limits, row), int_at(limits, row + 1)
                    if not 0 <= start <= end <= whole.size:
                        break
                    record = Span(whole.data + start, end - start)
                    root = check_record(&walk, compound, record, &wanted)
                    store_int(found.view.buf, row, root)
                    (<uint8_t*>noted.view.buf)[row] = note_on(&walk, record)
                    row += 1
            return row
        except Declined:
            if not walk.wants_all_known:
                return row
        walk.wants_all_known, walk.tally.checks_utf8 = False, utf8


cdef inline int64_t check_record(
    Verifying* walk, Compound compound, Span record, RecordChecks* wanted
) except -1 nogil:
    """The position of the root within its record, if all is well."""
    cdef int64_t size = record.size
    cdef int prefix = narrow_to_buffer(&record, 0, wanted.size_prefixed)
    if record.size != size:
        decline()
    if wanted.check_identifier and wanted.is_trusted:
        decline_other_identifier(compound, record, prefix)
    elif wanted.check_identifier:
        require_identifier(compound, record, prefix)
    restart_walk(walk, record, wanted.max_depth, wanted.max_tables)
    return check_root(walk, compound, prefix)


cdef inline int note_on(Verifying* walk, Span record) noexcept nogil:
    """The note on a record that the walk has just passed."""
    cdef int note = 0 if walk.wants_all_known else MAY_HOLD_UNKNOWN
    cdef const uint8_t* at = walk.reached
    cdef const uint8_t* end = record.data + record.size
    if at < end < at + 8:
        # This is the usual padding, which one load of the last 8 bytes covers.
        return note | (MAY_HAVE_TAIL if load64(end - 8) >> 8 * (8 - (end - at)) else 0)
    while at < end and not at[0]:
        at += 1
    return note | (MAY_HAVE_TAIL if at < end else 0)
