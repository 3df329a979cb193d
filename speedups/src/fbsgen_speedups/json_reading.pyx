# Reads JSON straight into objects, checking it against the schema.

cdef enum:
    # The keys of a compound that fit on the stack.
    FEW_KEYS = 32
    # Keys mostly come in the schema's order, so this many fields are tried in turn.
    LIKELY_FIELDS = 3


cdef struct Given:
    # What the text holds for one key.
    bint is_seen
    # Where its value starts; NULL if it has none, or `null`.
    const char* value


cdef object object_of_json(Compound compound, given, bint ignore_unknown):
    cdef Scanner scanner = Scanner.__new__(Scanner)
    cdef Py_ssize_t size
    cdef const char* start
    text = fixed_text(given)
    scanner.ignore_unknown = ignore_unknown
    if type(text) is str:
        start = PyUnicode_AsUTF8AndSize(text, &size)
    else:
        start, size = PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text)
    scanner.text = start if strncmp(start, b"\xEF\xBB\xBF", 3) else start + 3
    scanner.parts = []
    scanner.move_to(scanner.text)
    cdef bint is_paused = size > LARGE_BUFFER and pause_collector()
    try:
        obj = read_compound(scanner, compound)
        return obj if scanner.at == start + size else decline()
    except Declined:
        if not scanner.parts:
            raise
    finally:
        if is_paused:
            resume_collector()
    resume = compound.support.python_engine.resume_json
    return resume(compound.descriptor, given, ignore_unknown, scanner.parts)


cdef object fixed_text(given):
    """An ASCII `str`, or `bytes` of valid UTF-8."""
    if type(given) is str:
        # Asked for its UTF-8, any other `str` would keep a copy as long as it lives.
        return given if given.isascii() else utf8_bytes(given)
    if type(given) not in (bytes, bytearray, memoryview):
        decline()
    data = bytes(given)
    # JSON starts with an ASCII character, which in UTF-16 and UTF-32 has a zero byte.
    if 0 in data[:4]:
        from json import detect_encoding
        try:
            return utf8_bytes(data.decode(detect_encoding(data)))
        except UnicodeDecodeError:
            decline()
    if not data.isascii():
        decode_utf8(PyBytes_AS_STRING(data), len(data))
    return data


cdef object read_compound(Scanner scanner, Compound compound):
    planned_for_json(compound)
    cdef const char* start = scanner.at
    cdef Given[FEW_KEYS] few
    cdef size_t size = len(compound.json_indexes) * sizeof(Given)
    cdef Given* given = <Given*>scratch(few, sizeof(few), size)
    memset(given, 0, size)
    try:
        obj = blank_object(compound)
        read_members(scanner, compound, obj, given)
        complete(scanner, compound, obj, given)
        scanner.keep(start, scanner.at, obj, -1)
        return obj
    finally:
        drop_scratch(given, few)


cdef inline int read_members(
    Scanner scanner, Compound compound, obj, Given* given
) except -1:
    cdef FieldPlan field
    cdef Py_ssize_t index = -1
    cdef set unknown = None
    cdef Token key
    more = scanner.open(c"{", c"}")
    while more:
        index = read_json_key(scanner, compound, index + 1, &key)
        if index < 0:
            unknown = with_unknown_key(scanner, unknown, token_bytes(&key))
        elif given[index].is_seen:
            decline()
        else:
            given[index].is_seen = True
        if not 0 <= index < compound.field_count:
            scanner.discard()
        elif not scanner.takes_null():
            field, given[index].value = <FieldPlan>compound.fields[index], scanner.at
            # A tag is read along with its union, once the places of both are known.
            if field.is_tag:
                scanner.skip()
            elif field.element != UNION:
                value = read_value(scanner, field)
                set_slot(obj, field.object_offset, value)
            elif given[index - 1].value == NULL:
                scanner.skip()
            else:
                read_union(scanner, field, obj, given)
        more = scanner.has_more(c"}")
    return 0


cdef set with_unknown_key(Scanner scanner, set seen, bytes key):
    if seen is None:
        seen = set()
    if not scanner.ignore_unknown or key in seen:
        decline()
    seen.add(key)
    return seen


cdef inline Py_ssize_t read_json_key(
    Scanner scanner, Compound compound, Py_ssize_t likely, Token* key
) except -2:
    """Take a key and its colon, and return its index; -1 if it is unknown."""
    cdef Py_ssize_t index, stop = min(likely + LIKELY_FIELDS, compound.field_count)
    cdef tuple fields = compound.fields
    for index in range(likely, stop):
        if scanner.takes_key(PyBytes_AS_STRING((<FieldPlan>fields[index]).json_name)):
            return index
    scanner.key(key)
    for index in range(likely, stop):
        name = (<FieldPlan>fields[index]).json_name
        if token_is(key, PyBytes_AS_STRING(name), PyBytes_GET_SIZE(name)):
            return index
    return compound.json_indexes.get(token_bytes(key), -1)


cdef inline int complete(
    Scanner scanner, Compound compound, obj, Given* given
) except -1:
    """Fill in the absent fields, and read the unions that did not follow their tags."""
    cdef FieldPlan field
    cdef const char* end = scanner.at
    cdef const char* tag
    for index in range(compound.field_count):
        field = <FieldPlan>compound.fields[index]
        value = given[index].value
        if value == NULL and (compound.is_struct or field.required):
            decline()
        if value == NULL and compound.shares_initials and field.object_offset:
            set_slot(obj, field.object_offset, field.initial)
        if field.element != UNION:
            continue
        tag = given[index - 1].value
        if tag == NULL:
            if value != NULL:
                decline()
        elif value == NULL or value < tag:
            scanner.depth += 1
            read_union(scanner, field, obj, given)
            scanner.depth -= 1
    scanner.at = end
    return 0


cdef int read_union(Scanner scanner, FieldPlan field, obj, Given* given) except -1:
    """Read a union's tag and then its value, wherever they are in the text."""
    cdef FieldPlan tag_field = field.tag_field
    cdef Py_ssize_t index = field.index
    scanner.at = given[index - 1].value
    tags = read_value(scanner, tag_field)
    if given[index].value != NULL:
        scanner.at = given[index].value
        if field.shape == SINGLE:
            value = read_union_member(scanner, field.union, tags)
        else:
            value = read_union_members(scanner, field.union, tags)
    elif any(tags) if field.shape == VECTOR else tags:
        decline()
    elif field.shape == VECTOR:
        value = [None] * len(tags)
    else:
        tags = tag_field.initial
        value = None
    set_slot(obj, field.object_offset, value)
    if tag_field.object_offset:
        set_slot(obj, tag_field.object_offset, tags)
    return 0


cdef list read_union_members(Scanner scanner, UnionPlan union, list tags):
    cdef const char* start = scanner.at
    cdef const char* last = start
    cdef Py_ssize_t count = 0
    values, more = [], scanner.open(c"[", c"]")
    try:
        for tag in tags:
            if not more:
                decline()
            last, count = scanner.at, len(values)
            values.append(read_union_member(scanner, union, tag))
            more = scanner.has_more(c"]")
    finally:
        scanner.keep(start, last, values, count)
    if more:
        decline()
    return values


cdef object read_union_member(Scanner scanner, UnionPlan union, tag):
    if not tag and scanner.takes_null():
        return None
    member = member_of(union, tag)
    if member is None:
        return read_string(scanner)
    return read_compound(scanner, member)


cdef inline object read_value(Scanner scanner, FieldPlan field):
    if field.shape == SINGLE:
        return read_element(scanner, field)
    if field.is_bytes:
        return read_bytes(scanner, field)
    return read_elements(scanner, field)


cdef inline object read_element(Scanner scanner, FieldPlan field):
    if field.element == SCALAR:
        return read_scalar(scanner, field)
    if field.compound is not None:
        return read_compound(scanner, field.compound)
    return read_string(scanner)


cdef list read_elements(Scanner scanner, FieldPlan field):
    cdef const char* start = scanner.at
    cdef const char* last = start
    cdef Py_ssize_t count = 0
    values, more = [], scanner.open(c"[", c"]")
    try:
        while more:
            last, count = scanner.at, len(values)
            values.append(read_element(scanner, field))
            more = scanner.has_more(c"]")
    finally:
        scanner.keep(start, last, values, count)
    if field.length and len(values) != field.length:
        decline()
    return values


cdef inline str read_string(Scanner scanner):
    cdef Token token
    scanner.token(&token)
    if not token.is_quoted:
        decline()
    return token_text(&token)


cdef object read_bytes(Scanner scanner, FieldPlan field):
    cdef Compound nested = field.nested
    cdef Token whole
    if field.flexbuffer:
        whole.start = scanner.at
        whole.end = scanner.skip()
        text = token_text(&whole)
        return accepted(field.support.python_engine.flexbuffer_from_json(text))
    if nested is not None and scanner.at[0] != c"[":
        return nested_buffer(nested, read_compound(scanner, nested), 0)
    cdef bytearray values = bytearray()
    cdef const char* start = scanner.at
    cdef const char* last = start
    cdef Py_ssize_t count = 0
    more = scanner.open(c"[", c"]")
    try:
        while more:
            last, count = scanner.at, len(values)
            values.append(<uint8_t>read_integer(scanner, field))
            more = scanner.has_more(c"]")
    finally:
        scanner.keep(start, last, values, count)
    data = bytes(values)
    if nested is not None:
        accepted(field.support.python_engine.verify_nested(nested.descriptor, data))
    return data
