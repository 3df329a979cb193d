# The base of readers, and the accessors that replace their generated properties.


@cython.no_gc
cdef class ReaderBase:
    """ReaderBase()\n--\n\nA position in a buffer."""

    # The docstring starts with the signature. The attributes are the Python engine's.

    cdef Source source
    cdef int64_t pos

    def __init__(self, *arguments, **options):
        if arguments or options:
            raise TypeError(f"{type(self).__name__}() takes no arguments")

    @property
    def _buf(self):
        if self.source is None:
            raise unset(self, "_buf")
        return self.source.whole_view()

    @_buf.setter
    def _buf(self, memory):
        planned(<Record?>type(self)._codec)
        source = source_of_view(memory)
        # A walk may be using the old source, so it is never replaced.
        with cython.critical_section(self):
            if self.source is not None:
                raise AttributeError("a reader cannot move to another buffer")
            self.source = source

    @property
    def _pos(self):
        if self.source is None:
            raise unset(self, "_pos")
        return self.pos

    @_pos.setter
    def _pos(self, int64_t pos):
        self.pos = min(max(pos, -1), <int64_t>1 << 62)

    @property
    def _at(self):
        cdef Record record = <Record?>type(self)._codec
        if self.source is None:
            raise unset(self, "_at")
        try:
            return field_offsets(record, self.source.span, self.pos)
        except GIVE_UP:
            pass
        # The vtable was sound when the reader was opened. Python says what is wrong.
        record.support.python().open_table(record.reader_class, self._buf, self.pos)
        raise ValueError("the buffer changed while it was read")

    @_at.setter
    def _at(self, offsets):
        pass  # They are read from the buffer whenever they are needed.


cdef object unset(obj, str name):
    """What Python raises for an empty slot."""
    return AttributeError(f"{type(obj).__name__!r} object has no attribute {name!r}")


cdef tuple field_offsets(Record record, Span span, int64_t pos):
    cdef Table table
    planned(record)
    open_vtable(span, pos, record.slot_count, &table)
    positions = [field_position(&table, slot) for slot in range(record.slot_count)]
    return tuple([at - pos if at else 0 for at in positions])


cdef inline Source source_of(reader):
    if not isinstance(reader, ReaderBase) or (<ReaderBase>reader).source is None:
        give_up()
    return (<ReaderBase>reader).source


cdef inline object open_reader(Record record, Source source, int64_t pos):
    cdef Table table
    planned(record)
    if not record.is_struct:
        open_vtable(source.span, pos, record.slot_count, &table)
    reader = <ReaderBase>instantiate(ReaderBase, record.reader_class, ())
    reader.source, reader.pos = source, pos
    return reader


cdef object open_root(Record record, cls, Source source, int64_t pos):
    """As `open_reader`, for a class that may be a user's subclass."""
    reader = open_reader(record, source, pos)
    if cls is not record.reader_class:
        reader = cls()
        reader._buf, reader._pos = source.whole_view(), pos
    return reader


cdef object open_member(UnionPlan union, Source source, int64_t tag_pos, int64_t pos):
    """The value whose offset is at `pos`; None if that is 0, or the tag unknown."""
    cdef int size = union.tags.size
    tag = tag_number(union, load_bits(bytes_at(source.span, tag_pos, size), size))
    member = union.members.get(tag, union)
    if member is union or not pos:
        return None
    if member is None:
        return text_at(source.span, pos, 4)
    return open_reader(<Record>member, source, follow(source.span, pos, 4))


cdef object read_member(FieldPlan field, Source source, int64_t pos):
    """A struct's field, which lies at `pos`."""
    if field.kind == SCALAR:
        return number_at(field.number, bytes_at(source.span, pos, field.size))
    if field.key:
        source = source.read_only()
    if field.kind == STRUCT:
        return open_reader(field.record, source, pos)
    bytes_at(source.span, pos, field.size)
    return open_vector(field, source, Run(pos, field.length))


cdef inline object read_field(FieldPlan field, Source source, int64_t pos):
    """A field of the table at `pos`."""
    cdef Span span = source.span
    cdef Table table
    cdef Run run
    cdef int64_t tag_pos
    open_vtable(span, pos, field.slot + 1, &table)
    pos = field_position(&table, field.slot)
    if field.kind == SCALAR or field.kind == UNION_TAG:
        if not pos:
            return field.default_value
        return number_at(field.number, bytes_at(span, pos, field.size))
    if field.kind == UNION:
        tag_pos = field_position(&table, field.slot - 1)
        return open_member(field.union, source, tag_pos, pos) if tag_pos else None
    if field.kind == STRING or field.kind == STRUCT or field.kind == TABLE:
        if not pos:
            if field.required and field.default_value is None:
                give_up()
            return field.default_value
        if field.kind == STRING:
            return text_at(span, pos, field.offset_size)
        if field.kind == STRUCT:
            return read_member(field, source, pos)
        return open_reader(field.record, source, follow(span, pos, 4))
    find_vector(field, span, pos, &run)
    if field.kind == UNION_VECTOR:
        tag_pos = field_position(&table, field.slot - 1)
        return open_union_vector(field, source, run, tag_pos)
    return open_vector(field, source, run)


@cython.final
@cython.no_gc
cdef class Accessor:
    """Reads a field. Seen from the class, it is still the generated property."""

    cdef FieldPlan field
    cdef object generated

    def __cinit__(self, FieldPlan field not None, generated):
        self.field, self.generated = field, generated

    def __get__(self, reader, owner):
        cdef FieldPlan field = self.field
        cdef int64_t pos
        if reader is None:
            return self.generated
        try:
            source = source_of(reader)
            pos = (<ReaderBase>reader).pos
            if field.slot < 0:
                return read_member(field, source, pos + field.offset)
            return read_field(field, source, pos)
        except GIVE_UP:
            field.support.python()
        return self.generated.__get__(reader, owner)

    def __set__(self, reader, value):
        self.generated.__set__(reader, value)

    def __delete__(self, reader):
        self.generated.__delete__(reader)

    def __getattr__(self, name):
        return getattr(self.generated, name)

    @property
    def __doc__(self):
        return self.generated.__doc__


cdef int install_accessors(Record record) except -1:
    cdef FieldPlan field
    cls = record.reader_class
    for field in record.fields:
        generated = vars(cls).get(field.name)
        # Leave alone what a program has put in the property's place.
        name = f"{cls.__qualname__}.{field.name}"
        if type(generated) is property:
            if getattr(generated.fget, "__qualname__", None) == name:
                setattr(cls, field.name, Accessor(field, generated))
    return 0
