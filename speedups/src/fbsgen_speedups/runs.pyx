# Moves the strings and vectors of a column between a buffer and an Arrow array.


cdef int copy_each_run(target, target_starts, source, source_starts, sizes) except -1:
    """The starts and the sizes are arrays of 64-bit integers, one item for each run."""
    cdef Borrowed written = borrowed(target, PyBUF_WRITABLE)
    cdef Borrowed read = borrowed(source, PyBUF_SIMPLE)
    cdef Borrowed places = borrowed(target_starts, PyBUF_SIMPLE)
    cdef Borrowed starts = borrowed(source_starts, PyBUF_SIMPLE)
    cdef Borrowed lengths = borrowed(sizes, PyBUF_SIMPLE)
    cdef Runs runs = Runs(places.span(), starts.span(), lengths.span())
    cdef Span to = written.span(), origin = read.span()
    cdef bint fits
    if runs.places.size != runs.sizes.size or runs.starts.size != runs.sizes.size:
        decline()
    if read.view.readonly:
        with nogil:
            fits = copy_between(to, origin, runs)
    else:
        fits = copy_between(to, origin, runs)
    return 0 if fits else decline()


cdef struct Runs:
    # Where each run goes, where it comes from, and how many bytes it has.
    Span places, starts, sizes


cdef bint copy_between(Span target, Span source, Runs runs) noexcept nogil:
    cdef int64_t run, size, to, start
    for run in range(runs.sizes.size // 8):
        size = int_at(runs.sizes, run)
        if not size:
            continue
        to, start = int_at(runs.places, run), int_at(runs.starts, run)
        if size < 0 or not is_within(target, to, size):
            return False
        if not is_within(source, start, size):
            return False
        memmove(<uint8_t*>target.data + to, source.data + start, size)
    return True
