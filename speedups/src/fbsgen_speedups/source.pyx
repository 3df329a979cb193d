# A borrowed buffer, and finding things in it. Of the code that reads, only this file
# knows how wide a field's offset and length are.
#
# Another thread or process may change the bytes at any time. So each value is loaded
# only once, and checked before it is used. Text is copied before it is decoded.

cdef struct Span:
    const uint8_t* data
    int64_t size


cdef struct Table:
    int64_t pos
    # The entries of its vtable that the schema knows.
    const uint8_t* entries
    int entry_count
    # The position of its vtable, and the size that the vtable gives for itself.
    int64_t vtable, vtable_size


cdef struct Run:
    # The elements of a vector, or the bytes of a string.
    int64_t start
    int64_t count


cdef inline const uint8_t* bytes_at(
    Span span, int64_t pos, int64_t size
) except NULL nogil:
    if pos < 0 or pos > span.size - size:
        decline()
    return span.data + pos


cdef inline int open_vtable(Span span, int64_t pos, int slots, Table* table) except -1:
    cdef int64_t vtable = pos - <int32_t>load32(bytes_at(span, pos, 4))
    table.vtable, table.vtable_size = vtable, load16(bytes_at(span, vtable, 2))
    cdef int count = min(table.vtable_size // 2 - 2, slots)
    table.pos, table.entry_count = pos, count
    table.entries = bytes_at(span, vtable + 4, 2 * count) if count > 0 else NULL
    return 0


cdef inline int64_t field_position(Table* table, int slot) noexcept nogil:
    """Where a table stores a field; 0 if it does not."""
    if slot >= table.entry_count:
        return 0
    cdef uint16_t offset = load16(table.entries + 2 * slot)
    return table.pos + offset if offset else 0


cdef inline int64_t follow_sized(Span span, int64_t pos, int size) except -1:
    cdef uint64_t offset = load_bits(bytes_at(span, pos, size), size)
    if offset > <uint64_t>span.size:
        decline()
    return pos + <int64_t>offset


cdef inline int64_t follow(Span span, int64_t pos) except -1:
    """The position that the ordinary, 32-bit offset at `pos` points to."""
    return follow_sized(span, pos, 4)


cdef inline int64_t follow_element(FieldPlan field, Span span, int64_t pos) except -1:
    """The position of a field's string or table, or of one in its vector."""
    return follow_sized(span, pos, field.element_offset_size)


cdef inline int64_t follow_strictly(Span span, int64_t pos, int size) except -1 nogil:
    """For the verifier: the offset must be positive, and point into the buffer."""
    cdef uint64_t offset = load_bits(bytes_at(span, pos, size), size)
    if not 0 < offset < <uint64_t>(span.size - pos) or offset >> (8 * size - 1):
        return decline()
    return pos + <int64_t>offset


cdef inline int64_t follow_element_strictly(
    FieldPlan field, Span span, int64_t pos
) except -1 nogil:
    return follow_strictly(span, pos, field.element_offset_size)


cdef inline int find_run(
    Span span, int64_t pos, int length_size, int64_t item_size, Run* run
) except -1 nogil:
    """The items that follow the length at `pos`, all of them within the buffer."""
    cdef uint64_t count = load_bits(bytes_at(span, pos, length_size), length_size)
    cdef uint64_t room = span.size - pos - length_size
    if length_size == 8 and count > room // item_size or count * item_size > room:
        decline()
    run.start, run.count = pos + length_size, count
    return 0


cdef inline int find_vector(
    FieldPlan field, Span span, int64_t pos, Run* run
) except -1:
    """The vector whose offset is at `pos`. It is empty if that is 0."""
    if not pos:
        run.start = run.count = 0
        return 0
    pos = follow_sized(span, pos, field.offset_size)
    return find_run(span, pos, field.length_size, field.element_size, run)


cdef inline int find_vector_strictly(
    FieldPlan field, Span span, int64_t pos, int64_t alignment_mask, Run* run
) except -1 nogil:
    """For the verifier, whose mask is all ones if it checks alignment."""
    pos = follow_strictly(span, pos, field.offset_size)
    if pos & (field.length_size - 1) & alignment_mask:
        decline()
    return find_run(span, pos, field.length_size, field.element_size, run)


cdef inline int find_union_vector(
    FieldPlan field, Span span, Table* table, Run* tags, Run* values
) except -1:
    """Both halves of a table's vector of unions, which must be equally long."""
    find_vector(field.tag_field, span, field_position(table, field.slot - 1), tags)
    find_vector(field, span, field_position(table, field.slot), values)
    return 0 if tags.count == values.count else decline()


cdef inline int find_text(Span span, int64_t pos, Run* run) except -1:
    """The bytes of the string at `pos`."""
    return find_run(span, pos, 4, 1, run)


cdef inline str text_at(Span span, int64_t pos):
    cdef Run run
    find_text(span, pos, &run)
    return decode_shared_utf8(span.data + run.start, run.count)


cdef inline uint64_t bits_at(Number number, Span span, int64_t pos) except? 1:
    return load_bits(bytes_at(span, pos, number.size), number.size)


cdef inline int load_tag(
    UnionPlan union, Span span, int64_t pos, uint64_t* bits
) except -1 nogil:
    """Give the bits of a union's tag. It is NONE if `pos` is 0."""
    cdef int size = union.tags.size
    bits[0] = load_bits(bytes_at(span, pos, size), size) if pos else 0
    return 0


cdef inline object tag_at(UnionPlan union, Span span, int64_t pos):
    """A union's tag as an int."""
    cdef uint64_t bits
    load_tag(union, span, pos, &bits)
    return tag_number(union, bits)


cdef inline bint is_unknown_tag(UnionPlan union, Span span, int64_t pos) except -1:
    tag = tag_at(union, span, pos)
    return tag not in union.members and tag != 0


cdef inline bytes bytes_of_run(Span span, Run run):
    return PyBytes_FromStringAndSize(<const char*>span.data + run.start, run.count)


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Source:
    """Keeps one buffer borrowed for all of its readers."""

    cdef Span span
    # The `bytes` that hold the span, or else an export of `memory`. That is allocated
    # apart, as clearing so large a member would slow down opening `bytes`.
    cdef bytes owner
    cdef Py_buffer* export
    # The span as a memoryview. For `bytes` it is made when first needed.
    cdef object memory
    # What `find` has learned of the buffer's vectors: see key_search.pyx.
    cdef object known_orders

    def __dealloc__(self):
        if self.export != NULL:
            PyBuffer_Release(self.export)
            PyMem_Free(self.export)

    cdef object whole_view(self):
        with cython.critical_section(self):
            if self.memory is None:
                memory = PyMemoryView_FromObject(self.owner)
                narrow_view(memory, self.span.data, self.span.size, 1, "B")
                if self.memory is None:
                    self.memory = memory
            return self.memory

    cdef object typed_view(self, Number number, Run run):
        """A run that has been checked, as a memoryview of numbers."""
        memory = PyMemoryView_FromObject(self.whole_view())
        start = self.span.data + run.start
        narrow_view(memory, start, run.count, number.size, format_of(number))
        return memory

    cdef Source read_only(self):
        if self.owner is not None:
            return self
        return source_of_view(self.memory.toreadonly())


cdef Source source_of_view(memory):
    """Borrows a flat memoryview of bytes, which then cannot be released."""
    cdef Source source = Source.__new__(Source)
    source.export = <Py_buffer*>scratch(NULL, 0, sizeof(Py_buffer))
    memset(source.export, 0, sizeof(Py_buffer))
    PyObject_GetBuffer(memory, source.export, PyBUF_SIMPLE)
    source.memory = memory
    source.span = Span(<const uint8_t*>source.export.buf, source.export.len)
    if source.span.data == NULL:
        source.span.data = <const uint8_t*>""
    return source


cdef Source open_source(data, offset, bint size_prefixed, int* prefix_size):
    """The one buffer that starts at `offset` in `data`."""
    start = exact_int(plain_int(offset))
    return open_source_at(data, start, size_prefixed, prefix_size)


cdef inline Source open_source_at(
    data, int64_t start, bint size_prefixed, int* prefix_size
):
    cdef Source source
    cdef Span span
    cdef Py_buffer* view
    if type(data) is bytes:
        span = Span(<const uint8_t*>PyBytes_AS_STRING(data), PyBytes_GET_SIZE(data))
        source = Source.__new__(Source)
        prefix_size[0] = narrow_to_buffer(&span, start, size_prefixed)
        source.span = span
        source.owner = data
        return source
    memory = byte_view(data)
    view = PyMemoryView_GET_BUFFER(memory)
    span = Span(<const uint8_t*>view.buf, view.len)
    prefix_size[0] = narrow_to_buffer(&span, start, size_prefixed)
    narrow_view(memory, span.data, span.size, 1, "B")
    return source_of_view(memory)


cdef inline int narrow_to_buffer(
    Span* span, int64_t offset, bint size_prefixed
) except -1 nogil:
    """Cut a span down to the buffer at `offset`, and return the size of its prefix."""
    span.data = bytes_at(span[0], offset, 8)
    span.size -= offset
    if not size_prefixed:
        return 0
    cdef uint64_t size = load64(span.data)
    # Bytes 4 to 8 tell a prefix of 4 bytes from one of 8: they hold the root's
    # offset (4 or more) or the size's upper half (under 4).
    cdef bint is_long = size >> 32 < 4 or size == <uint64_t>span.size - 8
    cdef int prefix_size = 8 if is_long else 4
    size = size if is_long else <uint32_t>size
    if size < 8 or size > <uint64_t>(span.size - prefix_size):
        decline()
    span.size = size + prefix_size
    return prefix_size


cdef inline int64_t find_root(Span span, int prefix_size) except -1 nogil:
    """The root's position. This declines if the caller may be wrong about the prefix.

    Python then looks more closely. No builder's ordinary output is declined.
    """
    cdef uint32_t following
    if not prefix_size and span.size >= 12:
        # After a size, of 4 bytes or 8, comes the root's offset, which is smaller.
        following = load32(span.data + 4) or load32(span.data + 8)
        if 0 < following < load32(span.data):
            decline()
    return follow_strictly(span, prefix_size, 4)


cdef inline int decline_other_identifier(
    Compound compound, Span span, int prefix_size
) except -1 nogil:
    """Decline if printable text has the place of the table's file identifier."""
    if compound.identifier_bytes == NULL:
        return 0
    cdef const uint8_t* found = bytes_at(span, prefix_size + 4, 4)
    if not memcmp(found, compound.identifier_bytes, 4):
        return 0
    for index in range(4):
        if not 0x20 <= found[index] <= 0x7E:
            return 0
    return decline()
