# The jobs on one table or struct, as the `Codec` protocols of `fbs_support` name them.
#
# Each tries natively, and calls the Python engine outside its `except` block, so that
# no error has ours as its context.

cdef enum:
    # A buffer starts in this much of the stack.
    SMALL_BUFFER = 2048


@cython.final
@cython.no_gc
cdef class Codec(Record):
    cdef object python_codec

    cdef object python(self):
        engine = self.support.python()
        with self.support.planning_lock:
            if self.python_codec is None:
                is_table = hasattr(self.descriptor, "slot_count")
                make = engine.table_codec if is_table else engine.struct_codec
                self.python_codec = make(self.descriptor)
            return self.python_codec

    cdef inline int planned_table(self) except -1:
        planned(self)
        return give_up() if self.is_struct else 0

    def create(self, builder, *values):
        try:
            return create_record(self, builder, values)
        except GIVE_UP:
            pass
        return self.python().create(builder, *values)

    def pack(self, builder, obj):
        cdef Writer writer
        try:
            planned(self)
            if self.is_struct:
                writer = builder_writer(self.support, builder)
            else:
                writer = idle_writer(self.support, builder)
            offset = write_record(writer, self, obj)
            writer.commit()
            return offset
        except GIVE_UP:
            writer = None
        return self.python().pack(builder, obj)

    def finish(self, builder, root, size_prefixed):
        cdef Writer writer
        try:
            self.planned_table()
            writer = idle_writer(self.support, builder)
            root_offset = writer.checked_offset(root, writer.used)
            write_header(writer, self, root_offset, size_prefixed)
            writer.commit()
            mark_finished(writer)
            return written_bytes(writer)
        except GIVE_UP:
            writer = None
        return self.python().finish(builder, root, size_prefixed)

    cpdef to_bytes(self, obj, size_prefixed, force_defaults):
        try:
            self.planned_table()
            return write_buffer(self, obj, size_prefixed, force_defaults, False)
        except GIVE_UP:
            pass
        return self.python().to_bytes(obj, size_prefixed, force_defaults)

    def pieces(self, obj, size_prefixed, force_defaults):
        try:
            self.planned_table()
            return write_buffer(self, obj, size_prefixed, force_defaults, True)
        except GIVE_UP:
            pass
        return self.python().pieces(obj, size_prefixed, force_defaults)

    def reader_of(self, obj):
        planned(self)
        if not self.is_struct:
            return self.open(self.reader_class, obj.to_bytes(), 0, False)
        try:
            stored = memoryview(bytes_of_struct(self, obj))
            return open_reader(self, source_of_view(stored), 0)
        except GIVE_UP:
            pass
        return self.python().reader_of(obj)

    cpdef open(self, cls, data, offset, size_prefixed):
        cdef int prefix
        cdef Source source
        try:
            source = open_source(data, offset, size_prefixed, &prefix)
            return open_root(self, cls, source, follow(source.span, prefix, 4))
        except GIVE_UP:
            source = None
        return self.python().open(cls, data, offset, size_prefixed)

    cpdef from_bytes(self, data, offset, size_prefixed, copy):
        cdef int prefix
        cdef Source source
        try:
            source = open_source(data, offset, size_prefixed, &prefix)
            return unpack_root(self, source, follow(source.span, prefix, 4), copy)
        except GIVE_UP:
            source = None
        return self.python().from_bytes(data, offset, size_prefixed, copy)

    def unpack(self, reader, copy):
        try:
            return unpack_root(self, source_of(reader), (<ReaderBase>reader).pos, copy)
        except GIVE_UP:
            pass
        return self.python().unpack(reader, copy)

    def verify(self, cls, data, offset, checks):
        cdef int prefix
        cdef Source source
        try:
            self.planned_table()
            size_prefixed, _, _, _, _, _ = checks
            source = open_source(data, offset, size_prefixed, &prefix)
            root = verify_root(self, source.span, prefix, checks)
            return open_root(self, cls, source, root)
        except GIVE_UP:
            source = None
        return self.python().verify(cls, data, offset, checks)

    def known_end(self, reader, max_depth, max_tables):
        cdef int prefix
        cdef Source source
        try:
            self.planned_table()
            source = open_source(reader._buf, 0, False, &prefix)
            return find_known_end(self, source.span, reader._pos, max_depth, max_tables)
        except GIVE_UP:
            return None

    def to_json(self, reader, options):
        try:
            return json_of_reader(self, reader, options)
        except GIVE_UP_ON_JSON:
            pass
        return self.python().to_json(reader, options)

    def from_json(self, text, ignore_unknown):
        try:
            return object_of_json(self, text, ignore_unknown)
        except GIVE_UP_ON_JSON:
            pass
        return self.python().from_json(text, ignore_unknown)

    def to_dict(self, reader, defaults):
        try:
            return dict_of_reader(self, reader, defaults)
        except GIVE_UP_ON_JSON:
            pass
        return self.python().to_dict(reader, defaults)

    def from_dict(self, mapping, ignore_unknown):
        try:
            return object_of_dict(self, mapping, ignore_unknown)
        except GIVE_UP_ON_JSON:
            pass
        return self.python().from_dict(mapping, ignore_unknown)


cdef int64_t create_record(Record record, builder, tuple values) except -1:
    cdef FieldPlan field
    cdef Writer writer
    cdef uint8_t* front
    planned(record)
    if len(values) != len(record.fields):
        give_up()
    if record.is_struct:
        writer = builder_writer(record.support, builder)
        front = writer.take(record.size, record.alignment, 0)
        memset(front, 0, record.size)
        for index in range(len(values)):
            field = <FieldPlan>record.fields[index]
            encode_inline(field, values[index], front + field.offset)
        offset = writer.used
    else:
        writer = idle_writer(record.support, builder)
        writer.offset_limit = writer.used
        offset = write_table(writer, record, PySequence_Fast_ITEMS(values))
    writer.commit()
    return offset


cdef object write_buffer(Record record, obj, bint prefixed, bint force, bint in_pieces):
    cdef uint8_t memory[SMALL_BUFFER]
    cls = type(obj)
    # A subclass may have its own `pack`, which the Python engine calls.
    if cls is not record.object_class and cls.pack is not record.object_class.pack:
        give_up()
    cdef Writer writer = new_writer(memory, SMALL_BUFFER)
    writer.force_defaults = force
    write_header(writer, record, write_object(writer, record, obj), prefixed)
    return writer.pieces() if in_pieces else writer.take_bytes()


cdef bytes bytes_of_struct(Record record, obj):
    cdef uint8_t memory[SMALL_BUFFER]
    cdef Writer writer = new_writer(memory, SMALL_BUFFER)
    write_record(writer, record, obj)
    return written_bytes(writer)
