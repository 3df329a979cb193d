# Makes objects from dicts, checking them against the schema.
#
# The built-in types and their lookalikes are read here. The Python engine converts most
# other values one at a time, so that one of them does not slow down the whole call.

cdef object ABSENT = object()

cdef enum:
    # If the Python engine takes over, it reads again any vector with fewer values.
    MANY_VALUES = 128


cdef object object_of_dict(Compound compound, given, bint ignore_unknown):
    cdef DictReader reader = DictReader.__new__(DictReader)
    reader.ignore_unknown = ignore_unknown
    reader.parts = []
    try:
        return reader.compound(compound, given)
    except Declined:
        if not reader.parts:
            raise
    resume = compound.support.python_engine.resume_dict
    return resume(compound.descriptor, given, ignore_unknown, reader.parts)


@cython.final
@cython.no_gc
cdef class DictReader:
    cdef bint ignore_unknown
    cdef Nesting nesting
    # How many elements are read so far, and a `ReadVector` for each large vector.
    cdef Py_ssize_t elements_read
    cdef list parts

    cdef object compound(self, Compound compound, given):
        planned_for_json(compound)
        if type(given) is not dict:
            given = plain_dict(given)
        if type(given) is not dict or has_unusual_union(compound, <dict>given):
            decline_foreign_code(given, 0)
            from_dict = compound.support.python_engine.compound_from_dict
            return accepted(from_dict(compound.descriptor, given, self.ignore_unknown))
        descend(&self.nesting)
        obj = blank_object(compound)
        if self.fill(compound, obj, <dict>given) != len(<dict>given):
            self.check_keys(compound, <dict>given)
        self.nesting.depth -= 1
        return obj

    cdef inline Py_ssize_t fill(self, Compound compound, obj, dict given) except -1:
        """Set each field, and return how many of the keys are fields."""
        cdef FieldPlan field
        cdef Py_ssize_t found = 0
        tags = None
        for index in range(compound.field_count):
            field = <FieldPlan>compound.fields[index]
            value = given.get(field.json_key, ABSENT)
            if value is ABSENT:
                value = None
            else:
                found += 1
            if value is not None and field.element != UNION:
                value = self.value(field, value)
            elif value is None and (compound.is_struct or field.required):
                decline()
            if field.is_tag:
                tags = value
            elif field.element == UNION:
                value = self.union_value(field, tags, value)
                if value is not None and field.tag_field.object_offset:
                    set_slot(obj, field.tag_field.object_offset, tags)
            if value is not None and not field.is_tag:
                set_slot(obj, field.object_offset, value)
            elif compound.shares_initials and field.object_offset:
                set_slot(obj, field.object_offset, field.initial)
        return found

    cdef int check_keys(self, Compound compound, dict given) except -1:
        for key in list(given):
            if not isinstance(key, str):
                decline()
            if not self.ignore_unknown and utf8_bytes(key) not in compound.json_indexes:
                decline()
        return 0

    cdef object union_value(self, FieldPlan field, tags, given):
        if tags is None:
            return None if given is None else decline()
        if field.shape == SINGLE:
            return self.member(field.union, tags, given)
        values = [None] * len(tags) if given is None else given
        if len(values) != len(tags):
            decline()
        return self.elements(field, values, iter(tags))

    cdef list elements(self, FieldPlan field, given, tags):
        """Read a vector, and note how far that got in case Python must take over."""
        cdef Py_ssize_t before = self.elements_read
        cdef Py_ssize_t first = len(self.parts), last = first
        cdef list items = []
        try:
            for item in given:
                if tags is None:
                    items.append(self.element(field, item))
                else:
                    items.append(self.member(field.union, next(tags, 0), item))
                self.elements_read += 1
                last = len(self.parts)
        finally:
            if self.elements_read - before >= MANY_VALUES:
                # This replaces the parts within its items, so no object is used twice.
                self.parts[first:last] = [(field.descriptor, given, items)]
        return items

    cdef object member(self, UnionPlan union, tag, given):
        if given is None:
            return decline() if tag else None
        member = member_of(union, tag)
        if member is None:
            return valid_text(given)
        return self.compound(member, given)

    cdef inline object value(self, FieldPlan field, given):
        if field.shape == SINGLE:
            return self.element(field, given)
        if field.nested is not None and type(given) is dict:
            return nested_buffer(field.nested, self.compound(field.nested, given), 0)
        is_opaque = field.nested is not None or field.flexbuffer
        if field.is_bytes and type(given) is bytes and not is_opaque:
            return given
        if not is_opaque and not is_sequence(given):
            is_array = is_number_array(given)
            given = given.tolist() if is_array else plain_list(given, False)
        if is_opaque or not is_sequence(given):
            decline_foreign_code(given, 0)
            given = field.support.python_engine.vector_from_dict(
                field.owner, field.descriptor, given, self.ignore_unknown
            )
            return accepted(given)
        items = self.elements(field, given, None)
        if field.length and len(items) != field.length:
            decline()
        return bytes(items) if field.is_bytes else items

    cdef inline object element(self, FieldPlan field, given):
        if field.element == SCALAR:
            return scalar_of_value(field, given)
        if field.compound is not None:
            return self.compound(field.compound, given)
        return valid_text(given)


cdef inline bint has_unusual_union(Compound compound, dict given) except -1:
    """Whether a union has a value that must tell its own tag, or is no plain list."""
    cdef FieldPlan field
    for index in range(len(compound.unions)):
        field = <FieldPlan>compound.unions[index]
        value = given.get(field.json_key)
        if value is None:
            continue
        if given.get(field.tag_field.json_key) is None:
            return True
        if field.shape == VECTOR and not is_sequence(value):
            return True
    return False


cdef inline str valid_text(given):
    cdef str text = exact_str(given)
    if not text.isascii():
        utf8_bytes(text)
    return text


cdef inline object scalar_of_value(FieldPlan field, given):
    cdef Number number = field.number
    cdef uint64_t bits
    if type(given) is not int and type(given) is not float:
        given = exact_str(given) if isinstance(given, str) else plain_number(given)
    if number.code >= FLOAT32:
        if type(given) is float:
            convert(number, given, &bits)
            return given
        # A larger one might need rounding.
        if type(given) is int and -0x1000000 < given < 0x1000000:
            return float(given)
    elif type(given) is bool:
        return given if number.code == BOOL else decline()
    elif number.code != BOOL:
        value = given
        if type(given) is str and uses_names(field):
            value = named_number(field.enum_names, utf8_bytes(given))
        if convert(number, value, &bits):
            return number_at(number, <uint8_t*>&bits)
    decline_foreign_code(given, 0)
    from_dict = field.support.python_engine.scalar_from_dict
    return accepted(from_dict(field.owner, field.descriptor, given))
