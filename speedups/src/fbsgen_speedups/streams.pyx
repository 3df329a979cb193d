# Reads the ordinary records of a stream, with no Python frame for each.
#
# The support's own stream is kept as the `fallback`. At anything else than a whole and
# sound record, it is given the pieces that were read here, and it goes on from there.
# So the rules for faults, short reads and timeouts are written only once.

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
    cdef tuple checks
    cdef int64_t max_size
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
        self.is_file, self.verifies, self.checks = is_file, verifies, checks
        _, self.checks_identifier, _, _, _, _ = checks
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
        head = self.read_piece(read, HEAD_SIZE, None)
        cdef int64_t missing = self.missing_after(head)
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

    cdef inline object read_piece(self, read, size, head):
        try:
            return read(size)
        except BaseException as error:
            self.catch_up()
            self.fallback.note_failed_read(error, head)
            raise

    cdef inline int64_t missing_after(self, head) noexcept:
        """How many bytes complete the record, or 0 if one read should not get them."""
        if type(head) is not bytes or PyBytes_GET_SIZE(head) != HEAD_SIZE:
            return 0
        cdef uint64_t size = load64(<const uint8_t*>PyBytes_AS_STRING(head))
        cdef int prefix = 8 if size >> 32 < 4 else 4
        if prefix == 4:
            size = <uint32_t>size
        if not HEAD_SIZE <= <int64_t>size <= min(self.max_size, <int64_t>MAX_READ):
            return 0
        return prefix + size - HEAD_SIZE

    cdef inline object open_record(self, data, offset):
        cdef int prefix
        cdef Source source = open_source(data, offset, True, &prefix)
        if source.span.size - prefix > self.max_size:
            decline()
        if self.verifies:
            root = verify_root(self.codec, source.span, prefix, self.checks)
        else:
            root = trusted_root(self.codec, source.span, prefix, self.checks_identifier)
        reader = open_reader(self.codec, source, root)
        self.given += 1
        self.position += source.span.size
        return reader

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
