# Shows a buffer as JSON: as text, or as the values that a parser would make of it.
#
# The walk is compiled once for each kind of output. Every function returns the value
# that the output made, which is always None for text.

ctypedef fused Output:
    JsonText
    PlainValues


cdef str json_of_reader(Compound compound, reader, options):
    cdef JsonText text = JsonText.__new__(JsonText)
    source = source_to_show(compound, reader)
    text.span = source.span
    text.choose(options)
    show_compound(text, compound, (<ReaderBase>reader).pos)
    return text.finish()


cdef dict dict_of_reader(Compound compound, reader, bint defaults, bint keep_bytes):
    cdef PlainValues values = PlainValues.__new__(PlainValues)
    source = source_to_show(compound, reader)
    values.span, values.defaults, values.keep_bytes = source.span, defaults, keep_bytes
    cdef bint is_paused = source.span.size > LARGE_BUFFER and pause_collector()
    try:
        return show_compound(values, compound, (<ReaderBase>reader).pos)
    finally:
        if is_paused:
            resume_collector()


cdef inline Source source_to_show(Compound compound, reader):
    source, cls, base = source_of(reader), type(reader), compound.reader_class
    if cls is not base:
        # A subclass may have its own properties, which the Python engine reads.
        for field in compound.descriptor.fields:
            if getattr(cls, field.name) is not getattr(base, field.name):
                decline()
    return source


cdef inline object open_array(Output out, int64_t count):
    if Output is JsonText:
        out.open(c"[")
    else:
        return reserved_list(count)


cdef inline object show_null(Output out):
    if Output is JsonText:
        out.put_text("null", 4)


cdef object show_compound(Output out, Compound compound, int64_t pos):
    cdef FieldPlan field
    cdef Table table
    cdef int64_t at
    cdef bint is_stored
    planned_for_json(compound)
    descend(&out.nesting)
    if compound.is_struct:
        bytes_at(out.span, pos, compound.size)
    else:
        open_vtable(out.span, pos, compound.slot_count, &table)
    if Output is JsonText:
        out.open(c"{")
    members = None if Output is JsonText else {}
    for index in range(compound.field_count):
        field = <FieldPlan>compound.fields[index]
        if compound.is_struct:
            at, is_stored = pos + field.offset, True
        else:
            at = field_position(&table, field.slot)
            is_stored = at != 0 and not is_half_union(field, out.span, &table, at)
            if at and not is_stored and out.lone_tags:
                decline()
            if is_stored and (field.is_tag or field.element == UNION):
                is_stored = not has_unknown_member(out, compound, field, &table)
        if not is_stored and not shows_default(field, out.defaults):
            continue
        if Output is JsonText:
            out.start_member(field)
        if not is_stored and field.optional:
            value = show_null(out)
        elif not is_stored:
            value = out.number(field, field.default_bits)
        elif field.element == UNION:
            value = show_union(out, field, &table, at)
        elif field.is_tag and field.shape == VECTOR:
            value = show_tags(out, <FieldPlan>compound.fields[index + 1], at)
        else:
            value = show_value(out, field, at)
        if Output is PlainValues:
            (<dict>members)[field.json_key] = value
    if Output is JsonText:
        out.close(c"}")
    out.nesting.depth -= 1
    return members


cdef inline bint shows_default(FieldPlan field, bint defaults) noexcept:
    """Like flatc, give a key even when it is left to its default."""
    return field.is_number and (defaults or field.key and not field.optional)


cdef inline bint is_half_union(
    FieldPlan field, Span span, Table* table, int64_t pos
) except -1:
    """Whether a stored field is a union's tag or value that lacks its other half.

    It must be left out, as such JSON would not load. The tag NONE needs no value.
    """
    cdef Run tags, values
    if field.is_tag and not field_position(table, field.slot + 1):
        if field.shape == SINGLE:
            return bits_at(field.number, span, pos) != 0
        find_vector(field, span, pos, &tags)
        return True
    if field.element != UNION:
        return False
    cdef int64_t tag_pos = field_position(table, field.slot - 1)
    if field.shape == SINGLE:
        return not tag_pos or not bits_at(field.union.tags, span, tag_pos)
    find_union_vector(field, span, table, &tags, &values)
    return not tag_pos


cdef inline bint has_unknown_member(
    JsonOutput out, Compound compound, FieldPlan field, Table* table
) except -1:
    """Whether the field is either half of a single union whose tag the schema lacks."""
    if field.is_tag:
        field = <FieldPlan>compound.fields[field.index + 1]
    tag_pos = field_position(table, field.slot - 1)
    return field.shape == SINGLE and is_skipped(out, field.union, tag_pos)


cdef inline bint is_skipped(JsonOutput out, UnionPlan union, int64_t tag_pos) except -1:
    """Whether a tag is unknown, and so counts as NONE."""
    if not is_unknown_tag(union, out.span, tag_pos):
        return False
    return decline() if out.refuses_unknown else True


cdef inline object show_value(Output out, FieldPlan field, int64_t pos):
    """Any field but a union. Its own bytes are at `pos`."""
    cdef Run run
    if field.shape == SINGLE:
        return show_element(out, field, pos)
    if field.shape == ARRAY:
        return show_elements(out, field, Run(pos, field.length))
    find_vector(field, out.span, pos, &run)
    if field.nested is not None:
        return show_nested(out, field.nested, run)
    if field.flexbuffer:
        return out.flexbuffer(field.support.python_engine, bytes_of_run(out.span, run))
    if Output is PlainValues:
        if out.keep_bytes and field.is_bytes:
            return bytes_of_run(out.span, run)
    return show_elements(out, field, run)


cdef inline object show_element(Output out, FieldPlan field, int64_t pos):
    if field.element == SCALAR:
        return out.number(field, bits_at(field.number, out.span, pos))
    if field.element != STRUCT:
        pos = follow_element(field, out.span, pos)
    if field.element == STRING:
        return out.string(pos)
    return show_compound(out, field.compound, pos)


cdef object show_elements(Output out, FieldPlan field, Run run):
    cdef int64_t size = field.element_size
    items = open_array(out, run.count)
    for index in range(run.count):
        if Output is JsonText:
            out.start_item()
        item = show_element(out, field, run.start + index * size)
        if Output is PlainValues:
            append_item(<list>items, item)
    if Output is JsonText:
        out.close(c"]")
    return items


cdef object show_nested(Output out, Compound root, Run run):
    cdef Span outer = out.span
    out.span = Span(outer.data + run.start, run.count)
    bytes_at(out.span, 0, 8)
    value = show_compound(out, root, follow(out.span, 0))
    out.span = outer
    return value


cdef object show_tags(Output out, FieldPlan field, int64_t pos):
    """The tags of a vector of unions. `field` is that of the values."""
    cdef Run tags
    cdef uint64_t bits
    find_vector(field.tag_field, out.span, pos, &tags)
    items = open_array(out, tags.count)
    for index in range(tags.count):
        pos = tags.start + index * field.union.tags.size
        bits = bits_at(field.union.tags, out.span, pos)
        if Output is JsonText:
            out.start_item()
        item = out.number(
            field.tag_field, 0 if is_skipped(out, field.union, pos) else bits
        )
        if Output is PlainValues:
            append_item(<list>items, item)
    if Output is JsonText:
        out.close(c"]")
    return items


cdef object show_union(Output out, FieldPlan field, Table* table, int64_t pos):
    cdef int64_t tag_pos = field_position(table, field.slot - 1)
    cdef Run tags, values
    if field.shape == SINGLE:
        return show_member(out, field.union, tag_pos, pos)
    find_union_vector(field, out.span, table, &tags, &values)
    items = open_array(out, tags.count)
    for index in range(tags.count):
        tag_pos = tags.start + index * field.union.tags.size
        pos = values.start + 4 * index
        if Output is JsonText:
            out.start_item()
        item = show_member(out, field.union, tag_pos, pos)
        if Output is PlainValues:
            append_item(<list>items, item)
    if Output is JsonText:
        out.close(c"]")
    return items


cdef object show_member(Output out, UnionPlan union, int64_t tag_pos, int64_t pos):
    tag = tag_at(union, out.span, tag_pos)
    member = union.members.get(tag, union)
    if member is union:
        return show_null(out)
    pos = follow(out.span, pos)
    if member is None:
        return out.string(pos)
    return show_compound(out, <Compound>member, pos)
