# Makes objects from dicts, checking them against the schema.
#
# The built-in types are read here. Any other value goes to the Python engine alone,
# so that one array does not slow down the rest.

cdef object ABSENT = object()


cdef object object_of_dict(Record record, given, bint ignore_unknown):
    cdef DictReader reader = DictReader.__new__(DictReader)
    reader.ignore_unknown = ignore_unknown
    return reader.record(record, given)


@cython.final
@cython.no_gc
cdef class DictReader:
    cdef bint ignore_unknown
    cdef int depth
    cdef uint16_t records_seen

    cdef object record(self, Record record, given):
        cdef JsonRecord names = json_plan(record)
        if type(given) is not dict or has_unusual_union(names, <dict>given):
            return record.support.python_engine.record_from_dict(
                record.descriptor, given, self.ignore_unknown
            )
        self.depth += 1
        if self.depth > MAX_DEPTH:
            give_up()
        # Dicts that share can take very long, so let Ctrl-C through now and then.
        self.records_seen += 1
        if not self.records_seen:
            PyErr_CheckSignals()
        obj = allocate(record.object_class)
        if not names.shares_initials:
            obj.__init__()
        if self.fill(record, names, obj, <dict>given) != len(<dict>given):
            self.check_keys(names, <dict>given)
        self.depth -= 1
        return obj

    cdef inline Py_ssize_t fill(
        self, Record record, JsonRecord names, obj, dict given
    ) except -1:
        """Set each field, and return how many of the keys are fields."""
        cdef JsonField field
        cdef Py_ssize_t found = 0
        tags = None
        for index in range(len(names.fields)):
            field = <JsonField>names.fields[index]
            value = given.get(field.key, ABSENT)
            if value is ABSENT:
                value = None
            else:
                found += 1
            if value is not None and field.plan.union is None:
                value = self.value(record, field, value)
            elif value is None and (record.is_struct or field.plan.required):
                give_up()
            if field.plan.kind == UNION_TAG or field.plan.kind == UNION_TAG_VECTOR:
                tags = value
            elif field.plan.union is not None:
                value = self.union_value(field.plan, tags, value)
                if value is not None and field.plan.tag_field.object_offset:
                    set_slot(obj, field.plan.tag_field.object_offset, tags)
            if value is not None and not is_tag(field.plan):
                set_slot(obj, field.plan.object_offset, value)
            elif names.shares_initials and field.plan.object_offset:
                set_slot(obj, field.plan.object_offset, field.initial)
        return found

    cdef int check_keys(self, JsonRecord names, dict given) except -1:
        for key in list(given):
            if not isinstance(key, str):
                give_up()
            if not self.ignore_unknown and str.encode(key) not in names.indexes:
                give_up()
        return 0

    cdef object union_value(self, FieldPlan plan, tags, given):
        if tags is None:
            return None if given is None else give_up()
        if plan.kind == UNION:
            return self.member(plan.union, tags, given)
        values = [None] * len(tags) if given is None else given
        if len(values) != len(tags):
            give_up()
        return [self.member(plan.union, tag, v) for tag, v in zip(tags, values)]

    cdef object member(self, UnionPlan union, tag, given):
        if given is None:
            return give_up() if tag else None
        member = union.members[tag]
        if member is None:
            return valid_text(given)
        return self.record(<Record>member, given)

    cdef inline object value(self, Record record, JsonField field, given):
        cdef FieldPlan plan = field.plan
        cdef Kind kind = plan.kind
        if kind in (SCALAR, STRING, STRUCT, TABLE, UNION_TAG):
            return self.element(record, field, given)
        if plan.nested is not None and type(given) is dict:
            return self.record(plan.nested, given).to_bytes()
        is_opaque = plan.nested is not None or plan.flexbuffer
        if kind == BYTES and type(given) is bytes and not is_opaque:
            return given
        if is_opaque or not is_sequence(given):
            return plan.support.python_engine.vector_from_dict(
                record.descriptor, plan.descriptor, given, self.ignore_unknown
            )
        items = [self.element(record, field, item) for item in given]
        if plan.length and len(items) != plan.length:
            give_up()
        return bytes(items) if kind == BYTES else items

    cdef inline object element(self, Record record, JsonField field, given):
        if field.plan.number is not None:
            return scalar_of_value(record, field, given)
        if field.plan.record is not None:
            return self.record(field.plan.record, given)
        return valid_text(given)


cdef inline bint is_tag(FieldPlan plan) noexcept:
    return plan.kind == UNION_TAG or plan.kind == UNION_TAG_VECTOR


cdef inline bint has_unusual_union(JsonRecord names, dict given) except -1:
    """Whether a union has a value that must tell its own tag, or is no plain list."""
    cdef JsonField field
    for index in names.union_indexes:
        field = <JsonField>names.fields[index]
        value = given.get(field.key)
        if value is None:
            continue
        if given.get((<JsonField>names.fields[index - 1]).key) is None:
            return True
        if field.plan.kind == UNION_VECTOR and not is_sequence(value):
            return True
    return False


cdef inline str valid_text(given):
    cdef str text = given if type(given) is str else str.__str__(given)
    if not text.isascii():
        text.encode()
    return text


cdef inline object scalar_of_value(Record record, JsonField field, given):
    cdef Number number = field.plan.number
    cdef uint64_t bits
    if number.code >= FLOAT32:
        if type(given) is float:
            convert(number, given, &bits)
            return given
        # A larger one might need rounding.
        if type(given) is int and -0x1000000 < given < 0x1000000:
            return float(given)
    elif type(given) is bool:
        return given if number.code == BOOL else give_up()
    elif number.code != BOOL:
        value = given
        if type(given) is str and field.enum_names is not None:
            if field.hash == NO_HASH:
                value = named_number(field.enum_names, (<str>given).encode())
        if convert(number, value, &bits):
            return number_at(number, <uint8_t*>&bits)
    return record.support.python_engine.scalar_from_dict(
        record.descriptor, field.plan.descriptor, given
    )
