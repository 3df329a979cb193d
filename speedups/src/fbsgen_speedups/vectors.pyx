# The base of the sequences that readers give for vectors and arrays.

from cpython.number cimport PyNumber_Index
from cpython.slice cimport PySlice_GetIndicesEx


@cython.no_gc
cdef class VectorBase:
    """Evenly spaced elements. A vector of unions has its tags spaced likewise."""

    cdef Source source
    cdef FieldPlan field
    cdef int64_t start, step, count, tag_start, tag_step

    def __init__(self, memory, positions, field, tags=range(0)):
        """For the Python engine's code. Each element is checked when it is read."""
        cdef Support support = <Support?>type(self)._engine
        cdef FieldPlan known = support.plans[field]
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
        if opened(self).field.kind != UNION_VECTOR:
            return range(0)
        end = self.tag_start + self.tag_step * self.count
        return range(self.tag_start, end, self.tag_step or 1)

    def __len__(self):
        return opened(self).count

    def __getitem__(self, index):
        cdef int64_t number
        try:
            if type(index) is slice:
                return slice_of(opened(self), index)
            number = index if type(index) is int else PyNumber_Index(index)
            if number < 0:
                number += self.count
            if 0 <= number < self.count:
                return element_at(self, number)
        except GIVE_UP:
            pass
        return python_vector(self)[index]

    def __iter__(self):
        return VectorIterator(opened(self))

    def _find(self, key):
        try:
            return find_by_key(opened(self), key)
        except GIVE_UP:
            pass
        return python_vector(self)._find(key)

    def _fill_column(self, field, offset, values, present):
        try:
            rows = rows_of(self)
            fill_column(rows, column_field(self.field, field), offset, values, present)
            return True
        except GIVE_UP:
            pass
        return python_vector(self)._fill_column(field, offset, values, present)

    def _text_column(self, field):
        try:
            rows = rows_of(self)
            return text_column(rows, column_field(self.field, field))
        except GIVE_UP:
            pass
        return python_vector(self)._text_column(field)


cdef bint lies_within(positions, size) except -1:
    ends = (positions[0], positions[len(positions) - 1]) if positions else (0,)
    return 0 <= min(ends) and max(ends) <= size


cdef inline VectorBase opened(VectorBase vector):
    if vector.source is None:
        raise unset(vector, "_buf")
    return vector


cdef inline Rows rows_of(VectorBase vector) except *:
    return Rows(opened(vector).source.span, vector.start, vector.step, vector.count)


cdef object python_vector(VectorBase vector):
    """The same elements on the Python engine."""
    cls = opened(vector).field.support.python().VectorBase
    return cls(vector._buf, vector._positions, vector._field, vector._tags)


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
        try:
            return element_at(vector, index)
        except GIVE_UP:
            pass
        return python_vector(vector)[index]


cdef object open_vector(FieldPlan field, Source source, Run run):
    """A memoryview for numbers, and otherwise the sequence that suits the field."""
    cdef int which = 0
    if field.number is not None:
        if field.number.members is None:
            return source.typed_view(field.number, run)
        which = 1
    elif field.record is not None:
        which = 3 if field.kind == TABLE_VECTOR else 2
    cls = field.support.vector_classes[which]
    cdef VectorBase vector = <VectorBase>instantiate(VectorBase, cls, ())
    vector.source, vector.field = source, field
    vector.start, vector.step, vector.count = run.start, field.element_size, run.count
    return vector


cdef object open_union_vector(FieldPlan field, Source source, Run run, int64_t tag_pos):
    cdef Run tags
    find_vector(field.tag_field, source.span, tag_pos, &tags)
    if tags.count != run.count:
        give_up()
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
    cdef Span span = vector.source.span
    cdef int64_t pos = vector.start + index * vector.step
    if field.kind == TABLE_VECTOR:
        return open_reader(field.record, vector.source, follow(span, pos, 4))
    if field.record is not None:
        return open_reader(field.record, vector.source, pos)
    if field.number is not None:
        return number_at(field.number, bytes_at(span, pos, field.number.size))
    if field.union is None:
        return text_at(span, pos, 4)
    cdef int64_t tag_pos = vector.tag_start + index * vector.tag_step
    return open_member(field.union, vector.source, tag_pos, pos)


cdef object find_by_key(VectorBase vector, wanted):
    """The first element with a key, by binary search."""
    cdef Record record = vector.field.record
    cdef Py_ssize_t size
    cdef Key sought
    if record is None:
        give_up()
    planned(record)
    cdef FieldPlan field = record.key
    if field is None:
        give_up()
    if field.kind == STRING:
        sought.data = <const uint8_t*>PyUnicode_AsUTF8AndSize(wanted, &size)
        sought.size = size
    else:
        stored = bytes_of_inline(field, wanted)
        sought.data = <const uint8_t*>PyBytes_AS_STRING(stored)
    cdef int64_t low = 0, high = vector.count, middle
    while low < high:
        middle = (low + high) // 2
        if compare_element(vector, middle, &sought) < 0:
            low = middle + 1
        else:
            high = middle
    if low == vector.count or compare_element(vector, low, &sought):
        return None
    return element_at(vector, low)


cdef int compare_element(VectorBase vector, int64_t index, Key* sought) except -2:
    cdef Record record = vector.field.record
    cdef Span span = vector.source.span
    cdef int64_t pos = vector.start + index * vector.step
    cdef Key key
    read_key(record, span, pos if record.is_struct else follow(span, pos, 4), &key)
    return compare_keys(record.key, &key, sought)
