# Where bytes go: into memory of the writer's own, or into a `flatbuffers.Builder`.
#
# This is the one file here that knows the Builder's insides. A builder sees nothing
# of a write until `commit`, so declining leaves it as it was. Of the code that
# writes, only this file knows how wide a vector's length is.

from flatbuffers import Builder

cdef enum:
    MAX_BUFFER_SIZE = 0x7FFFFFFF
    MOVING_STEP = 1 << 22

cdef PyTypeObject* BUILDER = <PyTypeObject*>Builder


cdef Py_ssize_t builder_slot(str name) except 0:
    cdef Py_ssize_t offset = slot_offset(Builder, getattr(Builder, name, None))
    if not offset:
        raise ImportError(f"fbsgen-speedups needs a Builder with the slot {name}")
    return offset


cdef Py_ssize_t STORAGE = builder_slot("Bytes")
cdef Py_ssize_t HEAD = builder_slot("head")
cdef Py_ssize_t MINALIGN = builder_slot("minalign")
cdef Py_ssize_t NESTED = builder_slot("nested")
cdef Py_ssize_t FINISHED = builder_slot("finished")
cdef Py_ssize_t FORCE_DEFAULTS = builder_slot("forceDefaults")
cdef Py_ssize_t VTABLES = builder_slot("vtables")
cdef Py_ssize_t SHARED_STRINGS = builder_slot("sharedStrings")
cdef Py_ssize_t OPEN_SLOTS = builder_slot("current_vtable")
cdef Py_ssize_t OBJECT_END = builder_slot("objectEnd")


@cython.final
@cython.no_gc
cdef class Hole:
    """The place of a large vector's data, which stays where it lies until the end."""

    cdef int64_t offset, size
    cdef object data
    # Keeps `data` from being released.
    cdef Source borrowed

    def __cinit__(self, int64_t offset, data):
        self.offset, self.data, self.borrowed = offset, data, source_of_view(data)
        self.size = self.borrowed.span.size


@cython.final
@cython.no_gc
@cython.freelist(2)
cdef class Writer:
    """Fills memory from its end down. An offset is a distance from that end."""

    cdef uint8_t* end
    cdef int64_t capacity, used, alignment
    # An int among the values is an offset if it is at most this.
    cdef int64_t offset_limit
    cdef bint force_defaults
    cdef int depth
    # The writer's own memory, once it has outgrown the stack. The pages of a hole are
    # never touched, so they take address space but no real memory.
    cdef uint8_t* heap
    cdef list holes
    # The vtables and the shared strings that this writer wrote. Most writers have no
    # such strings, and are quicker to make if that pool is NULL until it is needed.
    cdef Pool vtables
    cdef Pool* texts
    # The shared strings that `write_shared` keeps by their `str` instead.
    cdef dict strings
    # The depth of the table whose values are the arguments of `create`, or else 0.
    cdef int arguments_depth
    # Whether an iterator is noted and passed over, which `write_buffer` explains.
    cdef bint skips_iterators
    cdef int64_t skipped_iterators, holder_count
    # The objects that hold those iterators or lead to them, each with its plan.
    cdef list holders
    # The rest is for a builder. The export keeps its storage from being resized.
    cdef object builder, storage
    cdef Py_buffer export
    # The builder's head as this writer last saw it.
    cdef int64_t head
    cdef bint has_grown, shares_vtables

    def __dealloc__(self):
        self.free_heap()
        free_pool(&self.vtables)
        if self.texts != NULL:
            free_pool(self.texts)
            PyMem_Free(self.texts)
        PyBuffer_Release(&self.export)

    cdef inline void free_heap(self) noexcept:
        # Most buffers are small and have none, so this saves them a call.
        if self.heap != NULL:
            free(self.heap)
            self.heap = NULL

    cdef inline void start_over(self) noexcept:
        """Begin another buffer in the writer's own memory, which has no holes."""
        self.used, self.alignment, self.strings = 0, 1, None
        empty_pool(&self.vtables)
        if self.texts != NULL:
            empty_pool(self.texts)

    cdef inline Pool* text_pool(self) except NULL:
        if self.texts == NULL:
            self.texts = <Pool*>memset(scratch(NULL, 0, sizeof(Pool)), 0, sizeof(Pool))
            start_pool(self.texts)
        return self.texts

    cdef inline uint8_t* front(self) noexcept:
        return self.end - self.used

    cdef inline int reserve(self, int64_t size) except -1:
        """Make room. Pointers into the memory are no longer valid after this."""
        if size > self.capacity - self.used:
            self.grow(size)
        return 0

    cdef inline uint8_t* take(
        self, int64_t size, int64_t alignment, int prefix
    ) except NULL:
        """Room for `size` aligned bytes, and a prefix, whose address is returned."""
        cdef int64_t padding = padding_for(self.used + size, alignment)
        self.reserve(prefix + size + padding + 8)
        if padding <= 8:
            store_bits(self.front() - 8, 8, 0)
        else:
            memset(self.front() - padding, 0, padding)
        self.used += prefix + size + padding
        if alignment > self.alignment:
            self.alignment = alignment
        return self.front()

    cdef inline uint8_t* take_vector(self, FieldPlan field, int64_t count) except NULL:
        """Write a vector's length, and return the room for its elements."""
        cdef int prefix = field.length_size
        if count > MAX_BUFFER_SIZE:
            decline()
        front = self.take(count * field.element_size, field.vector_alignment, prefix)
        store_bits(front, prefix, count)
        return front + prefix

    cdef int grow(self, int64_t size) except -1:
        cdef uint8_t* memory
        cdef Py_buffer export
        if size > MAX_BUFFER_SIZE - self.used:
            decline()
        # Memory of our own is not cleared, so a large step costs nothing while unused.
        cdef int factor = 8 if self.builder is None and self.capacity < 1 << 20 else 2
        cdef int64_t capacity = max(factor * self.capacity, self.used + size + 1024)
        capacity = min(capacity, MAX_BUFFER_SIZE)
        if self.builder is None:
            memory = <uint8_t*>malloc(capacity)
            if memory == NULL:
                raise MemoryError
            self.move_out(memory + capacity)
            self.heap = memory
        else:
            storage = PyByteArray_FromStringAndSize(NULL, capacity)
            PyObject_GetBuffer(storage, &export, PyBUF_WRITABLE)
            memory = <uint8_t*>export.buf
            memset(memory, 0, capacity - self.used)
            memcpy(memory + capacity - self.used, self.front(), self.used)
            PyBuffer_Release(&self.export)
            self.export, self.storage, self.has_grown = export, storage, True
        self.end, self.capacity = memory + capacity, capacity
        return 0

    cdef int fill_or_skip(self, uint8_t* out, Py_buffer* view) except -1:
        """Copy a large vector to a builder. Memory of our own gets a hole instead."""
        if self.builder is not None:
            memmove(out, view.buf, view.len)
            return 0
        data = byte_view(<object>view.obj)
        if len(data) != view.len:
            decline()
        if self.holes is None:
            self.holes = []
        self.holes.append(Hole(self.end - out, data))
        return 0

    cdef void move_out(self, uint8_t* end) noexcept:
        """Copy all but the holes to other memory that ends there, and free our own."""
        cdef int64_t done = 0
        cdef Hole hole
        if self.holes is not None:
            for index in range(len(self.holes)):
                hole = <Hole>self.holes[index]
                self.move_part(end, done, hole.offset - hole.size)
                done = hole.offset
        self.move_part(end, done, self.used)
        self.free_heap()

    cdef void move_part(self, uint8_t* end, int64_t done, int64_t last) noexcept:
        """Our memory shrinks as the other fills, so a large buffer is held once."""
        cdef int64_t step
        cdef uint8_t* shrunk
        while done < last:
            step = min(last - done, MOVING_STEP)
            done += step
            memcpy(end - done, self.start() + (self.capacity - done), step)
            if step == MOVING_STEP:
                shrunk = <uint8_t*>realloc(self.heap, self.capacity - done + 1)
                self.heap = shrunk if shrunk != NULL else self.heap

    cdef inline uint8_t* start(self) noexcept:
        return self.heap if self.heap != NULL else self.end - self.capacity

    cdef bytes take_bytes(self):
        """All that was written to memory of our own, which is then freed."""
        cdef Hole hole
        result = PyBytes_FromStringAndSize(NULL, self.used)
        cdef uint8_t* end = <uint8_t*>PyBytes_AS_STRING(result) + self.used
        self.move_out(end)
        if self.holes is not None:
            for hole in self.holes:
                memcpy(end - hole.offset, hole.borrowed.span.data, hole.size)
        return result

    cdef list pieces(self):
        """All that was written, in order, with each hole's data as it lies."""
        cdef Hole hole
        cdef int64_t offset = self.used
        pieces = []
        for hole in reversed(self.holes or ()):
            pieces += [self.copy_between(offset, hole.offset), hole.data]
            offset = hole.offset - hole.size
        return [*pieces, self.copy_between(offset, 0)]

    cdef bytes copy_between(self, int64_t offset, int64_t last):
        return PyBytes_FromStringAndSize(<const char*>self.end - offset, offset - last)

    cdef inline int link_vtable(self, const uint16_t* vtable, uint32_t hash) except -1:
        """Point the table at the front to its vtable, written now if it is new.

        The caller has reserved the room for that. Equal vtables have an equal `hash`.
        """
        cdef int size = vtable[0]
        cdef int64_t table = self.used, offset = 0
        hash *= 0x9E3779B1U
        hash ^= hash >> 15
        cdef PoolEntry* entry = find_entry(&self.vtables, hash, NULL)
        while entry.offset and not self.is_vtable_at(entry.offset, vtable):
            entry = find_entry(&self.vtables, hash, entry)
        offset = entry.offset
        if not offset and self.builder is not None:
            offset = self.builder_vtable(vtable, hash)
        if not offset:
            self.used += size
            memcpy(self.front(), vtable, size)
            offset = self.used
            fill_entry(&self.vtables, entry, hash, offset)
        store32(self.end - table, <uint32_t>(offset - table))
        return 0

    cdef inline void add_only_vtable(self, const uint16_t* vtable) noexcept:
        """As `link_vtable`, for a buffer's only table, which has none to share with."""
        store32(self.front(), vtable[0])
        self.used += vtable[0]
        memcpy(self.front(), vtable, vtable[0])

    cdef int64_t builder_vtable(self, const uint16_t* vtable, uint32_t hash) except -1:
        """The offset at which the builder has a vtable already, or 0."""
        cdef dict known = get_slot(self.builder, VTABLES)
        cdef int64_t offset
        if not known:
            return 0
        # Our own key is a hash, which is the cheapest to look up. Two vtables may
        # have the same one, so the bytes are compared as well.
        short_key = <object>(hash >> 2)
        found = known.get(short_key)
        if found is not None:
            offset = self.checked_offset(found, self.used)
            if self.is_vtable_at(offset, vtable):
                return offset
        stored = PyBytes_FromStringAndSize(<const char*>vtable, vtable[0])
        found = known.get(stored)
        if found is None and self.shares_vtables:
            found = known.get(runtime_key(stored))
        if found is None:
            return 0
        known[short_key] = found
        return self.checked_offset(found, self.used)

    cdef inline bint is_vtable_at(
        self, int64_t offset, const uint16_t* vtable
    ) noexcept:
        return offset >= vtable[0] and not memcmp(self.end - offset, vtable, vtable[0])

    cdef inline bint is_text_at(self, int64_t offset, Span text) noexcept:
        cdef const uint8_t* stored = self.end - offset
        if offset < 4 + text.size or load32(stored) != text.size:
            return False
        return not memcmp(stored + 4, text.data, text.size)

    cdef inline int64_t checked_offset(self, value, int64_t limit) except -1:
        cdef int64_t offset = exact_int(value)
        if not 0 < offset <= limit:
            decline()
        return offset

    cdef int64_t shared_string(self, str text) except -1:
        """The offset at which a shared string has been written, or 0."""
        offset = self.strings.get(text) if self.strings else None
        if offset is None and self.builder is not None:
            pool = get_slot(self.builder, SHARED_STRINGS)
            offset = (<dict?>pool).get(text) if pool else None
        return 0 if offset is None else self.checked_offset(offset, self.used)

    cdef int share_string(self, str text, int64_t offset) except -1:
        if self.strings is None:
            self.strings = {}
        self.strings[text] = offset
        return 0

    cdef bint has_vtable_at(self, int64_t offset) except -1:
        """Whether the builder has a vtable there."""
        return offset in (<dict?>get_slot(self.builder, VTABLES)).values()

    cdef dict union_classes(self):
        """By the offset of a vector of unions: the classes of its values.

        The Python engine's union_offsets.py keeps the same note in the builder.
        """
        return (<dict?>get_slot(self.builder, VTABLES)).setdefault("union classes", {})

    cdef dict long_vectors(self):
        """By the offset of a vector: that of its form with a 64-bit length.

        The Python engine's field_vectors.py keeps the same note in the builder.
        """
        return (<dict?>get_slot(self.builder, VTABLES)).setdefault("vector64", {})

    cdef inline int note_vector(self, FieldPlan field, int64_t offset) except -1:
        """Call this for a vector whose offset the caller will give back later."""
        if field.length_size == 8:
            self.long_vectors()[offset] = offset
        return 0

    cdef inline int64_t suited_vector(
        self, FieldPlan field, int64_t offset, int alignment
    ) except -1:
        """The offset to store for a vector that was written before.

        Declines one that is misaligned, or whose length is too narrow for the field.
        """
        if field.length_size == 8:
            return self.checked_offset(self.long_vectors().get(offset), self.used)
        if alignment > 4:
            if (offset - 4) % alignment:
                decline()
            self.alignment = max(self.alignment, alignment)
        return offset

    cdef int commit(self) except -1:
        """Make the builder what it would be had it written all this itself."""
        builder = self.builder
        # Another thread, or a finalizer, has written to the builder in the meantime.
        if exact_int(get_slot(builder, HEAD)) != self.head:
            decline()
        self.head = self.capacity - self.used
        if self.vtables.count or self.strings:
            self.commit_pools()
        if self.has_grown:
            set_slot(builder, STORAGE, self.storage)
        set_slot(builder, HEAD, self.head)
        set_slot(builder, MINALIGN, self.alignment)
        return 0

    cdef int commit_pools(self) except -1:
        cdef dict known = get_slot(self.builder, VTABLES)
        cdef uint32_t offset
        cdef const uint8_t* vtable
        pool = get_slot(self.builder, SHARED_STRINGS) or {}
        for index in range(self.vtables.room):
            offset = self.vtables.entries[index].offset
            if offset:
                vtable = self.end - offset
                size = min(load16(vtable), offset)
                stored = PyBytes_FromStringAndSize(<const char*>vtable, size)
                known[stored] = offset
                if self.shares_vtables:
                    known[runtime_key(stored)] = offset
        if self.strings:
            pool.update(self.strings)
            set_slot(self.builder, SHARED_STRINGS, pool)
        return 0


cdef tuple runtime_key(bytes vtable):
    """The key under which the runtime's own EndObject looks for a vtable."""
    cdef const uint8_t* entries = <const uint8_t*>PyBytes_AS_STRING(vtable)
    cdef int at
    return tuple([load16(entries + at) for at in range(len(vtable) - 2, 0, -2)])


cdef inline Writer new_writer(uint8_t* memory, int64_t capacity):
    """A writer that starts in the caller's memory."""
    cdef Writer writer = Writer.__new__(Writer)
    writer.end, writer.capacity, writer.alignment = memory + capacity, capacity, 1
    start_pool(&writer.vtables)
    return writer


cdef Writer builder_writer(Support support, builder):
    """A writer that carries on from where a builder is."""
    cdef uint8_t nothing
    if not PyObject_TypeCheck(builder, BUILDER):
        decline()
    cdef Writer writer = new_writer(&nothing, 0)
    storage = get_slot(builder, STORAGE)
    if type(storage) is not bytearray:
        decline()
    PyObject_GetBuffer(storage, &writer.export, PyBUF_WRITABLE)
    cdef int64_t capacity = writer.export.len, head = exact_int(get_slot(builder, HEAD))
    cdef int64_t alignment = exact_int(get_slot(builder, MINALIGN))
    if not 0 <= head <= capacity <= MAX_BUFFER_SIZE:
        decline()
    if not 0 < alignment <= MAX_BUFFER_SIZE or alignment & (alignment - 1):
        decline()
    writer.end = <uint8_t*>writer.export.buf + capacity
    writer.capacity, writer.used = capacity, capacity - head
    writer.head, writer.alignment = head, alignment
    writer.builder, writer.shares_vtables = builder, support.shares_vtables
    writer.force_defaults = get_slot(builder, FORCE_DEFAULTS)
    return writer


cdef Writer idle_writer(Support support, builder):
    """As `builder_writer`, where no table or vector may be open."""
    cdef Writer writer = builder_writer(support, builder)
    if get_slot(builder, NESTED):
        decline()
    return writer


cdef inline list open_slots(builder):
    """The offset of each field that the builder's open table has so far, or 0."""
    if not PyObject_TypeCheck(builder, BUILDER):
        decline()
    slots = get_slot(builder, OPEN_SLOTS)
    if type(slots) is not list:
        decline()
    return <list>slots


cdef inline int64_t table_start(builder) except? -1:
    return exact_int(get_slot(builder, OBJECT_END))


cdef int mark_open(Writer writer, list slots) except -1:
    """Note that a table starts here or, with None, that it has ended."""
    set_slot(writer.builder, OPEN_SLOTS, slots)
    set_slot(writer.builder, NESTED, slots is not None)
    if slots is not None:
        set_slot(writer.builder, OBJECT_END, writer.used)
    return 0


cdef int mark_finished(Writer writer) except -1:
    set_slot(writer.builder, FINISHED, True)
    return 0
