# Reads JSON straight into objects, checking it against the schema.

cdef enum:
    # The keys of a record that fit on the stack.
    FEW_KEYS = 32
    # Keys mostly come in the schema's order, so this many fields are tried in turn.
    LIKELY_FIELDS = 3


cdef struct Given:
    # What the text holds for one key.
    bint is_seen
    # Where its value starts; NULL if it has none, or `null`.
    const char* value


cdef object object_of_json(Record record, given, bint ignore_unknown):
    cdef Scanner scanner = Scanner.__new__(Scanner)
    cdef Py_ssize_t size
    cdef const char* start
    text = fixed_text(given)
    scanner.ignore_unknown = ignore_unknown
    if type(text) is str:
        start = PyUnicode_AsUTF8AndSize(text, &size)
    else:
        start, size = PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text)
    scanner.move_to(start if strncmp(start, b"\xEF\xBB\xBF", 3) else start + 3)
    cdef bint is_paused = size > LARGE_BUFFER and pause_collector()
    try:
        obj = read_record(scanner, record)
    finally:
        if is_paused:
            resume_collector()
    if scanner.at != start + size:
        give_up()
    return obj


cdef object fixed_text(given):
    """An ASCII `str`, or `bytes` of valid UTF-8."""
    if type(given) is str:
        # Any other `str` would keep its UTF-8 for as long as it lives.
        return given if given.isascii() else given.encode()
    if type(given) not in (bytes, bytearray, memoryview):
        give_up()
    data = bytes(given)
    if not data.isascii():
        data.decode()
    return data


cdef object read_record(Scanner scanner, Record record):
    cdef JsonRecord names = json_plan(record)
    cdef Given[FEW_KEYS] few
    cdef size_t size = len(names.indexes) * sizeof(Given)
    cdef Given* given = <Given*>scratch(few, sizeof(few), size)
    memset(given, 0, size)
    try:
        obj = allocate(record.object_class)
        if not names.shares_initials:
            obj.__init__()
        read_members(scanner, record, names, obj, given)
        complete(scanner, record, names, obj, given)
        return obj
    finally:
        drop_scratch(given, few)


cdef inline int read_members(
    Scanner scanner, Record record, JsonRecord names, obj, Given* given
) except -1:
    cdef JsonField field
    cdef Kind kind
    cdef Py_ssize_t index = -1
    cdef set unknown = None
    cdef Token key
    more = scanner.open(c"{", c"}")
    while more:
        index = read_json_key(scanner, names, index + 1, &key)
        if index < 0:
            unknown = with_unknown_key(scanner, unknown, token_bytes(&key))
        elif given[index].is_seen:
            give_up()
        else:
            given[index].is_seen = True
        if not 0 <= index < len(names.fields):
            scanner.discard()
        elif not scanner.takes_null():
            field, given[index].value = <JsonField>names.fields[index], scanner.at
            kind = field.plan.kind
            if kind == UNION_TAG or kind == UNION_TAG_VECTOR:
                scanner.skip()
            elif kind != UNION and kind != UNION_VECTOR:
                value = read_value(scanner, record, field)
                set_slot(obj, field.plan.object_offset, value)
            elif given[index - 1].value == NULL:
                scanner.skip()
            else:
                read_union(scanner, record, names, index, obj, given)
        more = scanner.has_more(c"}")
    return 0


cdef set with_unknown_key(Scanner scanner, set seen, bytes key):
    if seen is None:
        seen = set()
    if not scanner.ignore_unknown or key in seen:
        give_up()
    seen.add(key)
    return seen


cdef inline Py_ssize_t read_json_key(
    Scanner scanner, JsonRecord names, Py_ssize_t likely, Token* key
) except -2:
    """Take a key and its colon, and return its index; -1 if it is unknown."""
    cdef Py_ssize_t index, stop = min(likely + LIKELY_FIELDS, len(names.fields))
    for index in range(likely, stop):
        if scanner.takes_key(PyBytes_AS_STRING((<JsonField>names.fields[index]).name)):
            return index
    scanner.key(key)
    for index in range(likely, stop):
        name = (<JsonField>names.fields[index]).name
        if token_is(key, PyBytes_AS_STRING(name), PyBytes_GET_SIZE(name)):
            return index
    return names.indexes.get(token_bytes(key), -1)


cdef inline int complete(
    Scanner scanner, Record record, JsonRecord names, obj, Given* given
) except -1:
    """Fill in the absent fields, and read the unions that did not follow their tags."""
    cdef JsonField field
    cdef const char* end = scanner.at
    cdef const char* tag
    for index in range(len(names.fields)):
        field = <JsonField>names.fields[index]
        value = given[index].value
        if value == NULL and (record.is_struct or field.plan.required):
            give_up()
        if value == NULL and names.shares_initials and field.plan.object_offset:
            set_slot(obj, field.plan.object_offset, field.initial)
        if field.plan.union is None:
            continue
        tag = given[index - 1].value
        if tag == NULL:
            if value != NULL:
                give_up()
        elif value == NULL or value < tag:
            scanner.depth += 1
            read_union(scanner, record, names, index, obj, given)
            scanner.depth -= 1
    scanner.at = end
    return 0


cdef int read_union(
    Scanner scanner,
    Record record,
    JsonRecord names,
    Py_ssize_t index,
    obj,
    Given* given,
) except -1:
    """Read a union's tag and then its value, wherever they are in the text."""
    cdef JsonField tag_field = <JsonField>names.fields[index - 1]
    cdef FieldPlan plan = (<JsonField>names.fields[index]).plan
    scanner.at = given[index - 1].value
    tags = read_value(scanner, record, tag_field)
    if given[index].value != NULL:
        scanner.at = given[index].value
        if plan.kind == UNION:
            value = read_union_member(scanner, plan.union, tags)
        else:
            value = read_union_members(scanner, plan.union, tags)
    elif any(tags) if plan.kind == UNION_VECTOR else tags:
        give_up()
    elif plan.kind == UNION_VECTOR:
        value = [None] * len(tags)
    else:
        tags = tag_field.initial
        value = None
    set_slot(obj, plan.object_offset, value)
    if tag_field.plan.object_offset:
        set_slot(obj, tag_field.plan.object_offset, tags)
    return 0


cdef list read_union_members(Scanner scanner, UnionPlan union, list tags):
    values, more = [], scanner.open(c"[", c"]")
    for tag in tags:
        if not more:
            give_up()
        values.append(read_union_member(scanner, union, tag))
        more = scanner.has_more(c"]")
    if more:
        give_up()
    return values


cdef object read_union_member(Scanner scanner, UnionPlan union, tag):
    if not tag and scanner.takes_null():
        return None
    member = union.members[tag]
    if member is None:
        return read_string(scanner)
    return read_record(scanner, <Record>member)


cdef inline object read_value(Scanner scanner, Record record, JsonField field):
    cdef Kind kind = field.plan.kind
    if kind == SCALAR or kind == STRING or kind == STRUCT or kind == TABLE:
        return read_element(scanner, record, field)
    if kind == UNION_TAG:
        return read_scalar(scanner, record, field)
    if kind == BYTES:
        return read_bytes(scanner, record, field)
    return read_elements(scanner, record, field)


cdef inline object read_element(Scanner scanner, Record record, JsonField field):
    if field.plan.number is not None:
        return read_scalar(scanner, record, field)
    if field.plan.record is not None:
        return read_record(scanner, field.plan.record)
    return read_string(scanner)


cdef list read_elements(Scanner scanner, Record record, JsonField field):
    values, more = [], scanner.open(c"[", c"]")
    while more:
        values.append(read_element(scanner, record, field))
        more = scanner.has_more(c"]")
    if field.plan.length and len(values) != field.plan.length:
        give_up()
    return values


cdef inline str read_string(Scanner scanner):
    cdef Token token
    scanner.token(&token)
    if not token.is_quoted:
        give_up()
    return token_text(&token)


cdef object read_bytes(Scanner scanner, Record record, JsonField field):
    cdef Record nested = field.plan.nested
    cdef Token whole
    if field.plan.flexbuffer:
        whole.start = scanner.at
        whole.end = scanner.skip()
        return record.support.python_engine.flexbuffer_from_json(token_text(&whole))
    if nested is not None and scanner.at[0] != c"[":
        return read_record(scanner, nested).to_bytes()
    cdef bytearray values = bytearray()
    more = scanner.open(c"[", c"]")
    while more:
        values.append(<uint8_t>read_integer(scanner, record, field))
        more = scanner.has_more(c"]")
    data = bytes(values)
    if nested is not None:
        nested.reader_class.verify(data, check_identifier=False)
    return data
