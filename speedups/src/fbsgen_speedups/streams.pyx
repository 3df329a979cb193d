# Reads the ordinary records of a stream, with no Python frame for each.
#
# The support's own stream is kept as the `fallback`. At anything else than a whole and
# sound record, it is given the pieces that were read here, and it goes on from there.
# So the rules for faults, short reads and timeouts are written only once.

from io import BufferedReader, FileIO

cdef enum:
    # These two are the sizes in which the support's stream reads a file.
    HEAD_SIZE = 8
    MAX_READ = 1 << 20


@cython.final
cdef class Stream:
    cdef Codec codec
    cdef object fallback
    # A buffer or, if `is_file`, the `read` method of a file.
    cdef object source
    cdef bint is_file, verifies, checks_identifier
    cdef bint checks_alignment, checks_utf8
    cdef int64_t max_size, max_depth, max_tables
    # The source if it is a buffered file on a disk, or else None. The `window` copies
    # bytes that it had ready, and the next record is expected at `window_start`.
    cdef object disk_file
    cdef bytes window
    cdef int64_t window_start
    # None if the bytes may change while they are verified.
    cdef VtableCopies copies
    # How many records have been given, and how many bytes they had.
    cdef int64_t given, position
    # Whether the fallback is within a record, or has ended or failed.
    cdef bint is_handed_over

    def __cinit__(
        self,
        Codec codec not None,
        fallback,
        source,
        bint is_file,
        bint verifies,
        tuple checks not None,
        max_size,
    ):
        codec.planned_table()
        self.codec, self.fallback, self.source = codec, fallback, source
        self.is_file, self.verifies, self.window = is_file, verifies, b""
        _, self.checks_identifier, self.checks_alignment, depth, tables, utf8 = checks
        self.max_depth, self.max_tables = capped(depth, MAX_DEPTH), table_limit(tables)
        self.checks_utf8 = utf8
        if verifies and (is_file or type(source) is bytes):
            self.copies = VtableCopies()
        file = getattr(source, "__self__", None) if is_file else None
        if type(file) is BufferedReader and type(file.raw) is FileIO:
            if not file.closed and file.seekable():
                self.disk_file = file
        self.max_size = capped(max_size, <int64_t>1 << 62)

    def __iter__(self):
        return self

    def __next__(self):
        with cython.critical_section(self):
            source = self.source
        if self.is_handed_over:
            return self.hand_over(())
        return self.read_file(source) if self.is_file else self.read_buffer(source)

    def close(self):
        """Give no more records, and let go of a buffer. A file stays open."""
        self.let_go()
        self.fallback.close()

    cdef void let_go(self) noexcept:
        with cython.critical_section(self):
            self.is_handed_over, self.source = True, None

    cdef object read_buffer(self, data):
        try:
            return self.open_record(data, self.position)
        except Declined:
            pass
        return self.hand_over(())

    cdef object read_file(self, read):
        cdef int64_t missing = 0
        if self.disk_file is not None:
            try:
                reader = self.read_at_once(read)
            except BaseException as error:
                self.catch_up().fail(error)
                raise
            if reader is not None:
                return reader
        head = self.read_piece(read, HEAD_SIZE, None)
        if type(head) is bytes and PyBytes_GET_SIZE(head) == HEAD_SIZE:
            missing = self.missing_after(PyBytes_AS_STRING(head))
        if not missing:
            return self.hand_over((head,))
        rest = self.read_piece(read, missing, head)
        if type(rest) is bytes and PyBytes_GET_SIZE(rest) == missing:
            try:
                record = PyBytes_FromStringAndSize(NULL, HEAD_SIZE + missing)
                out = PyBytes_AS_STRING(record)
                memcpy(out, PyBytes_AS_STRING(head), HEAD_SIZE)
                memcpy(out + HEAD_SIZE, PyBytes_AS_STRING(rest), missing)
                return self.open_record(record, 0)
            except Declined:
                pass
            except BaseException as error:
                self.catch_up().fail(error)
                raise
        return self.hand_over((head, rest))

    cdef inline object read_at_once(self, read):
        """Get a record with one read instead of two, as the window shows its length.

        The caller may have moved the file since the window was made. So if the bytes
        are not the expected ones, or not sound, this seeks back and returns None.
        """
        cdef bytes window
        cdef int64_t missing = 0, start = self.window_start
        with cython.critical_section(self):
            window = self.window
        if start > PyBytes_GET_SIZE(window) - HEAD_SIZE:
            window, start = self.disk_file.peek(), 0
            with cython.critical_section(self):
                self.window = window
        self.window_start = PyBytes_GET_SIZE(window)
        cdef const char* head = PyBytes_AS_STRING(window) + start
        if start <= PyBytes_GET_SIZE(window) - HEAD_SIZE:
            missing = self.missing_after(head)
        if not missing:
            return None
        cdef bytes record = read(HEAD_SIZE + missing)
        if record is None:
            return None
        if PyBytes_GET_SIZE(record) == HEAD_SIZE + missing:
            if not memcmp(PyBytes_AS_STRING(record), head, HEAD_SIZE):
                try:
                    reader = self.open_record(record, 0)
                    self.window_start = start + HEAD_SIZE + missing
                    return reader
                except Declined:
                    pass
        self.disk_file.seek(-len(record), os.SEEK_CUR)

    cdef inline object read_piece(self, read, size, head):
        try:
            return read(size)
        except BaseException as error:
            self.catch_up()
            self.fallback.note_failed_read(error, head)
            raise

    cdef inline int64_t missing_after(self, const char* head) noexcept:
        """How many bytes complete the record, or 0 if one read should not get them."""
        cdef uint64_t size = load64(<const uint8_t*>head)
        cdef int prefix = 8 if size >> 32 < 4 else 4
        if prefix == 4:
            size = <uint32_t>size
        if not HEAD_SIZE <= <int64_t>size <= min(self.max_size, <int64_t>MAX_READ):
            return 0
        return prefix + size - HEAD_SIZE

    cdef inline object open_record(self, data, int64_t offset):
        cdef int prefix
        cdef Source source = open_source_at(data, offset, True, &prefix)
        if source.span.size - prefix > self.max_size:
            decline()
        if self.verifies:
            root = self.verified_root(source.span, prefix)
        else:
            root = trusted_root(self.codec, source.span, prefix, self.checks_identifier)
        reader = open_reader(self.codec, source, root)
        self.given += 1
        self.position += source.span.size
        return reader

    cdef inline int64_t verified_root(self, Span span, int prefix) except -1:
        cdef Verifying walk
        if self.checks_identifier:
            require_identifier(self.codec, span, prefix)
        walk.alignment_mask = -1 if self.checks_alignment else 0
        walk.wants_all_known, walk.tally.checks_utf8 = False, self.checks_utf8
        walk.copies = NULL
        if self.copies is not None:
            walk.copies = self.copies.slots
        prepare_caches(&walk, span)
        restart_walk(&walk, span, self.max_depth, self.max_tables)
        return check_root(&walk, self.codec, prefix)

    cdef object catch_up(self):
        """Tell the fallback's cursor where the stream is, and return that cursor."""
        cursor = self.fallback.cursor
        if not self.is_handed_over:
            self.is_handed_over = True
            cursor.number, cursor.start = self.given + 1, self.position
        return cursor

    cdef object hand_over(self, tuple pieces):
        cursor = self.catch_up()
        try:
            reader = self.fallback.__next__(*pieces)
        except BaseException:
            # A buffer's stream is over now, and an mmap must be able to close.
            if not self.is_file:
                self.let_go()
            raise
        self.given, self.position = cursor.number - 1, cursor.start
        self.is_handed_over = False
        return reader
