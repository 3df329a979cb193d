# Finds the element with a key, in a vector that may be in any order. The Python
# engine's key_search.py explains the method and its two limits.

cdef enum:
    MAX_SCANNED = 16
    MAX_SNAPSHOT_PER_ELEMENT = 256
    NOT_FOUND = -1


cdef int64_t find_index(
    Compound compound, Source source, Rows rows, wanted, bint assume_sorted
) except -2:
    """The index of the element with a caller's key, or NOT_FOUND."""
    cdef Py_ssize_t size
    cdef Key sought
    if compound is None:
        decline()
    planned(compound)
    cdef FieldPlan field = compound.key
    if field is None:
        decline()
    if field.element == STRING:
        stored = utf8_of(wanted, <const char**>&sought.data, &size)
        sought.size = size
    else:
        stored = bytes_of_inline(field, wanted)
        sought.data = <const uint8_t*>PyBytes_AS_STRING(stored)
    cdef int64_t index = bisect_keys(compound, rows, NULL, &sought)
    if index != NOT_FOUND or assume_sorted:
        return index
    cdef KnownOrders known = known_orders(source, rows.count)
    if known is None:
        return scan_keys(compound, rows, &sought)
    cdef bytes order = known.order_of(compound, rows)
    if not order:
        return NOT_FOUND
    return bisect_keys(compound, rows, PyBytes_AS_STRING(order), &sought)


cdef inline int read_row_key(
    Compound compound, Rows rows, int64_t index, Key* key
) except -1:
    cdef int64_t pos = rows.start + index * rows.step
    if not compound.is_struct:
        pos = follow(rows.span, pos)
    key.owner = index
    return read_key(compound, rows.span, pos, key)


cdef int64_t bisect_keys(
    Compound compound, Rows rows, const char* order, Key* sought
) except -2:
    """A binary search, through the indexes in `order` unless that is NULL."""
    cdef int64_t low = 0, high = rows.count, middle, index, found = NOT_FOUND
    cdef Key key
    while low < high:
        index = middle = (low + high) // 2
        if order != NULL:
            memcpy(&index, order + 8 * middle, 8)
        read_row_key(compound, rows, index, &key)
        comparison = compare_keys(compound.key, &key, sought)
        if comparison < 0:
            low = middle + 1
        else:
            high, found = middle, NOT_FOUND if comparison else index
    return found


cdef int64_t scan_keys(Compound compound, Rows rows, Key* sought) except -2:
    cdef int64_t index
    cdef Key key
    for index in range(rows.count):
        read_row_key(compound, rows, index, &key)
        if not compare_keys(compound.key, &key, sought):
            return index
    return NOT_FOUND


cdef bint is_sorted(Compound compound, Rows rows) except -1:
    cdef int64_t index
    cdef Key key, previous
    for index in range(rows.count):
        read_row_key(compound, rows, index, &key)
        if index and compare_keys(compound.key, &previous, &key) > 0:
            return False
        previous = key
    return True


cdef bytes sorted_indexes(Compound compound, Rows rows):
    """The elements' indexes in order of key, as 64-bit numbers."""
    cdef int64_t index, count = rows.count
    cdef bytes order = PyBytes_FromStringAndSize(NULL, 8 * count)
    cdef Key* keys = <Key*>PyMem_Malloc(2 * count * sizeof(Key))
    if keys == NULL:
        raise MemoryError
    try:
        for index in range(count):
            read_row_key(compound, rows, index, &keys[index])
        sort_keys(compound.key, keys, keys + count, count)
        for index in range(count):
            memcpy(PyBytes_AS_STRING(order) + 8 * index, &keys[index].owner, 8)
    finally:
        PyMem_Free(keys)
    return order


@cython.final
@cython.no_gc
cdef class KnownOrders:
    """The orders of one buffer's vectors, or of `snapshot` if the buffer can change."""

    cdef bytes snapshot
    cdef dict orders
    cdef int64_t element_count

    def __cinit__(self, bytes snapshot):
        self.snapshot, self.orders = snapshot, {}

    cdef bytes order_of(self, Compound compound, Rows rows):
        """As `sorted_indexes`, but empty if the vector is sorted already."""
        vector = (compound, rows.start, rows.step, rows.count)
        order = self.orders.get(vector)
        if order is not None:
            return order
        if self.snapshot is not None:
            rows.span.data = <const uint8_t*>PyBytes_AS_STRING(self.snapshot)
        order = b"" if is_sorted(compound, rows) else sorted_indexes(compound, rows)
        # A program can take any number of slices, so what is kept needs a limit.
        with cython.critical_section(self):
            self.element_count += rows.count
            if self.element_count > rows.span.size:
                self.element_count = rows.count
                self.orders.clear()
        self.orders[vector] = order
        return order


cdef KnownOrders known_orders(Source source, int64_t count):
    """What holds for the buffer as it is now, or None if the keys are best scanned."""
    cdef Span span = source.span
    cdef KnownOrders known
    if count <= MAX_SCANNED:
        return None
    with cython.critical_section(source):
        known = <KnownOrders>source.known_orders
    if known is not None and known.snapshot is None:
        return known
    if not can_change(source):
        known = KnownOrders(None)
    elif span.size > count * MAX_SNAPSHOT_PER_ELEMENT:
        return None
    elif known is None or memcmp(<const char*>known.snapshot, span.data, span.size):
        known = KnownOrders(bytes_of_run(span, Run(0, span.size)))
    with cython.critical_section(source):
        source.known_orders = known
    return known


cdef bint can_change(Source source) except -1:
    """A read-only view proves nothing, so this asks the object that owns the bytes."""
    owner = source.memory.obj if source.owner is None else source.owner
    if isinstance(owner, (bytes, bytearray)):
        return isinstance(owner, bytearray)
    from mmap import mmap

    return not (isinstance(owner, mmap) and PyMemoryView_FromObject(owner).readonly)
