# Writes JSON in flatc's layout, straight from a buffer.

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


cdef str json_of_reader(Compound compound, reader, options):
    cdef JsonWriter writer = JsonWriter.__new__(JsonWriter)
    source = source_of(reader)
    check_accessors(compound, reader)
    writer.span = source.span
    writer.choose(options)
    writer.compound(compound, (<ReaderBase>reader).pos)
    if writer.has_lines:
        writer.put(c"\n")
    return decode_utf8(writer.text, writer.size)


cdef int check_accessors(Compound compound, reader) except -1:
    cls, base = type(reader), compound.reader_class
    if cls is not base:
        # A subclass may have its own properties, which the Python engine reads.
        for field in compound.descriptor.fields:
            if getattr(cls, field.name) is not getattr(base, field.name):
                decline()
    return 0


@cython.final
@cython.no_gc
cdef class JsonWriter:
    """One call's output and layout. Positions are within `span`."""

    cdef Span span
    cdef char* text
    cdef Py_ssize_t size, capacity
    # The spaces for each level, and those that start the current line.
    cdef Py_ssize_t indent, margin
    cdef int depth
    cdef object options
    cdef bint defaults, has_lines, ascii, quote_nan

    def __dealloc__(self):
        PyMem_Free(self.text)

    cdef int choose(self, options) except -1:
        self.options = options
        self.defaults, indent = options.defaults, options.indent
        self.ascii, self.quote_nan = options.ascii, options.quote_nan
        # The lenient options change nothing unless the buffer has an unknown member or
        # bad text, and on those this writer declines anyway.
        if options.bare_keys:
            decline()
        self.has_lines = indent is not None
        if self.has_lines:
            if type(indent) is not int or not 0 <= indent <= MAX_INDENT:
                decline()
            self.indent = indent
        return 0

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

    cdef inline int put_bytes(self, bytes text) except -1:
        return self.put_text(PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text))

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
        return self.put(bracket)

    cdef inline int close(self, char bracket) except -1:
        self.margin -= self.indent
        self.new_line(False)
        return self.put(bracket)

    cdef inline int close_array(self, int64_t count) except -1:
        if not count and self.has_lines:
            self.put(c"\n")
        return self.close(c"]")

    cdef inline int key(self, JsonField field, bint after_comma) except -1:
        self.new_line(after_comma)
        self.put(c'"')
        self.put_bytes(field.name)
        return self.put_text('": ', 3) if self.has_lines else self.put_text('":', 2)

    cdef int compound(self, Compound compound, int64_t pos) except -1:
        cdef JsonCompound names = json_plan(compound)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            decline()
        self.open(c"{")
        if compound.is_struct:
            bytes_at(self.span, pos, compound.size)
            self.struct_fields(names.fields, pos)
        else:
            self.table_fields(compound, names.fields, pos)
        self.depth -= 1
        return self.close(c"}")

    cdef inline int struct_fields(self, tuple fields, int64_t pos) except -1:
        cdef JsonField field
        for index in range(len(fields)):
            field = <JsonField>fields[index]
            self.key(field, index > 0)
            self.value(field, pos + field.plan.offset)
        return 0

    cdef inline int table_fields(
        self, Compound compound, tuple fields, int64_t pos
    ) except -1:
        cdef JsonField field
        cdef Table table
        cdef bint any_written = False
        open_vtable(self.span, pos, compound.slot_count, &table)
        for index in range(len(fields)):
            field = <JsonField>fields[index]
            pos = field_position(&table, field.plan.slot)
            if not pos or is_lone_tag(field.plan, self.span, &table, pos):
                if shows_default(field.plan, self.defaults):
                    self.key(field, any_written)
                    if field.plan.optional:
                        self.put_text("null", 4)
                    else:
                        self.number(field, field.plan.default_bits)
                    any_written = True
            elif field.plan.element == UNION:
                any_written |= self.union_field(field, &table, pos, any_written)
            else:
                self.key(field, any_written)
                self.value(field, pos)
                any_written = True
        return 0

    cdef inline int value(self, JsonField field, int64_t pos) except -1:
        """Any field but a union. Its own bytes are at `pos`."""
        cdef Run run
        if field.plan.shape == SINGLE:
            return self.element(field, pos)
        if field.plan.shape == ARRAY:
            return self.elements(field, Run(pos, field.plan.length))
        find_vector(field.plan, self.span, pos, &run)
        if field.plan.nested is not None:
            return self.nested(field.plan.nested, run)
        if field.plan.flexbuffer:
            return self.flexbuffer(field.plan.support, run)
        return self.elements(field, run)

    cdef inline int element(self, JsonField field, int64_t pos) except -1:
        if field.plan.element == SCALAR:
            return self.number(field, bits_at(field.plan.number, self.span, pos))
        if field.plan.element != STRUCT:
            pos = follow_element(field.plan, self.span, pos)
        if field.plan.element == STRING:
            return self.string(pos)
        return self.compound(field.plan.compound, pos)

    cdef int elements(self, JsonField field, Run run) except -1:
        self.open(c"[")
        for index in range(run.count):
            self.new_line(index > 0)
            self.element(field, run.start + index * field.plan.element_size)
        return self.close_array(run.count)

    cdef int nested(self, Compound root, Run run) except -1:
        cdef Span outer = self.span
        self.span = Span(outer.data + run.start, run.count)
        bytes_at(self.span, 0, 8)
        self.compound(root, follow(self.span, 0))
        self.span = outer
        return 0

    cdef int flexbuffer(self, Support support, Run run) except -1:
        data = bytes_of_run(self.span, run)
        text = support.python_engine.flexbuffer_to_json(data, self.options)
        return self.put_bytes(utf8_bytes(accepted(text)))

    cdef bint union_field(
        self, JsonField field, Table* table, int64_t pos, bint after_comma
    ) except -1:
        """Returns whether there was anything to write."""
        cdef FieldPlan plan = field.plan
        cdef Number number = plan.union.tags
        cdef int64_t tag_pos = field_position(table, plan.slot - 1)
        cdef uint64_t tag
        cdef Run tags, values
        if plan.shape == SINGLE:
            tag = bits_at(number, self.span, tag_pos) if tag_pos else 0
            if tag:
                self.key(field, after_comma)
                self.member(plan.union, tag, pos)
            return tag != 0
        find_union_vector(plan, self.span, table, &tags, &values)
        if not tag_pos:
            return False
        self.key(field, after_comma)
        self.open(c"[")
        for index in range(tags.count):
            self.new_line(index > 0)
            tag = bits_at(number, self.span, tags.start + index * number.size)
            self.member(plan.union, tag, values.start + 4 * index)
        self.close_array(tags.count)
        return True

    cdef int member(self, UnionPlan union, uint64_t tag, int64_t pos) except -1:
        if not tag:
            return self.put_text("null", 4)
        member = member_of(union, tag_number(union, tag))
        pos = follow(self.span, pos)
        return self.string(pos) if member is None else self.compound(member, pos)

    cdef inline int number(self, JsonField field, uint64_t bits) except -1:
        cdef Code code = field.plan.number.code
        # In a `hash` field, an enum's name would be read as text to hash.
        if field.enum_names is not None and field.hash == NO_HASH:
            if self.enum_name(field.enum_names, python_int(code, bits)):
                return 0
        if code == BOOL:
            return self.put_text("true", 4) if bits else self.put_text("false", 5)
        if self.quote_nan and code >= FLOAT32 and not isfinite(as_real(code, bits)):
            return self.put_bytes(f'"{as_real(code, bits)}"'.encode())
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

    cdef bint enum_name(self, EnumNames enum, value) except -1:
        """Returns whether the value has a name, or is made of flags that have."""
        cdef Py_ssize_t size
        name = enum.name_of(value)
        if name is None:
            return False
        self.put(c'"')
        text = utf8_of(name, &size)
        self.put_text(text, size)
        self.put(c'"')
        return True

    cdef int string(self, int64_t pos) except -1:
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
        return self.put(c'"')


cdef inline bint shows_default(FieldPlan plan, bint defaults) noexcept:
    """Like flatc, give a key even when it is left to its default."""
    return plan.is_number and (defaults or plan.key and not plan.optional)


cdef inline bint is_lone_tag(
    FieldPlan plan, Span span, Table* table, int64_t pos
) except -1:
    """Whether a union has a tag but no value, so that the tag must be left out.

    Such JSON would not load. The tag NONE needs no value.
    """
    cdef Run run
    if not plan.is_tag or field_position(table, plan.slot + 1):
        return False
    if plan.shape == SINGLE:
        return bits_at(plan.number, span, pos) != 0
    find_vector(plan, span, pos, &run)
    return True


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
