# Encodes what is stored side by side: scalars, structs, and runs of them.
#
# NumPy's values and other containers that can be read twice are converted by the
# Python engine, one at a time. An iterator cannot be, so it means giving up at once.


cdef bint is_from_numpy(value) noexcept:
    return strncmp(Py_TYPE(value).tp_name, "numpy.", 6) == 0


cdef bint is_buffer(value) except -1:
    cls = type(value)
    if cls is bytes or cls is memoryview or cls is bytearray:
        return True
    return strcmp(Py_TYPE(value).tp_name, "array.array") == 0 or is_from_numpy(value)


cdef uint64_t bits_of(Support support, Number number, value) except? 1:
    cdef uint64_t bits = 0
    if convert_quickly(number, value, &bits) or convert(number, value, &bits):
        return bits
    if not is_from_numpy(value):
        give_up()
    checked = support.python_engine.checked(number.descriptor, value, "")
    return bits if convert(number, checked, &bits) else give_up()


cdef object object_of_reader(Record record, reader):
    if type(reader) is not record.reader_class:
        give_up()
    return unpack_root(record, source_of(reader), (<ReaderBase>reader).pos, False)


cdef inline object as_sequence(values):
    """A reader's vector as a list; anything else as it is."""
    return list(values) if isinstance(values, VectorBase) else values


cdef inline bint usual_bits(const Step* step, object value, uint64_t* bits) noexcept:
    """As `convert_quickly`, but with garbage above the bits of a negative int."""
    cdef int64_t integer = 0
    if step.action == PUT_INT:
        if not small_int(value, &integer):
            return False
        bits[0] = <uint64_t>integer
        return bits[0] - step.minimum <= step.span
    if step.action == PUT_FLOAT32:
        return float32_bits(value, bits)
    return step.action == PUT_FLOAT64 and float64_bits(value, bits)


cdef int encode_struct(Record record, value, uint8_t* out) except -1:
    """`out` has the struct's size, and is full of zeros."""
    cdef uint64_t bits = 0
    planned(record)
    if <PyObject*>Py_TYPE(value) != <PyObject*>record.object_class:
        return encode_other_struct(record, value, out)
    cdef const Step* step = record.steps
    for _ in range(record.field_count):
        member = get_slot(value, step.object_offset)
        if usual_bits(step, member, &bits):
            store_bits(out + step.offset, step.size, bits)
        else:
            encode_inline(<FieldPlan>step.field, member, out + step.offset)
        step += 1
    return 0


cdef int encode_other_struct(Record record, value, uint8_t* out) except -1:
    """An instance of a subclass, or a reader."""
    cdef FieldPlan field
    if not PyObject_TypeCheck(value, <PyTypeObject*>record.object_class):
        return encode_struct(record, object_of_reader(record, value), out)
    for field in record.fields:
        encode_inline(field, getattr(value, field.name), out + field.offset)
    return 0


cdef int encode_inline(FieldPlan field, value, uint8_t* out) except -1:
    if field.kind == SCALAR:
        store_bits(out, field.number.size, bits_of(field.support, field.number, value))
    elif field.kind == STRUCT:
        encode_struct(field.record, value, out)
    else:
        encode_array(field, value, out)
    return 0


cdef int encode_array(FieldPlan field, values, uint8_t* out) except -1:
    cdef Py_buffer view
    values = as_sequence(values)
    if is_sequence(values):
        if Py_SIZE(values) != field.length:
            give_up()
        return encode_items(field, values, field.length, out)
    borrow_encoded(field, values, &view)
    fits = view.len == field.size
    if fits:
        memcpy(out, view.buf, view.len)
    PyBuffer_Release(&view)
    return 0 if fits else give_up()


cdef bytes bytes_of_inline(FieldPlan field, value):
    stored = PyBytes_FromStringAndSize(NULL, field.size)
    memset(PyBytes_AS_STRING(stored), 0, field.size)
    encode_inline(field, value, <uint8_t*>PyBytes_AS_STRING(stored))
    return stored


cdef int encode_items(FieldPlan field, values, int64_t count, uint8_t* out) except -1:
    """The first `count` scalars or structs of a list or a tuple."""
    cdef Number number = field.number
    cdef uint64_t bits = 0
    cdef int64_t index, size = field.element_size
    if number is None:
        memset(out, 0, count * size)
        for index in range(count):
            encode_struct(field.record, get_item(values, index), out + index * size)
        return 0
    cdef int64_t stored = 0, maximum = min(number.maximum, <uint64_t>1 << 62)
    if number.code < FLOAT32:
        stored = store_small_ints(values, count, out, size, number.minimum, maximum)
    for index in range(stored, count):
        value = get_item(values, index)
        if not convert_quickly(number, value, &bits):
            bits = bits_of(number.support, number, value)
        store_bits(out + index * size, size, bits)
    return 0


cdef int borrow_encoded(FieldPlan field, values, Py_buffer* view) except -1:
    """The stored bytes of a container other than a list. Release `view` after use."""
    if is_buffer(values):
        if field.number is not None and borrow_as_it_is(field.number, values, view):
            return 0
    elif type(values) is not range and not hasattr(values, "__array__"):
        give_up()
    encoded = field.support.python_engine.encode_elements(field.descriptor, values)
    return PyObject_GetBuffer(encoded, view, PyBUF_SIMPLE)


cdef bint borrow_as_it_is(Number number, values, Py_buffer* view) except -1:
    """Borrow a buffer, if its items are this number and lie side by side."""
    if number.code == BOOL or is_from_numpy(values) and values.dtype.kind in "Mm":
        return False
    # An export of a memoryview would keep its owner from releasing it.
    memory = PyMemoryView_FromObject(values) if type(values) is memoryview else values
    try:
        PyObject_GetBuffer(memory, view, PyBUF_FULL_RO)
    except GIVE_UP:
        return False
    if view.ndim == 1 and view.format != NULL and PyBuffer_IsContiguous(view, b"C"):
        if strcmp(view.format, format_of(number)) == 0 and view.itemsize == number.size:
            return True
    PyBuffer_Release(view)
    return False
