# The two outputs of json_walk.pyx: text in flatc's layout, and plain Python values.

from cpython.mem cimport PyMem_Realloc
from libc.math cimport isfinite


cdef extern from "json_numbers.h":
    enum: NUMBER_ROOM
    bint is_small_whole(double value)
    char* spell_unsigned(char* out, uint64_t value)
    char* spell_signed(char* out, int64_t value)
    char* spell_double(char* out, double value) except NULL
    char* spell_float(char* out, float value) except NULL

cdef enum:
    # The most that one character becomes: two escapes of a surrogate pair.
    ESCAPE_ROOM = 12
    # With more, a margin might overflow.
    MAX_INDENT = 1024


@cython.no_gc
cdef class JsonOutput:
    """One call's place in the buffer. Positions are within `span`."""

    cdef Span span
    cdef Nesting nesting
    cdef bint defaults
    # Whether a union member that the schema lacks is an error, and not left out.
    cdef bint refuses_unknown
    # Whether a tag with no value is to be shown, which is left to the Python engine.
    cdef bint lone_tags


@cython.final
@cython.no_gc
cdef class JsonText(JsonOutput):
    cdef char* text
    cdef Py_ssize_t size, capacity
    # The spaces for each level, and those that start the current line.
    cdef Py_ssize_t indent, margin
    cdef object options
    cdef bint has_lines, ascii, quote_nan
    # Whether the innermost open object or array has anything in it yet.
    cdef bint needs_comma

    def __dealloc__(self):
        PyMem_Free(self.text)

    cdef int choose(self, options) except -1:
        self.options = options
        self.defaults, indent, self.ascii, self.quote_nan = options[:4]
        # The option for bad text needs no test here, as such text is declined anyway.
        if len(options) > 4:
            if options.bare_keys:
                decline()
            self.refuses_unknown = not options.skip_unknown_members
            self.lone_tags = options.lone_tags
        self.has_lines = indent is not None
        if self.has_lines:
            if type(indent) is not int or not 0 <= indent <= MAX_INDENT:
                decline()
            self.indent = indent
        return 0

    cdef str finish(self):
        if self.has_lines:
            self.put(c"\n")
        return decode_utf8(self.text, self.size)

    cdef inline char* room(self, Py_ssize_t needed) except NULL:
        """The end of the text, with space for this much more."""
        if needed > self.capacity - self.size:
            self.grow(needed)
        return self.text + self.size

    cdef int grow(self, Py_ssize_t needed) except -1:
        # A small buffer can expand to a huge text, so let Ctrl-C through.
        PyErr_CheckSignals()
        cdef size_t capacity = <size_t>self.capacity + max(self.capacity, needed, 512)
        cdef char* text = <char*>PyMem_Realloc(self.text, capacity)
        if text == NULL:
            raise MemoryError
        self.text, self.capacity = text, capacity
        return 0

    cdef inline int put(self, char character) except -1:
        self.room(1)[0] = character
        self.size += 1
        return 0

    cdef inline int put_text(self, const char* text, Py_ssize_t size) except -1:
        memcpy(self.room(size), text, size)
        self.size += size
        return 0

    cdef inline int new_line(self, bint after_comma) except -1:
        cdef Py_ssize_t margin = self.margin
        if not self.has_lines:
            return self.put(c",") if after_comma else 0
        cdef char* out = self.room(margin + 18)
        out[0] = c","
        out[after_comma] = c"\n"
        # The compiler turns a fill of a fixed size into one store, with no call.
        memset(out + after_comma + 1, c" ", 16)
        if margin > 16:
            memset(out + after_comma + 1, c" ", margin)
        self.size += after_comma + 1 + margin
        return 0

    cdef inline int open(self, char bracket) except -1:
        self.margin += self.indent
        self.needs_comma = False
        return self.put(bracket)

    cdef inline int close(self, char bracket) except -1:
        # flatc leaves an empty line in an empty array.
        if bracket == c"]" and self.has_lines and not self.needs_comma:
            self.put(c"\n")
        self.margin -= self.indent
        self.needs_comma = True
        self.new_line(False)
        return self.put(bracket)

    cdef inline int start_member(self, FieldPlan field) except -1:
        cdef Py_ssize_t size = PyBytes_GET_SIZE(field.json_name)
        self.start_item()
        cdef char* out = self.room(size + 4)
        out[0] = c'"'
        memcpy(out + 1, PyBytes_AS_STRING(field.json_name), size)
        memcpy(out + 1 + size, b'": ', 3)
        # The space after the colon is only kept in text that has lines.
        self.size += size + 3 + self.has_lines
        return 0

    cdef inline int start_item(self) except -1:
        self.new_line(self.needs_comma)
        self.needs_comma = True
        return 0

    cdef object flexbuffer(self, python_engine, bytes data):
        text = accepted(python_engine.flexbuffer_to_json(data, self.options))
        utf8 = utf8_bytes(text)
        self.put_text(utf8, len(utf8))

    cdef inline object number(self, FieldPlan field, uint64_t bits):
        """Like the other methods that `PlainValues` also has, this returns None."""
        self.put_number(field, bits)

    cdef inline int put_number(self, FieldPlan field, uint64_t bits) except -1:
        cdef Code code = field.number.code
        if uses_names(field):
            name = field.enum_names.name_of(python_int(code, bits))
            if name is not None:
                return self.put_quoted(name)
        if code == BOOL:
            return self.put_text("true", 4) if bits else self.put_text("false", 5)
        if self.quote_nan and code >= FLOAT32 and not isfinite(as_real(code, bits)):
            return self.put_quoted(str(as_real(code, bits)))
        cdef char* out = self.room(NUMBER_ROOM)
        if code == FLOAT32:
            out = spell_float(out, <float>as_real(code, bits))
        elif code == FLOAT64:
            out = spell_double(out, as_real(code, bits))
        elif code == UINT64:
            out = spell_unsigned(out, bits)
        else:
            out = spell_signed(out, as_integer(code, bits))
        self.size = out - self.text
        return 0

    cdef int put_quoted(self, str word) except -1:
        cdef Py_ssize_t size
        cdef const char* text
        _owner = utf8_of(word, &text, &size)
        self.put(c'"')
        self.put_text(text, size)
        return self.put(c'"')

    cdef object string(self, int64_t pos):
        cdef Run run
        cdef uint8_t byte
        find_text(self.span, pos, &run)
        cdef const uint8_t* at = self.span.data + run.start
        cdef const uint8_t* end = at + run.count
        self.put(c'"')
        cdef char* out = self.room(run.count)
        while at < end:
            byte = at[0]
            at += 1
            if c" " <= byte <= c"~" and byte != c'"' and byte != c"\\":
                out[0] = byte
                out += 1
            else:
                self.size = out - self.text
                out = self.room(ESCAPE_ROOM + (end - at))
                point = code_point(byte, &at, end)
                if self.ascii or point <= c"~":
                    out = spell_escape(out, point)
                else:
                    out = spell_utf8(out, point)
        self.size = out - self.text
        self.put(c'"')


@cython.final
@cython.no_gc
cdef class PlainValues(JsonOutput):
    # Whether a `[ubyte]` is given as bytes, and not as a list of numbers.
    cdef bint keep_bytes

    cdef inline object string(self, int64_t pos):
        return text_at(self.span, pos)

    cdef object flexbuffer(self, python_engine, bytes data):
        return accepted(python_engine.flexbuffer_to_dict(data))

    cdef inline object number(self, FieldPlan field, uint64_t bits):
        cdef Code code = field.number.code
        if code == FLOAT32:
            return shortest_float(<float>as_real(code, bits))
        if code == FLOAT64:
            return as_real(code, bits)
        if code == BOOL:
            return bits != 0
        value = python_int(code, bits)
        name = field.enum_names.name_of(value) if uses_names(field) else None
        return value if name is None else name


cdef inline bint uses_names(FieldPlan field) noexcept:
    """In a `hash` field, an enum's name would be read as text to hash."""
    return field.enum_names is not None and field.hash == NO_HASH


cdef inline double shortest_float(float value) except? -1:
    """The double that a parser makes of a float's text."""
    cdef char text[NUMBER_ROOM + 1]
    cdef double result = value
    if isfinite(result) and not is_small_whole(result):
        end = spell_float(text, value)
        end[0] = 0
        parse_decimal(text, end, &result)
    return result


# The characters that have an escape of one letter, and those letters.
cdef const char* ESCAPED = "\n\t\r\b\f\"\\"
cdef const char* ESCAPE_LETTERS = "ntrbf\"\\"
cdef const char* HEX_DIGITS = "0123456789ABCDEF"


cdef char* spell_escape(char* out, int point) noexcept:
    cdef int index
    if point > 0xFFFF:
        out = spell_escape(out, 0xD800 + (point - 0x10000 >> 10))
        point = 0xDC00 + (point & 0x3FF)
    out[0] = c"\\"
    if point < 0x80:
        for index in range(7):
            if point == ESCAPED[index]:
                out[1] = ESCAPE_LETTERS[index]
                return out + 2
    out[1] = c"u"
    for index in range(4):
        out[2 + index] = HEX_DIGITS[point >> 12 - 4 * index & 15]
    return out + 6


cdef inline char* spell_utf8(char* out, int point) noexcept:
    cdef int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    out[0] = <char>(0xFF80 >> more | point >> 6 * more if more else point)
    for index in range(more):
        out[more - index] = <char>(0x80 | point >> 6 * index & 0x3F)
    return out + more + 1
