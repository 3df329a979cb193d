# Makes objects from dicts, checking them against the schema.
#
# The built-in types are read here. The Python engine converts most other values one
# at a time, so that a single NumPy array does not slow down the whole call.

cdef object ABSENT = object()


cdef object object_of_dict(Compound compound, given, bint ignore_unknown):
    cdef DictReader reader = DictReader.__new__(DictReader)
    reader.ignore_unknown = ignore_unknown
    return reader.compound(compound, given)


@cython.final
@cython.no_gc
cdef class DictReader:
    cdef bint ignore_unknown
    cdef int depth
    cdef uint16_t compounds_seen

    cdef object compound(self, Compound compound, given):
        cdef JsonCompound names = json_plan(compound)
        if type(given) is not dict or has_unusual_union(names, <dict>given):
            decline_foreign_code(given, 0)
            from_dict = compound.support.python_engine.compound_from_dict
            return accepted(from_dict(compound.descriptor, given, self.ignore_unknown))
        self.depth += 1
        if self.depth > MAX_DEPTH:
            decline()
        # Dicts that share parts can expand hugely, so let Ctrl-C through at times.
        self.compounds_seen += 1
        if not self.compounds_seen:
            PyErr_CheckSignals()
        obj = allocate(compound.object_class)
        if not names.shares_initials:
            obj.__init__()
        if self.fill(compound, names, obj, <dict>given) != len(<dict>given):
            self.check_keys(names, <dict>given)
        self.depth -= 1
        return obj

    cdef inline Py_ssize_t fill(
        self, Compound compound, JsonCompound names, obj, dict given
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
            if value is not None and field.plan.element != UNION:
                value = self.value(compound, field, value)
            elif value is None and (compound.is_struct or field.plan.required):
                decline()
            if field.plan.is_tag:
                tags = value
            elif field.plan.element == UNION:
                value = self.union_value(field.plan, tags, value)
                if value is not None and field.plan.tag_field.object_offset:
                    set_slot(obj, field.plan.tag_field.object_offset, tags)
            if value is not None and not field.plan.is_tag:
                set_slot(obj, field.plan.object_offset, value)
            elif names.shares_initials and field.plan.object_offset:
                set_slot(obj, field.plan.object_offset, field.initial)
        return found

    cdef int check_keys(self, JsonCompound names, dict given) except -1:
        for key in list(given):
            if not isinstance(key, str):
                decline()
            if not self.ignore_unknown and utf8_bytes(key) not in names.indexes:
                decline()
        return 0

    cdef object union_value(self, FieldPlan plan, tags, given):
        if tags is None:
            return None if given is None else decline()
        if plan.shape == SINGLE:
            return self.member(plan.union, tags, given)
        values = [None] * len(tags) if given is None else given
        if len(values) != len(tags):
            decline()
        return [self.member(plan.union, tag, v) for tag, v in zip(tags, values)]

    cdef object member(self, UnionPlan union, tag, given):
        if given is None:
            return decline() if tag else None
        member = member_of(union, tag)
        if member is None:
            return valid_text(given)
        return self.compound(member, given)

    cdef inline object value(self, Compound compound, JsonField field, given):
        cdef FieldPlan plan = field.plan
        if plan.shape == SINGLE:
            return self.element(compound, field, given)
        if plan.nested is not None and type(given) is dict:
            return nested_buffer(plan.nested, self.compound(plan.nested, given), 0)
        is_opaque = plan.nested is not None or plan.flexbuffer
        if plan.is_bytes and type(given) is bytes and not is_opaque:
            return given
        if is_opaque or not is_sequence(given):
            decline_foreign_code(given, 0)
            given = plan.support.python_engine.vector_from_dict(
                compound.descriptor, plan.descriptor, given, self.ignore_unknown
            )
            return accepted(given)
        items = [self.element(compound, field, item) for item in given]
        if plan.length and len(items) != plan.length:
            decline()
        return bytes(items) if plan.is_bytes else items

    cdef inline object element(self, Compound compound, JsonField field, given):
        if field.plan.element == SCALAR:
            return scalar_of_value(compound, field, given)
        if field.plan.compound is not None:
            return self.compound(field.plan.compound, given)
        return valid_text(given)


cdef inline bint has_unusual_union(JsonCompound names, dict given) except -1:
    """Whether a union has a value that must tell its own tag, or is no plain list."""
    cdef JsonField field
    for index in names.union_indexes:
        field = <JsonField>names.fields[index]
        value = given.get(field.key)
        if value is None:
            continue
        if given.get((<JsonField>names.fields[index - 1]).key) is None:
            return True
        if field.plan.shape == VECTOR and not is_sequence(value):
            return True
    return False


cdef inline str valid_text(given):
    cdef str text = exact_str(given)
    if not text.isascii():
        utf8_bytes(text)
    return text


cdef inline object scalar_of_value(Compound compound, JsonField field, given):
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
        return given if number.code == BOOL else decline()
    elif number.code != BOOL:
        value = given
        if type(given) is str and field.enum_names is not None:
            if field.hash == NO_HASH:
                value = named_number(field.enum_names, utf8_bytes(given))
        if convert(number, value, &bits):
            return number_at(number, <uint8_t*>&bits)
    decline_foreign_code(given, 0)
    from_dict = compound.support.python_engine.scalar_from_dict
    return accepted(from_dict(compound.descriptor, field.plan.descriptor, given))
