# Makes the values that a JSON parser would, straight from a buffer.


cdef dict dict_of_reader(Compound compound, reader, bint defaults):
    cdef DictWriter writer = DictWriter.__new__(DictWriter)
    source = source_of(reader)
    check_accessors(compound, reader)
    writer.span, writer.defaults = source.span, defaults
    cdef bint is_paused = source.span.size > LARGE_BUFFER and pause_collector()
    try:
        return writer.compound(compound, (<ReaderBase>reader).pos)
    finally:
        if is_paused:
            resume_collector()


@cython.final
@cython.no_gc
cdef class DictWriter:
    """Follows `JsonWriter` step by step. Positions are within `span`."""

    cdef Span span
    cdef bint defaults
    cdef int depth
    cdef uint16_t compounds_seen

    cdef dict compound(self, Compound compound, int64_t pos):
        cdef JsonCompound names = json_plan(compound)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            decline()
        # A small buffer can expand to a huge result, so let Ctrl-C through at times.
        self.compounds_seen += 1
        if not self.compounds_seen:
            PyErr_CheckSignals()
        if compound.is_struct:
            bytes_at(self.span, pos, compound.size)
            result = self.struct_fields(names.fields, pos)
        else:
            result = self.table_fields(compound, names.fields, pos)
        self.depth -= 1
        return result

    cdef inline dict struct_fields(self, tuple fields, int64_t pos):
        cdef JsonField field
        cdef dict result = {}
        for index in range(len(fields)):
            field = <JsonField>fields[index]
            result[field.key] = self.value(field, pos + field.plan.offset)
        return result

    cdef inline dict table_fields(self, Compound compound, tuple fields, int64_t pos):
        cdef JsonField field
        cdef Table table
        cdef dict result = {}
        open_vtable(self.span, pos, compound.slot_count, &table)
        for index in range(len(fields)):
            field = <JsonField>fields[index]
            pos = field_position(&table, field.plan.slot)
            if not pos or is_lone_tag(field.plan, self.span, &table, pos):
                if not shows_default(field.plan, self.defaults):
                    continue
                if field.plan.optional:
                    result[field.key] = None
                else:
                    result[field.key] = plain_number(field, field.plan.default_bits)
            elif field.plan.element != UNION:
                result[field.key] = self.value(field, pos)
            else:
                value = self.union_value(field.plan, &table, pos)
                if value is not None:
                    result[field.key] = value
        return result

    cdef inline object value(self, JsonField field, int64_t pos):
        """Any field but a union. Its own bytes are at `pos`."""
        cdef Run run
        if field.plan.shape == SINGLE:
            return self.element(field, pos)
        if field.plan.shape == ARRAY:
            return self.elements(field, Run(pos, field.plan.length))
        find_vector(field.plan, self.span, pos, &run)
        if field.plan.nested is not None:
            return self.nested(field.plan.nested, run)
        if not field.plan.flexbuffer:
            return self.elements(field, run)
        data = bytes_of_run(self.span, run)
        return accepted(field.plan.support.python_engine.flexbuffer_to_dict(data))

    cdef inline object element(self, JsonField field, int64_t pos):
        if field.plan.element == SCALAR:
            return plain_number(field, bits_at(field.plan.number, self.span, pos))
        if field.plan.element != STRUCT:
            pos = follow_element(field.plan, self.span, pos)
        if field.plan.element == STRING:
            return text_at(self.span, pos)
        return self.compound(field.plan.compound, pos)

    cdef list elements(self, JsonField field, Run run):
        cdef list items = reserved_list(run.count)
        cdef int64_t size = field.plan.element_size
        for index in range(run.count):
            append_item(items, self.element(field, run.start + index * size))
        return items

    cdef dict nested(self, Compound root, Run run):
        cdef Span outer = self.span
        self.span = Span(outer.data + run.start, run.count)
        bytes_at(self.span, 0, 8)
        result = self.compound(root, follow(self.span, 0))
        self.span = outer
        return result

    cdef object union_value(self, FieldPlan plan, Table* table, int64_t pos):
        """A member or a list of them; None if there is nothing to show."""
        cdef Number number = plan.union.tags
        cdef int64_t tag_pos = field_position(table, plan.slot - 1)
        cdef uint64_t tag
        cdef Run tags, values
        if plan.shape == SINGLE:
            tag = bits_at(number, self.span, tag_pos) if tag_pos else 0
            return self.member(plan.union, tag, pos)
        find_union_vector(plan, self.span, table, &tags, &values)
        items = []
        for index in range(tags.count):
            tag = bits_at(number, self.span, tags.start + index * number.size)
            items.append(self.member(plan.union, tag, values.start + 4 * index))
        return items if tag_pos else None

    cdef object member(self, UnionPlan union, uint64_t tag, int64_t pos):
        if not tag:
            return None
        member, pos = member_of(union, tag_number(union, tag)), follow(self.span, pos)
        return text_at(self.span, pos) if member is None else self.compound(member, pos)


cdef inline object plain_number(JsonField field, uint64_t bits):
    cdef Code code = field.plan.number.code
    if code == FLOAT32:
        return shortest_float(<float>as_real(code, bits))
    if code == FLOAT64:
        return as_real(code, bits)
    if code == BOOL:
        return bits != 0
    value = python_int(code, bits)
    if field.enum_names is None or field.hash != NO_HASH:
        return value
    name = field.enum_names.name_of(value)
    return value if name is None else name


cdef inline double shortest_float(float value) except? -1:
    """The double that a parser makes of a float's text."""
    cdef char text[NUMBER_ROOM + 1]
    cdef double result = value
    if isfinite(result) and not is_small_whole(result):
        end = spell_float(text, value)
        end[0] = 0
        parse_decimal(text, end, &result)
    return result
