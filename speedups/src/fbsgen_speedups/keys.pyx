# Orders tables and structs by their key, as the Python engine does.

cdef struct Key:
    # The stored value, or a string's bytes. NULL stands for an absent struct.
    const uint8_t* data
    int64_t size
    # The offset or the position of what the key belongs to.
    int64_t owner


cdef int read_key(Compound compound, Span span, int64_t pos, Key* key) except -1:
    cdef FieldPlan field = compound.key
    cdef Table table
    cdef Run text
    key.size = field.size
    if compound.is_struct:
        key.data = bytes_at(span, pos + field.offset, field.size)
        return 0
    open_vtable(span, pos, compound.slot_count, &table)
    pos = field_position(&table, field.slot)
    if field.element == STRING:
        text = Run(0, 0)
        if pos:
            find_text(span, follow_element(field, span, pos), &text)
        key.data, key.size = span.data + text.start, text.count
    elif pos:
        key.data = bytes_at(span, pos, field.size)
    elif field.is_number:
        key.data = <const uint8_t*>&field.default_bits
    else:
        key.data = NULL
    return 0


cdef int compare_keys(FieldPlan field, Key* one, Key* other) except -2:
    """Returns -1 if `one` sorts first, 1 if `other` does, and else 0."""
    cdef int order
    if field.element == STRING:
        order = memcmp(one.data, other.data, min(one.size, other.size))
        if order:
            return -1 if order < 0 else 1
        return (one.size > other.size) - (one.size < other.size)
    if one.data == NULL or other.data == NULL:
        return (one.data != NULL) - (other.data != NULL)
    return compare_inline(field, one.data, other.data)


cdef int compare_inline(FieldPlan field, const uint8_t* a, const uint8_t* b) except -2:
    cdef FieldPlan member
    cdef int64_t at = 0
    cdef int order = 0
    while at < field.size and not order:
        if field.compound is None:
            order = compare_numbers(field.number, a + at, b + at)
        else:
            planned(field.compound)
            for member in field.compound.fields:
                if not order:
                    order = compare_inline(
                        member, a + at + member.offset, b + at + member.offset
                    )
        at += field.element_size
    return order


cdef int compare_numbers(Number number, const uint8_t* a, const uint8_t* b) noexcept:
    cdef uint64_t one = load_bits(a, number.size), other = load_bits(b, number.size)
    cdef Code code = number.code
    cdef double x, y
    if code >= FLOAT32:
        x, y = as_real(code, one), as_real(code, other)
        # NaN sorts last.
        if isnan(x) or isnan(y):
            return (isnan(x) != 0) - (isnan(y) != 0)
        return (x > y) - (x < y)
    if code == BOOL:
        return (one != 0) - (other != 0)
    if code == UINT64:
        return (one > other) - (one < other)
    cdef int64_t m = as_integer(code, one), n = as_integer(code, other)
    return (m > n) - (m < n)


cdef int sort_keys(FieldPlan field, Key* keys, Key* spare, int64_t count) except -1:
    """A stable merge sort, which is linear on sorted keys. `spare` has equal room."""
    if count < 2:
        return 0
    cdef int64_t half = count // 2, left = 0, right = half
    sort_keys(field, keys, spare, half)
    sort_keys(field, keys + half, spare, count - half)
    if compare_keys(field, &keys[half - 1], &keys[half]) <= 0:
        return 0
    memcpy(spare, keys, half * sizeof(Key))
    while left < half:
        if right < count and compare_keys(field, &keys[right], &spare[left]) < 0:
            keys[left + right - half] = keys[right]
            right += 1
        else:
            keys[left + right - half] = spare[left]
            left += 1
    return 0
