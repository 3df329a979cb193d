# Writes unions, alone and in vectors. `pair` is two cells of the table: the first
# gets the tag or the offset of the tags, and the second the offset of the value.


cdef object implied_tag(UnionPlan union, value):
    """The first member that can hold a value."""
    tag = union.first_tags.get(type(value))
    if tag is not None:
        return tag
    for cls in type(value).__mro__:
        if cls in union.first_tags:
            return union.first_tags[cls]
    decline()


cdef object agreed_tag(FieldPlan field, value, given):
    """The tag that a value is stored with, if the given one does not contradict it."""
    cdef UnionPlan union = field.union
    if given is not None:
        given = tag_number(union, bits_of(union.tags, given))
    if value is None:
        return decline() if given else 0
    if type(value) is int:
        return given if given else decline()
    tag = implied_tag(union, value)
    if given is None:
        return tag
    return given if member_of(union, given) is member_of(union, tag) else decline()


cdef object held_tag(FieldPlan field, value, tag):
    """An object's tag or tags, with None wherever the value is None."""
    if value is None:
        return None
    if field.shape == SINGLE or is_from_numpy(value) or is_from_numpy(tag):
        return tag
    values, tags = plain_list(value, False), plain_list(tag, False)
    if not (is_sequence(values) and is_sequence(tags)) or len(values) != len(tags):
        return tag
    return [None if one is None else own for one, own in zip(values, tags)]


cdef int64_t write_member(Writer writer, UnionPlan union, tag, value) except -1:
    cdef Compound member = member_of(union, tag)
    if member is None:
        return write_text(writer, value)
    return write_compound(writer, member, value)


cdef int64_t write_compound(Writer writer, Compound compound, value) except -1:
    """A table, or a struct that stands alone."""
    planned(compound)
    if not compound.is_struct:
        return write_object(writer, compound, value)
    cdef uint8_t* front = writer.take(compound.size, compound.alignment, 0)
    memset(front, 0, compound.size)
    encode_struct(compound, value, front)
    return writer.used


cdef int write_union(
    Writer writer, FieldPlan field, value, tag, uint64_t* pair
) except -1:
    pair[0] = pair[1] = 0
    if value is None and tag is None:
        return 0
    tag = agreed_tag(field, value, tag)
    convert(field.union.tags, tag, &pair[0])
    if type(value) is int:
        pair[1] = writer.checked_offset(value, writer.offset_limit)
        check_tagged(writer, field.union, tag, pair[1])
    elif value is not None:
        pair[1] = write_member(writer, field.union, tag, value)
    return 0


cdef int write_unions(
    Writer writer, FieldPlan field, values, tags, uint64_t* pair
) except -1:
    values, tags = plain_list(values, False), plain_list(tags, False)
    if is_number_array(tags):
        tags = tags.tolist()
    if values is None and tags is None:
        pair[0] = pair[1] = 0
    elif writer.skips_iterators and PyIter_Check(values):
        skip_iterator(writer)
        pair[0] = pair[1] = 0
    elif type(values) is int and type(tags) is int:
        pair[0] = writer.checked_offset(tags, writer.offset_limit)
        pair[1] = writer.checked_offset(values, writer.offset_limit)
        check_tagged_vector(writer, field, pair[0], pair[1])
    elif isinstance(values, VectorBase):
        tags = own_tags(values) if tags is None else tags
        write_unions(writer, field, as_sequence(field, values), tags, pair)
    elif isinstance(tags, VectorBase):
        write_unions(writer, field, values, as_sequence(field, tags), pair)
    elif is_sequence(values) and (tags is None or is_sequence(tags)):
        values = tuple(values)
        tags = [None] * len(values) if tags is None else tuple(tags)
        if len(tags) != len(values):
            decline()
        tags = [agreed_tag(field, value, tag) for value, tag in zip(values, tags)]
        pair[0] = write_vector(writer, field.tag_field, tags, False)
        pair[1] = write_vector(writer, field, values, False)
        if writer.offset_limit:
            for tag, value in zip(tags, values):
                if type(value) is int:
                    check_tagged(writer, field.union, tag, value)
    else:
        decline()
    return 0


cdef list own_tags(VectorBase values):
    """The tags of a reader's vector of unions, which its values may not tell."""
    cdef UnionPlan union = opened(values).field.union
    if union is None:
        return None
    tags = []
    for index in range(values.count):
        pos = values.tag_start + index * values.tag_step
        at = bytes_at(values.source.span, pos, union.tags.size)
        tags.append(number_at(union.tags, at))
    return tags


cdef int64_t write_tags(Writer writer, FieldPlan field, values) except -1:
    """A union's vector of tags, from tags or from the values themselves."""
    if isinstance(values, VectorBase):
        values = own_tags(values) or values
    values = as_sequence(field.tag_field, values)
    if is_sequence(values):
        values = [
            0 if value is None
            else value if PyLong_Check(value)
            else implied_tag(field.union, value)
            for value in tuple(values)
        ]
    return write_vector(writer, field.tag_field, values, False)


cdef int check_tagged(Writer writer, UnionPlan union, tag, int64_t offset) except -1:
    """Decline an offset that cannot be of the tag's member. That of NONE must be 0."""
    if offset <= 0 if tag else offset != 0:
        decline()
    if tag in union.members:
        check_given(writer, member_of(union, tag), offset)
    return 0


cdef int check_tagged_vector(
    Writer writer, FieldPlan field, int64_t tags, int64_t values
) except -1:
    """As `check_tagged`, given the offsets of a union's two vectors."""
    cdef UnionPlan union = field.union
    cdef int64_t index, offset, count = checked_length(writer, values, 4, False)
    cdef int size = union.tags.size
    if checked_length(writer, tags, size, False) != count:
        decline()
    classes = writer.union_classes().get(values)
    for index in range(count):
        tag = tag_number(union, stored_bits(writer, tags - 4 - index * size, size))
        offset = followed(writer, values - 4 - 4 * index)
        check_tagged(writer, union, tag, offset)
        if offset and classes and (cls := get_item(classes, index)) is not int:
            member = member_of(union, tag)
            held = str if member is None else (member.object_class, member.reader_class)
            if not issubclass(cls, held):
                decline()
    return 0
