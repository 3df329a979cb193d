# Checks a flexbuffer. The rules and costs are those of `pure/flex.py`.

from libc.string cimport memchr

cdef enum:
    FLEX_MAX_DEPTH = 64

# The upper six bits of a packed type. The lower two give the width.
cdef enum:
    FLEX_INT = 1
    FLEX_FLOAT = 3
    FLEX_KEY = 4
    FLEX_STRING = 5
    FLEX_INDIRECT_INT = 6
    FLEX_INDIRECT_FLOAT = 8
    FLEX_MAP = 9
    FLEX_VECTOR = 10
    FLEX_INT_VECTOR = 11
    FLEX_KEY_VECTOR = 14
    FLEX_OLD_STRING_VECTOR = 15
    FLEX_INT_PAIR = 16
    FLEX_FLOAT_QUAD = 24
    FLEX_BLOB = 25
    FLEX_BOOL = 26
    FLEX_BOOL_VECTOR = 36


cdef struct FlexCheck:
    Tally* tally
    Span span
    # How many more vectors, maps, lists of keys, strings and blobs there may be.
    int64_t parts_left


cdef int check_flexbuffer(Tally* tally, Span span) except -1 nogil:
    cdef FlexCheck walk = FlexCheck(tally, span, span.size)
    cdef const uint8_t* trailer = bytes_at(span, span.size - 2, 2)
    cdef int width = flex_width(trailer[1])
    cdef int64_t root = span.size - 2 - width
    bytes_at(span, root, width)
    charge(tally, BYTE_COST)
    return check_flex_value(&walk, root, width, trailer[0], 0)


cdef inline int flex_width(int64_t width) except -1 nogil:
    return <int>width if width in (1, 2, 4, 8) else decline()


cdef inline int64_t flex_extent(Span span, int64_t pos, int width) except -1 nogil:
    """An offset or a count, neither of which can exceed the size."""
    cdef uint64_t number = load_bits(bytes_at(span, pos, width), width)
    return decline() if number > <uint64_t>span.size else <int64_t>number


cdef int64_t flex_count(
    FlexCheck* walk, int64_t pos, int width, int depth
) except -1 nogil:
    walk.parts_left -= 1
    if depth > FLEX_MAX_DEPTH or walk.parts_left < 0:
        decline()
    return flex_extent(walk.span, pos - width, width)


cdef inline int check_flex_number(int kind, int width) except -1 nogil:
    return decline() if kind == FLEX_FLOAT and width < 4 else 0


cdef int check_flex_value(
    FlexCheck* walk, int64_t pos, int width, int packed_type, int depth
) except -1 nogil:
    """The caller has checked, and paid for, the bytes at `pos`."""
    cdef int kind = packed_type >> 2, own_width = 1 << (packed_type & 3), shape
    spend(walk.tally, VISIT_WORK)
    if kind <= FLEX_FLOAT or kind == FLEX_BOOL:
        return check_flex_number(kind, width)
    pos -= flex_extent(walk.span, pos, width)
    if pos < 0 or pos & (own_width - 1):
        decline()
    if kind == FLEX_KEY:
        return check_flex_key(walk, pos) if own_width == 1 else decline()
    if FLEX_INDIRECT_INT <= kind <= FLEX_INDIRECT_FLOAT:
        bytes_at(walk.span, pos, own_width)
        return check_flex_number(kind - FLEX_INDIRECT_INT + FLEX_INT, own_width)
    if FLEX_INT_PAIR <= kind <= FLEX_FLOAT_QUAD:
        shape = kind - FLEX_INT_PAIR
        kind = FLEX_INT + shape % 3
        return check_flex_typed(walk, pos, own_width, kind, 2 + shape // 3)
    return check_flex_sized(walk, pos, own_width, kind, depth + 1)


cdef int check_flex_key(FlexCheck* walk, int64_t pos) except -1 nogil:
    cdef const uint8_t* text = bytes_at(walk.span, pos, 1)
    cdef const uint8_t* end = <const uint8_t*>memchr(text, 0, walk.span.size - pos)
    if end == NULL:
        decline()
    # `memchr` looks at many bytes at once, so its work counts for less.
    spend(walk.tally, (end - text) >> 4)
    charge(walk.tally, VISIT_COST)
    return check_text(walk.tally, walk.span, pos, end - text)


cdef int check_flex_sized(
    FlexCheck* walk, int64_t pos, int width, int kind, int depth
) except -1 nogil:
    cdef int64_t count = flex_count(walk, pos, width, depth), index
    if kind == FLEX_STRING:
        charge(walk.tally, VISIT_COST)
        return check_text(walk.tally, walk.span, pos, count)
    if kind == FLEX_BLOB:
        bytes_at(walk.span, pos, count)
        return charge(walk.tally, count)
    if FLEX_INT_VECTOR <= kind <= FLEX_OLD_STRING_VECTOR:
        # The old vector does not say how wide its lengths are, so it holds keys.
        kind = min(kind, <int>FLEX_KEY_VECTOR) - FLEX_INT_VECTOR + FLEX_INT
        return check_flex_typed(walk, pos, width, kind, count)
    if kind == FLEX_BOOL_VECTOR:
        return check_flex_typed(walk, pos, width, FLEX_BOOL, count)
    if kind != FLEX_MAP and kind != FLEX_VECTOR:
        decline()
    check_stack()
    cdef const uint8_t* types = bytes_at(walk.span, pos + count * width, count)
    charge(walk.tally, count * BYTE_COST)
    for index in range(count):
        check_flex_value(walk, pos + index * width, width, types[index], depth)
    if kind == FLEX_MAP:
        check_flex_keys(walk, pos - 3 * width, width, count)
    return 0


cdef int check_flex_keys(
    FlexCheck* walk, int64_t pos, int width, int64_t count
) except -1 nogil:
    """The keys of a map, whose offset and width are at `pos`."""
    cdef int64_t first = pos - flex_extent(walk.span, pos, width)
    cdef int key_width = flex_width(flex_extent(walk.span, pos + width, width))
    if flex_count(walk, first, key_width, 0) != count:
        decline()
    return check_flex_typed(walk, first, key_width, FLEX_KEY, count)


cdef int check_flex_typed(
    FlexCheck* walk, int64_t pos, int width, int kind, int64_t count
) except -1 nogil:
    cdef int64_t index
    bytes_at(walk.span, pos, count * width)
    charge(walk.tally, count * BYTE_COST)
    if kind != FLEX_KEY:
        return check_flex_number(kind, width) if count else 0
    for index in range(count):
        check_flex_value(walk, pos + index * width, width, FLEX_KEY << 2, 0)
    return 0
