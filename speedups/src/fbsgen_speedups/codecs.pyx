# The jobs on one table or struct, as the `Codec` protocols of `fbs_support` name them.

cdef enum:
    # A buffer starts in this much of the stack.
    SMALL_BUFFER = 2048
    # Iterators may yield objects that hold iterators. Each such level takes a pass.
    MAX_PASSES = 6


@cython.final
@cython.no_gc
cdef class Codec(Compound):
    cdef object python_codec

    def __cinit__(self, support, descriptor):
        manage_instances(self.object_class, construct)

    cdef object python(self):
        """The Python engine's codec for the same type."""
        with self.support.planning_lock:
            if self.python_codec is None:
                python_engine = self.support.python_engine
                if self.is_struct:
                    self.python_codec = python_engine.struct_codec(self.descriptor)
                else:
                    self.python_codec = python_engine.table_codec(self.descriptor)
            return self.python_codec

    def _in_python(self, name):
        self.support.fallbacks += 1
        return getattr(self.python(), name)

    cdef inline int planned_table(self) except -1:
        if self.is_struct:
            raise TypeError(f"{self.descriptor.label} is not a table")
        return planned(self)

    @declinable
    def create(self, builder, *values):
        return create_compound(self, builder, values)

    @declinable
    def pack(self, builder, obj):
        cdef Writer writer
        if self.is_struct:
            writer = builder_writer(self.support, builder)
        else:
            writer = idle_writer(self.support, builder)
        offset = write_compound(writer, self, obj)
        writer.commit()
        return offset

    @declinable
    def start(self, builder):
        self.planned_table()
        if self.starts_in_python:
            self.python().start(builder)
        else:
            mark_open(idle_writer(self.support, builder), [0] * self.slot_count)

    @declinable
    def add_offset(self, builder, slot, value):
        add_offset(field_in_slot(self, slot), builder, value)

    @declinable
    def add_key(self, builder, slot, value):
        add_key(field_in_slot(self, slot), builder, value)

    @declinable
    def add_struct(self, builder, slot, value):
        add_struct(field_in_slot(self, slot), builder, value)

    @declinable
    def end(self, builder):
        self.planned_table()
        return end_open_table(self, builder)

    @declinable
    def create_vector(self, builder, slot, values, sort=True):
        return create_vector(self, builder, slot, values, sort)

    def start_vector(self, builder, slot, count):
        # The runtime's own slow calls fill the vector, so C would gain little here.
        return self.python().start_vector(builder, slot, count)

    @declinable
    def finish(self, builder, root, size_prefixed):
        self.planned_table()
        cdef Writer writer = idle_writer(self.support, builder)
        writer.offset_limit = writer.used
        root_offset = writer.checked_offset(root, writer.used)
        check_given(writer, self, root_offset)
        write_header(writer, self, root_offset, size_prefixed)
        writer.commit()
        mark_finished(writer)
        return written_bytes(writer)

    @declinable
    def to_bytes(self, obj, size_prefixed, force_defaults):
        return write_buffer(self, obj, size_prefixed, force_defaults, False)

    @declinable
    def pieces(self, obj, size_prefixed, force_defaults):
        return write_buffer(self, obj, size_prefixed, force_defaults, True)

    @declinable
    def to_buffers(self, batch, size_prefixed, output):
        self.planned_table()
        return append_buffers(self, batch, size_prefixed, output)

    @declinable
    def reader_of(self, obj):
        if not self.is_struct:
            try:
                data = obj.to_bytes()
            except ValueError as error:
                # Only the Python engine can write an object in spite of its mark.
                if getattr(error, "code", None) == "loss":
                    decline()
                raise
            return self.open(self.reader_class, data, 0, False, False)
        stored = memoryview(bytes_of_struct(self, obj))
        return open_reader(self, source_of_view(stored), 0)

    @declinable
    def open(self, cls, data, offset, size_prefixed, check_identifier):
        return open_buffer(self, cls, data, offset, size_prefixed, check_identifier)

    @declinable
    def from_bytes(
        self, data, offset, prefixed, check_identifier, copy, ignore_unknown
    ):
        return unpack_buffer(
            self, data, offset, prefixed, check_identifier, copy, not ignore_unknown
        )

    @declinable
    def unpack(self, reader, copy, ignore_unknown):
        source, marks = source_of(reader), not ignore_unknown
        return unpack_root(self, source, (<ReaderBase>reader).pos, copy, marks)

    @declinable
    def verify(self, cls, data, offset, checks):
        cdef int prefix
        self.planned_table()
        size_prefixed, _, _, _, _, _ = <tuple?>checks
        source = open_source(data, offset, size_prefixed, &prefix)
        root = verify_root(self, source.span, prefix, checks)
        return open_root(self, cls, source, root)

    @declinable
    def known_end(self, reader, max_depth, max_tables):
        cdef int prefix
        self.planned_table()
        source = open_source(reader._buf, 0, False, &prefix)
        return find_known_end(self, source.span, reader._pos, max_depth, max_tables)

    @declinable
    def check_records(self, data, bounds, row, checks, trusted, roots, notes):
        self.planned_table()
        return check_each_record(self, data, bounds, row, checks, trusted, roots, notes)

    @declinable
    def to_json(self, reader, options):
        return json_of_reader(self, reader, options)

    @declinable
    def from_json(self, text, ignore_unknown):
        return object_of_json(self, text, ignore_unknown)

    @declinable
    def to_dict(self, reader, defaults, keep_bytes):
        return dict_of_reader(self, reader, defaults, keep_bytes)

    @declinable
    def from_dict(self, mapping, ignore_unknown):
        mapping = plain_dict(mapping)
        if type(mapping) is not dict and isinstance(mapping, Mapping):
            # This runs the caller's code. The inner call has a fallback of its own,
            # which gets the dict, so the code does not run again.
            return self.from_dict(dict(mapping), ignore_unknown)
        return object_of_dict(self, mapping, ignore_unknown)


cdef int64_t create_compound(Compound compound, builder, tuple values) except -1:
    cdef FieldPlan field
    cdef Writer writer
    cdef uint8_t* front
    planned(compound)
    if len(values) != len(compound.fields):
        raise TypeError("create takes one value for each field")
    if compound.is_struct:
        writer = builder_writer(compound.support, builder)
        front = writer.take(compound.size, compound.alignment, 0)
        memset(front, 0, compound.size)
        for index in range(len(values)):
            field = <FieldPlan>compound.fields[index]
            encode_inline(field, values[index], front + field.offset)
        offset = writer.used
    else:
        writer = idle_writer(compound.support, builder)
        writer.offset_limit = writer.used
        writer.arguments_depth = 1
        offset = write_table(writer, compound, PySequence_Fast_ITEMS(values))
    writer.commit()
    return offset


cdef inline int64_t trusted_root(
    Codec codec, Span span, int prefix, bint check_identifier
) except -1:
    if check_identifier:
        planned_for_bytes(codec)
        decline_other_identifier(codec, span, prefix)
    return find_root(span, prefix)


cdef inline object open_buffer(
    Codec codec, cls, data, offset, bint prefixed, bint check_identifier
):
    cdef int prefix
    source = open_source(data, offset, prefixed, &prefix)
    root = trusted_root(codec, source.span, prefix, check_identifier)
    return open_root(codec, cls, source, root)


cdef inline object unpack_buffer(
    Codec codec,
    data,
    offset,
    bint prefixed,
    bint check_identifier,
    bint copy,
    bint marks,
):
    cdef int prefix
    source = open_source(data, offset, prefixed, &prefix)
    root = trusted_root(codec, source.span, prefix, check_identifier)
    return unpack_root(codec, source, root, copy, marks)


cdef object write_buffer(Codec codec, obj, bint prefixed, bint force, bint in_pieces):
    """Write a whole buffer, in more than one pass if its objects hold iterators.

    A pass reads no iterator, so it may decline. If it met some, its bytes are dropped,
    and the objects get lists in their place, as they would from the Python engine.
    Whichever engine goes on from there finds all the values, and reads none twice.
    """
    cdef uint8_t memory[SMALL_BUFFER]
    codec.planned_table()
    cls, base = type(obj), codec.object_class
    # A subclass may have its own `pack`, which the Python engine calls.
    if cls is not base and cls.pack is not base.pack:
        decline()
    cdef Writer writer
    for _ in range(MAX_PASSES):
        writer = new_writer(memory, SMALL_BUFFER)
        writer.force_defaults, writer.skips_iterators = force, True
        write_header(writer, codec, write_object(writer, codec, obj), prefixed)
        if writer.holders is None:
            return writer.pieces() if in_pieces else writer.take_bytes()
        # Dropping the writer releases the buffers that the caller's code may resize.
        holders, writer = writer.holders, None
        for compound, holder in holders:
            list_iterators(compound, holder)
    decline()


cdef int list_iterators(Compound compound, obj) except -1:
    cdef FieldPlan field
    for field in compound.fields:
        if field.shape == VECTOR and field.object_offset:
            values = getattr(obj, field.name, None)
            if PyIter_Check(values):
                keep = compound.support.python_engine.keep
                accepted(keep(obj, field.descriptor, values))
    return 0


cdef bytes bytes_of_struct(Compound compound, obj):
    cdef uint8_t memory[SMALL_BUFFER]
    cdef Writer writer = new_writer(memory, SMALL_BUFFER)
    write_compound(writer, compound, obj)
    return written_bytes(writer)
