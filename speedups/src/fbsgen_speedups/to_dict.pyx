# Makes the values that a JSON parser would, straight from a buffer.


cdef dict dict_of_reader(Record record, reader, bint defaults):
    cdef DictWriter writer = DictWriter.__new__(DictWriter)
    source = source_of(reader)
    check_accessors(record, reader)
    writer.span, writer.defaults = source.span, defaults
    cdef bint is_paused = source.span.size > LARGE_BUFFER and pause_collector()
    try:
        return writer.record(record, (<ReaderBase>reader).pos)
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
    cdef uint16_t records_seen

    cdef dict record(self, Record record, int64_t pos):
        cdef JsonRecord names = json_plan(record)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            give_up()
        # A buffer that shares can take very long, so let Ctrl-C through now and then.
        self.records_seen += 1
        if not self.records_seen:
            PyErr_CheckSignals()
        if record.is_struct:
            bytes_at(self.span, pos, record.size)
            result = self.struct_fields(names.fields, pos)
        else:
            result = self.table_fields(record, names.fields, pos)
        self.depth -= 1
        return result

    cdef inline dict struct_fields(self, tuple fields, int64_t pos):
        cdef JsonField field
        cdef dict result = {}
        for index in range(len(fields)):
            field = <JsonField>fields[index]
            start = pos + field.plan.offset
            if field.plan.length:
                result[field.key] = self.elements(field, Run(start, field.plan.length))
            else:
                result[field.key] = self.element(field, start)
        return result

    cdef inline dict table_fields(self, Record record, tuple fields, int64_t pos):
        cdef JsonField field
        cdef Table table
        cdef dict result = {}
        open_vtable(self.span, pos, record.slot_count, &table)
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
            elif field.plan.union is None:
                result[field.key] = self.value(field, pos)
            else:
                value = self.union_value(field.plan, &table, pos)
                if value is not None:
                    result[field.key] = value
        return result

    cdef inline uint64_t bits_at(self, Number number, int64_t pos) except? 1:
        return load_bits(bytes_at(self.span, pos, number.size), number.size)

    cdef inline object value(self, JsonField field, int64_t pos):
        """A table's field, other than a union."""
        cdef Run run
        if field.plan.is_inline or field.plan.kind == TABLE:
            return self.element(field, pos)
        if field.plan.kind == STRING:
            return text_at(self.span, pos, field.plan.offset_size)
        find_vector(field.plan, self.span, pos, &run)
        if field.plan.nested is not None:
            return self.nested(field.plan.nested, run)
        if not field.plan.flexbuffer:
            return self.elements(field, run)
        data = PyBytes_FromStringAndSize(<char*>self.span.data + run.start, run.count)
        return field.plan.support.python_engine.flexbuffer_to_dict(data)

    cdef inline object element(self, JsonField field, int64_t pos):
        if field.plan.number is not None:
            return plain_number(field, self.bits_at(field.plan.number, pos))
        if field.plan.record is None:
            return text_at(self.span, pos, 4)
        if field.plan.kind == TABLE or field.plan.kind == TABLE_VECTOR:
            pos = follow(self.span, pos, 4)
        return self.record(field.plan.record, pos)

    cdef list elements(self, JsonField field, Run run):
        cdef list items = reserved_list(run.count)
        cdef int64_t size = field.plan.element_size
        for index in range(run.count):
            append_item(items, self.element(field, run.start + index * size))
        return items

    cdef dict nested(self, Record root, Run run):
        cdef Span outer = self.span
        self.span = Span(outer.data + run.start, run.count)
        bytes_at(self.span, 0, 8)
        result = self.record(root, follow(self.span, 0, 4))
        self.span = outer
        return result

    cdef object union_value(self, FieldPlan plan, Table* table, int64_t pos):
        """A member or a list of them; None if there is nothing to show."""
        cdef Number number = plan.union.tags
        cdef int64_t tag_pos = field_position(table, plan.slot - 1)
        cdef uint64_t tag
        cdef Run tags, values
        if plan.kind == UNION:
            tag = self.bits_at(number, tag_pos) if tag_pos else 0
            return self.member(plan.union, tag, pos)
        find_vector(plan.tag_field, self.span, tag_pos, &tags)
        find_vector(plan, self.span, pos, &values)
        if tags.count != values.count:
            give_up()
        items = []
        for index in range(tags.count):
            tag = self.bits_at(number, tags.start + index * number.size)
            items.append(self.member(plan.union, tag, values.start + 4 * index))
        return items if tag_pos else None

    cdef object member(self, UnionPlan union, uint64_t tag, int64_t pos):
        if not tag:
            return None
        member = union.members[tag_number(union, tag)]
        if member is None:
            return text_at(self.span, pos, 4)
        return self.record(<Record>member, follow(self.span, pos, 4))


cdef inline object plain_number(JsonField field, uint64_t bits):
    cdef Code code = field.plan.number.code
    if code == FLOAT32:
        return shortest_float(<float>as_real(code, bits))
    if code == FLOAT64:
        return as_real(code, bits)
    if code == BOOL:
        return bits != 0
    value = <object>bits if code == UINT64 else <object>as_integer(code, bits)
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
