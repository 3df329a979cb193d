# Encodes what is stored side by side: scalars, structs, and runs of them.
#
# What lookalikes.pyx leaves as it is, such as a pandas column or a `Decimal`, is
# converted by the Python engine, provided that none of the caller's code runs.

from types import MemberDescriptorType


cdef bint has_plain_dtype(value) except -1:
    return hasattr(value, "dtype") and value.dtype.kind not in "Mm"


cdef bint is_buffer(value) except -1:
    cls = type(value)
    if cls is bytes or cls is memoryview or cls is bytearray:
        return True
    if is_named(value, "array.array") or is_from_numpy(value):
        return True
    return iterates_like(value, bytes) or iterates_like(value, bytearray)


cdef uint64_t bits_of(Number number, value) except? 1:
    cdef uint64_t bits = 0
    if convert_quickly(number, value, &bits) or convert(number, value, &bits):
        return bits
    plain = plain_number(value)
    # Unlike Python's bool, NumPy's is not an integer.
    if type(plain) is bool and BOOL < number.code < FLOAT32:
        decline()
    if convert_quickly(number, plain, &bits) or convert(number, plain, &bits):
        return bits
    decline_foreign_code(value, 0)
    value = number.support.python_engine.plain_scalar(number.descriptor, value)
    return bits if convert(number, accepted(value), &bits) else decline()


cdef object object_of_reader(Compound compound, reader):
    if type(reader) is not compound.reader_class:
        decline()
    source = source_of(reader)
    return unpack_root(compound, source, (<ReaderBase>reader).pos, False, True)


cdef object fitted_array(Number number, values):
    """An array of numbers with items of this number's size, or else a list."""
    if values.itemsize == number.size:
        return values
    # NumPy converts many integers more quickly, but would wrap those that do not fit.
    if is_from_numpy(values) and len(values) > 256 and values.dtype.kind in "iu":
        low, high = int(values.min()), int(values.max())
        fits = number.minimum <= low and high <= number.maximum
        if fits and BOOL < number.code < FLOAT32:
            return values.astype(number.descriptor.code)
    return values.tolist()


cdef object as_sequence(FieldPlan field, values):
    """A field's values as a list or a tuple, if that is the quickest way to write them.

    Anything else, such as an array whose bytes can be copied, is returned as it is.
    """
    if field.number is not None and is_number_array(values):
        return fitted_array(field.number, values)
    if not isinstance(values, VectorBase):
        is_ordered = field.is_inline or field.is_tag or field.element == UNION
        return plain_list(values, not is_ordered)
    cdef VectorBase vector = opened(<VectorBase>values)
    if vector.field.element == UNION:
        for index in range(vector.count):
            pos = vector.tag_start + index * vector.tag_step
            # An unknown member would be listed as None, and so be lost.
            if is_unknown_tag(vector.field.union, vector.source.span, pos):
                decline()
    return [element_at(vector, index) for index in range(vector.count)]


cdef inline bint has_plain_slots(Compound compound, obj) noexcept:
    """Whether a value is an object whose fields can be read straight from slots."""
    if <PyObject*>Py_TYPE(obj) == <PyObject*>compound.object_class:
        return True
    return is_plain_subclass(compound, obj)


cdef bint is_plain_subclass(Compound compound, obj) noexcept:
    cls, base = type(obj), compound.object_class
    if not PyObject_TypeCheck(obj, <PyTypeObject*>base):
        return False
    for index in range(compound.field_count):
        if not inherits_attribute(cls, base, (<FieldPlan>compound.fields[index]).name):
            return False
    return True


cdef tuple field_values(Compound compound, obj):
    """The fields of a subclass's instance, with None for a tag that it leaves out.

    Declines, without running it, if the subclass has code of its own behind a field.
    """
    cdef FieldPlan field
    cls, base, values = type(obj), compound.object_class, []
    if cls.__getattribute__ is not base.__getattribute__:
        decline()
    for field in compound.fields:
        if not field.object_offset:
            values.append(None)
            continue
        found = type(getattr(cls, field.name))
        if found is not MemberDescriptorType and hasattr(found, "__get__"):
            decline()
        try:
            values.append(PyObject_GenericGetAttr(obj, field.name))
        except AttributeError:
            decline()
    return tuple(values)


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


cdef int encode_struct(Compound compound, value, uint8_t* out) except -1:
    """`out` has the struct's size, and is full of zeros."""
    cdef uint64_t bits = 0
    planned(compound)
    if not has_plain_slots(compound, value):
        return encode_other_struct(compound, value, out)
    cdef const Step* step = compound.steps
    for _ in range(compound.field_count):
        member = get_slot(value, step.object_offset)
        if usual_bits(step, member, &bits):
            store_bits(out + step.offset, step.size, bits)
        else:
            encode_inline(<FieldPlan>step.field, member, out + step.offset)
        step += 1
    return 0


cdef int encode_other_struct(Compound compound, value, uint8_t* out) except -1:
    """An instance of a subclass, or a reader."""
    cdef FieldPlan field
    if not PyObject_TypeCheck(value, <PyTypeObject*>compound.object_class):
        return encode_struct(compound, object_of_reader(compound, value), out)
    for field, member in zip(compound.fields, field_values(compound, value)):
        encode_inline(field, member, out + field.offset)
    return 0


cdef int encode_inline(FieldPlan field, value, uint8_t* out) except -1:
    if field.shape == ARRAY:
        return encode_array(field, value, out)
    if field.element == STRUCT:
        return encode_struct(field.compound, value, out)
    store_bits(out, field.number.size, bits_of(field.number, value))
    return 0


cdef int encode_array(FieldPlan field, values, uint8_t* out) except -1:
    cdef Py_buffer view
    values = as_sequence(field, values)
    if is_sequence(values):
        if Py_SIZE(values) != field.length:
            decline()
        return encode_items(field, values, field.length, out)
    borrow_encoded(field, values, &view)
    fits = view.len == field.size
    if fits:
        memcpy(out, view.buf, view.len)
    PyBuffer_Release(&view)
    return 0 if fits else decline()


cdef bytes bytes_of_inline(FieldPlan field, value):
    stored = PyBytes_FromStringAndSize(NULL, field.size)
    memset(PyBytes_AS_STRING(stored), 0, field.size)
    encode_inline(field, value, <uint8_t*>PyBytes_AS_STRING(stored))
    return stored


cdef inline int encode_items(
    FieldPlan field, values, int64_t count, uint8_t* out
) except -1:
    """The first `count` scalars or structs of a list or a tuple."""
    cdef int64_t index, size = field.element_size
    if field.number is None:
        memset(out, 0, count * size)
        for index in range(count):
            encode_struct(field.compound, get_item(values, index), out + index * size)
        return 0
    cdef int64_t stored = 0, minimum = field.number.minimum
    cdef int64_t maximum = min(field.number.maximum, <uint64_t>1 << 62)
    if field.number.code < FLOAT32:
        stored = store_small_ints(values, count, out, size, minimum, maximum)
    if stored < count:
        encode_numbers(field.number, values, stored, count, out)
    return 0


cdef int encode_numbers(
    Number number, values, int64_t start, int64_t count, uint8_t* out
) except -1:
    """The items from `start` on, which may be any kind of number."""
    cdef uint64_t bits = 0
    cdef int64_t index, size = number.size
    # Telling a value's kind is slow, and the next value is likely to have its class.
    integer_class = real_class = None
    for index in range(start, count):
        value = get_item(values, index)
        if type(value) is integer_class:
            value = PyNumber_Index(value)
        elif type(value) is real_class:
            value = float(value)
        if not convert_quickly(number, value, &bits):
            if numpy_number_kind(value) == c"i":
                integer_class = type(value)
            elif number.code >= FLOAT32 and not PyLong_Check(value):
                if type(plain_number(value)) is float:
                    real_class = type(value)
            bits = bits_of(number, value)
        store_bits(out + index * size, size, bits)
    return 0


cdef int borrow_encoded(FieldPlan field, values, Py_buffer* view) except -1:
    """The stored bytes of a container other than a list. Release `view` after use."""
    if is_buffer(values):
        if field.number is not None and borrow_as_it_is(field.number, values, view):
            return 0
    elif not hasattr(type(values), "__array__"):
        decline()
    decline_foreign_code(values, 0)
    encoded = field.support.python_engine.encode_elements(field.descriptor, values)
    return borrow_buffer(accepted(encoded), view, PyBUF_SIMPLE)


cdef bint borrow_as_it_is(Number number, values, Py_buffer* view) except -1:
    """Borrow a buffer, if its items are this number and lie side by side."""
    # A byte of a bool may hold any number, and NumPy lends its dates as plain bytes.
    if number.code == BOOL or is_from_numpy(values) and not has_plain_dtype(values):
        return False
    try:
        # An export of the caller's own memoryview would keep it from being released.
        memory = memoryview(values) if type(values) is memoryview else values
        PyObject_GetBuffer(memory, view, PyBUF_FULL_RO)
    except (BufferError, TypeError, ValueError):
        return False
    if view.ndim == 1 and view.format != NULL and PyBuffer_IsContiguous(view, b"C"):
        if view.itemsize == number.size and is_format_of(number, view.format):
            return True
    PyBuffer_Release(view)
    return False


cdef inline bint is_format_of(Number number, const char* format) noexcept:
    """The caller compares the sizes, as that of a C `long` depends on the platform."""
    if not strcmp(format, "l"):
        return number.code == INT32 or number.code == INT64
    if not strcmp(format, "L"):
        return number.code == UINT32 or number.code == UINT64
    return not strcmp(format, format_of(number))
