# The base of readers, and the accessors that replace their generated properties.


@cython.no_gc
cdef class ReaderBase:
    """ReaderBase()\n--\n\nA position in a buffer."""

    # Python reads the class's signature from the first line of that docstring. The
    # properties below stand for the slots of the Python engine's ReaderBase.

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
        try:
            planned_for_bytes(<Compound?>type(self)._codec)
        except Declined:
            pass  # The reader keeps its generated properties, which need no plan.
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
        cdef Compound compound = <Compound?>type(self)._codec
        if self.source is None:
            raise unset(self, "_at")
        try:
            return field_offsets(compound, self.source.span, self.pos)
        except Declined:
            compound.support.fallbacks += 1
        # The vtable was sound when the reader was opened. Python says what is wrong.
        cls = compound.reader_class
        compound.support.python_engine.open_table(cls, self._buf, self.pos)
        raise ValueError("the buffer changed while it was read")

    @_at.setter
    def _at(self, offsets):
        pass  # They are read from the buffer whenever they are needed.


cdef object unset(obj, str name):
    """What Python raises for an empty slot."""
    cls = type(obj)
    owner = cls.__name__
    if PY_VERSION_HEX >= 0x030D0000:
        owner = f"{cls.__module__}.{cls.__qualname__}"
    return AttributeError(f"{owner!r} object has no attribute {name!r}")


cdef tuple field_offsets(Compound compound, Span span, int64_t pos):
    cdef Table table
    cdef int slot_count = 0 if compound.is_struct else compound.descriptor.slot_count
    open_vtable(span, pos, slot_count, &table)
    positions = [field_position(&table, slot) for slot in range(slot_count)]
    return tuple([at - pos if at else 0 for at in positions])


cdef inline Source source_of(reader):
    if not isinstance(reader, ReaderBase) or (<ReaderBase>reader).source is None:
        decline()
    return (<ReaderBase>reader).source


cdef inline object open_reader(Compound compound, Source source, int64_t pos):
    cdef Table table
    planned_for_bytes(compound)
    if not compound.is_struct:
        open_vtable(source.span, pos, compound.slot_count, &table)
    reader = <ReaderBase>instantiate(ReaderBase, compound.reader_class, ())
    reader.source, reader.pos = source, pos
    return reader


cdef object open_root(Compound compound, cls, Source source, int64_t pos):
    """As `open_reader`, for a class that may be a user's subclass."""
    reader = open_reader(compound, source, pos)
    if cls is not compound.reader_class:
        reader = cls()
        reader._buf, reader._pos = source.whole_view(), pos
    return reader


cdef object open_member(UnionPlan union, Source source, int64_t tag_pos, int64_t pos):
    """The value whose offset is at `pos`; None if that is 0, or the tag unknown."""
    member = union.members.get(tag_at(union, source.span, tag_pos), union)
    if member is union or not pos:
        return None
    pos = follow(source.span, pos)
    if member is None:
        return text_at(source.span, pos)
    return open_reader(<Compound>member, source, pos)


cdef inline object open_element(FieldPlan field, Source source, int64_t pos):
    """The value at `pos`, of a single field or in a vector. It is not a union."""
    if field.element == SCALAR:
        return number_at(field.number, bytes_at(source.span, pos, field.element_size))
    if field.element != STRUCT:
        pos = follow_element(field, source.span, pos)
    if field.element == STRING:
        return text_at(source.span, pos)
    return open_reader(field.compound, source, pos)


cdef inline object read_in_place(FieldPlan field, Source source, int64_t pos):
    """A single value or an array. The field's own bytes are at `pos`."""
    # Assigning to a part of a key would break the order of its vector.
    if field.key and field.is_inline and not field.is_number:
        source = source.read_only()
    if field.shape == SINGLE:
        return open_element(field, source, pos)
    bytes_at(source.span, pos, field.size)
    return open_vector(field, source, Run(pos, field.length))


cdef inline object read_field(FieldPlan field, Source source, int64_t pos):
    """A field of the table at `pos`."""
    cdef Table table
    cdef Run run
    cdef int64_t tag_pos
    open_vtable(source.span, pos, field.slot + 1, &table)
    pos = field_position(&table, field.slot)
    if field.element == UNION:
        if field.shape == VECTOR:
            return open_union_vector(field, source, &table)
        tag_pos = field_position(&table, field.slot - 1)
        return open_member(field.union, source, tag_pos, pos)
    if field.shape == VECTOR:
        find_vector(field, source.span, pos, &run)
        return open_vector(field, source, run)
    if pos:
        return read_in_place(field, source, pos)
    if field.required and field.default_value is None:
        decline()
    return field.default_value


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
                return read_in_place(field, source, pos + field.offset)
            return read_field(field, source, pos)
        except Declined:
            field.support.fallbacks += 1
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


cdef int install_accessors(Compound compound) except -1:
    cdef FieldPlan field
    cls = compound.reader_class
    for field in compound.fields:
        generated = compound.generated.get(field.name)
        # Leave alone what a program has put in the property's place since the import.
        if generated is not None and vars(cls).get(field.name) is generated:
            setattr(cls, field.name, Accessor(field, generated))
    return 0
