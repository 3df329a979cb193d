# Writes each row of converted columns as a buffer of its own.
#
# The support turns columns into series of values, which its `columns/converted.py`
# explains. Each kind of series has a class here. Their arrays may lie in the caller's
# memory, which another thread can change, so every index is loaded once and checked.

cdef enum:
    FIRST_ROW_SIZE = 2048
    # A series of tables remembers up to 2 to the power of this many layouts.
    LAYOUT_BITS = 8
    # A layout's key has a bit for each column with gaps. Its other bits are for the
    # distance from an aligned offset, and for marking the key as used.
    MAX_KEY_COLUMNS = 48


cdef int64_t append_buffers(Compound compound, batch, bint prefixed, output) except -1:
    """Add each row to a list or a bytearray, and return how many bytes that was."""
    cdef uint8_t memory[FIRST_ROW_SIZE]
    cdef Borrowed written = borrowed(batch.written_so_far(), PyBUF_SIMPLE)
    cdef TableSeries tables = TableSeries(batch.tables, None, compound, written)
    cdef Writer writer = new_writer(memory, FIRST_ROW_SIZE)
    cdef int64_t row, size = 0, length_before = len(output)
    try:
        for row in range(tables.count):
            write_header(writer, compound, tables.write(writer, row), prefixed)
            append_written(writer, output)
            size += writer.used
            writer.start_over()
    except Declined:
        del output[length_before:]
        raise
    return size


cdef inline int append_written(Writer writer, output) except -1:
    if type(output) is list:
        return append_item(<list>output, written_bytes(writer))
    cdef Py_ssize_t length = len(<bytearray?>output)
    PyByteArray_Resize(output, length + writer.used)
    memcpy(PyByteArray_AS_STRING(output) + length, writer.front(), writer.used)
    return 0


@cython.no_gc
@cython.internal
cdef class Series:
    """Values that are stored behind an offset.

    The arguments of each subclass are those of `series_of`.
    """

    cdef int64_t count
    cdef FieldPlan field
    cdef Compound compound
    # Keeps the arrays in place that the spans of a subclass point into.
    cdef list arrays

    def __cinit__(self, values, FieldPlan field, Compound compound, Borrowed written):
        self.field, self.compound, self.arrays = field, compound, []

    cdef Span borrow(self, array) except *:
        if not array.flags.c_contiguous:
            array = array.copy()
        cdef Borrowed kept = borrowed(array, PyBUF_SIMPLE)
        self.arrays.append(kept)
        return kept.span()

    cdef const uint8_t* borrow_items(self, array, int64_t size) except? NULL:
        """An array that must have an item of `size` bytes for each value."""
        cdef Span span = self.borrow(array)
        if span.size != self.count * size:
            decline()
        return span.data

    cdef int64_t write(self, Writer writer, int64_t index) except -1:
        """Write one value, and return its offset. The index must be below `count`."""
        raise NotImplementedError


cdef Series series_of(values, FieldPlan field, Compound compound, Borrowed written):
    """The values of a field, or the elements of a vector, or a member of a union.

    `compound` is their table or struct, if they have one. `written` has the bytes of
    the builder that the columns were converted with.
    """
    check_stack()
    return SERIES[type(values).__name__](values, field, compound, written)


cdef inline int64_t index_at(
    const uint8_t* indexes, int64_t place, int64_t count
) except -1:
    """An item of an array of 64-bit indexes, which must be below `count`."""
    cdef uint64_t index = load64(indexes + 8 * place)
    return index if index < <uint64_t>count else decline()


cdef inline int run_at(
    const uint8_t* bounds, int64_t place, int64_t count, Run* run
) except -1:
    """Which of `count` elements belong to one string or vector."""
    cdef int64_t end = index_at(bounds, place + 1, count + 1)
    run.start = index_at(bounds, place, end + 1)
    run.count = end - run.start
    return 0


@cython.final
@cython.no_gc
@cython.internal
cdef class RunSeries(Series):
    cdef Span elements
    cdef const uint8_t* bounds
    cdef int64_t element_count
    cdef bint is_text

    def __cinit__(self, values, FieldPlan field not None, compound, written):
        cdef Span bounds = self.borrow(values.bounds)
        self.bounds, self.count = bounds.data, bounds.size // 8 - 1
        self.is_text = field.element == STRING or field.element == UNION
        self.elements = self.borrow(values.elements)
        self.element_count = self.elements.size
        if not self.is_text:
            self.element_count //= field.element_size

    cdef inline int64_t write(self, Writer writer, int64_t index) except -1:
        cdef Run run
        run_at(self.bounds, index, self.element_count, &run)
        if self.is_text:
            text = Span(self.elements.data + run.start, run.count)
            return copy_string(writer, self.field, text)
        run.start *= self.field.element_size
        return copy_inline_vector(writer, self.field, self.elements, run)


cdef struct TableColumn:
    int slot, size
    # A byte for each row, which is not 0 if the field is absent. NULL if it never is.
    const uint8_t* gaps
    # An inline field has `values`. Any other has a Series, and notes the offset of what
    # that wrote for the current row.
    const uint8_t* values
    PyObject* series
    int64_t offset


# A table's columns are in these groups, in this order. Each group has a loop of its
# own, which is what makes writing quick.
cdef enum Group:
    CHILDREN
    SIZE_8
    SIZE_4
    SIZE_2
    SIZE_1
    OTHER_SIZES
    GROUP_COUNT


cdef dict GROUPS_BY_SIZE = {8: SIZE_8, 4: SIZE_4, 2: SIZE_2, 1: SIZE_1}


cdef int group_of(FieldPlan field) except -1:
    return GROUPS_BY_SIZE.get(field.size, OTHER_SIZES) if field.is_inline else CHILDREN


cdef struct KnownLayout:
    # 0 marks a free entry.
    uint64_t key
    TableLayout layout


@cython.final
@cython.no_gc
@cython.internal
cdef class TableSeries(Series):
    cdef TableColumn* columns
    cdef int column_count
    # Where the columns of each group start, and where those of the last one end.
    cdef TableColumn* groups[<int>GROUP_COUNT + 1]
    cdef list children
    # The `gaps` of the columns that have any.
    cdef const uint8_t** gaps
    cdef int gap_count
    # Layouts by a hash of their key. A new one takes the place of an old one.
    cdef KnownLayout* layouts
    cdef uint16_t* vtables
    cdef uint64_t layout_mask

    def __cinit__(self, values, _, Compound compound not None, Borrowed written):
        cdef FieldPlan field
        cdef int group
        planned(compound)
        if compound.is_struct:
            decline()
        self.count, self.children = values.rows, []
        room = compound.field_count + 1
        self.columns = <TableColumn*>scratch(NULL, 0, room * sizeof(TableColumn))
        self.gaps = <const uint8_t**>scratch(NULL, 0, room * sizeof(uint8_t*))
        columns = values.columns
        fields = [field for field in compound.fields if field.descriptor in columns]
        self.groups[0] = self.columns
        for group in range(<int>GROUP_COUNT):
            for field in fields:
                if group_of(field) == group:
                    self.add_column(field, columns[field.descriptor], written)
            self.groups[group + 1] = self.columns + self.column_count
        self.make_room_for_layouts()

    def __dealloc__(self):
        PyMem_Free(self.columns)
        PyMem_Free(self.gaps)
        PyMem_Free(self.layouts)
        PyMem_Free(self.vtables)

    cdef int add_column(self, FieldPlan field, given, Borrowed written) except -1:
        cdef TableColumn column = TableColumn(
            field.slot, field.size, NULL, NULL, NULL, 0
        )
        cdef Series series
        if given.gaps is not None:
            column.gaps = self.borrow_items(given.gaps, 1)
            self.gaps[self.gap_count] = column.gaps
            self.gap_count += 1
        if field.is_inline:
            column.values = self.borrow_items(given.values, field.size)
        else:
            series = series_of(given.values, field, field.compound, written)
            if series.count != self.count:
                decline()
            self.children.append(series)
            column.series = <PyObject*>series
        self.columns[self.column_count] = column
        self.column_count += 1
        return 0

    cdef int make_room_for_layouts(self) except -1:
        # More entries than there can be keys make it rare for two keys to collide.
        cdef int64_t index, count = 1 << min(self.gap_count + 5, LAYOUT_BITS)
        cdef int64_t entries = self.compound.slot_count + 2
        self.layouts = <KnownLayout*>scratch(NULL, 0, count * sizeof(KnownLayout))
        self.vtables = <uint16_t*>scratch(NULL, 0, 2 * count * entries)
        self.layout_mask = count - 1
        for index in range(count):
            self.layouts[index].key = 0
            self.layouts[index].layout.vtable = self.vtables + index * entries
        return 0

    cdef int64_t write(self, Writer writer, int64_t row) except -1:
        self.write_children(writer, row)
        cdef const TableLayout* layout = self.layout_for(row, writer.used)
        cdef const uint16_t* places = layout.vtable + 2
        cdef uint8_t* table = take_table(writer, layout)
        self.put_offsets(writer, table, places)
        self.put_words(table, places, row, SIZE_8, 8)
        self.put_words(table, places, row, SIZE_4, 4)
        self.put_words(table, places, row, SIZE_2, 2)
        self.put_words(table, places, row, SIZE_1, 1)
        self.put_others(table, places, row)
        if writer.depth or writer.vtables.count:
            writer.link_vtable(layout.vtable, layout.hash)
        else:
            writer.add_only_vtable(layout.vtable)
        return writer.end - table

    cdef inline int write_children(self, Writer writer, int64_t row) except -1:
        cdef TableColumn* column = self.columns
        cdef TableColumn* last = self.groups[<int>CHILDREN + 1]
        writer.depth += 1
        check_depth(writer.depth)
        while column < last:
            if column.gaps == NULL or not column.gaps[row]:
                series = column.series
                if Py_TYPE(<object>series) == <PyTypeObject*>RunSeries:
                    # The most common kind is worth a direct call.
                    column.offset = (<RunSeries>series).write(writer, row)
                else:
                    column.offset = (<Series>series).write(writer, row)
            column += 1
        writer.depth -= 1
        return 0

    cdef inline void put_offsets(
        self, Writer writer, uint8_t* table, const uint16_t* places
    ) noexcept:
        cdef TableColumn* column = self.columns
        cdef TableColumn* last = self.groups[<int>CHILDREN + 1]
        while column < last:
            place = places[column.slot]
            if place:
                store_offset(writer, table + place, column.size, column.offset)
            column += 1

    cdef inline void put_words(
        self, uint8_t* table, const uint16_t* places, int64_t row, int group, int size
    ) noexcept:
        cdef TableColumn* column = self.groups[group]
        cdef TableColumn* last = self.groups[group + 1]
        cdef int64_t place
        while column < last:
            # Fields are absent at random. Copying an absent one to the free bytes in
            # front of the table costs less than a branch that cannot be predicted.
            place = places[column.slot]
            place -= 8 * (place == 0)
            memcpy(table + place, column.values + row * size, size)
            column += 1

    cdef inline void put_others(
        self, uint8_t* table, const uint16_t* places, int64_t row
    ) noexcept:
        cdef TableColumn* column = self.groups[<int>OTHER_SIZES]
        cdef TableColumn* last = self.groups[<int>OTHER_SIZES + 1]
        while column < last:
            place = places[column.slot]
            if place:
                value = column.values + row * column.size
                memcpy(table + place, value, column.size)
            column += 1

    cdef inline const TableLayout* layout_for(
        self, int64_t row, int64_t start
    ) except NULL:
        cdef uint64_t key = 1
        cdef int index
        for index in range(self.gap_count):
            key = 2 * key + (self.gaps[index][row] != 0)
        key = key * self.compound.alignment + (start & (self.compound.alignment - 1))
        cdef uint64_t hash = (key * 0x9E3779B97F4A7C15ULL) >> (64 - LAYOUT_BITS)
        cdef KnownLayout* known = &self.layouts[hash & self.layout_mask]
        if known.key != key or self.gap_count > MAX_KEY_COLUMNS:
            self.lay_out_row(row, start, &known.layout)
            known.key = key
        return &known.layout

    cdef int lay_out_row(
        self, int64_t row, int64_t start, TableLayout* layout
    ) except -1:
        cdef TableColumn* column
        memset(layout.vtable + 2, 0, 2 * self.compound.slot_count)
        for index in range(self.column_count):
            column = &self.columns[index]
            layout.vtable[2 + column.slot] = column.gaps == NULL or not column.gaps[row]
        return lay_out(self.compound, start, layout)


@cython.final
@cython.no_gc
@cython.internal
cdef class StructSeries(Series):
    cdef Span structs

    def __cinit__(self, values, _, Compound compound not None, written):
        planned(compound)
        self.structs = self.borrow(values.values)
        self.count = self.structs.size // compound.size

    cdef int64_t write(self, Writer writer, int64_t index) except -1:
        pos = index * self.compound.size
        return copy_struct(writer, self.compound, self.structs, pos)


@cython.final
@cython.no_gc
@cython.internal
cdef class ListSeries(Series):
    cdef Series elements
    cdef const uint8_t* bounds

    def __cinit__(self, values, FieldPlan field not None, compound, written):
        cdef Span bounds = self.borrow(values.bounds)
        self.bounds, self.count = bounds.data, bounds.size // 8 - 1
        self.elements = series_of(values.elements, field, compound, written)

    cdef int64_t write(self, Writer writer, int64_t index) except -1:
        cdef uint32_t few[FEW]
        cdef int64_t place
        cdef Run run
        run_at(self.bounds, index, self.elements.count, &run)
        cdef uint32_t* offsets = <uint32_t*>scratch(few, sizeof(few), 4 * run.count)
        try:
            for place in range(run.count):
                offsets[place] = self.elements.write(writer, run.start + place)
            return write_offsets(writer, self.field, offsets, run.count)
        finally:
            drop_scratch(offsets, few)


@cython.final
@cython.no_gc
@cython.internal
cdef class PickedSeries(Series):
    cdef Series values
    cdef const uint8_t* indexes

    def __cinit__(self, values, field, compound, written):
        self.count = len(values.indexes)
        self.indexes = self.borrow_items(values.indexes, 8)
        self.values = series_of(values.values, field, compound, written)

    cdef int64_t write(self, Writer writer, int64_t index) except -1:
        index = index_at(self.indexes, index, self.values.count)
        return self.values.write(writer, index)


@cython.final
@cython.no_gc
@cython.internal
cdef class UnionSeries(Series):
    cdef list members
    cdef const uint8_t* choices
    cdef const uint8_t* indexes

    def __cinit__(self, values, FieldPlan field not None, _, written):
        self.count = len(values.choices)
        self.choices = self.borrow_items(values.choices, 8)
        self.indexes = self.borrow_items(values.indexes, 8)
        self.members = [
            series_of(own, field, member_of(field.union, tag), written)
            for tag, own in values.members
        ]

    cdef int64_t write(self, Writer writer, int64_t index) except -1:
        if <int64_t>load64(self.choices + 8 * index) < 0:
            return 0
        choice = index_at(self.choices, index, len(self.members))
        cdef Series member = <Series>self.members[choice]
        return member.write(writer, index_at(self.indexes, index, member.count))


@cython.final
@cython.no_gc
@cython.internal
cdef class WrittenSeries(Series):
    cdef Borrowed written
    cdef const uint8_t* offsets
    # This is NULL unless they are a union's values, each of any member.
    cdef const uint8_t* tags
    cdef bint are_vectors

    def __cinit__(self, values, FieldPlan field not None, _, written not None):
        self.written, self.count = written, len(values.offsets)
        self.offsets = self.borrow_items(values.offsets, 8)
        self.are_vectors = values.are_vectors
        if values.tags is not None:
            self.tags = self.borrow_items(values.tags, 8)

    cdef int64_t write(self, Writer writer, int64_t index) except -1:
        cdef Span span = self.written.span()
        cdef FieldPlan field = self.field
        cdef Compound compound = self.compound
        cdef int64_t pos = span.size - index_at(self.offsets, index, span.size + 1)
        cdef int64_t tag_pos = 0
        cdef Run run
        if not self.are_vectors:
            if self.tags != NULL:
                tag = tag_number(field.union, load64(self.tags + 8 * index))
                compound = member_of(field.union, tag)
            return copy_value(writer, field, compound, span, pos)
        if self.tags != NULL:
            tag_pos = span.size - index_at(self.tags, index, span.size + 1) + 4
        find_run(span, pos, field.length_size, field.element_size, &run)
        return copy_vector(writer, field, span, run, tag_pos)


cdef dict SERIES = {
    "Tables": TableSeries,
    "Structs": StructSeries,
    "Runs": RunSeries,
    "Lists": ListSeries,
    "Picked": PickedSeries,
    "Unions": UnionSeries,
    "Written": WrittenSeries,
}
