# Writes tables, and the strings and vectors that they hold. Each function that
# writes something returns its offset.

cdef enum:
    # Up to this many fields or elements, their offsets are kept on the stack.
    FEW = 48
    # From this size on, `to_bytes` copies a vector only once, straight into its result.
    LARGE_VECTOR = 16384
    # Up to this length, hashing a shared string's bytes is as quick as using a dict.
    SHORT_SHARED = 32


cdef int64_t write_table(Writer writer, Compound compound, PyObject** values) except -1:
    """`values` has one item for each field. The caller keeps them alive."""
    cdef uint64_t few_cells[FEW]
    cdef uint16_t few_entries[FEW + 2]
    cdef uint64_t* cells = few_cells
    cdef uint16_t* vtable = few_entries
    writer.depth += 1
    check_depth(writer.depth)
    try:
        if compound.slot_count > FEW:
            cells = <uint64_t*>scratch(NULL, 0, 10 * compound.slot_count + 4)
            vtable = <uint16_t*>(cells + compound.slot_count)
        write_children(writer, compound, values, cells)
        return write_fields(writer, compound, values, cells, vtable)
    finally:
        writer.depth -= 1
        drop_scratch(cells, few_cells)


cdef inline int64_t write_object(Writer writer, Compound compound, obj) except -1:
    cdef int64_t skipped = writer.skipped_iterators, place = writer.holder_count
    cdef int64_t offset = write_object_fields(writer, compound, obj)
    if writer.skipped_iterators != skipped:
        # It goes before its children, as the Python engine reads its iterators first.
        writer.holders.insert(place, (compound, obj))
        writer.holder_count += 1
    return offset


cdef int64_t write_object_fields(Writer writer, Compound compound, obj) except -1:
    cdef PyObject* few[FEW]
    cdef PyObject** values = few
    cdef Py_ssize_t index, taken = 0
    planned(compound)
    cdef Py_ssize_t count = compound.field_count
    if not has_plain_slots(compound, obj):
        return write_other_object(writer, compound, obj)
    decline_marked(compound, obj)
    values = <PyObject**>scratch(few, sizeof(few), count * sizeof(PyObject*))
    try:
        taken = take_slots(obj, compound.object_offsets, count, values)
        if taken < count:
            decline()
        return write_table(writer, compound, values)
    finally:
        for index in range(taken):
            Py_XDECREF(values[index])
        drop_scratch(values, few)


cdef int64_t write_other_object(Writer writer, Compound compound, obj) except -1:
    """An instance of a subclass, or a reader."""
    if not PyObject_TypeCheck(obj, <PyTypeObject*>compound.object_class):
        return write_object(writer, compound, object_of_reader(compound, obj))
    decline_marked(compound, obj)
    values = field_values(compound, obj)
    return write_table(writer, compound, PySequence_Fast_ITEMS(values))


cdef inline int write_children(
    Writer writer, Compound compound, PyObject** values, uint64_t* cells
) except -1:
    """Fill in, by slot, the offset of each child or 0, and the tag of each union."""
    cdef PyObject** children = PySequence_Fast_ITEMS(compound.children)
    for index in range(Py_SIZE(compound.children)):
        # Cython counts no reference to what is cast from a pointer variable.
        child = children[index]
        value = values[(<FieldPlan>child).index]
        fill_cell(writer, <FieldPlan>child, <object>value, values, cells)
    return 0


cdef inline int fill_cell(
    Writer writer, FieldPlan field, value, PyObject** values, uint64_t* cells
) except -1:
    if value is None and field.required:
        decline()
    if field.element != UNION:
        cells[field.slot] = 0 if value is None else write_child(writer, field, value)
        return 0
    tag = <object>values[field.index - 1]
    if tag is not None and writer.depth != writer.arguments_depth:
        tag = held_tag(field, value, tag)
    if field.shape == VECTOR:
        return write_unions(writer, field, value, tag, cells + field.slot - 1)
    return write_union(writer, field, value, tag, cells + field.slot - 1)


cdef inline int64_t write_fields(
    Writer writer,
    Compound compound,
    PyObject** values,
    uint64_t* cells,
    uint16_t* vtable,
) except -1:
    """The table itself. Until it ends, `vtable` holds distances from its start."""
    cdef const Step* step = compound.steps
    cdef const Step* last = step + compound.field_count
    cdef uint64_t bits = 0, unusual = 0, force = writer.force_defaults != 0
    # `kept` has all bits set if the field is stored, and else none.
    cdef int64_t after, kept, alignments = 0
    writer.reserve(compound.size)
    cdef int64_t start = writer.used, used = start
    cdef uint8_t* end = writer.end
    memset(end - start - compound.size, 0, compound.size)
    if compound.has_gaps:
        memset(vtable + 2, 0, 2 * compound.slot_count)
    while step < last:
        value = values[step.index]
        after = offset_after(step, used)
        if usual_bits(step, <object>value, &bits):
            bits <<= step.shift
            kept = -((bits != step.default_bits) | step.is_always_stored | force)
        elif step.action == PUT_OFFSET:
            bits = (after - cells[step.slot]) << step.shift
            kept = -<int64_t>(cells[step.slot] != 0)
        elif step.action == PUT_TAG:
            bits = cells[step.slot] << step.shift
            kept = -<int64_t>(bits != 0)
        elif step.action == PUT_OTHER:
            kept = -place_struct(<FieldPlan>step.field, value, end - after)
        else:
            kept = -scalar_to_store(writer, <FieldPlan>step.field, value, &unusual)
            bits = unusual << step.shift
        # Whether a field is stored is hard to predict, so nothing below branches on
        # that. The bytes that come along with a value's own are zeros, in free space.
        if step.action != PUT_OTHER:
            store_bits(end - after + step.size - 8, 8, bits & kept)
        used += (after - used) & kept
        vtable[2 + step.slot] = <uint16_t>((used - start) & kept)
        alignments |= step.alignment & kept
        step += 1
    writer.used = used
    while alignments >= 2 * writer.alignment:
        writer.alignment *= 2
    return end_table(writer, start, vtable, compound.slot_count)


cdef inline int64_t offset_after(const Step* step, int64_t used) noexcept:
    """The offset that a field gets if it is written when `used` bytes are."""
    return used + padding_for(used, step.alignment) + step.size


cdef inline int place_struct(FieldPlan field, PyObject* value, uint8_t* out) except -1:
    """Say whether there is a struct to store, and store it."""
    if value == <PyObject*>None:
        return decline() if field.required else False
    encode_struct(field.compound, <object>value, out)
    return True


cdef int scalar_to_store(
    Writer writer, FieldPlan field, PyObject* value, uint64_t* bits
) except -1:
    """Give a scalar's bits, and say whether its table stores them."""
    if not convert_quickly(field.number, <object>value, bits):
        if value == <PyObject*>None and field.optional:
            return False
        bits[0] = bits_of(field.number, <object>value)
    if field.optional or field.stores_default or writer.force_defaults:
        return True
    return not same_number(field.number.code, bits[0], field.default_bits)


cdef inline int64_t end_table(
    Writer writer, int64_t start, uint16_t* vtable, Py_ssize_t slot_count
) except -1:
    """`vtable` has each field's distance from `start`, or 0."""
    writer.take(4, 4, 0)
    cdef int64_t table = writer.used
    cdef uint32_t hash = finish_vtable(vtable, slot_count, table - start)
    writer.reserve(vtable[0])
    writer.link_vtable(vtable, hash)
    return table


cdef inline int64_t finish_vtable(
    uint16_t* vtable, Py_ssize_t slot_count, int64_t size
) except -1:
    """Make a vtable of the distances in it, for a table of `size`. Return its hash."""
    cdef uint16_t* entries = vtable + 2
    if size > 0xFFFF:
        decline()
    while slot_count and not entries[slot_count - 1]:
        slot_count -= 1
    vtable[0], vtable[1] = 4 + 2 * slot_count, size
    cdef uint32_t hash = size
    for index in range(slot_count):
        hash = hash * 257 + entries[index]
        entries[index] = (size - entries[index]) * (entries[index] != 0)
    return hash


cdef inline int64_t write_child(Writer writer, FieldPlan field, value) except -1:
    """A string, a table or a vector. An int is the offset of one written before."""
    if field.shape == SINGLE:
        return write_element(writer, field, value)
    if field.holds_buffer:
        return write_inner_buffer(writer, field, value)
    if type(value) is not int:
        return write_vector(writer, field, value, True)
    return given_vector(writer, field, value, field.vector_alignment)


cdef int64_t write_inner_buffer(Writer writer, FieldPlan field, value) except -1:
    """A nested buffer or a flexbuffer. An empty one is absent, and gives 0."""
    cdef int64_t used = writer.used, alignment = writer.alignment, offset
    if type(value) is int:
        offset = given_vector(writer, field, value, field.vector_alignment)
    else:
        offset = write_vector(writer, field, value, False)
        if not length_at(writer, offset):
            writer.used, writer.alignment, offset = used, alignment, 0
    return decline() if field.required and not offset else offset


cdef inline int64_t write_element(Writer writer, FieldPlan field, value) except -1:
    """A string, a table or a union's value, alone or in a vector."""
    if type(value) is int:
        return given_element(writer, field, value)
    if field.element == TABLE:
        return write_object(writer, field.compound, value)
    if field.element == STRING:
        if field.shared and field.shape == SINGLE:
            return write_shared(writer, value)
        return write_text(writer, value)
    if value is None:
        return 0
    return write_member(writer, field.union, implied_tag(field.union, value), value)


cdef inline int64_t write_text(Writer writer, value) except -1:
    cdef Py_ssize_t size
    cdef const char* text
    _owner = utf8_of(value, &text, &size)
    return copy_text(writer, Span(<const uint8_t*>text, size))


cdef inline int64_t copy_text(Writer writer, Span text) except -1:
    """A string, from bytes that are known to be UTF-8."""
    cdef uint8_t* front = writer.take(text.size + 1, 4, 4)
    store32(front, text.size)
    memcpy(front + 4, text.data, text.size)
    front[4 + text.size] = 0
    return writer.used


cdef int64_t share_text(Writer writer, Span text) except -1:
    """As `copy_text`, unless the writer has shared the same bytes before."""
    cdef Pool* pool = writer.text_pool()
    cdef uint32_t hash = hash_bytes(text.data, text.size)
    cdef PoolEntry* entry = find_entry(pool, hash, NULL)
    while entry.offset:
        if writer.is_text_at(entry.offset, text):
            return entry.offset
        entry = find_entry(pool, hash, entry)
    cdef int64_t offset = copy_text(writer, text)
    fill_entry(pool, entry, hash, offset)
    return offset


cdef int64_t write_shared(Writer writer, value) except -1:
    """As `share_text`, for a `str`.

    Some go into a dict in place of the writer's pool. A builder keeps its shared
    strings in one. And a `str` remembers its hash, while the pool would go through all
    the bytes of a long text, or encode one that is not ASCII, at each use.
    """
    cdef Py_ssize_t size
    cdef const char* text
    cdef str string = exact_str(value)
    cdef bint is_cheap = len(string) <= SHORT_SHARED and PyUnicode_IS_ASCII(string)
    if is_cheap and writer.builder is None:
        _owner = utf8_of(string, &text, &size)
        return share_text(writer, Span(<const uint8_t*>text, size))
    cdef int64_t offset = writer.shared_string(string)
    if not offset:
        offset = write_text(writer, string)
        writer.share_string(string, offset)
    return offset


cdef int64_t write_vector(Writer writer, FieldPlan field, values, bint sort) except -1:
    if type(values) is not list:
        values = as_sequence(field, values)
        if writer.skips_iterators and PyIter_Check(values) and not field.holds_buffer:
            values = skip_iterator(writer)
    if sort and field.compound is not None:
        planned(field.compound)
    sort = sort and field.compound is not None and field.compound.key is not None
    if field.element == SCALAR or field.element == STRUCT:
        write_inline_vector(writer, field, values, sort)
    else:
        write_offset_vector(writer, field, values, sort)
    return writer.used


cdef tuple skip_iterator(Writer writer):
    """Note an iterator, and return what is written in its place for now."""
    if writer.holders is None:
        writer.holders = []
    writer.skipped_iterators += 1
    return ()


cdef inline int write_inline_vector(
    Writer writer, FieldPlan field, values, bint sort
) except -1:
    """A vector of scalars or structs."""
    cdef Py_buffer view
    cdef int64_t count
    cdef uint8_t* out
    if field.nested is not None:
        if type(values) in (field.nested.object_class, field.nested.reader_class):
            values = nested_buffer(field.nested, values, writer.depth)
    if is_sequence(values):
        count = Py_SIZE(values)
        out = writer.take_vector(field, count)
        encode_items(field, values, count, out)
    else:
        borrow_encoded(field, values, &view)
        try:
            count = view.len // field.element_size
            if view.len % field.element_size:
                decline()
            out = writer.take_vector(field, count)
            if view.len >= LARGE_VECTOR and field.element == SCALAR:
                writer.fill_or_skip(out, &view)
            elif view.len:
                # The values may be a view of the builder's own bytes.
                memmove(out, view.buf, view.len)
        finally:
            PyBuffer_Release(&view)
    return sort_structs(field.compound, out, count) if sort and count > 1 else 0


cdef int write_offset_vector(
    Writer writer, FieldPlan field, values, bint sort
) except -1:
    """A vector of strings, of tables, or of a union's values."""
    cdef uint32_t few[FEW]
    cdef int64_t index
    if not is_sequence(values):
        if not hasattr(type(values), "__array__") or field.element == UNION:
            decline()
        decline_foreign_code(values, 0)
        python_engine = field.support.python_engine
        values = accepted(python_engine.listed_elements(field.descriptor, values))
    cdef int64_t count = Py_SIZE(values)
    cdef uint32_t* offsets = <uint32_t*>scratch(few, sizeof(few), 4 * count)
    try:
        for index in range(count):
            offsets[index] = write_element(writer, field, get_item(values, index))
        if sort and count > 1:
            sort_tables(writer, field.compound, offsets, count)
        write_offsets(writer, field, offsets, count)
    finally:
        drop_scratch(offsets, few)
    return 0


cdef inline int64_t write_offsets(
    Writer writer, FieldPlan field, uint32_t* offsets, int64_t count
) except -1:
    """A vector of what is written already. A union's NONE has the offset 0."""
    out = writer.take_vector(field, count)
    for index in range(count):
        distance = writer.end - out - 4 * index - offsets[index]
        store32(out + 4 * index, distance if offsets[index] else 0)
    return writer.used


cdef bytes nested_buffer(Compound compound, obj, int depth):
    """A buffer with this root. `depth` is that of the table that will hold it."""
    cdef uint8_t memory[64]
    cdef Writer writer = new_writer(memory, sizeof(memory))
    writer.depth = depth
    write_header(writer, compound, write_object(writer, compound, obj), False)
    return writer.take_bytes()


cdef inline int write_header(
    Writer writer, Compound compound, int64_t root, bint prefixed
) except -1:
    """The size prefix if wanted, the root's offset and the file identifier."""
    cdef int prefix = compound.prefix_size if prefixed else 0
    cdef int64_t size = prefix + 4 + len(compound.identifier)
    cdef uint8_t* front = writer.take(size, max(writer.alignment, prefix, 4), 0)
    if prefix:
        store_bits(front, prefix, writer.used - prefix)
    store32(front + prefix, writer.used - prefix - root)
    if size > prefix + 4:
        memcpy(front + prefix + 4, <const char*>compound.identifier, size - prefix - 4)
    return 0


cdef inline bytes written_bytes(Writer writer):
    return PyBytes_FromStringAndSize(<const char*>writer.front(), writer.used)


cdef int sort_tables(
    Writer writer, Compound compound, uint32_t* offsets, int64_t count
) except -1:
    cdef Span span = Span(writer.front(), writer.used)
    cdef Key* keys = <Key*>scratch(NULL, 0, 2 * count * sizeof(Key))
    try:
        for index in range(count):
            read_key(compound, span, span.size - offsets[index], &keys[index])
            keys[index].owner = offsets[index]
        sort_keys(compound.key, keys, keys + count, count)
        for index in range(count):
            offsets[index] = keys[index].owner
    finally:
        PyMem_Free(keys)
    return 0


cdef int sort_structs(Compound compound, uint8_t* structs, int64_t count) except -1:
    cdef int64_t size = compound.size
    cdef Key* keys = <Key*>scratch(NULL, 0, count * (2 * sizeof(Key) + size))
    cdef uint8_t* unsorted = <uint8_t*>(keys + 2 * count)
    try:
        memcpy(unsorted, structs, count * size)
        for index in range(count):
            read_key(compound, Span(unsorted, count * size), index * size, &keys[index])
            keys[index].owner = index * size
        sort_keys(compound.key, keys, keys + count, count)
        for index in range(count):
            memcpy(structs + index * size, unsorted + keys[index].owner, size)
    finally:
        PyMem_Free(keys)
    return 0
