# Moves the strings and vectors of a column between a buffer and an Arrow array.


cdef int copy_each_run(target, target_starts, source, source_starts, sizes) except -1:
    """The starts and the sizes are arrays of 64-bit integers, one item for each run."""
    cdef Py_buffer views[5]
    cdef int index
    memset(views, 0, sizeof(views))
    try:
        borrow_buffer(target, &views[0], PyBUF_WRITABLE)
        borrow_buffer(target_starts, &views[1], PyBUF_SIMPLE)
        borrow_buffer(source, &views[2], PyBUF_SIMPLE)
        borrow_buffer(source_starts, &views[3], PyBUF_SIMPLE)
        borrow_buffer(sizes, &views[4], PyBUF_SIMPLE)
        return copy_between(&views[0], &views[1], &views[2], &views[3], &views[4])
    finally:
        for index in range(5):
            PyBuffer_Release(&views[index])


cdef int copy_between(
    Py_buffer* target,
    Py_buffer* target_starts,
    Py_buffer* source,
    Py_buffer* source_starts,
    Py_buffer* sizes,
) except -1:
    cdef int64_t run, size, to, start
    if target_starts.len != sizes.len or source_starts.len != sizes.len:
        decline()
    for run in range(sizes.len // 8):
        size = <int64_t>load64(<uint8_t*>sizes.buf + 8 * run)
        if not size:
            continue
        to = <int64_t>load64(<uint8_t*>target_starts.buf + 8 * run)
        start = <int64_t>load64(<uint8_t*>source_starts.buf + 8 * run)
        if size < 0 or to < 0 or start < 0:
            decline()
        if to > target.len - size or start > source.len - size:
            decline()
        memmove(<uint8_t*>target.buf + to, <uint8_t*>source.buf + start, size)
    return 0
