# The base of the sequences that readers give for vectors and arrays.

from cpython.slice cimport PySlice_GetIndicesEx


@cython.no_gc
cdef class VectorBase:
    """Evenly spaced elements. A vector of unions has its tags spaced likewise."""

    cdef Source source
    cdef FieldPlan field
    cdef int64_t start, step, count, tag_start, tag_step

    def __init__(self, memory, positions, field, tags=range(0)):
        """Only Python code calls this. Each element is checked when it is read."""
        cdef Support support = <Support?>type(self)._engine
        cdef FieldPlan known = support.field(field)
        source, size = source_of_view(memory), max(len(memory), 1)
        for run in (positions, tags):
            if type(run) is not range or not lies_within(run, size):
                raise ValueError("the elements lie outside the buffer")
        cdef int64_t start = positions.start, count = len(positions)
        cdef int64_t step = max(min(positions.step, size), -size)
        cdef int64_t tag_start = tags.start, tag_step = max(min(tags.step, 8), -8)
        with cython.critical_section(self):
            if self.source is not None:
                raise AttributeError("a vector cannot move to another buffer")
            self.source, self.field = source, known
            self.start, self.step, self.count = start, step, count
            self.tag_start, self.tag_step = tag_start, tag_step

    @property
    def _buf(self):
        return opened(self).source.whole_view()

    @property
    def _field(self):
        return opened(self).field.descriptor

    @property
    def _positions(self):
        end = opened(self).start + self.step * self.count
        return range(self.start, end, self.step or 1)

    @property
    def _tags(self):
        if opened(self).field.element != UNION:
            return range(0)
        end = self.tag_start + self.tag_step * self.count
        return range(self.tag_start, end, self.tag_step or 1)

    def __len__(self):
        return opened(self).count

    def __getitem__(self, index):
        cdef int64_t number = 0
        if type(index) is slice:
            return slice_of(opened(self), index)
        if type(index) is not int and PyIndex_Check(index):
            index = PyNumber_Index(index)
        if small_int(index, &number) and -self.count <= number < self.count:
            return item_at(self, number + self.count if number < 0 else number)
        return self._in_python("__getitem__")(index)

    def __iter__(self):
        return VectorIterator(opened(self))

    @declinable
    def _find(self, key, assume_sorted):
        if assume_sorted is not True and assume_sorted is not False:
            decline()
        rows = rows_of(self)
        index = find_index(self.field.compound, self.source, rows, key, assume_sorted)
        return None if index == NOT_FOUND else element_at(self, index)

    @declinable
    def _fill_column(self, field, offset, values, present):
        rows = rows_of(self)
        fill_column(rows, column_field(self.field, field), offset, values, present)
        return True

    @declinable
    def _text_column(self, field):
        rows = rows_of(self)
        return text_column(rows, column_field(self.field, field))

    def _in_python(self, name):
        """That method of a Python engine's vector over the same elements."""
        cdef Support support = opened(self).field.support
        support.fallbacks += 1
        cls = support.python_engine.VectorBase
        return getattr(cls(self._buf, self._positions, self._field, self._tags), name)


cdef bint lies_within(positions, size) except -1:
    ends = (positions[0], positions[len(positions) - 1]) if positions else (0,)
    return 0 <= min(ends) and max(ends) <= size


cdef inline VectorBase opened(VectorBase vector):
    if vector.source is None:
        raise unset(vector, "_buf")
    return vector


cdef inline Rows rows_of(VectorBase vector) except *:
    return Rows(opened(vector).source.span, vector.start, vector.step, vector.count)


cdef inline object item_at(VectorBase vector, int64_t index):
    """As `element_at`, but lets Python say what is wrong with a faulty element."""
    try:
        return element_at(vector, index)
    except Declined:
        pass
    return vector._in_python("__getitem__")(index)


@cython.final
@cython.no_gc
cdef class VectorIterator:
    cdef VectorBase vector
    cdef int64_t index

    def __cinit__(self, VectorBase vector not None):
        self.vector = vector

    def __iter__(self):
        return self

    def __next__(self):
        cdef int64_t index
        with cython.critical_section(self):
            vector, index = self.vector, self.index
            self.index += 1
            if vector is not None and index >= vector.count:
                # Like a finished generator, let go of the buffer.
                vector = self.vector = None
        if vector is None:
            raise StopIteration
        return item_at(vector, index)


cdef object open_vector(FieldPlan field, Source source, Run run):
    """A memoryview for numbers, and otherwise the sequence that suits the field."""
    cdef int which = 0
    if field.element == SCALAR:
        if field.number.members is None:
            return source.typed_view(field.number, run)
        which = 1
    elif field.compound is not None:
        which = 3 if field.element == TABLE else 2
    cls = field.support.vector_classes[which]
    cdef VectorBase vector = <VectorBase>instantiate(VectorBase, cls, ())
    vector.source, vector.field = source, field
    vector.start, vector.step, vector.count = run.start, field.element_size, run.count
    return vector


cdef object open_union_vector(FieldPlan field, Source source, Table* table):
    cdef Run tags, run
    find_union_vector(field, source.span, table, &tags, &run)
    cdef VectorBase vector = <VectorBase>open_vector(field, source, run)
    vector.tag_start, vector.tag_step = tags.start, field.tag_field.element_size
    return vector


cdef object slice_of(VectorBase whole, part):
    cdef Py_ssize_t first, stop, step, count
    PySlice_GetIndicesEx(part, whole.count, &first, &stop, &step, &count)
    if count < 2:
        first, step = first * count, 1
    cdef VectorBase vector = <VectorBase>instantiate(VectorBase, type(whole), ())
    vector.source, vector.field, vector.count = whole.source, whole.field, count
    vector.start, vector.step = whole.start + first * whole.step, step * whole.step
    vector.tag_start = whole.tag_start + first * whole.tag_step
    vector.tag_step = step * whole.tag_step
    return vector


cdef inline object element_at(VectorBase vector, int64_t index):
    cdef FieldPlan field = vector.field
    cdef int64_t pos = vector.start + index * vector.step
    if field.element != UNION:
        return open_element(field, vector.source, pos)
    cdef int64_t tag_pos = vector.tag_start + index * vector.tag_step
    return open_member(field.union, vector.source, tag_pos, pos)
