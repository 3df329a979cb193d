# The totals that one verification limits, and its check of text.

cdef enum:
    # The work of reaching a part, in units of one byte of text.
    VISIT_WORK = 32
    # Longer text is remembered once it is checked, as other tables may share it.
    SHORT_TEXT = 64
    CACHE_SLOTS = 256


cdef struct Tally:
    # What the buffer may still expand to.
    int64_t budget
    # How much work the walk may still do. A buffer that needs more shares many parts,
    # and the Python engine is faster on it, as it remembers what it has checked.
    int64_t work_left
    # Small buffers clear and use only the first few slots of a cache.
    uint32_t cache_mask
    bint checks_utf8
    Span known_texts[CACHE_SLOTS]


cdef inline int charge(Tally* tally, int64_t cost) except -1 nogil:
    tally.budget -= cost
    return decline() if tally.budget < 0 else 0


cdef inline int spend(Tally* tally, int64_t work) except -1 nogil:
    tally.work_left -= work
    return decline() if tally.work_left < 0 else 0


cdef inline uint32_t cache_slot(Tally* tally, const uint8_t* at) noexcept nogil:
    return (<uint32_t><size_t>at * 0x9E3779B1U) >> 24 & tally.cache_mask


cdef inline int check_text(
    Tally* tally, Span span, int64_t pos, int64_t size
) except -1 nogil:
    """Check that the text is UTF-8, and that a zero byte follows it."""
    cdef const uint8_t* text = bytes_at(span, pos, size + 1)
    cdef Span* known
    if text[size]:
        decline()
    charge(tally, size)
    if not tally.checks_utf8:
        return 0
    if size > SHORT_TEXT:
        known = &tally.known_texts[cache_slot(tally, text)]
        if known.data == text and known.size == size:
            return 0
        known.data, known.size = text, size
    spend(tally, size)
    return 0 if is_all_ascii(text, size) else check_utf8(text, text + size)


cdef int check_utf8(const uint8_t* at, const uint8_t* end) except -1 nogil:
    while at < end:
        first = at[0]
        at += 1
        # Most alphabets take two bytes a letter, which are checked without decoding.
        if 0xC2 <= first < 0xE0 and at < end and at[0] & 0xC0 == 0x80:
            at += 1
        else:
            code_point(first, &at, end)
    return 0


cdef inline int code_point(
    uint8_t first, const uint8_t** rest, const uint8_t* end
) except -1 nogil:
    """Decode the UTF-8 character that starts with `first`, and move `rest` past it.

    Like Python, this takes only the well-formed sequences of Unicode's table 3-7.
    """
    cdef uint8_t byte
    if first < 0x80:
        return first
    cdef int more = 1 + (first >= 0xE0) + (first >= 0xF0)
    cdef int point = first & (0x3F >> more)
    if not 0xC2 <= first <= 0xF4 or end - rest[0] < more:
        decline()
    for index in range(more):
        byte = rest[0][index]
        if byte & 0xC0 != 0x80:
            decline()
        point = point << 6 | byte & 0x3F
    rest[0] += more
    cdef int least = 0x80 if more == 1 else 0x800 if more == 2 else 0x10000
    if point < least or 0xD800 <= point <= 0xDFFF or point > 0x10FFFF:
        decline()
    return point
